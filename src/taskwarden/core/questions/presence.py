"""Whether the person is at the desk, and what that does to a message."""

from typing import NamedTuple

# Someone who has given a sign this recently is probably still there.
STAYS = 600.0
FOREVER = 1e11
# Five minutes, less the time that a message may take to arrive.
LONGEST_DELAY = 295.0
# Even for someone who is away: the hook needs a moment, and another hook may answer first.
LEAST_DELAY = 2.0


class Presence(NamedTuple):
    seen_at: float = 0  # their last prompt, key press or answer at the desk
    left_at: float = 0  # when they said so, or last wrote from the phone; earlier signs no longer count
    away_until: float = 0  # as they have said themselves

    def said_away(self, now: float) -> bool:
        return now < self.away_until

    def forgot_to_come_back(self, prompted_at: float) -> bool:
        """People say `away`, give one more prompt and go. A prompt much later is their return."""
        return self.away_until == FOREVER and prompted_at > self.left_at + STAYS

    def here_until(self, now: float) -> float:
        """A sign from the future is one from before the clock was set back."""
        gone = self.said_away(now) or self.seen_at <= self.left_at or self.seen_at > now + LONGEST_DELAY
        return 0 if gone else self.seen_at + STAYS

    def tell_at(self, asked_at: float, now: float, usual: float, longest: float) -> float:
        """Presence puts a message off, up to `longest`, and never drops it."""
        if self.said_away(now):
            return asked_at + min(LEAST_DELAY, longest)
        return min(max(asked_at + usual, self.here_until(now)), asked_at + longest)
