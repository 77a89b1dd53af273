"""One round: pull, then start every task that is or becomes ready, with the gaps that are set."""

import contextlib
import logging
import queue
import threading
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from taskwarden.config.checkouts import remember_checkout
from taskwarden.core.errors import Refusal
from taskwarden.system.processes import current
from taskwarden.team.attempts import claims, launch, pacing, running, spending, verify
from taskwarden.team.attempts.baseline import Baseline
from taskwarden.team.attempts.reconcile import reconcile
from taskwarden.team.attempts.running import Ending
from taskwarden.team.attempts.worktrees import Worktree, remove_finished
from taskwarden.team.checkout import Checkout
from taskwarden.team.commands import audit
from taskwarden.team.git.commits import Uncommitted
from taskwarden.team.git.program import GitError
from taskwarden.team.git.round_lock import round_lock
from taskwarden.team.people import notices
from taskwarden.team.queue.audit_log import WITHDRAWALS
from taskwarden.team.queue.card import WAITING, Card
from taskwarden.team.queue.order import TeamPlan, make_plan
from taskwarden.text.dates import show_time

log = logging.getLogger(__name__)

_TICK = 0.5
# A round sits out a rate limit this short, or as short as the gap between starts. Otherwise it ends.
_SHORT_PAUSE = 10


class Assignment(NamedTuple):
    card: Card
    agent: str
    attempt: str
    expires: float
    worktree: Worktree | None
    stop: threading.Event


@dataclass
class Round:
    checkout: Checkout
    stop: threading.Event
    only: Collection[str] = ()
    started: list[Assignment] = field(default_factory=list)
    running: list[Assignment] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # by card key, why this round cannot start it
    levels: dict[str, int] = field(default_factory=dict)
    next_start: float = 0
    ended: queue.SimpleQueue[tuple[Assignment, Ending]] = field(default_factory=queue.SimpleQueue)

    def run(self, *, scheduled: bool = False) -> dict[str, Any]:
        """A scheduled round that comes too soon starts nothing, but still verifies, audits and tells."""
        checkout = self.checkout
        with round_lock(checkout.root, checkout.repo, checkout.clock):
            remember_checkout(checkout.settings, checkout.root)
            began = checkout.clock()
            due = pacing.next_round(checkout) if scheduled else 0
            try:
                checkout.committer.sync()
                self.only = {checkout.board().get(task_id).key for task_id in self.only}
                if due <= began:
                    self._dispatch(began)
                plan = self._plan()
                if scheduled and audit.fix(checkout):
                    plan = self._plan()
            except GitError as error:
                notices.tell_of_trouble(checkout, "git", str(error))
                raise
            remove_finished(checkout, plan.board)
            notices.forget_trouble(checkout, "git")
            notices.send(checkout, plan.board.cards.values())
            notices.tell_of_problems(checkout, plan.problems)
            self._tell_of_unstartable(plan)
            return self._summary(plan, due if due > began else None)

    def _dispatch(self, began: float) -> None:
        try:
            while (wake_at := self._step()) is not None:
                self._wait(wake_at)
        finally:
            # Even after an error, no agent is left running unwatched.
            while self.running:
                with contextlib.suppress(GitError):
                    self._wait(self.checkout.clock() + 60)
            if self.started:
                pacing.note_round(
                    self.checkout,
                    began,
                    unfinished=pacing.paused_until(self.checkout) > self.checkout.clock(),
                )

    def _step(self) -> float | None:
        """Start what may start. Returns when to look again at the latest; None if the round is over."""
        rules, clock = self.checkout.rules, self.checkout.clock
        while len(self.running) < rules.max_parallel and not self.stop.is_set():
            plan = self._plan()
            resume = pacing.paused_until(self.checkout)
            if resume > clock():
                waits = resume - clock() <= max(rules.start_gap, _SHORT_PAUSE) + 1
                left = any(card.status in WAITING for card in plan.board.cards.values())
                if waits and left:
                    return resume
                break
            if not (opening := self._next(plan)):
                break
            if self.next_start > clock():
                return self.next_start
            self._start(plan, *opening)
        return clock() + 60 if self.running else None

    def _plan(self) -> TeamPlan:
        board = reconcile(self.checkout)
        if audit.fix_before_starts(self.checkout, board):
            board = self.checkout.board()
        plan = make_plan(board, self.checkout.clock(), self.levels)
        self.levels |= plan.levels
        return plan

    def _next(self, plan: TeamPlan) -> tuple[Card, str] | None:
        # An agent that has reported may still be running.
        busy = {job.agent.casefold() for job in self.running}
        for card, agent in claims.openings(plan):
            if (
                card.key in self.skipped
                or agent.casefold() in busy
                or (self.only and card.key not in self.only)
            ):
                continue
            if agent and not self._obstacle(card, agent):
                return card, agent
        return None

    def _obstacle(self, card: Card, agent: str) -> str | None:
        strangers = (launch.unknown(self.checkout, name) for name in card.agents)
        cause = next(filter(None, strangers), None) or launch.obstacle(self.checkout, agent)
        return cause or spending.hold(self.checkout, agent)

    def _start(self, plan: TeamPlan, card: Card, agent: str) -> None:
        checkout, me = self.checkout, current()
        apart = checkout.rules.worktrees or checkout.rules.max_parallel > 1
        worktree = Worktree(checkout, card, agent) if apart else None
        marks = {"home": checkout.identity, "pid": me.pid, "started": me.started}
        try:
            if worktree:
                worktree.require_shared_card()
            card = claims.claim(checkout, card.id, agent, marks=marks)
        except claims.Taken:
            return
        except Uncommitted as error:
            self.skipped[card.key] = str(error)
            return
        held = card.audit_log.claims[agent.casefold()]
        job = Assignment(
            card, agent, held["attempt"], claims.expires_at(held, checkout), worktree, threading.Event()
        )
        log.info("Starting %s on %s", agent, card.id)
        if not worktree:
            Baseline(checkout, card, agent).take()
        self.started.append(job)
        self.running.append(job)
        self.next_start = checkout.clock() + checkout.rules.start_gap
        threading.Thread(target=self._attend, args=(job, plan), daemon=True).start()

    def _attend(self, job: Assignment, plan: TeamPlan) -> None:
        ending = Ending("its supervisor failed")
        try:
            root = job.worktree.open() if job.worktree else self.checkout.root
            ending = running.run_task(
                self.checkout, plan.board, job.card, job.agent, job.attempt, root, job.stop
            )
        except (Refusal, OSError) as error:
            ending = Ending(f"{job.agent} could not be started: {error}")
        finally:
            self.checkout.warden.close()
            self.ended.put((job, ending))

    def _wait(self, until: float) -> None:
        """Until an attempt ends, or the time comes."""
        checkout = self.checkout
        while (left := until - checkout.clock()) > 0 and (self.running or not self.stop.is_set()):
            for job in self.running:
                Baseline(checkout, job.card, job.agent).touch()
                if self.stop.is_set() or checkout.clock() > job.expires - 1 or self._withdrawn(job):
                    job.stop.set()
            try:
                job, ending = self.ended.get(timeout=min(left, _TICK))
            except queue.Empty:
                continue
            self.running.remove(job)
            self._finish(job, ending)
            return

    def _withdrawn(self, job: Assignment) -> bool:
        since = (self.checkout.reread(job.card) or job.card).sealed_entries[len(job.card.sealed_entries) :]
        return any(entry.get("action") in WITHDRAWALS for entry in since)

    def _finish(self, job: Assignment, ending: Ending) -> None:
        checkout = self.checkout
        Baseline(checkout, job.card, job.agent).end()
        if job.stop.is_set() and ending.failure:
            cause = "the round was stopped" if self.stop.is_set() else "it ran past [team] time_limit"
            ending = Ending(f"{job.agent} was ended: {cause}", interrupted=self.stop.is_set())
        if ending.resets_at:
            pacing.pause(checkout, ending.resets_at)
        if job.worktree:
            with contextlib.suppress(GitError):
                checkout.committer.sync()
            copy = checkout.reread(job.card, job.worktree.root)
            if not job.worktree.remove_if_pushed():
                ending = ending._replace(left_in=job.worktree.top, copy=copy)
        with notices.confined(checkout, job.card):
            verify.conclude(checkout, job.card, job.agent, ending)

    def _tell_of_unstartable(self, plan: TeamPlan) -> None:
        """Such as a program that is not on cron's PATH, which the audit would notice only after days."""
        for agent in sorted({name for card in plan.ready() for name in card.agents}):
            member = self.checkout.rules.member(agent)
            if member and member.kind != "pull" and (cause := launch.obstacle(self.checkout, agent)):
                notices.tell_of_trouble(self.checkout, cause, cause)

    def _summary(self, plan: TeamPlan, due: float | None) -> dict[str, Any]:
        checkout, board = self.checkout, plan.board
        resume = pacing.paused_until(checkout)
        held = {key: plan.why(key) for key in plan.held}
        for card in plan.order:
            agent = card.agents[0] if card.agents else ""
            reason = self._obstacle(card, agent) if agent else "nobody is assigned"
            reason = self.skipped.get(card.key) or claims.why_closed(plan, card, agent) or reason
            held[card.key] = reason or "ready for the next round"
        return {
            "attempts": [
                {
                    "task_id": job.card.id,
                    "agent": job.agent,
                    "attempt": job.attempt,
                    "status": (board.find(job.card.id) or job.card).status,
                }
                for job in self.started
            ],
            "held": [{"task_id": board.cards[key].id, "reason": held[key]} for key in sorted(held)],
            "problems": [problem._asdict() for problem in plan.problems],
            "paused_until": show_time(resume, checkout.zone) if resume > checkout.clock() else None,
            "next_round": due and show_time(due, checkout.zone),
        }
