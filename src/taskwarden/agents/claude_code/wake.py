"""Waking a Claude Code session: through its waiting hook or its inbox, or by resuming it."""

import json
import os
import plistlib
import pwd
import socket
from contextlib import suppress
from pathlib import Path
from xml.parsers.expat import ExpatError

from taskwarden.agents.claude_code import permissions
from taskwarden.agents.claude_code.names import ClaudeCodeLink
from taskwarden.agents.route import NotWoken, Wakeup
from taskwarden.agents.sessions.answering import doorbell
from taskwarden.agents.sessions.session import SessionLink
from taskwarden.agents.sessions.wake import SessionRoute, process_runs, resume
from taskwarden.core.links import TaskLink
from taskwarden.core.states import State
from taskwarden.messages.words import say
from taskwarden.wake.programs import call

_STRICT_MODES = ("default", "manual", "plan", "dontAsk")
_LAX_MODES = ("acceptEdits", "auto", "bypassPermissions")
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_PROFILES = "/Library/Managed Preferences"


class ClaudeCodeRoute(SessionRoute):
    def send(self, wakeup: Wakeup) -> str:
        task, session = wakeup.task, self.session_of(wakeup)
        claude = self.program(wakeup, wakeup.options.claude_command)
        consent = _consent(wakeup)
        if objection := next(((file, value) for file, value in consent if value != "accept"), None):
            file, value = objection
            raise NotWoken(
                say(
                    "it takes no outside messages: crossSessionInbound is {value!r} in {file}",
                    value=value,
                    file=file,
                ),
                permanent=True,
            )
        running = process_runs(task)
        # Such a session would hold the message in a dialog, unless its user has said otherwise.
        holds = task.links.get(SessionLink.PERMISSION_MODE) == "bypassPermissions" and not consent
        # A headless session may exit before it reads its inbox, unless it is going round in circles.
        leaving = task.links.get(TaskLink.ENTRYPOINT) == "sdk-cli" and task.state != State.LOOPING
        inbox = task.links.get(ClaudeCodeLink.SOCKET, "") if running and not holds and not leaving else ""
        # Claude Code mutes the hook after 8 wake-ups with no tool call, so a retry tries the inbox first.
        if wakeup.attempt > 1 and _post(inbox, wakeup.prompt):
            return say("Claude Code's inbox")
        if doorbell.hand_over(wakeup.settings.home, session, wakeup.text):
            return say("Claude Code's waiting hook")
        if _post(inbox, wakeup.prompt):
            return say("Claude Code's inbox")
        if running and leaving:
            raise NotWoken(say("its headless session has not ended yet"))
        if running or _is_open(wakeup, claude, session):
            raise NotWoken(
                say("its session runs, but no hook of ours waits in it: run `taskwarden setup claude-code`")
            )
        return _resume(wakeup, claude, session)

    def reply(self, wakeup: Wakeup) -> str:
        """The model is told that neither the waiting hook nor the inbox speaks for the user."""
        task, session = wakeup.task, self.session_of(wakeup)
        claude = self.program(wakeup, wakeup.options.claude_command)
        if task.running and task.links.get(TaskLink.ENTRYPOINT) != "sdk-cli":
            return super().reply(wakeup)
        if process_runs(task) or _is_open(wakeup, claude, session):
            raise NotWoken(say("its session is still open"))
        if SessionLink.RIGHTS not in task.links:
            raise NotWoken(
                say("its options are not known; run `claude --resume {session}` yourself", session=session)
            )
        return _resume(wakeup, claude, session)


def _consent(wakeup: Wakeup) -> list[tuple[Path, object]]:
    """Each settings file that says something about messages from outside the session."""
    links = wakeup.task.links
    files = [Path(wakeup.settings.path(links.get(SessionLink.CONFIG_DIR) or "~/.claude"), "settings.json")]
    files += _managed_files()
    if SessionLink.CWD in links:
        folders = (Path(links[SessionLink.CWD]), *Path(links[SessionLink.CWD]).parents)
        files += [f / ".claude" / name for f in folders for name in ("settings.json", "settings.local.json")]
    said = []
    for file in filter(_is_file, files):
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError, ExpatError):
            data = file.read_bytes()
            settings = plistlib.loads(data) if file.suffix == ".plist" else json.loads(data)
            said.append((file, settings["crossSessionInbound"]))
    return said


def _managed_files() -> list[Path]:
    """Where an administrator's settings may be: files, their drop-in folders, and macOS profiles."""
    files = []
    for folder in _MANAGED:
        files.append(Path(folder, "managed-settings.json"))
        with suppress(OSError):
            files += sorted(Path(folder, "managed-settings.d").glob("[!.]*.json"))
    users = [""]  # the whole machine's
    with suppress(KeyError):
        users.append(pwd.getpwuid(os.getuid()).pw_name)
    return files + [Path(_PROFILES, user, "com.anthropic.claudecode.plist") for user in users]


def _is_file(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file()
    return False


def _post(inbox: str, text: str) -> bool:
    if not inbox:
        return False
    message = {"type": "user", "message": {"role": "user", "content": text}}
    try:
        with socket.socket(socket.AF_UNIX) as line:
            line.settimeout(5)
            line.connect(inbox)
            line.sendall(json.dumps(message).encode() + b"\n")
    except OSError:
        return False
    return True


def _env(wakeup: Wakeup) -> dict[str, str]:
    env = wakeup.env
    env.pop("CLAUDE_CONFIG_DIR", None)
    folder = wakeup.task.links.get(SessionLink.CONFIG_DIR)
    return env | ({"CLAUDE_CONFIG_DIR": folder} if folder else {})


def _is_open(wakeup: Wakeup, claude: list[str], session: str) -> bool:
    """Resuming a session that is open somewhere would run a second agent behind its back."""
    try:
        return session in call([*claude, "agents", "--json"], env=_env(wakeup))
    except NotWoken as error:
        if error.permanent:
            raise
        return False  # an older version, which has no such list


def _resume(wakeup: Wakeup, claude: list[str], session: str) -> str:
    """A resumed session forgets its mode and flags, and the user's defaults may allow more than it had."""
    links = wakeup.task.links
    mode = links.get(SessionLink.PERMISSION_MODE, "")
    rights = permissions.RIGHTS.again(links.get(SessionLink.RIGHTS, "[]"), f"claude --resume {session}")
    # A lax mode may have been fenced in by flags that we never saw.
    mode = (
        mode if mode in (*_STRICT_MODES, *(_LAX_MODES if SessionLink.RIGHTS in links else ())) else "default"
    )
    command = [*claude, "-p", "--resume", session, "--permission-mode", mode]
    resume(wakeup, [*command, *rights], _env(wakeup))
    return say("claude --resume, in permission mode {mode}", mode=mode)
