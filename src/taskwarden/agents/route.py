"""What a wake route offers, what it is given, and how it can fail."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from taskwarden.config.checker import Table
from taskwarden.config.settings import Settings
from taskwarden.config.wake import WakeSettings
from taskwarden.core.links import Links, TaskLink
from taskwarden.core.task import Process, Task
from taskwarden.messages.words import say

if TYPE_CHECKING:
    from concurrent.futures import Future


@dataclass(frozen=True, kw_only=True)
class Wakeup:
    id: str  # differs with each attempt, so it can serve as an idempotency key
    task: Task  # the one whose links lead to the agent
    text: str  # plain, and never starts with a character that an agent takes for a command
    settings: Settings
    target: str = ""  # what follows the colon in `--via`
    attempt: int = 1
    started: list[Process] = field(default_factory=list)  # what `launch` left running
    endings: "list[Future[NotWoken | None]]" = field(default_factory=list)  # and how each of those ends

    @property
    def options(self) -> WakeSettings:
        return self.settings.section(WakeSettings)

    @property
    def env(self) -> dict[str, str]:
        """For a program that acts for the task."""
        return self.settings.detached_env | {"TASKWARDEN_TASK": self.task.id}

    @property
    def prompt(self) -> str:
        """The text for an agent's input box, where "@name" would attach that file unasked."""
        registry, program = self.settings.registry, self.task.links.get(TaskLink.PROGRAM, "")
        anywhere = program in registry.agents and registry.agent(program).attaches_inside_words
        return re.sub(r"(?<!\\)@(?=\S)" if anywhere else r"(?<![A-Za-z0-9@\\])@(?=\S)", r"\\@", self.text)


class NotWoken(Exception):
    """The agent did not get the text. It is tried again later, unless that cannot help."""

    def __init__(self, reason: str, *, permanent: bool = False, printed: str = "") -> None:
        super().__init__(reason)
        self.permanent = permanent
        self.printed = printed  # what a program that failed has said, with no words of ours


class Unsafe(NotWoken):
    """Sending could do harm just now, so a person is told at once."""


class Route(ABC):
    """One way to reach an agent. Checking the task, retrying, confirming and alerting are done for it."""

    # What follows its name in `--via`: nothing, ":WORD" or, if it may be left out, "[:WORD]".
    target = ""

    def __init__(self, name: str) -> None:
        self.name = name

    @classmethod
    def settings_class(cls) -> type[Table] | None:
        """What describes [wake.NAME] in config.toml. An agent's route uses the agent's table."""
        return None

    @abstractmethod
    def send(self, wakeup: Wakeup) -> str:
        """Hand the text over, and say how, for the task's history. Raises NotWoken.

        Returns within a minute, once the text is accepted, and never waits for the agent's turn.
        """

    def reply(self, wakeup: Wakeup) -> str:
        """As `send`, but the model must get the text as the person's own message."""
        raise NotWoken(say("{name} cannot pass on a person's own message", name=self.name), permanent=True)

    def check_target(self, settings: Settings, target: str) -> None:  # noqa: B027 (most take any)
        """Raise Refusal if the target is known to be wrong."""

    def links_when_chosen(self, task: Task, env: Mapping[str, str], target: str) -> Links | None:
        """What it needs from the environment of whoever names it in `--via`; None if it never needs any."""
        return None
