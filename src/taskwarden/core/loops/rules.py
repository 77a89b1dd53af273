"""What repetition does to a task: of calls, and of whole turns that nobody asked for."""

from taskwarden.core.change import Change
from taskwarden.core.events import RoundOver, ToolCall
from taskwarden.core.loops import patterns
from taskwarden.core.loops.patterns import LoopKind, Pacing
from taskwarden.core.states import BUSY, AlertType, State
from taskwarden.messages import tasks as messages
from taskwarden.messages.words import Words
from taskwarden.text.clean import line
from taskwarden.text.durations import span
from taskwarden.text.shell import is_made_to_wait, sleeps_in

_ROUNDS = 4
_KEPT_ROUNDS = 20
_EVIDENCE: dict[LoopKind, Words] = {
    "repeat": messages.REPEAT,
    "cycle": messages.CYCLE,
    "errors": messages.ERRORS,
}


def start_afresh(change: Change) -> None:
    """Real progress, or a new request: what it did before is no longer a loop."""
    task = change.task
    task.marks, task.rounds, task.loop = [], [], ""
    task.news_at, task.paced_call, task.paced_round = change.at, False, False
    if task.state == State.LOOPING:
        change.enter(State.WORKING)


def follows_a_pause(change: Change) -> bool:
    """Ask before the event has counted as activity."""
    return change.at - change.task.active_at >= change.policy.poll_gap


def pacing_of(change: Change, event: ToolCall) -> Pacing:
    """Likewise. The time that a call took is no pause, where we can tell: slow tests run in loops too."""
    task = change.task
    if event.waits or is_made_to_wait(event.args):
        return Pacing.WAIT
    if sleeps_in(event.args):
        return Pacing.SLEEP
    return Pacing(task.paced_call or (follows_a_pause(change) and event.call_id not in task.open_calls))


def add_call(change: Change, event: ToolCall, pacing: Pacing) -> None:
    task = change.task
    mark = patterns.mark(event.input_hash or "", event.output_hash, event.error, event.batch_id, pacing)
    task.marks, task.paced_call = [*task.marks, mark][-patterns.WINDOW :], False
    task.paced_round |= pacing >= Pacing.SLEEP
    if patterns.is_new(task.marks):
        task.rounds, task.news_at = [], change.at
    if task.loop:
        if patterns.moved_on(task.marks):
            start_afresh(change)
    elif loop := patterns.find(task.marks):
        calls = " → ".join(task.last_tools[-(3 if loop.kind == "errors" else max(loop.length, 1)) :])
        words = _EVIDENCE[loop.kind]
        evidence = words.say(count=loop.count, length=loop.length, calls=calls)
        _found(change, evidence, paced=loop.paced)
    elif change.at - task.news_at >= change.policy.wait_limit and patterns.is_stale(task.marks):
        _found(change, task.last_tools[-1], paced=True)  # too many polls in turn to form a pattern


def add_round(change: Change, event: RoundOver) -> None:
    """`rounds` holds those since the last new call, so a reply that comes with real work is no repeat."""
    from taskwarden.text.volatile import steady_hash

    task, reply = change.task, event.reply.strip()
    if not task.running or change.paused or task.awaits_wake_up:
        return
    mark = "compaction" if event.compaction else event.reply_hash or steady_hash(reply)
    if not task.rounds and not event.compaction:
        task.marks = patterns.after_real_work(task.marks)
    paced = task.paced_round and not event.compaction
    task.rounds = [*task.rounds, mark + "~" * paced][-_KEPT_ROUNDS:]
    task.paced_round &= event.compaction
    same = [earlier for earlier in task.rounds if earlier.startswith(mark)]
    if len(same) == 1:
        task.news_at = change.at
    if len(same) >= _ROUNDS and not task.loop:
        words = (
            messages.COMPACTIONS if event.compaction else messages.REPLIES if reply else messages.NO_REPLIES
        )
        evidence = words.say(count=len(same), reply=line(reply, 200))
        _found(change, evidence, paced=2 * sum(earlier.endswith("~") for earlier in same) >= len(same))


def _found(change: Change, evidence: str, *, paced: bool) -> None:
    """A poll is a wait, for as long as any wait may last."""
    task, policy = change.task, change.policy
    if paced:
        task.news_at = task.news_at or change.at
        if (waited := change.at - task.news_at) < policy.wait_limit:
            return
        evidence = messages.UNCHANGED.say(span=span(waited), what=evidence)
    task.loop = evidence
    if task.state in BUSY:
        change.enter(State.LOOPING)
    change.alert(AlertType.LOOPING, task.loop)
