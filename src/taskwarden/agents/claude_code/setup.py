"""Registering our hooks in Claude Code's settings.json."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from taskwarden.agents.claude_code import waiting_hook
from taskwarden.agents.sessions.setup import HookInstaller, Version


class ClaudeCodeInstaller(HookInstaller):
    command = "claude"
    folder_variable = "CLAUDE_CONFIG_DIR"
    hooks_name = "settings.json"
    off_switch = "disableAllHooks"
    transcripts = "projects/*/*.jsonl"
    events: ClassVar[Mapping[str, Version]] = {
        **dict.fromkeys(("SessionStart", "SessionEnd", "UserPromptSubmit", "Stop"), (1, 0, 85)),
        **dict.fromkeys(
            ("PreToolUse", "PostToolUse", "PreCompact", "Notification", "SubagentStop"), (1, 0, 85)
        ),
        **dict.fromkeys(("SubagentStart", "PermissionRequest"), (2, 0, 45)),
        **dict.fromkeys(("PostToolUseFailure", "Elicitation", "ElicitationResult"), (2, 1, 76)),
        "StopFailure": (2, 1, 78),
        "PostToolBatch": (2, 1, 145),
        "Interrupt": (2, 1, 358),
    }
    assumed = (2, 1, 145)

    def more_hooks(self, script: Path, event: str) -> list[dict[str, object]]:
        return [waiting_hook.hook(str(script))] if event in waiting_hook.EVENTS else []
