"""The `openclaw` program: the one place that runs it."""

import json
import os
import re
import subprocess
from collections.abc import Mapping
from typing import Any, NamedTuple

from taskwarden.messages.words import joined, say
from taskwarden.text.clean import beginning, line
from taskwarden.text.secrets import mask

# The program takes seconds to start, and several times as long on a busy machine.
PATIENCE = 50.0
_GATEWAY_PATIENCE_MS = 20_000
_MOST_ROWS = 500
_UNFINISHED = ["queued", "running"]


class OpenClawError(Exception):
    """The program failed. The text is its own explanation."""


class NoAnswer(OpenClawError):
    """It took too long, so the request may still have been carried out."""


class Declined(OpenClawError):
    """OpenClaw understood the request and will not serve it, now or later."""


class GatewayFailure(OpenClawError):
    """The gateway took the request and could not carry it out."""


class TaskList(NamedTuple):
    rows: list[dict[str, Any]]
    whole: bool  # if not, that a run is missing says nothing about it


class Installation(NamedTuple):
    """`environment` is the whole environment to run the program in: it selects the profile."""

    program: str
    environment: Mapping[str, str]

    @property
    def inside_agent(self) -> bool:
        """Whether we descend from an agent's exec tool, from where OpenClaw allows no agent turn."""
        return self.environment.get("OPENCLAW_SHELL") == "exec"

    def agent_command(self, agent: str, *, session_key: str = "", timeout: float = 0) -> list[str]:
        """A command that runs one turn with the prompt on stdin, and prints the reply. 0 means no limit."""
        session = [f"--session-key={session_key}"] if session_key else []
        options = [f"--agent={agent}", *session, f"--timeout={timeout:.0f}"]
        return [self.program, "agent", *options, "--message-file=/dev/stdin"]

    def start_turn(self, session_key: str, text: str, key: str) -> None:
        """Have a session take a turn, whose reply goes to its chat. Returns once the gateway accepts it."""
        self.call(
            "agent",
            sessionKey=session_key,
            message=text,
            idempotencyKey=key,
            deliver=True,
            bestEffortDeliver=True,
            # The text may quote an agent, so it must not pass for the user's own words.
            inputProvenance={"kind": "inter_session", "sourceTool": "taskwarden"},
        )

    def post_event(self, text: str, session_key: str = "") -> None:
        """Queue a system event and ask for a heartbeat turn; without a key, in the main session."""
        session = ["--session-key", session_key] if session_key else []
        self.run("system", "event", "--mode", "now", "--text", text, *session)

    def send(self, channel: str, target: str, text: str, *, key: str, account: str = "") -> str | None:
        """Write to a chat: through the gateway, which is quick, or else without it. Returns the id."""
        try:
            extra = {"accountId": account} if account else {}
            answer = self.call("send", channel=channel, to=target, message=text, idempotencyKey=key, **extra)
        except (Declined, GatewayFailure):
            raise
        except OpenClawError:
            options = ["--channel", channel, "--target", target, *(["--account", account] if account else [])]
            answer = _document(self.run("message", "send", *options, "--message", text, "--json"))
        return str(answer["messageId"]) if isinstance(answer, dict) and answer.get("messageId") else None

    def tasks(self) -> TaskList:
        """OpenClaw's task list. This works while the gateway is down."""
        try:
            return TaskList(_rows(self.ask("tasks", "list")), whole=True)
        except OpenClawError:
            # A busy gateway keeps the task list locked. It tells the newest rows itself, with texts cut.
            newest = self._page()
        if newest.whole:
            return newest
        # The rows that were active last come first, so a silent run is the first to be left out.
        listed = {row.get("id") for row in newest.rows}
        silent = [row for row in self._page(status=_UNFINISHED).rows if row.get("id") not in listed]
        return TaskList(newest.rows + silent, whole=False)

    def _page(self, **filters: object) -> TaskList:
        """Only the first can be had: a cursor is bound to its caller, and each call is a new one."""
        answer = self.call("tasks.list", limit=_MOST_ROWS, **filters)
        rows = _rows(answer)
        return TaskList(rows, whole=len(rows) < _MOST_ROWS and not answer.get("nextCursor"))

    def cancel(self, session_key: str) -> None:
        """End a child's run. Through the gateway, since `openclaw tasks cancel` needs that lock too."""
        rows, whole = self._page(status=_UNFINISHED)
        if not whole:
            rows += self._page(status=_UNFINISHED, sessionKey=session_key).rows
        own = (row for row in rows if row.get("runtime") in ("subagent", "acp"))
        if not (row := next((row for row in own if row.get("childSessionKey") == session_key), None)):
            raise OpenClawError(say("OpenClaw does not list it as running"))
        answer = self.call("tasks.cancel", taskId=row.get("taskId"))
        if not isinstance(answer, dict) or not answer.get("cancelled"):
            raise OpenClawError(say("OpenClaw answered {answer}", answer=line(mask(json.dumps(answer)), 200)))

    def version(self) -> tuple[int, ...]:
        found = re.search(r"(\d{4})\.(\d+)\.(\d+)", self.run("--version"))
        if not found:
            raise OpenClawError(say("`openclaw --version` printed no version"))
        return tuple(map(int, found.groups()))

    def call(self, method: str, **params: object) -> Any:
        """One request to the running gateway: the quickest way to have something done."""
        encoded = json.dumps(params, ensure_ascii=False)
        return self.ask("gateway", "call", method, "--params", encoded, f"--timeout={_GATEWAY_PATIENCE_MS}")

    def ask(self, *arguments: str) -> Any:
        """The answer of a command that takes `--json`."""
        answer = _document(self.run(*arguments, "--json"))
        if answer is None:
            raise OpenClawError(say("`openclaw {command}` printed no JSON", command=arguments[0]))
        return answer

    def run(self, *arguments: str, stdin: str = "", timeout: float = PATIENCE) -> str:
        """What the program printed."""
        try:
            done = subprocess.run(
                [self.program, *arguments],
                input=stdin,
                env=self.environment,
                cwd=os.sep,  # It would load a .env file from the current folder.
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            raise NoAnswer(
                say(
                    "`openclaw {command}` did not finish within {seconds:g} s",
                    command=arguments[0],
                    seconds=timeout,
                )
            ) from None
        except (OSError, ValueError) as error:
            raise OpenClawError(say("cannot run {program}: {why}", program=self.program, why=error)) from None
        if done.returncode:
            raise _failure(done)
        return done.stdout


def _rows(answer: Any) -> list[dict[str, Any]]:
    if not isinstance(answer, dict) or not isinstance(rows := answer.get("tasks"), list):
        raise OpenClawError(say("OpenClaw gave no list of tasks"))
    return [row for row in rows if isinstance(row, dict)]


def _document(output: str) -> Any:
    """The JSON in the output. Plugins may log lines such as "[feishu] ready" around it."""
    for start in re.finditer(r'^(\{|\[\s*[\[\]{"])', output, re.MULTILINE):
        try:
            return json.JSONDecoder().raw_decode(output, start.start())[0]
        except (ValueError, RecursionError):
            continue
    return None


def _failure(done: "subprocess.CompletedProcess[str]") -> OpenClawError:
    match _document(done.stdout):
        case {"error": {"message": str(message)} as error}:
            pass
        case _:
            error, message = (
                {},
                done.stderr.strip() or done.stdout.strip() or say("exit code {code}", code=done.returncode),
            )
    reason = joined(": ", ["OpenClaw", line(mask(beginning(message, 5000)), 500)])
    if error.get("code") == "INVALID_REQUEST" or message.startswith("Channel is unavailable"):
        return Declined(reason)
    if error.get("type") == "gateway_request_error":
        return GatewayFailure(reason)
    return NoAnswer(reason) if error.get("kind") == "timeout" else OpenClawError(reason)
