"""Turning changes of the heartbeat and progress files into events, and writing `renewed` back."""

import os
import stat
from collections.abc import Callable, Mapping
from contextlib import suppress
from shutil import which
from typing import Any, Literal, TypedDict, TypeVar

from taskwarden.agents.heartbeat_file import handed_files, parsing
from taskwarden.agents.heartbeat_file.names import HeartbeatLink
from taskwarden.agents.heartbeat_file.parsing import Declared
from taskwarden.config.wake import WakeSettings
from taskwarden.core.effects import Alert
from taskwarden.core.errors import Finished, Refusal, Unavailable
from taskwarden.core.events import Amend, Open, Reopen
from taskwarden.core.links import Link
from taskwarden.core.states import FINAL, AlertType
from taskwarden.core.task import Task
from taskwarden.core.wake import notes
from taskwarden.core.wake.attempt import wake_state
from taskwarden.core.wake.schedule import Heartbeat, WakeOptions
from taskwarden.messages.words import joined, say, worded
from taskwarden.store.ledger import Ledger
from taskwarden.store.memos import Memo
from taskwarden.system.files import write_atomic
from taskwarden.system.logger import log
from taskwarden.text.clean import line
from taskwarden.text.fingerprint import fingerprint
from taskwarden.text.secrets import mask
from taskwarden.wake import routing
from taskwarden.warden import Warden

T = TypeVar("T")

# A file that is still not JSON after this long is not being written: it is wrong.
_WRITING = 5.0
_LOOK_EVERY = 0.5


class _FileMemory(TypedDict, total=False):
    """What was last seen of one file. The texts are fingerprints."""

    seen: str
    via: str
    route: str
    complaint: str | None
    changed: bool
    written_at: float
    wake_at: float
    max_wake_at: float


def poll(warden: Warden, handed: Mapping[str, str]) -> float:
    for heartbeat, progress in handed.items():
        if FileReader(warden, heartbeat, progress).both():
            handed_files.drop(warden, heartbeat)
    options = warden.settings.section(WakeSettings)
    done = options.heartbeat_file and FileReader(warden, options.heartbeat_file, options.progress_file).both()
    # A daemon that has the file from config.toml serves other tasks too, and waits for the next run.
    if done and "heartbeat_file" in warden.settings.flags.get("wake", ()):
        raise Finished
    return _LOOK_EVERY


def renew(ledger: Ledger, task: Task) -> None:
    """Write `renewed` into the file of a task that was woken, unless its agent has written since."""
    path = task.links[HeartbeatLink.HEARTBEAT_FILE]
    memo, target = _memo(ledger, path), os.path.realpath(path)
    memory, draft = ledger.recall(memo) or {}, f"{target}.{os.getpid()}.renewed"
    try:
        document = parsing.load(path)
        if not document or fingerprint(document.fields) != memory.get("seen"):
            return
        data = parsing.renewed(document.fields)
        # Synced first and compared last, so that there is next to no time in which to lose a heartbeat.
        write_atomic(draft, data, mode=stat.S_IMODE(document.info.st_mode))
        if (fresh := parsing.load(path)) and fresh.raw == document.raw:
            os.replace(draft, target)
            ledger.remember(memo, memory | {"seen": fingerprint(parsing.parse(data))})
    except Unavailable:
        raise
    except (Refusal, OSError) as error:
        log().warning(say("{path} was not marked as renewed: {error}", path=path, error=error))
    finally:
        with suppress(OSError):
            os.unlink(draft)


def _memo(ledger: Ledger, path: str) -> Memo[_FileMemory]:
    return Memo(f"heartbeat file:{ledger.host}:{path}")


class FileReader:
    """One look at the files. What was last seen of each is in the store, so a restart repeats nothing."""

    def __init__(self, warden: Warden, heartbeat: str, progress: str) -> None:
        settings = warden.settings
        options = settings.section(WakeSettings)
        self.warden, self.options, self.now = warden, options, warden.now()
        self.heartbeat = settings.path(heartbeat, settings.home)
        self.progress = progress and settings.path(progress, settings.home)
        name = line(os.path.splitext(os.path.basename(self.heartbeat))[0].replace("\\", "-"), 100)
        self.task_id = f"{name}-{fingerprint(warden.host + self.heartbeat)}"

    def both(self) -> bool:
        """Returns whether the heartbeat says done."""
        declared = self._take(self.heartbeat, parsing.declared, self._beat)
        if self.progress and (task := self.warden.find(self.task_id)) and task.status not in FINAL:
            self._take(self.progress, parsing.notes, self._note)
        return declared is not None and declared.status == "done"

    def _take(
        self,
        path: str,
        read: Callable[[dict[str, Any]], T],
        apply: Callable[[Ledger, T, _FileMemory], None],
    ) -> T | None:
        """Read a file, and apply it if it has changed. `apply` may add to what is remembered of it."""
        reader = self.warden.reader
        memo = _memo(reader, path)
        known = reader.recall(memo) or {}
        try:
            if not (document := parsing.load(path)):
                return None
            value = read(document.fields)
            if (fingerprint(document.fields), self.options.via, None) != (
                known.get("seen"),
                known.get("via"),
                known.get("complaint"),
            ):
                with self.warden.ledger() as ledger:
                    memory = ledger.recall(memo) or {}
                    # Read again: `renew` may have come between, and its writing is no sign of life.
                    if not (document := parsing.load(path)):
                        return None
                    value, seen = read(document.fields), fingerprint(document.fields)
                    memory |= {"changed": seen != memory.get("seen"), "written_at": document.info.st_mtime}
                    apply(ledger, value, memory)
                    ledger.remember(memo, memory | {"seen": seen, "via": self.options.via, "complaint": None})
        except Unavailable:
            raise
        except Refusal as error:
            self._complain(path, memo, error, known.get("complaint"))
            return None
        return value

    def _complain(self, path: str, memo: Memo[_FileMemory], error: Refusal, earlier: str | None) -> None:
        """The agent believes that it will be woken, so a person must hear that it will not."""
        with suppress(OSError):
            if isinstance(error, parsing.HalfWritten) and abs(self.now - os.stat(path).st_mtime) < _WRITING:
                return
        text = joined(": ", [path, str(error)])
        if (complaint := fingerprint(worded(text, "en"))) == earlier:
            return
        log().warning("%s", mask(text))
        with self.warden.ledger() as ledger:
            ledger.remember(memo, (ledger.recall(memo) or {}) | {"complaint": complaint})
            ledger.announce(
                Alert(AlertType.WAKE_FAILED, self.task_id, self.heartbeat, "claude", self.now, detail=text)
            )

    def _beat(self, ledger: Ledger, declared: Declared, memory: _FileMemory) -> None:
        via, task = self._route(declared), ledger.get(self.task_id)
        over = not task or task.status in FINAL
        if over and (declared.status == "done" or not memory["changed"]):
            return
        task = self._open(ledger, task, declared)
        if over or fingerprint(via) != memory.get("route"):
            ledger.apply(WakeOptions(task.id, self.now, via))
            memory["route"] = fingerprint(via)
        if memory["changed"]:
            ledger.apply(self._heartbeat(task, declared, memory))

    def _route(self, declared: Declared) -> str:
        via = self.options.via or declared.via
        if declared.tab and not via:
            via = "safari" if which("osascript", path=self.warden.settings.env.get("PATH")) else "chrome"
        return routing.spelled(
            self.warden.settings, f"{via}:{declared.tab}" if via.lower() in ("safari", "chrome") else via
        )

    def _open(self, ledger: Ledger, task: Task | None, declared: Declared) -> Task:
        settings = ledger.settings
        links: dict[Link, str] = {HeartbeatLink.HEARTBEAT_FILE: self.heartbeat}
        if self.progress:
            links[HeartbeatLink.PROGRESS_FILE] = self.progress
        if not task:
            # Such an agent writes when its status changes, not at every step: its silence is no stall.
            patience = None if settings.general.stale_threshold else settings.general.wait_limit
            links |= settings.task_links()
            goal = declared.tab or self.heartbeat
            return ledger.apply(
                Open(self.task_id, self.now, goal, "claude", links=links, stale_after=patience)
            )
        if task.status in FINAL:
            ledger.apply(Reopen(task.id, self.now))
        return ledger.apply(Amend(task.id, self.now, links=links))

    def _heartbeat(self, task: Task, declared: Declared, memory: _FileMemory) -> Heartbeat:
        """Agents change one field and leave the rest, so a time that has had its turn is spent."""
        alarm = wake_state(task)

        def fresh(name: Literal["wake_at", "max_wake_at"]) -> float:
            at: float = getattr(declared, name)
            spent = at == memory.get(name) and at <= self.now and at != getattr(alarm, name)
            memory[name] = at
            return 0 if spent else at

        waiting = declared.status == "waiting"
        wake_at, idle_after = fresh("wake_at") if waiting else 0, None
        if waiting and not wake_at:
            timeout = self.options.idle_timeout if declared.timeout is None else declared.timeout
            idle_after = max(0, min(declared.ts or memory["written_at"], self.now) + timeout - self.now)
        message = None if declared.status in ("paused", "done") else declared.renewal_msg
        return Heartbeat(
            task.id,
            self.now,
            declared.status,
            wake_at or None,
            idle_after,
            fresh("max_wake_at"),
            message=message,
        )

    def _note(self, ledger: Ledger, found: dict[str, Any], memory: _FileMemory) -> None:
        if memory["changed"]:
            ledger.apply(notes.checked(self.task_id, self.now, found))
            ledger.apply(Amend(self.task_id, self.now, goal=found["task"] or None))
