"""The interface between measures and the engine: scoring arrays of indices."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim.engine.parallel import split_row_blocks

type BlockScorer = Callable[[slice], Array]


class SparseForm(NamedTuple):
    """score(a, b) = subjects[a] . objects[b] + M / (scale[a] + scale[b]), with all terms non-negative.

    M is the maximum value of the features that a and b have in common in `shared`, where a feature has the same
    value in every row. The identity need not hold for rows marked `irregular`.
    """

    subjects: CsrMatrix
    objects: CsrMatrix
    shared: CsrMatrix
    scale: Array
    irregular: Array


class Scorer(ABC):
    groups: Array | None = None
    """If set, pairs from different groups score 0 and are excluded from neighbor lists."""

    omits_zeros = False
    """If set, top-k lists without `min_score` omit scores of 0, which mean that nothing is shared."""

    sparse_form: Callable[[], SparseForm] | None = None
    """If set, returns a form with the same order of scores, which supports top-k search without scoring every pair."""

    @abstractmethod
    def score_pairs(self, subjects: Array, objects: Array) -> Array:
        """Return the elementwise scores in a new array."""

    @abstractmethod
    def make_block_scorer(self, rows: Array, columns: Array) -> BlockScorer:
        """Return a thread-safe function that scores a slice of `rows` against `columns` into a new array."""

    def split_rows(self, row_count: int, column_count: int) -> list[slice]:
        """Return the row blocks in which a matrix is scored most efficiently."""
        return split_row_blocks(row_count, column_count)


class Operand:
    """The subjects or the objects of a formula. `operand[values]` is `values[indices]`, memoized."""

    def __init__(self, indices: Array) -> None:
        self.indices = indices
        self._gathered: dict[int, tuple[Array, Array]] = {}

    def __getitem__(self, values: Array) -> Array:
        if id(values) not in self._gathered:
            # The reference to `values` prevents reuse of its id.
            self._gathered[id(values)] = values, values[self.indices]
        return self._gathered[id(values)][1]


class Formula(Scorer):
    """An elementwise function of other scorers, defined once for both pairs and blocks.

    `combine` receives the two operands and then each scorer's scores, which it may overwrite. Indices with
    equal
    `identity` always score 1.
    """

    def __init__(
        self,
        combine: Callable[..., Array],
        *scorers: Scorer,
        identity: Array | None = None,
        groups: Array | None = None,
    ) -> None:
        self._combine = combine
        self._scorers = scorers
        self._identity = None if identity is None else identity.astype(np.int32)
        self.groups = groups

    def score_pairs(self, subjects: Array, objects: Array) -> Array:
        scores = [scorer.score_pairs(subjects, objects) for scorer in self._scorers]
        return self._combine_scores(Operand(subjects), Operand(objects), scores)

    def make_block_scorer(self, rows: Array, columns: Array) -> BlockScorer:
        block_scorers = [scorer.make_block_scorer(rows, columns) for scorer in self._scorers]
        objects = Operand(columns)
        return lambda block: self._combine_scores(
            Operand(rows[block, None]), objects, [scorer(block) for scorer in block_scorers]
        )

    def _combine_scores(self, a: Operand, b: Operand, component_scores: list[Array]) -> Array:
        scores = self._combine(a, b, *component_scores)
        if self._identity is not None:
            np.copyto(scores, 1.0, where=a[self._identity] == b[self._identity])
        if self.groups is not None:
            np.copyto(scores, 0.0, where=a[self.groups] != b[self.groups])
        return scores
