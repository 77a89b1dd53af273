"""What an executor says for itself: it takes a task, finishes it, is blocked, or declines."""

import contextlib
import logging
from collections.abc import Callable, Sequence

from taskwarden.config.checkouts import known_checkouts
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Activity
from taskwarden.messages.words import say
from taskwarden.team.attempts import claims, reconcile, roster, running, verify
from taskwarden.team.attempts.baseline import Baseline
from taskwarden.team.attempts.push import commit_work, push_work
from taskwarden.team.attempts.worktrees import own_checkout
from taskwarden.team.checkout import Checkout, subject
from taskwarden.team.git.commits import Uncommitted
from taskwarden.team.git.program import GitError
from taskwarden.team.people import notices
from taskwarden.team.queue import fields
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import Card
from taskwarden.team.queue.draft import Draft
from taskwarden.team.queue.fields import CardStatus
from taskwarden.team.queue.labels import label
from taskwarden.team.queue.order import make_plan

log = logging.getLogger(__name__)


def take(checkout: Checkout, agent: str, task_id: str | None = None) -> Card | None:
    """Claim a task for an agent that pulls its work: this one, or its next."""
    if own := running.dispatched(checkout):  # a round has claimed for it
        _executor(checkout, card := checkout.board().get(task_id or own), agent)
        return card
    checkout.committer.sync()
    board = reconcile.reconcile(checkout) if _coordinates(checkout) else checkout.board()
    if task_id:
        return _take(checkout, task_id, agent)
    for card, name in claims.openings(make_plan(board, checkout.clock())):
        if name.casefold() == agent.casefold() or (not name and roster.suits(checkout, agent, card)):
            with contextlib.suppress(claims.Taken, Uncommitted):
                return _take(checkout, card.id, agent)
    return None


def _coordinates(checkout: Checkout) -> bool:
    """Whether to do now what the next round would, hours later. Another home may lack the team's `check`."""
    return not running.dispatched(checkout) and checkout.root in known_checkouts(checkout.settings)


def _take(checkout: Checkout, task_id: str, agent: str) -> Card:
    card = claims.claim(checkout, task_id, agent, by=agent, marks={"pull": True, "home": checkout.identity})
    Baseline(checkout, card, agent).take()
    # We see nothing of this agent's work, so only the claim's own limit can be called silence.
    event = running.opening(
        checkout, card.audit_log.claims[agent.casefold()]["attempt"], card.title, agent, card
    )
    event.stale_after = checkout.rules.time_limit
    event.parent_id = None  # or that limit would also cover a hang of the agent's own task
    checkout.warden.apply(event)
    return card


def renew(checkout: Checkout, agent: str, task_id: str) -> Card:
    def edit(draft: Draft, board: Board) -> None:
        if not draft.original.audit_log.claims.get(agent.casefold(), {}).get("pull"):
            raise Refusal(
                say(
                    "{agent} has not claimed task {id}, so there is nothing to renew",
                    agent=agent,
                    id=draft.original.id,
                )
            )
        draft.log("renewed", agent=agent, expires=claims.expiry(checkout, draft))

    card = checkout.amend(task_id, edit, by=agent, exclusive=True)
    assert card
    if (held := card.audit_log.claims[agent.casefold()]).get("home") == checkout.identity:
        checkout.warden.apply(Activity(held["attempt"], checkout.clock(), say("claim renewed")))
    return card


def done(
    checkout: Checkout,
    task_id: str,
    summary: str,
    *,
    agent: str = "",
    outcome: str = "success",
    docs: Sequence[str] = (),
) -> tuple[Card, list[str]]:
    """Commit and push the agent's work, then report it. Also returns the files that had to be left out."""
    if not summary.strip():
        raise Refusal(say("The summary is empty: say what was produced"))
    card = checkout.board().get(task_id)
    agent = _executor(checkout, card, agent)
    checkout = own_checkout(checkout, card, agent)
    with checkout.repo.turn:
        # Work on a task that another clone has withdrawn must not go out.
        with contextlib.suppress(GitError):
            checkout.repo.fetch()
        if (
            (shared := checkout.shared_copy(card))
            and len(shared.sealed_entries) >= len(card.sealed_entries)
            and card.audit_log.claims
        ):
            _executor(checkout, shared, agent)
        baseline = Baseline(checkout, card, agent)
        swept_up = baseline.swept_up()
        left_out = sorted({*baseline.shared_files(), *swept_up})
        committed = commit_work(checkout, baseline, card, subject(agent, card, summary))
        try:
            commit = push_work(checkout, baseline, swept_up)
        except GitError as error:
            raise _note_failed_push(checkout, card, agent, error) from None
        left = {"left_out": left_out, "nothing_else": bool(left_out) and not baseline.has_commits(swept_up)}

        def edit(draft: Draft, board: Board) -> None:
            _executor(checkout, draft.original, agent)
            draft.adopt, draft.summary = True, "" if committed else summary
            if docs:
                draft.set("output_docs", list(dict.fromkeys([*draft.original.output_docs, *docs])))
            draft.log("done", agent=agent, note=summary, result=outcome, commit=commit, **left)
            verify.sum_up(draft)

        reported = checkout.amend(card.id, edit, by=agent) or card
    for path in left_out:
        log.warning(
            "%s", say("{file} was left out: it held uncommitted work before this task began", file=path)
        )
    if _coordinates(checkout):
        with contextlib.suppress(GitError):  # the report stands, and a round will verify it
            reported = reconcile.reconcile(checkout).get(card.id)
    _close(checkout, card, agent, reported)
    return reported, left_out


def _note_failed_push(checkout: Checkout, card: Card, agent: str, error: GitError) -> Refusal:
    """The claim stands, so that the agent can try again. If it does not, the task goes to review."""
    with contextlib.suppress(GitError):
        checkout.amend(
            card.id, lambda draft, _: draft.log("push_failed", agent=agent, note=str(error)), by=agent
        )
    return Refusal(
        say(
            "The work is committed but not pushed, so it is not done. {why}. Then report again",
            why=str(error),
        )
    )


def block(checkout: Checkout, task_id: str, reason: str, *, agent: str = "") -> Card:
    def stop(draft: Draft, name: str) -> None:
        draft.set_status(CardStatus.BLOCKED)
        draft.set_result(error=reason)
        draft.log("blocked", agent=name, note=reason)

    return _give_up(checkout, task_id, agent, reason, stop)


def decline(checkout: Checkout, task_id: str, reason: str, *, agent: str = "") -> Card:
    def stop(draft: Draft, name: str) -> None:
        draft.set_status(CardStatus.PENDING)
        draft.log("declined", agent=name, note=reason)

    return _give_up(checkout, task_id, agent, reason, stop)


def _give_up(
    checkout: Checkout, task_id: str, agent: str, reason: str, stop: Callable[[Draft, str], None]
) -> Card:
    if not reason.strip():
        raise Refusal(say("The reason is empty: say what stands in the way, and what would help"))
    card = checkout.board().get(task_id)
    agent = _executor(checkout, card, agent, started=False)

    def edit(draft: Draft, board: Board) -> None:
        _executor(checkout, draft.original, agent, started=False)
        draft.adopt = draft.original.status == CardStatus.IN_PROGRESS
        stop(draft, agent)

    stopped = checkout.amend(card.id, edit, by=agent) or card
    _close(checkout, card, agent, stopped)
    if _coordinates(checkout):
        notices.tell_of_standstills(checkout)
    return stopped


def _executor(checkout: Checkout, card: Card, agent: str, *, started: bool = True) -> str:
    """The agent that is reporting, if it has the right to."""
    env, audit_log = checkout.settings.env, card.audit_log
    own = running.dispatched(checkout)
    if own and fields.id_key(own) != card.key:
        raise Refusal(say("This agent was given task {own}, and cannot report for {id}", own=own, id=card.id))
    agent = agent or env.get(running.AGENT_VARIABLE, "")
    if not agent:
        if len(card.agents) != 1 or any(not held.get("pull") for held in audit_log.claims.values()):
            raise Refusal(say("Only its executor reports on task {id}: name it with --agent", id=card.id))
        agent = card.agents[0]
    name = next((name for name in card.agents if name.casefold() == agent.casefold()), None)
    if not name or checkout.rules.coordinates(name):
        raise Refusal(
            say("{agent} is not the executor of task {id}, and cannot report for it", agent=agent, id=card.id)
        )
    held = audit_log.held_by(name)
    # With no attempt on record, the agent has overwritten `audit`.
    if (
        own
        and audit_log.attempts
        and held.get("attempt") != env.get("TASKWARDEN_TASK", held.get("attempt", ""))
    ):
        raise Refusal(
            say(
                "Task {id} is {status}, and no longer held by this attempt",
                id=card.id,
                status=label(card.status),
            )
        )
    if card.status == CardStatus.IN_PROGRESS or (
        card.status == CardStatus.COMPLETED and (held or own) and not audit_log.verified
    ):
        return name
    if card.status in (CardStatus.PENDING, CardStatus.RETRY):
        if not started:
            return name
        raise Refusal(
            say("Task {id} has not been started: first run `taskwarden team claim {id}`", id=card.id)
        )
    raise Refusal(
        say("Task {id} is {status}, so there is nothing to report", id=card.id, status=label(card.status))
    )


def _close(checkout: Checkout, card: Card, agent: str, reported: Card) -> None:
    held = card.audit_log.held_by(agent)
    if held.get("pull"):
        Baseline(checkout, card, agent).end()
        running.close_attempt(checkout, held, reported, running.Ending())
