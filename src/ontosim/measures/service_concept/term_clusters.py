"""Clusters of co-occurring terms, and the name similarity based on them.

After Wang, Ding and Zhao (2006). Term a is close to b if the rule a -> b reaches the confidence threshold.
"""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import CsrMatrix
from ontosim.engine.overlap import Overlap, Reduction
from ontosim.engine.scorer import Formula, Scorer
from ontosim.text.normalization import Tokens
from ontosim.text.vectors import multiply_sparse

type Cluster = frozenset[int]

_MIN_SUPPORT = 2


class TermClusters(NamedTuple):
    """`members` has a row for each cluster of several terms, with the most frequent term first.

    `similarity` has t(a, b) for the terms of one cluster, and 1 on the diagonal.
    """

    members: CsrMatrix
    similarity: CsrMatrix


def cluster_terms(
    bags: Tokens, confidence: float = 0.5, *, frequent: float = 1, outer_ring: bool = False
) -> TermClusters:
    """Cluster terms, excluding those in only one bag or in more than the fraction `frequent` of the bags.

    With `outer_ring`, an unclustered term joins a cluster if it is close to a quarter of its terms.
    """
    term_count = len(bags.vocabulary)
    support = np.bincount(bags.rows.indices, minlength=term_count)
    is_used = (support >= _MIN_SUPPORT) & (support <= frequent * bags.rows.row_count)
    rows = bags.rows.filter_entries(is_used[bags.rows.indices])
    rows = rows.with_data(np.ones(len(rows.indices)))
    cooccurrences = multiply_sparse(rows.transpose(term_count), rows)
    cooccurrences = cooccurrences.filter_entries(cooccurrences.row_indices != cooccurrences.indices)
    a, b, counts = cooccurrences.row_indices, cooccurrences.indices, cooccurrences.data

    confidences = counts / support[a]
    rules = np.flatnonzero(confidences >= confidence)
    rules = rules[np.lexsort((b[rules], a[rules], -support[a[rules]], -confidences[rules]))]
    association_rules = AssociationRules(zip(a[rules].tolist(), b[rules].tolist(), strict=True))
    clusters = association_rules.build_clusters()
    if outer_ring:
        clusters = association_rules.with_outer_rings(clusters)

    ordered = [sorted(cluster, key=lambda term: (-support[term], term)) for cluster in clusters]
    indptr = np.cumsum([0, *map(len, ordered)])
    members = CsrMatrix(indptr, np.array([term for cluster in ordered for term in cluster], dtype=np.int32))
    cluster_by_term = np.full(term_count, -1)
    cluster_by_term[members.indices] = members.row_indices
    similarity = cooccurrences.with_data(counts / np.minimum(support[a], support[b]))
    similarity = similarity.filter_entries((cluster_by_term[a] == cluster_by_term[b]) & (cluster_by_term[a] >= 0))
    identity = CsrMatrix(np.arange(term_count + 1), np.arange(term_count), np.ones(term_count))
    return TermClusters(members, similarity.add_rows(identity))


class AssociationRules:
    """The rules "a is close to b" by descending confidence, and the agglomerative clustering on them."""

    def __init__(self, rules: Iterable[tuple[int, int]]) -> None:
        self._rules = list(rules)
        self._consequents: defaultdict[int, set[int]] = defaultdict(set)
        for a, b in self._rules:
            self._consequents[a].add(b)

    def build_clusters(self) -> list[Cluster]:
        cluster_by_term = {term: frozenset([term]) for rule in self._rules for term in rule}
        rejected = set()  # Two large clusters have many rules between them.
        for a, b in self._rules:
            if (
                b not in cluster_by_term[a]
                and (pair := frozenset([cluster_by_term[a], cluster_by_term[b]])) not in rejected
            ):
                proposal = self.propose_clusters(cluster_by_term[a], cluster_by_term[b])
                if not proposal:
                    rejected.add(pair)
                for cluster in proposal:
                    cluster_by_term.update(dict.fromkeys(cluster, cluster))
        return sorted({cluster for cluster in cluster_by_term.values() if len(cluster) > 1}, key=min)

    def propose_clusters(self, x: Cluster, y: Cluster) -> list[Cluster]:
        """Merge `x` and `y`, or split them around their common kernel. Return [] if neither applies."""
        kernel = self.find_kernel(x | y)
        if kernel == x | y:
            return [kernel]
        if not (kernel & x and kernel & y and self.find_kernel(kernel) == kernel):
            return []
        proposal = [kernel, *self._split_cohesive(x - kernel), *self._split_cohesive(y - kernel)]
        return proposal if self.score_partition(proposal) > self.score_partition([x, y]) else []

    def with_outer_rings(self, clusters: list[Cluster]) -> list[Cluster]:
        cluster_by_term = {term: index for index, cluster in enumerate(clusters) for term in cluster}
        rings = [set(cluster) for cluster in clusters]
        for term in self._consequents.keys() - cluster_by_term.keys():
            indices = sorted({cluster_by_term[other] for other in self._consequents[term] if other in cluster_by_term})
            fractions = [
                Fraction(self._count_rules([term], clusters[index]), len(clusters[index])) for index in indices
            ]
            if fractions and 4 * max(fractions) >= 1:
                rings[indices[fractions.index(max(fractions))]].add(term)
        return list(map(frozenset, rings))

    def find_kernel(self, cluster: Cluster) -> Cluster:
        """Return the terms that are close to at least half of the others."""
        return frozenset(term for term in cluster if 2 * len(self._consequents[term] & cluster) >= len(cluster) - 1)

    def compute_cohesion(self, x: Cluster) -> Fraction:
        return Fraction(self._count_rules(x, x), len(x) * (len(x) - 1)) if len(x) > 1 else Fraction(1)

    def compute_correlation(self, x: Cluster, y: Cluster) -> Fraction:
        return Fraction(self._count_rules(x, y) + self._count_rules(y, x), 2 * len(x) * len(y))

    def score_partition(self, partition: list[Cluster]) -> Fraction | float:
        """Return mean cohesion over mean correlation, as a fraction so that ties are exact."""
        correlations = [self.compute_correlation(x, y) for x, y in combinations(partition, 2)]
        if not any(correlations):
            return float("inf")
        return (
            sum(map(self.compute_cohesion, partition), Fraction())
            * len(correlations)
            / (len(partition) * sum(correlations))
        )

    def _count_rules(self, x: Iterable[int], y: Cluster) -> int:
        return sum(len(self._consequents[term] & y) for term in x)

    def _split_cohesive(self, terms: Cluster) -> list[Cluster]:
        subsets = []
        while subset := terms:
            while self.find_kernel(subset) != subset:
                subset -= {min((self._count_rules([term], subset), term) for term in subset)[1]}
            subsets.append(subset)
            terms -= subset
        return subsets


def build_name_scorer(names: CsrMatrix, similarity: CsrMatrix, *, best_pair: bool = False) -> Scorer:
    """Build the paper's K over the term rows `names`. A name with no terms scores 0.

    K is the mean of each term's maximum similarity in the other name, or with `best_pair` the overall maximum.
    """
    sizes, similar_terms = names.row_lengths.astype(np.float64), similarity.take(names.indices)
    row_indices = np.repeat(names.row_indices, similar_terms.row_lengths)
    maxima = CsrMatrix.from_pairs(row_indices, similar_terms.indices, names.row_count, similar_terms.data, np.maximum)
    if best_pair:
        negated_max = Overlap(Reduction.MIN, maxima.with_data(-maxima.data), names.with_data(0 * names.indices))
        return Formula(lambda a, b, scores: np.abs(scores, out=scores), negated_max)
    term_rows = names.with_data(np.ones(len(names.indices)))
    return Formula(
        lambda a, b, forward, backward: (forward + backward) / np.maximum(a[sizes] + b[sizes], 1),
        Overlap(Reduction.DOT, term_rows, maxima),
        Overlap(Reduction.DOT, maxima, term_rows),
    )
