"""What becomes of a claim when its attempt is over, and whether a completion is real.

Nothing here marks a task completed. It can only confirm an executor's report, or refuse to.
"""

import contextlib
import fnmatch
import posixpath
import re

from taskwarden.team.attempts import running
from taskwarden.team.attempts.baseline import Baseline
from taskwarden.team.attempts.running import Ending
from taskwarden.team.checkout import Checkout
from taskwarden.team.layout import STATUS_LINE
from taskwarden.team.people import notices
from taskwarden.team.people.questions import standstill
from taskwarden.team.people.wording import Concern
from taskwarden.team.queue import fields
from taskwarden.team.queue.audit_log import is_sealed
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import FOLDER, TASKS, Card, read_card
from taskwarden.team.queue.draft import Draft
from taskwarden.team.queue.fields import CardStatus, text

# A limit that never lifts is an account that needs a person.
MAX_THROTTLES = 10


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
        _take_edited_report(checkout, draft, agent, ending)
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
        draft.set_result(error=_sentences(copy.error, ending.whereabouts))
        draft.log("blocked", agent=agent, note=copy.error)
    elif copy.status == CardStatus.COMPLETED or key in copy.audit_log.reports:
        _doubt(draft, _sentences("marked completed, but that is not pushed", ending.whereabouts))
    elif cause := copy.audit_log.claims.get(key, {}).get("unpushed"):
        _doubt(draft, _sentences("the work is not pushed", text(cause), ending.whereabouts))
    elif copy.status == CardStatus.PENDING and last.get("action") == "declined":
        draft.set_status(CardStatus.PENDING)
        draft.log("declined", agent=agent, note=text(last.get("note") or last.get("reason")))
    elif ending.failure:
        _retry(checkout, draft, agent, ending)
    else:
        silence = f"{agent} exited 0 without reporting"
        _doubt(draft, _sentences(silence, ending.whereabouts, ending.last_words))


def _take_edited_report(checkout: Checkout, draft: Draft, agent: str, ending: Ending) -> None:
    card = draft.card
    baseline, scratch = Baseline(checkout, card, agent), f"{checkout.committer.prefix}{FOLDER}/scratch/"
    files = (
        [path for path in baseline.own_files() if not path.startswith(scratch)] if baseline.exists() else []
    )
    if ending.left_in:
        _doubt(draft, _sentences("marked completed, but not all the work is pushed", ending.whereabouts))
    elif files:
        _doubt(draft, f"marked completed, but work is not committed: {', '.join(files[:10])}")
    elif doubt := _unpushed(checkout, card) or _own_commits_left(baseline):
        _doubt(draft, doubt)
    else:
        outcome = "failed" if card.failed else text(card.result.get("status")).lower()
        draft.log("done", agent=agent, note=card.summary, result=outcome, via="file")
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
    notes = (f"{one['agent']}: " * (len(reports) > 1) + text(one.get("note")) for one in reports)
    worst = next(
        (name for name in ("failed", "partial", "success", "skipped") if name in outcomes), "success"
    )
    draft.set_status(CardStatus.COMPLETED)
    draft.set_result(status=worst, summary="; ".join(notes), error=None)


def _retry(checkout: Checkout, draft: Draft, agent: str, ending: Ending) -> None:
    audit_log, cause = draft.card.audit_log, _sentences(ending.failure, ending.whereabouts, ending.last_words)
    limited = ending.resets_at is not None
    count, cap = (
        (audit_log.throttles + 1, MAX_THROTTLES)
        if limited
        else (audit_log.failures + 1, checkout.rules.max_attempts)
    )
    if ending.cancelled or (count >= cap and not ending.interrupted):
        cause = cause if ending.cancelled else f"gave up after {count} attempt{'s' * (count > 1)}: {cause}"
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


def _doubt(draft: Draft, reason: str) -> None:
    draft.set_status(CardStatus.NEEDS_REVIEW)
    draft.set_result(error=reason)
    draft.log("needs_review", note=reason)


def _sentences(*parts: str) -> str:
    return ". ".join(filter(None, parts))


def verify(checkout: Checkout, card: Card) -> None:
    """Confirm a card that says completed, or send it to review."""
    # The check may be slow, so it runs before the change is drafted, and holds no lock.
    failed_check = None if card.failed or doubt_about(checkout, card) else running.run_check(checkout, card)

    def edit(draft: Draft, board: Board) -> None:
        now = draft.original
        if (
            now.status != CardStatus.COMPLETED
            or now.audit_log.verified
            or now.audit_log.attempts != card.audit_log.attempts
        ):
            return
        if doubt := doubt_about(checkout, now) or failed_check:
            _doubt(draft, doubt)
        else:
            draft.log("verified")
        notices.add_notice(checkout, draft, *standstill(draft.card) or (Concern.COMPLETED, _summary(now)))

    if verdict := checkout.amend(card.id, edit):
        notices.send(checkout, [verdict])
        if verdict.status == CardStatus.COMPLETED:
            Baseline(checkout, verdict, "").forget()


def _summary(card: Card) -> str:
    left_out = [
        path for report in card.audit_log.reports.values() for path in fields.entries(report.get("left_out"))
    ]
    return _sentences(card.summary, "Left out: " + ", ".join(map(str, left_out)) if left_out else "")


def doubt_about(checkout: Checkout, card: Card) -> str | None:
    """The first reason not to believe that a card is completed."""
    return (
        _no_executor(checkout, card)
        or _unpushed(checkout, card)
        or (None if card.failed else missing_output(checkout, card))
    )


def _no_executor(checkout: Checkout, card: Card) -> str | None:
    silent = card.unreported()
    if card.agents and (not silent or _reported_by_hand(checkout, card, silent)):
        return None
    return f"marked completed with no executor behind it (no report from {'+'.join(silent) or 'any agent'})"


def _reported_by_hand(checkout: Checkout, card: Card, agents: list[str]) -> bool:
    """An agent that needs no taskwarden signs the audit, and commits this one status under its own name."""
    typed = (fields.named(entry) or {"text": entry} for entry in card.audit if not is_sealed(card.key, entry))
    signed = " ".join(text(value) for entry in typed for value in entry.values())
    if any(not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", signed, re.I | re.A) for name in agents):
        return False
    repo, prefix = checkout.repo, checkout.committer.prefix
    last = repo.ask("log", "-1", *STATUS_LINE, "--format=%H %s", "--", prefix + card.path) or ""
    commit, _, subject = last.partition(" ")
    authors = subject.partition(" ")[0].casefold().split("+")
    if checkout.rules.coordinator.casefold() in authors or not set(authors) & set(
        map(str.casefold, card.agents)
    ):
        return False
    changed = repo.names(
        "diff-tree", "-r", *STATUS_LINE, "--diff-filter=M", "--name-only", "--no-commit-id", commit
    )
    return [path for path in changed if path.startswith(f"{prefix}{TASKS}/")] == [prefix + card.path]


def _unpushed(checkout: Checkout, card: Card) -> str | None:
    repo, tip = checkout.repo, checkout.repo.tip()
    where = "pushed" if repo.trunk().remote else "committed"
    for report in card.audit_log.reports.values():
        if report.get("nothing_else"):
            files = ", ".join(map(str, fields.entries(report.get("left_out"))))
            return f"the work is not {where}: it lies in {files}, which held someone else's uncommitted work"
        commit = text(report.get("commit"))
        if commit and not (tip and (known := repo.resolve(commit)) and _arrived(checkout, known, tip)):
            return f"the work is not {where} (commit {commit[:8]})"
    with contextlib.suppress(ValueError):
        shared = repo.content(tip, checkout.committer.prefix + card.path)
        if shared and read_card(card.path, shared, checkout.zone).status == CardStatus.COMPLETED:
            return None
    return f"marked completed here, but that is not {where}"


def _arrived(checkout: Checkout, commit: str, tip: str) -> bool:
    """As it is, or rebased."""
    return (
        checkout.repo.contains(tip, commit)
        or (checkout.repo.ask("cherry", tip, commit, f"{commit}^") or "")[:1] == "-"
    )


def _own_commits_left(baseline: Baseline) -> str | None:
    commits = baseline.own_commits() if baseline.exists() else []
    return f"the work is not pushed (commit {commits[-1][:8]})" if commits else None


def missing_output(checkout: Checkout, card: Card) -> str | None:
    if not card.output_docs:
        return None
    tip, prefix = checkout.repo.tip(), checkout.committer.prefix
    shared = checkout.repo.names("ls-tree", "-r", "-t", "--name-only", tip) if tip else []
    left_out = {
        str(path) for one in card.audit_log.reports.values() for path in fields.entries(one.get("left_out"))
    }
    for doc in card.output_docs:
        path = posixpath.normpath(prefix + doc.replace("\\", "/"))
        if path not in shared and not fnmatch.filter(shared, path):
            return f"output {doc} " + (
                "was never committed" if (checkout.repo.top / path).exists() else "is missing"
            )
        if path in left_out:
            return f"output {doc} was left uncommitted: it held someone else's uncommitted work"
    return None
