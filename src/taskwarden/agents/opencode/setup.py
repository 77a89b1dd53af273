"""Putting our plugin into OpenCode's folder of plugins. Its own settings are never touched."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from taskwarden.agents.installer import Check, told
from taskwarden.agents.meter import opened_to_read
from taskwarden.agents.opencode import names
from taskwarden.agents.sessions.polling.json_lines import changed_at
from taskwarden.agents.sessions.setup import SessionInstaller, Version, contents, dotted
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.warden import Warden

_SOURCE = Path(__file__).with_name("plugin.js")
_SIGN = b"// Written by `taskwarden setup opencode`"
_STAND_IN = b'{"name":"taskwarden-offline"'  # see `spareTheWait` in the plugin
_FOLDER_VARIABLES = ("TMPDIR", *(f"XDG_{kind}_HOME" for kind in ("CONFIG", "DATA", "CACHE", "STATE")))
_SECOND = (2,)
# With any plugin, OpenCode starts only once npm has filled its folder or given up. Offline that takes 70 s.
_NPM_SETTINGS = (
    b"; Written by `taskwarden setup opencode`, so that OpenCode starts at once offline.\nfetch-retries=0\n"
)


class OpenCodeInstaller(SessionInstaller):
    command = "opencode"

    @property
    def check_name(self) -> str:
        return say("{name} plugin", name=self.name)

    def folder(self, settings: Settings) -> Path:
        return Path(names.settings_folder(settings.env))

    def found(self, settings: Settings) -> bool:
        return super().found(settings) or _has_second(settings)

    def install(self, settings: Settings, dry_run: bool) -> list[str]:
        version, plugin = self._version(settings), self._plugin(settings)
        unwatched = self._unwatched(settings, version)
        if version and version >= _SECOND:
            return [unwatched, say("nothing was installed")]
        if plugin.exists() and not self._is_installed(settings):
            raise Refusal(
                say("{path} is not ours, and was left untouched. Rename it, then try again", path=plugin)
            )
        stale = self._stale(settings)
        if not dry_run:
            self._write(settings, stale)
        lines = told([say("write {path}", path=path) for path in stale], dry_run)
        notes = [
            say("restart any OpenCode that is open, so that it loads the plugin") if plugin in stale else "",
            unwatched or ("" if version else self._not_on_path()),
        ]
        return [*(lines or [say("{path} is up to date", path=plugin)]), *filter(None, notes)]

    def remove(self, settings: Settings, dry_run: bool) -> list[str]:
        plugin = self._plugin(settings)
        theirs = None if self._is_installed(settings) else plugin
        ours = [path for path in self._files(settings) if path.exists() and path != theirs]
        if contents(npm := self.folder(settings) / ".npmrc") == _NPM_SETTINGS and npm not in ours:
            ours.append(npm)
        if stand_in := _STAND_IN in (contents(lock := self.folder(settings) / "package-lock.json") or b""):
            ours.append(lock)
        if not dry_run:
            with suppress(OSError):  # npm has filled it since
                if stand_in:
                    lock.with_name("node_modules").rmdir()
            self._delete(settings, ours, was_set_up=bool(ours))
        lines = told([say("delete {path}", path=path) for path in ours], dry_run)
        return lines or [say("nothing of ours is in {path}", path=plugin.parent)]

    def checks(self, warden: Warden) -> list[Check]:
        settings, name, setup = warden.settings, self.check_name, f"taskwarden setup {self.name}"
        plugin, script, version = self._plugin(settings), self._script(settings), self._version(settings)
        found = []
        if unwatched := self._unwatched(settings, version):
            fix = say("start it with `taskwarden run`, or use the package opencode-ai")
            found.append(Check(say("{name} version", name=self.name), False, unwatched, fix, advice=True))
        if version and version >= _SECOND:
            return found
        if not self._is_installed(settings):
            detail = say("not set up in {path}", path=plugin.parent)
            return [*found, Check(name, False, detail, setup, advice=not script.exists())]
        if not script.exists() or _quoted(script) not in plugin.read_bytes():
            detail = say("{path} does not lead to {script}", path=plugin, script=script)
            return [*found, Check(name, False, detail, setup)]
        found.append(self._arrival(warden, max(changed_at(str(script)), changed_at(str(plugin)))))
        if old := next((path for path in self._stale(settings) if path in (plugin, script)), None):
            why = say("{script} is out of date", script=old)
            found.append(Check(say("{name} setup", name=self.name), False, why, setup, advice=True))
        return found + self._lost_events(settings)

    def _sessions_since(self, settings: Settings, since: float) -> dict[str, Path]:
        sql = "SELECT id FROM session WHERE parent_id IS NULL AND time_created > ? AND tokens_output > 0"
        with suppress(Refusal), opened_to_read(path := names.database(settings.env)) as db:
            return {session_id: Path(path) for (session_id,) in db.execute(sql, (since * 1000,))}
        return {}

    def _version(self, settings: Settings, env: Mapping[str, str] | None = None) -> Version | None:
        """It makes its folders even for that, which a dry run must not do."""
        if not self._program(settings):
            return None
        with tempfile.TemporaryDirectory() as scratch:
            return super()._version(settings, {**settings.env, **dict.fromkeys(_FOLDER_VARIABLES, scratch)})

    def _unwatched(self, settings: Settings, version: Version | None) -> str:
        if version and version >= _SECOND:
            which = f"OpenCode {dotted(version)}"
        elif _has_second(settings):
            which = "`opencode2`"
        else:
            return ""
        return say("{program} is V2, which is NOT watched: our plugin works only in V1 (1.x)", program=which)

    def _plugin(self, settings: Settings) -> Path:
        return self.folder(settings) / names.PLUGIN

    def _is_installed(self, settings: Settings) -> bool:
        return (contents(self._plugin(settings)) or b"").startswith(_SIGN)

    def _files(self, settings: Settings) -> dict[Path, bytes]:
        plugin = _SOURCE.read_bytes().replace(b'"$TASKWARDEN_SCRIPT"', _quoted(self._script(settings)))
        files, folder = super()._files(settings) | {self._plugin(settings): plugin}, self.folder(settings)
        if not (folder / "node_modules").exists() and not (folder / ".npmrc").exists():
            files[folder / ".npmrc"] = _NPM_SETTINGS
        return files


def _quoted(path: Path) -> bytes:
    return json.dumps(str(path)).encode()


def _has_second(settings: Settings) -> bool:
    return bool(shutil.which("opencode2", path=settings.env.get("PATH", "")))
