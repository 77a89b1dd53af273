"""How soon a wake-up leaves, with many agents waiting. `--large`: ten times as many."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.common import daemon, percentile, report, scratch
from taskwarden.config.settings import Settings
from taskwarden.core.events import End, Open
from taskwarden.wake import heartbeats
from taskwarden.warden import Warden
from tests.support import until, write_config

# The route writes a file named after the task, whose time is when the text arrived.
BELL = ["/bin/sh", "-c", 'cat >>"$HOME/rung/$TASKWARDEN_TASK"']


def declare(warden, waits):
    with warden.ledger() as ledger:
        for task_id, how in waits.items():
            said = heartbeats.Declaration("waiting", via="command:bell", **how)
            heartbeats.declare(
                ledger, Open(task_id, warden.now(), "wait for the build 等待构建", "coder"), said
            )


def lateness(rung, due):
    until(lambda: due.keys() <= set(os.listdir(rung)), 600)
    late = [(rung / task_id).stat().st_mtime - at for task_id, at in due.items()]
    return f"{percentile(late, 0.5):.2f} / {max(late):.2f} s"


def on_time(warden, rung, prefix, count, apart):
    waits = {f"{prefix}-{n}": {"wake_in": 3 + n * apart} for n in range(count)}
    start = time.time()
    declare(Warden(warden.settings, lambda: start), waits)
    return lateness(rung, {task_id: start + how["wake_in"] for task_id, how in waits.items()})


def on_release(warden, rung, count):
    warden.apply(*(Open(f"build-{n}", warden.now(), "build", "ci") for n in range(count)))
    declare(warden, {f"after-{n}": {"wait_for": [f"build-{n}"]} for n in range(count)})
    ended = {}
    for n in range(count):
        ended[f"after-{n}"] = warden.apply(End(f"build-{n}", warden.now(), "completed", "built")).result.at
        time.sleep(0.1)
    return lateness(rung, ended)


def without_us(env, count):
    """How long this machine takes only to run the route's program that often, on all its cores."""
    began = time.time()
    names = "\n".join(f"bare-{n}" for n in range(count))
    command = ["xargs", f"-P{os.cpu_count()}", "-n1", *BELL[:2], 'cat >>"$HOME/$0" </dev/null']
    subprocess.run(command, input=names.encode(), env=env, check=True)
    return f"{time.time() - began:.2f} s"


def main(waiting):
    with scratch() as env:
        rung = Path(env["HOME"], "rung")
        rung.mkdir()
        write_config(env, f'[wake]\nconfirm_within = "1h"\n[wake.commands]\nbell = {json.dumps(BELL)}')
        warden = Warden(Settings(env))
        declare(warden, {f"later-{n}": {"wake_in": 86400} for n in range(waiting)})
        name = f"{waiting:,} waiting; median / worst"
        with daemon(env):
            report(f"{name}: 1,000 due within 20 s", on_time(warden, rung, "spread", 1000, 0.02), "1 s")
            report(f"{name}: 50 whose awaited task ends", on_release(warden, rung, 50), "1 s")
            report(f"{name}: 100 due at one instant", on_time(warden, rung, "some", 100, 0), "1 s")
            report(f"{name}: 1,000 due at one instant", on_time(warden, rung, "all", 1000, 0), "1 s")
            report("the same 1,000 programs, run by xargs", without_us(env, 1000))
            time.sleep(1)
        texts = {path.name: path.read_text(encoding="utf-8") for path in rung.iterdir()}
        wrong = sum(
            name.startswith("later") or text.count("[taskwarden") != 1 for name, text in texts.items()
        )
        report(f"woken twice or too soon, of {len(texts):,}", wrong, "0")


if __name__ == "__main__":
    main(10_000 if "--large" in sys.argv else 1000)
