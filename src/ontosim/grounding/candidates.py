"""Candidate generation: for each query, the few names to score."""

import numpy as np

from ontosim._core.arrays import Array, is_in, join_keys
from ontosim.grounding.queries import Queries
from ontosim.text.neighbors import find_nearest_rows
from ontosim.text.vectors import multiply_sparse


def find_candidates(queries: Queries, names: Array, count: int) -> tuple[Array, Array]:
    """Return (query, name) pairs among `names`: up to `count` each by similar terms, by letters and by initials."""
    index = queries.index
    expansions = queries.expansions.with_data(queries.expansions.data**2)
    vectors = multiply_sparse(queries.terms.with_data(queries.weights[queries.terms.indices]), expansions)
    nearest = find_nearest_rows(vectors, index.vectors.take(names), count)
    has_terms = queries.terms.row_lengths > 0
    has_acronym = queries.terms.filter_entries(queries.is_acronym).row_lengths > 0
    rows, columns = np.concatenate(
        [
            (nearest.row_indices, nearest.indices),
            _join_hashes(queries.unspaced_hashes, has_terms, index.unspaced_hashes[names], count),
            _join_hashes(queries.initials_hashes, has_acronym, index.initials_hashes[names], count),
        ],
        axis=1,
    )
    return rows, names[columns]


def _join_hashes(query_hashes: Array, is_included: Array, name_hashes: Array, limit: int) -> tuple[Array, Array]:
    """Return the index pairs of equal hashes, with the first `limit` names of each included query."""
    queries = np.flatnonzero(is_included)
    names = np.flatnonzero(is_in(name_hashes, query_hashes[queries]))  # Avoids sorting all names for a few queries.
    first, second = join_keys(query_hashes[queries], name_hashes[names], limit)
    return queries[first], names[second]
