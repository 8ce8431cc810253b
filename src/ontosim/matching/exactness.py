"""The pairs whose names alone do not justify an exact match, and the evidence that overrides each rule."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, encode_pairs, is_in, is_in_sorted, unzip_pairs
from ontosim.matching.differences import WordDifferences, classify_differences
from ontosim.matching.direct_evidence import DirectEvidence
from ontosim.matching.entities import CLASS
from ontosim.matching.name_pairs import NameComparison
from ontosim.matching.names import Lexicon
from ontosim.matching.narrowing import Narrowing
from ontosim.matching.parameters import PARAMETERS
from ontosim.text.word_order import WordOrder


class ReviewCause(IntEnum):
    """The reason why a pair needs review, whatever its score."""

    NONE = 0
    NAMES = 1
    ANCESTORS = 2


class Exactness(NamedTuple):
    inexact_flags: dict[str, Array]
    """By feature name, the pairs that are only close matches."""
    review_causes: Array
    """The `ReviewCause` of each pair."""


def assess_exactness(
    lexicon: Lexicon,
    comparison: NameComparison,
    direct: DirectEvidence,
    features: dict[str, Array],
    scores: Array,
    narrowing: Narrowing,
) -> Exactness:
    """`scores` is the weighted sum of `features`."""
    # Siblings share their ancestors and often a template for definitions, so neither tells them apart.
    is_identified = (direct.link_strength > 0) | direct.is_accepted
    is_identified |= direct.definition_cosine >= PARAMETERS.same_definition_cosine
    has_same_descendants = features["descendants"] >= PARAMETERS.min_supporting_cosine
    has_support = is_identified | has_same_descendants | (direct.definition_cosine >= PARAMETERS.min_supporting_cosine)
    # Two different hierarchies can be parallel, as are organs and their abnormalities.
    is_confirmed = is_identified | (has_same_descendants & features["hierarchies_agree"])
    lacks_evidence = ~(is_identified | has_same_descendants)

    has_other_ancestors = features["ancestors"] < PARAMETERS.min_related_cosine
    is_class = lexicon.kinds[direct.first] == CLASS
    is_narrowing = narrowing.adds_word | (narrowing.adds_optional_head & has_other_ancestors & is_class)
    # Between unrelated ontologies, a superclass that has the added word is a coincidence.
    is_unrelated = features["low_overlap"] & (features["ancestors"] < PARAMETERS.min_supporting_cosine)
    is_narrowing |= is_unrelated & np.logical_xor(*direct.unmatched_masks.T)
    is_narrowing &= ~has_support & (np.minimum(features["domain"], features["range"]) <= 0)
    is_rearranged, has_other_head = _find_reordered_pairs(lexicon, comparison, direct)
    is_compared = ~is_confirmed & ~is_narrowing & (scores >= PARAMETERS.min_compared_score)
    differences = _compare_differing_words(lexicon, comparison, direct, is_compared)
    inexact_flags = {
        "narrowing": is_narrowing,
        "contrast": differences.is_contrast & lacks_evidence,
        "word_order": is_rearranged & lacks_evidence,
        "homonym": _find_homonyms(lexicon, direct, is_unrelated & ~is_narrowing & ~has_support),
    }
    has_name_difference = differences.is_unexplained | is_rearranged | has_other_head | (direct.similarity == 0)
    is_misplaced = features["hierarchies_agree"] & features["has_ancestors"] & has_other_ancestors
    conditions = [has_name_difference & ~is_confirmed, is_misplaced & ~has_support]
    return Exactness(inexact_flags, np.select(conditions, [ReviewCause.NAMES, ReviewCause.ANCESTORS]))


def _find_reordered_pairs(lexicon: Lexicon, comparison: NameComparison, direct: DirectEvidence) -> tuple[Array, Array]:
    """Return the pairs whose word order probably changes the meaning, and those with different heads."""
    name_pairs = encode_pairs(direct.first_names, direct.second_names)
    is_rearranged, has_other_head = (
        is_in_sorted(name_pairs, comparison.get_reordered_pairs(order))
        for order in (WordOrder.REARRANGED, WordOrder.OTHER_HEAD)
    )
    # One ontology may only put the modifier last, as in "member PC", unless the other uses that word as a head too.
    names = direct.first_names[has_other_head], direct.second_names[has_other_head]
    is_rearranged[has_other_head] = lexicon.have_shared_heads(*names)
    return is_rearranged, has_other_head


def _compare_differing_words(
    lexicon: Lexicon, comparison: NameComparison, direct: DirectEvidence, is_included: Array
) -> WordDifferences:
    """Classify the included pairs whose names differ in more than spacing, unless an external source equates them."""
    pairs = np.flatnonzero(is_included & (direct.similarity > 0) & (direct.similarity < 1))
    first, second, masks = direct.first_names[pairs], direct.second_names[pairs], direct.unmatched_masks[pairs]
    is_bridged = is_in(encode_pairs(first, second), encode_pairs(*unzip_pairs(comparison.external_reasons)))
    is_compared = ~lexicon.are_respaced(first, second) & ~(is_bridged & ~masks.any(axis=1))
    flags = np.zeros((2, len(is_included)), dtype=bool)
    names = np.column_stack([first, second])[is_compared]
    flags[:, pairs[is_compared]] = classify_differences(lexicon, comparison, names, masks[is_compared])
    return WordDifferences(*flags)


def _find_homonyms(lexicon: Lexicon, direct: DirectEvidence, is_included: Array) -> Array:
    """Return the included pairs whose equal name is a single word, and whose other names share no second word."""
    is_homonym: Array = is_included & (direct.similarity >= PARAMETERS.respaced_score)
    first, second = (lexicon.entity_terms.take(side[is_homonym]) for side in (direct.first, direct.second))
    is_single_word = lexicon.terms.row_lengths[direct.first_names[is_homonym]] == 1
    is_homonym[is_homonym] = is_single_word & (first.row_lengths - first.subtract_rows(second).row_lengths <= 1)
    return is_homonym
