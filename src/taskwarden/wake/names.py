"""The links that waking keeps on a task."""

from taskwarden.core.links import Link


class WakeLink(Link):
    # A task that an agent opened under a name of its own is woken through its session's task.
    SESSION_TASK = "session_task"
    # Marks the tasks that wait for a process, so that one indexed query finds them.
    AWAITS_PROCESS = "awaits_process"


class TmuxLink(Link):
    """The pane that a task's agent runs in. Hooks record it, and the tmux route types there."""

    SERVER = "tmux"
    FOLDER = "tmux_dir"
    PANE = "tmux_pane"
