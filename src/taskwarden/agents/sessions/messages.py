"""What we say about a session."""

from taskwarden.messages.words import Words

UNTITLED = Words("Session in {folder}", "{folder} 中的会话")
SUBAGENT = Words("Subagent ({type})", "子代理 ({type})")
PERMISSION = Words("Permission to use {call}", "请求使用 {call} 的权限")
BACKGROUND = Words("background work: {work}", "后台工作: {work}")
SCHEDULED = Words("a scheduled prompt", "定时提示")
EXIT = Words("its process to exit after the last reply", "进程在最后一次回复后退出")
RUNNING = Words("runs in the background", "在后台运行")
COMPACTING = Words("compacting its context", "正在压缩上下文")
UNUSED = Words("The session was closed before any prompt", "会话在收到提示之前已关闭")
CUT_OFF = Words("The session ended in the middle of a turn", "会话在一轮对话中途结束")
UNFINISHED = Words(
    "The session ended before its background work did: {work}", "会话结束时后台工作尚未完成: {work}"
)
INTERRUPTED = Words("A person interrupted its last turn", "最后一轮对话被用户中断")
EMPTY = Words("Its last turn ended with an empty reply", "最后一轮对话的回复为空")
VANISHED = Words("It stopped without reporting a result", "已停止，且没有报告结果")
UNEXPLAINED = Words("An API error ended the turn", "API 错误中止了本轮对话")
LEFT = Words("session {id} ended ({status}): {output}", "会话 {id} 已结束 ({status}): {output}")
REFUSED = Words(
    "It got nothing done: with nobody to ask, it was refused {call}",
    "没有完成任何工作：无人可以授权，调用 {call} 被拒绝",
)
NO_LOGIN = Words(
    "A resumed session has its old login variables only if this daemon saw it run. "
    "Put them in the agent's own settings, or in service.env in taskwarden's home",
    "只有当前守护进程见过原会话，恢复的会话才会带上原来的登录变量。"
    "请把它们写入智能体自己的配置，或 taskwarden 主目录下的 service.env",
)
REASON = Words("Its reason: {reason}", "理由：{reason}")
SEVERAL = Words(" (one or more)", "（可多选）")
NO_REPLY = Words("(It gave no reply.)", "（没有回复内容。）")
