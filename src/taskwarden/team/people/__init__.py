"""Telling people about a team's tasks, and asking them."""
