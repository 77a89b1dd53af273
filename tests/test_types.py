"""The mistakes that `make lint` must find."""

import re
import subprocess
import sys

from tests.manual import ROOT

# Each line that ends in "wrong" must be rejected, and no other.
SAMPLE = """\
from taskwarden.core.change import Change
from taskwarden.core.effects import Alert
from taskwarden.core.events import Amend, Checkpoint, End, Open
from taskwarden.core.links import TaskLink
from taskwarden.core.states import BUSY, AlertType, State, Status
from taskwarden.core.task import Task
from taskwarden.core.wake.state import WakeState
from taskwarden.messages import tasks as messages


def mistakes(task: Task, change: Change, alert: Alert, wake: WakeState) -> None:
    print(task.state == State.WORKING, task.state in BUSY, task.goal == "any text")
    print(task.state == "wroking")  # wrong
    print(task.status in ("failed", "timeuot"))  # wrong
    task.state = State.STALLED
    task.state = "staled"  # wrong
    task.state = State.STALED  # wrong
    change.alert(AlertType.STALE)
    change.alert("stael")  # wrong
    print(alert.type != "stael")  # wrong
    print(messages.FAILED.say("zh"))
    print(messages.FIALED.say("zh"))  # wrong
    print(messages.FAILED.say("cn"))  # wrong
    print(task.links.get(TaskLink.SESSION_ID), TaskLink.PROGRAM in task.links)
    print(task.links.get("sesion_id"))  # wrong
    print(task.links["sesion_id"])  # wrong
    print("sesion_id" in task.links)  # wrong
    Amend("t", 1.0, links={"sesion_id": "s"})  # wrong
    End("t", 1.0, Status.FAILED, output="boom")
    End("t", 1.0, "faild")  # wrong
    End("t", 1.0, Status.FAILED, outptu="boom")  # wrong
    Checkpoint("t", 1.0, "build")  # wrong
    Open("t", "now", "goal", "agent")  # wrong
    wake._replace(via="tmux")
    wake._replace(vai="tmux")  # wrong
"""


def test_mypy_rejects_misspelt_names_and_wrong_arguments(tmp_path):
    (sample := tmp_path / "sample.py").write_text(SAMPLE)
    command = [sys.executable, "-m", "mypy", "src", sample]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    rejected = {int(number) for number in re.findall(r"sample\.py:(\d+): error", report)}
    assert rejected == {n for n, line in enumerate(SAMPLE.splitlines(), 1) if line.endswith("wrong")}, report
