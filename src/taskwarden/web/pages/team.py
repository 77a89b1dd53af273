"""The team's queue: what waits for what, and why a task is held."""

from typing import NamedTuple

from starlette.responses import Response

from taskwarden.config.checkouts import known_checkouts
from taskwarden.core.errors import Refusal
from taskwarden.team.queue.card import WAITING, Card
from taskwarden.team.queue.order import TeamPlan, plan_checkout
from taskwarden.web.call import Call
from taskwarden.web.pages import graph
from taskwarden.web.render import render, wording_for
from taskwarden.web.wording import LABELS, Wording

MOST_NODES = 60
MOST_ROWS = 100
# How the planner words its reasons.
REASONS = (
    "depends on {id}, which is missing",
    "depends on {id}, which is held",
    "depends on {id}, which is cancelled",
    "depends on {id}, which is blocked",
    "depends on {id}, which is in_progress",
    "depends on {id}, which is marked completed but not verified yet",
    "depends on {id}, which is {status}",
    "depends on {id}, which failed",
    "depends on {id}, which was archived as {status}",
    "depends on {id}, whose file {file} is broken",
    "dependency cycle: {ids}",
    "held by a dependency cycle: {ids}",
    "scheduled for {time}",
    "next retry at {time}",
    "declined by {agent}",
    "marked completed, but not verified yet",
    "blocked: {why}",
    "needs_review: {why}",
)


class Node(NamedTuple):
    id: str
    title: str
    standing: str
    tone: str


def page(call: Call) -> Response:
    settings = call.warden.settings
    checkouts = known_checkouts(settings)
    number = call.number("checkout", 1, max(len(checkouts), 1))
    checkout = checkouts[number - 1] if checkouts else None
    values: dict[str, object] = {"error": ""}
    try:
        if checkout:
            values |= _view(plan_checkout(checkout, call.warden.now(), settings.zone), wording_for(call))
    except Refusal as error:
        values["error"] = str(error)
    tabs = [(n, path.name) for n, path in enumerate(checkouts, 1)]
    return render(
        call, "team.html", 200, live=True, checkout=checkout, checkouts=tabs, number=number, **values
    )


def _view(plan: TeamPlan, wording: Wording) -> dict[str, object]:
    held = [plan.board.cards[key] for key in sorted(plan.held, key=lambda key: (key not in plan.stuck, key))]
    queue = [card for card in held if card.status == "in_progress"] + plan.order
    held = [card for card in held if card.status != "in_progress"]
    ready = {card.key for card in plan.ready()}
    nodes = {card.key: _node(plan, card, ready) for card in (*held, *queue)}
    needs: dict[str, list[str]] = {}
    for card in (*held, *queue):
        for name in card.depends_on:
            other = plan.board.find(name)
            key = other.key if other else f"?{name}"
            nodes.setdefault(key, _node(plan, other, ready) if other else Node(name, name, "Missing", "bad"))
            needs.setdefault(key, [])
            needs.setdefault(card.key, []).append(key)
    return {
        "plan": plan,
        "held": held,
        "why": lambda key: "; ".join(wording.reword(part, REASONS) for part in plan.held[key].split("; ")),
        "queue": queue,
        "nodes": nodes,
        "linked": len(needs),
        "graph": graph.lay_out(dict(list(needs.items())[:MOST_NODES])),
        "box": (graph.WIDTH, graph.HEIGHT),
        "most": MOST_ROWS,
    }


def _node(plan: TeamPlan, card: Card, ready: set[str]) -> Node:
    if card.key in plan.stuck:
        standing, tone = "Stuck", "bad"
    elif card.status == "in_progress":
        standing, tone = "In progress", "working"
    elif card.key in plan.held:
        own_fault = card.status not in (*WAITING, "completed")
        standing, tone = LABELS.get(card.status, "Held") if own_fault else "Held", "warn"
    elif card.status in WAITING and not card.archived:
        standing, tone = "Ready" if card.key in ready else "Queued", "calm"
    else:
        tone = "failed" if card.failed else "completed" if card.status == "completed" else "cancelled"
        standing = LABELS[tone]
    return Node(card.id, card.title, standing, tone)
