"""The links that are Claude Code's own."""

from taskwarden.core.links import Link


class ClaudeCodeLink(Link):
    SOCKET = "socket"  # its inbox
