"""A naive ontology model (taxonomy, information content, pseudo-concepts) and the registry of naive measures."""

from collections import Counter
from functools import cache
from math import inf, log, sqrt

VIRTUAL_ROOT = frozenset()

MEASURES = {}
"""By name, a function of a Model, two concept ids and the measure's parameters."""

ACROSS_ASPECTS = {"learned", "learned_scalar"}
"""The measures that also score and list pairs from different aspects."""


def compute_min_costs(start, edges):
    """Return the minimum cost from `start` to each reachable node, over (source, target, cost) edges."""
    costs = {start: 0}
    changed = True
    while changed:
        changed = False
        for source, target, cost in edges:
            if source in costs and costs[source] + cost < costs.get(target, inf):
                costs[target], changed = costs[source] + cost, True
    return costs


class Taxonomy:
    """A node is a strongly connected component, as a set of concepts. The virtual root is the empty set."""

    def __init__(self, aspect, links):
        self.aspect = aspect
        self.links = [(a, relation, b) for a, relation, b in links if aspect[a] == aspect[b]]
        steps = [(a, b, 1) for a, _, b in self.links]
        self.ancestors = {a: set(compute_min_costs(a, steps)) for a in aspect}
        self.descendants = {a: {b for b in aspect if a in self.ancestors[b]} for a in aspect}
        self.node = {a: frozenset(self.ancestors[a] & self.descendants[a]) for a in aspect}
        self.edges = self.contract_edges(self.links)
        self.roots = set(self.node.values()) - {child for child, _, _ in self.edges}
        for root in self.roots:
            if any(other != root and aspect[min(other)] == aspect[min(root)] for other in self.roots):
                self.edges.add((root, None, VIRTUAL_ROOT))
        steps = [(child, parent, 1) for child, _, parent in self.edges]
        self.distances = {a: compute_min_costs(self.node[a], steps) for a in aspect}
        self.get_depth = cache(self._compute_depth)

    def contract_edges(self, links):
        return {(self.node[a], r, self.node[b]) for a, r, b in links if self.node[a] != self.node[b]}

    def _compute_depth(self, node):
        return max((1 + self.get_depth(parent) for child, _, parent in self.edges if child == node), default=0)


class Model:
    """`links` are (child, relation, parent); `annotations` map entities to concepts."""

    def __init__(self, concepts, links, namespaces=None, relations=None, annotations=None):
        self.concepts = sorted(concepts)
        self.links = links
        self.aspect = dict.fromkeys(concepts)
        is_a = [link for link in links if link[1] == "is_a"]
        if (
            set(namespaces or ()) == set(concepts)
            and len(set(namespaces.values())) > 1
            and all(namespaces[a] == namespaces[b] for a, _, b in is_a)
        ):
            self.aspect = namespaces
        if relations is None:
            relations = ["is_a", "part_of"] if len(set(self.aspect.values())) > 1 else ["is_a"]
        self.taxonomy = Taxonomy(self.aspect, [link for link in links if link[1] in relations])
        self.subclasses = Taxonomy(self.aspect, is_a)
        self.node = self.taxonomy.node
        self.ic = {a: self._compute_corpus_ic(a, annotations or {}) for a in concepts}
        self.ic_source = None
        # The terms of each label, of the synonyms and of the definition. "A" is a stop word.
        self.words = {a: (["term", *(w for w in a.lower().split(":") if w != "a")], [], []) for a in concepts}
        self.context_parts = {}
        self.vectors = build_unit_vectors({a: self._build_pseudo_concept(a) for a in concepts})

    def use_ic(self, ic):
        """Switch to a model by name, or to a table of values."""
        self.ic_source = ic if isinstance(ic, str) else "table"
        value = getattr(self, f"_compute_{ic}_ic") if isinstance(ic, str) else lambda a: self._compute_table_ic(a, ic)
        self.ic = {a: value(a) for a in self.concepts}
        self.context_parts = {}

    def _compute_intrinsic_ic(self, a):
        return self._compute_corpus_ic(a, {})

    def _compute_seco_ic(self, a):
        size = len(self.aspect_concepts(a))
        return 1 - log(len(self.taxonomy.descendants[a])) / log(size) if size > 1 else 0

    def _compute_zhou_ic(self, a):
        depth = divide_or_zero(log(self.taxonomy.get_depth(self.node[a]) + 1), log(self.get_max_depth(a) + 1))
        return (self._compute_seco_ic(a) + depth) / 2

    def _compute_sanchez_ic(self, a):
        descendants = self.taxonomy.descendants
        leaves = {self.node[b] for b in self.aspect_concepts(a) if descendants[b] == self.node[b]}
        subsumers = {self.node[b] for b in self.taxonomy.ancestors[a]}
        return -log((sum(leaf <= descendants[a] for leaf in leaves) / len(subsumers) + 1) / (len(leaves) + 1))

    def _compute_table_ic(self, a, table):
        declared = ([table[c] for c in self.node[b] if c in table] for b in self.taxonomy.ancestors[a])
        return max(min(values, default=0) for values in declared)

    def aspect_concepts(self, a):
        return {b for b in self.concepts if self.aspect[a] == self.aspect[b]}

    def are_equivalent(self, a, b):
        return self.node[a] == self.node[b]

    def get_node_ic(self, node):
        return self.ic[min(node)] if node else 0

    def get_max_ic(self, a):
        return max(self.ic[b] for b in self.aspect_concepts(a))

    def get_max_depth(self, a):
        return max(self.taxonomy.get_depth(self.node[b]) for b in self.aspect_concepts(a))

    def list_common_paths(self, a, b):
        """The path length through each common ancestor, with that ancestor's depth."""
        distances = self.taxonomy.distances
        return [
            (distances[a][c] + distances[b][c], self.taxonomy.get_depth(c)) for c in distances[a] if c in distances[b]
        ]

    def get_shortest_path_length(self, a, b):
        return min(self.list_common_paths(a, b))[0]

    def get_mica_ic(self, a, b):
        return max((self.ic[c] for c in self.taxonomy.ancestors[a] & self.taxonomy.ancestors[b]), default=0)

    def _compute_corpus_ic(self, a, annotations):
        descendants, aspect_concepts = self.taxonomy.descendants[a], self.aspect_concepts(a)
        total = sum(bool(aspect_concepts.intersection(concepts)) for concepts in annotations.values())
        if not total:
            return log(len(aspect_concepts) / len(descendants))
        count = sum(bool(descendants.intersection(concepts)) for concepts in annotations.values())
        return log(total / (count or len(descendants) / (len(descendants) + 1)))

    def _build_pseudo_concept(self, a, exclude=()):
        statements = {
            (relation, target)
            for subject, relation, target in self.links
            if subject in self.subclasses.ancestors[a] and relation not in ("is_a", *exclude)
        }
        items = list(self.subclasses.node[a])
        for relation, target in statements:
            items += [(relation, "someValuesFrom"), target]
        return items

    def compute_cosine(self, a, b, exclude=()):
        vectors = self.vectors
        if exclude:
            vectors = build_unit_vectors({c: self._build_pseudo_concept(c, exclude) for c in self.concepts})
        return dot(vectors[a], vectors[b])


def build_unit_vectors(pseudo_concepts):
    """An item is a word, or a tuple of a property and its restriction."""
    document_frequencies = Counter()
    for items in pseudo_concepts.values():
        document_frequencies.update({word for item in items for word in (item if isinstance(item, tuple) else [item])})
    idf = {word: log(len(pseudo_concepts) / count) for word, count in document_frequencies.items()}
    vectors = {}
    for name, items in pseudo_concepts.items():
        vector = Counter()
        for item in items:
            if isinstance(item, tuple):
                vector[item[0]] += idf[item[0]] / 2
                vector[item] += idf[item[1]] / 2
            else:
                vector[item] += idf[item]
        length = sqrt(dot(vector, vector))
        vectors[name] = {dimension: divide_or_zero(value, length) for dimension, value in vector.items()}
    return vectors


def dot(first, second):
    return sum(value * second.get(dimension, 0) for dimension, value in first.items())


def divide_or_zero(numerator, denominator):
    return numerator / denominator if denominator else 0


def registered_within_aspect(function):
    def score(model, a, b, **parameters):
        return function(model, a, b, **parameters) if model.aspect[a] == model.aspect[b] else 0

    MEASURES[function.__name__] = score
    return score


def registered_across_aspects(function):
    MEASURES[function.__name__] = function
    ACROSS_ASPECTS.add(function.__name__)
    return function
