"""Waking a Codex thread: through `codex queue`, or by resuming it where nothing would read the queue."""

import json
from contextlib import suppress
from pathlib import Path

from taskwarden.agents.payload import parse, table, text
from taskwarden.agents.route import NotWoken, Wakeup
from taskwarden.agents.sessions.session import SessionLink
from taskwarden.agents.sessions.wake import SessionRoute, process_runs, resume
from taskwarden.core.links import TaskLink
from taskwarden.messages.words import say
from taskwarden.text.clean import Json
from taskwarden.wake.programs import call

_SANDBOXES = ("read-only", "workspace-write", "danger-full-access")
_OPEN_ELSEWHERE = "already has an active writer"


class CodexRoute(SessionRoute):
    def send(self, wakeup: Wakeup) -> str:
        task, thread = wakeup.task, self.session_of(wakeup)
        codex, env = self.program(wakeup, wakeup.options.codex_command), wakeup.env
        env["CODEX_HOME"] = task.links.get(SessionLink.CONFIG_DIR) or wakeup.settings.path("~/.codex")
        running = process_runs(task)
        headless = task.links.get(TaskLink.ENTRYPOINT) == "exec"
        if headless and running:
            raise NotWoken(say("its headless session has not ended yet"))
        # The queue accepts a message even if nobody will read it, and each retry would add another.
        if not running and (headless or not _server_runs(codex, env)):
            sandbox, limits = _sandbox(Path(task.links.get(SessionLink.TRANSCRIPT, "")))
            command = [*codex, "exec", "--sandbox", sandbox, *limits, "resume", "--skip-git-repo-check"]
            try:
                resume(wakeup, [*command, thread, "-"], env)
                return say("codex exec resume, in sandbox {sandbox}", sandbox=sandbox)
            except NotWoken as error:
                if _OPEN_ELSEWHERE not in error.printed:  # as in an editor, which has a server of its own
                    raise
        call([*codex, "queue", "--thread", thread, "--resume", "--message", wakeup.text], env=env)
        return "codex queue"

    def reply(self, wakeup: Wakeup) -> str:
        return self.send(wakeup)


def _server_runs(codex: list[str], env: dict[str, str]) -> bool:
    try:
        call([*codex, "app-server", "daemon", "version"], env=env, timeout=15)
    except NotWoken:
        return False
    return True


def _sandbox(transcript: Path) -> tuple[str, list[str]]:
    """The sandbox of its last turn, since the user's default may allow more. If unknown, the tightest."""
    turn = _last_turn(transcript)
    policy = table(turn, "sandbox_policy")
    sandbox = text(policy, "type")
    # With "untrusted", a person approved each command, and a headless run has nobody to ask.
    if sandbox not in _SANDBOXES or text(turn, "approval_policy") == "untrusted":
        return "read-only", []
    if sandbox != "workspace-write":
        return sandbox, []
    switches = ("network_access", "exclude_slash_tmp", "exclude_tmpdir_env_var")
    limits = {name: policy.get(name) is True for name in switches}
    return sandbox, [
        f"--config=sandbox_workspace_write.{name}={json.dumps(value, ensure_ascii=False)}"
        for name, value in (limits | {"writable_roots": policy.get("writable_roots") or []}).items()
    ]


def _last_turn(transcript: Path) -> Json:
    """Read from the start, as a long turn leaves this row far from the end."""
    last = b""
    with suppress(OSError):
        if transcript.is_file():
            with transcript.open("rb") as rows:
                for row in rows:
                    last = row if b'"turn_context"' in row[:200] else last
    return table(parse(last), "payload")
