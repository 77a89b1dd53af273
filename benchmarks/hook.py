"""What a hook call costs the agent, and how fast its payloads are taken in.

python -m benchmarks.hook [--large]
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks.common import TASKWARDEN, ratio, report, scratch
from taskwarden.config.settings import Settings
from taskwarden.install import targets
from taskwarden.store import spool
from taskwarden.warden import Warden

SESSIONS, CALLS = 200 if "--large" in sys.argv else 20, 350


def payload(session, event, **fields):
    common = {
        "transcript_path": f"/home/user/.claude/projects/work/{session}.jsonl",
        "cwd": "/home/user/work",
    }
    common |= {"session_id": session, "permission_mode": "default", "hook_event_name": event}
    return json.dumps(common | fields).encode()


def tool_call(session, n):
    """The three payloads of one call, with a kilobyte of output."""
    arguments = {"command": f"pytest {session}/test_{n}.py", "description": "Run the tests"}
    call = {"tool_name": "Bash", "tool_input": arguments, "tool_use_id": f"toolu_{n}"}
    output = f"{session}/test_{n}.py::test_something PASSED\n" * 25
    yield payload(session, "PreToolUse", **call)
    yield payload(session, "PostToolUse", **call, tool_response={"stdout": output, "stderr": ""})
    yield payload(session, "PostToolBatch", tool_calls=[call | {"tool_response": output}])


def cost():
    with scratch() as env:
        settings = Settings(env)
        installer = targets.installer(settings, "claude-code")
        installer.install(settings, False)
        _, command = installer.hook_file(settings).commands()["PostToolUse"]
        data = list(tool_call("s", 0))[1]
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
        payloads += [data for n in range(CALLS) for session in sessions for data in tool_call(session, n)]
        head = f"HOME={env['HOME']}\0CLAUDE_PID={os.getpid()}\0\0".encode()
        os.makedirs(settings.spool_dir)
        for n, data in enumerate(payloads):
            Path(settings.spool_dir, f"claude-code.{n:08}").write_bytes(head + data)
        last = Path(settings.spool_dir, f"claude-code.{len(payloads) - 1:08}")
        began = time.perf_counter()
        with subprocess.Popen([TASKWARDEN, "watch"], env=env, stdout=subprocess.DEVNULL) as daemon:
            while last.exists() and daemon.poll() is None:
                time.sleep(0.01)
            seconds, cpu = time.perf_counter() - began, sum(psutil.Process(daemon.pid).cpu_times()[:2])
            daemon.terminate()
        warden = Warden(settings)
        assert all(warden.get(f"claude-{session}").calls == CALLS for session in sessions)
        report(
            f"events a second that the daemon takes in ({len(payloads)})",
            f"{len(payloads) / seconds:.0f}",
            "3000",
        )
        report("the same, per second of its CPU", f"{len(payloads) / cpu:.0f}")


if __name__ == "__main__":
    cost()
    intake()
