"""Running git, and sharing changes through it."""
