"""The table of questions."""

from collections.abc import Sequence
from typing import Any

from taskwarden.core.questions.question import Answer, Choice, Fate, Question, QuestionKind
from taskwarden.core.task import Process
from taskwarden.store.sql import sentences
from taskwarden.store.sql.database import Database
from taskwarden.system import processes

_COLUMNS = ("task_id", "host", "fate", "asked_at", "due_at", "body")
_LONGEST_LIFE = 30 * 86400
_IS_OPEN = "due_at IS NOT NULL"


def add(db: Database, question: Question) -> None:
    sql = f"INSERT INTO questions ({', '.join(_COLUMNS)}, id) VALUES ({'?, ' * len(_COLUMNS)}?)"
    db.execute(f"{sql} ON CONFLICT DO NOTHING", _row(question))


def save(db: Database, question: Question) -> None:
    db.execute(f"UPDATE questions SET {' = ?, '.join(_COLUMNS)} = ? WHERE id = ?", _row(question))


def _row(question: Question) -> tuple[Any, ...]:
    due_at = min(question.remind_at or question.expires_at, question.expires_at)
    body = question._asdict() | {"answer": question.answer and question.answer._asdict()}
    return (
        *(question.task_id, question.host, question.fate, question.asked_at),
        *(due_at if question.fate == Fate.OPEN else None, sentences.dumps(body), question.id),
    )


def _select(db: Database, where: str, params: Sequence[Any]) -> list[Question]:
    """Without any that is damaged."""
    found = []
    for host, text in db.execute(f"SELECT host, body FROM questions WHERE {where}", params):
        try:
            body = {key: value for key, value in sentences.loads(text).items() if key in Question._fields}
            body |= {
                "host": host,  # a copy of the store changes only the column
                "kind": QuestionKind(body["kind"]),
                "fate": Fate(body["fate"]),
                "choices": [Choice(*choice) for choice in body["choices"]],
                "waiter": body["waiter"] and Process(*body["waiter"]),
                "answer": body["answer"] and Answer(**body["answer"]),
            }
            found.append(Question(**body))
        except (ValueError, TypeError, KeyError, AttributeError):
            continue
    return found


def get(db: Database, question_id: str, *, lock: bool = False) -> Question | None:
    return next(iter(_select(db, "id = ?" + (db.for_update if lock else ""), (question_id,))), None)


def starting_with(db: Database, prefix: str) -> list[Question]:
    """`prefix` must be hexadecimal."""
    return _select(db, "id >= ? AND id < ? ORDER BY asked_at DESC LIMIT 20", (prefix, f"{prefix}g"))


def open_ones(
    db: Database, now: float, *, task_id: str | None = None, host: str | None = None
) -> list[Question]:
    """Oldest first."""
    given = {name: value for name, value in (("task_id", task_id), ("host", host)) if value is not None}
    where = " AND ".join([_IS_OPEN, *(f"{name} = ?" for name in given)])
    found = _select(db, where, [*given.values()])
    return sorted((one for one in found if one.fate_at(now) == Fate.OPEN), key=lambda one: one.asked_at)


def asking_tasks(db: Database, host: str) -> list[str]:
    """The running tasks that have an open one."""
    running = "SELECT 1 FROM tasks WHERE tasks.id = task_id AND status = 'running'"
    sql = f"SELECT DISTINCT task_id FROM questions WHERE host = ? AND {_IS_OPEN} AND EXISTS ({running})"
    return [task_id for (task_id,) in db.execute(sql, (host,))]


def any_sent_open(db: Database) -> bool:
    """Whether an answer may yet come from a chat."""
    sent = "SELECT 1 FROM chat_messages WHERE chat_messages.task_id = questions.task_id AND question_id = id"
    return bool(db.value(f"SELECT 1 FROM questions WHERE {_IS_OPEN} AND EXISTS ({sent}) LIMIT 1"))


def any_reminder(db: Database, host: str) -> bool:
    sql = f"SELECT 1 FROM questions WHERE host = ? AND {_IS_OPEN} AND body NOT LIKE ? LIMIT 1"
    return bool(db.value(sql, (host, '%"remind_at":null%')))


def waited_since(db: Database, since: float) -> list[Question]:
    """Those that something waited for at any time since then, oldest first."""
    found = _select(db, f"{_IS_OPEN} OR asked_at >= ? ORDER BY asked_at", (since - _LONGEST_LIFE,))
    return [one for one in found if not one.optional and (one.closed_at or since) >= since]


def latest(db: Database, task_id: str) -> Question | None:
    return next(iter(_select(db, "task_id = ? ORDER BY asked_at DESC LIMIT 1", (task_id,))), None)


def next_due(db: Database, host: str) -> float | None:
    sql = f"SELECT MIN(due_at) FROM questions WHERE host = ? AND {_IS_OPEN}"
    due_at: float | None = db.value(sql, (host,))
    return due_at


def due_ids(db: Database, host: str, now: float) -> list[str]:
    sql = "SELECT id FROM questions WHERE host = ? AND due_at <= ? ORDER BY due_at LIMIT 200"
    return [question_id for (question_id,) in db.execute(sql, (host, now))]


def set_aside(db: Database, question_id: str) -> None:
    db.execute("UPDATE questions SET due_at = NULL WHERE id = ?", (question_id,))


def as_it_stands(question: Question, host: str) -> Question:
    """Without a hook that has been killed. One on another host cannot be looked at."""
    killed = question.waiter and question.host == host and not processes.alive(question.waiter)
    return question._replace(waiter=None, holds=False) if killed else question
