"""An agent whose sessions report through hooks in the shape that Claude Code set."""

from __future__ import annotations

import os

from taskwarden.agents.base import STOPS, Agent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    import psutil

    from taskwarden.agents.follower import Follower
    from taskwarden.agents.sessions.hooks import Hooks
    from taskwarden.agents.sessions.polling.transcripts import Transcripts
    from taskwarden.core.questions.question import Answer, Question
    from taskwarden.core.task import Task
    from taskwarden.store.ledger import Ledger
    from taskwarden.store.spool import SpoolEntry
    from taskwarden.warden import Warden


class SessionAgent(Agent):
    """Each session is a task, and so is each subagent and background command inside it."""

    hook_script = os.path.join(os.path.dirname(__file__), "hook.sh")
    task_prefix = ""  # a session's task is PREFIX-SESSION; by default, the prefix is the agent's name
    session_id_variable = ""  # tells a command which session runs it
    headless_entrypoint = ""  # started this way, it exits after one turn
    login_variables = ""  # a pattern for the names of those that a resumed session needs again
    resumes = False  # its route can start a session again once its process is gone
    goes_on_after_limit = False  # in a terminal, it continues by itself when a usage limit resets
    reset_margin = 0  # the seconds by which a reset may come later than it says
    reports_batches = False  # a hook ends each batch of calls
    reports_answers = False  # a payload says that a dialog was answered, so no other call stands for that
    queues_replies = False  # a reply reaches an open session with no typing
    prompts_itself = False  # with a subagent's result
    subagents_stand_alone = False  # each has its own transcript, and outlives the turn that started it

    def hooks(self) -> Hooks:
        """What its payloads and its files mean. As it is, it reads the events that such agents share."""
        from taskwarden.agents.sessions.hooks import Hooks

        return Hooks()

    def task_id(self, session_id: str) -> str:
        return f"{self.task_prefix or self.name}-{session_id}"

    def read(self, entry: SpoolEntry, ledger: Ledger) -> None:
        self.hooks().read(self, entry, ledger)

    def poll(self, warden: Warden) -> float | None:
        from taskwarden.agents.sessions.polling import poller

        return poller.poll(self, warden)

    def poll_task(self, warden: Warden, task: Task) -> None:
        from taskwarden.agents.sessions.polling import poller

        poller.poll_task(self, warden, task)

    def wait_for_answer(self, warden: Warden) -> None:
        from taskwarden.agents.sessions.answering import hook

        hook.main(self, warden)

    def answered(self, ledger: Ledger, question: Question, answer: Answer, at: float) -> None:
        from taskwarden.agents.sessions import turns
        from taskwarden.agents.sessions.session import Session
        from taskwarden.core.questions.question import Fate

        task = ledger.get(question.task_id)
        if session := task and Session.reporting_to(ledger, task, at):
            closed = [dialog for dialog in session.memory.dialogs if dialog["id"] == question.id]
            if answer.action == "deny" and not question.holds:
                session.memory.denied = [*session.memory.denied, *closed]
            turns.answered(session, closed, Fate.ANSWERED)
            session.save()

    def can_stop(self, task: Task) -> bool:
        from taskwarden.core.links import TaskLink

        return task.links.get(TaskLink.PROGRAM) == self.name and TaskLink.SESSION_ID in task.links

    def keep_stopped(self, warden: Warden, tasks: Sequence[Task]) -> None:
        if tasks or os.path.isdir(os.path.join(warden.settings.home, STOPS)):
            from taskwarden.agents.sessions.answering import stops

            stops.keep(self, warden.settings.home, tasks)

    def transcripts(self, process: psutil.Process, env: Mapping[str, str]) -> Transcripts | None:
        """If this process is one of its headless sessions: how `run` can follow that with no hooks."""
        return None

    def follower(self, warden: Warden, task_id: str, command: Sequence[str]) -> Follower | None:
        """Only where the command names the agent: a test suite that starts some has a result of its own."""
        import re

        named = re.search(
            rf"(?:^|[\s/;&|('\"]){re.escape(self.terminal_program)}[-\w@.]*['\"]?(?:\s|$)", " ".join(command)
        )
        if not (self.terminal_program and named):
            return None
        from taskwarden.agents.sessions.polling.follower import SessionFollower

        return SessionFollower(self, warden, task_id)

    def session_task(self, ledger: Ledger, env: Mapping[str, str]) -> Task | None:
        from taskwarden.core.links import TaskLink

        if not (session := env.get(self.session_id_variable)):
            return None
        enclosing = ledger.get(env.get("TASKWARDEN_TASK", ""))
        hosted = enclosing and enclosing.links.get(TaskLink.SESSION_ID) == session
        return enclosing if hosted else ledger.get(self.task_id(session))
