"""The task files: reading, changing and ordering them."""
