"""Average linkage of matrix rows, and dendrogram coordinates."""

from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, invert_permutation


class Dendrogram(NamedTuple):
    order: Array
    """A permutation of the rows: the leaves, then the rows with no score."""
    brackets: Array
    """The four corners of each merge's bracket, as (position in `order`, height)."""


def cluster_rows(values: Array, is_all_by_all: bool) -> Dendrogram:
    """Cluster by score if `is_all_by_all`, and otherwise by Euclidean distance between rows."""
    from scipy.cluster.hierarchy import linkage

    is_finite = np.isfinite(values)
    is_scored = np.asarray(is_finite.any(axis=1))
    rows, unscored = np.flatnonzero(is_scored), np.flatnonzero(~is_scored)
    if len(rows) < 2:
        return Dendrogram(np.concatenate([rows, unscored]), np.empty((0, 4, 2)))
    if not is_finite.all():
        values = np.where(is_finite, values, values.min(where=is_finite, initial=np.inf))
        values = values[np.ix_(rows, rows)] if is_all_by_all else values[rows]
    merges = linkage(
        _convert_scores_to_distances(values) if is_all_by_all else _compute_row_distances(values), "average"
    )
    leaves, brackets = build_dendrogram(merges)
    return Dendrogram(np.concatenate([rows[leaves], unscored]), brackets)


def build_dendrogram(merges: Array) -> Dendrogram:
    from scipy.cluster.hierarchy import leaves_list

    leaves = leaves_list(merges)
    return Dendrogram(leaves, _compute_brackets(merges, leaves))


def _convert_scores_to_distances(values: Array) -> Array:
    """Return the maximum score minus the symmetrized score, in condensed form."""
    doubled = np.concatenate([values[row, row + 1 :] + values[row + 1 :, row] for row in range(len(values))])
    distances: Array = values.max() - doubled / 2
    return distances


def _compute_row_distances(values: Array) -> Array:
    """Return Euclidean distances. Quantization makes the products exact at any thread count."""
    centered = values - values.mean(axis=0)
    quantized = np.rint(centered * (2**15 / (np.abs(centered).max() or 1)))
    products = quantized @ quantized.T
    squared_norms = products.diagonal()
    parts = [squared_norms[row] + squared_norms[row + 1 :] - 2 * products[row, row + 1 :] for row in range(len(values))]
    return np.asarray(np.sqrt(np.concatenate(parts)))


def _compute_brackets(merges: Array, leaves: Array) -> Array:
    """Replace SciPy's recursive `dendrogram`, which overflows on the deep trees of tied scores."""
    tops = [(float(position), 0.0) for position in invert_permutation(leaves)]
    brackets = []
    for first, second, height, _ in merges.tolist():
        left, right = tops[int(first)], tops[int(second)]
        brackets.append([left, (left[0], height), (right[0], height), right])
        tops.append(((left[0] + right[0]) / 2, height))
    return np.array(brackets)
