import numpy as np
from hypothesis import given, strategies as st

from ontosim._core.arrays import CsrMatrix
from ontosim._core.top_k import keep_top_k_per_row, select_top_k

score_lists = st.lists(st.integers(-3, 3), max_size=30)


def rank_naively(scores, k):
    return sorted(range(len(scores)), key=lambda index: -scores[index])[:k]


def add_rounding_noise(scores):
    return np.array(scores) + np.arange(len(scores)) * 1e-14


@given(score_lists, st.integers(0, 8))
def test_select_top_k_breaks_ties_by_index(scores, k):
    assert select_top_k(add_rounding_noise(scores), k).tolist() == rank_naively(scores, k)


@given(st.lists(score_lists, min_size=1, max_size=4), st.integers(1, 4))
def test_keep_top_k_per_row_breaks_ties_by_column(rows, k):
    matrix = CsrMatrix.stack_rows(
        [CsrMatrix(np.array([0, len(row)]), np.arange(len(row)), add_rounding_noise(row)) for row in rows]
    )
    result = keep_top_k_per_row(matrix, k)
    assert [result.get_row(i).tolist() for i in range(len(rows))] == [sorted(rank_naively(row, k)) for row in rows]
