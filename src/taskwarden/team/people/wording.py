"""Wording a notice about a task, or about a whole checkout."""

import shlex
from datetime import tzinfo
from enum import StrEnum
from typing import NamedTuple

from taskwarden.messages.words import Words, joined, say
from taskwarden.team.queue.card import Card
from taskwarden.team.queue.fields import CardStatus
from taskwarden.team.queue.labels import label, to_the_minute
from taskwarden.text.clean import clean


class Concern(StrEnum):
    """What a notice, or a finding of the audit, is about. The values are stored in task files."""

    COMPLETED = "completed"
    BLOCKED = "blocked"
    FAILED = "failed"
    NEEDS_REVIEW = "needs_review"
    REVIEW_OVERDUE = "review_overdue"
    OVERDUE = "overdue"
    LONG_PENDING = "long_pending"
    NO_AGENT = "no_agent"
    STUCK = "stuck"
    DEAD_CLAIM = "dead_claim"
    # The audit deals with these itself.
    UNVERIFIED = "unverified"
    BASELINE = "baseline"


_REVIEW = Words("Accept it or say what to change: {answer}")
# The heading, and the decision that is needed.
NOTICES: dict[Concern, tuple[Words, Words | None]] = {
    Concern.COMPLETED: (Words("Task completed"), None),
    Concern.BLOCKED: (Words("Task blocked"), Words("Give your answer, and the task goes on: {answer}")),
    Concern.FAILED: (Words("Task failed"), Words('Say how to try again, or "cancel the task": {answer}')),
    Concern.NEEDS_REVIEW: (Words("Task needs review"), _REVIEW),
    Concern.REVIEW_OVERDUE: (Words("Review overdue"), _REVIEW),
    Concern.OVERDUE: (
        Words("Task overdue"),
        Words("Move the deadline ({edit} --deadline DATE), reassign it or cancel it"),
    ),
    Concern.LONG_PENDING: (
        Words("Task still not started"),
        Words("Start a round, reassign it ({edit} --assign AGENT) or cancel it"),
    ),
    Concern.NO_AGENT: (
        Words("Task has no agent"),
        Words("Name an agent that can do it: {edit} --assign AGENT"),
    ),
    Concern.STUCK: (
        Words("Task cannot start"),
        Words("Correct its dependencies ({edit} --depends-on IDS) or cancel it"),
    ),
    Concern.DEAD_CLAIM: (
        Words("Task abandoned"),
        Words("Have it redone ({edit} --status pending) or cancel it"),
    ),
}


class NoticeParts(NamedTuple):
    title: str
    text: str
    advice: str


def standstill(card: Card) -> tuple[Concern, str] | None:
    """The reason and the cause, if the card waits for a person."""
    if card.status == CardStatus.FAILED or (card.status == CardStatus.COMPLETED and card.failed):
        return Concern.FAILED, card.error or card.summary
    return (
        (Concern(card.status), card.error)
        if card.status in (CardStatus.BLOCKED, CardStatus.NEEDS_REVIEW)
        else None
    )


def about_card(
    card: Card, concern: Concern, detail: str, zone: tzinfo | None, missed: str = ""
) -> NoticeParts:
    """`missed` is why the person whom the task names is not the one who is told."""
    title, decision = NOTICES[concern]
    name = shlex.quote(card.id)
    commands = {
        "edit": f"taskwarden team edit {name}",
        "answer": say("taskwarden team answer {id} TEXT", id=name),
    }
    status, detail = label(card.status), clean(detail, 1000)
    if card.status == CardStatus.COMPLETED and card.outcome:
        status = say("{status} ({result})", status=status, result=label(card.outcome))
    lines = (
        say("Status: {status}", status=status),
        detail
        and (say("Cause: {detail}", detail=detail) if decision else say("Summary: {detail}", detail=detail)),
        say("Deadline: {time}", time=to_the_minute(card.deadline, zone))
        if card.deadline
        else say("Deadline: none"),
        _in_place_of(missed),
    )
    advice = (
        say("Decision needed: {decision}", decision=decision.say(**commands))
        if decision
        else say("What comes next: taskwarden team plan")
    )
    skipped = concern == Concern.COMPLETED and card.outcome == "skipped"
    return NoticeParts(say("Task skipped") if skipped else title.say(), joined("\n", lines), advice)


def about_checkout(detail: str, missed: str) -> NoticeParts:
    text = joined("\n", (clean(detail, 1000), _in_place_of(missed)))
    return NoticeParts(say("Team needs attention"), text, say("In that checkout, run: taskwarden team check"))


def _in_place_of(missed: str) -> str:
    return missed and say("Not everyone who is named could be told: {why}", why=clean(missed, 400))
