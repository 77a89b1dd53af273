"""Heavy work on a month's store: how long it keeps reporters waiting, and how large the store is.

    python -m benchmarks.upkeep [--large]

A reporter sends a checkpoint every 50 ms through the Python API, so its times hold no start of Python.
"""

import os
import subprocess
import sys
import time

from benchmarks import stores
from benchmarks.common import TASKWARDEN, cpu, report, scratch
from taskwarden.api import Tracker
from taskwarden.store.sql import schema


def longest_wait(env, tracker, *words):
    waits, task, began = [0], tracker.task("running"), time.perf_counter()
    with subprocess.Popen([TASKWARDEN, *words], env=env, stdout=subprocess.DEVNULL) as work:
        while work.poll() is None:
            start = time.perf_counter()
            assert task.checkpoint("plan")
            waits.append(time.perf_counter() - start)
            time.sleep(0.05)
    assert work.returncode == 0
    typed = " ".join(words).replace(env["HOME"], "~")
    name = f"`{typed}`, {time.perf_counter() - began:.1f} s: a reporter's longest wait"
    report(name, f"{max(waits):.2f} s", "0.2 s")


def size(name, warden, target=""):
    report(name, f"{os.path.getsize(schema.sqlite_path(warden.settings)) / 1e6:.0f} MB", target)


def late_reports(tracker):
    for task_id in ("task-0", "ended", "long"):
        began = time.perf_counter()
        for _ in range(200):
            task = tracker.task(task_id).checkpoint("plan")
        took = (time.perf_counter() - began) * 1000 / 200
        report(f"a report to an ended task with {task.records - 200:,} records", f"{took:.1f} ms", "flat")


def main(months):
    with scratch() as env:
        warden = stores.fill(env, months)
        tracker = Tracker(warden)
        size(
            f"{months.sessions:,} sessions, their spend and {months.short_tasks:,} short tasks",
            warden,
            "300 MB",
        )
        with warden.ledger() as ledger:
            for task_id in ("long", "other"):
                stores.session(ledger, task_id, time.time() - 20_000, 20_000, seed=task_id, ends=False)
        longest_wait(env, tracker, "complete", "long")
        ratio = cpu([TASKWARDEN, "complete", "other"], env) / cpu([sys.executable, "-c", "pass"], env)
        report("CPU of ending a session of 20,000 calls", f"{ratio:.1f}x")
        late_reports(tracker)
        longest_wait(env, tracker, "search", "docker")
        longest_wait(env, tracker, "backup", f"{env['HOME']}/copy")
        longest_wait(env, tracker, "cleanup", "--keep-results", "--max-age-hours", str(22 * 24))
        longest_wait(env, tracker, "cleanup", "--max-age-hours", str(15 * 24))
        size("after the cleanup of its older half", warden)
        longest_wait(env, tracker, "cleanup", "--max-age-hours", "0")
        size("after the cleanup of all, which keeps the spend", warden)


if __name__ == "__main__":
    main(stores.SIZES[2 if "--large" in sys.argv else 1])
