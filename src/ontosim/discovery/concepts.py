"""Concept similarity of annotated parameters."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, compute_indptr, sort_unique
from ontosim.engine.overlap import compute_dot_products
from ontosim.engine.results import score_matrix
from ontosim.errors import OptionError, format_truncated_list
from ontosim.measures.measure import Measure
from ontosim.ontology.model import Concept, Ontology

ConceptIndices = tuple[int, ...]


def lists_to_csr(lists: Sequence[Sequence[int]]) -> CsrMatrix:
    indptr = compute_indptr(np.array([len(row) for row in lists], dtype=np.int64))
    return CsrMatrix(indptr, np.array(list(chain.from_iterable(lists)), dtype=np.int32))


class AncestorSimilarity:
    """Dice coefficient of ancestor sets, with each ancestor weighted by its IDF in the catalog.

    `parameters` lists the concepts of each distinct parameter; `operations` lists the parameters of each
    operation.
    """

    def __init__(self, ontology: Ontology, parameters: Sequence[ConceptIndices], operations: CsrMatrix) -> None:
        self._ontology = ontology
        self._ancestors = ontology.taxonomy.ancestors
        ancestors = lists_to_csr(parameters).compose_rows(self._ancestors)
        frequencies = np.bincount(operations.compose_rows(ancestors).indices, minlength=len(ontology))
        self._weights = np.log((operations.row_count + 1) / (frequencies + 0.5))
        ancestors = ancestors.with_data(self._weights[ancestors.indices])
        self._totals = ancestors.sum_rows()
        self._postings = ancestors.transpose(len(ontology))

    def compute_scores(self, concepts: ConceptIndices) -> Array:
        ancestors = self._get_ancestors(concepts)
        vector = lists_to_csr([ancestors]).with_data(np.full(len(ancestors), 2))
        (shared,) = compute_dot_products(vector, self._postings, len(self._totals))
        return shared / (self._totals + self._weights[ancestors].sum())  # type: ignore[no-any-return]

    def explain_pair(self, requested: ConceptIndices, offered: ConceptIndices) -> str:
        a, b = set(self._get_ancestors(requested)), set(self._get_ancestors(offered))
        requested_label, offered_label = (self._format_labels(concepts) for concepts in (requested, offered))
        if a == b:
            return f"the same concept, {requested_label}"
        if a < b or b < a:
            return f"{offered_label} is {'narrower' if a < b else 'broader'} than {requested_label}"
        deepest_ancestor = max(sorted(a & b), key=self._ontology.taxonomy.depth.__getitem__)
        return f"{requested_label} and {offered_label} are both under {self._format_labels((deepest_ancestor,))}"

    def _get_ancestors(self, concepts: ConceptIndices) -> list[int]:
        return sorted({node for concept in concepts for node in self._ancestors.get_row(concept).tolist()})

    def _format_labels(self, concepts: ConceptIndices) -> str:
        return format_truncated_list([Concept(self._ontology, concept).label for concept in concepts], " + ", 3)


class MeasureSimilarity:
    """Similarity by any measure with range [0, 1], maximized over the concept pairs of two parameters."""

    def __init__(self, measure: Measure, parameters: Sequence[ConceptIndices]) -> None:
        self._measure = measure
        rows = lists_to_csr(parameters)
        self._columns = sort_unique(rows.indices)
        self._row_indices, self._column_positions = (rows.row_indices, np.searchsorted(self._columns, rows.indices))
        self._parameter_count = len(parameters)

    def compute_scores(self, concepts: ConceptIndices) -> Array:
        scores = np.zeros(self._parameter_count)
        if len(self._columns):
            row = score_matrix(self._measure.scorer, np.array(concepts), self._columns).max(axis=0)
            if row.min() < 0 or row.max() > 1 + 1e-9:
                raise OptionError(f"measure must score from 0 to 1, as lin does, got {self._measure.name}.")
            np.maximum.at(scores, self._row_indices, row[self._column_positions])
        return scores

    def explain_pair(self, requested: ConceptIndices, offered: ConceptIndices) -> str:
        ontology, explain = self._measure.ontology, self._measure.explain
        explanations = (explain(Concept(ontology, a), Concept(ontology, b)) for a in requested for b in offered)
        return max(explanations, key=lambda explanation: explanation.score).reason
