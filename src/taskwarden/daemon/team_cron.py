"""Starting team rounds and broadcasts on their cron expressions, each as a process of its own."""

import contextlib
import json
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from typing import NotRequired, TypedDict

from taskwarden.config.checkouts import known_checkouts, notes_on
from taskwarden.config.team import TeamSettings
from taskwarden.daemon import team_requests
from taskwarden.store.memos import Memo
from taskwarden.system.logger import log
from taskwarden.warden import Warden

_LOOK_AGAIN = 30.0
_WHILE_RUNNING = 1.0
_ROUND, _BROADCAST = ("run", "--scheduled"), ("broadcast",)
# By checkout: the command that is running there, and the file that takes its output.
_children: dict[Path, tuple[subprocess.Popen[bytes], Path]] = {}


class _LastStart(TypedDict):
    at: float
    resume: NotRequired[float]  # when the rate limit that ended it lifts


def poll(warden: Warden) -> float | None:
    """A time that was missed, in sleep or downtime, is made up once. One checkout runs at a time."""
    rules = warden.settings.section(TeamSettings)
    schedules = {_ROUND: rules.schedule, _BROADCAST: rules.broadcast_schedule}
    if not any(schedules.values()):
        return None
    _reap(warden)
    pause = _LOOK_AGAIN
    for root in known_checkouts(warden.settings):
        for command, expression in schedules.items():
            if expression and not _children:
                pause = min(pause, _start_if_due(warden, root, command, expression))
    return _WHILE_RUNNING if _children else pause


def _start_if_due(warden: Warden, root: Path, command: tuple[str, ...], expression: str) -> float:
    from cronsim import CronSim

    now, memo = warden.now(), _memo(warden, root, command)
    with warden.ledger() as ledger:
        if not (last := ledger.recall(memo)) or last["at"] > now:
            last = _LastStart(at=now)
            ledger.remember(memo, last)
        zone = warden.settings.zone
        # Without a zone, a naive time follows the machine's own daylight saving.
        since = datetime.fromtimestamp(last["at"], zone)
        fires = next(CronSim(expression, since), datetime(2999, 1, 1, tzinfo=UTC)).timestamp()
        due: float = min(fires, last.get("resume", fires))
        if due > now:
            return due - now
        ledger.remember(memo, _LastStart(at=now))
    _children[root] = team_requests.start(warden.settings, root, command)
    return 0


def _reap(warden: Warden) -> None:
    for root, (child, output) in list(_children.items()):
        if child.poll() is None:
            continue
        del _children[root]
        last = output.read_text(errors="replace").strip().rpartition("\n")[2]
        if child.returncode:
            log().warning("The team in %s: %s (exit %s, see %s)", root, last[:300], child.returncode, output)
        # A round that a rate limit ended goes on at the reset, not at the next scheduled time.
        with contextlib.suppress(ValueError, KeyError, TypeError), warden.ledger() as ledger:
            resume = datetime.fromisoformat(json.loads(last)["paused_until"]).timestamp() + 1
            memo = _memo(warden, root, _ROUND)
            if started := ledger.recall(memo):
                ledger.remember(memo, _LastStart(at=started["at"], resume=resume))


def _memo(warden: Warden, root: Path, command: tuple[str, ...]) -> Memo[_LastStart]:
    return Memo(f"team:schedule:{warden.host}:{notes_on(warden.settings, root).name}:{command[0]}")
