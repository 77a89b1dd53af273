"""Whether a member of the team can be started, and with which command."""

import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from taskwarden.agents.launcher import Launch, LaunchRequest
from taskwarden.config.team import Member
from taskwarden.core.errors import AsRefusal, Refusal
from taskwarden.messages.words import say
from taskwarden.team.attempts import roster
from taskwarden.team.checkout import Checkout


def unknown(checkout: Checkout, agent: str) -> str | None:
    if checkout.rules.coordinates(agent):
        return say("{agent} is the coordinator, which schedules tasks and never executes them", agent=agent)
    if checkout.rules.member(agent):
        return None
    return say("{agent} is not under [team.agents] in {file}", agent=agent, file=checkout.settings.file)


def obstacle(checkout: Checkout, agent: str) -> str | None:
    """Why a round cannot start this agent."""
    try:
        launch(checkout, agent, "")
        roster.soul(checkout, agent)
    except Refusal as error:
        return str(error)
    return None


def launch(checkout: Checkout, agent: str, attempt: str, git_dir: Path | None = None) -> Launch:
    """`git_dir` is that of the attempt's worktree."""
    if cause := unknown(checkout, agent):
        raise Refusal(cause)
    member = checkout.rules.member(agent) or Member()
    if member.kind == "pull":
        raise Refusal(say("{agent} takes its own work, with `taskwarden team claim`", agent=agent))
    timeout = member.timeout or checkout.rules.timeout
    git_dirs = tuple(dict.fromkeys((checkout.repo.common, git_dir or checkout.repo.private)))
    request = LaunchRequest(checkout.settings, agent, member, attempt, checkout.root, git_dirs, timeout)
    with AsRefusal(say("{agent} cannot be started", agent=agent)):
        return roster.launcher_of(checkout, agent).launch(request)


def how_to_report(checkout: Checkout, agent: str, root: Path, variables: Mapping[str, str]) -> str:
    """An agent that has neither our folder nor our environment is told both."""
    if roster.launcher_of(checkout, agent).inherits_environment:
        return "taskwarden team"
    settings = (f"{name}={shlex.quote(value)}" for name, value in variables.items())
    return " ".join([*settings, shlex.join([sys.executable, "-m", "taskwarden", "team", "-C", str(root)])])
