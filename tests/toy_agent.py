"""The program that the plugin in CONTRIBUTING.md is for. It runs each prompt's first line as a shell command.

toy chat SESSION    take one prompt on stdin, then wait for `toy send`
toy once            take one prompt on stdin, do a team's task, and exit
toy send SESSION    hand a prompt to a session that waits
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path.home() / ".toy"
mode, session = sys.argv[1], (sys.argv[2:] or [f"s{os.getpid()}"])[0]
inbox = FOLDER / f"{session}.inbox"


def hook(event, **fields):
    payload = json.dumps({"hook_event_name": event, "session_id": session, "cwd": os.getcwd(), **fields})
    for group in json.loads((FOLDER / "hooks.json").read_text())["hooks"][event]:
        for entry in group["hooks"]:
            subprocess.run(entry["command"], shell=True, input=payload, text=True, check=True)


def turn(prompt, command):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": str(time.time())}
    hook("UserPromptSubmit", prompt=prompt)
    hook("PreToolUse", **call)
    env = os.environ | {"TOY_SESSION": session}
    output = subprocess.run(command, shell=True, env=env, capture_output=True, text=True).stdout
    hook("PostToolUse", **call, tool_response=output)
    hook("Stop", last_assistant_message="Done.")


if mode == "--version":
    print("1.0.0")
elif mode == "send":
    inbox.with_suffix(".draft").write_text(sys.stdin.read())
    inbox.with_suffix(".draft").rename(inbox)
elif mode == "once":
    hook("SessionStart", source="startup")
    turn(
        sys.stdin.read(), 'echo made >made.md && taskwarden team done "$TASKWARDEN_TEAM_TASK" --summary made'
    )
    hook("SessionEnd", reason="other")
else:
    hook("SessionStart", source="startup")
    turn(first := sys.stdin.read(), first)
    while True:
        if inbox.exists():
            turn(inbox.rename(FOLDER / f"{session}.read").read_text(), "true")
        time.sleep(0.05)
