"""The names of a task's links: short texts that say where it came from and how its agent is reached."""

from collections.abc import Mapping
from enum import StrEnum


class Link(StrEnum):
    """Whoever keeps links of their own derives from this to name them. The values are stored."""


Links = Mapping[Link, str]


class TaskLink(Link):
    """Those that the rules, or several packages, go by. For a yes-or-no link, any text is yes."""

    # Where its news and files go.
    DEFAULT_USER = "default_user"
    FALLBACK_USER = "fallback_user"
    WORKSPACE = "workspace"
    SIGNAL_DIR = "signal_dir"
    TRACE_DIR = "trace_dir"
    # The command that `run` started.
    CHILD_PID = "child_pid"
    CHILD_STARTED = "child_started"
    # The session whose hooks report to it.
    PROGRAM = "program"  # its agent's name in the registry
    SESSION_ID = "session_id"
    SESSION_PID = "session_pid"
    ENTRYPOINT = "entrypoint"  # how the agent was started; "cli" is a person's terminal
    OVER_BUDGET = "over_budget"  # why its agent is being kept from going on
    # An attempt at a team's task.
    TEAM_TASK = "team_task"
    TEAM_BUDGET = "team_budget"  # what its file said when it began
    # How it can be woken, as its agent declares.
    WOKEN_BY = "woken_by"  # the route to its agent, where that is no session with hooks
    RESUMED_BY = "resumed_by"  # the route that starts the session again once its process is gone
    GOES_ON_AFTER_LIMIT = "goes_on_after_limit"  # the agent continues by itself when a usage limit resets
    RESET_MARGIN = "reset_margin"  # the seconds by which a reset may come later than the agent says


# What a child takes over from its parent.
INHERITED = (
    TaskLink.DEFAULT_USER,
    TaskLink.FALLBACK_USER,
    TaskLink.WORKSPACE,
    TaskLink.SIGNAL_DIR,
    TaskLink.TRACE_DIR,
)
