"""The order of work: dependencies, then priority, then deadline; and why the rest is held."""

import math
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Any

from taskwarden.team.queue.board import Board, Problem, find_root
from taskwarden.team.queue.card import WAITING, Card
from taskwarden.team.queue.fields import id_key
from taskwarden.text.dates import show_time


@dataclass
class TeamPlan:
    board: Board
    order: list[Card] = field(default_factory=list)
    # The rest is by card key.
    held: dict[str, str] = field(default_factory=dict)
    # How many layers of unfinished work lie before a card.
    levels: dict[str, int] = field(default_factory=dict)
    # Held cards that time alone will not release: a dependency is cancelled, failed, missing or circular.
    stuck: set[str] = field(default_factory=set)
    _after: dict[str, list[str]] = field(default_factory=dict)

    @property
    def problems(self) -> list[Problem]:
        return self.board.problems

    def ready(self) -> list[Card]:
        """The cards that could start this moment, best first."""
        return [card for card in self.order if not self._after[card.key]]

    def as_json(self) -> dict[str, Any]:
        cards = self.board.cards
        return {
            "order": [card.id for card in self.order],
            "held": [{"task_id": cards[key].id, "reason": self.held[key]} for key in sorted(self.held)],
            "problems": [problem._asdict() for problem in self.problems],
        }


def plan_checkout(checkout: Path, now: float, zone: tzinfo | None = None) -> TeamPlan:
    """Read a checkout's task files and plan them. Changes nothing and runs no program."""
    return make_plan(Board(find_root(checkout), zone), now)


def make_plan(board: Board, now: float, floors: Mapping[str, int] | None = None) -> TeamPlan:
    """`floors` are an earlier plan's levels: with them a round keeps to the order that it began with."""
    plan = TeamPlan(board)
    for card in board.cards.values():
        if card.status in WAITING:
            _place(plan, card, now)
        elif reason := _standing(board, card):
            plan.held[card.key] = reason
    followers = defaultdict(list)
    for key, before in plan._after.items():
        for other in before:
            followers[other].append(key)
    unmet = {key: len(before) for key, before in plan._after.items()}
    queue = deque(key for key, count in unmet.items() if not count)
    while queue:
        key = queue.popleft()
        del unmet[key]
        _settle(plan, key, (floors or {}).get(key, 0))
        for follower in followers[key]:
            unmet[follower] -= 1
            if not unmet[follower]:
                queue.append(follower)
    _name_cycles(plan, set(unmet))
    plan.order.sort(
        key=lambda card: (plan.levels[card.key], card.priority, card.deadline or math.inf, card.key)
    )
    return plan


def _standing(board: Board, card: Card) -> str | None:
    """Why a card that is not waiting is still open."""
    if card.status == "completed":
        return None if board.is_trusted(card) else "marked completed, but not verified yet"
    if card.status == "in_progress":
        return f"in progress with {'+'.join(card.agents) or 'nobody named'}"
    return None if card.status == "cancelled" else ": ".join(filter(None, (card.status, card.error)))


def _place(plan: TeamPlan, card: Card, now: float) -> None:
    """Note which waiting cards come before this one, and what else holds it."""
    board, before, reasons = plan.board, [], []
    for name in card.depends_on:
        other = board.find(name)
        if other and other.status in WAITING and not other.archived:
            before.append(other.key)
        elif obstacle := _obstacle(board, name, other):
            reasons.append(f"depends on {name}, {obstacle[0]}")
            if obstacle[1]:
                plan.stuck.add(card.key)
    if card.scheduled_at and card.scheduled_at > now:
        reasons.append(f"scheduled for {show_time(card.scheduled_at, board.zone)}")
    if card.next_retry and card.next_retry > now:
        reasons.append(f"next retry at {show_time(card.next_retry, board.zone)}")
    if b"declined" in card.data:  # far cheaper than following every card's trail
        declined = card.audit_log.declined
        reasons += [f"declined by {agent}" for agent in card.agents if agent.casefold() in declined]
    plan._after[card.key] = before
    if reasons:
        plan.held[card.key] = "; ".join(reasons)


def _obstacle(board: Board, name: str, other: Card | None) -> tuple[str, bool] | None:
    """What keeps a dependency from counting as met, and whether that is for good."""
    if other is None:
        file = board.broken.get(id_key(name))
        return (f"whose file {file} is broken", False) if file else ("which is missing", True)
    if other.status != "completed":
        if other.archived and other.status != "cancelled":
            return f"which was archived as {other.status}", True
        return f"which is {other.status}", other.status in ("cancelled", "failed")
    if other.failed:
        return "which failed", True
    return None if board.is_trusted(other) else ("which is marked completed but not verified yet", False)


def _settle(plan: TeamPlan, key: str, floor: int) -> None:
    if key in plan.held:
        return
    level = floor
    for other in plan._after[key]:
        if other in plan.held:
            plan.held[key] = f"depends on {plan.board.cards[other].id}, which is held"
            return
        level = max(level, plan.levels[other] + 1)
    plan.levels[key] = level
    plan.order.append(plan.board.cards[key])


def _name_cycles(plan: TeamPlan, tangled: set[str]) -> None:
    """Every tangled card has a tangled dependency, so walking along them ends in a cycle."""
    cards, causes = plan.board.cards, dict[str, str]()
    for start in sorted(tangled):
        walk: dict[str, None] = {}
        key = start
        while key not in walk and key not in causes:
            walk[key] = None
            key = next(other for other in plan._after[key] if other in tangled)
        steps = list(walk)
        loop = steps[steps.index(key) :] if key in walk else []
        if loop:
            names = [cards[member].id for member in loop]
            shown = names if len(names) <= 20 else [*names[:19], f"({len(names) - 19} more)"]
            causes[key] = "dependency cycle: " + " -> ".join([*shown, names[0]])
            plan.stuck.update(loop)
        causes |= dict.fromkeys(steps, causes[key])
        plan.held |= dict.fromkeys(steps, f"held by a {causes[key]}") | dict.fromkeys(loop, causes[key])
