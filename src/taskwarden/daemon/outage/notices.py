"""One alert when some trouble of ours begins, and one when it is over, straight from memory."""

import os
import time
from _thread import start_new_thread
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from taskwarden.config.salvage import keep_as_good
from taskwarden.config.settings import Settings
from taskwarden.core.effects import OWN_ID, PEOPLE, Alert
from taskwarden.core.links import TaskLink
from taskwarden.core.states import AlertType
from taskwarden.core.task import Task
from taskwarden.daemon.outage import marks
from taskwarden.messages import watcher as messages
from taskwarden.messages.words import Words, worded
from taskwarden.system.daemon_contact import BAD_SETTINGS, OUTAGE
from taskwarden.text.secrets import mask

if TYPE_CHECKING:
    from taskwarden.daemon.outage.memory import MemoryWarden

# Trouble that is over sooner, as a restart of the database is, is not worth a message.
GRACE = 8.0
_OVER = {OUTAGE: messages.OUTAGE_OVER, BAD_SETTINGS: messages.SETTINGS_OVER}


class Trouble(NamedTuple):
    words: Words
    cause: str = ""
    type: AlertType = AlertType.WATCHER


class Notices:
    """`some_task` is asked whom to tell where the settings name nobody."""

    def __init__(
        self,
        settings: Settings,
        clock: Callable[[], float],
        some_task: Callable[[], Task | None] = lambda: None,
    ) -> None:
        self.settings, self._clock, self._some_task = settings, clock, some_task
        self._memory: MemoryWarden | None = None
        self._open: dict[str, str] = {}  # by mark, what it says
        self._unmarked: set[str] = set()  # no file could be made for these
        self._untold: dict[str, float] = {}  # the marks that we made, with the time of their alert
        self._mistake = ""
        self.pending = False

    def is_open(self, mark: str) -> bool:
        return mark in self._open

    def check_settings(self, mistake: str = "") -> None:
        self._mistake = mistake or self.settings.mistake
        if not self._mistake:
            keep_as_good(self.settings)
            self.end(BAD_SETTINGS)
        self.tell_of_mistake()

    def tell_of_mistake(self) -> None:
        if self._mistake:
            self.begin(BAD_SETTINGS, Trouble(messages.SETTINGS, self._mistake))

    def begin(self, mark: str, trouble: Trouble) -> None:
        """Other trouble under the same mark is news. Another cause for the same outage is not."""
        said = trouble.words.say(home=self.settings.home) if mark == OUTAGE else trouble.cause
        text = mask(worded(said, "en"))  # whoever else finds the same trouble may have another language
        if self._open.get(mark) == text:
            return
        if (claim := marks.claim(self._path(mark), text)) == "theirs":  # who may yet die: ask again
            return
        self._open[mark] = text
        if claim == "no file":
            self._unmarked.add(mark)
        if claim != "told":
            alert = self._alert(trouble, home=self.settings.home)
            self._untold[mark] = alert.at
            self.send([alert])

    def _path(self, mark: str) -> str:
        return os.path.join(self.settings.home, mark)

    def end(self, mark: str) -> None:
        self._open.pop(mark, None)
        self._untold.pop(mark, None)
        if marks.remove(self._path(mark)) or mark in self._unmarked:
            self._unmarked.discard(mark)
            self.say_mended(_OVER[mark], messages.OVER_TITLE)

    def say_mended(self, words: Words, title: Words = messages.MENDED_TITLE, **values: object) -> None:
        alert = self._alert(Trouble(words), **values)
        good = {"title": title.say(), "advice": messages.NOTHING_TO_DO.say()}
        self.send([alert._replace(extra={**alert.extra, **good, "tone": "good"})])

    def _alert(self, trouble: Trouble, **values: object) -> Alert:
        text, task = trouble.words.say(**values), self._some_task()
        links: Mapping[str, str] = {str(key): link for key, link in task.links.items()} if task else {}
        guess = task and (task.notify_user or links.get(TaskLink.FALLBACK_USER))
        return Alert(
            trouble.type,
            OWN_ID,
            os.uname().nodename,
            "",
            self._clock(),
            detail=trouble.cause or text,
            default_user=links.get(TaskLink.DEFAULT_USER, ""),
            extra={"text": text, "last_user": guess or "", "last_requester": task.requester if task else ""},
        )

    def send(self, alerts: Sequence[Alert]) -> None:
        from taskwarden.daemon.outage.memory import MemoryWarden

        self._memory = memory = self._memory or MemoryWarden(self.settings, self._clock)
        with memory.ledger() as ledger:
            for alert in alerts:
                ledger.announce(alert, lanes=[PEOPLE])
            start, self.pending = not self.pending, True
        if start:
            start_new_thread(self._deliver, (memory,))

    def _deliver(self, memory: "MemoryWarden") -> None:
        going = True
        while going:
            with memory.ledger():  # so that `send` cannot come between the look and its verdict
                memory.settings = self.settings
                going = memory.deliver()
                self._renew_marks(settled=not going)
                self.pending = going
            time.sleep(0.05 if memory.workers.busy or not going else 0.2)

    def _renew_marks(self, *, settled: bool) -> None:
        delivered = {alert.at for alert in self._delivered()}
        for mark, at in list(self._untold.items()):
            marks.renew(self._path(mark), told=at in delivered)
            if at in delivered or settled:
                self._untold.pop(mark, None)

    def _delivered(self) -> list[Alert]:
        return [delivery.alert for _, delivery in self._memory.delivered()] if self._memory else []

    def flush(self, limit: float) -> list[Alert]:
        """Wait while there is hope of a quick delivery. Returns all that has been delivered so far."""
        if self._memory and self.pending:
            self._memory.flush(limit)
            self._renew_marks(settled=False)
        return self._delivered()
