"""The agents: what each says of itself in its SOUL.md or IDENTITY.md, and which tasks suit it."""

import contextlib
import re
from collections.abc import Collection
from pathlib import Path

from taskwarden.agents.base import agent_named
from taskwarden.agents.launcher import Launcher
from taskwarden.config.team_folders import FOLDER
from taskwarden.core.errors import AsRefusal, Refusal
from taskwarden.messages.words import say
from taskwarden.team.checkout import Checkout
from taskwarden.team.queue.card import Card
from taskwarden.team.queue.documents import read_text

SOUL_FILES = ("soul.md", "identity.md")
_LABEL = r"(?:capabilities|skills|能力|技能|擅长|任务偏好)"
_LINE = re.compile(rf"(?im)^(?:[-*]|[^\S\n])*{_LABEL}\**\s*[:：]\**(.+)$")
_SECTION = re.compile(rf"(?im)^(?:#+ *{_LABEL}|{_LABEL} *[:：]) *\n((?:\s*[-*•] .*\n?)+)")


def launcher_of(checkout: Checkout, agent: str) -> Launcher:
    member = checkout.rules.member(agent)
    kind = member and agent_named(checkout.settings, member.kind)
    with AsRefusal(say("{agent} cannot be started", agent=agent)):
        return (kind and kind.launcher()) or Launcher()


def soul_files(checkout: Checkout, agent: str) -> list[Path]:
    """A path in the user's own settings may lead anywhere; one found in the checkout must stay inside it."""
    member = checkout.rules.member(agent)
    if member and member.soul:
        path = Path(checkout.settings.path(member.soul, str(checkout.root)))
        return [path] if path.is_file() else _children(path, SOUL_FILES)
    for parent in (checkout.root / FOLDER / "agents", checkout.root / "agents", checkout.root):
        for folder in _children(parent, [agent.casefold()]):
            files = _children(folder, SOUL_FILES)
            if inside := [
                file for file in files if file.is_file() and file.resolve().is_relative_to(checkout.root)
            ]:
                return inside
    own = member and launcher_of(checkout, agent).soul_folder(checkout.settings, agent, member)
    return _children(own, SOUL_FILES) if own else []


def _children(folder: Path, names: Collection[str]) -> list[Path]:
    return (
        sorted(path for path in folder.iterdir() if path.name.casefold() in names) if folder.is_dir() else []
    )


def soul(checkout: Checkout, agent: str) -> str:
    return "\n\n".join(read_text(file).strip() for file in soul_files(checkout, agent))


def capabilities(checkout: Checkout, agent: str) -> set[str]:
    member, text = checkout.rules.member(agent), ""
    with contextlib.suppress(Refusal):  # a round says so when it comes to start this agent
        text = soul(checkout, agent)
    declared = [*(member.capabilities if member else ()), *_LINE.findall(text), *_SECTION.findall(text)]
    words = (word.strip(" \t-*•[]`\"'.。") for word in re.split(r"[,;，；、\n]", "\n".join(declared)))
    return {word.casefold() for word in words if word}


def suits(checkout: Checkout, agent: str, card: Card) -> bool:
    """It can do all that the task `requires`; without that list, it names the product or a title's word."""
    able = capabilities(checkout, agent)
    if card.requires:
        return able.issuperset(map(str.casefold, card.requires))
    about = f"{card.product} {card.title}".casefold()
    return any(re.search(rf"(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])", about) for word in able)


def stand_in(checkout: Checkout, card: Card) -> str | None:
    """A configured agent that suits the card, and has neither declined it nor had it before."""
    earlier = (*card.agents, *card.audit_log.declined, *(entry.get("was") for entry in card.sealed_entries))
    excluded = {str(name).casefold() for name in (*earlier, checkout.rules.coordinator)}
    candidates = (name for name in checkout.rules.agents if name.casefold() not in excluded)
    return next((name for name in candidates if suits(checkout, name, card)), None)
