"""Both browser routes, on a chat page in a real Chromium."""

import json
import os
import signal
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from taskwarden.core.errors import Refusal
from taskwarden.wake import now
from tests.support import agent, until
from tests.wake.conftest import program, required
from tests.wake.routes.browser import Browser

HERE = Path(__file__).parent
TITLE = 'GUI控制 & "引号" <b> - Claude'
MESSAGE = "续命 🙂\n\"); clicked.push('script'); (\"\n`${clicked.push('template')}` </script> \\"
# Every name leads to the test's own server, and nothing leads further.
OFFLINE = ("--host-resolver-rules=MAP * 127.0.0.1", "--no-proxy-server", "--disable-background-networking")


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def port():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=HERE)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    profile, chromium = tmp_path_factory.mktemp("chromium"), required("chromium", "google-chrome")
    flags = ("--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-port=0", *OFFLINE)
    with subprocess.Popen(
        [chromium, *flags, f"--user-data-dir={profile}", "about:blank"],
        env={"HOME": str(profile), "PATH": "/usr/bin:/bin"},
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            until(lambda: any("\n" in file.read_text() for file in profile.glob("DevToolsActivePort")))
            with Browser(profile) as browser:
                yield browser
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def show(browser, port):
    """Opens the page in a hidden tab, and returns a function that runs a script there."""
    opened = []

    def show(shape="", title=TITLE, host="localhost"):
        url = f"http://{host}:{port}/chat.html?{shape}"
        opened.append(browser.ask("Target.createTarget", url=url, background=True)["targetId"])
        page = partial(browser.run, opened[-1])
        until(lambda: page("typeof deaf") == "boolean")
        page(f"document.title = {json.dumps(title)}")
        until(lambda: {"id": opened[-1], "title": title, "url": url} in browser.tabs())
        return page

    yield show
    for tab in opened:
        browser.ask("Target.closeTarget", targetId=tab)
    until(lambda: not {tab["id"] for tab in browser.tabs()} & set(opened))


@pytest.fixture(params=["chrome", "safari"])
def wake(request, waker, browser, env, tmp_path):
    if request.param == "safari":
        source = f"import sys; sys.path[0] = {str(HERE)!r}; import browser\n"
        source += f"browser.osascript({required('node')!r}, {str(browser.profile)!r})"
        env["PATH"] = f"{program(tmp_path / 'bin', 'osascript', source).parent}:{env['PATH']}"

    def wake(setting=""):
        waker.configure(f"chrome_port = {browser.port}\n{setting}")
        waker.beat("waiting", via=f"{request.param}:{TITLE}")
        return now.wake(waker.warden, "job", message=MESSAGE)

    return wake


@pytest.mark.parametrize("shape", ["", "rich", "keys"])
def test_the_text_is_sent_once_and_stays_text(wake, show, shape):
    page, other = show(shape, TITLE.replace(" ", "\xa0")), show(title=f"{TITLE} 2")
    wake()
    [text] = page("sent")
    assert text.startswith("[taskwarden #1] ")
    assert MESSAGE in text
    assert (page("clicked"), other("sent")) == ([], [])


def test_nothing_is_typed_where_a_person_or_the_agent_is_at_work(wake, show):
    page = show()
    add = "document.body.insertAdjacentHTML('beforeend', '{}')".format
    obstacles = [
        ("draft", "box.value = '?'", "box.value = ''"),
        ("dialog", "$('ask').showModal()", "$('ask').close()"),
        ("menu", add('<p id="x" role="menu">Model</p>'), "$('x').remove()"),
        ("middle of a reply", add('<button id="x">Stop response</button>'), "$('x').remove()"),
        ("no text box", "box.parentElement.className = 'xterm'", "box.parentElement.className = ''"),
        ("several text boxes", add("<textarea></textarea>"), ""),
    ]
    for why, put, take in obstacles:
        page(put)
        with pytest.raises(Refusal, match=why):
            wake()
        assert page("[box.value, sent, clicked]") == ["?" if why == "draft" else "", [], []]
        page(take)
    wake('editor = "#box"')
    assert len(page("sent")) == 1


@pytest.mark.parametrize(
    ("meanwhile", "why"), [("$('ask').showModal()", "dialog"), ("box.value += ' and mine'", "draft")]
)
def test_what_comes_between_typing_and_sending_is_left_alone(wake, show, meanwhile, why):
    page = show("keys")
    page(f"box.addEventListener('input', () => setTimeout(() => {meanwhile}), {{once: true}})")
    with pytest.raises(Refusal, match=why):
        wake()
    assert page("[$('answer').value, sent, clicked]") == ["typed by a person", [], []]
    assert why == "dialog" or page("box.value").endswith(" and mine")


def test_a_text_that_the_page_does_not_send_is_taken_back(wake, show):
    page = show()
    page("deaf = true")
    with pytest.raises(Refusal, match="did not send"):
        wake()
    assert page("box.value") == ""


def test_the_title_must_name_one_tab_on_a_known_site(wake, show):
    with pytest.raises(Refusal, match="no tab has this title"):
        wake()
    page = show(host="claude.ai.chat.test")
    with pytest.raises(Refusal, match=r"not among wake\.sites"):
        wake()
    wake('sites = ["https://Chat.test/"]')
    twin = show()
    with pytest.raises(Refusal, match="several tabs"):
        wake()
    assert (len(page("sent")), twin("sent")) == (1, [])


def test_the_heartbeat_files_tab_is_found_through_chromes_profile(waker, browser, show, tmp_path):
    page, file = show(), tmp_path / "heartbeat.json"
    file.write_text(json.dumps({"status": "waiting", "wake_at": 1, "tab": TITLE, "renewal_msg": "请继续"}))
    waker.configure(f'chrome_profile = "{browser.profile}"\nheartbeat_file = "{file}"\nvia = "chrome"')
    agent("heartbeat-file").poll(waker.warden)
    waker.wait()
    assert "请继续" in page("sent")[0]
    assert json.loads(file.read_text(encoding="utf-8"))["status"] == "renewed"


def test_a_chrome_that_cannot_be_reached_says_how_to_start_it(waker, tmp_path):
    waker.configure(f'chrome_profile = "{tmp_path}"')
    waker.beat("waiting", via="chrome:chat")
    with pytest.raises(Refusal, match="--remote-debugging-port"):
        now.wake(waker.warden, "job")


@pytest.mark.parametrize(
    ("number", "fix"), [(-1743, "Automation"), (8, "Allow JavaScript from Apple Events")]
)
def test_safaris_refusal_is_told_at_once_with_its_fix(waker, env, tmp_path, number, fix):
    source = f"raise SystemExit('execution error: 未获授权。 ({number})')"
    env["PATH"] = f"{program(tmp_path / 'bin', 'osascript', source).parent}:{env['PATH']}"
    waker.configure()
    waker.beat("waiting", via="safari:chat", wake_in=1)
    waker.wait(1)
    assert [(alert["type"], fix in alert["detail"]) for alert in waker.alerts] == [("wake_failed", True)]
