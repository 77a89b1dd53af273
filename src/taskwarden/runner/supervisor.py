"""Supervising a command: watch it, end it when it hangs, try again if asked, and always leave a result."""

import os
import signal
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from taskwarden.agents.base import ask_each
from taskwarden.core import deadlines
from taskwarden.core.backoff import backoff
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Activity, Amend, End, Open, Rest, Slept, Throttle, Wait
from taskwarden.core.links import TaskLink
from taskwarden.core.states import BAD_ENDINGS, State, Status
from taskwarden.core.task import Task
from taskwarden.daemon.workers import LaneWorkers
from taskwarden.messages import tasks as messages
from taskwarden.messages.words import joined, say
from taskwarden.runner import outcome as outcomes
from taskwarden.runner.child import Child, end_group
from taskwarden.runner.outcome import TIMEOUT_EXIT, Outcome
from taskwarden.runner.reporter import HELD_UP, Reporter
from taskwarden.runner.signs import Signs
from taskwarden.system import os_errors, processes
from taskwarden.text.durations import span
from taskwarden.text.provider_errors.types import ErrorKind
from taskwarden.warden import Warden

MAX_RETRIES = 100
_LONGEST_PAUSE = 60
_POLL = 0.25
_FLUSH_SECONDS = 10
_PRELOAD_AFTER = 0.5  # a command that is over sooner is spared the cost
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
    max_time: float | None = None  # for all its attempts together
    # If set, our caller goes on after a limit or a refusal for too many requests; so long after one
    # that names no reset.
    limit_pause: float | None = None
    # If set, our caller tells people what came of it, and exit 0 waits so long for our caller's verdict.
    judged_within: float | None = None


class Supervisor:
    """Opens the task, or joins one that `init` opened. `stop` and `forward` may come from any thread."""

    def __init__(self, warden: Warden, opening: Open, job: Job) -> None:
        if not 0 <= job.retries <= MAX_RETRIES:
            raise Refusal(
                say("Retries must be from 0 to {most}, not {retries}", most=MAX_RETRIES, retries=job.retries)
            )
        if job.max_time == 0:
            raise Refusal(say("The time limit must be more than 0 seconds"))
        self._warden, self._job, self._language = warden, job, warden.settings.language
        self._reporter = Reporter(warden, opening)
        self._id = opening.task_id
        self._workers = LaneWorkers(self._id)
        self._child: Child | None = None
        self._inputs = None
        if job.attached and job.retries:
            from taskwarden.runner.inputs import Inputs

            self._inputs = Inputs(job.command)
        self._stop = threading.Event()
        self._signalled: int | None = None
        self.suspend_asked = self._preloaded = False
        self._signalled_at, self._began = 0.0, time.monotonic()
        self._followers = ask_each(
            warden.settings, lambda agent: agent.follower(warden, self._id, job.command)
        )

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

    def _suspend(self, *, by_key: bool) -> None:
        """Ctrl-Z: stop together with the command, and go on together."""
        child = self._child
        terminal = child.terminal if child else None
        self.forward(signal.SIGSTOP)
        if terminal:
            terminal.give_keys_back()
        self._reporter.report(Rest(self._id, self._warden.now(), interrupted=True))
        if by_key:  # the rest of our pipeline or script did not get it, and the shell waits for them too
            os.killpg(os.getpgrp(), signal.SIGTSTP)
        os.kill(os.getpid(), signal.SIGSTOP)
        self.suspend_asked = False
        self._reporter.report(Activity(self._id, self._warden.now()))
        if terminal:
            terminal.take_keys()
        self.forward(signal.SIGCONT)

    def run(self) -> Outcome:
        with closing(self._reporter):
            return self._run()

    def _run(self) -> Outcome:
        attempt, outcome = 1, self._attempt()
        while outcome.status in BAD_ENDINGS and attempt <= self._job.retries and self._may_go_on():
            if self._inputs and not self._inputs.whole:
                cause = joined("\n", (outcome.cause, messages.INPUT_NOT_KEPT.say()))
                outcome = outcome._replace(cause=cause, repeatable=False)
            if not outcome.repeatable:
                break
            if not self._back_off(attempt, outcome):
                if self._overran():
                    outcome = self._past_max_time(outcome)
                elif not self._signalled or self._signalled == signal.SIGINT:
                    outcome = outcome._replace(status=Status.CANCELLED)
                break
            attempt += 1
            outcome = self._attempt()
        if outcome.status == Status.FAILED:
            outcome = self._tell_of_limit(outcome)
        ending = End(self._id, self._warden.now(), outcome.status, outcome.output, overran=outcome.overran)
        ending.exit_code, ending.signal = outcome.exit_code, outcome.signal
        if outcome.status == Status.COMPLETED and (patience := self._job.judged_within):
            self._reporter.report(Wait(self._id, ending.at, until=ending.at + patience))
        else:
            if outcome.status == Status.FAILED and self._job.judged_within:
                self._reporter.report(Amend(self._id, ending.at, muted=True))
            self._reporter.report(ending)
        self._finish()
        return outcome

    def _may_go_on(self) -> bool:
        return self.task.running and not self._signalled and not self._stop.is_set() and not self._overran()

    def _overran(self, after: float = 0) -> bool:
        return self._job.max_time is not None and time.monotonic() + after - self._began >= self._job.max_time

    def _past_max_time(self, outcome: Outcome) -> Outcome:
        cause = messages.OVERRAN.say(span=span(self._job.max_time or 0))
        return outcome._replace(status=Status.TIMEOUT, code=TIMEOUT_EXIT, cause=cause, overran=True)

    def _tell_of_limit(self, outcome: Outcome) -> Outcome:
        """The last attempt has failed. If its `error` then has a reset time, our caller is to wait for it."""
        error, pause = outcome.error, self._job.limit_pause
        if not error:
            return outcome
        if pause is None or not (error.too_fast or error.kind in (ErrorKind.LIMIT, ErrorKind.CREDIT)):
            if error.kind == ErrorKind.LIMIT:  # the failure's alert says when it can go on
                self._throttle(error.message, error.resets_at, goes_on=False)
            return outcome._replace(error=error._replace(resets_at=None))
        resets_at = _safely_after(error.resets_at) if error.resets_at else self._warden.now() + pause
        self._throttle(joined(" ", (error.message, error.meaning())), resets_at, goes_on=True)
        return outcome._replace(error=error._replace(resets_at=resets_at))

    def _throttle(self, reason: str, resets_at: float | None, *, goes_on: bool) -> None:
        """With `goes_on`, people hear of the limit at once, and so not of a failure too."""
        now = self._warden.now()
        self._reporter.report(Amend(self._id, now, links={TaskLink.GOES_ON_AFTER_LIMIT: "yes" * goes_on}))
        self._reporter.report(Throttle(self._id, now, reason, resets_at, delay=0 if goes_on else HELD_UP))
        if goes_on:
            self._reporter.refresh()

    def _back_off(self, attempt: int, outcome: Outcome) -> bool:
        now, error = self._warden.now(), outcome.error
        until = now + backoff(attempt, most=_LONGEST_PAUSE)
        if error and error.resets_at:
            until = max(until, _safely_after(error.resets_at))
        why = messages.SILENT.say() if outcome.status == Status.TIMEOUT else outcome.output
        reason = messages.RETRY.say(attempt=attempt, attempts=self._job.retries + 1, why=why)
        self._reporter.report(Wait(self._id, now, reason, until, restart=True))
        if error and error.kind == ErrorKind.LIMIT:
            self._throttle(error.message, error.resets_at and until, goes_on=not self._overran(until - now))
            until = self.task.until or until
        while self._may_go_on() and (self._warden.now() < until or self.task.state == State.PAUSED):
            self._stop.wait(_POLL)
            self._look()
        self._reporter.report(Activity(self._id, self._warden.now()))
        return self._may_go_on()

    def _attempt(self) -> Outcome:
        if not self._inputs:
            return self._start_and_watch({})
        with closing(self._inputs):
            return self._start_and_watch(self._inputs.begin())

    def _start_and_watch(self, inputs: Mapping[int, int]) -> Outcome:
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
                inputs=inputs,
            )
        except OSError as error:
            code = 127 if isinstance(error, FileNotFoundError) else 126
            cause = messages.UNSTARTABLE.say(program=job.command[0], why=os_errors.reason(error))
            return Outcome(Status.FAILED, code, cause, "", code)
        self._child, signs = child, Signs(self._warden, self._reporter, child, self._followers)
        try:
            if self._signalled:  # it came while the command was being started
                child.send(self._signalled)
            pid, started = processes.identify(child.process.pid)
            now = self._warden.now()
            self._reporter.report(
                Amend(self._id, now, links={TaskLink.CHILD_PID: str(pid), TaskLink.CHILD_STARTED: started})
            )
            self._reporter.report(Activity(self._id, now, passive=True))
            verdict = self._watch(child, signs)
            overran = verdict == Status.TIMEOUT and self._overran()
            if verdict == Status.TIMEOUT:
                self._reporter.report(Amend(self._id, self._warden.now(), stopping=True))
            if verdict:
                end_group(pid, job.kill_after, child.mark)
                child.wait(1)
        finally:
            self._child = None
            tail = child.close(messages.TRUNCATED.say())
        signs.close()
        self._reporter.refresh(judge=False)
        if verdict:
            outcome = outcomes.ended_by_us(child, verdict, tail)
            if verdict == Status.CANCELLED and self.task.result:  # as by a budget
                outcome = outcome._replace(cause=self.task.result.output)
            return self._past_max_time(outcome) if overran else outcome
        return self._ended_by_itself(child, signs, tail, env.get("TZ", ""))

    def _ended_by_itself(self, child: Child, signs: Signs, tail: str, zone: str) -> Outcome:
        now, task = self._warden.now(), self.task.copy()
        role = signs.agent_role(self._job.command[0], now)
        if role == "earlier step" and child.process.returncode == 0:
            task.fault = ""
        outcome = outcomes.ended_by_itself(child, task, tail, self._signalled, self._language)
        # A script that exits 0 has done its other steps, which must not be done twice.
        outcome = outcome._replace(repeatable=role == "command" or outcome.code != 0)
        return outcomes.with_provider_error(outcome, task, role, child.last_words, now, zone, self._language)

    def _watch(self, child: Child, signs: Signs) -> Status | None:
        """Returns when the command has exited and its output is passed on, or with the reason to end it."""
        looked_at = self._warden.now()
        while not (child.wait(signs.pause) and (self._signalled or child.drained(signs.pause))):
            if self.suspend_asked or (child.terminal and child.terminal.asks_to_suspend()):
                self._suspend(by_key=not self.suspend_asked)
            if self._signalled in _REQUESTS and time.monotonic() - self._signalled_at > _OBEY_SECONDS:
                self._signalled = None
            if child.process.returncode is not None and child.blocked_at is None:
                continue  # its last output is on its way, and it is too late for a verdict
            now = self._warden.now()
            # Asleep, or stopped: then the command could not be heard, and perhaps not run either.
            if abs(now - looked_at) > HELD_UP:
                self._excuse(looked_at, now)
            looked_at = now
            signs.look(now)
            self._look()
            if self._stop.is_set() or self.task.status == Status.CANCELLED:
                return Status.CANCELLED
            lingers = deadlines.lingers(self.task, signs.alive_at, now, self._reporter.policy)
            silent = (lingers or self._reporter.timed_out(now)) and not signs.look(now, last_chance=True)
            if (silent and self._warden.now() - now <= HELD_UP) or self._overran():
                return Status.TIMEOUT
        return None

    def _excuse(self, since: float, now: float) -> None:
        self._reporter.report(Slept(self._id, now, now - since))
        result = self.task.result
        if result and result.status == Status.TIMEOUT and result.at > since + HELD_UP:
            # The daemon's verdict on a silence that was ours.
            self._reporter.report(Activity(self._id, now, passive=True))

    def _look(self) -> None:
        if not self._preloaded and time.monotonic() - self._began > _PRELOAD_AFTER:
            from taskwarden.daemon.outage import package

            self._preloaded = True
            package.preload(self._warden.settings, package.TO_TELL, sends=self._reporter.alone)
        self._reporter.refresh()
        if self._reporter.online:
            with suppress(Exception):  # the reporter meets the same trouble
                self._workers.dispatch(self._warden)

    def _finish(self) -> None:
        deadline = time.monotonic() + _FLUSH_SECONDS
        while not self._reporter.settled and time.monotonic() < deadline:
            time.sleep(_POLL)
            self._reporter.refresh(judge=False)
        if self._reporter.online:
            with suppress(Exception):
                self._workers.flush(self._warden, patience=4, limit=_FLUSH_SECONDS)


def _safely_after(reset: float) -> float:
    """A time that is stated to the minute may be up to a minute early."""
    return reset + 60 if reset % 60 == 0 else reset
