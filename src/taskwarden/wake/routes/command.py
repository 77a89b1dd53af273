"""Waking an agent through a program from config.toml, which gets the text on its stdin."""

from taskwarden.agents.route import Route, Wakeup
from taskwarden.config.settings import Settings
from taskwarden.config.wake import WakeSettings
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.wake.programs import launch


class CommandRoute(Route):
    target = ":NAME"

    def check_target(self, settings: Settings, target: str) -> None:
        if target not in (commands := settings.section(WakeSettings).commands):
            known = ", ".join(commands) or say("none")
            raise Refusal(
                say(
                    "config.toml has no {target!r} under [wake.commands]; it has: {known}",
                    target=target,
                    known=known,
                )
            )

    def send(self, wakeup: Wakeup) -> str:
        program, *arguments = wakeup.options.commands[wakeup.target]
        settings = wakeup.settings
        command = [settings.path(program, settings.home) if "/" in program else program, *arguments]
        launch(wakeup, command, wakeup.text + "\n", env=wakeup.env, cwd=settings.home)
        return say("command {name}", name=wakeup.target)
