"""Opening the task of each run, and ending it as the run ends."""

import re

from taskwarden.agents.openclaw import messages
from taskwarden.agents.openclaw.names import OpenClawLink
from taskwarden.agents.openclaw.tracking import acp
from taskwarden.agents.openclaw.tracking.memory import OpenClawMemory, Run, RunKind
from taskwarden.agents.payload import number, text
from taskwarden.core.events import LIMITS, Activity, Amend, End, Event, Open, Prompt, Remark, RoundOver, Wait
from taskwarden.core.links import Link, Links, TaskLink
from taskwarden.core.states import BUSY, FINAL, AlertType, State, Status
from taskwarden.core.task import Task
from taskwarden.messages.words import joined
from taskwarden.store.ledger import Ledger
from taskwarden.text.clean import clean
from taskwarden.text.durations import YEAR
from taskwarden.text.fingerprint import fingerprint
from taskwarden.text.recipients import parse_requester

# How long a held reply waits for its requester, or for a further turn, before it stands as the result.
HOLD_SECONDS = 120
_EXEC_MIN_SECONDS = 60.0


def exec_task_id(run_id: str, started_at: float) -> str:
    """OpenClaw reuses the two-word names of commands, so the start time goes with the name."""
    return _safe(f"exec-{run_id.removeprefix('exec:')}-{started_at:.0f}")


def _safe(key: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]", "_", key)[:180]


class RunTasks:
    def __init__(self, ledger: Ledger, memory: OpenClawMemory) -> None:
        self.ledger, self.memory = ledger, memory

    def task(self, run: Run) -> Task | None:
        return self.ledger.get(run.task_id) if run.task_id else None

    def report(self, run: Run, event: Event) -> None:
        """Apply an event, unless the run is over or its task was closed by someone else."""
        if run.open and (task := self.task(run)) and task.status not in FINAL:
            self.ledger.apply(event)

    def stir(self, run: Run, at: float) -> None:
        """A sign of life. A command's must not hide the hang of a subagent, unless that only waits for it."""
        owner = self.memory.of_session(run.owner)
        aside = run.kind == "exec" and not (owner and owner.yielded)
        if not run.serves:
            self.report(run, Activity(run.task_id, at, aside=aside))

    def serve(self, run: Run, at: float) -> None:
        """A server has no clock: only its end is news."""
        if not run.serves:
            run.serves = True
            self.report(run, Wait(run.task_id, at, messages.SERVING.say(), at + YEAR, State.IDLE))

    def child(self, run_id: str, session: str, owner: str, at: float) -> Run:
        """The run of a child session, which is new unless something has told of it before."""
        known = self.memory.runs.get(run_id)
        if not known and (latest := self.memory.of_session(session)) and latest.open:
            known = latest  # resumed under another run id
        if known:
            return known
        kind: RunKind = "acp" if ":acp:" in session else "subagent"
        run = self.memory.runs[run_id] = Run(run_id, kind, owner, at, session)
        if parent := self.memory.of_session(owner):
            parent.delegates = True
        return run

    def child_task_id(self, run_id: str, session: str) -> str:
        """The session key, as the legacy plugin had it. A further run in that session gets a suffix."""
        first = self.ledger.get(_safe(session))
        again = first and first.links.get(OpenClawLink.RUN) != run_id
        return f"{_safe(session)}-{fingerprint(run_id)}" if again else _safe(session)

    def name(self, run: Run, *, label: str = "", goal: str = "") -> None:
        """Give a child its task, or the task its real text: the events that tell either come in turn."""
        if not run.task_id:
            self._open_child(run, label, goal)
        elif goal and not run.joined and (task := self.task(run)) and OpenClawLink.UNTITLED in task.links:
            self.ledger.apply(Amend(task.id, run.started_at, goal=goal, links={OpenClawLink.UNTITLED: ""}))
        if label and not run.joined and (task := self.task(run)) and "label" not in task.place:
            self.ledger.apply(Amend(task.id, run.started_at, place={"label": label}))
        if goal and run.joined and (task := self.task(run)) and task.links.get(OpenClawLink.RUN) != run.id:
            self.report(run, Prompt(task.id, run.started_at, goal, turn=True))
            self.report(run, Amend(task.id, run.started_at, links={OpenClawLink.RUN: run.id}))
        if goal and run.kind == "acp":
            acp.expect(self.ledger, run, goal)

    def planned(self, label: str) -> Task | None:
        """The unfinished task that a spawn's label names."""
        task = self.ledger.get(label) if label and label.isprintable() else None
        return task if task and task.status not in FINAL else None

    def _open_child(self, run: Run, label: str, goal: str) -> None:
        planned = self.planned(label)
        busy = any(other.task_id == label and other.replied_at is None for other in self.memory.open_runs())
        if planned and not busy:
            self._join(run, planned)
            return
        run.task_id = self.child_task_id(run.id, run.session)
        agent = run.session.split(":")[1] if run.session.count(":") > 1 else "openclaw"
        event = self._opening(run, goal or label or messages.UNTITLED.say(), agent, planned)
        if not goal:
            event.links = {**event.links, OpenClawLink.UNTITLED: "1"}
        if not self.ledger.get(run.task_id):
            self._ask_for_progress(run, self.ledger.apply(event))

    def _ask_for_progress(self, run: Run, task: Task) -> None:
        if (
            run.kind == "acp"
            and (every := self._seconds("claudeNotifyIntervalMs"))
            and not task.progress_every
        ):
            wanted = [*task.wanted, AlertType.PROGRESS]
            self.ledger.apply(Amend(task.id, run.started_at, wanted=wanted, progress_every=every))

    def _join(self, run: Run, task: Task) -> None:
        run.task_id, run.joined = task.id, True
        links = {**self._links(run), **task.links, OpenClawLink.CHILD: run.session}
        amend = Amend(task.id, run.started_at, links=links, requester=task.requester or run.owner)
        if not task.notify_user and not parse_requester(task.requester):
            amend.notify_user = run.target
        amend.stale_after = task.stale_after or self._stale_after(run.kind)
        self._ask_for_progress(run, self.ledger.apply(amend))
        self.ledger.apply(Activity(task.id, run.started_at, messages.JOINED.say(session=run.session)))

    def command(self, run_id: str, owner: str, started_at: float, command: str) -> Run | None:
        """The run of a background command. None if it has been dealt with and forgotten."""
        task_id, known = exec_task_id(run_id, started_at), self.memory.runs.get(run_id)
        if known and known.task_id == task_id:
            return known
        if self.ledger.get(task_id) or (known and known.started_at > started_at):
            return None
        run = self.memory.runs[run_id] = Run(run_id, "exec", owner, started_at, task_id=task_id)
        self.ledger.apply(self._opening(run, command or run_id, "exec"))
        return run

    def _opening(self, run: Run, goal: str, agent: str, parent: Task | None = None) -> Open:
        if not parent and (above := self.memory.of_session(run.owner)):
            parent = self.task(above)
        links = self._links(run) | {OpenClawLink.RUN: run.id}
        event = Open(run.task_id, run.started_at, goal, agent, links=links)
        event.stale_after = self._stale_after(run.kind)
        event.parent_id = parent.id if parent else None
        # A nested task inherits: its news goes to the conversation where the work began.
        if not parent or not parent.requester:
            event.requester, event.notify_user = run.owner, run.target or self.memory.chats.get(run.owner, "")
        return event

    def _links(self, run: Run) -> dict[Link, str]:
        settings = self.memory.settings
        folder = text(settings, "signalDir")
        links: Links = {
            OpenClawLink.CHILD: run.session,
            TaskLink.SIGNAL_DIR: folder and self.ledger.settings.path(folder, self.memory.workspace),
            TaskLink.FALLBACK_USER: text(settings, "userOpenId"),
            TaskLink.WORKSPACE: self.memory.workspace,
        }
        theirs = self.ledger.settings.under(self.memory.env)
        return theirs.task_links() | {name: link for name, link in links.items() if link}

    def _seconds(self, setting: str) -> float:
        return number(self.memory.settings, setting) / 1000

    @property
    def _exec_min(self) -> float:
        stated = "execMinDurationMs" in self.memory.settings
        return self._seconds("execMinDurationMs") if stated else _EXEC_MIN_SECONDS

    def _stale_after(self, kind: RunKind) -> float | None:
        """None leaves it to taskwarden's own threshold."""
        if kind != "exec":
            special = self._seconds("claudeStaleTimeoutMs") if kind == "acp" else 0
            return special or self._seconds("staleTimeoutMs") or None
        stated = self._seconds("execStaleTimeoutMs")
        if self._exec_min > (stated or self.ledger.policy(self.ledger.host).stale_after):
            return self._exec_min
        return stated or None

    def reply(self, run: Run, at: float, reply: str) -> None:
        """A turn of the child ended without an error."""
        if not run.open:
            return
        self.keep_reply(run, reply)
        if fault := self._agent_fault(run):
            self.end(run, at, Status.FAILED, fault)
            return
        if not run.delegates and not (run.joined and run.reply):
            self.succeed(run, at)
            return
        # A child with children is resumed by their results; a joined task is its requester's to close.
        run.replied_at = at
        self.report(run, RoundOver(run.task_id, at, reply))
        self.report(run, Activity(run.task_id, at, messages.REPLIED.say(reply=run.reply)))
        if not run.delegates:
            self.report(run, Wait(run.task_id, at, messages.REVIEW.say(), at + 2 * HOLD_SECONDS))

    def _agent_fault(self, run: Run) -> str:
        """An ACP agent may hand over an API error as its reply. Its own hooks know better."""
        session = self.ledger.get(run.agent_task) if run.agent_task else None
        return session.fault if session else ""

    def keep_reply(self, run: Run, reply: str) -> None:
        """A later turn that says nothing leaves the earlier reply standing."""
        run.reply = clean(reply.strip(), LIMITS["reply"]) or run.reply

    def succeed(self, run: Run, at: float) -> None:
        """The child is done, and its last reply stands."""
        if run.joined and run.reply and self._goes_on(run):
            run.ended_at = at
        elif run.reply:
            self.end(run, at, Status.COMPLETED, run.reply)
        elif run.replies:
            self.end(run, at, Status.FAILED, messages.EMPTY.say())
        else:
            self.end(run, at, Status.COMPLETED, messages.NO_REPLY.say())

    def _goes_on(self, run: Run) -> bool:
        """Whether the requester has carried on with the joined task since the child replied."""
        if any(other is not run and other.task_id == run.task_id for other in self.memory.open_runs()):
            return True
        task = self.task(run)
        if not task or run.replied_at is None:
            return False
        return task.active_at > run.replied_at and task.steps_done < len(task.steps)

    def stop(self, run: Run, at: float, status: Status, error: str = "") -> None:
        """OpenClaw ended the run short of success."""
        cause = {
            Status.TIMEOUT: messages.TIME_LIMIT.say(),
            Status.CANCELLED: messages.KILLED.say(),
        }.get(status, "")
        # OpenClaw aborts some stuck runs by itself, which looks like a kill and leaves no timeout to tell.
        if status == Status.CANCELLED and run.session and (task := self.task(run)) and self._hung(task, at):
            self.report(run, Amend(task.id, at, wanted=[*task.wanted, AlertType.CANCELLED]))
        self.end(run, at, status, joined(": ", (cause, error)))

    def _hung(self, task: Task, at: float) -> bool:
        limit = task.stale_after or self.ledger.policy(task.host).stale_after
        return task.running and task.state in BUSY and at - task.quiet_since >= limit

    def end(
        self,
        run: Run,
        at: float,
        status: Status,
        output: str,
        *,
        code: int | None = None,
        quiet: bool = False,
    ) -> None:
        if not run.open:
            return
        if run.kind == "exec" and at - run.started_at < self._exec_min:
            self.report(run, Amend(run.task_id, at, muted=True))
        self.report(run, End(run.task_id, at, status, output, exit_code=code, quiet=quiet))
        run.ended_at = at
        # Trouble reaches the requester from us. A reply is OpenClaw's to deliver, and ours to check.
        run.announced = run.kind == "exec" or status != Status.COMPLETED or not run.reply

    def remark(self, run: Run, at: float, note: str) -> None:
        if self.task(run):
            self.ledger.apply(Remark(run.task_id, at, note))
