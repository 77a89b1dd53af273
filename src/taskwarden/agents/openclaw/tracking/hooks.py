"""The plugin's spool entries: a line about the gateway, then one hook or bus event a line."""

from collections.abc import Callable
from typing import NamedTuple

from taskwarden.agents.openclaw import messages
from taskwarden.agents.openclaw.names import OpenClawLink
from taskwarden.agents.openclaw.tracking import gateway, task_list
from taskwarden.agents.openclaw.tracking.memory import Run, recalled
from taskwarden.agents.openclaw.tracking.runs import RunTasks
from taskwarden.agents.payload import number, parse, table, tables, text
from taskwarden.core.events import Activity, ToolCall, ToolStart
from taskwarden.core.states import Status
from taskwarden.core.wake.state import WakePhase
from taskwarden.messages.words import joined
from taskwarden.store import tasks
from taskwarden.store.ledger import Ledger
from taskwarden.store.spool import SpoolEntry
from taskwarden.system import processes
from taskwarden.text.clean import Json
from taskwarden.text.fingerprint import fingerprint
from taskwarden.text.recipients import parse_requester, parse_target

_MAX_CHATS = 200
_OUTCOMES: dict[str, Status] = {Status.TIMEOUT: Status.TIMEOUT, "error": Status.FAILED}


class PluginEvent(NamedTuple):
    at: float
    event: Json
    ctx: Json

    @property
    def session(self) -> str:
        return text(self.ctx, "sessionKey")


def read(entry: SpoolEntry, ledger: Ledger) -> None:
    head, *lines = (parse(line) for line in entry.data.split(b"\n"))
    if "gateway" not in head:
        raise ValueError("it was not written by the progress-monitor plugin")
    with recalled(ledger) as memory:
        memory.settings, memory.slots = table(head, "settings"), int(number(head, "slots"))
        memory.env = {name: text(table(head, "env"), name) for name in table(head, "env")}
        runs = RunTasks(ledger, memory)
        gateway.seen(runs, table(head, "gateway"), entry.at)
        for line in lines:
            if handle := _HANDLERS.get(text(line, "hook")):
                at = min(number(line, "at") / 1000, entry.at + 1) or entry.at
                handle(runs, PluginEvent(at, table(line, "event"), table(line, "ctx")))


def _child(runs: RunTasks, hook: PluginEvent) -> Run | None:
    """The open run whose own session this event comes from. A parent's events never count for it."""
    run = runs.memory.of_session(hook.session)
    if not run or not run.open:
        return None
    runs.name(run)
    return run


def _spawned(runs: RunTasks, hook: PluginEvent) -> Run | None:
    event, owner = hook.event, text(hook.ctx, "requesterSessionKey")
    if not (session := text(event, "childSessionKey")):
        return None
    run = runs.child(text(event, "runId") or session, session, owner, hook.at)
    origin = table(event, "requester")
    run.target = _target(text(origin, "channel"), text(origin, "to"), owner) or run.target
    return run


def _target(channel: str, to: str, session: str) -> str:
    """The chat that a request came from. Empty if the session key says so too, with the account."""
    recipient = parse_target(f"{channel}:{to.removeprefix(channel + ':')}") if channel and to else None
    named = parse_requester(session)
    if not recipient or channel == "webchat" or (named and named[:2] == recipient[:2]):
        return ""
    return str(recipient)


def _subagent_progress(runs: RunTasks, hook: PluginEvent) -> None:
    if hook.event.get("phase") == "started":
        _spawned(runs, hook)
    elif hook.event.get("outcome") == "error":
        runs.memory.asked_at = 0  # the cause is in the task list, long before `subagent_ended` tells it


def _subagent_spawned(runs: RunTasks, hook: PluginEvent) -> None:
    if run := _spawned(runs, hook):
        runs.name(run, label=text(hook.event, "label"))


def _subagent_ended(runs: RunTasks, hook: PluginEvent) -> None:
    event, outcome = hook.event, text(hook.event, "outcome")
    session, run_id = text(event, "targetSessionKey"), text(event, "runId")
    at = min(number(event, "endedAt") / 1000, hook.at) or hook.at
    run = runs.memory.runs.get(run_id) or runs.memory.of_session(session)
    if not run:  # started by another plugin: all that is known of it is its end
        if not session or outcome not in _OUTCOMES:
            return
        run = runs.child(run_id or session, session, text(hook.ctx, "requesterSessionKey"), at)
    runs.name(run)
    if outcome != "ok":
        status = _OUTCOMES.get(outcome, Status.CANCELLED)
        runs.stop(run, at, status, text(event, "error") if status == Status.FAILED else "")
    elif run.replied_at is not None or run.reply:
        runs.succeed(run, hook.at)
    else:
        runs.end(run, at, Status.COMPLETED, messages.UNSEEN.say())


def _bus(runs: RunTasks, hook: PluginEvent) -> None:
    if not (run := _child(runs, hook)):
        return
    data, turn = table(hook.event, "data"), text(hook.event, "runId")
    if hook.event.get("stream") == "acp":
        _acp_tool(runs, run, hook.at, data)
    elif data.get("phase") == "start":
        run.turn, run.replied_at, run.working, run.queued, run.yielded = turn, None, True, False, False
        runs.report(run, Activity(run.task_id, hook.at))
    # An error that is not settled may be retried, and a queued message has a turn of its own.
    elif data.get("executionSettled") and turn in (run.id, run.turn):
        _turn_ended(runs, run, hook.at, data)


def _turn_ended(runs: RunTasks, run: Run, at: float, data: Json) -> None:
    stop, error = text(data, "stopReason"), text(data, "error")
    if stop in ("restart", "superseded"):
        return  # the gateway's stop, or the turn that replaces this one, tells the rest
    run.working, run.yielded = False, bool(data.get("yielded"))
    if run.yielded:
        runs.report(run, Activity(run.task_id, at, messages.YIELDED.say()))
    elif data.get("timeoutPhase") or stop == "timeout":
        runs.stop(run, at, Status.TIMEOUT, error)
    elif data.get("aborted"):
        runs.stop(run, at, Status.CANCELLED)
    elif (
        data.get("phase") == "error"
        or stop == "error"
        or data.get("livenessState") in ("blocked", "abandoned")
    ):
        runs.stop(run, at, Status.FAILED, error or text(table(data, "terminalReply"), "text"))
    elif "terminalReply" in data:
        runs.reply(run, at, text(table(data, "terminalReply"), "text"))


def _acp_tool(runs: RunTasks, run: Run, at: float, data: Json) -> None:
    tool, call, status = text(data, "title") or "tool", text(data, "toolCallId"), text(data, "status")
    args = {"text": text(data, "text")}
    if status not in ("completed", "failed"):
        runs.report(run, ToolStart(run.task_id, at, tool, call, args))
        return
    # The bus leaves out the output, and without it a repeated call proves no loop.
    event = ToolCall(run.task_id, at, tool, args, error=status == "failed", call_id=call)
    event.input_hash = event.output_hash = fingerprint([call, at])
    runs.report(run, event)


def _pulse(runs: RunTasks, hook: PluginEvent) -> None:
    if run := _child(runs, hook):
        runs.report(run, Activity(run.task_id, hook.at))


def _before_tool(runs: RunTasks, hook: PluginEvent) -> None:
    if run := _child(runs, hook):
        tool, params = text(hook.event, "toolName"), table(hook.event, "params")
        milliseconds = number(params, "timeout" if tool == "process" else "yieldMs")
        asked = max(milliseconds / 1000, number(params, "timeoutSeconds"))
        runs.report(run, ToolStart(run.task_id, hook.at, tool, text(hook.event, "toolCallId"), params, asked))


def _after_tool(runs: RunTasks, hook: PluginEvent) -> None:
    event, tool = hook.event, text(hook.event, "toolName")
    params, details = table(event, "params"), table(table(event, "result"), "details")
    # The call that a kill aborts is no sign of life.
    if (run := _child(runs, hook)) and event.get("error") != "Aborted":
        runs.report(run, _tool_call(run.task_id, hook))
    if tool == "sessions_spawn":
        _spawn_returned(runs, hook, params, details)
    elif tool == "exec" and details.get("status") == "running":
        _backgrounded(runs, hook, params, details)
    elif tool == "process":
        _polled(runs, hook, details)


def _tool_call(task_id: str, hook: PluginEvent) -> ToolCall:
    event, result = hook.event, table(hook.event, "result")
    details, call = table(result, "details"), text(event, "toolCallId")
    output = "\n".join(text(part, "text") for part in tables(result, "content")) or text(event, "error")
    failed = bool(event.get("error") or number(details, "exitCode"))
    made = ToolCall(task_id, hook.at, text(event, "toolName"), event.get("params"), output, "", failed, call)
    made.waits = details.get("status") == "running"
    return made


def _spawn_returned(runs: RunTasks, hook: PluginEvent, params: Json, details: Json) -> None:
    label, session = text(params, "label"), text(details, "childSessionKey")
    if details.get("status") == "accepted" and session:
        run = runs.child(text(details, "runId") or session, session, hook.session, hook.at)
        run.replies = details.get("expectsCompletionMessage") is not False
        runs.name(run, label=label, goal=text(params, "task"))
    # Nothing started, and the parent has been told why. A task planned for it keeps the reason.
    elif planned := runs.planned(label):
        runs.ledger.apply(_tool_call(planned.id, hook))


def _backgrounded(runs: RunTasks, hook: PluginEvent, params: Json, details: Json) -> None:
    started_at = number(details, "startedAt") / 1000 or hook.at
    run = runs.command(
        f"exec:{text(details, 'sessionId')}", hook.session, started_at, text(params, "command")
    )
    if not run:
        return
    runs.stir(run, hook.at)
    if (pid := int(number(details, "pid"))) and gateway.visible(runs.memory):
        run.process = list(processes.identify(pid, hook.at))
    # We cannot see whether it listens on a port, but this is how OpenClaw has agents start a service.
    elif params.get("background") and params.get("timeoutSeconds") == 0:
        runs.serve(run, hook.at)


def _polled(runs: RunTasks, hook: PluginEvent, details: Json) -> None:
    if not (run := runs.memory.runs.get(f"exec:{text(details, 'sessionId')}")):
        return
    output, code = text(details, "aggregated"), details.get("exitCode")
    if isinstance(code, int) and details.get("status") != "running":
        report = joined("\n", (messages.EXIT.say(code=code), output[-2000:].strip()))
        # The agent has just read this itself, and a failing test run is an everyday step.
        runs.end(run, hook.at, Status.FAILED if code else Status.COMPLETED, report, code=code, quiet=True)
    elif output and fingerprint(output) != run.output_hash:
        run.output_hash = fingerprint(output)
        runs.stir(run, hook.at)


def _turn(runs: RunTasks, hook: PluginEvent) -> None:
    """A turn began in a session that is no child: the sign that a task woken there went on."""
    ledger = runs.ledger
    ledger.flush()
    for task in tasks.running(ledger.db, ledger.host, link=OpenClawLink.SESSION):
        woken = task.alarm and task.alarm.phase in (WakePhase.QUEUED, WakePhase.SENT) and task.alarm.sent_at
        if woken and task.links[OpenClawLink.SESSION] == hook.session:
            ledger.apply(Activity(task.id, hook.at))


def _exec_origin(runs: RunTasks, hook: PluginEvent) -> None:
    """Under the default `dmScope` no session key names the person, but a command's context does."""
    chats = runs.memory.chats
    chats.pop(hook.session, None)
    # The context has a bare chat id, and only Feishu's say what kind of chat they are.
    if hook.event.get("channel") == "feishu" and (
        target := _target("feishu", text(hook.event, "to"), hook.session)
    ):
        chats[hook.session] = target
    if len(chats) > _MAX_CHATS:
        del chats[next(iter(chats))]


def _gateway_start(runs: RunTasks, hook: PluginEvent) -> None:
    runs.memory.workspace = text(hook.ctx, "workspaceDir") or runs.memory.workspace
    gateway.started(runs.memory)


def _gateway_stop(runs: RunTasks, hook: PluginEvent) -> None:
    if "plugin" not in text(hook.event, "reason"):
        gateway.went_down(runs, hook.at, "stopped")


def _ping(runs: RunTasks, hook: PluginEvent) -> None:
    runs.memory.token = text(hook.event, "token")


_HANDLERS: dict[str, Callable[[RunTasks, PluginEvent], None]] = {
    "subagent_progress": _subagent_progress,
    "subagent_spawned": _subagent_spawned,
    "subagent_ended": _subagent_ended,
    "onAgentEvent": _bus,
    "pulse": _pulse,
    "before_tool_call": _before_tool,
    "after_tool_call": _after_tool,
    "ledger": lambda runs, hook: task_list.apply(runs, hook.event, hook.at),
    "turn": _turn,
    "origin": _exec_origin,
    "gateway_start": _gateway_start,
    "gateway_stop": _gateway_stop,
    "ping": _ping,
}
