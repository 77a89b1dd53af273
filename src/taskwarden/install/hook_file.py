"""Our entries in an agent's hooks file, which is the user's: all else in it stays as it is."""

import codecs
import json
import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

from taskwarden.core.errors import Refusal
from taskwarden.install import json_text
from taskwarden.messages.words import say
from taskwarden.system import os_errors
from taskwarden.system.files import write_atomic
from taskwarden.text.clean import Json

_MAX_BYTES = 10 << 20


class HookFile:
    """`sign` is the word by which our commands are known, wherever taskwarden's home was at the time."""

    def __init__(self, path: Path, sign: str, *, comments: bool = False) -> None:
        self.path = path
        self.backup = path.with_name(f"{path.name}.taskwarden.bak")
        self._sign, self._comments = sign, comments
        self._raw = _read(path)
        self.document = _parse(path, self._raw, comments)

    def commands(self) -> dict[str, tuple[int, str]]:
        """For each event that we are registered for, the number of our group and our first command."""
        return {
            event: (index, hook["command"])
            for event, groups in self.document.get("hooks", {}).items()
            for index, group in enumerate(groups if isinstance(groups, list) else ())
            for hook in self._ours(group)[:1]
        }

    def ours_for(self, event: str) -> list[Json]:
        groups = self.document.get("hooks", {}).get(event)
        return [hook for group in (groups if isinstance(groups, list) else ()) for hook in self._ours(group)]

    def merged(self, wanted: Mapping[str, list[Json]]) -> Json:
        """The document with exactly these hooks of ours."""
        hooks = dict(self.document.get("hooks", {}))
        present = self.commands()
        for event in present.keys() - wanted.keys():
            hooks[event] = self._replaced(hooks[event], [])
            if not hooks[event]:
                del hooks[event]
        for event, ours in wanted.items():
            groups = hooks.get(event, [])
            if not isinstance(groups, list):
                _refuse(self.path, say("hooks.{event} is not a list", event=event))
            # Codex trusts hooks by their position, so ours is changed in place or goes last.
            hooks[event] = self._replaced(groups, ours) if event in present else [*groups, {"hooks": ours}]
        return self.document | {"hooks": hooks}

    def save(self, document: Json) -> None:
        """The backup is the file as it last was without us."""
        if not self.commands():
            self.backup.unlink(missing_ok=True)
            if self._raw is not None:
                write_atomic(self.backup, self._raw)
        self._write(self._render(document))

    def restore(self) -> None:
        """Take our entries out. If nothing else has changed since the backup, bring back its very bytes."""
        raw = _read(self.backup)
        original = _parse(self.backup, raw, self._comments)
        rest = self._without_ours(original)
        if rest != original or self._notes(self._raw) != self._notes(raw):
            self._write(self._render(rest))
        elif raw is None:
            self.path.resolve().unlink()
        else:
            self._write(raw)
        self.backup.unlink(missing_ok=True)

    def _notes(self, raw: bytes | None) -> str:
        """The letters of its comments, which are as much the user's as its settings."""
        text = (raw or b"").decode("utf-8-sig")
        pairs = zip(text, json_text.without_comments(text), strict=True) if self._comments else ()
        return "".join(letter for letter, bare in pairs if letter != bare)

    def _ours(self, group: object) -> list[Json]:
        hooks = group.get("hooks") if isinstance(group, dict) else None
        return [
            hook
            for hook in (hooks if isinstance(hooks, list) else ())
            if isinstance(hook, dict)
            and isinstance(hook.get("command"), str)
            and self._sign in hook["command"]
        ]

    def _replaced(self, groups: list[Any], new: list[Json]) -> list[Any]:
        """`groups` with `new` in the place of our first hook, and without our others."""
        kept = []
        for group in groups:
            if not (ours := self._ours(group)):
                kept.append(group)
                continue
            first = group["hooks"].index(ours[0])
            theirs = [hook for hook in group["hooks"] if hook not in ours]
            if hooks := [*theirs[:first], *new, *theirs[first:]]:
                kept.append(group | {"hooks": hooks})
            new = []
        return kept

    def _without_ours(self, original: Json) -> Json:
        """A list or table that held only our entries goes too, unless `original` had it."""
        hooks = dict(self.document.get("hooks", {}))
        for event in self.commands():
            hooks[event] = self._replaced(hooks[event], [])
            if not hooks[event] and event not in original.get("hooks", {}):
                del hooks[event]
        rest = self.document | {"hooks": hooks}
        if not hooks and "hooks" not in original:
            del rest["hooks"]
        return rest

    def _render(self, document: Json) -> bytes:
        """In the file's own indentation and line ends, so that a diff of it shows only our entries."""
        raw = self._raw or b""
        found, text = re.search(rb'\n([ \t]+)"', raw), raw.decode("utf-8-sig")
        indent, newline = found[1].decode() if found else "  ", "\r\n" if b"\r\n" in raw else "\n"
        if not self._comments:
            text = (json.dumps(document, ensure_ascii=False, indent=indent) + "\n").replace("\n", newline)
            return text.encode(errors="backslashreplace")
        if not json_text.without_comments(text).strip():
            text += newline * bool(text) + f"{{{newline}}}{newline}"
        mark = codecs.BOM_UTF8 if raw.startswith(codecs.BOM_UTF8) else b""
        return mark + json_text.changed(text, document, indent, newline).encode(errors="backslashreplace")

    def _write(self, data: bytes) -> None:
        target = self.path.resolve()  # a link into the user's dotfiles stays a link
        before = None if self._raw is None else target.stat()
        write_atomic(target, data, mode=stat.S_IMODE(before.st_mode) if before else 0o600)
        if before and os.geteuid() == 0:
            os.chown(target, before.st_uid, before.st_gid)


def _read(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            raw = file.read(_MAX_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        _refuse(path, say("it cannot be read ({why})", why=os_errors.reason(error)))
    if len(raw) > _MAX_BYTES:
        _refuse(path, say("it is larger than 10 MB"))
    return raw


def _parse(path: Path, raw: bytes | None, comments: bool) -> Json:
    try:
        text = (raw or b"").decode("utf-8-sig")
        text = json_text.without_comments(text) if comments else text
        document = json.loads(text) if text.strip() else {}
        json.dumps(document, allow_nan=False)
    except UnicodeDecodeError:
        _refuse(path, say("it is not UTF-8 text"))
    except (ValueError, RecursionError) as error:
        _refuse(path, say("it is not valid JSON ({error})", error=str(error)))
    if not isinstance(document, dict):
        _refuse(path, say("it does not hold a JSON object"))
    if not isinstance(document.get("hooks", {}), dict):
        _refuse(path, say('"hooks" is not a JSON object'))
    return document


def _refuse(path: Path, why: str) -> NoReturn:
    raise Refusal(
        say("{path} was left untouched: {why}. Fix it, then try again", path=path, why=why)
    ) from None
