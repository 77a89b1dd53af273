"""`taskwarden hook`. An agent waits for it and takes exit code 2 as an order, so click never sees it."""

import os
import sys

from taskwarden.cli import start
from taskwarden.core.errors import AsRefusal, Refusal
from taskwarden.registry import AGENTS, Registry
from taskwarden.system.home import home_folder


def main(argv: list[str]) -> int:
    """`argv` is what follows `hook`. The work is left to the script that `setup` installs."""
    try:
        if argv[:1] == ["--answer"] and len(argv) == 2:
            return _wait_for_answer(argv[1])
        if argv[:1] == ["--listen"] and len(argv) == 2:
            return _listen(argv[1])
        return _ensure_daemon() if argv == ["--summon"] else _run_script(argv)
    except Refusal as error:
        from taskwarden.messages.words import worded

        start.choose_language()
        print(worded(str(error)), file=sys.stderr)
        return 1


def _agents(name: str) -> Registry:
    """Only a plugin's agent needs the settings, which are slow to read and may be broken."""
    if name in AGENTS:
        return Registry()
    from taskwarden.config.settings import Settings

    return Settings().registry


def _listen(name: str) -> int:
    if name in (registry := _agents(name)).agents:
        registry.agent(name).listen(home_folder())
    return 0


def _run_script(argv: list[str]) -> int:
    name = argv[0] if len(argv) == 1 else ""
    registry = _agents(name)
    if name not in registry.agents or not (agent := registry.agent(name)).hook_script:
        from taskwarden.messages.words import say

        names = "|".join(agent.name for agent in registry.loadable_agents() if agent.hook_script)
        raise Refusal(say("Usage: taskwarden hook {{{names}}} < payload.json", names=names))
    env = os.environ | {"TASKWARDEN_HOME": home_folder(), "TASKWARDEN_PYTHON": sys.executable}
    env["TASKWARDEN_HOOK_VARIABLES"] = " ".join(agent.hook_variables)
    env["PATH"] = f"{env.get('PATH', '')}:{os.defpath}".lstrip(":")
    os.execve("/bin/sh", ["sh", agent.hook_script, name, str(os.getppid())], env)


def _wait_for_answer(name: str) -> int:
    """If anything fails, nothing is printed, and the agent's own dialog stands."""
    from taskwarden.config.salvage import usable_settings
    from taskwarden.messages.words import say
    from taskwarden.store.sql.database import LONG_WAIT
    from taskwarden.warden import Warden

    settings = usable_settings()
    with AsRefusal(say("No answer can be waited for")):
        settings.registry.agent(name).wait_for_answer(Warden(settings, patience=LONG_WAIT))
    os._exit(0)  # the agent goes on only once we have exited, and tearing down takes a while


def _ensure_daemon() -> int:
    """The script runs this in the background when a daemon is called for."""
    from taskwarden.config.salvage import usable_settings
    from taskwarden.system import daemon_contact
    from taskwarden.warden import Warden

    settings = usable_settings()
    if not daemon_contact.runs(settings.home):  # no other hook need ask for a while; pid 0 always lives
        daemon_contact.mark_alive(settings.home, 10, pid=0)
    Warden(settings).ensure_daemon()
    return 0
