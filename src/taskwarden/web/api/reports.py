"""What an agent reports over HTTP. Any request may be sent again without harm."""

import hashlib
from collections.abc import Sequence
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from taskwarden.answers import giving
from taskwarden.api import Tracker
from taskwarden.config.checker import Duration
from taskwarden.core import events
from taskwarden.core.effects import HistoryLine
from taskwarden.core.errors import Refusal, Unavailable, Unknown
from taskwarden.core.events import Event
from taskwarden.core.links import Link, Links
from taskwarden.core.record import Record
from taskwarden.core.states import OPTIONAL, AlertType, Kind, Status
from taskwarden.core.task import Task, check_id
from taskwarden.formats import question_replies, replies
from taskwarden.messages.words import say
from taskwarden.store import tasks
from taskwarden.store.ledger import Ledger
from taskwarden.text.clean import Json
from taskwarden.usage import reports as spend_reports
from taskwarden.usage import totals
from taskwarden.usage.budgets import showing
from taskwarden.warden import Warden
from taskwarden.web.incoming import Incoming

_MOST_MARKS = 200
# The others need the exact id: a report about a task that is gone must not land on one with a longer id.
_FOR_PEOPLE = ("cancel", "pause", "resume")


class HttpLink(Link):
    # The marks of its latest requests. Written with their effect, deleted with the task.
    REQUESTS = "http_requests"


class Conflict(Refusal):
    """The request is well formed, but the task's state rules it out."""


class OpenBody(Record):
    task_id: str
    goal: str
    agent: str = "http"
    steps: list[str] | str = ""
    parent: str | None = None
    notify_user: str = ""
    notify_on: list[str] = []  # noqa: RUF012 (a record copies it)
    stale_threshold: Duration | None = None
    timeout: Duration | None = None
    budget: str | float | None = None


class SpendBody(Record):
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0
    cost_usd: float | None = None
    key: str = ""


class CheckpointBody(Record):
    step: int | str
    status: str = "completed"
    note: str = ""

    def events(self, task: Task, at: float, ledger: Ledger) -> list[Event]:
        return _unless_repeated(
            events.Checkpoint(task.id, at, str(self.step), self.status, self.note), ledger
        )


class HeartbeatBody(Record):
    note: str = ""

    def events(self, task: Task, at: float, ledger: Ledger) -> list[Event]:
        return _unless_repeated(events.Activity(task.id, at, self.note), ledger)


class WaitBody(Record):
    duration: Duration
    reason: str = ""

    def events(self, task: Task, at: float, ledger: Ledger) -> list[Event]:
        return [events.Wait(task.id, at, self.reason, at + self.duration)]


class ToolCallBody(Record):
    tool: str
    args: Any = None
    result: str | None = None
    context: str = ""
    error: bool = False

    def events(self, task: Task, at: float, ledger: Ledger) -> list[Event]:
        return [events.ToolCall(task.id, at, **vars(self))]


class CompleteBody(Record):
    output: str = ""

    def events(self, task: Task, at: float, ledger: Ledger) -> list[Event]:
        return [events.End(task.id, at, Status.COMPLETED, self.output)]


class FailBody(Record):
    reason: str = ""
    last_step: str = ""

    def events(self, task: Task, at: float, ledger: Ledger) -> list[Event]:
        return [events.End(task.id, at, Status.FAILED, self.reason, self.last_step)]


class CancelBody(Record):
    reason: str = ""

    def events(self, task: Task, at: float, ledger: Ledger) -> list[Event]:
        return [events.End(task.id, at, Status.CANCELLED, self.reason)]


class PauseBody(Record):
    reason: str = ""

    def events(self, task: Task, at: float, ledger: Ledger) -> list[Event]:
        return [events.Pause(task.id, at, self.reason)]


class ResumeBody(Record):
    def events(self, task: Task, at: float, ledger: Ledger) -> list[Event]:
        return [events.Resume(task.id, at)]


VERBS: dict[str, Any] = {
    "checkpoint": CheckpointBody,
    "heartbeat": HeartbeatBody,
    "wait": WaitBody,
    "tool-call": ToolCallBody,
    "complete": CompleteBody,
    "fail": FailBody,
    "cancel": CancelBody,
    "pause": PauseBody,
    "resume": ResumeBody,
}


def _unless_repeated(event: Event, ledger: Ledger) -> list[Event]:
    """Said twice in a row, it is a retry: a sign of life, but nothing new for the history."""
    # What the rules made of the first, such as a recovery, stands after it.
    said = [line[1:] for line in tasks.history(ledger.db, event.task_id, last=5) if not _is_good_news(line)]
    repeated = said[-1:] == [(event.kind, event.cleaned().details())]
    return [events.Activity(event.task_id, event.at) if repeated else event]


def _is_good_news(line: HistoryLine) -> bool:
    if line.kind == Kind.ALERT:
        return bool(line.data.get("type") == AlertType.RECOVERED)
    return line.kind in (Kind.WAKE_CONFIRMED, Kind.RECOVERY_DROPPED)


def open_task(incoming: Incoming) -> Response:
    warden, given = incoming.warden, vars(incoming.read(OpenBody))
    if unknown := set(given["notify_on"]) - OPTIONAL:
        given_one, known = repr(unknown.pop()), ", ".join(sorted(OPTIONAL))
        raise Refusal(say("body.notify_on: {value} is not one of {choices}", value=given_one, choices=known))
    event = Tracker(warden).opening(
        check_id(given.pop("task_id")), given.pop("goal"), given.pop("agent"), **given
    )
    event.place = {}  # the server's folder and pane are not the sender's
    try:
        return _open(incoming, event)
    except Unavailable:
        if not warden.find(event.task_id):
            raise
    # There was no row to lock yet, and a copy of this request made it first.
    return _open(incoming, event)


def _open(incoming: Incoming, event: events.Open) -> Response:
    with incoming.warden.ledger() as ledger:
        known = ledger.get(event.task_id)
        task = _apply_once(incoming, ledger, known, [event])
    return _answer(incoming, task, 200 if known else 201)


def report(incoming: Incoming) -> Response:
    if (verb := incoming.request.path_params["verb"]) not in VERBS:
        verbs = ", ".join((*VERBS, "spend", "budget", "wake", "mute", "unmute"))
        raise HTTPException(404, say("A task takes {verbs}", verbs=verbs))
    warden, given = incoming.warden, incoming.read(VERBS[verb])
    task_id = incoming.whole_task_id() if verb in _FOR_PEOPLE else check_id(incoming.task_id)
    with warden.ledger() as ledger:
        if not (task := ledger.get(task_id)):
            raise Unknown(task_id)
        task = _apply_once(incoming, ledger, task, given.events(task, warden.now(), ledger))
    return _answer(incoming, task, 200)


def spend(incoming: Incoming) -> Response:
    warden, task_id, given = incoming.warden, check_id(incoming.task_id), vars(incoming.read(SpendBody))
    given["key"] = given["key"].strip() or _mark(incoming)
    added = spend_reports.add(warden, task_id, **given)
    task, total = warden.get(task_id), totals.of_task(warden.db, task_id) or totals.Spend()
    return JSONResponse(showing.report_json(warden, task, total, added=added) | {"status": task.status})


def _mark(incoming: Incoming) -> str:
    """What a request that has an idempotency key shares with its repeats."""
    if not (key := incoming.request.headers.get("idempotency-key")):
        return ""
    return hashlib.sha256(repr((key, incoming.request.scope["path"], incoming.body)).encode()).hexdigest()


def _apply_once(incoming: Incoming, ledger: Ledger, task: Task | None, news: Sequence[Event]) -> Task:
    marks = task.links.get(HttpLink.REQUESTS, "").split() if task else []
    if mark := _mark(incoming)[:12]:
        if task and mark in marks:
            return task
        links: Links = {HttpLink.REQUESTS: " ".join([*marks, mark][-_MOST_MARKS:])}
        news = [*news, events.Amend(news[0].task_id, news[0].at, links=links)]
    try:
        return [ledger.apply(event) for event in news][-1]
    except (Unavailable, Unknown):
        raise
    except Refusal as error:
        raise (Conflict(error) if task else error) from None


def _answer(incoming: Incoming, task: Task, code: int) -> Response:
    if task.running:
        incoming.warden.ensure_daemon(b"")
    try:
        reply = task_json(incoming.warden, task)
    except Unavailable:  # the report was taken, so it must not be sent again
        reply = {"ok": True} | replies.status(task, incoming.warden.settings.zone)
    return JSONResponse(reply, code)


def task_json(warden: Warden, task: Task) -> Json:
    asked = giving.listed(warden, task.id) if task.questions else []
    questions = [question_replies.question(one, warden.settings) for one in asked]
    return {"ok": True} | showing.status_json(warden, task) | {"questions": questions}
