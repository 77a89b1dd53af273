"""`setup openclaw`: the plugin and skills, a section in AGENTS.md, and the workspace's data folders."""

import json
import os
import shlex
import shutil
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from taskwarden.agents.installer import Check, told
from taskwarden.agents.openclaw import config as config
from taskwarden.agents.openclaw.agent import SELECTORS
from taskwarden.agents.openclaw.client import Declined, Installation, OpenClawError
from taskwarden.agents.openclaw.config import Binding
from taskwarden.agents.openclaw.plugin import ID, GatewayPlugin, instructions
from taskwarden.agents.openclaw.tracking.memory import recall, recalled
from taskwarden.agents.payload import tables, text
from taskwarden.config.checker import fold
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.core.task import Task
from taskwarden.install import service
from taskwarden.install.marked_file import MarkedFile
from taskwarden.install.old_calls import OldCall, old_calls
from taskwarden.install.removal import unwatch
from taskwarden.messages.words import Language, Words, joined, say
from taskwarden.store.ledger import Ledger
from taskwarden.system import daemon_contact
from taskwarden.system.files import make_private, write_atomic
from taskwarden.warden import Warden

_HEARTBEAT_RETIRED = (2026, 8, 1)
_SKILLS = ("task-coordinator", "team-coordinator", "trace-query")
_FOLDERS = {"trace_dir": "data/task-traces", "signal_dir": "data/signals"}
_MARKDOWN = "<!-- {} -->"
_INSTRUCTIONS = ("AGENTS.md", "HEARTBEAT.md")
_SETUP = Words("Run `taskwarden setup openclaw`.")


class _SetupStep(NamedTuple):
    words: str
    act: Callable[[], object]


def found(settings: Settings) -> bool:
    return config.installation(settings) is not None


def install(settings: Settings, dry_run: bool) -> list[str]:
    openclaw, before = _program(settings), config.binding(settings)
    selectors = {name: openclaw.environment[name] for name in SELECTORS if openclaw.environment.get(name)}
    state_dir = config.state_dir(settings, openclaw.environment)
    if before and state_dir != config.state_dir(settings, before.selectors):
        raise Refusal(
            say(
                "{home} watches the OpenClaw in {folder}. "
                "Give this one a TASKWARDEN_HOME of its own, "
                "or run `taskwarden setup openclaw --remove` first",
                home=settings.home,
                folder=config.state_dir(settings, before.selectors),
            )
        )
    plugin = GatewayPlugin(settings, openclaw, state_dir)
    with _refusing():
        # OpenClaw creates files whenever it runs, so a dry run goes by its default layout.
        workspaces = [config.workspace(settings)] if dry_run else _workspaces(settings, openclaw)
        old = not dry_run and openclaw.version() < _HEARTBEAT_RETIRED
        edits = [
            *_sections(workspaces, settings.language, heartbeat=old),
            _folder_settings(settings, workspaces[0]),
        ]
        created = {str(file.path) for file, text in edits if text and not file.exists}
        node = shutil.which("node", path=openclaw.environment.get("PATH"))
        kept = sorted(created.union(before.created if before else ()))
        binding = Binding(openclaw.program, os.path.dirname(node or ""), selectors, workspaces, kept)
        notes = list(_legacy_notes(workspaces[0], first_time=not before))
        steps = [*_plugin_steps(plugin, dry_run)]
        if binding != before:
            steps.append(
                _SetupStep(
                    say("remember this OpenClaw in {file}", file=config.binding_file(settings)),
                    lambda: _bind(settings, binding),
                )
            )
        steps += [_edit(file, text) for file, text in edits if text != file.text]
        lines = _carry_out(steps, dry_run) or [say("OpenClaw is set up already")]
    if not dry_run:
        for folder in _FOLDERS.values():
            os.makedirs(os.path.join(workspaces[0], folder), 0o700, exist_ok=True)
        Warden(Settings(settings.env)).ensure_daemon()
    if old and steps:
        notes.append(say("this version loads a plugin only when it starts: run `openclaw gateway restart`"))
    if not before:
        notes.append(
            say("the plugin starts no daemon: to have one after a reboot, run `taskwarden setup service`")
        )
    # Only now, since our section may have moved the lines below it.
    return lines + notes + [joined(": ", [call.found, call.fix]) for call in _old_calls(workspaces)]


def remove(settings: Settings, dry_run: bool) -> list[str]:
    binding, openclaw = config.binding(settings), config.installation(settings)
    workspaces = binding.workspaces if binding else [config.workspace(settings)]
    files = [MarkedFile(Path(folder, name), _MARKDOWN) for folder in workspaces for name in _INSTRUCTIONS]
    steps = []
    if (
        openclaw
        and (
            plugin := GatewayPlugin(settings, openclaw, config.state_dir(settings, openclaw.environment))
        ).ours
    ):
        steps.append(_SetupStep(say("uninstall the {id} plugin and its skills", id=ID), plugin.uninstall))
    for file in (*files, _config_file(settings)):
        if file.marked and binding and str(file.path) in binding.created and not file.without_block().strip():
            steps.append(_SetupStep(say("delete {path}", path=file.path), file.path.unlink))
        elif file.marked:
            steps.append(_edit(file, file.without_block()))
    if binding:
        steps.append(_SetupStep(say("forget this OpenClaw"), lambda: _unbind(settings)))
    with _refusing():
        return _carry_out(steps, dry_run) or [say("nothing of ours is in OpenClaw")]


def _program(settings: Settings) -> Installation:
    """An environment that picks no profile means the one that was set up before."""
    if openclaw := config.installation(settings, bound=not any(map(settings.env.get, SELECTORS))):
        return openclaw
    raise Refusal(say("The openclaw program was not found: put it on PATH, or name it in OPENCLAW_BIN"))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except OpenClawError as error:
        raise Refusal(str(error)) from None


def _carry_out(steps: list[_SetupStep], dry_run: bool) -> list[str]:
    for step in () if dry_run else steps:
        step.act()
    return told([step.words for step in steps], dry_run)


def _workspaces(settings: Settings, openclaw: Installation) -> list[str]:
    agents = sorted(
        tables({"": openclaw.ask("agents", "list")}, ""), key=lambda agent: not agent.get("isDefault")
    )
    folders = [settings.path(folder) for agent in agents if (folder := text(agent, "workspace"))]
    return list(dict.fromkeys(folders)) or [config.workspace(settings)]


def _plugin_steps(plugin: GatewayPlugin, dry_run: bool) -> Iterator[_SetupStep]:
    def install() -> None:
        plugin.install()
        if not plugin.enabled():
            plugin.enable()

    if not plugin.current:
        words = say("install the {id} plugin and its skills in {folder}", id=ID, folder=plugin.folder)
        if plugin.legacy:
            words = say("{step}, keeping the legacy one in {folder}", step=words, folder=plugin.legacy_copy)
        yield _SetupStep(words, install)
    elif not dry_run and not plugin.enabled():
        yield _SetupStep(say("enable the {id} plugin", id=ID), plugin.enable)


def _sections(
    workspaces: list[str], language: Language, *, heartbeat: bool
) -> Iterator[tuple[MarkedFile, str]]:
    """Each file with the text that it should have."""
    for workspace in workspaces:
        file = MarkedFile(Path(workspace, "AGENTS.md"), _MARKDOWN)
        yield file, file.with_block(instructions("AGENTS.md", language))
    file = MarkedFile(Path(workspaces[0], "HEARTBEAT.md"), _MARKDOWN)
    yield file, file.with_block(instructions("HEARTBEAT.md", language)) if heartbeat else file.without_block()


def _config_file(settings: Settings) -> MarkedFile:
    # Keys outside any table must come first.
    return MarkedFile(Path(settings.file), "# {}", at_top=True)


def _folder_settings(settings: Settings, workspace: str) -> tuple[MarkedFile, str]:
    """A folder that the user has chosen stays theirs."""
    file = _config_file(settings)
    chosen = set(map(fold, tomllib.loads(file.without_block().removeprefix("\ufeff"))))
    folders = {key: os.path.join(workspace, folder) for key, folder in _FOLDERS.items() if key not in chosen}
    lines = [f"{key} = {json.dumps(folder, ensure_ascii=False)}" for key, folder in folders.items()]
    return file, file.with_block("\n".join(lines)) if lines else file.without_block()


def _edit(file: MarkedFile, new_text: str) -> _SetupStep:
    words = say("edit {path}", path=file.path) if file.exists else say("create {path}", path=file.path)
    return _SetupStep(words, lambda: file.save(new_text))


def _bind(settings: Settings, binding: Binding) -> None:
    make_private(settings.home)
    make_private(os.path.dirname(config.binding_file(settings)))
    write_atomic(config.binding_file(settings), json.dumps(binding._asdict(), indent=2))


def _unbind(settings: Settings) -> None:
    """The copy of a legacy plugin is the user's, and stays."""
    folder = Path(config.binding_file(settings)).parent
    shutil.rmtree(folder / ID, ignore_errors=True)
    os.unlink(config.binding_file(settings))
    if not any(folder.iterdir()):
        folder.rmdir()
    unwatch(settings, _release)


def _release(ledger: Ledger, now: float) -> list[Task]:
    with recalled(ledger) as memory:
        runs, memory.gateway = memory.open_runs(), None
        for run in runs:
            run.ended_at, run.announced = now, True
        return [task for run in runs if run.task_id and (task := ledger.get(run.task_id))]


def _shadowing(workspace: str) -> list[str]:
    """A workspace's own skill wins over a plugin's of the same name."""
    return [
        str(folder) for name in _SKILLS if ((folder := Path(workspace, "skills", name)) / "SKILL.md").exists()
    ]


def _old_calls(workspaces: list[str]) -> list[OldCall]:
    return [call for folder in workspaces for name in _INSTRUCTIONS for call in old_calls(Path(folder, name))]


def _legacy_notes(workspace: str, *, first_time: bool) -> Iterator[str]:
    data, script = (
        Path(workspace, "data"),
        Path(workspace, "skills", _SKILLS[0], "scripts", "task_tracker.py"),
    )
    if script.exists() or (first_time and any(data.glob("task-traces/*/task_plan.json"))):
        command = shlex.join(["taskwarden", "import", str(data)])
        yield say("found the legacy tracker: bring its history over with `{command}`", command=command)
    if folders := _shadowing(workspace):
        yield say("these skills hide ours until you move them away: {names}", names=", ".join(folders))


def checks(warden: Warden) -> list[Check]:
    settings = warden.settings
    binding, openclaw = config.binding(settings), config.installation(settings)
    if not openclaw:
        fix = say("Put it on PATH or name it in OPENCLAW_BIN, then run `taskwarden setup openclaw`.")
        if not binding:
            return []
        return [Check("openclaw", False, say("{program} is gone", program=binding.program), fix)]
    plugin = GatewayPlugin(settings, openclaw, config.state_dir(settings, openclaw.environment))
    if not binding and not plugin.ours:
        detail = say("OpenClaw is installed, but not watched")
        return [Check("openclaw", False, detail, _SETUP.say(), advice=True)]
    findings = [_delivery(warden, openclaw)]
    if not daemon_contact.runs(settings.home) and not service.in_crontab(settings):
        detail = say("no daemon reads the plugin's events, and the plugin cannot start one")
        findings.append(Check(say("openclaw daemon"), False, detail, say("Run `taskwarden setup service`.")))
    if plugin.ours and not plugin.intact:
        detail = say("the plugin is from another taskwarden")
        findings.append(Check(say("openclaw version"), False, detail, _SETUP.say(), True))
    if folders := _shadowing(config.workspace(settings)):
        detail = say("older skills hide ours: {names}", names=", ".join(folders))
        fix = say("Move them out of the workspace.")
        findings.append(Check(say("openclaw skills"), False, detail, fix, True))
    calls = _old_calls(binding.workspaces if binding else [config.workspace(settings)])
    return findings + [
        Check(say("openclaw instructions"), False, call.found, call.fix, True) for call in calls
    ]


def _delivery(warden: Warden, openclaw: Installation) -> Check:
    """Send a token to the plugin through the gateway, and look for it in the store."""
    name, token = say("openclaw plugin"), os.urandom(8).hex()
    try:
        openclaw.call(f"{ID}.ping", token=token)
    except Declined:
        fix = say("Run `taskwarden setup openclaw`. If that is not enough, run `openclaw gateway restart`.")
        return Check(name, False, say("the gateway is running without the plugin"), fix)
    except OpenClawError as error:
        detail = say("the gateway does not answer ({error})", error=str(error))
        fix = say("Run `openclaw gateway start`.")
        return Check(name, False, detail, fix)
    warden.drain()
    if recall(warden.reader).token == token:
        return Check(name, True, say("a test event went from the gateway to the store"))
    detail = say("the plugin runs, but its events do not reach {home}", home=warden.settings.home)
    return Check(name, False, detail, _SETUP.say())
