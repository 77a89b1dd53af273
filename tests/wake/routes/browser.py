"""A real Chromium, and an `osascript` that passes it off as Safari."""

import json
import subprocess
import sys
from itertools import count
from pathlib import Path

from websockets.sync.client import connect


class Browser:
    def __init__(self, profile):
        self.profile = Path(profile)
        self.port, path = (self.profile / "DevToolsActivePort").read_text().split()
        self.address, self._ids, self._sessions = f"ws://127.0.0.1:{self.port}{path}", count(1), {}

    def __enter__(self):
        self._line = connect(self.address, proxy=None).__enter__()
        return self

    def __exit__(self, *error):
        self._line.close()

    def ask(self, method, tab=None, **params):
        if tab and tab not in self._sessions:
            self._sessions[tab] = self.ask("Target.attachToTarget", targetId=tab, flatten=True)["sessionId"]
        number, session = next(self._ids), {"sessionId": self._sessions[tab]} if tab else {}
        self._line.send(json.dumps({"id": number, "method": method, "params": params, **session}))
        return next(reply for reply in map(json.loads, self._line) if reply.get("id") == number)["result"]

    def tabs(self):
        pages = [found for found in self.ask("Target.getTargets")["targetInfos"] if found["type"] == "page"]
        return [{"id": page["targetId"], "title": page["title"], "url": page["url"]} for page in pages]

    def run(self, tab, script):
        reply = self.ask("Runtime.evaluate", tab, expression=script, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")


def osascript(node, profile):
    command = [node, Path(__file__).with_name("osascript.js"), *sys.argv[1:]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with Browser(profile) as browser, subprocess.Popen(command, **pipes) as script:
        for asked in map(json.loads, script.stdout):
            if "result" in asked:
                print(asked["result"])
            else:
                answer = browser.tabs() if "tabs" in asked else browser.run(asked["tab"], asked["script"])
                print(json.dumps(answer), file=script.stdin, flush=True)
    sys.exit(script.returncode)
