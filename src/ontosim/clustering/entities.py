"""Clusters of entities, such as patients, genes or diseases, described by the concepts that their members share."""

import math

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim._core.memory import check_memory_limit
from ontosim.clustering import partition
from ontosim.clustering.hierarchy import cut_linkage, reindex_by_size
from ontosim.clustering.parameters import PARAMETERS
from ontosim.errors import InputError, TooLargeError, emit_warning
from ontosim.measures.set_measure import SetMeasure
from ontosim.ontology.annotations import Annotations
from ontosim.table import CategoricalColumn, Column, Table

# Best-match measures score well-annotated entities high against all others, which chains clusters together.
DEFAULT_CLUSTERING_SET_MEASURE = "simgic"
MAX_ENTITIES = 15_000  # The full distance matrix is held in memory.
_BYTES_PER_PAIR = 24
_DESCRIPTION_LENGTH = 5
_NAME_LENGTH = 2


class EntityClustering(Table):
    """One row per entity. Clusters are numbered from 1, largest first. An entity with no concepts is in cluster 0."""

    def __init__(self, entities: Annotations, k: int | None, measure: SetMeasure) -> None:
        if len(entities) > MAX_ENTITIES:
            raise TooLargeError(f"There are {len(entities):,} entities; the limit is {MAX_ENTITIES:,}. Select fewer.")
        check_memory_limit(
            _BYTES_PER_PAIR * len(entities) ** 2, f"Clustering {len(entities):,} entities", "Select fewer."
        )
        self.ontology, sets = measure.ontology, measure.in_aspect(entities.concepts)
        # Sorted by id, so that the result is independent of the input order.
        rows = np.array(
            sorted(np.flatnonzero(sets.row_lengths), key=lambda row: str(entities.entities[row])), dtype=int
        )
        if not len(rows):
            raise InputError("No entity has a concept, so there is nothing to cluster.")
        if k is not None and k > len(rows):
            emit_warning(f"k={k:,} exceeds the {len(rows):,} entities that have concepts.")
        self.distances = partition.to_distances(measure.matrix(entities).values[np.ix_(rows, rows)])
        """The distances between the clustered entities, in the order of their ids."""
        labels = reindex_by_size(_partition(self.distances, k and min(k, len(rows)))) - 1
        self.silhouette = partition.compute_mean_silhouette(self.distances, labels)
        self.assignment = np.zeros(len(entities), dtype=np.int64)
        self.assignment[rows] = labels + 1
        sums = partition.sum_cluster_distances(self.distances, labels)[labels, np.arange(len(rows))]
        order = np.lexsort((sums, labels))
        self.members = np.split(order, np.bincount(labels).cumsum()[:-1])
        """Each cluster's rows of `distances`, starting with the medoid."""
        self.method = f"entity clusters (k={len(self.members)}) by average linkage; {measure.method}"

        propagated = sets.take(rows).compose_rows(self.ontology.taxonomy.ancestors)
        totals = np.bincount(propagated.indices, minlength=len(self.ontology))
        self._shared = [_find_shared_concepts(measure, propagated, totals, members) for members in self.members]
        self._member_labels = [[str(entities.labels[row]) for row in rows[members]] for members in self.members]
        self._medoid_ids = [str(entities.entities[rows[members[0]]]) for members in self.members]
        columns = {"entity_id": list(map(str, entities.entities)), "entity_label": list(map(str, entities.labels))}
        super().__init__({**columns, **self._build_cluster_columns(self.assignment)})

    def labels(self) -> list[str]:
        """Return the name of each cluster from 1: the concepts that best distinguish its members."""
        labels = self.ontology.labels
        return ["; ".join(labels[concept] for concept in list(shared)[:_NAME_LENGTH]) for shared in self._shared]

    def summary(self) -> Table:
        """Return one row per cluster, with its shared concepts and how many members have each, and its members."""
        columns = self._build_cluster_columns(np.arange(len(self.members)) + 1)
        labels, ids, sizes = self.ontology.labels, self.ontology.names, list(map(len, self.members))
        descriptions = [
            "; ".join(f"{labels[concept]} ({count}/{size})" for concept, count in shared.items())
            for shared, size in zip(self._shared, sizes, strict=True)
        ]
        return Table(
            {
                "cluster": columns.pop("cluster"),
                "size": np.array(sizes),
                **columns,
                "shared_concepts": descriptions,
                "shared_concept_ids": ["|".join(ids[concept] for concept in shared) for shared in self._shared],
                "entities": list(map("|".join, self._member_labels)),
            }
        )

    def _build_cluster_columns(self, clusters: Array) -> dict[str, Column]:
        texts = {
            "cluster_name": self.labels(),
            "representative_id": self._medoid_ids,
            "representative_label": [labels[0] for labels in self._member_labels],
        }
        return {
            "cluster": clusters,
            **{name: CategoricalColumn(["", *cluster_texts], clusters) for name, cluster_texts in texts.items()},
        }


def _partition(distances: Array, k: int | None) -> Array:
    """Without `k`, return the coarsest cut of average linkage whose mean silhouette is near the highest."""
    groups = np.zeros(len(distances), dtype=np.int64)
    linkage = partition.compute_average_linkage(distances, groups)
    partition.quantize_distances(distances)
    if k is not None:
        return partition.cut_without_outliers(distances, linkage, groups, k)
    max_k = min(len(distances) - 1, math.ceil(PARAMETERS.max_entity_cluster_factor * math.sqrt(len(distances))))
    scores = partition.score_cuts(distances, linkage, range(2, max_k + 1))
    min_score = max(PARAMETERS.min_silhouette, PARAMETERS.silhouette_tolerance * max(scores.values(), default=0))
    return cut_linkage(linkage, next((k for k, score in scores.items() if score >= min_score), 1))


def _find_shared_concepts(measure: SetMeasure, propagated: CsrMatrix, totals: Array, members: Array) -> dict[int, int]:
    """Return the concepts that describe `members`, best first, each with the number of members that have it.

    A concept scores its information content times the fraction of the members that have it, times the excess of that
    fraction over the other entities'. At least half of the members have each, and none subsumes another.
    """
    counts = np.bincount(propagated.take(members).indices, minlength=len(totals))
    concepts = np.flatnonzero(2 * counts >= len(members) + (len(members) == 2))
    inside = counts[concepts] / len(members)
    outside = (totals - counts)[concepts] / max(1, propagated.row_count - len(members))
    scores = measure.measure.inputs.information.values[concepts] * inside * (inside - outside)
    taxonomy, shared = measure.ontology.taxonomy, dict[int, int]()
    order = np.lexsort((-taxonomy.depth[concepts], -scores.round(9)))
    for concept, score in zip(concepts[order].tolist(), scores[order], strict=True):
        if len(shared) == _DESCRIPTION_LENGTH or (shared and score <= 0):
            break
        get_ancestors = taxonomy.ancestors.get_row
        if not any(concept in get_ancestors(other) or other in get_ancestors(concept) for other in shared):
            shared[concept] = int(counts[concept])
    return shared
