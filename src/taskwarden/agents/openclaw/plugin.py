"""The progress-monitor plugin with its skills, filled in for this home and installed by OpenClaw itself."""

import json
import os
import re
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from taskwarden.agents.openclaw.client import Installation, OpenClawError
from taskwarden.config.settings import Settings
from taskwarden.install import agent_texts
from taskwarden.messages.words import LANGUAGES, Language, say
from taskwarden.system.files import write_atomic

ID = "progress-monitor"
FILES = Path(__file__).with_name("files")
_ENTRY = f"plugins.entries.{ID}"
_INSTALL_SECONDS = 300
_OWN_SIGN = b"taskwarden"


def instructions(name: str, language: Language = "en") -> str:
    """A text for agents. The gateway's PATH need not hold us, so its commands name us in full."""
    script = Path(sys.executable).with_name("taskwarden")
    command = shlex.join([str(script)] if script.exists() else [sys.executable, "-m", "taskwarden"])

    def in_full(block: re.Match[str]) -> str:
        return block[0].replace("\ntaskwarden ", f"\n{command} ")

    return re.sub(r"(?s)```sh\n.*?```", in_full, agent_texts.read(FILES / name, language))


def contents(settings: Settings, language: Language) -> dict[str, bytes]:
    """Each of the plugin's files, by its path in the plugin's folder."""
    names = [path.relative_to(FILES / ID).as_posix() for path in agent_texts.originals(FILES / ID)]
    files = {name: instructions(f"{ID}/{name}", language) for name in names}
    files["index.js"] = files["index.js"].replace('_HOME = ""', f"_HOME = {json.dumps(settings.home)}", 1)
    files["index.js"] = files["index.js"].replace('LANGUAGE = "en"', f'LANGUAGE = "{language}"', 1)
    return {name: text.encode() for name, text in files.items()}


class GatewayPlugin:
    def __init__(self, settings: Settings, openclaw: Installation, state_dir: str) -> None:
        self._settings, self._openclaw = settings, openclaw
        self.folder = Path(state_dir, "extensions", ID)
        self._source = Path(settings.home, "openclaw", ID)
        self.legacy_copy = Path(settings.home, "openclaw", "legacy-plugin")

    def _installed(self, name: str) -> bytes:
        with suppress(OSError):
            return (self.folder / name).read_bytes()
        return b""

    @property
    def ours(self) -> bool:
        return _OWN_SIGN in self._installed("index.js")

    @property
    def legacy(self) -> bool:
        """The legacy tracker's plugin has the same id, and ours replaces it."""
        return self.folder.is_dir() and not self.ours

    @property
    def current(self) -> bool:
        return self._is_in(self._settings.language)

    @property
    def intact(self) -> bool:
        """It is this version's, in whichever language."""
        return any(map(self._is_in, LANGUAGES))

    def _is_in(self, language: Language) -> bool:
        return all(self._installed(name) == data for name, data in contents(self._settings, language).items())

    def install(self) -> None:
        if self.legacy:
            shutil.copytree(self.folder, self.legacy_copy, symlinks=True, dirs_exist_ok=True)
        shutil.rmtree(self._source, ignore_errors=True)
        for name, data in contents(self._settings, self._settings.language).items():
            os.makedirs((self._source / name).parent, 0o700, exist_ok=True)
            write_atomic(self._source / name, data, mode=0o644)
        self._run("plugins", "install", str(self._source), options=["--force", "--accept-capabilities"])
        if not self.current:
            raise OpenClawError(
                say(
                    "OpenClaw did not put the plugin in {folder}: name its folder in OPENCLAW_STATE_DIR",
                    folder=self.folder,
                )
            )

    def enabled(self) -> bool:
        try:
            entry = self._openclaw.ask("config", "get", _ENTRY)
        except OpenClawError:
            return False
        return isinstance(entry, dict) and entry.get("enabled") is True

    def enable(self) -> None:
        self._run("plugins", "enable", ID, options=["--accept-capabilities"])

    def uninstall(self) -> None:
        self._run("plugins", "uninstall", ID, options=["--force"])
        with suppress(OpenClawError):  # some versions leave a disabled entry behind, and others none
            self._openclaw.run("config", "unset", _ENTRY)

    def _run(self, *arguments: str, options: list[str]) -> None:
        """Each version insists on its own consent flags, and rejects those that came later."""
        try:
            self._openclaw.run(*arguments, *options, timeout=_INSTALL_SECONDS)
        except OpenClawError as error:
            unknown = re.search(r"""(?:unknown|recognize) option ['"](--[\w-]+)""", str(error))
            if not unknown or unknown[1] not in options:
                raise
            self._run(*arguments, options=[option for option in options if option != unknown[1]])
