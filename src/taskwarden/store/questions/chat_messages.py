"""The messages that went to a chat: what each showed, to whom, and which of its buttons are spent."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from taskwarden.store.sql.database import Database
from taskwarden.text.recipients import Recipient


class ChatMessage(NamedTuple):
    token: str
    batch: str
    channel: str
    service: str
    address: str
    account: str
    task_id: str
    question_id: str
    whole: int
    title: str
    body: str
    message_id: str | None
    used: str
    created_at: float

    @property
    def to(self) -> Recipient:
        return Recipient(self.service, self.address, self.account)


_COLUMNS = ", ".join(ChatMessage._fields)


def _select(db: Database, where: str, params: Sequence[Any]) -> list[ChatMessage]:
    return list(
        map(ChatMessage._make, db.execute(f"SELECT {_COLUMNS} FROM chat_messages WHERE {where}", params))
    )


def token_for(db: Database, task_id: str, batch: str) -> str:
    """The same on each try: the service may have kept the first."""
    sql = "SELECT token FROM chat_messages WHERE task_id = ? AND batch = ?"
    return str(db.value(sql, (task_id, batch)) or os.urandom(16).hex())


def put(db: Database, message: ChatMessage) -> None:
    marks = ", ".join("?" * len(message))
    update = "ON CONFLICT (token) DO UPDATE SET whole = excluded.whole"
    db.execute(f"INSERT INTO chat_messages ({_COLUMNS}) VALUES ({marks}) {update}", message)


def accepted(db: Database, token: str, message_id: str) -> None:
    db.execute("UPDATE chat_messages SET message_id = ? WHERE token = ?", (message_id, token))


def by_token(db: Database, token: str) -> ChatMessage | None:
    return next(iter(_select(db, "token = ?", (token,))), None)


def by_id(db: Database, service: str, message_id: str) -> list[ChatMessage]:
    """Some services number each conversation's messages afresh."""
    return _select(db, "message_id = ? AND service = ?", (message_id, service)) if message_id else []


def about(db: Database, task_id: str, question_id: str) -> list[ChatMessage]:
    """Those that have arrived."""
    return _select(db, "task_id = ? AND question_id = ? AND message_id IS NOT NULL", (task_id, question_id))


def spend(db: Database, token: str, button: str) -> bool:
    """False if it has been pressed before."""
    sql = "UPDATE chat_messages SET used = used || ? WHERE token = ? AND used NOT LIKE ?"
    return bool(db.execute(sql, (f" {button} ", token, f"% {button} %")).rowcount)
