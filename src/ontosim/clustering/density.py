"""The potential (a Gaussian kernel density, truncated at three standard deviations) and its modes."""

import math

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, find_run_starts, invert_permutation
from ontosim.clustering.embedding import compute_squared_distances
from ontosim.clustering.parameters import PARAMETERS
from ontosim.engine.parallel import split_row_blocks

SQUARED_CUTOFF = 4.5  # In units of sigma squared.
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2
_SIGMA_TOLERANCE = 1e-3
_CONVERGENCE_TOLERANCE = 1e-4  # Both in units of sigma.
_MODE_MERGE_DISTANCE = 0.1
_MAX_ITERATIONS = 1000


def _evaluate_kernel(squared_distances: Array, sigma: float) -> Array:
    scaled = squared_distances / -(sigma**2)
    weights: Array = np.exp(np.maximum(scaled, -SQUARED_CUTOFF))
    weights *= scaled >= -SQUARED_CUTOFF
    return weights


def compute_potential(squared_distances: Array, masses: Array, sigma: float) -> Array:
    """Each row of `squared_distances` holds one point's distances to the sources."""
    masses = masses.astype(squared_distances.dtype)
    blocks = (squared_distances[rows] for rows in split_row_blocks(*squared_distances.shape))
    return np.concatenate([_evaluate_kernel(block, sigma) @ masses for block in blocks], dtype=np.float64)


def find_nearest_neighbors(squared_distances: Array) -> Array:
    """Return each position's nearest neighbors, including itself. Ties go to the lower index."""
    n = len(squared_distances)
    count = min(PARAMETERS.neighbor_count + 1, n)
    shift = n.bit_length()

    def search_block(block: slice) -> Array:
        # Non-negative floats sort as their bit patterns, so the distance and the index fit in one key.
        keys = squared_distances[block].astype(np.float32).view(np.int32).astype(np.int64) << shift | np.arange(n)
        keys.partition(count - 1, axis=1)
        return np.sort(keys[:, :count], axis=1) & (1 << shift) - 1

    return np.concatenate([search_block(block) for block in split_row_blocks(n, n)])


def build_neighbor_graph(squared_distances: Array, neighbors: Array) -> CsrMatrix:
    """Return the symmetric union of the neighbor edges and a minimum spanning tree."""
    n = len(squared_distances)
    sources = np.concatenate([np.repeat(np.arange(n), neighbors.shape[1]), np.arange(n)])
    targets = np.concatenate([neighbors.ravel(), _compute_spanning_tree(squared_distances)])
    edges = CsrMatrix.from_pairs(np.concatenate([sources, targets]), np.concatenate([targets, sources]), n)
    return edges.filter_entries(edges.row_indices != edges.indices)


def _compute_spanning_tree(squared_distances: Array) -> Array:
    """Return each position's parent in the minimum spanning tree, by Prim's algorithm."""
    n = len(squared_distances)
    parents = np.zeros(n, dtype=np.int64)
    min_distances = np.full(n, np.inf, dtype=squared_distances.dtype)
    is_outside = np.ones(n, dtype=bool)
    current = 0
    for _ in range(n - 1):
        is_outside[current], min_distances[current] = False, np.inf
        closer = np.flatnonzero((squared_distances[current] < min_distances) & is_outside)
        min_distances[closer], parents[closer] = squared_distances[current, closer], current
        current = int(min_distances.argmin())
    return parents


def compute_entropy(squared_distances: Array, masses: Array, counts: Array, sigma: float) -> float:
    """Return the entropy of the potential over all concepts; `counts` is their number at each position."""
    potentials = compute_potential(squared_distances, masses, sigma)
    probabilities = potentials / (counts @ potentials)
    return float(-counts @ (probabilities * np.log(probabilities)))


def compute_sigma_bounds(squared_distances: Array) -> tuple[float, float]:
    """Return the sigmas whose cutoffs are the minimum and the maximum distance."""
    low, high = squared_distances[squared_distances > 0].min(), squared_distances.max()
    return math.sqrt(low / SQUARED_CUTOFF), math.sqrt(high / SQUARED_CUTOFF)


def find_min_entropy_sigma(squared_distances: Array, masses: Array, counts: Array) -> float:
    """Minimize the entropy by golden-section search."""
    low, high = compute_sigma_bounds(squared_distances)

    def evaluate_at(fraction: float) -> tuple[float, float]:
        sigma = low + fraction * (high - low)
        return compute_entropy(squared_distances, masses, counts, sigma), sigma

    left, right = evaluate_at(1 - _GOLDEN_RATIO), evaluate_at(_GOLDEN_RATIO)
    while high - low > _SIGMA_TOLERANCE:
        if left <= right:
            high, right = right[1], left
            left = evaluate_at(1 - _GOLDEN_RATIO)
        else:
            low, left = left[1], right
            right = evaluate_at(_GOLDEN_RATIO)
    return min(left, right)[1]


def estimate_sigma(squared_distances: Array, neighbors: Array) -> float:
    """Return a fraction of the median distance to the farthest of each position's `neighbors`."""
    farthest = np.take_along_axis(squared_distances, neighbors, axis=1).max(axis=1)
    return PARAMETERS.sigma_fraction * math.sqrt(np.median(farthest[farthest > 0]))


def run_graph_ascent(squared_distances: Array, edges: CsrMatrix, log_potentials: Array, sigma: float) -> Array:
    """Return each position's mode index, by steepest ascent along the edges within the kernel cutoff."""
    rank = invert_permutation(np.argsort(-log_potentials, kind="stable"))
    squared_lengths = squared_distances[edges.row_indices, edges.indices]
    is_uphill = (rank[edges.indices] < rank[edges.row_indices]) & (squared_lengths <= SQUARED_CUTOFF * sigma**2)
    sources, targets = edges.row_indices[is_uphill], edges.indices[is_uphill]
    lengths = np.sqrt(np.maximum(squared_lengths[is_uphill], 1e-30))
    order = np.lexsort(((log_potentials[sources] - log_potentials[targets]) / lengths, sources))
    steepest = order[find_run_starts(sources[order])]
    pointers = np.arange(len(log_potentials))
    pointers[sources[steepest]] = targets[steepest]
    while not np.array_equal(next_pointers := pointers[pointers], pointers):
        pointers = next_pointers
    return np.unique(pointers, return_inverse=True)[1]


def run_mean_shift(positions: Array, masses: Array, sigma: float) -> tuple[Array, Array]:
    """Return each position's mode index and the coordinates of the modes."""
    points = positions.copy()
    for block in split_row_blocks(len(positions), len(positions)):
        active = np.arange(block.start, block.stop)
        for _ in range(_MAX_ITERATIONS):
            weights = _evaluate_kernel(compute_squared_distances(points[active], positions), sigma) * masses
            shifted = weights @ positions / weights.sum(axis=1, keepdims=True)
            step_sizes = np.linalg.norm(shifted - points[active], axis=1)
            points[active] = shifted
            if not len(active := active[step_sizes >= _CONVERGENCE_TOLERANCE * sigma]):
                break
    is_near = compute_squared_distances(points, points) <= (_MODE_MERGE_DISTANCE * sigma) ** 2
    np.fill_diagonal(is_near, True)
    first_rows, mode_indices = np.unique(is_near.argmax(axis=1), return_inverse=True)
    return mode_indices, points[first_rows]
