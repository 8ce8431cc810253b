"""The matchable entities of one ontology (classes, properties and individuals) and their names."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, encode_pairs, unzip_pairs
from ontosim.matching.parameters import PARAMETERS
from ontosim.ontology.axioms import BUILT_IN, OBO_IN_OWL, iter_operands
from ontosim.ontology.document import Kind
from ontosim.ontology.identifiers import get_local_name, is_iri, is_readable, split_words
from ontosim.ontology.model import Ontology
from ontosim.text.concepts import get_text_label

type Pair = tuple[int, int]

ENTITY_KINDS = (Kind.CLASS, Kind.OBJECT_PROPERTY, Kind.DATA_PROPERTY, Kind.INDIVIDUAL)
CLASS, OBJECT_PROPERTY, DATA_PROPERTY, INDIVIDUAL = range(len(ENTITY_KINDS))

_MAX_COMMENT_WORDS = 6
_CODE = re.compile(r"[A-Za-z]*[-_:.]?\d[\d._-]*")
# Some ontologies mark obsolete classes only in the label, or by a parent. "Obsolete inventory" is a live class.
_OBSOLETE_ROOT_LABEL = re.compile(r"(obsolete|deprecated|retired)[ _]?(class|concept|term)(e?s)?", re.IGNORECASE)
_OBSOLETE_LABEL = re.compile(
    rf"obsolete[ _]|(OBSOLETE|DEPRECATED)(?![ _][A-Z]+$)|(?i:obsolete:|{_OBSOLETE_ROOT_LABEL.pattern}$)"
)
_PASSIVE = re.compile(r".*\b(?:of|by)$", re.IGNORECASE)


class Entities:
    """Entities by ontology index. `kinds` holds an index into `ENTITY_KINDS`, or -1 if not matchable."""

    def __init__(self, ontology: Ontology, without: Collection[str] = ()) -> None:
        self.ontology, self._without = ontology, without
        self.size = len(ontology.kinds)
        self.kinds = classify_entities(ontology)

        self.matchable = matchable = np.flatnonzero(self.kinds >= 0).tolist()
        synonyms, scopes = ontology.facts("synonym"), ontology.synonym_details()[0]
        retained = np.flatnonzero((self.kinds[synonyms.entity_indices] >= 0) & ("synonyms" not in without))
        readable_ids = {entity: words for entity in matchable if (words := _split_readable_id(ontology, entity))}
        self.labels = {entity: _get_label(ontology, entity) for entity in matchable}
        self.names = [
            *self.labels.values(),
            *readable_ids.values(),
            *map(synonyms.texts.__getitem__, retained.tolist()),
        ]
        self.name_entities = np.append(
            np.array([*matchable, *readable_ids], np.int64), synonyms.entity_indices[retained]
        )
        scopes = np.append(np.full(len(readable_ids), "EXACT"), scopes[retained])
        weights = (
            [PARAMETERS.exact_synonym_weight, PARAMETERS.related_synonym_weight],
            PARAMETERS.inexact_synonym_weight,
        )
        self.name_weights = np.append(
            np.ones(len(matchable)), np.select([scopes == "EXACT", scopes == "RELATED"], *weights)
        )

    def encode_pairs(self, pairs: Iterable[Pair]) -> Array:
        """Encode (entity, target entity) pairs, with target indices that follow this ontology's."""
        sources, targets = unzip_pairs(pairs)
        return encode_pairs(sources, targets + self.size)

    def get_name_role(self, entity: int, name: str) -> str:
        return (
            "label" if self.ontology.labels[entity] == name else "comment" if self.labels[entity] == name else "synonym"
        )

    @cached_property
    def folded_labels(self) -> Array:
        """Case-folded labels, with punctuation preserved."""
        return np.array([label.casefold().replace("_", " ") for label in self.ontology.labels], dtype=object)

    @cached_property
    def is_passive(self) -> Array:
        """Whether each entity is an object property with an inverse-style name: "author of", "written by"."""
        is_passive = self.kinds == OBJECT_PROPERTY
        labels = self.ontology.labels
        is_passive[is_passive] = [bool(_PASSIVE.match(split_words(labels[n]))) for n in np.flatnonzero(is_passive)]
        return is_passive  # type: ignore[no-any-return]

    @cached_property
    def definitions(self) -> list[str]:
        """Definitions, with "" for boilerplate that several entities share."""
        if "definitions" in self._without:
            return [""] * self.size
        texts = self.ontology.definitions
        counts = Counter(texts[entity] for entity in self.matchable)
        return [
            text if kind >= 0 and counts[text] == 1 else ""
            for text, kind in zip(texts, self.kinds.tolist(), strict=True)
        ]

    @property
    def edges(self) -> Array:
        """A 2 x n array of the edges from each concept to its parents and to its related concepts."""
        parents, links = self.ontology.taxonomy.parents, self.ontology.links
        return np.hstack([[parents.row_indices, parents.indices], links[::2, links[2] < len(self.ontology)]])

    @property
    def superclasses(self) -> CsrMatrix:
        rows = self.ontology.subclass_taxonomy.ancestors
        return CsrMatrix(np.pad(rows.indptr, (0, self.size - rows.row_count), mode="edge"), rows.indices)

    @cached_property
    def domains(self) -> CsrMatrix:
        """The domain classes of each property, and the types of each individual."""
        types = self.ontology.facts("type")
        return self._index_classes("PropertyDomain", zip(types.entity_indices.tolist(), types.texts, strict=True))

    @cached_property
    def ranges(self) -> CsrMatrix:
        return self._index_classes("PropertyRange", ())

    def _index_classes(self, axiom_suffix: str, types: Iterable[tuple[int, str]]) -> CsrMatrix:
        ontology, pairs = self.ontology, list(types)
        properties = {ontology.names[index]: index for index in range(len(ontology), self.size)}
        for kind, name, *rest in ontology.axioms:
            if kind.endswith(axiom_suffix) and name in properties:
                pairs += [(properties[name], str(member)) for member in iter_operands(rest[0], "ObjectUnionOf")]
        entities, classes = unzip_pairs((a, ontology.numbers[name]) for a, name in pairs if name in ontology.numbers)
        return CsrMatrix.from_pairs(entities, classes, self.size)


def classify_entities(ontology: Ontology) -> Array:
    """Return each entity's index into `ENTITY_KINDS`, or -1 if it is obsolete, built in or only mentioned."""
    kinds = np.full(len(ontology.kinds), -1)
    for index, kind in reversed(list(enumerate(ENTITY_KINDS))[1:]):
        kinds[ontology.of_kind(kind)] = index
    kinds[ontology.of_kind(Kind.OBSOLETE)] = -1
    kinds[: len(ontology)] = CLASS
    kinds[[name.startswith((*BUILT_IN, OBO_IN_OWL)) for name in ontology.names]] = -1
    for index, label in enumerate(ontology.labels):
        if _OBSOLETE_LABEL.match(label):
            kinds[index] = -1
            if index < len(ontology) and _OBSOLETE_ROOT_LABEL.fullmatch(label):
                kinds[ontology.subclass_taxonomy.get_descendants(index)] = -1
    return kinds


def _get_label(ontology: Ontology, entity: int) -> str:
    """Return the label, or a short comment in place of a label that is missing or only a code, such as C1234."""
    label = get_text_label(ontology, entity)
    if label and (" " in label or not _CODE.fullmatch(label)):
        return label
    comment = ontology.definitions[entity]
    is_name = 0 < len(comment.split()) <= _MAX_COMMENT_WORDS and not comment.startswith(("A ", "An ", "The "))
    return comment if is_name else label


def _split_readable_id(ontology: Ontology, entity: int) -> str:
    """Return the words of a readable IRI local name, or "" if there is none or it equals the label."""
    name = ontology.names[entity]
    if not is_iri(name) or not is_readable(local := get_local_name(name)):
        return ""
    return "" if (words := split_words(local)) == ontology.labels[entity] else words
