"""The variables with which a session logs in, so that it can do so again when it is resumed.

They stay in this process's memory: in the daemon, which sees sessions begin and also wakes them.
"""

import re
from collections.abc import Mapping
from contextlib import suppress

from taskwarden.agents.sessions.session import Session
from taskwarden.core.task import Process
from taskwarden.system import processes

_MOST = 2000
_kept: dict[tuple[str, str], tuple[Process, dict[str, str]]] = {}


def keep(session: Session) -> None:
    import psutil

    key, process, names = (
        (session.agent.name, session.id),
        session.memory.process,
        session.agent.login_variables,
    )
    if not names or (key in _kept and _kept[key][0] == process) or not processes.alive(process):
        return
    with suppress(psutil.Error):
        env = psutil.Process(process.pid).environ()
        if env:  # one that is exiting has none
            _kept[key] = process, {name: value for name, value in env.items() if re.fullmatch(names, name)}
    if len(_kept) > _MOST:
        _kept.pop(next(iter(_kept)), None)


def knows(agent: str, session_id: str) -> bool:
    return (agent, session_id) in _kept


def restored(agent: str, names: str, session_id: str, env: Mapping[str, str]) -> dict[str, str]:
    """The session's own login replaces ours whole, or its key could go to our provider."""
    if (agent, session_id) not in _kept:
        return dict(env)
    others = {name: value for name, value in env.items() if not re.fullmatch(names, name)}
    return others | _kept[agent, session_id][1]
