"""Building a task's result, and the alerts about our own trouble."""

from taskwarden.core.effects import Alert
from taskwarden.core.events import End
from taskwarden.core.links import TaskLink
from taskwarden.core.policy import Policy
from taskwarden.core.states import AlertType, State, Status
from taskwarden.core.task import Result, Task
from taskwarden.messages import tasks as messages
from taskwarden.messages.words import Words, joined
from taskwarden.text.durations import span

# A timeout always has its report.
_DEFAULT_OUTPUT = {
    Status.COMPLETED: messages.COMPLETED,
    Status.FAILED: messages.FAILED,
    Status.CANCELLED: messages.CANCELLED,
}
_ADVICE = {
    Status.COMPLETED: messages.AFTER_COMPLETED,
    Status.FAILED: messages.AFTER_FAILED,
    Status.CANCELLED: messages.AFTER_CANCELLED,
    Status.TIMEOUT: messages.AFTER_TIMEOUT,
}
_AFTER_ENDING_IT = Words(
    "Its command has been ended. Run it again from {step}; if it needs longer, raise the limit."
)


def own_trouble(type: AlertType, about: str, goal: str, at: float, text: str) -> Alert:
    """An alert about taskwarden itself."""
    return Alert(type, about, goal, "taskwarden", at, detail=text, extra={"text": text})


def outcome_unknown(task_id: str, at: float) -> End:
    """A timeout, as that is only our verdict, which a real result may still replace."""
    return End(task_id, at, Status.TIMEOUT, messages.OUTCOME_UNKNOWN.say(), overran=True)


def result_of(task: Task, end: End, policy: Policy) -> Result:
    limit = after_limit(task, policy) if end.status == Status.FAILED else ""
    output, advice = end.output, limit or _advice(task, end)
    if end.status == Status.TIMEOUT and not end.overran:
        output = joined("\n", (_timeout_report(task, end.at, advice), output))
    elapsed_ms = max(0, round((end.at - task.created_at) * 1000))
    return Result(
        status=end.status,
        at=end.at,
        output=output or _DEFAULT_OUTPUT[end.status].say(),
        last_step=end.last_step or (end.status == Status.COMPLETED and task.last_done) or task.last_step,
        duration_ms=elapsed_ms if end.duration_ms is None else end.duration_ms,
        steps_done=task.steps_done,
        steps_total=len(task.steps),
        last_tools=task.last_tools[-3:],
        advice=advice,
        exit_code=end.exit_code,
        signal=end.signal,
    )


def after_limit(task: Task, policy: Policy) -> str:
    """When work that a usage limit has stopped can go on, and how. Empty if there is nothing to add."""
    if task.state != State.RATE_LIMITED:
        return ""
    import shlex

    from taskwarden.text.dates import show_time

    if TaskLink.GOES_ON_AFTER_LIMIT in task.links or (task.alarm and task.alarm.trouble == "limit"):
        how = messages.GOES_ON
    elif task.supervised:
        how = messages.RUN_AGAIN
    elif TaskLink.RESUMED_BY in task.links and not task.bound:
        how = messages.WAKE_IT
    else:
        return ""
    when = messages.RESET_UNKNOWN if task.until_guessed or not task.until else messages.RESETS_AT
    time = show_time(task.until or 0, policy.zone).replace("T", " ")
    return Words("{when} {how}").say(when=when.say(time=time), how=how.say(id=shlex.quote(task.id)))


def _advice(task: Task, end: End) -> str:
    name = next((step.name for step in task.steps if not step.done), None)
    step = (messages.FROM_STEP if name else messages.FROM_WHERE_IT_STOPPED).say(name=name)
    if end.status == Status.TIMEOUT and (end.exit_code is not None or end.signal):
        return _AFTER_ENDING_IT.say(step=step)
    return _ADVICE[end.status].say(step=step)


def _timeout_report(task: Task, at: float, advice: str) -> str:
    good = [step.name for step in task.steps if step.done]
    return messages.TIMEOUT_REPORT.say(
        goal=task.goal,
        agent=task.agent,
        done=len(good),
        total=len(task.steps),
        pct=task.progress_pct,
        good=good[-1] if good else task.last_done or messages.NONE.say(),
        silence=span(at - task.quiet_since),
        advice=advice,
    )


def export_folder(task: Task, default: str) -> str:
    """Where an ended task's files go; empty if nowhere. One that was imported silent has its own already."""
    return "" if task.dormant else task.links.get(TaskLink.TRACE_DIR) or default
