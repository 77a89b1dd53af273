"""OpenClaw's chat accounts, read from its own files. Asking it would take seconds."""

import json
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, reduce
from typing import Any, NamedTuple

from taskwarden.agents.openclaw import config
from taskwarden.agents.payload import table, text
from taskwarden.config.settings import Settings
from taskwarden.text.clean import Json

DEFAULT = "default"
_MAX_BYTES = 2 << 20
_MAX_INCLUDE_DEPTH = 10
_NO_CHANNELS = ("defaults", "modelByChannel")
_CREDENTIALS = ("appId", "appKey", "clientId", "botToken", "tokenFile", "token")
_TELEGRAM_TOKEN = "TELEGRAM_BOT_TOKEN"
_VARIABLE = r"[A-Z_][A-Z0-9_]*"
_ASSIGNMENT = r"""(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["']?([^\s"'#]*)"""

# By path and parser: how the file stood, and what it held.
_parsed: dict[tuple[str, Callable[[str], Any]], tuple[tuple[int, ...], Any]] = {}


class ChatAccount(NamedTuple):
    service: str
    name: str
    options: Json  # its own, over those of its channel


class Accounts:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        selectors = kept.selectors if (kept := config.binding(settings)) else settings.env
        self.state_dir = config.state_dir(settings, selectors)
        path = settings.path(selectors.get("OPENCLAW_CONFIG_PATH") or f"{self.state_dir}/openclaw.json")
        self.config = table({"": _included(_read(path, _json5), (path,))}, "")

    @cached_property
    def enabled(self) -> list[ChatAccount]:
        return [account for name in table(self.config, "channels") for account in self._of_channel(name)]

    def _of_channel(self, channel: str) -> Iterator[ChatAccount]:
        shared = self.config["channels"][channel]
        if channel in _NO_CHANNELS or not isinstance(shared, dict) or shared.get("enabled") is False:
            return
        named = table(shared, "accounts")
        # Beside named accounts, the channel's own credentials make one more.
        implied = not named or any(map(shared.get, _CREDENTIALS))
        implied = implied or (channel == "telegram" and bool(self._variable(_TELEGRAM_TOKEN)))
        for name in {DEFAULT: None} | named if implied else named:
            if (own := table(named, name)).get("enabled") is not False:
                yield ChatAccount("feishu" if channel == "lark" else channel.lower(), name, shared | own)

    def has_bot(self, service: str, bot_id: str) -> bool:
        # DingTalk's plugins come from others, under names such as dingtalk-connector.
        accounts = (account for account in self.enabled if service in account.service)
        return bool(bot_id) and any(self._bot_id(account) == bot_id for account in accounts)

    def _bot_id(self, account: ChatAccount) -> str:
        options = account.options
        if account.service != "telegram":
            return self.value(options.get("appId") or options.get("clientId") or options.get("appKey"))
        file = self.value(options.get("tokenFile"))
        token = (file and _read(self._path(file), str.strip)) or self.value(options.get("botToken"))
        if not token and account.name == DEFAULT:
            token = self._variable(_TELEGRAM_TOKEN)
        return token.partition(":")[0]

    def value(self, given: object) -> str:
        """A setting with its references filled in. Those to a command or to OpenClaw's store are empty."""
        match given:
            case {"source": "env", "id": str(name)}:
                return self._variable(name)
            case {"source": "file", "id": str(pointer), "provider": str(provider)}:
                return self._secret(provider, pointer)
            case str() if re.fullmatch(rf"\${_VARIABLE}", given):
                return self._variable(given[1:])
            case str() | int():
                return re.sub(rf"\$\{{({_VARIABLE})\}}", lambda at: self._variable(at[1]), str(given)).strip()
        return ""

    def _variable(self, name: str) -> str:
        """The gateway's environment need not be ours, so ours comes last."""
        files = (_read(f"{self.state_dir}/{file}", _dotenv) or {} for file in ("gateway.systemd.env", ".env"))
        block = table(self.config, "env")
        sources = (*files, table(block, "vars"), block, dict(self._settings.env))
        return next((value.strip() for source in sources if (value := text(source, name))), "")

    def _secret(self, provider: str, pointer: str) -> str:
        source = table(table(table(self.config, "secrets"), "providers"), provider)
        path = self._path(self.value(source.get("path")))
        if source.get("mode") == "singleValue":
            return _read(path, str.strip) or ""
        *above, last = (key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/"))
        return text(reduce(table, above, {"": _read(path, json.loads)}), last).strip()

    def _path(self, path: str) -> str:
        return self._settings.path(path, self.state_dir)


def _read(path: str, parse: Callable[[str], Any]) -> Any:
    """None if there is no such file. One that is broken holds what it last did, as it does for a gateway."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    seen, value = _parsed.get((path, parse), ((), None))
    if seen != stamp and stat.S_ISREG(status.st_mode):
        # What could not be opened is tried again, and what could not be parsed is not.
        with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
            with suppress(ValueError, RecursionError):
                value = parse(file.read(_MAX_BYTES))
            _parsed[path, parse] = stamp, value
    return value


def _json5(source: str) -> Any:
    try:
        return json.loads(source)  # as OpenClaw writes it, and far quicker
    except ValueError:
        import json5

        return json5.loads(source)


def _dotenv(source: str) -> dict[str, str]:
    return dict(re.findall(_ASSIGNMENT, source))


def _included(value: Any, files: tuple[str, ...]) -> Any:
    """With each `$include` replaced by what it names. `files` leads from the main file to this one."""
    if not isinstance(value, dict):
        return value
    named, parts = value.get("$include"), []
    for name in named if isinstance(named, list) else [named]:
        if isinstance(name, str) and len(files) <= _MAX_INCLUDE_DEPTH:
            path = os.path.normpath(os.path.join(os.path.dirname(files[-1]), name))
            parts.append(None if path in files else _included(_read(path, _json5), (*files, path)))
    own = {key: _included(item, files) for key, item in value.items() if key != "$include"}
    return reduce(_merged, filter(None, [*parts, own]), {})


def _merged(below: Any, above: Any) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: _merged(below.get(key), item) for key, item in above.items()}
    return below + above if isinstance(below, list) and isinstance(above, list) else above
