"""What has been heard and acknowledged, kept as files until it has been acted on.

OpenClaw's plugin writes here too.
"""

import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from taskwarden.answers.chat import acting
from taskwarden.core.errors import StoreTrouble, described
from taskwarden.messages import answers as messages
from taskwarden.messages.words import say, worded
from taskwarden.notify.addressing import Addresser
from taskwarden.notify.channel import Delayed
from taskwarden.notify.chat import pairing
from taskwarden.notify.chat.base import Heard
from taskwarden.notify.escape import escape
from taskwarden.notify.message import Message
from taskwarden.notify.trying import attempt
from taskwarden.store import memos, spool
from taskwarden.store.memos import Memo
from taskwarden.store.outbox import new_id
from taskwarden.system import daemon_contact
from taskwarden.system.logger import log, log_failure
from taskwarden.text.recipients import Recipient
from taskwarden.text.secrets import mask
from taskwarden.warden import Warden

_DONE = Memo[dict[str, float]]("chat:heard")
# The last time at which a service tries again.
_REMEMBERED = 8 * 3600
_AT_ONCE = 16


def folder(home: str) -> str:
    return os.path.join(home, "inbox")


class Inbox:
    """Each is acted on in a thread of its own: a reply that takes seconds to type must hold up no press."""

    def __init__(self, warden: Callable[[], Warden]) -> None:
        self._warden, self._lock = warden, threading.Lock()
        self._busy: set[str] = set()
        self._complaint = ""

    def keep(self, heard: Heard) -> None:
        """What a stranger sends is not even stored."""
        home, now = self._warden().settings.home, self._warden().now()
        if pairing.find(home, heard.service, heard.sender) or pairing.accepts(
            home, acting.code_in(heard), now
        ):
            spool.write(folder(home), "chat", json.dumps(heard._asdict()), now)
            self.work()
        else:
            log().info("Ignored %s:%s, who is not paired", heard.service, ascii(heard.sender))

    def work(self) -> bool:
        """Returns whether anything is waiting."""
        place = folder(self._warden().settings.home)
        with self._lock:
            waiting = spool.oldest_first(place, spool.waiting(place))
            for mtime_ns, name in waiting:
                heard = _load(place, mtime_ns, name)
                if heard and _key(heard) not in self._busy and len(self._busy) < _AT_ONCE:
                    self._busy.add(_key(heard))
                    threading.Thread(
                        target=self._see_to, args=(heard, f"{place}/{name}"), daemon=True
                    ).start()
        return bool(waiting or self._busy)

    def _see_to(self, heard: Heard, path: str) -> None:
        warden = self._warden()
        try:
            said = _once(warden, heard)
            _delete(path)
            daemon_contact.send(warden.settings.home)
            if said:
                _tell(warden, heard, said)
        except StoreTrouble as error:  # the file stays, and is tried again
            if self._complaint != str(error):
                self._complaint = str(error)
                log_failure(say("A chat message has to wait"), error)
            time.sleep(1)
        finally:
            warden.close()
            with self._lock:
                self._busy.discard(_key(heard))


def _key(heard: Heard) -> str:
    return f"{heard.service} {heard.sender} {heard.id}"


def _load(place: str, mtime_ns: int, name: str) -> Heard | None:
    try:
        if not (entry := spool.load(place, mtime_ns, name)):
            return None
        given = {
            key: value for key, value in json.loads(entry.data).items() if key in Heard._fields and value
        }
        texts = {
            key: str(value).encode(errors="replace").decode().replace("\0", "")
            for key, value in given.items()
        }
        return Heard(**texts | {"at": min(entry.at, float(given.get("at", entry.at)))})  # type: ignore[arg-type]
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        log_failure(say("The chat message {name} cannot be read", name=name), error)
        _delete(f"{place}/{name}")
        return None


def _delete(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def _once(warden: Warden, heard: Heard) -> str:
    """It is noted as done afterwards, so a crash repeats it. That changes nothing: a question closes once."""
    if _key(heard) in (memos.read(warden.db, _DONE) or {}):
        return ""
    try:
        said = acting.act(warden, heard)
    except StoreTrouble:
        raise
    except Exception as error:
        log_failure(say("A chat message cannot be acted on"), error)
        said = messages.FAILED.say(why=described(error))
    if pairing.find(warden.settings.home, heard.service, heard.sender):
        with warden.ledger() as ledger:
            now, done = warden.now(), ledger.recall(_DONE) or {}
            ledger.remember(
                _DONE, {key: at for key, at in done.items() if now - at < _REMEMBERED} | {_key(heard): now}
            )
    return said


def _tell(warden: Warden, heard: Heard, said: str) -> None:
    """In private, even if they wrote in a group. Unlike an alert, it is of no use much later."""
    to = Recipient(heard.service, heard.sender, heard.account)
    if not (channel := Addresser(warden.settings).personal(to)):
        return
    body = escape(mask(worded(said, channel.language))[:1000], markup=channel.markup)
    message = Message(new_id(), "[taskwarden]", body, to=(to,))
    for pause in (1, 4, 0):
        if not isinstance(failure := attempt(channel, lambda: channel.send(message)), Delayed):
            break
        time.sleep(pause and max(pause, min(failure.after, 30)))
    if failure:
        log().info("Not delivered through %s: %s", channel.name, failure)
