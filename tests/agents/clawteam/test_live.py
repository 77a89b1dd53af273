"""The real clawteam package, with shell scripts for workers."""

import json
import subprocess
import sys

import psutil
import pytest
from filelock import FileLock

from tests.conftest import OUTER_ENV
from tests.live.lab import Lab
from tests.live.programs import CACHE

pytestmark = [pytest.mark.live, pytest.mark.short, pytest.mark.timeout(600)]

VERSION = "0.2.0"
WORKER = """\
clawteam task update demo "$2" -s in_progress
case $1 in
good) clawteam inbox send demo leader "spec done"; clawteam task update demo "$2" -s completed ;;
dies) exit 3 ;;
*) sleep 600 ;;
esac
"""


def install():
    folder = CACHE / f"clawteam-{VERSION}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "clawteam.lock"):
        if not (folder / "installed").exists():
            pip = [folder / "bin" / "python", "-m", "pip", "install", "--quiet", f"clawteam=={VERSION}"]
            for command in ([sys.executable, "-m", "venv", folder], pip):
                subprocess.run(command, check=True, env=OUTER_ENV)
            (folder / "installed").touch()
    return folder / "bin" / "clawteam"


@pytest.fixture
def lab():
    lab = Lab()
    yield lab
    lab.close()


def test_a_hung_worker_dead_workers_and_unstarted_work_are_reported_and_no_inbox_is_read(lab):
    lab.link(install())
    lab.configure("stale_threshold = 15\n")
    (lab.project / "worker.sh").write_text(WORKER)

    def clawteam(*args):
        return json.loads(lab.run("clawteam", "--json", *args).stdout)

    clawteam("team", "spawn-team", "demo", "-d", "Ship a login service", "-n", "leader")
    ids = {}
    for name in ("good", "dies", "hangs", "killed", "nobody"):
        ids[name] = clawteam("task", "create", "demo", f"work of {name}", "-o", name)["id"]
        if name != "nobody":
            worker = ("subprocess", "sh", "worker.sh", name, ids[name])
            clawteam("spawn", "--team", "demo", "--agent-name", name, "--no-workspace", *worker)
    lab.wait(lambda: clawteam("task", "get", "demo", ids["killed"])["status"] == "in_progress", "the worker")
    lab.start("taskwarden", "watch")
    # This lab spawned it, a moment ago.
    registry = json.loads((lab.home / ".clawteam/teams/demo/spawn_registry.json").read_text())
    wrapper = psutil.Process(registry["killed"]["pid"])
    for process in (wrapper, *wrapper.children(recursive=True)):
        process.kill()

    expected = {"dies": "failed", "killed": "failed", "hangs": "stale", "nobody": "unstarted"}
    expected = {(f"ct-demo-{ids[name]}", type) for name, type in expected.items()}
    lab.wait(lambda: len(lab.alerts) >= len(expected), lambda: f"four alerts: {lab.alerts}")
    assert {(alert["task_id"], alert["type"]) for alert in lab.alerts} == expected
    good = lab.taskwarden("status", f"ct-demo-{ids['good']}")
    assert (good["status"], good["parent_id"]) == ("completed", "ct-demo-init")
    assert "spec done" in str(clawteam("inbox", "peek", "demo", "--agent", "leader"))
