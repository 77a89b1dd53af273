"""The prices that one set of settings gives."""

import json
from functools import lru_cache

from taskwarden.agents.meter import Tokens
from taskwarden.config.prices import PriceSettings
from taskwarden.config.settings import Settings
from taskwarden.usage.pricing import list_prices, tariffs
from taskwarden.usage.sums import quarter_of


class PriceList:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings.section(PriceSettings)
        self._tariff = lru_cache(4096)(self._look_up)
        # Changes whenever a price may have.
        self.edition = json.dumps([list_prices.edition(), self._settings], default=vars, sort_keys=True)

    def prepare(self, model: str, at: float) -> None:
        """The first list price takes long to load, and no transaction should wait for that."""
        self._tariff(model, "", quarter_of(at))

    def cost(self, model: str, speed: str, at: float, tokens: Tokens) -> float | None:
        return tariffs.cost(self._tariff(model, speed, quarter_of(at)), tokens)

    def _look_up(self, model: str, speed: str, at: int) -> tariffs.Tariff:
        if not (override := tariffs.override_for(model, self._settings.models)):
            return list_prices.tariff(model, speed, at)
        own = tariffs.own_tariff(override, self._settings.yuan_per_dollar or 1)
        return tariffs.scaled(own or list_prices.tariff(override.like or model, speed, at), override.factor)
