"""Exact top-k and threshold search, in blocks of rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, compute_indptr, concatenate_ranges
from ontosim._core.top_k import SCORE_SCALE, quantize_scores
from ontosim._core.validation import check_finite, check_positive_int
from ontosim.engine.max_score import build_max_score_search, scan_top_k
from ontosim.engine.parallel import split_by_cost, split_row_blocks
from ontosim.engine.scorer import BlockScorer, Scorer, SparseForm

# One candidate costs about as much as scoring this many cells of a block.
CELLS_PER_CANDIDATE = 8
_CANDIDATES_PER_BLOCK = 1 << 18
_THRESHOLD_TOLERANCE = 1e-9

# Up to this size, a full scan is faster than building an inverted index.
MAX_SCAN_CELLS = 20_000_000
_MAX_INDEXED_K = 200
# Searches of wider indexes take longer, so their blocks are smaller and a few queries still use every thread.
_COLUMNS_PER_SEARCH_CELL = 400


class ScoredPairs(NamedTuple):
    """Row and column positions with their scores, sorted by row, descending score and column."""

    rows: Array
    columns: Array
    scores: Array
    tied_rows: Array  # The rows whose k-th score ties with an excluded column.


def _quantize_threshold(min_score: float | None) -> float:
    """Return `min_score` on the scale of `quantize_scores`, or the lowest float for None."""
    return float(np.finfo(np.float64).min if min_score is None else quantize_scores(np.array(min_score)))


def _sort_pairs(rows: Array, columns: Array, scores: Array, threshold: float) -> ScoredPairs:
    """Sort the pairs whose quantized score reaches `threshold`. Each row's columns must be ascending."""
    quantized = quantize_scores(scores)
    retained = np.flatnonzero(quantized >= threshold)
    order = retained[np.lexsort((-quantized[retained], rows[retained]))]
    return ScoredPairs(rows[order], columns[order], scores[order], np.empty(0, dtype=np.int64))


def _select_above_threshold(block: Array, first_row: int, threshold: float) -> ScoredPairs:
    """Prefilter on raw scores, because quantizing a whole block costs as much as scoring it."""
    cells = np.flatnonzero(block >= (threshold - 2) / SCORE_SCALE)
    rows, columns = np.divmod(cells, max(1, block.shape[1]))
    return _sort_pairs(rows + first_row, columns, block.reshape(-1)[cells], threshold)


def _cut_candidates(scores: Array, columns: Array, first_row: int, threshold: float) -> ScoredPairs:
    """Select k of the k + 1 candidates in each row. The extra one detects a tie at the cutoff."""
    order = np.lexsort((columns, -quantize_scores(scores)))
    scores, columns = np.take_along_axis(scores, order, 1), np.take_along_axis(columns, order, 1)
    quantized = quantize_scores(scores)
    mask = quantized[:, :-1] >= threshold
    tied_rows = np.flatnonzero(mask[:, -1] & (quantized[:, -1] == quantized[:, -2]))
    return ScoredPairs(
        np.nonzero(mask)[0] + first_row, columns[:, :-1][mask], scores[:, :-1][mask], tied_rows + first_row
    )


class ThresholdSearch:
    """Output-sensitive threshold search for scores of the form M / (scale[a] + scale[b]), such as Lin's.

    A pair reaches s only through a shared feature of value x with scale[b] <= x / s - scale[a]. With posting lists
    sorted by scale, a row's candidates are a prefix of each of its lists. `candidate_counts` counts them per row.
    """

    @staticmethod
    def create_if_faster(
        scorer: Scorer, rows: Array, columns: Array, self_columns: Array, min_score: float | None
    ) -> ThresholdSearch | None:
        if scorer.sparse_form is None or min_score is None or min_score <= _THRESHOLD_TOLERANCE:
            return None
        form = scorer.sparse_form()
        if len(form.subjects.indices) or not len(form.shared.indices):
            return None
        search = ThresholdSearch(scorer, form, rows, columns, self_columns, min_score)
        return search if search.candidate_counts.sum() * CELLS_PER_CANDIDATE <= len(rows) * len(columns) else None

    def __init__(
        self, scorer: Scorer, form: SparseForm, rows: Array, columns: Array, self_columns: Array, min_score: float
    ) -> None:
        self._scorer, self._rows, self._columns, self._self_columns = scorer, rows, columns, self_columns
        self._threshold = _quantize_threshold(min_score)
        self._row_scale, self._column_scale = form.scale[rows], form.scale[columns]
        # The sparse form is invalid for these rows, so they are scored against every column.
        self._is_irregular = form.irregular[rows]
        row_features = form.shared.take(rows)
        self._row_features = row_features = row_features.filter_entries(~self._is_irregular[row_features.row_indices])

        scale_order, column_count = np.argsort(self._column_scale, kind="stable"), len(columns)
        column_features = form.shared.take(columns[scale_order])
        keys = np.sort(column_features.indices.astype(np.int64) * column_count + column_features.row_indices)
        self._postings = scale_order[keys % column_count]
        max_scales = row_features.data / (min_score - _THRESHOLD_TOLERANCE) - self._row_scale[row_features.row_indices]
        first_keys = row_features.indices.astype(np.int64) * column_count
        self._posting_starts = np.searchsorted(keys, first_keys)
        posting_stops = np.searchsorted(
            keys, first_keys + np.searchsorted(self._column_scale[scale_order], max_scales, "right")
        )
        self._counts = posting_stops - self._posting_starts
        self._regular_counts = np.diff(compute_indptr(self._counts)[row_features.indptr])
        self.candidate_counts: Array = self._regular_counts + column_count * self._is_irregular
        self._cumulative_counts = compute_indptr(self.candidate_counts)

    def split_rows(self, rows: slice) -> list[slice]:
        return list(split_by_cost(self._cumulative_counts, rows, _CANDIDATES_PER_BLOCK))

    def find_pairs(self, block: slice) -> ScoredPairs:
        entries = slice(self._row_features.indptr[block.start], self._row_features.indptr[block.stop])
        counts, column_count = self._counts[entries], len(self._columns)
        rows = np.repeat(np.arange(block.start, block.stop), self._regular_counts[block])
        columns = self._postings[concatenate_ranges(self._posting_starts[entries], counts)]
        values = np.repeat(self._row_features.data[entries], counts)
        pairs = CsrMatrix.from_pairs(rows - block.start, columns, block.stop - block.start, values, np.maximum)
        rows, columns = pairs.row_indices + block.start, pairs.indices.astype(np.int64)
        scores = pairs.data / (self._row_scale[rows] + self._column_scale[columns])
        if len(irregular := np.flatnonzero(self._is_irregular[block]) + block.start):
            extra_pairs = np.repeat(irregular, column_count), np.tile(np.arange(column_count), len(irregular))
            exact = self._scorer.score_pairs(self._rows[extra_pairs[0]], self._columns[extra_pairs[1]])
            rows, columns, scores = map(np.append, (rows, columns, scores), (*extra_pairs, exact), strict=True)
        mask = columns != self._self_columns[rows]
        return _sort_pairs(rows[mask], columns[mask], scores[mask], self._threshold)


class PairFinder(NamedTuple):
    """Finds the pairs of a row block. Blocks may be processed in any order and on any thread."""

    find_pairs: Callable[[slice], ScoredPairs]
    split_rows: Callable[[slice], list[slice]]  # Splits a row range into blocks of bounded memory.
    max_pair_counts: Array  # For each row, an upper bound on the pairs that `find_pairs` keeps in memory.


def check_cutoff(k: int | None, min_score: float | None) -> tuple[int | None, float | None]:
    k = None if k is None else check_positive_int("k", k)
    return k, None if min_score is None else check_finite("min_score", min_score)


def create_neighbor_finder(
    scorer: Scorer, rows: Array, columns: Array, self_columns: Array, k: int | None, min_score: float | None
) -> PairFinder:
    """Find each row's top `k` columns that reach `min_score`, excluding `self_columns[row]` (-1 for none)."""
    threshold, width = _quantize_threshold(min_score), len(columns)
    if scorer.omits_zeros and k is not None and min_score is None:
        threshold = 1.0  # The smallest positive quantized score.
    limit, is_large = min(k or width, width), len(rows) * width > MAX_SCAN_CELLS
    if (
        limit == width
        and is_large
        and (search := ThresholdSearch.create_if_faster(scorer, rows, columns, self_columns, min_score))
    ):
        return PairFinder(search.find_pairs, search.split_rows, search.candidate_counts)
    if scorer.sparse_form and is_large and limit < width and limit <= _MAX_INDEXED_K:
        find_top_k = _make_top_k_search(scorer, scorer.sparse_form(), rows, columns, self_columns, limit + 1)
        return PairFinder(
            lambda block: _cut_candidates(*find_top_k(block), block.start, threshold),
            _make_splitter(split_row_blocks, max(16 * limit, width // _COLUMNS_PER_SEARCH_CELL)),
            np.full(len(rows), limit),
        )
    score_block = _make_masked_scorer(scorer, rows, columns, self_columns)

    def scan_block(block: slice) -> ScoredPairs:
        if limit == width:
            return _select_above_threshold(score_block(block), block.start, threshold)
        return _cut_candidates(*scan_top_k(score_block(block), limit + 1).to_matrices(), block.start, threshold)

    return PairFinder(scan_block, _make_splitter(scorer.split_rows, width), np.full(len(rows), limit))


def create_cell_finder(scorer: Scorer, rows: Array, columns: Array) -> PairFinder:
    """Find every cell of the matrix in row-major order, including the diagonal."""
    score_block = scorer.make_block_scorer(rows, columns)

    def list_cells(block: slice) -> ScoredPairs:
        scores = score_block(block)
        row_indices, column_indices = np.indices(scores.shape).reshape(2, -1)
        return ScoredPairs(row_indices + block.start, column_indices, scores.reshape(-1), np.empty(0, dtype=np.int64))

    return PairFinder(list_cells, _make_splitter(scorer.split_rows, len(columns)), np.full(len(rows), len(columns)))


def _make_splitter(split: Callable[[int, int], list[slice]], cells_per_row: int) -> Callable[[slice], list[slice]]:
    """Adapt `split(row_count, cells_per_row)` to row ranges that do not start at 0."""
    return lambda rows: [
        slice(rows.start + block.start, rows.start + block.stop)
        for block in split(rows.stop - rows.start, cells_per_row)
    ]


def _make_masked_scorer(scorer: Scorer, rows: Array, columns: Array, self_columns: Array) -> BlockScorer:
    score_block, groups = scorer.make_block_scorer(rows, columns), scorer.groups
    column_groups = None if groups is None else groups[columns]

    def score_masked(block: slice) -> Array:
        scores = score_block(block)
        if groups is not None:
            np.copyto(scores, -np.inf, where=groups[rows[block, None]] != column_groups)
        self_rows = np.flatnonzero(self_columns[block] >= 0)
        scores[self_rows, self_columns[block][self_rows]] = -np.inf
        return scores

    return score_masked


def _make_top_k_search(
    scorer: Scorer, form: SparseForm, rows: Array, columns: Array, self_columns: Array, size: int
) -> Callable[[slice], tuple[Array, Array]]:
    search = build_max_score_search(form, rows, columns, self_columns, size)
    fallback_scorers: list[BlockScorer] = []

    def find_top_k(block: slice) -> tuple[Array, Array]:
        scores, top_columns = search(block).to_matrices()
        # Rescore: the search sums in a different order, and scores must equal those of a scan.
        subjects, slots = np.nonzero(scores > -np.inf)
        scores[subjects, slots] = scorer.score_pairs(rows[block][subjects], columns[top_columns[subjects, slots]])
        # The search never visits columns that score 0, so rows that need them fall back to a scan.
        for row in np.flatnonzero(form.irregular[rows[block]] | (quantize_scores(scores[:, 0]) <= 0)):
            if not fallback_scorers:
                fallback_scorers.append(_make_masked_scorer(scorer, rows, columns, self_columns))
            row_scores = fallback_scorers[0](slice(block.start + row, block.start + row + 1))
            scores[row], top_columns[row] = scan_top_k(row_scores, size).to_matrices()
        return scores, top_columns

    return find_top_k
