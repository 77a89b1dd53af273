"""What each `taskwarden team` command does."""
