"""A task and its parts."""

from typing import Any, Literal, NamedTuple

from taskwarden.core.errors import Refusal
from taskwarden.core.links import Link
from taskwarden.core.record import Record
from taskwarden.core.states import AlertType, State, Status
from taskwarden.core.wake.state import WakeState
from taskwarden.messages.words import say

MAX_ID = 200
MAX_STEPS = 1000


class Process(NamedTuple):
    """A pid is reused, so its start time goes with it. `started` is opaque, and empty if it was gone."""

    pid: int
    started: str


class Step(NamedTuple):
    name: str
    status: str = "pending"
    key: str = ""  # the agent's own id for the step, if it has one

    @property
    def done(self) -> bool:
        return self.status.strip().lower() in ("completed", "done", "完成", "已完成")


class Result(NamedTuple):
    status: Status
    at: float
    output: str
    last_step: str
    duration_ms: int
    steps_done: int
    steps_total: int
    last_tools: list[str]
    advice: str
    exit_code: int | None = None
    signal: str | None = None

    @property
    def reaped(self) -> bool:
        """Its command is known to have exited."""
        return self.exit_code is not None or self.signal is not None


class Task(Record):
    """The rules replace a field's value and never change it in place, so a shallow copy is a snapshot."""

    id: str
    goal: str
    agent: str
    created_at: float
    active_at: float  # its last activity, or a child's
    quiet_since: float  # where silence is counted from: `active_at`, moved on by sleep and by waits
    host: str = ""  # whose clock, processes and files these are
    status: Status = Status.RUNNING
    state: State = State.WORKING  # stays as it last was once the task has ended
    reason: str = ""  # why it is in this state
    until: float | None = None  # when a wait or a usage limit ends
    until_guessed: bool = False  # the limit did not say when it resets
    lapse: State = State.WORKING  # what follows `until`
    before_pause: dict[str, Any] = {}  # while a person pauses it: the state that it would be in
    result: Result | None = None

    parent_id: str | None = None
    bound: bool = False  # lives inside its parent, and ends with it
    process: Process | None = None
    supervised: bool = False  # `run` holds its process, and ends it
    stopping: bool = False  # `run` is ending it for its silence, so its last words are no recovery
    links: dict[Link, str] = {}  # what its agent needs to follow or reach it
    place: dict[str, str] = {}  # what a person knows it by: project, branch, checkout, pane and label
    request: str = ""  # what a person last asked of it, where the goal is only the first such thing
    requested_at: float = 0

    notify_user: str = ""
    requester: str = ""
    wanted: list[str] = []  # alert types beyond the default ones
    muted: bool = False
    muted_until: float = 0  # by a person; signal files are still written
    dormant: bool = False  # it was silent already when imported: nobody is told until it shows life
    stale_after: float | None = None  # None: the watcher's default
    timeout_after: float | None = None
    firm_timeout: bool = False  # it was typed for this command, so `pace` does not move it
    pace: float = 0  # a silence that it has shown to be harmless, with a margin
    progress_every: float | None = None
    budget: str = ""  # its own, as `text.amounts` writes one
    spent_before: float = 0  # of that, by earlier attempts at the same work
    budget_told: str = ""  # the last level that people heard of, with its budget

    steps: list[Step] = []
    last_step: str = ""
    last_done: str = ""  # the last step that was reported as done, as it was typed
    last_note: str = ""
    last_tools: list[str] = []
    reply: str = ""  # how its last turn ended
    fault: str = ""  # an API error that nothing has followed
    open_calls: dict[str, float] = {}  # call id -> seconds asked for, or 0
    marks: list[str] = []  # recent tool calls, for finding loops
    rounds: list[str] = []  # likewise, its replies and compactions since the last new call
    news_at: float = 0  # when it last did anything but repeat itself
    paced_call: bool = False  # a pause came before the call that is under way
    paced_round: bool = False  # likewise for the turn
    loop: str = ""  # the evidence, while it repeats itself
    alive_at: float = 0  # when its processes last showed life
    told_of_silence: bool = False  # people know that it lives, but has nothing to say
    excused_until: float = 0  # a child has a reason to be silent until then
    hushed: bool = False  # people were not told of this stall, so they need not hear of its end
    notice: AlertType | Literal[""] = ""  # it goes out at `notice_at`, unless the task moves on first
    notice_at: float | None = None
    progress_at: float | None = None
    questions: dict[str, list[Any]] = {}  # the open ones, by id: see `questions.rules.Waiting`
    unheard_since: float = 0  # when the work began of whose end nobody has been told
    answered_away: str = ""  # a person waits for the outcome on the phone; "reply" until their text arrives
    alarm: WakeState | None = None
    notes: dict[str, Any] = {}  # what it left for itself, to read when woken

    has_children: bool = False
    records: int = 0  # the length of its history, which also numbers it
    calls: int = 0
    prompts: int = 0
    stalls: int = 0
    unknown: dict[str, Any] = {}  # what a newer version has stored, to be written back as it was

    def copy(self) -> "Task":
        twin = object.__new__(Task)
        vars(twin).update(vars(self))
        return twin

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Task) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"<Task {self.id} {self.state if self.running else self.status}>"

    @property
    def running(self) -> bool:
        return self.status == Status.RUNNING

    @property
    def own_state(self) -> State:
        """Its state, or under a pause the one that it would be in."""
        return State(self.before_pause["state"]) if self.before_pause else self.state

    @property
    def awaits_wake_up(self) -> bool:
        """Whether the agent said that it waits, so that repeating a call is polling and not a loop."""
        return self.alarm is not None and self.alarm.status == "waiting"

    @property
    def steps_done(self) -> int:
        return sum(step.done for step in self.steps)

    @property
    def progress_pct(self) -> int:
        return 100 * self.steps_done // len(self.steps) if self.steps else 0

    def step_index(self, name: str) -> int | None:
        """The step with this name, key or number (from 1)."""
        name = name.strip()
        for index, step in enumerate(self.steps):
            if name and name in (step.name, step.key):
                return index
        if name.isdecimal() and len(name) < 10 and 1 <= int(name) <= len(self.steps):
            return int(name) - 1
        return next((i for i, step in enumerate(self.steps) if step.name.casefold() == name.casefold()), None)


def check_id(task_id: str) -> str:
    """Ids become folder names, so they must be safe as one."""
    if not isinstance(task_id, str):
        raise Refusal(say("A task id must be text, not {type}", type=type(task_id).__name__))
    if not task_id.strip():
        raise Refusal(say("A task id cannot be empty"))
    if len(task_id) > MAX_ID:
        raise Refusal(
            say(
                "A task id has at most {most} characters; this one has {count}",
                most=MAX_ID,
                count=len(task_id),
            )
        )
    if task_id in (".", "..") or "/" in task_id or "\\" in task_id:
        raise Refusal(
            say("{id!r} is not a valid task id: it cannot be '.' or '..', or hold '/' or '\\'", id=task_id)
        )
    if not task_id.isprintable() and any(
        c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" for c in task_id
    ):
        raise Refusal(
            say("{id!r} is not a valid task id: it holds a control character or is not UTF-8", id=task_id)
        )
    return task_id


def place_of(task: Task) -> dict[str, str]:
    """With what it was last asked, which a list or a message shows in place of its goal."""
    more = {"host": task.host, "request": task.request}
    return task.place | {key: text for key, text in more.items() if text}


def handle(task_id: str) -> str:
    """What a person can type for it. Ids that agents make begin alike, so a long one goes by its end."""
    end = task_id[-6:]
    return end if len(task_id) > 24 and end.isalnum() and end.isascii() else task_id


def split_steps(text: str) -> list[str]:
    """Step names from "a, b，c、d"."""
    return [name for part in text.replace("，", ",").replace("、", ",").split(",") if (name := part.strip())]
