"""The home folder, config.toml and the environment, as one object."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from taskwarden.config.checker import Duration, Table, build, fold, positive_duration
from taskwarden.config.language import language_named, language_of_locale
from taskwarden.core.errors import Refusal
from taskwarden.core.links import Link, TaskLink
from taskwarden.core.policy import Policy
from taskwarden.core.record import Record
from taskwarden.messages.words import Language, joined, say
from taskwarden.registry import TABLES, Registry
from taskwarden.text.durations import parse_duration
from taskwarden.text.secrets import mask

if TYPE_CHECKING:
    from datetime import tzinfo

T = TypeVar("T", bound=Table)

MAX_CONFIG_BYTES = 1 << 20
_DEFAULT = Policy()
# These say which task a process belongs to. Each agent adds those of its sessions.
_TASK_VARIABLES = (
    "TASKWARDEN_TASK",
    "TASKWARDEN_TEAM_TASK",
    "TASKWARDEN_REQUESTER",
    "TASKWARDEN_RUNS",
    "TMUX_PANE",
)


def _zone(value: object) -> "tzinfo | None":
    from datetime import datetime

    name = str(value).strip()
    offset = name.upper().removeprefix("UTC").removeprefix("GMT") or "+0"
    if offset[0] in "+-":
        hours, _, minutes = offset[1:].partition(":")
        try:
            return datetime.strptime(f"{offset[0]}{hours:0>2}{minutes}".ljust(5, "0"), "%z").tzinfo
        except ValueError:
            raise Refusal(say("{name!r} is not an offset such as +08:00", name=name)) from None
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        for known in zoneinfo.available_timezones():
            if known.lower() == name.lower():
                return zoneinfo.ZoneInfo(known)
    raise Refusal(say("{name!r} is not a time zone such as Asia/Shanghai or +08:00", name=name))


def _language(value: object) -> Language:
    if language := language_named(str(value)):
        return language
    raise Refusal(say("{value} is not a language: use en or zh", value=repr(value)))


def _folder_name(value: object) -> str:
    """Found out only when a file is written, this would stop a lane for good."""
    if not isinstance(value, str):
        raise Refusal(say("it must be text in quotes"))
    try:
        os.fsencode(value)
    except UnicodeEncodeError as error:
        from taskwarden.system import os_errors

        raise Refusal(os_errors.explained(error)) from None
    return value


def checked_database_url(value: object) -> str:
    """The driver would take the rest of a password with @ or / in it for a host, and quote that in errors."""
    import re

    if not isinstance(value, str) or not re.fullmatch(
        r"postgres(ql)?://([^@/]*@)?[^@/?]*(/[^@?]*)?(\?\w+=.*)?|\s*\w+\s*=.*|", value, re.DOTALL
    ):
        raise Refusal(
            say(
                "the database URL is not valid: write postgresql://user:password@host/name, "
                "with %40 for any @ in the password and %2F for any /"
            )
        )
    return value


class GeneralSettings(Record):
    """The keys outside any table."""

    stale_threshold: Annotated[float | None, positive_duration] = None
    timeout: Annotated[float | None, positive_duration] = None
    input_delay: Annotated[float | None, parse_duration] = None
    finished_after: Duration = _DEFAULT.finished_after
    remind_after: Duration = 900
    question_lifetime: Annotated[float, positive_duration] = _DEFAULT.question_lifetime
    hook_wait: Duration = 1800
    wait_limit: Annotated[float, positive_duration] = _DEFAULT.wait_limit
    progress_interval: Duration = _DEFAULT.progress_every
    timezone: Annotated[Any, _zone] = None
    language: Annotated[Language | None, _language] = None
    signal_dir: Annotated[str, _folder_name] = ""
    trace_dir: Annotated[str, _folder_name] = ""
    autostart: bool = True
    linger: Duration = 600
    database_url: Annotated[str, checked_database_url] = ""
    host: str = ""
    host_timeout: Annotated[float, positive_duration] = 90  # more than the minute between two runs of cron
    plugins: list[str] = []


class Settings:
    """`flags` has the file's shape and beats it: {"timeout": 5, "wake": {"heartbeat_file": "..."}}.

    `file` stands in for what config.toml holds.
    """

    def __init__(
        self,
        env: Mapping[str, str] | None = None,
        flags: Mapping[str, Any] | None = None,
        *,
        file: dict[str, Any] | None = None,
    ) -> None:
        self.env = dict(os.environ if env is None else env)
        self.flags = dict(flags or {})
        self.home = self.path(self.env.get("TASKWARDEN_HOME") or "~/.taskwarden")
        self.file = os.path.join(self.home, "config.toml")
        self._sections: dict[str, Any] = {}
        self.mistake = ""  # in config.toml, if these settings are what could be saved of it
        try:
            self.text = read_text(self.file) if file is None else ""
            self._load(parse(self.text) if file is None else file)
        except Refusal as error:
            raise Refusal(joined(": ", [self.file, str(error)])) from None

    def _load(self, file: dict[str, Any]) -> None:
        plugins = {key: value for key, value in file.items() if fold(key) == "plugins"}
        self.registry = Registry(build(GeneralSettings, plugins).plugins if plugins else ())
        data = {fold(key) if fold(key) in (*TABLES, *self.flags) else key: v for key, v in file.items()}
        for key, value in self.flags.items():
            both = isinstance(value, dict) and isinstance(data.get(key), dict)
            data[key] = data[key] | value if both else value
        self.general = build(GeneralSettings, self._without_tables(data, ""))

    def _without_tables(self, data: Any, parent: str) -> Any:
        """Read the tables inside this one, and return its other keys."""
        if not isinstance(data, dict):
            return data
        rest = {}
        for key, value in data.items():
            name = f"{parent}.{fold(key)}".removeprefix(".")
            try:
                cls = None if "." in key else self.registry.table_class(name)
            except Refusal:  # a plugin's broken class must not stop the others; `doctor` names it
                continue
            if not cls:
                rest[key] = value
            elif cls._table != name:
                raise Refusal(
                    say(
                        '{cls} describes [{name}], so it needs table="{name}" among its bases',
                        cls=cls.__name__,
                        name=name,
                    )
                )
            elif name in self._sections:
                raise Refusal(say("{name!r} is set twice", name=f"{parent}.{key}".lstrip(".")))
            else:
                section = build(cls, self._without_tables(value, name), name, self.registry.tables(name))
                section._check(self.registry)
                self._sections[name] = section
        return rest

    def under(self, env: Mapping[str, str]) -> "Settings":
        """With an agent's environment. The file is not read anew: a slip in it must not lose a task."""
        other = object.__new__(Settings)
        vars(other).update(vars(self), env=dict(env))
        return other

    @property
    def detached_env(self) -> dict[str, str]:
        """The environment for a process that is no part of the task or session that starts it."""
        sessions = (name for agent in self.registry.loadable_agents() for name in agent.session_variables)
        private = {*_TASK_VARIABLES, *sessions}
        return {name: value for name, value in self.env.items() if name not in private} | {
            "TASKWARDEN_HOME": self.home
        }

    def has(self, table: str) -> bool:
        """Whether the table is set, for those who would rather not import its class."""
        return table in self._sections

    @property
    def has_fallback(self) -> bool:
        return bool(self.has("notify") and self._sections["notify"].fallback)

    def section(self, cls: type[T]) -> T:
        """The table that `cls` describes, or its defaults."""
        section: T = self._sections.get(cls._table) or cls()
        return section

    def path(self, text: str, base: str = "") -> str:
        """An absolute path, with ~ taken from this environment."""
        if text == "~" or text.startswith("~/"):
            text = (self.env.get("HOME") or os.path.expanduser("~")) + text[1:]
        return os.path.abspath(os.path.join(base, text))

    def _folder(self, variable: str, setting: str) -> str:
        if self.env.get(variable):
            return self.path(self.env[variable])
        return setting and self.path(setting, self.home)

    @property
    def signal_dir(self) -> str:
        return self._folder("SIGNAL_DIR", self.general.signal_dir or "signals")

    @property
    def trace_dir(self) -> str:
        """Where ended tasks are exported; empty if nowhere."""
        return self._folder("TASK_TRACE_DIR", self.general.trace_dir)

    @property
    def spool_dir(self) -> str:
        return os.path.join(self.home, "spool")

    @property
    def database_url(self) -> str:
        return self.env.get("TASKWARDEN_DATABASE_URL") or self.general.database_url

    @property
    def store(self) -> str:
        """Which tasks are this home's, in words that hold no password."""
        if not self.database_url:
            return "SQLite"
        return mask(self.database_url) + (self.general.host and f" as host {self.general.host}")

    @property
    def autostart(self) -> bool:
        value = self.env.get("TASKWARDEN_AUTOSTART", "").strip().lower()
        return value not in ("0", "false", "no", "off") if value else self.general.autostart

    @property
    def zone(self) -> "tzinfo | None":
        zone: tzinfo | None = self.general.timezone
        return zone

    @property
    def language(self) -> Language:
        return self.general.language or language_of_locale(self.env)

    @cached_property
    def policy(self) -> Policy:
        general, wake = self.general, self._sections.get("wake")
        return Policy(
            input_delay=_DEFAULT.input_delay if general.input_delay is None else general.input_delay,
            delay_is_set=general.input_delay is not None,
            finished_after=general.finished_after,
            question_lifetime=general.question_lifetime,
            wait_limit=general.wait_limit,
            progress_every=general.progress_interval,
            wanted=frozenset(type for section in self._sections.values() for type in section._wanted()),
            wake=wake.policy if wake else _DEFAULT.wake,
            zone=self.zone,
        ).with_thresholds(general.stale_threshold, general.timeout)

    def task_links(self) -> dict[Link, str]:
        """What this environment says about a task opened in it, for a daemon that has another."""
        links: dict[Link, str] = {
            TaskLink.DEFAULT_USER: self.env.get("DEFAULT_NOTIFY_USER", ""),
            TaskLink.SIGNAL_DIR: self._folder("SIGNAL_DIR", ""),
            TaskLink.TRACE_DIR: self._folder("TASK_TRACE_DIR", ""),
        }
        return {key: link for key, link in links.items() if link}


def read_text(file: str) -> str:
    try:
        with open(file, encoding="utf-8-sig") as stream:
            text = stream.read(MAX_CONFIG_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError:
        raise Refusal(say("it is not UTF-8 text; save it as UTF-8")) from None
    except OSError as error:
        from taskwarden.system import os_errors

        raise Refusal(say("it cannot be read: {why}", why=os_errors.reason(error))) from None
    if len(text) > MAX_CONFIG_BYTES:
        raise Refusal(say("it is larger than 1 MB"))
    return text


def parse(text: str) -> dict[str, Any]:
    if not text:
        return {}
    import tomllib

    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        from taskwarden.config.toml_errors import NotToml

        raise NotToml(text, str(error)) from None
