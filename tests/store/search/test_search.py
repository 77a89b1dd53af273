import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskwarden.store.search import fulltext
from taskwarden.store.search.selection import Selection


def find(warden, text="", **options):
    return [
        mention.task.id for mention in fulltext.find(warden.db, text, among=Selection(**options)).mentions
    ]


@pytest.mark.parametrize("ended", [False, True])
def test_words_are_found_anywhere_in_a_history(warden, tracker, ended):
    task = tracker.init("t", "ship it", steps=["打包镜像"])
    task.tool_call(
        "Bash", {"command": 'psql -c "select 1"'}, result="connect\nECONNREFUSED 数据库连接失败 Ошибка"
    )
    task.checkpoint("upload", note="100% of a_b")
    tracker.init("other", "100 of a-b, select 1").complete()
    if ended:
        task.complete()
    for text in (
        "refused",
        "PSQL ship",
        "连接",
        "败",
        "镜像",
        '"select',
        "100%",
        "%",
        "a_b",
        "ошибка",
        "ｐｓｑｌ",
    ):
        assert find(warden, text) == ["t"], text
    for text in ("refused missing", "接连", "command", "nECONN"):
        assert find(warden, text) == [], text


def test_the_excerpt_shows_the_place(warden, past):
    past("t", "ship it", error="x " * 200 + "\x1b[31mdisk FULL\x1b[0m " + "y " * 200)
    (mention,) = fulltext.find(warden.db, "disk full").mentions
    assert mention.where == "output"
    assert "x disk FULL y" in mention.excerpt
    assert len(mention.excerpt) < 200


@pytest.mark.parametrize("text", ["", "report"])
def test_pages_run_from_the_newest_without_gaps(warden, past, text):
    for n in range(60):
        past(f"t{n}", "report", agent=f"agent{n % 2}", error="no" if n == 3 else None)
    pages = [fulltext.find(warden.db, text, limit=25, offset=offset) for offset in (0, 25, 50)]
    assert [page.more for page in pages] == [True, True, False]
    assert [m.task.id for page in pages for m in page.mentions] == [f"t{n}" for n in reversed(range(60))]
    assert find(warden, text, status="failed", agent="agent1") == ["t3"]


def test_cleaned_up_calls_are_no_longer_found(warden, tracker):
    task = tracker.init("t", "goal")
    task.tool_call("Read", result="needle")
    task.complete("kept")
    tracker.cleanup(0, keep_results=True)
    assert (find(warden, "needle"), find(warden, "kept")) == ([], ["t"])


def test_a_damaged_record_stops_neither_the_ending_nor_a_search(warden, tracker):
    task = tracker.init("t", "goal")
    warden.db.execute("UPDATE events SET data = 'needle {'")
    task.complete("done")
    assert (find(warden, "needle"), find(warden, "done")) == ([], ["t"])


def test_any_query_is_safe(warden, past):
    past("t", "goal")

    @settings(max_examples=60)
    @given(st.text() | st.text("\"'*\\%_ \0\udc80goal"))
    def check(text):
        assert find(warden, text) in ([], ["t"])
        assert find(warden, agent=text) in ([], ["t"])

    check()


def test_the_command(cli):
    cli("init", "t", "deploy", "coder")
    cli("tool-call", "t", "Bash", "--error", "registry returned 429")
    (row,) = cli("search", "returned", "429")["tasks"]
    assert (row["task_id"], row["found_in"]) == ("t", "tool_call")
    assert "registry returned 429" in row["excerpt"]


@pytest.mark.parametrize("ending", ["cancel", "complete"])
def test_reports_to_an_ended_task_are_found_and_leave_its_digest_small(warden, tracker, ending):
    task = tracker.init("t", "ship it")
    task.tool_call("Bash", {"command": "early"})
    getattr(task, ending)()
    tracker.init("other", "ship it").complete()
    task.tool_call("Bash", {"command": "straggler"}, result="数据库 Ошибка")
    for text in ("raggle", "early straggler ship", "数据", "ошибка"):
        assert find(warden, text) == ["t"]
    for n in range(40):
        task.tool_call("Bash", {"command": " ".join(f"w{n}x{i}y" for i in range(150))})
    assert [find(warden, text) for text in ("straggler", "w39x9y", "absent")] == [["t"], ["t"], []]
    assert warden.db.value("SELECT max(length(pieces)) FROM digests") < 7000
