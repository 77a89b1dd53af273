"""The home folder, for those who cannot wait for the settings to be read."""

import os


def home_folder() -> str:
    return os.path.expanduser(os.environ.get("TASKWARDEN_HOME") or "~/.taskwarden")
