"""The [clawteam] table."""

from taskwarden.config.checker import Duration
from taskwarden.core.record import Record


class ClawTeam(Record):
    follow: bool = True
    data_dir: str = ""
    local_workers: bool = True
    start_timeout: Duration | None = None  # None: the stall threshold
    dormant_after: Duration = 86400
