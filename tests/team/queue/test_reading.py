import json
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.team.queue import fields
from taskwarden.team.queue.audit_log import seal
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import read_card
from taskwarden.text.dates import read_time
from tests.team.files import write_card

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


def test_chinese_keys_mean_what_the_english_ones_do():
    english = {
        "title": "调研",
        "assigned_to": "甲",
        "status": "cancelled",
        "priority": "P1",
        "deadline": "2027-03-01",
    }
    chinese = {"标题": "调研", "负责人": "甲", " 状态": "已取消", "优先级": "高", "截止时间": "2027年3月1日"}
    assert replace(read(chinese), data=b"") == replace(read(english), data=b"")


@pytest.mark.parametrize(
    ("document", "status"),
    [
        ({"status": "pending", "状态": "待处理"}, "pending"),
        ({"status": "completed", "状态": "进行中"}, "completed"),
        ({"status": "pending", "状态": "等供应商报价"}, "pending"),
        ({"status": "pending", "状态": "已取消"}, None),
        ({"status": "pending", "状态": "已取消（客户撤单）"}, None),
    ],
)
def test_of_two_statuses_neither_starts_a_task_that_the_other_has_stopped(document, status):
    if status:
        assert read(document).status == status
    else:
        with pytest.raises(ValueError, match="status and 状态 disagree"):
            read(document)


def test_beside_an_english_key_a_chinese_one_is_the_users_own():
    document = {
        "assigned_to": "甲",
        "负责人": "组长",
        "title": "调研",
        "标题": "别名",
        "状态": "等报价",
        "status": "retry",
    }
    card = read(document)
    assert (card.agents, card.values["owner"], card.title) == (("甲",), "组长", "调研")
    for name in ("assigned_to", "title", "status"):
        fields.put(document, name, "新")
    assert [document[key] for key in ("负责人", "标题", "状态")] == ["组长", "别名", "等报价"]


@pytest.mark.parametrize(
    ("typed", "level"),
    [("紧急", 0), ("Ｐ０（紧急）", 0), ("高优先级", 1), ("高优", 1), ("中", 2), ("低", 3), ("1级", 1)],
)
def test_priorities_in_chinese(typed, level):
    assert read({"priority": typed}).priority == level


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ('{"title": "甲，乙"，"priority": 1}', "full-width comma"),
        ('{"title"："甲"}', "full-width '：'"),
        ('{“title”: "甲"}', "full-width '“'"),
        ('{"title": "甲”, "priority": 1}', "full-width '”'"),
        ('{"title": "甲”}', "full-width '”'"),
        ('{"title": "甲",\n}', "one comma too many"),
        ('// 说明\n{"title": "甲"}', "no comment"),
        ("\n", "empty"),
    ],
)
def test_punctuation_is_named_as_the_cause(typed, cause):
    with pytest.raises(ValueError, match=cause):
        read(typed.encode())


def test_a_link_that_leads_nowhere_is_one_broken_file(tmp_path):
    folder = write_card(tmp_path, "good").parent
    (folder / "task-loop.json").symlink_to("task-loop.json")
    (folder / "task-gone.json").symlink_to("nothing")
    board = Board(tmp_path)
    assert (list(board.cards), sorted(board.broken)) == (["good"], ["gone", "loop"])
