"""The names of both ontologies as term sets."""

import re
from collections.abc import Collection
from functools import cached_property

import numpy as np

from ontosim._core.arrays import (
    Array,
    CsrMatrix,
    decode_pairs,
    encode_pairs,
    find_run_starts,
    is_in_sorted,
)
from ontosim._core.spans import Interner, Texts
from ontosim._core.threads import call_on_threads
from ontosim.engine.parallel import build_csr_parallel
from ontosim.matching.entities import CLASS, Entities
from ontosim.matching.parameters import PARAMETERS
from ontosim.text.antonyms import AntonymIndex
from ontosim.text.hashing import HASH_BASE, hash_concatenations
from ontosim.text.names import tokenize_names
from ontosim.text.normalization import Tokens
from ontosim.text.substitutions import hash_rows, hash_terms
from ontosim.text.vectors import compute_idf
from ontosim.text.word_order import WordOrder, compare_word_order

_MAX_POSTINGS = 30
_MIN_TOPIC_LABELS = 5
_SIGNIFICANT_SEPARATOR = re.compile(rb"[-.,;:/ _](?:(?<=\d.)(?:(?=\d)|(?<=-)(?=[ ,\0]|$))|(?<=\(-)(?=\)))")


class Lexicon:
    """An index of both ontologies' names. Target name and entity indices follow those of the source."""

    def __init__(self, source: Entities, target: Entities, without: Collection[str] = ()) -> None:
        texts = source.names + target.names
        entities = np.concatenate([source.name_entities, target.name_entities + source.size])
        weights = np.concatenate([source.name_weights, target.name_weights])
        sequences, self.vocabulary = tokenize_names(texts)
        terms = CsrMatrix.from_pairs(sequences.row_indices, sequences.indices, len(texts))
        self.term_hashes = hash_terms(len(self.vocabulary) + 1)
        hashes = hash_rows(terms, self.term_hashes)

        retained = select_distinct_names(entities, hashes, weights)
        retained = retained[terms.row_lengths[retained] > 0]
        self.texts = [texts[index] for index in retained.tolist()]
        self.terms, self.term_sequences = terms.take(retained), sequences.take(retained)
        self.name_hashes, self.name_entities, self.name_weights = (
            hashes[retained],
            entities[retained],
            weights[retained],
        )
        self.is_target = self.name_entities >= source.size
        self.unspaced_keys = call_on_threads(
            lambda: _hash_concatenations(self.term_sequences, self.vocabulary), lambda: _index_unspaced(self.texts)
        )
        """Equal for names whose terms, or whose texts, differ only in case and separators."""

        self.kinds = np.concatenate([source.kinds, target.kinds])
        names = CsrMatrix.from_pairs(self.name_entities, np.arange(len(retained)), len(self.kinds))
        labels = names.filter_entries(self.name_weights[names.indices] == 1)
        self.entity_terms, self.label_terms = names.compose_rows(self.terms), labels.compose_rows(self.terms)
        self.label_indices = np.full(len(self.kinds), -1)
        """The name index of each entity's label, or -1."""
        self.label_indices[labels.row_indices] = labels.indices
        edges = np.hstack([source.edges, target.edges + source.size])
        parent_terms = CsrMatrix.from_pairs(edges[0], edges[1], len(self.kinds)).compose_rows(self.label_terms)
        self.parent_hashes = hash_rows(parent_terms, self.term_hashes[::-1])
        """By entity, a hash of the terms in the labels of its parents."""
        self.term_weights = compute_idf(self.entity_terms, len(self.vocabulary))
        self._uses_opposites = "opposites" not in without
        self.antonyms = AntonymIndex(self.vocabulary, is_enabled=self._uses_opposites)

    @cached_property
    def topic_term(self) -> int:
        """The word that names a class in both ontologies and starts many labels, as "wine" may, or -1."""
        labels = self.label_indices[(self.kinds == CLASS) & (self.label_indices >= 0)]
        first_terms = self.term_sequences.indices[self.term_sequences.indptr[labels]]
        is_word, is_target = self.terms.row_lengths[labels] == 1, self.is_target[labels]
        shared = np.intersect1d(first_terms[is_word & is_target], first_terms[is_word & ~is_target])
        counts = np.bincount(first_terms[~is_word], minlength=len(self.vocabulary))[shared]
        is_topic = counts.max(initial=0) >= max(_MIN_TOPIC_LABELS, PARAMETERS.min_topic_fraction * len(labels))
        return int(shared[counts.argmax()]) if is_topic else -1

    def have_names(self, first: Array, second: Array) -> Array:
        return np.all(self.entity_terms.row_lengths[[first, second]], axis=0)

    def get_label_pairs(self, keys: Array) -> Array:
        """Return a 2 x n array of the label indices of the encoded entity pairs in which both have a label."""
        labels = self.label_indices[np.array(decode_pairs(keys))]
        return labels[:, labels.min(axis=0) >= 0]  # type: ignore[no-any-return]

    def are_antonym_labels(self, first: Array, second: Array, reversed_names: Array) -> Array:
        """Return whether the labels of each entity pair differ only in mutually exclusive terms.

        The sorted, encoded name pairs of `reversed_names` count as such labels too.
        """
        _, is_antonym = self.antonyms.find_pair_conflicts(self.label_terms, self.label_terms, first, second)
        first, second = self.label_indices[first], self.label_indices[second]
        is_antonym |= is_in_sorted(encode_pairs(first, second), reversed_names)
        return is_antonym & (np.minimum(first, second) >= 0)  # type: ignore[no-any-return]

    def has_antonym_terms(self, first: Array, second: Array) -> Array:
        """Return whether each name pair contains mutually exclusive terms."""
        return self.antonyms.find_pair_conflicts(self.terms, self.terms, first, second)[0]

    def has_reversed_symbols(self, first: Array, second: Array) -> Array:
        return self.antonyms.find_reversals(self.term_sequences.take(first), self.term_sequences.take(second))

    def compare_word_order(self, first: Array, second: Array) -> Array:
        """Return the `WordOrder` of each name pair. It is `EQUIVALENT` unless both names have the same terms."""
        orders, text_keys = np.zeros(len(first), dtype=np.int8), self.unspaced_keys[1]
        pairs = np.flatnonzero((self.name_hashes[first] == self.name_hashes[second]) & self._uses_opposites)
        pairs = pairs[text_keys[first[pairs]] != text_keys[second[pairs]]]
        orders[pairs] = compare_word_order(*([self.texts[n] for n in side[pairs].tolist()] for side in (first, second)))
        orders[pairs[self.has_reversed_symbols(first[pairs], second[pairs])]] = WordOrder.REVERSED
        return orders

    def have_shared_heads(self, first: Array, second: Array) -> Array:
        """Return whether the last term of both names in each pair also ends a label in the other ontology."""
        last_terms = self.term_sequences.indices[self.term_sequences.indptr[1:] - 1]
        labels = self.label_indices[self.label_indices >= 0]
        is_head = np.zeros((2, len(self.vocabulary)), dtype=bool)
        is_head[self.is_target[labels].view(np.int8), last_terms[labels]] = True
        return is_head[1, last_terms[first]] & is_head[0, last_terms[second]]  # type: ignore[no-any-return]

    def are_respaced(self, first: Array, second: Array) -> Array:
        return np.logical_or(*(keys[first] == keys[second] for keys in self.unspaced_keys))  # type: ignore[no-any-return]

    def get_shared_terms(self, first: Array, second: Array) -> CsrMatrix:
        left = self.terms.take(first)
        return left.subtract_rows(left.subtract_rows(self.terms.take(second)))

    def has_unique_shared_terms(self, first: Array, second: Array) -> Array:
        """Return whether each name pair's shared terms co-occur in exactly one entity of its kind per side."""
        shared, postings = self.get_shared_terms(first, second), self.entity_terms.transpose(len(self.vocabulary))
        counts = postings.row_lengths[shared.indices]
        rarest = np.lexsort((counts, shared.row_indices))[find_run_starts(shared.row_indices)]
        rarest = rarest[counts[rarest] <= _MAX_POSTINGS]
        probes = postings.take(shared.indices[rarest])
        pairs = shared.row_indices[rarest][probes.row_indices]
        has_all = shared.take(pairs).subtract_rows(self.entity_terms.take(probes.indices)).row_lengths == 0
        is_same_kind = self.kinds[probes.indices] == self.kinds[self.name_entities[first[pairs]]]
        return np.bincount(pairs, has_all & is_same_kind, len(first)) == 2  # type: ignore[no-any-return]


def union_rows(*matrices: CsrMatrix) -> CsrMatrix:
    def merge_block(block: slice) -> CsrMatrix:
        parts = [matrix.slice_rows(block) for matrix in matrices]
        rows, columns = np.hstack([[part.row_indices, part.indices] for part in parts])
        return CsrMatrix.from_pairs(rows, columns, parts[0].row_count)

    return build_csr_parallel(merge_block, matrices[0].row_count, "Indexing names")


def compose_rows_parallel(left: CsrMatrix, right: CsrMatrix) -> CsrMatrix:
    """Return `left.compose_rows(right)`, computed in row blocks that fit in the CPU cache."""
    return build_csr_parallel(
        lambda block: left.slice_rows(block).compose_rows(right), left.row_count, "Indexing names"
    )


def select_distinct_names(major_keys: Array, minor_keys: Array, weights: Array) -> Array:
    """Return the index of the name of highest weight for each distinct pair of keys, in key order."""
    order = np.lexsort((-weights, minor_keys, major_keys))
    is_first = np.ones(len(order), dtype=bool)
    is_first[1:] = (np.diff(major_keys[order]) != 0) | (np.diff(minor_keys[order]) != 0)
    return order[is_first]


def _hash_concatenations(rows: CsrMatrix, vocabulary: list[str]) -> Array:
    """Return a polynomial hash of each row's joined terms. A number ends in a separator: "1,2" is not "12"."""
    words = [f"{term}|" if term.isdigit() else term for term in vocabulary]
    # Callers add the entity kind, which without this factor could cancel a difference in the first letter.
    return hash_concatenations(Tokens(rows, words)) * HASH_BASE


def _index_unspaced(texts: list[str]) -> Array:
    """Return ids that ignore case and separators, except the separators in "1,2" and the signs in "CD4-" and "C#"."""
    text = _SIGNIFICANT_SEPARATOR.sub(b"|", "\0".join([*texts, ""]).casefold().encode(errors="replace"))
    packed = np.frombuffer(text.translate(None, b" -_.,;:/()'"), np.uint8)
    return Interner().intern(Texts.from_packed(packed)).astype(np.uint64) << np.uint64(8)
