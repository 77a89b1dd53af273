"""Our block of lines in a text file that is the user's. Every other byte stays as it is."""

import re
import stat
from pathlib import Path

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.system.files import write_atomic

_MAX_BYTES = 10 << 20
_BOM = "\ufeff"


class MarkedFile:
    """`comment` makes a marker line in the file's own syntax, such as "# {}"."""

    def __init__(self, path: Path, comment: str, *, at_top: bool = False) -> None:
        self.path, self._at_top = path, at_top
        self._begin, self._end = (comment.format(f"taskwarden:{edge}") for edge in ("begin", "end"))
        self.exists = path.exists()
        self.text = self._read() if self.exists else ""
        block = rf"(?s){re.escape(self._begin)}.*{re.escape(self._end)}"
        self._block = re.search(block, self.text)
        self._newline = "\r\n" if "\r\n" in (self._block[0] if self._block else self.text) else "\n"
        if (self.text.count(self._begin), self.text.count(self._end)) != (bool(self._block),) * 2:
            raise Refusal(
                say(
                    "{path} is left as it is: it needs one {begin!r}, then one {end!r}",
                    path=path,
                    begin=self._begin,
                    end=self._end,
                )
            )

    def _read(self) -> str:
        if not self.path.is_file() or self.path.stat().st_size > _MAX_BYTES:
            raise Refusal(
                say(
                    "{path} is left as it is: it is not a file of up to {size} MB",
                    path=self.path,
                    size=_MAX_BYTES >> 20,
                )
            )
        text = self.path.read_bytes().decode(errors="surrogateescape")
        if "\0" in text:
            raise Refusal(
                say("{path} is left as it is: it is not UTF-8 text; save it as UTF-8", path=self.path)
            )
        return text

    @property
    def marked(self) -> bool:
        return self._block is not None

    def with_block(self, body: str) -> str:
        text, newline = self.text, self._newline
        block = newline.join((self._begin, *body.strip().splitlines(), self._end))
        if self._block:
            return text[: self._block.start()] + block + text[self._block.end() :]
        if self._at_top:
            bom = _BOM if text.startswith(_BOM) else ""
            return bom + block + newline + text.removeprefix(bom)
        return text + newline + block + newline

    def without_block(self) -> str:
        if not self._block:
            return self.text
        before, after = self.text[: self._block.start()], self.text[self._block.end() :]
        after = after.removeprefix(self._newline)
        # The line break that came with the block goes with it, unless the user's lines would then join.
        if not self._at_top and (not after or before.endswith(2 * self._newline)):
            before = before.removesuffix(self._newline)
        return before + after

    def save(self, text: str) -> None:
        target = self.path.resolve()  # a symlink stays one
        mode = stat.S_IMODE(target.stat().st_mode) if self.exists else 0o600
        target.parent.mkdir(0o700, parents=True, exist_ok=True)
        write_atomic(target, text.encode(errors="surrogateescape"), mode=mode)
