"""What the two browser routes share: the script for the page, the sites allowed, and the ways it can fail."""

import re
import threading
from pathlib import Path

from taskwarden.agents.route import NotWoken, Unsafe, Wakeup
from taskwarden.messages.words import Words, say

SCRIPTS = Path(__file__).parent
# Two wake-ups must not type into one page at the same time.
typing = threading.Lock()

_LOCAL = ("localhost", "127.0.0.1", "[::1]")
_OBSTACLES: dict[str, tuple[type[NotWoken], Words]] = {
    "no_browser": (NotWoken, Words("the browser is not running")),
    "no_tab": (Unsafe, Words("no tab has this title")),
    "tabs": (Unsafe, Words("several tabs have this title")),
    "site": (Unsafe, Words("its site is not among wake.sites in config.toml")),
    "moved": (NotWoken, Words("it has gone to another page")),
    "dialog": (Unsafe, Words("a dialog or a menu is open")),
    "draft": (Unsafe, Words("its text box holds a draft")),
    "editors": (Unsafe, Words("it has several text boxes; choose one with wake.editor in config.toml")),
    "no_editor": (NotWoken, Words("it has no text box to type in")),
    "busy": (NotWoken, Words("the agent is in the middle of a reply")),
    "unsent": (NotWoken, Words("the page did not send the text")),
}


def page_script() -> str:
    return (SCRIPTS / "page.js").read_text(encoding="utf-8").strip()


def sites(wakeup: Wakeup) -> str:
    """Any page can take a title, so its address must match this pattern, in Python or JavaScript."""
    hosts = [re.sub(r"^\w+://|/.*", "", site.strip()) for site in (*wakeup.options.sites, *_LOCAL)]
    return rf"^(file://|https?://([\w-]+\.)*({'|'.join(map(re.escape, filter(None, hosts)))})(:\d+)?(/|$))"


def check(outcome: str, browser: str, title: str) -> None:
    if outcome in _OBSTACLES:
        kind, why = _OBSTACLES[outcome]
        raise kind(
            say(
                "nothing was sent to the {browser} tab {title!r}: {why}",
                browser=browser,
                title=title,
                why=why.say(),
            )
        )
