"""Scores of an example against every operation and every service of a catalog."""

from collections.abc import Callable, Sequence

import numpy as np

from ontosim._core.arrays import Array, compute_indptr, concatenate_ranges
from ontosim._core.top_k import TIE_TOLERANCE
from ontosim.discovery.assignment import AssignmentScorer, compute_set_similarity
from ontosim.discovery.entries import OperationEntry
from ontosim.discovery.index import CatalogIndex
from ontosim.discovery.parameters import has_unspecified_schema
from ontosim.engine.sets import solve_assignment


class RequestScorer:
    """Scores one example operation against every catalog operation."""

    def __init__(self, index: CatalogIndex, entry: OperationEntry, text_scores: Array) -> None:
        self._index, self.entry, self.text_scores = index, entry, text_scores
        self._side_scorers: dict[int, AssignmentScorer] = {}
        self.side_masks: list[Array] = []  # For each of `SIDES`, the operations whose score includes that side.
        if not any(entry.operation.sides):
            return
        self.side_features = index.parameters.extract_features(entry.operation)
        for side, (sets, side_features) in enumerate(zip(index.parameters.sides, self.side_features, strict=True)):
            if side >= len(index.parameters.has_unspecified_schema):
                self.side_masks.append(~sets.is_empty & bool(side_features))
            elif side_features:
                self.side_masks.append(~index.parameters.has_unspecified_schema[side])
            else:
                self.side_masks.append(~sets.is_empty & (not has_unspecified_schema(entry)[side]))

    def get_side_scorer(self, side: int) -> AssignmentScorer:
        if side not in self._side_scorers:
            similarities = self._index.parameters.compute_similarities(self.side_features[side])
            self._side_scorers[side] = AssignmentScorer(self._index.parameters.sides[side], similarities)
        return self._side_scorers[side]

    def compute_upper_bounds(self) -> Array:
        return self._combine_scores(slice(None), lambda side: self.get_side_scorer(side).compute_upper_bounds())

    def compute_scores(self, indices: Array) -> Array:
        return self._combine_scores(indices, lambda side: self.get_side_scorer(side).compute_scores(indices))

    def prune_candidates(self, indices: Array, min_score: float) -> Array:
        """Keep the indices whose upper bound reaches `min_score`, tested on text, then inputs, then outputs.

        A side that is not yet evaluated is bounded by 1.
        """
        side_bounds: dict[int, Array] = {}
        for next_side in (None, 0, 1):
            if next_side is not None and self.side_masks:
                side_bounds[next_side] = self.get_side_scorer(next_side).compute_upper_bounds(indices)
            bounds = self._combine_scores(indices, lambda side: side_bounds.get(side, 1.0))
            is_retained = bounds >= min_score - TIE_TOLERANCE
            indices = indices[is_retained]
            if not len(indices):
                break
            side_bounds.update({side: values[is_retained] for side, values in side_bounds.items()})
        return indices

    def _combine_scores(self, indices: Array | slice, get_side_scores: Callable[[int], Array | float]) -> Array:
        text_scores = self.text_scores[indices]
        if not self.side_masks:
            return text_scores

        def score_side(side: int) -> tuple[Array | float, Array]:
            return get_side_scores(side), self.side_masks[side][indices]

        # A masked side takes the other side's score. If both are masked, they take the text score.
        (inputs, has_inputs), (outputs, has_outputs) = score_side(0), score_side(1)
        inputs = np.where(has_inputs, inputs, np.where(has_outputs, outputs, text_scores))
        outputs = np.where(has_outputs, outputs, inputs)
        weights, mean = self._index.weights, (inputs + outputs) / 2
        signature = mean + weights.geometric_mean * (np.sqrt(inputs * outputs) - mean)
        scores: Array = weights.text * text_scores + (1 - weights.text) * signature
        for side in (2, 3):
            if self.side_features[side]:
                conditions, has_conditions = score_side(side)
                scores += weights.conditions * has_conditions * (conditions - scores)
        return scores


class OperationRanker:
    """Scores each operation by its maximum over the request's operations."""

    def __init__(self, scorers: Sequence[RequestScorer]) -> None:
        self._scorers = scorers

    def compute_upper_bounds(self) -> Array:
        return np.maximum.reduce([scorer.compute_upper_bounds() for scorer in self._scorers])  # type: ignore[no-any-return]

    def compute_scores(self, indices: Array) -> Array:
        return np.maximum.reduce([scorer.compute_scores(indices) for scorer in self._scorers])  # type: ignore[no-any-return]

    def match_operations(self, target_index: int) -> list[tuple[RequestScorer, int]]:
        """Return (request scorer, entry index) pairs by descending score."""
        if len(scorers := self._scorers) > 1:
            scorers = [max(scorers, key=lambda scorer: scorer.compute_scores(np.array([target_index]))[0])]
        return [(scorers[0], target_index)]


class ServiceRanker:
    """Scores a service by the optimal assignment of operations."""

    def __init__(self, index: CatalogIndex, scorers: Sequence[RequestScorer]) -> None:
        self._index, self._scorers = index, scorers

    def compute_upper_bounds(self) -> Array:
        similarities = np.array([scorer.compute_upper_bounds() for scorer in self._scorers])
        return AssignmentScorer(self._index.service_sets, similarities).compute_upper_bounds()

    def compute_scores(self, indices: Array) -> Array:
        blocks = self._compute_similarity_blocks(indices)
        return np.array([compute_set_similarity(block) for block in blocks])

    def match_operations(self, target_index: int) -> list[tuple[RequestScorer, int]]:
        (similarities,) = self._compute_similarity_blocks(np.array([target_index]))
        matches = sorted(zip(*solve_assignment(similarities), strict=True), key=lambda pair: -similarities[pair])
        return [(self._scorers[row], int(self._index.service_indptr[target_index] + column)) for row, column in matches]

    def _compute_similarity_blocks(self, indices: Array) -> list[Array]:
        offsets = self._index.service_indptr[indices]
        lengths = self._index.service_indptr[indices + 1] - offsets
        entry_indices = concatenate_ranges(offsets, lengths)
        similarities = np.array([scorer.compute_scores(entry_indices) for scorer in self._scorers])
        return np.split(similarities, compute_indptr(lengths)[1:-1], axis=1)[: len(indices)]
