"""The commands, by the headings of the help."""
