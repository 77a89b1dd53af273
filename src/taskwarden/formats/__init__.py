"""The JSON and files that other programs read and write: replies, signals and trace folders."""
