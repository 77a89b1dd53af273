"""A headless Qwen Code session's transcript, read as the payloads that its hooks would have sent."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from typing import Self

import psutil

from taskwarden.agents.payload import table, tables, text
from taskwarden.agents.qwen_code import files, folders
from taskwarden.agents.sessions.polling import json_lines
from taskwarden.agents.sessions.polling.transcripts import JsonLinesTranscripts, SessionSearch
from taskwarden.text.clean import Json


class QwenCodeTranscripts(JsonLinesTranscripts):
    def __init__(self, process: psutil.Process, env: Mapping[str, str]) -> None:
        self._search, self._path = SessionSearch(process, _is_session), ""
        self._project = os.path.join(folders.projects(env), re.sub("[^A-Za-z0-9]", "-", self._search.folder))
        self._calls: dict[str, Json] = {}

    @classmethod
    def of(cls, process: psutil.Process, env: Mapping[str, str]) -> Self | None:
        return cls(process, env) if _is_session(process) else None

    def _prompts(self) -> dict[str, str]:
        since, prompts = self._search.since, {}
        for path in glob.iglob(f"{glob.escape(self._project)}/chats/*.jsonl"):
            on_screen = path.removesuffix(".jsonl") + ".runtime.json"
            if json_lines.changed_at(path) >= since > json_lines.changed_at(on_screen):
                row = next(json_lines.rows(path, b'"real_user"'), {})
                if json_lines.written_at(row) >= since:
                    prompts[path] = files.words(row)
        return prompts

    def files(self) -> Mapping[str, Json]:
        if not self._path and self._search.due():
            self._path = self._search.choose(self._prompts())
            self.session_id = os.path.basename(self._path).removesuffix(".jsonl")
        if not self._path:
            return {}
        shared = {"transcript_path": self._path, "cwd": self._search.folder}
        found = {self._path: shared}
        inside = os.path.join(self._project, "subagents", self.session_id)
        for path in glob.iglob(f"{glob.escape(inside)}/agent-*.jsonl"):
            key = os.path.basename(path).removeprefix("agent-").removesuffix(".jsonl")
            found[path] = shared | {"agent_id": key, "agent_type": key.rpartition("-")[0] or key}
        return found

    def payloads(self, row: Json) -> Iterator[Json]:
        kind, parts = text(row, "type"), tables(table(row, "message"), "parts")
        if kind == "user":
            yield {"hook_event_name": "UserPromptSubmit", "prompt": files.words(row)}
        elif kind == "assistant":
            asked = [call for part in parts if (call := table(part, "functionCall"))]
            for one in asked:
                call = {
                    "tool_name": one.get("name"),
                    "tool_input": one.get("args"),
                    "tool_use_id": one.get("id"),
                }
                self._calls[text(one, "id")] = call
                yield {"hook_event_name": "PreToolUse", **call}
            # A reply that was cut off has no counts.
            if not asked and files.words(row) and "usageMetadata" in row:
                yield {"hook_event_name": "Stop", "last_assistant_message": files.words(row)}
        elif kind == "tool_result":
            yield from self._results([table(part, "functionResponse") for part in parts])
        elif files.api_error(row):
            yield {"hook_event_name": "TurnFailed"}
        elif text(row, "subtype") == "chat_compression":
            yield {"hook_event_name": "PreCompact"}

    def _results(self, results: list[Json]) -> Iterator[Json]:
        for result in results:
            if call := self._calls.pop(text(result, "id"), None):
                response = table(result, "response")
                if "error" in response:
                    yield {"hook_event_name": "PostToolUseFailure", **call, "error": text(response, "error")}
                else:
                    said = {"llmContent": text(response, "output")}
                    yield {"hook_event_name": "PostToolUse", **call, "tool_response": said}


def _is_session(process: psutil.Process) -> bool:
    """Its launcher starts the same script again, once or twice."""
    return any(word.endswith("cli.js") and "qwen" in word for word in process.cmdline()[:6])
