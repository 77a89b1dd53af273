"""Committing and pushing an agent's work: all of it, nothing else, and no secret."""

from collections.abc import Collection

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import joined, say
from taskwarden.team.attempts.baseline import Baseline
from taskwarden.team.checkout import Checkout
from taskwarden.team.git.leaks import holds_secret, leaking_files
from taskwarden.team.git.repo import PUSH_TRIES, keeps_changing
from taskwarden.team.queue.card import Card


def commit_work(checkout: Checkout, baseline: Baseline, card: Card, message: str) -> bool:
    repo, files = checkout.repo, baseline.own_files()
    repo.branch()
    _refuse_secrets(checkout, baseline, [*files, checkout.committer.prefix + card.path])
    if not files:
        return False
    repo.add(files)
    if staged := set(files).intersection(repo.names("diff", "--cached", "--name-only", "--no-renames")):
        repo.commit_only(staged, message)
    return bool(staged)


def _refuse_secrets(checkout: Checkout, baseline: Baseline, files: list[str]) -> None:
    repo = checkout.repo
    patch = ("-c", "core.quotePath=false", "diff-tree", "--root", "-p", "--text", "-U0", "-M")
    with repo.side_index(head := repo.head()) as env:
        repo.add(files, env)
        tree = repo.run("write-tree", env=env)
    preview = repo.run("commit-tree", tree, *(("-p", head) if head else ()), stdin=b"preview")
    for commit in (*baseline.own_commits(), preview):
        leaks = leaking_files(repo.raw(*patch, commit), checkout.rules.secrets_allowed_in)
        if holds_secret(repo.run("log", "-1", "--format=%B", commit)):
            leaks.append(say("a commit's message"))
        if leaks:
            found = joined(", ", leaks)
            if commit == preview:
                raise Refusal(say("Nothing was pushed: {found} holds a secret. First remove it", found=found))
            why = say(
                "Nothing was pushed: {found} holds a secret. First rewrite commit {commit} without it",
                found=found,
                commit=commit[:8],
            )
            raise Refusal(why)


def push_work(checkout: Checkout, baseline: Baseline, swept_up: Collection[str]) -> str | None:
    """Push the agent's own commits, less a person's files that they swept up. Returns the last of them."""
    repo = checkout.repo
    for _ in range(PUSH_TRIES):
        tip = repo.fetch()
        commits = baseline.own_commits()
        if not commits:
            return repo.head() if repo.contains(tip, repo.head()) else None
        commit = repo.replay(commits, tip, swept_up) if tip else commits[-1]
        if repo.push(commit, tip):
            return commit
    raise keeps_changing()
