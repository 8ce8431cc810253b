"""Strongest-route scores between concepts, maximized over both directions.

All hierarchy edges have one strength, so a route of kind g or s has that strength too. Each edge then
multiplies the strength by a factor that depends only on the two kinds, so the strongest route is a shortest
path over (kind, node) states. The reverse direction is a search in the transposed graph.

There are few distinct costs, so the search is a bucket-queue Dijkstra with one mask bit for each source.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, sort_unique
from ontosim._core.jit import kernel
from ontosim._core.threads import get_thread_count
from ontosim.engine.parallel import run_blocks_parallel, split_range
from ontosim.engine.scorer import BlockScorer, Scorer
from ontosim.measures.service_concept.routes import GENERAL, MIN_STRENGTH, MODES, POSITIVE, SPECIFIC, START

type _Graph = dict[float, CsrMatrix]  # The transitions of each cost.

# Costs are integer multiples of this, so their sums are exact in any order.
_COST_QUANTUM = 2.0**-50
_DECIMALS = 12
_MAX_COST = -math.log(MIN_STRENGTH)
_SOURCE_BATCH_SIZE = 63  # The bits of a positive int64.
_MAX_SEARCH_CELLS = 1 << 22
_MAX_TRANSPOSED_CELLS = 1 << 24
_MIN_SOURCES_FOR_PRUNING = 8


class RouteStrengthScorer(Scorer):
    """`edges` maps each kind except n to its adjacency matrix and its uniform strength."""

    def __init__(self, component_index: Array, edges: Mapping[str, tuple[CsrMatrix, float]], mode: str) -> None:
        self._component_index = component_index
        # With `mode="product"`, strength depends on neither the kind nor the direction of a route.
        kinds = [POSITIVE] if mode == "product" else [START, GENERAL, SPECIFIC, POSITIVE]
        self._layer_offsets = len(component_index) * np.arange(len(kinds))
        self._state_count = state_count = len(component_index) * len(kinds)
        layer_offsets = dict(zip(kinds, self._layer_offsets, strict=True))
        transitions = defaultdict(list)
        for kind in kinds:
            route_strength = edges[kind][1] if kind in (GENERAL, SPECIFIC) else 1
            for edge, (rows, strength) in edges.items():
                next_kind, t_norm = MODES[mode][kind, edge]
                if len(rows.indices) and t_norm(route_strength, strength) >= MIN_STRENGTH:
                    factor = round(t_norm(route_strength, strength) / route_strength, 14)
                    cost = round(-math.log(factor) / _COST_QUANTUM) * _COST_QUANTUM
                    transitions[cost].append(
                        [rows.row_indices + layer_offsets[kind], rows.indices + layer_offsets[next_kind]]
                    )
        endpoints = {cost: np.concatenate(parts, axis=1) for cost, parts in transitions.items()}
        forward = {cost: CsrMatrix.from_pairs(tails, heads, state_count) for cost, (tails, heads) in endpoints.items()}
        # Each search has a graph, source layers and target layers.
        self._searches = [(forward, self._layer_offsets[:1], self._layer_offsets)]
        if mode != "product":
            backward = {cost: rows.transpose(state_count) for cost, rows in forward.items()}
            self._searches.append((backward, self._layer_offsets, self._layer_offsets[:1]))

    def score_pairs(self, subjects: Array, objects: Array) -> Array:
        sources, targets = self._component_index[subjects], self._component_index[objects]
        if len(sort_unique(targets)) < len(sort_unique(sources)):
            sources, targets = targets, sources
        unique_sources, rows = np.unique(sources, return_inverse=True)
        by_source = CsrMatrix.from_pairs(rows, np.arange(len(rows)), len(unique_sources))
        scores = np.empty(len(sources))
        for batch in split_range(len(unique_sources), _SOURCE_BATCH_SIZE):
            positions = by_source.indices[by_source.indptr[batch.start] : by_source.indptr[batch.stop]]
            unique_targets, columns = np.unique(targets[positions], return_inverse=True)
            scores[positions] = _convert_to_strengths(
                self._compute_costs(unique_sources[batch], unique_targets)[columns, rows[positions] - batch.start]
            )
        return scores

    def make_block_scorer(self, rows: Array, columns: Array) -> BlockScorer:
        if 2 * len(columns) < len(rows) and len(rows) * len(columns) <= _MAX_TRANSPOSED_CELLS:
            # Each row costs one search and the scores are symmetric, so search from the columns.
            transposed, score_transposed = (np.empty((len(columns), len(rows))), self.make_block_scorer(columns, rows))

            def fill(block: slice) -> None:
                transposed[block] = score_transposed(block)

            run_blocks_parallel(fill, self.split_rows(len(columns), len(rows)), "Searching")
            return lambda block: transposed[:, block].T.copy()

        unique_targets, positions = np.unique(self._component_index[columns], return_inverse=True)
        batch_size = _get_batch_size(len(columns))

        # Set measures request fewer rows at a time than one search computes.
        @lru_cache(get_thread_count() + 1)
        def search_batch(batch_start: int) -> Array:
            return self._compute_costs(
                self._component_index[rows[batch_start : batch_start + batch_size]], unique_targets
            )

        def score(block: slice) -> Array:
            scores = np.empty((block.stop - block.start, len(columns)))
            for batch_start in range(block.start - block.start % batch_size, block.stop, batch_size):
                start, stop = max(batch_start, block.start), min(batch_start + batch_size, block.stop)
                costs = search_batch(batch_start)[positions, start - batch_start : stop - batch_start]
                scores[start - block.start : stop - block.start] = _convert_to_strengths(costs).T
            return scores

        return score

    def split_rows(self, row_count: int, column_count: int) -> list[slice]:
        return split_range(row_count, _get_batch_size(column_count))

    def _compute_costs(self, sources: Array, targets: Array) -> Array:
        """Return a matrix with a row for each distinct target and a column for each source."""
        costs = np.full((len(targets), len(sources)), np.inf)
        bits = 1 << np.arange(len(sources))
        for graph, entries, exits in self._searches:
            seeds, rows = (np.zeros(self._state_count, dtype=np.int64), np.full(self._state_count, -1, dtype=np.int32))
            for layer in entries:
                np.bitwise_or.at(seeds, layer + sources, bits)
            rows[exits[:, None] + targets] = np.arange(len(targets))
            visited = seeds.copy()
            if len(entries) > 1 and len(sources) >= _MIN_SOURCES_FOR_PRUNING:
                visited[~self._find_reachable_states(targets)] = bits.sum()
            for cost, states, masks in _iter_states_by_cost(graph, seeds, visited):
                target_positions = np.flatnonzero(rows[states] >= 0)
                arguments = (
                    rows[states[target_positions]],
                    masks[target_positions],
                    cost,
                    len(sources),
                    costs.reshape(-1),
                )
                _record_costs(*arguments, steps=len(target_positions) * len(sources))
        return costs

    def _find_reachable_states(self, nodes: Array) -> Array:
        """A backward search needs only these states, which are few outside the layer of kind p."""
        visited = np.zeros(self._state_count, dtype=np.int64)
        visited[nodes] = 1
        for _ in _iter_states_by_cost(self._searches[0][0], visited.copy(), visited):
            pass
        return visited > 0


def _get_batch_size(column_count: int) -> int:
    return max(1, min(_SOURCE_BATCH_SIZE, _MAX_SEARCH_CELLS // max(1, column_count)))


def _convert_to_strengths(costs: Array) -> Array:
    strengths: Array = np.exp(-costs).round(_DECIMALS)
    return strengths


def _iter_states_by_cost(graph: _Graph, seeds: Array, visited: Array) -> Iterator[tuple[float, Array, Array]]:
    """Yield (cost, states, masks) by ascending cost. A mask has the sources that first reach its state.

    `visited` has the settled source bits of each state, and is updated in place.
    """
    new_masks, frontier = np.zeros_like(seeds), np.empty(len(seeds), dtype=np.int64)

    def expand_frontier(moves: list[tuple[CsrMatrix, Array, Array]]) -> tuple[Array, Array]:
        count = 0
        for rows, states, masks in moves:
            count = _expand_states(rows, states, masks, visited, new_masks, frontier, count, steps=4 * len(states))
        states = np.sort(frontier[:count])
        masks, new_masks[states] = new_masks[states], 0
        return states, masks

    buckets: defaultdict[float, list[tuple[CsrMatrix, Array, Array]]] = defaultdict(list)
    cost, states = 0.0, np.flatnonzero(seeds)
    masks = seeds[states]
    while True:
        if len(states):
            yield cost, states, masks
            for transition_cost, rows in graph.items():
                if cost + transition_cost < _MAX_COST:
                    buckets[cost + transition_cost].append((rows, states, masks))
        if not buckets:
            return
        cost = min(buckets)
        states, masks = expand_frontier(buckets.pop(cost))


@kernel
def _expand_states(
    transitions: CsrMatrix, states: Array, masks: Array, visited: Array, new_masks: Array, frontier: Array, count: int
) -> int:
    for i in range(len(states)):
        for transition in range(transitions.indptr[states[i]], transitions.indptr[states[i] + 1]):
            reached = transitions.indices[transition]
            new_bits = masks[i] & ~visited[reached]
            if new_bits:
                if not new_masks[reached]:
                    frontier[count] = reached
                    count += 1
                new_masks[reached] |= new_bits
                visited[reached] |= new_bits
    return count


@kernel
def _record_costs(rows: Array, masks: Array, cost: float, width: int, out: Array) -> None:
    for i in range(len(rows)):
        mask, costs = masks[i], out[rows[i] * width : (rows[i] + 1) * width]
        for bit in range(width):
            costs[bit] = min(costs[bit], cost if mask >> bit & 1 else math.inf)
