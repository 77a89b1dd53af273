"""Passing the items of broadcast_tasks.md to their agents, each once. It never looks at tasks/."""

import contextlib
import threading
from pathlib import Path

from taskwarden.config.team_folders import FOLDER
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import Words, joined, say
from taskwarden.team import planning
from taskwarden.team.attempts import launch, prompt, running
from taskwarden.team.checkout import Checkout
from taskwarden.team.git.commits import Commit, FileChange
from taskwarden.team.people.owners import read_directory
from taskwarden.team.queue.broadcast_file import BroadcastItem, read_items
from taskwarden.team.queue.card import safe_id
from taskwarden.team.queue.documents import read_text
from taskwarden.text.clean import line
from taskwarden.text.secrets import mask

INBOX = f"{FOLDER}/inbox"
_LEFT = Words("left in its inbox: {why}")


def pending_items(checkout: Checkout) -> tuple[list[tuple[str, BroadcastItem]], list[str]]:
    """What each agent has not been sent yet, and the problems of the file."""
    name = checkout.rules.broadcast_file
    file = next((one for one in (checkout.root / name, checkout.root / FOLDER / name) if one.is_file()), None)
    if not file:
        raise Refusal(
            say("No {name} in {folder} or in {other}/", name=name, folder=checkout.root, other=FOLDER)
        )
    agents = [name for name in checkout.rules.agents if not checkout.rules.coordinates(name)]
    if not agents:
        raise Refusal(
            say(
                "No agents to broadcast to: name them under [team.agents] in {file}",
                file=checkout.settings.file,
            )
        )
    found = read_items(read_text(file), agents, _people(checkout))
    items = {(item.id, item.agents): item for item in found}.values()
    problems: list[str] = [
        say("{names} is no known agent: {text}", names=", ".join(one.strangers), text=line(one.text, 80))
        for one in items
        if one.strangers
    ]
    due = {
        (agent, item.id): (agent, item)
        for item in items
        for agent in item.agents
        if not _sent(checkout, agent, item)
    }
    return list(due.values()), problems


def _people(checkout: Checkout) -> list[str]:
    names = [checkout.rules.owner]
    with contextlib.suppress(ValueError):  # `team check` tells of that
        names += [name for entry in read_directory(checkout) for name in entry.names]
    return [name for name in names if name]


def _box(agent: str) -> str:
    return f"{INBOX}/{safe_id(agent.casefold())}"


def _sent(checkout: Checkout, agent: str, item: BroadcastItem) -> bool:
    return any((checkout.root / _box(agent) / folder / f"{item.id}.md").exists() for folder in (".", "read"))


def post(checkout: Checkout) -> tuple[list[tuple[str, BroadcastItem]], list[str]]:
    """Put new and changed items in their agents' inboxes."""
    found: list[tuple[list[tuple[str, BroadcastItem]], list[str]]] = []

    def draft() -> Commit | None:
        found.append(pending_items(checkout))
        changes = [
            FileChange(f"{_box(to)}/{item.id}.md", None, f"{mask(item.text)}\n".encode())
            for to, item in found[-1][0]
        ]
        return (
            Commit(
                checkout.housekeeping(say("broadcast {n} item|broadcast {n} items", n=len(changes))), changes
            )
            if changes
            else None
        )

    checkout.committer.commit(draft, exclusive=True)
    return found[-1]


def unread(checkout: Checkout, agent: str) -> list[Path]:
    return sorted((checkout.root / _box(agent)).glob("*.md"))


def collect(checkout: Checkout, agent: str) -> dict[str, str]:
    """Take an agent's unread items, by file name. Of two clones that try, one gets them."""
    box = _box(agent)

    def draft() -> Commit | None:
        moves = [
            FileChange(f"{box}/read/{file.name}", None, None, f"{box}/{file.name}")
            for file in unread(checkout, agent)
        ]
        moves = [move for move in moves if not (checkout.root / move.path).exists()]
        return (
            Commit(checkout.housekeeping(say("{agent} reads its inbox", agent=agent)), moves)
            if moves
            else None
        )

    record = checkout.committer.commit(draft, exclusive=True) if unread(checkout, agent) else None
    files = [checkout.root / change.path for change in record.changes] if record else []
    return {file.name: read_text(file).strip() for file in files}


def deliver(checkout: Checkout, stop: threading.Event) -> dict[str, str]:
    """Start each agent that has unread items, one at a time. Returns what became of each."""
    outcomes: dict[str, str] = {}
    next_start = 0.0
    for agent in checkout.rules.agents:
        if not unread(checkout, agent):
            continue
        if cause := launch.obstacle(checkout, agent) or planning.agent_obstacle(checkout, agent):
            outcomes[agent] = _LEFT.say(why=cause)
        elif not stop.wait(max(next_start - checkout.clock(), 0)):
            next_start = checkout.clock() + checkout.rules.start_gap
            outcomes[agent] = _deliver(checkout, agent, stop)
    return outcomes


def _deliver(checkout: Checkout, agent: str, stop: threading.Event) -> str:
    introduction = prompt.introduction(checkout, agent)
    if not (items := collect(checkout, agent)):
        return say("delivered by another clone")
    text = "\n\n".join([introduction, say("# New for you in the team's broadcast"), *items.values()])
    ending = running.run_turn(checkout, agent, say("Team broadcast"), f"{text}\n", stop)
    if not ending.failure:
        return say("delivered")
    box = _box(agent)
    moves = [FileChange(f"{box}/{name}", None, None, f"{box}/read/{name}") for name in items]
    checkout.committer.commit(
        lambda: Commit(checkout.housekeeping(say("{agent} failed to read its inbox", agent=agent)), moves)
    )
    return _LEFT.say(why=joined(". ", (ending.failure, ending.last_words)))
