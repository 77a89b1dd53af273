"""The words of a result, in both languages."""

from taskwarden.core.effects import Alert
from taskwarden.core.events import End
from taskwarden.core.task import Result, Task
from taskwarden.text.durations import Language, span

LANGUAGES: tuple[Language, ...] = ("en", "zh")

_TEXTS: dict[str, dict[Language, str]] = {
    "timeout": {
        "en": "⏰ Task timed out\nGoal: {goal}\nAgent: {agent}\n"
        "Progress: {done}/{total} steps done ({pct}%)\nLast good step: {good}\n"
        "Silent for: {silence}\nAdvice: {advice}",
        "zh": "⏰ 任务超时\n任务目标: {goal}\n执行Agent: {agent}\n进度: {done}/{total} 步完成 ({pct}%)\n"
        "最后成功步骤: {good}\n无响应时长: {silence}\n建议: {advice}",
    },
    "none": {"en": "none", "zh": "无"},
    "completed": {"en": "Task completed successfully", "zh": "任务已完成"},
    "failed": {"en": "The task failed, and no reason was given", "zh": "任务失败，未给出原因"},
    "cancelled": {"en": "Cancelled", "zh": "已取消"},
    "died": {
        "en": "Its process (pid {pid}) died without reporting a result",
        "zh": "进程 (pid {pid}) 已退出，且没有报告结果",
    },
    "unsupervised": {
        "en": "Its supervisor (taskwarden run, pid {pid}) died; the command (pid {child}) may still run",
        "zh": "监督进程 (taskwarden run, pid {pid}) 已退出；命令本身 (pid {child}) 可能仍在运行",
    },
    "orphaned": {"en": "Its parent {parent} ended first", "zh": "父任务 {parent} 已先结束"},
    "repeat": {"en": "the same call, {count} times: {calls}", "zh": "同一调用重复 {count} 次: {calls}"},
    "cycle": {
        "en": "a cycle of {length} calls, {count} times: {calls}",
        "zh": "{length} 个调用循环了 {count} 次: {calls}",
    },
    "errors": {"en": "{count} failed calls: {calls}", "zh": "{count} 次调用失败: {calls}"},
    "unreadable": {
        "en": "Its record in the store is damaged, so it can no longer be watched",
        "zh": "存储中的任务记录已损坏，无法继续监控",
    },
    "host_lost": {
        "en": "Host {host} has gone silent, so nobody watches its {count} running task(s): {tasks}",
        "zh": "主机 {host} 已失联，其上 {count} 个运行中的任务无人监控: {tasks}",
    },
    "host_back": {
        "en": "Host {host} is back, and watches its {count} running task(s) again: {tasks}",
        "zh": "主机 {host} 已恢复，继续监控其上 {count} 个任务: {tasks}",
    },
    "disk_full": {
        "en": "The disk that holds {home} is full. Tasks cannot be watched until you free some space",
        "zh": "{home} 所在的磁盘已满，腾出空间之前无法监控任务",
    },
    "report_refused": {
        "en": "A report that had waited for the store could not be applied: {why}",
        "zh": "一条在存储不可用期间暂存的报告无法写入: {why}",
    },
    "exit": {"en": "Exit code {code}", "zh": "退出码 {code}"},
    "signal": {"en": "Killed by {signal}", "zh": "被信号 {signal} 终止"},
    "no_output": {"en": "Exit code 0, with no output", "zh": "退出码 0，没有任何输出"},
    "unstartable": {"en": "Cannot start {program}: {why}", "zh": "无法启动 {program}: {why}"},
    "retry": {
        "en": "attempt {attempt} of {attempts} failed: {why}",
        "zh": "第 {attempt}/{attempts} 次尝试失败: {why}",
    },
    "silent": {"en": "Silent for too long", "zh": "长时间无响应"},
    "unresumed": {
        "en": "the usage limit has reset, but the agent did not go on",
        "zh": "用量限额已重置，但智能体没有继续",
    },
    "overdue": {"en": "the wait is over ({reason})", "zh": "等待已到期 ({reason})"},
}
_ADVICE: dict[str, dict[Language, str]] = {
    "completed": {"en": "Nothing to do.", "zh": "无需处理。"},
    "cancelled": {"en": "Start it again if it is still needed.", "zh": "如仍需要，请重新发起。"},
    "failed": {
        "en": "Fix the cause, then run it again from {step}.",
        "zh": "排除原因后，从{step}重新执行。",
    },
    "timeout": {
        "en": "See whether the agent still runs; if not, run it again from {step}.",
        "zh": "确认智能体是否仍在运行；若已停止，从{step}重新执行。",
    },
    "step": {"en": 'step "{name}"', "zh": "步骤“{name}”"},
    "start": {"en": "where it stopped", "zh": "中断处"},
}


def say(key: str, language: Language, **values: object) -> str:
    return _TEXTS[key][language].format(**values)


def notice(type: str, about: str, goal: str, at: float, language: Language, **values: object) -> Alert:
    """An alert about taskwarden's own trouble."""
    text = {each: say(type, each, **values) for each in LANGUAGES}
    return Alert(type, about, goal, "taskwarden", at, detail=text[language], extra={"text": text})


def result_of(task: Task, end: End, language: Language) -> Result:
    advice = _advice(task, end, language)
    output = end.output
    if end.status == "timeout":
        output = "\n".join(filter(None, (_timeout_report(task, end.at, advice, language), output)))
    elapsed_ms = max(0, round((end.at - task.created_at) * 1000))
    return Result(
        status=end.status,
        at=end.at,
        output=output or say(end.status, language),
        last_step=end.last_step or (end.status == "completed" and task.last_done) or task.last_step,
        duration_ms=elapsed_ms if end.duration_ms is None else end.duration_ms,
        steps_done=task.steps_done,
        steps_total=len(task.steps),
        last_tools=task.last_tools[-3:],
        advice=advice,
        exit_code=end.exit_code,
        signal=end.signal,
    )


def _advice(task: Task, end: End, language: Language) -> str:
    name = next((step.name for step in task.steps if not step.done), None)
    step = _ADVICE["step" if name else "start"][language].format(name=name)
    return _ADVICE[end.status][language].format(step=step)


def _timeout_report(task: Task, at: float, advice: str, language: Language) -> str:
    good = [step.name for step in task.steps if step.done]
    return say(
        "timeout",
        language,
        goal=task.goal,
        agent=task.agent,
        done=len(good),
        total=len(task.steps),
        pct=task.progress_pct,
        good=good[-1] if good else task.last_done or say("none", language),
        silence=span(at - task.quiet_since, language),
        advice=advice,
    )
