"""The tie rule, and top-k selection in NumPy: highest score first, then lowest index."""

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, invert_permutation

# Scores equal to ten decimals are tied, so that float summation order cannot change a rank.
SCORE_DECIMALS = 10
SCORE_SCALE = 10.0**SCORE_DECIMALS
TIE_TOLERANCE = 2 / SCORE_SCALE  # Tied scores differ by less than this.

_SEGMENTS_PER_RANK = 6


def quantize_scores(scores: Array) -> Array:
    """Return whole numbers that are equal exactly where the scores are tied."""
    quantized: Array = np.floor(scores * SCORE_SCALE + 0.5)
    return quantized


def select_top_k(scores: Array, k: int) -> Array:
    """Return the indices of the `k` highest scores of a 1-D array, in rank order."""
    cutoff = np.partition(scores, -k)[-k] if 0 < k < len(scores) else -np.inf
    candidates = np.flatnonzero(scores >= cutoff - TIE_TOLERANCE)
    return candidates[np.argsort(-quantize_scores(scores[candidates]), kind="stable")[:k]]


def keep_top_k_per_row(matrix: CsrMatrix, k: int) -> CsrMatrix:
    """Keep the `k` highest entries of each row, in their original order."""
    # A row's k-th value is at least the k-th of its segment maxima, so few entries need sorting.
    lengths, cutoffs, segment_count = matrix.row_lengths, np.full(matrix.row_count, -np.inf), _SEGMENTS_PER_RANK * k
    rows = np.flatnonzero(lengths)
    starts = matrix.indptr[rows, None] + lengths[rows, None] * np.arange(segment_count) // segment_count
    maxima = np.maximum.reduceat(matrix.data, starts.ravel()).reshape(-1, segment_count)
    cutoffs[rows] = np.where(lengths[rows] >= segment_count, np.sort(maxima)[:, -k], -np.inf)
    matrix = matrix.filter_entries(matrix.data >= np.repeat(cutoffs - TIE_TOLERANCE, lengths))
    order = np.lexsort((matrix.indices, -quantize_scores(matrix.data), matrix.row_indices))
    return matrix.filter_entries(invert_permutation(order) - matrix.indptr[matrix.row_indices] < k)
