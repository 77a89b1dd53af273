"""Whom OpenClaw works for: the open_id in its workspace's USER.md."""

import os
import re

from taskwarden.agents.openclaw import config
from taskwarden.config.notify import NotifySettings
from taskwarden.config.settings import Settings
from taskwarden.text.recipients import Recipient, parse_target

_OPEN_ID = r"(?a)\bou_[0-9a-f]+\b"
_MAX_NOTES = 1 << 20


def read(settings: Settings, workspace: str) -> Recipient | None:
    path = settings.section(NotifySettings).user_file or os.path.join(
        workspace or config.workspace(settings), "USER.md"
    )
    try:
        with open(settings.path(path, settings.home), encoding="utf-8", errors="replace") as notes:
            return open_id_in(notes.read(_MAX_NOTES))
    except (OSError, ValueError):
        return None


def open_id_in(notes: str) -> Recipient | None:
    """The user on the first line that gives an open_id."""
    for line in notes.splitlines():
        if re.search(r"open[\\_ -]*id", line, re.IGNORECASE) and (found := re.search(_OPEN_ID, line)):
            return parse_target(found[0])
    return None
