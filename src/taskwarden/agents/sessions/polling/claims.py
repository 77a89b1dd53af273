"""Which of a session's threads works for a task, so that its tokens are counted there."""

from taskwarden.agents.meter import Claim, Meter
from taskwarden.agents.sessions.agent import SessionAgent
from taskwarden.core.links import TaskLink
from taskwarden.core.task import Task


class SessionMeter(Meter):
    links = (TaskLink.SESSION_ID, "kind")

    def __init__(self, agent: SessionAgent) -> None:
        self.agent = agent

    def claim(self, task: Task) -> Claim | None:
        from taskwarden.agents.sessions.session import SessionLink

        links, name = task.links, self.agent.name
        if links.get(TaskLink.PROGRAM) == name and (session_id := links.get(TaskLink.SESSION_ID)):
            session = self.agent.task_id(session_id)
            return Claim(session, session, links.get(SessionLink.TRANSCRIPT, ""))
        if task.agent == f"{name}:subagent":
            return Claim(task.id, task.id.rpartition(".")[0], links.get(SessionLink.OWN_TRANSCRIPT, ""))
        return None
