"""The order of work: dependencies, then priority, then deadline; and why the rest is held."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from taskwarden.messages.words import Language, joined, say, worded
from taskwarden.team.queue.baselines import missing_baselines
from taskwarden.team.queue.board import Board, Problem
from taskwarden.team.queue.card import WAITING, Card
from taskwarden.team.queue.fields import CardStatus, id_key
from taskwarden.team.queue.labels import label, to_the_minute

# What holds a waiting card, beyond what the task files say.
OtherHolds = Callable[[Card], list[str]]


@dataclass
class TeamPlan:
    board: Board
    order: list[Card] = field(default_factory=list)
    # The rest is by card key.
    held: dict[str, list[str]] = field(default_factory=dict)
    # How many layers of unfinished work lie before a card.
    levels: dict[str, int] = field(default_factory=dict)
    # Held cards that time alone will not release: a dependency is cancelled, failed, missing or circular.
    stuck: set[str] = field(default_factory=set)
    circular: set[str] = field(default_factory=set)
    baselines: dict[str, Card] = field(default_factory=dict)  # that come first, though no file says so
    notice: str = ""  # what keeps a round from starting anything here
    _after: dict[str, list[str]] = field(default_factory=dict)

    @property
    def problems(self) -> list[Problem]:
        return self.board.problems

    def why(self, key: str, language: Language | None = None) -> str:
        """Empty if the card is not held."""
        return worded(joined("; ", self.held.get(key, ())), language)

    def ready(self) -> list[Card]:
        """The cards that could start this moment, best first."""
        return [card for card in self.order if not self._after[card.key]]

    def as_json(self) -> dict[str, Any]:
        cards = self.board.cards
        return {
            "order": [card.id for card in self.order],
            "held": [{"task_id": cards[key].id, "reason": self.why(key)} for key in sorted(self.held)],
            "problems": [problem._asdict() for problem in self.problems],
        } | ({"notice": self.notice} if self.notice else {})


def make_plan(
    board: Board, now: float, floors: Mapping[str, int] | None = None, other_holds: OtherHolds | None = None
) -> TeamPlan:
    """`floors` are an earlier plan's levels: with them a round keeps to the order that it began with."""
    plan = TeamPlan(board, baselines=missing_baselines(board))
    for card in board.cards.values():
        if card.status in WAITING:
            _place(plan, card, now, other_holds)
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


def _standing(board: Board, card: Card) -> str | None:
    """Why a card that is not waiting is still open."""
    if card.status == CardStatus.COMPLETED:
        return None if board.is_trusted(card) else say("marked completed, but not verified yet")
    if card.status == CardStatus.IN_PROGRESS:
        if not card.agents:
            return say("in progress with nobody named")
        return say("in progress with {agents}", agents="+".join(card.agents))
    return None if card.status == CardStatus.CANCELLED else joined(": ", (label(card.status), card.error))


def _place(plan: TeamPlan, card: Card, now: float, other_holds: OtherHolds | None) -> None:
    """Note which waiting cards come before this one, and what else holds it."""
    board, before, reasons = plan.board, [], []
    gate = plan.baselines.get(card.key)
    for name in (*card.depends_on, gate.id) if gate else card.depends_on:
        other = board.find(name)
        if other and other.status in WAITING and not other.archived:
            before.append(other.key)
        elif obstacle := _obstacle(board, name, other):
            reasons.append(obstacle[0])
            if obstacle[1]:
                plan.stuck.add(card.key)
    if card.scheduled_at and card.scheduled_at > now:
        reasons.append(say("scheduled for {time}", time=to_the_minute(card.scheduled_at, board.zone)))
    if card.next_retry and card.next_retry > now:
        reasons.append(say("next retry at {time}", time=to_the_minute(card.next_retry, board.zone)))
    if b"declined" in card.data:  # far cheaper than reading every card's audit log
        declined = card.audit_log.declined
        reasons += [
            say("declined by {agent}", agent=name) for name in card.agents if name.casefold() in declined
        ]
    reasons += other_holds(card) if other_holds else ()
    plan._after[card.key] = before
    if reasons:
        plan.held[card.key] = reasons


def _obstacle(board: Board, name: str, other: Card | None) -> tuple[str, bool] | None:
    """What keeps a dependency from counting as met, and whether that is for good."""
    if other is None:
        if file := board.broken.get(id_key(name)):
            return say("depends on {id}, whose file {file} is broken", id=name, file=file), False
        return say("depends on {id}, which is missing", id=name), True
    if other.status != CardStatus.COMPLETED:
        values = {"id": name, "status": label(other.status)}
        if other.archived and other.status != CardStatus.CANCELLED:
            return say("depends on {id}, which was archived as {status}", **values), True
        for_good = other.status in (CardStatus.CANCELLED, CardStatus.FAILED)
        return say("depends on {id}, which is {status}", **values), for_good
    if (outcome := other.outcome) == "failed":
        return say("depends on {id}, which failed", id=name), True
    if outcome == "skipped":
        return say("depends on {id}, which was skipped", id=name), True
    if board.is_trusted(other):
        return None
    return say("depends on {id}, which is marked completed but not verified yet", id=name), False


def _settle(plan: TeamPlan, key: str, floor: int) -> None:
    if key in plan.held:
        return
    level = floor
    for other in plan._after[key]:
        if other in plan.held:
            plan.held[key] = [say("depends on {id}, which is held", id=plan.board.cards[other].id)]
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
            shown = names if len(names) <= 20 else [*names[:19], say("({n} more)", n=len(names) - 19)]
            causes[key] = joined(" -> ", [*shown, names[0]])
            plan.stuck.update(loop)
            plan.circular.update(loop)
        causes |= dict.fromkeys(steps, causes[key])
        plan.held |= {step: [say("held by a dependency cycle: {ids}", ids=causes[key])] for step in steps}
        plan.held |= {step: [say("dependency cycle: {ids}", ids=causes[key])] for step in loop}
