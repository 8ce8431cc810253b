"""Similarity between a request's parameters or conditions and those of a catalog."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim.discovery.assignment import ColumnSets
from ontosim.discovery.concepts import (
    AncestorSimilarity,
    ConceptIndices,
    MeasureSimilarity,
    lists_to_csr,
)
from ontosim.discovery.entries import OperationEntry
from ontosim.discovery.resolver import ConceptResolver
from ontosim.discovery.terms import Tokenizer
from ontosim.discovery.tfidf import Documents, TfidfIndex, build_tfidf_arrays
from ontosim.discovery.weights import DiscoveryWeights
from ontosim.engine.overlap import compute_dot_products
from ontosim.ontology.services import Atom, Operation, Parameter

SIDES = ("input", "output", "precondition", "effect")
_MAX_CACHED_CELLS = 1 << 22
_NEGATION_PREFIX = "not "


class ParameterFeatures(NamedTuple):
    """The attributes of a parameter or condition that determine its scores."""

    name: str
    details: str = ""
    concepts: ConceptIndices = ()
    is_negated: bool = False


def has_unspecified_schema(entry: OperationEntry) -> tuple[bool, bool]:
    """Return whether the inputs and the outputs are unspecified. Only tools may omit a schema."""
    is_tool = entry.service.format == "tools"
    return is_tool and not entry.operation.parameters, is_tool and not entry.operation.outputs


class ParameterIndex:
    """The distinct parameter features of a catalog, and each operation's column set for each side."""

    def __init__(
        self, entries: list[OperationEntry], resolver: ConceptResolver, tokenizer: Tokenizer, weights: DiscoveryWeights
    ) -> None:
        self._resolver, self._tokenizer, self._weights = resolver, tokenizer, weights
        self._row_cache: dict[ParameterFeatures, Array] = {}
        self.columns: dict[ParameterFeatures, int] = {}
        operation_columns = [
            [[self.columns.setdefault(features, len(self.columns)) for features in side] for side in sides]
            for sides in (self.extract_features(entry.operation) for entry in entries)
        ]
        self.sides = [ColumnSets(lists) for lists in zip(*operation_columns, strict=True)]
        self.has_unspecified_schema = np.array(list(map(has_unspecified_schema, entries))).T
        documents = Documents.from_terms(list(map(self._tokenize_features, self.columns)))
        self._name_index = TfidfIndex(build_tfidf_arrays(documents), len(self.columns))
        concepts = [features.concepts for features in self.columns]
        self._name_weights = np.where(list(map(bool, concepts)), weights.annotated_name, 1)
        self._concept_similarity: MeasureSimilarity | AncestorSimilarity | None = None
        if resolver.measure is not None:
            self._concept_similarity = MeasureSimilarity(resolver.measure, concepts)
        elif resolver.concepts is not None and any(concepts):
            operation_parameters = lists_to_csr([list(chain(*sides)) for sides in operation_columns])
            self._concept_similarity = AncestorSimilarity(resolver.concepts.ontology, concepts, operation_parameters)

    def extract_features(self, operation: Operation) -> list[list[ParameterFeatures]]:
        """Return one list for each of `SIDES`."""
        return [[self._make_features(item) for item in side] for side in operation.sides]

    def compute_similarities(self, requested: Sequence[ParameterFeatures]) -> Array:
        """Return a matrix with a row for each of `requested` and a column for each distinct catalog parameter."""
        rows = {features: self._row_cache.get(features) for features in requested}
        if missing := [features for features, row in rows.items() if row is None]:
            if len(self._row_cache) * len(self.columns) > _MAX_CACHED_CELLS:
                self._row_cache.clear()
            self._row_cache |= (computed := dict(zip(missing, self._compute_rows(missing), strict=True)))
            rows |= computed
        return np.array([rows[features] for features in requested]).reshape(len(requested), len(self.columns))

    def _compute_rows(self, requested: Sequence[ParameterFeatures]) -> Array:
        queries = list(map(self._tokenize_features, requested))
        vectors = self._name_index.build_vectors(queries, counts_unknown=True)
        similarities = compute_dot_products(vectors, self._name_index.postings, len(self.columns))
        for row, features in zip(similarities, requested, strict=True):
            if features.concepts and self._concept_similarity is not None:
                concept_scores = self._concept_similarity.compute_scores(features.concepts)
                np.maximum(row * self._name_weights, concept_scores, out=row)
        return similarities

    def explain_pair(self, requested: ParameterFeatures, offered: ParameterFeatures, score: float) -> str:
        similarity = self._concept_similarity if requested.concepts else None
        if similarity is not None and similarity.compute_scores(requested.concepts)[self.columns[offered]] >= score:
            return similarity.explain_pair(requested.concepts, offered.concepts)
        a, b = ({t: 0 for _, terms in self._tokenize_features(side) for t in terms} for side in (requested, offered))
        shared = [term.removeprefix(_NEGATION_PREFIX) for term in a if term in b]
        words = self._tokenizer.find_surface_forms(shared, f"{requested.name} {requested.details}")
        return "shared words: " + ", ".join(words)

    def _make_features(self, item: Parameter | Atom) -> ParameterFeatures:
        if isinstance(item, Atom):
            return ParameterFeatures(self._resolver.get_name(item.predicate), is_negated=item.negated)
        if not item.concepts:
            return ParameterFeatures(item.name, " ".join([item.description, *(field.name for field in item.fields)]))
        indices = tuple(sorted({i for i in map(self._resolver.find_index, item.concepts) if i is not None}))
        return ParameterFeatures(" ".join(map(self._resolver.get_name, item.concepts)), item.name, indices)

    def _tokenize_features(self, features: ParameterFeatures) -> list[tuple[float, list[str]]]:
        name, details, _, is_negated = features
        fields = [
            (1.0, self._tokenizer.tokenize(name)),
            (self._weights.parameter_details, self._tokenizer.tokenize(details)),
        ]
        if name and not any(terms for _, terms in fields):  # The name is a stop word, such as `from` or `to`.
            fields = [(1, [name.casefold()])]
        return [(w, [_NEGATION_PREFIX + term for term in terms]) for w, terms in fields] if is_negated else fields
