"""Selection of mappings from scored candidates."""

from collections import abc
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, argsort_stable, compute_indptr
from ontosim._core.jit import kernel
from ontosim._core.top_k import keep_top_k_per_row, quantize_scores
from ontosim.matching.entities import Pair
from ontosim.matching.parameters import PARAMETERS
from ontosim.ontology.mappings import Mapping


class MatchResult(NamedTuple):
    """The mappings that a method found, excluding the known mappings."""

    selected: dict[Pair, Mapping]
    """In descending order of priority for repair."""
    runners_up: abc.Iterable[Mapping]
    evidence: abc.Mapping[tuple[str, str], dict[str, float]]
    displaced: abc.Mapping[Pair, Mapping] = MappingProxyType({})
    """The mappings that would be selected if a competing one had not been accepted."""
    identities: abc.Sequence[Pair] = ()
    """The pairs with the same IRI, which need no mapping."""


def select_one_to_one(sources: Array, targets: Array, scores: Array) -> Array:
    """Return the mask of a greedy one-to-one matching, by descending score and then in the given order."""
    is_selected, order = np.zeros(len(scores), dtype=bool), np.argsort(-quantize_scores(scores), kind="stable")
    is_used = np.zeros((2, max(sources.max(initial=0), targets.max(initial=0)) + 1), dtype=bool)
    _select_greedily(sources[order], targets[order], order, is_used, is_selected, steps=len(order))
    return is_selected


def compute_confidences(
    sources: Array, targets: Array, scores: Array, name_scores: Array, is_one_to_one: bool, known_scores: Array
) -> tuple[Array, Array]:
    """Return the mask of eligible pairs, and each pair's confidence: its score minus a margin penalty.

    An entity has one counterpart, or several if the other ontology has duplicates under different ids.
    `known_scores` is the part of each score that comes from the user's accepting the pair.
    """
    threshold, min_duplicate_score = PARAMETERS.threshold, PARAMETERS.min_duplicate_score

    def compute_margins(values: Array) -> Array:
        return values - np.maximum(*(_get_best_competing_scores(side, values) for side in (sources, targets)))

    adjusted = scores - PARAMETERS.margin_penalty * np.maximum(PARAMETERS.safe_margin - compute_margins(scores), 0)
    is_best = select_one_to_one(sources, targets, scores)
    # Accepting one of two entities with the same name is no evidence against the other.
    has_same_name = name_scores >= PARAMETERS.min_duplicate_name_score
    is_close = compute_margins(scores - known_scores * has_same_name) >= -PARAMETERS.max_duplicate_gap
    is_duplicate = has_same_name & is_close & (scores >= min_duplicate_score)
    is_confident = is_best & ((adjusted >= threshold) | is_duplicate)
    both_have_better = np.isin(sources, sources[is_confident]) & np.isin(targets, targets[is_confident])
    is_eligible = is_best | (is_duplicate & ~both_have_better & (not is_one_to_one))
    adjusted = np.maximum(adjusted, (is_duplicate & is_eligible) * (threshold + (scores - min_duplicate_score) / 4))
    # Raw scores can exceed 1. Map those above the threshold into [threshold, 1) with a saturating exponential.
    saturated = 1 - (1 - threshold) * np.exp(-np.maximum(adjusted - threshold, 0) / (1 - threshold))
    return is_eligible, np.where(adjusted > threshold, saturated, adjusted + 0.0).round(3)


def scale_into_review_band(confidences: Array) -> Array:
    """Map the confidences above the default threshold into the range that is marked for review, keeping their order."""
    low, high = PARAMETERS.threshold, PARAMETERS.review_threshold - 0.001
    return np.minimum(confidences, low + (confidences - low) * (high - low) / (1 - low)).round(3)


def select_best_per_entity(entities: Array, scores: Array, count: int) -> Array:
    """Return the indices of the `count` best pairs of each entity."""
    order = argsort_stable(entities)
    rows = CsrMatrix(compute_indptr(np.bincount(entities)), order, scores[order])
    return keep_top_k_per_row(rows, count).indices


def _get_best_competing_scores(entities: Array, scores: Array) -> Array:
    """Return the best score among the other pairs of the same entity, or 0."""
    best, second_best = np.zeros((2, entities.max(initial=0) + 1))
    np.maximum.at(best, entities, scores)
    is_best = scores == best[entities]
    is_sole_best = is_best & (np.bincount(entities, is_best)[entities] == 1)
    np.maximum.at(second_best, entities[~is_sole_best], scores[~is_sole_best])
    return np.where(is_sole_best, second_best[entities], best[entities])  # type: ignore[no-any-return]


@kernel
def _select_greedily(sources: Array, targets: Array, pairs: Array, is_used: Array, is_selected: Array) -> None:
    for i in range(len(pairs)):
        if not (is_used[0, sources[i]] or is_used[1, targets[i]]):
            is_used[0, sources[i]] = is_used[1, targets[i]] = is_selected[pairs[i]] = True
