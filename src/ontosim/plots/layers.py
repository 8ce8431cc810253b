"""Layered DAG layout with crossing reduction (Sugiyama, Tagawa and Toda 1981)."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

type Edge = tuple[int, int]
type _Rows = list[list[int]]
type _Adjacency = Mapping[int, list[int]]

_RESTARTS = 8
_ORDERING_SWEEPS = 8
_POSITIONING_SWEEPS = 30
_DUMMY_NODE_WIDTH = 0.12  # Relative to a real node.


class Layout(NamedTuple):
    positions: dict[int, tuple[float, int]]
    """Each node's (x, layer). Nodes of one layer are at least 1 apart."""
    routes: dict[Edge, list[tuple[float, int]]]
    """Each edge's (x, layer) in every layer from its child to its parent."""


def compute_layered_layout(depths: Mapping[int, int], edges: Iterable[Edge]) -> Layout:
    """Nodes are non-negative integers. An edge is (child, parent), and the child must be deeper."""
    layer = dict(depths)
    chains: dict[Edge, list[int]] = {}
    parents: dict[int, list[int]] = defaultdict(list)
    children: dict[int, list[int]] = defaultdict(list)
    for child, parent in edges:
        # A long edge gets a dummy node, with a negative id, in each layer that it crosses.
        dummy_nodes = {-len(layer) - i: depth for i, depth in enumerate(range(layer[child] - 1, layer[parent], -1))}
        layer |= dummy_nodes
        chains[child, parent] = [child, *dummy_nodes, parent]
        for lower, upper in pairwise(chains[child, parent]):
            parents[lower].append(upper)
            children[upper].append(lower)
    rows = [[node for node in layer if layer[node] == depth] for depth in range(max(layer.values()) + 1)]
    x = _assign_coordinates(_minimize_crossings(rows, parents, children), parents, children)
    return Layout(
        {node: (x[node], layer[node]) for node in depths},
        {edge: [(x[node], layer[node]) for node in chain] for edge, chain in chains.items()},
    )


def _minimize_crossings(rows: _Rows, parents: _Adjacency, children: _Adjacency) -> _Rows:
    """Return the best ordering found by barycenter sweeps with random restarts."""
    rng = np.random.default_rng(0)
    best, min_crossings = rows, np.inf
    for _ in range(_RESTARTS):
        rows = [rng.permutation(row).tolist() for row in rows]
        order_indices = {node: i for row in rows for i, node in enumerate(row)}
        for sweep in range(_ORDERING_SWEEPS):
            fixed, ordered = (children, rows[::-1]) if sweep % 2 else (parents, rows)
            for row in ordered:
                row.sort(key=lambda node: fmean([order_indices[other] for other in fixed[node] or [node]]))
                order_indices.update(zip(row, range(len(row)), strict=True))
            for row in ordered:
                _swap_adjacent_nodes(row, order_indices, parents, children)
            if (count := sum(_count_crossings(row, order_indices, parents) for row in rows)) < min_crossings:
                best, min_crossings = [list(row) for row in rows], count
            if not min_crossings:
                return best
    return best


def _swap_adjacent_nodes(row: list[int], order_indices: dict[int, int], *adjacencies: _Adjacency) -> None:
    for i in range(len(row) - 1):
        left, right = row[i : i + 2]
        gaps = [
            order_indices[a] - order_indices[b]
            for adjacency in adjacencies
            for a in adjacency[left]
            for b in adjacency[right]
        ]
        if sum(gap > 0 for gap in gaps) > sum(gap < 0 for gap in gaps):
            row[i : i + 2] = right, left
            order_indices[left], order_indices[right] = i + 1, i


def _count_crossings(row: list[int], order_indices: dict[int, int], parents: _Adjacency) -> int:
    ends = np.array([end for node in row for end in sorted(order_indices[upper] for upper in parents[node])])
    return int(np.triu(ends[:, None] > ends).sum())


def _assign_coordinates(rows: _Rows, parents: _Adjacency, children: _Adjacency) -> dict[int, float]:
    """Move nodes toward their neighbors, subject to order and widths, by isotonic regression."""
    from scipy.optimize import isotonic_regression

    widths = [np.where(np.array(row) < 0, _DUMMY_NODE_WIDTH, 1) for row in rows]
    packed = [np.cumsum(width) - width / 2 - width.sum() / 2 for width in widths]
    total_width = max(width.sum() for width in widths)
    x = {
        node: float(coordinate)
        for row, packed_row in zip(rows, packed, strict=True)
        for node, coordinate in zip(row, packed_row, strict=True)
    }
    for sweep in range(_POSITIONING_SWEEPS):
        for depth in range(len(rows))[:: -1 if sweep % 2 else 1]:
            row, slack = rows[depth], (total_width - widths[depth].sum()) / 2
            neighbor_lists = [parents[node] + children[node] or [node] for node in row]
            targets = np.array([fmean(x[other] for other in neighbors) for neighbors in neighbor_lists])
            shifts = isotonic_regression(targets - packed[depth], weights=list(map(len, neighbor_lists))).x
            x.update(zip(row, (packed[depth] + shifts.clip(-slack, slack)).tolist(), strict=True))
    return x
