"""Term counts of concepts' labels, synonyms and definitions."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, pack_strings
from ontosim.engine.parallel import build_csr_parallel
from ontosim.ontology.identifiers import get_local_name, is_readable
from ontosim.ontology.model import Ontology
from ontosim.text.normalization import stem_words, tokenize_texts, tokenize_words
from ontosim.text.vectors import count_field_terms, count_terms


class ConceptTerms(NamedTuple):
    """Concept-by-term counts. `texts.data` has two columns: the label and synonyms, and the definition."""

    labels: CsrMatrix
    texts: CsrMatrix


def count_concept_terms(ontology: Ontology) -> ConceptTerms:
    size = len(ontology)
    # The texts are, in order: a label per concept, a definition per entity, and the synonyms.
    entities, definitions = ontology.get_packed_texts("definitions")
    synonym_entities, synonyms = ontology.get_packed_texts("synonym")
    tokens = tokenize_texts(np.concatenate([pack_strings(list_text_labels(ontology)), definitions, synonyms])).rows
    name_texts = np.concatenate([np.arange(size), size + len(entities) + np.arange(len(synonym_entities))])
    names = CsrMatrix.from_pairs(np.concatenate([np.arange(size), synonym_entities]), name_texts, len(entities))

    def count_labels(rows: slice) -> CsrMatrix:
        labels = tokens.slice_rows(rows)
        return count_terms(labels.row_indices, labels.indices, labels.row_count)

    def count_texts(rows: slice) -> CsrMatrix:
        definition_terms = tokens.slice_rows(slice(size + rows.start, size + rows.stop))
        return count_field_terms([names.slice_rows(rows).expand_entries(tokens), definition_terms])

    return ConceptTerms(*(build_csr_parallel(count, size, "Counting terms") for count in (count_labels, count_texts)))


def count_name_terms(ontology: Ontology) -> tuple[CsrMatrix, list[str]]:
    """Return the term counts of each concept's label and synonyms combined, and the vocabulary."""
    labels, synonyms, synonym_concepts = _collect_names(ontology)
    rows, vocabulary = tokenize_texts([*labels, *synonyms])
    row_indices = np.concatenate([np.arange(len(ontology)), synonym_concepts])
    return count_terms(row_indices[rows.row_indices], rows.indices, len(ontology)), vocabulary


def _collect_names(ontology: Ontology) -> tuple[list[str], list[str], Array]:
    """Return the labels and synonyms of non-obsolete concepts, and each synonym's concept index."""
    synonyms = ontology.facts("synonym")
    live = np.flatnonzero(synonyms.entity_indices < len(ontology))
    return list_text_labels(ontology), [synonyms.texts[i] for i in live.tolist()], synonyms.entity_indices[live]


def list_text_labels(ontology: Ontology) -> list[str]:
    """Return `get_text_label` of every concept. Only a label that ends its concept's id needs the call."""
    labels = ontology.labels[: len(ontology)]
    for index in compress(range(len(labels)), map(str.endswith, ontology.names, labels, strict=False)):
        labels[index] = get_text_label(ontology, index)
    return labels


def get_text_label(ontology: Ontology, index: int) -> str:
    """Return the label, or "" if it is an opaque identifier used as a fallback label."""
    label, name = ontology.labels[index], ontology.names[index]
    is_code = name.endswith(label) and label == get_local_name(name) and (":" in label or not is_readable(label))
    return "" if is_code else label


def find_shared_words(ontology: Ontology, a: int, b: int) -> list[str]:
    """Return the words in the names and definition of `a` whose stems also occur in those of `b`."""

    def index_words_by_stem(index: int) -> dict[str, str]:
        texts = [
            get_text_label(ontology, index),
            *ontology.facts("synonym").get_texts(index),
            ontology.definitions[index],
        ]
        words_by_stem: dict[str, str] = {}
        for stem, word in zip(stem_words(tokens := tokenize_words(" ".join(texts))), tokens, strict=True):
            words_by_stem.setdefault(stem, word)
        return words_by_stem

    other_stems = index_words_by_stem(b)
    return [word for stem, word in index_words_by_stem(a).items() if stem and stem in other_stems]
