"""Watching, waking, setting up and launching Codex."""
