"""`team list` and `team show`: who did what, and what is open or held."""

import contextlib
from collections.abc import Iterator

from taskwarden.team.queue import fields
from taskwarden.team.queue.card import Card
from taskwarden.team.queue.fields import CardStatus, text
from taskwarden.team.queue.order import TeamPlan
from taskwarden.text.clean import Json, clean, clean_json
from taskwarden.text.dates import read_time, show_time

_TEXT = 4000


def every_card(plan: TeamPlan) -> Iterator[Card]:
    """What is under way, then the queue in its order, then what is held, then the rest, latest first."""
    board = plan.board
    held = [board.cards[key] for key in sorted(plan.held)]
    yield from (card for card in held if card.status == CardStatus.IN_PROGRESS)
    yield from plan.order
    yield from (card for card in held if card.status != CardStatus.IN_PROGRESS)
    rest = [card for key, card in board.cards.items() if key not in plan.held and key not in plan.levels]
    rest += {card.path: card for card in board.archive.values()}.values()
    yield from sorted(rest, key=lambda card: -(_updated(plan, card) or 0))


def row(plan: TeamPlan, card: Card) -> Json:
    zone, updated = plan.board.zone, _updated(plan, card)
    reporters = (report.get("agent") for report in card.audit_log.reports.values())
    done_by = "+".join(map(str, reporters)) or "+".join(card.agents)
    return {
        "task_id": card.id,
        "title": card.title,
        "status": card.status,
        "assigned_to": "+".join(card.agents),
        "priority": f"P{card.priority}",
        "deadline": card.deadline and show_time(card.deadline, zone),
        "held": None if card.archived else plan.why(card.key) or None,
        "done_by": done_by if card.status == CardStatus.COMPLETED else None,
        "result": card.outcome or None,
        "summary": clean(card.summary, _TEXT) or None,
        "updated_at": updated and show_time(updated, zone),
        "archived": card.archived,
        "file": card.path,
    }


def details(plan: TeamPlan, card: Card) -> Json:
    board = plan.board
    followers = (one for one in board.cards.values() if card in map(board.find, one.depends_on))
    claims = (entry for entry in card.sealed_entries if entry["action"] == "claimed")
    return row(plan, card) | {
        "description": clean(text(card.values.get("description")), _TEXT) or None,
        "error": clean(card.error, _TEXT) or None,
        "depends_on": card.depends_on,
        "needed_by": [one.id for one in followers],
        "output_docs": card.output_docs,
        "attempts": [{key: claim.get(key) for key in ("attempt", "agent", "at")} for claim in claims],
        "decisions": [
            {
                "at": one.get("at"),
                "by": one.get("decided_by"),
                "question": one.get("question"),
                "answer": one["note"],
            }
            for one in card.decisions
        ],
        "audit": [clean_json(fields.named(entry) or {"note": entry}, _TEXT) for entry in card.audit],
    }


def _updated(plan: TeamPlan, card: Card) -> float | None:
    with contextlib.suppress(ValueError):
        return read_time(card.values.get("updated_at"), plan.board.zone)
    return None
