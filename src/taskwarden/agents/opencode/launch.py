"""The command that starts OpenCode for a team's task."""

from taskwarden.agents.launcher import Launcher, LaunchRequest


class OpenCodeLauncher(Launcher):
    program = "opencode"

    def arguments(self, request: LaunchRequest) -> list[str]:
        """Its own settings say what it may do."""
        return ["run", "--format=json", *request.member.args]
