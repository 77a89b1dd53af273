"""What an agent is told: its own task, its own soul, its dependencies' results, and nothing else."""

import json
import shlex
from pathlib import Path

from taskwarden.messages.words import Words, joined, say
from taskwarden.team.attempts import roster
from taskwarden.team.checkout import Checkout
from taskwarden.team.queue import fields
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import Card
from taskwarden.text.clean import Json, clean, cut

_BOOKKEEPING = ("audit", "notify", "result", "status", "updated_at", "next_retry")
_PART_LIMIT = 20_000

_REPORTING = Words("""\
# How to report

Do this task and no other. If it lies outside what you can do, decline it. End with exactly one of:

    {team} done {id} --summary "what you produced"
    {team} block {id} --reason "what stands in the way, and what would help"
    {team} decline {id} --reason "why it is not for you"

`done` commits and pushes your work. A task that is not reported and pushed is not done.""")


def brief(checkout: Checkout, board: Board, card: Card, agent: str, team: str) -> str:
    """`team` is how the agent runs `taskwarden team`."""
    document = fields.decode(card.data)
    task = {key: value for key, value in document.items() if fields.key_name(key) not in _BOOKKEEPING}
    shown = cut(json.dumps(task, ensure_ascii=False, indent=2), 5 * _PART_LIMIT)
    heading = say("# Your task: {title}\n\nFrom {file}:", title=card.title, file=card.path)
    parts = [introduction(checkout, agent), heading, shown]
    if partners := [name for name in card.agents if name.casefold() != agent.casefold()]:
        parts.append(
            say("You share it with {agents}; each reports its own part.", agents=", ".join(partners))
        )
        parts += [
            say("- {agent} reported: {note}", agent=one["agent"], note=one.get("note", ""))
            for one in card.audit_log.reports.values()
        ]
    if card.error:
        parts += [say("# What stopped the last attempt"), clean(card.error, 2000)]
    if card.decisions:
        parts += [say("# What a person has decided"), *map(_decision, card.decisions)]
    if results := [_result(other) for name in card.depends_on if (other := board.find(name))]:
        parts += [say("# Results that it builds on"), "\n".join(results)]
    return "\n\n".join([*parts, _REPORTING.say(team=team, id=shlex.quote(card.id))]) + "\n"


def place(root: Path, *, own: bool, behind: str = "") -> str:
    """Where to work. `behind` is why a worktree could not be brought up to date."""
    lines = [say("The project is in {folder}.", folder=root)]
    if own:
        lines.append(
            say("That is your own git worktree. Write your files there: nothing elsewhere is pushed.")
        )
    if behind:
        lines.append(
            say(
                "First commit what is there, run `git pull --rebase` and resolve the conflicts ({why}).",
                why=behind,
            )
        )
    return "\n".join(lines)


def _decision(entry: Json) -> str:
    if "question" not in entry:
        return str(entry["note"])
    return say("Question: {question}\nAnswer: {answer}", question=entry["question"], answer=entry["note"])


def introduction(checkout: Checkout, agent: str) -> str:
    soul = cut(roster.soul(checkout, agent), _PART_LIMIT)
    return joined(
        "\n\n", (say("You are {agent}, one agent of a team that works unattended.", agent=agent), soul)
    )


def _result(card: Card) -> str:
    files = say(" (see {files})", files=", ".join(card.output_docs)) if card.output_docs else ""
    result = json.dumps(card.values.get("result") or "completed", ensure_ascii=False)
    return f"- {card.id}, {card.title}: {clean(result, 4000)}{files}"
