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
from taskwarden.messages.words import say
from taskwarden.system.processes import current
from taskwarden.team import planning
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
from taskwarden.team.queue.fields import CardStatus
from taskwarden.team.queue.order import TeamPlan
from taskwarden.text.dates import show_time

log = logging.getLogger(__name__)

_TICK = 0.5
# A round sits out a rate limit this short, or as short as the gap between starts. Otherwise it ends.
_SHORT_PAUSE = 10
# The remote is asked for news soon after a start, when a task is most often taken back, and then less often.
_FIRST_LOOK, _LOOK_EVERY = 2.0, 15.0


class Assignment(NamedTuple):
    card: Card
    agent: str
    attempt: str
    expires: float
    worktree: Worktree | None
    stop: threading.Event
    withdrawn: threading.Event


@dataclass
class Round:
    checkout: Checkout
    stop: threading.Event
    only: Collection[str] = ()
    started: list[Assignment] = field(default_factory=list)
    running: list[Assignment] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)  # by card key, why git would not take its claim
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
            finally:
                planning.forget_levels(checkout)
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
        remove_finished(self.checkout, board, [job.worktree.top for job in self.running if job.worktree])
        plan = planning.plan_checkout(self.checkout, board, self.levels)
        self.levels |= plan.levels
        planning.share_levels(self.checkout, current(), self.levels)
        return plan

    def _next(self, plan: TeamPlan) -> tuple[Card, str] | None:
        # An agent that has reported may still be running.
        busy = {job.agent.casefold() for job in self.running}
        for card, agent in claims.openings(plan):
            if (
                card.key in self.refused
                or agent.casefold() in busy
                or (self.only and card.key not in self.only)
            ):
                continue
            # The plan says nothing of a partner's part in a task that is under way.
            if agent and not (launch.obstacle(self.checkout, agent) or spending.hold(self.checkout, agent)):
                return card, agent
        return None

    def _start(self, plan: TeamPlan, card: Card, agent: str) -> None:
        checkout, me = self.checkout, current()
        apart = checkout.rules.isolates
        worktree = Worktree(checkout, card, agent) if apart else None
        marks = {"home": checkout.identity, "pid": me.pid, "started": me.started, "worktree": apart}
        try:
            card = claims.claim(checkout, card.id, agent, marks=marks)
        except claims.Taken:
            return
        except Uncommitted as error:
            self.refused[card.key] = str(error)
            return
        held = card.audit_log.claims[agent.casefold()]
        job = Assignment(
            card,
            agent,
            held["attempt"],
            claims.expires_at(held, checkout),
            worktree,
            threading.Event(),
            threading.Event(),
        )
        log.info("%s", say("Starting {agent} on {id}", agent=agent, id=card.id))
        if worktree:
            Baseline(checkout, card, agent).forget()
        else:
            Baseline(checkout, card, agent).take()
        self.started.append(job)
        self.running.append(job)
        self.next_start = checkout.clock() + checkout.rules.start_gap
        threading.Thread(target=self._attend, args=(job, plan), daemon=True).start()

    def _attend(self, job: Assignment, plan: TeamPlan) -> None:
        ending, over = Ending(say("its supervisor failed")), threading.Event()
        for watch in (self._watch_here, self._watch_remote):
            threading.Thread(target=watch, args=(job, over), daemon=True).start()
        try:
            ending = running.run_task(self.checkout, plan.board, job.card, job.agent, job.worktree, job.stop)
        except (Refusal, OSError) as error:
            ending = Ending(say("{agent} could not be started: {why}", agent=job.agent, why=str(error)))
        finally:
            over.set()
            self.checkout.warden.close()
            self.ended.put((job, ending))

    def _watch_here(self, job: Assignment, over: threading.Event) -> None:
        """For a reason to end the agent. In a thread of its own, since the round may be in a long check."""
        checkout = self.checkout
        while not over.wait(_TICK):
            Baseline(checkout, job.card, job.agent).touch()
            if _withdrawn(job, checkout.reread(job.card)):
                job.withdrawn.set()
            if self.stop.is_set() or checkout.clock() > job.expires - 1 or job.withdrawn.is_set():
                job.stop.set()

    def _watch_remote(self, job: Assignment, over: threading.Event) -> None:
        """For a withdrawal from another clone. In a thread of its own, since the remote may hang."""
        repo, seen, pause = self.checkout.repo, None, _FIRST_LOOK
        while not over.wait(pause):
            pause = min(pause * 1.2, _LOOK_EVERY)
            with contextlib.suppress(GitError):
                if repo.has_moved():
                    with repo.turn:
                        repo.fetch()
                if seen != (seen := repo.tip()) and _withdrawn(job, self.checkout.shared_copy(job.card)):
                    job.withdrawn.set()

    def _wait(self, until: float) -> None:
        """Until an attempt ends, or the time comes."""
        checkout = self.checkout
        while (left := until - checkout.clock()) > 0 and (self.running or not self.stop.is_set()):
            try:
                job, ending = self.ended.get(timeout=min(left, _TICK))
            except queue.Empty:
                continue
            self.running.remove(job)
            self._finish(job, ending)
            return

    def _finish(self, job: Assignment, ending: Ending) -> None:
        checkout, held = self.checkout, job.card.audit_log.claims[job.agent.casefold()]
        Baseline(checkout, job.card, job.agent).end()
        if job.stop.is_set() and ending.failure:
            ending = self._ended_by_us(job)
        if ending.resets_at:
            pacing.pause(checkout, ending.resets_at)
        if job.worktree:
            ending = ending._replace(copy=checkout.reread(job.card, job.worktree.root))
        card = None
        try:
            with notices.confined(checkout, job.card):
                verify.conclude(checkout, job.card, job.agent, ending)
                card = checkout.board().get(job.card.id)
                if card.status == CardStatus.COMPLETED and not (
                    card.audit_log.claims or card.audit_log.verified
                ):
                    card = verify.verify(checkout, card)
        finally:
            # A pull that is held up leaves the report on the remote alone.
            card = card or checkout.shared_copy(job.card)
            running.close_attempt(checkout, held, card, ending)

    def _ended_by_us(self, job: Assignment) -> Ending:
        if job.withdrawn.is_set():
            return Ending(say("{agent} was ended: its task was withdrawn", agent=job.agent), interrupted=True)
        if self.stop.is_set():
            return Ending(say("{agent} was ended: the round was stopped", agent=job.agent), interrupted=True)
        return Ending(say("{agent} was ended: it ran past [team] time_limit", agent=job.agent))

    def _tell_of_unstartable(self, plan: TeamPlan) -> None:
        """Such as a program that is not on cron's PATH, which the audit would notice only after days."""
        waiting = [card for card in plan.board.cards.values() if card.status in WAITING]
        for card in (card for card in waiting if card.key in plan.held and card.audit_log.attempts):
            if cause := planning.stranded_work(self.checkout, card):
                notices.tell_of_trouble(self.checkout, cause, cause)
        for agent in sorted({name for card in waiting for name in card.agents}):
            member = self.checkout.rules.member(agent)
            if member and member.kind != "pull" and (cause := launch.obstacle(self.checkout, agent)):
                notices.tell_of_trouble(self.checkout, cause, cause)

    def _summary(self, plan: TeamPlan, due: float | None) -> dict[str, Any]:
        checkout, board = self.checkout, plan.board
        resume = pacing.paused_until(checkout)
        held = {key: plan.why(key) for key in plan.held}
        asked = [(card, card.agents[0] if card.agents else "") for card in plan.order]
        for (card, agent), closed in zip(asked, claims.why_each_closed(plan, asked), strict=True):
            reason = self.refused.get(card.key) or closed
            held[card.key] = (
                reason or (agent and launch.obstacle(checkout, agent)) or say("ready for the next round")
            )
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


def _withdrawn(job: Assignment, card: Card | None) -> bool:
    """By one of our commands, or by an edit that cancels it or gives it to someone else."""
    if not card or all(entry.get("attempt") != job.attempt for entry in card.sealed_entries):
        return bool(card and card.status == CardStatus.CANCELLED)
    since = card.sealed_entries[len(job.card.sealed_entries) :]
    taken = job.agent.casefold() not in map(str.casefold, card.agents)
    return taken or card.status == CardStatus.CANCELLED or any(one["action"] in WITHDRAWALS for one in since)
