"""The commands of a person who answers."""
