"""The [wake] table."""

from typing import Annotated

from taskwarden.config.checker import Duration
from taskwarden.core.errors import Refusal
from taskwarden.core.record import Record
from taskwarden.core.wake.state import TROUBLES, WakePolicy

_DEFAULT = WakePolicy()
# Each route, and what follows its colon.
ROUTES = {
    "claude-code": "",
    "codex": "",
    "openclaw": "[:SESSION]",
    "tmux": "[:PANE]",
    "safari": ":TITLE",
    "chrome": ":TITLE",
    "command": ":NAME",
}
MAX_VIA = 1000


def troubles(value: object) -> list[str]:
    """What to recover from: true, "all", "none", "limit,error" or a list."""
    if isinstance(value, bool):
        return list(TROUBLES) if value else []
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    names = text.lower().replace("，", ",").replace(",", " ").split()
    for name in names:
        if name not in (*TROUBLES, "all", "none"):
            raise Refusal(f"{name[:50]!r} is nothing to recover from: use {', '.join(TROUBLES)}, all or none")
    return [trouble for trouble in TROUBLES if trouble in names or "all" in names]


class Wake(Record):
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
    claude_command: list[str] = ["claude"]
    codex_command: list[str] = ["codex"]

    sites: list[str] = ["claude.ai", "chatgpt.com"]
    editor: str = ""  # a CSS selector, for a page with several text boxes
    chrome_port: int = 9222
    chrome_profile: str = ""

    def _verify(self) -> None:
        if not 1 <= self.attempts <= 20:
            raise Refusal("wake.attempts must be from 1 to 20")
        if self.budget < 0:
            raise Refusal("wake.budget cannot be negative")
        if not self.confirm_within:
            raise Refusal("wake.confirm_within must be more than 0")
        if not 0 < self.chrome_port < 65536:
            raise Refusal("wake.chrome_port must be from 1 to 65535")
        programs = {"claude_command": self.claude_command, "codex_command": self.codex_command}
        for key, command in (programs | {f"commands.{n}": c for n, c in self.commands.items()}).items():
            if not command or not command[0] or any("\0" in word for word in command):
                raise Refusal(f'wake.{key} must name a program, as in ["/path/to/program", "--flag"]')

    def route(self, via: str) -> tuple[str, str]:
        """The route's name and target in what `--via` takes."""
        name, _, target = (part.strip() for part in via.partition(":"))
        name = name.lower().replace("_", "-")
        if name not in ROUTES or len(via) > MAX_VIA:
            forms = ", ".join(map("".join, ROUTES.items()))
            raise Refusal(f"{via[:100]!r} is not a route: use one of {forms}")
        if (target and not ROUTES[name]) or (not target and ROUTES[name].startswith(":")):
            raise Refusal(f"Write the route {via!r} as {name}{ROUTES[name]}")
        if name == "command" and target not in self.commands:
            known = ", ".join(self.commands) or "none"
            raise Refusal(f"config.toml has no {target!r} under [wake.commands]; it has: {known}")
        return name, target

    def spelled(self, via: str) -> str:
        """A route as it is stored, or a Refusal. "auto" is no route: it is then found."""
        return "" if via.strip().lower() in ("", "auto") else ":".join(filter(None, self.route(via)))

    @property
    def policy(self) -> WakePolicy:
        return WakePolicy(*(getattr(self, name) for name in WakePolicy._fields))
