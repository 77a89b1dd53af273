import json
import sys

import pytest

from taskwarden.config.settings import Settings
from taskwarden.notify import channels
from taskwarden.notify.channel import Delayed, Undelivered, Unreachable
from taskwarden.notify.channels import desktop
from taskwarden.notify.message import Message
from tests.notify.vendors import Receiver

MESSAGE = Message("k", '-x" & do shell script "id', r"$(id) \074b", "next", "bad")


def settings_with(tmp_path, **env):
    return Settings({"HOME": str(tmp_path), "PATH": str(tmp_path / "bin"), **env})


@pytest.mark.parametrize(
    ("platform", "name", "body"),
    [("linux", "notify-send", "$(id) \\\\074b\nnext"), ("darwin", "osascript", "$(id) \\074b\nnext")],
)
def test_desktop_text_travels_as_arguments(tmp_path, program, platform, name, body):
    calls = program(name)
    desktop.DesktopNotice.configured(settings_with(tmp_path, WAYLAND_DISPLAY="none"), platform)[0].send(
        MESSAGE
    )
    [call] = calls()
    assert call[-3:] == ["--", MESSAGE.title, body]
    assert "id" not in json.dumps(call[:-3])


def test_no_desktop_without_a_session_or_a_program(tmp_path, program):
    assert desktop.DesktopNotice.configured(settings_with(tmp_path, WAYLAND_DISPLAY="none"), "linux") == []
    program("notify-send")
    assert desktop.DesktopNotice.configured(settings_with(tmp_path), "linux") == []


def test_a_desktop_that_refuses_says_why(tmp_path, program):
    program("notify-send", "echo no notification server >&2; exit 1")
    with pytest.raises(Undelivered, match="no notification server"):
        desktop.DesktopNotice.configured(settings_with(tmp_path, WAYLAND_DISPLAY="none"), "linux")[0].send(
            MESSAGE
        )


def test_each_apprise_url_is_a_channel_of_its_own(tmp_path, serve):
    working, broken = serve(Receiver), serve(Receiver)
    broken.script.append((500, {}))
    urls = " ".join(server.url.replace("http", "json") for server in (working, broken))
    found = channels.configured(settings_with(tmp_path, TASKWARDEN_APPRISE_URLS=f"{urls} nonsense://x"))
    found["apprise"].send(MESSAGE)
    with pytest.raises(Delayed, match="500"):
        found["apprise_2"].send(MESSAGE)
    with pytest.raises(Unreachable, match="does not understand"):
        found["apprise_3"].probe()
    [seen] = working.received
    assert (seen.body["title"], seen.body["type"]) == (MESSAGE.title, "failure")


def test_apprise_says_when_it_is_not_installed(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    channel = channels.configured(settings_with(tmp_path, TASKWARDEN_APPRISE_URLS="json://127.0.0.1"))[
        "apprise"
    ]
    with pytest.raises(Unreachable, match="apprise extra"):
        channel.probe()
