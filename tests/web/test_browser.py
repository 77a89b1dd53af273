import json
import re
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from subprocess import PIPE

import pytest
from playwright.sync_api import expect, sync_playwright

from taskwarden.config.checkouts import remember_checkout
from taskwarden.core.events import Ask, Open, Tick, ToolCall
from taskwarden.core.questions.question import Choice, QuestionKind
from taskwarden.core.wake.schedule import WakeOptions
from taskwarden.store import tasks
from taskwarden.store.questions import rows
from taskwarden.web.access import load_token
from tests.support import write_config
from tests.web import scene
from tests.web.conftest import TOKEN, program
from tests.web.pages.test_pages import PAGES
from tests.web.test_access import PATHS

expect.set_options(timeout=60_000)
# The page's own polling, without its seconds of waiting.
QUICK_POLLS = """{
  const later = setTimeout;
  setTimeout = (call, ms) => later(call, ms === 2000 ? 200 : ms === 15000 ? 600 : ms);
}"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    env = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": "/usr/bin:/bin"}
    path = program("chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, env=env, timeout=150_000)


@pytest.fixture
def device():
    return {}


on_a_phone = pytest.mark.parametrize(
    "device",
    [{"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}],
    ids=["phone"],
)


@pytest.fixture
def page(browser, site, device):
    """A tab that has opened the link. It must meet no script error, policy breach or outside address."""
    with browser.new_context(base_url=site, locale="en-US", **device) as context:
        context.set_default_timeout(60_000)
        context.add_init_script(QUICK_POLLS)
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(site) or faults.append(request.url))
        page.goto(f"/?token={TOKEN}")
        yield page
    assert faults == []


def let_it_settle(page):
    """Moves the page's clock past the moments in which rows hold still, and buttons take no press."""
    page.evaluate("{ const now = Date.now; Date.now = () => now() + HOLD_MS }")


def stop_the_clock(page):
    page.evaluate("{ const now = Date.now(); Date.now = () => now }")


def click(page, name):
    """As a person does who takes their time."""
    expect(button := page.get_by_role("button", name=name, exact=True)).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    let_it_settle(page)
    button.click()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    let_it_settle(page)


def test_the_first_screen_keeps_itself_current(page, warden, tracker, clock):
    assert TOKEN not in page.url
    tracker.init("t", "迁移订单表")
    warden.apply(Ask("t", clock.now, "May I drop the old table?"))
    expect(page.locator("#questions")).to_contain_text("May I drop the old table?")
    expect(page).to_have_title(re.compile(r"^\(1\)"))
    page.route("**/*", lambda route: route.abort())
    expect(page.locator("#offline")).to_be_visible()
    page.unroute("**/*")
    expect(page.locator("#offline")).to_be_hidden()


def test_an_update_leaves_an_opened_event_open(page, tracker):
    task = tracker.init("t", "goal")
    task.tool_call("Bash", {"command": "make"}, result="the whole output")
    page.goto("/tasks/t")
    page.locator("#events summary").click()
    let_it_settle(page)
    task.checkpoint("a later step")
    expect(page.locator("#events")).to_contain_text("a later step")
    expect(page.get_by_text("the whole output")).to_be_visible()


def test_allowing_from_a_phone_reaches_the_waiting_hook(page, cli, env, clock):
    command = "echo " + "unbroken" * 40 + "\n" + "true\n" * 60 + "psql -c 'DROP TABLE <b>orders</b>'"
    session = {"session_id": "s1", "cwd": env["HOME"], "hook_event_name": "PermissionRequest"}
    payload = json.dumps(session | {"tool_name": "Bash", "tool_input": {"command": command}})
    cli.run("setup", "claude-code")
    script = ["/bin/sh", f"{env['TASKWARDEN_HOME']}/taskwarden-claude-code.sh", "claude-code", "0"]
    clock.now = time.time()
    subprocess.run(script, input=payload, env=env, text=True, check=True)
    hook = subprocess.Popen([*script, "answer"], stdin=PIPE, stdout=PIPE, env=env, text=True)
    cli.started.append(hook)
    with hook.stdin:
        hook.stdin.write(payload)
    page.set_viewport_size({"width": 390, "height": 700})
    expect(page.get_by_role("button", name="Allow once")).to_be_visible()
    text = page.locator(".question pre")
    assert text.text_content().endswith(command)
    assert text.evaluate("(e) => e.scrollHeight === e.clientHeight && e.scrollWidth === e.clientWidth")
    click(page, "Allow once")
    expect(page.locator("#toast")).to_have_text("Allowed")
    assert json.loads(hook.stdout.read())["hookSpecificOutput"]["decision"] == {"behavior": "allow"}


def test_an_update_keeps_drafts_and_puts_no_other_question_under_a_finger(page, warden, tracker, clock):
    def ask(task_id, *kind, **more):
        tracker.init(task_id, "goal")
        question_id = scene.ask(warden, task_id, clock.advance(1), f"about {task_id}", *kind, **more)
        return page.locator(f"#question-{question_id}")

    def answer_of(task_id):
        return rows.latest(warden.db, task_id).answer

    choices = [Choice(["2", "1"]), Choice(["1", "lint", "test"], several=True)]
    first, second, third = ask("first"), ask("second"), ask("third", QuestionKind.CHOICE, choices=choices)
    page.reload()
    stop_the_clock(page)
    for label in ("1. 2", "3. 1", "5. test"):
        third.get_by_label(label).check()
    second.get_by_role("textbox").fill("先备份")
    place = second.bounding_box()
    tracker.task("first").complete()
    expect(first).to_contain_class("closed")
    expect(first.get_by_role("button", name="Allow once")).to_be_disabled()
    assert second.bounding_box() == place
    expect(second.get_by_role("textbox")).to_be_focused()

    first.get_by_role("button", name="Dismiss").click()
    second.get_by_role("button", name="Allow once").click()
    expect(page.locator("#toast")).to_contain_text("just moved")
    assert answer_of("second") is None
    let_it_settle(page)
    second.get_by_role("button", name="Deny").click()
    expect(second).to_contain_class("closed")
    expect(page.locator("[aria-busy]")).to_have_count(0)
    assert answer_of("second")[:2] == ("deny", "先备份")

    third.get_by_role("textbox").fill("a draft")
    let_it_settle(page)
    third.get_by_role("button", name="Choose").click()
    expect(page.locator(".question")).to_have_count(0)
    assert answer_of("third").picks == [[0], [0, 2]]

    (fourth := ask("fourth")).get_by_role("textbox").fill("a long thought")
    tracker.task("fourth").complete()
    expect(fourth).to_contain_class("closed")
    expect(fourth.get_by_role("textbox")).to_have_value("a long thought")


@pytest.fixture
def bell(env):
    """The file that a wake-up is written to."""
    heard = Path(env["HOME"], "heard")
    write_config(env, f"[wake.commands]\nbell = {json.dumps(['/usr/bin/tee', str(heard)])}\n")
    return heard


def test_away_wake_mute_pause_resume_and_cancel(bell, page, warden, tracker, clock):
    task = tracker.init("任务 #1?", "Tune the cache")
    warden.apply(WakeOptions(task.id, clock.now, "command:bell"))
    page.goto("/?token=an-old-bookmark")
    page.get_by_role("switch", name="Away").click()
    expect(page.get_by_role("switch")).to_be_checked()
    page.get_by_role("link", name="Tune the cache").click()
    click(page, "Wake")
    expect(page.locator("#toast")).to_have_text("Wake-up sent: Tune the cache")
    assert "Tune the cache" in bell.read_text()
    click(page, "Mute")
    click(page, "Unmute")
    click(page, "Pause")
    expect(page.locator("main .pill")).to_have_text("Paused")
    assert task.status().state == "paused"
    click(page, "Resume")
    expect(page.locator("main .pill")).to_have_text("Working")
    click(page, "Cancel")  # nobody confirms it
    assert task.status().running
    page.on("dialog", lambda dialog: dialog.accept())
    click(page, "Cancel")
    expect(page.locator("main .pill")).to_have_text("Cancelled")


def stall(warden, tracker, clock, *names):
    for name in names:
        clock.advance(1)
        tracker.init(name, f"goal-{name}")
    clock.advance(301)
    warden.apply(*(Tick(name, clock.now) for name in names))


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def recorded(warden, task_id, *kinds):
    return [line.kind for line in tasks.history(warden.db, task_id) if line.kind in kinds]


def test_two_clicks_on_wake_send_one_message_however_slow_the_first(bell, page, warden, tracker, clock):
    tracker.init("t", "goal")
    warden.apply(WakeOptions("t", clock.now, "command:bell"))
    page.goto("/tasks/t")
    stop_the_clock(page)
    held = []
    page.route("**/wake?*", lambda route: held.append(route))
    (wake := page.get_by_role("button", name="Wake")).click()
    tracker.task("t").checkpoint("an update comes meanwhile")
    expect(page.locator("#events")).to_contain_text("an update comes meanwhile")
    let_it_settle(page)
    wake.click()
    expect(page.locator("#toast")).to_contain_text("Waking")
    held[0].continue_()
    expect(wake).not_to_have_attribute("aria-busy", "true")
    wake.click()
    expect(page.locator("#toast")).to_have_text("Wake-up sent: goal")
    assert (len(held), recorded(warden, "t", "wake_sent")) == (1, ["wake_sent"])


@on_a_phone
def test_two_taps_on_pause_pause_one_task(page, warden, tracker, clock):
    stall(warden, tracker, clock, "first", "second", "third")
    for path, scope in (("/", "#trouble-first"), ("/tasks/third", "main")):
        page.goto(path)
        stop_the_clock(page)
        spot = middle(page.locator(scope).get_by_role("button", name="Pause"))
        page.touchscreen.tap(*spot)
        expect(page.locator("#toast")).to_contain_text(f"Paused “goal-{'first' if path == '/' else 'third'}”")
        expect(page.locator("[aria-busy]")).to_have_count(0)
        page.touchscreen.tap(*spot)
        assert page.evaluate("underWay.size") == 0
        expect(page.locator("#toast")).to_contain_text("Paused")
    presses = [recorded(warden, name, "pause", "resume") for name in ("first", "second", "third")]
    assert presses == [["pause"], [], ["pause"]]


def test_a_row_holds_still_under_the_pointer_and_then_takes_no_hasty_click(page, warden, tracker, clock):
    stall(warden, tracker, clock, "first", "second", "third")
    page.reload()
    stop_the_clock(page)
    pause = page.locator("#trouble-second").get_by_role("button", name="Pause")
    page.mouse.move(*(spot := middle(pause)))
    tracker.task("first").complete()
    expect(page).to_have_title(re.compile(r"^\(2\)"))
    assert middle(pause) == spot
    let_it_settle(page)
    expect(page.locator("#trouble-first")).to_have_count(0)
    page.mouse.click(*middle(page.locator("#trouble-third").get_by_role("button", name="Pause")))
    expect(page.locator("#toast")).to_contain_text("just moved")
    assert warden.get("third").state == "stalled"


def tab_to(page, locator):
    for _ in range(40):
        if locator.evaluate("(element) => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the keyboard does not reach {locator}")


def test_by_keyboard_the_focus_stays_with_the_task(bell, page, warden, tracker, clock):
    stall(warden, tracker, clock, "t")
    warden.apply(WakeOptions("t", clock.now, "command:bell"))
    page.reload()
    tab_to(page, page.get_by_role("button", name="Pause"))
    page.keyboard.press("Enter")
    expect(page.locator("#run-t").get_by_role("link")).to_be_focused()
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_role("button", name="Resume"))
    page.keyboard.press("Space")
    expect(page.get_by_role("button", name="Wake")).to_be_visible()  # it has come in before the focused one
    expect(page.get_by_role("button", name="Pause")).to_be_focused()
    page.goto("/trends")
    tab_to(page, page.get_by_text("As a table"))
    page.keyboard.press("Enter")
    tab_to(page, page.locator("#by-time").get_by_role("link"))
    page.keyboard.press("Enter")
    expect(page.locator("#total")).to_have_text("1 task · 1 stall")
    tab_to(page, page.get_by_label("Status"))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_label("Status")).to_have_value("completed")
    assert "status" not in page.url


@on_a_phone
def test_by_touch_every_figure_can_be_read_and_followed(page, tracker, clock):
    for task_id in "ab":
        tracker.init(task_id, "goal").complete()
    task = tracker.init("c", "deploy", steps=["build"])
    clock.advance(90)
    task.fail("HTTP 401")
    page.goto("/trends?days=7")
    page.locator(".chart g").nth(6).tap()
    expect(page.locator("#toast")).to_contain_text("Completed 2 · Failed 1")
    page.get_by_text("As a table").tap()
    expect(page.locator("#by-time tr").last).to_contain_text("67%")
    assert page.locator("main td").filter(visible=False).count() == 0
    assert min(link.bounding_box()["height"] for link in page.locator("#by-time a").all()) >= 40
    page.locator("#by-time").get_by_role("link", name="1", exact=True).tap()
    expect(page.locator(".rows")).to_contain_text("HTTP 401")
    page.get_by_role("link", name="deploy").tap()
    page.locator("#timeline svg.failed").tap()
    expect(page.locator("#toast")).to_contain_text("build · 1m 30s")


@pytest.mark.parametrize("path", ["/", "/history"])
def test_an_open_tab_shows_nothing_once_its_token_is_replaced(page, tracker, env, path):
    tracker.init("t", "a private goal")
    page.goto(path)
    expect(page.locator("main")).to_contain_text("a private goal")
    load_token(env["TASKWARDEN_HOME"], renew=True)
    expect(page.get_by_text("This link is no longer valid")).to_be_visible()
    assert "a private goal" not in page.content()


def test_what_reached_nobody_can_be_dismissed(page, cli, clock):
    cli("init", "t", "goal", "agent")
    cli("fail", "t", "broken")
    cli("watchdog")
    clock.now = time.time()
    page.goto("/deliveries")
    click(page, "Dismiss")
    expect(page.locator("#log .row .pill").first).to_have_text("Dismissed")
    expect(page.locator("#health b").last).to_have_text("0")


def test_retry_delivers_what_reached_nobody(page, cli, clock, webhook):
    cli("init", "t", "goal", "agent")
    cli("fail", "t", "broken")
    cli("watchdog", env={"TASKWARDEN_WEBHOOK_URL": None})
    clock.now = time.time()
    page.goto("/deliveries")
    click(page, "Retry")
    expect(page.locator("#log .row .pill").first).to_have_text("Pending")
    assert webhook.types() == []
    cli("watchdog")
    assert webhook.types() == ["failed"]
    expect(page.locator("#log .row .pill").first).to_have_text("Sent")


def test_language_and_theme_are_remembered(page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    click(page, "Light or dark")
    page.get_by_role("button", name="中文").click()
    expect(page.locator("h1")).to_have_text("一切正常，无需处理")
    assert background() == light


def test_agent_text_stays_text_and_every_page_fits_a_phone(page, warden, tracker, clock, tmp_path):
    scene.stage(warden, clock.now, count=15)
    text = "\"'><img src=x id=leak>{{7*7}}\x1b[31m" + "unbroken" * 15
    for task_id in ("ended", "asking"):
        warden.apply(
            Open(task_id, clock.now, text, text, [text]), ToolCall(task_id, clock.now, text, text, text)
        )
    tracker.task("ended").fail(text, last_step=text)
    scene.ask(warden, "asking", clock.now, text, QuestionKind.CHOICE, choices=[Choice([text])])
    (folder := tmp_path / ".agent-coordination" / "tasks").mkdir(parents=True)
    card = {"task_id": "a", "title": text, "status": "pending", "depends_on": [text]}
    (folder / "task-a.json").write_text(json.dumps(card))
    remember_checkout(warden.settings, tmp_path)
    page.set_viewport_size({"width": 360, "height": 700})
    shown = 0
    for path in (*PAGES, "/team?checkout=2", "/history?q=<img", "/tasks/ended", "/tasks/asking"):
        page.goto(path)
        assert not page.title().startswith(("4", "5")), path
        assert page.locator("#leak").count() == 0, path
        assert "\x1b" not in page.locator("main").text_content(), path
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        shown += "<img src=x id=leak>{{7*7" in page.locator("main").text_content()
    assert shown >= 8


def test_reloads_links_forms_and_new_tabs_need_the_link_only_once(page, tracker):
    tracker.init("t", "Tune the cache")
    tracker.init("u", "Load the orders").complete("done")
    page.reload()
    page.get_by_role("link", name="History").click()
    page.get_by_role("searchbox").fill("orders")
    page.get_by_role("searchbox").press("Enter")
    expect(page.locator("main")).not_to_contain_text("Tune the cache")
    expect(page.locator("main")).to_contain_text("Load the orders")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("")
    page.get_by_label("Status").select_option("running")
    expect(page.locator("main")).not_to_contain_text("Load the orders")
    expect(page.locator("main")).to_contain_text("Tune the cache")
    page.go_back()
    expect(page.get_by_label("Status")).to_have_value("")
    expect(page.locator("main")).to_contain_text("Load the orders")
    tab = page.context.new_page()
    tab.goto("/tasks/u")
    expect(tab.locator("h1")).to_contain_text("Load the orders")
    tab.goto("/tasks/none")
    expect(tab.get_by_text("Nothing here")).to_be_visible()


def test_an_anchor_and_the_readers_place_are_scrolled_to(page, tracker):
    task = tracker.init("t", "goal")
    for number in range(60):
        task.checkpoint(f"step {number}")
    page.goto("/tasks/t")
    oldest = page.locator("[id^=event-]").last.get_attribute("id")
    page.goto("/")
    page.goto(f"/tasks/t#{oldest}")
    expect(page.locator(f"#{oldest}")).to_be_in_viewport()
    page.goto("/tasks/t")
    page.locator(f"#{oldest}").scroll_into_view_if_needed()
    page.reload()
    expect(page.locator(f"#{oldest}")).to_be_in_viewport()


def test_a_browser_without_the_token_is_told_how_to_get_in(page, tracker):
    tracker.init("t", "a private goal")
    page.evaluate("localStorage.clear(); clearTimeout(timer); latest++")
    page.reload()
    expect(page.get_by_text("This dashboard is private")).to_be_visible()
    assert "a private goal" not in page.content()


@pytest.fixture
def neighbour():
    """A server on another port of the same host: its address, and the headers that it was sent."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(self.headers)
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{server.server_port}/", received
        server.shutdown()


def test_a_page_on_another_port_gains_nothing(page, site, neighbour, stranger, tracker):
    task = tracker.init("t", "a private goal")
    click(page, "Light or dark")  # so that there is a cookie to be seen
    address, received = neighbour
    other = page.context.new_page()
    other.goto(address)

    assert TOKEN not in str(received[0])
    stolen = {"cookie": received[0]["cookie"]}
    assert {stranger.request(*route, headers=stolen).status_code for route in PATHS} == {401}
    assert other.evaluate("localStorage.length") == 0
    ask = "([url, options]) => fetch(url, options).then((reply) => reply.text()).catch(() => '')"
    for method, path in PATHS:
        for mode in ("cors", "no-cors"):
            options = {"method": method, "mode": mode, "credentials": "include"}
            assert other.evaluate(ask, [site + path, options]) == ""
    assert task.status().running

    with other.expect_popup() as opened:
        other.evaluate("(url) => { window.dashboard = open(url) }", site)
    expect(opened.value.locator("main")).to_contain_text("a private goal")
    read = "() => { try { return dashboard.document.title } catch (error) { return error.name } }"
    assert other.evaluate(read) == "SecurityError"
