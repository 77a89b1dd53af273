"""The token counts and limits in Claude Code's transcripts."""

import os
from typing import Any, TypedDict

from taskwarden.agents.claude_code.agent import ClaudeCode
from taskwarden.agents.meter import (
    Claim,
    JsonLinesMeter,
    MeterReading,
    ModelCall,
    Quota,
    Spender,
    Tokens,
    files_under,
    row_time,
    token_count,
)
from taskwarden.agents.payload import number, parse, table, text
from taskwarden.agents.sessions.polling.claims import SessionMeter
from taskwarden.config.settings import Settings
from taskwarden.text.clean import Json

# The second holds the calls that leave no message, such as a compaction's.
_ENDINGS = (".jsonl", "calls.jsonl.record")


class _Message(TypedDict, total=False):
    id: Any
    model: Any
    usage: Any


class _Row(TypedDict, total=False):
    type: Any
    timestamp: Any
    uuid: Any
    cwd: Any
    sessionId: Any
    requestSessionId: Any
    forkedFrom: Any
    agentId: Any
    requestId: Any
    message: _Message
    attachment: Any
    quotaLimits: Any
    rate_limit_info: Any


class ClaudeCodeMeter(SessionMeter, JsonLinesMeter):
    shape = _Row

    def transcripts(self, settings: Settings) -> list[str]:
        folder = settings.path(settings.env.get("CLAUDE_CONFIG_DIR") or "~/.claude")
        return files_under(os.path.join(folder, "projects"), _ENDINGS)

    def transcripts_of(self, settings: Settings, claim: Claim) -> list[str]:
        if not claim.transcript:
            return []
        inside = os.path.join(claim.transcript.removesuffix(".jsonl"), "subagents")
        return [claim.transcript, *files_under(inside, _ENDINGS)]

    def wants(self, line: bytes) -> bool:
        return b'_tokens"' in line or (len(line) < 2000 and b'"rate_limit_info"' in line)

    def take(self, row: Json, notes: Json, reading: MeterReading, path: str) -> None:
        if limits := row.get("quotaLimits") or row.get("rate_limit_info"):
            reading.quotas += quotas_in(limits if isinstance(limits, dict) else {}, row_time(row, path))
        if row.get("type") == "assistant":
            message, agent_id = table(row, "message"), text(row, "agentId")
            usage, model = table(message, "usage"), text(message, "model")
            key = text(message, "id") + text(row, "requestId") or text(row, "uuid")
        elif text(call := table(row, "attachment"), "type") == "model_call":
            # The request and its answer are two rows.
            model = notes["model"] = text(table(call, "sent"), "model") or text(notes, "model")
            usage, key, agent_id = table(table(call, "came"), "usage"), text(row, "uuid"), ""
        else:
            return
        if not any(tokens := _tokens(usage)):  # as in the message for an API error
            return
        # The project is where the session began, wherever its shell has gone since.
        cwd = notes["cwd"] = notes.get("cwd") or text(row, "cwd")
        session, at = _task_id(_session_id(row, path)), row_time(row, path)
        thread = f"{session}.{agent_id}" if agent_id else session
        spender = Spender(thread, session, cwd, model, "fast" if usage.get("speed") == "fast" else "")
        reading.calls.append(ModelCall(key or f"{thread} {at}", at, spender, tokens))

    def quotas_printed(self, output: bytes, at: float) -> list[Quota]:
        """With stream-json. A terminal session reports its quota to nobody until it is refused."""
        if b'"rate_limit_event"' not in output:
            return []
        events = (parse(line) for line in output.splitlines() if b'"rate_limit_event"' in line[:100])
        return [quota for event in events for quota in quotas_in(table(event, "rate_limit_info"), at)]


def _task_id(session_id: str) -> str:
    return f"{ClaudeCode.task_prefix}-{session_id}"


def _session_id(row: Json, path: str) -> str:
    """A fork copies its history, and says in each row whose it was."""
    return (
        text(row, "requestSessionId")
        or text(table(row, "forkedFrom"), "sessionId")
        or text(row, "sessionId")
        or os.path.basename(path.partition("/subagents/")[0]).removesuffix(".jsonl")
    )


def _tokens(usage: Json) -> Tokens:
    return Tokens(
        token_count(usage, "input_tokens"),
        token_count(usage, "output_tokens"),
        token_count(usage, "cache_creation_input_tokens"),
        token_count(usage, "cache_read_input_tokens"),
        token_count(table(usage, "cache_creation"), "ephemeral_1h_input_tokens"),
    )


def quotas_in(info: Json, at: float) -> list[Quota]:
    """From a row's `quotaLimits`, or the `rate_limit_info` of a `rate_limit_event`."""
    windows = {name: table(table(info, "unifiedWindows"), name) for name in table(info, "unifiedWindows")}
    if name := text(info, "rateLimitType"):
        spent = {"utilization": 1} if info.get("status") == "rejected" else {}
        windows[name] = info | windows.get(name, {}) | spent
    return [
        Quota(
            name.replace("five_hour", "5h").replace("seven_day", "7d"),
            number(window, "utilization"),
            number(window, "resetsAt") or None,
            at,
        )
        for name, window in windows.items()
        if isinstance(window.get("utilization"), int | float)
    ]
