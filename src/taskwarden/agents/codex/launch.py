"""The command that starts Codex for a team's task."""

from taskwarden.agents.launcher import Launcher, LaunchRequest


class CodexLauncher(Launcher):
    program = "codex"

    def arguments(self, request: LaunchRequest) -> list[str]:
        args = request.member.args
        # Reporting writes to .git and pushes, and its sandbox allows neither unasked.
        sandbox = ["--sandbox=workspace-write", *(f"--add-dir={one}" for one in request.git_dirs)]
        sandbox += ["--config=sandbox_workspace_write.network_access=true"]
        chosen = any(arg == "-s" or (arg.startswith("--") and "sandbox" in arg) for arg in args)
        return ["exec", "--json", *([] if chosen else sandbox), *args, "-"]
