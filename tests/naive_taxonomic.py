"""Naive implementations of the path, information content and ancestor measures."""

from collections import Counter
from math import exp, log, sqrt, tanh
from statistics import fmean

from naive_model import compute_min_costs, divide_or_zero, registered_within_aspect


@registered_within_aspect
def path(model, a, b):
    return 1 / (1 + model.get_shortest_path_length(a, b))


@registered_within_aspect
def rada(model, a, b):
    return 1 - divide_or_zero(model.get_shortest_path_length(a, b), 2 * model.get_max_depth(a))


@registered_within_aspect
def leacock_chodorow(model, a, b):
    depth = model.get_max_depth(a)
    return max(0, -log((model.get_shortest_path_length(a, b) + 1) / (2 * depth))) if depth else 0


@registered_within_aspect
def wu_palmer(model, a, b):
    if model.are_equivalent(a, b):
        return 1
    return max(2 * depth / (length + 2 * depth) for length, depth in model.list_common_paths(a, b))


@registered_within_aspect
def li(model, a, b, alpha=0.2, beta=0.6):
    if model.are_equivalent(a, b):
        return 1
    return max(exp(-alpha * length) * tanh(beta * depth) for length, depth in model.list_common_paths(a, b))


@registered_within_aspect
def resnik(model, a, b):
    return model.get_mica_ic(a, b)


@registered_within_aspect
def resnik_normalized(model, a, b):
    return 1 if model.are_equivalent(a, b) else divide_or_zero(model.get_mica_ic(a, b), model.get_max_ic(a))


@registered_within_aspect
def lin(model, a, b):
    return 1 if model.are_equivalent(a, b) else divide_or_zero(2 * model.get_mica_ic(a, b), model.ic[a] + model.ic[b])


@registered_within_aspect
def jiang_conrath(model, a, b, alpha=0, beta=1, weights=None, form="linear"):
    if (alpha, beta, weights) == (0, 1, None):
        distance = model.ic[a] + model.ic[b] - 2 * model.get_mica_ic(a, b)
    else:
        edges = _build_weighted_edges(model, alpha, beta, weights or {})
        from_a, from_b = compute_min_costs(model.node[a], edges), compute_min_costs(model.node[b], edges)
        distance = min(from_a[c] + from_b[c] for c in from_a if c in from_b)
    if form == "inverse":
        return 1 / (1 + distance)
    return max(0, 1 - divide_or_zero(distance, {"linear": 2, "capped": 1}[form] * model.get_max_ic(a)))


def _build_weighted_edges(model, alpha, beta, weights):
    """The mean number of children is over the parents of every aspect, virtual roots too."""
    edges = model.taxonomy.edges
    links = {(child, parent, model.aspect[min(child)]) for child, _, parent in edges}
    children = Counter((parent, aspect) for _, parent, aspect in links)
    weighted = []
    for child, relation, parent in edges:
        density = beta + (1 - beta) * fmean(children.values()) / children[parent, model.aspect[min(child)]]
        level = model.taxonomy.get_depth(parent) + 1
        strength = model.get_node_ic(child) - model.get_node_ic(parent)
        cost = density * ((level + 1) / level) ** alpha * strength * weights.get(relation, 1)
        weighted.append((child, parent, cost))
    return weighted


@registered_within_aspect
def pirro_seco(model, a, b):
    if model.are_equivalent(a, b):
        return 1
    return divide_or_zero(3 * model.get_mica_ic(a, b) - model.ic[a] - model.ic[b], model.get_max_ic(a))


@registered_within_aspect
def schlicker(model, a, b):
    base = len(model.aspect_concepts(a)) if model.ic_source in ("seco", "zhou") else exp(1)
    return lin(model, a, b) * (1 - base ** -model.get_mica_ic(a, b))


@registered_within_aspect
def information_coefficient(model, a, b):
    return lin(model, a, b) * (1 - 1 / (1 + model.get_mica_ic(a, b)))


@registered_within_aspect
def jaccard(model, a, b):
    first, second = model.taxonomy.ancestors[a], model.taxonomy.ancestors[b]
    return len(first & second) / len(first | second)


@registered_within_aspect
def dice(model, a, b):
    first, second = model.taxonomy.ancestors[a], model.taxonomy.ancestors[b]
    return 2 * len(first & second) / (len(first) + len(second))


@registered_within_aspect
def tversky(model, a, b, alpha=0.8, beta=0.2):
    first, second = model.taxonomy.ancestors[a], model.taxonomy.ancestors[b]
    common_count = len(first & second)
    return divide_or_zero(common_count, common_count + alpha * len(first - second) + beta * len(second - first))


@registered_within_aspect
def phenodigm(model, a, b):
    bit = 1 if model.ic_source in ("seco", "zhou", "table") else log(2)
    return sqrt(jaccard(model, a, b) * model.get_mica_ic(a, b) / bit)


@registered_within_aspect
def xgrasm(model, a, b):
    if model.are_equivalent(a, b):
        return 1
    common = model.taxonomy.ancestors[a] & model.taxonomy.ancestors[b]
    informative = [model.ic[c] for c in common if model.ic[c] > 0]
    return 2 * fmean(informative) / (model.ic[a] + model.ic[b]) if informative else 0


@registered_within_aspect
def wang(model, a, b, weights=None):
    weights = weights or {"is_a": 0.8, "part_of": 0.6}
    links = [(c, r, p) for c, r, p in model.links if r in weights and model.aspect[c] == model.aspect[p]]
    # The greatest product of weights is the least sum of their negated logarithms.
    edges = [(c, p, -log(weights[r])) for c, r, p in model.subclasses.contract_edges(links)]
    first, second = (
        {node: exp(-cost) for node, cost in compute_min_costs(model.subclasses.node[start], edges).items()}
        for start in (a, b)
    )
    shared = sum(first[c] + second[c] for c in first if c in second)
    return shared / (sum(first.values()) + sum(second.values()))
