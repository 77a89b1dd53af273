"""How a team's round starts an agent. The command comes from the user's settings, never from a task file."""

import contextlib
import json
import os
import re
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from shutil import which
from typing import NamedTuple

from taskwarden.config.settings import Settings
from taskwarden.config.team import Member
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say


class LaunchRequest(NamedTuple):
    settings: Settings
    name: str  # the member's
    member: Member
    attempt: str  # the id of the task that the command will be
    root: Path  # of the checkout
    git_dirs: tuple[Path, ...]  # the repository's, and its worktree's own
    timeout: float | None  # of silence, if the settings give one


class Launch(NamedTuple):
    command: list[str]  # it gets its prompt on stdin
    env: Mapping[str, str]
    timeout: float | None  # of silence


class Launcher:
    """As it is, it runs the member's `command` and `args`."""

    program = ""  # unless `command` names another
    # False if the work is done elsewhere, as in a gateway, without our folder and our environment.
    inherits_environment = True
    reply_keys = "result|message|text"  # under which its JSON output has what it said

    def launch(self, request: LaunchRequest) -> Launch:
        """Raises Refusal if the agent cannot be started."""
        env = dict(request.settings.env)
        env.pop("PWD", None)  # it is ours, and some agents would work there
        # Last, so that the agent finds `taskwarden` but not our Python.
        env["PATH"] = os.pathsep.join((env.get("PATH", os.defpath), sysconfig.get_path("scripts")))
        name, *fixed = request.member.command or [self.program]
        path = request.settings.path(name, str(request.root)) if os.sep in name else name
        if not (program := which(path, path=env["PATH"])):
            raise Refusal(
                say(
                    "{agent} cannot be started: {program} is not an executable program",
                    agent=request.name,
                    program=name,
                )
            )
        return Launch([program, *fixed, *self.arguments(request)], env, request.timeout)

    def arguments(self, request: LaunchRequest) -> list[str]:
        """The least that lets an unattended agent edit files and report. `args` can allow more."""
        return request.member.args

    def surrounds(self, env: Mapping[str, str]) -> bool:
        """Whether this is the environment of one of its tool calls, in which no round can run."""
        return False

    def reply(self, output: str) -> str:
        """What it said last, given the end of what it printed: in a JSON stream, just that text."""
        lines = output.strip().splitlines()
        for one in reversed(lines):
            if found := re.findall(rf'"(?:{self.reply_keys})": ?("(?:[^"\\]|\\.)+")', one):
                with contextlib.suppress(ValueError):
                    return str(json.loads(found[-1]))
        return " ".join(lines[-3:])[-400:]

    def soul_folder(self, settings: Settings, name: str, member: Member) -> Path | None:
        """Where the agent keeps its own SOUL.md, for a member that has none in the checkout."""
        return None
