"""What we say about our own trouble."""

from taskwarden.messages.words import Words

STORE = Words("The store cannot be used. Until it is back, some alerts may be late")
DISK_FULL = Words("The disk that holds {home} is full. Reports cannot be kept until you free some space")
NO_INODES = Words(
    "The disk that holds {home} has no inodes left. Reports cannot be kept until you delete some files"
)
HOME_GONE = Words(
    "The folder {home} is gone, with the settings and hooks in it. From now on only the end of a running "
    "task's process can be told. Put the folder back, or run `taskwarden setup`"
)
PACKAGE = Words(
    "taskwarden's own files are gone or broken, so agents' reports may not be read. Install it again"
)
STUCK = Words("The daemon is stuck, or keeps failing")
SETTINGS = Words(
    "There is a mistake in the settings. Watching goes on with those that are valid, and the last good ones"
)
REPLACED = Words(
    "The store was deleted or replaced. Watching goes on in the new one, with {count} running task(s)"
)
FROZEN = Words("The daemon (pid {pid}) was frozen, so alerts may be late. A new one has taken its place")
MENDED_TITLE = Words("taskwarden has mended itself")
OVER_TITLE = Words("taskwarden works again")
OUTAGE_OVER = Words("Its trouble is over, and tasks are watched as usual")
SETTINGS_OVER = Words("The settings are right again, and are in use")
NOTHING_TO_DO = Words("Nothing to do.")
