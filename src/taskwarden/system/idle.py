"""When someone last touched a keyboard, as tmux and the desktop know it."""

import re
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress

_GNOME = "org.gnome.Mutter.IdleMonitor"


def tmux_activity(server: str, env: Mapping[str, str]) -> float:
    """The last key press in any client; 0 if none is attached. `server` is as in $TMUX."""
    command = [
        "tmux",
        "-S",
        server.rsplit(",", 2)[0],
        "list-clients",
        "-F",
        "#{client_control_mode} #{client_activity}",
    ]
    return max(map(float, re.findall(r"(?m)^0 (\d+)$", _output(command, env))), default=0)


def desktop_idle(env: Mapping[str, str], platform: str = sys.platform) -> float | None:
    """In seconds; None where no desktop says."""
    if platform == "darwin":
        return _number(["ioreg", "-r", "-d", "1", "-c", "IOHIDSystem"], r'"HIDIdleTime" = (\d+)', 1e9, env)
    if "GNOME" in env.get("XDG_CURRENT_DESKTOP", "") and "DBUS_SESSION_BUS_ADDRESS" in env:
        call = ["-d", _GNOME, "-o", "/org/gnome/Mutter/IdleMonitor/Core", "-m", f"{_GNOME}.GetIdletime"]
        return _number(["gdbus", "call", "--session", *call], r"uint64 (\d+)", 1e3, env)
    return _number(["xprintidle"], r"^(\d+)", 1e3, env) if "DISPLAY" in env else None


def _number(command: list[str], pattern: str, per_second: float, env: Mapping[str, str]) -> float | None:
    found = re.search(pattern, _output(command, env))
    return int(found[1]) / per_second if found else None


def _output(command: list[str], env: Mapping[str, str]) -> str:
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=2)
        return done.stdout.decode(errors="replace")
    return ""
