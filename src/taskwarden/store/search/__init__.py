"""Searching past tasks: by their words, by a similar goal and by their cause of failure."""
