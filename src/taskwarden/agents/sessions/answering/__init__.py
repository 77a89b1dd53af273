"""Answering a session's dialog through its hook."""
