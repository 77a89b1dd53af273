"""The exceptions that commands turn into a message."""

from taskwarden.messages.words import joined, say


class Refusal(Exception):
    """A request that cannot be met. The message says why, in words meant for the user."""


class Unknown(Refusal):
    """No task has this id."""

    def __init__(self, task_id: str) -> None:
        super().__init__(say("Task {id} not found", id=task_id))
        self.task_id = task_id


class Unfit(Refusal):
    """An answer that its question would not take, whatever else stood in the way."""


class StoreTrouble(Refusal):
    """It says nothing about the request."""


class Unavailable(StoreTrouble):
    """The store cannot be used right now (unreachable, busy or full); the same request may work later."""


class Unusable(StoreTrouble):
    """The store is damaged, or is not for this version: waiting will not help."""


class TryLater(Refusal):
    """A poller's failure, with the seconds until it wants its next call."""

    def __init__(self, why: str, pause: float) -> None:
        super().__init__(why)
        self.pause = pause


class Finished(Exception):
    """A poller's word to a `watch` that was started only for its sake: it may end."""


def described(error: BaseException) -> str:
    """With its type, unless it explains itself: a KeyError says only the key."""
    return str(error) if isinstance(error, Refusal | OSError) else f"{type(error).__name__}: {error}"


class AsRefusal:
    """Around code that may be a plugin's: whatever it raises becomes a Refusal that begins with `what`."""

    def __init__(self, what: str) -> None:
        self._what = what

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, Refusal):
            raise Refusal(joined(": ", [self._what, described(error)])) from error
