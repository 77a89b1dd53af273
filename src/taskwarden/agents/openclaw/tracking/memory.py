"""What is kept between OpenClaw's events: the gateway, and the runs that are open or lately ended."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from taskwarden.agents.openclaw.config import memory_memo
from taskwarden.store.ledger import Ledger

RunKind = Literal["subagent", "acp", "exec"]


@dataclass
class Run:
    """One subagent run, ACP run or background command."""

    id: str  # OpenClaw's run id; a resumed child keeps its first one
    kind: RunKind
    owner: str  # the session that started it
    started_at: float
    session: str = ""  # the child's own session
    task_id: str = ""  # empty until its label is known, which may name the task
    target: str = ""  # the chat that the request came from
    joined: bool = False  # it reports to a task that was opened with `init`
    delegates: bool = False  # it has spawned subagents of its own
    replies: bool = True  # its requester expects a reply
    turn: str = ""  # the run id of its latest turn
    working: bool = False  # a turn is under way, and takes up one of the gateway's slots
    queued: bool = False  # it waits for such a slot
    yielded: bool = False  # it has ended its turn to wait for what it started
    serves: bool = False  # a command that waits for clients, and may rightly do nothing
    reply: str = ""  # held back while more may follow
    replied_at: float | None = None
    ended_at: float | None = None
    announced: bool = False  # nothing more is owed to its requester
    nudged: bool = False
    cancels: int = 0  # how often OpenClaw has been asked to cancel it
    process: list[Any] | None = None
    exited_at: float | None = None
    effort: list[Any] | None = None
    output_hash: str = ""  # of what a command had printed when it was last polled
    words: str = ""  # how an ACP run's prompt begins
    agent_task: str = ""  # the coding agent's session behind an ACP run
    relayed: str = ""  # the trouble of that session that people last heard of

    @property
    def open(self) -> bool:
        return self.ended_at is None


@dataclass
class Gateway:
    key: str  # differs with each process
    process: list[Any] | None  # None: it runs in a container, where we cannot see it
    missed_at: float | None = None  # when its process was first found gone
    down_at: float | None = None  # when its end was dealt with


@dataclass
class OpenClawMemory:
    runs: dict[str, Run] = field(default_factory=dict)  # by id, oldest first
    gateway: Gateway | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # the plugin's
    env: dict[str, str] = field(default_factory=dict)  # those of the gateway's variables that concern us
    slots: int = 0  # how many subagents the gateway runs at once
    chats: dict[str, str] = field(default_factory=dict)  # session -> the chat that it last served
    workspace: str = ""
    token: str = ""  # of the last ping
    asked_at: float = 0  # when the task list was last asked; 0 asks it now
    checked_at: float | None = None  # when it last answered

    def of_session(self, session: str) -> Run | None:
        return next((run for run in reversed(self.runs.values()) if session and run.session == session), None)

    def open_runs(self) -> list[Run]:
        return [run for run in self.runs.values() if run.open]


def recall(ledger: Ledger) -> OpenClawMemory:
    stored = ledger.recall(memory_memo(ledger.host)) or {}
    runs = {run_id: Run(**run) for run_id, run in stored.get("runs", {}).items()}
    gateway = Gateway(**stored["gateway"]) if stored.get("gateway") else None
    fields: dict[str, Any] = stored | {"runs": runs, "gateway": gateway}
    return OpenClawMemory(**fields)


@contextmanager
def recalled(ledger: Ledger) -> Iterator[OpenClawMemory]:
    """The memory, stored again afterwards if it has changed."""
    memory = recall(ledger)
    before = json.dumps(memory, default=vars)
    yield memory
    if (after := json.dumps(memory, default=vars)) != before:
        ledger.remember(memory_memo(ledger.host), json.loads(after))
