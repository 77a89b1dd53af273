"""Watching, waking, setting up and launching OpenClaw, and writing through its chats."""
