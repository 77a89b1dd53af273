"""An alert on its way through one channel: what an outbox row in a channel's lane holds."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from taskwarden.core.effects import PEOPLE, Alert
from taskwarden.store.outbox import Row
from taskwarden.text.recipients import Recipient


class Delivery(NamedTuple):
    alert: Alert
    to: Recipient | None = None
    # The id of the row that was addressed. All deliveries of one alert share it.
    origin: str = ""
    # A fallback: whom or what it should have reached.
    meant_for: str = ""
    # A recovery that also stands for its stall, which was never sent.
    folded: bool = False
    # The service refused the full text.
    minimal: bool = False

    def dump(self) -> dict[str, Any]:
        return self._asdict() | {"alert": self.alert._asdict()}


def delivery_of(row: Row) -> Delivery | None:
    """What a row carries, or None if it is damaged."""
    # A `people` row holds a bare alert; after a retry its target is the row that it stands for.
    payload: Any = (
        {"alert": row.payload, "origin": row.target or row.id} if row.lane == PEOPLE else row.payload
    )
    try:
        alert, to = Alert(**payload["alert"]), payload.get("to")
        alert = alert._replace(elapsed=alert.elapsed if math.isfinite(alert.elapsed) else 0)
        delivery = Delivery(**{**payload, "alert": alert, "to": to and Recipient(*to)})
    except (TypeError, KeyError):
        return None
    texts = (value for name, value in alert._asdict().items() if Alert.__annotations__[name] is str)
    return (
        delivery
        if all(isinstance(text, str) for text in texts) and isinstance(alert.extra, Mapping)
        else None
    )
