"""Partitioning a distance matrix by average linkage and the silhouette of Rousseeuw (1987).

Distances are in [0, 1], and 1 across aspects. Labels are consecutive from 0.
"""

import math

import numpy as np

from ontosim._core.arrays import Array, sort_unique
from ontosim.clustering.embedding import normalize_positions
from ontosim.clustering.field import field_clusters
from ontosim.clustering.hierarchy import build_linkage, cut_linkage
from ontosim.clustering.parameters import PARAMETERS

MAX_AXES = 1000
_MAX_CUT_FACTOR = 10
_DISTANCE_STEP = 2.0**-36


def to_distances(similarities: Array) -> Array:
    """Return 1 - `similarities`, symmetrized, and rescaled to [0, 1] if they exceed that range."""
    distances: Array = similarities + similarities.T
    low, high = min(distances.min(initial=0), 0), max(distances.max(initial=0), 2)
    np.subtract(high, distances, out=distances)
    distances /= high - low
    np.fill_diagonal(distances, 0)
    return distances


def score_cuts(distances: Array, merges: Array, cluster_counts: range) -> dict[int, float]:
    """Return the mean silhouette of the cut of `merges` at each of `cluster_counts`."""
    finest = cut_linkage(merges, max(cluster_counts, default=1))
    finest_sums, first_rows = sum_cluster_distances(distances, finest), np.unique(finest, return_index=True)[1]
    scores: dict[int, float] = {}
    for k in cluster_counts:
        labels = cut_linkage(merges, k)
        scores[k] = _compute_silhouettes(sum_cluster_distances(finest_sums, labels[first_rows]), labels)[0].mean()
    return scores


def estimate_theme_count(distances: Array, merges: Array, aspect_count: int) -> int:
    """Return the cluster count with the highest silhouette, up to about sqrt(2n)."""
    term_count = len(distances)
    is_short = term_count <= PARAMETERS.max_short_list_length
    max_k = min(term_count, aspect_count - 1 + math.ceil(math.sqrt(2 * term_count)))
    # Coarse cuts (the aspects, or the top branches of a long list) score highest but are uninformative.
    min_k = 2 if is_short and aspect_count == 1 else max(2, aspect_count, (max_k + aspect_count) // 2)
    scores = score_cuts(distances, merges, range(min_k, max_k + 1))
    best_k = max(scores, key=scores.__getitem__, default=None)
    threshold_k = term_count - int(np.count_nonzero(merges[:, 2] <= PARAMETERS.near_distance))
    if best_k is None or scores[best_k] < PARAMETERS.min_silhouette or term_count <= 2 * aspect_count:
        return threshold_k
    # The silhouette is undefined for one cluster, so it would split even a few near synonyms.
    return min(best_k, threshold_k) if is_short else best_k


def cut_without_outliers(distances: Array, merges: Array, aspects: Array, k: int) -> Array:
    """Cut deep enough for `k` clusters of substantial size, and attach each smaller cluster to the nearest of those.

    In a direct cut of average linkage, some of the `k` clusters contain only a few outliers.
    """
    min_size = PARAMETERS.outlier_fraction * len(distances) / k
    for cluster_count in range(k, min(len(distances), _MAX_CUT_FACTOR * k) + 1):
        labels = cut_linkage(merges, cluster_count)
        sizes, cluster_aspects = np.bincount(labels), aspects[np.unique(labels, return_index=True)[1]]
        order = np.argsort(-sizes, kind="stable")
        is_retained = sizes >= min_size
        is_retained[order[np.unique(cluster_aspects[order], return_index=True)[1]]] = True  # Each aspect's largest.
        if np.count_nonzero(is_retained) == k:
            retained = np.flatnonzero(is_retained)
            costs = compute_cluster_distances(distances, labels) + (cluster_aspects[:, None] != cluster_aspects)
            targets: Array = costs[:, retained].argmin(axis=1)
            targets[retained] = np.arange(k)
            return targets[labels]
    return cut_linkage(merges, k)


def refine_by_aspect(distances: Array, aspects: Array, labels: Array) -> Array:
    """Improve the silhouette within each aspect, which keeps its number of clusters. `labels` is modified."""
    for aspect in sort_unique(aspects):
        rows = np.flatnonzero(aspects == aspect)
        aspect_labels, initial_labels = np.unique(labels[rows], return_inverse=True)
        if 1 < len(aspect_labels) < len(rows):
            labels[rows] = aspect_labels[_select_refined_partition(distances[np.ix_(rows, rows)], initial_labels)]
    return labels


def compute_average_linkage(distances: Array, aspects: Array) -> Array:
    """Return a linkage matrix in which aspects merge last, by the nearest-neighbor chain algorithm (Muellner 2011).

    It equals SciPy's, whose import takes longer than clustering a few thousand items.
    """
    item_count = len(aspects)
    remaining = distances + (aspects[:, None] != aspects)
    np.fill_diagonal(remaining, np.inf)
    sizes, chain = np.ones(item_count), list[int]()
    pairs, heights = np.empty((item_count - 1, 2), dtype=np.int64), np.empty(item_count - 1)
    for step in range(item_count - 1):
        chain = chain or [int(np.argmax(sizes > 0))]
        while True:
            row = remaining[chain[-1]]
            nearest = int(row.argmin())
            if len(chain) > 1 and row[chain[-2]] <= row[nearest]:
                break
            chain.append(nearest)
        a, b = sorted((chain.pop(), chain.pop()))
        pairs[step], heights[step] = (a, b), remaining[a, b]
        remaining[b] = remaining[:, b] = (sizes[a] * remaining[a] + sizes[b] * remaining[b]) / (sizes[a] + sizes[b])
        remaining[:, a], sizes[a], sizes[b] = np.inf, 0, sizes[a] + sizes[b]
    order = np.argsort(heights, kind="stable")
    return build_linkage(pairs[order], heights[order])


def quantize_distances(distances: Array) -> None:
    """Quantize in place, so that sums are exact and independent of order and thread count."""
    distances /= _DISTANCE_STEP
    np.rint(distances, out=distances)
    distances *= _DISTANCE_STEP


def sum_cluster_distances(distances: Array, assignment: Array) -> Array:
    """Return the sum of the distances from each item (column) to the members of each cluster (row)."""
    sums: Array = (np.arange(assignment.max() + 1)[:, None] == assignment) @ distances
    return sums


def compute_cluster_distances(distances: Array, labels: Array) -> Array:
    """Return the mean distance between the members of each pair of clusters."""
    sizes = np.bincount(labels)
    means: Array = sum_cluster_distances(sum_cluster_distances(distances, labels).T, labels) / np.outer(sizes, sizes)
    return means


def compute_mean_silhouette(distances: Array, assignment: Array) -> float:
    return float(_compute_silhouettes(sum_cluster_distances(distances, assignment), assignment)[0].mean())


def _compute_silhouettes(sums: Array, assignment: Array) -> tuple[Array, Array]:
    """Return each item's silhouette width (0 for a singleton) and its nearest other cluster."""
    items, sizes = np.arange(len(assignment)), np.bincount(assignment)
    if len(sizes) == 1:
        return np.zeros(len(items)), assignment
    within = sums[assignment, items] / np.maximum(sizes - 1, 1)[assignment]
    means = sums / sizes[:, None]
    means[assignment, items] = np.inf
    nearest = means.argmin(axis=0)
    between = means[nearest, items]
    widths = (between - within) / np.maximum(np.maximum(between, within), _DISTANCE_STEP / len(items))
    return np.where(sizes[assignment] > 1, widths, 0), nearest


def _select_refined_partition(distances: Array, linkage_labels: Array) -> Array:
    """Refine the semantic field and average linkage partitions, and return the one that scores higher."""
    k, term_count = int(linkage_labels.max()) + 1, len(distances)
    # Squaring suppresses the baseline similarity that comes from the top of the hierarchy.
    positions = normalize_positions((1 - distances[:, :: math.ceil(term_count / MAX_AXES)]) ** 2)
    field_labels = field_clusters(positions, np.ones(term_count), k) - 1
    results = [
        _refine_partition(distances, labels) for labels in (field_labels, linkage_labels) if labels.max() + 1 == k
    ]
    return max(results, key=lambda result: compute_mean_silhouette(distances, result))


def _refine_partition(distances: Array, assignment: Array) -> Array:
    """Reassign items with negative silhouette widths while the mean silhouette increases."""
    sums = sum_cluster_distances(distances, assignment)
    widths, nearest = _compute_silhouettes(sums, assignment)
    while True:
        misassigned = np.argsort(widths, kind="stable")[: np.count_nonzero(widths < 0)]
        while len(misassigned):
            candidate = assignment.copy()
            candidate[misassigned] = nearest[misassigned]
            if np.bincount(candidate, minlength=len(sums)).all():
                clusters = np.arange(len(sums))[:, None]
                change = 1.0 * (clusters == candidate[misassigned]) - (clusters == assignment[misassigned])
                new_sums = sums + change @ distances[misassigned]
                new_widths, new_nearest = _compute_silhouettes(new_sums, candidate)
                if new_widths.sum() > widths.sum():
                    assignment, sums, widths, nearest = candidate, new_sums, new_widths, new_nearest
                    break
            misassigned = misassigned[: len(misassigned) // 2]
        else:
            return assignment
