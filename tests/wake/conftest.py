import json
import shutil
import sys
from pathlib import Path

import pytest

from taskwarden.config.settings import Settings
from taskwarden.core.effects import WAKE
from taskwarden.daemon import judge
from taskwarden.store import tasks
from taskwarden.wake import awaited, heartbeats, worker
from taskwarden.warden import Warden
from tests.conftest import OUTER_ENV
from tests.support import alerts, write_config

RECORD = 'f=$(mktemp "$0/.XXXXXX"); cat >"$f"; mv "$f" "$0/$(ls "$0" | wc -l | tr -d " ")-$$"'


class Bell:
    """A configured command that keeps each text it gets."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        commands = {"bell": [RECORD, str(folder)], "broken": ["echo no bell here; exit 1"]}
        lines = (f"{name} = {json.dumps(['/bin/sh', '-c', *words])}\n" for name, words in commands.items())
        self.config = "[wake.commands]\n" + "".join(lines)

    @property
    def texts(self):
        rung = sorted(self.folder.glob("[0-9]*"), key=lambda path: int(path.name.partition("-")[0]))
        return [path.read_text(encoding="utf-8") for path in rung]


class Waker:
    """A warden on the test's clock, with the daemon's steps done by hand."""

    def __init__(self, env, clock, bell):
        self.env, self.clock, self.bell, self.warden = env, clock, bell, None
        self.configure()

    def configure(self, wake="", top="", **flags):
        write_config(self.env, f"{top}\n[wake]\n{wake}\n{self.bell.config}")
        if self.warden:
            self.warden.close()
        self.warden = Warden(Settings(self.env, {"wake": flags} if flags else None), self.clock)

    def beat(self, status, task_id="job", via="command:bell", **said):
        return heartbeats.heartbeat(self.warden, task_id, heartbeats.Declaration(status, via=via, **said))

    def tell(self, kind, *values, task_id="job", **named):
        return self.warden.apply(kind(task_id, self.clock.advance(0.01), *values, **named))

    def judge(self, seconds=0):
        self.clock.advance(seconds)
        awaited.poll(self.warden)
        judge.judge_due(self.warden, self.warden.host, self.clock())

    def wait(self, seconds=0):
        """Let time pass, stopping at each due time as the daemon does."""
        end = self.clock() + seconds
        while True:
            self.judge()
            worker.step(self.warden, WAKE, None)
            due = tasks.next_due(self.warden.db, self.warden.host)
            if due is None or due > end:
                self.clock.now = end
                return
            self.clock.now = max(self.clock(), due)

    def task(self, task_id="job"):
        return self.warden.get(task_id)

    def history(self, task_id="job"):
        return [record.kind for record in tasks.history(self.warden.db, task_id)]

    @property
    def alerts(self):
        return alerts(self.warden)

    @property
    def heard(self):
        return [alert["type"] for alert in self.alerts]


@pytest.fixture
def bell(env, tmp_path):
    bell = Bell(tmp_path / "bell")
    write_config(env, bell.config)
    return bell


@pytest.fixture
def waker(env, clock, bell):
    waker = Waker(env, clock, bell)
    yield waker
    waker.warden.close()


def program(folder, name, source):
    """A stand-in program, written in Python."""
    path = Path(folder, name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!{sys.executable}\n{source}", encoding="utf-8")
    path.chmod(0o755)
    return path


def required(*names):
    """The path of the first of these programs that is installed."""
    for name in names:
        if found := shutil.which(name, path=OUTER_ENV["PATH"]):
            return found
    assert not OUTER_ENV.get("CI"), f"CI must have {names[0]}"
    pytest.skip(f"{names[0]} is not installed")
