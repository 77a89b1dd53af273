"""The command that starts Qwen Code for a team's task."""

from taskwarden.agents.launcher import Launcher, LaunchRequest

_REPORTS = [
    f"--allowed-tools=run_shell_command(taskwarden team {verb})" for verb in ("done", "block", "decline")
]


class QwenCodeLauncher(Launcher):
    program = "qwen"

    def arguments(self, request: LaunchRequest) -> list[str]:
        args = request.member.args
        chosen = any(arg in ("-y", "--yolo") or arg.startswith("--approval-mode") for arg in args)
        mode = [] if chosen else ["--approval-mode=auto-edit"]
        return ["--output-format=stream-json", *mode, *_REPORTS, *args]
