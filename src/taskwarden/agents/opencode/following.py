"""An `opencode run` session's rows in its database, read as the payloads that our plugin would have sent."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Self

import psutil

from taskwarden.agents.meter import opened_to_read
from taskwarden.agents.opencode import names
from taskwarden.agents.payload import parse, table, text
from taskwarden.agents.sessions.polling.transcripts import SessionSearch, Transcripts
from taskwarden.core.errors import Refusal
from taskwarden.text.clean import Json

_PROMPTS = """
SELECT s.id, CAST(p.data AS BLOB) FROM session s
JOIN message m ON m.session_id = s.id AND m.time_created >= ? AND m.data LIKE '%"role":"user"%'
JOIN part p ON p.message_id = m.id WHERE s.parent_id IS NULL AND s.directory = ? ORDER BY p.id DESC
"""
_FAMILY = """
WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT s.id FROM session s JOIN family f ON s.parent_id = f.id)
SELECT m.id, m.session_id, m.time_created, m.time_updated, CAST(m.data AS BLOB)
FROM message m WHERE m.session_id IN family AND m.time_created >= ? ORDER BY m.time_created
"""
_PARTS = (
    "SELECT id, time_created, time_updated, CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
)
_STARTED, _DONE = 1, 2


class OpenCodeTranscripts(Transcripts):
    def __init__(self, process: psutil.Process, env: Mapping[str, str]) -> None:
        self._search, self._path = SessionSearch(process, _is_headless), names.database(env)
        self._shared: Json = {"cwd": self._search.folder, "entrypoint": "run"}

    @classmethod
    def of(cls, process: psutil.Process, env: Mapping[str, str]) -> Self | None:
        if not _is_headless(process):
            return None
        # The plugin may report a prompt after its row is written, so its silence proves nothing.
        pure = "--pure" in process.cmdline() or env.get("OPENCODE_PURE", "").lower() in ("1", "true")
        if os.path.exists(os.path.join(names.settings_folder(env), names.PLUGIN)) and not pure:
            return None
        return cls(process, env)

    def _find(self) -> str:
        with suppress(Refusal), opened_to_read(self._path) as db:
            parts = db.execute(_PROMPTS, (self._search.since * 1000, self._search.folder))
            return self._search.choose(
                {key: said for key, data in parts if (said := text(parse(data), "text"))}
            )
        return ""

    def news(self, since: float, places: dict[str, int]) -> Iterator[tuple[float, Json]]:
        if not self.session_id and self._search.due():
            self.session_id = self._find()
        if not self.session_id:
            return iter(())
        found: list[tuple[float, Json]] = []
        with suppress(Refusal), opened_to_read(self._path) as db:
            for key, session_id, created, updated, data in db.execute(
                _FAMILY, (self.session_id, since * 1000)
            ):
                if places.get(key) == _DONE:
                    continue
                # Its parts are read after it, so those of a complete message are all there.
                parts = [(one, a, b, parse(raw)) for one, a, b, raw in db.execute(_PARTS, (key,))]
                who = (
                    {}
                    if session_id == self.session_id
                    else {"agent_id": session_id, "agent_type": "subagent"}
                )
                message = parse(data) | {"id": key, "created": created, "updated": updated}
                found += [
                    (at / 1000, self._shared | who | one) for at, one in _payloads(message, parts, places)
                ]
        return iter(sorted(found, key=lambda pair: pair[0]))


def _payloads(
    message: Json, parts: list[tuple[str, int, int, Json]], places: dict[str, int]
) -> Iterator[tuple[int, Json]]:
    said = "\n".join(text(part, "text") for *_, part in parts if text(part, "type") == "text")
    if text(message, "role") == "user":
        if parts:
            places[message["id"]] = _DONE
            prompt = {"prompt": said, "agent": message.get("agent"), "model": message.get("model")}
            automatic = all(part.get("synthetic") or "text" not in part for *_, part in parts)
            yield (
                message["created"],
                {"hook_event_name": "UserPromptSubmit", "automatic": automatic, **prompt},
            )
        return
    for key, created, updated, part in parts:
        state, call = table(part, "state"), {"tool_name": part.get("tool"), "tool_use_id": part.get("callID")}
        if text(state, "status") not in ("", "pending") and key not in places:
            places[key] = _STARTED
            yield created, {"hook_event_name": "PreToolUse", **call, "tool_input": state.get("input")}
        if text(state, "status") in ("completed", "error") and places[key] != _DONE:
            places[key] = _DONE
            yield updated, {"hook_event_name": "PostToolUse", **call, "state": state}
    if "completed" in table(message, "time"):
        places[message["id"]] = _DONE
        refused = any(_is_refusal(table(part, "state")) for *_, part in parts)
        if (
            "error" in message
            or refused
            or not (message.get("finish") == "tool-calls" or message.get("summary"))
        ):
            ending = {
                "error": message.get("error"),
                "finish": message.get("finish"),
                "last_assistant_message": said,
            }
            yield message["updated"], {"hook_event_name": "Stop", **ending}


def _is_refusal(state: Json) -> bool:
    """That ends its turn."""
    return text(state, "error").startswith("The user rejected permission")


def _is_headless(process: psutil.Process) -> bool:
    return process.name().lstrip(".").startswith("opencode") and "run" in process.cmdline()
