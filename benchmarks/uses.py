"""One or more uses of every command, route and Python call.

`{new}` is a fresh running task, `{id}` an unused name, and `{question}` an open question. `{card}`,
`{runnable}`, `{claimed}`, `{blocked}` and `{reviewed}` are a team's tasks. See `everything.Site`.
"""

from benchmarks.stores import RARE

_SEARCHES = ("foo.bar.baz", "=>%", RARE, "docker", "self", "任务", "connection refused")

# These run until they are stopped, or wait for a person. Other benchmarks time what they do.
UNTIMED = ("demo", "watch", "serve", "hook", "migrate")
COMMANDS = (
    *("--help", "run -- true", "watchdog", "signals", "top --once", "init {id} goal coder"),
    *("checkpoint running plan done", "checkpoint ended plan done", "tool-call running Bash --result {id}"),
    *("prompt-snapshot running --prompt hello", "complete {new}", "fail {new} broken", "timeout {new}"),
    *("cancel {new}", "pause {new}", "resume {new}", "status running", "list", "list --status running"),
    *("list --project project-3", "trace-summary ended", "trace ended", "similar 'return the file name'"),
    *(f"search '{text}'" for text in _SEARCHES),
    *("failures", "stats", "usage", "usage --by task", "spend running --cost-usd 0.1", "budget running $900"),
    *("digest", "questions", "answer {question} --allow", "away", "back", "mute {new}", "pair --list"),
    *("heartbeat {new} --status working", "progress {new} --next-action test", "brief running", "wake {new}"),
    *("clawteam init {id}", "clawteam gate {team} 1", "clawteam notify {team} worker hello"),
    *("clawteam status {team}", "clawteam complete {team}", "clawteam fail {team}"),
    *("setup claude-code --dry-run", "doctor", "notify list", "notify retry --task ended"),
    *("notify dismiss --all", "notify test", "completion bash", "export ended {folder}", "import {exported}"),
    *("team init", "team add {id}", "team edit {card} --priority P0", "team split {card} one two"),
    *("team claim {card} --agent {card}", "team done {claimed} --summary notes"),
    *("team block {claimed} --reason why", "team decline {claimed} --reason why", "team answer {blocked} go"),
    *("team accept {reviewed} --as-is", "team list", "team show 00001", "team plan", "team run {runnable}"),
    *("team audit", "team broadcast --dry-run", "team tidy", "team check"),
    *("cleanup --max-age-hours 9999", "backup {folder}/copy"),
)
# These exit with 1 for what they find.
CHECKS = ("doctor", "team check")
# Timed again while a daemon runs.
WITH_DAEMON = ("checkpoint running plan done", "tool-call running Bash --result {id}", "doctor")

GETS = (
    *("/", "/tasks/running", "/tasks/ended", "/tasks/ended?kind=checkpoint", "/history"),
    "/history?status=timeout&agent=agent-3",
    *(f"/history?q={text.replace('%', '%25')}" for text in _SEARCHES),
    *(
        "/failures",
        "/trends",
        "/cost",
        "/team",
        "/deliveries",
        "/metrics",
        "/api",
        "/api/health",
        "/api/tasks",
    ),
    *("/api/tasks/ended", "/api/tasks/ended/events", "/api/questions", "/api/similar?goal=return+the+file"),
    *("/api/search?q=docker", "/api/failures", "/api/stats", "/api/usage", "/api/budget"),
)
POSTS = {
    "/api/budget": {"amount": "$90000"},
    "/api/tasks": {"task_id": "{id}", "goal": "goal"},
    "/api/tasks/running/spend": {"cost_usd": 0.1},
    "/api/tasks/running/budget": {"amount": "$900"},
    "/api/tasks/running/checkpoint": {"step": "{id}"},
    "/api/tasks/running/tool-call": {"tool": "Bash", "result": "{id}"},
    "/api/tasks/running/heartbeat": {},
    "/api/tasks/{new}/wait": {"duration": "1h"},
    **{f"/api/tasks/{{new}}/{verb}": {} for verb in ("complete", "fail", "cancel", "pause", "resume")},
    **{f"/api/tasks/{{new}}/{verb}": {} for verb in ("wake", "mute", "unmute")},
    "/api/questions/{question}/allow": {},
    **{f"/api/{path}": {} for path in ("away", "back", "deliveries/retry", "deliveries/dismiss", "seen")},
}

# `tracker` is a Tracker, and `running` that task's Handle.
CALLS = (
    *("tracker.init('{id}', 'goal')", "tracker.open('{id}', 'goal', 'coder')"),
    *("with tracker.track('{id}', 'goal'): pass", "tracker.list(limit=100)", "tracker.list()"),
    *("tracker.cleanup('9999h')", "running.status()", "running.beat()", "running.checkpoint('plan')"),
    *("running.tool_call('Bash', result='{id}')", "running.prompt_snapshot('hello')"),
    *("running.spend(cost_usd=0.1)", "tracker.task('ended').checkpoint('plan')"),
    *(f"tracker.task('{{new}}').{verb}()" for verb in ("complete", "timeout", "cancel", "pause", "resume")),
    "tracker.task('{new}').fail('broken')",
)
