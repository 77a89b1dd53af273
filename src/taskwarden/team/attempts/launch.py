"""The command that starts an agent. It comes from the user's own settings, never from a task file."""

import os
import shlex
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from shutil import which
from typing import NamedTuple

from taskwarden.agents.openclaw.client import Installation
from taskwarden.agents.openclaw.config import installation
from taskwarden.config.team import HOUR, Member
from taskwarden.core.errors import Refusal
from taskwarden.team.attempts import roster
from taskwarden.team.checkout import Checkout

_PROGRAMS = {"claude-code": "claude", "codex": "codex"}
_REPORTS = ",".join(f"Bash(taskwarden team {verb}:*)" for verb in ("done", "block", "decline"))


class Launch(NamedTuple):
    command: list[str]
    env: Mapping[str, str]
    timeout: float | None  # of silence


def unknown(checkout: Checkout, agent: str) -> str | None:
    if checkout.rules.coordinates(agent):
        return f"{agent} is the coordinator, which schedules tasks and never executes them"
    return (
        None
        if checkout.rules.member(agent)
        else f"{agent} is not under [team.agents] in {checkout.settings.file}"
    )


def obstacle(checkout: Checkout, agent: str) -> str | None:
    """Why a round cannot start this agent."""
    try:
        launch(checkout, agent, "")
        roster.soul(checkout, agent)
    except Refusal as error:
        return str(error)
    return None


def launch(checkout: Checkout, agent: str, attempt: str) -> Launch:
    if cause := unknown(checkout, agent):
        raise Refusal(cause)
    member = checkout.rules.member(agent) or Member()
    if member.kind == "pull":
        raise Refusal(f"{agent} takes its own work, with `taskwarden team claim`")
    timeout, env = member.timeout or checkout.rules.timeout, dict(checkout.settings.env)
    # Last, so that the agent finds `taskwarden` but not our Python.
    env["PATH"] = os.pathsep.join((env.get("PATH", os.defpath), sysconfig.get_path("scripts")))
    if member.kind == "openclaw":
        # It prints nothing until its turn is over, so its silence is the length of the whole turn.
        return _openclaw(checkout, agent, member, attempt, timeout or HOUR)
    name, *fixed = member.command or [_PROGRAMS[member.kind]]
    program = which(
        checkout.settings.path(name, str(checkout.root)) if os.sep in name else name, path=env["PATH"]
    )
    if not program:
        raise Refusal(f"{agent} cannot be started: {name} is not an executable program")
    return Launch([program, *fixed, *_options(checkout, member)], env, timeout)


def _options(checkout: Checkout, member: Member) -> list[str]:
    """The least that lets an unattended agent edit files and report. `args` can allow more."""
    if member.kind == "claude-code":
        mode = [] if any("permission" in arg for arg in member.args) else ["--permission-mode=acceptEdits"]
        return [
            "-p",
            "--output-format=stream-json",
            "--verbose",
            *mode,
            f"--allowedTools={_REPORTS}",
            *member.args,
        ]
    if member.kind == "codex":
        # Reporting writes to .git and pushes, and its sandbox allows neither unasked.
        sandbox = ["--sandbox=workspace-write", f"--add-dir={checkout.repo.common}"]
        sandbox += ["--config=sandbox_workspace_write.network_access=true"]
        chosen = any(arg == "-s" or (arg.startswith("--") and "sandbox" in arg) for arg in member.args)
        return ["exec", "--json", *([] if chosen else sandbox), *member.args, "-"]
    return member.args


def _openclaw(checkout: Checkout, agent: str, member: Member, attempt: str, timeout: float) -> Launch:
    found = (
        Installation(member.command[0], checkout.settings.env)
        if member.command
        else installation(checkout.settings)
    )
    if not found:
        raise Refusal(f"{agent} cannot be started: openclaw is not installed")
    if found.inside_agent:
        raise Refusal(
            f"{agent} cannot be started from inside an OpenClaw agent: run rounds from cron or the daemon"
        )
    name = member.agent_id or agent
    # A session of its own keeps other tasks out of its context. The gateway ends the turn at the limit.
    program, *options = found.agent_command(
        name, session_key=f"agent:{name}:{attempt}", timeout=max(timeout, 1)
    )
    return Launch([program, *member.command[1:], *options, *member.args], found.environment, timeout + 60)


def how_to_report(checkout: Checkout, agent: str, root: Path, variables: Mapping[str, str]) -> str:
    """An OpenClaw turn runs in the gateway, which has neither our folder nor our environment."""
    member = checkout.rules.member(agent)
    if not member or member.kind != "openclaw":
        return "taskwarden team"
    settings = (f"{name}={shlex.quote(value)}" for name, value in variables.items())
    return " ".join([*settings, shlex.join([sys.executable, "-m", "taskwarden", "team", "-C", str(root)])])
