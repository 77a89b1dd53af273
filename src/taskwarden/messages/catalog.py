"""Reading the translations, which ship with the package."""

import json
import os
from functools import cache


@cache
def chinese() -> dict[str, str]:
    """Each package, and each agent, keeps the translations of its own sentences."""
    package, found = os.path.dirname(os.path.dirname(__file__)), {}
    for parent in (package, f"{package}/agents"):
        for folder in os.listdir(parent):
            if os.path.exists(path := f"{parent}/{folder}/zh.json"):
                with open(path, encoding="utf-8") as file:
                    found.update(json.load(file))
    return found
