"""The task that a person means by a handle, or by the start of an id."""

import re

from taskwarden.core.errors import Refusal
from taskwarden.core.task import handle
from taskwarden.messages import answers as messages
from taskwarden.messages.words import Language
from taskwarden.store.sql.database import Database, like_literal

_SHORTEST, _MOST = 4, 200
# Ids that agents make start with their own name, which need not be typed.
_AGENT = r"[a-z]+-(?=[0-9a-f]{8}-)"


def complete(db: Database, typed: str, language: Language) -> str:
    """Its whole id; empty if there is none. Raises Refusal if it could be any of several."""
    if db.value("SELECT 1 FROM tasks WHERE id = ?", (typed,)):
        return typed
    if len(typed) < _SHORTEST:
        return ""
    literal = like_literal(typed)
    like = " OR ".join(["id LIKE ? ESCAPE '!'"] * 3)
    sql = f"SELECT id FROM tasks WHERE {like} ORDER BY length(id) LIMIT {_MOST}"
    rows = db.execute(sql, (f"{literal}%", f"%-{literal}%", f"%{literal}"))
    found = [task_id for (task_id,) in rows if _fits(typed, task_id)]
    # A session's subagents have ids that go on from its own.
    found = [task_id for task_id in found if not task_id.startswith(f"{found[0]}.")]
    if len(found) > 1:
        raise Refusal(
            messages.SEVERAL.say(language, id=typed, ids=", ".join(found[:5]) + ", …" * (len(found) > 5))
        )
    return found[0] if found else ""


def _fits(typed: str, task_id: str) -> bool:
    if typed == handle(task_id) or re.match(_AGENT + re.escape(typed), task_id):
        return True
    # job-1 is another task than job-12, and not the start of its name.
    splits_number = (
        typed[-1].isdecimal() and task_id[len(typed) :][:1].isdecimal() and handle(task_id) == task_id
    )
    return task_id.startswith(typed) and not splits_number
