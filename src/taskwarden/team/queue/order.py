"""The order of work: dependencies, then priority, then deadline; and why the rest is held."""

import math
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Any, NamedTuple

from taskwarden.messages import team as messages
from taskwarden.messages.words import Language, Words
from taskwarden.team.queue.board import Board, Problem, find_root
from taskwarden.team.queue.card import WAITING, Card
from taskwarden.team.queue.fields import CardStatus, id_key
from taskwarden.text.dates import show_time

_STOPPED = {CardStatus.BLOCKED: messages.BLOCKED, CardStatus.NEEDS_REVIEW: messages.IN_REVIEW}
_NEEDS = {
    CardStatus.CANCELLED: messages.NEEDS_CANCELLED,
    CardStatus.BLOCKED: messages.NEEDS_BLOCKED,
    CardStatus.IN_PROGRESS: messages.NEEDS_IN_PROGRESS,
}


class Hold(NamedTuple):
    """One reason why a card cannot start."""

    words: Words
    values: Mapping[str, object] = {}


@dataclass
class TeamPlan:
    board: Board
    order: list[Card] = field(default_factory=list)
    # The rest is by card key.
    held: dict[str, list[Hold]] = field(default_factory=dict)
    # How many layers of unfinished work lie before a card.
    levels: dict[str, int] = field(default_factory=dict)
    # Held cards that time alone will not release: a dependency is cancelled, failed, missing or circular.
    stuck: set[str] = field(default_factory=set)
    _after: dict[str, list[str]] = field(default_factory=dict)

    @property
    def problems(self) -> list[Problem]:
        return self.board.problems

    def why(self, key: str, language: Language = "en") -> str:
        """Empty if the card is not held."""
        return "; ".join(words.say(language, **values) for words, values in self.held.get(key, ()))

    def ready(self) -> list[Card]:
        """The cards that could start this moment, best first."""
        return [card for card in self.order if not self._after[card.key]]

    def as_json(self) -> dict[str, Any]:
        cards = self.board.cards
        return {
            "order": [card.id for card in self.order],
            "held": [{"task_id": cards[key].id, "reason": self.why(key)} for key in sorted(self.held)],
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
            plan.held[card.key] = [reason]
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


def _standing(board: Board, card: Card) -> Hold | None:
    """Why a card that is not waiting is still open."""
    if card.status == CardStatus.COMPLETED:
        return None if board.is_trusted(card) else Hold(messages.UNVERIFIED)
    if card.status == CardStatus.IN_PROGRESS:
        words = messages.IN_PROGRESS if card.agents else messages.IN_PROGRESS_UNNAMED
        return Hold(words, {"agents": "+".join(card.agents)})
    if card.status == CardStatus.CANCELLED:
        return None
    words = _STOPPED.get(card.status, messages.STOPPED) if card.error else messages.STATUS_ONLY
    return Hold(words, {"status": card.status, "why": card.error})


def _place(plan: TeamPlan, card: Card, now: float) -> None:
    """Note which waiting cards come before this one, and what else holds it."""
    board, before, reasons = plan.board, [], []
    for name in card.depends_on:
        other = board.find(name)
        if other and other.status in WAITING and not other.archived:
            before.append(other.key)
        elif obstacle := _obstacle(board, name, other):
            reasons.append(obstacle[0])
            if obstacle[1]:
                plan.stuck.add(card.key)
    if card.scheduled_at and card.scheduled_at > now:
        reasons.append(Hold(messages.SCHEDULED, {"time": show_time(card.scheduled_at, board.zone)}))
    if card.next_retry and card.next_retry > now:
        reasons.append(Hold(messages.NEXT_RETRY, {"time": show_time(card.next_retry, board.zone)}))
    if b"declined" in card.data:  # far cheaper than reading every card's audit log
        declined = card.audit_log.declined
        reasons += [
            Hold(messages.DECLINED, {"agent": agent}) for agent in card.agents if agent.casefold() in declined
        ]
    plan._after[card.key] = before
    if reasons:
        plan.held[card.key] = reasons


def _obstacle(board: Board, name: str, other: Card | None) -> tuple[Hold, bool] | None:
    """What keeps a dependency from counting as met, and whether that is for good."""
    if other is None:
        file = board.broken.get(id_key(name))
        return Hold(
            messages.NEEDS_BROKEN if file else messages.NEEDS_MISSING, {"id": name, "file": file}
        ), not file
    values = {"id": name, "status": other.status}
    if other.status != CardStatus.COMPLETED:
        if other.archived and other.status != CardStatus.CANCELLED:
            return Hold(messages.NEEDS_ARCHIVED, values), True
        return Hold(_NEEDS.get(other.status, messages.NEEDS_OPEN), values), other.status in (
            CardStatus.CANCELLED,
            CardStatus.FAILED,
        )
    if other.failed:
        return Hold(messages.NEEDS_FAILED, values), True
    return None if board.is_trusted(other) else (Hold(messages.NEEDS_UNVERIFIED, values), False)


def _settle(plan: TeamPlan, key: str, floor: int) -> None:
    if key in plan.held:
        return
    level = floor
    for other in plan._after[key]:
        if other in plan.held:
            plan.held[key] = [Hold(messages.NEEDS_HELD, {"id": plan.board.cards[other].id})]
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
            causes[key] = " -> ".join([*shown, names[0]])
            plan.stuck.update(loop)
        causes |= dict.fromkeys(steps, causes[key])
        plan.held |= {step: [Hold(messages.BEHIND_CYCLE, {"ids": causes[key]})] for step in steps}
        plan.held |= {step: [Hold(messages.CYCLE, {"ids": causes[key]})] for step in loop}
