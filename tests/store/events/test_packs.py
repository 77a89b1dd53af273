"""A history reads and is searched the same, whichever of its records are packed."""

import random
import unicodedata

import pytest

from taskwarden.core.events import Activity, Checkpoint, End, Open, Prompt, Reopen, Rest, Tick, ToolCall
from taskwarden.core.states import Kind
from taskwarden.store import history, tasks
from taskwarden.store.events import reading
from taskwarden.store.search import fulltext

PARTS = [
    *(
        "foo",
        "Bar",
        "baz",
        "=>",
        "%",
        "_",
        "!",
        ".",
        "'",
        '"',
        "\\",
        "\n",
        " ",
        " ",
        " ",
        "\x1b[31m",
        "{",
        "e\u0301",
    ),
    *("数据库", "连", "，", "：", "＂", "ＡＢＣ", "Ошибка", "ß", "İ", "🎉", "…", "ﬁ", "result", "42"),
]


def fold(text):
    return unicodedata.normalize("NFKC", text).casefold()


def fill(warden, task_id, count, chance, *, at_once=50):
    """Returns what was said, record by record."""
    said = []
    warden.apply(Open(task_id, warden.now(), "-", "-"))
    while len(said) < count:
        with warden.ledger() as ledger:
            for _ in range(min(chance.randint(1, at_once), count - len(said))):
                said.append(text := "~" + "".join(chance.choices(PARTS, k=chance.randint(1, 30))))
                kind = chance.choices([ToolCall, Prompt, Checkpoint, Activity, Rest], [20, 2, 2, 2, 1])[0]
                fields = {ToolCall: ("~", {"command": [text]}), Checkpoint: ("~", "~", text)}.get(
                    kind, (text,)
                )
                ledger.apply(kind(task_id, warden.now(), *fields))
    return said


def found(warden, text):
    return {mention.task.id for mention in fulltext.find(warden.db, text).mentions}


def packs(warden):
    return warden.db.value("SELECT count(*) FROM packs")


def test_a_search_finds_exactly_the_tasks_that_hold_every_word(database, warden):
    chance = random.Random(5)
    said = {
        str(n): fill(warden, str(n), count, chance) for n, count in enumerate([2, 9, 60, 140, 140, 400, 400])
    }
    for task_id in "0236":
        warden.apply(End(task_id, warden.now(), "cancelled", "-"))
    folded = {task_id: fold(" ".join([task_id, *texts])) for task_id, texts in said.items()}
    outcomes = set()
    for _ in range(300):
        text = chance.choice(chance.choice(list(said.values())))
        start = chance.randrange(len(text))
        query = text[start : start + chance.randint(1, 14)] + chance.choice(
            ["", "", " " + chance.choice(PARTS), "x"]
        )
        words = fold(query).split()
        expected = {task_id for task_id, whole in folded.items() if all(word in whole for word in words)}
        assert found(warden, query) == expected, query
        outcomes.add(len(expected))
    assert outcomes == set(range(8))
    assert packs(warden) >= 8


def test_a_word_that_our_keys_share_is_found_where_an_agent_said_it(warden):
    warden.apply(Open("t", 0, "-", "-"), ToolCall("t", 0, "Bash", {"x": "command"}))
    warden.apply(*(ToolCall("t", 0, "Bash", {"command": str(n)}) for n in range(300)))
    warden.apply(Open("other", 0, "-", "-"), *(ToolCall("other", 0, "B", {"command": n}) for n in range(300)))
    assert [(one.task.id, one.seq) for one in fulltext.find(warden.db, "command").mentions] == [("t", 2)]


def test_every_way_of_reading_agrees_with_what_was_recorded(database, warden, clock):
    recorded = [Kind.OPEN]
    warden.apply(Open("t", clock(), "goal", "coder", stale_after=10, timeout_after=1e6))
    for n in range(420):
        warden.apply(ToolCall("t", clock.advance(1), "Bash", {"n": n}, f"{n} " * 40, error=n % 100 == 7))
        recorded.append(Kind.TOOL_CALL)
        if n % 150 == 20:
            warden.apply(Tick("t", clock.advance(1000 * 4 ** (n // 150))), Checkpoint("t", clock(), "a", "b"))
            recorded += [Kind.ALERT, Kind.CHECKPOINT, Kind.ALERT]
        if n == 300:
            warden.apply(End("t", clock(), "failed", "no"), Reopen("t", clock()))
            recorded += [Kind.RESULT, Kind.REOPEN]
    db, whole = warden.db, tasks.history(warden.db, "t")
    assert packs(warden) == 3
    assert [line.kind for line in whole] == recorded
    assert [line.data["args"]["n"] for line in whole if line.kind == Kind.TOOL_CALL] == list(range(420))
    assert reading.counts(db, "t") == {kind: recorded.count(kind) for kind in recorded}
    assert [line[:2] for line in history.outline(db, "t")] == [line[:2] for line in whole]
    assert sum(bool(line.data.get("error")) for line in history.outline(db, "t")) == 5
    assert tasks.history(db, "t", last=200) == whole[-200:]
    for kind, kinds in (("", recorded), ("checkpoint", ["checkpoint"]), ("alert", ["alert", "result"])):
        wanted = [(seq, line) for seq, line in enumerate(whole, 1) if line.kind in kinds][::-1]
        size, pages = 50 if not kind else 2, []
        while page := history.page(db, "t", size, before=pages[-1][-1][0] if pages else 0, kind=kind):
            pages.append(page)
        assert [one for page in pages for one in page] == wanted
        assert history.newer_page(db, "t", size, before=pages[0][-1][0], kind=kind) is None
        if len(pages) > 2:
            assert history.newer_page(db, "t", size, before=pages[1][-1][0], kind=kind) == pages[0][-1][0]


def test_a_long_history_leaves_few_rows_whether_it_ends_or_rests(warden):
    for task_id, last in (("ends", End("ends", 0, "completed")), ("rests", Rest("rests", 0))):
        calls = (ToolCall(task_id, 0, "Bash", n, f"{n} " * 100) for n in range(230))
        warden.apply(Open(task_id, 0, "-", "-"), *calls)
        warden.apply(last)
    assert warden.db.value("SELECT count(*) FROM events") == 0
    assert warden.db.value("SELECT max(length(pieces)) FROM digests") < 100


def test_a_row_that_is_not_text_refuses_no_later_report(warden):
    warden.apply(Open("t", 0, "-", "-"), ToolCall("t", 0, "Bash"))
    warden.db.execute("UPDATE events SET data = CAST(x'7b22ff227d' AS TEXT) WHERE seq = 2")
    warden.apply(*(ToolCall("t", 0, "Bash", n) for n in range(200)), End("t", 0, "completed"))
    assert [line.kind for line in tasks.history(warden.db, "t")][:3] == ["open", "damaged", "tool_call"]


@pytest.mark.parametrize("damage", ["substr(body, 1, 40)", "'text'", "x''"])
def test_a_damaged_pack_costs_only_its_own_records(warden, damage):
    warden.apply(Open("t", 0, "-", "-"), *(ToolCall("t", 0, "Bash", f"call-{n}." * 20) for n in range(200)))
    warden.apply(Rest("t", 0))
    warden.db.execute(f"UPDATE packs SET body = {damage}, bloom = {damage} WHERE block = 1")
    warden.apply(*(ToolCall("t", 0, "Bash", f"late-{n}." * 20) for n in range(60)), End("t", 0, "completed"))
    kinds = [line.kind for line in tasks.history(warden.db, "t")]
    assert kinds == ["open", *["tool_call"] * 127, "damaged", *["tool_call"] * 60, "result"]
    assert [found(warden, word) for word in ("call-5.", "call-150.", "late-9.")] == [{"t"}, set(), {"t"}]
