"""The evidence for an entity pair that needs no anchors: names, ids and definitions."""

from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import (
    Array,
    decode_pairs,
    is_in_sorted,
)
from ontosim.matching.candidates import find_cross_neighbors
from ontosim.matching.entities import Entities
from ontosim.matching.links import SAME_ID_STRENGTH
from ontosim.matching.name_pairs import NameComparison
from ontosim.matching.names import Lexicon
from ontosim.matching.parameters import FEATURE_WEIGHTS, PARAMETERS
from ontosim.text.normalization import tokenize_texts
from ontosim.text.vectors import compute_paired_dots, compute_tf_idf, count_terms
from ontosim.text.word_order import WordOrder

# Shorter definitions are often boilerplate.
_MIN_DEFINITION_TERMS = 3
_CANDIDATES_PER_DEFINITION = 2


class DefinitionIndex:
    def __init__(self, source: Entities, target: Entities) -> None:
        sides = source.definitions, target.definitions
        texts = [*sides[0], *sides[1]] if all(map(any, sides)) else [""] * (source.size + target.size)
        terms, _ = tokenize_texts(texts)
        counts = count_terms(terms.row_indices, terms.indices, len(texts))
        self._vectors = compute_tf_idf(
            counts.filter_entries(counts.row_lengths[counts.row_indices] >= _MIN_DEFINITION_TERMS)
        )
        self._kinds = np.concatenate([source.kinds, target.kinds])
        self._is_target = np.arange(len(texts)) >= source.size

    def find_candidates(self, is_unmatched: Array) -> Array:
        """Pair each unmatched entity with the other side's unmatched entities of most similar definition."""
        kinds = np.where(is_unmatched & (self._vectors.row_lengths > 0), self._kinds, -1)
        return find_cross_neighbors(self._vectors, kinds, self._is_target, is_unmatched, _CANDIDATES_PER_DEFINITION)

    def compute_cosines(self, first: Array, second: Array) -> Array:
        return compute_paired_dots(self._vectors, first, second)


class DirectEvidence(NamedTuple):
    """The evidence for each entity pair that needs no anchors. Indices are the lexicon's."""

    first: Array
    second: Array
    first_names: Array
    second_names: Array
    similarity: Array
    unmatched_masks: Array
    definition_cosine: Array
    link_strength: Array
    is_accepted: Array
    name_score: Array
    id_score: Array
    definition_score: Array
    total: Array


def combine_direct_evidence(
    keys: Array,
    lexicon: Lexicon,
    comparison: NameComparison,
    definitions: DefinitionIndex,
    link_strength: Array,
    is_accepted: Array,
) -> DirectEvidence:
    """Combine names, ids and definitions, and drop the pairs that structure could not lift to the threshold."""
    names, (first, second) = comparison.pairs, decode_pairs(keys)
    # Antonyms often have nearly equal definitions, and may share an inexact synonym.
    is_allowed = ~lexicon.are_antonym_labels(first, second, comparison.get_reordered_pairs(WordOrder.REVERSED))
    rows = align_to_keys(keys, names.keys, np.arange(len(names.keys)), -1)

    def align_column(column: Array, default: int = 0) -> Array:
        return np.concatenate([column, np.full((1, *column.shape[1:]), default, column.dtype)])[rows]

    similarity, weighted_similarity = (
        align_column(column) * is_allowed for column in (names.similarity, names.weighted_similarity)
    )
    name_score = similarity - PARAMETERS.synonym_penalty * (similarity - weighted_similarity)
    cosine = definitions.compute_cosines(first, second) * is_allowed
    definition_score = (1 - name_score) * PARAMETERS.definition_strength * cosine**PARAMETERS.definition_exponent
    link_score = np.where(lexicon.have_names(first, second), link_strength * is_allowed, np.sqrt(link_strength))
    id_score = (1 - name_score - definition_score) * link_score
    id_score += np.where(link_strength == SAME_ID_STRENGTH, PARAMETERS.id_bonus, PARAMETERS.xref_bonus * link_strength)
    definition_score += PARAMETERS.definition_bonus * cosine**PARAMETERS.definition_exponent
    total = weighted_similarity + id_score + definition_score + FEATURE_WEIGHTS["known"] * is_accepted
    pairs = first, second, *(align_column(side, -1) for side in (names.first, names.second))
    masks = align_column(names.unmatched_masks)
    columns = (
        *pairs,
        similarity,
        masks,
        cosine,
        link_strength,
        is_accepted,
        name_score,
        id_score,
        definition_score,
        total,
    )
    return DirectEvidence(*(column[total > PARAMETERS.min_candidate_score] for column in columns))


def align_to_keys(keys: Array, value_keys: Array, values: Array, default: float = 0) -> Array:
    """Return the value of each of the sorted `keys`, or `default` if it is not in `value_keys`."""
    aligned, is_present = (
        np.full(len(keys), default, dtype=values.dtype),
        is_in_sorted(value_keys, keys),
    )
    aligned[np.searchsorted(keys, value_keys[is_present])] = values[is_present]
    return aligned
