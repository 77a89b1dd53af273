"""Each attempt at a card is a supervised task: watched, ended if it hangs, and always given a result."""

import contextlib
import json
import os
import re
import shlex
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from taskwarden.core.errors import Refusal
from taskwarden.core.events import End, Open
from taskwarden.core.links import Link, TaskLink
from taskwarden.core.states import Status
from taskwarden.core.task import Process
from taskwarden.runner.child import end_group
from taskwarden.runner.outcome import Outcome
from taskwarden.runner.supervisor import Job, Supervisor
from taskwarden.system.processes import alive
from taskwarden.system.projects import place_in
from taskwarden.team.attempts import launch, pacing, prompt, spending
from taskwarden.team.checkout import Checkout
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import Card, safe_id
from taskwarden.team.queue.fields import text
from taskwarden.text.clean import Json, line

TASK_VARIABLE = "TASKWARDEN_TEAM_TASK"
AGENT_VARIABLE = "TASKWARDEN_TEAM_AGENT"
# In a worktree, a plain `git push` must reach the team's branch.
_PUSH_UPSTREAM = {
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "push.default",
    "GIT_CONFIG_VALUE_0": "upstream",
}


class TeamLink(Link):
    CHECKOUT = "checkout"


class Ending(NamedTuple):
    """How an attempt ended. Without a `failure` it exited 0."""

    failure: str = ""
    last_words: str = ""
    resets_at: float | None = None  # it hit a rate limit
    interrupted: bool = False  # through no fault of its own
    cancelled: bool = False  # by a person
    left_in: Path | None = None  # its worktree, which holds work that is not pushed
    copy: Card | None = None  # the card as it reads there

    @property
    def whereabouts(self) -> str:
        return f"Its work is kept in {self.left_in}" if self.left_in else ""


def dispatched(checkout: Checkout) -> str:
    """The task that this process was started for, if a round started it."""
    return checkout.settings.env.get(TASK_VARIABLE, "")


def opening(checkout: Checkout, attempt: str, goal: str, agent: str, card: Card | None = None) -> Open:
    event = checkout.warden.opening(attempt, goal, agent)
    event.links = {**event.links, TeamLink.CHECKOUT: str(checkout.root)}
    event.place = place_in(str(checkout.root))
    if card:
        event.links = {**event.links, TaskLink.TEAM_TASK: card.id}
        if card.budget:
            event.links = {**event.links, TaskLink.TEAM_BUDGET: card.budget}
        event.budget, event.spent_before = spending.budget_and_spent(checkout, card)
    return event


def run_task(
    checkout: Checkout, board: Board, card: Card, agent: str, attempt: str, root: Path, stop: threading.Event
) -> Ending:
    variables = {TASK_VARIABLE: card.id, AGENT_VARIABLE: agent}
    own = {"TASKWARDEN_HOME": checkout.settings.home, "TASKWARDEN_TASK": attempt}
    team = launch.how_to_report(checkout, agent, root, own | variables)
    brief = prompt.brief(checkout, board, card, agent, team)
    if root != checkout.root and "GIT_CONFIG_COUNT" not in checkout.settings.env:
        variables |= _PUSH_UPSTREAM
    event = opening(checkout, attempt, card.title, agent, card)
    spending.tell_of_unread_budget(checkout, card)
    return _run_agent(checkout, event, root, f"{brief}\nThe project is in {root}.\n", variables, stop)


def run_turn(checkout: Checkout, agent: str, goal: str, brief: str, stop: threading.Event) -> Ending:
    """One turn of an agent that is about no card."""
    event = opening(checkout, f"team-{safe_id(agent)}-{os.urandom(4).hex()}", goal, agent)
    ending = _run_agent(checkout, event, checkout.root, brief, {AGENT_VARIABLE: agent}, stop)
    if ending.resets_at:
        pacing.pause(checkout, ending.resets_at)
    return ending


def _run_agent(
    checkout: Checkout,
    event: Open,
    root: Path,
    brief: str,
    variables: Mapping[str, str],
    stop: threading.Event,
) -> Ending:
    agent = event.agent
    command, env, timeout = launch.launch(checkout, agent, event.task_id)
    if timeout:
        event.stale_after, event.timeout_after = timeout / 2, timeout
    job = Job(command, root, {**env, **variables}, brief, limit_pause=checkout.rules.rate_limit_pause)
    outcome = _supervise(checkout, event, job, stop)
    said = _last_words(outcome)
    if outcome.status == Status.COMPLETED:
        return Ending(last_words=said)
    if outcome.status == Status.CANCELLED:
        why = line(outcome.cause, 300)
        return Ending(f"attempt {event.task_id} was cancelled", why, cancelled=True)
    if outcome.status == Status.TIMEOUT or outcome.signal:
        return Ending(
            f"{agent} {'hung' if outcome.status == Status.TIMEOUT else f'died of {outcome.signal}'}", said
        )
    resets_at = outcome.error.resets_at if outcome.error else None
    return Ending(
        f"{agent} hit a rate limit" if resets_at else f"{agent} exited {outcome.code}", said, resets_at
    )


def _supervise(checkout: Checkout, event: Open, job: Job, stop: threading.Event) -> Outcome:
    supervisor, over = Supervisor(checkout.warden, event, job), threading.Event()

    def relay() -> None:
        while not over.wait(0.1):
            if stop.is_set():
                supervisor.stop()

    threading.Thread(target=relay, daemon=True).start()
    try:
        return supervisor.run()
    finally:
        over.set()


def _last_words(outcome: Outcome) -> str:
    """The end of its output; of a coding agent's JSON stream, just the last thing that it said."""
    lines = outcome.said.strip().splitlines()
    for one in reversed(lines):
        if found := re.findall(r'"(?:result|message|text)": ?("(?:[^"\\]|\\.)+")', one):
            with contextlib.suppress(ValueError):
                return f"It said: {line(json.loads(found[-1]), 400)}"
    return f"It said: {line(' '.join(lines[-3:])[-400:], 400)}" if lines else ""


def run_check(checkout: Checkout, card: Card) -> str | None:
    """Run the configured check on the checkout, which now holds the card's work. Returns its failure."""
    if not checkout.rules.check:
        return None
    event = opening(
        checkout,
        f"team-{safe_id(card.id)}-check-{os.urandom(3).hex()}",
        f"Check: {card.title}",
        "check",
        card,
    )
    event.muted = True  # the review that follows is the news
    job = Job(
        checkout.rules.check,
        checkout.root,
        {TASK_VARIABLE: card.id},
        card.data.decode(errors="replace"),
        max_time=checkout.rules.time_limit,
    )
    outcome = Supervisor(checkout.warden, event, job).run()
    if outcome.status == Status.COMPLETED:
        return None
    verb = "hung" if outcome.status == Status.TIMEOUT else "failed"
    return f"the check ({shlex.join(checkout.rules.check)}) {verb}. {_last_words(outcome)}".strip()


def end_orphan(checkout: Checkout, held: Json) -> None:
    """End the agent that a crashed round of ours left running, so that no task is worked on twice at once."""
    task = held.get("home") == checkout.identity and checkout.warden.find(text(held.get("attempt")) or "-")
    if not task or TaskLink.CHILD_PID not in task.links:
        return
    child = Process(int(task.links[TaskLink.CHILD_PID]), task.links.get(TaskLink.CHILD_STARTED, ""))
    if alive(child):
        end_group(child.pid)


def close(checkout: Checkout, held: Json, status: Status, output: str) -> None:
    """Give a result to an attempt that has no supervisor to do so."""
    if held.get("home") == checkout.identity:
        with contextlib.suppress(Refusal):  # it has one already
            checkout.warden.apply(End(text(held.get("attempt")), checkout.clock(), status, output))
