"""The default ranking score: the weighted sum of a query's findings, for each entity's best profile."""

from collections.abc import Iterator

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, sort_unique
from ontosim._core.top_k import quantize_scores, select_top_k
from ontosim.engine.parallel import run_blocks_parallel
from ontosim.engine.scorer import BlockScorer, Scorer
from ontosim.ranking.clinical import ClinicalEvidence
from ontosim.ranking.likelihood import LikelihoodModel

# The size limit of the cache of log ratios for the most frequent observed concepts.
_MAX_CACHED_CELLS = 1 << 25


class LikelihoodRatio(Scorer):
    """Scores queries against entities. Row i of `entity_profiles` lists the consecutive profiles of entity i."""

    def __init__(
        self,
        model: LikelihoodModel,
        entity_profiles: CsrMatrix,
        observed: CsrMatrix,
        excluded: CsrMatrix,
        clinical: ClinicalEvidence | None = None,
    ) -> None:
        self.model, self.clinical, self._entity_profiles = model, clinical, entity_profiles
        self.observed = observed.with_data(model.compute_weights(observed))
        # A long list of exclusions is a checklist, often for the very disease, so its items share one penalty.
        excluded = excluded.with_data(model.compute_weights(excluded))
        self.excluded = excluded.with_data(excluded.data / np.maximum(excluded.sum_rows(), 1)[excluded.row_indices])
        self.mean_likelihoods = np.ones(len(model.ontology))
        """For each concept whose log ratios have been computed, its mean likelihood over the profiles."""
        usage_counts = np.bincount(observed.indices)
        cache_size = min(_MAX_CACHED_CELLS // model.profile_count, int(np.count_nonzero(usage_counts)))
        cached = np.sort(select_top_k(usage_counts, cache_size))
        self._cache: dict[int, Array] = {}
        run_blocks_parallel(
            lambda block: self._cache.update(self._compute_ratios(cached[block])),
            model.split_concepts(cache_size),
            "Computing likelihoods",
        )

    def score_pairs(self, subjects: Array, objects: Array) -> Array:
        return self._score_profile_pairs(subjects, self.select_profiles(subjects, objects))

    def make_block_scorer(self, rows: Array, columns: Array) -> BlockScorer:
        model, starts = self.model, self._entity_profiles.indptr[:-1]

        def score_block(block: slice) -> Array:
            observed, excluded = self.observed.take(rows[block]), self.excluded.take(rows[block])
            ratios = dict(self._iter_ratios(observed.indices))
            scores = np.zeros((observed.row_count, model.profile_count))
            for row, concept, weight in zip(observed.row_indices, observed.indices, observed.data, strict=True):
                scores[row] += weight * ratios[concept]
            postings = model.postings.take(model.ontology.taxonomy.component_index[excluded.indices])
            penalties = excluded.data[postings.row_indices] * model.compute_exclusion_scores(postings.data)
            np.add.at(scores, (excluded.row_indices[postings.row_indices], postings.indices), penalties)
            if self.clinical is not None:
                scores += self.clinical.score(rows[block, None], np.arange(model.profile_count))
            if len(starts) < model.profile_count:
                scores = np.maximum.reduceat(scores, starts, axis=1)
            return scores.take(columns, axis=1)

        return score_block

    def select_profiles(self, queries: Array, entities: Array) -> Array:
        """Return the profile that gives each entity its score for the query."""
        profiles = self._entity_profiles.take(entities)
        if len(profiles.indices) == len(entities):
            return profiles.indices
        scores = self._score_profile_pairs(queries[profiles.row_indices], profiles.indices)
        best: Array = profiles.indices[find_row_argmax(profiles.with_data(quantize_scores(scores)))]
        return best

    def score_observed(self, queries: Array, profiles: Array) -> CsrMatrix:
        """Return, for each pair, the query's observed concepts with their contributions to the score."""
        observed = self.observed.take(queries)
        columns, values = profiles[observed.row_indices], np.empty(len(observed.indices))
        positions = CsrMatrix.from_pairs(observed.indices, np.arange(len(values)), len(self.model.ontology))
        for concept, ratios in self._iter_ratios(observed.indices):
            values[positions.get_row(concept)] = ratios[columns[positions.get_row(concept)]]
        return observed.with_data(observed.data * values)

    def score_excluded(self, queries: Array, profiles: Array) -> CsrMatrix:
        """Return, for each pair, the query's excluded concepts with their contributions to the score."""
        excluded = self.excluded.take(queries)
        probabilities = self.model.get_probabilities(excluded.indices, profiles[excluded.row_indices])
        return excluded.with_data(excluded.data * self.model.compute_exclusion_scores(probabilities))

    def _score_profile_pairs(self, queries: Array, profiles: Array) -> Array:
        scores = self.score_observed(queries, profiles).sum_rows() + self.score_excluded(queries, profiles).sum_rows()
        return scores if self.clinical is None else scores + self.clinical.score(queries, profiles)

    def _iter_ratios(self, concepts: Array) -> Iterator[tuple[int, Array]]:
        """Yield each distinct concept with its log likelihood ratio for every profile."""
        unique_concepts = sort_unique(concepts).tolist()
        yield from ((concept, self._cache[concept]) for concept in unique_concepts if concept in self._cache)
        uncached = np.array([concept for concept in unique_concepts if concept not in self._cache])
        for block in self.model.split_concepts(len(uncached)):
            yield from self._compute_ratios(uncached[block])

    def _compute_ratios(self, concepts: Array) -> Iterator[tuple[int, Array]]:
        ratios, self.mean_likelihoods[concepts] = self.model.compute_log_ratios(concepts)
        return zip(concepts.tolist(), ratios, strict=True)


def find_row_argmax(rows: CsrMatrix) -> Array:
    """Return the position of the first maximum of each row. Rows must be non-empty."""
    if not rows.row_count:
        return np.empty(0, dtype=np.int64)
    maxima = np.maximum.reduceat(rows.data, rows.indptr[:-1])
    positions = np.flatnonzero(rows.data == maxima[rows.row_indices])
    return positions[np.searchsorted(positions, rows.indptr[:-1])]
