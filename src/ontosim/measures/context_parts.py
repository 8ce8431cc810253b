"""The parts of `context`. Each gives every concept a sparse vector, and scores a pair by a dot product."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, Arrays, CsrMatrix, compute_indptr
from ontosim._core.jit import kernel
from ontosim._core.memory import release_free_memory
from ontosim._core.threads import map_on_threads
from ontosim.engine.overlap import count_features
from ontosim.engine.parallel import build_csr_parallel, run_blocks_parallel, split_range
from ontosim.measures.information_content import compute_max_ic
from ontosim.measures.pseudo_concepts.conversion import convert_ontology
from ontosim.measures.pseudo_concepts.model import PseudoConcepts, resolve_excluded_relations
from ontosim.measures.registry import MeasureInputs
from ontosim.text.concepts import ConceptTerms, count_concept_terms
from ontosim.text.vectors import (
    blend_rows,
    compute_idf,
    compute_paired_dots,
    compute_pooling_weights,
    compute_tf_idf,
    normalize_rows,
    sum_tf_idf,
)

# In a tree, `distance` is exp(-DISTANCE_DECAY * (1 - jiang_conrath)).
DISTANCE_DECAY = 4
# `near_links` counts a link fully if its concepts' `distance` part is at least this.
NEAR_LINK_THRESHOLD = 0.25
# An ancestor's weight is multiplied by this for each edge.
ANCESTOR_DECAY = 0.7
# Weight of the parents' text vector, and of the children's, relative to the concept's own.
NEIGHBOR_TEXT_WEIGHT = 0.5
# Smaller entries of a blended unit vector are dropped: they are most nonzeros but little of the score.
PRUNING_THRESHOLD = 0.05

_LEXICAL_PARTS = ("labels", "text")
_STACK_BATCH_SIZE = 4096


class _Part(NamedTuple):
    """A subject's dimension i is multiplied by an object's `mirror[i]`. A part that scores no pair has none."""

    vectors: CsrMatrix
    mirror: Array


def build_part_arrays(inputs: MeasureInputs, weights: Mapping[str, float], exclude: Sequence[str]) -> Arrays:
    """Concatenate the weighted vectors of the parts. `offsets` holds each part's first dimension."""

    def build_parts(group: list[str]) -> dict[str, _Part]:
        builder = _PartBuilder(inputs, exclude)
        return {name: getattr(builder, f"build_{name}")() for name in group}

    # The lexical and the structural parts share no intermediate matrices, so they are built concurrently.
    groups = [[name for name in weights if (name in _LEXICAL_PARTS) == is_lexical] for is_lexical in (True, False)]
    lexical, structural = map_on_threads(build_parts, groups)
    release_free_memory()
    parts = [(lexical | structural)[name] for name in weights]
    offsets = compute_indptr(np.array([len(part.mirror) for part in parts]))
    mirror = np.concatenate([part.mirror + offset for part, offset in zip(parts, offsets, strict=False)])
    shares, is_usable = np.array(list(weights.values())), np.diff(offsets) > 0
    # An empty part's weight goes to the others. That of `near_links` does not: most pairs have no link in any
    # ontology, and their scores should not depend on whether other pairs have one.
    total = shares[is_usable | [name == "near_links" for name in weights]].sum()
    shares = np.where(is_usable, shares / (total or 1), 0)
    # Scale both sides by sqrt(weight), so that scores are bitwise symmetric.
    vectors = _stack_columns([part.vectors for part in parts], offsets, np.sqrt(shares))
    del parts, lexical, structural
    subject_indices = mirror.astype(np.int32)[vectors.indices]
    return {"offsets": offsets, "weights": shares, "subject_indices": subject_indices, **vectors.pack("vectors")}


class _PartBuilder:
    """Has a `build_<part>` method for each part, and caches what several parts share."""

    def __init__(self, inputs: MeasureInputs, exclude: Sequence[str]) -> None:
        self._inputs, self._exclude = inputs, exclude
        self._excluded = resolve_excluded_relations(inputs.ontology, exclude)
        self._ontology, self._taxonomy, self._size = inputs.ontology, inputs.taxonomy, len(inputs.ontology)

    def build_distance(self) -> _Part:
        return _make_cosine_part(self._distance_vectors)

    def build_ancestors(self) -> _Part:
        return _make_cosine_part(self._ancestor_vectors)

    def build_lineage(self) -> _Part:
        weights = self._decay_weights
        return _make_edge_part(weights.filter_entries(weights.data < 1), self._taxonomy.component_index)

    def build_related(self) -> _Part:
        related = PseudoConcepts(self._ontology, self._exclude).related
        if not len(related.indices):
            return _make_cosine_part(related)
        return _make_cosine_part(_blend_neighbors(self._ancestor_vectors, [related], 1))

    def build_properties(self) -> _Part:
        # `PseudoConcepts` would also keep and cache the statements, which take more memory than the vectors.
        return _make_cosine_part(CsrMatrix.unpack(convert_ontology(self._ontology, self._excluded), "vectors"))

    def build_links(self) -> _Part:
        return _make_edge_part(self._link_weights, np.arange(self._size))

    def build_near_links(self) -> _Part:
        links = self._link_weights
        nearness = compute_paired_dots(self._distance_vectors, links.row_indices, links.indices.astype(np.int64))
        links = links.with_data(links.data * np.sqrt(np.minimum(nearness / NEAR_LINK_THRESHOLD, 1)))
        return _make_edge_part(links.filter_entries(links.data > 0), np.arange(self._size))

    def build_labels(self) -> _Part:
        labels, texts = self._terms
        names = CsrMatrix(texts.indptr, texts.indices).filter_entries(texts.data[:, 0] > 0)
        return _make_cosine_part(compute_tf_idf(labels, compute_idf(names)))

    def build_text(self) -> _Part:
        idf = compute_idf(self._terms.texts)
        fields = build_csr_parallel(
            lambda rows: sum_tf_idf(self._terms.texts.slice_rows(rows), idf), self._size, "Weighting terms"
        )
        del self._terms  # `text` is the last lexical part, and blending is the peak of memory use.
        neighbors = [self._taxonomy.parents, self._taxonomy.children]
        return _make_cosine_part(_blend_neighbors(fields, neighbors, NEIGHBOR_TEXT_WEIGHT))

    @cached_property
    def _terms(self) -> ConceptTerms:
        return count_concept_terms(self._ontology)

    @cached_property
    def _distance_vectors(self) -> CsrMatrix:
        """Weight each ancestor by the root of its gain in g = exp(DISTANCE_DECAY IC / maxIC) over its parents.

        In a tree the gains telescope, so the cosine is g(MICA) / sqrt(g(a) g(b)). Unlike a formula of the MICA,
        a cosine credits every branch of a DAG, and fits in the same sparse index as the other parts.
        """
        taxonomy, parents = self._taxonomy, self._taxonomy.component_parents
        levels = np.ones(len(taxonomy.depth))  # The virtual roots follow the concepts.
        levels[: self._size] = np.exp(DISTANCE_DECAY * self._inputs.information.values / compute_max_ic(self._inputs))
        parent_levels = (taxonomy.depth > 0).astype(np.float64)
        np.maximum.at(parent_levels, parents.row_indices, levels[parents.indices])
        # IC values that differ only by rounding give no gain: the square root would amplify the difference.
        gains = np.where(levels - parent_levels > 1e-12, levels - parent_levels, 0)
        ancestors = taxonomy.rooted_ancestors
        return normalize_rows(ancestors.with_data(np.sqrt(gains)[ancestors.indices]))

    @cached_property
    def _decay_weights(self) -> CsrMatrix:
        distances = self._taxonomy.ancestor_distances
        distances = distances.filter_entries(distances.indices < self._size)
        return distances.with_data(ANCESTOR_DECAY**distances.data)

    @cached_property
    def _ancestor_vectors(self) -> CsrMatrix:
        weights = self._decay_weights
        return normalize_rows(weights.with_data(weights.data * self._inputs.information.values[weights.indices]))

    @cached_property
    def _link_weights(self) -> CsrMatrix:
        """1 / sqrt(out-degree of the subject) for each linked pair, maximized over both directions."""
        subject, relation, target, _ = self._ontology.links
        mask = (target < self._size) & (subject != target) & ~np.isin(relation, self._excluded)
        links = CsrMatrix.from_pairs(subject[mask], target[mask], self._size)
        first, second = np.sort([links.row_indices, links.indices], axis=0)
        return CsrMatrix.from_pairs(first, second, self._size, links.row_lengths[links.row_indices] ** -0.5, np.maximum)


def _blend_neighbors(vectors: CsrMatrix, groups: list[CsrMatrix], weight: float) -> CsrMatrix:
    """Add to each row `weight` times the normalized sum of each group of its neighbors' rows, and prune."""
    size = vectors.row_count
    identity = CsrMatrix(np.arange(size + 1), np.arange(size, dtype=np.int32), np.ones(size))
    pools = (compute_pooling_weights(members, vectors) for members in groups)
    weights = identity.add_rows(*(pool.with_data(weight * pool.data) for pool in pools))
    return blend_rows(weights, vectors, PRUNING_THRESHOLD)


def _make_cosine_part(vectors: CsrMatrix) -> _Part:
    concept_counts = count_features(vectors)
    if concept_counts.max(initial=0) < 2:
        return _Part(vectors.filter_entries(np.zeros(len(vectors.indices), dtype=bool)), np.arange(0))
    return _Part(vectors, np.arange(len(concept_counts)))


def _make_edge_part(edges: CsrMatrix, identity: Array) -> _Part:
    """Build vectors whose dot product is the weight of the edge between two concepts, in either direction."""
    is_target = np.bincount(edges.indices, minlength=edges.row_count) > 0
    dimensions = compute_indptr(is_target).astype(np.int32)
    size, has_indicator = int(dimensions[-1]), is_target[identity]
    indicators = CsrMatrix(
        compute_indptr(has_indicator), dimensions[identity[has_indicator]], np.ones(has_indicator.sum())
    )
    blocks = [edges._replace(indices=dimensions[edges.indices]), indicators]
    return _Part(_stack_columns(blocks, np.array([0, size]), np.ones(2)), np.roll(np.arange(2 * size), size))


def _stack_columns(blocks: list[CsrMatrix], offsets: Array, factors: Array) -> CsrMatrix:
    indptr = np.sum([block.indptr for block in blocks], axis=0)
    stacked = CsrMatrix(indptr, np.empty(indptr[-1], dtype=np.int32), np.empty(indptr[-1]))

    def fill_rows(rows: slice) -> None:
        cursors = indptr[rows].copy()
        for block, offset, factor in zip(blocks, offsets, factors, strict=False):
            batch = block.slice_rows(rows)
            _append_columns(
                batch, int(offset), float(factor), cursors, stacked, steps=len(batch.indices) + len(cursors)
            )

    run_blocks_parallel(fill_rows, split_range(stacked.row_count, _STACK_BATCH_SIZE), "Preparing context")
    return stacked


@kernel
def _append_columns(block: CsrMatrix, offset: int, factor: float, cursors: Array, out: CsrMatrix) -> None:
    for row in range(len(cursors)):
        position = cursors[row]
        for i in range(block.indptr[row], block.indptr[row + 1]):
            out.indices[position], out.data[position] = block.indices[i] + offset, factor * block.data[i]
            position += 1
        cursors[row] = position
