"""Registering our hooks in Qwen Code's settings.json."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from taskwarden.agents.qwen_code import folders
from taskwarden.agents.sessions.setup import HookInstaller, Version
from taskwarden.config.settings import Settings
from taskwarden.messages.words import say

_FIRST = (0, 15, 0)
_LISTENS_AT = ("SessionStart", "Stop")


class QwenCodeInstaller(HookInstaller):
    command = "qwen"
    hooks_name = "settings.json"
    comments = True
    off_switch = "disableAllHooks"
    transcripts = "projects/*/chats/*.jsonl"
    events: ClassVar[Mapping[str, Version]] = {
        **dict.fromkeys(("SessionStart", "SessionEnd", "UserPromptSubmit", "Stop", "StopFailure"), _FIRST),
        **dict.fromkeys(("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest"), _FIRST),
        **dict.fromkeys(("SubagentStart", "SubagentStop", "PreCompact", "Notification"), _FIRST),
        "PostToolBatch": (0, 24, 0),
    }
    assumed = (0, 24, 0)

    def folder(self, settings: Settings) -> Path:
        return Path(folders.home(settings.env))

    def more_hooks(self, script: Path, event: str) -> list[dict[str, object]]:
        listening = self.waiting_hook(script, "listen") | {"timeout": self.timeout}
        return [listening] if event in _LISTENS_AT else []

    def install(self, settings: Settings, dry_run: bool) -> list[str]:
        note = say("a Qwen Code session that is open takes up the hooks once you open /hooks in it")
        return [*super().install(settings, dry_run), note]
