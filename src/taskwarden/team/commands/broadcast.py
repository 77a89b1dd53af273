"""Passing the items of broadcast_tasks.md to their agents, each once. It never looks at tasks/."""

import threading
from pathlib import Path

from taskwarden.core.errors import Refusal
from taskwarden.team.attempts import launch, pacing, prompt, running, spending
from taskwarden.team.checkout import Checkout
from taskwarden.team.git.commits import Commit, FileChange
from taskwarden.team.queue.broadcast_file import BroadcastItem, read_items
from taskwarden.team.queue.card import FOLDER, safe_id
from taskwarden.team.queue.documents import read_text
from taskwarden.text.clean import line
from taskwarden.text.secrets import mask

INBOX = f"{FOLDER}/inbox"


def pending_items(checkout: Checkout) -> tuple[list[tuple[str, BroadcastItem]], list[str]]:
    """What each agent has not been sent yet, and the problems of the file."""
    name = checkout.rules.broadcast_file
    file = next((one for one in (checkout.root / name, checkout.root / FOLDER / name) if one.is_file()), None)
    if not file:
        raise Refusal(f"No {name} in {checkout.root} or in {FOLDER}/")
    agents = [name for name in checkout.rules.agents if not checkout.rules.coordinates(name)]
    if not agents:
        raise Refusal(f"No agents to broadcast to: name them under [team.agents] in {checkout.settings.file}")
    items = {(item.id, item.agents): item for item in read_items(read_text(file), agents)}.values()
    problems = [
        f"{', '.join(one.strangers)} is no known agent: {line(one.text, 80)}"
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
        return Commit(checkout.housekeeping(f"broadcast {len(changes)} items"), changes) if changes else None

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
        return Commit(checkout.housekeeping(f"{agent} reads its inbox"), moves) if moves else None

    record = checkout.committer.commit(draft, exclusive=True) if unread(checkout, agent) else None
    files = [checkout.root / change.path for change in record.changes] if record else []
    return {file.name: read_text(file).strip() for file in files}


def hand_over(checkout: Checkout, stop: threading.Event) -> dict[str, str]:
    """Start each agent that has unread items, one at a time. Returns what became of each."""
    outcomes: dict[str, str] = {}
    next_start = 0.0
    for agent in checkout.rules.agents:
        if not unread(checkout, agent):
            continue
        limited = "rate limited" if pacing.paused_until(checkout) > checkout.clock() else ""
        if cause := launch.obstacle(checkout, agent) or limited or spending.hold(checkout, agent):
            outcomes[agent] = f"left in its inbox: {cause}"
        elif not stop.wait(max(next_start - checkout.clock(), 0)):
            next_start = checkout.clock() + checkout.rules.start_gap
            outcomes[agent] = _deliver(checkout, agent, stop)
    return outcomes


def _deliver(checkout: Checkout, agent: str, stop: threading.Event) -> str:
    introduction = prompt.introduction(checkout, agent)
    if not (items := collect(checkout, agent)):
        return "delivered by another clone"
    text = "\n\n".join([introduction, "# New for you in the team's broadcast", *items.values()])
    ending = running.run_turn(checkout, agent, "Team broadcast", f"{text}\n", stop)
    if not ending.failure:
        return "delivered"
    box = _box(agent)
    moves = [FileChange(f"{box}/{name}", None, None, f"{box}/read/{name}") for name in items]
    checkout.committer.commit(
        lambda: Commit(checkout.housekeeping(f"{agent} failed to read its inbox"), moves)
    )
    return f"left in its inbox: {ending.failure}"
