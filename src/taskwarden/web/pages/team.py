"""The team's queue: what waits for what, and why a task is held."""

from pathlib import Path
from typing import NamedTuple

from starlette.responses import Response

from taskwarden.config.checkouts import known_checkouts
from taskwarden.core.errors import Refusal
from taskwarden.messages import dashboard as messages
from taskwarden.messages.words import Words, worded
from taskwarden.team.planning import plan_folder
from taskwarden.team.queue.board import find_root
from taskwarden.team.queue.card import WAITING, Card
from taskwarden.team.queue.fields import CardStatus, id_key
from taskwarden.team.queue.order import TeamPlan
from taskwarden.web.incoming import Incoming
from taskwarden.web.pages import graph
from taskwarden.web.render import render, wording_for
from taskwarden.web.wording import Wording

MOST_NODES = 60
MOST_ROWS = 100
_UNREADABLE, _SKIPPED = Words("Unreadable"), Words("Skipped")


class Node(NamedTuple):
    id: str
    title: str
    standing: Words
    tone: str


def page(incoming: Incoming) -> Response:
    settings = incoming.warden.settings
    checkouts = known_checkouts(settings)
    number = incoming.number("checkout", 1, max(len(checkouts), 1))
    checkout = checkouts[number - 1] if checkouts else None
    values: dict[str, object] = {"error": ""}
    try:
        if checkout:
            values |= _view(plan_folder(find_root(checkout), incoming.warden), wording_for(incoming))
    except Refusal as error:
        values["error"] = worded(str(error), wording_for(incoming).language)
    tabs = [(n, _short_name(path, checkouts)) for n, path in enumerate(checkouts, 1)]
    return render(
        incoming, "team.html", 200, live=True, checkout=checkout, checkouts=tabs, number=number, **values
    )


def _short_name(path: Path, others: list[Path]) -> str:
    """As much of its end as tells it from the others."""
    for depth in range(1, len(path.parts)):
        if sum(other.parts[-depth:] == path.parts[-depth:] for other in others) == 1:
            return "/".join(path.parts[-depth:])
    return str(path)


def _view(plan: TeamPlan, wording: Wording) -> dict[str, object]:
    held = [plan.board.cards[key] for key in sorted(plan.held, key=lambda key: (key not in plan.stuck, key))]
    queue = [card for card in held if card.status == CardStatus.IN_PROGRESS] + plan.order
    held = [card for card in held if card.status != CardStatus.IN_PROGRESS]
    ready = {card.key for card in plan.ready()}
    nodes = {card.key: _node(plan, card, ready) for card in (*held, *queue)}
    needs: dict[str, list[str]] = {}
    for card in (*held, *queue):
        for name in card.depends_on:
            other = plan.board.find(name)
            key = other.key if other else f"?{name}"
            absent = _UNREADABLE if id_key(name) in plan.board.broken else messages.MISSING
            nodes.setdefault(key, _node(plan, other, ready) if other else Node(name, name, absent, "bad"))
            needs.setdefault(key, [])
            needs.setdefault(card.key, []).append(key)
    return {
        "plan": plan,
        "notice": worded(plan.notice, wording.language),
        "problems": [(file, worded(error, wording.language)) for file, error in plan.problems[:20]],
        "held": held,
        "why": lambda key: plan.why(key, wording.language),
        # A status with no cause is in the card's label already.
        "explained": {
            card.key for card in held if card.error or card.status in (*WAITING, CardStatus.COMPLETED)
        },
        "queue": queue,
        "nodes": nodes,
        "linked": len(needs),
        "graph": graph.lay_out(dict(list(needs.items())[:MOST_NODES])),
        "box": (graph.WIDTH, graph.HEIGHT),
        "most": MOST_ROWS,
    }


def _node(plan: TeamPlan, card: Card, ready: set[str]) -> Node:
    if card.key in plan.stuck:
        standing, tone = messages.STUCK, "bad"
    elif card.status == CardStatus.IN_PROGRESS:
        standing, tone = messages.LABELS[card.status], "working"
    elif card.key in plan.held:
        own_fault = card.status not in (*WAITING, CardStatus.COMPLETED)
        standing, tone = (
            messages.LABELS.get(card.status, messages.HELD) if own_fault else messages.HELD,
            "warn",
        )
    elif card.status in WAITING and not card.archived:
        standing, tone = messages.READY if card.key in ready else messages.QUEUED, "calm"
    else:
        done = card.status == CardStatus.COMPLETED and card.outcome != "skipped"
        tone = "failed" if card.failed else "completed" if done else "cancelled"
        standing = _SKIPPED if card.outcome == "skipped" else messages.LABELS[tone]
    return Node(card.id, card.title, standing, tone)
