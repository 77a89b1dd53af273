"""Where new spend and new quotas become known. Both are called inside the transaction that stores them."""

from collections.abc import Set

from taskwarden.store.ledger import Ledger


def spent(ledger: Ledger, task_ids: Set[str]) -> None:
    """These tasks' own totals have changed, as `totals` shows already. Their ancestors are not listed.

    An id need not be a task's, since a session that nobody reported has none. The spend may be old: a first
    intake and a change of prices come here too.
    """


def quota_reported(ledger: Ledger, agent: str) -> None:
    """`quotas.current` has news of this agent."""
