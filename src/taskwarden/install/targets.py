"""What `setup` can install."""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from taskwarden.agents.installer import Check
from taskwarden.config.settings import Settings

if TYPE_CHECKING:
    from taskwarden.warden import Warden

# The service comes last, so that its daemon starts with what the others have set.
NAMES = ("claude-code", "codex", "openclaw", "service")


class Target(Protocol):
    """A module of this package. `install` and `remove` return lines that say what they did, or would do."""

    def found(self, settings: Settings) -> bool: ...

    def install(self, settings: Settings, dry_run: bool) -> list[str]: ...

    def remove(self, settings: Settings, dry_run: bool) -> list[str]: ...

    def checks(self, warden: "Warden") -> list[Check]: ...


def load(name: str) -> Target:
    return cast(
        Target,
        import_module(
            "taskwarden.install.service"
            if name == "service"
            else f"taskwarden.agents.{name.replace('-', '_')}.setup"
        ),
    )
