"""`setup claude-code`."""

from taskwarden.agents.claude_code import waiting_hook
from taskwarden.agents.installer import Check
from taskwarden.agents.sessions.setup import HookInstaller
from taskwarden.warden import Warden

AGENT = HookInstaller(
    name="claude-code",
    title="Claude Code",
    command="claude",
    folder_variable="CLAUDE_CONFIG_DIR",
    hooks_name="settings.json",
    transcripts="projects/*/*.jsonl",
    events={
        **dict.fromkeys(("SessionStart", "SessionEnd", "UserPromptSubmit", "Stop"), (1, 0, 85)),
        **dict.fromkeys(
            ("PreToolUse", "PostToolUse", "PreCompact", "Notification", "SubagentStop"), (1, 0, 85)
        ),
        **dict.fromkeys(("SubagentStart", "PermissionRequest"), (2, 0, 45)),
        **dict.fromkeys(("PostToolUseFailure", "Elicitation", "ElicitationResult"), (2, 1, 76)),
        "StopFailure": (2, 1, 78),
        "PostToolBatch": (2, 1, 145),
        "Interrupt": (2, 1, 358),
    },
    assumed=(2, 1, 145),
    timeout=10,
    waits_after=waiting_hook.EVENTS,
)
found, install, remove = AGENT.found, AGENT.install, AGENT.remove


def checks(warden: Warden) -> list[Check]:
    hooks = AGENT.hook_file(warden.settings)
    obstacle = None
    if hooks.document.get("disableAllHooks"):
        obstacle = Check(
            "claude-code hooks", False, "all hooks are off", f"take disableAllHooks out of {hooks.path}"
        )
    return AGENT.checks(warden, obstacle)
