"""One run of a command: its process group, its streams and the tail of its output."""

import os
import select
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import psutil

from taskwarden.messages.words import joined
from taskwarden.runner.terminal import Terminal, write_all
from taskwarden.system import os_errors, process_load
from taskwarden.text.clean import plain
from taskwarden.text.secrets import mask, mask_file_values

TAIL_CHARS = 4000
# Far more than is kept, so that a secret which begins before the tail is still recognised.
_BUFFER = 64 << 10
# What a command that has exited can have left in a pipe. More comes from something that outlives it.
_LEFTOVER = 1 << 20
# A filter such as `tee` at the end of its pipe finishes just after the command does.
_LATE = 1.0


class Child:
    """With `attached`, the command has our stdin, stdout and stderr, through a pty if they are a terminal.

    It then has our other descriptors too, or what `inputs` puts in their place.
    """

    def __init__(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str],
        cwd: str | os.PathLike[str] | None,
        stdin: str | None,
        attached: bool,
        clock: Callable[[], float],
        inputs: Mapping[int, int],
    ) -> None:
        self._clock, self._command = clock, list(command)
        self.spoke_at = 0.0
        self._fresh: deque[bytes] = deque(maxlen=32)
        self._tail = bytearray()
        self._cut = False
        self.lost_output = ""  # why some could not be passed on, unless it is that the reader has gone
        self._writing: dict[int, float] = {}  # by source, since when
        self._exited_at: float | None = None
        self.terminal = terminal = Terminal.wanted() if attached else None
        source = subprocess.PIPE if stdin is not None else None if attached else subprocess.DEVNULL
        streams = [source, subprocess.PIPE, subprocess.PIPE]
        if attached and os.path.sameopenfile(1, 2):  # one pipe keeps the order of the two
            streams[2] = subprocess.STDOUT
        if terminal:
            streams = [terminal.slave if fd in terminal.fds else stream for fd, stream in enumerate(streams)]
        self.mark = os.urandom(8).hex()
        marks = f"{env.get(process_load.MARKS, '')} {self.mark}".strip()

        def prepare() -> None:
            for fd, replacement in inputs.items():
                os.dup2(replacement, fd)
            if terminal:
                terminal.adopt()

        try:
            self.process = subprocess.Popen(
                command,
                stdin=streams[0],
                stdout=streams[1],
                stderr=streams[2],
                env={**env, process_load.MARKS: marks},
                cwd=cwd,
                close_fds=not attached,  # those that we opened ourselves are closed in any case
                start_new_session=True,
                preexec_fn=prepare if terminal or inputs else None,
            )
        except OSError:
            if terminal:
                os.close(terminal.slave)
                terminal.close()
            raise
        self._family = process_load.Family(self.process.pid, self.mark)
        self._pumps = [
            _thread(self._pump, pipe.fileno(), fd if attached else None, pipe.close)
            for fd, pipe in ((1, self.process.stdout), (2, self.process.stderr))
            if pipe
        ]
        if terminal:
            terminal.start()
            self._pumps.append(_thread(self._pump, terminal.master, terminal.screen, None))
        if stdin is not None:
            _thread(self._feed, stdin)

    @property
    def blocked_at(self) -> float | None:
        """Since when we have waited for our reader, as the command then soon does."""
        return min(list(self._writing.values()), default=None)

    def members(self) -> list[psutil.Process]:
        return self._family.members()

    def fresh_output(self) -> bytes:
        """What it has printed since the last call. If that is much, only the end."""
        return b"".join([self._fresh.popleft() for _ in range(len(self._fresh))])

    @property
    def last_words(self) -> str:
        """More than the tail that is kept, and not masked."""
        return self._tail.decode(errors="replace")

    def wait(self, seconds: float) -> bool:
        """Whether it has exited."""
        try:
            self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        return True

    def send(self, signum: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signum)

    def drained(self, seconds: float) -> bool:
        """Once it has exited: whether what it left in the pipes has been passed on."""
        self._exited_at = self._exited_at or time.monotonic()
        pump = next((pump for pump in self._pumps if pump.is_alive()), None)
        if pump:
            pump.join(seconds)
        return not pump

    def close(self, truncated: str) -> str:
        """Returns the tail, masked. What a reader that has stopped will not take is given up."""
        while not self.drained(0.05) and self._clock() - (self.blocked_at or self._clock()) < _LATE:
            pass
        if self.terminal:
            self.terminal.close()
        _, printed = mask_file_values({"command": self._command}, plain(self.last_words))
        text = mask(printed or "").strip()
        cut = self._cut or len(text) > TAIL_CHARS
        return joined("", (truncated if cut else "", text[-TAIL_CHARS:]))

    def _feed(self, text: str) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError), self.process.stdin as pipe:
            pipe.write(text.encode(errors="replace"))

    def _pump(self, source: int, sink: int | None, close: Callable[[], None] | None) -> None:
        leftover = _LEFTOVER
        # A pty ends with EIO; and if our reader has gone, the command should learn it.
        with suppress(OSError):
            while True:
                exited = self._exited_at is not None
                late = self._exited_at is not None and (
                    not close or time.monotonic() > self._exited_at + _LATE
                )
                ready = select.select([source], [], [], 0 if late else 0.05)[0]
                if leftover <= 0 or (late and not ready):
                    if close or not _hung_up(source):
                        _relay(source, sink)
                    break
                if not ready:
                    continue
                if not (data := os.read(source, 65536)):
                    break
                self.spoke_at = self._clock()
                self._fresh.append(data)
                self._tail += data
                if len(self._tail) > _BUFFER:
                    self._cut = True
                    del self._tail[:-_BUFFER]
                leftover -= len(data) if exited else 0
                if sink is not None:
                    self._pass_on(source, sink, data, must=close is not None)
        if close:
            close()

    def _pass_on(self, source: int, sink: int, data: bytes, *, must: bool) -> None:
        self._writing[source] = self._clock()
        try:
            write_all(sink, data)
        except OSError as error:
            if must and not isinstance(error, BrokenPipeError | ConnectionError):
                self.lost_output = os_errors.reason(error)
            if must:  # a pty has no way to say so, and left unread it would block the command
                raise
        finally:
            del self._writing[source]


def _hung_up(pty: int) -> bool:
    poll = select.poll()
    poll.register(pty, select.POLLHUP)
    return bool(poll.poll(0))


def _relay(source: int, sink: int | None) -> None:
    """Something that the command left running holds the pipe, and would die if we closed our end."""
    silent = subprocess.DEVNULL
    subprocess.run(
        ["/bin/sh", "-c", "exec 3<&0; cat <&3 &"],
        stdin=source,
        stdout=silent if sink is None else sink,
        stderr=silent,
        env={"PATH": os.defpath},
        cwd="/",
        start_new_session=True,
        check=False,
    )


def _thread(target: Callable[..., None], *args: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=args, daemon=True)
    thread.start()
    return thread


def end_group(leader: int, grace: float = 5, mark: str = "") -> None:
    """TERM, then KILL, for a group that we started and for descendants that made groups of their own."""
    family: set[psutil.Process] = set()
    for signum, seconds in ((signal.SIGTERM, grace), (signal.SIGKILL, 2)):
        family.update(process_load.Family(leader, mark).members())
        # The group all at once: a shell whose child went first would go on to its next command.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signum)
        for member in sorted(family, key=lambda member: member.pid):
            with suppress(OSError, psutil.Error):
                if os.getpgid(member.pid) != leader:
                    member.send_signal(signum)
                member.resume()  # a stopped process cannot act on TERM
        deadline = time.monotonic() + seconds
        while any(map(_lives, family)) and time.monotonic() < deadline:
            time.sleep(0.02)


def _lives(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
