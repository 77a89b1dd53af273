"""What an agent is to the rest of taskwarden. Each part is optional; a subclass overrides those that it has.

Hooks and the settings load an agent's class, so its module, like this one, imports nothing until a method
needs it. CONTRIBUTING.md shows a whole agent.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Literal, TypeVar

    from taskwarden.agents.follower import Follower
    from taskwarden.agents.installer import Installer
    from taskwarden.agents.launcher import Launcher
    from taskwarden.agents.meter import Meter
    from taskwarden.agents.route import Route
    from taskwarden.config.checker import Table
    from taskwarden.config.settings import Settings
    from taskwarden.core.effects import Alert
    from taskwarden.core.links import Links
    from taskwarden.core.questions.question import Answer, Question
    from taskwarden.core.task import Task
    from taskwarden.messages.words import Language
    from taskwarden.store.ledger import Ledger
    from taskwarden.store.spool import SpoolEntry
    from taskwarden.text.recipients import Recipient
    from taskwarden.warden import Warden

    Part = Literal["poll", "route", "installer", "launcher", "meter"]
    T = TypeVar("T")

# The folder in our home through which hooks learn what is stopped. It is there only while something is.
STOPS = "stops"


class Agent:
    title = ""  # what people call it
    # The program whose input box may be typed into, in a tmux pane. With `shares_a_process`, its sessions
    # can live in a server, and then have no process of their own between turns.
    terminal_program = ""
    shares_a_process = False
    coloured_hints = False  # see `wake.routes.screen`
    attaches_inside_words = False  # it takes even the @ of a mail address for the start of a file's name
    # The shell script behind `taskwarden hook NAME`, and the variables that it copies beyond the usual ones.
    hook_script = ""
    hook_variables: tuple[str, ...] = ()
    # These say which session a process belongs to, so the daemon and woken agents do not inherit them.
    session_variables: tuple[str, ...] = ()
    # The daemon needs these to find the agent, so `setup service` writes them down.
    service_variables: tuple[str, ...] = ()
    # The outbox lanes that `deliver` works through.
    lanes: tuple[str, ...] = ()

    def __init__(self, name: str) -> None:
        self.name = name  # in the registry; also that of its spool entries, route, setup target and team kind

    def has(self, part: Part) -> bool:
        """Without importing that part."""
        return getattr(type(self), part) is not getattr(Agent, part)

    @classmethod
    def settings_class(cls) -> type[Table] | None:
        """What describes [NAME] in config.toml."""
        return None

    # Watching

    def read(self, entry: SpoolEntry, ledger: Ledger) -> None:
        """Turn one of its spool entries into events. If this raises, the entry is set aside.

        It runs inside the store's transaction, where every writer waits for it: wait for nothing here.
        """
        raise ValueError(f"{self.name} writes nothing to the spool")

    def poll(self, warden: Warden) -> float | None:
        """Look for what no payload reports. Returns the seconds until the next look; None if there is
        nothing to watch, and the daemon need not stay for it. It then asks again within eight seconds."""
        return None

    def poll_task(self, warden: Warden, task: Task) -> None:
        """As `poll`, for one task that its session reports to. `run` calls it, and so needs no daemon.

        It is also called once the task's process is gone, before that counts as a death.
        """

    def follower(self, warden: Warden, task_id: str, command: Sequence[str]) -> Follower | None:
        """If this command starts the agent: what reports its work to the task, should no hook do so."""
        return None

    def meter(self) -> Meter | None:
        """What reads its token counts."""
        return None

    def adopt_session(self, ledger: Ledger, task_id: str, prompt: str, at: float) -> None:
        """Some agent's session has had its first prompt, which this agent may have sent."""

    # Waking

    def route(self) -> Route | None:
        return None

    def listen(self, home: str) -> None:
        """Be the hook that waits inside a session for wake-ups. Its payload is on stdin."""

    def session_task(self, ledger: Ledger, env: Mapping[str, str]) -> Task | None:
        """The task of its session, if one of its sessions runs the command that has this environment."""
        return None

    def links_back(self, env: Mapping[str, str]) -> Links:
        """Where its sessions are no tasks: what this environment says about the way back to the session."""
        return {}

    def how_to_confirm(self, task: Task, language: Language) -> str:
        """The end of a wake-up's text, if this task is its own and reports in a way of its own."""
        return ""

    def woken(self, ledger: Ledger, task: Task) -> None:
        """A wake-up was sent for this task, which may be anyone's."""

    # Answering

    def wait_for_answer(self, warden: Warden) -> None:
        """Be the hook that waits at a dialog: read the request from stdin, and print any decision."""

    def answered(self, ledger: Ledger, question: Question, answer: Answer, at: float) -> None:
        """A person has answered one of its dialogs through us, and its hook is about to say so."""

    # Stopping what is over its budget

    def can_stop(self, task: Task) -> bool:
        return False

    def keep_stopped(self, warden: Warden, tasks: Sequence[Task]) -> None:
        """Keep exactly these from going on, each for the reason in its link OVER_BUDGET. It is called again
        and again, outside any transaction."""

    # Setup and teams

    def installer(self) -> Installer | None:
        return None

    def launcher(self) -> Launcher | None:
        return None

    # Telling people

    def owners(self, settings: Settings, alert: Alert) -> Iterable[Recipient]:
        """Whom the agent works for, to be told of tasks that name nobody."""
        return ()

    def uses_bot(self, settings: Settings, service: str, bot_id: str) -> bool:
        """Whether it listens to this chat bot itself. A second connection would take half its messages."""
        return False

    def deliver(self, warden: Warden, lane: str, task_id: str | None) -> float | None:
        """One step of a lane worker, as `daemon.workers` describes."""
        return None


def all_agents(settings: Settings) -> list[Agent]:
    return settings.registry.loadable_agents()


def ask_each(settings: Settings, question: Callable[[Agent], T | None]) -> list[T]:
    """The answers that are not empty. It is about anyone's task, so an agent that fails is passed over."""
    from taskwarden.core.errors import Unavailable
    from taskwarden.system.logger import log_failure

    answers = []
    for agent in all_agents(settings):
        try:
            if answer := question(agent):
                answers.append(answer)
        except Unavailable:
            raise
        except Exception as error:
            log_failure(agent.name, error)
    return answers


def agents_with(settings: Settings, part: Part) -> dict[str, Agent]:
    return {agent.name: agent for agent in all_agents(settings) if agent.has(part)}


def agent_named(settings: Settings, name: str) -> Agent | None:
    """Raises Refusal if it is a plugin's, and cannot be loaded."""
    agent: Agent | None = settings.registry.agent(name) if name in settings.registry.agents else None
    return agent


def take_last_look(warden: Warden, task_id: str) -> None:
    """Its process has ended, and its agent's files may say how. Trouble with those must not hide that end."""
    from taskwarden.core.errors import Unavailable
    from taskwarden.core.links import TaskLink
    from taskwarden.system.logger import log_failure

    try:
        task = warden.find(task_id)
        if task and (agent := agent_named(warden.settings, task.links.get(TaskLink.PROGRAM, ""))):
            agent.poll_task(warden, task)
    except Unavailable:
        raise
    except Exception as error:
        log_failure(task_id, error)
