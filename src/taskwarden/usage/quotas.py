"""The latest that each agent has said of its limits."""

from collections.abc import Iterable

from taskwarden.agents.meter import Quota
from taskwarden.store.sql.database import Database
from taskwarden.text.clean import clean_id

_FAR_OFF = 1e10
_KEEP = """
INSERT INTO usage_quotas VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (host, agent, name)
DO UPDATE SET used = excluded.used, resets_at = excluded.resets_at, at = excluded.at
WHERE excluded.at >= usage_quotas.at
"""


def keep(db: Database, host: str, agent: str, reported: Iterable[Quota]) -> bool:
    """Returns whether any was the newest of its window."""
    latest = {quota.window: quota for quota in sorted(reported, key=lambda quota: quota.at)}
    rows = [
        (host, agent, clean_id(window, 100), used, resets_at if (resets_at or 0) < _FAR_OFF else None, at)
        for window, used, resets_at, at in latest.values()
    ]
    return sum(db.execute(_KEEP, row).rowcount for row in rows) > 0


def current(db: Database, host: str, now: float) -> dict[str, list[Quota]]:
    """By agent, the fullest first. A window that has reset since is unknown again, and left out."""
    sql = (
        "SELECT agent, name, used, resets_at, at FROM usage_quotas"
        " WHERE host = ? AND (resets_at IS NULL OR resets_at > ?) ORDER BY used DESC, name"
    )
    found: dict[str, list[Quota]] = {}
    for agent, *quota in db.execute(sql, (host, now)):
        found.setdefault(agent, []).append(Quota(*quota))
    return found
