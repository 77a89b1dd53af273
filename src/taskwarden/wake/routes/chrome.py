"""Waking a chat page in a Chrome tab, found by its title, through the DevTools protocol on loopback."""

import json
import re
import time
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from taskwarden.agents.route import NotWoken, Route, Wakeup
from taskwarden.messages.words import say
from taskwarden.wake.routes import tabs

if TYPE_CHECKING:
    from websockets.sync.client import ClientConnection

_TIMEOUT = 10
_ENTER = {"key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 13}


class _Browser:
    def __init__(self, line: "ClientConnection") -> None:
        self._line, self._ids = line, count(1)
        self._session: dict[str, str] = {}

    def ask(self, method: str, **params: Any) -> Any:
        number, deadline = next(self._ids), time.monotonic() + _TIMEOUT
        self._line.send(json.dumps({"id": number, "method": method, "params": params, **self._session}))
        while (reply := json.loads(self._line.recv(deadline - time.monotonic()))).get("id") != number:
            pass
        if "error" in reply:
            raise NotWoken(
                say("Chrome refused {method}: {why}", method=method, why=reply["error"].get("message"))
            )
        return reply["result"]

    def attach(self, target: str) -> None:
        self._session = {
            "sessionId": self.ask("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        }
        self._page = self.ask("Runtime.evaluate", expression="globalThis")["result"]["objectId"]

    def step(self, name: str, job: dict[str, str]) -> str:
        """The text goes in as an argument, and is no part of the script."""
        arguments = [{"value": name}, {"value": job}]
        script = f"function (step, job) {{ return (\n{tabs.page_script()})(step, job) }}"
        reply = self.ask(
            "Runtime.callFunctionOn", objectId=self._page, functionDeclaration=script, arguments=arguments
        )
        if "exceptionDetails" in reply:
            raise NotWoken(say("the page's script failed: {why}", why=reply["result"].get("description")))
        return str(reply["result"]["value"])


class ChromeRoute(Route):
    target = ":TITLE"

    def send(self, wakeup: Wakeup) -> str:
        import httpx
        from websockets.exceptions import WebSocketException
        from websockets.sync.client import connect

        try:
            address = _address(wakeup)
            with tabs.typing, connect(address, proxy=None, max_size=None, open_timeout=_TIMEOUT) as line:
                outcome = _deliver(_Browser(line), wakeup)
        except TimeoutError:
            raise NotWoken(say("Chrome did not answer; the page may be showing a dialog")) from None
        except (OSError, ValueError, LookupError, httpx.HTTPError, WebSocketException) as error:
            raise NotWoken(
                say(
                    "cannot reach Chrome ({error}): start it with --remote-debugging-port and a "
                    "--user-data-dir other than the default one, and set wake.chrome_port or "
                    "wake.chrome_profile",
                    error=error,
                )
            ) from None
        tabs.check(outcome, "Chrome", wakeup.target)
        return say("Chrome tab {title!r}", title=wakeup.target)


def _address(wakeup: Wakeup) -> str:
    import httpx

    port = wakeup.options.chrome_port
    if profile := wakeup.options.chrome_profile:
        number, path = Path(wakeup.settings.path(profile), "DevToolsActivePort").read_text().split()
        port = int(number)
    else:
        about = httpx.get(f"http://127.0.0.1:{port}/json/version", timeout=_TIMEOUT, trust_env=False)
        path = urlsplit(about.raise_for_status().json()["webSocketDebuggerUrl"]).path
    return f"ws://127.0.0.1:{port}/{path.lstrip('/')}"


def _deliver(browser: _Browser, wakeup: Wakeup) -> str:
    targets = browser.ask("Target.getTargets")["targetInfos"]
    title = wakeup.target.split()  # a no-break space looks like any other
    found = [tab for tab in targets if tab["type"] == "page" and tab["title"].split() == title]
    if len(found) != 1:
        return "tabs" if found else "no_tab"
    if not re.match(tabs.sites(wakeup), found[0]["url"], re.IGNORECASE):
        return "site"
    browser.attach(found[0]["targetId"])
    job = {"text": wakeup.text, "url": found[0]["url"], "editor": wakeup.options.editor}
    if (outcome := browser.step("type", job)) != "ok":
        return outcome
    time.sleep(0.3)  # for the page to enable its button
    if (outcome := browser.step("click", job)) == "no_button":
        browser.ask("Input.dispatchKeyEvent", type="keyDown", text="\r", **_ENTER)
        browser.ask("Input.dispatchKeyEvent", type="keyUp", **_ENTER)
        outcome = "ok"
    for _ in range(20 if outcome == "ok" else 0):
        try:
            if browser.step("sent", job) == "ok":
                return "ok"
        except NotWoken:  # sending has loaded a new page
            return "ok"
        time.sleep(0.25)
    browser.step("undo", job)
    return "unsent" if outcome == "ok" else outcome
