"""The words in which two similar names differ, and whether the input ontologies show that those words matter."""

from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, encode_pairs, is_in_sorted
from ontosim.matching.name_pairs import NameComparison
from ontosim.matching.name_similarity import MAX_FUZZY_TERMS, select_unmatched_terms
from ontosim.matching.names import Lexicon
from ontosim.matching.parameters import PARAMETERS


class WordDifferences(NamedTuple):
    """One flag per name pair. A word that another name of the other entity has is no difference."""

    is_contrast: Array
    """The differing words also distinguish concepts within one ontology, as "artery" and "vein" may."""
    is_unexplained: Array
    """Some differing word has no learned substitute in the other name."""


def classify_differences(
    lexicon: Lexicon, comparison: NameComparison, names: Array, unmatched_masks: Array
) -> WordDifferences:
    """`names` and `unmatched_masks` are n x 2 arrays."""
    terms = [lexicon.terms.take(side) for side in names.T]
    other_terms = [lexicon.entity_terms.take(side) for side in lexicon.name_entities[names.T[::-1]]]
    unexplained = [
        _remove_substituted_terms(own.subtract_rows(others), counterpart.subtract_rows(own), comparison.substitutes)
        for own, counterpart, others in zip(terms, terms[::-1], other_terms, strict=True)
    ]
    differing = [side.filter_entries(~comparison.is_optional[side.indices]) for side in unexplained]
    has_difference = np.array([side.row_lengths > 0 for side in differing])
    is_addition = np.logical_xor(*has_difference)
    # A spelling variant or an abbreviation is no replacement.
    replaced = [
        select_unmatched_terms(lexicon, names[:, side], unmatched_masks[:, side]).subtract_rows(other_terms[side])
        for side in (0, 1)
    ]
    is_replacement = has_difference.all(axis=0) & np.all([side.row_lengths > 0 for side in replaced], axis=0)

    rows, term_pairs = _enumerate_term_pairs(
        differing[0], differing[1], is_addition | is_replacement, len(lexicon.vocabulary)
    )
    distinct_pairs, pair_indices = np.unique(term_pairs, return_inverse=True)
    contrast_counts = np.zeros(len(names))
    np.maximum.at(contrast_counts, rows, comparison.learner.count_shared_contexts(distinct_pairs)[pair_indices])
    min_counts = np.where(is_addition, PARAMETERS.min_addition_contrasts, PARAMETERS.min_replacement_contrasts)
    return WordDifferences(contrast_counts >= min_counts, unexplained[0].row_lengths + unexplained[1].row_lengths > 0)


def _remove_substituted_terms(terms: CsrMatrix, others: CsrMatrix, substitutes: Array) -> CsrMatrix:
    """Remove from each row of `terms` those with a substitute in the same row of `others`."""
    others = others.filter_entries(others.row_lengths[others.row_indices] <= MAX_FUZZY_TERMS)
    counterparts = others.take(terms.row_indices)
    entries = counterparts.row_indices
    is_substitute = is_in_sorted(encode_pairs(terms.indices[entries], counterparts.indices), substitutes)
    return terms.filter_entries(np.bincount(entries, is_substitute, len(terms.indices)) == 0)


def _enumerate_term_pairs(
    left: CsrMatrix, right: CsrMatrix, is_included: Array, empty_term: int
) -> tuple[Array, Array]:
    """Return the row and the encoded terms of each pair in the rows' cross products. An empty row has `empty_term`."""

    def pad_rows(terms: CsrMatrix) -> CsrMatrix:
        empty = np.flatnonzero(terms.row_lengths == 0)
        rows, columns = np.append(terms.row_indices, empty), np.append(terms.indices, np.full(len(empty), empty_term))
        return CsrMatrix.from_pairs(rows[is_included[rows]], columns[is_included[rows]], terms.row_count)

    is_included = is_included & (np.maximum(left.row_lengths, right.row_lengths) <= MAX_FUZZY_TERMS)
    left = pad_rows(left)
    counterparts = pad_rows(right).take(left.row_indices)
    entries = counterparts.row_indices
    return left.row_indices[entries], encode_pairs(left.indices[entries], counterparts.indices)
