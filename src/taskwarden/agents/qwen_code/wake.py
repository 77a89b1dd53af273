"""Waking a Qwen Code session: through its waiting hook, or by resuming it."""

import os

from taskwarden.agents.payload import number, parse, table, text
from taskwarden.agents.qwen_code import folders, options
from taskwarden.agents.qwen_code.agent import QwenCode
from taskwarden.agents.qwen_code.files import QwenCodeLink
from taskwarden.agents.route import NotWoken, Wakeup
from taskwarden.agents.sessions.answering import doorbell
from taskwarden.agents.sessions.polling import json_lines
from taskwarden.agents.sessions.session import SessionLink
from taskwarden.agents.sessions.wake import SessionRoute, process_runs, resume
from taskwarden.core.links import TaskLink
from taskwarden.messages.words import say
from taskwarden.system import processes
from taskwarden.wake.names import TmuxLink

_STRICT_MODES = ("default", "plan")
_LAX_MODES = ("auto-edit", "auto", "yolo")


class QwenCodeRoute(SessionRoute):
    def send(self, wakeup: Wakeup) -> str:
        task, session = wakeup.task, self.session_of(wakeup)
        _check_consent(wakeup)
        if doorbell.hand_over(wakeup.settings.home, session, wakeup.text):
            return say("Qwen Code's inbox")
        if not (process_runs(task) or _is_open(wakeup)):
            return self._resume(wakeup, session)
        if task.links.get(TaskLink.ENTRYPOINT) == QwenCode.headless_entrypoint:
            raise NotWoken(say("its headless session has not ended yet"))
        if TmuxLink.PANE not in task.links:
            raise NotWoken(say("its session runs, but has no inbox that we can reach"))
        return super().reply(wakeup)

    def reply(self, wakeup: Wakeup) -> str:
        """The model is told that its inbox does not speak for the user."""
        task, session = wakeup.task, self.session_of(wakeup)
        if task.running and task.links.get(TaskLink.ENTRYPOINT) != QwenCode.headless_entrypoint:
            return super().reply(wakeup)
        if process_runs(task) or _is_open(wakeup):
            raise NotWoken(say("its session is still open"))
        return self._resume(wakeup, session)

    def _resume(self, wakeup: Wakeup, session: str) -> str:
        links = wakeup.task.links
        rights = options.RIGHTS.again(links.get(SessionLink.RIGHTS, "[]"), f"qwen --resume {session}")
        # A lax mode may have been fenced in by flags that we never saw.
        known = (*_STRICT_MODES, *(_LAX_MODES if SessionLink.RIGHTS in links else ()))
        mode = links.get(SessionLink.PERMISSION_MODE, "").replace("_", "-")
        mode = mode if mode in known else "default"
        command = [*self.program(wakeup, ["qwen"]), "--resume", session, "--approval-mode", mode, *rights]
        resume(wakeup, command, _env(wakeup))
        return say("qwen --resume, in approval mode {mode}", mode=mode)


def _env(wakeup: Wakeup) -> dict[str, str]:
    links = wakeup.task.links
    own = {
        "QWEN_HOME": links.get(SessionLink.CONFIG_DIR),
        "QWEN_RUNTIME_DIR": links.get(QwenCodeLink.RUNTIME_DIR),
    }
    return {name: value for name, value in (wakeup.env | own).items() if value is not None}


def _check_consent(wakeup: Wakeup) -> None:
    project = os.path.join(wakeup.task.links.get(SessionLink.CWD, os.sep), ".qwen")
    for folder in (folders.home(_env(wakeup)), project):
        value = text(table(folders.settings_in(folder), "agents"), "crossSessionInbound")
        if value not in ("", "accept"):
            why = say(
                "it takes no outside messages: crossSessionInbound is {value!r} in {file}",
                value=value,
                file=os.path.join(folder, "settings.json"),
            )
            raise NotWoken(why, permanent=True)


def _is_open(wakeup: Wakeup) -> bool:
    """Resuming a session that is open somewhere would run a second agent behind its back."""
    transcript = wakeup.task.links.get(SessionLink.TRANSCRIPT, "")
    note = parse(json_lines.tail(transcript.removesuffix(".jsonl") + ".runtime.json"))
    pid = int(number(note, "pid"))
    return 0 < pid < 1 << 30 and processes.alive(processes.identify(pid, number(note, "started_at")))
