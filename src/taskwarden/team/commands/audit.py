"""The audit: finding work that will not move by itself, and reassigning it or asking a person."""

import contextlib
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from taskwarden.config.team_folders import FOLDER
from taskwarden.messages.words import joined, say
from taskwarden.team.attempts import launch, reconcile, roster
from taskwarden.team.checkout import Checkout
from taskwarden.team.people import decisions, notices, questions
from taskwarden.team.people.wording import Concern, standstill
from taskwarden.team.queue.baselines import missing_baselines
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import FINISHED, WAITING, Card
from taskwarden.team.queue.draft import Draft
from taskwarden.team.queue.fields import CardStatus
from taskwarden.team.queue.labels import label, to_the_minute
from taskwarden.team.queue.order import TeamPlan, make_plan
from taskwarden.text.dates import read_time
from taskwarden.text.durations import span


class Finding(NamedTuple):
    task_id: str
    kind: Concern
    detail: str
    action: str = ""


def findings(checkout: Checkout, plan: TeamPlan) -> list[Finding]:
    _last_commits.cache_clear()
    return [
        Finding(card.id, *found)
        for card in plan.board.cards.values()
        for found in _faults(checkout, plan, card)
    ]


def _faults(checkout: Checkout, plan: TeamPlan, card: Card) -> Iterator[tuple[Concern, str]]:
    now, rules = checkout.clock(), checkout.rules
    if card.status == CardStatus.NEEDS_REVIEW:
        if (age := now - _since(checkout, card)) > rules.review_limit:
            yield (
                Concern.REVIEW_OVERDUE,
                joined(": ", (say("waiting for review for {span}", span=span(age)), card.error)),
            )
    elif found := standstill(card):
        if card.status != CardStatus.COMPLETED or not plan.board.is_history(card):
            yield found
    elif card.status == CardStatus.COMPLETED and not plan.board.is_trusted(card):
        yield Concern.UNVERIFIED, say("marked completed, but not verified yet")
    elif card.status == CardStatus.IN_PROGRESS:
        yield from ((Concern.DEAD_CLAIM, cause) for cause in _dead_claims(checkout, card))
    elif card.status in WAITING:
        yield from _why_unstarted(checkout, plan, card)
    if card.status not in FINISHED and card.deadline and card.deadline < now:
        yield Concern.OVERDUE, say("was due at {time}", time=to_the_minute(card.deadline, checkout.zone))


def _dead_claims(checkout: Checkout, card: Card) -> Iterator[str]:
    claims = card.audit_log.claims
    yield from (
        joined(": ", (name, cause))
        for name, held in claims.items()
        if (cause := reconcile.why_dead(checkout, held))
    )
    if not claims and (age := checkout.clock() - _since(checkout, card)) > checkout.rules.time_limit:
        yield say(
            "in progress, with no word from {agents} for {span}",
            agents="+".join(card.unreported()) or say("any agent"),
            span=span(age),
        )


def _why_unstarted(checkout: Checkout, plan: TeamPlan, card: Card) -> Iterator[tuple[Concern, str]]:
    if card.key in plan.stuck:
        yield Concern.STUCK, plan.why(card.key)
    if gate := plan.baselines.get(card.key):
        yield Concern.BASELINE, say("must come after {id}, the baseline that it aligns with", id=gate.id)
    if unable := _unable(checkout, card):
        yield Concern.NO_AGENT, joined("; ", unable.values())
    # One that is merely queued behind unfinished work is no news: that work is.
    elif card.key in plan.levels and not plan.levels[card.key]:
        age = checkout.clock() - max(_since(checkout, card), card.scheduled_at or 0)
        if age > checkout.rules.pending_limit:
            yield Concern.LONG_PENDING, say("ready, but not started for {span}", span=span(age))


def _unable(checkout: Checkout, card: Card) -> dict[str, str]:
    """The assignees that will not do it, and why."""
    if not card.agents:
        return {"": say("nobody is assigned")}
    declined, unable = card.audit_log.declined, dict[str, str]()
    for name in card.agents:
        if name.casefold() in declined:
            unable[name] = say("{agent} declined it: {why}", agent=name, why=declined[name.casefold()])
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
    committed = _last_commits(checkout).get(checkout.committer.prefix + card.path)
    return committed or (checkout.root / card.path).stat().st_mtime


@lru_cache(1)
def _last_commits(checkout: Checkout) -> dict[str, float]:
    """When each task file was last committed. Asking git about each would take most of an audit's time."""
    folder = checkout.committer.prefix + FOLDER
    log = checkout.repo.ask("log", "--format=%x01%ct", "--name-only", "--no-renames", "-z", "--", folder)
    commits = [commit.replace("\0\n", "\0", 1).split("\0") for commit in (log or "").split("\x01")[1:]]
    return {path: float(at) for at, *paths in reversed(commits) for path in paths}


def fix_before_starts(checkout: Checkout, board: Board) -> bool:
    """What a round cannot leave for the next audit. Returns whether there was any."""
    urgent = [Finding(board.cards[key].id, Concern.BASELINE, "") for key in missing_baselines(board)]
    waiting = (card for card in board.cards.values() if card.status in WAITING)
    urgent += [Finding(card.id, Concern.NO_AGENT, "") for card in waiting if _needs_an_agent(checkout, card)]
    for finding in urgent:
        _fix(checkout, finding)
    return bool(urgent)


def _needs_an_agent(checkout: Checkout, card: Card) -> bool:
    """It was declined; or it has no agent, and one here suits it."""
    if not ((not card.agents or card.audit_log.declined) and _unable(checkout, card)):
        return False
    untold = card.agents and not notices.was_told(card, Concern.NO_AGENT)
    return bool(untold or roster.stand_in(checkout, card))


def fix(checkout: Checkout) -> list[Finding]:
    """Deal with each finding, and say what was done. It never does the work."""
    reconcile.adopted_board(checkout)
    decisions.take_written_answers(checkout)
    found = findings(checkout, make_plan(checkout.board(), checkout.clock()))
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
            action = say("now {status}", status=label(draft.original.status))
        else:
            action = _remedy(checkout, plan, draft, finding.kind, detail)

    notices.send(checkout, filter(None, [checkout.amend(finding.task_id, edit, by="audit")]))
    return action


def _remedy(checkout: Checkout, plan: TeamPlan, draft: Draft, kind: Concern, detail: str) -> str:
    card = draft.original
    if kind == Concern.UNVERIFIED:
        return say("left to the round that is running it")
    if kind == Concern.BASELINE and (gate := plan.baselines.get(card.key)):
        draft.set("depends_on", [*card.depends_on, gate.id])
        draft.log("edited", fields=["depends_on"], note=detail)
        return say("now depends on {id}", id=gate.id)
    leaving = _to_replace(checkout, plan, card, kind)
    if leaving is not None and (other := roster.stand_in(checkout, card)):
        draft.set("assigned_to", "+".join(other if name == leaving else name for name in card.agents or [""]))
        draft.set_status(CardStatus.PENDING)
        draft.log("reassigned", agent=other, was=leaving, because=kind, note=detail)
        return say("reassigned to {agent}", agent=other)
    if notices.was_told(card, kind):
        return say("already escalated")
    notices.add_notice(checkout, draft, kind, detail)
    return say("escalated")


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
