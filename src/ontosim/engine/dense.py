"""Cosine similarity of dense vectors with BLAS, bit-identical for any block size and thread count.

Vectors are quantized to integers with a norm below 2^12. Every partial sum of a dot product is then an
integer
below 2^24, which is exact in float32, so the summation order does not matter.
"""

import numpy as np

from ontosim._core.arrays import Array
from ontosim.engine.parallel import run_blocks_parallel, split_range, split_row_blocks
from ontosim.engine.scorer import BlockScorer, Scorer

QUANTIZED_NORM = 4000
MAX_DIMENSIONS = 16384  # Rounding adds at most sqrt(dimensions) / 2 to the norm.

# Enough rows for BLAS to amortize reading the columns.
_BLOCK_ROWS = 128
_MAX_BLOCK_CELLS = 1 << 23


def quantize_vectors(vectors: Array) -> Array:
    """Scale each row to `QUANTIZED_NORM` and round it. This changes a cosine by about 0.0001."""
    quantized = np.empty(vectors.shape, dtype=np.int16)

    def fill_block(rows: slice) -> None:
        quantized[rows] = np.rint(vectors[rows] * (QUANTIZED_NORM * _compute_inverse_norms(vectors[rows]))[:, None])

    run_blocks_parallel(fill_block, split_row_blocks(*vectors.shape), "Scaling")
    return quantized


def _compute_inverse_norms(vectors: Array) -> Array:
    """Return 1 / norm for each row, or 0 for a zero row."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    inverses: Array = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    return inverses


class Cosine(Scorer):
    """Cosine of `quantize_vectors` rows, clipped at 0. Indices with equal `identity` score 1."""

    def __init__(self, vectors: Array, identity: Array) -> None:
        self._vectors = vectors
        self._identity = identity

    def score_pairs(self, subjects: Array, objects: Array) -> Array:
        scores = np.empty(len(subjects))
        for block in split_row_blocks(len(subjects), self._vectors.shape[1]):
            (a, inverse_norms_a), (b, inverse_norms_b) = (
                self._get_vectors(subjects[block]),
                self._get_vectors(objects[block]),
            )
            scores[block] = np.einsum("ij,ij->i", a, b) * (inverse_norms_a * inverse_norms_b)
        return self._finalize_scores(scores, subjects, objects)

    def make_block_scorer(self, rows: Array, columns: Array) -> BlockScorer:
        b, inverse_norms_b = self._get_vectors(columns)

        def score_block(block: slice) -> Array:
            a, inverse_norms_a = self._get_vectors(rows[block])
            scores = np.outer(inverse_norms_a, inverse_norms_b)
            scores *= a @ b.T
            return self._finalize_scores(scores, rows[block, None], columns)

        return score_block

    def split_rows(self, row_count: int, column_count: int) -> list[slice]:
        return split_range(row_count, min(_BLOCK_ROWS, _MAX_BLOCK_CELLS // max(1, column_count)))

    def _get_vectors(self, indices: Array) -> tuple[Array, Array]:
        """Return the vectors as float32, and their inverse norms."""
        vectors = self._vectors[indices].astype(np.float32)
        squared_norms = np.einsum("ij,ij->i", vectors, vectors).astype(np.float64)
        return vectors, 1 / np.sqrt(np.maximum(squared_norms, 1))

    def _finalize_scores(self, scores: Array, subjects: Array, objects: Array) -> Array:
        np.clip(scores, 0, 1, out=scores)
        scores += 0.0  # Normalize -0.0, whose sign would differ between pairs and blocks.
        np.copyto(scores, 1.0, where=self._identity[subjects] == self._identity[objects])
        return scores
