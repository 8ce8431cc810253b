"""Naive reference implementations of the fuzzy network, shared information and compound names."""

from collections import defaultdict
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, permutations
from math import inf
from statistics import mean

from naive_model import divide_or_zero, registered_across_aspects, registered_within_aspect


def compose_edge(kind, strength, edge, edge_strength, mode):
    if not kind:
        return edge, edge_strength
    if kind == edge == "n":
        return None
    new_kind = "n" if "n" in (kind, edge) else kind if kind == edge else "p"
    if mode == "tables" and {kind, edge} <= {"g", "s"}:
        return new_kind, min(strength, edge_strength) if kind == edge else strength + edge_strength - 1
    return new_kind, strength * edge_strength


def enumerate_walks(edges, source, mode="tables"):
    """Return (end, kind, strength) of each walk with strength >= 0.1 over (source, kind, strength, target)
    edges.
    """
    visited = frontier = {(source, "", 1)}
    while frontier:
        extended = set()
        for node, kind, strength in frontier:
            for start, edge, edge_strength, end in edges:
                result = compose_edge(kind, strength, edge, edge_strength, mode) if start == node else None
                if result and round(result[1], 11) >= 0.1:
                    extended.add((end, result[0], round(result[1], 13)))
        frontier = extended - visited
        visited = visited | extended
    return visited


def find_max_strength(edges, source, target, mode="tables", kinds=("", "g", "s", "p")):
    ends = _enumerate_walks_cached(frozenset(edges), source, mode)
    return max((strength for node, kind, strength in ends if node == target and kind in kinds), default=0)


_enumerate_walks_cached = lru_cache(64)(enumerate_walks)


@registered_within_aspect
def fuzzy_network(model, a, b, mode="tables", strength=0.9):
    steps = [(child, parent) for child, _, parent in model.taxonomy.edges if parent]
    edges = [(c, "g", strength, p) for c, p in steps] + [(p, "s", strength, c) for c, p in steps]
    return max(find_max_strength(edges, model.node[x], model.node[y], mode) for x, y in ((a, b), (b, a)))


@registered_within_aspect
def shared_information(model, a, b, gamma=0.5, delta=0.5, exclude=()):
    def get_features(c):
        children = [child for child, _, parent in model.taxonomy.edges if parent == model.node[c]]
        properties = {r for subject, r, _ in model.links if subject in model.subclasses.ancestors[c]}
        return model.taxonomy.ancestors[c].union(*children, properties - {"is_a", *exclude})

    first, second = get_features(a), get_features(b)
    shared_count = len(first & second)
    return (
        1
        if model.are_equivalent(a, b)
        else divide_or_zero(shared_count, shared_count + gamma * len(first - second) + delta * len(second - first))
    )


class NaiveTermClusters:
    """Sets of terms, and the clusters of the terms that occur together."""

    def __init__(self, bags, threshold=0.5):
        self.postings = defaultdict(set)
        for index, bag in enumerate(bags):
            for term in bag:
                self.postings[term].add(index)
        terms = [term for term, postings in self.postings.items() if len(postings) > 1]
        self.rules = [(a, b) for a, b in permutations(terms, 2) if self.compute_confidence(a, b) >= threshold]
        self.rules.sort(key=lambda rule: (-self.compute_confidence(*rule), -len(self.postings[rule[0]]), rule))
        self.clusters = [{term} for term in terms]
        for rule in self.rules:
            joined = [cluster for cluster in self.clusters if cluster & set(rule)]
            if len(joined) == 2:
                self.clusters = [c for c in self.clusters if c not in joined] + self.merge_or_split(*joined)

    def compute_confidence(self, a, b):
        return len(self.postings[a] & self.postings[b]) / len(self.postings[a])

    def count_rules(self, first, second):
        return sum(a in first and b in second for a, b in self.rules)

    def find_kernel(self, cluster):
        return {term for term in cluster if self.count_rules({term}, cluster) >= (len(cluster) - 1) / 2}

    def score_partition(self, parts):
        within = mean(Fraction(self.count_rules(x, x), len(x) ** 2 - len(x)) if len(x) > 1 else 1 for x in parts)
        across = mean(
            Fraction(self.count_rules(x, y) + self.count_rules(y, x), 2 * len(x) * len(y))
            for x, y in combinations(parts, 2)
        )
        return Fraction(within) / across if across else inf

    def split_cohesive(self, terms):
        subset = set(terms)
        while self.find_kernel(subset) != subset:
            subset.remove(min(sorted(subset), key=lambda term: self.count_rules({term}, subset)))
        return [subset, *self.split_cohesive(terms - subset)] if terms else []

    def merge_or_split(self, x, y):
        kernel = self.find_kernel(x | y)
        if kernel == x | y:
            return [kernel]
        if kernel & x and kernel & y and self.find_kernel(kernel) == kernel:
            proposal = [kernel, *self.split_cohesive(x - kernel), *self.split_cohesive(y - kernel)]
            if self.score_partition(proposal) > self.score_partition([x, y]):
                return proposal
        return [x, y]

    def compute_term_similarity(self, a, b):
        if a == b:
            return 1
        is_same_cluster = any({a, b} <= cluster for cluster in self.clusters)
        return max(self.compute_confidence(a, b), self.compute_confidence(b, a)) if is_same_cluster else 0

    def compute_name_similarity(self, first, second, pool="mean"):
        maxima = [
            max((self.compute_term_similarity(a, b) for b in other), default=0)
            for terms, other in ((first, second), (second, first))
            for a in terms
        ]
        return {"mean": mean, "max": max}[pool](maxima or [0])


def _get_terms(model, a):
    return {word.strip("0123456789") for word in model.words[a][0]} - {"", "s"}


@registered_across_aspects
def compound_names(model, a, b, pool="mean", confidence=0.5):
    bags = NaiveTermClusters([_get_terms(model, c) for c in model.concepts], confidence)
    return (
        1
        if model.are_equivalent(a, b)
        else bags.compute_name_similarity(_get_terms(model, a), _get_terms(model, b), pool)
    )


@registered_across_aspects
def service_concept(model, a, b, network=1, information=1, names=1, mode="tables", pool="mean", exclude=()):
    parts = [(names, compound_names(model, a, b, pool))] if _get_terms(model, a) and _get_terms(model, b) else []
    parts.append((network, fuzzy_network(model, a, b, mode=mode)))
    parts.append((information, shared_information(model, a, b, exclude=exclude)))
    total = sum(weight * score for weight, score in parts)
    return 1 if model.are_equivalent(a, b) else divide_or_zero(total, sum(weight for weight, _ in parts))
