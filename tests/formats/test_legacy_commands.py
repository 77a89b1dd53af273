"""The calls recorded from the legacy scripts give the same keys and values, but for their defects."""

import json
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "samples/legacy-traces"
# Times and paths differ by nature; a timeout's report is worded anew; an unknown duration is now measured.
VARYING = {
    "created_at",
    "completed_at",
    "time",
    "timestamp",
    "trace_dir",
    "duration_ms",
    "duration_seconds",
    "similarity",
}


def objects(text):
    return (
        [json.loads(text)]
        if text.startswith(("{\n", "["))
        else [json.loads(line) for line in text.splitlines()]
    )


def assert_holds(old, new, where):
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), where
        timed_out = old.get("status") == "timeout"
        for key in old.keys() - VARYING - ({"output", "last_step"} if timed_out else set()):
            assert_holds(old[key], new[key], f"{where}.{key}")
    elif isinstance(old, list):
        assert len(old) == len(new), where
        for n, pair in enumerate(zip(old, new, strict=True)):
            assert_holds(*pair, f"{where}[{n}]")
    else:
        assert old == new, where


def test_the_recorded_session(cli):
    compared = 0
    for line in (SAMPLES / "cli-transcript.jsonl").read_text(encoding="utf-8").splitlines():
        call = json.loads(line)
        script, *args = call["argv"]
        if script == "clawteam-bridge.sh":
            cli("clawteam", *args)
        elif args[0] == "watch":  # it ran until this task had timed out
            cli("timeout", "task-hung")
        elif args in (
            ["complete", "orphan-result"],
            ["trace", "--task-id", "missing"],
        ):  # defects: both exited 0
            assert cli.refused(*args) == f"Task {args[-1]} not found"
        elif args == ["failures"] and call["exit"]:  # a defect: it crashed
            assert cli(*args)["total_failed_tasks"] == 3
        else:
            done = cli.run(*args)
            assert done.returncode == call["exit"], args
            assert_holds(objects(call["stdout"]), objects(done.stdout), " ".join(args)[:40])
            compared += 1
    assert compared == 32
