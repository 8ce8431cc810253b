"""Naive implementations of pseudo_concept, dong and context."""

from collections import Counter, defaultdict
from math import exp, log, sqrt

from naive_model import build_unit_vectors, divide_or_zero, dot, registered_across_aspects
from naive_taxonomic import resnik_normalized


@registered_across_aspects
def pseudo_concept(model, a, b, exclude=()):
    return 1 if model.are_equivalent(a, b) else model.compute_cosine(a, b, exclude)


@registered_across_aspects
def dong(model, a, b, beta=0.4, exclude=()):
    return (1 - beta) * pseudo_concept(model, a, b, exclude) + beta * resnik_normalized(model, a, b)


CONTEXT_WEIGHTS = {"distance": 0.25, "properties": 0.02, "near_links": 0.32, "labels": 0.19, "text": 0.22}


@registered_across_aspects
def context(model, a, b, exclude=(), midpoint=0.11, **weights):
    key = (model.ic_source, tuple(exclude))
    if key not in model.context_parts:
        model.context_parts[key] = _score_context_parts(model, exclude)
    parts = model.context_parts[key]
    weights = {part: w for part, w in (CONTEXT_WEIGHTS | weights).items() if part in (*parts, "near_links")}
    total = sum(weight * parts[part][a, b] for part, weight in weights.items() if part in parts)
    mean = divide_or_zero(total, sum(weights.values()))
    return 1 if model.are_equivalent(a, b) else mean * (1 - midpoint) / (mean * (1 - midpoint) + (1 - mean) * midpoint)


def _score_context_parts(model, exclude):
    """Return the pairwise scores of each part that is nonzero for at least one pair."""
    concepts, taxonomy = model.concepts, model.taxonomy
    links = {(a, b) for a, relation, b in model.links if relation not in ("is_a", *exclude)}

    def normalize_sum(*vectors, scale=1):
        total = Counter()
        for vector in vectors:
            total.update(vector)
        return {item: scale * divide_or_zero(value, sqrt(dot(total, total))) for item, value in total.items()}

    def prune(vector):
        return normalize_sum({item: value for item, value in vector.items() if value > 0.05 - 1e-10} or vector)

    def compute_tf_idf(words, documents):
        document_frequencies = {word: sum(word in document for document in documents) for word in words}
        idf = {word: log((1 + len(concepts)) / (1 + count)) + 1 for word, count in document_frequencies.items()}
        return normalize_sum({word: (1 + log(words.count(word))) * idf[word] for word in words})

    decay_weights = {a: {c: 0.7**steps for c, steps in taxonomy.distances[a].items() if c} for a in concepts}
    ancestors = {a: normalize_sum({c: v * model.get_node_ic(c) for c, v in decay_weights[a].items()}) for a in concepts}
    fillers = {a: {b for c, b in links if c in model.subclasses.ancestors[a]} for a in concepts}
    related = {a: prune(normalize_sum(ancestors[a], normalize_sum(*map(ancestors.get, fillers[a])))) for a in concepts}

    labels, synonyms, definitions = ({a: model.words[a][field] for a in concepts} for field in range(3))
    names = {a: labels[a] + synonyms[a] for a in concepts}
    documents = [names[a] + definitions[a] for a in concepts]
    base_vectors = {
        a: normalize_sum(compute_tf_idf(names[a], documents), compute_tf_idf(definitions[a], documents))
        for a in concepts
    }
    edges = {(a, b) for a, _, b in taxonomy.links if a != b}
    parents = {a: normalize_sum(*(base_vectors[b] for c, b in edges if c == a), scale=0.5) for a in concepts}
    children = {a: normalize_sum(*(base_vectors[b] for b, c in edges if c == a), scale=0.5) for a in concepts}

    def compute_level(node, a):
        return exp(4 * divide_or_zero(model.get_node_ic(node), model.get_max_ic(a)))

    def compute_gain(node, a):
        parent_levels = [compute_level(parent, a) for child, _, parent in taxonomy.edges if child == node]
        return round(compute_level(node, a) - max(parent_levels, default=0), 12)

    cosines = {
        "distance": {
            a: normalize_sum({(c, model.aspect[a]): sqrt(compute_gain(c, a)) for c in taxonomy.distances[a]})
            for a in concepts
        },
        "ancestors": ancestors,
        "related": related if links else {a: {} for a in concepts},
        "properties": build_unit_vectors({a: model._build_pseudo_concept(a, exclude) for a in concepts}),
        "labels": {a: compute_tf_idf(labels[a], names.values()) for a in concepts},
        "text": {a: prune(normalize_sum(base_vectors[a], parents[a], children[a])) for a in concepts},
    }

    def score_link(a, b):
        return len({c for subject, c in links if subject == a != c}) ** -0.5 if (a, b) in links else 0

    def score_lineage(a, b):
        return 0 if model.are_equivalent(a, b) else decay_weights[a].get(model.node[b], 0)

    pairs = [(a, b) for a in concepts for b in concepts if a != b]
    parts = {part: {(a, b): dot(v[a], v[b]) for a, b in pairs} for part, v in cosines.items()}
    parts["lineage"] = {(a, b): score_lineage(a, b) + score_lineage(b, a) for a, b in pairs}
    parts["links"] = {(a, b): max(score_link(a, b), score_link(b, a)) for a, b in pairs}
    parts["near_links"] = {p: v * min(1, 2 * sqrt(parts["distance"][p])) for p, v in parts["links"].items()}
    return {part: defaultdict(int, scores) for part, scores in parts.items() if any(scores.values())}
