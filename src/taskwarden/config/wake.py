"""The [wake] table."""

from typing import Annotated

from taskwarden.config.checker import Duration, Table
from taskwarden.core.errors import Refusal
from taskwarden.core.wake.state import TROUBLES, WakePolicy
from taskwarden.messages.words import say

_DEFAULT = WakePolicy()


def troubles(value: object) -> list[str]:
    """What to recover from: true, "all", "none", "limit,error" or a list."""
    if isinstance(value, bool):
        return list(TROUBLES) if value else []
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    names = text.lower().replace("，", ",").replace(",", " ").split()
    for name in names:
        if name not in (*TROUBLES, "all", "none"):
            raise Refusal(
                say(
                    "{name!r} is nothing to recover from: use {names}, all or none",
                    name=name[:50],
                    names=", ".join(TROUBLES),
                )
            )
    return [trouble for trouble in TROUBLES if trouble in names or "all" in names]


class WakeSettings(Table, table="wake"):
    idle_timeout: Duration = _DEFAULT.idle_timeout
    confirm_within: Duration = _DEFAULT.confirm_within
    retry_after: Duration = _DEFAULT.retry_after
    attempts: int = _DEFAULT.attempts
    budget: int = _DEFAULT.budget
    limit_grace: Duration = _DEFAULT.limit_grace
    recover: Annotated[list[str], troubles] = []

    heartbeat_file: str = ""
    progress_file: str = ""
    via: str = ""  # the heartbeat file's route, instead of its `tab`

    commands: dict[str, list[str]] = {}
    programs: dict[str, list[str]] = {}  # by agent, what starts it
    claude_command: list[str] = ["claude"]
    codex_command: list[str] = ["codex"]

    sites: list[str] = ["claude.ai", "chatgpt.com"]
    editor: str = ""  # a CSS selector, for a page with several text boxes
    chrome_port: int = 9222
    chrome_profile: str = ""

    def _verify(self) -> None:
        if not 1 <= self.attempts <= 20:
            raise Refusal(say("wake.attempts must be from 1 to 20"))
        if self.budget < 0:
            raise Refusal(say("wake.budget cannot be negative"))
        if not self.confirm_within:
            raise Refusal(say("wake.confirm_within must be more than 0"))
        if not 0 < self.chrome_port < 65536:
            raise Refusal(say("wake.chrome_port must be from 1 to 65535"))
        programs = {"claude_command": self.claude_command, "codex_command": self.codex_command}
        programs |= {f"programs.{name}": command for name, command in self.programs.items()}
        programs |= {f"commands.{name}": command for name, command in self.commands.items()}
        for key, command in programs.items():
            if not command or not command[0] or any("\0" in word for word in command):
                raise Refusal(
                    say('wake.{key} must name a program, as in ["/path/to/program", "--flag"]', key=key)
                )

    @property
    def policy(self) -> WakePolicy:
        return WakePolicy(*(getattr(self, name) for name in WakePolicy._fields))
