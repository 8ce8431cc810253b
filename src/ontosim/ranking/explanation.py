"""Per-finding explanations of ranking scores."""

from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim._core.memory import check_memory_limit
from ontosim.engine.results import score_pairs
from ontosim.measures.measure import Measure
from ontosim.ontology.model import Ontology
from ontosim.ranking.scorer import LikelihoodRatio, find_row_argmax
from ontosim.table import CategoricalColumn, Column

_FINDINGS = ("observed", "excluded", "sex", "onset")
_OBSERVED, _EXCLUDED, _SEX, _ONSET = range(len(_FINDINGS))
_RELATIONS = ("none", "same", "narrower", "broader", "related", "absent")
_NONE, _SAME, _NARROWER, _BROADER, _RELATED, _ABSENT = range(len(_RELATIONS))
_EVIDENCE = ("not annotated", "matched", "seen in similar {}", "contradicted")
_NOT_ANNOTATED, _MATCHED, _ASSOCIATED, _CONTRADICTED = range(len(_EVIDENCE))
_MAX_SUMMARY_FINDINGS = 3
_BYTES_PER_PAIR = 48
_PHENOTYPE_ROOT = "HP:0000118"


class FindingExplanations(NamedTuple):
    """Parallel arrays with one element per finding of each hit."""

    hits: Array
    findings: Array  # Indices into `_FINDINGS`.
    concepts: Array  # -1 for sex and onset.
    matches: Array  # The index of the entity's concept that matches the finding, or -1.
    relations: Array
    evidence: Array
    frequencies: Array
    scores: Array
    shared_ancestors: Array  # The distant ancestor through which a finding without a match has credit, or -1.

    def take(self, rows: Array) -> FindingExplanations:
        return FindingExplanations(*(field[rows] for field in self))

    def sort_by_score(self) -> FindingExplanations:
        return self.take(np.lexsort((-self.scores, self.hits)))

    def to_columns(self, ontology: Ontology) -> dict[str, Column]:
        # Index -1 selects the empty name.
        names, labels = [*ontology.names, ""], [*ontology.labels, ""]
        concepts, matches = self.concepts % len(names), self.matches % len(names)
        return {
            "concept_id": CategoricalColumn(names, concepts),
            "concept_label": CategoricalColumn(labels, concepts),
            "finding": CategoricalColumn(_FINDINGS, self.findings),
            "relation": CategoricalColumn(_RELATIONS, self.relations),
            "match_id": CategoricalColumn(names, matches),
            "match_label": CategoricalColumn(labels, matches),
            "frequency": self.frequencies,
            "concept_score": self.scores,
            "evidence": CategoricalColumn(_get_evidence_names(ontology), self.evidence),
            "shared_label": CategoricalColumn(labels, self.shared_ancestors % len(labels)),
        }

    def format_summaries(self, ontology: Ontology, hit_count: int) -> list[str]:
        """Return one line per hit with its highest-scoring findings and its lowest-scoring one."""
        visible = self.take(np.flatnonzero((self.findings == _OBSERVED) | (self.evidence == _CONTRADICTED)))
        hits, findings, concepts, matches, relations, evidence, _, scores, shared = (
            field.tolist() for field in visible
        )
        labels, evidence_names = ontology.labels, _get_evidence_names(ontology)

        def format_finding(i: int) -> str:
            if findings[i] != _OBSERVED:
                subject = f"not {labels[concepts[i]]}" if findings[i] == _EXCLUDED else _FINDINGS[findings[i]]
                return f"{subject} {scores[i]:+z.2f} (contradicted)"
            if evidence[i] == _MATCHED:
                detail = "" if relations[i] == _SAME else f" ~ {labels[matches[i]]}"
            elif relations[i] == _ABSENT:
                detail = " (listed as absent)"
            else:
                detail = f" ({evidence_names[evidence[i]]}{f', shares {labels[shared[i]]}' if shared[i] >= 0 else ''})"
            return f"{labels[concepts[i]]}{detail} {scores[i]:+z.2f}"

        def format_summary(start: int, end: int) -> str:
            middle = range(start + _MAX_SUMMARY_FINDINGS, end - 1)
            conflicts = [i for i in middle if findings[i] in (_SEX, _ONSET)]
            if (omitted_count := len(middle) - len(conflicts)) < 2:
                return "; ".join(map(format_finding, range(start, end)))
            strongest = map(format_finding, range(start, middle.start))
            return "; ".join([*strongest, f"{omitted_count} more", *map(format_finding, [*conflicts, end - 1])])

        starts = np.searchsorted(hits, np.arange(hit_count + 1)).tolist()
        return list(map(format_summary, starts[:-1], starts[1:], strict=True))


def explain_likelihood(scorer: LikelihoodRatio, queries: Array, profiles: Array) -> FindingExplanations:
    """Explain the score of each pair of a query and a profile. The scores of a hit's rows sum to its score."""
    parts = [_explain_observed(scorer, queries, profiles), _explain_excluded(scorer, queries, profiles)]
    if (clinical := scorer.clinical) is not None:
        for finding, is_conflict, penalty in (
            (_SEX, clinical.find_sex_conflicts(queries, profiles), scorer.model.parameters.sex_penalty),
            (_ONSET, clinical.find_onset_conflicts(queries, profiles), scorer.model.parameters.onset_penalty),
        ):
            hits, values = (
                np.flatnonzero(is_conflict),
                (finding, -1, -1, _NONE, _CONTRADICTED, np.nan, 0.0 - penalty, -1),
            )
            parts.append(FindingExplanations(hits, *(np.full(len(hits), value) for value in values)))
    return FindingExplanations(*map(np.concatenate, zip(*parts, strict=True)))


def explain_best_matches(measure: Measure, queries: CsrMatrix, profiles: CsrMatrix) -> FindingExplanations:
    """Match each query concept to the most similar concept of the profile in the same row."""
    concepts = queries.indices.astype(np.int64)
    pair_count = int(queries.row_lengths @ profiles.row_lengths)
    check_memory_limit(
        _BYTES_PER_PAIR * pair_count, f"Explaining {pair_count:,} pairs of concepts", "Use smaller sets."
    )
    candidates = profiles.take(queries.row_indices)
    scores = score_pairs(measure.scorer, concepts[candidates.row_indices], candidates.indices.astype(np.int64))
    best = find_row_argmax(candidates.with_data(scores))
    matches = np.where(scores[best] > 0, candidates.indices[best], -1)
    relations = _classify_relations(measure.ontology, concepts, matches)
    findings, unknown = np.full(len(best), _OBSERVED), np.full(len(best), np.nan)
    evidence = np.where(matches >= 0, _MATCHED, _NOT_ANNOTATED)
    hits = queries.row_indices
    return FindingExplanations(
        hits, findings, concepts, matches, relations, evidence, unknown, scores[best], np.full(len(hits), -1)
    )


def _explain_observed(scorer: LikelihoodRatio, queries: Array, profiles: Array) -> FindingExplanations:
    """A match is an annotation at or below the concept, or else a broader one, or one below a parent."""
    model, taxonomy = scorer.model, scorer.model.ontology.taxonomy
    observed = scorer.score_observed(queries, profiles)
    hits, concepts = observed.row_indices, observed.indices

    ancestors = taxonomy.ancestors.take(concepts)
    rows = ancestors.row_indices
    positions = model.find_postings(ancestors.indices, profiles[hits][rows])
    is_self = (ancestors.indices == taxonomy.component_index[concepts][rows]) & (positions >= 0)
    match_scores = np.where(positions >= 0, model.match_scores[positions], 0)
    is_shared = (positions >= 0) & (
        (taxonomy.component_parents.row_lengths[ancestors.indices] > 0) | (match_scores > 0)
    )
    best = find_row_argmax(ancestors.with_data(np.select([is_self, is_shared], [np.inf, match_scores], -1)))

    # The likelihood is 1 + match + association, so the log ratio tells which of the two terms is larger.
    weights = scorer.observed.take(queries).data
    likelihoods = np.exp(observed.data / np.where(weights > 0, weights, 1)) * scorer.mean_likelihoods[concepts]
    is_associated = likelihoods > 1 + 2 * ancestors.with_data(match_scores).sum_rows()
    is_broader, has_credit = model.is_direct[positions[best]], observed.data > 0
    parents = taxonomy.component_parents.take(taxonomy.component_index[concepts])
    is_parent = parents.filter_entries(parents.indices == ancestors.indices[best][parents.row_indices]).row_lengths > 0
    is_near = np.where(observed.data >= 0, ~is_associated & (is_broader | is_parent), is_broader)
    is_matched = is_self[best] | (is_shared[best] & is_near)
    evidence = np.select([is_matched, has_credit & is_associated], [_MATCHED, _ASSOCIATED], _NOT_ANNOTATED)
    shared_ancestors = np.where(
        (evidence == _NOT_ANNOTATED) & has_credit & is_shared[best], ancestors.indices[best], -1
    )
    matches, frequencies = _get_annotations(scorer, np.where(is_matched, positions[best], -1))
    relations = _classify_relations(model.ontology, concepts, matches)

    absent = model.profiles.absent.take(profiles[hits])
    is_ancestor = _is_ancestor_or_self(model.ontology, absent.indices, concepts[absent.row_indices])
    negations = absent.filter_entries(is_ancestor & ~is_self[best][absent.row_indices])
    negated = np.flatnonzero(negations.row_lengths)
    matches[negated] = negations.indices[negations.indptr[negated]]
    relations[negated], evidence[negated], frequencies[negated] = _ABSENT, _CONTRADICTED, 0
    findings, shared_ancestors[negated] = np.full(len(hits), _OBSERVED), -1
    return FindingExplanations(
        hits, findings, concepts, matches, relations, evidence, frequencies, observed.data, shared_ancestors
    )


def _explain_excluded(scorer: LikelihoodRatio, queries: Array, profiles: Array) -> FindingExplanations:
    model, excluded = scorer.model, scorer.score_excluded(queries, profiles)
    hits, concepts = excluded.row_indices, excluded.indices
    components = model.ontology.taxonomy.component_index
    matches, frequencies = _get_annotations(scorer, model.find_postings(components[concepts], profiles[hits]))
    is_same = components[matches] == components[concepts]
    relations = np.select([matches < 0, is_same], [_NONE, _SAME], _NARROWER)
    findings, evidence = np.full(len(hits), _EXCLUDED), np.where(matches >= 0, _CONTRADICTED, _NOT_ANNOTATED)
    return FindingExplanations(
        hits, findings, concepts, matches, relations, evidence, frequencies, excluded.data, np.full(len(hits), -1)
    )


def _get_annotations(scorer: LikelihoodRatio, postings: Array) -> tuple[Array, Array]:
    """Return the concept and the frequency of the annotation behind each posting. Posting -1 gives -1 and NaN."""
    profiles, sources = scorer.model.profiles, scorer.model.source_positions[postings]
    concepts = np.where(postings >= 0, profiles.concepts.indices[sources], -1)
    return concepts, np.where(postings >= 0, profiles.frequencies[sources], np.nan)


def _get_evidence_names(ontology: Ontology) -> list[str]:
    return [name.format("diseases" if _PHENOTYPE_ROOT in ontology.numbers else "entities") for name in _EVIDENCE]


def _is_ancestor_or_self(ontology: Ontology, candidates: Array, concepts: Array) -> Array:
    ancestors = ontology.taxonomy.ancestors.take(concepts)
    is_candidate = ancestors.indices == ontology.taxonomy.component_index[candidates][ancestors.row_indices]
    return ancestors.filter_entries(is_candidate).row_lengths > 0


def _classify_relations(ontology: Ontology, concepts: Array, matches: Array) -> Array:
    clamped = np.maximum(matches, 0)
    is_broader = _is_ancestor_or_self(ontology, clamped, concepts)
    is_narrower = _is_ancestor_or_self(ontology, concepts, clamped)
    conditions = [matches < 0, is_broader & is_narrower, is_narrower, is_broader]
    return np.select(conditions, [_NONE, _SAME, _NARROWER, _BROADER], _RELATED)
