"""What a session's command line allows and forbids. Resuming it forgets all of that."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from taskwarden.agents.route import NotWoken
from taskwarden.messages.words import say
from taskwarden.text.secrets import MASK


class Rights(NamedTuple):
    """An agent's options that matter, by how they are given."""

    lists: tuple[str, ...]
    switches: tuple[str, ...]
    limits: tuple[str, ...]  # each takes one value
    # These can forbid things too, but their values may name commands, which we never take from a task.
    opaque: tuple[str, ...]

    def link(self, command: Sequence[str]) -> str:
        """For the task's link `rights`, which is missing if the process was gone before anyone looked."""
        return json.dumps(self._kept(command), ensure_ascii=False)

    def flags(self, link: str) -> list[str] | None:
        """The arguments that give a session the same rights again, or None if the link was cut or masked."""
        try:
            return None if MASK in link else self._kept([str(word) for word in json.loads(link)])
        except (ValueError, TypeError, RecursionError):
            return None

    def again(self, link: str, by_hand: str) -> list[str]:
        """As `flags`, but raises NotWoken if some would be lost. `by_hand` is the command for a person."""
        flags = self.flags(link)
        lost = say("its list of tools") if flags is None else next((f for f in flags if f in self.opaque), "")
        if lost:
            raise would_drop(lost, by_hand)
        return flags or []

    def _kept(self, words: Sequence[str]) -> list[str]:
        kept, taking = [], ""
        for word in words:
            if word == "--":
                break
            if word.startswith("-"):
                name, joined, _ = word.partition("=")
                taking = name if not joined and name in (*self.lists, *self.limits) else ""
                if any(name in options for options in self):
                    kept.append(name if name in self.opaque else word)
            elif taking:
                kept.append(word)
                taking = taking if taking in self.lists else ""
        return kept


def would_drop(lost: str, by_hand: str) -> NotWoken:
    why = say(
        "resuming would drop {lost}, and might allow it more; run `{command}` yourself",
        lost=lost,
        command=by_hand,
    )
    return NotWoken(why, permanent=True)
