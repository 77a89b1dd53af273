"""The subcommands of `taskwarden team`."""
