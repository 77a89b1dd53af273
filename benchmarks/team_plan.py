"""What `team plan` costs, and how that grows with the number of task files."""

import argparse
import json
import random
import subprocess
from pathlib import Path

from benchmarks.common import TASKWARDEN, ratio, report, scratch
from taskwarden.team.queue.audit_log import seal


def write_tasks(root, count):
    """A mixed board: a quarter completed and verified, the rest pending behind up to two earlier tasks."""
    folder = root / ".agent-coordination" / "tasks"
    folder.mkdir(parents=True)
    pick, at = random.Random(1), "2027-01-05T09:00:00+08:00"
    for number in range(count):
        steps = ("created", "claimed", "done", "verified") if number % 4 == 0 else ("created",)
        entries = [{"at": at, "action": step, "agent": f"agent-{number % 7}"} for step in steps]
        task = {
            "task_id": f"{number:05}",
            "title": f"调研产品线 {number}",
            "status": "completed" if len(steps) > 1 else "pending",
            "assigned_to": f"agent-{number % 7}",
            "priority": f"P{pick.randrange(3)}",
            "deadline": f"2027-{pick.randint(1, 12):02}-{pick.randint(1, 28):02}T18:00:00+08:00",
            "depends_on": [f"{other:05}" for other in pick.sample(range(number), min(number, number % 3))],
            "payload": {"product": f"P{number % 8 + 1}"},
            "audit": [entry | {"seal": seal(f"{number:05}", entry)} for entry in entries],
        }
        (folder / f"task-{number:05}.json").write_text(json.dumps(task, ensure_ascii=False, indent=2))


def make_checkout(env, root, count):
    """A repository with that many tasks, and agents for them that do nothing."""
    write_tasks(root, count)
    identity = "git config user.name owner && git config user.email owner@example.com"
    script = f"git init -q && {identity} && git config gc.auto 0 && git add -A && git commit -qm team"
    subprocess.run(script, shell=True, cwd=root, env=env, check=True)
    (home := Path(env["TASKWARDEN_HOME"])).mkdir(exist_ok=True)
    (home / "config.toml").write_text(
        "".join(f'[team.agents.agent-{n}]\ncommand = ["true"]\n' for n in range(7))
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000, help="the usual size; try 100000")
    files = parser.parse_args().files
    for count in (10, files // 10, files, 2 * files):
        with scratch() as env:
            make_checkout(env, root := Path(env["HOME"], "checkout"), count)
            cost = ratio([TASKWARDEN, "team", "plan"], env, runs=9, cwd=root)
            report(f"team plan, {count:,} task files", f"{cost:.1f}x", "40x" if count == 10_000 else "")


if __name__ == "__main__":
    main()
