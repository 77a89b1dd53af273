"""The token counts in Qwen Code's transcripts."""

from typing import Any, TypedDict

from taskwarden.agents.meter import (
    JsonLinesMeter,
    MeterReading,
    ModelCall,
    Spender,
    Tokens,
    files_under,
    row_time,
    token_count,
)
from taskwarden.agents.payload import table, text
from taskwarden.agents.qwen_code import folders
from taskwarden.agents.sessions.polling.claims import SessionMeter
from taskwarden.config.settings import Settings
from taskwarden.text.clean import Json


class _Row(TypedDict, total=False):
    timestamp: Any
    uuid: Any
    cwd: Any
    sessionId: Any
    forkedFrom: Any
    systemPayload: Any


class QwenCodeMeter(SessionMeter, JsonLinesMeter):
    """A session's own transcript notes each reply of the model: its subagents' and its side requests' too."""

    shape = _Row

    def transcripts(self, settings: Settings) -> list[str]:
        found = files_under(folders.projects(settings.env), (".jsonl",), depth=3)
        return [path for path in found if "chats" in path.split("/")[-3:]]

    def wants(self, line: bytes) -> bool:
        return b'"qwen-code.api_response"' in line

    def take(self, row: Json, notes: Json, reading: MeterReading, path: str) -> None:
        event = table(table(row, "systemPayload"), "uiEvent")
        given, cached = (
            token_count(event, "input_token_count"),
            token_count(event, "cached_content_token_count"),
        )
        # Some providers count the thinking as output, and some only in the total.
        output = max(
            token_count(event, "output_token_count"), token_count(event, "total_token_count") - given
        )
        if text(event, "event.name") != "qwen-code.api_response" or not (given or output):
            return
        cwd = notes["cwd"] = notes.get("cwd") or text(row, "cwd")
        session = self.agent.task_id(text(table(row, "forkedFrom"), "sessionId") or text(row, "sessionId"))
        thread = f"{session}.{subagent}" if (subagent := text(event, "subagent_id")) else session
        key = text(event, "response_id") + text(event, "event.timestamp") or text(row, "uuid")
        spender = Spender(thread, session, cwd, text(event, "model"))
        tokens = Tokens(max(0, given - cached), output, 0, cached)
        reading.calls.append(ModelCall(key, row_time(row, path), spender, tokens))
