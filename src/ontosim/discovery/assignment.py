"""Set similarity by maximum-weight bipartite matching, with upper-bound pruning."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from ontosim._core.arrays import Array, compute_indptr, concatenate_ranges
from ontosim._core.top_k import SCORE_DECIMALS, TIE_TOLERANCE, select_top_k
from ontosim.engine.sets import compute_assignment_score


def compute_set_similarity(similarities: Array) -> float:
    """Return `2 * weight of the optimal assignment / (row count + column count)`. Two empty sets score 1."""
    return compute_assignment_score(similarities) if similarities.size else float(not sum(similarities.shape))


class ColumnSets:
    """Deduplicated multisets of column indices into a similarity matrix."""

    def __init__(self, column_lists: Sequence[Sequence[int]]) -> None:
        set_ids: dict[tuple[int, ...], int] = {(): 0}
        self.set_ids = np.array([set_ids.setdefault(tuple(sorted(row)), len(set_ids)) for row in column_lists])
        self.is_empty = self.set_ids == 0
        self.sizes = np.array([len(columns) for columns in set_ids])
        self._indices = np.array(list(chain.from_iterable(set_ids)), dtype=np.intp)
        self._indptr = compute_indptr(self.sizes)

    def get_members(self, set_id: int) -> Array:
        return self._indices[self._indptr[set_id] : self._indptr[set_id + 1]]

    def compute_upper_bounds(self, similarities: Array, set_ids: Array | None = None) -> Array:
        """Bound each assignment by the smaller of the sums of row maxima and of column maxima.

        The bound is exact if either set has one member. `set_ids=None` selects all distinct sets.
        """
        sizes = self.sizes if set_ids is None else self.sizes[set_ids]
        columns = self._indices if set_ids is None else self._indices[concatenate_ranges(self._indptr[set_ids], sizes)]
        upper_bounds, is_nonempty = np.zeros(len(sizes)), sizes > 0
        if len(similarities) and len(columns):
            offsets, selected = compute_indptr(sizes[is_nonempty])[:-1], similarities.take(columns, axis=1)
            max_weights = np.maximum.reduceat(selected, offsets, axis=1).sum(axis=0)
            if len(similarities) > 1:
                np.minimum(max_weights, np.add.reduceat(selected.max(axis=0), offsets), out=max_weights)
            upper_bounds[is_nonempty] = 2 * max_weights / (len(similarities) + sizes[is_nonempty])
        return upper_bounds


class AssignmentScorer:
    """Scores the row set of `similarities` against each column set."""

    def __init__(self, sets: ColumnSets, similarities: Array) -> None:
        self.similarities = similarities
        self._sets = sets
        self._all_bounds: Array | None = None
        self._exact_scores: dict[int, float] = {}

    def compute_upper_bounds(self, indices: Array | None = None) -> Array:
        if self._all_bounds is None:
            if indices is not None:
                return self._sets.compute_upper_bounds(self.similarities, self._sets.set_ids[indices])
            self._all_bounds = self._sets.compute_upper_bounds(self.similarities)
        return self._all_bounds.take(self._sets.set_ids if indices is None else self._sets.set_ids[indices])

    def compute_scores(self, indices: Array) -> Array:
        scores, set_ids = self.compute_upper_bounds(indices), self._sets.set_ids[indices]
        if len(self.similarities) > 1:
            is_inexact = (self._sets.sizes[set_ids] > 1) & (scores > 0)
            inexact_ids = set_ids[is_inexact].tolist()
            for set_id in set(inexact_ids).difference(self._exact_scores):
                members = self._sets.get_members(set_id)
                self._exact_scores[set_id] = compute_set_similarity(self.similarities.take(members, axis=1))
            scores[is_inexact] = [self._exact_scores[set_id] for set_id in inexact_ids]
        return scores


def search_top_k(upper_bounds: Array, compute_scores: Callable[[Array], Array], k: int) -> tuple[Array, Array]:
    """Return the top `k` indices and their scores. Only indices whose bound reaches the k-th score are scored."""
    threshold = compute_scores(select_top_k(upper_bounds, k)).min() if k < len(upper_bounds) else 0
    indices = np.flatnonzero(upper_bounds >= threshold - TIE_TOLERANCE)
    scores = compute_scores(indices).round(SCORE_DECIMALS)
    order = select_top_k(scores, k)
    return indices[order], scores[order]
