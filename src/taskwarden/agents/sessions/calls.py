"""Tool calls, and what some of them say about steps and background work."""

import json
from typing import Any

from taskwarden.agents.payload import number, table, tables, text
from taskwarden.agents.sessions import children, refusals
from taskwarden.agents.sessions.hook_payload import Payload, name, role
from taskwarden.agents.sessions.session import Session
from taskwarden.core.events import LIMITS, Plan, ToolCall, ToolStart
from taskwarden.core.task import MAX_STEPS, Step
from taskwarden.text import shell
from taskwarden.text.clean import Json, clean
from taskwarden.text.volatile import steady_hash

# Calling one of these is a wait.
_WAITS = ("TaskOutput", "BashOutput", "Monitor", "Sleep", "ScheduleWakeup", "wait_agent", "write_stdin")
_DELEGATES = ("Agent", "Task")
# With a schema for its reply, an agent gives it through this tool, and its turn ends with no text.
_ANSWER = "StructuredOutput"
# These differ from one result to the next, and say nothing of the work.
_INCIDENTAL = (
    *("durationMs", "durationSeconds", "totalDurationMs", "totalTokens", "usage", "agentId", "outputFile"),
    *("backgroundTaskId", "backgroundOutputPath", "persistedOutputPath"),
)
_MAX_REMEMBERED = 100


def started(session: Session, payload: Payload) -> None:
    if not (actor := children.actor(session, payload)):
        return
    fields = payload.fields
    tool, arguments = text(fields, "tool_name"), table(fields, "tool_input")
    asked = (number(arguments, "timeout") or number(arguments, "timeout_ms")) / 1000
    session.tell(ToolStart(actor, session.at, tool, text(fields, "tool_use_id"), _headline(arguments), asked))
    if role(fields) in _DELEGATES:
        brief = (actor, clean(text(arguments, "description"), 200))
        session.memory.briefs = (*session.memory.briefs, brief)[-_MAX_REMEMBERED:]


def ended(session: Session, payload: Payload, *, failed: bool = False) -> None:
    if not (actor := children.actor(session, payload)):
        return
    fields, memory = payload.fields, session.memory
    failed = failed or payload.event == "PostToolUseFailure"
    _report(session, actor, fields, fields.get("tool_response", fields.get("error")), failed=failed)
    if session.agent.reports_batches:
        memory.reported = (*memory.reported, name(fields, "tool_use_id"))[-_MAX_REMEMBERED:]
    if not failed:
        _note_background(session, fields)
        _note_steps(session, actor, fields)
        if role(fields) == _ANSWER:
            answer = clean(_readable(fields.get("tool_input")) or "", LIMITS["reply"])
            memory.answers = memory.answers | {payload.agent_id: answer}


def batch_ended(session: Session, payload: Payload) -> None:
    """A call that was denied, or failed validation, leaves no other trace."""
    if not (actor := children.actor(session, payload)):
        return
    memory = session.memory
    memory.batches = memory.batches or {}
    batch = tables(payload.fields, "tool_calls")
    for call in batch:
        if name(call, "tool_use_id") not in memory.reported:
            _report(session, actor, call, call.get("tool_response"), failed=True, ran=False)
    closed = {name(call, "tool_use_id") for call in batch}
    memory.reported = tuple(call_id for call_id in memory.reported if call_id not in closed)
    memory.batches = {other: first for other, first in memory.batches.items() if other != actor}


def input_hash(call: Json) -> str:
    tool, arguments = text(call, "tool_name"), call.get("tool_input")
    # A model describes the same command in new words.
    if role(call) == "Bash" and isinstance(arguments, dict):
        arguments = {key: value for key, value in arguments.items() if key != "description"}
    return shell.input_hash(tool, arguments)


def _report(
    session: Session, actor: str, call: Json, response: Any, *, failed: bool, ran: bool = True
) -> None:
    tool, call_id = text(call, "tool_name"), text(call, "tool_use_id")
    if isinstance(response, dict):
        response = {key: value for key, value in response.items() if key not in _INCIDENTAL}
    result = _readable(response)
    refusals.ended(session, call, result or "", failed=failed, ran=ran)
    session.tell(
        ToolCall(
            actor,
            session.at,
            tool,
            call.get("tool_input"),
            result,
            error=failed,
            call_id=call_id,
            input_hash=input_hash(call),
            output_hash=None if response is None else steady_hash(response),
            waits=role(call) in _WAITS and not failed,
            batch_id=_batch(session, actor, name(call, "tool_use_id")),
        )
    )


def _batch(session: Session, actor: str, call_id: str) -> str:
    """Where no hook ends a batch, each call stands alone."""
    memory = session.memory
    if memory.batches is None:
        return ""
    memory.batches = {actor: call_id} | memory.batches
    return memory.batches[actor]


def _headline(arguments: Json) -> str:
    """All that is shown of a call under way."""
    values = (arguments.get("command"), arguments.get("file_path"), *arguments.values())
    return next((value for value in values if isinstance(value, str) and value), "")


def _readable(response: Any) -> str | None:
    if response is None or isinstance(response, str):
        return response
    if isinstance(response, dict) and "stdout" in response:
        return "\n".join(filter(None, (text(response, "stdout"), text(response, "stderr"))))
    return json.dumps(response, ensure_ascii=False)


def _note_background(session: Session, call: Json) -> None:
    arguments, response = table(call, "tool_input"), table(call, "tool_response")
    description = text(arguments, "description") or text(arguments, "command")
    if key := name(response, "backgroundTaskId"):
        # One that has outlived its timeout in the foreground has used that up.
        asked = number(arguments, "timeout") / 1000 if arguments.get("run_in_background") else 0
        children.launched(session, key, "shell", description, text(arguments, "command"), asked)
    elif text(response, "status") == "async_launched" and (key := name(response, "agentId")):
        if not children.find(session, key):  # this came before its start, which will not need the brief
            session.memory.briefs = session.memory.briefs[1:]
        children.launched(session, key, "subagent", description)
    elif text(call, "tool_name") == "Workflow" and (key := name(response, "taskId")):
        children.launched(session, key, "workflow", text(response, "summary"))


def _note_steps(session: Session, actor: str, call: Json) -> None:
    tool, arguments = role(call), table(call, "tool_input")
    if tool in ("TodoWrite", "update_plan"):
        items = tables(arguments, "todos") or tables(arguments, "plan")
        steps = [Step(text(i, "content") or text(i, "step"), text(i, "status") or "pending") for i in items]
        if steps:
            session.tell(Plan(actor, session.at, steps[:MAX_STEPS]))
    elif tool == "TaskCreate":  # this list is shared by a session and its subagents
        key = name(table(table(call, "tool_response"), "task"), "id")
        steps = [step for step in session.task.steps if not key or step.key != key]
        session.tell(
            Plan(
                session.task_id, session.at, [*steps, Step(text(arguments, "subject"), key=key)][-MAX_STEPS:]
            )
        )
    elif tool == "TaskUpdate" and (key := name(arguments, "taskId")):
        subject, status = text(arguments, "subject"), text(arguments, "status")
        steps = [
            Step(subject or step.name, status or step.status, key) if step.key == key else step
            for step in session.task.steps
        ]
        session.tell(Plan(session.task_id, session.at, [step for step in steps if step.status != "deleted"]))
