"""A headless Claude Code session's transcripts, read as the payloads that its hooks would have sent."""

import glob
import os
from collections.abc import Iterator, Mapping
from typing import Self

from taskwarden.agents.payload import parse, table, tables, text
from taskwarden.agents.sessions.polling import json_lines
from taskwarden.agents.sessions.polling.transcripts import JsonLinesTranscripts
from taskwarden.text.clean import Json


class ClaudeCodeTranscripts(JsonLinesTranscripts):
    def __init__(self, folder: str, pid: int, file: Json) -> None:
        self.session_id, self._cwd = text(file, "sessionId"), text(file, "cwd")
        self.variables: Mapping[str, str] = {"CLAUDE_PID": str(pid), "CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
        self._pattern = f"{glob.escape(folder)}/projects/*/{glob.escape(self.session_id)}.jsonl"
        self._path = ""
        self._agent_types: dict[str, str] = {}
        self._calls: dict[str, Json] = {}

    @classmethod
    def of(cls, pid: int, env: Mapping[str, str]) -> Self | None:
        folder = env.get("CLAUDE_CONFIG_DIR") or os.path.join(
            env.get("HOME") or os.path.expanduser("~"), ".claude"
        )
        file = parse(json_lines.tail(os.path.join(folder, "sessions", f"{pid}.json")))
        return cls(folder, pid, file) if text(file, "entrypoint") == "sdk-cli" else None

    def files(self) -> Mapping[str, Json]:
        self._path = self._path or next(glob.iglob(self._pattern), "")
        if not self._path:
            return {}
        shared = {"transcript_path": self._path, "cwd": self._cwd}
        files = {self._path: shared}
        inside = f"{glob.escape(self._path.removesuffix('.jsonl'))}/subagents/**/agent-*.jsonl"
        for path in glob.iglob(inside, recursive=True):
            stem = path.removesuffix(".jsonl")
            if not self._agent_types.get(path):
                self._agent_types[path] = text(parse(json_lines.tail(f"{stem}.meta.json")), "agentType")
            agent_id = os.path.basename(stem).removeprefix("agent-")
            files[path] = shared | {"agent_id": agent_id, "agent_type": self._agent_types[path]}
        return files

    def payloads(self, row: Json) -> Iterator[Json]:
        kind, message, attachment = text(row, "type"), table(row, "message"), table(row, "attachment")
        if kind == "assistant":
            yield from self._of_model(row, message)
        elif kind == "user":
            yield from self._of_user(row, message)
        elif text(attachment, "type") == "queued_command":
            yield {"hook_event_name": "UserPromptSubmit", "prompt": text(attachment, "prompt")}
        elif text(row, "subtype") == "compact_boundary":
            yield {"hook_event_name": "PreCompact", "trigger": text(table(row, "compactMetadata"), "trigger")}

    def _of_model(self, row: Json, message: Json) -> Iterator[Json]:
        blocks, reply = tables(message, "content"), {"last_assistant_message": _words(message)}
        for block in blocks:
            if text(block, "type") == "tool_use":
                call_id = text(block, "id")
                call = {
                    "tool_name": block.get("name"),
                    "tool_input": block.get("input"),
                    "tool_use_id": call_id,
                }
                self._calls[call_id] = call
                yield {"hook_event_name": "PreToolUse", **call}
        if row.get("isApiErrorMessage"):
            yield {"hook_event_name": "StopFailure", "error": text(row, "error"), **reply}
        elif text(message, "stop_reason") == "end_turn" and all(text(b, "type") == "text" for b in blocks):
            yield {"hook_event_name": "Stop", **reply}

    def _of_user(self, row: Json, message: Json) -> Iterator[Json]:
        results = [block for block in tables(message, "content") if text(block, "type") == "tool_result"]
        for result in results:
            if not (call := self._calls.pop(text(result, "tool_use_id"), None)):
                continue
            if row.get("toolDenialKind") or text(table(row, "permissionDecision"), "decision") == "reject":
                yield {"hook_event_name": "PermissionRequest", **call}
                yield {
                    "hook_event_name": "PostToolBatch",
                    "tool_calls": [call | {"tool_response": _words(result)}],
                }
            elif result.get("is_error"):
                yield {"hook_event_name": "PostToolUseFailure", **call, "error": _words(result)}
            else:
                response = row.get("toolUseResult", _words(result))
                yield {"hook_event_name": "PostToolUse", **call, "tool_response": response}
        if results and not self._calls:
            yield {"hook_event_name": "PostToolBatch"}
        elif not (results or row.get("isMeta") or row.get("isCompactSummary")):
            mode = text(row, "permissionMode")
            yield {"hook_event_name": "UserPromptSubmit", "prompt": _words(message), "permission_mode": mode}


def _words(holder: Json) -> str:
    """Content is a text, or a list of blocks."""
    return text(holder, "content") or "\n".join(text(block, "text") for block in tables(holder, "content"))
