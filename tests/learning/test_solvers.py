"""The solvers against the worked example and against dense algebra."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array

from ontosim.engine.dense import Cosine, quantize_vectors
from ontosim.learning.low_rank import NystromKernel, Penalties, choose_landmarks
from ontosim.learning.smoothing import Smoother

# The order is r, a, b, a1, b1, where r > a > a1 and r > b > b1. a1 is labelled 1, and b1 is -1.
ANCESTORS = np.array([[1, 0, 0, 0, 0], [1, 1, 0, 0, 0], [1, 0, 1, 0, 0], [1, 1, 0, 1, 0], [1, 0, 1, 0, 1]])
LEAVES, SIGNS = np.array([3, 4]), np.array([[1.0], [-1.0]])


def normalize_rows(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def solve_low_rank(x, landmarks, labeled, y, penalties, is_normalized=True):
    kernel = NystromKernel(csr_array(x), np.array(landmarks), is_normalized)
    return kernel.vectors @ kernel.fit_weights(labeled, y, [penalties], tolerance=1e-13)[0]


def solve_dense(x, labeled, y, penalties, is_normalized):
    """Find the signs of alpha with L-BFGS-B, and then solve for its nonzero entries exactly."""
    n, k = len(x), x @ x.T
    degrees = k.sum(axis=1)
    laplacian = np.eye(n) - k / np.sqrt(np.outer(degrees, degrees)) if is_normalized else np.diag(degrees) - k
    q = k[labeled].T @ k[labeled] + penalties.smoothing * k @ laplacian @ k + penalties.ridge * k
    c = k[labeled].T @ y
    if not penalties.sparsity:
        return k @ np.linalg.solve(q, c)
    mu = penalties.sparsity * 2 * np.abs(c).max()

    def compute_objective(split_alpha):
        alpha = split_alpha[:n] - split_alpha[n:]
        gradient = 2 * (q @ alpha - c)
        return alpha @ q @ alpha - 2 * c @ alpha + mu * split_alpha.sum(), np.concatenate([gradient, -gradient]) + mu

    options = {"ftol": 0, "gtol": 1e-10}
    split_alpha = minimize(compute_objective, np.zeros(2 * n), jac=True, bounds=[(0, None)] * 2 * n, options=options).x
    signs = np.sign((split_alpha[:n] - split_alpha[n:]).round(6))
    used = signs != 0
    return k[:, used] @ np.linalg.solve(q[np.ix_(used, used)], c[used] - mu / 2 * signs[used])


@pytest.mark.parametrize(
    ("landmarks", "degree_of_a", "middle", "leaf"),
    [([0, 1, 2, 3, 4], 3.4319, 0.5170, 0.8443), ([0, 3, 4], 3.1819, 0.5161, 0.8429)],
)
def test_low_rank_worked_example(landmarks, degree_of_a, middle, leaf):
    x = normalize_rows(ANCESTORS)
    assert NystromKernel(csr_array(x), np.array(landmarks)).degrees[1] == pytest.approx(degree_of_a, abs=5e-5)
    # mu is 0.1, and the greatest entry of c is 1 - 1/3.
    f = solve_low_rank(x, landmarks, LEAVES, SIGNS, Penalties(0.1, 0.1 / (2 * 2 / 3)))
    assert f[:, 0] == pytest.approx([0, middle, -middle, leaf, -leaf], abs=5e-5)


@pytest.mark.parametrize("is_normalized", [True, False])
@pytest.mark.parametrize("penalties", [(0.01, 0.1), (0.1, 0.01), (0.1, 0), (0.01, 0.05, 1), (0, 0, 1)])
def test_low_rank_equals_dense_when_every_vertex_is_a_landmark(penalties, is_normalized):
    random, n = np.random.default_rng(0), 130  # Larger than the initial working set.
    x = normalize_rows(np.eye(n) + random.random((n, n)) * (random.random((n, n)) < 0.05))
    labeled, y, penalties = np.arange(0, n, 4), random.normal(size=33), Penalties(*penalties)
    f = solve_low_rank(x, range(n), labeled, y[:, None], penalties, is_normalized)
    assert f[:, 0] == pytest.approx(solve_dense(x, labeled, y, penalties, is_normalized), abs=1e-6)


def test_vertex_orthogonal_to_landmarks_gets_zero():
    f = solve_low_rank(np.eye(3), [0, 1], np.array([0, 1]), SIGNS, Penalties(0.1, 0.1))
    assert f[:, 0] == pytest.approx([0.9, -0.9, 0])


def test_landmarks_prefer_labeled_vertices():
    labeled = np.array([7, 30, 31, 90])
    assert set(labeled) < set(choose_landmarks(100, labeled, 6, seed=0))
    assert set(labeled) > set(choose_landmarks(100, labeled, 3, seed=0))


def test_smoother_worked_example():
    edges = np.array([1, 2, 3, 4]), np.array([0, 0, 1, 2])
    f = Smoother(edges, np.arange(5) > 2, leak=0.1).solve_columns(lambda _: np.array([[9, 9, 9, 1, -1]]).T, 1)
    assert f[:, 0] == pytest.approx([0, 0.3907, -0.3907, 0.6077, -0.6077], abs=5e-5)


def test_smoother_handles_self_loops_duplicate_edges_and_isolated_vertices():
    random, n = np.random.default_rng(0), 60
    a, b = random.integers(50, size=(2, 120))
    is_labeled, y = random.random(n) < 0.3, random.normal(size=(n, 70))
    y[:, 3] = 0
    adjacency = np.zeros((n, n))
    adjacency[a, b] = adjacency[b, a] = a != b
    degrees = np.maximum(adjacency.sum(axis=1), 1e-12)
    laplacian = np.eye(n) - adjacency / np.sqrt(np.outer(degrees, degrees))
    system = np.diag(is_labeled) + 2 * (laplacian + 0.1 * np.eye(n))
    expected = np.linalg.solve(system, y * is_labeled[:, None])
    assert Smoother((a, b), is_labeled, 2, 0.1).solve_columns(lambda columns: y[:, columns], 70) == pytest.approx(
        expected, abs=5e-3
    )


def test_quantized_cosines_are_accurate_and_identical_for_pairs_and_blocks():
    vectors = np.random.default_rng(0).normal(0.3, size=(40, 512))
    vectors[1] *= -1
    expected = np.maximum(normalize_rows(vectors) @ normalize_rows(vectors).T, 0)
    vectors[0], expected[0, 1:], expected[1:, 0] = 0, 0, 0
    all_indices = np.arange(40)
    cosine = Cosine(quantize_vectors(vectors), all_indices)
    table = cosine.make_block_scorer(all_indices, all_indices)(slice(0, 40))
    assert table == pytest.approx(expected, abs=5e-4)
    assert cosine.score_pairs(*np.divmod(np.arange(1600), 40)).tobytes() == table.tobytes()
