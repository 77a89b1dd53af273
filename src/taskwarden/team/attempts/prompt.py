"""What an agent is told: its own task, its own soul, its dependencies' results, and nothing else."""

import json
import shlex

from taskwarden.team.attempts import roster
from taskwarden.team.checkout import Checkout
from taskwarden.team.queue import fields
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import Card
from taskwarden.text.clean import clean, cut

_BOOKKEEPING = ("audit", "notify", "result", "status", "updated_at", "next_retry")
_PART_LIMIT = 20_000

_REPORTING = """\
# How to report

Do this task and no other. If it lies outside what you can do, decline it. End with exactly one of:

    {team} done {id} --summary "what you produced"
    {team} block {id} --reason "what stands in the way, and what would help"
    {team} decline {id} --reason "why it is not for you"

`done` commits and pushes your work. A task that is not reported and pushed is not done."""


def brief(checkout: Checkout, board: Board, card: Card, agent: str, team: str) -> str:
    """`team` is how the agent runs `taskwarden team`."""
    document = fields.decode(card.data)
    task = {key: value for key, value in document.items() if fields.key_name(key) not in _BOOKKEEPING}
    shown = cut(json.dumps(task, ensure_ascii=False, indent=2), 5 * _PART_LIMIT)
    parts = [introduction(checkout, agent), f"# Your task: {card.title}\n\nFrom {card.path}:\n\n{shown}"]
    if partners := [name for name in card.agents if name.casefold() != agent.casefold()]:
        reports = (
            f"\n- {one['agent']} reported: {one.get('note', '')}" for one in card.audit_log.reports.values()
        )
        parts.append(f"You share it with {', '.join(partners)}; each reports its own part.{''.join(reports)}")
    if card.error:
        parts.append(f"# What stopped the last attempt\n\n{clean(card.error, 2000)}")
    if said := [one["note"] for one in card.sealed_entries if one["action"] == "reopened" and "note" in one]:
        parts.append("# What a person has decided\n\n" + "\n\n".join(map(str, said)))
    if results := [_result(other) for name in card.depends_on if (other := board.find(name))]:
        parts.append("# Results that it builds on\n\n" + "\n".join(results))
    return "\n\n".join([*parts, _REPORTING.format(team=team, id=shlex.quote(card.id))]) + "\n"


def introduction(checkout: Checkout, agent: str) -> str:
    soul = cut(roster.soul(checkout, agent), _PART_LIMIT)
    return f"You are {agent}, one agent of a team that works unattended." + (f"\n\n{soul}" if soul else "")


def _result(card: Card) -> str:
    files = f" (see {', '.join(card.output_docs)})" if card.output_docs else ""
    result = json.dumps(card.values.get("result") or "completed", ensure_ascii=False)
    return f"- {card.id}, {card.title}: {clean(result, 4000)}{files}"
