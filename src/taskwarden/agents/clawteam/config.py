"""The [clawteam] table, and what is remembered of the teams."""

from typing import Any, TypedDict

from taskwarden.config.checker import Duration, Table
from taskwarden.store.memos import Memo

DEFAULT_FOLDER = "~/.clawteam"


class TeamMemory(TypedDict, total=False):
    """What the poller keeps of one team."""

    closed_at: float  # it is not read again until it changes
    workers: dict[str, dict[str, Any]]
    read_at: float
    unreadable: list[str]


def teams_memo(host: str) -> Memo[dict[str, dict[str, TeamMemory]]]:
    """By data folder, then by team."""
    return Memo(f"clawteam {host}")


class ClawTeamSettings(Table, table="clawteam"):
    follow: bool = True
    data_dir: str = ""
    local_workers: bool = True
    start_timeout: Duration | None = None  # None: the stall threshold
    dormant_after: Duration = 86400
