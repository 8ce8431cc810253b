"""Gao, Liang and Gao's (2015) method: one learned scalar function over the classes of both ontologies."""

from collections import Counter

import numpy as np
from scipy.sparse import csr_array, vstack

from ontosim._core.arrays import Array, lookup_indices
from ontosim.learning.features import build_vertex_vectors, compute_preorder_positions
from ontosim.learning.low_rank import NystromKernel, Penalties, choose_landmarks
from ontosim.matching.candidates import find_equal_names
from ontosim.matching.entities import Entities, Pair
from ontosim.matching.known import KnownMappings
from ontosim.matching.name_pairs import compare_equal_names, select_anchors
from ontosim.matching.names import Lexicon
from ontosim.matching.selection import MatchResult
from ontosim.ontology.mappings import Mapping
from ontosim.ontology.model import Ontology
from ontosim.text.word_order import WordOrder

_LANDMARK_COUNT = 500
_CANDIDATE_COUNT = 5
_PENALTIES = Penalties(smoothing=0.01, sparsity=0.01)


def match_by_learned_function(
    source: Entities, target: Entities, known: KnownMappings, threshold: float, is_one_to_one: bool
) -> MatchResult:
    """Map each source class to the target class with the nearest value. The next nearest are runners-up."""
    ontologies = source.ontology, target.ontology
    anchors = _find_anchors(source, target, known)
    if not anchors.size:
        return MatchResult({}, [], {})
    source_values, target_values = _learn_values(*ontologies, *anchors)
    extra_count = max(Counter(a for a, _ in known.rejected).values(), default=0)
    nearest = find_nearest_values(source_values, target_values, _CANDIDATE_COUNT + extra_count)
    accepted_sources, rejected = {a for a, _ in known.accepted}, set(known.rejected)
    ranked = {
        a: [b for b in row if (a, b) not in rejected][:_CANDIDATE_COUNT]
        for a, row in enumerate(nearest.tolist())
        if a not in accepted_sources
    }

    def compute_distance(pair: Pair) -> float:
        return float(abs(source_values[pair[0]] - target_values[pair[1]]))

    def build_mapping(a: int, b: int) -> Mapping:
        reason = f"learned values {source_values[a]:.4f} and {target_values[b]:.4f}, rank {ranked[a].index(b) + 1}"
        # The labels are in [-1, 1].
        confidence = round(max(1 - compute_distance((a, b)) / 2, 0), 6)
        return Mapping(ontologies[0].iri(a), ontologies[1].iri(b), confidence=confidence, reason=reason)

    selected, used_targets = {}, {b for _, b in known.accepted}
    for a, b in sorted(((a, row[0]) for a, row in ranked.items() if row), key=compute_distance):
        if ((row := build_mapping(a, b)).confidence or 0) >= threshold and not (is_one_to_one and b in used_targets):
            selected[a, b] = row
            used_targets.add(b)
    runners_up = [build_mapping(a, b) for a, others in ranked.items() for b in others if (a, b) not in selected]
    return MatchResult(selected, runners_up, {})


def _learn_values(source: Ontology, target: Ontology, sources: Array, targets: Array) -> tuple[Array, Array]:
    """Return the function's values on each side. An anchor's label is its source's preorder position."""
    size = len(source) + len(target)
    sides = [build_vertex_vectors(ontology) for ontology in (source, target)]
    words = sorted({word for side in sides for word in side.vocabulary})
    column_indices = {word: size + index for index, word in enumerate(words)}
    blocks = []
    for (rows, vocabulary), offset in zip(sides, (0, len(source)), strict=True):
        columns = np.concatenate([np.arange(rows.shape[0]) + offset, lookup_indices(column_indices, vocabulary)])
        blocks.append(csr_array((rows.data, columns[rows.indices], rows.indptr), (rows.shape[0], size + len(words))))
    labeled_indices = np.concatenate([sources, targets + len(source)])
    labels = np.tile(compute_preorder_positions(source.taxonomy)[sources], 2)[:, None]
    kernel = NystromKernel(
        vstack(blocks, format="csr"), choose_landmarks(size, labeled_indices, _LANDMARK_COUNT, seed=0)
    )
    (weights,) = kernel.fit_weights(labeled_indices, labels, [_PENALTIES])
    values = (kernel.vectors @ weights[:, 0]).round(9)
    return values[: len(source)], values[len(source) :]


def find_nearest_values(source_values: Array, target_values: Array, count: int) -> Array:
    """Return, for each source class, the `count` target classes with the nearest values, nearest first."""
    order = np.argsort(target_values, kind="stable")
    width = min(2 * count, len(order))
    starts = np.clip(np.searchsorted(target_values[order], source_values) - count, 0, len(order) - width)
    window = order[starts[:, None] + np.arange(width)]
    ranked = np.lexsort((window, np.abs(target_values[window] - source_values[:, None])))
    return np.take_along_axis(window, ranked[:, :count], axis=1)


def _find_anchors(source: Entities, target: Entities, known: KnownMappings) -> Array:
    """Return a 2 x n array of one-to-one class pairs: accepted pairs first, then those with an equal name."""
    lexicon = Lexicon(source, target)
    equal, orders = find_equal_names(lexicon)
    names = compare_equal_names(lexicon, equal[orders == WordOrder.EQUIVALENT])
    pairs = select_anchors(names, source.encode_pairs(known.accepted), source.encode_pairs(known.rejected), 1e-9)
    pairs[1] -= source.size
    return pairs[:, (pairs[0] < len(source.ontology)) & (pairs[1] < len(target.ontology))]
