"""The command that starts Claude Code for a team's task."""

from taskwarden.agents.launcher import Launcher, LaunchRequest

_REPORTS = ",".join(f"Bash(taskwarden team {verb}:*)" for verb in ("done", "block", "decline"))


class ClaudeCodeLauncher(Launcher):
    program = "claude"

    def arguments(self, request: LaunchRequest) -> list[str]:
        args = request.member.args
        mode = [] if any("permission" in arg for arg in args) else ["--permission-mode=acceptEdits"]
        return ["-p", "--output-format=stream-json", "--verbose", *mode, f"--allowedTools={_REPORTS}", *args]
