"""The exceptions that commands turn into a message."""


class Refusal(Exception):
    """A request that cannot be met. The message says why, in words meant for the user."""


class Unknown(Refusal):
    """No task has this id."""

    def __init__(self, task_id: str) -> None:
        super().__init__(f"Task {task_id} not found")


class Unavailable(Refusal):
    """The store cannot be used right now (unreachable, busy or full); the same request may work later."""


class Finished(Exception):
    """A poller's word to a `watch` that was started only for its sake: it may end."""
