"""The groupwise measures. Each builds a scorer from a concept measure and two collections of sets."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim.engine.overlap import Overlap, Reduction
from ontosim.engine.scorer import Formula, Operand, Scorer
from ontosim.engine.sets import AggregatingScorer, Aggregation, Assignment
from ontosim.measures.information_content import EPSILON
from ontosim.measures.measure import Measure

# Sets up to this ratio of sizes weigh equally. It is tuned on the kgsim yeast pairs by benchmarks/entities.py.
_SIZE_RATIO = 3


class SetMeasureSpec(NamedTuple):
    name: str
    formula: str
    build: Callable[[Measure, CsrMatrix, CsrMatrix], Scorer]
    symmetric: bool = True  # Provided that the concept measure is symmetric.
    uses_measure: bool = True


def _make_pairwise_spec(
    name: str,
    formula: str,
    combine: Callable[[Array, Array, Array, Array], Array],
    inner: Aggregation = Aggregation.MAX,
    outer: Aggregation = Aggregation.SUM,
) -> SetMeasureSpec:
    """`combine(f, g, m, n)` receives the aggregated scores of both directions and the two set sizes."""
    return SetMeasureSpec(name, formula, lambda m, a, b: AggregatingScorer(m.scorer, a, b, (inner, outer), combine))


def _combine_by_size(forward: Array, backward: Array, m: Array, n: Array) -> Array:
    """Average the two directions, with more weight on a set that is much larger, which a few concepts cannot cover."""
    first, second = np.maximum(1, m / (_SIZE_RATIO * n)), np.maximum(1, n / (_SIZE_RATIO * m))
    scores: Array = (first * forward / m + second * backward / n) / (first + second)
    return scores


def _build_closure_jaccard(measure: Measure, subjects: CsrMatrix, objects: CsrMatrix, is_weighted: bool) -> Scorer:
    context = measure.inputs
    weights = context.information.values if is_weighted else np.ones(len(context.ontology))
    left = subjects.compose_rows(context.taxonomy.ancestors)
    right = left if objects is subjects else objects.compose_rows(context.taxonomy.ancestors)
    left, right = left.with_data(weights[left.indices]), right.with_data(weights[right.indices])
    left_total, right_total = left.sum_rows(), right.sum_rows()

    def compute_jaccard(a: Operand, b: Operand, shared: Array) -> Array:
        union = a[left_total] + b[right_total] - shared
        return np.minimum(shared / np.maximum(union, EPSILON, out=union), 1)  # type: ignore[no-any-return]

    return Formula(compute_jaccard, Overlap(Reduction.DOT, left, right.with_data(np.ones(len(right.indices)))))


_SET_MEASURE_SPECS = (
    _make_pairwise_spec(
        "best_match_weighted",
        f"best_match_average, with more weight on a set that is over {_SIZE_RATIO} times as large",
        _combine_by_size,
    ),
    _make_pairwise_spec(
        "best_match_average", "the mean of the two directions' mean best match", lambda f, g, m, n: (f / m + g / n) / 2
    ),
    _make_pairwise_spec(
        "best_match_pooled",
        "the sum of all best matches, over the two sizes added",
        lambda f, g, m, n: (f + g) / (m + n),
    ),
    _make_pairwise_spec(
        "best_match_query", "the mean best match of the first set's concepts", lambda f, g, m, n: f / m
    )._replace(symmetric=False),
    _make_pairwise_spec(
        "best_match_max",
        "the greater of the two directions' mean best match",
        lambda f, g, m, n: np.maximum(f / m, g / n),
    ),
    _make_pairwise_spec("max", "the greatest score of any pair", lambda f, g, m, n: f, outer=Aggregation.MAX),
    _make_pairwise_spec(
        "mean", "the mean score of all pairs", lambda f, g, m, n: (f + g) / (2 * m * n), Aggregation.SUM
    ),
    SetMeasureSpec(
        "assignment",
        "twice the best one-to-one matching, over the two sizes added",
        lambda measure, subjects, objects: Assignment(measure.scorer, subjects, objects),
    ),
    SetMeasureSpec(
        "simgic",
        "the Jaccard index of the ancestor closures, weighted by IC",
        partial(_build_closure_jaccard, is_weighted=True),
        uses_measure=False,
    ),
    SetMeasureSpec(
        "simui",
        "the Jaccard index of the ancestor closures",
        partial(_build_closure_jaccard, is_weighted=False),
        uses_measure=False,
    ),
)
SET_MEASURES = {spec.name: spec for spec in _SET_MEASURE_SPECS}
DEFAULT_SET_MEASURE = "best_match_weighted"
