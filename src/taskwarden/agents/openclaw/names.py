"""The links and alert types that are OpenClaw's own."""

from taskwarden.core.links import Link
from taskwarden.core.states import AnyAlertType


class OpenClawLink(Link):
    SESSION = "openclaw_session"  # the one that a wake-up goes to
    RUN = "openclaw_run"
    CHILD = "openclaw_child"  # the subagent's own session
    UNTITLED = "openclaw_untitled"  # its goal is yet to come


class OpenClawAlert(AnyAlertType):
    GATEWAY_DOWN = "gateway_down"
    UNANNOUNCED = "unannounced"  # a reply never reached its requester
