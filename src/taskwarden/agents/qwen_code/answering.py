"""Handing a person's answer to Qwen Code.

It shows its dialog only once the hook has ended, and waits for the hook for a minute. So in tmux the hook
ends at once, and leaves a process behind that presses the dialog's key. Elsewhere it holds the dialog back.
"""

import os
import re
import time
from contextlib import suppress

from taskwarden.agents.payload import table, tables, text
from taskwarden.agents.route import NotWoken, Wakeup
from taskwarden.agents.sessions import children, dialogs, messages
from taskwarden.agents.sessions.answering import doorbell, requests
from taskwarden.agents.sessions.answering.hook import AnswerHook
from taskwarden.agents.sessions.hook_payload import name
from taskwarden.agents.sessions.session import Session, SessionLink
from taskwarden.core.change import alert_about
from taskwarden.core.questions.question import Answer, Fate, Question, QuestionKind
from taskwarden.core.questions.rules import Settle
from taskwarden.core.states import AlertType
from taskwarden.messages.words import say
from taskwarden.store.questions import rows
from taskwarden.text.secrets import mask
from taskwarden.wake.names import TmuxLink
from taskwarden.wake.routes.screen import Screen
from taskwarden.wake.routes.tmux import TmuxPane

_FIRST_OPTION = re.compile(r"^\s*(?:[›❯●] )?1\. ")
_FOR_GOOD = re.compile(r"(?i)1\. (?:always|总是|始终)")  # should a version put that first
# Its spinner stands still at this sign while a dialog waits, in any language.
_WAITS = "⠏"
_POINTS_AT_CALL = "←"
_SUBJECT = 40
_PAUSE, _SLOW_PAUSE = 0.1, 1.0
_SOON, _LATER = 5.0, 600.0


class QwenCodeAnswerHook(AnswerHook):
    longest_hold = 55
    _question: Question | None = None  # once it is to be answered by keys

    def _dialog_shows(self, session: Session) -> bool:
        """That of a subagent in the background never does."""
        asker = children.find(session, name(self._request, "agent_id"))
        hidden = asker and SessionLink.BACKGROUND in asker.links
        with suppress(NotWoken):
            if session.entrypoint == "cli" and TmuxLink.PANE in session.task.links and not hidden:
                return session.memory.pid in TmuxPane(self._wakeup(session)).programs()
        return False

    def _may_hold(self, session: Session) -> bool:
        """No hook can approve a plan or a goal."""
        approvable = text(self._request, "tool_name") not in ("exit_plan_mode", "propose_goal")
        return approvable and super()._may_hold(session)

    def _claim(self, question: Question) -> bool:
        if question.holds:
            return super()._claim(question)
        self._warden.close()
        doorbell.leave_the_hook()
        self._question, began = question, time.monotonic()
        # Of several dialogs it shows one at a time.
        while self._others() and not (self._is_in_front() or self.stopped or self._abandoned()):
            stored = rows.get(self._warden.db, question.id)
            if not stored or stored.fate_at(self._warden.now()) != Fate.OPEN:
                return False
            time.sleep(_PAUSE if time.monotonic() < began + _SOON else _SLOW_PAUSE)
        return super()._claim(question)

    def _abandoned(self) -> bool:
        return self._agent_died() if self._question else super()._abandoned()

    def hand_over(self, answer: Answer) -> None:
        if not self._question:
            # It takes nothing but a refusal for a choice, and passes the reason on to the model.
            refusal = Answer("deny", self._in_words(answer))
            super().hand_over(answer if answer.action == "allow" else refusal)
        elif not self._press("1" if answer.action == "allow" else "Escape"):
            self._take_back(self._question)
        elif answer.action != "allow":
            self._type(self._in_words(answer), _LATER if answer.text or answer.picks else _SOON)

    def _in_words(self, answer: Answer) -> str:
        if requests.kind_of(self._request) == QuestionKind.CHOICE and answer.action != "deny":
            chosen = requests.chosen(self._request, answer)
            said = "; ".join(f"{asked} {choice}" for asked, choice in chosen.items())
            return say("The user's answer: {answer}", answer=said)
        return (
            say("The user has denied this: {reason}", reason=answer.text)
            if answer.text
            else messages.DENIED.say()
        )

    def _session(self) -> Session | None:
        self._warden.drain()
        return Session.recall(self._agent, self._warden.reader, self._session_id, self._warden.now())

    def _wakeup(self, session: Session, words: str = "") -> Wakeup:
        return Wakeup(id=str(os.getpid()), task=session.task, text=words, settings=self._warden.settings)

    def _is_in_front(self) -> TmuxPane | None:
        """Its pane, if that shows this very dialog."""
        with suppress(NotWoken):
            if session := self._session():
                pane = TmuxPane(self._wakeup(session))
                screen = pane.look()
                # A later dialog is reported before it shows, so the screen is read first.
                if session.memory.pid in pane.programs() and shows(screen, self._subject(), self._others()):
                    return pane
        return None

    def _others(self) -> list[str]:
        """The texts of the session's other open dialogs."""
        session = self._session()
        ids = (
            one["id"] for one in (session.memory.dialogs if session else ()) if one["digest"] != self._digest
        )
        return [other.text for key in ids if (other := rows.get(self._warden.db, key))]

    def _subject(self) -> str:
        arguments = table(self._request, "tool_input")
        asked = (text(one, "question") for one in tables(arguments, "questions"))
        return text(arguments, "command") or os.path.basename(text(arguments, "file_path")) or next(asked, "")

    def _press(self, key: str) -> bool:
        deadline = time.monotonic() + _SOON
        while time.monotonic() < deadline:
            with suppress(NotWoken):
                if pane := self._is_in_front():
                    pane.run("send-keys", "-t", pane.id, key)
                    return True
            time.sleep(_PAUSE)
        return False

    def _take_back(self, question: Question) -> None:
        """The desk was quicker, or the pane does not show the dialog or take keys."""
        self._warden.drain()
        with self._warden.ledger() as ledger:
            session = Session.recall(self._agent, ledger, self._session_id, self._warden.now())
            stored = rows.get(ledger.db, question.id)
            if not (session and stored and session.task.running):
                return
            if session.task.active_at > (stored.closed_at or 0):
                session.tell(Settle(session.task_id, session.at, question.id, Fate.OVERTAKEN))
            else:
                why = say(
                    "Your answer could not be typed into its tmux pane. {question}", question=stored.text
                )
                dialogs.show(session, why, question.kind, name(self._request, "agent_id"))
            session.save()

    def _type(self, words: str, patience: float) -> None:
        """Esc ends the turn, and the person's words begin the next. A subagent goes on first."""
        pressed_at, deadline, trouble = self._warden.now(), time.monotonic() + patience, ""
        while time.monotonic() < deadline and not self._agent_died():
            time.sleep(3 * _PAUSE)
            if not (session := self._session()) or session.memory.began_at > pressed_at:
                return  # someone has spoken to it since
            if session.memory.turn == "open":
                continue
            self._note_relayed(True)
            try:
                self._warden.settings.registry.route("tmux").reply(self._wakeup(session, words))
                return
            except NotWoken as error:
                self._note_relayed(False)
                trouble, deadline = str(error), min(deadline, time.monotonic() + _SOON)
        if trouble and session:
            with self._warden.ledger() as ledger:
                ledger.announce(alert_about(session.task, AlertType.WAKE_FAILED, self._warden.now(), trouble))

    def _note_relayed(self, relayed: bool) -> None:
        with self._warden.ledger() as ledger:
            if session := Session.recall(self._agent, ledger, self._session_id, self._warden.now()):
                session.memory.relayed = relayed
                session.save()


def shows(screen: Screen, subject: str, others: list[str]) -> bool:
    """Whether a dialog waits there that is about `subject`, and cannot be one with these other texts."""
    lines = [screen.row(y) for y in range(len(screen.rows))]
    waits = max((y for y, line in enumerate(lines) if line.strip().startswith(_WAITS)), default=0)
    option = max((y for y in range(waits) if _FIRST_OPTION.match(lines[y])), default=0)
    if not option or screen.box() or _FOR_GOOD.search(lines[option]):
        return False
    top = max((y for y in range(option) if _POINTS_AT_CALL in lines[y]), default=None)
    if top is None:  # a subagent's, or a long one whose head is off the screen
        return not others
    sign = _squeezed(subject.strip().partition("\n")[0])[:_SUBJECT]
    if not others:
        return sign in _squeezed("".join(lines[top:option]))
    rivals = mask(subject) != subject or any(sign in _squeezed(other) for other in others)
    return sign in _squeezed(lines[top]) and not rivals


def _squeezed(words: str) -> str:
    return "".join(words.split())
