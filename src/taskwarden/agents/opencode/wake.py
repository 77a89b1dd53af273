"""Waking an OpenCode session: through our plugin, or by resuming it."""

import json
import socket

from taskwarden.agents.opencode.agent import OpenCode
from taskwarden.agents.opencode.names import OpenCodeLink
from taskwarden.agents.payload import parse, text
from taskwarden.agents.route import NotWoken, Wakeup
from taskwarden.agents.sessions.polling import logins, rights
from taskwarden.agents.sessions.wake import SessionRoute, process_runs, resume
from taskwarden.messages.words import say
from taskwarden.system import os_errors
from taskwarden.text.clean import line


class OpenCodeRoute(SessionRoute):
    def send(self, wakeup: Wakeup) -> str:
        task, session = wakeup.task, self.session_of(wakeup)
        if _post(task.links.get(OpenCodeLink.SOCKET, ""), session, wakeup.text):
            return say("our plugin in OpenCode")
        if process_runs(task):
            headless = OpenCodeLink.SOCKET not in task.links
            raise NotWoken(
                say("its headless session has not ended yet")
                if headless
                else say("its session runs, but has no inbox that we can reach")
            )
        return self._resume(wakeup, session)

    def reply(self, wakeup: Wakeup) -> str:
        return self.send(wakeup)

    def _resume(self, wakeup: Wakeup, session: str) -> str:
        links = wakeup.task.links
        env = {name: value for name, value in wakeup.env.items() if name not in OpenCode.hook_variables}
        noted = parse(links.get(OpenCodeLink.VARIABLES, "").encode())
        env |= {name: text(noted, name) for name in OpenCode.hook_variables if text(noted, name)}
        if (inline := links.get(OpenCodeLink.INLINE)) and not logins.knows(self.name, session):
            raise rights.would_drop(inline, f"opencode --session {session}")
        command = [*self.program(wakeup, ["opencode"]), "run", f"--session={session}"]
        for option, link in (("--agent", OpenCodeLink.AGENT), ("--model", OpenCodeLink.MODEL)):
            command += [f"{option}={links[link]}"] if link in links else []
        resume(wakeup, command + ["--auto"] * (OpenCodeLink.AUTO in links), env)
        return "opencode run --session"


def _post(inbox: str, session: str, words: str) -> bool:
    """False if nothing listens there any more."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(20)
        try:
            connection.connect(inbox)
        except OSError:
            return False
        try:
            connection.sendall(json.dumps({"session": session, "text": words}).encode() + b"\n")
            said = connection.recv(1000).decode(errors="replace")
        except OSError as error:
            said = os_errors.reason(error)
    if said != "ok":
        raise NotWoken(say("OpenCode did not take the text: {why}", why=line(said, 300)))
    return True
