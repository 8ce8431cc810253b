"""Tuning of a measure's parameters and threshold, by cross-validation over queries."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim._core.files import PathLike
from ontosim._core.validation import check_positive_int, check_scalar_arguments
from ontosim.engine.parallel import map_blocks_parallel
from ontosim.engine.results import score_pairs
from ontosim.engine.top_k import create_neighbor_finder
from ontosim.errors import InputError, OptionError, check_argument_type, emit_warning
from ontosim.evaluation.measures import RankingResults, build_table, evaluate_rankings, exclude_relations
from ontosim.evaluation.metrics import aggregate_sweeps, compute_bootstrap_interval, f_measure
from ontosim.formats.inputs.judgements import Ratings, Relevance, read_judgements
from ontosim.formats.overrides import ColumnOverrides, override_columns
from ontosim.formats.source import TableInput
from ontosim.measures.measure import Measure
from ontosim.measures.tuned import TunedRecord, write_tuned
from ontosim.table import Table

_NEGATIVE_COUNT = 300
_INVERSE_TEMPERATURE = 20  # Weights that sum to 1 would give an almost uniform softmax.
_L2_PENALTY = 0.01  # Shrinks toward the initial weights, which matters when there are few queries.

# Maps the training query indices to fitted parameters and their results on all queries.
_FitFunction = Callable[[Array], tuple[dict[str, float], RankingResults]]


class Tuning(NamedTuple):
    """The measure fitted on all queries, and its cross-validated `quality`."""

    measure: Measure
    threshold: float
    quality: Table

    @check_scalar_arguments
    def save(self, path: PathLike) -> None:
        """Write a file that `ontosim.measure` and -m accept. The `exclude` parameter is not saved."""
        parameters = {name: value for name, value in self.measure.parameters.items() if name != "exclude"}
        inputs = self.measure.inputs.describe(self.measure.spec.uses_ic, with_unit=False)
        write_tuned(TunedRecord(self.measure.name, parameters, self.threshold, inputs), path)


@check_scalar_arguments
def tune(
    measure: Measure,
    judgements: TableInput | Relevance,
    *,
    symmetric: bool = False,
    folds: int = 5,
    k: int = 10,
    exclude: str | Iterable[str] = (),
    columns: ColumnOverrides = None,
) -> Tuning:
    """Fit the weights of `context` or the beta of `dong`, and any measure's best-F1 threshold.

    `folds` is the number of cross-validation folds. The other arguments are those of `evaluate`.

    Raises:
        InputError: The judgements are ratings instead of relevant pairs.

    Examples:
        >>> import ontosim
        >>> lin = ontosim.measure("lin", ontosim.load("example:health"))
        >>> 0 < ontosim.tune(lin, "example:health-judgements").threshold < 1
        True
    """
    check_argument_type("measure", Measure, measure)
    measure = exclude_relations(measure, exclude)
    with override_columns(columns):
        relevance = (
            judgements
            if isinstance(judgements, Relevance)
            else read_judgements(judgements, measure.ontology, symmetric)
        )
    if isinstance(relevance, Ratings):
        raise InputError(
            "Tuning needs relevant pairs, not ratings. If the values are grades, name their column 'relevance'."
        )
    query_count = len(relevance.queries)
    check_positive_int("k", k)
    if check_positive_int("folds", folds, minimum=2) > query_count:
        raise OptionError(f"folds must be at most the number of queries ({query_count:,}), got {folds}.")
    baseline = evaluate_rankings(measure, relevance, k)
    fit = _build_fit_function(measure, relevance, baseline, k)
    fold_indices = np.random.default_rng(0).permutation(query_count) % folds
    before, after = np.empty((2, query_count, len(baseline.metrics) + 2))
    for fold in range(folds):
        train_indices, is_test = np.flatnonzero(fold_indices != fold), fold_indices == fold
        before[is_test] = _collect_query_metrics(baseline, train_indices)[is_test]
        after[is_test] = _collect_query_metrics(fit(train_indices)[1], train_indices)[is_test]
    parameters, results = fit(np.arange(query_count))
    threshold = float(results.thresholds[_find_best_threshold_index(results.sweeps)])
    names = [*baseline.metrics, "precision", "recall", "f1"]
    quality = build_table([_compare_metric(name, column, before, after) for column, name in enumerate(names)])
    if parameters and quality[0]["gain_low"] <= 0:
        emit_warning("The tuned parameters are not clearly better on held-out queries. Consider the defaults.")
    return Tuning(measure.with_parameters(**parameters), threshold, quality)


def _build_fit_function(measure: Measure, judgements: Relevance, baseline: RankingResults, k: int) -> _FitFunction:
    def evaluate_parameters(parameters: dict[str, float]) -> tuple[dict[str, float], RankingResults]:
        return parameters, evaluate_rankings(measure.with_parameters(**parameters), judgements, k)

    if measure.spec.tunable_weights:
        fit_weights = _build_weight_fitter(measure, judgements)
        return lambda rows: evaluate_parameters(fit_weights(rows))
    # A tie goes to the value nearest to the current one.
    trials = [
        evaluate_parameters({name: value})
        for name, values in measure.spec.tunable_grid.items()
        for value in sorted(values, key=lambda value: abs(value - measure.parameters[name]))
    ]
    return lambda rows: max(trials, key=lambda trial: trial[1].metrics["map"][rows].mean(), default=({}, baseline))


def _build_weight_fitter(measure: Measure, judgements: Relevance) -> Callable[[Array], dict[str, float]]:
    """Score each part on the relevant pairs and hard negatives, and return a fit on a subset of the queries."""
    names, (queries, relevant) = measure.spec.tunable_weights, judgements
    finder = create_neighbor_finder(
        measure.scorer, queries, np.arange(len(measure.ontology)), queries, _NEGATIVE_COUNT, None
    )
    hits = list(map_blocks_parallel(finder.find_pairs, finder.split_rows(slice(0, len(queries))), "Finding negatives"))
    rows, columns = np.concatenate([hit.rows for hit in hits]), np.concatenate([hit.columns for hit in hits])
    candidates = relevant.add_rows(CsrMatrix.from_pairs(rows, columns, len(queries), np.zeros(len(rows))))
    pairs = queries[candidates.row_indices], candidates.indices.astype(np.int64)
    linear = measure.spec.linear_parameters
    parts = (measure.with_parameters(**linear, **{name: name == selected for name in names}) for selected in names)
    part_scores = np.array([score_pairs(part.scorer, *pairs) for part in parts])
    initial = np.array([measure.parameters[name] for name in names])

    def fit_weights(train_indices: Array) -> dict[str, float]:
        mask = np.isin(candidates.row_indices, train_indices)
        weights = _minimize_softmax_loss(
            candidates.row_indices[mask], candidates.data[mask], part_scores[:, mask], initial
        )
        return dict(zip(names, (weights / weights.sum()).round(3).tolist(), strict=True))

    return fit_weights


def _minimize_softmax_loss(queries: Array, grades: Array, part_scores: Array, initial: Array) -> Array:
    """Minimize the cross-entropy between each query's grades and a softmax of its candidates' weighted scores."""
    from scipy.optimize import minimize

    targets, query_count = grades / np.bincount(queries, grades)[queries], len(set(queries.tolist()))
    initial = initial * (_INVERSE_TEMPERATURE / initial.sum())

    def compute_loss(weights: Array) -> tuple[float, Array]:
        scores = np.einsum("p,pi->i", weights, part_scores)  # BLAS has no deterministic summation order.
        exponentials, change = np.exp(scores), weights - initial
        totals = np.bincount(queries, exponentials)[queries]
        loss = (targets * (np.log(totals) - scores)).sum() + _L2_PENALTY * (change**2).sum()
        gradient = np.einsum("pi,i->p", part_scores, exponentials / totals - targets) + 2 * _L2_PENALTY * change
        return loss / query_count, gradient / query_count

    bounds = [(0, 4 * _INVERSE_TEMPERATURE)] * len(initial)  # The upper bound keeps exp finite.
    weights: Array = minimize(compute_loss, initial, jac=True, method="L-BFGS-B", bounds=bounds).x
    return weights if weights.any() else initial


def _find_best_threshold_index(sweeps: Array) -> int:
    return int(aggregate_sweeps(sweeps)["f1"].argmax())


def _collect_query_metrics(results: RankingResults, train_indices: Array) -> Array:
    """Return each query's metrics, then its precision and recall at the best training threshold."""
    step = _find_best_threshold_index(results.sweeps[train_indices])
    return np.column_stack([*results.metrics.values(), results.sweeps[:, :2, step]])


def _compare_metric(name: str, column: int, before: Array, after: Array) -> dict[str, str | float]:
    def compute_mean(query_metrics: Array) -> float:
        means = query_metrics.mean(axis=0)
        return float(np.append(means, f_measure(means[-2], means[-1]))[column])

    low, high = compute_bootstrap_interval(lambda old, new: compute_mean(new) - compute_mean(old), before, after)
    old, new = compute_mean(before), compute_mean(after)
    return {"metric": name, "default": old, "tuned": new, "gain_low": low, "gain_high": high}
