"""The calls summed by account and quarter of an hour, so that a query need not read each one."""

from collections.abc import Mapping

from taskwarden.store.sql.database import Database

QUARTER = 900
# PostgreSQL's cast rounds, and an old SQLite has no FLOOR.
_WHOLE = {"sqlite": "CAST(at AS INTEGER)", "postgres": "CAST(FLOOR(at) AS BIGINT)"}


def quarter_of(at: float) -> int:
    return int(at) // QUARTER * QUARTER


def renew(db: Database, since: Mapping[int, float]) -> None:
    """Sum each of these accounts afresh from its time on. Unlike adding differences, that cannot drift."""
    starts = [(account, quarter_of(at)) for account, at in since.items()]
    db.execute_many("DELETE FROM usage_sums WHERE account = ? AND quarter >= ?", starts)
    db.execute_many(
        f"INSERT INTO usage_sums SELECT account, {_WHOLE[db.dialect]} / {QUARTER} * {QUARTER},"
        " SUM(input_tokens), SUM(output_tokens), SUM(cache_write_tokens), SUM(cache_read_tokens), SUM(cost),"
        " COUNT(*) - COUNT(cost) FROM usage_calls WHERE account = ? AND at >= ? GROUP BY 1, 2",
        starts,
    )
