"""The morning's one message: what happened, what it cost, and what needs you."""
