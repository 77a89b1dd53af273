"""Reading broadcast_tasks.md: its items, and whom each is for."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

_EVERYONE = ("all", "everyone", "所有人", "全体", "全员", "大家")
_NUMBER = r"(?:\d{1,3}|[一二三四五六七八九十]{1,3})"
_BULLET = re.compile(
    rf"(?:[-*+]\s|[-•·●](?![-\x00-\x3f\x41-\x7f])|[•·●]|[①-⑳]|[(（]{_NUMBER}[)）]|{_NUMBER}(?:[.．](?!\d)|[)）、]))"
    r"\s*(?:\[(?P<box>[ xX√✓✔])\]\s*)?"
)
_FIELD = re.compile(
    r"(?i)[-*+\s]*(?:assigned[_ ]to|assignee|agent|to|负责人|执行者|分配给)\**\s*[:：](?P<names>.+)"
)
_TICKED_STEP = re.compile(r"\s+[-*+] \[[xX]\]")
_EXCEPT = re.compile(r"(?i)除了?(.{1,60}?)[以之]?外|\bexcept\b(.{1,60}?)(?:[,:;]|$)")
_MENTION = re.compile(r"(?<![A-Za-z0-9_.`/])[@＠]([\w-]+)")
_DONE = r"(?:已(?:完成|取消|作废|办结)|done|completed|cancell?ed)"
_TICK = r"[✅✔☑✓√]\ufe0f?"
_ADDRESS = r"(?:[@＠][\w-]+[\s:：]+|[\w+-]{1,40}[:：]\s*)?"
_BRACKETED = rf"[(（\[【](?:{_DONE}|完成)[)）\]】]"
# A mark stands apart from the text: "汇总已完成的任务" is work to do.
_SETTLED = re.compile(
    rf"(?i)\A{_ADDRESS}(?:~~.*~~(?:\W*|\s*[(（].*)$|{_TICK}|\**{_DONE}\**(?:[:：]|$)|已完成\s)"
    rf"|\A{_ADDRESS}{_BRACKETED}"
    rf"|\A.*(?:{_BRACKETED}|(?<![上为成打用加\s])\s*{_TICK}|(?<![为成\s])[\s,，—-]+\**已(?:完成|取消)\**)"
    r"(?:[(（].{0,20}[)）])?[。.!！\s]*$",
    re.MULTILINE,
)
_SETTLED_FIELD = re.compile(rf"(?im)^[-*+\s]*(?:status|状态)\**\s*[:：][*\s]*(?:{_TICK}|{_DONE}|完成)\W*$")
_SETTLED_ALONE = re.compile(rf"(?i)[*\s]*(?:~~.+~~|{_TICK}\s*{_DONE}?|{_DONE}(?:事项|任务)?|完成)[*\s]*")


class BroadcastItem(NamedTuple):
    text: str
    agents: tuple[str, ...]
    strangers: tuple[str, ...] = ()  # it is addressed to these alone, and none is known

    @property
    def id(self) -> str:
        """Moving, renumbering or rewrapping an item does not make it new."""
        words = unicodedata.normalize("NFC", self.text).split()
        return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]


def read_items(text: str, agents: Collection[str], people: Collection[str] = ()) -> list[BroadcastItem]:
    """`people` are the names of humans, whom an item may mention without being meant for them alone."""
    items = []
    for headings, body in _sections(re.sub(r"(?s)<!--(?:(?!<!--).)*?-->", "", text)):
        if any(_SETTLED.match(heading) or _SETTLED_ALONE.fullmatch(heading) for heading in headings):
            continue
        above = next(filter(None, (_named_in(heading, agents) for heading in reversed(headings))), ())
        title = [heading for heading in headings[-1:] if heading]
        # A section with a line such as "负责人: coder" is one item; otherwise each entry in it is.
        whole = any(_FIELD.fullmatch(one) for one in body if not one.startswith((" ", "\t")))
        for block in ["\n".join(body).strip()] if whole else _blocks(body):
            if _is_settled(block):
                continue
            named = _addressed(block, agents) or _led_by(block, agents)
            strangers = () if named or above else _strangers(block, people)
            to = () if strangers else named or above or tuple(agents)
            items.append(BroadcastItem("\n".join([*title, block]), to, strangers))
    return items


def _is_settled(block: str) -> bool:
    """It is struck out, ticked, or marked as done."""
    if block.startswith("|"):
        cells = block.rpartition("\n")[2].split("|")
        return any(_SETTLED_ALONE.fullmatch(cell) and not re.search(r"~~[\d\W]", cell) for cell in cells)
    return bool(_SETTLED.match(block[:1000]) or _SETTLED_FIELD.search(block))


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
        elif fenced or not _TICKED_STEP.match(one):
            after_gap = one[:1].strip() and not fenced and current[-1:] == [""]
            current, header = prose if after_gap else current, ""
            current.append(one)
    # Beside a list, prose is a preamble, unless it addresses someone.
    if not listed or _MENTION.search("\n".join(prose)) or _fields("\n".join(prose)):
        blocks.append(prose)
    return filter(None, ("\n".join(block).strip() for block in blocks))


def _fields(block: str) -> list[str]:
    return [found["names"].strip("* ") for one in block.split("\n") if (found := _FIELD.fullmatch(one))]


def _opens(mention: str, names: Collection[str]) -> str:
    """The longest name with which a mention begins: in Chinese, no space follows it."""
    fits = (name for name in names if re.match(rf"{re.escape(name)}(?![\w-])", mention, re.I | re.A))
    return max(fits, key=len, default="")


def _addressed(block: str, agents: Collection[str]) -> tuple[str, ...]:
    excepted = _EXCEPT.search(block.partition("\n")[0])
    left_out = _named_in(excepted[1] or excepted[2], agents) if excepted else ()
    if left_out and any(word in block.casefold() for word in (*_EVERYONE, "其他", "其余")):
        return tuple(name for name in agents if name not in left_out)
    mentioned = {_opens(mention, (*agents, *_EVERYONE)) for mention in _MENTION.findall(block)}
    if not mentioned.isdisjoint(_EVERYONE):
        return tuple(agents)
    mentioned.update(_named_in(" ".join(_fields(block)), agents))
    return tuple(name for name in agents if name in mentioned)


def _strangers(block: str, people: Collection[str]) -> tuple[str, ...]:
    """Whom it is for, if that is no agent. A person who comes up in passing is not."""
    mentions = _MENTION.findall(block)
    if not _MENTION.match(block.removeprefix("请").lstrip()):
        for_all = any(word in block for word in _EVERYONE if not word.isascii())
        mentions = [mention for mention in mentions if not (for_all or _opens(mention, people))]
    return (*_fields(block), *(_opens(mention, people) or mention for mention in mentions))


def _led_by(block: str, agents: Collection[str]) -> tuple[str, ...]:
    """Those named before a colon or in brackets at the start, as in 请 writer 负责, or alone in a cell."""
    if block.startswith("|"):
        leads = block.rpartition("\n")[2].split("|")
    else:
        leads = re.split(r"[:：\]】]", block.partition("\n")[0])[:-1][:1]
        asked = re.match(
            r"(?:请|由|让|麻烦)\s*(?:([\w+、-]+?)\s*负责|([\w+、-]+(?:\s[和与]\s\w+)?)\s|([A-Za-z][A-Za-z0-9_+-]*))",
            block,
        )
        leads += filter(None, asked.groups()) if asked else ()
    names = [name.strip(" *`[【").casefold() for lead in leads for name in re.split(r"[+,，、/&和与]", lead)]
    return tuple(agent for agent in agents if agent.casefold() in names)


def _named_in(text: str, agents: Collection[str]) -> tuple[str, ...]:
    if any(word in _EVERYONE for word in text.casefold().lstrip("@").split(" ") if len(text) < 40):
        return tuple(agents)
    return tuple(
        name for name in agents if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text, re.I | re.A)
    )
