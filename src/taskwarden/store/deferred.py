"""Our own events, spooled while the store could not be used."""

from taskwarden.core.errors import Refusal, StoreTrouble
from taskwarden.core.events import KINDS, End, Event, Open
from taskwarden.core.result import own_trouble
from taskwarden.core.states import BAD_ENDINGS, AlertType
from taskwarden.core.wake import schedule as schedule  # its events are among the KINDS
from taskwarden.messages import tasks as messages
from taskwarden.store.ledger import Ledger
from taskwarden.store.spool import SpoolEntry
from taskwarden.store.sql import sentences


def encode(event: Event, *, repeated: bool = False) -> str:
    return sentences.dumps(
        {"kind": event.kind, **vars(event.cleaned()), **({"repeated": True} if repeated else {})}
    )


def read(entry: SpoolEntry, ledger: Ledger) -> None:
    fields = sentences.loads(entry.data)
    repeated = fields.pop("repeated", False)
    event = KINDS[fields.pop("kind")](**fields)
    # Nobody could check the parent at the time, and losing the whole task over it would be worse.
    if isinstance(event, Open) and event.parent_id and not ledger.get(event.parent_id):
        event.parent_id = None
    try:
        ledger.apply(event, repeated=repeated)
    except StoreTrouble:
        raise
    except Refusal as error:
        # Its sender was told that all is well, and has gone. A task or a failure must not vanish like that.
        if isinstance(event, Open):
            about = event.goal
        elif isinstance(event, End) and event.status in BAD_ENDINGS:
            about = event.output
        else:
            raise
        text = messages.REPORT_REFUSED.say(why=error)
        ledger.announce(own_trouble(AlertType.REPORT_REFUSED, event.task_id, about, event.at, text))
