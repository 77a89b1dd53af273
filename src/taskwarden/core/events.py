"""Facts about a task, each dated when it really happened."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Self

from taskwarden.core.errors import Refusal
from taskwarden.core.links import Links
from taskwarden.core.record import SparseRecord
from taskwarden.core.states import Kind, Sign, State, Status
from taskwarden.core.task import MAX_STEPS, Process, Step, check_id
from taskwarden.messages.words import say
from taskwarden.text.clean import clean, clean_id, clean_json
from taskwarden.text.secrets import mask_file_values
from taskwarden.text.shell import input_hash

if TYPE_CHECKING:
    from taskwarden.core.questions.question import Question

# How many characters of each field are kept. Other text fields keep DEFAULT_LIMIT.
LIMITS = {"goal": 5000, "text": 5000, "message": 5000, "output": 20_000, "reply": 5000, "result": 500}
LIMITS |= dict.fromkeys(("agent", "tool", "step", "status", "last_step", "call_id"), 200)
DEFAULT_LIMIT = 2000
_TEXTS = {*LIMITS, "note", "context", "reason"}
_IDS = {"call_id", "batch_id", "input_hash", "output_hash", "notify_user", "requester", "awaited", "tool"}
_AS_GIVEN = {"task_id", "at", "parent_id", "process", "awaits", "full", "answer", "question_id"}
KINDS: dict[Kind, type["Event"]] = {}


class Event(SparseRecord):
    kind: ClassVar[Kind]
    task_id: str
    at: float

    def __init_subclass__(cls, kind: Kind) -> None:
        super().__init_subclass__()
        cls.kind, KINDS[kind] = kind, cls

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in vars(self).items())})"

    def shifted(self, seconds: float) -> Self:
        """The same event by a clock that is `seconds` ahead."""
        times = {
            k: v + seconds for k, v in vars(self).items() if v and (k in ("at", "until") or k.endswith("_at"))
        }
        return self.replaced(**times)

    def replaced(self, **fields: Any) -> Self:
        return type(self)(**vars(self) | fields)

    def details(self) -> dict[str, Any]:
        """The fields that say something, for the history."""
        cls = type(self)
        return {
            name: value
            for name, value in vars(self).items()
            if name not in Event._fields and value != getattr(cls, name, None)
        }

    def cleaned(self) -> Self:
        """A copy that is safe to store: secrets masked and text cut."""
        check_id(self.task_id)
        return type(self)(**{name: _cleaned(name, value) for name, value in vars(self).items()})


def _cleaned(name: str, value: Any) -> Any:
    if name in _AS_GIVEN or value is None or isinstance(value, StrEnum):
        return value
    if name == "steps":
        if len(value) > MAX_STEPS:
            raise Refusal(
                say("A task has at most {most} steps; this one has {count}", most=MAX_STEPS, count=len(value))
            )
        steps = [Step(step) if isinstance(step, str) else Step(*step) for step in value]
        return [Step(*(clean(part, LIMITS["step"]) for part in step)) for step in steps]
    if name in ("links", "place"):
        return {key: clean_id(link, 4096) for key, link in value.items()}
    if isinstance(value, str) or name in _TEXTS:  # a caller may hand over an exception, or a dict
        return (clean_id if name in _IDS else clean)(str(value), LIMITS.get(name, DEFAULT_LIMIT))
    if name in ("args", "metadata") or isinstance(value, dict | list):
        return clean_json(value, DEFAULT_LIMIT * (8 if name == "notes" else 1))
    return value


class Open(Event, kind=Kind.OPEN):
    goal: str
    agent: str
    steps: Sequence[str | Step] = ()
    parent_id: str | None = None
    bound: bool = False
    state: State = State.WORKING
    process: Process | None = None
    supervised: bool = False
    links: Links = MappingProxyType({})
    place: Mapping[str, str] = MappingProxyType({})
    notify_user: str = ""
    requester: str = ""
    wanted: Sequence[str] = ()
    muted: bool = False
    stale_after: float | None = None
    timeout_after: float | None = None
    progress_every: float | None = None
    firm_timeout: bool = False
    budget: str = ""
    spent_before: float = 0


class Amend(Event, kind=Kind.AMEND):
    """Something learned about the task. Not activity. None leaves a field alone; an empty link is dropped."""

    goal: str | None = None
    agent: str | None = None
    parent_id: str | None = None
    process: Process | None = None
    supervised: bool | None = None
    stopping: bool | None = None
    links: Links | None = None
    place: Mapping[str, str] | None = None
    notify_user: str | None = None
    requester: str | None = None
    wanted: Sequence[str] | None = None
    muted: bool | None = None
    stale_after: float | None = None
    timeout_after: float | None = None
    progress_every: float | None = None
    firm_timeout: bool | None = None
    excused_until: float | None = None
    budget: str | None = None
    budget_told: str | None = None


class Alive(Event, kind=Kind.ALIVE):
    """Its processes show life, which is less than activity: it puts off a verdict, but not a notice."""

    sign: Sign
    note: str = ""  # the line that it repeats


class Activity(Event, kind=Kind.ACTIVITY):
    """It said or did something, which is not yet progress. Only one with a note enters the history."""

    note: str = ""
    # Screen output or a child's work: it ends a stall, but says nothing about a wait, a dialog or a turn.
    passive: bool = False
    aside: bool = False  # it says nothing of the parent, as a background command's output does not


class Remark(Event, kind=Kind.REMARK):
    """A line for the history. Not activity."""

    note: str


class Prompt(Event, kind=Kind.PROMPT):
    text: str
    metadata: Any = None
    turn: bool = False  # it starts a turn, so earlier tool calls are no part of a loop
    routine: bool = False  # unless no person gave it, and it brings no news


class Checkpoint(Event, kind=Kind.CHECKPOINT):
    step: str
    status: str
    note: str = ""


class Plan(Event, kind=Kind.PLAN):
    """The whole list of steps, as it now stands."""

    steps: Sequence[str | Step]


class ToolStart(Event, kind=Kind.TOOL_START):
    tool: str
    call_id: str
    args: Any = None
    allowance: float = 0  # the seconds that the call itself asked for

    def cleaned(self) -> Self:
        args, _ = mask_file_values(self.args, None)
        return Event.cleaned(self if args is self.args else self.replaced(args=args))


class ToolCall(Event, kind=Kind.TOOL_CALL):
    """A finished call. A `result` of None means that none was reported."""

    tool: str
    args: Any = None
    result: str | None = None
    context: str = ""
    error: bool = False
    call_id: str = ""
    input_hash: str | None = None  # of the whole text; taken before cutting when not given
    output_hash: str | None = None
    batch_id: str = ""  # shared by calls that the model asked for at once
    waits: bool = False  # the tool is one for waiting

    def cleaned(self) -> Self:
        args, result = mask_file_values(self.args, self.result)
        same = args is self.args and result is self.result
        event = Event.cleaned(self if same else self.replaced(args=args, result=result))
        # The hashes are of the unmasked text, or calls that differ only in a secret would count as a loop.
        event.input_hash = self.input_hash or input_hash(self.tool, self.args)
        if self.output_hash is None and self.result is not None:
            from taskwarden.text.volatile import steady_hash

            event.output_hash = steady_hash(self.result)
        return event


class RoundOver(Event, kind=Kind.ROUND):
    """A turn has given its reply, or the context is being compacted. It only serves to find loops."""

    reply: str = ""
    compaction: bool = False
    reply_hash: str = ""  # taken before masking, as a call's hashes are

    def cleaned(self) -> Self:
        from taskwarden.text.volatile import steady_hash

        event = super().cleaned()
        event.reply_hash = self.reply_hash or steady_hash(str(self.reply).strip())
        return event


class Rest(Event, kind=Kind.REST):
    """An interactive agent's turn is over."""

    reply: str = ""
    interrupted: bool = False  # a person stopped it


class Wait(Event, kind=Kind.WAIT):
    """Silence is expected until `until`, or up to the wait limit. Then the task is in state `lapse`.

    If that is `waiting` again, people are told once, and the wait goes on with no end.
    """

    reason: str = ""
    until: float | None = None
    lapse: State = State.WORKING
    restart: bool = False  # the command is about to be tried again, which is no recovery


class Ask(Event, kind=Kind.ASK):
    """A permission dialog or a question is open."""

    question: str
    full: "Question | None" = None  # masked already
    again: bool = False  # it has been asked before, and other calls have ended since


class Throttle(Event, kind=Kind.THROTTLE):
    """Out of quota. Within `delay` seconds an ending may take the notice's place."""

    reason: str
    resets_at: float | None = None
    delay: float = 0


class Fault(Event, kind=Kind.FAULT):
    """An API error ended the turn. Within `delay` seconds an ending may take the alert's place."""

    cause: str
    passing: bool = False  # trying again may work
    delay: float = 0
    retry_at: float | None = None  # not before this, the provider says


class Pause(Event, kind=Kind.PAUSE):
    reason: str = ""


class Mute(Event, kind=Kind.MUTE):
    """People hear nothing of it until then."""

    until: float
    by: str = ""


class Resume(Event, kind=Kind.RESUME):
    pass


class End(Event, kind=Kind.END):
    status: Status
    output: str = ""
    last_step: str = ""
    duration_ms: int | None = None
    exit_code: int | None = None
    signal: str | None = None
    quiet: bool = False  # people hear of it some other way
    overran: bool = False  # a timeout that is not for its silence; the output's first line says what for


class Reopen(Event, kind=Kind.REOPEN):
    """An ended session was resumed under its old id. Its earlier result stays in the history."""

    state: State = State.WORKING
    process: Process | None = None


class Died(Event, kind=Kind.DIED):
    process: Process
    unheard: bool = False  # its last reports may have been dropped


class Slept(Event, kind=Kind.SLEPT):
    """The clock jumped by `seconds`, just before `at`, while no agent could work."""

    seconds: float
    lossy: bool = False  # reports were refused meanwhile, so any task may have tried to speak


class Tick(Event, kind=Kind.TICK):
    """Time has passed: judge the task."""

    excused_until: float = 0  # a child has a reason to be silent until then
    covered: bool = False  # its last news came from a child whose own stall is reported
    quiet: bool = False  # people hear of any verdict some other way


class Released(Event, kind=Kind.RELEASED):
    """A task in `alarm.awaits`, or a process in `alarm.processes`, has ended."""

    awaited: str = ""
    pid: int = 0
