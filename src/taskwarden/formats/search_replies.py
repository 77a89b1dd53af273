"""The answers about past tasks, as the commands print them and the HTTP API returns them."""

from datetime import tzinfo

from taskwarden.core.states import STATUSES, Status
from taskwarden.core.task import Task
from taskwarden.formats import replies
from taskwarden.store import stats as tallies
from taskwarden.store.search import failures as failed
from taskwarden.store.search import fulltext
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
    found = fulltext.find(db, text, status=status, agent=agent, limit=limit)
    rows = [
        replies.row(mention.task, zone) | {"found_in": mention.where, "excerpt": mention.excerpt}
        for mention in found.mentions
    ]
    return {"ok": True, "count": len(rows), "more": found.more, "tasks": rows}


def failures(db: Database, zone: tzinfo | None, step: str, since: float) -> Json:
    found = failed.failures(db, step=step, since=since)
    steps, causes = failed.patterns(found, "step"), failed.patterns(found, "cause")
    explained = failed.explain(db, [*steps, *causes])
    return {
        "total_failed_tasks": len(found),
        "timeouts": sum(failure.status == Status.TIMEOUT for failure in found),
        "patterns": [_pattern(one, "step", "cause", zone) for one in explained[: len(steps)]],
        "causes": [_pattern(one, "cause", "step", zone) for one in explained[len(steps) :]],
    }


def _pattern(explained: failed.Explained, by: str, other: str, zone: tzinfo | None) -> Json:
    pattern, examples, success = explained
    within = failed.patterns(pattern.failures, other)
    return {
        by: pattern.name,
        "count": len(pattern.failures),
        "examples": [example._asdict() | {"at": iso(example.at, zone)} for example in examples],
        "agents": pattern.agents(),
        f"{other}s": [{other: part.name, "count": len(part.failures)} for part in within],
        "last_seen": iso(pattern.failures[0].at, zone),
        "later_success": success and _run(success, zone),
    }


def stats(db: Database, since: float) -> Json:
    ended, running = tallies.by_agent(db, since), tallies.running_by_agent(db)
    agents: list[Json] = []
    for agent in sorted(ended.keys() | running.keys()):
        tally = ended.get(agent, tallies.Tally())
        median, slow = tallies.spread(db, agent, since, tally.ended) if tally.ended else (None, None)
        row = _tally(tally, *running.get(agent, (0, 0)))
        agents.append({"agent": agent} | row | {"median_seconds": median, "p90_seconds": slow})
    busy = [sum(column) for column in zip((0, 0), *running.values(), strict=True)]
    total = _tally(tallies.Tally(ended.values()), *busy)
    return {"ok": True} | total | {"agents": sorted(agents, key=lambda row: -row["total"])}


def _tally(tally: tallies.Tally, running: int, running_stalls: int) -> Json:
    rate = tally.success_rate
    return {
        "total": tally.ended + running,
        **{status: tally.counts[status] for status in STATUSES},
        "running": running,
        "success_rate": rate and round(rate, 4),
        "stalls": tally.stalls + running_stalls,
        "mean_seconds": round(tally.mean, 3) if tally.ended else None,
    }
