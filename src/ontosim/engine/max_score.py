"""Top-k columns per row, by a scan of a score block or by pruned search over a sparse form.

The search is MaxScore (Turtle and Flood 1995). Features with the shortest posting lists are processed first. Once
the remaining features cannot lift an unseen column to the k-th best score, only seen columns are scored.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim._core.jit import kernel, kernel_helper
from ontosim._core.top_k import SCORE_SCALE, TIE_TOLERANCE
from ontosim.engine.overlap import build_inverted_index
from ontosim.engine.parallel import run_blocks_parallel, split_range
from ontosim.engine.scorer import SparseForm

_INITIAL_POSTING_LIMIT, _POSTING_LIMIT_GROWTH = 32, 3
_NORM_BLOCK_SIZE = 1 << 16
_SEGMENT_LENGTH = 64


class TopKHeap(NamedTuple):
    """One min-heap of `size` columns per row. Empty slots have the score -inf."""

    scores: Array
    columns: Array
    size: int

    @staticmethod
    def create_empty(row_count: int, size: int) -> TopKHeap:
        return TopKHeap(np.full(row_count * size, -np.inf), np.zeros(row_count * size, dtype=np.int64), size)

    def to_matrices(self) -> tuple[Array, Array]:
        return self.scores.reshape(-1, self.size), self.columns.reshape(-1, self.size)


def scan_top_k(scores: Array, size: int) -> TopKHeap:
    heap = TopKHeap.create_empty(len(scores), size)
    _scan_block(scores.reshape(-1), scores.shape[1], heap, steps=scores.size)
    return heap


def build_max_score_search(
    form: SparseForm, rows: Array, columns: Array, self_columns: Array, size: int
) -> Callable[[slice], TopKHeap]:
    """Return a top-k search over a slice of `rows`. It skips `self_columns` and columns that score 0."""
    subjects, row_shared = form.subjects.take(rows), form.shared.take(rows)
    objects, column_shared = form.objects.take(columns), form.shared.take(columns)
    postings = build_inverted_index(objects, subjects.indices)
    ancestor_postings = build_inverted_index(column_shared, row_shared.indices)
    scale = form.scale[columns]
    max_values, min_scales = np.zeros(postings.row_count), np.full(ancestor_postings.row_count, np.inf)
    is_used = postings.row_lengths > 0
    max_values[is_used] = np.maximum.reduceat(postings.data, postings.indptr[:-1][is_used])
    np.minimum.at(min_scales, ancestor_postings.row_indices, scale[ancestor_postings.indices])
    queries = _Queries(subjects, row_shared, form.scale[rows], self_columns)
    tail_norms = _compute_tail_norms(objects, postings)
    index = _Index(objects, column_shared, scale, postings, ancestor_postings, max_values, min_scales, tail_norms)

    def search_block(block: slice) -> TopKHeap:
        row_count, width = block.stop - block.start, len(columns)
        heap = TopKHeap.create_empty(row_count, size)
        buffers = map(np.zeros, (postings.row_count, ancestor_postings.row_count, width, width))
        workspace = _Workspace._make([*buffers, np.ones(width, np.int8), np.zeros(width + 1, np.uint32)])
        _run_max_score(queries, index, workspace, block.start, block.stop, heap, steps=row_count * width)
        return heap

    return search_block


class _Queries(NamedTuple):
    vectors: CsrMatrix
    shared: CsrMatrix
    scale: Array
    self_column: Array


class _Index(NamedTuple):
    vectors: CsrMatrix
    shared: CsrMatrix
    scale: Array
    postings: CsrMatrix
    ancestor_postings: CsrMatrix
    max_values: Array  # Each feature's maximum value over all columns.
    min_scales: Array
    tail_norms: Array  # Per round: each column's norm over the unprocessed features, then the maximum norm.


class _Workspace(NamedTuple):
    vector: Array
    shared: Array
    dots: Array
    max_shared: Array
    is_new: Array
    seen: Array


_FINALIZED = -math.inf  # Marks the dot product of a column that must not be scored again.


def _compute_tail_norms(objects: CsrMatrix, postings: CsrMatrix) -> Array:
    round_count = 2 + int(math.log(max(1, objects.row_count / _INITIAL_POSTING_LIMIT), _POSTING_LIMIT_GROWTH))
    limits = _INITIAL_POSTING_LIMIT * _POSTING_LIMIT_GROWTH ** np.arange(round_count)
    rounds = np.searchsorted(limits, postings.row_lengths).astype(np.uint8)
    tail_norms = np.zeros((round_count, objects.row_count + 1))

    def fill_block(block: slice) -> None:
        batch = objects.slice_rows(block)
        steps = len(batch.indices) + 3 * round_count * batch.row_count
        _fill_tail_norms(batch, block.start, rounds, np.zeros(round_count + 1), tail_norms, steps=steps)

    run_blocks_parallel(fill_block, split_range(objects.row_count, _NORM_BLOCK_SIZE), "Indexing")
    tail_norms[:, -1] = tail_norms.max(axis=1)
    return tail_norms


@kernel
def _fill_tail_norms(objects: CsrMatrix, first_column: int, rounds: Array, squares: Array, tail_norms: Array) -> None:
    for column in range(len(objects.indptr) - 1):
        for i in range(objects.indptr[column], objects.indptr[column + 1]):
            squares[rounds[objects.indices[i]]] += objects.data[i] * objects.data[i]
        total = 0.0
        for later_round in range(len(squares) - 1, 0, -1):
            total += squares[later_round]
            tail_norms[later_round - 1, first_column + column], squares[later_round] = math.sqrt(total), 0.0


@kernel_helper
def quantize_score(score: float) -> int:
    """The scalar form of `quantize_scores`."""
    return math.floor(score * SCORE_SCALE + 0.5)


@kernel_helper
def _is_worse(score: float, column: int, other_score: float, other_column: int) -> bool:
    if not abs(score - other_score) <= TIE_TOLERANCE:
        return score < other_score
    quantized, other_quantized = quantize_score(score), quantize_score(other_score)
    return quantized < other_quantized or (quantized == other_quantized and column > other_column)


@kernel_helper
def _push_heap(scores: Array, columns: Array, score: float, column: int) -> None:
    if not _is_worse(scores[0], columns[0], score, column):
        return
    parent = 0
    while 2 * parent + 1 < len(scores):
        child = 2 * parent + 1
        if child + 1 < len(scores):
            child += _is_worse(scores[child + 1], columns[child + 1], scores[child], columns[child])
        if not _is_worse(scores[child], columns[child], score, column):
            break
        scores[parent], columns[parent] = scores[child], columns[child]
        parent = child
    scores[parent], columns[parent] = score, column


@kernel
def _scan_block(block: Array, width: int, heap: TopKHeap) -> None:
    for row in range(len(heap.scores) // heap.size):
        scores = heap.scores[row * heap.size : (row + 1) * heap.size]
        columns = heap.columns[row * heap.size : (row + 1) * heap.size]
        scan_row(block[row * width : (row + 1) * width], scores, columns)


@kernel_helper
def scan_row(row_scores: Array, scores: Array, columns: Array) -> None:
    """Push each of `row_scores` onto the non-empty min-heap of `scores` and `columns`."""
    for start in range(0, len(row_scores), _SEGMENT_LENGTH):
        segment, worst, better_count = row_scores[start : start + _SEGMENT_LENGTH], scores[0], 0
        for i in range(len(segment)):  # This loop is vectorized, and rules out most segments.
            better_count += segment[i] > worst
        for i in range(len(segment) if better_count else 0):
            if segment[i] > worst:  # On a tie, the earlier column wins.
                _push_heap(scores, columns, segment[i], start + i)
                worst = scores[0]


@kernel_helper
def sort_heap(scores: Array, columns: Array) -> None:
    """Sort a min-heap into rank order, in place."""
    for last in range(len(scores) - 1, 0, -1):
        score, column = scores[last], columns[last]
        scores[last], columns[last], scores[0] = scores[0], columns[0], -math.inf
        _push_heap(scores[:last], columns[:last], score, column)


@kernel
def _run_max_score(
    queries: _Queries, index: _Index, workspace: _Workspace, row_start: int, row_stop: int, heap: TopKHeap
) -> None:
    vectors, shared = queries.vectors, queries.shared
    postings, ancestor_postings = index.postings, index.ancestor_postings
    dots, max_shared, is_new, seen = workspace.dots, workspace.max_shared, workspace.is_new, workspace.seen
    width, has_shared = len(index.scale), len(shared.indices) > 0
    for row in range(row_start, row_stop):
        scores = heap.scores[(row - row_start) * heap.size : (row - row_start + 1) * heap.size]
        columns = heap.columns[(row - row_start) * heap.size : (row - row_start + 1) * heap.size]
        scale, seen_count = queries.scale[row], 0
        _scatter_row(vectors, row, workspace.vector, 1.0)
        _scatter_row(shared, row, workspace.shared, 1.0)
        self_column = queries.self_column[row]
        if self_column >= 0:
            dots[self_column] = _FINALIZED
            seen_count = _mark_seen(queries.self_column[row : row + 1], is_new, seen, 0)

        previous_limit, limit = 0, _INITIAL_POSTING_LIMIT
        for round_index in range(index.tail_norms.shape[0]):
            # Process posting lists of length in (previous_limit, limit], and bound the contribution of longer ones.
            max_dot = square_sum = remaining_value = shared_bound = 0.0
            for i in range(vectors.indptr[row], vectors.indptr[row + 1]):
                feature, x = vectors.indices[i], vectors.data[i]
                start, stop = postings.indptr[feature], postings.indptr[feature + 1]
                if stop - start > limit:
                    max_dot += x * index.max_values[feature]
                    square_sum += x * x
                elif stop - start > previous_limit:
                    posting_list, values = postings.indices[start:stop], postings.data[start:stop]
                    for j in range(len(posting_list)):
                        dots[posting_list[j]] += x * values[j]
                    seen_count = _mark_seen(posting_list, is_new, seen, seen_count)
            for i in range(shared.indptr[row], shared.indptr[row + 1]):
                feature, x = shared.indices[i], shared.data[i]
                start, stop = ancestor_postings.indptr[feature], ancestor_postings.indptr[feature + 1]
                posting_list = ancestor_postings.indices[start:stop]
                if len(posting_list) > limit:
                    remaining_value = max(remaining_value, x)
                    shared_bound = max(shared_bound, x / (scale + index.min_scales[feature]))
                elif len(posting_list) > previous_limit:
                    for j in range(len(posting_list)):
                        max_shared[posting_list[j]] = max(max_shared[posting_list[j]], x)
                    seen_count = _mark_seen(posting_list, is_new, seen, seen_count)
            previous_limit, limit, remaining_norm = limit, limit * _POSTING_LIMIT_GROWTH, math.sqrt(square_sum)
            dot_bound = min(max_dot, remaining_norm * index.tail_norms[round_index, width])

            # Score columns that already exceed the threshold. Defer the rest until no unseen column can.
            is_last = False
            for _ in range(2):
                is_last = dot_bound + shared_bound + TIE_TOLERANCE < scores[0]
                threshold, margin = scores[0] - TIE_TOLERANCE, dot_bound if is_last else 0.0
                for position in range(seen_count):
                    column = seen[position]
                    bound, divisor = dots[column], 1.0
                    if has_shared:
                        divisor = scale + index.scale[column]
                        bound += max(max_shared[column], remaining_value if is_last else 0.0) / divisor
                    if (
                        bound + margin > threshold
                        and bound + min(margin, remaining_norm * index.tail_norms[round_index, column]) > threshold
                    ):
                        _push_heap(scores, columns, _compute_exact_score(index, workspace, column, divisor), column)
                        dots[column], threshold = _FINALIZED, scores[0] - TIE_TOLERANCE
                if is_last or dot_bound + shared_bound >= threshold:
                    break
            if is_last:
                break

        for position in range(seen_count):
            column = seen[position]
            dots[column], is_new[column] = 0.0, 1
            if has_shared:
                max_shared[column] = 0.0
        _scatter_row(vectors, row, workspace.vector, 0.0)
        _scatter_row(shared, row, workspace.shared, 0.0)


@kernel_helper
def _mark_seen(posting_list: Array, is_new: Array, seen: Array, seen_count: int) -> int:
    """Branchless, because `is_new` is unpredictable."""
    for column in posting_list:
        seen[seen_count] = column
        seen_count += is_new[column]
        is_new[column] = 0
    return seen_count


@kernel_helper
def _scatter_row(rows: CsrMatrix, row: int, dense: Array, factor: float) -> None:
    for i in range(rows.indptr[row], rows.indptr[row + 1]):
        dense[rows.indices[i]] = factor * rows.data[i]


@kernel_helper
def _compute_exact_score(index: _Index, workspace: _Workspace, column: int, divisor: float) -> float:
    dot = max_shared = 0.0
    for j in range(index.vectors.indptr[column], index.vectors.indptr[column + 1]):
        dot += workspace.vector[index.vectors.indices[j]] * index.vectors.data[j]
    for j in range(index.shared.indptr[column], index.shared.indptr[column + 1]):
        max_shared = max(max_shared, workspace.shared[index.shared.indices[j]])
    return dot + max_shared / divisor
