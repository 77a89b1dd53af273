"""A notification on this machine's screen: osascript on macOS, notify-send elsewhere."""

import shutil
import subprocess
import sys
from collections.abc import Mapping

from taskwarden.config.channels import DesktopSettings, with_environment
from taskwarden.config.settings import Settings
from taskwarden.messages.words import Words, say
from taskwarden.notify.channel import Channel, Undelivered
from taskwarden.notify.message import Message

# The script is constant and the text arrives as arguments, so it is never read as AppleScript.
_SCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")
_SESSION = ("DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY")
_UNCONFIRMED = Words(
    "handed to macOS, which shows it only if Script Editor may notify, and does not say if it did"
)


class DesktopNotice(Channel):
    name = "desktop"
    gap = 4.0
    max_bytes = 2000

    @classmethod
    def configured(cls, settings: Settings, platform: str = sys.platform) -> list[Channel]:
        config, env = with_environment(settings, DesktopSettings), settings.env
        if config.when == "never" or not (platform == "darwin" or any(env.get(name) for name in _SESSION)):
            return []
        program = shutil.which("osascript" if platform == "darwin" else "notify-send", path=env.get("PATH"))
        return [cls(config, program, env)] if program else []

    def __init__(self, config: DesktopSettings, program: str, env: Mapping[str, str]) -> None:
        self.events = config.events
        self._program = program
        self._env = env
        self.unconfirmed = _UNCONFIRMED.say() if program.endswith("osascript") else ""

    def send(self, message: Message) -> None:
        body = f"{message.body}\n{message.advice}".strip()
        if self._program.endswith("osascript"):
            options = [word for line in _SCRIPT for word in ("-e", line)]
        else:
            options = [
                "--app-name=taskwarden",
                f"--urgency={'critical' if message.tone == 'bad' else 'normal'}",
            ]
            # notify-send reads backslash escapes in the body, and "\074" would open a tag.
            body = body.replace("\\", "\\\\")
        command = [self._program, *options, "--", message.title, body]
        try:
            done = subprocess.run(
                command, env=self._env, stdin=subprocess.DEVNULL, capture_output=True, timeout=10
            )
        except subprocess.TimeoutExpired:
            raise Undelivered(say("the desktop did not answer")) from None
        if done.returncode:
            raise Undelivered(
                done.stderr.decode(errors="replace").strip() or say("exit {code}", code=done.returncode)
            )
