"""Codex as an agent: what it declares, and where its parts are."""

from __future__ import annotations

from taskwarden.agents.sessions.agent import SessionAgent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    import psutil

    from taskwarden.agents.installer import Installer
    from taskwarden.agents.launcher import Launcher
    from taskwarden.agents.meter import Meter
    from taskwarden.agents.route import Route
    from taskwarden.agents.sessions.hooks import Hooks
    from taskwarden.agents.sessions.polling.transcripts import Transcripts
    from taskwarden.core.task import Task
    from taskwarden.warden import Warden


class Codex(SessionAgent):
    title = "Codex"
    terminal_program = "codex"
    shares_a_process = True
    hook_variables = service_variables = ("CODEX_HOME",)
    session_id_variable = "CODEX_THREAD_ID"
    session_variables = (session_id_variable,)
    headless_entrypoint = "exec"
    # Its config.toml may name any variable for a provider's key.
    login_variables = r"OPENAI_\w+|\w+_KEY|\w+_(?:API|AUTH|ACCESS)_TOKEN"
    resumes = True
    queues_replies = True
    reset_margin = 60  # it leaves out the reset's seconds
    subagents_stand_alone = True

    def hooks(self) -> Hooks:
        from taskwarden.agents.codex.hooks import CodexHooks

        return CodexHooks()

    def transcripts(self, process: psutil.Process, env: Mapping[str, str]) -> Transcripts | None:
        from taskwarden.agents.codex.following import CodexTranscripts

        return CodexTranscripts.of(process)

    def keep_stopped(self, warden: Warden, tasks: Sequence[Task]) -> None:
        super().keep_stopped(warden, tasks)
        if tasks:
            from taskwarden.agents.codex import interrupting

            interrupting.interrupt_the_stubborn(warden, tasks)

    def route(self) -> Route:
        from taskwarden.agents.codex.wake import CodexRoute

        return CodexRoute(self.name)

    def installer(self) -> Installer:
        from taskwarden.agents.codex.setup import CodexInstaller

        return CodexInstaller(self)

    def meter(self) -> Meter:
        from taskwarden.agents.codex.usage import CodexMeter

        return CodexMeter(self)

    def launcher(self) -> Launcher:
        from taskwarden.agents.codex.launch import CodexLauncher

        return CodexLauncher()
