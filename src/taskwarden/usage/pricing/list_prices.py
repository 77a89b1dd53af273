"""List prices, from the data that comes with genai-prices. Its updater, which downloads, is never started."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any

from taskwarden.usage.pricing.tariffs import Tariff, rates_from

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_KEYS = ("input_mtok", "output_mtok", "cache_write_mtok", "cache_read_mtok", "cache_write_1h_mtok")
# Run locally, or sold on other terms than its namesake: "deepseek-r1:7b". Bedrock's "-v1:0" is neither.
_VARIANT = r"^(ollama|lmstudio|vllm)[^/]*/|:(?!\d+$)[^/]*$"


@cache
def edition() -> int:
    """Differs from release to release. To import the library, or ask for its version, would be slow."""
    spec = PathFinder.find_spec("genai_prices")
    with suppress(OSError):
        return os.path.getsize(os.path.join(os.path.dirname((spec and spec.origin) or ""), "data.py"))
    return 0


def tariff(model: str, speed: str, at: float) -> Tariff:
    """As it stood then: prices change, and some differ by the time of day."""
    model = model.lower()
    if model.endswith(":free") and (free := rates_from(0, 0, 0, 0, 0)):
        return ((0, free),)
    if re.search(_VARIANT, model) or not (info := _find(model)):
        return ()
    listed = info.get_prices(datetime.fromtimestamp(at, UTC), {"speed": speed} if speed else None)
    prices = [getattr(listed, key) for key in _KEYS]
    starts = {0, *(tier.start for price in prices for tier in getattr(price, "tiers", ()))}
    tiers = (
        (start, rates_from(*(_above(start, p) for p in prices))) for start in sorted(starts, reverse=True)
    )
    return tuple((start, rates) for start, rates in tiers if rates)


def _above(start: int, price: Any) -> float | None:
    if not hasattr(price, "tiers"):
        return None if price is None else float(price)
    return float(next((tier.price for tier in reversed(price.tiers) if tier.start <= start), price.base))


@lru_cache(1000)
def _find(model: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    for name, provider in _spellings(model):
        with suppress(LookupError):
            return get_snapshot().find_provider_model(name, None, provider, None)[1]
    return None


def _spellings(model: str) -> Iterator[tuple[str, str | None]]:
    """Each with the provider to ask, where the library would not guess it."""
    yield model, None
    # As in "anthropic/claude-sonnet-4.5" and "claude-opus-4-6[1m]".
    bare = model.rpartition("/")[2].partition("[")[0]
    yield bare, None
    if "anthropic." in bare:
        yield bare, "aws"
    if bare.startswith("glm"):
        yield bare, "zai"
