"""Evaluation of service rankings against relevance judgements."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.validation import check_positive_int, check_scalar_arguments
from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.evaluation.metrics import Ranking
from ontosim.formats.inputs.runs import QueryRows, read_relevance, read_run
from ontosim.formats.overrides import ColumnOverrides, override_columns
from ontosim.formats.source import TableInput
from ontosim.table import Table

ValuesByItem = Mapping[tuple[str, ...], float]


@check_scalar_arguments
def evaluate_discovery(
    run: TableInput, judgements: TableInput, k: int = 5, *, per_query: bool = False, columns: ColumnOverrides = None
) -> Table:
    """Score a run by MAP and nDCG, and by nDCG, recall and precision at `k`.

    Unjudged answers are not relevant, and relevant answers that the run lacks count as missed.

    Args:
        run: The result of `discover`, or a file of it.
        judgements: Columns `query_id`, `service_id` or `operation_id` or both, and optionally `binary` and `grade`.
        k: The cutoff rank.
        per_query: Return a row for each judged request instead of the means.
        columns: The column of each role: `query`, `service`, `operation`, `binary`, `grade` or `score`.

    Raises:
        InputError: If a column is missing, or the two tables share no request and answer.

    Examples:
        >>> import ontosim
        >>> run = ontosim.discover("example:services", {"q": "book an eye test"}, k=1)
        >>> judgements = ontosim.Table({"query_id": ["q"], "service_id": ["eye-test.owls"]})
        >>> ontosim.evaluate_discovery(run, judgements)[0]["map"]
        1.0
    """
    check_positive_int("k", k)
    with override_columns(columns):
        ranked, judged = read_run(run), read_relevance(judgements)
    scores = _group_by_query(ranked, judged, ranked.values["score"])
    labels = judged.values.get("binary") or judged.values.get("grade") or [1] * len(judged.queries)
    relevant = _group_by_query(judged, judged, [float(value > 0) for value in labels])
    grades = _group_by_query(judged, judged, judged.values.get("grade") or labels)
    queries = sorted(query for query, values in relevant.items() if any(values.values()))
    if not any(relevant[query].keys() & scores.get(query, {}).keys() for query in queries):
        raise InputError("The run and the judgements share no request and service. Use the same ids in both.")
    if unjudged := sorted(scores.keys() - set(queries)):
        emit_warning(f"Skipped {len(unjudged):,} unjudged requests: {format_truncated_list(unjudged, max_count=3)}.")
    if missing := [query for query in queries if query not in scores]:
        emit_warning(f"{len(missing):,} requests are not in the run: {format_truncated_list(missing, max_count=3)}.")

    rows = np.array([_compute_metrics(scores.get(query, {}), relevant[query], grades[query], k) for query in queries])
    answers = ((query, key) for query in queries for key, relevance in relevant[query].items() if relevance)
    if missed := sum(key not in scores.get(query, {}) for query, key in answers):
        emit_warning(f"{missed:,} relevant answers are not in the run. For MAP and nDCG, rank all with a large -k.")
    metric_names = ["map", "ndcg", f"ndcg_at_{k}", f"recall_at_{k}", f"precision_at_{k}"]
    if per_query:
        return Table({"query_id": queries, **dict(zip(metric_names, rows.T, strict=True))})
    means = rows.mean(axis=0)[:, None]
    return Table({"queries": np.array([len(queries)]), **dict(zip(metric_names, means, strict=True))})


def _group_by_query(rows: QueryRows, judged: QueryRows, values: Sequence[float]) -> Mapping[str, ValuesByItem]:
    """Group by the id columns that both tables have, keeping the maximum value of each key."""
    if not (columns := [column for name, column in rows.answers.items() if name in judged.answers]):
        raise InputError("The run and the judgements need service_id or operation_id in common. Add one.")
    grouped: defaultdict[str, dict[tuple[str, ...], float]] = defaultdict(dict)
    for query, key, value in zip(rows.queries, zip(*columns, strict=True), values, strict=True):
        grouped[query][key] = max(value, grouped[query].get(key, value))
    return dict(grouped)


def _compute_metrics(scores: ValuesByItem, relevant: ValuesByItem, grades: ValuesByItem, k: int) -> list[float]:
    score_array = np.array(list(scores.values()))

    def make_ranking(values: ValuesByItem) -> Ranking | None:
        gains = np.array([values.get(key, 0) for key in scores])
        indices = np.flatnonzero(gains > 0)
        return Ranking.from_scores(score_array, indices, gains[indices]) if len(indices) else None

    average_precision = hits = 0.0
    relevant_count, ndcgs = sum(relevant.values()), [0.0, 0.0]
    if binary := make_ranking(relevant):
        average_precision = binary.compute_average_precision() * len(binary.scores) / relevant_count
        hits = binary.count_hits(k)
    if graded := make_ranking(grades):
        # `compute_ndcg` normalizes by the retrieved items only. Renormalize by all judged items.
        gains = np.array(list(grades.values())).clip(0)
        ndcgs = [
            graded.compute_ndcg(cutoff) * _compute_ideal_dcg(graded.gains, cutoff) / _compute_ideal_dcg(gains, cutoff)
            for cutoff in (None, k)
        ]
    return [average_precision, *ndcgs, hits / relevant_count, hits / k]


def _compute_ideal_dcg(gains: Array, k: int | None) -> float:
    top_gains = np.sort(gains)[::-1][:k]
    return float((top_gains / np.log2(np.arange(2, len(top_gains) + 2))).sum())
