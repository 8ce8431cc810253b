"""Term substitutions and optional terms, learned from groups of synonymous names.

A context is a name minus one term, its slot term, which may be empty. Two names of one group that share a context
are a positive example for substituting their slot terms. Other names that share it are a negative example.
"""

from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import (
    Array,
    CsrMatrix,
    argsort_stable,
    concatenate_ranges,
    decode_pairs,
    encode_pairs,
    find_run_starts,
    is_in_sorted,
    sort_unique,
)
from ontosim._core.threads import map_on_threads

_MAX_ALTERNATIVES = 8
# Pseudo-counts of negative examples.
_SUBSTITUTION_PRIOR, _DELETION_PRIOR, _DELETION_PRIOR_PER_NAME, _REJECTION_PRIOR = 0.5, 1.5, 0.2, 3


class Substitutions(NamedTuple):
    """Confidences in [0, 1). Each row of `replacements` holds the substitutes of one term."""

    replacements: CsrMatrix
    deletions: Array


class SubstitutionLearner:
    """`terms` holds each name's sorted term set. Negative examples are counted on each side of `is_target`."""

    def __init__(self, terms: CsrMatrix, term_count: int, is_target: Array | None = None) -> None:
        self._terms, self._empty_term = terms, term_count
        is_target = np.zeros(terms.row_count, dtype=bool) if is_target is None else is_target
        names = np.concatenate([terms.row_indices, np.arange(terms.row_count)])
        slots = np.concatenate([terms.indices, np.full(terms.row_count, term_count)]).astype(np.int64)
        term_hashes = np.append(hash_terms(term_count), np.uint64(0))
        contexts = np.unique(hash_rows(terms, term_hashes)[names] - term_hashes[slots], return_inverse=True)[1]
        # Most contexts occur with only one slot term, and carry no information.
        sample_slots = np.zeros(len(contexts), dtype=np.int64)
        sample_slots[contexts] = slots
        is_varied = np.bincount(contexts, slots != sample_slots[contexts])[contexts] > 0
        self._names, self._slots, self._contexts = names[is_varied], slots[is_varied], contexts[is_varied]
        sides = is_target[self._names], ~is_target[self._names]
        self._context_indexes = [_ContextIndex(self._slots[s], self._contexts[s], term_count + 1) for s in sides]

    def learn(self, groups: Array, rejected: Array | None = None) -> Substitutions:
        """Estimate substitutions. `groups` holds each name's group, and `rejected` is from `find_differences`."""
        slots, contexts = self._slots, self._contexts
        first, second = _enumerate_group_pairs(contexts * (groups.max(initial=0) + 1) + groups[self._names])
        first, second = (side[slots[first] != slots[second]] for side in (first, second))
        pairs, pair_indices = np.unique(encode_pairs(slots[first], slots[second]), return_inverse=True)
        support_counts = np.bincount(decode_pairs(sort_unique(encode_pairs(contexts[first], pair_indices)))[1])
        # The same contexts also occur around terms that distinguish two entities of one ontology.
        context_counts = np.maximum(support_counts, self.count_shared_contexts(pairs))
        replaced, replacing = decode_pairs(pairs)
        # A frequent term that is rarely omitted is not optional, even with no negative example.
        deletion_priors = _DELETION_PRIOR + _DELETION_PRIOR_PER_NAME * np.bincount(slots)[replaced]
        priors = np.where(replacing == self._empty_term, deletion_priors, _SUBSTITUTION_PRIOR)
        priors += 0 if rejected is None else _REJECTION_PRIOR * _count_occurrences(pairs, rejected)
        confidences, deletions = support_counts / (context_counts + priors), np.zeros(self._empty_term)
        deletions[replaced[replacing == self._empty_term]] = confidences[replacing == self._empty_term]
        mask = np.maximum(replaced, replacing) < self._empty_term
        replacements = CsrMatrix.from_pairs(replaced[mask], replacing[mask], self._empty_term, confidences[mask])
        return Substitutions(replacements, deletions)

    def count_shared_contexts(self, pairs: Array) -> Array:
        """Count the contexts that have both terms of each encoded pair, on the side that has more of them."""
        side_counts = map_on_threads(lambda index: index.count_shared_contexts(pairs), self._context_indexes)
        return np.max(list(side_counts), axis=0)

    def find_differences(self, first: Array, second: Array) -> Array:
        """Return the sorted, encoded term pairs, in both orders, of the name pairs that differ in one term."""
        left, right = self._terms.take(first), self._terms.take(second)
        sides = left.subtract_rows(right), right.subtract_rows(left)
        terms = np.full((2, len(first)), self._empty_term)
        for row, side in zip(terms, sides, strict=True):
            row[side.row_indices] = side.indices
        a, b = terms[:, np.maximum(sides[0].row_lengths, sides[1].row_lengths) == 1]
        return np.sort(np.concatenate([encode_pairs(a, b), encode_pairs(b, a)]))


class _ContextIndex:
    """The contexts of each slot term in one ontology."""

    def __init__(self, slots: Array, contexts: Array, term_count: int) -> None:
        context_terms = CsrMatrix.from_pairs(contexts, slots, int(contexts.max(initial=-1)) + 1)
        contexts, slots = context_terms.row_indices, context_terms.indices
        # Enumerate the term pairs of small contexts. Only large contexts need a search per pair.
        first, second = _enumerate_group_pairs(contexts)
        self._small_context_pairs = np.sort(encode_pairs(slots[first], slots[second]))
        is_large = context_terms.row_lengths[contexts] > _MAX_ALTERNATIVES
        self._postings = CsrMatrix.from_pairs(slots[is_large], contexts[is_large], term_count)

    def count_shared_contexts(self, pairs: Array) -> Array:
        """Count the contexts in which both terms of each pair occur."""
        counts, postings = _count_occurrences(pairs, self._small_context_pairs), self._postings
        a, b = decode_pairs(pairs)
        rarer, commoner = np.where(postings.row_lengths[a] <= postings.row_lengths[b], (a, b), (b, a))
        probes = postings.take(rarer)
        keys = encode_pairs(commoner[probes.row_indices], probes.indices)
        is_shared = is_in_sorted(keys, encode_pairs(postings.row_indices, postings.indices))
        return counts + np.bincount(probes.row_indices, is_shared, len(pairs))


def hash_rows(rows: CsrMatrix, term_hashes: Array) -> Array:
    """Return the sum of each row's term hashes, which is independent of term order."""
    return np.diff(np.append(np.uint64(0), np.cumsum(term_hashes[rows.indices]))[rows.indptr])


def hash_terms(term_count: int) -> Array:
    return np.random.default_rng(0).integers(1 << 63, size=term_count, dtype=np.uint64)


def _count_occurrences(values: Array, sorted_values: Array) -> Array:
    return np.searchsorted(sorted_values, values, "right") - np.searchsorted(sorted_values, values)


def _enumerate_group_pairs(groups: Array) -> tuple[Array, Array]:
    """Return all ordered index pairs within each group of 2 to `_MAX_ALTERNATIVES` members."""
    order = argsort_stable(groups)
    starts = find_run_starts(groups[order])
    sizes = np.diff(starts, append=len(order))
    starts, sizes = (column[(sizes > 1) & (sizes <= _MAX_ALTERNATIVES)] for column in (starts, sizes))
    repeats = np.repeat(sizes, sizes)
    first = np.repeat(order[concatenate_ranges(starts, sizes)], repeats)
    return first, order[concatenate_ranges(np.repeat(starts, sizes), repeats)]
