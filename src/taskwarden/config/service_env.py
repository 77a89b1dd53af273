"""service.env: the variables that `setup service` wrote down for the daemon."""

import os
import shlex

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.system import os_errors


def env_file(settings: Settings) -> str:
    return os.path.join(settings.home, "service.env")


def saved(settings: Settings) -> dict[str, str]:
    try:
        with open(env_file(settings), encoding="utf-8-sig", errors="surrogateescape") as file:
            words = shlex.split(file.read(), comments=True)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise Refusal(
            say("{path} cannot be read: {why}", path=env_file(settings), why=os_errors.reason(error))
        ) from None
    return dict(word.split("=", 1) for word in words if "=" in word)


def variable(settings: Settings, name: str) -> str:
    """This process's value, or else the service's, so that any shell reaches whom the daemon reaches."""
    return (settings.env[name] if name in settings.env else saved(settings).get(name, "")).strip()
