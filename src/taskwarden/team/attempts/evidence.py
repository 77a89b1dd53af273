"""What git shows of a task's work: who did it, and whether it is on the shared branch."""

import fnmatch
import posixpath
import re
from typing import NamedTuple

from taskwarden.config.team_folders import FOLDER
from taskwarden.messages.words import joined, say
from taskwarden.team.attempts.baseline import Baseline
from taskwarden.team.attempts.worktrees import worktrees_of
from taskwarden.team.checkout import Checkout, signers
from taskwarden.team.layout import STATUS_LINE
from taskwarden.team.queue import fields
from taskwarden.team.queue.audit_log import is_sealed
from taskwarden.team.queue.card import TASKS, Card
from taskwarden.team.queue.fields import CardStatus, text


class Leftovers(NamedTuple):
    """Work that is not pushed."""

    files: list[str]
    folders: list[str]

    def __str__(self) -> str:
        if not self.files:
            return ""
        files = ", ".join(self.files[:10]) + ", …" * (len(self.files) > 10)
        return say("Not pushed: {files} (in {folders})", files=files, folders=", ".join(self.folders))


def doubt_about(checkout: Checkout, card: Card) -> str | None:
    """The first reason not to believe that a card is completed."""
    doubt = _no_executor(checkout, card) or _unpushed(checkout, card)
    if doubt or card.outcome in ("failed", "skipped"):
        return doubt
    if not (card.summary or card.output_docs or _shows_work(checkout, card)):
        return say("marked completed, with neither work nor a summary behind it")
    return missing_output(checkout, card)


def leftovers(checkout: Checkout, card: Card) -> Leftovers:
    """Of all its assignees, as far as this machine can see."""
    repo, trees = checkout.repo, worktrees_of(checkout, card)
    files = {path for tree in trees for path in tree.unpushed()}
    for baseline in (Baseline(checkout, card, agent) for agent in card.agents):
        if baseline.exists():
            files |= {*baseline.own_files(), *repo.files_in(baseline.own_commits())}
            files -= set(baseline.swept_up())
    if not card.audit_log.attempts:  # it was done by hand, if at all
        files |= repo.files_in(_signed_commits(checkout, card, f"{repo.tip()}..HEAD"))
    for report in card.audit_log.reports.values():
        files.update(map(str, fields.entries(report.get("left_out") if report.get("nothing_else") else None)))
    folders = [str(tree.top) for tree in trees] or [str(repo.top)]
    return Leftovers(sorted(path for path in files if _is_work(checkout, path)), folders)


def still_missing(checkout: Checkout, card: Card) -> str | None:
    """Of a card in review: what of its work is not on the shared branch, wherever that was left."""
    review = next((one for one in reversed(card.sealed_entries) if one["action"] == "needs_review"), {})
    repo, tip = checkout.repo, checkout.repo.tip()
    if card.audit_log.claims or card.audit_log.reports or "base" not in review:
        return str(leftovers(checkout, card)) or missing_output(checkout, card)
    base = repo.resolve(text(review["base"]))
    arrived = set(repo.changed(base, tip)) if base and tip else set()
    files = [path for path in map(str, fields.entries(review.get("unpushed"))) if path not in arrived]
    if review.get("host") == checkout.identity:  # where it can be seen that a file has been given up
        here = repo.dirty() | repo.files_in(repo.outgoing(tip)) | set(leftovers(checkout, card).files)
        files = [path for path in files if path in here]
    folders = list(map(str, fields.entries(review.get("kept_in"))))
    only_ignored = not any(tree.commits() for tree in worktrees_of(checkout, card)) and ignored(
        checkout, card
    )
    return str(Leftovers(files, folders)) or missing_output(checkout, card) or only_ignored or None


def ignored(checkout: Checkout, card: Card) -> str:
    """What its agents made that no commit can hold, and where that goes when the task is finished."""
    found = ((tree, tree.ignored()) for tree in worktrees_of(checkout, card))
    return joined(
        ". ",
        (
            say(
                "Not pushed, since git ignores it: {files} (kept in {folder} once the task is finished)",
                files=", ".join(files[:10]),
                folder=tree.kept,
            )
            for tree, files in found
            if files
        ),
    )


def _is_work(checkout: Checkout, path: str) -> bool:
    folder = checkout.committer.prefix + FOLDER
    is_card = path.startswith(f"{folder}/") and path.endswith(".json")
    return not is_card and not path.startswith(f"{folder}/scratch/")


def _shows_work(checkout: Checkout, card: Card) -> bool:
    """Others commit meanwhile too, so only commits that bear an assignee's name count, or its worktree's."""
    repo, path = checkout.repo, checkout.committer.prefix + card.path
    changes = (repo.ask("log", "-2", *STATUS_LINE, "--format=%H", "--", path) or "").split()
    commits = changes[:1] + [commit for tree in worktrees_of(checkout, card) for commit in tree.commits()]
    if len(changes) == 2:
        commits += _signed_commits(checkout, card, f"{changes[1]}..{changes[0]}")
    baselines = (Baseline(checkout, card, agent) for agent in card.agents)
    return any(_is_work(checkout, path) for path in repo.files_in(commits)) or any(
        baseline.has_commits(()) for baseline in baselines
    )


def _signed_commits(checkout: Checkout, card: Card, span: str) -> list[str]:
    names = set(map(str.casefold, card.agents))
    listed = checkout.repo.ask("log", "--no-merges", "--format=%H%x01%an%x01%s", span, "--") or ""
    entries = (entry.split("\x01", 2) for entry in listed.split("\n") if entry)
    return [commit for commit, author, subject in entries if names & signers(author, subject)]


def _no_executor(checkout: Checkout, card: Card) -> str | None:
    silent = card.unreported()
    if card.agents and (not silent or _reported_by_hand(checkout, card, silent)):
        return None
    return say(
        "marked completed with no executor behind it (no report from {agents})",
        agents="+".join(silent) or say("any agent"),
    )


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
    for report in card.audit_log.reports.values():
        if report.get("nothing_else"):
            files = ", ".join(map(str, fields.entries(report.get("left_out"))))
            return say(
                "the work is not pushed: it lies in {files}, which held someone else's uncommitted work",
                files=files,
            )
        commit = text(report.get("commit"))
        if commit and not (tip and (known := repo.resolve(commit)) and _arrived(checkout, known, tip)):
            return say("the work is not pushed (commit {commit})", commit=commit[:8])
    if (shared := checkout.shared_copy(card)) and shared.status == CardStatus.COMPLETED:
        return None
    if repo.trunk().remote:
        return say("marked completed, but that is not pushed")
    return say("marked completed, but that is not committed")


def _arrived(checkout: Checkout, commit: str, tip: str) -> bool:
    """As it is, or rebased."""
    return (
        checkout.repo.contains(tip, commit)
        or (checkout.repo.ask("cherry", tip, commit, f"{commit}^") or "")[:1] == "-"
    )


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
            if any(path.startswith(one) for tree in worktrees_of(checkout, card) for one in tree.ignored()):
                return say("output {file} cannot be pushed, since git ignores it", file=doc)
            if (checkout.repo.top / path).exists():
                return say("output {file} was never committed", file=doc)
            return say("output {file} is missing", file=doc)
        if path in left_out:
            return say(
                "output {file} was left uncommitted: it held someone else's uncommitted work", file=doc
            )
    return None
