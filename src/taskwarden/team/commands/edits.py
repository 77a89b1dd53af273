"""What a person does to the queue: add a task, change it or split it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from taskwarden.core.errors import Refusal
from taskwarden.core.task import check_id
from taskwarden.messages.words import joined, say
from taskwarden.system.files import file_name
from taskwarden.team.attempts import running
from taskwarden.team.checkout import Checkout, subject
from taskwarden.team.git.commits import Commit, FileChange
from taskwarden.team.git.leaks import holds_secret
from taskwarden.team.people import questions
from taskwarden.team.queue import fields
from taskwarden.team.queue.audit_log import Action
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import FINISHED, PERSON, TASKS, Card, read_card
from taskwarden.team.queue.draft import Draft
from taskwarden.team.queue.fields import CardStatus
from taskwarden.team.queue.labels import label
from taskwarden.team.queue.order import make_plan
from taskwarden.text.clean import Json
from taskwarden.text.dates import read_time, show_time

_NOT_INHERITED = ("task_id", "id", "status", "result", "audit", "next_retry", "created_at", "updated_at")


@dataclass(frozen=True)
class Part:
    title: str
    agent: str = ""


def add(checkout: Checkout, task_id: str | None, values: Mapping[str, Any]) -> Card:
    """`values` are fields of the schema. Without an id the task gets the next free number."""
    made: list[Card] = []

    def draft() -> Commit:
        board = checkout.board()
        known = (*board.cards, *board.archive, *board.broken)
        number = max((int(key) for key in known if key.isdecimal()), default=0) + 1
        new = _new(checkout, board, task_id or f"{number:03}", _normal(checkout, values))
        made.append(card := _checked(board, new))
        return Commit(subject(new.by, card, say("add task {id}", id=card.id)), [_creation(new)])

    checkout.committer.commit(draft)
    return made[-1]


def edit(
    checkout: Checkout,
    task_id: str,
    values: Mapping[str, Any],
    *,
    status: CardStatus | None = None,
    note: str = "",
) -> Card:
    if not values and not status:
        raise Refusal(say("Nothing to change: give at least one option"))

    def change(draft: Draft, board: Board) -> None:
        card, normal = draft.original, _normal(checkout, values)
        reassigned = "assigned_to" in normal and fields.agents(normal["assigned_to"]) != card.agents
        if card.archived:
            raise Refusal(
                say(
                    "Task {id} is archived: move {file} back to {folder} first",
                    id=card.id,
                    file=card.path,
                    folder=TASKS,
                )
            )
        if reassigned and card.status == CardStatus.IN_PROGRESS and not status:
            raise Refusal(
                say("Task {id} is in progress: add --status pending to take it from its agent", id=card.id)
            )
        for name, value in normal.items():
            draft.set(name, value)
        if normal:
            was = "+".join(card.agents) if reassigned else ""
            action: Action = "reassigned" if reassigned and card.status != CardStatus.COMPLETED else "edited"
            draft.log(action, fields=list(normal), was=was, note=note)
        if status == CardStatus.PENDING:
            draft.reopen(note=note)
        elif status:
            draft.set_status(status)
            draft.log(status, note=note)
        _checked(board, draft)

    changed = checkout.amend(task_id, change, by=_author(checkout))
    assert changed
    questions.archive_settled(checkout)
    return changed


def split(checkout: Checkout, task_id: str, parts: Sequence[Part], *, chain: bool = False) -> list[Card]:
    """Replace a task with its parts. Whatever depended on it now depends on all of them."""
    if len(parts) < 2:
        raise Refusal(say("A task is split into two parts or more"))
    made: list[Card] = []

    def draft() -> Commit:
        board = checkout.board()
        whole = checkout.draft(card := board.get(task_id), _author(checkout))
        if card.status in (*FINISHED, CardStatus.IN_PROGRESS) or card.archived:
            raise Refusal(
                say("Task {id} is {status}, and cannot be split", id=card.id, status=label(card.status))
            )
        ids = [f"{card.id}-{number}" for number in range(1, len(parts) + 1)]
        pieces = [_piece(checkout, board, card, part, ids, index, chain) for index, part in enumerate(parts)]
        made[:] = [_checked(board, piece) for piece in pieces]
        whole.set_status(CardStatus.CANCELLED)
        whole.set("split_into", ids)
        whole.log("cancelled", note=say("split into {ids}", ids=", ".join(ids)))
        changes = [*map(_creation, pieces), *whole.changes(), *_rewired(checkout, board, card, ids)]
        return Commit(subject(whole.by, card, say("split task {id}", id=card.id)), changes)

    checkout.committer.commit(draft, exclusive=True)
    questions.archive_settled(checkout)
    return made


def _piece(
    checkout: Checkout, board: Board, whole: Card, part: Part, ids: list[str], index: int, chain: bool
) -> Draft:
    document = fields.decode(whole.data)
    values = dict(document)
    for name in _NOT_INHERITED:
        fields.drop(values, name)
    fields.put(values, "title", part.title)
    if part.agent:
        fields.put(values, "assigned_to", part.agent)
    if chain and index:
        fields.put(values, "depends_on", [ids[index - 1]])
    if whole.output_docs and index < len(ids) - 1:
        fields.put(values, "output_docs", [])
        fields.drop(fields.named(values).get("payload") or {}, "output_docs")
    elif whole.output_docs and not chain:
        # The last part answers for the whole's outputs, so it must come after the others.
        fields.put(values, "depends_on", ids[:-1])
    return _new(checkout, board, ids[index], values | {"split_from": whole.id})


def _rewired(checkout: Checkout, board: Board, whole: Card, ids: list[str]) -> list[FileChange]:
    changes = []
    for card in board.cards.values():
        kept = [name for name in card.depends_on if board.find(name) is not whole]
        if len(kept) < len(card.depends_on) and card.status not in FINISHED:
            draft = checkout.draft(card, _author(checkout))
            draft.set("depends_on", [*kept, *ids])
            draft.log("edited", fields=["depends_on"], note=say("{id} was split", id=whole.id))
            changes += draft.changes()
    return changes


def _new(checkout: Checkout, board: Board, task_id: str, values: Mapping[str, Any]) -> Draft:
    task_id = check_id(task_id.strip())
    if board.find(task_id) or fields.id_key(task_id) in board.broken:
        raise Refusal(say("Task {id} already exists: use another id", id=task_id))
    if not fields.text(fields.named(dict(values)).get("title")):
        raise Refusal(say("A task needs a title"))
    stem = task_id[len("task-") :] if task_id.lower().startswith("task-") else task_id
    path = f"{TASKS}/task-{file_name(stem)}.json"
    if (checkout.root / path).exists():
        raise Refusal(say("{file} already exists: use another id", file=path))
    draft = checkout.draft(
        read_card(path, fields.encode({"task_id": task_id}), checkout.zone), _author(checkout)
    )
    draft.document |= {**values, "status": "pending", "created_at": show_time(draft.now, checkout.zone)}
    draft.log("created")
    return draft


def _creation(draft: Draft) -> FileChange:
    return FileChange(draft.original.path, None, fields.encode(draft.document))


def _normal(checkout: Checkout, values: Mapping[str, Any]) -> Json:
    """Typed values, in the form that the schema gives."""
    normal = dict(values)
    for name, value in values.items():
        try:
            if name in ("deadline", "scheduled_at"):
                moment = value and read_time(value, checkout.zone, end_of_day=name == "deadline")
                normal[name] = show_time(moment, checkout.zone) if moment else None
            elif name in ("depends_on", "output_docs", "requires"):
                normal[name] = list(fields.items(",".join(value)))
            elif name == "assigned_to":
                normal[name] = "+".join(fields.agents(value))
            elif name == "budget":
                normal[name] = fields.budget(value)
            elif name == "priority":
                normal[name] = f"P{fields.priority(value)}"
        except ValueError as error:
            raise Refusal(joined(": ", (name, str(error)))) from None
    return normal


def _checked(board: Board, draft: Draft) -> Card:
    """Refuse a change that brings in a secret, an unknown dependency or a cycle."""
    card = draft.card
    if holds_secret(card.data.decode()) and not holds_secret(draft.original.data.decode(errors="replace")):
        raise Refusal(say("The task holds a secret, and task files are shared: leave it out"))
    board.cards[card.key] = card
    if card.depends_on != draft.original.depends_on and "split_from" not in draft.document:
        for name in card.depends_on:
            board.get(name)
        plan = make_plan(board, draft.now)
        if card.key in plan.circular:
            raise Refusal(say("That would make a {cycle}", cycle=plan.why(card.key)))
    return card


def _author(checkout: Checkout) -> str:
    return checkout.settings.env.get(running.AGENT_VARIABLE) or PERSON
