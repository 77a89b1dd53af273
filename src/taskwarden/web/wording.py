"""Words, times and durations for one reader of the dashboard or of `top`."""

import os
import re
from collections.abc import Iterator
from datetime import datetime, tzinfo

from taskwarden.core.links import TaskLink
from taskwarden.core.states import BUSY, State, condition
from taskwarden.core.task import Task, place_of
from taskwarden.messages import dashboard as messages
from taskwarden.messages.places import where
from taskwarden.messages.words import Language, Words, worded
from taskwarden.store.overview import ended_by_budget, is_stopped
from taskwarden.store.search import causes
from taskwarden.text.durations import parse_duration, span
from taskwarden.web.health import Health
from taskwarden.web.pages.timeline import step_name, step_tone


def shown_condition(task: Task) -> str:
    """One that is stopped for its budget is idle, or soon will be, but not by choice."""
    return "over_budget" if is_stopped(task) or ended_by_budget(task) else condition(task)


class Wording:
    def __init__(self, language: Language, zone: tzinfo | None, now: float) -> None:
        self.language, self.zone, self.now = language, zone, now

    def say(self, words: Words, **values: object) -> str:
        shown = {name: f"{value:,}" if isinstance(value, int) else value for name, value in values.items()}
        return words.say(self.language, **shown)

    def translate(self, text: str, **values: object) -> str:
        """For the templates."""
        return self.say(Words(text), **values)

    def label(self, name: str) -> str:
        return messages.label(name, self.language)

    def span(self, seconds: float) -> str:
        return span(seconds, self.language)

    def window(self, name: str) -> str:
        """A quota's, which an agent gives as "5h" or "7d"."""
        return self.span(parse_duration(name)) if re.fullmatch("[0-9]{1,3}[mhd]", name) else name

    def since(self, at: float) -> str:
        return self.span(max(int(self.now - at), 0))

    def ago(self, at: float) -> str:
        """In one unit, for a glance."""
        age = self.now - at
        if age < 1:
            return self.say(messages.JUST_NOW)
        unit = next(unit for unit in (86400, 3600, 60, 1) if age >= unit)
        return self.say(messages.AGO, span=self.span(age // unit * unit))

    def clock(self, at: float, pattern: str = "%H:%M:%S") -> str:
        return datetime.fromtimestamp(at, self.zone).strftime(pattern)

    def when(self, at: float) -> str:
        """The time, with the date unless that is today's."""
        today = self.clock(at, "%F") == self.clock(self.now, "%F")
        return self.clock(at, "%H:%M:%S" if today else "%F %H:%M")

    def cause(self, name: str, example: Task | None) -> str:
        """Causes are stored in English, but one that is in our words can be had anew from a task of it."""
        return causes.shown_name(causes.cause_of(example, self.language) if example else name, self.language)

    def step(self, name: str) -> str:
        return causes.shown_name(name, self.language)

    def why(self, task: Task) -> str:
        """What is the matter with a task."""
        if is_stopped(task):
            return self.say(messages.STOPPED)
        if error := causes.error_line(task, self.language):
            return error
        reason = worded(task.reason, self.language)
        if task.running and task.until:
            return " · ".join(filter(None, (reason, self.say(messages.UNTIL, time=self.when(task.until)))))
        if reason or (task.running and task.state != State.STALLED):
            return reason
        if last := task.last_tools[-1] if task.last_tools else step_name(task, task.last_step):
            return self.say(messages.SILENT_SINCE, last=last)
        return self.say(messages.SILENT)

    def request(self, task: Task) -> str:
        """What it is working on: a session's goal is only the first thing that it was asked."""
        return worded(task.request or task.goal or task.id, self.language)

    def where(self, task: Task) -> str:
        """One with no place may have reported from anywhere, so this machine is not named for it."""
        return where(place_of(task), self.language, os.uname().nodename if task.place else "")

    def reply(self, task: Task) -> str:
        """How its turn ended, until it goes on."""
        rests = task.running and task.own_state in (State.IDLE, State.WAITING) and not task.fault
        return task.reply if rests and task.reply != task.links.get(TaskLink.OVER_BUDGET) else ""

    def doing(self, task: Task) -> str:
        if task.state not in BUSY or is_stopped(task):
            return self.why(task)
        busy = next((step.name for step in task.steps if step_tone(step) == "working"), "")
        last = task.last_tools[-1] if task.last_tools else task.last_note or step_name(task, task.last_step)
        return " · ".join(dict.fromkeys(filter(None, (busy, worded(last, self.language)))))

    def verdict(self, needy: int, health: Health) -> tuple[str, str]:
        """The answer to "does anything need me?", and its tone."""
        blind = health.unwatched or health.lost_hosts
        if needy:
            return self.say(messages.NEEDED, n=needy), "bad" if blind else "warn"
        if blind:
            return self.say(messages.UNWATCHED), "bad"
        if health.lost_alerts or health.delayed:
            return self.say(messages.UNDELIVERED), "warn"
        return self.say(messages.ALL_WELL), "good"

    def problems(self, health: Health) -> Iterator[tuple[str, str]]:
        """What is wrong with the watching itself, and what to do."""
        if health.unwatched:
            remedy = self.say(messages.NOT_SCANNING_FIX)
            yield self.say(messages.NOT_SCANNING), remedy
        for host in health.lost_hosts:
            remedy = self.say(messages.HOST_LOST_FIX)
            yield self.say(messages.HOST_LOST, host=host), remedy
        if n := health.lost_alerts:
            problem = self.say(messages.ALERTS_LOST, n=n)
            yield problem, self.say(messages.ALERTS_LOST_FIX)
        if health.delayed:
            problem = self.say(messages.DELAYED, span=self.span(health.waited))
            yield problem, self.say(messages.DELAYED_FIX)
