import json
import re
import subprocess
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from taskwarden.core.events import Tick
from taskwarden.store import hosts
from tests.web import scene
from tests.web.conftest import program

RULES = Path(__file__).parents[2] / "docs" / "prometheus-alerts.yml"


def scrape(web):
    return {
        " ".join([sample.name.removeprefix("taskwarden_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(web.get("/metrics").text)
        for sample in family.samples
    }


def test_the_figures_follow_the_tasks(database, web, tracker, warden, clock):
    done, failed = tracker.init("done", "goal"), tracker.init("failed", "goal")
    tracker.init("silent", "goal")
    clock.advance(45)
    done.complete()
    failed.fail("broken")
    warden.apply(Tick("silent", clock.advance(300)))
    hosts.update(warden.db, warden.host, seen_at=clock.now - 7)
    expected = {
        "tasks stalled": 1,
        "tasks working": 0,
        "tasks_ended_total completed": 1,
        "tasks_ended_total failed": 1,
        "stalls_total": 1,
        "task_duration_seconds_bucket 30.0": 0,
        "task_duration_seconds_bucket 60.0": 2,
        "task_duration_seconds_sum": 90,
        "outbox_backlog": 2,
        "outbox_oldest_age_seconds": pytest.approx(300, abs=30),  # by the database's clock
        "last_scan_age_seconds": 7,
        "unwatched": 0,
        "daemon_up": 0,
    }
    found = scrape(web)
    assert {name: found[name] for name in expected} == expected
    clock.advance(100)
    assert scrape(web)["unwatched"] == 1


def test_counters_never_fall_and_no_task_adds_a_series(database, web, tracker, warden, clock):
    series = scrape(web).keys()
    task = tracker.init("late", "goal", "an agent of its own")
    seen = []
    for change in (
        lambda: warden.apply(Tick("late", clock.advance(301))),
        lambda: warden.apply(Tick("late", clock.advance(301))),
        task.beat,
        task.complete,
        lambda: tracker.cleanup(0),
    ):
        clock.advance(1)
        change()
        seen.append(scrape(web))
    assert all(found.keys() == series for found in seen)
    for name in (name for name in series if "_total" in name or "duration" in name):
        assert [found[name] for found in seen] == sorted(found[name] for found in seen)
    assert (seen[-1]["stalls_total"], seen[-1]["tasks_ended_total timeout"]) == (1, 1)


def test_the_rules_name_only_metrics_that_exist(web):
    assert set(re.findall(r"taskwarden_(\w+)", RULES.read_text())) <= {n.split()[0] for n in scrape(web)}


def promtool(*args, **options):
    done = subprocess.run([program("promtool"), *args], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_promtool_accepts_the_metrics(web, warden, clock):
    scene.spend(warden, [("t", clock.now, "", 'a "模型"', 1000, 2)])
    promtool("check", "metrics", input=web.get("/metrics").text)


def test_each_rule_fires_on_trouble_and_not_before(tmp_path):
    ended = 'taskwarden_tasks_ended_total{status="%s"}'
    # A value a minute: all is well for 70 minutes, and then not.
    troubles = {
        "TaskwardenUnreachable": {'up{job="taskwarden"}': "1x70 0x70"},
        "TaskwardenNotScanning": {"taskwarden_unwatched": "0x70 1x70"},
        "TaskwardenHostLost": {"taskwarden_hosts_lost": "0x70 1x70"},
        "TaskwardenMessagesDelayed": {"taskwarden_outbox_oldest_age_seconds": "5x70 0+60x70"},
        "TaskwardenAlertsLost": {"taskwarden_alerts_lost": "0x70 1x70"},
        "TaskwardenTaskNeglected": {'taskwarden_tasks{state="needs_input"}': "0x30 1x110"},
        "TaskwardenManyFailures": {ended % "failed": "0+1x140", ended % "completed": "0+9x70 630x70"},
    }
    assert list(troubles) == re.findall(r"alert: (\w+)", RULES.read_text())
    firing = 'count(ALERTS{alertname="%s",alertstate="firing"})'
    tests = [
        {
            "interval": "1m",
            "input_series": [{"series": name, "values": values} for name, values in series.items()],
            "promql_expr_test": [
                {"expr": firing % alert, "eval_time": "70m", "exp_samples": []},
                {"expr": firing % alert, "eval_time": "140m", "exp_samples": [{"labels": "{}", "value": 1}]},
            ],
        }
        for alert, series in troubles.items()
    ]
    (tmp_path / "rules.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": tests}))
    promtool("check", "rules", RULES)
    promtool("test", "rules", tmp_path / "rules.yml")
