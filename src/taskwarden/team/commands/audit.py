"""The audit: finding work that will not move by itself, and reassigning it or asking a person."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from taskwarden.team.attempts import launch, reconcile, roster
from taskwarden.team.checkout import Checkout
from taskwarden.team.people import notices, questions
from taskwarden.team.people.questions import standstill
from taskwarden.team.people.wording import Concern
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import FINISHED, WAITING, Card
from taskwarden.team.queue.draft import Draft
from taskwarden.team.queue.fields import CardStatus
from taskwarden.team.queue.order import TeamPlan, make_plan
from taskwarden.text.dates import read_time, show_time
from taskwarden.text.durations import span


class Finding(NamedTuple):
    task_id: str
    kind: Concern
    detail: str
    action: str = ""


def findings(checkout: Checkout, plan: TeamPlan) -> list[Finding]:
    return [
        Finding(card.id, *found)
        for card in plan.board.cards.values()
        for found in _faults(checkout, plan, card)
    ]


def _faults(checkout: Checkout, plan: TeamPlan, card: Card) -> Iterator[tuple[Concern, str]]:
    now, rules = checkout.clock(), checkout.rules
    if card.status == CardStatus.NEEDS_REVIEW:
        if (age := now - _since(checkout, card)) > rules.review_limit:
            yield Concern.REVIEW_OVERDUE, f"waiting for review for {span(age)}: {card.error}".rstrip(": ")
    elif found := standstill(card):
        if card.status != CardStatus.COMPLETED or not plan.board.is_history(card):
            yield found
    elif card.status == CardStatus.COMPLETED and not plan.board.is_trusted(card):
        yield Concern.UNVERIFIED, "marked completed, but not verified"
    elif card.status == CardStatus.IN_PROGRESS:
        yield from ((Concern.DEAD_CLAIM, cause) for cause in _dead_claims(checkout, card))
    elif card.status in WAITING:
        yield from _why_unstarted(checkout, plan, card)
    if card.status not in FINISHED and card.deadline and card.deadline < now:
        yield Concern.OVERDUE, f"was due at {show_time(card.deadline, checkout.zone)}"


def _dead_claims(checkout: Checkout, card: Card) -> Iterator[str]:
    claims = card.audit_log.claims
    yield from (
        f"{name}: {cause}" for name, held in claims.items() if (cause := reconcile.why_dead(checkout, held))
    )
    if not claims and (age := checkout.clock() - _since(checkout, card)) > checkout.rules.time_limit:
        yield f"in progress, with no word from {'+'.join(card.unreported()) or 'any agent'} for {span(age)}"


def _why_unstarted(checkout: Checkout, plan: TeamPlan, card: Card) -> Iterator[tuple[Concern, str]]:
    if card.key in plan.stuck:
        yield Concern.STUCK, plan.why(card.key)
    if gate := missing_baseline(checkout, plan.board, card):
        yield Concern.BASELINE, f"must come after {gate.id}, the baseline that it aligns with"
    if unable := _unable(checkout, card):
        yield Concern.NO_AGENT, "; ".join(unable.values())
    # One that is merely queued behind unfinished work is no news: that work is.
    elif card.key in plan.levels and not plan.levels[card.key]:
        age = checkout.clock() - max(_since(checkout, card), card.scheduled_at or 0)
        if age > checkout.rules.pending_limit:
            yield Concern.LONG_PENDING, f"ready, but not started for {span(age)}"


def _unable(checkout: Checkout, card: Card) -> dict[str, str]:
    """The assignees that will not do it, and why."""
    if not card.agents:
        return {"": "nobody is assigned"}
    declined, unable = card.audit_log.declined, {}
    for name in card.agents:
        if name.casefold() in declined:
            unable[name] = f"{name} declined it: {declined[name.casefold()]}"
        # With no agent configured, this home only audits, and cannot know who exists.
        elif checkout.rules.agents and (cause := launch.unknown(checkout, name)):
            unable[name] = cause
    return unable


def _since(checkout: Checkout, card: Card) -> float:
    """When the card last moved. Telling a person about it does not make it younger."""
    updated = card.values.get("updated_at")
    for entry in reversed(card.sealed_entries):
        if entry.get("notice") and entry.get("at") == updated:
            updated = entry.get("since")
    for value in (updated, card.values.get("created_at")):
        with contextlib.suppress(ValueError):
            return read_time(value, checkout.zone)
    committed = checkout.repo.ask("log", "-1", "--format=%ct", "--", checkout.committer.prefix + card.path)
    return float(committed) if committed else (checkout.root / card.path).stat().st_mtime


def missing_baseline(checkout: Checkout, board: Board, card: Card) -> Card | None:
    """The task that sets the standard for this kind of work, if the card does not wait for it."""

    def is_about(one: Card, word: str) -> bool:
        return word.casefold() in f"{one.title} {one.values.get('type', '')}".casefold()

    for word, product in checkout.rules.baselines.items():
        if not is_about(card, word) or card.product.casefold() in ("", product.casefold()):
            continue
        gates = [
            one
            for one in board.cards.values()
            if one.product.casefold() == product.casefold()
            and is_about(one, word)
            and one.status not in FINISHED
        ]
        before = _ancestors(board, card)
        for gate in gates:
            if gate.key not in before and card.key not in _ancestors(board, gate):
                return gate
    return None


def _ancestors(board: Board, card: Card) -> set[str]:
    seen, stack = set[str](), [card]
    while stack:
        found = [one for name in stack.pop().depends_on if (one := board.find(name)) and one.key not in seen]
        seen.update(one.key for one in found)
        stack += found
    return seen


def fix_before_starts(checkout: Checkout, board: Board) -> bool:
    """What a round cannot leave for the next audit. Returns whether there was any."""
    urgent = [
        Finding(card.id, kind, "")
        for card in board.cards.values()
        if card.status in WAITING
        for kind in _urgent_faults(checkout, board, card)
    ]
    for finding in urgent:
        _fix(checkout, finding)
    return bool(urgent)


def _urgent_faults(checkout: Checkout, board: Board, card: Card) -> Iterator[Concern]:
    """It would start ahead of its baseline; it was declined; or it has no agent, and one here suits it."""
    if missing_baseline(checkout, board, card):
        yield Concern.BASELINE
    adrift = (not card.agents or card.audit_log.declined) and _unable(checkout, card)
    if adrift and (
        roster.stand_in(checkout, card) or (card.agents and not notices.was_told(card, Concern.NO_AGENT))
    ):
        yield Concern.NO_AGENT


def fix(checkout: Checkout) -> list[Finding]:
    """Deal with each finding, and say what was done. It never does the work."""
    found = findings(checkout, make_plan(reconcile.adopted_board(checkout), checkout.clock()))
    if any(one.kind in (Concern.DEAD_CLAIM, Concern.UNVERIFIED) for one in found):
        reconcile.reconcile(checkout)
    fixed = [one._replace(action=_fix(checkout, one)) for one in found]
    questions.archive_settled(checkout)
    return fixed


def _fix(checkout: Checkout, finding: Finding) -> str:
    action = ""

    def edit(draft: Draft, board: Board) -> None:
        nonlocal action
        plan = make_plan(board, draft.now)
        detail = dict(_faults(checkout, plan, draft.original)).get(finding.kind)
        if detail is None:
            action = f"now {draft.original.status}"
        else:
            action = _remedy(checkout, plan, draft, finding.kind, detail)

    notices.send(checkout, filter(None, [checkout.amend(finding.task_id, edit, by="audit")]))
    return action


def _remedy(checkout: Checkout, plan: TeamPlan, draft: Draft, kind: Concern, detail: str) -> str:
    card = draft.original
    if kind == Concern.UNVERIFIED:
        return "left to the round that is running it"
    if kind == Concern.BASELINE and (gate := missing_baseline(checkout, plan.board, card)):
        draft.set("depends_on", [*card.depends_on, gate.id])
        draft.log("edited", fields=["depends_on"], note=detail)
        return f"now depends on {gate.id}"
    leaving = _to_replace(checkout, plan, card, kind)
    if leaving is not None and (other := roster.stand_in(checkout, card)):
        draft.set("assigned_to", "+".join(other if name == leaving else name for name in card.agents or [""]))
        draft.set_status(CardStatus.PENDING)
        draft.log("reassigned", agent=other, was=leaving, because=kind, note=detail)
        return f"reassigned to {other}"
    if notices.was_told(card, kind):
        return "already escalated"
    notices.add_notice(checkout, draft, kind, detail)
    return "escalated"


def _to_replace(checkout: Checkout, plan: TeamPlan, card: Card, kind: Concern) -> str | None:
    """The assignee that stands in the way, where another agent could help."""
    entries = card.sealed_entries
    if kind == Concern.NO_AGENT:
        return next(iter(_unable(checkout, card)))
    if kind == Concern.BLOCKED:
        last = next((entry for entry in reversed(entries) if entry.get("action") == "blocked"), {})
        return next((name for name in card.agents if last.get("gave_up") and name == last.get("agent")), None)
    # Lateness earns one change of hands. If that does not help, a person must look.
    late = kind in (Concern.OVERDUE, Concern.LONG_PENDING) and card in plan.ready()
    if (late or kind == Concern.DEAD_CLAIM) and not any(
        entry.get("action") == "reassigned" for entry in entries
    ):
        return next(iter(card.unreported()), None)
    return None
