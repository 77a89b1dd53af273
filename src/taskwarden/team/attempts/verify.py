"""What becomes of a claim when its attempt is over, and whether a completion is real.

Nothing here marks a task completed. It can only confirm an executor's report, or refuse to.
"""

from dataclasses import replace

from taskwarden.messages.words import joined, say
from taskwarden.team.attempts import evidence, running
from taskwarden.team.attempts.baseline import Baseline
from taskwarden.team.attempts.running import Ending
from taskwarden.team.checkout import Checkout
from taskwarden.team.people import notices
from taskwarden.team.people.wording import Concern, standstill
from taskwarden.team.queue import fields
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import WAITING, Card
from taskwarden.team.queue.draft import Draft
from taskwarden.team.queue.fields import CardStatus, text

# A limit that never lifts is an account that needs a person.
MAX_THROTTLES = 10
_MOST_LISTED = 50


def conclude(checkout: Checkout, claimed: Card, agent: str, ending: Ending) -> None:
    """Close a claim that its executor did not close with `done`, `block` or `decline`."""
    key = agent.casefold()
    attempt = claimed.audit_log.claims[key].get("attempt")

    def edit(draft: Draft, board: Board) -> None:
        card = draft.original
        if all(entry.get("attempt") != attempt for entry in card.sealed_entries):  # `audit` was overwritten
            own = [entry for entry in card.audit if entry not in claimed.audit]
            draft.set("audit", [*claimed.audit, *own])
            card = draft.card
        if card.audit_log.claims.get(key, {}).get("attempt") != attempt:
            return
        if key not in map(str.casefold, card.agents) and card.status in (*WAITING, CardStatus.IN_PROGRESS):
            draft.set_status(CardStatus.PENDING)  # someone has given it to another, by hand
            draft.log("reassigned", was=agent)
            return
        # The file was clean when it was claimed here, so its edits are the attempt's.
        tracked = checkout.repo.content("HEAD", checkout.committer.prefix + card.path) is not None
        draft.adopt = tracked and Baseline(checkout, card, agent).exists()
        _judge(checkout, draft, agent, ending)
        if found := standstill(draft.card):
            notices.add_notice(checkout, draft, *found)

    notices.send(checkout, filter(None, [checkout.amend(claimed.id, edit)]))


def _judge(checkout: Checkout, draft: Draft, agent: str, ending: Ending) -> None:
    card, key = draft.card, agent.casefold()
    # In a worktree, the agent's own copy may say more than it has pushed.
    copy = ending.copy or card
    last = fields.named(copy.audit[-1] if copy.audit else None)
    if card.status == CardStatus.COMPLETED:
        _take_edited_report(checkout, draft, agent)
    elif card.status in (
        CardStatus.BLOCKED,
        CardStatus.FAILED,
        CardStatus.NEEDS_REVIEW,
        CardStatus.CANCELLED,
    ):
        draft.log(
            "blocked" if card.status == CardStatus.FAILED else card.status, agent=agent, note=card.error
        )
    elif copy.status == CardStatus.BLOCKED:
        draft.set_status(CardStatus.BLOCKED)
        draft.set_result(error=copy.error)
        draft.log("blocked", agent=agent, note=copy.error)
    elif copy.status == CardStatus.COMPLETED or key in copy.audit_log.reports:
        _doubt(checkout, draft, say("marked completed, but that is not pushed"))
    elif cause := copy.audit_log.claims.get(key, {}).get("unpushed"):
        _doubt(checkout, draft, say("the work is not pushed"), text(cause))
    elif copy.status == CardStatus.PENDING and last.get("action") == "declined":
        draft.set_status(CardStatus.PENDING)
        draft.log("declined", agent=agent, note=text(last.get("note") or last.get("reason")))
    elif ending.failure:
        _retry(checkout, draft, agent, ending)
    else:
        _doubt(checkout, draft, running.unreported(agent), ending.last_words)


def _take_edited_report(checkout: Checkout, draft: Draft, agent: str) -> None:
    card = draft.card
    if evidence.leftovers(checkout, replace(card, agents=(agent,))).files:
        _doubt(checkout, draft, say("marked completed, but some of the work is not pushed"))
    else:
        draft.log("done", agent=agent, note=card.summary, result=card.outcome, via="file")
        if len(card.agents) > 1:
            sum_up(draft)


def sum_up(draft: Draft) -> None:
    """Give the card the status and result that its reports add up to."""
    card = draft.card
    if card.unreported():
        draft.set_status(CardStatus.IN_PROGRESS)
        return
    reports = list(card.audit_log.reports.values())
    outcomes = {text(report.get("result")) for report in reports}
    notes = (f"{one['agent']}: " * (len(reports) > 1) + text(one["note"]) for one in reports if "note" in one)
    worst = next(
        (name for name in ("failed", "partial", "success", "skipped") if name in outcomes), "success"
    )
    draft.set_status(CardStatus.COMPLETED)
    draft.set_result(status=worst, summary="; ".join(notes), error=None)


def _retry(checkout: Checkout, draft: Draft, agent: str, ending: Ending) -> None:
    audit_log, cause = draft.card.audit_log, _sentences(ending.failure, ending.last_words)
    limited = ending.resets_at is not None
    count, cap = (
        (audit_log.throttles + 1, MAX_THROTTLES)
        if limited
        else (audit_log.failures + 1, checkout.rules.max_attempts)
    )
    if ending.cancelled or (count >= cap and not ending.interrupted):
        if not ending.cancelled:
            cause = say(
                "gave up after {n} attempt: {why}|gave up after {n} attempts: {why}", n=count, why=cause
            )
        cause = _sentences(cause, str(evidence.leftovers(checkout, draft.card)))
        draft.set_status(CardStatus.BLOCKED)
        draft.set_result(status="failed", error=cause)
        draft.log("blocked", agent=agent, note=cause, gave_up=not ending.cancelled)
        return
    if len(audit_log.claims) == 1:  # else a partner is still at work, and the card stays in progress
        draft.set_status(CardStatus.RETRY, ending.resets_at or draft.original.next_retry or draft.now)
    draft.set_result(error=cause)
    draft.log(
        "rate_limited" if limited else "released" if ending.interrupted else "retry", agent=agent, note=cause
    )


def _doubt(checkout: Checkout, draft: Draft, *reasons: str) -> None:
    """The entry lists what is not pushed, so that no clone accepts the task without it."""
    left = evidence.leftovers(checkout, draft.card)
    reason = _sentences(*reasons, str(left))
    draft.set_status(CardStatus.NEEDS_REVIEW)
    draft.set_result(error=reason)
    kept = {"unpushed": left.files[:_MOST_LISTED], "kept_in": left.folders, "host": checkout.identity}
    draft.log("needs_review", note=reason, base=checkout.repo.tip(), **kept if left.files else {})


def _sentences(*parts: str) -> str:
    return joined(". ", parts)


def verify(checkout: Checkout, card: Card) -> Card:
    """Confirm a card that says completed, or send it to review. Returns it as it then stands."""
    # The check may be slow, so it runs before the change is drafted, and holds no lock.
    failed_check = None
    if (
        checkout.rules.check
        and card.outcome not in ("failed", "skipped")
        and not evidence.doubt_about(checkout, card)
    ):
        failed_check = running.run_check(checkout, card)

    def edit(draft: Draft, board: Board) -> None:
        now = draft.original
        if (
            now.status != CardStatus.COMPLETED
            or now.audit_log.verified
            or now.audit_log.attempts != card.audit_log.attempts
        ):
            return
        if doubt := evidence.doubt_about(checkout, now) or failed_check:
            _doubt(checkout, draft, doubt)
        else:
            draft.log("verified")
        notices.add_notice(
            checkout, draft, *standstill(draft.card) or (Concern.COMPLETED, _summary(checkout, board, now))
        )

    if verdict := checkout.amend(card.id, edit):
        notices.send(checkout, [verdict])
        if verdict.status == CardStatus.COMPLETED:
            Baseline(checkout, verdict, "").forget()
    return verdict or card


def _summary(checkout: Checkout, board: Board, card: Card) -> str:
    reports, notes = card.audit_log.reports.values(), [card.summary, evidence.ignored(checkout, card)]
    if left_out := [str(path) for report in reports for path in fields.entries(report.get("left_out"))]:
        notes.append(say("Left out: {files}", files=", ".join(left_out)))
    waiting = (one for one in board.cards.values() if one.status in WAITING and card.outcome == "skipped")
    if held := [one.id for one in waiting if card in map(board.find, one.depends_on)]:
        notes.append(say("It was skipped, so these cannot start: {ids}", ids=", ".join(held)))
    return _sentences(*notes)
