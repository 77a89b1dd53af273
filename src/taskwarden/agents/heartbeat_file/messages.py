"""How a wake-up ends for an agent that reports through files."""

from taskwarden.messages.words import Words

READ_FILE = Words("All your notes are in {file}.")
REPORT_FILE = Words("Confirm by updating {file}.")
