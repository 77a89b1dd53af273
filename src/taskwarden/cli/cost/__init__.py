"""The commands about what was spent, and the digest."""
