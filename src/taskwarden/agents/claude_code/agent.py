"""Claude Code as an agent: what it declares, and where its parts are."""

from __future__ import annotations

from taskwarden.agents.sessions.agent import SessionAgent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    import psutil

    from taskwarden.agents.installer import Installer
    from taskwarden.agents.launcher import Launcher
    from taskwarden.agents.meter import Meter
    from taskwarden.agents.route import Route
    from taskwarden.agents.sessions.hooks import Hooks
    from taskwarden.agents.sessions.polling.transcripts import Transcripts


class ClaudeCode(SessionAgent):
    title = "Claude Code"
    task_prefix = "claude"
    terminal_program = "claude"
    hook_variables = (
        "CLAUDE_PID",
        "CLAUDE_CONFIG_DIR",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_MESSAGING_SOCKET",
    )
    session_id_variable = "CLAUDE_CODE_SESSION_ID"
    session_variables = (
        *(session_id_variable, "CLAUDECODE", "CLAUDE_PID", "CLAUDE_ENV_FILE", "CLAUDE_CODE_ENTRYPOINT"),
        *("CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN"),
    )
    service_variables = ("CLAUDE_CONFIG_DIR",)
    headless_entrypoint = "sdk-cli"
    login_variables = (
        r"ANTHROPIC_\w+|CLAUDE_CODE_(?:OAUTH|USE|SKIP)_\w+|AWS_\w+|CLOUD_ML_REGION|GOOGLE_APP\w+"
    )
    resumes = True
    goes_on_after_limit = True
    reports_batches = True
    prompts_itself = True

    def hooks(self) -> Hooks:
        from taskwarden.agents.claude_code.hooks import ClaudeCodeHooks

        return ClaudeCodeHooks()

    def transcripts(self, process: psutil.Process, env: Mapping[str, str]) -> Transcripts | None:
        from taskwarden.agents.claude_code.following import ClaudeCodeTranscripts

        return ClaudeCodeTranscripts.of(process.pid, env)

    def route(self) -> Route:
        from taskwarden.agents.claude_code.wake import ClaudeCodeRoute

        return ClaudeCodeRoute(self.name)

    def installer(self) -> Installer:
        from taskwarden.agents.claude_code.setup import ClaudeCodeInstaller

        return ClaudeCodeInstaller(self)

    def meter(self) -> Meter:
        from taskwarden.agents.claude_code.usage import ClaudeCodeMeter

        return ClaudeCodeMeter(self)

    def launcher(self) -> Launcher:
        from taskwarden.agents.claude_code.launch import ClaudeCodeLauncher

        return ClaudeCodeLauncher()
