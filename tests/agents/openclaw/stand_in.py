"""An `openclaw` program for tests that need no real one. It answers in the shapes of 2026.9.6."""

import json
import shutil
import sys
from pathlib import Path

DOWN = {"type": "gateway_transport_error", "kind": "closed", "message": "Gateway not reachable"}


class StandIn:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.program = folder / "openclaw"
        self.program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{__file__}" "{folder}" "$@"\n')
        self.program.chmod(0o755)
        (folder / "calls").touch()
        self.behave()

    def behave(self, **how):
        """`rows` for the ledger, `version`, `agents`, `down`, or `errors`: {command or method: error}."""
        (self.folder / "how").write_text(json.dumps(how))

    def calls(self, *prefix):
        calls = map(json.loads, (self.folder / "calls").read_text().splitlines())
        return [call["argv"] for call in calls if tuple(call["argv"][: len(prefix)]) == prefix]

    def environments(self):
        return [json.loads(line)["env"] for line in (self.folder / "calls").read_text().splitlines()]

    def requests(self, method):
        return [json.loads(argv[4]) for argv in self.calls("gateway", "call", method)]


def _answer(argv, how, env):
    state = Path(env.get("OPENCLAW_STATE_DIR") or f"{env['HOME']}/.openclaw")  # whatever the profile
    plugin = state / "extensions" / "progress-monitor"
    match argv:
        case ["--version"]:
            return f"OpenClaw {how.get('version', '2026.9.6')}"
        case ["agents", "list", *_]:
            others = [
                {"id": name, "workspace": f"{state}/workspace-{name}"} for name in how.get("agents", ())
            ]
            return [*others, {"id": "main", "workspace": f"{state}/workspace", "isDefault": True}]
        case ["plugins", "install", source, *_]:
            shutil.rmtree(plugin, ignore_errors=True)
            shutil.copytree(source, plugin)
        case ["plugins", "uninstall", *_]:
            shutil.rmtree(plugin)
        case ["config", "get", *_]:
            return {"enabled": plugin.exists() and not how.get("disabled")}
        case ["tasks", "list", *_]:
            return {"tasks": how.get("rows", [])}
        case ["gateway", "call", "tasks.list", _, params, *_]:
            return _page(how.get("rows", []), **json.loads(params))
        case ["gateway", "call", "tasks.cancel", *_]:
            return {"found": True, "cancelled": not how.get("refuses")}
        case ["gateway", "call", "send", *_] | ["message", "send", *_]:
            return {"messageId": "om_1"}
    return {"ok": True}


def _page(rows, limit, status=None, sessionKey=None):
    rows = [{"id": str(n)} | row for n, row in enumerate(rows) if not status or row["status"] in status]
    rows = [row for row in rows if not sessionKey or row.get("childSessionKey") == sessionKey]
    return {"tasks": rows[:limit]} | ({"nextCursor": "more"} if len(rows) > limit else {})


def _main(folder, argv):
    import os

    with open(folder / "calls", "a") as calls:
        calls.write(json.dumps({"argv": argv, "env": dict(os.environ)}) + "\n")
    how = json.loads((folder / "how").read_text())
    error = next((how["errors"][word] for word in argv if word in how.get("errors", ())), None)
    if how.get("down") and argv[0] in ("gateway", "system"):
        error = DOWN
    print("[plugins] a line of log")
    print(json.dumps({"ok": False, "error": error} if error else _answer(argv, how, os.environ), indent=2))
    return bool(error)


if __name__ == "__main__":
    sys.exit(_main(Path(sys.argv[1]), sys.argv[2:]))
