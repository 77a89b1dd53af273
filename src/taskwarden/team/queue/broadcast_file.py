"""Reading broadcast_tasks.md: its items, and whom each is for."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

_EVERYONE = ("all", "everyone", "所有人", "全体", "全员")
_BULLET = re.compile(r"(?:[-*+]\s|•|\d{1,3}(?:[.)]\s|、))\s*(?:\[(?P<box>[ xX])\]\s*)?")
_FIELD = re.compile(
    r"(?i)[-*+\s]*(?:assigned[_ ]to|assignee|agent|to|负责人|执行者|分配给)\**\s*[:：](?P<names>.+)"
)


class BroadcastItem(NamedTuple):
    text: str
    agents: tuple[str, ...]
    strangers: tuple[str, ...] = ()  # it is addressed to these alone, and none is known

    @property
    def id(self) -> str:
        """Moving, renumbering or rewrapping an item does not make it new."""
        words = unicodedata.normalize("NFC", self.text).split()
        return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]


def read_items(text: str, agents: Collection[str]) -> list[BroadcastItem]:
    items = []
    for headings, body in _sections(re.sub(r"(?s)<!--(?:(?!<!--).)*?-->", "", text)):
        above = next(filter(None, (_named_in(heading, agents) for heading in reversed(headings))), ())
        title = [heading for heading in headings[-1:] if heading]
        # A section with a line such as "负责人: coder" is one item; otherwise each entry in it is.
        whole = any(_FIELD.fullmatch(one) for one in body if not one.startswith((" ", "\t")))
        for block in ["\n".join(body).strip()] if whole else _blocks(body):
            called = _called(block)
            named = _named_in(" ".join(called), agents) or _led_by(block, agents)
            strangers = () if named or above else called
            to = () if strangers else named or above or tuple(agents)
            items.append(BroadcastItem("\n".join([*title, block]), to, strangers))
    return items


def _sections(text: str) -> Iterator[tuple[list[str], list[str]]]:
    """Each run of lines, with the headings above it. The page's own title is not one of them."""
    headings: dict[int, str] = {}
    body: list[str] = []
    fenced, titled = False, len(re.findall(r"(?m)^# ", text)) == 1
    for one in text.split("\n"):
        fenced ^= one.lstrip().startswith("```")
        if not fenced and (found := re.match(r"(#{1,6})\s+(.*)", one)):
            yield list(headings.values()), body
            level, body = len(found[1]), []
            headings = {depth: name for depth, name in headings.items() if depth < level}
            if level > 1 or not titled:
                headings[level] = found[2].strip()
        else:
            body.append(one.rstrip())
    yield list(headings.values()), body


def _blocks(body: list[str]) -> Iterator[str]:
    """List entries and table rows that are not ticked off; where there are none, the prose."""
    blocks: list[list[str]] = []
    prose: list[str] = []
    current, header, listed, fenced = prose, "", False, False
    for one in body:
        fenced ^= one.lstrip().startswith("```")
        if not fenced and re.fullmatch(r"[-*_|:\s]{3,}", one):
            continue
        if not fenced and one.startswith("|"):
            blocks += [[header, one]] if header else []
            header, listed = header or one, True
        elif not fenced and (bullet := _BULLET.match(one)):
            current, header, listed = [one[bullet.end() :]], "", True
            blocks += [current] if bullet["box"] in (None, " ") else []
        else:
            after_gap = one[:1].strip() and not fenced and current[-1:] == [""]
            current, header = prose if after_gap else current, ""
            current.append(one)
    # Beside a list, prose is a preamble, unless it addresses someone.
    if not listed or _called("\n".join(prose)):
        blocks.append(prose)
    return filter(None, ("\n".join(block).strip() for block in blocks))


def _called(block: str) -> tuple[str, ...]:
    fields = (found["names"].strip("* ") for one in block.split("\n") if (found := _FIELD.fullmatch(one)))
    mentions = re.findall(r"(?<![A-Za-z0-9_.`/])[@＠]([\w-]+)", block)
    return (*fields, *mentions)


def _led_by(block: str, agents: Collection[str]) -> tuple[str, ...]:
    """Those named before a colon or in brackets at the start, or alone in a table's cell."""
    if block.startswith("|"):
        leads = block.rpartition("\n")[2].split("|")
    else:
        leads = re.split(r"[:：\]】]", block.partition("\n")[0])[:-1][:1]
    names = [name.strip(" *`[【").casefold() for lead in leads for name in re.split(r"[+,，、/]", lead)]
    return tuple(agent for agent in agents if agent.casefold() in names)


def _named_in(text: str, agents: Collection[str]) -> tuple[str, ...]:
    if any(word in _EVERYONE for word in text.casefold().lstrip("@").split(" ") if len(text) < 40):
        return tuple(agents)
    return tuple(
        name for name in agents if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text, re.I | re.A)
    )
