import numpy as np
import pytest

from ontosim._core.arrays import CsrMatrix
from ontosim.matching.candidates import find_cross_neighbors
from ontosim.text.vectors import compute_paired_dots


def make_integer_vectors(seed, n):
    """Return vectors with many tied dot products, and rows from empty to dense."""
    random = np.random.default_rng(seed)
    table = random.integers(1, 4, (n, 8)) * (random.random((n, 8)) < random.random((n, 1)))
    return table, CsrMatrix.from_pairs(*table.nonzero(), n, table[table > 0].astype(float))


@pytest.mark.parametrize(("n", "k"), [(1, 1), (6, 10), (40, 2), (400, 3), (400, 10)])
def test_cross_neighbors_equal_full_sort(n, k):
    table, vectors = make_integer_vectors(n + k, n)
    dots, is_target, is_query = table @ table.T, np.arange(n) >= n // 2, np.arange(n) % 3 > 0
    expected = set()
    for row in np.flatnonzero(is_query):
        others = np.flatnonzero((is_target != is_target[row]) & (dots[row] > 0))
        best = others[np.argsort(-dots[row, others], kind="stable")[:k]]
        expected |= {min(row, other) << 32 | max(row, other) for other in best}
    assert find_cross_neighbors(vectors, np.zeros(n, int), is_target, is_query, k).tolist() == sorted(expected)


def test_paired_dots():
    table, vectors = make_integer_vectors(0, 80)
    assert np.array_equal(compute_paired_dots(vectors, *np.divmod(np.arange(80**2), 80)), (table @ table.T).ravel())
