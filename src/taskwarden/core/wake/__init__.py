"""The rules for waking an agent."""
