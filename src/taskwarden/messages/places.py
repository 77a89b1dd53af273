"""Where a task works, in one line."""

from collections.abc import Mapping

from taskwarden.messages.alerts import PANE
from taskwarden.messages.words import Language, joined, worded
from taskwarden.text.clean import line


def where(place: Mapping[str, str], language: Language | None = None, host: str = "") -> str:
    """As in "review · shop-api (main) · laptop · pane %3". `host` stands in where the place names none."""
    label, project, branch, own_host, pane = (
        line(str(place.get(key, "")), 60) for key in ("label", "project", "branch", "host", "pane")
    )
    project += f" ({branch})" if project and branch else ""
    return worded(joined(" · ", (label, project, own_host or host, pane and PANE.say(pane=pane))), language)
