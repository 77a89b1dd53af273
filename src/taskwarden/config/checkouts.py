"""The team checkouts that this home coordinates."""

import hashlib
import os
from pathlib import Path

from taskwarden.config.settings import Settings
from taskwarden.config.team import TeamSettings
from taskwarden.system.files import make_private, write_atomic


def known_checkouts(settings: Settings) -> list[Path]:
    """Those that `[team] checkouts` lists; without it, each one where `team init` or a round has run."""
    names = [settings.path(name, settings.home) for name in settings.section(TeamSettings).checkouts]
    names = names or [os.fsdecode(note.read_bytes()) for note in Path(settings.home).glob("team/*/checkout")]
    return sorted({Path(name).resolve() for name in names if os.path.isdir(name)})


def remember_checkout(settings: Settings, root: Path) -> None:
    make_private(settings.home)
    (folder := notes_on(settings, root)).mkdir(parents=True, exist_ok=True)
    write_atomic(folder / "checkout", os.fsencode(root))


def notes_on(settings: Settings, root: Path) -> Path:
    """The folder in the home for one checkout's worktrees and logs."""
    return Path(settings.home, "team", hashlib.sha256(os.fsencode(root)).hexdigest()[:12])
