"""Wording a notice about a task, or about a whole checkout."""

import shlex
from datetime import tzinfo
from enum import StrEnum

from taskwarden.messages import team as messages
from taskwarden.messages.words import LANGUAGES, Language, Words
from taskwarden.team.queue.card import Card
from taskwarden.team.queue.fields import CardStatus
from taskwarden.text.clean import clean
from taskwarden.text.dates import show_time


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


# The heading, and the decision that is needed.
NOTICES: dict[Concern, tuple[Words, Words | None]] = {
    Concern.COMPLETED: (messages.COMPLETED_TITLE, None),
    Concern.BLOCKED: (messages.BLOCKED_TITLE, messages.BLOCKED_DECISION),
    Concern.FAILED: (messages.FAILED_TITLE, messages.FAILED_DECISION),
    Concern.NEEDS_REVIEW: (messages.NEEDS_REVIEW_TITLE, messages.NEEDS_REVIEW_DECISION),
    Concern.REVIEW_OVERDUE: (messages.REVIEW_OVERDUE_TITLE, messages.NEEDS_REVIEW_DECISION),
    Concern.OVERDUE: (messages.OVERDUE_TITLE, messages.OVERDUE_DECISION),
    Concern.LONG_PENDING: (messages.LONG_PENDING_TITLE, messages.LONG_PENDING_DECISION),
    Concern.NO_AGENT: (messages.NO_AGENT_TITLE, messages.NO_AGENT_DECISION),
    Concern.STUCK: (messages.STUCK_TITLE, messages.STUCK_DECISION),
    Concern.DEAD_CLAIM: (messages.DEAD_CLAIM_TITLE, messages.DEAD_CLAIM_DECISION),
}
# By part of the alert ("title", "text", "advice"), then by language.
NoticeParts = dict[str, dict[Language, str]]


def about_card(card: Card, concern: Concern, detail: str, zone: tzinfo | None) -> NoticeParts:
    title, decision = NOTICES[concern]
    name = shlex.quote(card.id)
    commands = {"edit": f"taskwarden team edit {name}", "accept": f"taskwarden team accept {name}"}
    outcome = card.result.get("status") if card.status == CardStatus.COMPLETED else None

    def text(language: Language) -> str:
        lines = (
            messages.STATUS.say(language, status=f"{card.status} ({outcome})" if outcome else card.status),
            detail
            and (messages.CAUSE if decision else messages.SUMMARY).say(language, detail=clean(detail, 1000)),
            messages.DEADLINE.say(language, time=show_time(card.deadline, zone))
            if card.deadline
            else messages.NO_DEADLINE.say(language),
        )
        return "\n".join(filter(None, lines))

    def advice(language: Language) -> str:
        if not decision:
            return messages.SEE_PLAN.say(language)
        return messages.DECIDE.say(language, decision=decision.say(language, **commands))

    return {
        "title": title.in_each_language(),
        "text": {language: text(language) for language in LANGUAGES},
        "advice": {language: advice(language) for language in LANGUAGES},
    }


def about_checkout(detail: str) -> NoticeParts:
    return {
        "title": messages.CHECKOUT_TITLE.in_each_language(),
        "text": dict.fromkeys(LANGUAGES, clean(detail, 1000)),
        "advice": messages.CHECKOUT_ADVICE.in_each_language(),
    }
