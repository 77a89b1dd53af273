"""OpenClaw as an agent: what it declares, and where its parts are."""

from __future__ import annotations

import os

from taskwarden.agents.base import Agent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from taskwarden.agents.installer import Installer
    from taskwarden.agents.launcher import Launcher
    from taskwarden.agents.meter import Meter
    from taskwarden.agents.route import Route
    from taskwarden.config.checker import Table
    from taskwarden.config.settings import Settings
    from taskwarden.core.effects import Alert
    from taskwarden.core.links import Links
    from taskwarden.core.task import Task
    from taskwarden.store.ledger import Ledger
    from taskwarden.store.spool import SpoolEntry
    from taskwarden.text.recipients import Recipient
    from taskwarden.warden import Warden


# The variables by which OpenClaw picks its state folder and its gateway.
PATHS = ("OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_WORKSPACE_DIR")
SELECTORS = (*PATHS, "OPENCLAW_PROFILE", "OPENCLAW_GATEWAY_PORT")


class OpenClaw(Agent):
    title = "OpenClaw"
    service_variables = (*SELECTORS, "OPENCLAW_BIN")
    session_variables = ("OPENCLAW_SHELL",)
    lanes = ("requester",)

    @classmethod
    def settings_class(cls) -> type[Table]:
        from taskwarden.agents.openclaw.config import OpenClawSettings

        return OpenClawSettings

    def read(self, entry: SpoolEntry, ledger: Ledger) -> None:
        from taskwarden.agents.openclaw.tracking import hooks

        hooks.read(entry, ledger)

    def poll(self, warden: Warden) -> float | None:
        """Where there is no OpenClaw, this costs one query and one stat."""
        from taskwarden.agents.openclaw.config import binding_file, memory_memo

        bound = os.path.exists(binding_file(warden.settings))
        if not bound and not warden.reader.recall(memory_memo(warden.host)):
            return None
        from taskwarden.agents.openclaw.tracking import poller

        return poller.poll(warden, bound)

    def adopt_session(self, ledger: Ledger, task_id: str, prompt: str, at: float) -> None:
        from taskwarden.agents.openclaw.tracking import acp

        acp.adopt(ledger, task_id, prompt, at)

    def route(self) -> Route:
        from taskwarden.agents.openclaw.wake import OpenClawRoute

        return OpenClawRoute(self.name)

    def links_back(self, env: Mapping[str, str]) -> Links:
        """The plugin tells each exec command which session runs it."""
        if not (session := env.get("TASKWARDEN_REQUESTER", "")).startswith("agent:"):
            return {}
        from taskwarden.agents.openclaw.names import OpenClawLink
        from taskwarden.core.links import TaskLink

        return {OpenClawLink.SESSION: session, TaskLink.WOKEN_BY: self.name}

    def can_stop(self, task: Task) -> bool:
        """A subagent, and not a background command."""
        from taskwarden.agents.openclaw.names import OpenClawLink

        return OpenClawLink.CHILD in task.links and task.agent != "exec"

    def keep_stopped(self, warden: Warden, tasks: Sequence[Task]) -> None:
        if tasks:
            from taskwarden.agents.openclaw import stopping

            stopping.cancel(warden, tasks)

    def installer(self) -> Installer:
        from taskwarden.agents.openclaw import setup

        return setup

    def meter(self) -> Meter:
        from taskwarden.agents.openclaw.usage import OpenClawMeter

        return OpenClawMeter()

    def launcher(self) -> Launcher:
        from taskwarden.agents.openclaw.launch import OpenClawLauncher

        return OpenClawLauncher()

    def owners(self, settings: Settings, alert: Alert) -> Iterable[Recipient]:
        from taskwarden.agents.openclaw import owner

        return owner.find(settings, alert)

    def uses_bot(self, settings: Settings, service: str, bot_id: str) -> bool:
        from taskwarden.agents.openclaw.accounts import Accounts

        return Accounts(settings).has_bot(service, bot_id)

    def deliver(self, warden: Warden, lane: str, task_id: str | None) -> float | None:
        from taskwarden.agents.openclaw import requester

        return requester.step(warden, lane, task_id)
