"""What a supervised command shows of itself: its output, its processes, and its agent's files."""

import os
from collections.abc import Sequence
from contextlib import suppress

from taskwarden.agents.base import agent_named, ask_each, take_last_look
from taskwarden.agents.follower import Follower
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Activity, Alive
from taskwarden.core.links import TaskLink
from taskwarden.core.states import Sign, State, Status
from taskwarden.messages.words import say
from taskwarden.runner.child import Child
from taskwarden.runner.outcome import AgentRole
from taskwarden.runner.repeats import Repeats
from taskwarden.runner.reporter import Reporter
from taskwarden.runner.silent_life import SilentLife
from taskwarden.runner.spending import Spending
from taskwarden.system import process_load, processes
from taskwarden.system.logger import log_failure
from taskwarden.text.clean import line
from taskwarden.warden import Warden

_POLL = 0.25
# A launcher or a pipe's filter ends within this many seconds of its agent.
_WITH_THE_AGENT = 3


class Signs:
    """Lives for one attempt."""

    def __init__(
        self, warden: Warden, reporter: Reporter, child: Child, followers: Sequence[Follower]
    ) -> None:
        self._warden, self._reporter, self._child = warden, reporter, child
        self._followers = list(followers)
        self._threshold = min(reporter.policy.stale_after, reporter.policy.timeout_after)
        self._pace = min(self._threshold / 8, 5)
        self._repeats, self._spending = Repeats(), Spending(warden)
        self._printed: Activity | Alive | None = None  # not reported yet
        self._programs = set(ask_each(warden.settings, lambda agent: agent.terminal_program))
        self._life = SilentLife(self._programs)
        self._agent_gone: tuple[int, float] | None = None  # its session's pid, and since when
        self._reported_at = self._polled_at = self._sampled_at = 0.0
        self.alive_at = warden.now()  # when any of this last showed life
        self.pause = 0.01  # until the next look

    def look(self, now: float, *, last_chance: bool = False) -> bool:
        """Report what there is, a few times per threshold. Returns whether it has shown life just now."""
        task = self._reporter.task
        self._follow(now)
        self._check_agent(now)
        self._read_output()
        if task.status == Status.TIMEOUT:  # someone's verdict, which life would undo
            return False
        near_end = task.state == State.STALLED and not self._printed and not task.firm_timeout
        if near_end and self._life.awake:
            self.pause = 0.01
            self._printed = Alive(task.id, now, Sign.BUSY) if self._life.watch_closely() else None
        urgent = last_chance or (task.state == State.STALLED and self._printed)
        if not urgent and abs(now - self._reported_at) < self._pace:
            return False
        event, self._printed = self._printed or self._silent_life(now, last_chance), None
        if event:
            self._reported_at, self.alive_at = now, event.at
            self._reporter.report(event)
        return bool(event)

    def close(self) -> None:
        for follower in self._followers:
            with suppress(Refusal, OSError):
                follower.close()
        with suppress(Refusal):
            if self._reporter.online:
                self._warden.drain()
                take_last_look(self._warden, self._reporter.task.id)
        self._see_to_spending(self._child.fresh_output(), last=True)

    def _see_to_spending(self, output: bytes, *, last: bool = False) -> None:
        try:
            if self._reporter.online:
                self._spending.look(
                    output, has_agent=TaskLink.PROGRAM in self._reporter.task.links, last=last
                )
        except Exception as error:  # the command must outlive our trouble with its bill
            self._spending = Spending(self._warden)
            if not isinstance(error, Refusal):
                log_failure(say("The spend of task {id} cannot be counted", id=self._reporter.task.id), error)

    def agent_role(self, program: str, now: float) -> AgentRole:
        if self._session_pid == self._child.process.pid or os.path.basename(program) in self._programs:
            return "command"
        return (
            "earlier step"
            if self._agent_gone and now - self._agent_gone[1] > _WITH_THE_AGENT
            else "last step"
        )

    @property
    def _session_pid(self) -> int:
        return int(self._reporter.task.links.get(TaskLink.SESSION_PID) or 0)

    def _check_agent(self, now: float) -> None:
        pid = self._session_pid
        if not self._agent_gone or self._agent_gone[0] != pid:
            self._agent_gone = (pid, now) if pid and not processes.identify(pid).started else None

    def _follow(self, now: float) -> None:
        """An agent's files may be anything, and the command must outlive our trouble with them."""
        task, self.pause = self._reporter.task, min(_POLL, self._pace)
        for follower in list(self._followers):
            try:
                self.pause = min(self.pause, follower.look(self._child.process.pid))
            except Exception as error:
                log_failure(say("The agent of task {id} cannot be followed", id=task.id), error)
                self._followers.remove(follower)
        if TaskLink.PROGRAM in task.links and abs(now - self._polled_at) >= min(self._pace, 1):
            self._polled_at = now
            with suppress(Exception):  # the daemon makes the same call, and logs what goes wrong
                if self._reporter.online and (
                    agent := agent_named(self._warden.settings, task.links[TaskLink.PROGRAM])
                ):
                    agent.poll_task(self._warden, task)

    def _read_output(self) -> None:
        child, task = self._child, self._reporter.task
        self._see_to_spending(output := child.fresh_output())
        # An agent's screen is redrawn even while it hangs, so while its session reports, only that counts.
        if not output or (child.terminal and TaskLink.SESSION_ID in task.links and not self._agent_gone):
            return
        repeated = self._repeats.read(output)
        if repeated is None:
            self._printed = Activity(task.id, child.spoke_at, passive=True)
        elif not isinstance(self._printed, Activity):
            self._printed = Alive(task.id, child.spoke_at, Sign.REPEATS, line(repeated, 300))

    def _silent_life(self, now: float, last_chance: bool) -> Activity | Alive | None:
        task = self._reporter.task
        if self._child.blocked_at is not None:
            return Alive(task.id, now, Sign.BLOCKED)
        if now - max(task.active_at, self._child.spoke_at) < self._pace:
            self._life.forget()
            return None
        if not last_chance and not process_load.due(self._sampled_at, now, self._threshold / 2):
            return None
        self._sampled_at = now
        found = self._life.measure(self._child.members(), now, self._session_pid)
        if found == "streams":
            return Activity(task.id, now, passive=True)
        return Alive(task.id, now, Sign.BUSY) if found and not task.firm_timeout else None
