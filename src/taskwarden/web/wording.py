"""Words, times and durations for one reader. Texts are written in English and looked up in zh.toml."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from functools import cache
from importlib.resources import files

from taskwarden.core.task import BUSY, Task
from taskwarden.store.search.causes import TIMED_OUT, UNKNOWN, telling_line
from taskwarden.text.durations import Language, span
from taskwarden.web.health import Health
from taskwarden.web.pages.timeline import step_name, step_tone

# What a state, a status, a kind of record or a type of alert is called.
LABELS = {
    "running": "Running",
    "completed": "Completed",
    "failed": "Failed",
    "timeout": "Timed out",
    "cancelled": "Cancelled",
    "working": "Working",
    "stalled": "Stalled",
    "looping": "Looping",
    "waiting": "Waiting",
    "rate_limited": "Rate limited",
    "needs_input": "Needs input",
    "idle": "Idle",
    "paused": "Paused",
    "api_error": "API error",
    "open": "Opened",
    "activity": "Activity",
    "remark": "Note",
    "prompt": "Prompt",
    "checkpoint": "Step",
    "tool_call": "Tool call",
    "rest": "Turn ended",
    "wait": "Waiting",
    "ask": "Question",
    "throttle": "Rate limited",
    "fault": "API error",
    "pause": "Paused",
    "resume": "Resumed",
    "reopen": "Reopened",
    "result": "Result",
    "alert": "Alert",
    "wake": "Wake",
    "stale": "Stalled",
    "recovered": "Recovered",
    "progress": "Progress",
    "wake_failed": "Wake failed",
    "wake_sent": "Wake sent",
    "wake_undelivered": "Wake failed",
    "wake_confirmed": "Woke up",
    "wake_cancelled": "Wake dropped",
    "wake_abandoned": "Wake given up",
    "recovery_planned": "Wake planned",
    "recovery_dropped": "Wake dropped",
    "heartbeat": "Heartbeat",
    "wake_options": "Wake set up",
    "released": "Wait over",
    "exited": "Exited",
    "note": "Note",
    "host_lost": "Host lost",
    "host_back": "Host is back",
    "disk_full": "Disk full",
    "test": "Test",
    "sent": "Sent",
    "undelivered": "Undelivered",
    "merged": "Merged",
    "skipped": "Skipped",
    "output": "Result",
    "steps": "Steps",
    "pending": "Pending",
    "in_progress": "In progress",
    "blocked": "Blocked",
    "retry": "To retry",
    "needs_review": "Needs review",
}


@cache
def chinese() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("zh.toml").read_text("utf-8"))


class Wording:
    def __init__(self, language: Language, zone: tzinfo | None, now: float) -> None:
        self.language, self.zone, self.now = language, zone, now

    def say(self, text: str, **values: object) -> str:
        """`text` may be "singular|plural", chosen by the value `n`."""
        if self.language == "zh":
            text = chinese().get(text, text)
        text = text.split("|")[0 if values.get("n") == 1 else -1]
        return text.format(**{k: f"{v:,}" if isinstance(v, int) else v for k, v in values.items()})

    def label(self, name: str) -> str:
        return self.say(LABELS[name]) if name in LABELS else name.replace("_", " ")

    def reword(self, text: str, forms: Iterable[str]) -> str:
        """Translate a text that was written elsewhere in one of these English forms."""
        for form in forms:
            if match := re.fullmatch(re.sub(r"{(\w+)}", r"(?P<\1>.+?)", form), text, re.DOTALL):
                return self.say(form, **match.groupdict())
        return text

    def span(self, seconds: float) -> str:
        return span(seconds, self.language)

    def since(self, at: float) -> str:
        return self.span(max(int(self.now - at), 0))

    def ago(self, at: float) -> str:
        """In one unit, for a glance."""
        age = self.now - at
        if age < 1:
            return self.say("just now")
        unit = next(unit for unit in (86400, 3600, 60, 1) if age >= unit)
        return self.say("{span} ago", span=self.span(age // unit * unit))

    def clock(self, at: float, pattern: str = "%H:%M:%S") -> str:
        return datetime.fromtimestamp(at, self.zone).strftime(pattern)

    def when(self, at: float) -> str:
        """The time, with the date unless that is today's."""
        today = self.clock(at, "%F") == self.clock(self.now, "%F")
        return self.clock(at, "%H:%M:%S" if today else "%F %H:%M")

    def cause(self, name: str) -> str:
        """A cause or a step from `failures`, with our own words in it translated."""
        ours = next((word for word in (TIMED_OUT, UNKNOWN) if name.partition(":")[0] == word), "")
        return self.say(ours) + name.removeprefix(ours)

    def why(self, task: Task) -> str:
        """What is the matter with a task."""
        if task.result and task.status != "timeout":
            return telling_line(task.result.output)
        if task.running and task.until:
            until = self.say("until {time}", time=self.when(task.until))
            return f"{task.reason} · {until}" if task.reason else until
        if task.reason or (task.running and task.state != "stalled"):
            return task.reason
        if last := task.last_tools[-1] if task.last_tools else step_name(task, task.last_step):
            return self.say("No sign of life since: {last}", last=last)
        return self.say("No sign of life")

    def doing(self, task: Task) -> str:
        if task.state not in BUSY:
            return self.why(task)
        busy = next((step.name for step in task.steps if step_tone(step) == "working"), "")
        last = task.last_tools[-1] if task.last_tools else task.last_note or step_name(task, task.last_step)
        return " · ".join(dict.fromkeys(filter(None, (busy, last))))

    def verdict(self, needy: int, health: Health) -> tuple[str, str]:
        """The answer to "does anything need me?", and its tone."""
        blind = health.unwatched or health.lost_hosts
        if needy:
            return self.say("{n} task needs you|{n} tasks need you", n=needy), "bad" if blind else "warn"
        if blind:
            return self.say("Nobody is watching"), "bad"
        if health.lost_alerts or health.delayed:
            return self.say("Messages are not getting through"), "warn"
        return self.say("Nothing needs you"), "good"

    def problems(self, health: Health) -> Iterator[tuple[str, str]]:
        """What is wrong with the watching itself, and what to do."""
        if health.unwatched:
            remedy = self.say("Stalls go unnoticed until you run `taskwarden watch`.")
            yield self.say("The daemon is not scanning."), remedy
        for host in health.lost_hosts:
            remedy = self.say("Check that its daemon runs and can reach the database.")
            yield self.say("Host {host} has gone silent.", host=host), remedy
        if n := health.lost_alerts:
            problem = self.say("{n} alert reached nobody.|{n} alerts reached nobody.", n=n)
            yield problem, self.say("`taskwarden doctor` says what to fix; then retry.")
        if health.delayed:
            problem = self.say("A message has waited {span} to be sent.", span=self.span(health.waited))
            yield problem, self.say("`taskwarden notify list` says why.")
