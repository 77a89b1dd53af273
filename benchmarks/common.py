"""What the benchmarks share. Run one from the checkout: `python -m benchmarks.everything`.

CPU figures are user plus system time, as a ratio to `python -c pass` in the same environment. Use a clean
one that holds only the built package (`make bench`): development tools make an empty interpreter slower,
which flatters every ratio.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import psutil

from taskwarden.config.settings import Settings
from taskwarden.core.events import Checkpoint, End, Open
from taskwarden.system import daemon_contact
from taskwarden.warden import Warden
from tests.support import until

BIN = os.path.dirname(sys.executable)
TASKWARDEN = os.path.join(BIN, "taskwarden")


@contextmanager
def scratch(**extra):
    """The whole environment for a throwaway home."""
    with tempfile.TemporaryDirectory(prefix="taskwarden-bench-") as folder:
        yield {
            "HOME": folder,
            "PATH": f"{BIN}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TASKWARDEN_HOME": f"{folder}/home",
            "TASKWARDEN_AUTOSTART": "0",
            **extra,
        }


def cpu(command, env, stdin=b"", cwd="/", may_fail=False):
    """The CPU seconds of one run, which must succeed."""
    silent = subprocess.DEVNULL
    process = subprocess.Popen(command, env=env, cwd=cwd, stdin=subprocess.PIPE, stdout=silent, stderr=silent)
    with process.stdin:
        process.stdin.write(stdin)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0 or (may_fail and os.WEXITSTATUS(status) == 1), f"{command} failed"
    return usage.ru_utime + usage.ru_stime


def ratio(command, env, runs=25, **options):
    """Median CPU of `command` over that of an empty interpreter, the two taking turns."""
    pairs = [
        (cpu(command, env, **options), cpu([sys.executable, "-c", "pass"], env)) for _ in range(runs + 1)
    ]
    ours, empty = zip(*pairs[1:], strict=True)
    return statistics.median(ours) / statistics.median(empty)


def fill(env, count, *, running=0, prefix="task", **opening):
    """Store `count` tasks, of which the last `running` still run."""
    warden = Warden(Settings(env))
    for start in range(0, count, 1000):
        with warden.ledger() as ledger:
            for n in range(start, min(start + 1000, count)):
                task_id, now = f"{prefix}-{n:07}", warden.now()
                ledger.apply(
                    Open(task_id, now, f"rebuild index {n} 重建索引", "coder", ("plan", "build"), **opening)
                )
                if n < count - running:
                    ledger.apply(Checkpoint(task_id, now, "plan", "done"))
                    ledger.apply(End(task_id, now, "completed", "built"))
    return warden


def share_of_a_core(process, seconds):
    before = sum(process.cpu_times()[:2])
    time.sleep(seconds)
    return (sum(process.cpu_times()[:2]) - before) / seconds


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def report(name, value, target=""):
    print(f"{name:<66} {value:>12}  {target and f'(target: {target})'}".rstrip(), flush=True)


@contextmanager
def daemon(env, *options):
    """A running `watch`, as a psutil.Process."""
    with subprocess.Popen([TASKWARDEN, "watch", *options], env=env, stdout=subprocess.DEVNULL) as process:
        try:
            until(lambda: daemon_contact.runs(env["TASKWARDEN_HOME"]))
            yield psutil.Process(process.pid)
        finally:
            process.kill()
