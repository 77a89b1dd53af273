"""Qwen Code as an agent: what it declares, and where its parts are."""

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


class QwenCode(SessionAgent):
    title = "Qwen Code"
    task_prefix = terminal_program = "qwen"
    coloured_hints = attaches_inside_words = True
    hook_variables = service_variables = ("QWEN_HOME", "QWEN_RUNTIME_DIR")
    session_id_variable = "QWEN_CODE_SESSION_ID"
    session_variables = (
        *(session_id_variable, "QWEN_CODE", "QWEN_CODE_AGENT_ID", "QWEN_CODE_PROMPT_ID", "QWEN_CODE_MODEL"),
        *("QWEN_CODE_MESSAGING_SOCKET", "QWEN_CODE_MESSAGING_TOKEN", "QWEN_CODE_PROJECT_DIR"),
        *("QWEN_CODE_NO_RELAUNCH", "QWEN_CODE_LAUNCHER_PID", "QWEN_CODE_PRIVATE_RELAUNCH_ENV_PROVENANCE"),
    )
    headless_entrypoint = "headless"
    # Its settings may name any variable for a provider's key.
    login_variables = r"(?:OPENAI|ANTHROPIC|GEMINI|GOOGLE|DASHSCOPE)_\w+|\w+_KEY|QWEN_(?:MODEL|SANDBOX\w*)"
    resumes = True
    reports_batches = True
    prompts_itself = True

    def hooks(self) -> Hooks:
        from taskwarden.agents.qwen_code.hooks import QwenCodeHooks

        return QwenCodeHooks()

    def transcripts(self, process: psutil.Process, env: Mapping[str, str]) -> Transcripts | None:
        from taskwarden.agents.qwen_code.following import QwenCodeTranscripts

        return QwenCodeTranscripts.of(process, env)

    def wait_for_answer(self, warden: Warden) -> None:
        from taskwarden.agents.qwen_code.answering import QwenCodeAnswerHook
        from taskwarden.agents.sessions.answering import hook

        hook.main(self, warden, QwenCodeAnswerHook)

    def listen(self, home: str) -> None:
        from taskwarden.agents.qwen_code import waiting_hook

        waiting_hook.main(home)

    def route(self) -> Route:
        from taskwarden.agents.qwen_code.wake import QwenCodeRoute

        return QwenCodeRoute(self.name)

    def installer(self) -> Installer:
        from taskwarden.agents.qwen_code.setup import QwenCodeInstaller

        return QwenCodeInstaller(self)

    def meter(self) -> Meter:
        from taskwarden.agents.qwen_code.usage import QwenCodeMeter

        return QwenCodeMeter(self)

    def launcher(self) -> Launcher:
        from taskwarden.agents.qwen_code.launch import QwenCodeLauncher

        return QwenCodeLauncher()
