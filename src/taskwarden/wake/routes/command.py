"""A program from the user's config.toml, which gets the text on its stdin."""

from taskwarden.agents.route import Wakeup, launch


def send(wakeup: Wakeup) -> str:
    program, *arguments = wakeup.options.commands[wakeup.target]
    settings = wakeup.settings
    command = [settings.path(program, settings.home) if "/" in program else program, *arguments]
    launch(wakeup, command, wakeup.text + "\n", env=wakeup.env, cwd=settings.home)
    return f"command {wakeup.target}"
