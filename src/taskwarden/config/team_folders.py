"""Where questions and tidied files go: where the settings say, or where the team already keeps them."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple

from taskwarden.config.team import TeamSettings

FOLDER = ".agent-coordination"
ARCHIVE = f"{FOLDER}/archive"
_QUESTIONS, _THEIR_QUESTIONS = "open-questions", "待*人工确认"
_TIDIED, _THEIR_TIDIED = f"{ARCHIVE}/files", "专项研究/归档"


class Folders(NamedTuple):
    """From the root of the checkout."""

    questions: str  # new questions go here
    all_questions: list[str]  # and answers are looked for in each of these
    archive: str

    @property
    def adopted(self) -> list[str]:
        """Those that are the team's own."""
        own = ((self.questions, _THEIR_QUESTIONS), (self.archive, _THEIR_TIDIED))
        return [name for name, pattern in own if PurePosixPath(name).match(pattern)]


def find_folders(root: Path, rules: TeamSettings) -> Folders:
    asked = [name for name in (rules.questions_dir, *_existing(root, _THEIR_QUESTIONS), _QUESTIONS) if name]
    archive = rules.archive_dir or next(iter(_existing(root, _THEIR_TIDIED)), _TIDIED)
    return Folders(asked[0], list(dict.fromkeys(asked)), archive)


def _existing(root: Path, pattern: str) -> list[str]:
    found = (path for parent in (root, root / FOLDER) for path in sorted(parent.glob(pattern)))
    return [path.relative_to(root).as_posix() for path in found if path.is_dir() and not path.is_symlink()]
