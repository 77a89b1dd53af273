"""Setting up an agent with sessions: a script in our home, something that calls it, and the skill."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Literal

from taskwarden.agents.installer import Check, told
from taskwarden.agents.sessions import children
from taskwarden.agents.sessions.agent import SessionAgent
from taskwarden.agents.sessions.answering import hook as answer_hook
from taskwarden.agents.sessions.hooks import last_arrival
from taskwarden.agents.sessions.polling.json_lines import changed_at
from taskwarden.agents.sessions.session import Session
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Activity, Amend, Rest
from taskwarden.core.links import Links, TaskLink
from taskwarden.core.task import Task
from taskwarden.install import agent_texts
from taskwarden.install.hook_file import HookFile
from taskwarden.install.removal import unwatch
from taskwarden.messages.words import say
from taskwarden.store import tasks
from taskwarden.store.ledger import Ledger
from taskwarden.system.files import make_private, write_atomic
from taskwarden.text.durations import span
from taskwarden.warden import Warden

Version = tuple[int, ...]
_PACKAGE = Path(__file__).parent
_SKILL = "skills/taskwarden"
# A transcript is written a little before the hook for the same thing has been taken in.
_ARRIVAL_SLACK = 60


class SessionInstaller:
    """All but the way in which the agent comes to run our script."""

    command: ClassVar[str]  # the agent's program; its folder is ~/.COMMAND unless `folder_variable` is set
    folder_variable: ClassVar[str] = ""
    transcripts: ClassVar[str] = ""  # a glob under that folder; each file is named after its session

    def __init__(self, agent: SessionAgent) -> None:
        self.agent, self.name, self.title = agent, agent.name, agent.title

    @property
    def check_name(self) -> str:
        return say("{name} hooks", name=self.name)

    def folder(self, settings: Settings) -> Path:
        return Path(settings.path(settings.env.get(self.folder_variable) or f"~/.{self.command}"))

    def found(self, settings: Settings) -> bool:
        return bool(self._program(settings)) or self.folder(settings).is_dir()

    def _stale(self, settings: Settings) -> dict[Path, bytes]:
        return {path: data for path, data in self._files(settings).items() if contents(path) != data}

    def _write(self, settings: Settings, files: Mapping[Path, bytes]) -> None:
        make_private(settings.home)
        for path, data in files.items():
            self._make_folder(settings, path.parent)
            write_atomic(path, data, mode=0o644)

    def _delete(self, settings: Settings, files: list[Path], *, was_set_up: bool) -> None:
        for path in files:
            path.unlink()
        for folder in reversed(self._made_folders(settings)):
            with suppress(OSError):  # it has come to hold someone else's files
                Path(folder).rmdir()
        self._receipt(settings).unlink(missing_ok=True)
        if was_set_up:
            unwatch(settings, self._release)

    def _not_on_path(self) -> str:
        return say("{title} was not found on PATH; run setup again once it is installed", title=self.title)

    def _lost_events(self, settings: Settings) -> list[Check]:
        if not Path(settings.home, "spool.full").exists():
            return []
        detail = say("it has filled up, and events were lost")
        return [Check(say("{name} spool", name=self.name), False, detail, "taskwarden watch")]

    def _release(self, ledger: Ledger, now: float) -> list[Task]:
        """A task that is someone else's stays open, and goes by what else it shows."""
        own = []
        for task in tasks.running(ledger.db, ledger.host, link=TaskLink.PROGRAM, value=self.name):
            if session := Session.reporting_to(ledger, task, now):
                if reaction := self.agent.hooks().look(session):  # it may have ended a moment ago
                    reaction()
                if not session.task.running:
                    session.save()
                    continue
                for child in children.running(session):
                    children.drop(session, child)
                session.over = True
                session.save()
                if not session.memory.guest:
                    own.append(task)
                elif task.supervised:
                    links: Links = dict.fromkeys((TaskLink.SESSION_ID, TaskLink.SESSION_PID), "")
                    session.tell(Amend(task.id, now, links=links))
                    session.tell(Activity(task.id, now))
                else:
                    session.tell(Rest(task.id, now))
        return own

    def _arrival(self, warden: Warden, set_up_at: float) -> Check:
        name = self.check_name
        warden.drain()
        with warden.ledger() as ledger:
            arrived_at = ledger.recall(last_arrival(warden.host, self.agent)) or 0
            since = max(set_up_at, arrived_at + _ARRIVAL_SLACK)
            for session_id, path in self._sessions_since(warden.settings, since).items():
                known = Session.recall(self.agent, ledger, session_id, warden.now())
                if not known and not ledger.get(self.agent.task_id(session_id)):
                    detail = say("registered, but nothing came from the session that wrote {path}", path=path)
                    fix = say("see that {title} runs with its hooks on", title=self.title)
                    return Check(name, False, detail, fix)
        if not arrived_at:
            fix = say("send a prompt in {title}, then run doctor again", title=self.title)
            return Check(name, False, say("registered, but no event has arrived yet"), fix, advice=True)
        detail = say(
            "arriving; the last came {span} ago",
            span=span(warden.now() - arrived_at, warden.settings.language),
        )
        return Check(name, True, detail)

    def _sessions_since(self, settings: Settings, since: float) -> dict[str, Path]:
        """By id, the file that shows each to have been at work."""
        found = self.folder(settings).glob(self.transcripts) if self.transcripts else ()
        return {path.stem[-36:]: path for path in found if changed_at(str(path)) > since}

    def _script(self, settings: Settings) -> Path:
        return Path(settings.home, f"taskwarden-{self.name}.sh")

    def _files(self, settings: Settings) -> dict[Path, bytes]:
        variables = " ".join(self.agent.hook_variables).encode()
        script = Path(self.agent.hook_script).read_bytes().replace(b"$TASKWARDEN_HOOK_VARIABLES", variables)
        skill = {
            self.folder(settings) / _SKILL / path.name: agent_texts.read(path, settings.language).encode()
            for path in agent_texts.originals(_PACKAGE / _SKILL)
        }
        files, python = {self._script(settings): script, **skill}, os.fsencode(shlex.quote(sys.executable))
        return {path: data.replace(b"$TASKWARDEN_PYTHON", python) for path, data in files.items()}

    def _receipt(self, settings: Settings) -> Path:
        return Path(settings.home, f"{self.name}-folders.json")

    def _made_folders(self, settings: Settings) -> list[str]:
        with suppress(OSError, ValueError):
            return list(json.loads(self._receipt(settings).read_bytes()))
        return []

    def _make_folder(self, settings: Settings, folder: Path) -> None:
        """Note each folder that is new, so that removal takes away those and no others."""
        if new := [str(path) for path in (*reversed(folder.parents), folder) if not path.exists()]:
            write_atomic(self._receipt(settings), json.dumps(self._made_folders(settings) + new))
            folder.mkdir(parents=True)

    def _program(self, settings: Settings) -> str | None:
        return shutil.which(self.command, path=settings.env.get("PATH", ""))

    def _version(self, settings: Settings, env: Mapping[str, str] | None = None) -> Version | None:
        if program := self._program(settings):
            with suppress(OSError, subprocess.TimeoutExpired):
                answer = subprocess.run(
                    [program, "--version"],
                    env=env or settings.env,
                    input=b"",
                    capture_output=True,
                    timeout=20,
                )
                if found := re.search(rb"(\d+)\.(\d+)\.(\d+)", answer.stdout):
                    return tuple(map(int, found.groups()))
        return None


class HookInstaller(SessionInstaller):
    """For an agent whose hooks are entries in a JSON file."""

    hooks_name: ClassVar[str]  # the file in its folder that holds them
    off_switch: ClassVar[str] = ""  # the key in that file that turns all hooks off
    comments: ClassVar[bool] = False  # the agent allows them in that file
    events: ClassVar[Mapping[str, Version]]  # each with the first version that is known to have it
    assumed: ClassVar[Version] = ()  # when the agent is not installed yet, or will not say
    timeout: ClassVar[int] = 10
    answers: ClassVar[bool] = True  # it takes a decision from a PermissionRequest hook

    def more_hooks(self, script: Path, event: str) -> list[dict[str, object]]:
        """Entries that follow ours. Each command must name `script`, by which removal knows it."""
        return []

    def obstacle(self, settings: Settings) -> Check | None:
        """What the agent's own settings say against running our hooks."""
        hooks = self.hook_file(settings)
        if self.off_switch and hooks.document.get(self.off_switch):
            fix = say("take {switch} out of {path}", switch=self.off_switch, path=hooks.path)
            return Check(self.check_name, False, say("all hooks are off"), fix)
        return None

    def hook_file(self, settings: Settings) -> HookFile:
        return HookFile(
            self.folder(settings) / self.hooks_name, self._script(settings).name, comments=self.comments
        )

    def install(self, settings: Settings, dry_run: bool) -> list[str]:
        hooks, version = self.hook_file(settings), self._version(settings)
        events = self._known(version)
        if not events:
            raise Refusal(
                say(
                    "{title} {version} has no hooks; update it, then try again",
                    title=self.title,
                    version=dotted(version or ()),
                )
            )
        wanted = hooks.merged({event: self._hooks(settings, event) for event in events})
        stale = self._stale(settings)
        lines: list[str] = [say("write {path}", path=path) for path in stale]
        if wanted != hooks.document:
            if hooks.path.exists() and not hooks.commands():
                lines.append(say("back up {path} as {backup}", path=hooks.path, backup=hooks.backup.name))
            lines.append(say("register {count} hook events in {path}", count=len(events), path=hooks.path))
        if not dry_run:
            self._write(settings, stale)
            if wanted != hooks.document:
                self._make_folder(settings, hooks.path.parent)
                hooks.save(wanted)
        notes: list[str] = []
        if version is None:
            notes.append(self._not_on_path())
        elif missing := self.events.keys() - events:
            notes.append(
                say(
                    "{title} {version} may not know {names}: left out",
                    title=self.title,
                    version=dotted(version),
                    names=", ".join(sorted(missing)),
                )
            )
        return (told(lines, dry_run) or [say("{path} is up to date", path=hooks.path)]) + notes

    def remove(self, settings: Settings, dry_run: bool) -> list[str]:
        hooks = self.hook_file(settings)
        ours = [path for path in self._files(settings) if path.exists()]
        lines: list[str] = [say("remove our hooks from {path}", path=hooks.path)] if hooks.commands() else []
        lines += [say("delete {path}", path=path) for path in ours]
        if not dry_run:
            if hooks.commands():
                hooks.restore()
            self._delete(settings, ours, was_set_up=bool(lines))
        return told(lines, dry_run) or [say("nothing of ours is in {path}", path=hooks.path)]

    def checks(self, warden: Warden) -> list[Check]:
        settings, name, setup = warden.settings, self.check_name, f"taskwarden setup {self.name}"
        hooks = self.hook_file(settings)
        registered = {event: command for event, (_, command) in hooks.commands().items()}
        script = self._script(settings)
        if not registered:
            detail = say("not set up in {path}", path=hooks.path)
            return [Check(name, False, detail, setup, advice=not script.exists())]
        if not script.exists() or any(
            registered[e] != self._hook(settings, e)["command"] for e in registered
        ):
            detail = say("{path} does not lead to {script}", path=hooks.path, script=script)
            return [Check(name, False, detail, setup)]
        set_up_at = max(changed_at(str(script)), changed_at(str(hooks.path)))
        found = [self.obstacle(settings) or self._arrival(warden, set_up_at)]
        missing = set(self._known(self._version(settings))) - registered.keys()
        if missing or contents(script) != self._files(settings)[script]:
            why = (
                say("not registered for {names}", names=", ".join(sorted(missing)))
                if missing
                else say("{script} is out of date", script=script)
            )
            found.append(Check(say("{name} setup", name=self.name), False, why, setup, advice=True))
        if len(hooks.ours_for("PermissionRequest")) == 1 and self.answers:
            why = say("the hook that takes answers is not registered")
            found.append(Check(say("{name} answers", name=self.name), False, why, setup, advice=True))
        return found + self._lost_events(settings)

    def _hook(self, settings: Settings, event: str) -> dict[str, object]:
        """The line must mean the same in sh, zsh and fish, and stay as it is: Codex trusts its hash.

        A shell that cannot find the script exits 2, which would block the agent; hence the `|| true`.
        """
        # The third word marks the events that begin work.
        word = " summon" if event in ("SessionStart", "UserPromptSubmit") else ""
        script = shlex.quote(str(self._script(settings)))
        command = f'/bin/sh {script} {self.name} "$PPID"{word} 2>/dev/null || true'
        return {"type": "command", "command": command, "timeout": self.timeout}

    def _hooks(self, settings: Settings, event: str) -> list[dict[str, object]]:
        answering = [self._answer_hook(settings)] if event == "PermissionRequest" and self.answers else []
        return [self._hook(settings, event), *answering, *self.more_hooks(self._script(settings), event)]

    def _answer_hook(self, settings: Settings) -> dict[str, object]:
        return self.waiting_hook(self._script(settings), "answer") | {"timeout": answer_hook.TIMEOUT}

    def waiting_hook(self, script: Path, word: Literal["answer", "listen"]) -> dict[str, object]:
        command = f"/bin/sh {shlex.quote(str(script))} {self.name} 0 {word} 2>/dev/null || true"
        return {"type": "command", "command": command}

    def _known(self, version: Version | None) -> list[str]:
        """An event that the agent does not know can stop it at a warning, or void the whole file."""
        return [event for event, since in self.events.items() if since <= (version or self.assumed)]


def contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def dotted(version: Version) -> str:
    return ".".join(map(str, version))
