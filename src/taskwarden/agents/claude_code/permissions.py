"""The options of Claude Code that allow and forbid things."""

from taskwarden.agents.sessions.polling.rights import Rights

RIGHTS = Rights(
    lists=("--allowedTools", "--allowed-tools", "--disallowedTools", "--disallowed-tools", "--tools"),
    switches=("--restricted", "--strict-mcp-config", "--disable-slash-commands", "--no-chrome"),
    limits=("--setting-sources", "--max-turns", "--max-budget-usd"),
    opaque=("--settings", "--agent", "--plugin-dir", "--plugin-url"),
)
