"""Every agent, channel and wake route by name, with the path of its class. Each is imported when needed.

A plugin is a module with AGENTS, CHANNELS or ROUTES tables like these, named under `plugins` in config.toml.
Hooks go through this module, so it imports next to nothing.
"""

from __future__ import annotations

import sys

from taskwarden.core.errors import AsRefusal, Refusal
from taskwarden.messages.words import joined, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

AGENTS = {
    "claude-code": "taskwarden.agents.claude_code.agent:ClaudeCode",
    "codex": "taskwarden.agents.codex.agent:Codex",
    "qwen-code": "taskwarden.agents.qwen_code.agent:QwenCode",
    "opencode": "taskwarden.agents.opencode.agent:OpenCode",
    "openclaw": "taskwarden.agents.openclaw.agent:OpenClaw",
    "clawteam": "taskwarden.agents.clawteam.agent:ClawTeam",
    "heartbeat-file": "taskwarden.agents.heartbeat_file.agent:HeartbeatFile",
}
# Where several can write to a recipient, the first does.
CHANNELS = {
    "feishu": "taskwarden.notify.channels.feishu:Feishu",
    "dingtalk": "taskwarden.notify.channels.dingtalk:DingTalk",
    "telegram": "taskwarden.notify.channels.telegram:Telegram",
    "email": "taskwarden.notify.channels.email:Email",
    "openclaw": "taskwarden.agents.openclaw.channel:OpenClawChannel",
    "feishu_webhook": "taskwarden.notify.channels.feishu_webhook:FeishuWebhook",
    "dingtalk_webhook": "taskwarden.notify.channels.dingtalk_webhook:DingTalkWebhook",
    "wecom": "taskwarden.notify.channels.wecom:WeCom",
    "webhook": "taskwarden.notify.channels.webhook:GenericWebhook",
    "apprise": "taskwarden.notify.channels.apprise:AppriseService",
    "desktop": "taskwarden.notify.channels.desktop:DesktopNotice",
}
# Those that belong to no one agent.
ROUTES = {
    "tmux": "taskwarden.wake.routes.tmux:TmuxRoute",
    "safari": "taskwarden.wake.routes.safari:SafariRoute",
    "chrome": "taskwarden.wake.routes.chrome:ChromeRoute",
    "command": "taskwarden.wake.routes.command:CommandRoute",
}
# Who reads a spool entry that no agent wrote.
SPOOL_SOURCES = {"reports": "taskwarden.store.deferred:read", "already_told": "taskwarden.store.told:read"}
# What writes a person's decision into a team's files, which lie above those who take the answer.
TEAM_DECISIONS = "taskwarden.team.people.decisions:decide"
# An agent, channel or route names the class of its own table. Those of our channels stand here, since every
# command reads the settings, and should not have to import a channel for that.
TABLES = {
    "notify": "taskwarden.config.notify:NotifySettings",
    "notify.webhook": "taskwarden.config.channels:WebhookSettings",
    "notify.feishu": "taskwarden.config.channels:FeishuSettings",
    "notify.feishu_webhook": "taskwarden.config.channels:FeishuWebhookSettings",
    "notify.dingtalk": "taskwarden.config.channels:DingTalkSettings",
    "notify.dingtalk_webhook": "taskwarden.config.channels:DingTalkWebhookSettings",
    "notify.telegram": "taskwarden.config.channels:TelegramSettings",
    "notify.wecom": "taskwarden.config.channels:WeComSettings",
    "notify.email": "taskwarden.config.channels:EmailSettings",
    "notify.desktop": "taskwarden.config.channels:DesktopSettings",
    "notify.apprise": "taskwarden.config.channels:AppriseSettings",
    "notify.deadman": "taskwarden.config.channels:DeadmanSettings",
    "wake": "taskwarden.config.wake:WakeSettings",
    "team": "taskwarden.config.team:TeamSettings",
    "budget": "taskwarden.config.spending:BudgetSettings",
    "digest": "taskwarden.config.spending:DigestSettings",
    "prices": "taskwarden.config.prices:PriceSettings",
    "web": "taskwarden.config.web:WebSettings",
}
# Fixed lanes, a setup target, team kinds and a value of `--via`, which a plugin's part would be taken for.
_RESERVED = ("people", "signal", "export", "requester", "deadman", "service", "notify", "pull", "auto")


class Registry:
    """The tables above, with those of some plugins. What it loads is untyped: see `agents.base`."""

    def __init__(self, plugins: Iterable[str] = ()) -> None:
        self.agents, self.channels, self.routes = dict(AGENTS), dict(CHANNELS), dict(ROUTES)
        self._agents: dict[str, Any] = {}
        for plugin in dict.fromkeys(plugins):
            self._add(plugin)

    def _add(self, plugin: str) -> None:
        try:
            members = vars(load(plugin))
        except Refusal as error:
            raise Refusal(joined(": ", ["plugins", str(error)])) from error
        kinds = {"AGENTS": (self.agents, "-"), "CHANNELS": (self.channels, "_"), "ROUTES": (self.routes, "-")}
        if not any(members.get(kind) for kind in kinds):
            raise Refusal(say("the plugin {plugin} has no AGENTS, CHANNELS or ROUTES", plugin=plugin))
        for kind, (table, joiner) in kinds.items():
            parts = members.get(kind, {})
            if not isinstance(parts, dict) or not all(isinstance(s, str) for s in (*parts, *parts.values())):
                raise Refusal(
                    say(
                        '{plugin}.{kind} must be a dict of names and paths: {{"name": "module:Class"}}',
                        plugin=plugin,
                        kind=kind,
                    )
                )
            for name, path in parts.items():
                # It becomes part of file names, task ids, shell commands and variables.
                letters = name.replace(joiner, "")
                if not (name.isascii() and name[:1].isalpha() and letters.isalnum() and letters.islower()):
                    raise Refusal(
                        say(
                            "{plugin}.{kind}: write {name!r} with a-z, 0-9 and {joiner} only",
                            plugin=plugin,
                            kind=kind,
                            name=name,
                            joiner=joiner,
                        )
                    )
                rivals = self.channels if table is self.channels else self.agents | self.routes
                if name in {*rivals, *SPOOL_SOURCES, *TABLES, *_RESERVED}:
                    raise Refusal(
                        say(
                            "{plugin}.{kind}: the name {name!r} is taken", plugin=plugin, kind=kind, name=name
                        )
                    )
                table[name] = path

    def agent(self, name: str) -> Any:
        if name not in self._agents:
            self._agents[name] = _instance(self.agents[name], "Agent", name)
        return self._agents[name]

    def route(self, name: str) -> Any:
        """An agent's, or one of no agent; None if there is none of that name."""
        with AsRefusal(say("the route {name} cannot be loaded", name=name)):
            if name in self.agents:
                return self.agent(name).route()
            return _instance(self.routes[name], "Route", name) if name in self.routes else None

    def loadable_agents(self) -> list[Any]:
        """A plugin's broken agent must not stop the others. `doctor` names it."""
        found = []
        for name in self.agents:
            try:
                found.append(self.agent(name))
            except Refusal:
                continue
        return found

    def reads(self, source: str) -> bool:
        return source in self.agents or source in SPOOL_SOURCES

    def spool_reader(self, source: str) -> Any:
        if not self.reads(source):
            raise Refusal(say("no agent is called {source}", source=source))
        return load(SPOOL_SOURCES[source]) if source in SPOOL_SOURCES else self.agent(source).read

    def tables(self, parent: str = "") -> list[str]:
        """The names that a table inside `parent` may have, or one at the top."""
        own = [name.rpartition(".")[2] for name in TABLES if name.rpartition(".")[0] == parent]
        owners = (
            name.replace("-", "_")
            for name in self._owners(parent)
            if name not in (*ROUTES, *CHANNELS) or not parent
        )
        return list(dict.fromkeys([*own, *owners]))

    def table_class(self, name: str) -> Any:
        """The class that describes a table of config.toml, or None if there is no such table.

        Raises Refusal if it belongs to a plugin's class that is broken.
        """
        if name in TABLES:
            return load(TABLES[name])
        parent, _, own = name.rpartition(".")
        for owner, path in self._owners(parent).items():
            if owner.replace("-", "_") == own:
                with AsRefusal(say("{path}.settings_class failed", path=path)):
                    return load(path).settings_class()
        return None

    def _owners(self, parent: str) -> dict[str, str]:
        return {"": self.agents, "notify": self.channels, "wake": self.routes}.get(parent, {})


def load(path: str) -> Any:
    """The module, or with "module:name" the thing in it."""
    module, _, name = path.partition(":")
    with AsRefusal(say("{path} cannot be loaded", path=path)):
        __import__(module)
        return getattr(sys.modules[module], name) if name else sys.modules[module]


def _instance(path: str, base: str, name: str) -> Any:
    """`base` is given by name, since its module lies above this one."""
    with AsRefusal(say("{path} cannot be loaded", path=path)):
        if base not in (ancestor.__name__ for ancestor in load(path).__mro__):
            raise Refusal(say("{path} does not derive from {base}", path=path, base=base))
        if (part := load(path)(name)).name != name:
            raise Refusal(say("{path} must keep the name {name!r} that it is given", path=path, name=name))
        return part
