"""TF-IDF, normalization and products of sparse vectors."""

import math
from collections.abc import Iterator
from functools import reduce

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, compute_indptr, decode_pairs, encode_pairs, find_run_starts
from ontosim._core.jit import kernel, prefetch
from ontosim._core.sorting import sort_range
from ontosim.engine.overlap import Overlap, Reduction
from ontosim.engine.parallel import map_blocks_parallel, split_range

_BLEND_BATCH_SIZE = 16384


def count_terms(rows: Array, indices: Array, row_count: int) -> CsrMatrix:
    """Count the occurrences of each (row, index) pair, as int32."""
    keys = np.sort(encode_pairs(rows, indices))
    run_starts = find_run_starts(keys)
    rows, indices = decode_pairs(keys[run_starts])
    counts = np.diff(run_starts, append=len(keys)).astype(np.int32)
    return CsrMatrix(compute_indptr(np.bincount(rows, minlength=row_count)), indices.astype(np.int32), counts)


def count_field_terms(fields: list[CsrMatrix]) -> CsrMatrix:
    """Count each row's indices in all `fields` with one sort. The result's `data` has one column per field."""
    shift = (len(fields) - 1).bit_length()
    keys = np.concatenate([encode_pairs(f.row_indices, f.indices) << shift | i for i, f in enumerate(fields)])
    keys.sort()
    pairs = keys >> shift
    run_starts = find_run_starts(pairs)
    cells = np.repeat(len(fields) * np.arange(len(run_starts)), np.diff(run_starts, append=len(keys)))
    cells += keys & (1 << shift) - 1
    counts = np.bincount(cells, minlength=len(fields) * len(run_starts)).astype(np.int32).reshape(-1, len(fields))
    pairs = pairs[run_starts]
    indptr = pairs.searchsorted(encode_pairs(np.arange(fields[0].row_count + 1), 0))
    return CsrMatrix(indptr, pairs.astype(np.int32), counts)


def compute_idf(rows: CsrMatrix, column_count: int = 0) -> Array:
    """Return the smoothed IDF of scikit-learn, which is positive even for a term in every row."""
    weights: Array = np.log((1 + rows.row_count) / (1 + np.bincount(rows.indices, minlength=column_count))) + 1
    return weights


def compute_tf_idf(counts: CsrMatrix, weights: Array | None = None) -> CsrMatrix:
    """Return unit-length rows of (1 + ln count) * weights. `weights` defaults to the IDF of `counts`."""
    weights = compute_idf(counts) if weights is None else weights
    return normalize_rows(counts.with_data(_dampen_counts(counts.data) * weights[counts.indices]))


def sum_tf_idf(counts: CsrMatrix, weights: Array) -> CsrMatrix:
    """Return the normalized sum of several fields' TF-IDF vectors. `counts.data` has one column per field."""
    entry_weights = weights.take(counts.indices)
    fields = (counts.with_data(_dampen_counts(field) * entry_weights) for field in counts.data.T)
    return normalize_rows(counts.with_data(reduce(np.add, map(_normalize_values, fields))))


def _dampen_counts(counts: Array) -> Array:
    """Return 1 + ln count, or 0 for a count of 0. Most counts are 1 and need no logarithm."""
    values = counts.astype(np.float64)
    positions = np.flatnonzero((values != 0) & (values != 1))
    values[positions] = 1 + np.log(values[positions])
    return values


def normalize_rows(rows: CsrMatrix) -> CsrMatrix:
    """Scale each row to unit L2 norm and drop explicit zeros. An all-zero row becomes empty."""
    if not rows.data.all():
        rows = rows.filter_entries(rows.data != 0)
    return rows.with_data(_normalize_values(rows.with_data(rows.data)))


def _normalize_values(rows: CsrMatrix) -> Array:
    values = np.empty(len(rows.data))
    _divide_by_norms(rows.indptr, rows.data, values, steps=2 * len(values) + rows.row_count)
    return values


@kernel
def _divide_by_norms(indptr: Array, values: Array, out: Array) -> None:
    for row in range(len(indptr) - 1):
        source, target, square_sum = values[indptr[row] : indptr[row + 1]], out[indptr[row] : indptr[row + 1]], 0.0
        for i in range(len(source)):
            square_sum += source[i] * source[i]
        norm = math.sqrt(square_sum) if square_sum else 1.0
        for i in range(len(source)):
            target[i] = source[i] / norm


def multiply_sparse(weights: CsrMatrix, vectors: CsrMatrix) -> CsrMatrix:
    """Return the sparse matrix product `weights @ vectors`."""
    selected = vectors.take(weights.indices)
    rows, factors = (np.repeat(column, selected.row_lengths) for column in (weights.row_indices, weights.data))
    return CsrMatrix.from_pairs(rows, selected.indices, weights.row_count, factors * selected.data)


def compute_paired_dots(rows: CsrMatrix, first: Array, second: Array) -> Array:
    """Return the dot product of rows `first[i]` and `second[i]` for each i."""
    return Overlap(Reduction.DOT, rows).score_pairs(first, second)


def blend_rows(weights: CsrMatrix, vectors: CsrMatrix, min_value: float = 0) -> CsrMatrix:
    """Return `weights @ vectors` with unit-length rows. All values must be positive.

    Entries below `min_value` are dropped and the row is normalized again, unless that would empty it.
    """
    return CsrMatrix.stack_rows([rows for rows, _ in _iter_blends(weights, vectors, min_value, True)])


def compute_pooling_weights(members: CsrMatrix, vectors: CsrMatrix) -> CsrMatrix:
    """Weight each row of `members` equally, so that the sum of the `vectors` that it indexes has unit length."""
    members = members.with_data(np.ones(len(members.indices)))
    norms = np.concatenate([norms for _, norms in _iter_blends(members, vectors, 0, False)])
    return members.with_data(np.repeat(1 / np.where(norms > 0, norms, 1), members.row_lengths))


def _iter_blends(
    weights: CsrMatrix, vectors: CsrMatrix, min_value: float, writes_rows: bool
) -> Iterator[tuple[CsrMatrix, Array]]:
    """Yield the blended rows in batches, with their norms before normalization."""
    lengths, width = vectors.row_lengths, int(vectors.indices.max(initial=0)) + 1

    def blend_batch(rows: slice) -> tuple[CsrMatrix, Array]:
        batch = weights.slice_rows(rows)
        capacity = int(lengths[batch.indices].sum())
        out = CsrMatrix(np.zeros_like(batch.indptr), np.empty(capacity + 1, np.int32), np.empty(capacity + 1))
        norms = np.zeros(batch.row_count)
        _blend(batch, vectors, float(min_value), writes_rows, np.zeros(width), norms, out, steps=8 * capacity)
        return CsrMatrix(out.indptr, out.indices[: out.indptr[-1]].copy(), out.data[: out.indptr[-1]].copy()), norms

    batches = split_range(weights.row_count, _BLEND_BATCH_SIZE) or [slice(0, 0)]
    return map_blocks_parallel(blend_batch, batches, "Blending vectors")


@kernel
def _blend(
    weights: CsrMatrix,
    vectors: CsrMatrix,
    min_value: float,
    writes_rows: bool,
    sums: Array,
    norms: Array,
    out: CsrMatrix,
) -> None:
    """Gustavson's sparse product, with the dense accumulator `sums`, fused with normalization and pruning."""
    for row in range(len(norms)):
        start = end = out.indptr[row]
        for i in range(weights.indptr[row], weights.indptr[row + 1]):
            if i + 8 < len(weights.indices):  # The rows to add are scattered, so memory latency dominates.
                prefetch(vectors.indptr, weights.indices[i + 8])
                ahead = weights.indices[i + 4]
                for j in range(vectors.indptr[ahead], vectors.indptr[ahead + 1] + 7, 8):
                    prefetch(vectors.indices, j)
                    prefetch(vectors.data, j)
            source = weights.indices[i]
            for j in range(vectors.indptr[source], vectors.indptr[source + 1]):
                out.indices[end] = column = vectors.indices[j]
                end += sums[column] == 0
                sums[column] += weights.data[i] * vectors.data[j]
        square_sum = peak = 0.0
        for i in range(start, end):
            square_sum += sums[out.indices[i]] * sums[out.indices[i]]
            peak = max(peak, sums[out.indices[i]])
        norms[row] = math.sqrt(square_sum)
        cutoff = (min_value - 5e-11) * norms[row]  # Rounding must not drop an entry that equals `min_value`.
        cutoff = (cutoff if peak >= cutoff else 0.0) if writes_rows else math.inf
        stop, square_sum = start, 0.0
        for i in range(start, end):
            column = out.indices[i]
            if sums[column] >= cutoff:
                out.indices[stop] = column
                square_sum += sums[column] * sums[column]
                stop += 1
            else:
                sums[column] = 0.0
        sort_range(out.indices, start, stop)
        for i in range(start, stop):
            out.data[i] = sums[out.indices[i]] / math.sqrt(square_sum)
            sums[out.indices[i]] = 0.0
        out.indptr[row + 1] = stop
