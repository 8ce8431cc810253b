"""The searchable names of an ontology's concepts, tokenized and indexed."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import (
    Array,
    Arrays,
    CsrMatrix,
    lookup_indices,
    pack_strings,
    unpack_strings,
)
from ontosim._core.cache import compute_hash
from ontosim.ontology.identifiers import get_local_name, is_iri, is_readable, split_words
from ontosim.ontology.store import EntityStore
from ontosim.text.hashing import hash_concatenations
from ontosim.text.names import find_numeral_contexts, tokenize_names
from ontosim.text.normalization import Tokens
from ontosim.text.substitutions import SubstitutionLearner
from ontosim.text.vectors import compute_idf, normalize_rows
from ontosim.text.word_order import is_inverted

NAME_FIELDS = ("label", "known text", "exact synonym", "id", "related synonym", "narrow synonym", "broad synonym")
LABEL, KNOWN_TEXT, EXACT_SYNONYM, READABLE_ID = range(4)

_NUMERAL_OR_LETTER = re.compile(r"(?i)[\W_](?:[ivx]+|[a-z])(?![a-z])")


class Names(NamedTuple):
    """Parallel columns. `fields` holds indices into `NAME_FIELDS`."""

    texts: list[str]
    concepts: Array
    fields: Array

    def append_names(self, texts: Sequence[str], concepts: Sequence[int] | Array, fields: Array | int) -> Names:
        return Names(
            [*self.texts, *texts],
            np.concatenate([self.concepts, np.array(concepts, dtype=np.int64)]),
            np.concatenate([self.fields, np.broadcast_to(fields, len(texts))]),
        )


def collect_names(store: EntityStore) -> Names:
    """Return the label, the synonyms and the words of the readable IRI of each live concept."""
    count, synonyms = len(store), store.facts("synonym")
    names = Names(store.labels[:count], np.arange(count), np.full(count, LABEL))
    live = np.flatnonzero(synonyms.entity_indices < count)
    scopes, scope_indices = np.unique(store.synonym_details()[0][live], return_inverse=True)
    fields = np.array([NAME_FIELDS.index(f"{scope.lower()} synonym") for scope in scopes], dtype=np.int64)
    texts = [synonyms.texts[position] for position in live.tolist()]
    names = names.append_names(texts, synonyms.entity_indices[live], fields[scope_indices])
    local_names = {index: get_local_name(name) for index, name in enumerate(store.names[:count]) if is_iri(name)}
    readable = [index for index, local_name in local_names.items() if is_readable(local_name)]
    return names.append_names([split_words(local_names[index]) for index in readable], readable, READABLE_ID)


def build_index_arrays(names: Names, concept_count: int) -> Arrays:
    """Return the arrays of a `NameIndex`, in a form that the cache can store."""
    numeral_contexts = find_numeral_contexts([text for text in names.texts if _NUMERAL_OR_LETTER.search(text)])
    sequences, vocabulary = tokens = tokenize_names(names.texts, numeral_contexts)
    terms = CsrMatrix.from_pairs(sequences.row_indices, sequences.indices, len(names.texts))
    concept_terms = CsrMatrix.from_pairs(names.concepts[terms.row_indices], terms.indices, concept_count)
    weights = compute_idf(concept_terms, len(vocabulary))
    substitutions = SubstitutionLearner(terms, len(vocabulary)).learn(names.concepts)
    return {
        "vocabulary": pack_strings(vocabulary),
        "numeral_contexts": pack_strings(sorted(numeral_contexts)),
        "weights": weights,
        "deletions": substitutions.deletions,
        "unspaced_hashes": hash_concatenations(tokens),
        "initials_hashes": hash_concatenations(Tokens(sequences, list(map(get_initial, vocabulary)))),
        **sequences.pack("sequences"),
        **normalize_rows(terms.with_data(weights[terms.indices])).pack("vectors"),
        **concept_terms.pack("concept_terms"),
        **substitutions.replacements.pack("replacements"),
    }


class NameIndex:
    """Names as rows of terms, with the substitutions and deletions learned from the ontology's synonyms."""

    def __init__(self, store: EntityStore, names: Names, arrays: Arrays) -> None:
        self.store, self.names = store, names
        self.vocabulary = unpack_strings(arrays["vocabulary"])
        self._numeral_contexts = frozenset(unpack_strings(arrays["numeral_contexts"]))
        self.weights = arrays["weights"]
        """The IDF of each term, over concepts."""
        self.deletions = arrays["deletions"]
        """The confidence that each term can be omitted from a name."""
        self.replacements = CsrMatrix.unpack(arrays, "replacements")
        self.sequences = CsrMatrix.unpack(arrays, "sequences")
        """The terms of each name, in order."""
        self.vectors = CsrMatrix.unpack(arrays, "vectors")
        """The unit-length IDF vector of each name."""
        self.concept_terms = CsrMatrix.unpack(arrays, "concept_terms")
        self.unspaced_hashes, self.initials_hashes = arrays["unspaced_hashes"], arrays["initials_hashes"]

    @cached_property
    def term_indices(self) -> dict[str, int]:
        return dict(zip(self.vocabulary, range(len(self.vocabulary)), strict=True))

    @cached_property
    def descendant_counts(self) -> Array:
        """The number of concepts at or below each concept."""
        taxonomy = self.store.taxonomy
        return np.bincount(taxonomy.ancestors.indices, minlength=len(self.store))[taxonomy.component_index]

    @cached_property
    def head_terms(self) -> frozenset[int]:
        """The terms that end a label with no inversion."""
        labels = [name for name, text in enumerate(self.names.texts[: len(self.store)]) if not is_inverted(text)]
        sequences = self.sequences.take(np.array(labels, dtype=np.int64))
        return frozenset(sequences.indices[sequences.indptr[1:][sequences.row_lengths > 0] - 1].tolist())

    def tokenize(self, texts: list[str]) -> Tokens:
        """Tokenize `texts` like the names. Their new terms are appended to a copy of `vocabulary`."""
        rows, terms = tokenize_names(texts, self._numeral_contexts)
        new_terms = [term for term in terms if term not in self.term_indices]
        indices = self.term_indices | {term: index for index, term in enumerate(new_terms, len(self.vocabulary))}
        term_indices = lookup_indices(indices, terms).astype(np.int32)
        return Tokens(rows._replace(indices=term_indices[rows.indices]), self.vocabulary + new_terms)


def load_name_index(store: EntityStore, known_names: Sequence[tuple[str, int]] = ()) -> NameIndex:
    """Return the index of the ontology's names and of `known_names`, which are (text, concept index) pairs."""
    texts, concepts = [text for text, _ in known_names], [concept for _, concept in known_names]
    names = collect_names(store).append_names(texts, concepts, KNOWN_TEXT)
    key = f"name index {compute_hash(texts, concepts)}"
    return NameIndex(store, names, store.prepared(key, lambda: build_index_arrays(names, len(store))))


def get_initial(term: str) -> str:
    """Return the part of `term` that an acronym keeps: its first letter, or a whole number."""
    return term if term.isdigit() else term[0]
