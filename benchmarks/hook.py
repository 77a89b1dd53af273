"""What a hook call costs the agent, and what its payloads and resting sessions cost the daemon.

python -m benchmarks.hook [--large]
"""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import psutil

from benchmarks.common import TASKWARDEN, daemon, ratio, report, scratch, share_of_a_core
from benchmarks.texts import Writer
from taskwarden.config.settings import Settings
from taskwarden.install import targets
from taskwarden.store import spool
from taskwarden.warden import Warden
from tests.support import until

SESSIONS, CALLS = 200 if "--large" in sys.argv else 20, 350
MB = 1 << 20
_NUMBERS = count()


def payload(session, event, **fields):
    common = {
        "transcript_path": f"/home/user/.claude/projects/work/{session}.jsonl",
        "cwd": "/home/user/work",
    }
    common |= {"session_id": session, "permission_mode": "default", "hook_event_name": event}
    return json.dumps(common | fields, ensure_ascii=False).encode()


def tool_call(session, n, writer):
    """The three payloads of one call."""
    tool, arguments, output, _ = writer.call()
    call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"toolu_{n}"}
    yield payload(session, "PreToolUse", **call)
    yield payload(session, "PostToolUse", **call, tool_response={"stdout": output, "stderr": ""})
    yield payload(session, "PostToolBatch", tool_calls=[call | {"tool_response": output}])


def put_in_spool(env, payloads, pid=None):
    """Returns the last file."""
    head = f"HOME={env['HOME']}\0CLAUDE_PID={pid or os.getpid()}\0\0".encode()
    (folder := Path(Settings(env).spool_dir)).mkdir(parents=True, exist_ok=True)
    for data in payloads:
        (draft := folder / ".draft").write_bytes(head + data)
        last = draft.rename(folder / f"claude-code.{next(_NUMBERS):08}")
    return last


def cost():
    with scratch() as env:
        settings = Settings(env)
        installer = targets.installer(settings, "claude-code")
        installer.install(settings, False)
        _, command = installer.hook_file(settings).commands()["PostToolUse"]
        data = list(tool_call("s", 0, Writer(0)))[1]
        for name, words, target in (
            ("the installed hook, with its shell", ["/bin/sh", "-c", command], "1.5x"),
            ("`taskwarden hook`, which setup does not install", [TASKWARDEN, "hook", "claude-code"], ""),
        ):
            report(f"CPU of {name}", f"{ratio(words, env, runs=100, stdin=data):.2f}x", target)
        assert len(spool.waiting(settings.spool_dir)) == 202


def intake():
    """From a real daemon's start until a backlog is gone."""
    with scratch() as env:
        settings, sessions = Settings(env), [f"session-{n}" for n in range(SESSIONS)]
        payloads = [payload(session, "UserPromptSubmit", prompt="Fix the tests") for session in sessions]
        writers = {session: Writer(session) for session in sessions}
        payloads += [data for n in range(CALLS) for s in sessions for data in tool_call(s, n, writers[s])]
        last = put_in_spool(env, payloads)
        began = time.perf_counter()
        with subprocess.Popen([TASKWARDEN, "watch"], env=env, stdout=subprocess.DEVNULL) as watch:
            while last.exists() and watch.poll() is None:
                time.sleep(0.01)
            seconds, cpu = time.perf_counter() - began, sum(psutil.Process(watch.pid).cpu_times()[:2])
            watch.terminate()
        warden = Warden(settings)
        assert all(warden.get(f"claude-{session}").calls == CALLS for session in sessions)
        report(
            f"events a second that the daemon takes in ({len(payloads)})",
            f"{len(payloads) / seconds:.0f}",
            "6000",
        )
        report("the same, per second of its CPU", f"{len(payloads) / cpu:.0f}")


def resting(sessions=300, seconds=30):
    """Each has a process, a transcript and a status file, as Claude Code's have."""
    with scratch() as env, ExitStack() as stack:
        (folder := Path(env["HOME"], ".claude", "projects", "work")).mkdir(parents=True)
        (statuses := folder.parent.parent / "sessions").mkdir()
        for n in range(sessions):
            agent, session = stack.enter_context(subprocess.Popen(["sleep", "600"])), f"session-{n}"
            stack.callback(agent.kill)
            (transcript := folder / f"{session}.jsonl").write_text('{"type": "user"}\n' * 500)
            (statuses / f"{agent.pid}.json").write_text(json.dumps({"sessionId": session, "status": "idle"}))
            turn = {"UserPromptSubmit": {"prompt": "Fix it"}, "Stop": {"last_assistant_message": "Fixed."}}
            payloads = [payload(session, e, transcript_path=str(transcript), **f) for e, f in turn.items()]
            put_in_spool(env, payloads, agent.pid)
        with daemon(env) as process:
            time.sleep(15)
            share = share_of_a_core(process, seconds)
        report(f"share of a core, with {sessions} idle sessions", f"{share:.2%}", "0.5%")


def huge():
    responses = {
        "English": {"stdout": "a line of a long log\n" * 2_380_000},
        "Chinese and emoji": {"stdout": "一行很长的日志 ✅🎉\n" * 1_600_000},
        "small items": [{"line": n, "text": "a match"} for n in range(1_300_000)],
    }
    for name, response in responses.items():
        with scratch() as env, daemon(env) as process:
            call = payload("s", "PostToolUse", tool_name="Bash", tool_input={}, tool_response=response)
            last = put_in_spool(env, [payload("s", "UserPromptSubmit", prompt="Read the log"), call])
            until(lambda last=last: not last.exists())
            peak = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
            assert Warden(Settings(env)).get("claude-s").calls == 1
        report(
            f"peak memory, a payload of {len(call) / MB:.0f} MB: {name}", f"{int(peak) >> 10} MB", "150 MB"
        )


if __name__ == "__main__":
    cost()
    intake()
    resting()
    huge()
