"""Edge composition and strongest-route search in a fuzzy associative network."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

GENERAL, SPECIFIC, POSITIVE, NEGATIVE = "gspn"
START = ""  # The kind of a route with no edges yet.

MIN_STRENGTH = 0.1 - 1e-12
"""Weaker routes are discarded. The tolerance retains a strength of exactly 0.1 despite rounding."""

type TNorm = Callable[[float, float], float]
type Rules = Mapping[tuple[str, str], tuple[str, TNorm]]


def compute_lukasiewicz_norm(a: float, b: float) -> float:
    return max(0, a + b - 1)


def compute_product_norm(a: float, b: float) -> float:
    return a * b


# Maps (route kind, edge kind) to the new route kind and its t-norm. Two negative associations do not compose.
_TABLE_RULES: Rules = {
    **{(START, edge): (edge, compute_product_norm) for edge in "gspn"},
    **{(route, edge): (POSITIVE, compute_product_norm) for route in "gsp" for edge in "gsp"},
    **dict.fromkeys([(GENERAL, SPECIFIC), (SPECIFIC, GENERAL)], (POSITIVE, compute_lukasiewicz_norm)),
    **{(kind, kind): (kind, min) for kind in "gs"},
    **{cell: (NEGATIVE, compute_product_norm) for kind in "gsp" for cell in ((kind, NEGATIVE), (NEGATIVE, kind))},
}
MODES: dict[str, Rules] = {
    "tables": _TABLE_RULES,
    "product": {cell: (kind, compute_product_norm) for cell, (kind, _) in _TABLE_RULES.items()},
}


class Edge(NamedTuple):
    kind: str
    strength: float
    target: int


class Route(NamedTuple):
    kind: str = START
    strength: float = 1
    edges: tuple[Edge, ...] = ()

    def append_edge(self, edge: Edge, rules: Rules) -> Route | None:
        """Return the extended route, or None if the composition is undefined."""
        if (self.kind, edge.kind) not in rules:
            return None
        kind, t_norm = rules[self.kind, edge.kind]
        return Route(kind, t_norm(self.strength, edge.strength), (*self.edges, edge))


def find_strongest_routes(
    get_edges: Callable[[int], Iterable[Edge]], source: int, target: int, rules: Rules
) -> Iterator[Route]:
    """Yield the strongest route of each kind, by descending strength. Ties prefer non-negative, then short
    routes.

    Best-first search is exact, since no t-norm exceeds either of its arguments.
    """
    counter = count()
    heap = [((-1.0, False, 0, next(counter)), source, Route())]
    settled = set()
    while heap:
        _, node, route = heappop(heap)
        if (node, route.kind) in settled:
            continue
        settled.add((node, route.kind))
        if node == target:
            yield route
        for edge in get_edges(node):
            extended = route.append_edge(edge, rules)
            if extended and extended.strength >= MIN_STRENGTH and (edge.target, extended.kind) not in settled:
                priority = (
                    -round(extended.strength, 12),
                    extended.kind == NEGATIVE,
                    len(extended.edges),
                    next(counter),
                )
                heappush(heap, (priority, edge.target, extended))
