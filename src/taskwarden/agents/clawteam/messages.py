"""What this source says, in both languages."""

from taskwarden.text.durations import Language

_TEXTS: dict[str, dict[Language, str]] = {
    "team": {"en": "ClawTeam team {team}", "zh": "ClawTeam 团队 {team}"},
    "done": {"en": "Completed by {worker}", "zh": "已由 {worker} 完成"},
    "working": {"en": "Started by {worker}", "zh": "{worker} 已开始"},
    "abandoned": {
        "en": "Its worker {worker} exited without finishing it",
        "zh": "Worker {worker} 已退出，任务未完成",
    },
    "blocked": {"en": "blocked by {others}", "zh": "被 {others} 阻塞"},
    "queued": {"en": "queued behind other work", "zh": "排队等待其他任务"},
    "ready": {"en": "ready, and not started", "zh": "已就绪，尚未开始"},
    "stuck": {
        "en": "blocked for good by {others}: missing, already completed, or in a cycle",
        "zh": "被 {others} 永久阻塞：依赖不存在、早已完成或形成循环",
    },
    "all_done": {"en": "All {count} of its tasks are completed", "zh": "全部 {count} 个任务已完成"},
    "deleted": {"en": "Deleted from ClawTeam", "zh": "已从 ClawTeam 中删除"},
    "team_ended": {"en": "Its team has ended", "zh": "所属团队已结束"},
    "dormant": {"en": "Nothing has happened in the team for {span}", "zh": "团队已有 {span} 没有任何动静"},
    "unstarted_title": {"en": "Nobody starts this work", "zh": "任务无人认领"},
    "unstarted_text": {
        "en": "Team {team} has work that nobody has started for {span}.",
        "zh": "团队 {team} 有任务已 {span} 无人开始。",
    },
    "unstarted_advice": {
        "en": "Spawn or message a worker. To see the board: clawteam task list {team}",
        "zh": "请启动或通知 Worker。查看任务: clawteam task list {team}",
    },
}


def say(key: str, language: Language, **values: object) -> str:
    return _TEXTS[key][language].format(**values)
