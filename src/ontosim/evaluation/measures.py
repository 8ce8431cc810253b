"""Evaluation of measures against relevance judgements or similarity ratings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ontosim._core.arrays import Array, encode_pairs, is_in
from ontosim._core.validation import check_choice, check_positive_int, check_scalar_arguments, split_comma_list
from ontosim.engine.parallel import run_blocks_parallel
from ontosim.engine.results import score_pairs
from ontosim.errors import OptionError, check_argument_type
from ontosim.evaluation.metrics import Ranking, aggregate_sweeps, compute_bootstrap_interval, pearson, spearman
from ontosim.formats.inputs.judgements import Ratings, Relevance, read_judgements
from ontosim.formats.overrides import ColumnOverrides, override_columns
from ontosim.formats.source import TableInput
from ontosim.measures.measure import Measure
from ontosim.measures.parameters import format_parameter
from ontosim.ontology.model import Ontology
from ontosim.table import Column, Table

_THRESHOLD_STEPS = 100


class RankingResults(NamedTuple):
    """Ranking metrics and threshold sweeps, with one row per query."""

    metrics: dict[str, Array]
    thresholds: Array
    sweeps: Array


class Evaluation(NamedTuple):
    """`summary` has each metric with its 95% interval. Relevant pairs also give a `sweep` of thresholds."""

    judgements: str
    summary: Table
    sweep: Table | None = None

    def __repr__(self) -> str:
        return f"{self.judgements}\n{self.summary!r}"

    def thresholds(self) -> Table:
        """Return `sweep`. Raise `OptionError` if the judgements were ratings."""
        if self.sweep is None:
            raise OptionError("Ratings have no thresholds to sweep. Give relevant pairs, or take the summary.")
        return self.sweep

    def best(self, metric: str = "f1") -> Table:
        """Return each measure's row of `sweep` with the highest `metric` (Tables 3 and 4 of Dong et al. 2011)."""
        check_choice("metric", metric, [name for name in self.thresholds().columns if name != "measure"])
        rows: dict[str, dict[str, Any]] = {}
        for row in self.thresholds():
            if row["measure"] not in rows or row[metric] > rows[row["measure"]][metric]:
                rows[row["measure"]] = row
        return build_table(list(rows.values()))


@check_scalar_arguments
def evaluate(
    measures: Measure | Iterable[Measure],
    judgements: TableInput | Relevance | Ratings,
    *,
    symmetric: bool = False,
    k: int = 10,
    exclude: str | Iterable[str] = (),
    columns: ColumnOverrides = None,
) -> Evaluation:
    """Evaluate measures of one ontology against relevant pairs or ratings.

    Args:
        measures: One or more results of `measure`.
        judgements: A file or data frame of concept pairs, with an optional column of grades or ratings.
        symmetric: Use each concept of a relevant pair as the query, instead of only the first.
        k: The cutoff for precision and recall.
        exclude: Relations to hide from the measures, because the judgements were derived from them.
        columns: The column of each role, as in `override_columns`.

    Raises:
        OptionError: An excluded relation is unknown or is part of the taxonomy.

    Examples:
        >>> import ontosim
        >>> lin = ontosim.measure("lin", ontosim.load("example:health"))
        >>> ontosim.evaluate(lin, "example:health-judgements").summary["metric"][:3]
        ['map', 'mrr', 'ndcg']
    """
    measure_list = list(measures) if isinstance(measures, Iterable) and not isinstance(measures, str) else [measures]
    for measure in measure_list:
        check_argument_type("measure", Measure, measure)
    if not measure_list or any(measure.ontology is not measure_list[0].ontology for measure in measure_list):
        raise OptionError("measures must be one or more measures built from the same ontology.")
    check_positive_int("k", k)
    if not isinstance(judgements, Relevance | Ratings):
        with override_columns(columns):
            judgements = read_judgements(judgements, measure_list[0].ontology, symmetric)
    rows, sweeps = [], []
    for name, original in _name_measures(measure_list).items():
        measure = exclude_relations(original, exclude)
        if isinstance(judgements, Ratings):
            samples = score_rated_pairs(measure, judgements), judgements.values
            rows += [_summarize(name, metric.__name__, metric, *samples) for metric in (pearson, spearman)]
            continue
        result = evaluate_rankings(measure, judgements, k)
        rows += [_summarize(name, metric, np.mean, values) for metric, values in result.metrics.items()]
        key_columns: dict[str, Column] = {"measure": [name] * len(result.thresholds), "threshold": result.thresholds}
        sweeps.append(Table({**key_columns, **aggregate_sweeps(result.sweeps)}))
    return Evaluation(judgements.description, build_table(rows), Table.joined(sweeps) if sweeps else None)


def parse_exclusions(ontology: Ontology, exclude: str | Iterable[str]) -> list[str]:
    """Return the relation names in `exclude`. A taxonomy relation is an error, as it would leak into every measure."""
    names = split_comma_list(exclude)
    ontology.check_relations(names)
    for name in names:
        if ontology.relation_key(name) in map(ontology.relation_key, ontology.relations) or (
            # A sub-property of a taxonomy relation is followed too.
            len(edges := encode_pairs(*ontology.edges([name])))
            and is_in(edges, encode_pairs(*ontology.edges(ontology.relations))).all()
        ):
            raise OptionError(f"{name} is part of the taxonomy. To hide it, give --relations without it.")
    return names


def exclude_relations(measure: Measure, exclude: str | Iterable[str]) -> Measure:
    names = parse_exclusions(measure.ontology, exclude)
    if not names or "exclude" not in measure.parameters:
        return measure
    return measure.with_parameters(exclude=[*names, *measure.parameters["exclude"]])


def _summarize(measure: str, metric: str, statistic: Callable[..., Any], *samples: Array) -> dict[str, Any]:
    low, high = compute_bootstrap_interval(statistic, *samples)
    return {"measure": measure, "metric": metric, "value": float(statistic(*samples)), "low": low, "high": high}


def build_table(rows: Sequence[Mapping[str, Any]]) -> Table:
    return Table({name: [row[name] for row in rows] for name in rows[0]})


def _name_measures(measures: list[Measure]) -> dict[str, Measure]:
    """Give each measure a unique name, using the parameters that differ or else its position."""
    by_name: dict[str, Measure] = {}
    for position, measure in enumerate(measures, 1):
        peers = [other for other in measures if other.name == measure.name]
        differences = ", ".join(
            f"{key}={format_parameter(value)}"
            for key, value in measure.parameters.items()
            if any(other.parameters[key] != value for other in peers)
        )
        name = measure.file or (f"{measure.name} ({differences})" if differences else measure.name)
        by_name[f"{name} #{position}" if name in by_name else name] = measure
    return by_name


def evaluate_rankings(measure: Measure, judgements: Relevance, k: int = 10) -> RankingResults:
    """Rank all other concepts for each query, holding one block of scores in memory at a time."""
    queries, relevant = judgements
    thresholds = _build_thresholds(measure, judgements)
    names = ("map", "mrr", "ndcg", f"precision_at_{k}", f"recall_at_{k}")
    values, sweeps = np.empty((len(names), len(queries))), np.empty((len(queries), 4, len(thresholds)))
    score_block = measure.scorer.make_block_scorer(queries, np.arange(len(measure.ontology)))

    def evaluate_block(block: slice) -> None:
        for row, scores in enumerate(score_block(block), block.start):
            query, targets = queries[row], relevant.get_row(row)
            grades = relevant.data[relevant.indptr[row] : relevant.indptr[row + 1]]
            ranking = Ranking.from_scores(np.delete(scores, query), targets - (targets > query), grades, thresholds)
            values[:, row] = (
                ranking.compute_average_precision(),
                ranking.compute_reciprocal_rank(),
                ranking.compute_ndcg(),
                ranking.compute_precision(k),
                ranking.compute_recall(k),
            )
            sweeps[row] = ranking.sweep_thresholds()

    run_blocks_parallel(
        evaluate_block, measure.scorer.split_rows(len(queries), len(measure.ontology)), f"Judging {measure.name}"
    )
    return RankingResults(dict(zip(names, values, strict=True)), thresholds, sweeps)


def score_rated_pairs(measure: Measure, ratings: Ratings) -> Array:
    """Score each rated pair as the maximum over its pairs of word senses."""
    scores = score_pairs(measure.scorer, ratings.subjects, ratings.objects)
    return np.maximum.reduceat(scores, ratings.indptr[:-1])


def _build_thresholds(measure: Measure, judgements: Relevance) -> Array:
    """Return evenly spaced thresholds. An infinite bound is replaced by the extreme score of a relevant pair."""
    low, high = measure.spec.range
    if not np.isfinite([low, high]).all():
        queries, relevant = judgements
        scores = score_pairs(measure.scorer, queries[relevant.row_indices], relevant.indices.astype(np.int64))
        scores = scores[np.isfinite(scores)]
        low, high = (low if np.isfinite(low) else scores.min(initial=0)), min(high, scores.max(initial=0))
    return np.asarray(low + (high - low) * np.arange(_THRESHOLD_STEPS + 1) / _THRESHOLD_STEPS)
