"""The links that are OpenCode's own, and where its files are."""

import os
from collections.abc import Mapping

from taskwarden.core.links import Link

PLUGIN = "plugins/taskwarden.js"


class OpenCodeLink(Link):
    SOCKET = "socket"  # our plugin's, for prompts
    AGENT = "opencode_agent"  # such as "build" or "plan", which decides what it may do
    MODEL = "opencode_model"
    VARIABLES = "opencode_variables"  # the hook's, as JSON
    AUTO = "opencode_auto"  # it was started with --auto
    REFUSED_AT_ONCE = "opencode_refused"  # in this turn, so by a program such as `opencode run --attach`
    INLINE = "opencode_inline"  # the variable that held settings of its own


def settings_folder(env: Mapping[str, str]) -> str:
    return os.path.join(_base(env, "XDG_CONFIG_HOME", ".config"), "opencode")


def database(env: Mapping[str, str]) -> str:
    folder = os.path.join(_base(env, "XDG_DATA_HOME", ".local/share"), "opencode")
    return os.path.join(folder, env.get("OPENCODE_DB") or "opencode.db")


def _base(env: Mapping[str, str], variable: str, usual: str) -> str:
    return os.path.abspath(
        env.get(variable) or os.path.join(env.get("HOME") or os.path.expanduser("~"), usual)
    )
