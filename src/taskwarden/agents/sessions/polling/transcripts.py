"""What an agent has written of a headless session, read as the payloads that hooks would have sent."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from types import MappingProxyType

import psutil

from taskwarden.agents.payload import parse
from taskwarden.agents.sessions.polling import json_lines
from taskwarden.system import processes
from taskwarden.text.clean import Json

# A resumed transcript may be gigabytes long. Nothing new is further than this from its end when we find it.
_RECENT_BYTES = 4 << 20
_PAUSE = 0.5


class Transcripts:
    session_id = ""  # it is known by the time of the first news
    variables: Mapping[str, str] = MappingProxyType({})  # those that the agent sets for its hooks

    def news(self, since: float, places: dict[str, int]) -> Iterator[tuple[float, Json]]:
        """Each payload that is new, with its time. `places` is for noting how far each source was read."""
        raise NotImplementedError


class JsonLinesTranscripts(Transcripts):
    def files(self) -> Mapping[str, Json]:
        """By path, the fields that all its payloads have. The session's own comes first."""
        raise NotImplementedError

    def payloads(self, row: Json) -> Iterator[Json]:
        """What hooks would have said of this row."""
        raise NotImplementedError

    def news(self, since: float, places: dict[str, int]) -> Iterator[tuple[float, Json]]:
        rows = [(row, shared) for path, shared in self.files().items() for row in _new_rows(path, places)]
        for row, shared in sorted(rows, key=lambda pair: json_lines.written_at(pair[0])):
            if (at := json_lines.written_at(row)) >= since:
                yield from ((at, shared | payload) for payload in self.payloads(row))


def _new_rows(path: str, offsets: dict[str, int]) -> list[Json]:
    with suppress(OSError), open(path, "rb") as file:
        start = offsets.get(path, max(0, os.fstat(file.fileno()).st_size - _RECENT_BYTES))
        file.seek(start)
        whole, newline, _ = file.read().rpartition(b"\n")
        offsets[path] = start + len(whole) + len(newline)
        return [row for line in whole.split(b"\n") if (row := parse(line))]
    return []


class SessionSearch:
    """For an agent whose files name no process. It can still be asked once that process is gone."""

    def __init__(self, process: psutil.Process, is_agent: Callable[[psutil.Process], bool]) -> None:
        self.folder, self.since = process.cwd(), process.create_time() - processes.START_SLACK
        self._process, self._is_agent = processes.identify(process.pid), is_agent
        self._given = _letters("".join(process.cmdline()))
        self._family = {process.pid, *(parent.pid for parent in process.parents())}
        self._tried_at, self._alone = -_PAUSE, True

    def due(self) -> bool:
        if due := time.monotonic() >= self._tried_at + _PAUSE or not processes.alive(self._process):
            self._tried_at = time.monotonic()
        return due

    def choose(self, prompts: Mapping[str, str]) -> str:
        """`prompts` has each session that was prompted in its folder since it began. Empty if in doubt."""
        found = [key for key, said in prompts.items() if _letters(said) and _letters(said) in self._given]
        if prompts and not found:  # it has read its prompt from stdin
            self._alone = self._alone and not any(map(self._is_rival, psutil.process_iter()))
            found = list(prompts) if self._alone else []
        return found[0] if len(found) == 1 else ""

    def _is_rival(self, other: psutil.Process) -> bool:
        with suppress(psutil.Error):
            related = other.pid in self._family or other.ppid() == self._process.pid
            return not related and self._is_agent(other) and other.cwd() == self.folder
        return False


def _letters(words: str) -> str:
    """An agent joins its arguments into a prompt, and may quote them."""
    return "".join(filter(str.isalnum, words))
