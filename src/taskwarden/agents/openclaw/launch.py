"""The command that starts an OpenClaw agent's turn for a team's task."""

from collections.abc import Mapping
from pathlib import Path

from taskwarden.agents.launcher import Launch, Launcher, LaunchRequest
from taskwarden.agents.openclaw.client import Installation
from taskwarden.agents.openclaw.config import installation
from taskwarden.config.settings import Settings
from taskwarden.config.team import HOUR, Member
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say


class OpenClawLauncher(Launcher):
    inherits_environment = False  # its turn runs in the gateway
    reply_keys = "text|finalAssistantVisibleText"  # with --json, its trace has a `result` too

    def launch(self, request: LaunchRequest) -> Launch:
        settings, member = request.settings, request.member
        found = Installation(member.command[0], settings.env) if member.command else installation(settings)
        if not found:
            raise Refusal(say("{agent} cannot be started: openclaw is not installed", agent=request.name))
        # It prints nothing until its turn is over, so its silence is the length of the whole turn.
        name, timeout = member.agent_id or request.name, request.timeout or HOUR
        # A session of its own keeps other tasks out of its context. The gateway ends the turn at the limit.
        program, *options = found.agent_command(
            name, session_key=f"agent:{name}:{request.attempt}", timeout=max(timeout, 1)
        )
        return Launch([program, *member.command[1:], *options, *member.args], found.environment, timeout + 60)

    def surrounds(self, env: Mapping[str, str]) -> bool:
        """OpenClaw starts no turn from there, and ends what the call leaves running."""
        return Installation("", env).inside_agent

    def soul_folder(self, settings: Settings, name: str, member: Member) -> Path | None:
        agent = (member.agent_id or name).lower()
        wanted = "workspace" if agent == "main" else f"workspace-{agent}"
        state = Path(settings.path(settings.env.get("OPENCLAW_STATE_DIR") or "~/.openclaw"))
        return next((folder for folder in sorted(state.glob("*")) if folder.name.casefold() == wanted), None)
