"""`team check`: is the team set up, and doing, what the protocol asks?"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from taskwarden.core.errors import Refusal
from taskwarden.team.attempts import launch, roster, verify
from taskwarden.team.attempts.pacing import last_round
from taskwarden.team.checkout import Checkout
from taskwarden.team.commands import audit
from taskwarden.team.git.round_lock import ROUND_LOCK
from taskwarden.team.layout import adoption_commit
from taskwarden.team.people import questions
from taskwarden.team.people.owners import DIRECTORY, read_directory
from taskwarden.team.people.wording import Concern
from taskwarden.team.queue.card import FINISHED, FOLDER, TASKS, WAITING
from taskwarden.team.queue.fields import CardStatus
from taskwarden.team.queue.order import TeamPlan, make_plan


class ChecklistItem(NamedTuple):
    name: str
    expects: str
    failures: list[str]


def check(checkout: Checkout) -> list[ChecklistItem]:
    plan = make_plan(checkout.board(), checkout.clock())
    items = []
    for name, (expects, look) in _CHECKS.items():
        try:
            failures = list(look(checkout, plan))
        except Refusal as error:
            failures = [str(error)]
        items.append(ChecklistItem(name, expects, failures))
    return items


def _assignees(plan: TeamPlan) -> list[str]:
    cards = (card for card in plan.board.cards.values() if card.status not in FINISHED)
    return sorted({name for card in cards for name in card.agents})


def _coordinator(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    recent = checkout.clock() - last_round(checkout) < max(2 * checkout.rules.round_gap, 86400)
    if plan.order and not checkout.rules.schedule and not recent:
        yield "tasks are pending, but no round is scheduled or has run lately: set [team] schedule"


def _souls(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    for name in sorted({*checkout.rules.agents, *_assignees(plan)}):
        if not roster.soul(checkout, name):
            yield f"{name} has none: write {FOLDER}/agents/{name}/SOUL.md"


def _files(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    yield from (f"{file}: {error}" for file, error in plan.problems)
    yield from (f"{plan.board.cards[key].id}: {plan.why(key)}" for key in sorted(plan.stuck))
    try:
        read_directory(checkout)
    except ValueError as error:
        yield f"{DIRECTORY}: {error}"


def _statuses(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    for card in plan.board.cards.values():
        if card.status == CardStatus.NEEDS_REVIEW:
            yield f"{card.id} needs review: {card.error}"
        unverified = card.status == CardStatus.COMPLETED and not plan.board.is_trusted(card)
        if unverified and (doubt := verify.doubt_about(checkout, card)):
            yield f"{card.id}: {doubt}"
    yield from (
        f"{one.task_id}: {one.detail}"
        for one in audit.findings(checkout, plan)
        if one.kind == Concern.DEAD_CLAIM
    )


def _subjects(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    """An agent's commits since adoption are known by its name, as their author or their first word."""
    since, agents = (
        adoption_commit(checkout),
        {name.casefold() for name in (*checkout.rules.agents, *_assignees(plan))},
    )
    span = ("--no-merges", "--since=1.week", "--format=%h%x01%an%x01%s", f"{since}..HEAD")
    for entry in checkout.repo.names("log", *span) if since else ():
        commit, author, subject = entry.split("\x01", 2)
        by_agent = agents & {author.casefold(), re.split("[ :：]", subject)[0].casefold()}
        if by_agent and not re.match(r"[^\s:：]+ [^:：]+[:：]\s*\S", subject):
            yield f"{commit} {subject}"


def _pushed(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    repo, prefix = checkout.repo, checkout.committer.prefix
    if commits := repo.outgoing(repo.fetch()):
        yield f"{len(commits)} not pushed, the last being {commits[-1][:8]}"
    outputs = {
        prefix + doc
        for card in plan.board.cards.values()
        if card.status == CardStatus.COMPLETED
        for doc in card.output_docs
    }
    for path in sorted(repo.dirty() - {prefix + ROUND_LOCK}):
        if path in outputs or path.startswith(f"{prefix}{TASKS}/"):
            yield f"{path} is not committed"


def _questions(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    waiting = (
        file for file in questions.open_questions(checkout) if not questions.is_settled(file, plan.board)
    )
    yield from (f"{file.relative_to(checkout.root)} waits for an answer" for file in waiting)


def _times(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    timed = ("deadline", "scheduled_at", "next_retry")
    yield from (
        f"{file}: {error}" for file, error in plan.problems if plan.board.bad_fields.get(file) in timed
    )


def _dispatch(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    for name in _assignees(plan):
        member = checkout.rules.member(name)
        if cause := launch.unknown(checkout, name) or (
            member and member.kind != "pull" and launch.obstacle(checkout, name)
        ):
            yield cause
    yield from (f"{card.id} is assigned to nobody" for card in plan.order if not card.agents)


def _baselines(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    for card in plan.board.cards.values():
        if card.status in WAITING and (gate := audit.missing_baseline(checkout, plan.board, card)):
            yield f"{card.id} does not depend on {gate.id}"


_CHECKS: dict[str, tuple[str, Callable[[Checkout, TeamPlan], Iterator[str]]]] = {
    "coordinator": ("pending tasks have a coordinator that runs rounds", _coordinator),
    "souls": ("every agent has a SOUL.md or IDENTITY.md", _souls),
    "files": ("task files can be read, and their dependencies can be met", _files),
    "statuses": ("statuses say what really happened", _statuses),
    "commits": ("agents' commits read `<agent> <product>: <summary>`", _subjects),
    "pushed": ("the remote has everything", _pushed),
    "questions": ("no question waits for a person", _questions),
    "times": ("times are exact", _times),
    "dispatch": ("every assignee is a real agent", _dispatch),
    "baselines": ("work that aligns with a baseline waits for it", _baselines),
}
