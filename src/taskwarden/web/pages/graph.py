"""Lays out the team's dependency graph: each card one column to the right of all that it waits for."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from statistics import fmean
from typing import NamedTuple

WIDTH, HEIGHT = 216, 58
_ACROSS, _DOWN, _MARGIN = WIDTH + 56, HEIGHT + 16, 2


class Graph(NamedTuple):
    places: dict[str, tuple[int, int]]  # top left corners
    edges: list[str]  # SVG paths
    width: int
    height: int


def lay_out(needs: Mapping[str, Sequence[str]]) -> Graph:
    """`needs` gives each node's dependencies. Those that are not nodes are ignored."""
    known = {node: [other for other in before if other in needs] for node, before in needs.items()}
    columns = _columns(known)
    rows: dict[str, int] = {}
    for column in range(max(columns.values(), default=-1) + 1):
        wished = {
            node: fmean([rows[other] for other in known[node] if other in rows] or [0])
            for node in known
            if columns[node] == column
        }
        # An edge that skips this column runs along its source's row, which must stay clear.
        taken = {rows[a] for b in known for a in known[b] if columns[a] < column < columns[b]}
        for node in sorted(wished, key=wished.__getitem__):
            rows[node] = next(row for row in range(int(wished[node]), 3 * len(known)) if row not in taken)
            taken.add(rows[node])
    places = {node: (_MARGIN + columns[node] * _ACROSS, _MARGIN + rows[node] * _DOWN) for node in known}
    return Graph(
        places,
        [_edge(places[other], places[node]) for node in known for other in known[node]],
        max((x for x, _ in places.values()), default=0) + WIDTH + _MARGIN,
        max((y for _, y in places.values()), default=0) + HEIGHT + 14,
    )


def _columns(needs: Mapping[str, Sequence[str]]) -> dict[str, int]:
    acyclic = {node: set(before) for node, before in needs.items()}
    while True:
        try:
            order = list(TopologicalSorter({n: sorted(b) for n, b in acyclic.items()}).static_order())
            break
        except CycleError as error:
            first, second, *_ = error.args[1]
            acyclic[second].remove(first)
    columns: dict[str, int] = {}
    for node in order:
        columns[node] = max((columns[other] + 1 for other in acyclic[node]), default=0)
    return columns


def _edge(source: tuple[int, int], target: tuple[int, int]) -> str:
    (x1, y1), (x2, y2) = source, target
    if x2 <= x1:  # it closes a cycle, and goes back underneath
        x1, x2, y1, y2 = x1 + WIDTH // 3, x2 + 2 * WIDTH // 3, y1 + HEIGHT, y2 + HEIGHT
        return f"M{x1},{y1} C{x1},{y1 + 17} {x2 + 20},{y2 + 17} {x2},{y2 + 1}"
    y1, y2, bend = y1 + HEIGHT // 2, y2 + HEIGHT // 2, x2 - (_ACROSS - WIDTH)
    return f"M{x1 + WIDTH},{y1} H{bend} C{bend + 28},{y1} {bend + 22},{y2} {x2 - 2},{y2}"
