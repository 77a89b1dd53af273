"""One task under the pure rules, with a record of what they asked for."""

from taskwarden.core import deadlines, rules
from taskwarden.core.effects import Alert
from taskwarden.core.events import Open, Tick
from taskwarden.core.policy import Policy

START = 1000.0


class World:
    def __init__(self, policy=None, **opening):
        self.policy, self.now = policy or Policy(), START
        change = rules.begin(Open("t", START, "goal", "agent", **opening).cleaned(), None, self.policy)
        self.task, self.history, self.alerts = change.task, change.history, []

    def do(self, kind, *values, at=None, **named):
        event = kind("t", self.now if at is None else at, *values, **named)
        change = rules.apply(self.task, event.cleaned(), self.policy)
        self.task = change.task
        self.history += change.history
        self.alerts += [effect for effect in change.effects if isinstance(effect, Alert)]
        return self.task

    def wait(self, seconds):
        """Let time pass as under a daemon: the task is judged only when it says that it is due."""
        end = self.now + seconds
        while (due := deadlines.due(self.task, self.policy)) is not None and due <= end:
            self.now = max(self.now, due)
            self.do(Tick)
            assert (deadlines.due(self.task, self.policy) or end + 1) > self.now, "judged, and still due"
        self.now = end
        return self.task

    @property
    def types(self):
        return [alert.type for alert in self.alerts]
