"""Similarity between sets of indices, aggregated from a scorer of their members."""

from abc import abstractmethod
from collections.abc import Callable
from enum import Enum

import numpy as np

from ontosim._core.arrays import (
    Array,
    CsrMatrix,
    argsort_stable,
    compute_indptr,
    find_run_starts,
    invert_permutation,
    sort_unique,
)
from ontosim._core.jit import kernel, kernel_helper
from ontosim._core.memory import check_memory_limit
from ontosim._core.threads import get_thread_count
from ontosim.engine.parallel import map_blocks_parallel, split_range, split_row_blocks
from ontosim.engine.scorer import BlockScorer, Scorer

# Rows of a block share the scores of their common members, so blocks are as large as memory allows.
_SET_BLOCK_CELLS = 1 << 24
_LANE_COUNT = 8
_MEMBER_PAIR_BATCH_SIZE = 1 << 18
_MAX_LISTED_MEMBER_PAIRS = 1 << 20
# The scores, the columns of one set, and the copies that the solver makes.
_ASSIGNMENT_BYTES_PER_CELL = 32

type _Lanes = tuple[float, float, float, float]


class Aggregation(Enum):
    MAX = np.maximum, -np.inf
    SUM = np.add, 0.0


class SetScorer(Scorer):
    """Scores rows of `subjects` against rows of `objects`. Every row must be non-empty."""

    def __init__(self, member_scorer: Scorer, subjects: CsrMatrix, objects: CsrMatrix) -> None:
        self._member_scorer = member_scorer
        self._subjects = subjects
        self._objects = objects

    def score_pairs(self, subjects: Array, objects: Array) -> Array:
        pair_counts = self._subjects.row_lengths[subjects] * self._objects.row_lengths[objects]
        scores = np.empty(len(subjects))
        # The block route never lists all member pairs, so its memory stays bounded for two large sets.
        for index in np.flatnonzero(pair_counts > _MAX_LISTED_MEMBER_PAIRS):
            scores[index] = self.make_block_scorer(subjects[[index]], objects[[index]])(slice(0, 1))[0, 0]
        small = np.flatnonzero(pair_counts <= _MAX_LISTED_MEMBER_PAIRS)
        for batch in np.split(small, find_run_starts(np.cumsum(pair_counts[small]) // _MEMBER_PAIR_BATCH_SIZE)[1:]):
            left, right = self._subjects.take(subjects[batch]), self._objects.take(objects[batch])
            member_pairs = CsrMatrix(right.indptr, np.arange(len(right.indices))).take(left.row_indices)
            pair_scores = self._member_scorer.score_pairs(
                np.repeat(left.indices, member_pairs.row_lengths).astype(np.int64),
                right.indices[member_pairs.indices].astype(np.int64),
            )
            scores[batch] = self._aggregate_pair_scores(left, right, member_pairs.with_data(pair_scores))
        return scores

    @abstractmethod
    def _aggregate_pair_scores(self, left: CsrMatrix, right: CsrMatrix, pair_scores: CsrMatrix) -> Array:
        """`pair_scores` has one row per entry of `left`, and its columns are the entries of `right`."""


class AggregatingScorer(SetScorer):
    """Aggregates each member's scores against the other set (inner), and then over the members (outer).

    `combine` receives the subject-side aggregate, the object-side aggregate and the two set sizes.
    """

    def __init__(
        self,
        member_scorer: Scorer,
        subjects: CsrMatrix,
        objects: CsrMatrix,
        aggregations: tuple[Aggregation, Aggregation],
        combine: Callable[[Array, Array, Array, Array], Array],
    ) -> None:
        super().__init__(member_scorer, subjects, objects)
        self._inner, self._outer = aggregations
        self._combine = combine

    def split_rows(self, row_count: int, column_count: int) -> list[slice]:
        width = column_count + int(np.count_nonzero(np.bincount(self._objects.indices)))
        return split_range(row_count, min(_SET_BLOCK_CELLS // max(1, width), -(-row_count // get_thread_count())))

    def make_block_scorer(self, rows: Array, columns: Array) -> BlockScorer:
        # Sort sets by size so that the inner loop's exit branch is predictable.
        size_order = argsort_stable(self._objects.row_lengths[columns])
        objects, object_members = _compact_members(self._objects.take(columns[size_order]))
        inverse_order = invert_permutation(size_order)

        def score_block(block: slice) -> Array:
            subjects, members = _compact_members(self._subjects.take(rows[block]))
            postings = subjects.transpose(len(members))
            score_members = self._member_scorer.make_block_scorer(members, object_members)
            forward = np.full((subjects.row_count, objects.row_count), self._outer.value[1])
            by_object_member = np.full((subjects.row_count, len(object_members)), self._inner.value[1])
            for chunk in split_row_blocks(len(members), len(object_members), multiple_of=_LANE_COUNT):
                scores = score_members(chunk)
                _aggregate_rows(self._inner, scores, postings, chunk.start, by_object_member)
                by_object = _aggregate_columns(self._inner, scores, objects)
                _aggregate_rows(self._outer, by_object, postings, chunk.start, forward)
            m, n = subjects.row_lengths[:, None].astype(np.float64), objects.row_lengths.astype(np.float64)
            for chunk in split_row_blocks(subjects.row_count, objects.row_count, multiple_of=_LANE_COUNT):
                backward = _aggregate_columns(self._outer, by_object_member[chunk], objects)
                forward[chunk] = self._combine(forward[chunk], backward, m[chunk], n).take(inverse_order, axis=1)
            return forward

        return score_block

    def score_square_matrix(self, rows: Array) -> Array | None:
        """Score the subjects `rows` against themselves, or return None if that needs too much memory.

        The member scorer must be symmetric: each direction is then the transpose of the other, which halves the work.
        """
        size_order = argsort_stable(self._subjects.row_lengths[rows])
        sets, members = _compact_members(self._subjects.take(rows[size_order]))
        if not 0 < len(rows) * max(len(rows), len(members)) <= _SET_BLOCK_CELLS:
            return None
        score_members, postings = self._member_scorer.make_block_scorer(members, members), sets.transpose(len(members))
        chunks = split_row_blocks(len(members), len(members), multiple_of=_LANE_COUNT)
        results = map_blocks_parallel(
            lambda c: _aggregate_columns(self._inner, score_members(c), sets), chunks, "Scoring"
        )
        forward = np.full((len(rows), len(rows)), self._outer.value[1])
        for chunk, by_object in zip(chunks, results, strict=True):
            _aggregate_rows(self._outer, by_object, postings, chunk.start, forward)
        scores, sizes, inverse_order = (
            np.empty_like(forward),
            sets.row_lengths.astype(np.float64),
            invert_permutation(size_order),
        )
        for chunk in split_row_blocks(len(rows), len(rows)):
            combined = self._combine(forward[chunk], forward[:, chunk].T, sizes[chunk, None], sizes)
            scores[size_order[chunk]] = combined.take(inverse_order, axis=1)
        return scores

    def _aggregate_pair_scores(self, left: CsrMatrix, right: CsrMatrix, pair_scores: CsrMatrix) -> Array:
        def aggregate_side(sets: CsrMatrix, member_indices: Array) -> Array:
            by_member = _aggregate_by_group(self._inner, pair_scores.data, member_indices, len(sets.indices))
            return _aggregate_by_group(self._outer, by_member, sets.row_indices, sets.row_count)

        forward, backward = aggregate_side(left, pair_scores.row_indices), aggregate_side(right, pair_scores.indices)
        return self._combine(forward, backward, left.row_lengths, right.row_lengths)


class Assignment(SetScorer):
    """Scores 2 W / (m + n), where W is the weight of the maximum one-to-one matching of the members."""

    def make_block_scorer(self, rows: Array, columns: Array) -> BlockScorer:
        objects, object_members = _compact_members(self._objects.take(columns))
        subjects = self._subjects.take(rows)
        size = int(subjects.row_lengths.max(initial=0))
        description = f"The assignment of {size:,} against {len(object_members):,} concepts"
        check_memory_limit(
            _ASSIGNMENT_BYTES_PER_CELL * size * len(object_members), description, "Use another set measure."
        )
        score_members = self._member_scorer.make_block_scorer(subjects.indices.astype(np.int64), object_members)
        member_columns = np.split(objects.indices, objects.indptr[1:-1])[: len(columns)]

        def score_block(block: slice) -> Array:
            scores = np.empty((block.stop - block.start, len(columns)))
            for row in range(block.start, block.stop):
                score_matrix = score_members(slice(*subjects.indptr[row : row + 2].tolist()))
                scores[row - block.start] = [
                    compute_assignment_score(score_matrix[:, members]) for members in member_columns
                ]
            return scores

        return score_block

    def _aggregate_pair_scores(self, left: CsrMatrix, right: CsrMatrix, pair_scores: CsrMatrix) -> Array:
        matrices = np.split(pair_scores.data, compute_indptr(left.row_lengths * right.row_lengths)[1:-1])
        return np.array(
            [
                compute_assignment_score(matrix.reshape(n, -1))
                for matrix, n in zip(matrices, left.row_lengths, strict=False)
            ]
        )


def find_best_matches(scorer: Scorer, first: Array, second: Array) -> tuple[Array, Array]:
    """Return the position in `second` of the best match of each of `first`, and the reverse, in bounded memory."""
    score_block = scorer.make_block_scorer(first, second)
    forward, backward = np.empty(len(first), dtype=np.int64), np.zeros(len(second), dtype=np.int64)
    best_scores = np.full(len(second), -np.inf)
    for block in split_row_blocks(len(first), len(second)):
        scores = score_block(block)
        forward[block] = scores.argmax(axis=1)
        improved = np.flatnonzero((maxima := scores.max(axis=0)) > best_scores)
        backward[improved], best_scores[improved] = block.start + scores[:, improved].argmax(axis=0), maxima[improved]
    return forward, backward


def solve_assignment(score_matrix: Array) -> tuple[Array, Array]:
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(score_matrix, maximize=True)  # type: ignore[no-any-return]


def compute_assignment_score(score_matrix: Array) -> float:
    return float(2 * score_matrix[solve_assignment(score_matrix)].sum() / sum(score_matrix.shape))


def _compact_members(sets: CsrMatrix) -> tuple[CsrMatrix, Array]:
    """Return the sets reindexed into their sorted unique members, and those members."""
    members = sort_unique(sets.indices).astype(np.int64)
    new_indices = np.zeros(members.max(initial=0) + 1, dtype=np.uint32)
    new_indices[members] = np.arange(len(members))
    return CsrMatrix(sets.indptr, new_indices[sets.indices]), members


def _aggregate_by_group(aggregation: Aggregation, values: Array, groups: Array, group_count: int) -> Array:
    operation, initial = aggregation.value
    result = np.full(group_count, initial)
    operation.at(result, groups, values)
    return result


def _aggregate_rows(aggregation: Aggregation, scores: Array, postings: CsrMatrix, row_start: int, out: Array) -> None:
    """Aggregate `scores[i]` into the rows of `out` listed in row `row_start + i` of `postings`."""
    steps = scores.shape[1] * (postings.indptr[row_start + len(scores)] - postings.indptr[row_start]) * 2
    arguments = scores.reshape(-1), scores.shape[1], postings, row_start, len(scores), out.reshape(-1)
    _scatter_rows(aggregation is Aggregation.SUM, *arguments, steps=steps)


def _aggregate_columns(aggregation: Aggregation, scores: Array, sets: CsrMatrix) -> Array:
    out = np.empty((-(-len(scores) // _LANE_COUNT) * _LANE_COUNT, sets.row_count))
    unsigned = sets._replace(indptr=sets.indptr.view(np.uint64))
    arguments = scores, unsigned, np.empty(_LANE_COUNT * scores.shape[1]), out
    steps = len(out) * (len(sets.indices) + scores.shape[1])
    _reduce_set_columns(aggregation is Aggregation.SUM, *arguments, steps=steps)
    return out[: len(scores)]


@kernel
def _scatter_rows(
    is_sum: bool, scores: Array, width: int, postings: CsrMatrix, row_start: int, row_count: int, out: Array
) -> None:
    for row in range(row_count):
        source = scores[row * width : (row + 1) * width]
        for i in range(postings.indptr[row_start + row], postings.indptr[row_start + row + 1]):
            target = out[postings.indices[i] * width : (postings.indices[i] + 1) * width]
            if is_sum:
                for j in range(width):
                    target[j] += source[j]
            else:
                for j in range(width):
                    target[j] = source[j] if source[j] > target[j] else target[j]


@kernel
def _reduce_set_columns(is_sum: bool, scores: Array, sets: CsrMatrix, tile: Array, out: Array) -> None:
    """Transpose eight rows of `scores` at a time into `tile`, so that SIMD instructions reduce them together."""
    row_count, width = scores.shape
    for first_row in range(0, row_count, _LANE_COUNT):
        for j in range(width):
            for lane in range(_LANE_COUNT):
                tile[_LANE_COUNT * j + lane] = scores[min(first_row + lane, row_count - 1), j]
        for column in range(len(sets.indptr) - 1):
            low = high = (0.0, 0.0, 0.0, 0.0) if is_sum else (-np.inf, -np.inf, -np.inf, -np.inf)
            for i in range(sets.indptr[column], sets.indptr[column + 1]):
                values = tile[_LANE_COUNT * sets.indices[i] :]
                low, high = _reduce_lanes(is_sum, low, values, 0), _reduce_lanes(is_sum, high, values, 4)
            for lane in range(4):
                out[first_row + lane, column], out[first_row + lane + 4, column] = low[lane], high[lane]


@kernel_helper
def _reduce_lanes(is_sum: bool, totals: _Lanes, values: Array, start: int) -> _Lanes:
    w, x, y, z = totals
    a, b, c, d = values[start], values[start + 1], values[start + 2], values[start + 3]
    if is_sum:
        return w + a, x + b, y + c, z + d
    return a if a > w else w, b if b > x else x, c if c > y else y, d if d > z else z
