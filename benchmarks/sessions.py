"""Messages and false alarms on real Claude Code sessions, and how many planted loops are caught in them.

    python -m benchmarks.sessions FOLDER [--seed 1]

FOLDER holds `sessions.tar.xz`, of transcripts, and `to_hooks.py`, whose `payloads(path)` yields
{"at", "payload"} for each hook that one would have fired. They are replayed with default settings, on a clock
that is passed in. Then each session is replayed again with one made-up loop planted at a random place; its
results hold durations, times, pids, temporary paths and ids that change each time.
"""

import argparse
import json
import random
import runpy
import tarfile
import tempfile
import uuid
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.common import report, scratch
from taskwarden.config.settings import Settings
from taskwarden.daemon import judge
from taskwarden.store import spool, tasks
from taskwarden.store.questions import rows as questions
from taskwarden.warden import Warden
from tests.support import Clock, alerts

ROUNDS = 8
RESULTS = {
    "pytest -q": "F..\nFAILED tests/test_a.py::test_save - OSError: /tmp/pytest-of-ci/pytest-{n}/out\n"
    "1 failed, 2 passed in {seconds:.2f}s",
    "go test ./...": "--- FAIL: TestSave ({seconds:.2f}s)\npanic: nil map [0x{hex:.10}]\n"
    "goroutine {n} [running]:\nFAIL\texample/store\t{seconds:.3f}s",
    "npm test": "Tests:  1 failed, 12 passed, 13 total\nTime:   {seconds:.3f} s\n"
    "npm error A complete log of this run can be found in: /home/ci/.npm/_logs/{stamp}-debug-0.log",
    "cargo test": "Finished `test` profile in {seconds:.2f}s\n"
    "thread 'save' ({pid}) panicked at src/lib.rs:9:5\n"
    "test result: FAILED. 3 passed; 1 failed; finished in {seconds:.2f}s",
    "curl -s localhost:8080/save": '{{"error": "conflict", "request_id": "{uuid}", "time": "{iso}"}}',
    "./deploy.sh": "{iso} worker[{pid}]: cannot read /tmp/tmp.{hex:.10}/plan\ngave up after {n} ms",
}
SHAPES = ("the same call", "two calls in turn", "an edit before each", "a Stop hook's rounds")


def planted(chance, shape, session_id, at):
    """The payloads of one loop, a few seconds apart."""
    commands, failing = chance.sample(sorted(RESULTS), 2), chance.random() < 0.7 or shape == SHAPES[2]
    found = []

    def fire(event, pause, **fields):
        payload = {"session_id": session_id, "hook_event_name": event, **fields}
        found.append({"at": (found[-1]["at"] if found else at) + pause, "payload": payload})

    def call(tool, arguments, result, seconds, failed):
        ids = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"planted_{len(found)}"}
        fire("PreToolUse", chance.uniform(2, 15), **ids)
        outcome = {"error": result} if failed else {"tool_response": {"stdout": result, "stderr": ""}}
        fire("PostToolUseFailure" if failed else "PostToolUse", seconds, **ids, **outcome)

    for n in range(ROUNDS):
        if shape == SHAPES[2]:
            call("Edit", {"file_path": "a.py", "new_string": f"try {n}"}, f"edited: try {n}", 0.1, False)
        for command in commands[: 2 if shape == SHAPES[1] else 1]:
            time, seconds = (
                datetime.fromtimestamp(at + 30 * n, UTC),
                chance.uniform(0.2, 90 if failing else 9),
            )
            result = RESULTS[command].format(
                seconds=seconds,
                n=chance.randrange(1, 999),
                pid=chance.randrange(1000, 99999),
                hex=f"{chance.getrandbits(128):032x}",
                uuid=uuid.UUID(int=chance.getrandbits(128)),
                iso=time.isoformat(),
                stamp=f"{time:%Y-%m-%dT%H_%M_%S_%f}"[:-3] + "Z",
            )
            call("Bash", {"command": command}, result, seconds, failing)
        if shape == SHAPES[3]:
            fire("Stop", 3, last_assistant_message=f"Still working on it, round {n}.", stop_hook_active=n > 0)
    return found


def next_due(warden):
    times = (table.next_due(warden.db, warden.host) for table in (tasks, questions))
    return min((at for at in times if at is not None), default=float("inf"))


def owed(payloads):
    """The times at which a message had to be on its way: (type, from, by)."""
    began, found = None, []
    for n, item in enumerate(payloads):
        at, payload, later = item["at"], item["payload"], payloads[n + 1 :]
        if (event := payload["hook_event_name"]) == "UserPromptSubmit":
            began = at
        elif event == "PermissionRequest":
            call = payload["tool_input"]
            ends = (
                o["at"]
                for o in later
                if o["payload"].get("tool_input") == call or "tool_name" not in o["payload"]
            )
            found += [("needs_input", at, at + 300)] * (next(ends, at) > at + 300)
        elif event == "Stop" and began and at - began > 180:
            found += [("finished", at, at + 300)] * (not later or later[0]["at"] > at + 300)
    return found


def replay(payloads, linger=False):
    """The alerts that they raise, each task being judged exactly when it is due."""
    clock = Clock()
    with scratch() as env, closing(Warden(Settings(env), clock)) as warden:
        warden.delivers = True
        # The last payload is nobody's: it only lets an hour pass.
        for item in [
            *payloads,
            *({"at": last["at"] + 3600, "payload": {}} for last in payloads[-1:] * linger),
        ]:
            while (due := next_due(warden)) < item["at"]:
                clock.now = due
                judge.judge_due(warden, warden.host, due)
            clock.now = item["at"]
            data = b"CLAUDE_CODE_ENTRYPOINT=cli\0\0" + json.dumps(item["payload"]).encode()
            spool.write(warden.settings.spool_dir, "claude-code", data, clock.now)
            warden.drain()
        return alerts(warden)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    payloads_of, chance = (
        runpy.run_path(options.folder / "to_hooks.py")["payloads"],
        random.Random(options.seed),
    )
    with tempfile.TemporaryDirectory() as folder, tarfile.open(options.folder / "sessions.tar.xz") as archive:
        archive.extractall(folder, filter="data")
        sessions = [payloads_of(path) for path in sorted(Path(folder).rglob("*.jsonl"))]
    heard, tried, caught = Counter(), Counter(), Counter()
    messages, due, told = Counter(), Counter(), Counter()
    for n, session in enumerate(sessions):
        raised = replay(session, linger=True)
        for type, since, by in owed(session):
            due[type] += 1
            told[type] += any(alert["type"] == type and since <= alert["at"] <= by for alert in raised)
        for alert in raised:
            messages["reminder" if "stage" in alert["extra"] else alert["type"]] += 1
            # Of a subagent the data holds neither the calls nor the dialogs.
            heard[alert["type"], alert["type"] == "stale" and alert["last_tool"].startswith("Task:")] += 1
        places = [
            k for k, item in enumerate(session) if item["payload"]["hook_event_name"] == "PostToolBatch"
        ]
        if places:
            before, shape = session[: chance.choice(places) + 1], SHAPES[n % len(SHAPES)]
            at, session_id = before[-1]["at"], before[-1]["payload"]["session_id"]
            raised = replay(before + planted(chance, shape, session_id, at))
            tried[shape] += 1
            caught[shape] += any(alert["type"] == "looping" and alert["at"] > at for alert in raised)
    report("sessions", len(sessions))
    report("messages", f"{messages.total()} {dict(messages)}", "250 at most")
    report("dialogs open for 5 min, and told by then", f"{told['needs_input']}/{due['needs_input']}", "all")
    report("turns of 3 min unread for 5, and told by then", f"{told['finished']}/{due['finished']}", "all")
    report("stalls", heard["stale", False], "0")
    report("silences inside a subagent, whose side is not in the data", heard["stale", True])
    report("loop alerts", heard["looping", False], "2 at most")
    for shape in SHAPES:
        report(f"planted loops caught: {shape}", f"{caught[shape]}/{tried[shape]}")
    report("planted loops caught", f"{caught.total()}/{tried.total()}", "95%")


if __name__ == "__main__":
    main()
