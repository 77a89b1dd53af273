"""What an agent has written of a headless session, read as the payloads that hooks would have sent."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from types import MappingProxyType

import psutil

from taskwarden.agents.payload import parse
from taskwarden.agents.sessions.polling import json_lines
from taskwarden.text.clean import Json

# A resumed transcript may be gigabytes long. Nothing new is further than this from its end when we find it.
_RECENT_BYTES = 4 << 20


class Transcripts:
    session_id: str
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


def session_of(
    process: psutil.Process, prompts: Mapping[str, str], is_agent: Callable[[psutil.Process], bool]
) -> str:
    """For an agent whose files name no process. Empty rather than wrong.

    `prompts` has, by session, each prompt that was given in its folder since it started.
    """
    given = _letters("".join(process.cmdline()))
    found = [key for key, prompt in prompts.items() if _letters(prompt) and _letters(prompt) in given]
    if prompts and not found:  # it has read its prompt from stdin
        family, folder = {process, *process.parents()}, process.cwd()
        for other in psutil.process_iter():
            with suppress(psutil.Error):
                if other not in family and is_agent(other) and other.cwd() == folder:
                    return ""
        found = list(prompts)
    return found[0] if len(found) == 1 else ""


def _letters(words: str) -> str:
    """An agent joins its arguments into a prompt, and may quote them."""
    return "".join(filter(str.isalnum, words))
