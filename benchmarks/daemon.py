"""One SQLite daemon: how soon an alert leaves, what idling costs, and its memory through a flood."""

import json
import os
import sys
import time

from benchmarks.common import daemon, fill, percentile, report, scratch, share_of_a_core
from taskwarden.core.events import Open
from taskwarden.store import spool
from taskwarden.system import processes
from tests.support import Receiver, until

MB = 1 << 20


def delay(running, count=50):
    with Receiver() as receiver, scratch(TASKWARDEN_WEBHOOK_URL=receiver.url) as env:
        warden = fill(env, running, running=running, stale_after=86400)
        with daemon(env):
            due = {}
            with warden.ledger() as ledger:
                for n in range(count):
                    task = ledger.apply(Open(f"due-{n}", warden.now(), "g", "a", stale_after=3 + n / 5))
                    due[task.id] = task.created_at + task.stale_after
            until(lambda: len(receiver.bodies) == count)
        late = [body["received_at"] - due[body["task_id"]] for body in receiver.bodies]
        name = f"due time to webhook, {running:,} running: median / worst of {count}"
        report(name, f"{percentile(late, 0.5):.2f} / {max(late):.2f} s", "1 s")


def idle(running, seconds=30):
    with scratch() as env:
        fill(env, running, running=running, stale_after=86400, process=processes.current())
        with daemon(env) as process:
            time.sleep(5)
            share = share_of_a_core(process, seconds)
            report(f"idle with {running:,} running: CPU", f"{share:.2%}", "1%")
            report(
                f"idle with {running:,} running: memory", f"{process.memory_info().rss / MB:.0f} MB", "60 MB"
            )


def flood(events, tasks=1000, wave=10_000):
    """Tool calls through the spool, a wave at a time, so that the folder stays small."""
    with scratch() as env:
        warden = fill(env, tasks, running=tasks, stale_after=86400)
        folder, memory = warden.settings.spool_dir, []
        os.makedirs(folder, exist_ok=True)
        with daemon(env) as process:
            for start in range(0, events, wave):
                for n in range(start, start + wave):
                    call = {
                        "kind": "tool_call",
                        "task_id": f"task-{n % tasks:07}",
                        "at": time.time(),
                        "tool": "Bash",
                    }
                    with open(f"{folder}/.{n}", "w") as file:
                        file.write(json.dumps(call | {"args": {"command": f"step {n}"}, "result": f"ok {n}"}))
                    os.rename(f"{folder}/.{n}", f"{folder}/reports.{n}")
                until(lambda: not spool.waiting(folder), 600)
                memory.append(process.memory_info().rss / MB)
            rate = events / sum(process.cpu_times()[:2])
        assert warden.db.value("SELECT COUNT(*) FROM events WHERE kind = 'tool_call'") == events
        figures = f"{memory[len(memory) // 10]:.0f} / {memory[-1]:.0f} / {max(memory):.0f} MB"
        report(f"{events:,} events: memory after a tenth / at the end / at most", figures, "flat, 100 MB")
        report(f"{events:,} events: events per CPU second", f"{rate:,.0f}")


if __name__ == "__main__":
    scale = 10 if "--large" in sys.argv else 1
    delay(10_000 * scale)
    idle(10_000 * scale)
    flood(100_000 * scale)
