import os
import random
import subprocess
import sys

import pytest

from taskwarden.agents import meter
from taskwarden.core.events import Open
from taskwarden.usage import claims, intake, totals
from taskwarden.usage.budgets import checking
from taskwarden.usage.reading import backlog, batch
from tests.support import until
from tests.usage.rows import NOW, append, counted, encoded, output_by, output_of, reply


def test_however_a_transcript_is_cut_up_each_reply_counts_once(database, warden, folder, monkeypatch):
    monkeypatch.setattr(meter, "_PIECE", 700)
    monkeypatch.setattr(batch, "_MOST_CALLS", 3)
    expected = {}
    for seed in range(6):
        chance, path = random.Random(seed), folder / f"{seed}.jsonl"
        rows = [{"type": "user", "text": "好" * chance.randrange(99)}, b'not JSON _tokens"\n']
        for _ in range(12):
            key, output = f"m{chance.randrange(30)}", chance.randrange(1, 999)
            expected[key] = max(output, expected.get(key, 0))
            rows.append(reply(key, output, at=NOW + chance.randrange(3000), session=str(seed)))
        chance.shuffle(rows)
        data = encoded(*rows)
        for cut in [*sorted(chance.sample(range(len(data)), 3)), len(data)]:
            append(path, data[path.stat().st_size if path.exists() else 0 : cut])
            intake.Intake(warden).step(chance.choice([0, 9]))
            if chance.random() < 0.2:
                path.write_bytes(b"")
        path.write_bytes(data)
        total = counted(warden)
        assert (total.input_tokens, total.output_tokens) == (100 * len(expected), sum(expected.values()))
        assert total.cost_usd == pytest.approx((3 * total.input_tokens + 15 * total.output_tokens) / 1e6)


def test_a_replaced_file_is_read_anew_and_a_deleted_one_stays_counted(warden, folder):
    append(path := folder / "s1.jsonl", reply("a", 1))
    counted(warden)
    path.write_bytes(encoded(reply("b", 2), reply("a", 1)))
    assert counted(warden).output_tokens == 3
    path.unlink()
    assert counted(warden).output_tokens == 3
    assert not warden.db.value("SELECT COUNT(*) FROM usage_files")


def test_odd_files_and_rows_stop_nothing(warden, folder, monkeypatch):
    monkeypatch.setattr(meter, "_LONGEST_ROW", 5000)
    odd = [
        reply("x", value, usage={"input_tokens": value}) for value in (-1, 1e99, 10**30, "9", None, [], True)
    ]
    odd += [reply("x") | {"message": "_tokens"}, {"text": "_tokens" * 3000}, b'["_tokens"]\n', b"\0\xff\n"]
    named = reply("b", 2, timestamp="soon", cwd="/a\0\ud800", model="\ud800\0", sessionId=7)
    append(folder / "s1.jsonl", b"\xef\xbb\xbf", reply("a", 1), *odd, named, encoded(reply("c", 4)).strip())
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "folder.jsonl").mkdir()
    (folder / "loop").symlink_to(folder / "loop")
    assert output_by(warden, "task") == {"claude-s1": 7}


def test_a_failed_transaction_leaves_nothing_and_is_repeated(database, warden, folder, monkeypatch):
    append(folder / "s1.jsonl", reply("a"))
    with monkeypatch.context() as patch:
        patch.setattr(checking, "check", lambda *told: sys.exit())
        with pytest.raises(SystemExit):
            intake.poll(warden)
    assert totals.overall(warden.db) == totals.Spend()
    told = []
    monkeypatch.setattr(
        checking, "check", lambda ledger, ids, now: told.append(totals.of_tasks(ledger.db, ids))
    )
    assert intake.poll(warden) is None
    assert told == [{"claude-s1": totals.Spend(100, 10, 0, 0, 0.00045)}]


def test_a_killed_intake_counts_nothing_twice(cli, warden, folder):
    for number in range(3):
        append(folder / f"{number}.jsonl", *(reply(f"{number}-{n}", 1) for n in range(4000)))
    assert not totals.overall(warden.db).tokens
    process = cli.start("usage")
    until(lambda: totals.overall(warden.db).tokens)
    process.kill()
    assert counted(warden).output_tokens == 12_000


def test_a_subagent_has_its_own_spend_and_its_parent_has_it_once(database, warden, claude):
    inside = claude.transcript.with_suffix("") / "subagents"
    claude.prompt()
    append(claude.transcript, reply("a", 1))
    append(inside / "agent-k.jsonl", reply("b", 2, agentId="k"))
    append(inside / "agent-untold.jsonl", reply("c", 4, agentId="untold"))
    assert intake.poll(warden) < 0.5
    assert output_of(warden, "claude-s1", "claude-s1.k") == [7, None]
    claude.send("SubagentStart", agent_id="k", agent_type="Explore")
    intake.poll(warden)
    assert output_of(warden, "claude-s1", "claude-s1.k") == [7, 2]
    assert output_by(warden, "task") == {"claude-s1": 7}


def test_a_guests_spend_is_its_hosts_only_while_it_is_one(database, warden, clock, claude, folder):
    claude.transcript = folder / "s1.jsonl"
    warden.apply(Open("job", clock(), "goal", "run"))
    append(claude.transcript, reply("history", 1, at=NOW - 500), reply("early", 2))
    assert output_by(warden, "task") == {"claude-s1": 3}
    claude.env["TASKWARDEN_TASK"] = "job"
    claude.prompt()
    claude.send("SessionEnd", reason="other")
    assert not warden.get("job").running
    append(claude.transcript, reply("late", 4, at=NOW + 5), reply("resumed", 8, at=NOW + 500))
    assert output_by(warden, "task") == {"job": 6, "claude-s1": 9}


def test_each_of_a_tasks_sessions_counts_to_it(warden, clock, folder):
    warden.apply(Open("job", clock(), "goal", "run"))
    for session in ("s1", "s2"):
        claims.note(warden.db, "job", f"claude-{session}", f"claude-{session}")
        append(folder / f"{session}.jsonl", reply(session, 1, session=session))
    assert output_by(warden, "task") == {"job": 2}


def test_a_session_that_came_and_went_is_found_wherever_its_transcript_is(database, warden, clock, claude):
    claude.prompt()
    append(claude.transcript, reply("a", 1))
    claude.send("SessionEnd", reason="other")
    clock.advance(3600)
    assert intake.poll(warden) is None
    append(claude.transcript, reply("b", 2))
    clock.advance(60)
    intake.poll(warden)
    assert output_of(warden, "claude-s1") == [3]


def test_running_sessions_come_before_a_backlog(warden, claude, folder):
    for number in range(5):
        append(folder / f"{number}.jsonl", reply(f"old{number}", session=str(number)))
    claude.prompt()
    append(claude.transcript, reply("a", 1))
    reader = intake.Intake(warden)
    assert reader.step(0)
    assert totals.overall(warden.db).output_tokens == 1
    assert reader.step(0)
    append(claude.transcript, reply("b", 2))
    assert reader.step(0)
    assert output_of(warden, "claude-s1") == [3]


def test_many_transcripts_are_not_swept_by_each_new_process(warden, clock, folder, monkeypatch):
    monkeypatch.setattr(backlog, "_SWEEP_PER_FILE", 100)
    append(folder / "a.jsonl", reply("a", 1))
    append(folder / "b.jsonl", reply("b", 2))
    for total in (1, 3):
        intake.Intake(warden).step(0)
        assert totals.overall(warden.db).output_tokens == total
    append(folder / "c.jsonl", reply("c", 4))
    for wait, total in ((61, 3), (300, 7)):
        clock.advance(wait)
        intake.Intake(warden).step(9)
        assert totals.overall(warden.db).output_tokens == total


def test_watchdog_counts_and_then_nothing_heavy_is_imported(cli, env, warden, folder):
    append(folder / "s1.jsonl", reply("a"))
    cli("watchdog")
    assert totals.overall(warden.db).output_tokens == 10
    for command in ("watchdog", "usage"):
        words = [sys.executable, "-X", "importtime", "-m", "taskwarden", command]
        imported = subprocess.run(words, env=env, capture_output=True, text=True, check=True).stderr
        assert [name for name in ("genai_prices", "pydantic", "msgspec", "rich") if name in imported] == []
