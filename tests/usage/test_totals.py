import json
from datetime import timedelta, timezone

import pytest
from click.testing import CliRunner

from taskwarden.cli import output
from taskwarden.cli.cost.usage import spend, usage
from taskwarden.core.errors import Refusal
from taskwarden.core.events import End, Open
from taskwarden.system.projects import project_of
from taskwarden.usage import reports, totals
from taskwarden.usage.totals import Spend
from tests.usage.rows import NOW, SONNET, append, counted, output_of, reply


def run(command, *words):
    return CliRunner().invoke(command, words, catch_exceptions=False).stdout


def test_a_family_over_time_and_once_it_is_finished(database, warden, clock):
    for task_id, parent in (("top", None), ("child", "top"), ("grandchild", "child"), ("free", None)):
        warden.apply(Open(task_id, clock(), "goal", "coder", parent_id=parent))
    assert reports.add(warden, "child", model=SONNET, output_tokens=1000, key="k")
    assert not reports.add(warden, "child", model=SONNET, output_tokens=9999, key="k")
    clock.advance(130)
    assert reports.add(warden, "grandchild", model="own", output_tokens=5, key="k")
    db, whole = warden.db, Spend(0, 1005, 0, 0, 0.015, ("own",))
    assert output_of(warden, "top", "child", "grandchild", "free") == [1005, 1005, 5, None]
    assert totals.over_time(db, "top") == [
        (NOW, Spend(0, 1000, 0, 0, 0.015)),
        (NOW + 120, Spend(0, 5, 0, 0, None, ("own",))),
    ]
    assert totals.grouped(db, ["task"]) == {("top",): whole}
    assert list(totals.grouped(db, ["agent", "model"])) == [("coder", SONNET), ("coder", "own")]
    assert totals.of_finished(db) == []
    warden.apply(*(End(task_id, clock(), "completed", "") for task_id in ("child", "top", "free")))
    assert totals.of_finished(db) == [whole]


def test_spend_is_dated_by_its_message(database, warden, clock, folder):
    clock.advance(86400)
    midnight = NOW + 10.25 * 3600  # in Nepal
    times = {1: midnight - 0.3, 2: midnight, 4: midnight + 400, 8: midnight + 900}
    append(folder / "s1.jsonl", *(reply(f"m{output}", output, at=at) for output, at in times.items()))
    counted(warden)
    days = totals.grouped(warden.db, ["day", "project"], zone=timezone(timedelta(hours=5.75)))
    assert {key: total.output_tokens for key, total in days.items()} == {
        ("2027-01-15", "shop"): 1,
        ("2027-01-16", "shop"): 14,
    }
    assert [totals.overall(warden.db, at).output_tokens for at in times.values()] == [15, 14, 12, 8]


def test_a_date_from_a_wrong_clock_counts_towards_one_day_only(warden, folder):
    append(folder / "s1.jsonl", reply("ahead", at=NOW + 60 * 86400))
    counted(warden)
    assert [totals.overall(warden.db, NOW + n).output_tokens for n in (-1, 86400)] == [10, 0]


def test_a_bad_report_is_refused(warden):
    warden.apply(Open("t", NOW, "goal", "agent"))
    bad = [{"input_tokens": value} for value in (0, -1, 1.5, "3", True, 10**30)]
    bad += [{"cost_usd": value} for value in (-1, float("nan"), float("inf"), "1")]
    for fields in (*bad, {"cost_usd": 1, "model": 3}, {"cost_usd": 1, "key": "k" * 999}):
        with pytest.raises(Refusal):
            reports.add(warden, "t", **fields)
    with pytest.raises(Refusal, match="not found"):
        reports.add(warden, "nobody", cost_usd=1)
    assert totals.overall(warden.db) == Spend()


def test_a_project_is_named_after_its_checkout(tmp_path):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    (tmp_path / "fix").mkdir()
    (tmp_path / "fix" / ".git").write_text(f"gitdir: {tmp_path}/shop/.git/worktrees/fix\n")
    folders = (f"{tmp_path}/shop/src/api", f"{tmp_path}/fix", "/gone/notes/", "C:\\work\\site", "")
    assert [project_of(folder) for folder in folders] == ["shop", "shop", "notes", "site", ""]


def test_the_commands(warden, folder, monkeypatch):
    nothing = dict.fromkeys(("input_tokens", "output_tokens", "cache_write_tokens", "cache_read_tokens"), 0)
    empty = {"ok": True, "totals": nothing | {"cost_usd": None}, "unpriced": [], "rows": []}
    assert json.loads(run(usage)) == empty
    warden.apply(Open("t", NOW, "goal", "agent"))
    assert json.loads(run(spend, "t", "--cost-usd", "1.5"))["cost_usd"] == 1.5
    append(folder / "s1.jsonl", reply("a", at=1.7e9, model="[own]"))
    answer = json.loads(run(usage, "--by", "task"))
    assert [(row["task_id"], row["cost_usd"]) for row in answer["rows"]] == [("t", 1.5), ("claude-s1", None)]
    assert answer["unpriced"] == ["[own]"]
    for since in ("7d", "７ｄ", "1w", "today", "2024-01-01", "20240101", "2024年1月1日", "1710000000"):
        assert json.loads(run(usage, "--since", since))["totals"] == nothing | {"cost_usd": 1.5}
    for since in ("a while", "7", "1M"):
        with pytest.raises(Refusal, match="--since"):
            run(usage, "--since", since)
    monkeypatch.setattr(output, "for_person", lambda: True)
    shown = run(usage)
    assert [words for words in ("$1.50+", "unknown", "list prices", "[own]") if words not in shown] == []
