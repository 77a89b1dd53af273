"""Taking a person's answer, from a terminal, the dashboard or a chat, and getting it to the agent."""
