"""Hearing from chats, and acting on what paired people say there."""
