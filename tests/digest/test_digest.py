import subprocess
import time

import pytest

from taskwarden.api import Tracker
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Amend
from taskwarden.digest import sending, wording
from taskwarden.digest.gathering import gather
from tests.answers.conftest import claude as claude
from tests.support import alerts, write_config


def task_in(warden, project, task_id, goal="goal"):
    handle = Tracker(warden).init(task_id, goal)
    warden.apply(Amend(task_id, warden.now(), place={"project": project, "checkout": ""}))
    return handle


def test_a_night(database, claude, clock, tmp_path, env):
    def commit(subject, at):
        dated = env | dict.fromkeys(("GIT_COMMITTER_DATE", "GIT_AUTHOR_DATE"), f"{at:.0f} +0000")
        who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
        subprocess.run(
            ["git", *who, "commit", "-q", "--allow-empty", "-m", subject], cwd=shop, env=dated, check=True
        )

    warden, shop = claude.warden, tmp_path / "shop"
    subprocess.run(["git", "init", "-q", shop], check=True)
    task_in(warden, "shop", "long-ago").complete("old news")
    since = clock.advance(1000)
    commit("By hand, before", clock.advance(10))
    clock.advance(10)
    claude.prompt("Add login", cwd=str(shop))
    first, second = claude.ask("touch a", cwd=str(shop)), claude.ask("touch b", cwd=str(shop))
    clock.advance(600)
    claude.answer(first, "allow"), claude.answer(second, "deny")
    commit("添加登录", clock())
    claude.stop("PR is open.", cwd=str(shop))
    Tracker(warden).task(claude.id).spend(cost_usd=1.5)
    task_in(warden, "文档", "build", "Build the site").fail("disk full")
    other = claude.another("s2")
    other.prompt("Migrate")
    other.stop("It is written.\n\nShould I drop the table?")
    clock.advance(120)
    projects = gather(warden, since)
    [(short, _)] = projects[2].commits
    assert wording.for_phone(projects, "en").splitlines() == [
        "1 waiting for you, 1 failed, 1 finished, commits: 1, 12m lost waiting, $1.50",
        "",
        "■ work: 1 waiting for you, 2m lost waiting",
        f"Waits {projects[0].waiting[0].name} Migrate → Should I drop the table?",
        "",
        "■ 文档: 1 failed",
        "Failed build Build the site → disk full",
        "",
        "■ shop: 1 finished, commits: 1, 10m lost waiting, $1.50",
        "Done claude-s1 Add login → PR is open.",
        f"Commit {short} 添加登录",
        "",
        "Costs are list-price estimates.",
    ]
    assert "■ 文档：1 项失败" in wording.for_phone(projects, "zh")


def test_a_session_that_has_left_a_server_running_has_finished(claude, clock):
    claude.prompt("Start it")
    server = {"id": "b1", "type": "shell", "status": "running", "command": "npm run dev"}
    claude.stop("It is up.", [server])
    [project] = gather(claude.warden, clock.now - 10)
    assert ([item.said for item in project.finished], project.running) == (["It is up."], 0)


def test_a_large_night_fits_a_phone_and_keeps_its_counts(warden, clock):
    for n in range(60):
        handle = task_in(warden, f"项目 {n % 15}", f"t{n}", "实现用户认证模块" * 9)
        handle.fail("磁盘已满" * 50) if n == 7 else handle.complete("完成" * 200)
    text = wording.for_phone(gather(warden, clock() - 1), "zh")
    assert len(text.encode()) <= wording.PHONE_BYTES
    assert (text.startswith("1 项失败，59 项完成\n\n■ 项目 7"), "另有" in text) == (True, True)


def test_the_schedule_sends_once_and_makes_up_for_sleep(warden, clock, env):
    write_config(env, 'timezone = "+08:00"\n[digest]\nschedule = "8：00"')
    warden.settings = Settings(env)
    task_in(warden, "shop", "a").complete("first night")
    for hours, count in ((0, 0), (15.9, 0), (0.2, 1), (0, 1), (24, 1)):  # the clock starts at 16:00 there
        clock.advance(hours * 3600)
        assert sending.poll(warden) is not None
        assert len(alerts(warden)) == count
    clock.advance(1)
    task_in(warden, "shop", "b").complete("a later night")
    clock.advance(5 * 86400)
    sending.poll(warden), sending.poll(warden)
    assert [("first" in alert["detail"], "later" in alert["detail"]) for alert in alerts(warden)] == [
        (True, False),
        (False, True),
    ]
    write_config(env, '[digest]\nschedule = "morning"')
    with pytest.raises(Refusal, match="08:00"):
        Settings(env)


def test_send_says_whether_it_arrived(cli, warden, clock, webhook):
    clock.now = time.time()
    task_in(warden, "shop", "a").complete("@all done")
    assert cli("digest", "--since", "2h", "--send")["projects"][0]["finished"][0]["said"] == "@all done"
    assert [body["text"].partition("\n")[0] for body in webhook.bodies] == ["[taskwarden] The last 2h"]
    assert "no recipient" in cli.refused("digest", "--send", env={"TASKWARDEN_WEBHOOK_URL": None})


def test_list_filters_and_folds_background_commands(database, cli, claude, clock):
    clock.now = time.time() - 7200
    task_in(claude.warden, "Work", "old").complete()
    clock.now = time.time() - 60
    task_in(claude.warden, "workshop", "other").spend(cost_usd=2)
    claude.prompt()
    claude.stop(work=[{"id": "b", "type": "shell", "status": "running", "description": "make"}])
    [row] = cli("list", "--since", "1h", "--project", "WORK")["tasks"]
    assert (row["task_id"], row["cost_usd"], [one["goal"] for one in row["background"]]) == (
        claude.id,
        None,
        ["make"],
    )
    assert [row["cost_usd"] for row in cli("list", "--all")["tasks"]] == [None, None, None, 2]
