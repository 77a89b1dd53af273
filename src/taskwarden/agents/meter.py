"""How an agent's token counts are read. Each `watchdog` loads the meters, so they import little at first."""

import json
import os
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.core.task import Task
from taskwarden.messages.words import say
from taskwarden.text.clean import Json

if TYPE_CHECKING:
    from sqlite3 import Connection

MOST_TOKENS = 10**12
_PIECE = 4 << 20
# Only a tool's result or a picture makes a longer row.
_LONGEST_ROW = 8 << 20
_SAMPLE = 2048


class Tokens(NamedTuple):
    input: int = 0  # without the cached ones
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0
    hour_write: int = 0  # the part of `cache_write` that is kept for an hour


class Spender(NamedTuple):
    """Who called a model. `thread` and `session` are the ids that their tasks have, or would have."""

    thread: str  # a subagent, or else the session itself
    session: str
    cwd: str
    model: str
    speed: str = ""  # "fast" has a price of its own


class ModelCall(NamedTuple):
    key: str  # the same in each row that tells of this call, in any file; the largest counts stand
    at: float
    spender: Spender
    tokens: Tokens


class Quota(NamedTuple):
    window: str  # such as "5h" or "7d"
    used: float  # 1 is all of it
    resets_at: float | None
    at: float  # when the agent said so

    @property
    def percent(self) -> int:
        return int(100 * round(self.used, 4))


class Claim(NamedTuple):
    """The thread that works for a task."""

    thread: str
    session: str
    transcript: str = ""


class MeterReading:
    """One piece of a transcript."""

    def __init__(self, bookmark: Json) -> None:
        self.bookmark = bookmark  # the meter's own: where to go on, and what it must know there
        self.calls: list[ModelCall] = []
        self.quotas: list[Quota] = []
        self.more = False


class Meter:
    """What it has read once may be read again: calls are told apart by their keys."""

    links: tuple[str, ...] = ()  # `claim` is asked only about tasks that have one of these

    def claim(self, task: Task) -> Claim | None:
        """None if the task is not this agent's."""
        return None

    def transcripts(self, settings: Settings) -> list[str]:
        """All that lie where the agent usually keeps them, whether or not a task names them."""
        raise NotImplementedError

    def transcripts_of(self, settings: Settings, claim: Claim) -> list[str]:
        """Those that this thread writes to. It is asked several times a second."""
        return [claim.transcript] if claim.transcript else []

    def stamp(self, path: str) -> tuple[float, int] | None:
        """When it last changed, and its size. None if it is no file: opening a pipe would block."""
        try:
            info = os.stat(path)
        except (OSError, ValueError):
            return None
        return (info.st_mtime, info.st_size) if stat.S_ISREG(info.st_mode) else None

    def read(self, path: str, bookmark: Json) -> MeterReading:
        """A few milliseconds' worth, from the bookmark on. An empty bookmark is the start."""
        raise NotImplementedError

    def quotas_printed(self, output: bytes, at: float) -> list[Quota]:
        """What the agent says of its limits in a piece of its output, under `run`."""
        return []


class JsonLinesMeter(Meter):
    """For transcripts that grow by lines of JSON."""

    shape: type = dict  # a TypedDict of the fields that `take` needs; the rest of a row is skipped, unbuilt

    def wants(self, line: bytes) -> bool:
        """A quick test, which spares most rows the parser."""
        return True

    def take(self, row: Json, notes: Json, reading: MeterReading, path: str) -> None:
        """Add what this row says to the reading. `notes` last from row to row, as plain JSON."""
        raise NotImplementedError

    def read(self, path: str, bookmark: Json) -> MeterReading:
        decode, wants = _decoder(self.shape), self.wants
        with open(path, "rb", buffering=256 << 10) as file:
            offset = bookmark.get("offset", 0)
            if bookmark.get("check") != _check(file, offset):  # replaced, or cut short
                offset, bookmark = 0, {}
            reading, notes, until = MeterReading({}), dict(bookmark.get("notes", {})), offset + _PIECE
            file.seek(offset)
            for line, size in _whole_lines(file):
                offset += size
                if wants(line):
                    self.take(decode(line), notes, reading, path)
                if offset >= until:
                    reading.more = True
                    break
            reading.bookmark = {"offset": offset, "check": _check(file, offset), "notes": notes}
        return reading


class SqliteMeter(Meter):
    """For an agent that keeps its conversations in an SQLite file."""

    def stamp(self, path: str) -> tuple[float, int] | None:
        """New rows are in the log until a checkpoint."""
        main, log = super().stamp(path), super().stamp(f"{path}-wal")
        return (max(main[0], log[0]), main[1] + log[1]) if main and log and log[1] else main

    def take(self, db: "Connection", bookmark: Json) -> MeterReading:
        raise NotImplementedError

    def read(self, path: str, bookmark: Json) -> MeterReading:
        with opened_to_read(path) as db:
            return self.take(db, bookmark)


@contextmanager
def opened_to_read(path: str) -> Iterator["Connection"]:
    """Another program's SQLite file. Raises Refusal.

    Even a read-only connection repairs the log's index under a lock, which fails a program that is just
    starting. So we never write that index, and with no log we take no lock at all.
    """
    import sqlite3
    from urllib.parse import quote

    logged = all(os.path.exists(os.path.realpath(path) + ending) for ending in ("-wal", "-shm"))
    address = f"file:{quote(path)}?mode=ro&{'readonly_shm' if logged else 'immutable'}=1"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=0.2)) as db:
            yield db
    except sqlite3.Error as error:
        raise Refusal(say("{path} cannot be read: {why}", path=path, why=str(error))) from None


def _whole_lines(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each with its size. One that is too long comes empty, and one that is half written ends them."""
    while line := file.readline(_LONGEST_ROW):
        size = len(line)
        if line.endswith(b"\n"):
            yield line, size
        elif size == _LONGEST_ROW:
            while not line.endswith(b"\n"):
                if not (line := file.readline(_PIECE)):
                    return
                size += len(line)
            yield b"", size
        else:
            if line.endswith(b"}") and _leniently(line):  # it lacks only its newline
                yield line, size
            return


def _check(file: BinaryIO, offset: int) -> int:
    """A checksum of both ends of what has been read."""
    size = min(offset, _SAMPLE)
    return zlib.crc32(os.pread(file.fileno(), size, 0) + os.pread(file.fileno(), size, offset - size))


@cache
def _decoder(shape: type) -> Callable[[bytes], Json]:
    import msgspec

    strict: Callable[[bytes], Json] = msgspec.json.Decoder(shape).decode

    def decode(line: bytes) -> Json:
        try:
            return strict(line)
        except (ValueError, msgspec.DecodeError, RecursionError):  # an odd field, or text that is not Unicode
            return _leniently(line)

    return decode


def _leniently(line: bytes) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(line.decode("utf-8-sig", errors="replace")), dict):
            return row
    return {}


def token_count(fields: Json, key: str) -> int:
    value = fields.get(key)
    return value if type(value) is int and 0 <= value <= MOST_TOKENS else 0


def row_time(row: Json, path: str) -> float:
    """A row without a sound date of its own has that of its file."""
    try:
        at = datetime.fromisoformat(row["timestamp"]).timestamp()
    except (KeyError, TypeError, ValueError, OverflowError):
        at = 0
    return at if 1e9 < at < 1e10 else os.path.getmtime(path)


def files_under(folder: str, endings: tuple[str, ...], depth: int = 5) -> list[str]:
    """The files with one of these endings. `depth` also ends a loop of links."""
    found = []
    with suppress(OSError, ValueError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(endings):
                found.append(entry.path)
            elif depth and os.path.isdir(entry):
                found += files_under(entry.path, endings, depth - 1)
    return found
