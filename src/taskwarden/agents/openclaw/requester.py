"""The outbox lane that tells an OpenClaw session what became of the work that it asked for."""

import hashlib
import json

from taskwarden.agents.openclaw import messages
from taskwarden.agents.openclaw.client import Declined, Installation, NoAnswer, OpenClawError
from taskwarden.agents.openclaw.config import OpenClawSettings, installation
from taskwarden.agents.openclaw.tracking.memory import recall
from taskwarden.core.backoff import backoff
from taskwarden.core.effects import Alert
from taskwarden.core.errors import Refusal
from taskwarden.core.states import AlertType, AnyAlertType, State, Status
from taskwarden.messages.words import say, worded
from taskwarden.store.outbox import Row
from taskwarden.text.clean import cut, line
from taskwarden.warden import Warden

# Reports that wait together cost their session one turn. This many still fit on a command line.
_BATCH = 25
_DETAIL_BUDGET = 12_000
_LEASE = 900
_GIVE_UP_SECONDS = 3600
_MAIN = ""


def step(warden: Warden, lane: str, task_id: str | None) -> float | None:
    outbox = warden.outbox
    rows = outbox.claim(lane, _BATCH, task_id=task_id, lease=_LEASE)
    openclaw = installation(warden.settings) if rows else None
    batches: dict[tuple[str, bool], list[Row]] = {}
    for row in rows:
        alert = Alert(**row.payload)
        session = _session(warden, alert)
        if why := _needless(warden, alert, session) or ("" if openclaw else say("OpenClaw is not installed")):
            outbox.finish(row, "skipped", why)
        else:
            batches.setdefault((session or _MAIN, "team" in alert.extra), []).append(row)
    for (session, as_event), batch in batches.items():
        assert openclaw
        try:
            _send(openclaw, session, batch, as_event)
        except OpenClawError as error:
            for row in batch:
                if isinstance(error, Declined) or outbox.now() - row.created_at > _GIVE_UP_SECONDS:
                    outbox.finish(row, "failed", str(error))
                else:
                    outbox.retry(row, str(error), backoff(row.attempts, first=15, most=120))
        else:
            for row in batch:
                outbox.finish(row)
    return 0 if rows else None


def _session(warden: Warden, alert: Alert) -> str | None:
    """A child's session ends with its run, so its news goes up to the conversation that it came from."""
    session = alert.requester
    if not session.startswith("agent:"):
        return _MAIN if "team" in alert.extra else None
    memory = recall(warden.reader)
    for _ in memory.runs:
        if run := memory.of_session(session):
            session = run.owner
        else:
            break
    return None if not session or ":subagent:" in session or ":acp:" in session else session


def _needless(warden: Warden, alert: Alert, session: str | None) -> str:
    if session is None:
        return say("its requester is no OpenClaw session that can be woken")
    if not warden.settings.section(OpenClawSettings).wake_requester:
        return say("wake_requester is off")
    try:
        task = warden.find(alert.task_id)
    except Refusal:
        task = None
    still: dict[AnyAlertType, object] = {
        AlertType.STALE: task and task.running and task.state == State.STALLED,
        AlertType.TIMEOUT: task and task.status == Status.TIMEOUT,
    }
    return say("the task has moved on") if task and not still.get(alert.type, True) else ""


def _send(openclaw: Installation, session: str, rows: list[Row], as_event: bool) -> None:
    reports = [_report(Alert(**row.payload), _DETAIL_BUDGET // len(rows)) for row in rows]
    text = "\n".join([messages.NEWS.say(), *reports, *([] if as_event else [messages.NEWS_ADVICE.say()])])
    # A turn does not depend on the heartbeat's settings; an event is allowed where a turn is not.
    if not as_event and not openclaw.inside_agent:
        try:
            key = hashlib.sha256(" ".join(row.id for row in rows).encode()).hexdigest()[:32]
            return openclaw.start_turn(session, text, f"taskwarden-{key}")
        except NoAnswer:
            raise
        except OpenClawError:
            pass
    return openclaw.post_event(text, session)


def _report(alert: Alert, room: int) -> str:
    facts = {
        "type": alert.type,
        "task_id": alert.task_id,
        "goal": line(worded(alert.goal), 200),
        "seconds": round(alert.elapsed),
        "steps_done": alert.steps_total and f"{alert.steps_done}/{alert.steps_total}",
        "last_step": line(alert.last_step, 120),
        "last_tool": alert.last_tool,
        "detail": cut(worded(alert.detail), room),
    }
    return json.dumps({name: fact for name, fact in facts.items() if fact}, ensure_ascii=False)
