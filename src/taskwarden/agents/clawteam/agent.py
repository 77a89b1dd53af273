"""The daemon's way in. Where there is no ClawTeam it costs one query and one stat."""

import os

from taskwarden.agents.clawteam.config import ClawTeam
from taskwarden.agents.clawteam.names import DEFAULT_FOLDER
from taskwarden.warden import Warden


def follow(warden: Warden) -> float | None:
    settings, key = warden.settings, f"clawteam {warden.host}"
    options = settings.section(ClawTeam)
    if not options.follow:
        return None
    known = warden.reader.recall(key) or {}
    named = options.data_dir or settings.env.get("CLAWTEAM_DATA_DIR")
    if not (known or named or os.path.isdir(settings.path(DEFAULT_FOLDER))):
        return None
    from taskwarden.agents.clawteam import data_folder, poller

    # By folder: a daemon that is told of another one must not take these teams for deleted.
    root = data_folder.root(settings)
    teams = poller.poll(warden, root, known.get(root, {}))
    if teams != known.get(root, {}):
        with warden.ledger() as ledger:
            ledger.remember(
                key, {folder: kept for folder, kept in (known | {root: teams}).items() if kept} or None
            )
    return poller.PAUSE if teams else None
