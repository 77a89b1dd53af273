import json

import pytest

from taskwarden.core.effects import PEOPLE, Alert
from taskwarden.core.errors import Unavailable
from taskwarden.core.events import Ask, End, Open, ToolCall, Wait
from taskwarden.messages.words import Sentence, assembled, joined, say, worded
from taskwarden.store import tasks
from taskwarden.store.questions import rows
from taskwarden.store.search import fulltext
from taskwarden.store.sql import sentences
from taskwarden.text.clean import clean, line
from taskwarden.text.durations import span

SECRET = "ghp_" + "a1B2c3D4e5" * 4


def cause(detail):
    return say("Cause: {detail}", detail=detail)


def everything(db):
    return str([db.execute(f"SELECT * FROM {table}") for table in ("tasks", "events", "outbox", "digests")])


@pytest.fixture
def opened(database, warden):
    warden.apply(Open("t", warden.now(), "goal", "agent"))
    return warden


def test_a_task_its_history_and_its_alert_keep_their_sentences(opened):
    db, now = opened.db, opened.now()
    opened.apply(Wait("t", now, cause(span(5400))))
    assert worded(opened.get("t").reason, "zh") == "原因：1小时30分钟"
    opened.apply(End("t", now, "failed", joined("\n", [cause(say("Task failed")), "Task failed"])))
    [row] = opened.outbox.select("lane = ?", [PEOPLE])
    kept = opened.get("t").result.output, tasks.history(db, "t")[-1].data["output"], row.payload["detail"]
    assert [worded(text, "zh") for text in kept] == ["原因：任务失败\nTask failed"] * 3
    assert {*kept, db.value("SELECT output FROM tasks")} == {"Cause: Task failed\nTask failed"}
    assert [len(fulltext.find(db, words).mentions) for words in ("Cause", "detail")] == [1, 0]


def test_a_question_and_a_spooled_report_keep_theirs(opened):
    opened.defer(Ask("t", opened.now(), cause("x")), Unavailable("down"))
    opened.drain()
    assert worded(rows.latest(opened.db, "t").text, "zh") == "原因：x"


def test_a_delivery_keeps_its_error_and_stays_readable_to_an_older_host(opened):
    opened.apply(End("t", opened.now(), "failed", cause("x")))
    [row] = opened.outbox.claim(PEOPLE)
    opened.outbox.retry(row, cause("down"))
    [again] = opened.outbox.select("id = ?", [row.id])
    assert (worded(again.error, "zh"), again.payload) == ("原因：down", row.payload)
    assert worded(again.payload["detail"], "zh") == "原因：x"
    stored = opened.db.value("SELECT payload FROM outbox WHERE id = ?", (row.id,))
    assert Alert(**json.loads(stored)).detail == "Cause: x"
    opened.outbox.finish(again, "failed", "their own words")
    assert worded(opened.outbox.select("id = ?", [row.id])[0].error, "zh") == "their own words"


def test_values_are_masked_and_cut_before_they_are_stored(opened):
    opened.apply(Wait("t", opened.now(), cause(cause(f"{SECRET} " + "word " * 2000 + "END"))))
    assert worded(opened.get("t").reason, "zh").startswith("原因：原因：*** word")
    assert SECRET not in everything(opened.db)
    assert "END" not in everything(opened.db)


@pytest.mark.parametrize(
    "text",
    [
        joined("", ["password: ", "hunter2x"]),
        line(joined(" ", [cause("long " * 9), "--password", "hunter2x"]), 20),
        say("Task failed", unused="password=hunter2x"),
        cause(["password=hunter2x"]),
    ],
)
def test_no_secret_stays_in_a_value_that_hides_it(text):
    assert "hunter2x" not in sentences.dumps({"text": clean(text, 100)})


def test_an_agent_cannot_hand_in_a_sentence(opened):
    forged = json.loads(sentences.dumps({"result": cause("x")}))
    opened.apply(ToolCall("t", opened.now(), "tool", forged, "Cause: x", json.dumps(forged)))
    data = tasks.history(opened.db, "t")[-1].data
    assert data["args"] == forged
    assert sentences.listed(data) == []
    assert sentences.loads(sentences.dumps(forged)) == {"result": "Cause: x"}


@pytest.mark.parametrize(
    ("key", "values"), [("Words of another version {x}", {"x": 1}), ("Cause: {detail}", {"why": "x"})]
)
def test_a_sentence_that_no_longer_fits_shows_its_stored_text(key, values):
    text = sentences.loads(sentences.dumps({"text": assembled("旧的文字", key, values, "zh")}))["text"]
    assert [worded(text, "en"), worded(text, "zh"), clean(text, 100)] == ["旧的文字"] * 3


def test_a_text_that_an_older_host_has_changed_or_a_damaged_list_stays_plain():
    stored = json.loads(sentences.dumps({"text": cause("x")}))
    [entry] = stored[sentences.KEY]
    broken = (7, [7], [entry[:3]], [[["gone", 3], *entry[1:]]], [[*entry[:2], ", ", [1], "en", 0]])
    for document in (stored | {"text": "Cause: y"}, *(stored | {sentences.KEY: one} for one in broken)):
        read = sentences.loads(json.dumps(document))
        assert read == {"text": document["text"]}
        assert not isinstance(read["text"], Sentence)


def test_a_line_stays_one_short_line_in_another_language():
    stored = sentences.dumps({"text": line(joined("\n", [say("Task failed"), "a\x1b[0m\nb c d e f"]), 10)})
    assert worded(sentences.loads(stored)["text"], "zh") == "任务失败 a b …"
