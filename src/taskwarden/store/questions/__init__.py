"""Questions, the chat messages that carry them, and where the person is."""
