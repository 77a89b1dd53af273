"""One finding of `doctor`."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Check:
    """What was looked at, what was found and, for a problem, what to do about it.

    A problem makes `doctor` exit 1 unless it is only `advice`: alerts would still get through.
    """

    name: str
    ok: bool
    detail: str
    fix: str = ""
    advice: bool = False
