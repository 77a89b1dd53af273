"""Where Qwen Code keeps its settings and its transcripts."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from taskwarden.agents.payload import parse, table, text
from taskwarden.install.json_text import without_comments
from taskwarden.text.clean import Json


def home(env: Mapping[str, str]) -> str:
    """It also takes QWEN_HOME from two files."""
    named = env.get("QWEN_HOME", "")
    for name in () if "QWEN_HOME" in env else ("~/.qwen/.env", "~/.env"):
        found = re.search(
            r"""(?m)^[ \t]*(?:export )?QWEN_HOME *= *["']?([^"'#\r\n]*)""", _read(_whole(name, env))
        )
        named = named or (found[1].strip() if found else "")
    return _whole(named or "~/.qwen", env)


def projects(env: Mapping[str, str]) -> str:
    chosen = env.get("QWEN_RUNTIME_DIR") or text(
        table(settings_in(home(env)), "advanced"), "runtimeOutputDir"
    )
    return os.path.join(_whole(chosen, env) if chosen else home(env), "projects")


def settings_in(folder: str) -> Json:
    return parse(without_comments(_read(os.path.join(folder, "settings.json"))).encode())


def _whole(path: str, env: Mapping[str, str]) -> str:
    if path == "~" or path.startswith("~/"):
        path = (env.get("HOME") or os.path.expanduser("~")) + path[1:]
    return os.path.abspath(path)


def _read(path: str) -> str:
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(10 << 20)
    return ""
