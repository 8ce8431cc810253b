"""Fitting the semantic field to weighted positions, in its working form and as published."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ontosim._core.arrays import Array
from ontosim._core.validation import check_positive_int
from ontosim.clustering import density, hierarchy
from ontosim.clustering.embedding import UniquePositions, compute_squared_distances, deduplicate_positions
from ontosim.clustering.parameters import PARAMETERS
from ontosim.errors import OptionError


class Field(NamedTuple):
    sigma: float
    mode_indices: Array  # The mode of each position, or -1 for noise.
    merges: Array
    k: int  # The requested or estimated cluster count, at most the mode count.
    mode_distances: Array | None = None  # From each position to its mode. Only mean shift sets them.

    def assign_clusters(self, position_indices: Array, k: int) -> Array:
        labels = np.append(hierarchy.cut_linkage(self.merges, k), -1)
        return hierarchy.reindex_by_size(labels[self.mode_indices[position_indices]])


def field_clusters(positions: Array, masses: Array, k: int | None = None) -> Array:
    """Return the cluster of each row of `positions`, from 1 by descending size. Equal rows share one."""
    positions, masses = np.asarray(positions, dtype=np.float64), np.asarray(masses, dtype=np.float64)
    if k is not None:
        check_positive_int("k", k)
    if positions.ndim != 2 or masses.shape != positions.shape[:1]:
        raise OptionError("positions must be a 2-D array, and masses must have one value per row.")
    if not (np.isfinite(positions).all() and np.isfinite(masses).all() and (masses > 0).all()):
        raise OptionError("positions must be finite, and masses must be finite and positive.")
    if not len(masses):
        return np.empty(0, dtype=np.int64)
    with threadpool_limits(1, "blas"):
        points = deduplicate_positions(lambda rows: positions[rows].round(9).__getitem__, masses, positions.shape[1])
        field = fit_working_field(points, k)
    return field.assign_clusters(points.position_indices, field.k)


def fit_working_field(points: UniquePositions, k: int | None, sigma: float | None = None, min_size: float = 0) -> Field:
    """Without `sigma`, reduce the bandwidth until there are enough modes for `k` clusters."""
    positions, position_indices, masses, counts = points
    squared_distances = _compute_distance_matrix(positions)
    if not squared_distances.any():
        return Field(sigma or 1.0, np.zeros(len(positions), dtype=np.int64), np.empty((0, 4)), 1)
    target_k = k or _compute_target_k(len(position_indices))
    neighbors = density.find_nearest_neighbors(squared_distances)
    edges = density.build_neighbor_graph(squared_distances, neighbors)
    initial_sigma = sigma or density.estimate_sigma(squared_distances, neighbors)
    max_reductions = 0 if sigma else PARAMETERS.max_sigma_reductions
    min_mode_count = min(PARAMETERS.modes_per_cluster * target_k, len(positions))
    for reduction_count in range(max_reductions + 1):
        bandwidth = initial_sigma / math.sqrt(2) ** reduction_count
        log_potentials = np.log(density.compute_potential(squared_distances, masses, bandwidth))
        modes = density.run_graph_ascent(squared_distances, edges, log_potentials, bandwidth)
        if reduction_count < max_reductions and modes.max() + 1 < min_mode_count:
            continue
        saddles = hierarchy.find_saddles(squared_distances, edges, modes, masses, counts, bandwidth)
        # A mode on the slope of a much larger mass has zero persistence, and is not counted.
        if np.count_nonzero(saddles.persistence) + 1 >= min(target_k, len(positions)):
            break
    merges = hierarchy.merge_by_persistence(saddles, min_size)
    k = min(k, len(merges) + 1) if k else hierarchy.get_candidate_cluster_counts(merges, target_k)[0]
    return Field(bandwidth, modes, merges, k)


def fit_published_field(points: UniquePositions, k: int | None, sigma: float | None, noise: float) -> Field:
    """Without `k`, each mode is a cluster. Modes with a potential below `noise` are unassigned."""
    positions, _, masses, counts = points
    squared_distances = _compute_distance_matrix(positions)
    if sigma is None:
        sigma = density.find_min_entropy_sigma(squared_distances, masses, counts) if squared_distances.any() else 1.0
    modes, mode_positions = density.run_mean_shift(positions, masses, sigma)
    mode_distances = np.linalg.norm(positions - mode_positions[modes], axis=1).round(9)
    potentials = density.compute_potential(compute_squared_distances(mode_positions, positions), masses, sigma)
    order = np.argsort(-potentials, kind="stable")[: np.count_nonzero(potentials >= noise)]
    if not len(order):
        raise OptionError(f"noise={noise:g} leaves no cluster. The maximum potential is {potentials.max():.4g}.")
    new_indices = np.full(len(potentials), -1)
    new_indices[order] = np.arange(len(order))
    modes = new_indices[modes]

    rows = np.flatnonzero(modes >= 0)
    squared_distances = squared_distances[np.ix_(rows, rows)]
    edges = density.build_neighbor_graph(squared_distances, density.find_nearest_neighbors(squared_distances))
    saddles = hierarchy.find_saddles(squared_distances, edges, modes[rows], masses[rows], counts[rows], sigma)
    return Field(
        sigma, modes, hierarchy.merge_by_saddle_level(saddles), min(k or len(order), len(order)), mode_distances
    )


def minimize_mixed_clusters(field: Field, position_indices: Array, compute_fraction: Callable[[Array], float]) -> Field:
    """Increase k until the fraction of concepts in mixed clusters is near its minimum."""
    candidates = hierarchy.get_candidate_cluster_counts(field.merges, _compute_target_k(len(position_indices)))
    fractions = np.array([compute_fraction(field.assign_clusters(position_indices, k)) for k in candidates])
    is_near_minimum = fractions <= fractions.min() + PARAMETERS.mixed_fraction_tolerance
    return field._replace(k=candidates[int(is_near_minimum.argmax())])


def compute_default_min_size(concept_count: int, k: int | None) -> int:
    """Return a fraction of the mean cluster size. With an explicit `k`, exclude only singletons."""
    size = round(PARAMETERS.min_cluster_fraction * concept_count / _compute_target_k(concept_count))
    return 2 if k else max(PARAMETERS.min_cluster_size, size)


def _compute_target_k(concept_count: int) -> int:
    return min(PARAMETERS.max_target_k, max(2, round(math.sqrt(concept_count))))


def _compute_distance_matrix(positions: Array) -> Array:
    squared_distances = compute_squared_distances(positions, positions)
    np.fill_diagonal(squared_distances, 0)
    return squared_distances
