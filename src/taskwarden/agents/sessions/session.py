"""One agent session: the task that it reports to, and what we remember between its payloads."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from taskwarden.agents.sessions import messages
from taskwarden.core.events import End, Event
from taskwarden.core.task import Process, Status, Task
from taskwarden.store.ledger import Ledger

Program = Literal["claude-code", "codex"]
HEADLESS = ("sdk-cli", "exec")  # the entry points that exit after one turn
Turn = Literal["none", "open", "replied", "empty", "interrupted", "failed"]

# What is to be done about something that was seen in a session's files.
Reaction = Callable[[], object]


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
    turn_id: str = ""
    turn_at: float = 0  # when `turn` last changed
    dialog: dict[str, Any] | None = None
    reported: tuple[str, ...] = ()  # calls of the current batches whose end we have seen
    batches: dict[str, str] | None = None  # by task, its batch's first call; None until batches are reported
    briefs: tuple[tuple[str, str], ...] = ()  # subagents that are about to start: who asked, and for what
    answers: dict[str, str] = field(default_factory=dict)  # by agent id, replies given through a tool
    cron_at: float = 0
    cron_prompts: tuple[str, ...] = ()  # as fingerprints
    earlier: tuple[Status, str] | None = None  # the result that it had before it was resumed

    @property
    def process(self) -> Process:
        return Process(self.pid, self.started)


def own_id(program: Program, session_id: str) -> str:
    return f"{program.partition('-')[0]}-{session_id}"


class Session:
    """Lives for one payload, or one look at the agent's files; `at` is the time of that."""

    def __init__(self, ledger: Ledger, program: Program, session_id: str, at: float) -> None:
        self.ledger, self.program, self.id, self.at = ledger, program, session_id, at
        self.own_id = own_id(program, session_id)
        self._key = f"session:{self.own_id}"
        stored = ledger.recall(self._key)
        self.memory = SessionMemory(**stored) if stored else SessionMemory(self.own_id)
        self.known = bool(stored and ledger.get(self.memory.task_id))
        self._stored = stored

    @classmethod
    def reporting_to(cls, ledger: Ledger, task: Task, at: float) -> Self | None:
        """The session that reports to this task, if one still does."""
        program: Program = "codex" if task.links.get("program") == "codex" else "claude-code"
        session = cls(ledger, program, task.links.get("session_id", ""), at)
        return session if session.known and session.memory.task_id == task.id else None

    @property
    def task(self) -> Task:
        task = self.ledger.get(self.memory.task_id)
        assert task, "a session is joined to its task before it is used"
        return task

    @property
    def entrypoint(self) -> str:
        return self.task.links.get("entrypoint", "")

    @property
    def attended(self) -> bool:
        """Whether it is known to run in a terminal or an editor, where a person may simply leave it."""
        return self.entrypoint not in ("", *HEADLESS)

    def tell(self, kind: type[Event], *values: Any, to: str = "", **named: Any) -> Task:
        """Apply an event of this moment to the session's task, or to the task `to`."""
        return self.ledger.apply(kind(to or self.memory.task_id, self.at, *values, **named))

    def end(self, task: Task, status: Status, output: str, *, quiet: bool = False) -> None:
        if task.running or task.status == "timeout":
            self.tell(End, status, output, quiet=quiet, to=task.id)

    def set_turn(self, turn: Turn) -> None:
        self.memory.turn, self.memory.turn_at, self.memory.earlier = turn, self.at, None

    def say(self, key: str, **values: object) -> str:
        return messages.say(key, self.ledger.settings.language, **values)

    def save(self) -> None:
        if not self.known:
            self.ledger.remember(self._key, None)
        elif vars(self.memory) != self._stored:
            self.ledger.remember(self._key, vars(self.memory))
