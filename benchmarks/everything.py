"""Times every command, page, HTTP route and Python call, on a small store and on a busy month's.

Commands are in CPU time as a multiple of an empty interpreter's, which leaves out a PostgreSQL server's. The
rest are in milliseconds of wall time. Each figure is a median. The table is printed as Markdown.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from string import Formatter

import httpx

from benchmarks import stores, team_plan, uses
from benchmarks.common import TASKWARDEN, cpu, daemon, scratch
from taskwarden.api import Tracker
from taskwarden.config.settings import Settings
from taskwarden.core.events import Ask
from taskwarden.core.questions.question import Question, QuestionKind, new_id
from taskwarden.core.wake.schedule import WakeOptions
from taskwarden.system.processes import current
from taskwarden.warden import Warden
from tests import postgres
from tests.support import Receiver

_RUNS = 5


class Site:
    """A filled home and a team's checkout. Each placeholder of `uses` is a method that makes one."""

    def __init__(self, env, size):
        self.env, self.root, self._numbers = env, Path(env["HOME"], "checkout"), count()
        stores.fill(env, size).close()
        team_plan.make_checkout(env, self.root, size.team_files)
        with open(Path(env["TASKWARDEN_HOME"], "config.toml"), "a") as config:
            config.write('[wake.commands]\nbell = ["true"]\n')
        (self.root / "broadcast_tasks.md").write_text("- [ ] Report what you are working on\n")
        self.tracker = Tracker(Warden(Settings(env)))

    def filled(self, text):
        names = {name for _, name, _, _ in Formatter().parse(text) if name}
        return text.format(**{name: getattr(self, name)() for name in names})

    def _run(self, *words):
        subprocess.run([TASKWARDEN, *words], env=self.env, cwd=self.root, check=True, capture_output=True)

    def id(self):
        return f"fresh-{next(self._numbers)}"

    def new(self):
        task = self.tracker.init(self.id(), "ship it", stale_threshold="1d")
        self.tracker.warden.apply(WakeOptions(task.id, time.time(), via="command:bell"))
        return task.id

    def question(self):
        task_id, now = self.new(), time.time()
        question = Question(new_id(task_id), task_id, QuestionKind.PERMISSION, "make", now, waiter=current())
        self.tracker.warden.apply(Ask(task_id, now, question.text, question))
        return question.id

    def folder(self):
        return f"{self.env['HOME']}/{self.id()}"

    def exported(self):
        self._run("export", "ended", folder := self.folder())
        for file in Path(folder, "ended").iterdir():
            file.write_text(file.read_text().replace('"ended"', f'"{Path(folder).name}"'))
        Path(folder, "ended").rename(Path(folder, Path(folder).name))
        return folder

    def team(self):
        self._run("clawteam", "init", name := self.id())
        return name

    def card(self):
        """It is for an agent of the same name, since an agent takes one task at a time."""
        self._run("team", "add", name := self.id(), "--id", name, "--assign", name)
        return name

    def runnable(self):
        self._run("team", "add", name := self.id(), "--id", name, "--assign", "agent-1")
        return name

    def claimed(self):
        self._run("team", "claim", name := self.card(), "--agent", name)
        (self.root / f"{name}.md").write_text("notes")
        return name

    def blocked(self):
        self._run("team", "block", name := self.claimed(), "--reason", "Which region?")
        return name

    def reviewed(self):
        self._run("team", "done", name := self.claimed(), "--summary", "notes", "--output", "missing.md")
        return name


def command(site, use):
    ours, empty = [], []
    while len(ours) < _RUNS and sum(ours) < 2:
        ours.append(
            cpu(
                [TASKWARDEN, *shlex.split(site.filled(use))],
                site.env,
                cwd=site.root,
                may_fail=use in uses.CHECKS,
            )
        )
        empty += [cpu([sys.executable, "-c", "pass"], site.env) for _ in range(2)]
    return f"{statistics.median(ours) / statistics.median(empty):.1f}x"


def milliseconds(prepare, act):
    times = []
    while len(times) < _RUNS + 2 and sum(times) < 3:
        given, began = prepare(), time.perf_counter()
        act(given)
        times.append(time.perf_counter() - began)
    return f"{statistics.median(times) * 1000:.0f} ms"


def routes(site, wanted):
    serving = [TASKWARDEN, "serve", "--port", "0"]
    with subprocess.Popen(serving, env=site.env, stdout=subprocess.PIPE) as server, ExitStack() as stack:
        stack.callback(server.terminate)
        link = json.loads(server.stdout.readline())
        options = {"headers": {"authorization": f"Bearer {link['token']}"}, "trust_env": False, "timeout": 99}
        web = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{link['port']}", **options))

        def request(method, path, body):
            def prepare():
                filled = body and {k: site.filled(v) if isinstance(v, str) else v for k, v in body.items()}
                return web.build_request(method, site.filled(path), json=filled)

            return f"{method} {path}", milliseconds(prepare, lambda one: web.send(one).raise_for_status())

        yield from (request("GET", path, None) for path in uses.GETS if wanted(path))
        yield from (request("POST", path, body) for path, body in uses.POSTS.items() if wanted(path))


def figures(site, wanted):
    yield from ((use, command(site, use)) for use in uses.COMMANDS if wanted(use))
    names = {"tracker": site.tracker, "running": site.tracker.task("running")}
    for call in filter(wanted, uses.CALLS):
        yield call, milliseconds(lambda call=call: site.filled(call), lambda code: exec(code, names))
    yield from routes(site, wanted)
    with daemon(site.env):
        time.sleep(5)  # it has its own start to finish
        yield from ((f"{use}, with a daemon", command(site, use)) for use in uses.WITH_DAEMON if wanted(use))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="also ten times the month, which takes 3 GB")
    parser.add_argument("--postgres", action="store_true", help="on PostgreSQL instead of SQLite")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the uses with this in them")
    given, table = parser.parse_args(), {}
    sizes = stores.SIZES if given.large else stores.SIZES[:2]
    with ExitStack() as stack:
        server = given.postgres and stack.enter_context(postgres.Server())
        receiver = stack.enter_context(Receiver())
        for size in sizes:
            database = {"TASKWARDEN_DATABASE_URL": server.schema()} if server else {}
            with scratch(TASKWARDEN_WEBHOOK_URL=receiver.url, **database) as env:
                for name, figure in figures(Site(env, size), lambda use: given.only in use):
                    print(size.name, figure, name, sep="\t", file=sys.stderr, flush=True)
                    table.setdefault(name, []).append(figure)
    print("| Use |", " | ".join(size.name for size in sizes), "|\n|---|" + "---|" * len(sizes))
    for name, row in table.items():
        print(f"| `{name}` |", " | ".join(row), "|")


if __name__ == "__main__":
    main()
