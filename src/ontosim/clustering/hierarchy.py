"""The hierarchy over the modes: the saddles between their basins, the merge order, and cuts."""

from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, invert_permutation
from ontosim.clustering.density import compute_potential
from ontosim.clustering.parameters import PARAMETERS
from ontosim.engine.parallel import split_row_blocks


class Saddles(NamedTuple):
    """The maximum spanning tree of the basins, by descending saddle level."""

    pairs: Array
    """The two modes that each saddle joins."""
    levels: Array
    """The log potential at the saddle."""
    persistence: Array
    """The log potential of the lower of the two joined peaks, minus the saddle level."""
    smaller_sizes: Array
    """The concept count of the smaller joined component."""
    sizes: Array
    """The concept count of each basin."""


def compute_edge_levels(squared_distances: Array, sources: Array, targets: Array, masses: Array, sigma: float) -> Array:
    """Return the log potential at the midpoint of each edge."""
    levels = np.empty(len(sources))
    for block in split_row_blocks(len(sources), len(squared_distances)):
        a, b = sources[block], targets[block]
        # Apollonius's theorem gives the distances from a midpoint.
        midpoint_distances = (squared_distances[a] + squared_distances[b]) / 2 - squared_distances[a, b][:, None] / 4
        # The cutoff is relative to the nearest source, so that wide gaps do not all give ln 0.
        nearest = midpoint_distances.min(axis=1)
        potentials = compute_potential(midpoint_distances - nearest[:, None], masses, sigma)
        levels[block] = np.log(potentials) - nearest / sigma**2
    return levels


def find_saddles(
    squared_distances: Array, edges: CsrMatrix, modes: Array, masses: Array, counts: Array, sigma: float
) -> Saddles:
    """Join the basins by Kruskal's algorithm. `modes` is the mode index of each position."""
    log_potentials = np.log(compute_potential(squared_distances, masses, sigma))
    crossing = edges.filter_entries(modes[edges.row_indices] < modes[edges.indices])
    sources, targets = crossing.row_indices, crossing.indices
    levels = compute_edge_levels(squared_distances, sources, targets, masses, sigma)
    levels = np.minimum(levels, np.minimum(log_potentials[sources], log_potentials[targets]))
    order = np.argsort(-levels, kind="stable")
    pairs, levels = np.column_stack([modes[sources], modes[targets]])[order], levels[order]

    basin_sizes = np.bincount(modes, counts)
    sizes, parents = basin_sizes.tolist(), list(range(len(basin_sizes)))
    peaks = np.full(len(sizes), -np.inf)
    np.maximum.at(peaks, modes, log_potentials)
    tree_edges, persistence, smaller_sizes = [], [], []
    for edge, pair in enumerate(pairs.tolist()):
        a, b = (_find_root(parents, mode) for mode in pair)
        if a != b:
            tree_edges.append(edge)
            persistence.append(min(peaks[a], peaks[b]) - levels[edge])
            smaller_sizes.append(min(sizes[a], sizes[b]))
            parents[b], peaks[a], sizes[a] = a, max(peaks[a], peaks[b]), sizes[a] + sizes[b]
    return Saddles(pairs[tree_edges], levels[tree_edges], np.array(persistence), np.array(smaller_sizes), basin_sizes)


def merge_by_saddle_level(saddles: Saddles) -> Array:
    """Merge in the nesting order of the equipotential lines. Heights are relative to the highest saddle."""
    return build_linkage(saddles.pairs, saddles.levels[:1] - saddles.levels)


def merge_by_persistence(saddles: Saddles, min_size: float) -> Array:
    """Merge by ascending persistence. Components smaller than `min_size` merge first, at height 0."""
    heights = saddles.persistence * saddles.smaller_sizes**PARAMETERS.size_exponent
    is_valid_cut = _find_valid_cuts(saddles, np.argsort(heights, kind="stable")[::-1], min_size)
    order = np.lexsort((heights, is_valid_cut))
    return build_linkage(saddles.pairs[order], (heights * is_valid_cut)[order])


def cut_linkage(merges: Array, k: int) -> Array:
    """Return each leaf's cluster label, from 0, in the cut with `k` clusters."""
    n = len(merges) + 1
    roots = np.arange(2 * n - 1)
    for step in range(n - k - 1, -1, -1):
        roots[int(merges[step, 0])] = roots[int(merges[step, 1])] = roots[n + step]
    return np.unique(roots[:n], return_inverse=True)[1]


def get_candidate_cluster_counts(merges: Array, target_k: int) -> range:
    """Return cluster counts, starting at the cut within 50% of `target_k` that has the longest lifetime.

    The range ends before a merge at height 0 would be undone.
    """
    n, max_k = len(merges) + 1, min(int(np.count_nonzero(merges[:, 2])) + 1, target_k * 3 // 2)
    candidates = np.arange(max(2, (target_k + 1) // 2), max_k + 1)
    if not len(candidates):
        return range(max_k, max_k + 1)
    heights = np.log1p(np.concatenate([[0], merges[:, 2]]))
    return range(candidates[np.argmax(heights[n - candidates + 1] - heights[n - candidates])], max_k + 1)


def reindex_by_size(labels: Array) -> Array:
    """Relabel from 1 by descending size, then by first row. Negative labels (noise) become 0."""
    is_assigned = labels >= 0
    _, first_rows, inverse, sizes = np.unique(
        labels[is_assigned], return_index=True, return_inverse=True, return_counts=True
    )
    assignment = np.zeros(len(labels), dtype=np.int64)
    assignment[is_assigned] = invert_permutation(np.lexsort((first_rows, -sizes)))[inverse] + 1
    return assignment


def _find_valid_cuts(saddles: Saddles, order: Array, min_size: float) -> Array:
    """Cut the tree edges in `order`, except those that would leave a component below `min_size`.

    Sizes are recomputed after each cut: a central basin can fall below `min_size` once its neighbors are
    removed.
    """
    n = len(saddles.sizes)
    if min_size <= saddles.sizes.min():
        return np.ones(n - 1, dtype=bool)
    starts, ends = _compute_preorder_intervals(saddles.pairs)
    sizes = saddles.sizes[np.argsort(starts)]
    components = np.zeros(n, dtype=np.int64)
    is_cut = np.zeros(n - 1, dtype=bool)
    for edge in order.tolist():
        child = max(saddles.pairs[edge], key=starts.__getitem__)
        subtree = slice(starts[child], ends[child])
        is_member = components == components[subtree.start]
        subtree_size = sizes[subtree] @ is_member[subtree]
        if min(subtree_size, sizes @ is_member - subtree_size) >= min_size:
            is_cut[edge] = True
            components[subtree][is_member[subtree]] = edge + 1
    return is_cut


def _compute_preorder_intervals(pairs: Array) -> tuple[Array, Array]:
    """Return the preorder interval of each node's subtree, with node 0 as the root."""
    n = len(pairs) + 1
    neighbors = CsrMatrix.from_pairs(pairs.ravel(), pairs[:, ::-1].ravel(), n)
    starts, ends = np.full(n, -1), np.zeros(n, dtype=np.int64)
    stack, visited_count = [0], 0
    while stack:
        if starts[node := stack[-1]] < 0:
            starts[node], visited_count = visited_count, visited_count + 1
            stack += [neighbor for neighbor in neighbors.get_row(node).tolist() if starts[neighbor] < 0]
        else:
            ends[stack.pop()] = visited_count
    return starts, ends


def build_linkage(pairs: Array, heights: Array) -> Array:
    """Return the SciPy linkage matrix that merges the components of each pair of leaves in turn."""
    n = len(pairs) + 1
    parents, sizes = list(range(2 * n - 1)), [1] * n
    merges = np.empty((n - 1, 4))
    for step, pair in enumerate(pairs.tolist()):
        a, b = sorted(_find_root(parents, mode) for mode in pair)
        parents[a] = parents[b] = n + step
        sizes.append(sizes[a] + sizes[b])
        merges[step] = a, b, heights[step], sizes[-1]
    return merges


def _find_root(parents: list[int], node: int) -> int:
    """Find the root of `node` in a union-find forest, with path halving."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
