"""Who may start what, and the claim that makes sure only one does."""

import os
from collections.abc import Iterable, Iterator, Mapping

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.team.attempts import launch
from taskwarden.team.checkout import Checkout
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import Card, safe_id
from taskwarden.team.queue.draft import Draft
from taskwarden.team.queue.fields import CardStatus
from taskwarden.team.queue.labels import label
from taskwarden.team.queue.order import TeamPlan, make_plan
from taskwarden.text.clean import Json
from taskwarden.text.dates import read_time, show_time


class Taken(Refusal):
    """The card is no longer there to be claimed."""


def openings(plan: TeamPlan) -> Iterator[tuple[Card, str]]:
    """Each card that could start now, best first, with the agent that is due ("" if it has none)."""
    for card in plan.board.cards.values():
        if (
            card.status == CardStatus.IN_PROGRESS
            and len(card.agents) > 1
            and (audit_log := card.audit_log).attempts
        ):
            yield from ((card, name) for name in card.unreported() if name.casefold() not in audit_log.claims)
    busy = busy_agents(plan.board)
    for card in plan.ready():
        if not any(name.casefold() in busy for name in card.agents):
            due = card.unreported() if card.status == CardStatus.RETRY else ()
            yield from ((card, name) for name in due or card.agents or ("",))


def busy_agents(board: Board) -> dict[str, Card]:
    working = (card for card in board.cards.values() if card.status == CardStatus.IN_PROGRESS)
    return {name.casefold(): card for card in working for name in card.agents}


def why_closed(plan: TeamPlan, card: Card, agent: str) -> str | None:
    """Why `agent` cannot start this card now."""
    return why_each_closed(plan, [(card, agent)])[0]


def why_each_closed(plan: TeamPlan, asked: Iterable[tuple[Card, str]]) -> list[str | None]:
    busy, due = busy_agents(plan.board), {(card.path, name.casefold()) for card, name in openings(plan)}
    return [_why_closed(plan, card, agent, busy, due) for card, agent in asked]


def _why_closed(
    plan: TeamPlan, card: Card, agent: str, busy: Mapping[str, Card], due: set[tuple[str, str]]
) -> str | None:
    if not card.agents and agent.casefold() in busy:
        return _busy(agent, busy)
    if not due.isdisjoint({(card.path, ""), (card.path, agent.casefold())}):
        return None
    if card.agents and agent.casefold() not in map(str.casefold, card.agents):
        return say("it is assigned to {agents}", agents="+".join(card.agents))
    if card.key in plan.held or card.key not in plan.levels:
        return plan.why(card.key) or say("it is {status}", status=label(card.status))
    for name in card.agents:
        if name.casefold() in busy:
            return _busy(name, busy)
    before = (*map(plan.board.find, card.depends_on), plan.baselines.get(card.key))
    if unmet := [other.id for other in before if other and other.key in plan.levels]:
        return say("it waits for {ids}", ids=", ".join(unmet))
    return say("it waits for its other assignees")


def _busy(agent: str, busy: Mapping[str, Card]) -> str:
    return say("{agent} is busy with {id}", agent=agent, id=busy[agent.casefold()].id)


def claim(checkout: Checkout, task_id: str, agent: str, *, by: str = "", marks: Mapping[str, object]) -> Card:
    """Take a card on the shared branch, or raise Taken. `marks` say who answers for the claim."""
    if checkout.rules.coordinates(agent):
        raise Taken(launch.unknown(checkout, agent))
    checkout.repo.pin_trunk()
    # Also keeps two clones from making the very same commit, and both from believing that they pushed it.
    token = os.urandom(3).hex()

    def edit(draft: Draft, board: Board) -> None:
        card, audit_log = draft.original, draft.original.audit_log
        if reason := why_closed(make_plan(board, draft.now), card, agent):
            raise Taken(say("Task {id} cannot be claimed: {why}", id=card.id, why=reason))
        if card.status == CardStatus.PENDING and (
            audit_log.reports or audit_log.claims or audit_log.failures
        ):
            draft.log("reopened", note=say("set back to pending by hand"))
        if not card.agents:
            draft.set("assigned_to", agent)
        attempt = f"team-{safe_id(card.id)}-{audit_log.attempts + 1}-{token}"
        # A file that was never committed goes out with its claim, since a worktree must have it.
        draft.adopt = (
            checkout.repo.content(checkout.repo.head(), checkout.committer.prefix + card.path) is None
        )
        draft.set_status(CardStatus.IN_PROGRESS)
        draft.log("claimed", agent=agent, attempt=attempt, expires=expiry(checkout, draft), **marks)

    card = checkout.amend(task_id, edit, by=by, exclusive=True)
    assert card
    return card


def expiry(checkout: Checkout, draft: Draft) -> str:
    return show_time(draft.now + checkout.rules.time_limit + 1, checkout.zone)


def expires_at(entry: Json, checkout: Checkout) -> float:
    try:
        return read_time(entry.get("expires"), checkout.zone)
    except ValueError:
        return 0
