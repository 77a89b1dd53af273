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
from taskwarden.agents.sessions.polling.transcripts import JsonLinesTranscripts, session_of
from taskwarden.system import processes
from taskwarden.text.clean import Json


class QwenCodeTranscripts(JsonLinesTranscripts):
    def __init__(self, path: str, cwd: str) -> None:
        self.session_id = os.path.basename(path).removesuffix(".jsonl")
        self._path, self._cwd = path, cwd
        self._calls: dict[str, Json] = {}

    @classmethod
    def of(cls, process: psutil.Process, env: Mapping[str, str]) -> Self | None:
        if not _is_session(process) or any(map(_is_session, process.children())):
            return None
        since, cwd, prompts = process.create_time() - processes.START_SLACK, process.cwd(), {}
        chats = os.path.join(folders.projects(env), re.sub("[^A-Za-z0-9]", "-", cwd), "chats")
        for path in glob.iglob(f"{glob.escape(chats)}/*.jsonl"):
            on_screen = json_lines.changed_at(path.removesuffix(".jsonl") + ".runtime.json") >= since
            if json_lines.changed_at(path) >= since and not on_screen:
                row = next(json_lines.rows(path, b'"real_user"'), {})
                if json_lines.written_at(row) >= since:
                    prompts[path] = files.words(row)
        path = session_of(process, prompts, _is_session)
        return cls(path, cwd) if path else None

    def files(self) -> Mapping[str, Json]:
        shared = {"transcript_path": self._path, "cwd": self._cwd}
        found = {self._path: shared}
        inside = os.path.join(os.path.dirname(os.path.dirname(self._path)), "subagents", self.session_id)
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
