"""The likelihood of one finding under each profile. docs/ranking-method.md gives the formulas."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ontosim._core.arrays import Array, Arrays, CsrMatrix, argsort_stable, compute_indptr, find_run_starts
from ontosim._core.cache import compute_hash
from ontosim.engine.parallel import split_row_blocks
from ontosim.ontology.annotations import Profiles
from ontosim.ontology.model import Ontology

# Frequencies stay below 1, because no feature is certain.
_MAX_FREQUENCY = 0.99
# The factor on the partial matches of a concept that the profile lists as absent.
_ABSENT_DISCOUNT = 0.5
# The cost of one sparse-sparse multiply-add, relative to a sparse-dense one.
_SPARSE_STEP_COST = 12
# Amortizes the call overhead of SciPy's sparse products.
_MIN_CONCEPT_BATCH_SIZE = 32


class RankingParameters(NamedTuple):
    """Defaults are tuned by benchmarks/diagnoses.py. The field names appear in the provenance line."""

    usual_frequency: float = 0.2  # The prior mean frequency, also used for unknown frequencies.
    prior_cases: float = 4  # The pseudo-count of that prior.
    inherited: float = 0.12  # The weight of a concept that is annotated only through a descendant.
    size_power: float = 0.75  # The exponent of the penalty for profile size.
    association: float = 1  # The weight of the co-occurrence term.
    exclusion_penalty: float = 0.25  # The cost of excluding an obligate feature.
    exclusion_power: float = 4  # The exponent on the feature's probability in that cost.
    sex_penalty: float = 2  # The cost of a disease that affects males, for a female patient.
    onset_penalty: float = 0  # The cost of a distant age of onset, for which cross-validation shows no gain.


class LikelihoodModel:
    """The likelihood of any concept under each profile, all of which are non-empty."""

    def __init__(self, ontology: Ontology, profiles: Profiles, parameters: RankingParameters) -> None:
        self.ontology, self.profiles, self.parameters = ontology, profiles, parameters
        self.profile_count = n = profiles.concepts.row_count
        taxonomy = ontology.taxonomy
        direct = profiles.concepts.with_data(_smooth_frequencies(profiles, parameters))
        key = compute_hash(*direct)
        self.cache_key = compute_hash(key, *profiles.absent, parameters)
        arrays = ontology.prepared(f"postings {key}", lambda: _propagate_frequencies(ontology, direct))
        self.postings = postings = CsrMatrix.unpack(arrays, "postings")
        """For each component, the profiles annotated at or below it, with the noisy-OR probability."""
        self.source_positions: Array = arrays["sources"]
        """For each posting, the position of the annotation that contributes most to its probability."""
        self.background = (postings.sum_rows() + 1) / (n + 1)

        components = postings.row_indices
        self._posting_keys = components * n + postings.indices
        self.is_direct: Array = taxonomy.component_index[direct.indices][self.source_positions] == components
        sizes = direct.sum_rows() + 1
        relative_sizes = sizes / sizes.mean()
        lifts = postings.data / self.background[components]
        discounts = (relative_sizes**-parameters.size_power)[postings.indices]
        # A component that every profile inherits, such as the root, would only favor small profiles.
        inherited = np.where(postings.row_lengths < n, parameters.inherited, 0)[components]
        self.match_scores: Array = lifts * discounts * np.where(self.is_direct, 1, inherited)
        """For each posting, its contribution to the likelihood of any concept at or below the component."""

        self._match_scores = postings.with_data(self.match_scores).to_scipy(n)
        self._lifts = postings.with_data(lifts / relative_sizes[postings.indices]).to_scipy(n)
        totals = np.bincount(direct.indices, direct.data, len(ontology)) + 1
        self._normalized_frequencies = direct.with_data(direct.data / totals[direct.indices]).to_scipy(len(ontology))
        weights = parameters.association * direct.data / sizes[direct.row_indices]
        self._weights = direct.with_data(weights).to_scipy(len(ontology))
        self._weights_by_concept = self._weights.T.tocsr()
        absent = profiles.absent
        self._absent = CsrMatrix.from_pairs(taxonomy.component_index[absent.indices], absent.row_indices, len(ontology))

        information, parents = -np.log(self.background), taxonomy.component_parents
        parent_information = np.zeros(len(information))
        np.maximum.at(parent_information, parents.row_indices, information[parents.indices])
        self._information_gains = np.maximum(information - parent_information, 0)

    def compute_log_ratios(self, concepts: Array) -> tuple[Array, Array]:
        """Return ln(L / mean L) with shape (concepts, profiles), and each concept's mean likelihood."""
        taxonomy = self.ontology.taxonomy
        ancestors, components = taxonomy.ancestors.take(concepts), taxonomy.component_index[concepts]
        ancestor_indicators = ancestors.with_data(np.ones(len(ancestors.indices))).to_scipy(len(self.ontology))
        likelihoods: Array = (ancestor_indicators @ self._match_scores).toarray()
        likelihoods += self._compute_association(self._lifts[components] @ self._normalized_frequencies)
        absent = ancestors.compose_rows(self._absent)
        is_absent = self.find_postings(components[absent.row_indices], absent.indices) < 0
        likelihoods[absent.row_indices[is_absent], absent.indices[is_absent]] *= _ABSENT_DISCOUNT
        likelihoods += 1  # The baseline: any entity can show any concept.
        means = likelihoods.mean(axis=1)
        likelihoods /= means[:, None]
        return np.log(likelihoods, out=likelihoods), means

    def compute_exclusion_scores(self, probabilities: Array) -> Array:
        """Return the score of excluding features with these probabilities. It is never positive."""
        scores: Array = 0 - self.parameters.exclusion_penalty * probabilities**self.parameters.exclusion_power
        return scores

    def compute_weights(self, sets: CsrMatrix) -> Array:
        """Return the fraction of its IC that each member retains when a set divides each shared ancestor's gain."""
        ancestors = self.ontology.taxonomy.ancestors.take(sets.indices)
        gains = self._information_gains[ancestors.indices]
        keys = sets.row_indices[ancestors.row_indices] * len(self.ontology) + ancestors.indices
        _, groups, group_sizes = np.unique(keys, return_inverse=True, return_counts=True)
        retained, total = (ancestors.with_data(values).sum_rows() for values in (gains / group_sizes[groups], gains))
        return np.divide(retained, total, out=np.zeros(len(total)), where=total > 0)

    def find_informative(self, concepts: Array) -> Array:
        """Return the mask of `concepts` in a branch that some profile uses. The others score 0 for every profile."""
        taxonomy = self.ontology.taxonomy
        ancestors = taxonomy.ancestors.take(concepts)
        is_below_root = taxonomy.component_parents.row_lengths[ancestors.indices] > 0
        counts = self.postings.row_lengths[ancestors.indices]
        is_self = ancestors.indices == taxonomy.component_index[concepts][ancestors.row_indices]
        is_used = (counts > 0) & (is_self | is_below_root | (counts < self.profile_count))
        return ancestors.filter_entries(is_used).row_lengths > 0

    def find_postings(self, components: Array, profiles: Array) -> Array:
        """Return the position of each pair in `postings`, or -1."""
        keys = components.astype(np.int64) * self.profile_count + profiles
        positions = np.searchsorted(self._posting_keys, keys)
        return np.where(self._posting_keys.take(positions, mode="clip") == keys, positions, -1)

    def get_probabilities(self, concepts: Array, profiles: Array) -> Array:
        """Return the probability that each profile shows the concept or one below it."""
        positions = self.find_postings(self.ontology.taxonomy.component_index[concepts], profiles)
        return np.where(positions >= 0, self.postings.data[positions], 0)

    def split_concepts(self, concept_count: int) -> list[slice]:
        """Return the batches in which to call `compute_log_ratios`."""
        return split_row_blocks(concept_count, max(len(self.ontology), self.profile_count), _MIN_CONCEPT_BATCH_SIZE)

    def _compute_association(self, cooccurrences: csr_array) -> Array:
        """Sum each row over each entity's concepts. Both branches add in concept order, for identical results."""
        sparse_steps = np.diff(self._weights_by_concept.indptr)[cooccurrences.indices].sum()
        if _SPARSE_STEP_COST * sparse_steps < cooccurrences.shape[0] * self._weights.nnz:
            return np.asarray((cooccurrences.sorted_indices() @ self._weights_by_concept).toarray())
        return np.asarray((self._weights @ cooccurrences.T.toarray(order="C")).T)


def _smooth_frequencies(profiles: Profiles, parameters: RankingParameters) -> Array:
    raw, counts, (prior, prior_count, *_) = profiles.frequencies, np.nan_to_num(profiles.sample_sizes), parameters
    smoothed = (raw * counts + prior * prior_count) / (counts + prior_count)
    frequencies = np.where(np.isnan(raw), prior, np.where(counts > 0, smoothed, raw))
    return np.minimum(frequencies, _MAX_FREQUENCY)


def _propagate_frequencies(ontology: Ontology, direct: CsrMatrix) -> Arrays:
    """Propagate frequencies to ancestors with a noisy-OR."""
    by_frequency = np.argsort(-direct.data, kind="stable")
    ancestors = ontology.taxonomy.ancestors.take(direct.indices[by_frequency])
    source_positions = by_frequency[ancestors.row_indices]
    keys = ancestors.indices.astype(np.int64) * direct.row_count + direct.row_indices[source_positions]
    # Within a (component, entity) group, sort the direct annotation first, then by descending frequency.
    order = argsort_stable(
        2 * keys + (ontology.taxonomy.component_index[direct.indices[source_positions]] != ancestors.indices)
    )
    keys, source_positions = keys[order], source_positions[order]
    group_starts = find_run_starts(keys)
    probabilities = 1 - np.multiply.reduceat(1 - direct.data[source_positions], group_starts)
    components, entities = np.divmod(keys[group_starts], direct.row_count)
    postings = CsrMatrix(
        compute_indptr(np.bincount(components, minlength=len(ontology))), entities.astype(np.int32), probabilities
    )
    return {**postings.pack("postings"), "sources": source_positions[group_starts].astype(np.int32)}
