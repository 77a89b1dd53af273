"""Learning where the person is: from their own word, from tmux, and from the desktop's idle time."""

from collections.abc import Iterable

from taskwarden.core.questions.presence import FOREVER, Presence
from taskwarden.store import tasks
from taskwarden.store.questions import presence, rows
from taskwarden.wake.names import TmuxLink
from taskwarden.warden import Warden

_LOOK_EVERY = 5.0


def read(warden: Warden) -> Presence:
    return presence.read(warden.db)


def away(warden: Warden, seconds: float | None = None) -> Presence:
    now = warden.now()
    return _declare(warden, away_until=FOREVER if seconds is None else now + seconds, left_at=now)


def back(warden: Warden) -> Presence:
    return _declare(warden, away_until=0, left_at=0, seen_at=warden.now())


def on_the_phone(warden: Warden) -> None:
    _declare(warden, left_at=warden.now())


def _declare(warden: Warden, **fields: float) -> Presence:
    """A message that was put off for someone at the desk may be due now."""
    with warden.ledger() as ledger:
        now = presence.change(ledger.db, **fields)
        waiting = {one.task_id for one in rows.open_ones(ledger.db, warden.now()) if not one.alert}
        tasks.hasten(ledger.db, waiting, warden.now())
        ledger.sooner = bool(waiting)
    return now


def look(warden: Warden, tmux_servers: Iterable[str]) -> None:
    """Only the tmux servers that watched tasks run in are asked."""
    from taskwarden.system import idle

    now, env = warden.now(), warden.settings.env
    signs = [idle.tmux_activity(server, env) for server in set(tmux_servers) if server]
    if (seconds := idle.desktop_idle(env)) is not None:
        signs.append(now - seconds)
    if (at := min(max(signs, default=0), now)) > read(warden).seen_at + 1:
        with warden.ledger() as ledger:
            presence.saw(ledger.db, at, now)


def poll(warden: Warden) -> float | None:
    """It looks only while a message is being put off."""
    if warden.settings.policy.delay_is_set:
        return None
    asking = (warden.find(task_id) for task_id in rows.asking_tasks(warden.db, warden.host))
    untold = [task for task in asking if task and any(one[2] for one in task.questions.values())]
    if not untold:
        return None
    look(warden, [task.links.get(TmuxLink.SERVER, "") for task in untold])
    return _LOOK_EVERY
