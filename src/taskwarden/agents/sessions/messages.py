"""What we say about a session, in both languages."""

from taskwarden.text.durations import Language

_TEXTS: dict[str, dict[Language, str]] = {
    "untitled": {"en": "Session in {folder}", "zh": "{folder} 中的会话"},
    "subagent": {"en": "Subagent ({type})", "zh": "子代理 ({type})"},
    "permission": {"en": "Permission to use {call}", "zh": "请求使用 {call} 的权限"},
    "background": {"en": "background work: {work}", "zh": "后台工作: {work}"},
    "scheduled": {"en": "a scheduled prompt", "zh": "定时提示"},
    "exit": {"en": "its process to exit after the last reply", "zh": "进程在最后一次回复后退出"},
    "running": {"en": "runs in the background", "zh": "在后台运行"},
    "compacting": {"en": "compacting its context", "zh": "正在压缩上下文"},
    "unused": {"en": "The session was closed before any prompt", "zh": "会话在收到提示之前已关闭"},
    "cut_off": {"en": "The session ended in the middle of a turn", "zh": "会话在一轮对话中途结束"},
    "unfinished": {
        "en": "The session ended before its background work did: {work}",
        "zh": "会话结束时后台工作尚未完成: {work}",
    },
    "interrupted": {"en": "A person interrupted its last turn", "zh": "最后一轮对话被用户中断"},
    "empty": {"en": "Its last turn ended with an empty reply", "zh": "最后一轮对话的回复为空"},
    "vanished": {"en": "It stopped without reporting a result", "zh": "已停止，且没有报告结果"},
    "unexplained": {"en": "An API error ended the turn", "zh": "API 错误中止了本轮对话"},
    "left": {"en": "session {id} ended ({status}): {output}", "zh": "会话 {id} 已结束 ({status}): {output}"},
}


def say(key: str, language: Language, **values: object) -> str:
    return _TEXTS[key][language].format(**values)
