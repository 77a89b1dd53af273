"""The text of a question file: how we write it, and what a person has written into it."""

import re
import textwrap
from typing import NamedTuple

from taskwarden.messages.words import say
from taskwarden.text.clean import line

# Our lines are marked, so that an agent's text is shown as text and cannot pass for an answer.
_QUOTE = "    | "
_ABOUT = re.compile(r"<!-- task: (.+?) -->")
_OURS = re.compile(
    r"<!-- task: .+? -->(?:\s*\n# .*)?(?:\s*(?:^[^\S\n]+\|.*\n?(?:\n(?=    \| ))?)+)?", re.MULTILINE
)
_NUMBER = re.compile(r"(?m)^(?:Answer \(question|答复（问题) (\d{1,6})[)）]")
_START = r"^(?:[-*>#【\[]|[^\S\n])*"
_LABEL = re.compile(
    rf"(?im){_START}(?:[\w-]{{1,20}}?(?:[^\S\n]*|的))??(?:答复|回复|回答|批复|答|answer|reply)\**[^\S\n]*"
    r"(?:[(（][^)）\n]{0,40}[)）])?\**(?:[:：]|[】\]][:：]?|$)\**"
    rf"|{_START}(?:决定|决策|意见|decision)\**[^\S\n]*[:：]\**"
)
_SETTLED = re.compile(
    rf"(?im){_START}(?:status|状态)\**[^\S\n]*[:：](?:\*|[^\S\n])*"
    r"(settled|resolved|answered|accepted|done|已确认|已解决|已完成|已答复|已通过)[*。.!！]*(?=\W|$)"
)


class QuestionPage(NamedTuple):
    task_id: str  # if we wrote it
    number: int  # of the task's question; 0 if it does not say
    answer: str
    mark: str  # the word with which it says that it is settled
    ticked: bool  # it has boxes, and none is left open
    untouched: bool  # nobody has written in it


def write_page(task_id: str, number: int, heading: str, text: str) -> str:
    """The number stands where the answer goes, so git cannot merge an answer into the next question."""
    hint = say("To answer here, write after the colon below, then commit and push.")
    body = textwrap.indent("\n".join([*text.splitlines(), hint]), _QUOTE, lambda _: True)
    prompt = say("Answer (question {number}):", number=number)
    return f"<!-- task: {line(task_id, 200)} -->\n# {line(heading, 300)}\n\n{body}\n\n{prompt}\n"


def read_page(text: str) -> QuestionPage:
    """Text without a label is an answer only if the page also says that it is settled."""
    about = _ABOUT.search(text)
    theirs = _OURS.sub("", text, count=1)
    number, mark = _NUMBER.search(theirs), _SETTLED.search(theirs)
    boxes = re.findall(r"(?m)^[^\S\n]*[-*] \[(.)\]", theirs)
    before, *labelled = map(_bare, _LABEL.split(theirs, maxsplit=1))
    # In a file of someone else's, what comes before the label is the question.
    answer = "\n".join(filter(None, (before if about and (mark or any(labelled)) else "", *labelled)))
    return QuestionPage(
        about[1] if about else "",
        int(number[1]) if number else 0,
        answer,
        mark[1] if mark else "",
        bool(boxes) and " " not in boxes,
        not (before or answer or mark),
    )


def _bare(text: str) -> str:
    """Without the labels that it begins with, or a status line at either end."""
    while found := _LABEL.match(text := text.strip()) or _SETTLED.match(text):
        text = text[found.end() :]
    rest, _, last = text.rpartition("\n")
    return rest.strip() if _SETTLED.fullmatch(last) else text
