"""Each attempt at a card is a supervised task: watched, ended if it hangs, and always given a result."""

import contextlib
import os
import shlex
import threading
from pathlib import Path
from typing import NamedTuple

from taskwarden.agents.launcher import Launcher
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Amend, End, Open
from taskwarden.core.links import Link, TaskLink
from taskwarden.core.states import Status
from taskwarden.core.task import Process
from taskwarden.messages import tasks as messages
from taskwarden.messages.words import joined, say
from taskwarden.runner.child import end_group
from taskwarden.runner.outcome import Outcome
from taskwarden.runner.supervisor import Job, Supervisor
from taskwarden.system.processes import alive
from taskwarden.system.projects import place_in
from taskwarden.team.attempts import launch, pacing, prompt, roster, spending
from taskwarden.team.attempts.worktrees import Worktree, worktrees_of
from taskwarden.team.checkout import Checkout
from taskwarden.team.queue.audit_log import WITHDRAWALS
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import Card, safe_id
from taskwarden.team.queue.fields import text
from taskwarden.text.clean import Json, line

TASK_VARIABLE = "TASKWARDEN_TEAM_TASK"
AGENT_VARIABLE = "TASKWARDEN_TEAM_AGENT"
# What an attempt comes to, by the result that it reported or else by what it did.
_RESULTS = {
    "done": Status.COMPLETED,
    "failed": Status.FAILED,
    "blocked": Status.FAILED,
    "skipped": Status.CANCELLED,
    "declined": Status.CANCELLED,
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
    copy: Card | None = None  # the card as it reads in its worktree
    output: str = ""  # the end of what it printed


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
    checkout: Checkout,
    board: Board,
    card: Card,
    agent: str,
    worktree: Worktree | None,
    stop: threading.Event,
) -> Ending:
    """If the agent exits 0, its task is left for `close_attempt`."""
    attempt = card.audit_log.claims[agent.casefold()]["attempt"]
    root, behind = (worktree.root, worktree.open()) if worktree else (checkout.root, "")
    variables = {TASK_VARIABLE: card.id, AGENT_VARIABLE: agent}
    own = {"TASKWARDEN_HOME": checkout.settings.home, "TASKWARDEN_TASK": attempt}
    team = launch.how_to_report(checkout, agent, root, own | variables)
    brief = prompt.brief(checkout, board, card, agent, team)
    brief += f"\n{prompt.place(root, own=bool(worktree), behind=behind)}\n"
    event = opening(checkout, attempt, card.title, agent, card)
    spending.tell_of_unread_budget(checkout, card)
    job = Job((), root, variables, brief, judged_within=2 * checkout.rules.time_limit)
    return _run_agent(checkout, event, job, stop, worktree.repo.private if worktree else None)


def run_turn(checkout: Checkout, agent: str, goal: str, brief: str, stop: threading.Event) -> Ending:
    """One turn of an agent that is about no card."""
    event = opening(checkout, f"team-{safe_id(agent)}-{os.urandom(4).hex()}", goal, agent)
    ending = _run_agent(checkout, event, Job((), checkout.root, {AGENT_VARIABLE: agent}, brief), stop)
    if ending.resets_at:
        pacing.pause(checkout, ending.resets_at)
    return ending


def _run_agent(
    checkout: Checkout, event: Open, job: Job, stop: threading.Event, git_dir: Path | None = None
) -> Ending:
    agent = event.agent
    command, env, timeout = launch.launch(checkout, agent, event.task_id, git_dir)
    if timeout:
        event.stale_after, event.timeout_after = timeout / 2, timeout
    job = job._replace(command=command, env={**env, **job.env}, limit_pause=checkout.rules.rate_limit_pause)
    outcome = _supervise(checkout, event, job, stop)
    said = _last_words(roster.launcher_of(checkout, agent), outcome)
    if outcome.status == Status.COMPLETED:
        return Ending(last_words=said, output=outcome.output)
    if outcome.status == Status.CANCELLED:
        why = line(outcome.cause, 300)
        return Ending(say("attempt {id} was cancelled", id=event.task_id), why, cancelled=True)
    if outcome.status == Status.TIMEOUT:
        return Ending(say("{agent} hung", agent=agent), said)
    if outcome.signal:
        return Ending(say("{agent} died of {signal}", agent=agent, signal=outcome.signal), said)
    if outcome.error and outcome.error.resets_at:
        return Ending(say("{agent} hit a rate limit", agent=agent), said, outcome.error.resets_at)
    return Ending(say("{agent} exited {code}", agent=agent, code=outcome.code), said)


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


def _last_words(launcher: Launcher, outcome: Outcome) -> str:
    reply = "" if outcome.said == messages.NO_OUTPUT.say() else line(launcher.reply(outcome.said), 400)
    return reply and say("It said: {reply}", reply=reply)


def run_check(checkout: Checkout, card: Card) -> str | None:
    """Run the configured check on the card's work. Returns its failure."""
    event = opening(
        checkout,
        f"team-{safe_id(card.id)}-check-{os.urandom(3).hex()}",
        say("Check: {title}", title=card.title),
        "check",
        card,
    )
    event.muted = True  # the review that follows is the news
    job = Job(
        checkout.rules.check,
        _folder_to_check(checkout, card),
        {TASK_VARIABLE: card.id},
        card.data.decode(errors="replace"),
        max_time=checkout.rules.time_limit,
    )
    outcome = Supervisor(checkout.warden, event, job).run()
    if outcome.status == Status.COMPLETED:
        return None
    command = shlex.join(checkout.rules.check)
    why = (
        say("the check ({command}) hung", command=command)
        if outcome.status == Status.TIMEOUT
        else say("the check ({command}) failed", command=command)
    )
    return joined(". ", (why, _last_words(Launcher(), outcome)))


def _folder_to_check(checkout: Checkout, card: Card) -> Path:
    """Its worktree, where it has one: the checkout may hold a person's edits."""
    for worktree in worktrees_of(checkout, card):
        if not worktree.open():
            return worktree.root
    return checkout.root


def end_orphan(checkout: Checkout, held: Json) -> None:
    """End the agent that a crashed round of ours left running, so that no task is worked on twice at once."""
    task = held.get("home") == checkout.identity and checkout.warden.find(text(held.get("attempt")) or "-")
    if not task or TaskLink.CHILD_PID not in task.links:
        return
    child = Process(int(task.links[TaskLink.CHILD_PID]), task.links.get(TaskLink.CHILD_STARTED, ""))
    if alive(child):
        end_group(child.pid)


def close_attempt(checkout: Checkout, held: Json, card: Card | None, ending: Ending) -> None:
    """Give an attempt the result that its card records. Exiting 0 is no success by itself."""
    if held.get("home") != checkout.identity:
        return
    attempt, now = text(held.get("attempt")), checkout.clock()
    recorded = card and _recorded_result(card, held)
    status, note = recorded or (Status.FAILED, ending.failure or unreported(text(held.get("agent"))))
    with contextlib.suppress(Refusal):
        if (task := checkout.warden.find(attempt)) and not task.running:
            return
        if recorded and status != Status.COMPLETED:  # the team's own notice is the news
            checkout.warden.report(Amend(attempt, now, muted=True))
        output = note if status == Status.FAILED else joined("\n", (ending.output, note))
        checkout.warden.report(End(attempt, now, status, output, exit_code=0 if ending.output else None))


def unreported(agent: str) -> str:
    return say("{agent} exited 0 without reporting", agent=agent)


def _recorded_result(card: Card, held: Json) -> tuple[Status, str] | None:
    entries = card.sealed_entries
    began = next((n for n, entry in enumerate(entries) if entry.get("attempt") == held.get("attempt")), -1)
    found = None
    for entry in entries[began + 1 :]:
        action, note = entry["action"], text(entry.get("note"))
        if action in WITHDRAWALS:
            return found or (Status.CANCELLED, note)
        if action == "needs_review":
            return Status.FAILED, note
        if text(entry.get("agent")).casefold() == text(held.get("agent")).casefold():
            if action == "claimed":
                break
            if status := _RESULTS.get(text(entry.get("result")) or action, _RESULTS.get(action)):
                found = status, note
    return found
