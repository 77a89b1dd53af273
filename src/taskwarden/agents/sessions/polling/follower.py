"""Following a headless session that `run` has started and no hook reports, through its transcript.

Each row becomes the payloads that hooks would have sent, so that the same rules judge both.
"""

import json
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

from taskwarden.agents.sessions.agent import SessionAgent
from taskwarden.agents.sessions.polling.transcripts import Transcripts
from taskwarden.core.errors import Unavailable
from taskwarden.core.links import TaskLink
from taskwarden.core.task import Process
from taskwarden.store import spool
from taskwarden.system import process_load, processes
from taskwarden.text.clean import Json
from taskwarden.warden import Warden

# A session that fails at once is over in a fifth of a second.
_EAGER_SECONDS, _EAGER, _SEARCHING, _READING = 3.0, 0.03, 1.0, 0.25
# No hook has the last of these. It says that the agent's own `look` finds the turn's error.
_ENDS_TURN = ("Stop", "StopFailure", "TurnFailed")


class _Followed(NamedTuple):
    process: Process
    transcripts: Transcripts
    head: str  # the variables, as the hook writes them


class SessionFollower:
    def __init__(self, agent: SessionAgent, warden: Warden, task_id: str) -> None:
        self._agent, self._warden, self._task_id = agent, warden, task_id
        self._places: dict[str, int] = {}  # they outlast a session, which a retry may resume
        self._ours: set[str] = set()  # the sessions that we have reported
        self._session: _Followed | None = None
        self._hooked: bool | None = None  # unknown until its first prompt
        self._family: process_load.Family | None = None
        self._turn_open = False
        self._since = self._last_at = warden.now()  # older rows are history
        self._searching_since = self._next_look = 0.0

    def look(self, pid: int) -> float:
        now = time.monotonic()
        if now >= self._next_look:
            if self._session and not processes.alive(self._session.process):
                self.close()
            self._session = self._session or self._find(pid)
            self._searching_since = self._searching_since or now
            eager = now - self._searching_since < _EAGER_SECONDS
            self._next_look = now + (_READING if self._session else _EAGER if eager else _SEARCHING)
            self._read()
        return self._next_look - now

    def close(self) -> None:
        self._read()
        if self._hooked is False:
            # How it ended is then for its exit code to say: we may just not know its last row.
            if self._turn_open:
                self._send({"hook_event_name": "Stop"}, self._warden.now())
            self._send({"hook_event_name": "SessionEnd", "background_tasks": []}, self._warden.now())
        self._session, self._hooked, self._turn_open = None, None, False
        self._searching_since = self._next_look = 0

    def _find(self, pid: int) -> _Followed | None:
        if not self._family or self._family.pid != pid:
            self._family = process_load.Family(pid)
        for process in self._family.members():
            with suppress(psutil.Error):
                env = process.environ()
                if transcripts := self._agent.transcripts(process, env):
                    names = ("HOME", "TZ", *self._agent.hook_variables)
                    variables = {name: env.get(name, "") for name in names} | dict(transcripts.variables)
                    variables |= {"parent": str(process.pid), "program": self._agent.terminal_program}
                    variables["TASKWARDEN_TASK"] = self._task_id
                    head = "".join(f"{name}={value}\0" for name, value in variables.items())
                    return _Followed(processes.identify(process.pid), transcripts, head)
        return None

    def _read(self) -> None:
        if not self._session or self._hooked:
            return
        transcripts = self._session.transcripts
        for at, payload in transcripts.news(self._since, self._places):
            if self._hooked is None:
                self._hooked = self._has_hooks(transcripts.session_id)
            if self._hooked:
                return
            self._send(payload, at)

    def _has_hooks(self, session_id: str) -> bool:
        """A prompt's hook runs before its row is written."""
        if session_id not in self._ours:
            try:
                self._warden.drain()
                task, own = map(self._warden.find, (self._task_id, self._agent.task_id(session_id)))
            except Unavailable:  # to report twice would make a loop of two calls
                return True
            if (own and own.active_at >= self._since) or (
                task and task.links.get(TaskLink.SESSION_ID) == session_id
            ):
                return True
        self._ours.add(session_id)
        return False

    def _send(self, payload: Json, at: float) -> None:
        assert self._session
        if "agent_id" not in payload:
            self._turn_open = payload["hook_event_name"] not in _ENDS_TURN
        elif payload["hook_event_name"] == "Stop":
            payload = payload | {"hook_event_name": "SubagentStop"}
        body = json.dumps({"session_id": self._session.transcripts.session_id} | payload)
        self._last_at = max(at, self._last_at + 0.001)  # the spool is read in the order of its times
        data = f"{self._session.head}\0{body}".encode(errors="replace")
        spool.write(self._warden.settings.spool_dir, self._agent.name, data, self._last_at)
