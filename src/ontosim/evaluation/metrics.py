"""Retrieval and correlation metrics on arrays.

A ranking metric is its exact expectation over all orders of tied candidates.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ontosim._core.arrays import Array

BOOTSTRAP_RESAMPLES = 1000


def divide_or_zero(numerator: Any, denominator: Any) -> Array:
    return np.asarray(numerator / np.where(denominator == 0, np.inf, denominator))


def precision(hits: Any, retrieved: Any) -> Array:
    return divide_or_zero(hits, retrieved)


def recall(hits: Any, relevant: Any) -> Array:
    return divide_or_zero(hits, relevant)


def fallout(hits: Any, retrieved: Any, relevant: Any, candidates: Any) -> Array:
    """Return the fraction of irrelevant candidates that are retrieved."""
    return divide_or_zero(retrieved - hits, candidates - relevant)


def f_measure(precision: Any, recall: Any, beta: float = 1) -> Array:
    return divide_or_zero((1 + beta**2) * precision * recall, beta**2 * precision + recall)


class Ranking(NamedTuple):
    """The ranks of one query's relevant candidates. Per-candidate arrays are sorted by descending score."""

    scores: Array
    gains: Array
    above: Array  # Number of candidates with a higher score.
    tied: Array  # Number of candidates with the same score, including this one.
    candidate_count: int
    thresholds: Array
    retrieved: Array  # Number of candidates at or above each threshold.

    @staticmethod
    def from_scores(scores: Array, relevant: Array, gains: Array | None = None, thresholds: Any = ()) -> Ranking:
        """`scores` covers all candidates, and `relevant` holds one or more distinct indices into it.

        Use the score -inf for a relevant item that a system did not return.
        """
        ordered, relevant_scores = np.sort(scores), scores[relevant]
        order = np.argsort(-relevant_scores, kind="stable")
        gains = np.ones(len(relevant_scores)) if gains is None else gains
        threshold_array = np.asarray(thresholds, dtype=np.float64)
        retrieved = len(scores) - np.searchsorted(ordered, threshold_array)
        return Ranking(
            relevant_scores[order],
            gains[order],
            *_count_above_and_tied(ordered, relevant_scores[order]),
            len(scores),
            threshold_array,
            retrieved,
        )

    def count_hits(self, k: int) -> float:
        """Return the expected number of relevant candidates in the top k."""
        return float(np.clip((k - self.above) / self.tied, 0, 1).sum())

    def compute_precision(self, k: int) -> float:
        return self.count_hits(k) / k

    def compute_recall(self, k: int) -> float:
        return self.count_hits(k) / len(self.scores)

    def compute_average_precision(self) -> float:
        return float(self._compute_precisions().mean())

    def compute_reciprocal_rank(self) -> float:
        above, tied, relevant = self.above[0], self.tied[0], np.count_nonzero(self.scores == self.scores[0])
        positions = np.arange(tied - relevant + 1)
        probability = relevant / (tied - positions)  # P(relevant here | none earlier).
        none_before = np.cumprod(np.concatenate([[1], 1 - probability[:-1]]))
        return float((none_before * probability / (above + positions + 1)).sum())

    def compute_ndcg(self, k: int | None = None) -> float:
        """With linear gains and a discount of log2(rank + 1), as in trec_eval."""
        k = self.candidate_count if k is None else min(k, self.candidate_count)
        sums = _compute_discount_sums(k)
        discounts = (sums[np.minimum(self.above + self.tied, k)] - sums[np.minimum(self.above, k)]) / self.tied
        ideal_gains = np.sort(self.gains)[::-1][:k]
        return float(
            divide_or_zero((self.gains * discounts).sum(), (ideal_gains * np.diff(sums[: len(ideal_gains) + 1])).sum())
        )

    def sweep_thresholds(self) -> Array:
        """Return precision, recall, fallout and Dong's AP as rows, with one column per threshold.

        Dong's AP divides by the number of retrieved relevant candidates instead of all relevant ones.
        """
        relevant = len(self.scores)
        hits = np.searchsorted(-self.scores, -self.thresholds, "right")
        return np.array(
            [
                precision(hits, self.retrieved),
                recall(hits, relevant),
                fallout(hits, self.retrieved, relevant, self.candidate_count),
                divide_or_zero(_compute_prefix_sums(self._compute_precisions())[hits], hits),
            ]
        )

    def _compute_precisions(self) -> Array:
        """The precision at the rank of each relevant candidate."""
        relevant_above, relevant_tied = _count_above_and_tied(self.scores[::-1], self.scores)
        # Relevant fraction of the other tied ones.
        density = divide_or_zero(relevant_tied - 1, self.tied - 1)
        harmonic = _compute_harmonic_numbers(self.candidate_count)
        inverse_rank = (harmonic[self.above + self.tied] - harmonic[self.above]) / self.tied
        return np.asarray(density + (relevant_above + 1 - density * (self.above + 1)) * inverse_rank)


def aggregate_sweeps(sweeps: Array) -> dict[str, Array]:
    """Average over queries. F is computed from the mean precision and recall, as in Dong et al. (2011)."""
    precisions, recalls, fallouts, dong_map = sweeps.mean(axis=0)
    return {
        "precision": precisions,
        "recall": recalls,
        "f1": f_measure(precisions, recalls),
        "f2": f_measure(precisions, recalls, 2),
        "fallout": fallouts,
        "dong_map": dong_map,
    }


def pearson(x: Array, y: Array) -> float:
    """NaN if either side is constant."""
    if not np.ptp(x) or not np.ptp(y):
        return np.nan
    x, y = x - x.mean(), y - y.mean()
    return float((x * y).sum() / np.sqrt((x * x).sum() * (y * y).sum()))


def spearman(x: Array, y: Array) -> float:
    return pearson(_compute_mean_ranks(x), _compute_mean_ranks(y))


def compute_bootstrap_interval(statistic: Callable[..., Any], *samples: Array) -> tuple[float, float]:
    """Return the 95% percentile bootstrap interval of `statistic`, resampling `samples` as pairs."""
    rng, size = np.random.default_rng(0), len(samples[0])
    draws = (rng.integers(size, size=size) for _ in range(BOOTSTRAP_RESAMPLES))
    values = np.array([statistic(*(sample[rows] for sample in samples)) for rows in draws])
    if np.isnan(values).all():
        return np.nan, np.nan
    low, high = np.nanquantile(values, [0.025, 0.975])
    return float(low), float(high)


def _count_above_and_tied(ascending: Array, scores: Array) -> tuple[Array, Array]:
    ends = np.searchsorted(ascending, scores, "right")
    return len(ascending) - ends, ends - np.searchsorted(ascending, scores)


def _compute_mean_ranks(values: Array) -> Array:
    above, tied = _count_above_and_tied(np.sort(values), values)
    return np.asarray(above + (tied + 1) / 2)


def _compute_prefix_sums(values: Array) -> Array:
    return np.concatenate([[0], np.cumsum(values)])


@lru_cache(maxsize=4)
def _compute_harmonic_numbers(n: int) -> Array:
    return _compute_prefix_sums(1 / np.arange(1, n + 1))


@lru_cache(maxsize=4)
def _compute_discount_sums(n: int) -> Array:
    return _compute_prefix_sums(1 / np.log2(np.arange(2, n + 2)))
