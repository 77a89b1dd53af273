"""A card's status, result and times, as a person reads them."""

from datetime import tzinfo

from taskwarden.messages.words import Words
from taskwarden.text.dates import show_time

_LABELS = {
    "pending": Words("pending"),
    "in_progress": Words("in progress"),
    "completed": Words("completed"),
    "blocked": Words("blocked"),
    "cancelled": Words("cancelled"),
    "retry": Words("to be retried"),
    "needs_review": Words("in review"),
    "failed": Words("failed"),
    "success": Words("success"),
    "partial": Words("partly done"),
    "skipped": Words("skipped"),
    # The rest of what `audit` records
    "created": Words("created"),
    "edited": Words("edited"),
    "reassigned": Words("reassigned"),
    "reopened": Words("reopened"),
    "answered": Words("answered"),
    "archived": Words("archived"),
    "claimed": Words("claimed"),
    "renewed": Words("renewed"),
    "done": Words("reported"),
    "push_failed": Words("not pushed"),
    "declined": Words("declined"),
    "rate_limited": Words("rate limited"),
    "released": Words("given back"),
    "verified": Words("confirmed"),
    "accepted": Words("accepted"),
    "notified": Words("owner told"),
    "human_escalation": Words("owner asked"),
    # What the audit finds
    "review_overdue": Words("review overdue"),
    "overdue": Words("overdue"),
    "long_pending": Words("not started"),
    "no_agent": Words("no agent"),
    "stuck": Words("cannot start"),
    "dead_claim": Words("abandoned"),
    "unverified": Words("unverified"),
    "baseline": Words("baseline"),
}


def label(name: str) -> str:
    """An agent's own word in `audit` is shown as it is."""
    return _LABELS[name].say() if name in _LABELS else name


def to_the_minute(at: float, zone: tzinfo | None) -> str:
    return show_time(at, zone)[:16].replace("T", " ")
