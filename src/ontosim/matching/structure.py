"""Structural features, given a set of anchor pairs. Entity indices are the lexicon's."""

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim._core.threads import call_on_threads
from ontosim.engine.parallel import split_row_blocks
from ontosim.learning.smoothing import Smoother
from ontosim.matching.entities import Entities
from ontosim.matching.names import union_rows
from ontosim.matching.parameters import PARAMETERS
from ontosim.matching.selection import select_one_to_one
from ontosim.ontology.graph import collapse_cycles, compute_shortest_paths
from ontosim.text.vectors import compute_idf, compute_paired_dots, normalize_rows

_EMBEDDING_DIMENSIONS = 128


class GraphFeatures:
    def __init__(self, source: Entities, target: Entities) -> None:
        offset, self._size = source.size, source.size + target.size
        self._smaller_size, self._larger_size = sorted((len(source.ontology), len(target.ontology)))
        self._edges = np.hstack([source.edges, target.edges + offset])
        graph = CsrMatrix.from_pairs(self._edges[0], self._edges[1], self._size)
        distances = compute_shortest_paths(graph.with_data(np.ones(len(graph.indices))), collapse_cycles(graph)[1])
        self._ancestors = distances.filter_entries(distances.data > 0)
        self._domains = source.domains.append_rows(target.domains, offset)
        self._ranges = source.ranges.append_rows(target.ranges, offset)
        self.superclasses = source.superclasses.append_rows(target.superclasses, offset)
        near = self._ancestors.filter_entries(self._ancestors.data <= PARAMETERS.neighborhood_radius)
        self.neighborhoods = union_rows(near, self._domains, self._ranges)
        """Each concept's near ancestors, and each property's domain and range."""

    def get_related(self, entities: Array) -> CsrMatrix:
        """Return the neighborhoods of `entities`, and the classes that a property joins them to."""
        ends = (self._domains, self._ranges), (self._ranges, self._domains)
        joined = (first_side.transpose(self._size).take(entities).compose_rows(other) for first_side, other in ends)
        return union_rows(self.neighborhoods.take(entities), *joined)

    def compute_features(self, first: Array, second: Array, scores: Array) -> dict[str, Array]:
        """Choose anchors among the entity pairs by `scores`, and return the structural features of every pair."""
        is_best = select_one_to_one(first, second, scores)
        anchor_ids, counterparts = np.full((2, self._size), -1)
        is_anchor = is_best & (scores >= PARAMETERS.min_anchor_score)
        anchor_ids[first[is_anchor]] = anchor_ids[second[is_anchor]] = np.arange(np.count_nonzero(is_anchor))
        is_likely = is_best & (scores >= PARAMETERS.min_counterpart_score)
        counterparts[first[is_likely]], counterparts[second[is_likely]] = second[is_likely], first[is_likely]
        learned, ancestors, descendants = call_on_threads(
            lambda: self._compute_embedding_cosines(anchor_ids, first, second),
            lambda: _compute_anchor_cosines(self._ancestors, anchor_ids, first, second),
            lambda: _compute_anchor_cosines(self._ancestors.transpose(self._size), anchor_ids, first, second),
        )
        # A much larger ontology has more coincidental matches with the smaller one.
        size_factor = np.clip(self._larger_size / max(self._smaller_size, 1) / 10, 1, 3)
        has_low_overlap = is_anchor.sum() < PARAMETERS.min_anchor_fraction * size_factor * self._smaller_size
        has_ancestors = np.all(self._ancestors.row_lengths[[first, second]], axis=0)
        is_agreement = ancestors[is_anchor & has_ancestors] >= PARAMETERS.min_agreeing_cosine
        hierarchies_agree = 2 * is_agreement.sum() > len(is_agreement)
        return {
            "ancestors": ancestors,
            "descendants": descendants,
            "learned": learned,
            "low_overlap": np.full(len(first), has_low_overlap),
            "has_ancestors": has_ancestors,
            "hierarchies_agree": np.full(len(first), hierarchies_agree),
            "isolation": (learned <= 0) & has_low_overlap,
            "domain": self._compare_classes(self._domains, counterparts, first, second),
            "range": self._compare_classes(self._ranges, counterparts, first, second),
        }

    def _compute_embedding_cosines(self, anchor_ids: Array, first: Array, second: Array) -> Array:
        """Compare Gao, Liang and Gao's function on both graphs. Both ends of an anchor get one random vector."""
        cosines, anchor_count = np.zeros(len(first)), anchor_ids.max(initial=-1) + 1
        # An anchored entity's own vector would only confirm its anchor.
        unanchored = np.flatnonzero((anchor_ids[first] < 0) & (anchor_ids[second] < 0))
        if not anchor_count or not len(unanchored):
            return cosines
        vectors = np.random.default_rng(0).standard_normal((anchor_count, _EMBEDDING_DIMENSIONS), dtype=np.float32)
        smoother = Smoother(tuple(self._edges), anchor_ids >= 0, smoothing=1, leak=PARAMETERS.embedding_leak)
        embeddings = smoother.solve_columns(lambda columns: vectors[anchor_ids, columns], _EMBEDDING_DIMENSIONS)
        embeddings /= np.maximum(np.linalg.norm(embeddings, axis=1, keepdims=True), 1e-20)
        for block in split_row_blocks(len(unanchored), _EMBEDDING_DIMENSIONS):
            pairs = unanchored[block]
            cosines[pairs] = np.maximum((embeddings[first[pairs]] * embeddings[second[pairs]]).sum(axis=1), 0)
        # With few anchors, whole regions get the same direction and their cosines are inflated.
        cosines *= min(anchor_count / (PARAMETERS.full_anchor_fraction * self._smaller_size), 1)
        return cosines

    def _compare_classes(self, classes: CsrMatrix, counterparts: Array, first: Array, second: Array) -> Array:
        """Score two domains or ranges: 1 if matched, less if nested, negative if neither, and 0 if absent."""

        def has_match(first_side: CsrMatrix, other: CsrMatrix) -> Array:
            mapped = first_side._replace(indices=counterparts[first_side.indices])
            mapped = mapped.filter_entries(mapped.indices >= 0)
            return mapped.subtract_rows(other).row_lengths < mapped.row_lengths

        x, y = classes.take(first), classes.take(second)
        is_nested = has_match(x, y.compose_rows(self.superclasses)) | has_match(y, x.compose_rows(self.superclasses))
        return np.select(
            [x.row_lengths * y.row_lengths == 0, has_match(x, y), is_nested],
            [0, 1, PARAMETERS.nested_class_score],
            PARAMETERS.unrelated_class_score,
        )


def _compute_anchor_cosines(distances: CsrMatrix, anchor_ids: Array, first: Array, second: Array) -> Array:
    """Return the cosine of the anchors in two rows of `distances`, weighted by IDF and decayed by distance."""
    rows = distances.filter_entries(anchor_ids[distances.indices] >= 0)
    rows = rows._replace(indices=anchor_ids[rows.indices].astype(np.int32))
    rows = normalize_rows(rows.with_data(PARAMETERS.distance_decay**rows.data * compute_idf(rows)[rows.indices]))
    return compute_paired_dots(rows, first, second)
