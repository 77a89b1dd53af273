"""How spend stands against a budget, and against what is usual."""

from collections.abc import Sequence
from typing import NamedTuple

from taskwarden.text import amounts
from taskwarden.text.amounts import Amount
from taskwarden.usage.totals import Spend

NEAR, OVER = 80, 100
# Below these, nothing is worth a message. With too few tasks to go by, ten times as much is.
LEAST_UNUSUAL = (Amount(5, "usd"), Amount(10_000_000, "tokens"))
_ENOUGH_TASKS = 5


class Standing(NamedTuple):
    limit: Amount
    used: float
    known: bool = True  # if not, nothing has been counted in the limit's unit, and `used` is 0

    @property
    def percent(self) -> int:
        return int(round(100 * self.used / self.limit.value, 6))

    @property
    def level(self) -> int:
        return next((level for level in (OVER, NEAR) if self.percent >= level), 0)

    @property
    def doubled(self) -> Amount:
        """What is offered in its place. It leaves room even if the budget was overshot."""
        limit = self.limit.value
        return self.limit._replace(value=limit * (max(self.used, limit) * 1.5 // limit + 1))

    @property
    def mark(self) -> str:
        return f"{self.level} {self.limit}"

    def is_news(self, told: str) -> bool:
        """`told` is the mark that people last heard of. A new budget starts afresh."""
        level, _, limit = told.partition(" ")
        return self.level > (int(level) if limit == str(self.limit) else 0)

    def words(self) -> dict[str, object]:
        return {
            "used": in_words(self.limit._replace(value=self.used)),
            "limit": self.limit,
            "percent": self.percent,
        }


def used(spend: Spend | None, like: Amount) -> float:
    return 0 if not spend else spend.tokens if like.unit == "tokens" else spend.cost_usd or 0


def standing(limit: Amount, spend: Spend | None, before: float = 0) -> Standing:
    total = before + used(spend, limit)
    is_free = spend is not None and spend.cost_usd == 0 and not spend.unpriced and limit.unit == "usd"
    return Standing(limit, total, bool(total) or is_free)


def in_words(amount: Amount) -> str:
    return amounts.dollars(amount.value) if amount.unit == "usd" else amounts.tokens(amount.value)


def measure_of(spend: Spend) -> Amount:
    """Money where all of it has a price, or enough does; otherwise tokens."""
    money, tokens = LEAST_UNUSUAL
    return tokens if spend.unpriced and used(spend, money) < money.value else money


def usual_and_far(least: Amount, earlier: Sequence[Spend]) -> tuple[float | None, float]:
    """What a usual task takes, if that is known, and from where one is far beyond it."""
    values = sorted(value for spend in earlier if (value := used(spend, least)))
    if len(values) < _ENOUGH_TASKS:
        return None, 10 * least.value
    median, high = values[len(values) // 2], values[(len(values) - 1) * 9 // 10]
    return median, max(least.value, 10 * median, 3 * high)
