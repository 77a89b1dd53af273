"""What every coding agent must do once it is set up. Only the real program's model is scripted."""

import os
import signal

import pytest

from tests.live.coders import CODERS, press_slowly, refusal
from tests.live.watched import Watched

pytestmark = pytest.mark.live
short = pytest.mark.short

FINISHED = {"text": "Finished."}
QUICK = "stale_threshold = 3\ntimeout = 600"


@pytest.fixture(params=CODERS)
def coder(request, lab):
    return CODERS[request.param](lab)


@pytest.fixture
def watched(coder):
    return coder.watched()


def once_the_subagent_is_done(lab, watched):
    def step():
        lab.wait(lambda: [child for child in watched.children() if child["status"] != "running"], "its end")
        return FINISHED

    return step


@short
def test_a_healthy_run_with_a_subagent_raises_nothing_and_has_its_cost(lab, coder, watched):
    steps = [coder.shell("ls nothing"), coder.delegate("kid"), once_the_subagent_is_done(lab, watched)]
    lab.model.scripts |= {"job": steps, "kid": [coder.shell("echo hi"), {"text": "Checked."}]}
    lab.run(*coder.headless())
    assert watched.becomes("completed")["goal"] == "Work @@job"
    assert [(child["goal"][:5], child["status"]) for child in watched.children()] == [("Check", "completed")]
    assert watched.all_heard() == []
    assert lab.taskwarden("usage")["totals"]["output_tokens"] == 10 * len(lab.model.requests)


@short
def test_a_hung_stream_stalls_and_a_kill_fails(lab, coder, watched):
    lab.configure(QUICK)
    lab.model.scripts["job"] = [{"hang": True}]
    lab.start(*coder.headless())
    lab.wait(lambda: lab.model.requests, "the request")
    watched.hears("stale")
    os.kill(pid := watched.stored().process.pid, signal.SIGKILL)
    assert f"pid {pid}" in watched.hears("failed")
    watched.becomes("failed")


@short
def test_a_loop_and_then_an_api_error_are_one_alert_each(lab, coder, watched):
    def once_it_is_told():
        watched.hears("looping")
        return refusal()

    lab.model.scripts["job"] = [*(coder.shell(f"ls nothing-{n}") for n in range(6)), once_it_is_told]
    lab.run(*coder.headless(), check=False)
    watched.becomes("failed")
    assert watched.all_heard() == ["looping", "failed"]
    assert ("ls nothing" in lab.alerts[0]["text"], "scripted refusal" in lab.alerts[1]["text"]) == (
        True,
        True,
    )


@short
def test_permission_requests_are_answered_from_outside(lab, coder, watched):
    lab.model.scripts["job"] = [coder.guarded("touch allowed"), coder.guarded("touch denied"), FINISHED]
    if not coder.answers_while_shown:
        lab.taskwarden("away")
    coder.terminal()
    lab.taskwarden("answer", watched.asked("permission", "touch allowed")["id"], "--allow")
    lab.taskwarden(
        "answer", watched.asked("permission", "touch denied")["id"], "--deny", "--text", "use git mv"
    )
    lab.wait(lambda: lab.model.heard("use git mv"), "the reason")
    lab.wait(lambda: watched.stored().reply == "Finished.", "the turn's end")
    assert [path.name for path in lab.project.glob("[!.]*")] == ["allowed"]
    assert "arriving" in lab.run("taskwarden", "doctor", check=False).stdout


def test_the_same_call_again_and_again_is_one_alert(lab, coder, watched):
    lab.model.scripts["job"] = [coder.shell("ls nothing")] * 8
    lab.run(*coder.headless(), check=False)
    assert "ls nothing" in watched.hears("looping")
    lab.wait(lambda: watched.session()["status"] != "running", "its end")
    assert watched.all_heard().count("looping") == 1


def test_the_desk_answers_first_and_an_api_error_follows(lab, coder, watched):
    lab.configure("input_delay = 1")
    lab.model.scripts["job"] = [coder.guarded("touch approved; cat go"), refusal()]
    os.mkfifo(lab.project / "go")
    pane = coder.terminal()
    assert "touch approved" in watched.hears("needs_input")
    [question] = watched.questions()
    pane.close(coder.dialog)
    watched.becomes("working")
    assert "at the computer" in lab.taskwarden("answer", question["id"], "--deny", check=False)["error"]
    (lab.project / "go").write_text("go")
    assert "scripted refusal" in watched.hears("api_error")
    assert watched.all_heard() == ["needs_input", "api_error"]


def test_esc_is_no_trouble_and_a_kill_in_the_terminal_is(lab, coder, watched):
    lab.model.scripts["job"] = [{"hang": True}]
    pane = coder.terminal()
    lab.wait(lambda: lab.model.requests, "the request")
    watched.becomes("working")
    press_slowly(pane, coder.interrupt)
    watched.becomes("idle")
    assert watched.all_heard() == []
    os.kill(watched.stored().process.pid, signal.SIGKILL)
    watched.hears("failed")


def test_a_reply_reaches_the_session_which_then_ends_well(lab, coder, watched):
    lab.model.scripts["job"] = [{"text": "Shall I drop the table?"}]
    pane = coder.terminal()
    lab.taskwarden("answer", watched.asked("reply", "drop the table")["id"], "--text", "先做备份。")
    lab.wait(lambda: lab.model.heard("先做备份。") and watched.stored().reply == "Done.", pane.screen)
    pane.submit("/exit")
    watched.becomes("completed")
    assert "failed" not in watched.all_heard()


def test_a_terminal_that_is_closed_in_a_turn_fails(lab, coder, watched):
    lab.model.scripts["job"] = [{"hang": True}]
    pane = coder.terminal()
    lab.wait(lambda: lab.model.requests, "the request")
    watched.becomes("working")
    lab.tmux("kill-pane", "-t", pane.id, check=False)
    watched.hears("failed")


@pytest.mark.parametrize("where", ["terminal", "headless"])
def test_a_session_that_declares_a_wait_is_woken(lab, coder, watched, where):
    wait = "taskwarden heartbeat --status waiting --wake-in 5s"
    steps = iter([coder.guarded(f"touch a; {wait}") if where == "terminal" else coder.shell(wait)])
    lab.model.scripts["job"] = [lambda: next(steps, FINISHED)]  # the wake-up quotes the prompt
    if where == "headless":
        coder.trust_hooks()
        lab.run(*coder.headless())
    else:
        coder.terminal().close(coder.dialog)
    task_id = watched.session()["task_id"]
    lab.wait(lambda: lab.model.heard("[taskwarden #"), lambda: f"the wake-up: {watched.rows()} {lab.alerts}")
    assert watched.becomes("idle" if where == "terminal" else "completed")["task_id"] == task_id
    assert watched.all_heard() == []


def test_under_run_a_reply_that_streams_in_silence_lives(lab, coder):
    lab.configure('stale_threshold = "6s"\ntimeout = "10s"\n')
    lab.model.scripts["job"] = [{"text": "Finished.", "stream": 13}]
    lab.run("taskwarden", "run", "--", *coder.headless())
    assert Watched(lab).all_heard() == []


def test_a_failed_subagent_has_its_own_alert(lab, coder, watched):
    steps = [coder.delegate("bad"), once_the_subagent_is_done(lab, watched)]
    lab.model.scripts |= {"job": steps, "bad": [refusal()]}
    lab.run(*coder.headless())
    watched.becomes("completed")
    assert [child["status"] for child in watched.children()] == ["failed"]
    assert (watched.all_heard(), "scripted refusal" in lab.alerts[0]["text"]) == (["failed"], True)


@short
def test_it_is_stopped_at_its_budget(lab, coder, watched):
    lab.configure('[budget]\naction = "stop"\nper_task = "300 tokens"\n')
    lab.model.scripts["job"] = [coder.shell(f"echo step {'x' * n}") | {"delay": 0.3} for n in range(40)]
    lab.run(*coder.headless(), check=False)
    watched.becomes("cancelled")
    assert (len(lab.model.requests) < 30, set(watched.all_heard())) == (True, {"budget"})


def test_with_no_daemon_its_result_is_there_at_once(lab, coder, watched):
    lab.run(*coder.headless(), env={"TASKWARDEN_AUTOSTART": "0"})
    assert watched.session()["status"] == "completed"


def test_it_works_on_when_taskwarden_is_gone(lab, coder, watched):
    lab.run("rm", "-r", lab.home / ".taskwarden")
    lab.model.scripts["job"] = [coder.shell("echo hi >done"), FINISHED]
    assert "Finished." in lab.run(*coder.headless()).stdout
    assert ((lab.project / "done").exists(), (lab.home / ".taskwarden").exists()) == (True, False)


@pytest.mark.parametrize("set_up", [False, True])
@pytest.mark.parametrize("ending", ["completed", "failed"])
def test_under_run_there_is_one_task_with_each_call_once(lab, coder, set_up, ending):
    if set_up:
        coder.watched()
    last = FINISHED if ending == "completed" else refusal()
    lab.model.scripts["job"] = [*[coder.shell("sleep 1; echo same")] * 2, last]
    lab.run("taskwarden", "run", "--id", "nightly", "--", *coder.headless(), check=False)
    watched = Watched(lab)
    assert watched.becomes(ending)["task_id"] == "nightly"
    assert (watched.stored().calls, watched.children()) == (2, [])
    assert watched.all_heard() == ["failed"] * (ending == "failed")
    assert ending == "completed" or "scripted refusal" in lab.alerts[0]["text"]
