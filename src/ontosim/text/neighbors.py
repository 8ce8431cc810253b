"""Character trigrams, and exact top-k search among sparse vectors."""

import math

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, compute_indptr, concatenate_ranges
from ontosim._core.jit import kernel, kernel_helper
from ontosim._core.top_k import SCORE_SCALE, TIE_TOLERANCE
from ontosim.engine.parallel import run_blocks_parallel, split_range

_ROW_BATCH_SIZE = 512
_UNSIGNED_MASK = (1 << 31) - 1  # Masking an index lets the compiler omit the test for a negative one.


def index_trigrams(vocabulary: list[str]) -> CsrMatrix:
    """Return the trigram ids of each space-padded term, in order and with repeats. Ids are dense, from 0."""
    text = "".join([f" {term} " for term in vocabulary])
    lengths = np.array(list(map(len, vocabulary)), dtype=np.int64)
    code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32).astype(np.int64)
    positions = concatenate_ranges(compute_indptr(lengths + 2)[:-1], lengths)
    trigrams = code_points[positions] << 42 | code_points[positions + 1] << 21 | code_points[positions + 2]
    return CsrMatrix(compute_indptr(lengths), np.unique(trigrams, return_inverse=True)[1])


def find_nearest_rows(queries: CsrMatrix, rows: CsrMatrix, k: int) -> CsrMatrix:
    """Return the `k` rows with the largest positive dot product with each query, best first. Ties go to lower rows."""
    queries, rows = (matrix._replace(indices=matrix.indices.astype(np.int32, copy=False)) for matrix in (queries, rows))
    postings = rows.transpose(int(max(queries.indices.max(initial=0), rows.indices.max(initial=0))) + 1)
    steps = postings.row_lengths[queries.indices].sum()
    k = max(1, min(k, rows.row_count))
    best_rows, best_scores = np.full((queries.row_count, k), -1, np.int32), np.zeros((queries.row_count, k))

    def search_block(block: slice) -> None:
        outputs = np.zeros(rows.row_count), best_rows[block], best_scores[block]
        _search_postings(queries.slice_rows(block), postings, *outputs, steps=steps)

    run_blocks_parallel(search_block, split_range(queries.row_count, _ROW_BATCH_SIZE), "Finding candidates")
    is_found = best_rows >= 0
    return CsrMatrix(compute_indptr(is_found.sum(axis=1)), best_rows[is_found], best_scores[is_found])


@kernel
def _search_postings(
    queries: CsrMatrix, postings: CsrMatrix, sums: Array, best_rows: Array, best_scores: Array
) -> None:
    k = best_rows.shape[1]
    for query in range(len(queries.indptr) - 1):
        for entry in range(queries.indptr[query], queries.indptr[query + 1]):
            start, stop = postings.indptr[queries.indices[entry]], postings.indptr[queries.indices[entry] + 1]
            rows, values, weight = postings.indices[start:stop], postings.data[start:stop], queries.data[entry]
            for i in range(stop - start):
                sums[rows[i] & _UNSIGNED_MASK] += weight * values[i]
        # Visit the same postings again, to collect and clear the sums.
        cutoff = 0.0
        for entry in range(queries.indptr[query], queries.indptr[query + 1]):
            start, stop = postings.indptr[queries.indices[entry]], postings.indptr[queries.indices[entry] + 1]
            for row in postings.indices[start:stop]:
                score, sums[row & _UNSIGNED_MASK] = sums[row & _UNSIGNED_MASK], 0.0
                if score > cutoff:
                    _insert_ranked(best_rows, best_scores, query, row, score)
                    cutoff = max(0.0, best_scores[query, k - 1] - TIE_TOLERANCE)


@kernel_helper
def _insert_ranked(best_rows: Array, best_scores: Array, query: int, row: int, score: float) -> None:
    key, k = math.floor(score * SCORE_SCALE + 0.5), best_rows.shape[1]
    for position in range(k - 1, -1, -1):
        other_row, other_score = best_rows[query, position], best_scores[query, position]
        other_key = math.floor(other_score * SCORE_SCALE + 0.5)
        if other_row >= 0 and (key < other_key or (key == other_key and row > other_row)):
            break
        best_rows[query, position], best_scores[query, position] = row, score
        if position + 1 < k:
            best_rows[query, position + 1], best_scores[query, position + 1] = other_row, other_score
