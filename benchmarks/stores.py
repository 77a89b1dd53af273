"""Stores as months of use leave them. All tasks fall inside the 30 days that the charts show."""

import random
from typing import NamedTuple

from benchmarks.texts import Writer
from taskwarden.config.settings import Settings
from taskwarden.core.events import Checkpoint, End, Open, Prompt, ToolCall
from taskwarden.store import tasks
from taskwarden.store.events import writing
from taskwarden.usage import sums
from taskwarden.usage.pricing import editions
from taskwarden.usage.pricing.prices import PriceList
from taskwarden.warden import Warden

MONTH = 29 * 86400
RARE = "zebrafish 罕见"  # only in one call of the oldest session
# Later sessions repeat these ones' histories. Packs share nothing, so that saves only the time to write them.
_DISTINCT = 30
_MODELS = ("claude-sonnet-4-5", "claude-opus-4-5", "gpt-5-codex")


class Size(NamedTuple):
    name: str
    sessions: int
    calls: int  # of tools, in each session; and half as many of a model
    short_tasks: int
    team_files: int


SIZES = (
    Size("small", 3, 50, 30, 10),
    Size("month", 300, 2000, 10_000, 300),
    Size("x10", 3000, 2000, 100_000, 3000),
)


def fill(env, size):
    """Also the tasks `running` and `ended`, each with a session's history; and 1% of the short ones run."""
    warden = Warden(Settings(env))
    now = warden.now()
    for start in range(0, size.short_tasks, 2000):
        writer = Writer(start)
        with warden.ledger() as ledger:
            for n in range(start, min(start + 2000, size.short_tasks)):
                left = 1 - n / size.short_tasks
                _short_task(ledger, writer, f"task-{n}", now - MONTH * left, ends=left > 0.01)
    for n in range(size.sessions):
        at = now - MONTH * (1 - n / size.sessions) - size.calls
        with warden.ledger() as ledger:
            if n < _DISTINCT:
                session(ledger, f"session-{n}", at, size.calls, seed=n)
            else:
                _copy(ledger, f"session-{1 + n % (_DISTINCT - 1)}", f"session-{n}", at)
            _spend(ledger.db, n, at, size.calls // 2)
    with warden.ledger() as ledger:
        session(ledger, "ended", now - size.calls - 9, size.calls, seed=-1)
        session(ledger, "running", now - size.calls - 9, size.calls, seed=-2, ends=False)
    editions.note(warden.db, warden.host, PriceList(warden.settings).edition, None)
    warden.db.execute("UPDATE outbox SET status = 'sent', finished_at = created_at")
    if warden.db.dialect == "postgres":
        warden.db.execute_script("VACUUM ANALYZE")
    return warden


def session(ledger, task_id, at, calls, *, seed, ends=True):
    writer = Writer(seed)
    ledger.apply(Open(task_id, at, writer.prose(20), "claude-code", ("plan", "build"), stale_after=86400))
    for n in range(calls):
        if n % 50 == 0:
            ledger.apply(Prompt(task_id, at + n, writer.prose(40)))
        tool, arguments, result, failed = writer.call()
        result = f"{RARE} {result}" if (seed, n) == (0, 7) else result
        ledger.apply(ToolCall(task_id, at + n, tool, arguments, result, error=failed))
    if ends:
        ledger.apply(End(task_id, at + calls, "completed", writer.prose(100)))


def _copy(ledger, original, task_id, at):
    known = ledger.get(original)
    ledger.apply(Open(task_id, at, Writer(task_id).prose(20), "codex"))
    task = ledger.apply(End(task_id, at + known.calls, "completed", known.result.output))
    ledger.flush()
    writing.clear(ledger.db, task_id)
    for table, columns in (
        ("events", "seq, at, kind, data, folded"),
        ("packs", "block, at, kinds, bloom, body"),
    ):
        sql = f"INSERT INTO {table} SELECT ?, {columns} FROM {table} WHERE task_id = ?"
        ledger.db.execute(sql, (task_id, original))
    task.records, task.calls = known.records, known.calls
    tasks.save(ledger.db, [(task, None)], new=False)


def _spend(db, number, at, calls):
    chance, name = random.Random(number), f"session-{number}"
    account = (number, name, name, name, "claude-code", f"project-{number % 12}", chance.choice(_MODELS), "")
    db.execute("INSERT INTO usage_accounts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", account)
    db.execute_many(
        "INSERT INTO usage_calls VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?, ?)",
        (
            (chance.getrandbits(63), number, at + 10 * n, *chance.choices(range(90_000), k=4), 0.02, 0.02)
            for n in range(calls)
        ),
    )
    sums.renew(db, {number: 0})


def _short_task(ledger, writer, task_id, at, *, ends):
    """One in seven fails or times out."""
    chance, steps = writer.chance, ("plan", "build", "test")
    writer.chinese = chance.random() < 0.4
    ledger.apply(Open(task_id, at, writer.prose(8), f"agent-{chance.randrange(8)}", steps, stale_after=86400))
    ledger.apply(ToolCall(task_id, at + 1, "Bash", {"command": "make test"}, writer.prose(10)))
    ledger.apply(Checkpoint(task_id, at + 2, chance.choice(steps), "done"))
    if ends:
        (status,) = chance.choices(("completed", "failed", "timeout"), (86, 11, 3))
        output = writer.error() if status == "failed" else writer.prose(12)
        ledger.apply(End(task_id, at + chance.uniform(5, 3000), status, output))
