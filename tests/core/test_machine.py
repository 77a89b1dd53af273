"""Any sequence of events keeps the promises."""

from contextlib import suppress

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from taskwarden.core import deadlines
from taskwarden.core import events as e
from taskwarden.core.errors import Refusal
from taskwarden.core.states import BUSY, FINAL
from taskwarden.core.task import Process
from taskwarden.store import task_body
from tests.core.world import World

PROCESS = Process(7, "x")
EVENTS = st.sampled_from(
    [
        *((e.Activity,), (e.Activity, "", True), (e.Prompt, "go", None, True), (e.Remark, "note")),
        *((e.Checkpoint, "a", "done"), (e.Checkpoint, "b", "running"), (e.Plan, ["a", "b", "c"])),
        *(
            (e.ToolStart, "t", "c"),
            (e.ToolCall, "t", {}, "same", "", False, "c"),
            (e.ToolCall, "t", {}, "same"),
        ),
        *((e.Rest, "reply"), (e.Wait, "job"), (e.Ask, "?"), (e.Throttle, "quota"), (e.Fault, "500")),
        *((e.Pause,), (e.Resume,), (e.Tick,), (e.Open, "goal", "agent"), (e.End, "timeout")),
    ]
)
ENDINGS = st.sampled_from([(e.End, "completed"), (e.End, "failed"), (e.End, "cancelled"), (e.Died, PROCESS)])


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world = World(steps=["a", "b"], process=PROCESS, wanted=["completed", "cancelled"])
        self.stalls, self.endings, self.final = 0, [], None
        do = self.world.do

        def counted(*args, **named):
            """Counts what happens from the states alone, to hold the alerts against."""
            before = self.world.task
            after = do(*args, **named)
            self.stalls += after.running and after.state == "stalled" and before.state != "stalled"
            if not after.running and after.status != before.status:
                self.endings.append(after.status)
            return after

        self.world.do = counted

    @rule(event=EVENTS, age=st.sampled_from([0, 0, 0, 5, 500]))
    def report(self, event, age):
        with suppress(Refusal):
            self.world.do(*event, at=self.world.now - age)

    @rule(event=ENDINGS, chance=st.integers(0, 5))
    def end(self, event, chance):
        if chance == 3:
            self.report(event, 0)

    @rule(seconds=st.sampled_from([1, 30, 299, 301, 600, 8000]))
    def wait(self, seconds):
        self.world.wait(seconds)

    @rule(seconds=st.sampled_from([60, 9000]))
    def sleep(self, seconds):
        self.world.now += seconds
        self.world.do(e.Slept, seconds)

    @invariant()
    def every_ending_has_exactly_one_current_result(self):
        task = self.world.task
        assert (task.result is None) == task.running
        results = [record.data for record in self.world.history if record.kind == "result"]
        assert [result["status"] for result in results] == self.endings
        if task.result:
            assert task.result._asdict() == results[-1]
            assert task.result.status == task.status
            assert task.result.output
            assert task.result.advice

    @invariant()
    def every_stall_and_every_ending_has_exactly_one_alert(self):
        types = self.world.types
        assert types.count("stale") == self.stalls == self.world.task.stalls
        assert [type for type in types if type in (*FINAL, "timeout")] == self.endings
        assert types.count("recovered") <= self.stalls + self.endings.count("timeout")

    @invariant()
    def a_final_result_never_changes(self):
        if self.world.task.status in FINAL:
            self.final = self.final or self.world.task.result
        assert self.final in (None, self.world.task.result)

    @invariant()
    def work_is_never_left_without_a_deadline(self):
        task = self.world.task
        if task.running and task.state in (*BUSY, "waiting", "rate_limited"):
            assert deadlines.due(task, self.world.policy) is not None

    @invariant()
    def the_task_survives_being_stored(self):
        assert task_body.decode("t", task_body.encode(self.world.task)) == self.world.task
        assert self.world.task.records == len(self.world.history)


TestRules = Machine.TestCase
TestRules.settings = settings(max_examples=150, stateful_step_count=40)
