"""ClawTeam as an agent: what it declares, and where its parts are."""

from __future__ import annotations

import os

from taskwarden.agents.base import Agent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskwarden.config.checker import Table
    from taskwarden.warden import Warden


class ClawTeam(Agent):
    title = "ClawTeam"
    service_variables = ("CLAWTEAM_DATA_DIR",)

    @classmethod
    def settings_class(cls) -> type[Table]:
        from taskwarden.agents.clawteam.config import ClawTeamSettings

        return ClawTeamSettings

    def poll(self, warden: Warden) -> float | None:
        """Where there is no ClawTeam, this costs one query and one stat."""
        from taskwarden.agents.clawteam.config import DEFAULT_FOLDER, ClawTeamSettings, teams_memo

        settings = warden.settings
        options = settings.section(ClawTeamSettings)
        if not options.follow:
            return None
        known = warden.reader.recall(teams_memo(warden.host)) or {}
        named = options.data_dir or settings.env.get("CLAWTEAM_DATA_DIR")
        if not (known or named or os.path.isdir(settings.path(DEFAULT_FOLDER))):
            return None
        from taskwarden.agents.clawteam import poller

        return poller.poll(warden, known)
