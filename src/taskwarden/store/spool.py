"""Payloads that wait as files, because their writer may not wait for the store.

A file is named <source>.<unique>, is renamed into place, and is dated by its modification time.
"""

import errno
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from taskwarden.core.errors import StoreTrouble, Unavailable, described
from taskwarden.messages.words import say
from taskwarden.registry import Registry
from taskwarden.system.files import make_private, write_atomic
from taskwarden.system.logger import log_failure
from taskwarden.text.secrets import mask

if TYPE_CHECKING:
    from taskwarden.store.ledger import Ledger

BATCH = 500
_LARGEST_BATCH = 2500
_DELETERS = 4
_WRITERS_TURN = 2e-5  # for each entry, which takes ten times that to apply
MAX_BYTES = 64 << 20
MAX_SET_ASIDE = 100
_KEPT_BYTES = 1 << 20
BAD = "bad"
# A writer that was killed leaves its draft behind.
_DRAFT_SECONDS = 3600
_SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOSPC, errno.EDQUOT)


class SpoolEntry(NamedTuple):
    source: str
    name: str
    at: float
    data: bytes


def write(folder: str, source: str, data: str | bytes, at: float) -> str:
    make_private(folder)
    name = f"{source}.{os.urandom(10).hex()}"
    write_atomic(os.path.join(folder, name), data, mtime=at)
    return name


def waiting(folder: str) -> list[str]:
    """The names of the entries, in no order."""
    try:
        return [entry.name for entry in os.scandir(folder) if entry.name[0] != "." and entry.is_file()]
    except FileNotFoundError:
        return []


def oldest_first(folder: str, names: Iterable[str]) -> list[tuple[int, str]]:
    """With the time of each, in nanoseconds."""
    dated = []
    for name in names:
        with suppress(FileNotFoundError):
            dated.append((os.lstat(f"{folder}/{name}").st_mtime_ns, name))
    return sorted(dated)


def drain(
    folder: str,
    transaction: Callable[[], AbstractContextManager["Ledger"]],
    read: Callable[[SpoolEntry, "Ledger"], None],
) -> int:
    """Apply what is waiting, oldest first and each exactly once. Any number of processes may do so."""
    dated = oldest_first(folder, waiting(folder))
    # Each batch reads and writes all of its tasks, so a long backlog of many sessions gains by larger ones.
    size = min(max(BATCH, len(dated) // 20), _LARGEST_BATCH)
    batches = [dated[start : start + size] for start in range(0, len(dated), size)][::-1]
    with _deleting(folder, aside=len(batches) > 1) as delete:
        _work_through(folder, batches, transaction, read, delete)
    return len(dated)


def _work_through(
    folder: str,
    batches: list[list[tuple[int, str]]],
    transaction: Callable[[], AbstractContextManager["Ledger"]],
    read: Callable[[SpoolEntry, "Ledger"], None],
    delete: Callable[[list[str]], None],
) -> None:
    """From the last batch to the first."""
    while batches:
        batch = batches.pop()
        try:
            with transaction() as ledger:
                _apply(folder, batch, ledger, read)
        except StoreTrouble:
            raise
        except Exception as error:
            # Halve the batch until the bad entry stands alone.
            if len(batch) > 1:
                batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
                continue
            if is_our_fault(error):
                source = batch[0][1].partition(".")[0]
                if Registry().reads(source):
                    raise Unavailable(say("The spool cannot be read: {why}", why=described(error))) from error
                # A plugin's entries wait for its repair, and hold up no others.
                log_failure(say("The spool entries of {source} have to wait", source=source), error)
                rests = ([item for item in rest if not item[1].startswith(f"{source}.")] for rest in batches)
                batches = list(filter(None, rests))
                continue
            with transaction() as ledger:
                ledger.db.check()  # the store's own damage must not be blamed on the entry
            _set_aside(folder, batch[0][1], error)
        delete([name for _, name in batch])


@contextmanager
def _deleting(folder: str, *, aside: bool) -> Iterator[Callable[[list[str]], None]]:
    """Deleting a file can take as long as applying it, so for a backlog threads do that meanwhile."""

    def now(names: list[str]) -> None:
        for name in names:
            with suppress(FileNotFoundError):
                os.unlink(f"{folder}/{name}")

    if not aside:
        yield now
        return
    from concurrent.futures import ThreadPoolExecutor

    under_way: Iterator[None] = iter(())

    def meanwhile(names: list[str]) -> None:
        nonlocal under_way
        list(under_way)  # each batch looks at all that are applied and not yet gone
        under_way = pool.map(now, [names[start::_DELETERS] for start in range(_DELETERS)])
        time.sleep(len(names) * _WRITERS_TURN)  # or no alert could be sent until the backlog is gone

    with ThreadPoolExecutor(_DELETERS) as pool:
        yield meanwhile
        list(under_way)


def is_our_fault(error: BaseException | None) -> bool:
    """Code that cannot be loaded, or a machine that is short of something, says nothing about an entry."""
    short = isinstance(error, OSError) and error.errno in _SHORTAGES
    if short or isinstance(error, ImportError | SyntaxError | MemoryError):
        return True
    return error is not None and is_our_fault(error.__cause__)


def _apply(
    folder: str, batch: list[tuple[int, str]], ledger: "Ledger", read: Callable[[SpoolEntry, "Ledger"], None]
) -> None:
    db, host = ledger.db, ledger.host
    db.lock(f"spool {host}")
    done = {name for (name,) in db.execute("SELECT name FROM spooled WHERE host = ?", (host,))}
    gone = [(host, name) for name in done if not os.path.lexists(f"{folder}/{name}")]
    db.execute_many("DELETE FROM spooled WHERE host = ? AND name = ?", gone)
    applied = []
    for mtime_ns, name in batch:
        if name in done:
            continue
        if entry := load(folder, mtime_ns, name):
            read(entry, ledger)
            applied.append((host, name))
    db.execute_many("INSERT INTO spooled VALUES (?, ?)", applied)


def load(folder: str, mtime_ns: int, name: str) -> SpoolEntry | None:
    try:
        with open(f"{folder}/{name}", "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise ValueError(f"larger than {MAX_BYTES >> 20} MB")
            return SpoolEntry(name.partition(".")[0], name, mtime_ns / 1e9, file.readall())
    except FileNotFoundError:
        return None


def _set_aside(folder: str, name: str, error: Exception) -> None:
    bad = os.path.join(folder, BAD)
    log_failure(say("Spool entry {name} cannot be applied; see {folder}", name=name, folder=bad), error)
    make_private(bad)
    if len(os.listdir(bad)) < MAX_SET_ASIDE:
        # A hook cannot mask what it spools, and this copy stays.
        with suppress(FileNotFoundError, PermissionError), open(os.path.join(folder, name), "rb") as file:
            text = file.read(_KEPT_BYTES).decode(errors="replace")
            write_atomic(os.path.join(bad, name), mask(text))


def sweep(folder: str, now: float) -> None:
    """Delete drafts that will never be finished."""
    with suppress(FileNotFoundError):
        for entry in os.scandir(folder):
            if entry.name[0] == "." and entry.is_file() and entry.stat().st_mtime < now - _DRAFT_SECONDS:
                os.unlink(entry)
