"""One agent session: the task that it reports to, and what we remember between its payloads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypedDict

from taskwarden.agents.base import agent_named
from taskwarden.agents.sessions.agent import SessionAgent
from taskwarden.core.events import End, Event
from taskwarden.core.links import Link, TaskLink
from taskwarden.core.states import Status
from taskwarden.core.task import Process, Task
from taskwarden.store import memos
from taskwarden.store.ledger import Ledger

Turn = Literal["none", "open", "replied", "empty", "interrupted", "failed"]

# What is to be done about something that was seen in a session's files.
Reaction = Callable[[], object]


class SessionLink(Link):
    CWD = "cwd"
    TRANSCRIPT = "transcript"
    CONFIG_DIR = "config_dir"
    PERMISSION_MODE = "permission_mode"
    RIGHTS = "rights"  # see `polling.rights`
    UNTITLED = "untitled"  # its goal is to be its first prompt
    PROMPT = "prompt"  # a hash of the last one, where several sessions report to one task
    # Of the tasks inside a session.
    KIND = "kind"  # "subagent", "workflow", "shell" or the agent's own word
    BACKGROUND = "background"
    OWN_TRANSCRIPT = "own_transcript"
    TEAMMATE = "teammate"  # a subagent that goes on while the session rests
    COMMAND = "command"
    TIMEOUT = "timeout"  # the seconds that a background command has asked for
    OVERDUE_AT = "overdue_at"
    SERVER = "server"  # it was left running, and nothing waits for its end


class Dialog(TypedDict):
    at: float
    question: str
    asker: str  # the subagent's id, or empty
    call: str  # a hash of the call that waits for the answer, or empty
    command: str
    id: str  # its question's
    digest: str  # of the whole request, by which its hook finds it


@dataclass
class SessionMemory:
    """Plain JSON. Fields are replaced, never changed in place, so that a change can be seen."""

    task_id: str
    guest: bool = False  # the task is someone else's: a command's, a dispatch's, a script's
    pid: int = 0
    started: str = ""
    served: bool = False  # its process is a server, which outlives sessions and may stop between turns
    one_shot: bool = False  # its process should exit once it has nothing left to do
    forked: bool = False  # it began as a copy of another session, perhaps in the middle of a turn
    turn: Turn = "none"  # how its latest turn stands
    looped: bool = False  # people were told so in its latest turn, which is over
    turn_id: str = ""
    turn_at: float = 0  # when `turn` last changed
    began_at: float = 0  # when its latest turn began
    dialogs: Sequence[Dialog] = ()  # the open ones, oldest first
    denied: Sequence[Dialog] = ()  # through us, while the desk could still have allowed them
    stopped_calls: int = 0  # in this turn, since it was told to stop
    unanswered: bool = False  # our hook has held it up in vain since its last prompt
    relayed: bool = False  # its next prompt is one that we type for someone who is elsewhere
    reported: tuple[str, ...] = ()  # calls of the current batches whose end we have seen
    batches: dict[str, str] | None = None  # by task, its batch's first call; None until batches are reported
    briefs: tuple[tuple[str, str], ...] = ()  # subagents that are about to start: who asked, and for what
    answers: dict[str, str] = field(default_factory=dict)  # by agent id, replies given through a tool
    last_news: str = ""  # a hash of the last prompt that told of other work
    refused: str = ""  # the call that it was last refused, unless it has got on since
    worked: bool = False  # some call that may change things has succeeded
    sample: list[Any] | None = None  # its processes and connections, as last measured in a silence
    cron_at: float = 0
    cron_prompts: tuple[str, ...] = ()  # as fingerprints
    earlier: tuple[Status, str] | None = None  # the result that it had before it was resumed

    @property
    def process(self) -> Process:
        return Process(self.pid, self.started)


class Session:
    """Lives for one payload, or one look at the agent's files; `at` is the time of that."""

    def __init__(
        self, agent: SessionAgent, ledger: Ledger, session_id: str, at: float, memory: SessionMemory
    ) -> None:
        self.agent, self.ledger, self.id, self.at, self.memory = agent, ledger, session_id, at, memory
        self.own_id = agent.task_id(session_id)  # of the task that it has unless it is a guest
        self.over = False
        self._stored: dict[str, Any] | None = None

    @classmethod
    def recall(cls, agent: SessionAgent, ledger: Ledger, session_id: str, at: float) -> Self | None:
        """The session as its last payload left it, if it has a task."""
        stored = ledger.recall(memos.session_of(agent.task_id(session_id)))
        if stored and "dialog" in stored:  # as store format 2 kept it
            stored = dict(stored)
            if dialog := stored.pop("dialog"):
                stored["dialogs"] = [dialog | {"id": "", "digest": ""}]
        if not stored or not ledger.get((memory := SessionMemory(**stored)).task_id):
            return None
        session = cls(agent, ledger, session_id, at, memory)
        session._stored = stored
        return session

    @classmethod
    def reporting_to(cls, ledger: Ledger, task: Task, at: float) -> Self | None:
        """The session that reports to this task, if one still does."""
        agent = agent_named(ledger.settings, task.links.get(TaskLink.PROGRAM, ""))
        if not isinstance(agent, SessionAgent):
            return None
        session = cls.recall(agent, ledger, task.links.get(TaskLink.SESSION_ID, ""), at)
        return session if session and session.task_id == task.id else None

    @property
    def new(self) -> bool:
        return self._stored is None

    @property
    def task_id(self) -> str:
        return self.memory.task_id

    @property
    def task(self) -> Task:
        task = self.ledger.get(self.task_id)
        assert task, "a session is matched to its task before it is used"
        return task

    @property
    def entrypoint(self) -> str:
        return self.task.links.get(TaskLink.ENTRYPOINT, "")

    @property
    def headless(self) -> bool:
        return self.entrypoint == self.agent.headless_entrypoint != ""

    @property
    def attended(self) -> bool:
        """Whether it is known to run in a terminal or an editor, where a person may simply leave it."""
        return bool(self.entrypoint) and not self.headless

    def tell(self, event: Event) -> Task:
        return self.ledger.apply(event)

    def end(self, task: Task, status: Status, output: str, *, quiet: bool = False) -> None:
        if task.running or task.status == Status.TIMEOUT:
            self.tell(End(task.id, self.at, status, output, quiet=quiet))

    def set_turn(self, turn: Turn) -> None:
        if self.memory.turn != "open":
            self.memory.began_at, self.memory.stopped_calls = self.at, 0
        self.memory.sample = None
        self.memory.turn, self.memory.turn_at, self.memory.earlier = turn, self.at, None

    def save(self) -> None:
        if self.over or vars(self.memory) != self._stored:
            self.ledger.remember(
                memos.session_of(self.own_id), None if self.over else dict(vars(self.memory))
            )
