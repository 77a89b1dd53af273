import json
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.team.queue import fields
from taskwarden.team.queue.audit_log import seal
from taskwarden.team.queue.card import read_card
from taskwarden.text.dates import read_time

BEIJING = timezone(timedelta(hours=8))
PATH = ".agent-coordination/tasks/task-7.json"


def read(document):
    data = document if isinstance(document, bytes) else json.dumps(document).encode()
    return read_card(PATH, data, BEIJING)


def beijing(*parts):
    return datetime(*parts, tzinfo=BEIJING).timestamp()


@pytest.mark.parametrize(
    "typed",
    [
        "2026-08-13T18:00:00+08:00",
        "2026-08-13T10:00:00Z",
        "2026-08-13t10:00:00z",
        "2026-08-13 18:00",
        " 2026-8-13 18:00 ",
        "2026/8/13 18:00:00",
        "2026.08.13 18:00",
        "2026/08/13 10:00 UTC",
        "2026-08-13 18:00 +0800",
        "2026-08-13 18:00 GMT+8",
        "2026年8月13日 18:00",
        "2026年08月13日18时",
        "2026年8月13号 下午6点",
        "２０２６年８月１３日　１８：００",
        "13/08/2026 18:00",
        "8/13/2026 6:00 PM",
        "Aug 13, 2026 6pm",
        "Thu, 13 Aug 2026 10:00:00 GMT",
        1786615200,
        1786615200000,
    ],
)
def test_a_time_is_read_however_it_is_spelled(typed):
    assert read_time(typed, BEIJING) == beijing(2026, 8, 13, 18)


@pytest.mark.parametrize("typed", ["2026-08-13", "2026/8/13", "2026年8月13日", "20260813", 20260813])
def test_a_date_alone_starts_at_midnight_and_is_due_at_the_end_of_the_day(typed):
    card = read({"deadline": typed, "scheduled_at": typed})
    assert (card.scheduled_at, card.deadline) == (beijing(2026, 8, 13), beijing(2026, 8, 13, 23, 59, 59))


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"deadline": "明天"}, 'deadline: "明天" depends on when it is read'),
        ({"scheduled_at": "明天下午3点"}, '"明天"'),
        ({"deadline": "Tomorrow 9am"}, '"tomorrow"'),
        ({"deadline": "01/02/2026"}, "day/month or month/day"),
        ({"deadline": "2026-02-30"}, "not on the calendar"),
        ({"deadline": "0001-01-01"}, "out of range"),
        ({"status": "finnished"}, 'status: "finnished" is not one of pending'),
        ({"priority": "PX"}, "priority"),
        ({"depends_on": [{"id": 1}]}, "depends_on: must be a list of names"),
        ({"status": "pending", "Status": "completed"}, "status and Status disagree"),
        (b'{"status": "pending", "status": "completed"}', '"status" is given twice'),
        (b'{"title": "a",\n"b"}', "line 2"),
        (b"<<<<<<< HEAD\n{}", "conflict markers"),
        ('{"title": "调研"}'.encode("gbk"), "save it as UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(b" " * 4_000_001, "larger than 4 MB", id="large"),
        ([], "JSON object"),
    ],
)
def test_a_bad_file_is_refused_by_its_cause(document, message):
    with pytest.raises(ValueError, match=message):
        read(document)


def test_fields_are_read_as_people_type_them():
    typed = {"Status": "Ｉｎ-Progress", "assignedTo": "研究员 ＋ Coder+coder", "PRIORITY": "ｐ０"}
    typed |= {"dependencies": "task-1，2", "depends_on": [3], "output_docs": "my notes/a.md", "deadline": ""}
    card = read(b"\xef\xbb\xbf" + json.dumps(typed, indent=1).replace("\n", "\r\n").encode())
    assert (card.id, card.status, card.agents, card.priority) == ("7", "in_progress", ("研究员", "Coder"), 0)
    assert (card.depends_on, card.output_docs, card.deadline) == (
        ("task-1", "2", "3"),
        ("my notes/a.md",),
        None,
    )


def test_what_holds_a_task_back_is_found_under_any_of_its_usual_names():
    nested = {"payload": {"scheduledAt": "2026-08-13"}, "result": {"next_retry": "2026-08-14"}}
    nested["result"]["output_docs"] = [{"pages": 3}]
    card = read({"依赖": "1", "depend_on": "2", **nested})
    assert card.depends_on == ("1", "2")
    assert (card.scheduled_at, card.next_retry) == (beijing(2026, 8, 13), beijing(2026, 8, 14))


def test_a_vague_deadline_no_longer_matters_once_the_task_is_finished():
    assert read({"status": "completed", "deadline": "明天"}).status == "completed"


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["action", "agent"]), inner),
    max_leaves=6,
)
KEYS = "task_id title status assigned_to priority depends_on dependencies deadline payload result audit"


@given(st.dictionaries(st.sampled_from(KEYS.split()), VALUES))
def test_any_json_is_a_card_or_a_message(document):
    try:
        card = read(document)
    except ValueError:
        return
    assert isinstance(card.title + card.product + card.summary + card.error, str)
    assert set(card.unreported()) <= set(card.agents)
    assert repr(fields.decode(fields.encode(document))) == repr(document)


ACTIONS = "claimed renewed push_failed done retry declined blocked reopened verified human_escalation"
ENTRIES = st.fixed_dictionaries(
    {"action": st.sampled_from(ACTIONS.split()) | VALUES, "agent": st.just("coder") | VALUES},
    optional={"seal": VALUES, "attempt": VALUES},
)


@given(st.lists(st.tuples(ENTRIES, st.booleans()), max_size=8))
def test_only_sealed_entries_make_the_trail(entries):
    audit = [entry | {"seal": seal("7", entry)} if ours else entry for entry, ours in entries]
    sealed = [entry for entry, (_, ours) in zip(audit, entries, strict=True) if ours]
    assert repr(read({"audit": audit}).audit_log) == repr(read({"audit": sealed}).audit_log)


@given(
    st.lists(st.sampled_from([*"-/.:年月日点半 T+z", "2026", "9999", "8", "13", "24", "pm", "aug", "下午"]))
)
def test_any_text_is_a_time_or_a_message(pieces):
    try:
        moment = read_time("".join(pieces), BEIJING)
    except ValueError as error:
        moment = str(error)
    assert "write a date such as" in moment if isinstance(moment, str) else moment > 0
