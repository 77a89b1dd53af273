"""What we say about a session."""

from taskwarden.messages.words import Words

UNTITLED = Words("Session in {folder}")
SUBAGENT = Words("Subagent ({type})")
PERMISSION = Words("Permission to use {call}")
BACKGROUND = Words("background work: {work}")
SCHEDULED = Words("a scheduled prompt")
EXIT = Words("its process to exit after the last reply")
RUNNING = Words("runs in the background")
COMPACTING = Words("compacting its context")
UNUSED = Words("The session was closed before any prompt")
CUT_OFF = Words("The session ended in the middle of a turn")
UNFINISHED = Words("The session ended before its background work did: {work}")
INTERRUPTED = Words("A person interrupted its last turn")
EMPTY = Words("Its last turn ended with an empty reply")
VANISHED = Words("It stopped without reporting a result")
UNEXPLAINED = Words("An API error ended the turn")
LEFT = Words("session {id} ended ({status}): {output}")
REFUSED = Words("It got nothing done: with nobody to ask, it was refused {call}")
NO_LOGIN = Words(
    "A resumed session has its old login variables only if this daemon saw it run. "
    "Put them in the agent's own settings, or in service.env in taskwarden's home"
)
REASON = Words("Its reason: {reason}")
SEVERAL = Words(" (one or more)")
NO_REPLY = Words("(It gave no reply.)")
DENIED = Words("The user has denied this.")
