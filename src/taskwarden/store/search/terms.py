"""How text is cut up for searching, in scripts with and without spaces between words."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise

_KANA_HAN_HANGUL = "\u3040"  # and everything after it
_PIECE = re.compile(r"[^\W_]+")
_WIDE_SIGNS = tuple(zip("，：；！？（）", ",:;!?()", strict=True))
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")

_FILLER_WORDS = """a after an and are as at be been but by can cannot do does doesn don for from has have i if
in into is it its my no not of on or please s should some t that the this to was we when will with you"""
_FILLERS = frozenset(_FILLER_WORDS.split())
_ENDINGS = ("ating", "ated", "ation", "ate", "ment", "ing", "ion", "ure", "ed", "er", "ly", "e")

# A pair of characters overlaps the two that it is made of, and an identifier its parts: they count for less.
PAIR_WEIGHT = 0.4
IDENTIFIER_WEIGHT = 0.5
LONGEST_WORD = 64


def fold(text: str) -> str:
    """The form in which texts are compared: no letter case, no full-width variants."""
    if not text.isascii():
        for wide, narrow in _WIDE_SIGNS:  # with none of these left, normalizing Chinese is 20 times quicker
            text = text.replace(wide, narrow)
    return unicodedata.normalize("NFKC", text).casefold()


def pieces(text: str) -> list[str]:
    """The distinct runs of letters and digits."""
    return list(dict.fromkeys(_PIECE.findall(fold(text))))


def terms(text: str) -> dict[str, float]:
    """Word stems, identifiers with their parts, and Chinese characters with their pairs; all weighted."""
    found: dict[str, float] = {}
    for run in _runs(text):
        if _dense(run):
            found.update(dict.fromkeys(run, 1.0))
            found.update((first + second, PAIR_WEIGHT) for first, second in pairwise(run))
            continue
        parts = _parts(run)
        if len(parts) > 1:
            found.setdefault(stem(run[:LONGEST_WORD].lower()), IDENTIFIER_WEIGHT)
        found.update((stem(part), 1.0) for part in parts if part not in _FILLERS)
    return found


def words(text: str) -> set[str]:
    """The words of scripts that use spaces, unstemmed, with identifiers taken apart."""
    return {part for run in _runs(text) if not _dense(run) for part in _parts(run)} - _FILLERS


def is_character(term: str) -> bool:
    """Whether the term is a single Chinese character, which is less than a word."""
    return len(term) == 1 and _dense(term)


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Strip the common English endings, so that `migrating`, `migrated` and `migrations` meet."""
    if len(word) <= 3 or not (word.isascii() and word.isalpha()):
        return word
    if word.endswith(("ies", "ied")):
        word = word[:-3] + "y"
    elif word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for _ in range(2):
        ending = next((e for e in _ENDINGS if word.endswith(e) and len(word) - len(e) >= 3), "")
        word = word.removesuffix(ending)
    if len(word) > 3 and word[-1] == word[-2]:
        word = word[:-1]
    return word


def _dense(run: str) -> bool:
    return run >= _KANA_HAN_HANGUL


def _runs(text: str) -> Iterator[str]:
    for piece in _PIECE.findall(unicodedata.normalize("NFKC", text)):
        if piece.isascii():
            yield piece
        else:
            yield from ("".join(run) for _, run in groupby(piece, _dense))


def _parts(run: str) -> list[str]:
    return [part[:LONGEST_WORD].casefold() for part in (_HUMP.findall(run) if run.isascii() else [run])]
