"""Chats: channels through which a person can also answer."""
