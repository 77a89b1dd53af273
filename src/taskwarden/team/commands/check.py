"""`team check`: is the team set up, and doing, what the protocol asks?"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from taskwarden.config.team_folders import FOLDER
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import Words, joined, say
from taskwarden.team.attempts import evidence, launch, roster
from taskwarden.team.attempts.pacing import last_round
from taskwarden.team.checkout import Checkout, signers
from taskwarden.team.commands import audit
from taskwarden.team.git.round_lock import ROUND_LOCK
from taskwarden.team.layout import adoption_commit
from taskwarden.team.people import question_files
from taskwarden.team.people.owners import DIRECTORY, owners_of, read_directory
from taskwarden.team.people.wording import Concern, standstill
from taskwarden.team.queue.card import FINISHED, TASKS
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
        items.append(ChecklistItem(name, expects.say(), failures))
    return items


def _assignees(plan: TeamPlan) -> list[str]:
    cards = (card for card in plan.board.cards.values() if card.status not in FINISHED)
    return sorted({name for card in cards for name in card.agents})


def _coordinator(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    recent = checkout.clock() - last_round(checkout) < max(2 * checkout.rules.round_gap, 86400)
    if plan.order and not checkout.rules.schedule and not recent:
        yield say("tasks are pending, but no round is scheduled or has run lately: set [team] schedule")


def _souls(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    for name in sorted({*checkout.rules.agents, *_assignees(plan)}):
        if not roster.soul(checkout, name):
            yield say("{agent} has none: write {file}", agent=name, file=f"{FOLDER}/agents/{name}/SOUL.md")


def _files(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    yield from (joined(": ", (file, error)) for file, error in plan.problems)
    yield from (joined(": ", (plan.board.cards[key].id, plan.why(key))) for key in sorted(plan.stuck))
    try:
        read_directory(checkout)
    except ValueError as error:
        yield joined(": ", (DIRECTORY, str(error)))
        return
    asked = (card for card in plan.board.cards.values() if card.is_open)
    yield from dict.fromkeys(filter(None, (owners_of(checkout, card).trouble for card in (None, *asked))))


def _statuses(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    for card in plan.board.cards.values():
        if card.status == CardStatus.NEEDS_REVIEW:
            yield say("{id} needs review: {why}", id=card.id, why=card.error)
        unverified = card.status == CardStatus.COMPLETED and not plan.board.is_trusted(card)
        if unverified and (doubt := evidence.doubt_about(checkout, card)):
            yield joined(": ", (card.id, doubt))
    yield from (
        joined(": ", (one.task_id, one.detail))
        for one in audit.findings(checkout, plan)
        if one.kind == Concern.DEAD_CLAIM
    )


def _subjects(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    since, agents = (
        adoption_commit(checkout),
        {name.casefold() for name in (*checkout.rules.agents, *_assignees(plan))},
    )
    span = ("--no-merges", "--since=1.week", "--format=%h%x01%an%x01%s", f"{since}..HEAD")
    for entry in checkout.repo.names("log", *span) if since else ():
        commit, author, subject = entry.split("\x01", 2)
        by_agent = agents & signers(author, subject)
        if by_agent and not re.match(r"[^\s:：]+ [^:：]+[:：]\s*\S", subject):
            yield f"{commit} {subject}"


def _pushed(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    repo, prefix = checkout.repo, checkout.committer.prefix
    if commits := repo.outgoing(repo.fetch()):
        yield say("{n} not pushed, the last being {commit}", n=len(commits), commit=commits[-1][:8])
    outputs = {
        prefix + doc
        for card in plan.board.cards.values()
        if card.status == CardStatus.COMPLETED
        for doc in card.output_docs
    }
    for path in sorted(repo.dirty() - {prefix + ROUND_LOCK}):
        if path in outputs or path.startswith(f"{prefix}{TASKS}/"):
            yield say("{file} is not committed", file=path)


def _questions(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    files = question_files.open_questions(checkout.folders, plan.board)
    for file in (file for file in files if not question_files.is_settled(file)):
        if file.card and file.said:
            yield question_files.why_not_taken(checkout, file) or say(
                "{file} is answered, and the next round takes that in", file=file.path
            )
        else:
            yield file.unreadable or say("{file} waits for an answer", file=file.path)
    asked = {file.card.key for file in files if file.card}
    for card in plan.board.cards.values():
        if standstill(card) and card.key not in asked and (card.is_open or not plan.board.is_history(card)):
            yield say("{id} waits for a decision: taskwarden team show {id}", id=card.id)


def _times(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    timed = ("deadline", "scheduled_at", "next_retry")
    yield from (
        joined(": ", (file, error))
        for file, error in plan.problems
        if plan.board.bad_fields.get(file) in timed
    )


def _dispatch(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    for name in _assignees(plan):
        member = checkout.rules.member(name)
        if cause := launch.unknown(checkout, name) or (
            member and member.kind != "pull" and launch.obstacle(checkout, name)
        ):
            yield cause
    yield from (say("{id} is assigned to nobody", id=card.id) for card in plan.order if not card.agents)


def _baselines(checkout: Checkout, plan: TeamPlan) -> Iterator[str]:
    for key, gate in plan.baselines.items():
        yield say("{id} does not depend on {other}", id=plan.board.cards[key].id, other=gate.id)


_CHECKS: dict[str, tuple[Words, Callable[[Checkout, TeamPlan], Iterator[str]]]] = {
    "coordinator": (Words("pending tasks have a coordinator that runs rounds"), _coordinator),
    "souls": (Words("every agent has a SOUL.md or IDENTITY.md"), _souls),
    "files": (Words("task files can be read, and their dependencies and people found"), _files),
    "statuses": (Words("statuses say what really happened"), _statuses),
    "commits": (Words("agents' commits read `<agent> <product>: <summary>`"), _subjects),
    "pushed": (Words("the remote has everything"), _pushed),
    "questions": (Words("no question waits for a person"), _questions),
    "times": (Words("times are exact"), _times),
    "dispatch": (Words("every assignee is a real agent"), _dispatch),
    "baselines": (Words("work that aligns with a baseline waits for it"), _baselines),
}
