"""Turning OpenClaw's subagents, ACP runs and background commands into tasks."""
