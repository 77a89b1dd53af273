"""The tasks that need a person, and those that run: for the dashboard's first screen and `top`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from taskwarden.core.links import TaskLink
from taskwarden.core.questions.question import Question
from taskwarden.core.states import TROUBLE, State, Status, condition
from taskwarden.core.task import Task
from taskwarden.store import memos, tasks
from taskwarden.store.memos import Memo
from taskwarden.store.questions import rows
from taskwarden.store.search.index import load_readable
from taskwarden.store.search.selection import UNSUCCESSFUL, Selection
from taskwarden.store.sql.database import Database

SEEN: Memo[float] = Memo("web.seen")  # the time up to which bad endings have been acknowledged
_SEEN_SINGLY = Memo[dict[str, float]]("web.seen tasks")  # later ones that have been, each with its time
DAY = 86400
# A weekend's failures are still news on Monday; an imported year's are not.
NEWS_FOR = 3 * DAY
MOST_TROUBLE, MOST_UNSEEN, MOST_RUNNING = 30, 5, 150
MOST_OF_ALL = 500  # for a reader who has asked for the rest


class Asked(NamedTuple):
    question: Question
    task: Task | None  # a team's question has none


class Overview(NamedTuple):
    asked: list[Asked]  # oldest first
    trouble: list[Task]  # other than those that ask
    trouble_count: int
    unseen: list[Task]  # failed, timed out or ended by a budget, newest first
    unseen_count: int
    tree: list[tuple[int, Task]]  # running tasks, each with its depth and below its parent
    running_count: int
    completed_count: int  # in the last day

    @property
    def needy(self) -> int:
        """How many tasks need a person."""
        asking = {(question.checkout, question.task_id) for question, _ in self.asked}
        return len(asking) + self.trouble_count + self.unseen_count

    @property
    def asking(self) -> dict[str, Task]:
        return {task.id: task for _, task in self.asked if task}

    @property
    def task_ids(self) -> set[str]:
        listed = (*self.trouble, *self.unseen, *(task for _, task in self.tree))
        return {*self.asking, *(task.id for task in listed)}


def overview(db: Database, now: float, host: str, *, whole: bool = False) -> Overview:
    asked = [
        Asked(rows.as_it_stands(one, host), None if one.checkout else load_readable(db, one.task_id))
        for one in rows.open_ones(db, now)
        if not one.optional
    ]
    asking = {task.id for _, task in asked if task}
    troubled = tasks.readable(
        db.execute(
            "SELECT id, body FROM tasks WHERE status = 'running' AND (state IN ('needs_input', 'stalled',"
            " 'looping') OR state = 'idle' AND body LIKE ? OR links LIKE ?)"
            " ORDER BY state <> 'needs_input', created_at",
            ('%"fault":"%', f"% {TaskLink.OVER_BUDGET} %"),
        )
    )
    # The LIKE also matches a note or a link of that name.
    troubled = [task for task in troubled if condition(task) in TROUBLE or is_stopped(task)]
    troubled = [task for task in troubled if task.id not in asking]
    running = db.execute(
        "SELECT id, body FROM tasks WHERE status = 'running'"
        f" ORDER BY state IN ('idle', 'paused'), active_at DESC LIMIT {MOST_RUNNING}"
    )
    unseen = list(_unseen(db, now))
    newest = [load_readable(db, task_id) for task_id in unseen[: MOST_OF_ALL if whole else MOST_UNSEEN]]
    return Overview(
        asked,
        troubled[: MOST_OF_ALL if whole else MOST_TROUBLE],
        len(troubled),
        list(filter(None, newest)),
        len(unseen) - newest.count(None),  # nobody could mark a damaged one as seen
        list(as_tree(tasks.readable(running))),
        sum(running_by_state(db).values()),
        completed_lately(now).count(db),
    )


def completed_lately(now: float) -> Selection:
    return Selection(Status.COMPLETED, since=now - DAY)


def _unseen(db: Database, now: float) -> dict[str, float]:
    """The bad endings that are still news, newest first."""
    period = Selection(UNSUCCESSFUL, since=now - NEWS_FOR)
    where, params = period.where(db)
    found = dict(db.execute(f"SELECT task_id, ended_at FROM digests WHERE {where}", params))
    # A team tries again by itself, and asks a question when it needs a person.
    sql = f"SELECT id FROM tasks WHERE id IN (SELECT task_id FROM digests WHERE {where} AND task_id LIKE ?)"
    for (attempt,) in db.execute(f"{sql} AND body LIKE ?", [*params, "team-%", f'%"{TaskLink.TEAM_TASK}":%']):
        found.pop(attempt, None)
    where, params = period._replace(status=Status.CANCELLED).where(db)
    sql = (
        f"SELECT id, body FROM tasks WHERE id IN (SELECT task_id FROM digests WHERE {where}) AND body LIKE ?"
    )
    cancelled = tasks.readable(db.execute(sql, [*params, f'%"{TaskLink.OVER_BUDGET}":%']))
    found |= {task.id: task.result.at for task in cancelled if task.result and ended_by_budget(task)}
    until, singly = memos.read(db, SEEN) or 0, memos.read(db, _SEEN_SINGLY) or {}
    newest = sorted(found.items(), key=lambda item: (-item[1], item[0]))
    return {task_id: at for task_id, at in newest if at > until and singly.get(task_id) != at}


def mark_seen(db: Database, ids: Iterable[str] | None, until: float, now: float) -> int:
    """Of the endings up to `until`, these or else all. In a transaction. Returns how many were news."""
    db.lock(SEEN.key)
    news = {task_id: at for task_id, at in _unseen(db, now).items() if at <= until}
    if ids is None:
        memos.write(db, SEEN, until)
        return len(news)
    seen = {task_id: news[task_id] for task_id in ids if task_id in news}
    kept = {
        task_id: at for task_id, at in (memos.read(db, _SEEN_SINGLY) or {}).items() if at >= now - NEWS_FOR
    }
    memos.write(db, _SEEN_SINGLY, kept | seen or None)
    return len(seen)


def ended_by_budget(task: Task) -> bool:
    """A session that a person cancels while its budget holds it has the link too."""
    why = task.links.get(TaskLink.OVER_BUDGET)
    if not (why and task.result and task.status == Status.CANCELLED):
        return False
    return task.supervised or task.result.output == why


def is_stopped(task: Task) -> bool:
    """For its budget, so that only a person can let it go on. A pause says that they know."""
    return task.running and TaskLink.OVER_BUDGET in task.links and task.state != State.PAUSED


def running_by_state(db: Database) -> dict[State, int]:
    return dict(db.execute("SELECT state, count(*) FROM tasks WHERE status = 'running' GROUP BY state"))


def as_tree(found: Sequence[Task]) -> Iterator[tuple[int, Task]]:
    """In the order of their start, which does not change under the reader's eye; resting ones last."""
    ordered = sorted(found, key=lambda task: (task.state in (State.IDLE, State.PAUSED), task.created_at))
    ids = {task.id for task in found}
    children: dict[str | None, list[Task]] = {}
    for task in ordered:
        children.setdefault(task.parent_id, []).append(task)
    # Roots first; whatever is left after them is in a cycle of parents.
    for root in sorted(ordered, key=lambda task: task.parent_id in ids):
        stack = [(0, root)]
        while stack:
            depth, task = stack.pop()
            if task.id in ids:
                ids.remove(task.id)
                yield depth, task
                stack += [(depth + 1, child) for child in reversed(children.get(task.id, []))]
