"""How one attempt at a command ended."""

import signal
from typing import Literal, NamedTuple

from taskwarden.core.states import State, Status
from taskwarden.core.task import Task
from taskwarden.messages import tasks as messages
from taskwarden.messages.words import Language, joined, say, worded
from taskwarden.runner.child import Child
from taskwarden.text.provider_errors.types import ErrorKind, ProviderError

TIMEOUT_EXIT = 124
# What the agent whose session reported to the task was to the command, which may be a script around it.
AgentRole = Literal["command", "last step", "earlier step"]


class Outcome(NamedTuple):
    status: Status
    code: int  # as a shell gives it: 124 for a timeout, 127 if not found, 128 + N for signal N
    cause: str  # in our words, unless it succeeded or was silent
    said: str  # its last API error, and the tail of what it printed
    exit_code: int | None = None
    signal: str | None = None
    error: ProviderError | None = None  # the provider's, if one ended it
    overran: bool = False  # it was ended at `max_time`
    repeatable: bool = True
    output_lost: bool = False
    by_key: bool = False  # Ctrl-C was typed, and went to the command alone

    @property
    def output(self) -> str:
        # What a command printed before it was ended would pass for a part of our report.
        label = say("Its last output:") if self.status == Status.TIMEOUT and self.said else ""
        return joined("\n", (self.cause, label, self.said))


def ended_by_us(child: Child, verdict: Status, tail: str) -> Outcome:
    code, exit_code, name = _exit(child)
    return Outcome(
        verdict, TIMEOUT_EXIT if verdict == Status.TIMEOUT else code or 1, "", tail, exit_code, name
    )


def ended_by_itself(
    child: Child, task: Task, tail: str, signalled: int | None, language: Language
) -> Outcome:
    """`signalled` is the signal that we passed on to it, if any."""
    code, exit_code, name = _exit(child)
    cause = messages.SIGNAL.say(language, signal=name) if name else messages.EXIT.say(language, code=code)
    if child.lost_output:  # it would have seen the error itself
        code, cause = code or 1, messages.OUTPUT_LOST.say(language, why=child.lost_output)
    elif signalled and code == 0:
        cause = messages.SIGNAL.say(language, signal=signal.Signals(signalled).name)
    elif code == 0 and not task.fault:
        return Outcome(Status.COMPLETED, 0, "", tail or task.reply or messages.NO_OUTPUT.say(language), 0)
    by_hand = signalled == signal.SIGINT or (child.terminal is not None and code == 130)
    said = joined("\n", (task.fault, tail))
    outcome = Outcome(Status.CANCELLED if by_hand else Status.FAILED, code, cause, said, exit_code, name)
    by_key = bool(child.terminal and child.terminal.interrupted)
    return outcome._replace(output_lost=bool(child.lost_output), by_key=by_key)


def with_provider_error(
    outcome: Outcome, task: Task, role: AgentRole, output: str, now: float, zone: str, language: Language
) -> Outcome:
    """What its session has reported comes before what it printed, which may only quote an error."""
    if (
        outcome.status != Status.FAILED
        or outcome.signal
        or (role == "command" and task.reply and not task.fault)
    ):
        return outcome
    if task.reply.strip() and not task.fault:  # only what a script printed after its agent's reply
        output = output.rpartition(task.reply.strip().splitlines()[-1])[2]
    from taskwarden.text.provider_errors.kinds import read_error
    from taskwarden.text.provider_errors.output import find_error

    error = find_error(output, now, zone=zone)
    if task.own_state == State.RATE_LIMITED:
        printed = error.resets_at if error and error.kind == ErrorKind.LIMIT else None
        error = ProviderError(ErrorKind.LIMIT, task.fault, printed if task.until_guessed else task.until)
    elif task.fault:
        error = error or read_error(worded(task.fault, "en"), now, zone=zone)
    elif error and (meaning := error.meaning(language)):
        outcome = outcome._replace(cause=joined("\n", (outcome.cause, meaning)))
    return outcome._replace(error=error)


def _exit(child: Child) -> tuple[int, int | None, str | None]:
    """The code as a shell gives it, and either the exit code or the signal's name."""
    code = child.process.returncode
    code = -signal.SIGKILL if code is None else code
    if code >= 0:
        return code, code, None
    return 128 - code, None, next((s.name for s in signal.Signals if s == -code), f"signal {-code}")
