"""Gene and disease prioritization: the `rank` function."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from ontosim._core.files import PathLike
from ontosim._core.top_k import quantize_scores
from ontosim._core.validation import check_scalar_arguments
from ontosim.engine.parallel import split_range
from ontosim.engine.results import collect_tables, iter_neighbor_tables
from ontosim.errors import OptionError, check_argument_type, emit_warning
from ontosim.formats.overrides import ColumnOverrides, override_columns
from ontosim.measures.measure import Concepts
from ontosim.measures.set_measure import ConceptSets, SetMeasure
from ontosim.ontology.annotations import Annotations
from ontosim.ranking.candidates import select_panel
from ontosim.ranking.clinical import ClinicalTerms
from ontosim.ranking.likelihood import RankingParameters
from ontosim.ranking.methods import LikelihoodMethod, RankingMethod, SetMeasureMethod, count_preceding
from ontosim.ranking.queries import Queries, format_names
from ontosim.table import Table

type QueryDetail = str | float | Mapping[str, str | float] | None

# Explanations take a few kilobytes per hit.
_HIT_BATCH_SIZE = 10_000


class Ranking(Table):
    """The table that `rank` returns. `method` is its provenance line, and `releases` names its inputs."""

    def __init__(self, table: Table, method: str, releases: Mapping[str, str]) -> None:
        super().__init__({name: table.stored(name) for name in table.columns})
        self.method = method
        self.releases = dict(releases)


@check_scalar_arguments
def rank(
    queries: Concepts | ConceptSets | PathLike,
    annotations: Annotations,
    k: int | None = 10,
    *,
    excluded: Concepts | ConceptSets | None = None,
    measure: SetMeasure | None = None,
    explain: bool = False,
    entities: Iterable[str] | PathLike | None = None,
    use_exclusions: bool = True,
    sex: QueryDetail = None,
    onset: QueryDetail = None,
    inheritance: QueryDetail = None,
    columns: ColumnOverrides = None,
) -> Ranking:
    """Rank annotated entities, such as diseases or genes, for observed concepts. Ties share a rank.

    Args:
        queries: One list of concepts, a mapping from query ids to such lists, or a path or data frame of them.
        annotations: The entities to rank.
        k: The number of hits per query, or None for all.
        excluded: Concepts that were tested for and are absent: one list for every query, or a mapping.
        measure: A set measure to use instead of the log likelihood ratio.
        explain: Whether each hit has a row for each finding of its query.
        entities: The candidates to list, such as a gene panel: names or a file. Scores do not depend on it.
        use_exclusions: Whether excluded concepts count in the score.
        sex: "female" or "male". Like `onset` and `inheritance`, it is one value or a mapping by query id.
        onset: An age, such as "P2Y6M" or "3 months", or an HPO onset class, such as "infantile".
        inheritance: Modes, such as "AD,XL". Diseases that are annotated only with other modes are not listed.
        columns: The column of each role, such as `entity` or `concept`, where the header does not settle it.

    Raises:
        InputError: No query has an observed concept.
        OptionError: `sex`, `onset` or `inheritance` is invalid.
        UnknownNameError: A concept is unknown.

    Examples:
        >>> import ontosim
        >>> providers = ontosim.load_annotations("example:health-providers", ontosim.load("example:health"))
        >>> ontosim.rank(["Orthodontist", "Paediatric dentist"], providers, k=1)["rank"].tolist()
        [1]
    """
    details = {"sex": sex, "onset": onset, "inheritance": inheritance}
    with override_columns(columns):
        ranker = Ranker(queries, annotations, excluded, measure, entities, use_exclusions, details)
    return ranker.collect(k, explain)


class Ranker:
    """The prepared arguments of `rank`, whose rows can also be streamed."""

    def __init__(
        self,
        queries: Concepts | ConceptSets | PathLike,
        annotations: Annotations,
        excluded: Concepts | ConceptSets | None,
        measure: SetMeasure | None,
        entities: Iterable[str] | PathLike | None,
        use_exclusions: bool,
        details: Mapping[str, QueryDetail],
    ) -> None:
        check_argument_type("load_annotations", Annotations, annotations)
        self._ontology = ontology = annotations.ontology
        resolved = Queries.from_input(ontology, queries, excluded, details)
        if options := {key: resolved.details[key] for key, value in details.items() if value is not None}:
            for value in ClinicalTerms(ontology).read_attributes(resolved.observed, options)[1]:
                raise OptionError(f"Invalid {value}. Examples are sex female, onset P2Y or adult, and inheritance AR.")
        population, is_listed = select_panel(annotations, entities)
        self._measure = measure
        self.releases = {"Ontology": ontology.title, "Annotations": population.source}
        if measure is None:
            parameters = ", ".join(f"{name}={value}" for name, value in RankingParameters()._asdict().items())
            self.method = (
                f"likelihood ratio ({parameters}{'' if use_exclusions else ', without exclusions'}); "
                f"relations {', '.join(ontology.relations)}; {len(population):,} entities of {population.source}"
                f"{'' if is_listed.all() else f', {is_listed.sum():,} of them candidates'}; {ontology.title}"
            )
        else:
            check_argument_type("set_measure", SetMeasure, measure)
            self.method = measure.method
        self._methods: dict[str | None, RankingMethod] = (
            {None: LikelihoodMethod(resolved, population, is_listed, use_exclusions)}
            if measure is None
            else {m.aspect: SetMeasureMethod(resolved, population, is_listed, m) for m in measure.split_aspects()}
        )

    def collect(self, k: int | None, explain: bool) -> Ranking:
        return Ranking(collect_tables(self.iter_tables(k, explain)), self.method, self.releases)

    def iter_tables(self, k: int | None, explain: bool) -> Iterator[Table]:
        """Yield the rows of `rank` as consecutive tables, for results that do not fit in memory."""
        if self._measure is None:
            return self._iter_method_tables(self._methods[None], k, explain)
        return self._measure.map_aspects(lambda m: self._iter_method_tables(self._methods[m.aspect], k, explain))

    def _iter_method_tables(self, method: RankingMethod, k: int | None, explain: bool) -> Iterator[Table]:
        query_axis, entity_axis = method.query_axis, method.entity_axis
        no_self_indices = np.full(len(query_axis.indices), -1)
        has_no_hit = np.isin(np.arange(len(query_axis.ids)), query_axis.indices)
        for hits in iter_neighbor_tables(method.scorer, query_axis, entity_axis, no_self_indices, k, None):
            queries, entities = hits.get_codes("subject_id"), hits.get_codes("object_id")
            scores, has_no_hit[queries] = hits["score"], False
            leading_columns = {
                "query_id": hits.stored("subject_id"),
                "rank": count_preceding(queries) - count_preceding(queries, quantize_scores(scores)) + 1,
                "entity_id": hits.stored("object_id"),
                "entity_label": hits.stored("object_label"),
                "score": scores,
            }
            leading, trailing = Table(leading_columns), Table(method.build_hit_columns(queries, entities, scores))
            for block in split_range(len(hits), _HIT_BATCH_SIZE) or [slice(0, 0)]:
                explanations = method.explain_hits(queries[block], entities[block]).sort_by_score()
                if explain:
                    rows, columns = block.start + explanations.hits, explanations.to_columns(self._ontology)
                else:
                    rows = np.arange(block.start, block.stop)
                    columns = {"reason": explanations.format_summaries(self._ontology, len(rows))}
                suffix = trailing.take(rows)
                yield leading.take(rows).with_columns(columns | {name: suffix.stored(name) for name in suffix.columns})
        if has_no_hit.any():
            names = format_names(query_axis.ids, has_no_hit)
            emit_warning(
                f"Every candidate has another mode of inheritance or no similarity, so none is listed for: {names}."
            )
