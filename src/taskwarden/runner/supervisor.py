"""Supervising a command: watch it, end it when it hangs, try again if asked, and always leave a result."""

import os
import signal
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from taskwarden.core import deadlines
from taskwarden.core.backoff import backoff
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Activity, Amend, End, Open, Rest, Slept, Throttle, Wait
from taskwarden.core.links import TaskLink
from taskwarden.core.states import BAD_ENDINGS, State, Status
from taskwarden.core.task import Task
from taskwarden.daemon.workers import LaneWorkers
from taskwarden.messages import tasks as messages
from taskwarden.runner.child import Child, end_group
from taskwarden.runner.reporter import HELD_UP, Reporter
from taskwarden.system import processes
from taskwarden.text.clean import line
from taskwarden.warden import Warden

TIMEOUT_EXIT = 124
MAX_RETRIES = 100
_LONGEST_PAUSE = 60
_POLL = 0.25
_FLUSH_SECONDS = 10
# A command that outlives one of these by a moment has taken it as a request, to reload or to dump its state.
_REQUESTS, _OBEY_SECONDS = (signal.SIGHUP, signal.SIGQUIT), 1.0


class Job(NamedTuple):
    command: Sequence[str]
    cwd: str | os.PathLike[str] | None = None
    env: Mapping[str, str] = {}  # added to ours
    stdin: str | None = None
    attached: bool = False  # it has our own input and output
    retries: int = 0
    kill_after: float = 5  # between TERM and KILL
    # From a failure's output: when the rate limit that caused it lifts, if one did.
    resets_at: Callable[[str], float | None] | None = None


class Outcome(NamedTuple):
    status: Status
    code: int  # as a shell gives it: 124 for a timeout, 127 if not found, 128 + N for signal N
    cause: str  # in our words, if it failed by itself
    said: str  # its last API error, and the tail of what it printed
    exit_code: int | None = None
    signal: str | None = None
    resets_at: float | None = None  # when the rate limit that ended it lifts, if one did

    @property
    def output(self) -> str:
        return "\n".join(filter(None, (self.cause, self.said)))


class Supervisor:
    """Opens the task, or joins one that `init` opened. `stop` and `forward` may come from any thread."""

    def __init__(self, warden: Warden, opening: Open, job: Job) -> None:
        if not 0 <= job.retries <= MAX_RETRIES:
            raise Refusal(f"Retries must be from 0 to {MAX_RETRIES}, not {job.retries}")
        self._warden, self._job, self._language = warden, job, warden.settings.language
        self._reporter = Reporter(warden, opening)
        self._id = opening.task_id
        self._workers = LaneWorkers(self._id)
        self._child: Child | None = None
        self._stop = threading.Event()
        self._signalled: int | None = None
        self.suspend_asked = False
        self._signalled_at = self._reported_at = self._heard_at = 0.0

    @property
    def task(self) -> Task:
        return self._reporter.task

    def stop(self) -> None:
        """End the command, and its task as cancelled."""
        self._stop.set()

    def forward(self, signum: int) -> None:
        if signum in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            self._signalled, self._signalled_at = signum, time.monotonic()
        if self._child:
            self._child.send(signum)

    def resize(self) -> None:
        if self._child and self._child.terminal:
            self._child.terminal.resize()

    def _suspend(self) -> None:
        """Ctrl-Z: stop together with the command, and go on together."""
        child = self._child
        terminal = child.terminal if child else None
        self.forward(signal.SIGSTOP)
        if terminal:
            terminal.give_keys_back()
        self._reporter.report(Rest(self._id, self._warden.now(), interrupted=True))
        os.kill(os.getpid(), signal.SIGSTOP)
        self._reporter.report(Activity(self._id, self._warden.now()))
        if terminal:
            terminal.take_keys()
        self.forward(signal.SIGCONT)

    def run(self) -> Outcome:
        attempt, start = 1, None
        with suppress(OSError):  # only a file can be read again
            start = os.lseek(0, 0, os.SEEK_CUR) if self._job.attached else None
        outcome = self._attempt()
        while outcome.status in BAD_ENDINGS and attempt <= self._job.retries and self._may_go_on():
            if not self._back_off(attempt, outcome):
                if not self._signalled or self._signalled == signal.SIGINT:
                    outcome = outcome._replace(status=Status.CANCELLED)
                break
            attempt += 1
            if start is not None:
                os.lseek(0, start, os.SEEK_SET)
            outcome = self._attempt()
        status, output, exit_code, name = outcome.status, outcome.output, outcome.exit_code, outcome.signal
        exited = status == Status.FAILED and not name
        if exited and self._job.resets_at and (resets_at := self._job.resets_at(output)):
            outcome = outcome._replace(resets_at=resets_at)
            # People hear of the limit, and so not of the failure too.
            reason = line(output.splitlines()[-1], 300)
            self._reporter.report(Throttle(self._id, self._warden.now(), reason, resets_at))
            self._reporter.refresh()
        self._reporter.report(
            End(self._id, self._warden.now(), status, output, exit_code=exit_code, signal=name)
        )
        self._finish()
        return outcome

    def _may_go_on(self) -> bool:
        return self.task.running and not self._signalled and not self._stop.is_set()

    def _back_off(self, attempt: int, outcome: Outcome) -> bool:
        now, delay = self._warden.now(), backoff(attempt, most=_LONGEST_PAUSE)
        why = messages.SILENT.say(self._language) if outcome.status == Status.TIMEOUT else outcome.output
        reason = messages.RETRY.say(self._language, attempt=attempt, attempts=self._job.retries + 1, why=why)
        self._reporter.report(Wait(self._id, now, reason, now + delay, restart=True))
        deadline = time.monotonic() + delay
        while self._may_go_on() and (time.monotonic() < deadline or self.task.state == State.PAUSED):
            self._stop.wait(_POLL)
            self._look()
        self._reporter.report(Activity(self._id, self._warden.now()))
        return self._may_go_on()

    def _attempt(self) -> Outcome:
        job, settings = self._job, self._warden.settings
        # Python holds back what it prints to a pipe, which would look like silence.
        env = {"PYTHONUNBUFFERED": "1", **settings.env, **job.env}
        env |= {"TASKWARDEN_TASK": self._id, "TASKWARDEN_HOME": settings.home}
        try:
            child = Child(
                job.command,
                env=env,
                cwd=job.cwd,
                stdin=job.stdin,
                attached=job.attached,
                clock=self._warden.now,
            )
        except OSError as error:
            code = 127 if isinstance(error, FileNotFoundError) else 126
            cause = messages.UNSTARTABLE.say(self._language, program=job.command[0], why=error.strerror)
            return Outcome(Status.FAILED, code, cause, "", code)
        self._child, self._heard_at = child, 0
        try:
            if self._signalled:  # it came while the command was being started
                child.send(self._signalled)
            pid, started = processes.identify(child.process.pid)
            now = self._warden.now()
            self._reporter.report(
                Amend(self._id, now, links={TaskLink.CHILD_PID: str(pid), TaskLink.CHILD_STARTED: started})
            )
            self._reporter.report(Activity(self._id, now, passive=True))
            verdict = self._watch(child)
            if verdict == Status.TIMEOUT:
                self._reporter.report(Amend(self._id, self._warden.now(), stopping=True))
            if verdict:
                end_group(pid, job.kill_after)
                child.wait(1)
        finally:
            self._child = None
            tail = child.close()
        self._reporter.refresh(judge=False)
        return self._outcome(child, verdict, tail)

    def _watch(self, child: Child) -> Status | None:
        """Returns when the command exits, or with the reason for ending it."""
        policy = self._reporter.policy
        pace = min(policy.stale_after / 4, policy.timeout_after / 4, 5)
        looked_at = self._warden.now()
        while not child.wait(min(_POLL, pace)):
            if self.suspend_asked or (child.terminal and child.terminal.asks_to_suspend()):
                self.suspend_asked = False
                self._suspend()
            if self._signalled in _REQUESTS and time.monotonic() - self._signalled_at > _OBEY_SECONDS:
                self._signalled = None
            now = self._warden.now()
            # Asleep, or stopped: then the command could not be heard, and perhaps not run either.
            if abs(now - looked_at) > HELD_UP:
                self._reporter.report(Slept(self._id, now, now - looked_at))
            looked_at = now
            self._report_output(child, now, pace)
            self._look()
            if self._stop.is_set() or self.task.status == Status.CANCELLED:
                return Status.CANCELLED
            lingers = deadlines.lingers(self.task, child.spoke_at, now, policy)
            if lingers or (self._reporter.timed_out(now) and not self._unreported(child)):
                return Status.TIMEOUT
        return None

    def _unreported(self, child: Child) -> bool:
        # An agent's screen is redrawn even while it hangs, so once its hooks report, only they count.
        screen_only = child.terminal is not None and TaskLink.SESSION_ID in self.task.links
        return child.spoke_at != self._heard_at and not screen_only and self.task.status != Status.TIMEOUT

    def _report_output(self, child: Child, now: float, pace: float) -> None:
        if self._unreported(child) and (
            abs(now - self._reported_at) >= pace or self.task.state == State.STALLED
        ):
            self._reported_at, self._heard_at = now, child.spoke_at
            self._reporter.report(Activity(self._id, self._heard_at, passive=True))

    def _look(self) -> None:
        self._reporter.refresh()
        if self._reporter.online:
            with suppress(Refusal):
                self._workers.dispatch(self._warden)

    def _outcome(self, child: Child, verdict: Status | None, tail: str) -> Outcome:
        code = child.process.returncode
        code = -signal.SIGKILL if code is None else code
        name = None if code >= 0 else next((s.name for s in signal.Signals if s == -code), f"signal {-code}")
        exit_code, shell_code = (code, code) if code >= 0 else (None, 128 - code)
        if verdict:
            return Outcome(
                verdict,
                TIMEOUT_EXIT if verdict == Status.TIMEOUT else shell_code or 1,
                "",
                tail,
                exit_code,
                name,
            )
        by_hand = self._signalled == signal.SIGINT or (child.terminal is not None and shell_code == 130)
        cause = (
            messages.SIGNAL.say(self._language, signal=name)
            if name
            else messages.EXIT.say(self._language, code=code)
        )
        if self._signalled and code == 0:
            cause = messages.SIGNAL.say(self._language, signal=signal.Signals(self._signalled).name)
        elif code == 0 and not self.task.fault:
            return Outcome(
                Status.COMPLETED, 0, "", tail or self.task.reply or messages.NO_OUTPUT.say(self._language), 0
            )
        said = "\n".join(filter(None, (self.task.fault, tail)))
        return Outcome(
            Status.CANCELLED if by_hand else Status.FAILED, shell_code, cause, said, exit_code, name
        )

    def _finish(self) -> None:
        deadline = time.monotonic() + _FLUSH_SECONDS
        while not self._reporter.settled and time.monotonic() < deadline:
            time.sleep(_POLL)
            self._reporter.refresh(judge=False)
        if self._reporter.online:
            with suppress(Refusal):
                self._workers.flush(self._warden, patience=4, limit=_FLUSH_SECONDS)
