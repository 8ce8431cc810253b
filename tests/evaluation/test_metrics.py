from itertools import permutations

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from ontosim.evaluation import metrics
from ontosim.evaluation.metrics import Ranking


@pytest.mark.parametrize("seed", range(10))
def test_rankings_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    scores, relevant, gains = rng.random(40), rng.permutation(40)[:6], rng.integers(1, 4, 6)
    grades = np.zeros(40)
    grades[relevant] = gains
    truth, predicted = grades > 0, scores >= 0.5
    ranking = Ranking.from_scores(scores, relevant, gains, [0.5])
    assert ranking.compute_average_precision() == pytest.approx(reference.average_precision_score(truth, scores))
    actual = metrics.aggregate_sweeps(ranking.sweep_thresholds()[None])
    assert actual["precision"] == pytest.approx([reference.precision_score(truth, predicted)])
    assert actual["recall"] == pytest.approx([reference.recall_score(truth, predicted)])
    assert actual["f1"] == pytest.approx([reference.f1_score(truth, predicted)])
    assert actual["f2"] == pytest.approx([reference.fbeta_score(truth, predicted, beta=2)])
    assert actual["fallout"] == pytest.approx([1 - reference.recall_score(~truth, ~predicted)])
    tied = scores.round(1)
    for k in (5, None):
        expected = reference.ndcg_score([grades], [tied], k=k)
        assert Ranking.from_scores(tied, relevant, gains).compute_ndcg(k) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(10))
def test_tied_metrics_equal_mean_over_permutations(seed):
    rng = np.random.default_rng(seed)
    scores, relevant = rng.integers(3, size=6), rng.permutation(6)[:3]
    values = []
    for order in permutations(range(6)):
        ranks = np.flatnonzero(np.isin(sorted(order, key=lambda i: -scores[i]), relevant)) + 1
        values.append([np.mean([1, 2, 3] / ranks), 1 / ranks[0], sum(ranks <= 2) / 2, sum(ranks <= 2) / 3])
    r = Ranking.from_scores(scores, relevant)
    actual = [r.compute_average_precision(), r.compute_reciprocal_rank(), r.compute_precision(2), r.compute_recall(2)]
    assert actual == pytest.approx(np.mean(values, axis=0))


def test_dong_average_precision_divides_by_retrieved_relevant_count():
    ranking = Ranking.from_scores(np.array([0.9, 0.8, 0.7, 0.1]), np.array([0, 2, 3]), thresholds=[0.5, 1])
    assert ranking.sweep_thresholds()[3] == pytest.approx([(1 + 2 / 3) / 2, 0])
    assert ranking.compute_average_precision() == pytest.approx((1 + 2 / 3 + 3 / 4) / 3)


def test_f_measure_matches_published_value():
    assert metrics.f_measure(0.4023, 0.5426) == pytest.approx(0.4620, abs=5e-5)


def test_correlations_and_intervals_agree_with_scipy():
    x, y = np.random.default_rng(1).integers(8, size=(2, 200)).astype(float)
    assert metrics.pearson(x, y) == pytest.approx(stats.pearsonr(x, y).statistic)
    assert metrics.spearman(x, y) == pytest.approx(stats.spearmanr(x, y).statistic)
    assert np.isnan(metrics.pearson(x, np.ones(200)))
    assert metrics.compute_bootstrap_interval(np.mean, x) == pytest.approx(
        stats.norm.interval(0.95, x.mean(), stats.sem(x)), abs=0.05
    )
