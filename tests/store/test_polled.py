from taskwarden.core.events import Activity, Open
from taskwarden.core.states import State
from taskwarden.store.polled import PolledTasks


def test_resting_sessions_take_turns_and_those_at_work_are_always_looked_at(database, warden, clock):
    def opening(task_id, program="ours", state=State.IDLE, **more):
        return Open(task_id, clock(), "goal", "agent", state=state, links={"program": program}, **more)

    resting = {f"s{n}" for n in range(40)}
    warden.apply(*map(opening, [*resting, "parent"]), opening("other", "theirs", State.WORKING))
    warden.apply(
        opening("works", state=State.WORKING), opening("child", "", State.WORKING, parent_id="parent")
    )
    polled = PolledTasks(["program"], "ours")

    def look(after):
        return {task.id for task in polled.due(warden.db, warden.host, clock.advance(after))}

    assert look(60) == resting | {"works", "parent"}
    looks = [look(1) for _ in range(11)]
    assert all({"works", "parent"} <= one and len(one) <= 6 for one in looks)
    assert set().union(*looks) == resting | {"works", "parent"}
    warden.apply(Activity("s7", clock(), passive=True))
    assert all("s7" in look(1) for _ in range(5))
