"""`taskwarden demo`: four real processes under the real supervisor, in a home that is thrown away."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.live import Live
from rich.panel import Panel

from taskwarden.cli import output
from taskwarden.cli.views import display
from taskwarden.cli.views.labels import label
from taskwarden.config.language import LOCALE_VARIABLES
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.core.states import Status
from taskwarden.formats import replies
from taskwarden.messages import demo as messages
from taskwarden.messages.words import Words, current_language, say
from taskwarden.store import summaries
from taskwarden.warden import Warden

STALL, TIMEOUT = 3, 8
_LIMIT = 60
_PRELUDE = """
import os, sys, time, taskwarden
task = taskwarden.Tracker().task(os.environ["TASKWARDEN_TASK"])
def step(number):
    time.sleep(1)
    task.checkpoint(number)
"""
# id -> goal, steps, what its process prints, and what it does.
_TASKS: dict[str, tuple[Words, Words, Words, str]] = {
    "finishes": (
        messages.FINISHES,
        Words("collect,draft,polish"),
        Words("12 changes described"),
        "step(1); step(2); step(3); print(sys.argv[1])",
    ),
    "recovers": (
        messages.RECOVERS,
        Words("fetch,parse,index"),
        Words("310 pages indexed"),
        f"step(1); time.sleep({STALL + 1}); step(2); step(3); print(sys.argv[1])",
    ),
    "hangs": (
        messages.HANGS,
        Words("dump,load,verify"),
        Words("waiting for a lock"),
        "step(1); task.tool_call('Bash', {'command': 'psql -f orders.sql'})\n"
        "print(sys.argv[1]); time.sleep(600)",
    ),
    "crashes": (
        messages.CRASHES,
        Words("build,push,verify"),
        Words("pushing layer 3 of 7"),
        "step(1); time.sleep(1); print(sys.argv[1]); os.kill(os.getpid(), 9)",
    ),
}


@click.command()
@click.option("--serve", is_flag=True, help="Then show the dashboard on these tasks, until Ctrl-C.")
def demo(serve: bool) -> None:
    """Watch four processes finish, stall, hang and crash."""
    # When stdout is for a program, the show goes to stderr.
    screen = Console(stderr=not output.for_person(), markup=False, emoji=False, highlight=False)
    with tempfile.TemporaryDirectory(prefix="taskwarden-demo-") as home, _webhook() as (url, inbox):
        # None of the user's settings, store or channels: only their language.
        Path(home, "config.toml").write_text(f'language = "{current_language()}"\n')
        env = {key: os.environ[key] for key in (*LOCALE_VARIABLES, "TZ", "PYTHONPATH") if key in os.environ}
        env |= {
            "HOME": home,
            "PYTHONIOENCODING": "utf-8",
            "TASKWARDEN_HOME": home,
            "TASKWARDEN_AUTOSTART": "0",
            "TASKWARDEN_WEBHOOK_URL": url,
        }
        warden = Warden(Settings(env))
        screen.print(messages.INTRO.say(warden.settings.language, stall=STALL, timeout=TIMEOUT))
        with ExitStack() as stack:
            runs = [stack.enter_context(_started(env, _run_arguments(name))) for name in _TASKS]
            stack.enter_context(_started(env, ["watch"]))
            alerts = _show(screen, warden, runs, inbox)
            ended = [warden.get(name) for name in _TASKS]
            for task in ended:
                assert task.result
                report = task.result.output + (
                    "" if task.status == Status.TIMEOUT else f"\n{task.result.advice}"
                )
                title = say("report: {id}, {status}", id=task.id, status=label(task.status))
                screen.print(_panel(report, title, task.status))
            if not output.for_person():
                output.emit(
                    {"ok": True, "alerts": alerts, "results": [replies.result(task, None) for task in ended]}
                )
            if serve:
                from taskwarden.cli.commands.serve import offer

                offer(warden, port=0)
            else:
                screen.print(messages.NEXT.say(warden.settings.language), style="dim")


def _run_arguments(name: str) -> list[str]:
    goal, steps, printed, script = _TASKS[name]
    named = ["--id", name, "--goal", goal.say(), "--agent", "demo", "--steps", steps.say()]
    limits = ["--stale-threshold", str(STALL), "--timeout", str(TIMEOUT)]
    return ["run", *named, *limits, "--", sys.executable, "-c", _PRELUDE + script, printed.say()]


def _show(
    screen: Console,
    warden: Warden,
    runs: list[subprocess.Popen[bytes]],
    inbox: queue.SimpleQueue[dict[str, Any]],
) -> list[dict[str, Any]]:
    """The tasks, live, and each alert as the webhook receives it."""
    alerts, deadline, over = [], time.monotonic() + _LIMIT, False
    with Live(console=screen, auto_refresh=False) as live:
        while not over:
            if time.monotonic() > deadline:
                raise Refusal(say("The demo's tasks have not ended after {limit} s", limit=_LIMIT))
            time.sleep(0.2)
            over = all(run.poll() is not None for run in runs) and not warden.outbox.lanes()
            while not inbox.empty():
                alerts.append(alert := inbox.get())
                title = say("alert: {id}, {type}", id=alert["task_id"], type=label(alert["type"]))
                live.console.print(_panel(alert["text"], title, alert["type"]))
            found = sorted(summaries.newest(warden.db), key=lambda task: list(_TASKS).index(task.id))
            live.update(
                display.task_table(found, warden.now(), screen.width, warden.settings.language), refresh=True
            )
    screen.print()
    return alerts


def _panel(body: str, title: str, kind: str) -> Panel:
    return Panel(
        display.text(body),
        title=display.text(title),
        title_align="left",
        border_style=display.STYLES.get(kind, ""),
    )


@contextmanager
def _started(env: dict[str, str], arguments: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    silent = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", "taskwarden", *arguments]
    with subprocess.Popen(
        command, env=env, cwd=env["HOME"], stdin=silent, stdout=silent, stderr=silent
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def _webhook() -> Iterator[tuple[str, queue.SimpleQueue[dict[str, Any]]]]:
    inbox = queue.SimpleQueue[dict[str, Any]]()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            inbox.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{os.urandom(8).hex()}", inbox
        finally:
            server.shutdown()
