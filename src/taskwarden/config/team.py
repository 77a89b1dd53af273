"""[team]: how rounds are run, and the only place that names the commands they start."""

from datetime import datetime
from typing import Annotated

from taskwarden.config.checker import Duration, Table, fold, positive_duration
from taskwarden.core.errors import Refusal
from taskwarden.core.record import Record
from taskwarden.messages.words import say
from taskwarden.registry import Registry

HOUR = 3600.0


def _count(value: object) -> int:
    if type(value) is not int or value < 1:
        raise Refusal(say("it must be a whole number, 1 or more"))
    return value


def _inside(value: object) -> str:
    from pathlib import PurePosixPath

    path = PurePosixPath(str(value).strip().replace("\\", "/"))
    if not isinstance(value, str) or path.is_absolute() or not path.parts or {"..", ".git"} & set(path.parts):
        raise Refusal(say("it must be a path inside the checkout, such as notes/archive"))
    return str(path)


def cron(value: object) -> str:
    from cronsim import CronSim, CronSimError

    try:
        CronSim(str(value), datetime(2000, 1, 1))
    except CronSimError:
        raise Refusal(say('"{value}" is not a cron expression such as "0 */5 * * *"', value=value)) from None
    return str(value)


def _kind(value: object) -> str:
    return fold(str(value)).replace("_", "-")


Count = Annotated[int, _count]
Limit = Annotated[float, positive_duration]
Inside = Annotated[str, _inside]
Cron = Annotated[str, cron]


class Member(Record):
    """[team.agents.NAME]. For a known kind, `command` stands in for the program's name."""

    kind: Annotated[str, _kind] = "command"  # or "pull", or an agent's name in the registry
    command: list[str] = []
    args: list[str] = []
    agent_id: str = ""
    soul: str = ""
    capabilities: list[str] = []
    timeout: Annotated[float | None, positive_duration] = None


class TeamSettings(Table, table="team"):
    agents: dict[str, Member] = {}
    coordinator: str = "side-research"
    owner: str = ""

    start_gap: Duration = 300
    round_gap: Duration = 5 * HOUR
    max_parallel: Count = 1
    worktrees: bool = True
    max_attempts: Count = 3
    timeout: Annotated[float | None, positive_duration] = None
    time_limit: Limit = 5 * HOUR
    rate_limit_pause: Limit = HOUR
    check: list[str] = []
    secrets_allowed_in: list[str] = []

    schedule: Cron = ""
    broadcast_schedule: Cron = ""
    checkouts: list[str] = []

    pending_limit: Limit = 72 * HOUR
    review_limit: Limit = 24 * HOUR
    baselines: dict[str, str] = {"规模对齐": "P1"}

    questions_dir: Inside = ""
    archive_dir: Inside = ""
    results_archive: Inside = ""
    temporary: list[str] = [
        "*_错误日志.md",
        "*_抓取日报.md",
        "*_临时.md",
        "*_临时[!工]*.md",
    ]  # 临时工 is a person
    broadcast_file: Inside = "broadcast_tasks.md"

    def _check(self, registry: Registry) -> None:
        for name, member in self.agents.items():
            if member.kind == "command" and not member.command:
                raise Refusal(say("team.agents.{name} needs a command or a kind", name=name))
            if member.kind not in ("command", "pull") and not _may_launch(registry, member.kind):
                kinds = [kind for kind in registry.agents if _may_launch(registry, kind)]
                raise Refusal(
                    say(
                        "team.agents.{name}.kind must be one of {kinds}",
                        name=name,
                        kinds=", ".join(["command", *kinds, "pull"]),
                    )
                )

    @property
    def isolates(self) -> bool:
        """Whether each attempt has a worktree."""
        return self.worktrees or self.max_parallel > 1

    def member(self, name: str) -> Member | None:
        return next((one for key, one in self.agents.items() if key.casefold() == name.casefold()), None)

    def coordinates(self, name: str) -> bool:
        return name.casefold() == self.coordinator.casefold()


def _may_launch(registry: Registry, kind: str) -> bool:
    try:
        return kind in registry.agents and bool(registry.agent(kind).has("launcher"))
    except Refusal:  # a plugin's broken agent holds up only its own member
        return True
