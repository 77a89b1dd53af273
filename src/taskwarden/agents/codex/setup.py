"""Registering our hooks in Codex's hooks.json, and checking that Codex trusts them."""

import re
import tomllib
from collections.abc import Mapping
from typing import ClassVar

from taskwarden.agents.installer import Check
from taskwarden.agents.payload import table
from taskwarden.agents.sessions.setup import HookInstaller, Version
from taskwarden.config.settings import Settings
from taskwarden.messages.words import Words, say
from taskwarden.system import os_errors

_TRUST = Words('start `codex` and choose "Trust all and continue" when it asks about new hooks')
_ON_BY_DEFAULT, _ASKS_FOR_TRUST = (0, 124, 0), (0, 129, 0)
_TURN_ON = Words("update Codex, or put `codex_hooks = true` under [features] in its config.toml")


class CodexInstaller(HookInstaller):
    command = "codex"
    folder_variable = "CODEX_HOME"
    hooks_name = "hooks.json"
    transcripts = "sessions/*/*/*/*.jsonl"
    events: ClassVar[Mapping[str, Version]] = {
        **dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop"), (0, 122, 0)),
        **dict.fromkeys(("PreToolUse", "PostToolUse", "PermissionRequest"), (0, 122, 0)),
        **dict.fromkeys(("SessionEnd", "SubagentStart", "SubagentStop", "PreCompact"), (0, 149, 1)),
        "Interrupt": (0, 153, 3),
    }
    assumed = (0, 153, 3)
    timeout = 3

    def install(self, settings: Settings, dry_run: bool) -> list[str]:
        lines, version = super().install(settings, dry_run), self._version(settings) or self.assumed
        if version < _ON_BY_DEFAULT:
            lines.append(
                say(
                    "this version of Codex runs no hooks unless they are turned on: {fix}", fix=_TURN_ON.say()
                )
            )
        elif version >= _ASKS_FOR_TRUST:
            lines.append(
                say(
                    "Codex skips hooks until you trust them, and `codex exec` does so in silence: {fix}",
                    fix=_TRUST.say(),
                )
            )
        return lines

    def obstacle(self, settings: Settings) -> Check | None:
        hooks, path = self.hook_file(settings), self.folder(settings) / "config.toml"
        try:
            config = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        except (OSError, ValueError) as error:
            detail = say("{path} cannot be read: {why}", path=path, why=os_errors.reason(error))
            fix = say("repair {path}", path=path)
            return Check(self.check_name, False, detail, fix)
        features, version = table(config, "features"), self._version(settings) or self.assumed
        if version < _ON_BY_DEFAULT and features.get("codex_hooks") is not True:
            return Check(self.check_name, False, say("all hooks are off in this version"), _TURN_ON.say())
        switch = "hooks" if "hooks" in features else "codex_hooks"  # its earlier name
        if features.get(switch) is False:
            detail = say("all hooks are off")
            fix = say("take features.{switch} out of {path}", switch=switch, path=path)
            return Check(self.check_name, False, detail, fix)
        if version < _ASKS_FOR_TRUST:
            return None
        states = table(table(config, "hooks"), "state")
        skipped = []
        for event, (index, _) in hooks.commands().items():
            for place in range(len(hooks.ours_for(event))):
                key = re.sub("(?<=.)([A-Z])", r"_\1", event).lower() + f":{index}:{place}"
                state = table(states, f"{hooks.path}:{key}") or table(states, f"{hooks.path.resolve()}:{key}")
                if ("trusted_hash" not in state or state.get("enabled") is False) and event not in skipped:
                    skipped.append(event)
        detail = say("not trusted yet: {names}", names=", ".join(skipped))
        return Check(self.check_name, False, detail, _TRUST.say()) if skipped else None
