"""Reduces a failure's text to its cause, so that the same trouble on another day reads the same."""

import re
import unicodedata

from taskwarden.core.states import BAD_ENDINGS, Status
from taskwarden.core.task import Task
from taskwarden.text.clean import plain

LONGEST = 160
UNKNOWN = "unknown"
TIMED_OUT = "timed out"

_TELLING = r"(?i)error|exception|fatal|panic|fail|denied|refused|not found|timed out|错误|失败|异常|超时|拒绝"
# Ids and numbers share a placeholder, since a hash is now and then all digits.
# In order: each rule sees what the earlier ones left. ASCII classes, as Chinese runs right up to a number.
_VARYING = (
    (r"\b[a-z][a-z0-9+]*://[!-~]*[\w/]", "<url>"),
    (r"\b\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d[\d:.]*(?:z|[+-]\d\d:?\d\d)?)?", "<time>"),
    (r"\b[a-z]:\\[^\s'\"]+", "<path>"),
    (r"(?<![\w<>./~-])(?:~|\.{1,2})?/[^\s'\"`:,;()\[\]，。：；]+", "<path>"),
    (r"(?<![\w./-])(?:[\w.-]+/)+[\w.-]*\.[a-z]\w*|(?<![\w./-])(?:[\w.-]+/){2,}[\w.-]*", "<path>"),
    (r"(?<![\w.-])[\w-]+\.(?:py|[jt]sx?|json|ya?ml|toml|md|txt|csv|log|sql|sh|go|rs|java|lock)\b", "<path>"),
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
    if task.status == Status.FAILED:
        return step or UNKNOWN, cause(task.result.output)
    return step or UNKNOWN, f"{TIMED_OUT}: {cause(task.reason)}" if task.reason else TIMED_OUT


def cause(output: str) -> str:
    """The line that says what went wrong, with its numbers, paths and ids replaced by placeholders."""
    text = unicodedata.normalize("NFKC", telling_line(output)[: 4 * LONGEST])
    for pattern, placeholder in _VARYING:
        text = re.sub(pattern, placeholder, text, flags=re.ASCII | re.IGNORECASE)
    return " ".join(text.split())[:LONGEST].rstrip(" .。") or UNKNOWN


def telling_line(output: str) -> str:
    """The last line that speaks of an error, as a traceback's does; failing that, the first line."""
    lines = [line.strip() for line in plain(output).splitlines() if line.strip()]
    return next((line for line in reversed(lines) if re.search(_TELLING, line)), lines[0] if lines else "")
