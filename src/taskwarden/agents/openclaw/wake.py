"""An agent turn in an OpenClaw session."""

from collections.abc import Mapping

from taskwarden.agents.openclaw.client import Declined, NoAnswer, OpenClawError
from taskwarden.agents.openclaw.config import installation
from taskwarden.agents.route import NotWoken, Wakeup
from taskwarden.core.task import Task


def links_here(env: Mapping[str, str]) -> dict[str, str]:
    """The plugin tells each exec command which session runs it."""
    session = env.get("TASKWARDEN_REQUESTER", "")
    return {"openclaw_session": session} if session.startswith("agent:") else {}


def reaches(task: Task) -> bool:
    return "openclaw_session" in task.links


def send(wakeup: Wakeup) -> str:
    task = wakeup.task
    session = wakeup.target or task.links.get("openclaw_session") or task.requester
    if not session.startswith("agent:"):
        raise NotWoken("no OpenClaw session is known: name it with --via openclaw:KEY", permanent=True)
    openclaw = installation(wakeup.settings)
    if not openclaw:
        raise NotWoken("the openclaw program was not found: set OPENCLAW_BIN", permanent=True)
    try:
        if openclaw.inside_agent:
            openclaw.post_event(wakeup.text, session)
            return f"system event for OpenClaw session {session}"
        openclaw.start_turn(session, wakeup.text, wakeup.id)
    except NoAnswer:
        # It may have arrived. If it did not, no activity follows, and the wake is repeated.
        return f"unconfirmed turn in OpenClaw session {session}"
    except OpenClawError as error:
        raise NotWoken(str(error), permanent=isinstance(error, Declined)) from None
    return f"turn in OpenClaw session {session}"
