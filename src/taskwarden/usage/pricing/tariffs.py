"""What tokens cost at given rates, and the rates that the user's overrides make."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from taskwarden.agents.meter import Tokens
from taskwarden.config.prices import PriceOverride


class Rates(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float
    cache_write: float
    cache_read: float
    hour_write: float


# Rates by the size of prompt above which they apply to a whole call, largest first. Empty: no price.
Tariff = tuple[tuple[int, Rates], ...]


def cost(tariff: Tariff, tokens: Tokens) -> float | None:
    fresh, output, written, read, for_an_hour = tokens
    for_an_hour = min(for_an_hour, written)
    for above, rates in tariff:
        if not above or fresh + written + read > above:
            writing = (written - for_an_hour) * rates.cache_write + for_an_hour * rates.hour_write
            return (fresh * rates.input + output * rates.output + read * rates.cache_read + writing) / 1e6
    return None


def rates_from(*given: float | None) -> Rates | None:
    """In the order of `Rates`. Cached tokens with no price of their own cost as other input does."""
    fresh, output, written, read, for_an_hour = given
    if fresh is None or output is None:
        return None
    written = fresh if written is None else written
    return Rates(
        fresh,
        output,
        written,
        fresh if read is None else read,
        written if for_an_hour is None else for_an_hour,
    )


def override_for(model: str, overrides: Mapping[str, PriceOverride]) -> PriceOverride | None:
    """The one with its name, or else the longest pattern that fits."""
    name = model.lower()
    fitting = [pattern for pattern in overrides if fnmatchcase(name, pattern.replace("[", "[[]"))]
    return overrides.get(name) or (overrides[max(fitting, key=len)] if fitting else None)


def own_tariff(override: PriceOverride, yuan_per_dollar: float) -> Tariff:
    rates = rates_from(*(p and p.amount / (yuan_per_dollar if p.yuan else 1) for p in override.prices))
    return ((0, rates),) if rates else ()


def scaled(tariff: Tariff, factor: float) -> Tariff:
    return tuple((above, Rates(*(rate * factor for rate in rates))) for above, rates in tariff)
