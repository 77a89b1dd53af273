"""What the routes to a session share."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from taskwarden.agents.base import agent_named
from taskwarden.agents.route import NotWoken, Route, Wakeup
from taskwarden.agents.sessions import messages
from taskwarden.agents.sessions.agent import SessionAgent
from taskwarden.agents.sessions.polling import logins
from taskwarden.agents.sessions.session import SessionLink
from taskwarden.core.links import TaskLink
from taskwarden.core.task import Task
from taskwarden.messages.words import joined, say
from taskwarden.system import processes
from taskwarden.text.provider_errors.kinds import read_error
from taskwarden.text.provider_errors.types import ErrorKind
from taskwarden.wake.programs import launch


class SessionRoute(Route):
    """Leads to the session that the agent's hooks have recorded."""

    def session_of(self, wakeup: Wakeup) -> str:
        """The session's id. It came from a payload, and may become an argument."""
        session = wakeup.task.links.get(TaskLink.SESSION_ID, "")
        if wakeup.task.links.get(TaskLink.PROGRAM) != self.name or not re.fullmatch(r"\w[\w.-]*", session):
            raise NotWoken(
                say(
                    "no {name} session is known for this task: run `taskwarden setup {name}`, so that its "
                    "hooks record one",
                    name=self.name,
                ),
                permanent=True,
            )
        return session

    def program(self, wakeup: Wakeup, usual: Sequence[str]) -> list[str]:
        return list(wakeup.options.programs.get(self.name, usual))

    def reply(self, wakeup: Wakeup) -> str:
        return str(wakeup.settings.registry.route("tmux").reply(wakeup))


def process_runs(task: Task) -> bool:
    return task.running and task.process is not None and processes.alive(task.process)


def resume(wakeup: Wakeup, command: Sequence[str], env: Mapping[str, str]) -> None:
    """Start a session again, without a terminal, in the folder that it worked in."""
    cwd = wakeup.task.links.get(SessionLink.CWD, "")
    if not cwd or not Path(cwd).is_dir():
        raise NotWoken(say("the session's folder {folder} is gone", folder=cwd), permanent=True)
    links, settings = wakeup.task.links, wakeup.settings
    if isinstance(agent := agent_named(settings, links.get(TaskLink.PROGRAM, "")), SessionAgent):
        env = logins.restored(agent.name, agent.login_variables, links.get(TaskLink.SESSION_ID, ""), env)
    try:
        launch(wakeup, command, wakeup.prompt, env={**env, "PWD": cwd}, cwd=cwd)
    except NotWoken as error:
        if read_error(error.printed, 0).kind != ErrorKind.LOGIN:
            raise
        raise NotWoken(joined("\n", (str(error), messages.NO_LOGIN.say())), permanent=True) from None
