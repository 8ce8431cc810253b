"""The distance between the terms of a list, from the hierarchy, regulation edges and shared entities."""

from collections.abc import Collection, Sequence

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, lookup_indices
from ontosim.clustering.parameters import PARAMETERS
from ontosim.clustering.partition import to_distances
from ontosim.engine.results import score_matrix
from ontosim.measures.measure import Measure, measure as make_measure
from ontosim.ontology.model import Ontology

_REGULATION_RELATIONS = ("regulates", "positively_regulates", "negatively_regulates")
_ENTITY_BATCH_SIZE = 2048


def build_default_measure(ontology: Ontology) -> Measure:
    """Build Wang's measure, with regulation edges weighted like is_a if the ontology has them."""
    if relations := _find_regulation_relations(ontology):
        return make_measure("wang", ontology, weights={"is_a": 0.8, "part_of": 0.6, **dict.fromkeys(relations, 0.8)})
    return make_measure("wang", ontology)


def count_shared_entities(entity_sets: Sequence[Collection[str]]) -> Array:
    """Return the size of the intersection of each pair of sets."""
    names = [name for entities in entity_sets for name in entities]
    index_by_name = {name: index for index, name in enumerate(dict.fromkeys(names))}
    rows = np.repeat(np.arange(len(entity_sets)), list(map(len, entity_sets)))
    postings = CsrMatrix.from_pairs(lookup_indices(index_by_name, names), rows, len(index_by_name))
    counts = np.zeros((len(entity_sets),) * 2, dtype=np.float32)  # Integer sums are exact in any order.
    for start in range(0, postings.row_count, _ENTITY_BATCH_SIZE):
        batch = postings.slice_rows(slice(start, start + _ENTITY_BATCH_SIZE))
        incidence = np.zeros((batch.row_count, len(entity_sets)), dtype=np.float32)
        incidence[batch.row_indices, batch.indices] = 1
        counts += incidence.T @ incidence
    return counts


def compute_term_distances(terms: Array, measure: Measure, overlaps: Array | None) -> Array:
    """Return distances in [0, 1] between the sorted `terms`. Terms of different aspects are at distance 1.

    `overlaps` comes from `count_shared_entities`. With it, the semantic distance is averaged with the cosine distance
    of the entity sets, for the pairs where both are known.
    """
    ontology = measure.ontology
    distances = to_distances(score_matrix(measure.scorer, terms, terms))
    # A measure that follows regulation edges at all treats "regulation of X" and X as one topic.
    weights = measure.parameters.get("weights", {})
    if relations := [name for name in _REGULATION_RELATIONS if weights.get(name)]:
        edges = np.array(ontology.edges(relations))
        regulators, targets = np.searchsorted(terms, edges[:, np.isin(edges, terms).all(axis=0)])
        distances[regulators, targets] = distances[targets, regulators] = 0
    if overlaps is not None:
        sizes = overlaps.diagonal().astype(np.float64)
        known = np.flatnonzero(sizes)
        for row in known.tolist():
            cosines = overlaps[row, known] / np.sqrt(sizes[row] * sizes[known])
            distances[row, known] += PARAMETERS.entity_weight * (1 - cosines - distances[row, known])
    aspects = ontology.taxonomy.aspect[terms]
    distances[aspects[:, None] != aspects] = 1
    return distances


def _find_regulation_relations(ontology: Ontology) -> list[str]:
    return [name for name in _REGULATION_RELATIONS if ontology.relations_named(name)]
