import pytest

from taskwarden.api import Tracker


@pytest.fixture
def past(database, warden, clock):
    """Runs a task to its end, on each database."""
    tracker = Tracker(warden)

    def run(task_id, goal, *, agent="coder", error=None, output="", seconds=10, step="", steps=()):
        task = tracker.init(task_id, goal, agent, steps=steps)
        clock.advance(seconds)
        return task.fail(error, last_step=step) if error else task.complete(output)

    return run


@pytest.fixture
def tracker(database, warden):
    return Tracker(warden)
