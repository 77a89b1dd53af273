"""Judging a reply by the numeric code in its body, where 0 is success."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from taskwarden.messages.words import Words, say
from taskwarden.notify.channel import Delayed, Rejected, Undelivered, Unreachable
from taskwarden.notify.http import Reply


def with_fix(reason: str, fix: Words) -> Unreachable:
    return Unreachable(say("{reason} ({fix})", reason=reason, fix=fix.say()))


def out_of_quota(reason: str) -> Unreachable:
    return Unreachable(say("{reason} (the monthly quota is spent)", reason=reason), quota_spent=True)


class ErrorCodes(NamedTuple):
    """What one service's codes mean."""

    # The body's keys for the code and for its explanation.
    keys: tuple[str, str]
    # With the seconds to wait.
    delayed: Mapping[int, float]
    rejected: Collection[int]
    # With what the user can do about it.
    permanent: Mapping[int, Words]
    quota_spent: Collection[int] = ()
    pause_header: str = "retry-after"

    def check(self, reply: Reply) -> None:
        if reply.code(self.keys[0]) != 0:
            raise self.failure(reply)

    def failure(self, reply: Reply) -> Undelivered:
        code, reason = reply.code(self.keys[0]), reply.reason(*self.keys)
        if code is None:
            return reply.failure(*self.keys)
        if code in self.quota_spent:
            return out_of_quota(reason)
        if code in self.delayed:
            return Delayed(reason, max(self.delayed[code], reply.pause(self.pause_header)))
        if code in self.rejected:
            return Rejected(reason)
        if code in self.permanent:
            return with_fix(reason, self.permanent[code])
        return reply.failure(*self.keys)
