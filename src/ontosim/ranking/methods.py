"""The two ways to rank: by the likelihood ratio, and by a set measure."""

from abc import ABC, abstractmethod

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, find_run_starts
from ontosim.engine.results import Axis
from ontosim.engine.scorer import Scorer
from ontosim.errors import OptionError, emit_warning, format_truncated_list
from ontosim.measures.set_measure import SetMeasure
from ontosim.ontology.annotations import Annotations
from ontosim.ranking.candidates import Candidates, build_entity_axis
from ontosim.ranking.clinical import ClinicalEvidence, ClinicalTerms
from ontosim.ranking.differential import LEADING_HIT_COUNT, format_next_findings
from ontosim.ranking.explanation import FindingExplanations, explain_best_matches, explain_likelihood
from ontosim.ranking.likelihood import LikelihoodModel, RankingParameters
from ontosim.ranking.queries import Queries
from ontosim.ranking.scorer import LikelihoodRatio
from ontosim.ranking.significance import NullDistribution
from ontosim.table import CategoricalColumn, Column


class RankingMethod(ABC):
    """In each method, `queries` and `entities` are parallel index arrays with one element per hit."""

    scorer: Scorer
    query_axis: Axis
    entity_axis: Axis

    @abstractmethod
    def explain_hits(self, queries: Array, entities: Array) -> FindingExplanations: ...

    @abstractmethod
    def build_hit_columns(self, queries: Array, entities: Array, scores: Array) -> dict[str, Column]:
        """Return the columns after the explanation, for all hits of some queries in rank order."""


class LikelihoodMethod(RankingMethod):
    def __init__(
        self,
        queries: Queries,
        annotations: Annotations,
        is_listed: Array,
        use_exclusions: bool = True,
        parameters: RankingParameters = RankingParameters(),  # noqa: B008
    ) -> None:
        ontology, terms = annotations.ontology, ClinicalTerms(annotations.ontology)
        self._candidates = candidates = Candidates(annotations, terms)
        self.entity_axis = build_entity_axis(annotations, candidates.entities, is_listed, "concept")
        model = LikelihoodModel(ontology, candidates.profiles, parameters)

        is_clinical = terms.is_clinical & candidates.separates_clinical_terms
        clinical_concepts = queries.observed.filter_entries(is_clinical[queries.observed.indices])
        attributes, invalid = terms.read_attributes(clinical_concepts, queries.details)
        observed, excluded = (sets.filter_entries(~is_clinical[sets.indices]) for sets in queries[1:3])
        self._queries = queries._replace(observed=observed, excluded=excluded)
        self.query_axis = self._queries.build_axis("concept")
        is_informative = model.find_informative(observed.indices)
        self._query_sizes = observed.filter_entries(is_informative).row_lengths
        unused = [
            *observed.indices[~is_informative],
            *clinical_concepts.indices[~terms.is_usable[clinical_concepts.indices]],
            *queries.excluded.indices[is_clinical[queries.excluded.indices]],
        ]
        if names := [ontology.labels[concept] for concept in dict.fromkeys(unused)]:
            emit_warning(f"Concepts that are not used, as they favor no entity: {format_truncated_list(names)}.")
        if invalid:
            emit_warning(f"Values that are not used, as they are not understood: {format_truncated_list(invalid)}.")

        has_attributes = any(masks.any() for masks in attributes)
        clinical = ClinicalEvidence(attributes, candidates.read_attributes(), parameters) if has_attributes else None
        scored_exclusions = excluded.filter_entries(np.full(len(excluded.indices), use_exclusions))
        self.scorer: LikelihoodRatio = LikelihoodRatio(
            model, candidates.entity_profiles, observed, scored_exclusions, clinical
        )
        self._null_distribution = NullDistribution(model)

    def explain_hits(self, queries: Array, entities: Array) -> FindingExplanations:
        return explain_likelihood(self.scorer, queries, self.scorer.select_profiles(queries, entities))

    def build_hit_columns(self, queries: Array, entities: Array, scores: Array) -> dict[str, Column]:
        columns: dict[str, Column] = {
            "p_value": self._null_distribution.compute_p_values(self._query_sizes[queries], scores)
        }
        profiles = self.scorer.select_profiles(queries, entities)
        if self._candidates.disease_ids is not None:
            columns["disease_id"] = CategoricalColumn(self._candidates.disease_ids, profiles)
        leading = np.flatnonzero(count_preceding(queries) < LEADING_HIT_COUNT)
        texts = np.full(len(queries), "", dtype=object)
        texts[leading] = format_next_findings(self.scorer.model, self._queries, queries[leading], profiles[leading])
        return columns | {"next_findings": texts.tolist()}


class SetMeasureMethod(RankingMethod):
    def __init__(self, queries: Queries, annotations: Annotations, is_listed: Array, measure: SetMeasure) -> None:
        if measure.ontology is not annotations.ontology:
            raise OptionError("measure and annotations must use the same Ontology object.")
        if unused := [*(["excluded concepts"] if len(queries.excluded.indices) else []), *queries.details]:
            emit_warning(f"{measure.name} does not use {' or '.join(unused)}. The default likelihood ratio does.")
        requirement = "concept" if measure.aspect is None else f"concept in {measure.aspect}"
        profiles = measure.in_aspect(annotations.concepts)
        scored = np.flatnonzero(profiles.row_lengths)
        self._measure, self._observed = measure.measure, measure.in_aspect(queries.observed)
        self._profiles: CsrMatrix = profiles.take(scored)
        self.query_axis = queries._replace(observed=self._observed).build_axis(requirement)
        self.entity_axis = build_entity_axis(annotations, scored, is_listed, requirement)
        self.scorer = measure.build_scorer(self._observed, self._profiles)

    def explain_hits(self, queries: Array, entities: Array) -> FindingExplanations:
        return explain_best_matches(self._measure, self._observed.take(queries), self._profiles.take(entities))

    def build_hit_columns(self, queries: Array, entities: Array, scores: Array) -> dict[str, Column]:
        return {"p_value": np.full(len(scores), np.nan)}


def count_preceding(*keys: Array) -> Array:
    """Return the number of earlier elements in each element's run of equal `keys`."""
    run_starts = np.zeros(len(keys[0]), dtype=np.int64)
    for starts in map(find_run_starts, keys):
        run_starts[starts] = starts
    counts: Array = np.arange(len(run_starts)) - np.maximum.accumulate(run_starts)
    return counts
