"""The unexamined findings that would best discriminate between the top hits of a query."""

from itertools import pairwise

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, encode_pairs, is_in
from ontosim._core.top_k import keep_top_k_per_row, quantize_scores
from ontosim.ranking.likelihood import LikelihoodModel
from ontosim.ranking.queries import Queries

LEADING_HIT_COUNT = 5

_FINDINGS_PER_HIT = 3
_MIN_PROBABILITY_DIFFERENCE = 0.1


def format_next_findings(model: LikelihoodModel, queries: Queries, hit_queries: Array, profiles: Array) -> list[str]:
    """Return, for each leading hit, its concepts that are most probable relative to the query's other leading hits.

    `hit_queries` and `profiles` are the query and the profile of each hit.
    """
    taxonomy, query_count = model.ontology.taxonomy, queries.observed.row_count
    findings = model.profiles.concepts.take(profiles)
    hits, concepts = findings.row_indices, findings.indices
    query_hits = CsrMatrix.from_pairs(hit_queries, np.arange(len(profiles)), query_count).take(hit_queries[hits])
    probabilities = model.get_probabilities(concepts[query_hits.row_indices], profiles[query_hits.indices])
    hit_probabilities, other_counts = model.get_probabilities(concepts, profiles[hits]), query_hits.row_lengths - 1
    other_means = (query_hits.with_data(probabilities).sum_rows() - hit_probabilities) / np.maximum(other_counts, 1)
    # The background represents the entities outside the leading hits, and prefers specific findings among equals.
    differences = hit_probabilities - other_means - model.background[taxonomy.component_index[concepts]]

    implied = queries.observed.compose_rows(taxonomy.ancestors)
    keys = encode_pairs(hit_queries[hits], taxonomy.component_index[concepts])
    is_examined = is_in(keys, encode_pairs(implied.row_indices, implied.indices))
    if len(queries.excluded.indices):
        ancestors = taxonomy.ancestors.take(concepts)
        excluded = encode_pairs(queries.excluded.row_indices, taxonomy.component_index[queries.excluded.indices])
        is_excluded = is_in(encode_pairs(hit_queries[hits[ancestors.row_indices]], ancestors.indices), excluded)
        is_examined |= ancestors.filter_entries(is_excluded).row_lengths > 0
    is_useful = ~is_examined & (other_counts > 0) & (differences >= _MIN_PROBABILITY_DIFFERENCE)
    best = findings.with_data(differences).filter_entries(is_useful)
    # A finding that is an ancestor of another one adds nothing to the examination.
    ancestors, components = taxonomy.ancestors.take(best.indices), taxonomy.component_index[best.indices]
    ancestors = ancestors.filter_entries(ancestors.indices != components[ancestors.row_indices])
    ancestor_keys = encode_pairs(best.row_indices[ancestors.row_indices], ancestors.indices)
    best = best.filter_entries(~is_in(encode_pairs(best.row_indices, components), ancestor_keys))
    best = keep_top_k_per_row(best, _FINDINGS_PER_HIT) if is_useful.any() else best
    ordered = best.indices[np.lexsort((-quantize_scores(best.data), best.row_indices))].tolist()
    labels = [model.ontology.labels[concept] for concept in ordered]
    return ["; ".join(labels[start:stop]) for start, stop in pairwise(best.indptr.tolist())]
