"""Waking a chat page in a Safari tab, found by its title."""

import json

from taskwarden.agents.route import NotWoken, Route, Wakeup
from taskwarden.messages.words import Words, say
from taskwarden.wake.programs import call
from taskwarden.wake.routes import tabs

# osascript words its errors in the user's language, but ends them with a number.
_REFUSALS = {
    "(-1743)": Words("allow it under System Settings > Privacy & Security > Automation"),
    "(8)": Words("switch on Develop > Allow JavaScript from Apple Events in Safari"),
}


class SafariRoute(Route):
    target = ":TITLE"

    def send(self, wakeup: Wakeup) -> str:
        options = {"page": tabs.page_script(), "editor": wakeup.options.editor, "sites": tabs.sites(wakeup)}
        script = ["osascript", "-l", "JavaScript", str(tabs.SCRIPTS / "safari.js")]
        try:
            with tabs.typing:
                outcome = call([*script, wakeup.target, wakeup.text, json.dumps(options)], env=wakeup.env)
        except NotWoken as error:
            if fix := next(
                (fix for number, fix in _REFUSALS.items() if error.printed.endswith(number)), None
            ):
                raise NotWoken(
                    say("Safari refuses to be scripted: {fix}", fix=fix.say()), permanent=True
                ) from None
            raise
        tabs.check(outcome.strip(), "Safari", wakeup.target)
        return say("Safari tab {title!r}", title=wakeup.target)
