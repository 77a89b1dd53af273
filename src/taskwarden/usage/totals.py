"""Questions about what has been counted. They read only the store, and load no prices."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from functools import cache
from typing import Any, Literal, NamedTuple, TypeVar

from taskwarden.core.family import MAX_DEPTH
from taskwarden.store.sql.database import Database
from taskwarden.text import amounts
from taskwarden.usage.sums import QUARTER, quarter_of

K = TypeVar("K", bound=Hashable)
Grouping = Literal["day", "agent", "project", "model", "task"]
GROUPINGS: tuple[Grouping, ...] = ("day", "agent", "project", "model", "task")

_BATCH = 500
_LOOK_BACK = 25  # most tasks may have no spend, and a search for some must end
_COLUMNS = {"day": "quarter", "agent": "agent", "project": "project", "model": "model", "task": "task_id"}
_FIGURES = "input_tokens, output_tokens, cache_write_tokens, cache_read_tokens, cost"
_UNPRICED = "CASE WHEN cost IS NULL THEN 1 ELSE 0 END"  # of a call
_SUMS = ", ".join(f"SUM({name})" for name in (*_FIGURES.split(", "), "unpriced"))
# UNION also ends a loop of parents. CROSS JOIN keeps SQLite from starting at the larger table.
_FAMILIES = """
WITH RECURSIVE asked (id) AS (VALUES {marks}), family (root, id) AS (
    SELECT id, id FROM asked UNION SELECT root, tasks.id FROM family JOIN tasks ON parent_id = family.id
) SELECT {columns} FROM family CROSS JOIN usage_accounts a CROSS JOIN {table}
WHERE task_id = family.id AND account = a.id {rest}
"""


class Spend(NamedTuple):
    input_tokens: int = 0  # without the cached ones
    output_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0
    cost_usd: float | None = None  # of what has a price; None if nothing has
    unpriced: tuple[str, ...] = ()  # the models whose cost is missing from that

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_write_tokens + self.cache_read_tokens

    def brief(self) -> str:
        """Its cost, with a plus if a part has no price; or else its tokens."""
        if self.cost_usd is None:
            return amounts.tokens(self.tokens)
        return amounts.dollars(self.cost_usd) + "+" * bool(self.unpriced)

    def figures(self) -> dict[str, Any]:
        """For JSON."""
        return {name: value for name, value in self._asdict().items() if name != "unpriced"}


def of_task(db: Database, task_id: str) -> Spend | None:
    """With its descendants. None if nothing is known of its spend."""
    return of_tasks(db, [task_id]).get(task_id)


def json_of(spend: Spend | None) -> dict[str, Any]:
    """The keys that show a task's spend. They are null where nothing is known."""
    usage = spend and spend.figures() | {"unpriced": spend.unpriced}
    return {"cost_usd": spend and spend.cost_usd, "usage": usage}


def of_tasks(db: Database, task_ids: Iterable[str]) -> dict[str, Spend]:
    """Each with its descendants. Those with no known spend are left out."""
    rows = _of_families(db, task_ids, f"root, model, {_SUMS}", "usage_sums", "GROUP BY root, model")
    return _folded((row[0], row[1:]) for row in rows)


def of_task_since(db: Database, task_id: str, since: float) -> Spend | None:
    columns = f"model, {_SUMS.replace('(unpriced)', f'({_UNPRICED})')}"
    rows = list(_of_families(db, [task_id], columns, "usage_calls", f"AND at >= {since:f} GROUP BY model"))
    return _total(rows) if rows else None


def over_time(db: Database, task_id: str, step: float = 60) -> list[tuple[float, Spend]]:
    """What it and its descendants spent in each step that has any, by the step's start, oldest first."""
    columns = f"at, model, {_FIGURES}, {_UNPRICED}"
    rows = _of_families(db, [task_id], columns, "usage_calls", "")
    return sorted(_folded((row[0] // step * step, row[1:]) for row in rows).items())


def of_finished(db: Database, limit: int = 200) -> list[Spend]:
    """Of the latest tasks that have ended, have no parent and have spent something; newest first."""
    sql = (
        "SELECT id FROM (SELECT id, ended_at FROM tasks WHERE ended_at IS NOT NULL AND parent_id IS NULL"
        " ORDER BY ended_at DESC LIMIT ?) tasks WHERE ("
        "EXISTS (SELECT 1 FROM usage_accounts WHERE task_id = tasks.id) OR EXISTS (SELECT 1 FROM tasks child"
        " JOIN usage_accounts ON task_id = child.id WHERE child.parent_id = tasks.id)"
        ") ORDER BY ended_at DESC LIMIT ?"
    )
    ids = [task_id for (task_id,) in db.execute(sql, (_LOOK_BACK * limit, limit))]
    found = of_tasks(db, ids)
    return [found[task_id] for task_id in ids if task_id in found]


def overall(db: Database, since: float = 0) -> Spend:
    return grouped(db, (), since).get((), Spend())


def grouped(
    db: Database, by: Sequence[Grouping], since: float = 0, zone: tzinfo | None = None
) -> dict[tuple[str, ...], Spend]:
    """By the values of `by`, in their order. A day is written 2026-08-13, and what is unknown is empty.

    A task here is one with no parent, and has its descendants' spend.
    """
    columns = ", ".join([*(_COLUMNS[name] for name in by), "model"])
    source, params = _since(since)
    rows = db.execute(
        f"SELECT {columns}, {_SUMS} FROM {source} JOIN usage_accounts a ON a.id = account GROUP BY {columns}",
        params,
    )
    day = cache(lambda quarter: datetime.fromtimestamp(quarter, zone).date().isoformat())
    labels = []
    for index, name in enumerate(by):
        values = [row[index] for row in rows]
        if name == "task":
            values = list(map(_roots(db, set(values)).__getitem__, values))
        labels.append(list(map(day, values)) if name == "day" else values)
    keys = zip(*labels, strict=True) if by else [()] * len(rows)
    return dict(sorted(_folded(zip(keys, (row[len(by) :] for row in rows), strict=True)).items()))


def dearest_first(found: Mapping[K, Spend]) -> list[tuple[K, Spend]]:
    return sorted(found.items(), key=lambda item: (-(item[1].cost_usd or 0), -item[1].tokens))


def listed(db: Database, by: Grouping, since: float, zone: tzinfo | None) -> list[tuple[str, Spend]]:
    found = {name: spend for (name,), spend in grouped(db, [by], since, zone).items()}
    return list(found.items()) if by == "day" else dearest_first(found)


def json_of_list(by: Grouping, rows: list[tuple[str, Spend]]) -> dict[str, Any]:
    whole, label = combined(spend for _, spend in rows), "task_id" if by == "task" else by
    shown = [{label: name or None, **spend.figures(), "unpriced": spend.unpriced} for name, spend in rows]
    return {"ok": True, "totals": whole.figures(), "unpriced": whole.unpriced, "rows": shown}


def combined(parts: Iterable[Spend]) -> Spend:
    parts = list(parts)
    costs = [part.cost_usd for part in parts if part.cost_usd is not None]
    return Spend(
        sum(part.input_tokens for part in parts),
        sum(part.output_tokens for part in parts),
        sum(part.cache_write_tokens for part in parts),
        sum(part.cache_read_tokens for part in parts),
        _rounded(sum(costs) if costs else None),
        tuple(sorted({model for part in parts for model in part.unpriced})),
    )


def _since(since: float) -> tuple[str, list[float]]:
    """The sums from then on: whole quarters, and the calls in what is left of the first one."""
    if since <= 0:
        return "usage_sums", []
    first = quarter_of(since)
    sql = f"""(
        SELECT account, quarter, {_FIGURES}, unpriced FROM usage_sums WHERE quarter > ? UNION ALL
        SELECT account, {first:d}, {_FIGURES}, {_UNPRICED} FROM usage_calls
        WHERE account IN (SELECT account FROM usage_sums WHERE quarter = ?) AND at >= ? AND at < ?
    ) sums"""
    return sql, [first, first, since, first + QUARTER]


def _batches(values: Iterable[str]) -> Iterator[list[str]]:
    unique = list(set(values))
    return (unique[start : start + _BATCH] for start in range(0, len(unique), _BATCH))


def _of_families(db: Database, ids: Iterable[str], columns: str, table: str, rest: str) -> Iterator[Any]:
    for batch in _batches(ids):
        marks = ", ".join(["(?)"] * len(batch))
        yield from db.execute(_FAMILIES.format(marks=marks, columns=columns, table=table, rest=rest), batch)


def _roots(db: Database, task_ids: set[str]) -> dict[str, str]:
    roots = {task_id: task_id for task_id in task_ids}
    for _ in range(MAX_DEPTH):
        parents: dict[str, str] = {}
        for batch in _batches(roots.values()):
            sql = f"SELECT id, parent_id FROM tasks WHERE id IN ({', '.join('?' * len(batch))})"
            parents |= {child: parent for child, parent in db.execute(sql, batch) if parent}
        if not parents:
            break
        roots = {task_id: parents.get(root, root) for task_id, root in roots.items()}
    return roots


def _folded(rows: Iterable[tuple[K, Sequence[Any]]]) -> dict[K, Spend]:
    """Each row has a model, then the figures, then how many of its calls are unpriced."""
    groups: dict[K, list[Sequence[Any]]] = {}
    for key, row in rows:
        groups.setdefault(key, []).append(row)
    return {key: _total(group) for key, group in groups.items()}


def _total(rows: list[Sequence[Any]]) -> Spend:
    _, fresh, output, written, read, costs, _ = zip(*rows, strict=True)
    known = [cost for cost in costs if cost is not None]
    return Spend(
        int(sum(fresh)),
        int(sum(output)),
        int(sum(written)),
        int(sum(read)),
        _rounded(sum(known) if known else None),
        tuple(sorted({row[0] for row in rows if row[-1]})),
    )


def _rounded(cost: float | None) -> float | None:
    """Only to be rid of what adding floats leaves behind."""
    return None if cost is None else round(cost, 9)
