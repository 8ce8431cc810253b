"""The embedding of concepts: axes (the paper's representatives), masses and positions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim.clustering.parameters import PARAMETERS
from ontosim.engine.parallel import map_blocks_parallel, split_row_blocks
from ontosim.ontology.taxonomy import Taxonomy

# The cost of the field is quadratic in this limit, and independent of the concept count.
MAX_POSITIONS = 2000
# Dot products of unit vectors quantized to this grid are exact in float32, so ties are portable.
_QUANTIZATION_STEPS = 2048


class UniquePositions(NamedTuple):
    positions: Array
    """One row per unique position."""
    position_indices: Array
    masses: Array
    counts: Array


def select_axes_by_mass(taxonomy: Taxonomy, candidates: Array, masses: Array, fractions: Array, count: int) -> Array:
    """Select the children of dominant branches first, then by depth-discounted mass. `fractions` are branch sizes."""
    depth, parents = taxonomy.depth[: len(taxonomy)], taxonomy.component_parents
    weights = masses * PARAMETERS.depth_discount**depth
    is_dominant = (fractions >= PARAMETERS.dominant_branch_fraction) | (depth == 0)
    has_only_dominant_parents = np.bincount(parents.row_indices, ~is_dominant[parents.indices], len(taxonomy)) == 0
    is_top_branch = has_only_dominant_parents & ~is_dominant & (fractions >= PARAMETERS.min_top_branch_fraction)
    return select_axes(taxonomy, candidates, weights + is_top_branch * weights.max(), count)


def select_axes(taxonomy: Taxonomy, candidates: Array, weights: Array, count: int) -> Array:
    """Select the `count` candidates of greatest weight, at most one per equivalence class."""
    candidates = candidates[np.sort(np.unique(taxonomy.component_index[candidates], return_index=True)[1])]
    return candidates[np.argsort(-weights[candidates], kind="stable")[: max(0, count)]]


def compute_concept_masses(taxonomy: Taxonomy) -> Array:
    """Compute PageRank from children to parents, exactly, in one bottom-up pass over the nodes."""
    node_count, damping = len(taxonomy), PARAMETERS.damping
    mass = np.full(node_count, 1 - damping)
    by_depth = CsrMatrix.from_pairs(taxonomy.depth[:node_count], np.arange(node_count), int(taxonomy.depth.max()) + 1)
    for depth in range(by_depth.row_count - 1, 0, -1):
        level = by_depth.get_row(depth)
        parents = taxonomy.component_parents.take(level)
        row_indices = parents.row_indices
        np.add.at(mass, parents.indices, damping * mass[level[row_indices]] / parents.row_lengths[row_indices])
    result: Array = mass[taxonomy.component_index]
    return result


def compute_discounted_depth(taxonomy: Taxonomy, fractions: Array) -> Array:
    """Scale each node's depth by min(1, -ln(fraction of the concepts in its branch)).

    Undiscounted, a dominant branch such as Phenotypic abnormality makes all its subbranches similar, and
    the smaller ones merge.
    """
    depth = taxonomy.depth.astype(np.float64)
    depth[: len(fractions)] *= -np.log(np.maximum(fractions, 1 / np.e))
    return depth


def normalize_positions(scores: Array) -> Array:
    """Scale rows to unit length and quantize them. Descendants of an axis then share one position."""
    norms = np.sqrt(np.einsum("ij,ij->i", scores, scores))
    scores *= (_QUANTIZATION_STEPS / np.where(norms > 0, norms, 1))[:, None]
    return np.rint(scores, out=scores).astype(np.float32) / np.float32(_QUANTIZATION_STEPS)


def deduplicate_positions(
    make_block_reader: Callable[[Array], Callable[[slice], Array]], masses: Array, axis_count: int
) -> UniquePositions:
    """Sum the masses of equal positions, retain the top `MAX_POSITIONS`, and snap the rest to those.

    Positions are computed in blocks and compared by a 64-bit hash, so they are never all in memory.
    """

    def map_blocks(rows: Array, reduce: Callable[[Array], Array], width: int) -> Array:
        read_block = make_block_reader(rows)
        blocks = split_row_blocks(len(rows), width)
        return np.concatenate(list(map_blocks_parallel(lambda block: reduce(read_block(block)), blocks, "Embedding")))

    multipliers = 2 * np.random.default_rng(0).integers(0, 1 << 63, axis_count, dtype=np.uint64) + 1
    hashes = map_blocks(np.arange(len(masses)), lambda block: _hash_rows(block, multipliers), axis_count)
    _, first_rows, position_indices = np.unique(hashes, return_index=True, return_inverse=True)
    order = np.lexsort((first_rows, -np.bincount(position_indices, masses).round(9)))
    retained, dropped = order[:MAX_POSITIONS], order[MAX_POSITIONS:]
    positions = map_blocks(first_rows[retained], np.asarray, axis_count)
    new_indices = np.empty(len(first_rows), dtype=np.int64)
    new_indices[retained] = np.arange(len(retained))
    if len(dropped):
        find_nearest = lambda block: compute_squared_distances(block, positions).argmin(axis=1)  # noqa: E731
        new_indices[dropped] = map_blocks(first_rows[dropped], find_nearest, max(axis_count, MAX_POSITIONS // 4))
    position_indices = new_indices[position_indices]
    counts = np.bincount(position_indices)
    return UniquePositions(positions, position_indices, np.bincount(position_indices, masses), counts)


def compute_squared_distances(a: Array, b: Array) -> Array:
    squared_distances: Array = (-2 * a) @ b.T
    squared_distances += np.einsum("ij,ij->i", a, a)[:, None]
    squared_distances += np.einsum("ij,ij->i", b, b)
    np.maximum(squared_distances, 0, out=squared_distances)
    return squared_distances


def _hash_rows(positions: Array, multipliers: Array) -> Array:
    # Adding 0 converts -0.0 to 0.0.
    words: Array = (positions + 0).view(np.uint32 if positions.itemsize == 4 else np.uint64)
    if positions.itemsize == 8:
        words = words ^ (words >> np.uint64(32))  # Round numbers differ only in their high bits.
    hashes: Array = np.einsum("ij,j->i", words, multipliers)
    return hashes
