"""Watching an agent that reports through a heartbeat file."""
