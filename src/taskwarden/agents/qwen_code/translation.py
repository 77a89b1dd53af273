"""Qwen Code's payloads, put into the shape that the shared handlers know."""

import re

from taskwarden.agents.payload import table, tables, text
from taskwarden.text.clean import Json

ROLES = {
    "run_shell_command": "Bash",
    "write_file": "Write",
    "edit": "Edit",
    "notebook_edit": "NotebookEdit",
    "read_file": "Read",
    "list_directory": "LS",
    "glob": "Glob",
    "grep_search": "Grep",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "agent": "Agent",
    "list_agents": "TaskOutput",
    "monitor": "Monitor",
    "skill": "Skill",
    "tool_search": "ToolSearch",
    "todo_write": "TodoWrite",
    "ask_user_question": "AskUserQuestion",
    "exit_plan_mode": "ExitPlanMode",
    "structured_output": "StructuredOutput",
}
_NO_REPLY = "[no response text]"
# What it puts around a command's output. The process group differs each time.
_BEFORE = re.compile(r"\ACommand: .*?\nDirectory: [^\n]*\nOutput: ", re.S)
_AFTER = re.compile(r"\n(?:Error: \(none\)|Exit Code: 0|Signal: \(none\)|Process Group PGID: \S+)(?=\n|\Z)")


def translated(fields: Json) -> Json:
    """Its list of background work leaves out commands, so we go by their files instead."""
    fields = _call({key: value for key, value in fields.items() if key != "background_tasks"})
    fields["prompt_id"] = text(fields, "prompt_id").replace("########", ":")
    if "tool_calls" in fields:
        fields["tool_calls"] = [_call(dict(call)) for call in tables(fields, "tool_calls")]
    if text(fields, "last_assistant_message") == _NO_REPLY:
        fields["last_assistant_message"] = ""
    return fields


def _call(call: Json) -> Json:
    if not (tool := text(call, "tool_name")):
        return call
    call["tool_role"] = ROLES.get(tool, "")
    # Only this id is the same in a call's own hooks and in that of its batch.
    call["tool_use_id"] = text(call, "tool_call_id") or text(call, "tool_use_id")
    if response := table(call, "tool_response"):
        said = text(response, "llmContent") or text(response, "error") or text(response, "result_display")
        call["tool_response"] = _output(said) if said else response.get("llmContent", response)
    if error := text(call, "error"):
        call["error"] = _output(error)
    return call


def _output(said: str) -> str:
    bare, wrapped = _BEFORE.subn("", said)
    return _AFTER.sub("", bare) if wrapped else said
