"""Watching, waking, setting up and launching Claude Code."""
