"""Rank the concepts of a name index for a batch of texts."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, encode_pairs
from ontosim._core.top_k import quantize_scores
from ontosim.grounding import parameters
from ontosim.grounding.candidates import find_candidates
from ontosim.grounding.embeddings import NameEmbeddings
from ontosim.grounding.features import Features, compute_features
from ontosim.grounding.queries import Queries


class Hit(NamedTuple):
    """A concept's best name for one text."""

    concept_index: int
    name_index: int
    score: float
    is_equal: bool
    is_acronym: bool
    is_conflict: bool
    is_reordered: bool
    has_unmatched_term: bool
    cosine: float

    @property
    def needs_review(self) -> bool:
        """Whether the name differs from the text in a way that needs review, whatever the score."""
        is_partial = self.has_unmatched_term and not (self.is_equal or self.is_acronym)
        return self.is_conflict or self.is_reordered or is_partial


def collect_evidence(
    queries: Queries, names: Array, k: int, embeddings: NameEmbeddings | None = None
) -> tuple[CsrMatrix, Features]:
    """Return the candidates of each query among `names`, enough for `k` concepts, and their features."""
    pairs = find_candidates(queries, names, max(parameters.CANDIDATES_PER_TEXT, 4 * k))
    if embeddings is None:
        candidates = CsrMatrix.from_pairs(*pairs, len(queries.texts))
        return candidates, compute_features(queries, candidates, np.zeros(len(candidates.indices)))
    vectors = embeddings.encoder.encode_quantized(queries.texts)
    nearest = embeddings.find_nearest_names(vectors, names, parameters.EMBEDDING_CANDIDATES_PER_TEXT)
    rows, columns = np.concatenate([pairs, nearest], axis=1)
    has_terms = (queries.terms.row_lengths[rows] > 0) & (queries.index.vectors.row_lengths[columns] > 0)
    candidates = CsrMatrix.from_pairs(rows[has_terms], columns[has_terms], len(queries.texts))
    return candidates, compute_features(queries, candidates, embeddings.compute_cosines(vectors, candidates))


def rank_concepts(
    queries: Queries, names: Array, k: int, embeddings: NameEmbeddings | None = None
) -> Iterator[list[Hit]]:
    """Yield the `k` best concepts of each query. A name that equals the text outranks every other name."""
    candidates, features = collect_evidence(queries, names, k, embeddings)
    index, rows, model = queries.index, candidates.row_indices, int(embeddings is not None)
    logits = np.full(len(rows), parameters.INTERCEPTS[model])
    for name, weights in parameters.WEIGHTS.items():
        logits += weights[model] * getattr(features, name)
    equal_scores = np.array(parameters.EQUAL_NAME_SCORES)[index.names.fields[candidates.indices]]
    scores = np.where(
        features.is_equal,
        equal_scores - parameters.RESPELLING_PENALTY * (1 - features.spelling),
        parameters.MAX_INEXACT_SCORE / (1 + np.exp(-logits)),
    )
    concepts = index.names.concepts[candidates.indices]
    order = np.lexsort((concepts, -quantize_scores(features.generality), -quantize_scores(scores), rows))
    order = order[np.sort(np.unique(encode_pairs(rows, concepts)[order], return_index=True)[1])]
    ranked = CsrMatrix(np.searchsorted(rows[order], np.arange(candidates.row_count + 1)), order)
    ranked = ranked.filter_entries(np.arange(len(order)) - ranked.indptr[ranked.row_indices] < k)
    flags = features.is_equal, features.is_acronym, features.is_conflict, features.is_reordered
    columns = concepts, candidates.indices, scores, *flags, features.has_unmatched_term, features.embedding
    hits = list(map(Hit, *(column[ranked.indices].tolist() for column in columns), strict=True))
    return (hits[start:stop] for start, stop in pairwise(ranked.indptr.tolist()))
