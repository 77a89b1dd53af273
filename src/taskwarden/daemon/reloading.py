"""Taking up changes to config.toml while the daemon runs."""

import os
from contextlib import suppress

from taskwarden.config.settings import Settings
from taskwarden.daemon.outage.good_settings import watching_settings
from taskwarden.messages.words import say


class SettingsFile:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.mistake = settings, settings.mistake
        self.lost = False  # with its home, so its absence is not what anyone wants
        self._read = self._seen = _stamp(settings.file)

    def changed(self) -> bool:
        """Whether `settings` or `mistake` may have."""
        old, seen, self._seen = self.settings, self._seen, _stamp(self.settings.file)
        if self._seen == self._read:
            return False
        new = watching_settings(old.env, old.flags)
        if not new.text and self._seen != seen:  # wrong or empty, but perhaps only half written
            return False
        self._read = self._seen
        if self.lost and not self._seen:
            self.mistake = say("{path} is gone", path=old.file)
            return True
        self.lost = False
        if new.store != old.store:
            self.mistake = new.mistake or say(
                "{file}: another database or host name needs a restart", file=old.file
            )
        else:
            self.settings, self.mistake = new, new.mistake
        return True


def _stamp(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        info = os.stat(path)
        return info.st_mtime_ns, info.st_size
    return None
