"""The links from a task to the files that it reports through."""

from taskwarden.core.links import Link


class HeartbeatLink(Link):
    HEARTBEAT_FILE = "heartbeat_file"
    PROGRESS_FILE = "progress_file"
