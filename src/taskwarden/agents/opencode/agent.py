"""OpenCode as an agent: what it declares, and where its parts are."""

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
    from taskwarden.warden import Warden


class OpenCode(SessionAgent):
    title = "OpenCode"
    terminal_program = "opencode"
    # They say where its settings and its sessions are.
    hook_variables = service_variables = (
        *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_DB"),
    )
    session_id_variable = "OPENCODE_SESSION_ID"  # our plugin sets it
    session_variables = (session_id_variable, "OPENCODE", "OPENCODE_PID")
    headless_entrypoint = "run"
    # Its settings may name any variable for a provider's key. The last two can hold a key, or forbid things.
    login_variables = r"AWS_\w+|\w+_KEY|\w+_(?:API|AUTH|ACCESS)_TOKEN|OPENCODE_(?:CONFIG_CONTENT|PERMISSION)"
    resumes = True
    goes_on_after_limit = True
    reports_answers = True
    queues_replies = True
    prompts_itself = True

    def hooks(self) -> Hooks:
        from taskwarden.agents.opencode.hooks import OpenCodeHooks

        return OpenCodeHooks()

    def transcripts(self, process: psutil.Process, env: Mapping[str, str]) -> Transcripts | None:
        from taskwarden.agents.opencode.following import OpenCodeTranscripts

        return OpenCodeTranscripts.of(process, env)

    def wait_for_answer(self, warden: Warden) -> None:
        from taskwarden.agents.opencode.answering import OpenCodeAnswerHook
        from taskwarden.agents.sessions.answering import hook

        hook.main(self, warden, OpenCodeAnswerHook)

    def route(self) -> Route:
        from taskwarden.agents.opencode.wake import OpenCodeRoute

        return OpenCodeRoute(self.name)

    def installer(self) -> Installer:
        from taskwarden.agents.opencode.setup import OpenCodeInstaller

        return OpenCodeInstaller(self)

    def meter(self) -> Meter:
        from taskwarden.agents.opencode.usage import OpenCodeMeter

        return OpenCodeMeter(self)

    def launcher(self) -> Launcher:
        from taskwarden.agents.opencode.launch import OpenCodeLauncher

        return OpenCodeLauncher()
