"""Having the daemon run a round or a broadcast, for an agent whose tool call cannot."""

import time
from collections.abc import Sequence

from taskwarden.agents.base import ask_each
from taskwarden.core.errors import Refusal
from taskwarden.daemon import team_requests
from taskwarden.messages.words import say
from taskwarden.system import daemon_contact
from taskwarden.team.checkout import Checkout

_PATIENCE = 20.0


def is_needed(checkout: Checkout) -> bool:
    env = checkout.settings.env
    return any(ask_each(checkout.settings, lambda agent: (own := agent.launcher()) and own.surrounds(env)))


def hand_over(checkout: Checkout, arguments: Sequence[str]) -> None:
    """Returns once the daemon has started `taskwarden team` with these arguments, or refuses."""
    settings = checkout.settings
    if settings.autostart or daemon_contact.runs(settings.home):
        request = team_requests.leave(settings, checkout.root, arguments)
        checkout.warden.ensure_daemon()
        deadline = time.monotonic() + _PATIENCE
        while request.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        try:
            request.unlink()
        except FileNotFoundError:
            return
    raise Refusal(say("Inside an agent this needs a daemon. A person must run: taskwarden setup service"))
