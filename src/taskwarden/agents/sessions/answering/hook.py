"""The hook that waits at a dialog, and hands a person's answer to the agent.

It prints a decision only if the store holds an answer to the very question that it has claimed. Whatever else
happens, it prints nothing, and the agent's own dialog stands.
"""

import json
import os
import select
import signal
import sys
import time
from contextlib import suppress

from taskwarden.agents.payload import parse
from taskwarden.agents.sessions import dialogs
from taskwarden.agents.sessions.agent import SessionAgent
from taskwarden.agents.sessions.answering import requests
from taskwarden.agents.sessions.hook_payload import name
from taskwarden.agents.sessions.session import Session
from taskwarden.answers import presence
from taskwarden.core.errors import StoreTrouble
from taskwarden.core.questions.presence import STAYS
from taskwarden.core.questions.question import Answer, Fate, Question
from taskwarden.core.states import State
from taskwarden.core.task import Process
from taskwarden.notify.chat import pairing
from taskwarden.store.questions import changes, rows
from taskwarden.system import answer_pipe, processes
from taskwarden.text.clean import Json
from taskwarden.text.secrets import MASK, mask
from taskwarden.warden import Warden

# What the agent is told to allow it, in seconds. It ends by itself before that.
TIMEOUT = 7 * 86400
_LOOK_EVERY = 0.5
_SIGNS_EVERY = 2.0
# Our other hook, which runs beside this one, reports the request.
_REPORT_WAIT = 3.0
_MOST_HEARD = 1 << 20


class AnswerHook:
    longest_hold: float = TIMEOUT  # for which the agent waits for a hook that keeps its dialog from showing

    def __init__(self, agent: SessionAgent, warden: Warden, request: Json) -> None:
        self._agent, self._warden, self._request = agent, warden, request
        self._session_id, self._digest = name(request, "session_id"), requests.digest(request)
        self._began, self._parent = warden.now(), os.getppid()
        self._agent_process = Process(0, "")
        self._signs_at, self._heard = 0.0, b""
        self.stopped = False

    def run(self) -> Answer | None:
        if not (question := self._find()):
            return None
        answer_pipe.sweep(self._warden.settings.home, time.time() - TIMEOUT)
        with answer_pipe.opened(self._warden.settings.home, question.id) as pipe:
            answer = self._wait(question, pipe) if self._claim(question) else None
            return answer and answer._replace(
                text=_as_typed(answer.text, self._heard + answer_pipe.read(pipe))
            )

    def hand_over(self, answer: Answer) -> None:
        said = {"hookEventName": "PermissionRequest", "decision": requests.decision(self._request, answer)}
        with suppress(OSError):
            print(json.dumps({"hookSpecificOutput": said}), flush=True)

    def _find(self) -> Question | None:
        """Its question, if it may wait there."""
        warden, deadline = self._warden, time.monotonic() + _REPORT_WAIT
        while time.monotonic() < deadline and not self.stopped:
            warden.drain()
            session = Session.recall(self._agent, warden.reader, self._session_id, warden.now())
            for dialog in session.memory.dialogs if session else ():
                ours = dialog["digest"] == self._digest and dialog["at"] <= self._began + _REPORT_WAIT
                question = rows.get(warden.db, dialog["id"]) if ours else None
                if session and question and not question.waiter and not question.released_at:
                    self._agent_process, holds = session.memory.process, not self._dialog_shows(session)
                    return question._replace(holds=holds) if not holds or self._may_hold(session) else None
            time.sleep(0.05)
        return None

    def _dialog_shows(self, session: Session) -> bool:
        asker = name(self._request, "agent_id")
        return self._agent.hooks().dialog_shows(session, asker, self._warden.settings.env)

    def _may_hold(self, session: Session) -> bool:
        """Only for someone who is away, and who could answer."""
        warden, memory, now = self._warden, session.memory, self._warden.now()
        if not warden.settings.general.hook_wait or (memory.unanswered and session.headless):
            return False
        if session.task.muted_until > now or session.task.state == State.PAUSED:  # nobody would be asked
            return False
        if presence.read(warden).said_away(now):
            return True
        just_started = now < session.task.requested_at + STAYS and not session.task.answered_away
        return bool(pairing.people(warden.settings.home)) and not just_started and self._is_away()

    def _is_away(self) -> bool:
        warden, now = self._warden, self._warden.now()
        if abs(now - self._signs_at) >= _SIGNS_EVERY and not presence.read(warden).said_away(now):
            self._signs_at = now
            presence.look(warden, [warden.settings.env.get("TMUX", "")])
        return presence.read(warden).here_until(now) <= now

    def _claim(self, question: Question) -> bool:
        with self._warden.ledger() as ledger:
            stored = rows.get(ledger.db, question.id, lock=True)
            if free := bool(stored and stored.fate == Fate.OPEN and not stored.waiter):
                assert stored
                rows.save(ledger.db, stored._replace(waiter=processes.current(), holds=question.holds))
        return free

    def _wait(self, question: Question, pipe: int) -> Answer | None:
        warden = self._warden
        limit = min(warden.settings.general.hook_wait, self.longest_hold) if question.holds else TIMEOUT
        until = min(self._began + min(limit, TIMEOUT - 60), question.expires_at)
        while not self.stopped and warden.now() < until and not self._abandoned():
            try:
                stored = rows.get(warden.db, question.id)
                if not stored or stored.fate != Fate.OPEN:
                    return _answer_of(stored)
                if question.holds and not self._is_away():
                    break
            except StoreTrouble:
                if question.holds:  # no answer could come
                    raise
                warden.close()
            if select.select([pipe], [], [], _LOOK_EVERY)[0]:
                self._heard = (self._heard + answer_pipe.read(pipe))[-_MOST_HEARD:]
        return self._release(question, in_vain=warden.now() >= until)

    def _abandoned(self) -> bool:
        """A killed agent does not end its hooks, and a signal may reach only the shell above this one."""
        return os.getppid() != self._parent or self._agent_died()

    def _agent_died(self) -> bool:
        return bool(self._agent_process.started) and not processes.alive(self._agent_process)

    def _release(self, question: Question, *, in_vain: bool) -> Answer | None:
        """An answer that was accepted at the last moment still counts."""
        with self._warden.ledger() as ledger:
            session = Session.recall(self._agent, ledger, self._session_id, self._warden.now())
            stored = rows.get(ledger.db, question.id, lock=True)
            if not stored or stored.fate != Fate.OPEN:
                return _answer_of(stored)
            shows_at = self._warden.now() if question.holds else question.asked_at
            changes.update(ledger, stored._replace(waiter=None, holds=False, released_at=shows_at))
            if session:
                session.memory.unanswered |= in_vain
                if self._agent_died():
                    dialogs.close(session, fate=Fate.GONE)
                session.save()
        return None


def _answer_of(question: Question | None) -> Answer | None:
    ours = question and question.fate == Fate.ANSWERED and question.waiter == processes.current()
    return question.answer if question and ours else None


def _as_typed(stored: str, heard: bytes) -> str:
    """The store has the text with its secrets masked. The model is to get them, so they come by the pipe."""
    texts = (text.decode(errors="replace") for text in reversed(heard.split(b"\0")) if MASK in stored)
    return next((text for text in texts if mask(text) == stored), stored)


def main(agent: SessionAgent, warden: Warden, kind: type[AnswerHook] = AnswerHook) -> None:
    request = agent.hooks().translated(parse(sys.stdin.buffer.read()))
    if request.get("hook_event_name") != "PermissionRequest":
        return
    hook = kind(agent, warden, request)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: setattr(hook, "stopped", True))
    if answer := hook.run():
        hook.hand_over(answer)
