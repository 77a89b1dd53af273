"""The replies of `taskwarden team` as a person at a terminal sees them."""

from collections.abc import Mapping, Sequence

import click

from taskwarden.messages.words import Words
from taskwarden.team.queue.labels import label

# By the key in the JSON reply.
_NAMES = {
    "order": Words("order"),
    "held": Words("held"),
    "problems": Words("problems"),
    "attempts": Words("attempts"),
    "findings": Words("findings"),
    "clutter": Words("clutter"),
    "archived": Words("archived"),
    "items": Words("items"),
    "agents": Words("agents"),
    "moved": Words("moved"),
    "to_move": Words("would move, with --apply"),
    "open": Words("open tasks"),
    "finished": Words("finished tasks"),
    "audit": Words("history"),
    "task_id": Words("task"),
    "title": Words("title"),
    "description": Words("description"),
    "status": Words("status"),
    "agent": Words("agent"),
    "assigned_to": Words("agent"),
    "attempt": Words("attempt"),
    "priority": Words("priority"),
    "deadline": Words("deadline"),
    "depends_on": Words("after"),
    "needed_by": Words("needed by"),
    "output_docs": Words("outputs"),
    "result": Words("result"),
    "summary": Words("summary"),
    "question_file": Words("question file"),
    "parts": Words("parts"),
    "left_uncommitted": Words("left uncommitted"),
    "reason": Words("reason"),
    "file": Words("file"),
    "error": Words("error"),
    "kind": Words("kind"),
    "detail": Words("detail"),
    "action": Words("action"),
    "source": Words("from"),
    "target": Words("to"),
    "text": Words("item"),
    "outcome": Words("result"),
    "at": Words("time"),
    "by": Words("by"),
    "note": Words("remark"),
}
_ENUMERATED = ("status", "result", "kind", "action")


def show_tables(empty: str, **tables: Sequence[Mapping[str, object]]) -> None:
    from taskwarden.cli.views import display

    for name, rows in tables.items():
        if rows:
            click.secho(_name(name).capitalize(), bold=True)
            keys = [
                key
                for key in dict.fromkeys(key for row in rows for key in row)
                if any(row.get(key) for row in rows)
            ]
            view = display.table()
            for key in keys:
                view.add_column(_name(key).upper(), overflow="fold")
            for row in rows:
                view.add_row(*(display.text(_cell(key, row.get(key))) for key in keys))
            display.console().print(view)
    if empty and not any(tables.values()):
        click.echo(empty)


def show_fields(values: Mapping[str, object]) -> None:
    from taskwarden.cli.views import display

    display.pairs([(_name(key), _cell(key, value)) for key, value in values.items() if key != "ok"])


def _name(key: str) -> str:
    return _NAMES[key].say() if key in _NAMES else key


def _cell(key: str, value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    shown = str(value or "")
    if key in ("deadline", "at") and shown[10:11] == "T":
        return f"{shown[:10]} {shown[11:16]}"
    return label(shown) if key in _ENUMERATED else shown
