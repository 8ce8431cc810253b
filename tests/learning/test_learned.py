"""The learned measures against dense reference implementations on the naive taxonomy."""

from math import log

import numpy as np
import pytest
from hypothesis import given, settings
from strategies import generate_ontology_specs, parse_hierarchy

import ontosim


def normalize_rows(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def compute_dense_kernel(model):
    concepts, taxonomy, n = model.concepts, model.taxonomy, len(model.concepts)
    nodes = sorted({min(node) for node in model.node.values()})
    ic = {c: max(1 - log(len(taxonomy.descendants[c])) / log(max(n, 2)), 0.001) for c in nodes}
    structure = np.array([[ic[c] * (c in taxonomy.ancestors[a]) for c in nodes] for a in concepts])
    vocabulary = sorted({word for a in concepts for word in model.words[a][0]})
    contains_word = np.array([[word in model.words[a][0] for word in vocabulary] for a in concepts])
    x = normalize_rows(
        np.hstack(
            [
                normalize_rows(structure),
                normalize_rows(contains_word * (np.log((1 + n) / (1 + contains_word.sum(axis=0))) + 1)),
            ]
        )
    )
    return x @ x.T


def compute_normalized_laplacian(weights):
    degrees = np.maximum(weights.sum(axis=1), 1e-12)
    return np.eye(len(weights)) - weights / np.sqrt(np.outer(degrees, degrees))


@settings(max_examples=15)
@given(generate_ontology_specs())
def test_learned_approximates_dense_reference(spec):
    model = spec.to_naive()
    edges = {frozenset((a, b)) for a, _, b in model.taxonomy.links if a != b}
    adjacency = np.array([[float({a, b} in edges) for a in model.concepts] for b in model.concepts])
    smooth = np.linalg.inv(np.eye(len(adjacency)) + 0.75 * compute_normalized_laplacian(adjacency))
    products = smooth @ compute_dense_kernel(model) @ smooth
    expected = products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    expected[np.array([[model.are_equivalent(a, b) for a in model.concepts] for b in model.concepts])] = 1
    actual = ontosim.measure("learned", spec.load(), dimensions=16384).matrix().values
    assert actual == pytest.approx(expected, abs=4 / 16384**0.5)  # Four standard errors of the projection.


@pytest.mark.parametrize("laplacian", ["normalized", "plain"])
def test_learned_scalar_matches_dense_reference(laplacian):
    spec = parse_hierarchy("B<R C<R D<B E<C F<B F<E")
    # F is placed under E, which has fewer descendants than B, so the preorder is R B D C E F.
    positions = np.array([1, 3, 2, 4, 5, 0]) / 2.5 - 1
    k = compute_dense_kernel(spec.to_naive())
    laplacian_matrix = compute_normalized_laplacian(k) if laplacian == "normalized" else np.diag(k.sum(axis=1)) - k
    f = np.linalg.solve(np.eye(6) + 0.3 * laplacian_matrix, positions)
    measure = ontosim.measure("learned_scalar", spec.load(), sparsity=0, smoothing=0.3, laplacian=laplacian)
    assert measure.matrix().values == pytest.approx(1 / (1 + np.abs(f[:, None] - f)), abs=1e-6)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("learned", "dimensions", 0),
        ("learned", "dimensions", 10**6),
        ("learned_scalar", "labelled", 0),
        ("learned_scalar", "landmarks", 10**6),
        ("learned_scalar", "sparsity", 2),
        ("learned_scalar", "laplacian", "other"),
    ],
)
def test_out_of_range_error_names_parameter(name, parameter, value):
    with pytest.raises(ontosim.OptionError, match=f"^{parameter} must"):
        ontosim.measure(name, parse_hierarchy("B<R").load(), **{parameter: value})
