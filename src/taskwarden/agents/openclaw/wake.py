"""Waking an OpenClaw session with an agent turn."""

from taskwarden.agents.openclaw.client import Declined, NoAnswer, OpenClawError
from taskwarden.agents.openclaw.config import installation
from taskwarden.agents.openclaw.names import OpenClawLink
from taskwarden.agents.route import NotWoken, Route, Wakeup
from taskwarden.messages.words import say


class OpenClawRoute(Route):
    target = "[:SESSION]"

    def send(self, wakeup: Wakeup) -> str:
        task = wakeup.task
        session = wakeup.target or task.links.get(OpenClawLink.SESSION) or task.requester
        if not session.startswith("agent:"):
            raise NotWoken(
                say("no OpenClaw session is known: name it with --via openclaw:KEY"), permanent=True
            )
        openclaw = installation(wakeup.settings)
        if not openclaw:
            raise NotWoken(say("the openclaw program was not found: set OPENCLAW_BIN"), permanent=True)
        try:
            if openclaw.inside_agent:
                openclaw.post_event(wakeup.text, session)
                return say("system event for OpenClaw session {session}", session=session)
            openclaw.start_turn(session, wakeup.text, wakeup.id)
        except NoAnswer:
            # It may have arrived. If it did not, no activity follows, and the wake is repeated.
            return say("unconfirmed turn in OpenClaw session {session}", session=session)
        except OpenClawError as error:
            raise NotWoken(str(error), permanent=isinstance(error, Declined)) from None
        return say("turn in OpenClaw session {session}", session=session)
