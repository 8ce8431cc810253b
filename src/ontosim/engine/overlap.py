"""Scores reduced over the features that two sparse rows share: common ancestors, paths and dot products."""

from enum import IntEnum

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, compute_indptr
from ontosim._core.jit import kernel
from ontosim._core.threads import get_thread_count, map_on_threads
from ontosim.engine.parallel import split_range
from ontosim.engine.scorer import BlockScorer, Scorer

_MIN, _SUM, _DOT = range(3)
# Each thread that builds an inverted index needs arrays over all features.
_MIN_THREAD_ENTRIES, _MAX_INDEX_THREADS = 1 << 21, 4


class Reduction(IntEnum):
    """How to reduce the values x and y that two rows have at each shared feature."""

    MIN = _MIN  # min(x + y)
    SUM = _SUM  # sum(x + y)
    DOT = _DOT  # sum(x * y)


class Overlap(Scorer):
    """Reduces over shared features. Disjoint rows score `initial`, and `objects` defaults to `subjects`."""

    def __init__(
        self, reduction: Reduction, subjects: CsrMatrix, objects: CsrMatrix | None = None, initial: float = 0
    ) -> None:
        self._reduction = int(reduction)
        self._subjects = subjects
        self._objects = subjects if objects is None else objects
        self._initial = float(initial)
        self._feature_count = 1 + max(self._subjects.indices.max(initial=0), self._objects.indices.max(initial=0))

    def score_pairs(self, subjects: Array, objects: Array) -> Array:
        scores = np.full(len(subjects), self._initial)
        mean_length = len(self._subjects.indices) / max(1, self._subjects.row_count)
        steps = 6 * (1 + mean_length) * len(subjects)
        rows = _view_as_unsigned(self._subjects), _view_as_unsigned(self._objects)
        scratch = np.zeros(self._feature_count, dtype=np.int32), np.zeros(self._feature_count)
        _reduce_pairs(self._reduction, *rows, subjects, objects, *scratch, scores, steps=steps)
        return scores

    def make_block_scorer(self, rows: Array, columns: Array) -> BlockScorer:
        subjects = self._subjects.take(rows)
        postings = build_inverted_index(self._objects.take(columns), subjects.indices)
        steps = compute_indptr(postings.row_lengths[subjects.indices])[subjects.indptr] * 2

        def score_block(block: slice) -> Array:
            scores = np.full((block.stop - block.start, len(columns)), self._initial)
            arguments = subjects, postings, block.start, block.stop, len(columns), scores.reshape(-1)
            _reduce_block(self._reduction, *arguments, steps=steps[block.stop] - steps[block.start])
            return scores

        return score_block


def compute_dot_products(vectors: CsrMatrix, postings: CsrMatrix, column_count: int) -> Array:
    """Return the dense product `vectors @ postings`, for an inverted index that serves many calls."""
    scores = np.zeros((vectors.row_count, column_count))
    steps = 2 * (postings.indptr[vectors.indices + 1] - postings.indptr[vectors.indices]).sum()
    arguments = vectors, _view_as_unsigned(postings), 0, vectors.row_count, column_count, scores.reshape(-1)
    _reduce_block(_DOT, *arguments, steps=steps)
    return scores


def build_inverted_index(rows: CsrMatrix, features: Array) -> CsrMatrix:
    """Return the postings (the rows that contain it) of each feature in `features`."""
    is_selected = np.zeros(max(rows.indices.max(initial=0), features.max(initial=0)) + 1, dtype=bool)
    is_selected[features] = True
    # Each thread fills its own range of every posting list.
    thread_count = min(get_thread_count(), 1 + len(rows.indices) // _MIN_THREAD_ENTRIES, _MAX_INDEX_THREADS)
    blocks = split_range(rows.row_count, -(-rows.row_count // thread_count))
    counts = list(map_on_threads(lambda block: count_features(rows.slice_rows(block), len(is_selected)), blocks))
    indptr = compute_indptr(sum(counts) * is_selected)
    postings = CsrMatrix(indptr, np.empty(indptr[-1], dtype=np.uint32), np.empty(indptr[-1] if len(rows.data) else 0))

    def fill_block(index: int) -> None:
        cursors, block = indptr[:-1] + sum(counts[:index]), blocks[index]
        arguments = _view_as_unsigned(rows), block.start, block.stop, is_selected, cursors, postings
        _fill_postings(*arguments, steps=len(rows.indices) / len(blocks))

    list(map_on_threads(fill_block, range(len(blocks))))
    return postings


def count_features(rows: CsrMatrix, min_length: int = 0) -> Array:
    """Equivalent to `np.bincount(rows.indices)`, which would copy them as int64."""
    counts = np.zeros(max(min_length, int(rows.indices.max()) + 1 if len(rows.indices) else 0), dtype=np.int64)
    _count_features(_view_as_unsigned(rows).indices, counts, steps=len(rows.indices))
    return counts


def _view_as_unsigned(rows: CsrMatrix) -> CsrMatrix:
    """Unsigned indices let Numba omit the check for negative indexing."""
    return CsrMatrix(rows.indptr.view(np.uint64), rows.indices.view(np.uint32), rows.data)


@kernel
def _count_features(features: Array, counts: Array) -> None:
    for feature in features:
        counts[feature] += 1


@kernel
def _fill_postings(
    rows: CsrMatrix, row_start: int, row_stop: int, is_selected: Array, cursors: Array, postings: CsrMatrix
) -> None:
    for row in range(row_start, row_stop):
        for i in range(rows.indptr[row], rows.indptr[row + 1]):
            feature = rows.indices[i]
            if is_selected[feature]:
                postings.indices[cursors[feature]] = row
                if len(rows.data):
                    postings.data[cursors[feature]] = rows.data[i]
                cursors[feature] += 1


@kernel
def _reduce_pairs(
    reduction: int,
    left: CsrMatrix,
    right: CsrMatrix,
    subjects: Array,
    objects: Array,
    last_pair: Array,
    left_values: Array,
    out: Array,
) -> None:
    for pair in range(len(subjects)):
        for i in range(left.indptr[subjects[pair]], left.indptr[subjects[pair] + 1]):
            last_pair[left.indices[i]], left_values[left.indices[i]] = pair + 1, left.data[i]
        score = out[pair]
        for j in range(right.indptr[objects[pair]], right.indptr[objects[pair] + 1]):
            x, y = left_values[right.indices[j]], right.data[j]
            reduced = min(score, x + y) if reduction == _MIN else score + (x + y if reduction == _SUM else x * y)
            score = reduced if last_pair[right.indices[j]] == pair + 1 else score
        out[pair] = score


@kernel
def _reduce_block(
    reduction: int, left: CsrMatrix, postings: CsrMatrix, row_start: int, row_stop: int, column_count: int, out: Array
) -> None:
    for row in range(row_start, row_stop):
        scores = out[(row - row_start) * column_count : (row - row_start + 1) * column_count]
        for i in range(left.indptr[row], left.indptr[row + 1]):
            start, stop = postings.indptr[left.indices[i]], postings.indptr[left.indices[i] + 1]
            x, columns, values = left.data[i], postings.indices[start:stop], postings.data[start:stop]
            if reduction == _MIN:
                for j in range(len(columns)):
                    scores[columns[j]] = min(scores[columns[j]], x + values[j])
            elif reduction == _SUM:
                for j in range(len(columns)):
                    scores[columns[j]] += x + values[j]
            else:
                for j in range(len(columns)):
                    scores[columns[j]] += x * values[j]
