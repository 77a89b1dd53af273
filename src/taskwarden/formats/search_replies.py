"""The answers about past tasks, as the commands print them and the HTTP API returns them."""

from datetime import tzinfo

from taskwarden.core.states import STATUSES, Status
from taskwarden.core.task import Task
from taskwarden.formats import replies
from taskwarden.store import stats as tallies
from taskwarden.store.search import failures as failed
from taskwarden.store.search import fulltext
from taskwarden.store.search.causes import error_line
from taskwarden.store.search.selection import Selection
from taskwarden.store.search.similar import Goals
from taskwarden.store.sql.database import Database
from taskwarden.text.clean import Json
from taskwarden.text.dates import iso

SUMMARY_CHARS = 200
MOST = 1000  # results of one query


def _run(task: Task, zone: tzinfo | None) -> Json:
    """What an agent needs to reuse a run."""
    result = task.result
    return {
        "task_id": task.id,
        "goal": task.goal,
        "agent": task.agent,
        "steps": replies.steps(task),
        "result_summary": result.output[:SUMMARY_CHARS] if result else "",
        "duration_seconds": result.duration_ms / 1000 if result else 0.0,
        "status": task.status,
        "completed_at": iso(result.at, zone) if result else None,
    }


def similar(db: Database, zone: tzinfo | None, goal: str, k: int, status: str) -> list[Json]:
    matches = Goals(db).like(goal, k=k, status="" if status == "all" else status)
    return [_run(task, zone) | {"similarity": similarity} for task, similarity in matches]


def search(db: Database, zone: tzinfo | None, text: str, status: str, agent: str, limit: int) -> Json:
    found = fulltext.find(db, text, among=Selection(status, agent), limit=limit)
    rows = [
        replies.row(mention.task, zone) | {"found_in": mention.where, "excerpt": mention.excerpt}
        for mention in found.mentions
    ]
    return {"ok": True, "count": len(rows), "more": found.more, "tasks": rows}


def failures(db: Database, zone: tzinfo | None, step: str, since: float) -> Json:
    period, most = Selection(since=since), failed.MOST_PATTERNS
    found = failed.failures(db, period, in_step=step)
    steps, causes = failed.patterns(found, "step"), failed.patterns(found, "cause")
    explained = iter(failed.explain(db, period, [*steps[:most], *causes[:most]]))
    return {
        "total_failed_tasks": len(found),
        "timeouts": sum(failure.status == Status.TIMEOUT for failure in found),
        "patterns": [_pattern(next(explained), "step", "cause", zone) for _ in steps[:most]],
        "causes": [_pattern(one, "cause", "step", zone) for one in explained],
        "more_patterns": len(steps[most:]),
        "more_causes": len(causes[most:]),
    }


def _pattern(explained: failed.Explained, by: str, other: str, zone: tzinfo | None) -> Json:
    pattern, examples, made_good, success, alike = explained
    within = failed.patterns(pattern.failures, other)[: failed.MOST_PATTERNS]
    return {
        by: pattern.name,
        "count": len(pattern.failures),
        "examples": [_example(task, zone) for task in examples],
        "agents": pattern.agents(),
        f"{other}s": [{other: part.name, "count": len(part.failures)} for part in within],
        "last_seen": iso(pattern.failures[0].at, zone),
        "later_succeeded": made_good,
        "later_success": success and _run(success, zone),
        "similar_success": alike and _run(alike, zone),
    }


def _example(task: Task, zone: tzinfo | None) -> Json:
    error, at = error_line(task) if task.status == Status.FAILED else "", task.result and task.result.at
    return {
        "task_id": task.id,
        "goal": task.goal,
        "status": task.status,
        "error": error,
        "at": iso(at or 0, zone),
    }


def stats(db: Database, since: float) -> Json:
    found, agents = tallies.by_agent(db, Selection(since=since)), []
    for agent, tally in found.items():
        median, slow = tallies.spread(db, agent, since, tally.ended)
        agents.append({"agent": agent} | _tally(tally) | {"median_seconds": median, "p90_seconds": slow})
    return {"ok": True} | _tally(tallies.Tally(found.values())) | {"agents": agents}


def _tally(tally: tallies.Tally) -> Json:
    rate, mean = tally.success_rate, tally.mean
    return {
        "total": tally.counts.total(),
        **{status: tally.counts[status] for status in STATUSES},
        "success_rate": rate and round(rate, 4),
        "stalls": tally.stalls,
        "mean_seconds": mean and round(mean, 3),
    }
