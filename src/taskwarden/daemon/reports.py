"""Storing the reports that commands hand over. Those that come together share a transaction.

A report that gets no answer is stored by its command, which first looks whether the history has it. So
nothing is acknowledged before it is on disk, and nothing is stored twice, wherever either of us is killed.
"""

import os
import selectors
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from taskwarden.config.settings import read_text
from taskwarden.core.errors import Refusal, StoreTrouble
from taskwarden.formats import step_reports
from taskwarden.store.ledger import Ledger
from taskwarden.system import daemon_contact, report_socket
from taskwarden.system.logger import log, log_failure
from taskwarden.text.clean import printed_json
from taskwarden.warden import Warden

_LONGEST_REQUEST = 4 << 20  # more than a command line may hold
_MOST_CONNECTIONS = 100


class ReportServer:
    """`stands` says whether the home is still the one that the daemon holds."""

    def __init__(self, warden: Callable[[], Warden], stands: Callable[[], bool]) -> None:
        self._warden, self._stands = warden, stands
        self._path = os.path.join(warden().settings.home, report_socket.NAME)

    def start(self) -> None:
        """Without a socket, commands only take longer."""
        self.remove_socket()
        listener = socket.socket(socket.AF_UNIX)
        try:
            report_socket.reach(os.path.dirname(self._path), listener.bind)
            os.chmod(self._path, 0o600)
            listener.listen(_MOST_CONNECTIONS)
        except OSError as error:
            listener.close()
            log().info("Reports cannot be handed over: %s", error)
            return
        threading.Thread(target=self._serve, args=(listener,), name="reports", daemon=True).start()

    def remove_socket(self) -> None:
        with suppress(OSError):
            if self._stands():
                os.unlink(self._path)

    def _serve(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        received: dict[socket.socket, bytes] = {}
        with listener, selectors.PollSelector() as selector:
            selector.register(listener, selectors.EVENT_READ)
            while True:
                selector.select()
                # Until none waits. A command that was stopped halfway holds up no other.
                try:
                    while True:
                        connection = listener.accept()[0]
                        connection.setblocking(False)
                        selector.register(connection, selectors.EVENT_READ)
                        received[connection] = b""
                except BlockingIOError:
                    pass
                except OSError:  # such as too many open files
                    time.sleep(0.1)
                over = _read(received)
                answers = self._answers({one: texts for one, texts in over.items() if texts})
                for connection in over:
                    with suppress(OSError):
                        connection.sendall(answers.get(connection, b""))
                    selector.unregister(connection)
                    connection.close()
                    del received[connection]

    def _answers(self, requests: dict[socket.socket, list[str]]) -> dict[socket.socket, bytes]:
        warden = self._warden()
        try:
            if requests and self._is_as_commands_expect(warden):
                warden.drain()
                with warden.ledger() as ledger:
                    return {one: _store(ledger, one, texts) for one, texts in requests.items()}
        except Exception as error:
            if not isinstance(error, Refusal | OSError):  # those, each command will meet and tell by itself
                log_failure("reports", error)
            warden.close()
        return {}

    def _is_as_commands_expect(self, warden: Warden) -> bool:
        """Otherwise they would warn, use other settings, or replace this daemon."""
        settings = warden.settings
        beat = daemon_contact.last_beat(settings.home) or 0
        at_work = warden.now() - beat <= daemon_contact.STUCK_SECONDS and self._stands()
        same = not settings.mistake and read_text(settings.file) == settings.text
        return at_work and same and not daemon_contact.seems_frozen(settings.home)


def _read(received: dict[socket.socket, bytes]) -> dict[socket.socket, list[str]]:
    """Those that have no more to say, each with its request, or with none."""
    over: dict[socket.socket, list[str]] = {}
    for connection in received:
        try:
            while (texts := report_socket.texts_in(received[connection])) is None:
                received[connection] += (more := connection.recv(1 << 20))
                if not more or len(received[connection]) > _LONGEST_REQUEST:
                    break
            over[connection] = texts or []
        except BlockingIOError:
            continue
        except (OSError, ValueError):
            over[connection] = []
    for connection in list(received)[:-_MOST_CONNECTIONS]:
        over.setdefault(connection, [])
    return over


def _store(ledger: Ledger, connection: socket.socket, texts: list[str]) -> bytes:
    """Returns what the command is to print, or nothing if there is more to say than that all is well."""
    try:
        command, at, database_url, *pairs = texts
        event = step_reports.event_of(command, dict(zip(pairs[::2], pairs[1::2], strict=True)), float(at))
        task = ledger.get(event.task_id)
    except (ValueError, LookupError, Refusal) as error:
        if isinstance(error, StoreTrouble):
            raise
        return b""
    same_store = database_url == ledger.settings.env.get("TASKWARDEN_DATABASE_URL", "")
    # Asked only now that the task is locked: a command that leaves later will find the report stored.
    if not (task and task.running and task.host == ledger.host and same_store and _still_waits(connection)):
        return b""
    return printed_json({"ok": True} | step_reports.reply_to(event, ledger.apply(event)))


def _still_waits(connection: socket.socket) -> bool:
    try:
        connection.recv(1)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
