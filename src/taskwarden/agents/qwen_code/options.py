"""The options of Qwen Code that allow and forbid things, or choose its model."""

from taskwarden.agents.sessions.polling.rights import Rights

RIGHTS = Rights(
    lists=("--allowed-tools", "--exclude-tools", "--core-tools", "--allowed-mcp-server-names"),
    switches=("--sandbox", "-s", "--safe-mode", "--bare"),
    limits=(
        *("--model", "-m", "--auth-type", "--max-session-turns", "--max-wall-time", "--max-tool-calls"),
        "--max-subagent-depth",
    ),
    opaque=("--sandbox-image", "--system-prompt", "--openai-base-url"),
)
