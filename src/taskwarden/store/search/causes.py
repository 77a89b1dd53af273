"""Reduces a failure's text to its cause, so that the same trouble on another day reads the same."""

import re
import unicodedata

from taskwarden.core.states import BAD_ENDINGS, Status
from taskwarden.core.task import Task
from taskwarden.messages.words import Language, Words, worded
from taskwarden.text.telling import telling_line

# Raise it when causes come out otherwise than before, and the stored ones are found anew.
EDITION = 3
LONGEST = 160
UNKNOWN = "unknown"
TIMED_OUT = "timed out"
_MARKS = {"<path>": Words("<path>"), "<time>": Words("<time>"), "<url>": Words("<url>")}

# What looks like a number or an id, but tells one trouble from another: a status, a code, or a test's name.
_HTTP = r"\b(?:http(?:/[\d.]+)?|status|code|error|returned|responded(?: with)?)|状态码|错误码|返回"
_EXIT = r"\b(?:exit(?:ed)?(?: with)?(?: code| status)?|errno|os error|signal)|退出码"
_NAMING = (
    rf"(?i:(?:{_HTTP})\W{{0,3}}[45]\d\d|(?:{_EXIT})\W{{1,2}}\d{{1,3}})(?!\w|\.\d)"
    r"|\b[45]\d\d(?= [A-Z][a-z]+\b)|curl: \(\d+\)|\] Error \d+|\b(?:E|TS|CS)\d{3,4}\b"
    r"|\b(?:test_|Test[A-Z_])\w+\b(?!\.\w)"
)
# In order: each rule sees what the earlier ones left. ASCII classes, as Chinese runs right up to a number.
_PLACES = (
    (r"\b[a-z][a-z0-9+]*://[!-~]*[\w/]", "<url>"),
    (r"\b\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d[\d:.]*(?:z|[+-]\d\d:?\d\d)?)?", "<time>"),
    (r"\b[a-z]:\\[^\s'\"]+", "<path>"),
    (r"(?<![\w<>./~-])(?:~|\.{1,2})?/[^\s'\"`:,;()\[\]，。：；]+", "<path>"),
    (r"(?<![\w./-])(?:[\w.-]+/)+[\w.-]*\.[a-z]\w*|(?<![\w./-])(?:[\w.-]+/){2,}[\w.-]*", "<path>"),
    (
        r"(?<![\w.-])[\w-]+\.(?:py|[jt]sx?|json|ya?ml|toml|md|txt|csv|log|sql|sh|go|rs|java|lock|[ch]|cpp)\b",
        "<path>",
    ),
)
# Ids and numbers share a placeholder, since a hash is now and then all digits.
_NUMBERS = (
    (r"\b0x[0-9a-f]+\b|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<n>"),
    (r"(?<![\w.])\d+(?:[.,:]\d+)*(?: ?(?:[kmgt]i?b|ms|s|m|h|%))?(?!\w)", "<n>"),
    (r"\b(?=\w*\d)\w{6,}\b|\b[a-f]{7,}\b", "<n>"),
    (r"\d+", "<n>"),
)


def failure(task: Task) -> tuple[str, str] | None:
    """The step at which a task failed or timed out, and the cause."""
    if not task.result or task.status not in BAD_ENDINGS:
        return None
    step = task.result.last_step.strip()
    # A step may have been reported by its number, or as "name: note".
    for name in (step, step.partition(":")[0]):
        if (index := task.step_index(name)) is not None:
            step = task.steps[index].name
            break
    return step or UNKNOWN, cause_of(task, "en")


def cause_of(task: Task, language: Language) -> str:
    line = error_line(task, language)
    if task.status != Status.TIMEOUT:
        return cause(line)
    return f"{TIMED_OUT}: {cause(line)}" if line else TIMED_OUT


def error_line(task: Task, language: Language | None = None) -> str:
    """What explains its ending. Of a silence, that is what it was waiting for, if anything."""
    if not (result := task.result):
        return ""
    if task.status != Status.TIMEOUT:
        return telling_line(worded(result.output, language))
    # Only the report on a silence holds the advice. Any other timeout begins with our reason for it.
    said = task.reason if result.advice in result.output else result.output
    return telling_line(worded(said, language).partition("\n")[0])


def cause(line: str) -> str:
    """An error line, with its numbers, paths and ids replaced by placeholders."""
    parts = re.split(f"({_NAMING})", _replaced(unicodedata.normalize("NFKC", line), _PLACES), flags=re.ASCII)
    text = "".join(part if n % 2 else _replaced(part, _NUMBERS) for n, part in enumerate(parts))
    return " ".join(text.split())[:LONGEST].rstrip(" .。") or UNKNOWN


def shown_name(name: str, language: Language | None = None) -> str:
    """A cause or a step for a person. Our own marks in it are put in their language."""
    for mark, words in _MARKS.items():
        name = name.replace(mark, words.say(language))
    # Causes are compared with ASCII punctuation, which reads badly after a Chinese word.
    name = re.sub(r"(?<=[一-鿿])[,:;](?! )", lambda found: chr(ord(found[0]) + 0xFEE0), name)
    if name.partition(":")[0] == TIMED_OUT:
        return Words("timed out").say(language) + name.removeprefix(TIMED_OUT)
    return Words("unknown").say(language) if name == UNKNOWN else name


def _replaced(text: str, rules: tuple[tuple[str, str], ...]) -> str:
    for pattern, placeholder in rules:
        text = re.sub(pattern, placeholder, text, flags=re.ASCII | re.IGNORECASE)
    return text
