"""Finds the line of a failure's output that explains it.

Each line is ranked by its shape, and the last of the highest rank is taken: what came earlier was survived.
Compilers, test runners and npm go on after their first complaint, so of theirs the first is taken.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from taskwarden.messages.words import Sentence
from taskwarden.text.clean import plain

_LONGEST = 640
_AT_EACH_END = 500  # lines


class _Rank(IntEnum):
    SUMMARY = 1  # says that something failed, but not why
    MENTION = 2  # has a word for trouble in it
    REPORT = 3  # has the shape in which programs report an error


class _Clue(NamedTuple):
    rank: _Rank
    text: str
    series: str = ""  # the kind of program whose first complaint counts


# Our own first line, in any language. What a killed program last printed did not kill it, unless it aborted.
_KILLED = r"[^\n:]{0,12}\bSIG(?!ABRT)[A-Z0-9]{2,6}\b[^\n:]{0,6}"
_RETRY = r"(?i)\b(?:retrying|will retry|trying again)\b|正在重试|重试中|后重试"
# Warnings, advice, passed tests, stack frames, quoted source and TAP's details.
_ASIDE = (
    r"(?i:\W*(?:npm )?(?:warn(?:ing)?|hint|note|help|info|debug|notice)\b)|.*\b(?:warning|note): "
    r"|.*(?: --help\b|complete log of this run|for more information$)"
    r"|(?:ok \d|[✓✔#>|]|--- PASS|=== RUN|at \S|File \"|error: ['\"|]|raise |throw |\d+ +\|)"
    r"|.*(?:\.\.\. ok|\bPASSED\b)|\W*(?:警告|提示|注意|信息|调试)[:：】\]]"
)
_NO_TROUBLE = (
    r"(?i)\b(?:0|no|zero|without) (?:\w+ )?(?:errors?|fail\w*)|\b(?:errors?|fail\w*)\W{1,3}0\b"
    r"|(?:\b0 ?[个条次]?|没有|无)(?:错误|失败|异常)|(?:错误|失败|异常)数?\W{0,2}0(?!\d)"
    r"|(?:忽略|跳过)了?(?:错误|失败|异常)|超时(?:时间|时长|设置|阈值)|(?:错误|异常)(?:日志|处理|报告)"
)
_SUMMARIES = (
    r"(?i)\*\*\* \[.*\] error|(?:^|\W )(?![45]\d\d )\d+ (?:\w+ )?(?:failed|failing|errors?)\b"
    r"|^\W*(?:fail(?:ed|ures)?|errors)\W*$|^fail\s|^exit status|ld returned|could not compile"
    r"|test failed, to rerun|aborting due to|previous error|detailed explanations|more information about"
    r"|failed to push some|could not read from remote|automatic merge failed|could not apply"
    r"|command failed|lifecycle script|not remade because|warnings being treated"
    r"|(?:失败|错误)\W{0,2}\d+ ?[项个条例]|\d+ ?[项个条例]\w{0,4}(?:失败|错误)"
)
_TROUBLE = (
    r"(?i)(?<![\w/.-])(?:errors?|exception|fatal|panic|fail(?:s|ed|ure)?|denied|refused|rejected|forbidden"
    r"|unauthorized|not found|no such|no space|cannot|can't|could not|couldn't|unable to|invalid|missing"
    r"|is required|nothing to commit|no tests ran|timed out|out of memory|killed|segmentation fault"
    r"|exceeded|too many)(?![\w/-]|\.\w)"
    r"|(?:\bhttp(?:/[\d.]+)?|\bstatus(?: code)?|\breturned|状态码|返回)\W{0,3}[45]\d\d(?!\d)"
    r"|错误|失败|异常|超时|拒绝|无法|找不到|不存在|不足|已满|缺少|无效|未找到|没有权限"
)
_EXCEPTION = r"(?:[\w$]+\.)*\w*(?:[a-zSOLNF]Error|Exception|Interrupt|Timeout)\b(?: \[\w+\])?(?::|$)"
_REPORTS = (
    rf"(?:Uncaught |Caused by: |Exception in thread \S+ )?{_EXCEPTION}|(?:API )?Error(?: \[\w+\])?: "
    r"|(?i:(?:[\w.-]+: )?error|fatal(?: error)?|panic): |curl: (?:\(\d+\)|option )|CONFLICT \("
    r"|\S+: \*\*\* |\S+: .*: (?:command )?not found$|(?:\S+: |\W)?(?:致命|严重)?(?:错误|异常)[:：】\]]"
)
_DIAGNOSTIC = (
    r"error\[\w+\]: |\S+(?::\d+|\(\d+,\d+\)):?(?: -)? (?:fatal )?error\b|(?:vet: )?\S+\.go:\d+:\d+: "
    r"|.*: (?:undefined reference to|multiple definition of) |! \[(?:remote )?rejected\]"
)
_NPM = r"npm (?:error|ERR!) ?"
_NPM_DETAIL = r"(?:code|syscall|path|errno|workspace|location|command|signal|cwd) |\s|\w*$"
_ASSERTION = r"(?i)assert|expect"


def telling_line(output: str) -> str:
    """If no line explains anything, the first: that of a command's result names its exit code."""
    found = _find(output[:])
    return next((part for part in _sentences(output) if part == found), found)


def _sentences(text: str) -> Iterator[str]:
    """Our own parts of a text, which each reader can get in their language."""
    if isinstance(text, Sentence):
        yield text
        for part in text.values if isinstance(text.values, list) else ():
            yield from _sentences(part)


@lru_cache(maxsize=32)  # a message is drafted again until it fits
def _find(output: str) -> str:
    lines = [line[:_LONGEST].rstrip() for line in plain(output).splitlines() if line.strip()]
    del lines[_AT_EACH_END:-_AT_EACH_END]
    if not lines:
        return ""
    clues = [] if re.fullmatch(_KILLED, lines[0]) else _clues(lines)
    if not clues:
        return lines[0].strip()
    best = max(reversed(clues), key=lambda clue: clue.rank)
    first = next(clue for clue in clues if clue.series == best.series) if best.series else best
    return " ".join(re.sub("^={3,} | ={3,}$", "", first.text).split())


def _clues(lines: Sequence[str]) -> list[_Clue]:
    found, tests, survived = list[_Clue](), dict(_failed_tests(lines)), 0
    for index, line in enumerate(lines):
        if index in tests:
            found.append(_Clue(_Rank.REPORT, tests[index], "tests"))
        elif clue := _clue(line, lines[index - 1] if index else "", is_last=index == len(lines) - 1):
            found.append(clue)
        elif re.search(_RETRY, line):  # it went on after all that came before
            survived = len(found)
    return [clue._replace(rank=_Rank.SUMMARY) for clue in found[:survived]] + found[survived:]


def _clue(line: str, previous: str, *, is_last: bool) -> _Clue | None:
    npm = re.match(_NPM, line)
    text = line[npm.end() :] if npm else re.sub(r"^\s*(?:remote: |E +)?", "", line)
    if re.match(_ASIDE, text) or (npm and re.match(_NPM_DETAIL, text)) or re.search(_RETRY, text):
        return None
    said = re.sub(_NO_TROUBLE, "", text)
    if re.match(_DIAGNOSTIC, text):
        return _Clue(_Rank.REPORT, text, "compiler")
    if re.search(_SUMMARIES, said) and not re.match(_EXCEPTION, text):
        return _Clue(_Rank.SUMMARY, text)
    if npm:
        return _Clue(_Rank.REPORT, text, "npm")
    if re.match(_REPORTS, text) or previous.strip() == "Caused by:":
        return _Clue(_Rank.REPORT, text)
    # By custom, a program's last words begin with its name.
    if re.search(_TROUBLE, said) or (is_last and re.match(r"[a-z][\w.-]*: \D\S* \D\S* \S", said)):
        return _Clue(_Rank.MENTION, text)
    return None


def _failed_tests(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Where a test runner reports one, and what it says."""
    name = ""
    for index, line in enumerate(lines):
        text, below = line.strip(), [one.strip() for one in lines[index + 1 : index + 12]]
        if found := re.fullmatch(r"_{3,} (.+?) _{3,}", text):  # pytest
            name = found[1]
        elif name and text.startswith("E  "):
            raised = (one[1:].strip() for one in (text, *below) if one.startswith("E  "))
            first = text[1:].strip()
            yield index, _named(name, [*raised][-1] if first.startswith('File "') else first)
            name = ""
        elif found := re.fullmatch(r"(?:FAILED|ERROR) \S+\.py(?:::(.+?))?(?: - (.*))?", text):
            yield index, _named(found[1] or "", found[2]) if found[2] else text
        elif (found := re.match(r"thread '(.+?)'.* panicked at .*:$", text)) and below:  # Rust
            yield index, _named("" if found[1] == "main" else found[1], below[0])
        elif (found := re.match(r"--- FAIL: (\S+)", text)) and below:  # Go
            logged = r"\s*\S+\.go:\d+: (.+)|(panic: .+)"  # with -v it comes before the verdict
            if said := re.match(logged, below[0]) or re.match(logged, lines[index - 1]):
                yield index, said[2] or f"{found[1]}: {said[1]}"
        elif found := re.match(r"not ok \d+ - (.+)", text):  # TAP
            yield index, ": ".join([found[1], *_tap_error(below)][:2])
        elif (found := re.match(r"● (?!Console)(.+)", text)) and below:  # Jest
            yield index, _named(found[1], below[0])


def _named(test: str, complaint: str) -> str:
    """Every assertion reads alike once its numbers are gone, while an exception speaks for itself."""
    return f"{test}: {complaint}" if test and re.search(_ASSERTION, complaint) else complaint


def _tap_error(lines: Sequence[str]) -> Iterator[str]:
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if line.startswith("error: "):
            yield following if line.endswith(("|-", "|")) else line.removeprefix("error: ").strip("'\"")
