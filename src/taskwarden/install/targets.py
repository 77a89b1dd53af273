"""What `setup` can install."""

from taskwarden.agents.base import agent_named, agents_with
from taskwarden.agents.installer import Installer
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say


def names(settings: Settings) -> list[str]:
    """The service comes last, so that its daemon starts with what the others have set."""
    return [*agents_with(settings, "installer"), "service"]


def installer(settings: Settings, name: str) -> Installer:
    if name == "service":
        from taskwarden.install import service

        return service
    agent = agent_named(settings, name)
    if found := agent and agent.installer():
        return found
    raise Refusal(say("{name} has nothing to set up", name=name))
