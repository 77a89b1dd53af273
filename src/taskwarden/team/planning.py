"""The one plan that `team plan`, `team list`, the dashboard and a round all go by.

The task files give the order. This adds what holds a task here and now: git, the agents, limits and budgets.
"""

import contextlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from taskwarden.config.team import TeamSettings
from taskwarden.core.task import Process
from taskwarden.messages.words import say
from taskwarden.system.files import write_atomic
from taskwarden.team.attempts import pacing
from taskwarden.team.attempts.baseline import Baseline
from taskwarden.team.checkout import Checkout
from taskwarden.team.git.commits import uncommitted
from taskwarden.team.git.program import GitError
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import TASKS, Card
from taskwarden.team.queue.labels import to_the_minute
from taskwarden.team.queue.order import TeamPlan, make_plan
from taskwarden.text.fingerprint import fingerprint
from taskwarden.warden import Warden


def plan_folder(root: Path, warden: Warden) -> TeamPlan:
    """Changes nothing, and does not pull. Task files outside git still have an order."""
    try:
        checkout = Checkout(root, warden)
    except GitError as error:
        board = Board(root, warden.settings.zone, warden.settings.section(TeamSettings).baselines)
        plan = make_plan(board, warden.now(), None, lambda card: [] if card.agents else [nobody_assigned()])
        plan.notice = str(error)
        return plan
    return plan_checkout(checkout, checkout.board(), _levels_of_running_round(checkout))


def plan_checkout(checkout: Checkout, board: Board, floors: Mapping[str, int] | None = None) -> TeamPlan:
    repo, prefix, trouble = checkout.repo, checkout.committer.prefix, ""
    try:
        repo.require_team_branch()
    except GitError as error:
        trouble = str(error)
    edited = repo.edited(prefix + TASKS) if repo.head() else set()
    # A home with no agents only looks on, and cannot know who exists.
    staffed = bool(checkout.rules.agents)
    noted = staffed and any(repo.state.glob("baseline-*"))
    obstacle = cache(lambda agent: agent_obstacle(checkout, agent) if staffed else None)

    def holds(card: Card) -> list[str]:
        if trouble:
            return [trouble]
        reasons = [uncommitted(card.path) if prefix + card.path in edited else None]
        if agents := card.agents or (staffed and _taker(checkout, card)):
            reasons += map(obstacle, agents)
            reasons.append(stranded_work(checkout, card) if noted else None)
        else:
            reasons.append(nobody_assigned())
        return list(dict.fromkeys(filter(None, reasons)))

    plan = make_plan(board, checkout.clock(), floors, holds)
    plan.notice = trouble
    if not (trouble or staffed):
        plan.notice = say(
            "No round can start an agent here: name them under [team.agents] in {file}",
            file=checkout.settings.file,
        )
    return plan


def nobody_assigned() -> str:
    return say("nobody is assigned")


def agent_obstacle(checkout: Checkout, agent: str) -> str | None:
    """Why this agent can take no task now. One that pulls its work is not ours to hold."""
    from taskwarden.team.attempts import launch, spending

    member = checkout.rules.member(agent)
    if member and member.kind == "pull":
        return launch.unknown(checkout, agent)
    if cause := launch.obstacle(checkout, agent):
        return cause
    if (resume := pacing.paused_until(checkout)) > checkout.clock():
        return say("paused by a rate limit until {time}", time=to_the_minute(resume, checkout.zone))
    return spending.hold(checkout, agent)


def stranded_work(checkout: Checkout, card: Card) -> str | None:
    """What an attempt without a worktree has left in the checkout. The next one would not see it."""
    if not checkout.rules.isolates:
        return None
    started = (name for name in card.agents if (one := checkout.rules.member(name)) and one.kind != "pull")
    files = [path for name in started for path in Baseline(checkout, card, name).left_behind()]
    if not files:
        return None
    return say(
        "an earlier attempt at {id} left {files} in {folder}: commit and push that, or take it away",
        id=card.id,
        files=", ".join(files[:10]),
        folder=checkout.repo.top,
    )


def _taker(checkout: Checkout, card: Card) -> tuple[str, ...]:
    """Whom a round would give a card that has no agent."""
    from taskwarden.team.attempts import roster

    name = roster.stand_in(checkout, card)
    return (name,) if name else ()


def share_levels(checkout: Checkout, round_process: Process, levels: Mapping[str, int]) -> None:
    """Let others see the order that a round keeps to, for as long as it runs."""
    write_atomic(_levels_file(checkout), json.dumps([round_process, levels]))


def forget_levels(checkout: Checkout) -> None:
    _levels_file(checkout).unlink(missing_ok=True)


def _levels_of_running_round(checkout: Checkout) -> dict[str, int]:
    with contextlib.suppress(OSError, ValueError):
        process, levels = json.loads(_levels_file(checkout).read_bytes())
        from taskwarden.system.processes import alive

        return dict(levels) if alive(Process(*process)) else {}
    return {}


def _levels_file(checkout: Checkout) -> Path:
    return checkout.repo.state / f"order-{fingerprint(str(checkout.root))}"
