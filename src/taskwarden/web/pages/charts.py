"""Stacked column charts, as numbers for the `chart` macro. Across in percent, down in pixels."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from taskwarden.core.states import Status
from taskwarden.store.stats import Tally

_TOP = 8
_LABELS = 5


class Column(NamedTuple):
    x: float
    label: str
    title: str
    parts: list[tuple[str, float, float]]  # series, y, height
    short: bool = False  # a part of it is unknown


class Plot(NamedTuple):
    series: Sequence[str]
    columns: list[Column]
    levels: list[tuple[float, str]]
    bar: float
    height: int
    gutter: int


def plot(
    labels: Sequence[str],
    series: Mapping[str, Sequence[float]],
    describe: Callable[[str, float], str],
    *,
    unit: Callable[[float], str] = "{:,.0f}".format,
    height: int = 130,
) -> Plot:
    """`series` has a value for each label. `describe` words one value, and `unit` a level of the axis."""
    step = _round_up(max(map(sum, zip(*series.values(), strict=True)), default=0) / 2)
    scale = (height - _TOP) / (2 * step)
    slot, every = 100 / len(labels), math.ceil(len(labels) / _LABELS)
    columns = []
    for index, label in enumerate(labels):
        y, parts, said = float(height), [], [label]
        for name, values in series.items():
            if value := values[index]:
                y -= (size := max(value * scale, 1.5))
                parts.append((name, round(y, 1), round(size, 1)))
                said.append(describe(name, value))
        named = (len(labels) - 1 - index) % every == every // 2
        columns.append(Column(round((index + 0.14) * slot, 2), label * named, " · ".join(said), parts))
    levels = [(height - level * step * scale, unit(level * step) if level else "0") for level in range(3)]
    gutter = max(sum(7 if c.isascii() else 12 for c in text) for _, text in levels)
    return Plot(list(series), columns, levels, round(0.72 * slot, 2), height, gutter)


def counts_plot(
    labels: Sequence[str],
    columns: Sequence[Tally],
    statuses: Sequence[Status],
    name: Callable[[str], str],
    *,
    height: int,
) -> Plot:
    series: dict[str, list[int]] = {status: [one.counts[status] for one in columns] for status in statuses}
    return plot(labels, series, lambda status, count: f"{name(status)} {count:,.0f}", height=height)


def _round_up(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(value, 1)))
    return next(power * factor for factor in (1, 2, 3, 4, 5, 6, 8, 10) if power * factor >= value)
