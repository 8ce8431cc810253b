"""Pairs in which one name adds words to the other, and the evidence that those words add no meaning."""

import re
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim.matching.name_similarity import MAX_FUZZY_TERMS, select_unmatched_terms
from ontosim.matching.names import Lexicon
from ontosim.matching.structure import GraphFeatures

_PREPOSITION = re.compile(r"[ _](?:of|in|for|with|to)[ _]", re.IGNORECASE)


class Narrowing(NamedTuple):
    """One flag per name pair."""

    adds_word: Array
    """One name adds a word that is neither optional nor implied by the shorter name."""
    adds_optional_head: Array
    """It adds a head noun that is optional but not implied, as "cell" in "hair follicle cell"."""


def find_narrowing_pairs(
    lexicon: Lexicon, graph: GraphFeatures, names: Array, unmatched_masks: Array, is_optional: Array
) -> Narrowing:
    """`names` and `unmatched_masks` are n x 2 arrays.

    Shared ancestors imply no word: "insulin receptor" and "insulin" are both proteins.
    """
    indices = np.flatnonzero(np.logical_xor(*unmatched_masks.T))
    sides = (unmatched_masks[indices, 1] > 0).astype(np.int64)
    longer, shorter = names[indices, sides], names[indices, 1 - sides]
    added = select_unmatched_terms(lexicon, longer, unmatched_masks[indices, sides])
    entities = lexicon.name_entities[shorter]

    # The shorter name's synonyms and superclasses imply any word, as in "patella" and "patella bone".
    added = added.subtract_rows(lexicon.entity_terms.take(entities))
    added = _subtract_labels(added, graph.superclasses.take(entities), lexicon)
    # Related classes imply only modifiers: an author who writes papers is a "paper author", but no "author paper".
    sequences = lexicon.term_sequences.take(longer)
    is_head = added.indices == sequences.indices[_find_heads(lexicon, longer, sequences)][added.row_indices]
    has_optional_head = added.filter_entries(is_head & is_optional[added.indices]).row_lengths > 0
    has_added_head = added.filter_entries(is_head & ~is_optional[added.indices]).row_lengths > 0
    added = added.filter_entries(~is_optional[added.indices] & (added.indices != lexicon.topic_term))
    added = _subtract_labels(added, graph.get_related(entities), lexicon)

    # An inserted word that names a neighbor of the longer name is redundant, unless it distinguishes two entities.
    first, last = (
        sequences.indices[ends][added.row_indices] for ends in (sequences.indptr[:-1], sequences.indptr[1:] - 1)
    )
    inserted = added.filter_entries((added.indices != first) & (added.indices != last))
    is_narrowing_row = has_added_head | (added.row_lengths > 0)
    rows = np.flatnonzero(~has_added_head & (inserted.row_lengths == added.row_lengths) & is_narrowing_row)
    neighbors = graph.get_related(lexicon.name_entities[longer[rows]])
    rows = rows[_subtract_labels(inserted.take(rows), neighbors, lexicon).row_lengths == 0]
    is_narrowing_row[rows] = ~lexicon.has_unique_shared_terms(longer[rows], shorter[rows])
    flags = np.zeros((2, len(names)), dtype=bool)
    flags[:, indices] = is_narrowing_row, has_optional_head
    return Narrowing(*flags)


def _subtract_labels(terms: CsrMatrix, entities: CsrMatrix, lexicon: Lexicon) -> CsrMatrix:
    """Remove from each row of `terms` those in the label of an entity in the same row of `entities`."""
    entities, labels = entities.take(terms.row_indices), lexicon.label_terms
    words = labels.take(entities.indices)
    entries = entities.row_indices[words.row_indices]
    return terms.filter_entries(np.bincount(entries, words.indices == terms.indices[entries], len(terms.indices)) == 0)


def _find_heads(lexicon: Lexicon, names: Array, sequences: CsrMatrix) -> Array:
    """Return the position in `sequences` of each name's head noun: its last word before any preposition."""
    phrases = (_PREPOSITION.split(lexicon.texts[name], maxsplit=1) for name in names.tolist())
    lengths = [len(parts[0].replace("_", " ").split()) if len(parts) > 1 else MAX_FUZZY_TERMS for parts in phrases]
    positions: Array = sequences.indptr[:-1] + np.clip(np.array(lengths, np.int64), 1, sequences.row_lengths) - 1
    return positions
