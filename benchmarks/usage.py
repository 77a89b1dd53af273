"""Counting tokens, beside ccusage: `python -m benchmarks.usage EVAL_FOLDER`.

The folder holds sessions.tar.xz. Its rows were cut short, so the large set is made of copies with new ids,
whose rows are padded to a realistic size.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.common import TASKWARDEN, cpu, daemon, ratio, report, scratch
from taskwarden.config.settings import Settings
from taskwarden.core.events import Open
from taskwarden.usage import totals
from taskwarden.warden import Warden
from tests.support import Receiver, until

VERSION = "20.0.24"
CACHE = Path(__file__).parents[1] / ".cache" / f"ccusage-{VERSION}"
THEIR_ARGUMENTS = ("claude", "daily", "--json", "--offline")
NAMES = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_write_tokens": "cacheCreationTokens",
    "cache_read_tokens": "cacheReadTokens",
}
LARGE, COPIES, RUNS = 350e6, 3, 5
# Tool results are most of a real transcript.
WEIGHTS = {"user": 7, "assistant": 1, "progress": 3}
FILLER = 'func (s *Store) Load(id string) error {\n\treturn fmt.Errorf("no such row: %q", id)\n}\n' * 20_000
# A child's peak memory starts at its parent's, so a small process stands between.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def ccusage():
    """Its own binary, so that starting Node does not count against it."""
    if not (launcher := CACHE / "node_modules" / ".bin" / "ccusage").exists():
        install = ["npm", "install", "--prefix", CACHE, "--no-audit", "--no-fund", f"ccusage@{VERSION}"]
        subprocess.run(install, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    with scratch() as env:  # the launcher's first run makes the binary executable
        subprocess.run(
            [shutil.which("node"), launcher, "--version"], env=env, check=True, capture_output=True
        )
    return [next(CACHE.glob("node_modules/@ccusage/*/bin/ccusage")), *THEIR_ARGUMENTS]


def answer(command, env):
    return json.loads(subprocess.run(command, env=env, check=True, capture_output=True).stdout)["totals"]


def compare(name, folder, theirs):
    with scratch(CLAUDE_CONFIG_DIR=str(folder)) as env:
        ours, expected = answer([TASKWARDEN, "usage"], env), answer(theirs, env)
    for key, their_key in NAMES.items():
        report(f"{name}: {key}", f"{ours[key]:,}", f"{expected[their_key]:,}")
    report(f"{name}: cost", f"${ours['cost_usd']:,.2f}", f"within 1% of ${expected['totalCost']:,.2f}")
    exact = all(ours[key] == expected[their_key] for key, their_key in NAMES.items())
    return exact and abs(ours["cost_usd"] / expected["totalCost"] - 1) <= 0.01


def enlarge(source, target):
    files = sorted(source.rglob("*.jsonl"))
    weight = sum(
        WEIGHTS.get(json.loads(line)["type"], 0) for f in files for line in f.read_bytes().splitlines()
    )
    room = LARGE / COPIES - sum(file.stat().st_size for file in files)
    unit, chance = room / weight * len(FILLER) / len(json.dumps(FILLER)), random.Random(0)
    for copy in range(COPIES):
        (folder := target / "projects" / f"-work-project-{copy}").mkdir(parents=True)
        for file in files:
            with open(folder / f"{copy}{file.name[1:]}", "w", encoding="utf-8") as out:
                for row in map(json.loads, file.read_bytes().splitlines()):
                    size = int(chance.expovariate(1) * unit * WEIGHTS.get(row["type"], 0))
                    print(json.dumps(copied(row, copy, size), separators=(",", ":")), file=out)
    return sum(file.stat().st_size for file in target.rglob("*.jsonl"))


def copied(row, copy, padding):
    at = datetime.fromisoformat(row["timestamp"]) + timedelta(days=30 * copy)
    row |= {"sessionId": f"{copy}{row['sessionId'][1:]}", "cwd": f"/work/project-{copy}"}
    row["timestamp"] = at.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if row["type"] == "assistant":
        row["message"]["id"] += f"_{copy}"
        row["message"]["content"].append({"type": "text", "text": FILLER[:padding]})
    else:
        row["output"] = FILLER[:padding]
    return row


def speed(folder, theirs):
    first, later, reference = [], [], []
    for _ in range(RUNS):
        with scratch(CLAUDE_CONFIG_DIR=str(folder)) as env:
            reference.append(cpu(theirs, env))
            first.append(cpu([TASKWARDEN, "usage"], env))
            later += [cpu([TASKWARDEN, "usage"], env) for _ in range(3)]
    with scratch(CLAUDE_CONFIG_DIR=str(folder)) as env:
        peak = int(subprocess.check_output([sys.executable, "-S", "-c", PEAK, TASKWARDEN, "usage"], env=env))
    first, later, reference = map(statistics.median, (first, later, reference))
    megabytes = peak / 1e6 * (1 if sys.platform == "darwin" else 1024)
    report("ccusage, CPU", f"{reference:.2f} s")
    report(f"first intake, CPU ({first:.2f} s)", f"{first / reference:.2f}x", "3x")
    report("first intake, memory", f"{megabytes:.0f} MB", "100 MB")
    report(f"a later `usage`, CPU ({later:.3f} s)", f"{later / reference:.2f}x", "0.2x")
    return first <= 3 * reference and megabytes < 100 and later <= reference / 5


def reply(session, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"{session}-{number}", "model": "claude-sonnet-4-5", "usage": usage}
    now = datetime.now(UTC).isoformat()
    return (
        json.dumps({"type": "assistant", "timestamp": now, "sessionId": session, "message": message}) + "\n"
    )


def latency(folder, count=30):
    """From the row that crosses a budget to a webhook: while the large set is taken in, and afterwards."""
    with (
        Receiver() as receiver,
        scratch(CLAUDE_CONFIG_DIR=str(folder), TASKWARDEN_WEBHOOK_URL=receiver.url) as env,
        closing(Warden(Settings(env))) as warden,
    ):
        paths = [Path(env["HOME"], f"live-{number}.jsonl") for number in range(count)]
        for path in paths:
            path.write_text(reply(path.stem, 0))
            links = {"program": "claude-code", "session_id": path.stem, "transcript": str(path)}
            task_id, now = f"claude-{path.stem}", warden.now()
            warden.apply(Open(task_id, now, "work", "claude-code", links=links, budget="4 tokens"))
        with daemon(env) as process:
            until(lambda: totals.of_task(warden.db, task_id))
            waits, chance = [], random.Random(0)
            for path in paths:
                time.sleep(chance.random() * 0.4)
                with open(path, "a") as file:
                    file.write(reply(path.stem, 1))
                began = time.time()
                until(lambda: len(receiver.bodies) > len(waits))
                assert receiver.bodies[-1]["task_id"] == f"claude-{path.stem}"
                waits.append(receiver.bodies[-1]["received_at"] - began)
            figures = f"{statistics.median(waits):.2f} / {max(waits):.2f} s"
            report(f"from a row to its budget alert, median / worst of {count}", figures, "2 s")
            report("the daemon after that intake, memory", f"{process.memory_info().rss / 1e6:.0f} MB")


def old_transcripts(count=5000):
    with scratch() as env:
        report("`watchdog`, no transcripts", f"{ratio([TASKWARDEN, 'watchdog'], env):.1f}x", "7x")
        for number in range(count):
            (folder := Path(env["HOME"], ".claude", "projects", f"p{number % 50}")).mkdir(0o700, True, True)
            (folder / f"{number}.jsonl").write_text(reply(str(number), 0))
            os.utime(folder / f"{number}.jsonl", (1e9, 1e9))
        cpu([TASKWARDEN, "usage"], env)
        report(f"`watchdog`, {count:,} old transcripts", f"{ratio([TASKWARDEN, 'watchdog'], env):.1f}x", "7x")


def main(data):
    theirs = ccusage()
    with tempfile.TemporaryDirectory(prefix="taskwarden-bench-") as folder:
        real, large = Path(folder, "sessions"), Path(folder, "large")
        with tarfile.open(Path(data, "sessions.tar.xz")) as archive:
            archive.extractall(folder, filter="data")
        met = [compare("real sessions", real, theirs)]
        met += [compare(f"{enlarge(real, large) / 1e6:.0f} MB", large, theirs), speed(large, theirs)]
        latency(large)
    old_transcripts()
    return 0 if all(met) else "A target was missed."


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
