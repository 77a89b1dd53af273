import time
from contextlib import ExitStack

import pytest

from taskwarden.config.settings import Settings
from taskwarden.core.effects import PEOPLE, REQUESTER, SIGNAL, Alert
from taskwarden.notify import worker
from taskwarden.store import deliveries
from taskwarden.warden import Warden
from tests.support import write_config


@pytest.fixture
def serve(clock):
    """Start a vendor's server on the test's clock."""
    with ExitStack() as stack:
        yield lambda kind, **options: stack.enter_context(kind(**{"clock": clock} | options))


@pytest.fixture
def program(tmp_path):
    """Stand in for a program that only macOS, a desktop or a booted system has. It notes its calls."""

    def install(name, script=""):
        path, log = tmp_path / "bin" / name, tmp_path / f"{name}.calls"
        path.parent.mkdir(exist_ok=True)
        log.touch()
        path.write_text(f"#!/bin/sh\nprintf '%s\\0' \"$@\" '<end>' >> '{log}'\n{script}\n")
        path.chmod(0o755)
        return lambda: [call.split("\0") for call in log.read_text().split("\0<end>\0")[:-1]]

    return install


class Notifier:
    """The real store and lanes on the test's clock, with no threads."""

    def __init__(self, env, clock):
        self.env, self.clock, self.warden = env, clock, None

    def configure(self, *tables, **env):
        if self.warden:
            self.warden.close()
        write_config(self.env, "\n".join(tables))
        self.warden = Warden(Settings(self.env | env), self.clock)

    def alert(self, type="stale", task_id="t1", **fields):
        with self.warden.ledger() as ledger:
            alert = Alert(type, task_id, f"goal of {task_id}", "coder", self.clock(), 300, **fields)
            ledger.announce(alert, lanes=[PEOPLE])

    def deliver(self, seconds=0):
        """Step every lane that is due, and let the clock run on for `seconds`."""
        end = self.clock() + seconds
        while True:
            waits = self.warden.outbox.lanes()
            for lane in waits.keys() - {SIGNAL, REQUESTER}:
                if waits[lane] <= 0:
                    pause = worker.step(self.warden, lane, None)
                    waits[lane] = 0.5 if pause is None else pause
            wait = min((waits[lane] for lane in waits.keys() - {SIGNAL, REQUESTER}), default=float("inf"))
            if self.clock() + wait > end and waits.keys() == self.warden.outbox.lanes().keys():
                self.clock.now = end
                return
            self.clock.advance(wait if waits.keys() == self.warden.outbox.lanes().keys() else 0)

    def log(self):
        """(channel, status) of each delivery, oldest first."""
        return [(row.lane, row.status) for row in self.rows()]

    def rows(self):
        return deliveries.log(self.warden.outbox)[::-1]


@pytest.fixture
def notifier(env, clock):
    # Signatures carry the real time, which a vendor on the test's clock must find fresh.
    clock.now = float(int(time.time()))
    notifier = Notifier(env, clock)
    yield notifier
    notifier.warden.close()
