import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

from ontosim import OptionError
from ontosim.evaluation.clusters import ari, error_rate, nmi


@given(st.lists(st.tuples(st.integers(-1, 6), st.integers(3, 7)), min_size=1, max_size=40))
def test_metrics_match_scikit_learn(pairs):
    predicted, gold = np.array(pairs).T
    assert nmi(predicted, gold) == pytest.approx(metrics.normalized_mutual_info_score(gold, predicted), abs=1e-9)
    assert ari(predicted, gold) == pytest.approx(metrics.adjusted_rand_score(gold, predicted))
    contingency = metrics.cluster.contingency_matrix(gold, predicted)
    matched = contingency[linear_sum_assignment(contingency, maximize=True)].sum()
    assert error_rate(predicted, gold) == pytest.approx(1 - matched / len(gold))


def test_error_rate_penalizes_singletons():
    assert error_rate(np.arange(6), np.array([0, 0, 0, 1, 1, 1])) == pytest.approx(4 / 6)


@pytest.mark.parametrize("sizes", [(0, 0), (2, 3)])
def test_rejects_empty_or_unequal_partitions(sizes):
    with pytest.raises(OptionError, match="same nonzero length"):
        ari(*map(np.arange, sizes))
