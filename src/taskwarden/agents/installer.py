"""What `setup` and `doctor` ask of an agent, or of the service."""

from dataclasses import dataclass
from typing import Protocol

from taskwarden.config.settings import Settings
from taskwarden.messages.words import say
from taskwarden.warden import Warden


@dataclass(frozen=True, slots=True)
class Check:
    """What was looked at, what was found and, for a problem, what to do about it.

    A problem makes `doctor` exit 1 unless it is only `advice`: alerts would still get through.
    Programs match on `name`, so JSON has it in English. Make it with `say`, and a terminal translates it.
    """

    name: str
    ok: bool
    detail: str
    fix: str = ""
    advice: bool = False


def told(steps: list[str], dry_run: bool) -> list[str]:
    """Each step is an order, such as "write FILE"."""
    return [say("would {step}", step=step) for step in steps] if dry_run else steps


class Installer(Protocol):
    """An object or a module. `install` and `remove` return lines that say what they did, or would do."""

    def found(self, settings: Settings) -> bool: ...

    def install(self, settings: Settings, dry_run: bool) -> list[str]: ...

    def remove(self, settings: Settings, dry_run: bool) -> list[str]: ...

    def checks(self, warden: Warden) -> list[Check]: ...
