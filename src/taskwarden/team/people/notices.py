"""Telling a task's owner, once.

The notice is first an entry in the task's `audit`, so of all clones only the one whose push wins will send
it. That clone's store then remembers sending it, in the same transaction that queues the message, so a
crash in between loses nothing and repeats nothing.
"""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence

from taskwarden.core.effects import Alert
from taskwarden.core.errors import Refusal, Unavailable
from taskwarden.core.links import TaskLink
from taskwarden.core.questions.question import Question
from taskwarden.core.states import AnyAlertType
from taskwarden.daemon.workers import LaneWorkers
from taskwarden.messages.alerts import Tone
from taskwarden.messages.words import joined
from taskwarden.store.memos import Memo
from taskwarden.system import daemon_contact
from taskwarden.team.checkout import Checkout
from taskwarden.team.git.program import GitError
from taskwarden.team.people import question_files, questions, wording
from taskwarden.team.people.owners import owners_of
from taskwarden.team.people.wording import Concern, standstill
from taskwarden.team.queue.board import Board, Problem
from taskwarden.team.queue.card import Card
from taskwarden.team.queue.draft import Draft
from taskwarden.text.clean import clean
from taskwarden.text.fingerprint import fingerprint


class TeamAlert(AnyAlertType):
    COMPLETED = "team_completed"
    BLOCKED = "team_blocked"
    ESCALATION = "team_escalation"


_ALERTS: dict[Concern | None, tuple[TeamAlert, Tone]] = {
    Concern.COMPLETED: (TeamAlert.COMPLETED, "good"),
    Concern.BLOCKED: (TeamAlert.BLOCKED, "bad"),
    Concern.FAILED: (TeamAlert.BLOCKED, "bad"),
}


def was_told(card: Card, reason: Concern) -> bool:
    """A moved deadline can be missed again."""
    deadline = card.values.get("deadline") if reason == Concern.OVERDUE else None
    return any(
        (one.get("reason"), one.get("deadline")) == (reason, deadline) for one in card.audit_log.notices
    )


def add_notice(checkout: Checkout, draft: Draft, reason: Concern, detail: str) -> None:
    card = draft.card
    if was_told(card, reason):
        return
    owners = owners_of(checkout, card)
    draft.log(
        "notified" if reason == Concern.COMPLETED else "human_escalation",
        reason=reason,
        note=detail,
        deadline=card.values.get("deadline") if reason == Concern.OVERDUE else None,
        since=card.values.get("updated_at") if reason != Concern.COMPLETED else None,
        to=",".join(owners.targets),
        missed=owners.trouble,
        notice=f"{checkout.identity}-{os.urandom(4).hex()}",
    )
    if reason != Concern.COMPLETED:
        draft.others += question_files.ask(checkout, draft.card, reason, detail)


def tell_of_standstills(checkout: Checkout) -> None:
    def edit(draft: Draft, board: Board) -> None:
        if found := standstill(draft.original):
            add_notice(checkout, draft, *found)

    board = checkout.board()
    for card in board.cards.values():
        found = standstill(card)
        touched = any(entry.get("action") == "blocked" for entry in card.sealed_entries[-1:])
        if found and not was_told(card, found[0]) and (touched or not board.is_history(card)):
            with confined(checkout, card):
                send(checkout, filter(None, [checkout.amend(card.id, edit)]))


def send(checkout: Checkout, cards: Iterable[Card]) -> None:
    """Queue each notice on these cards that is ours to send, unless it has been queued before."""
    mark = f"{checkout.identity}-"
    for card in cards:
        for entry in card.audit_log.notices:
            key = str(entry.get("notice"))
            reason = next((known for known in wording.NOTICES if known == entry.get("reason")), None)
            if key.startswith(mark) and reason:
                detail = str(entry.get("note", ""))
                words = wording.about_card(card, reason, detail, checkout.zone, str(entry.get("missed", "")))
                alert = _alert(checkout, card, reason, detail, words, str(entry.get("to", "")).split(","))
                waits = (standstill(card) or (None,))[0] == reason
                asked = questions.stored_form(checkout, card, reason, key, words) if waits else None
                _announce_once(checkout, Memo(f"team:notice:{key}"), alert, asked)


def tell_of_trouble(checkout: Checkout, topic: str, detail: str) -> None:
    """Trouble that no task file can record, such as a failed pull."""
    owners = owners_of(checkout, None)
    alert = _alert(
        checkout, None, None, detail, wording.about_checkout(detail, owners.trouble), owners.targets
    )
    _announce_once(checkout, _trouble_memo(checkout, topic), alert)


@contextlib.contextmanager
def confined(checkout: Checkout, card: Card, file: str = "") -> Iterator[None]:
    """Trouble with one task's file, such as its loss, is told and stops no other task."""
    try:
        yield
    except (GitError, Unavailable):
        raise
    except Refusal as error:
        if card.key not in checkout.board().broken:  # else it is told with the other broken files
            tell_of_trouble(checkout, f"{card.key} {error}", joined(": ", (file, str(error))))


def tell_of_problems(checkout: Checkout, problems: Iterable[Problem]) -> None:
    """A task that cannot be read would otherwise wait in silence."""
    if listed := joined("\n", (joined(": ", problem) for problem in sorted(problems))):
        tell_of_trouble(checkout, listed, listed)


def forget_trouble(checkout: Checkout, topic: str) -> None:
    with checkout.warden.ledger() as ledger:
        ledger.remember(_trouble_memo(checkout, topic), None)


def _trouble_memo(checkout: Checkout, topic: str) -> Memo[bool]:
    return Memo(f"team:trouble:{fingerprint([checkout.identity, str(checkout.root), topic])}")


def _alert(
    checkout: Checkout,
    card: Card | None,
    reason: Concern | None,
    detail: str,
    words: wording.NoticeParts,
    to: Sequence[str],
) -> Alert:
    kind, tone = _ALERTS.get(reason, (TeamAlert.ESCALATION, "warning"))
    return Alert(
        type=kind,
        task_id=card.id if card else "team",
        goal=card.title if card else str(checkout.root),
        agent="+".join(card.agents) if card else checkout.rules.coordinator,
        at=checkout.clock(),
        detail=clean(detail, 1000),
        default_user=checkout.settings.task_links().get(TaskLink.DEFAULT_USER, ""),
        notify_user=to[0] if to else "",
        extra=words._asdict() | {"tone": tone} | ({"also": list(to[1:])} if to[1:] else {}),
    )


def _announce_once(checkout: Checkout, sent: Memo[bool], alert: Alert, asked: Question | None = None) -> None:
    with checkout.warden.ledger() as ledger:
        if asked:
            questions.replace_stored(ledger, asked)
        if ledger.recall(sent):
            return
        ledger.remember(sent, True)
        if asked:
            alert = alert._replace(extra={**alert.extra, "question": asked.id})
        ledger.announce(alert)
    if not checkout.settings.autostart and not daemon_contact.runs(checkout.settings.home):
        LaneWorkers(alert.task_id).flush(checkout.warden, patience=1, limit=10)
