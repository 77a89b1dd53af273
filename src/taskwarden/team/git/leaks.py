"""Whether a change would publish a secret.

Masking errs toward hiding too much, which is harmless in a log. Here a false alarm stops honest work
(`token = read_token()`), so what masking finds must also look like a literal credential.
"""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch

from taskwarden.text.secrets import MASK, mask, uncoloured

_CODE = re.compile(r"[()\[\]{}<>$%*|`\s]|^[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+$|^[~./]|[^\x00-\x7f]")
_PLACEHOLDER = re.compile(r"your|here|change[_-]?me|placeholder|redacted|xxx|\.\.\.", re.IGNORECASE)
_KEY_BODY = re.compile(r"PRIVATE KEY[A-Z ]*-----.{0,200}?[A-Za-z0-9+/]{16}", re.DOTALL)


def holds_secret(text: str) -> bool:
    text = uncoloured(text)
    if _KEY_BODY.search(text):
        return True
    if mask(text) == text:
        return False
    return any(_is_credential(*found) for line in text.splitlines() for found in _hidden(line))


def _hidden(line: str) -> Iterator[tuple[str, bool]]:
    """Each piece that masking removes from the line, and whether it stood in quotes."""
    line = line.replace("*", " ")
    before, *rest = mask(line).split(MASK)
    start = len(before)
    for number, kept in enumerate(rest, 1):
        end = len(line) - len(kept) if number == len(rest) else line.find(kept, start + 1)
        yield line[start:end], line[start - 1 : start] in ("'", '"')
        start = end + len(kept)


def _is_credential(piece: str, quoted: bool) -> bool:
    if "PRIVATE KEY" not in piece and mask(piece) == MASK:
        return True  # a vendor's key, known by its shape alone
    if _CODE.search(piece) or _PLACEHOLDER.search(piece):
        return False
    digits = sum(map(str.isdigit, piece))
    if digits and len(piece) >= 7:
        return quoted or digits < len(piece)
    return len(piece) >= 20 and not re.fullmatch(
        r"[A-Z_]+|[a-z]+(?:_[a-z]+)+|(?:[A-Z]?[a-z]{2,}){2,}+", piece
    )


def leaking_files(patch: bytes, allowed: Sequence[str] = ()) -> list[str]:
    """The files to which a `git diff` or `git log -p` adds a secret."""
    found = []
    patch = patch.replace(b"\0", b"")  # what is left of UTF-16, as PowerShell writes it, reads as ASCII
    for section in re.split(r"(?m)^diff --git ", patch.decode(errors="replace"))[1:]:
        header, _, hunks = section.partition("\n@@")
        name = header.rpartition("\n+++ ")[2].strip('"\t').removeprefix("b/")
        added = "\n".join(line[1:] for line in hunks.split("\n") if line.startswith("+"))
        if not any(fnmatch(name, pattern) for pattern in allowed) and holds_secret(added):
            found.append(name)
    return list(dict.fromkeys(found))
