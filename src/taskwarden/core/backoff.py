"""How long to wait before trying again."""


def backoff(attempt: int, *, first: float = 1, most: float = float("inf")) -> float:
    """The pause after this attempt, counted from 1: `first` seconds, then twice as long each time."""
    return min(first * 2.0 ** min(attempt - 1, 20), most)
