"""What is measured of real processes, also with no more than macOS tells."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from taskwarden.system import connections, process_load


@pytest.fixture(params=["linux", "macos"])
def system(request, monkeypatch):
    """psutil on macOS has no I/O counts, and reports no CPU for finished children."""
    if request.param == "macos":
        real = psutil.Process.cpu_times
        monkeypatch.delattr(psutil.Process, "io_counters", raising=False)
        monkeypatch.setattr(psutil.Process, "cpu_times", lambda self: (*real(self)[:2], 0, 0))


@pytest.mark.parametrize(
    ("script", "computes", "works"),
    [
        ("echo; while :; do sh -c 'i=0; while [ $i -lt 5000 ]; do i=$((i+1)); done'; done", True, True),
        ("(sh -c 'while :; do :; done' &); echo; exec sleep 600", True, True),
        (
            "exec \"$0\" -uc \"import time\nf = open(1, 'wb', 0); f.write(b'\\n'); f = open('log', 'wb', 0)\n"
            "while True: f.write(b'x'); time.sleep(0.1)\"",
            False,
            True,
        ),
        ("echo; exec sleep 600", False, False),
    ],
    ids=["short processes", "an orphan", "a slow writer", "nothing"],
)
def test_work_is_seen(system, tmp_path, script, computes, works):
    command = ["sh", "-c", script, sys.executable]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            process.stdout.readline()
            loads, seen = [], []
            # On a crowded machine, a short process may be gone before it is looked at.
            while len(loads) < 4 or (max(seen) < (computes, works) and len(loads) < 50):
                time.sleep(0.4)
                loads.append(load := process_load.measure(process_load.tree(process.pid), time.time()))
                seen.append((load.computed_since(loads[0]), load.worked_since(loads[0])))
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    assert max(seen) == (computes, works)


@pytest.mark.parametrize(
    ("received", "sent", "packets", "streams"),
    [
        (70_000, 0, 600, True),
        (3600, 0, 30, True),
        (30_000, 300, 600, True),  # compressed
        (1080, 0, 30, False),  # a ping a second
        (10_800, 0, 300, False),
        (300, 0, 2, False),  # large pings
        (2000, 90_000, 3, False),  # a request that is tried again
    ],
)
def test_what_counts_as_a_stream_over_half_a_minute(received, sent, packets, streams):
    assert connections.streamed({"a": [0, 0, 0]}, {"a": [received, sent, packets]}, 30) is streams


def test_on_macos_the_counts_come_from_nettop(tmp_path, monkeypatch):
    table = "time,,packets_in,bytes_in,bytes_out,\n10:00:00,claude.7,9,900,50,\n"
    table += "10:00:00,tcp4 a:1<->b:443,9,900,50,"
    (tmp_path / "nettop").write_text(f"#!/bin/sh\necho '{table}'")
    (tmp_path / "nettop").chmod(0o755)
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert connections.traffic([7]) == {"tcp4 a:1<->b:443": [900, 50, 9]}


@pytest.mark.parametrize(
    ("later", "works"),
    [({"a": [5, 5, 9]}, False), ({}, False), ({"a": [6, 5, 2]}, True), ({"b": [0, 0, 0]}, True)],
)
def test_keep_alives_and_a_closed_connection_are_no_work(later, works):
    assert connections.carried_data({"a": [5, 5, 1]}, later) is works
