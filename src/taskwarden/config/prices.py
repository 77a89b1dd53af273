"""The [prices] table: what a model costs where its list price is unknown, or does not apply."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

from taskwarden.config.checker import Table, build, fold
from taskwarden.core.errors import Refusal
from taskwarden.core.record import Record
from taskwarden.messages.words import say

_AMOUNT = (
    r"(?P<before>us\$|\$|usd|¥|cny|rmb)? *(?P<number>\d+(?:\.\d*)?|\.\d+)"
    r" *(?P<after>\$|usd|美元|¥|cny|rmb|元)?"
    r" *(?:(?:/|per|每) *(?:1? *m|mtok|million|百万) *(?:tokens?)?)?"
)
_YUAN = {"¥", "cny", "rmb", "元"}
_MOST = 1e6


class Price(NamedTuple):
    """For a million tokens."""

    amount: float
    yuan: bool = False


def _price(value: object) -> Price:
    if type(value) in (int, float):
        return Price(_figure(value))
    import unicodedata

    found = re.fullmatch(_AMOUNT, unicodedata.normalize("NFKC", str(value))[:100].lower().strip())
    signs = {sign in _YUAN for sign in found.group("before", "after") if sign} if found else set()
    if not found or len(signs) > 1:
        raise Refusal(
            say(
                '{value!r} is not a price for a million tokens, such as 0.6, "$0.60" or "¥4"',
                value=str(value)[:100],
            )
        )
    return Price(_figure(float(found["number"])), any(signs))


def _figure(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= _MOST:
        raise Refusal(say("it must be a number from 0 to a million"))
    return float(value)


class PriceOverride(Record):
    input: Annotated[Price | None, _price] = None
    output: Annotated[Price | None, _price] = None
    cache_write: Annotated[Price | None, _price] = None
    cache_read: Annotated[Price | None, _price] = None
    cache_write_1h: Annotated[Price | None, _price] = None
    like: str = ""  # the model whose list price it has
    factor: Annotated[float, _figure] = 1.0

    @property
    def prices(self) -> tuple[Price | None, ...]:
        return self.input, self.output, self.cache_write, self.cache_read, self.cache_write_1h


def _models(value: object) -> dict[str, PriceOverride]:
    if not isinstance(value, dict):
        raise Refusal(say('write a table for each model, such as [prices.models."glm-4.6"]'))
    models = {}
    for name, fields in _named(value):
        if (model := name.strip().lower()) in models:
            raise Refusal(say("{name!r} is set twice", name=name))
        override = models[model] = build(PriceOverride, fields, name)
        if any(override.prices) and not (override.input and override.output):
            raise Refusal(say("{name} needs both input and output", name=name))
        if override.input and override.like:
            raise Refusal(
                say("{name} has prices of its own, so it cannot be `like` another model too", name=name)
            )
    return models


def _named(tables: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Without quotes, TOML reads glm-4.6 as the table 6 inside the table glm-4."""
    for name, value in tables.items():
        fields = value.items() if isinstance(value, dict) else ()
        inner = {k: v for k, v in fields if isinstance(v, dict) and fold(k) not in PriceOverride._fields}
        if not inner:
            yield name, value
        elif own := {key: item for key, item in fields if key not in inner}:
            yield name, own
        yield from ((f"{name}.{rest}", table) for rest, table in _named(inner))


class PriceSettings(Table, table="prices"):
    yuan_per_dollar: Annotated[float | None, _figure] = None
    # By name in lower case, in which * stands for any text.
    models: Annotated[dict[str, PriceOverride], _models] = {}  # noqa: RUF012  (a record copies it)

    def _verify(self) -> None:
        for name, override in self.models.items():
            if not self.yuan_per_dollar and any(price and price.yuan for price in override.prices):
                raise Refusal(
                    say(
                        "{name} is priced in yuan, so [prices] needs a rate, such as yuan_per_dollar = 7.1",
                        name=name,
                    )
                )
