"""OpenCode, in its first generation: the package `opencode-ai`."""
