from hypothesis import given, settings
from hypothesis import strategies as st

from taskwarden.core.events import Amend, End, Open
from taskwarden.store.search.similar import Goals

GOALS = {
    "auth": "实现用户认证模块",
    "export": "实现订单导出功能",
    "app": "重启应用服务器",
    "mixed": "修复 OAuth 登录回调的 timeout",
    "parser": "Fix parseHTTPHeader for folded lines",
    "orders": "Migrating the orders table to PostgreSQL",
    "typo": "Fix a typo in the README",
}


def like(warden, goal, **options):
    return [match.task.id for match in Goals(warden.db).like(goal, **options)]


def test_related_goals_are_found_and_the_rest_left_out(warden, past):
    for task_id, goal in GOALS.items():
        past(task_id, goal)
    assert like(warden, "实现用户认证") == ["auth"]
    assert like(warden, "ｏａｕｔｈ登录失败") == ["mixed"]
    assert like(warden, "fix parse_http_header") == ["parser"]
    assert like(warden, "order migration") == ["orders"]
    assert like(warden, "fix the flaky build") == []
    assert like(warden, "实现天气预报") == []
    assert like(warden, "") == []


def test_the_same_goal_scores_one_and_a_longer_one_less(warden, past):
    past("long", "deploy the api to staging and run the smoke tests")
    past("same", "Deploy the API")
    first, second = Goals(warden.db).like("deploy the api")
    assert (first.task.id, first.similarity) == ("same", 1.0)
    assert 0 < second.similarity < 1


def test_a_long_prompt_finds_the_short_goal_inside_it(warden, past):
    past("short", "rotate the signing keys")
    prompt = "Please rotate the signing keys. " + " ".join(f"word{chr(97 + n % 26)}{n}" for n in range(400))
    assert like(warden, prompt) == ["short"]


def test_a_short_goal_finds_the_long_prompt_around_it_beside_a_closer_match(warden, past):
    past("long", "请实现用户认证。" + "".join(chr(0x5000 + n) for n in range(400)))
    past("short", "实现用户认证模块")
    assert like(warden, "实现用户认证") == ["short", "long"]


def test_an_old_exact_match_beats_a_crowd_of_newer_near_ones(database, warden):
    with warden.ledger() as ledger:
        for n in range(300):
            ledger.apply(Open(f"t{n}", n, "rebuild the index" + f" of shard {n}" * bool(n), "coder"))
    assert like(warden, "rebuild the index", k=1) == ["t0"]


def test_the_index_follows_the_store(warden, tracker, clock):
    task = tracker.init("t", "translate the manual")
    assert like(warden, "translate manual", status="completed") == []
    warden.apply(Amend("t", clock(), goal="compress the archive"))
    assert like(warden, "translate manual") == []
    task.timeout()
    assert like(warden, "compress archive", status="timeout") == ["t"]
    clock.advance(1)
    task.beat()
    assert like(warden, "compress archive", status="timeout") == []
    warden.apply(End("t", clock(), "completed"))
    assert like(warden, "compress archive", status="completed") == ["t"]
    assert tracker.cleanup(0) == 1
    tracker.init("other", "something else")
    assert like(warden, "compress archive") == []


def test_any_query_is_safe(warden, past):
    past("t", 'select * from "tasks" NEAR 用户')

    @settings(max_examples=60)
    @given(
        st.text() | st.lists(st.sampled_from([*"\"'*^-():%_ \0\udc80", "AND", "NEAR", "用户"])).map("".join)
    )
    def check(query):
        assert like(warden, query) in ([], ["t"])

    check()


def test_the_command_keeps_the_legacy_keys(cli):
    cli("init", "auth", "实现用户认证模块", "claudecode", "--steps", "设计模型,编写测试")
    cli("checkpoint", "auth", "1", "done")
    cli("complete", "auth", "--output", "好" * 300, "--duration", 84000)
    cli("init", "again", "实现用户认证接口", "claudecode")
    cli("fail", "again", "boom")
    (run,) = cli("similar", "--goal", "实现用户认证")
    assert run["similarity"] > 0.5
    assert run["steps"][0] == {"id": 1, "name": "设计模型", "status": "done"}
    assert (run["task_id"], run["agent"], run["status"]) == ("auth", "claudecode", "completed")
    assert (run["result_summary"], run["duration_seconds"]) == ("好" * 200, 84.0)
    assert [run["task_id"] for run in cli("similar", "用户认证", "--status", "failed")] == ["again"]
    assert len(cli("similar", "用户认证", "--status", "all", "--k", 1)) == 1
    assert cli.run("similar").returncode == 2
