"""A `codex exec` session's transcripts, read as the payloads that its hooks would have sent."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Self

import psutil

from taskwarden.agents.payload import parse, table, tables, text
from taskwarden.agents.sessions.polling import json_lines
from taskwarden.agents.sessions.polling.transcripts import JsonLinesTranscripts
from taskwarden.text.clean import Json

_SHELLS = ("exec_command", "shell_command", "shell")


class CodexTranscripts(JsonLinesTranscripts):
    def __init__(self, process: psutil.Process, path: str, start: Json) -> None:
        self.session_id = text(start, "id")
        self._process = process
        self._files: dict[str, Json] = {path: {"transcript_path": path, "cwd": text(start, "cwd")}}
        self._calls: dict[str, Json] = {}

    @classmethod
    def of(cls, process: psutil.Process) -> Self | None:
        """A session keeps its transcript open. A resumed one may have begun in a terminal."""
        if process.name().startswith("codex") and {"exec", "e"} & set(process.cmdline()):
            for path in _open_transcripts(process):
                if text(start := _start(path), "source"):  # a subagent's is a table
                    return cls(process, path, start)
        return None

    def files(self) -> Mapping[str, Json]:
        with suppress(psutil.Error):
            for path in _open_transcripts(self._process) - self._files.keys():
                if agent_id := text(_start(path), "id"):
                    self._files[path] = {
                        "transcript_path": path,
                        "agent_id": agent_id,
                        "agent_type": "default",
                    }
        return self._files

    def payloads(self, row: Json) -> Iterator[Json]:
        event = table(row, "payload")
        kind, item, turn = text(event, "type"), table(event, "item"), {"turn_id": text(event, "turn_id")}
        if text(item, "type") == "UserMessage" or kind == "user_message":
            prompt = text(event, "message") or "\n".join(
                text(part, "text") for part in tables(item, "content")
            )
            yield {"hook_event_name": "UserPromptSubmit", "prompt": prompt, **turn}
        elif kind in ("function_call", "custom_tool_call"):
            self._calls[text(event, "call_id")] = call = _call(event)
            yield {"hook_event_name": "PreToolUse", **call}
        elif kind.endswith("_call_output") and (call := self._calls.pop(text(event, "call_id"), {})):
            yield call | _result(event)
        elif text(row, "type") == "compacted":
            yield {"hook_event_name": "PreCompact"}
        elif kind == "task_complete":
            reply = {"last_assistant_message": text(event, "last_agent_message")}
            yield {"hook_event_name": "TurnFailed" if event.get("error") else "Stop", **reply, **turn}


def _open_transcripts(process: psutil.Process) -> set[str]:
    paths = (file.path for file in process.open_files())
    return {
        path for path in paths if os.path.basename(path).startswith("rollout-") and path.endswith(".jsonl")
    }


def _start(path: str) -> Json:
    return table(json_lines.first_row(path), "payload")


def _call(event: Json) -> Json:
    tool = text(event, "name")
    arguments = parse(text(event, "arguments").encode(errors="replace")) or {"command": event.get("input")}
    if tool in _SHELLS:
        tool, arguments = "Bash", {"command": arguments.get("cmd") or arguments.get("command")}
    return {"tool_name": tool, "tool_input": arguments, "tool_use_id": text(event, "call_id")}


def _result(event: Json) -> Json:
    whole = text(event, "output") or "\n".join(text(part, "text") for part in tables(event, "output"))
    head, mark, output = whole.partition("Output:\n")
    exited = re.search(r"(?:exited with code|Exit code:) (\d{1,3})\b", head) if mark else None
    code, result = int(exited[1]) if exited else 0, output if mark else whole
    # With 1 and no output, `rg`, `grep` and `test` only say no.
    failed = code > 1 or (code == 1 and bool(result.strip()))
    return {"hook_event_name": "PostToolUseFailure" if failed else "PostToolUse", "tool_response": result}
