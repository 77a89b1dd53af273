"""What Qwen Code's hook payloads mean, beyond those that all such agents share."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import ClassVar

from taskwarden.agents.payload import number, parse, table, tables, text
from taskwarden.agents.qwen_code import files, folders, options, translation
from taskwarden.agents.qwen_code.agent import QwenCode
from taskwarden.agents.qwen_code.files import QwenCodeLink
from taskwarden.agents.sessions import calls, children, dialogs, matching, turns
from taskwarden.agents.sessions.hook_payload import Payload
from taskwarden.agents.sessions.hooks import Handler, Hooks
from taskwarden.agents.sessions.matching import Origin
from taskwarden.agents.sessions.polling import json_lines
from taskwarden.agents.sessions.session import Reaction, Session, SessionLink
from taskwarden.core.change import alert_about
from taskwarden.core.events import Activity, Amend
from taskwarden.core.links import Link, TaskLink
from taskwarden.core.states import AlertType, State
from taskwarden.messages.words import say
from taskwarden.text.clean import Json

# Node names its main thread differently from version to version.
_PROGRAMS = ("node", "MainThread", "qwen", "bun")
# These hooks may outlive it, so it runs them under a helper process.
_DETACHED = ("StopFailure",)
_BACKGROUND_COMMAND = re.compile(r"(?mi)^status file: (/.*/shell-(bg_\w{1,40})\.status)\b")
_BACKGROUND_AGENT = re.compile(r"(?m)^task_id: ([\w.:@-]{1,90})")
# It spreads scheduled prompts over up to this many seconds.
_CRON_JITTER = 900


def _started(session: Session, payload: Payload) -> None:
    if text(payload.fields, "source") == "resume":
        files.catch_up(session)
    turns.session_started(session, payload)


def _prompted(session: Session, payload: Payload) -> None:
    """It also fires for tool results and another hook's feedback. In vim mode, a person's has no mark."""
    fields, memory = payload.fields, session.memory
    typed, prompt = text(fields, "submitted_prompt").strip(), text(fields, "prompt").strip()
    if typed:  # without the files that it names, but a long paste is only named there
        said = prompt if "[Pasted" in typed else typed
        turns.prompted(session, payload._replace(fields=fields | {"prompt": said}))
    elif prompt and (memory.turn != "open" or session.entrypoint == files.ACP):
        goes_on = memory.turn != "none" and text(fields, "prompt_id") == memory.turn_id != ""
        turns.prompted(session, payload._replace(fields=fields | {"automatic": goes_on}))
    elif session.task.own_state == State.RATE_LIMITED and not payload.agent_id:
        session.tell(Activity(session.task_id, session.at))


def _tool_started(session: Session, payload: Payload) -> None:
    """It comes only after a dialog has allowed the call."""
    call = calls.input_hash(payload.fields)
    own = [
        one
        for one in session.memory.dialogs
        if one["asker"] == payload.agent_id and one["call"] in ("", call)
    ]
    if own:
        turns.answered(session, own)
    calls.started(session, payload)


def _tool_ended(session: Session, payload: Payload) -> None:
    calls.ended(session, payload)
    fields = payload.fields
    said, arguments = text(fields, "tool_response")[:10_000], table(fields, "tool_input")
    command, description = text(arguments, "command"), text(arguments, "description")
    left = said.startswith(("Background shell", "Foreground command"))
    if command and left and (found := _BACKGROUND_COMMAND.search(said)):
        children.launched(session, found[2], "shell", description or command, command)
        if child := children.find(session, found[2]):
            session.tell(Amend(child.id, session.at, links={QwenCodeLink.STATUS_FILE: found[1]}))
    elif text(fields, "tool_name") == "agent":
        if found := _BACKGROUND_AGENT.search(said):
            children.launched(session, found[1], "subagent", description)
        files.settle_children(session)


def _stopped(session: Session, payload: Payload) -> None:
    if payload.agent_id:
        return
    files.settle_children(session)
    crons = [
        {"prompt": text(cron, "prompt"), "next_fire_at": 1000 * _next_time(session, text(cron, "schedule"))}
        for cron in tables(payload.fields, "crons")
        if cron.get("enabled") is not False
    ]
    turns.stopped(session, payload._replace(fields=payload.fields | {"session_crons": crons}))
    # With no daemon, nothing else would look until the next `watchdog`.
    if files.has_exited(session) and json_lines.written_at(files.last_step(session)) <= payload.at:
        files.end(session)


def _next_time(session: Session, schedule: str) -> float:
    from cronsim import CronSim, CronSimError

    with suppress(CronSimError, StopIteration, ValueError):
        return next(CronSim(schedule, datetime.fromtimestamp(session.at))).timestamp() + _CRON_JITTER
    return 0


def _stop_failure(session: Session, payload: Payload) -> None:
    code, details = text(payload.fields, "error"), text(payload.fields, "error_details")
    if code == "loop_detected" and not payload.agent_id:
        why = say("Qwen Code has stopped the turn as a loop ({kind})", kind=details)
        turns.gave_up(session, why)
        if not session.memory.looped:
            session.ledger.announce(alert_about(session.task, AlertType.LOOPING, session.at, why))
        return
    cause = details or text(payload.fields, "last_assistant_message") or code
    turns.either_failed(session, payload, files.provider_error(session, cause, code=code), cause)


def _notification(session: Session, payload: Payload) -> None:
    """Its input box is back. That is all it says of Esc."""
    if text(payload.fields, "notification_type") != "idle_prompt" or payload.agent_id:
        return
    if session.headless:  # an older version leaves no other sign of its screen
        session.memory.one_shot = False
        session.tell(Amend(session.task_id, session.at, links={TaskLink.ENTRYPOINT: "cli"}))
        if session.task.own_state == State.WAITING:
            turns.go_on(session)
    overtaken = 0 < session.memory.turn_at - json_lines.written_at(payload.fields) < 5  # by a queued prompt
    if session.memory.turn == "open" and not overtaken:
        dialogs.close(session, [dialog for dialog in session.memory.dialogs if not dialog["asker"]])
        turns.interrupted(session)


def _ended(session: Session, payload: Payload) -> None:
    """It gives the same reason when its terminal is closed. A person who quits has stopped the turn first."""
    cut_off = session.memory.turn == "open" and text(payload.fields, "reason") == "prompt_input_exit"
    if session.headless:
        files.catch_up(session)
    files.settle_children(session)
    turns.session_ended(session, payload._replace(fields={}) if cut_off else payload)


class QwenCodeHooks(Hooks):
    handlers: ClassVar[Mapping[str, Handler]] = {
        **Hooks.handlers,
        "SessionStart": _started,
        "SessionEnd": _ended,
        "UserPromptSubmit": _prompted,
        "PreToolUse": _tool_started,
        "PostToolUse": _tool_ended,
        "PostToolBatch": calls.batch_ended,
        "Stop": _stopped,
        "StopFailure": _stop_failure,
        "Notification": _notification,
    }
    # It takes `continue: false` at a call for a failure of that call, and goes on to the prompt's hook.
    halting = ("UserPromptSubmit", "Stop")

    def translated(self, fields: Json) -> Json:
        return translation.translated(fields)

    def pid(self, payload: Payload) -> int:
        return 0 if payload.event in _DETACHED else matching.agent_pid(payload, *_PROGRAMS)

    def origin(self, payload: Payload, pid: int) -> Origin:
        links: dict[Link, str] = {
            SessionLink.CONFIG_DIR: payload.env.get("QWEN_HOME", ""),
            QwenCodeLink.RUNTIME_DIR: payload.env.get("QWEN_RUNTIME_DIR", ""),
            QwenCodeLink.ZONE: payload.env.get("TZ", ""),
        }
        if not pid:
            return Origin(links)
        if command := matching.arguments(payload, pid):
            links[SessionLink.RIGHTS] = options.RIGHTS.link(command)
        given = {word.partition("=")[0] for word in command}
        if given & {"--acp", "--experimental-acp"}:
            return Origin(links | {TaskLink.ENTRYPOINT: files.ACP})
        if not given & {"-p", "--prompt"} and _has_screen(payload, pid):
            return Origin(links | {TaskLink.ENTRYPOINT: "cli"})
        links[TaskLink.ENTRYPOINT] = QwenCode.headless_entrypoint
        if any(re.match(r"(?:--prompt=)?/[\w:-]+(?: |$)", word) for word in command[1:]):
            links[QwenCodeLink.SLASH_COMMAND] = "yes"
        return Origin(links, one_shot="--input-format" not in given)

    def look(self, session: Session) -> Reaction | None:
        return files.look(session)


def _has_screen(payload: Payload, pid: int) -> bool:
    """Its command line does not tell: with a plain word or a pipe it is headless."""
    transcript = text(payload.fields, "transcript_path")
    beside = parse(json_lines.tail(transcript.removesuffix(".jsonl") + ".runtime.json"))
    listed = parse(json_lines.tail(os.path.join(folders.home(payload.env), "sessions", f"{pid}.json")))
    cleared = text(payload.fields, "source") == "clear"
    return cleared or number(beside, "pid") == pid or text(listed, "kind") == "tui"
