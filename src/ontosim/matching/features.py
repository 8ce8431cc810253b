"""Candidate entity pairs and their features."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import (
    Array,
    CsrMatrix,
    is_in,
    sort_unique,
)
from ontosim._core.threads import call_on_threads
from ontosim._core.top_k import SCORE_DECIMALS
from ontosim.matching.direct_evidence import DefinitionIndex, DirectEvidence, align_to_keys, combine_direct_evidence
from ontosim.matching.entities import DATA_PROPERTY, INDIVIDUAL, OBJECT_PROPERTY, Entities, Pair
from ontosim.matching.exactness import assess_exactness
from ontosim.matching.external import SimilarityProvider
from ontosim.matching.known import KnownMappings
from ontosim.matching.links import IdentifierLink, find_identifier_links, find_instance_links
from ontosim.matching.name_pairs import compare_names, select_anchors
from ontosim.matching.names import Lexicon, compose_rows_parallel
from ontosim.matching.narrowing import find_narrowing_pairs
from ontosim.matching.parameters import FEATURE_WEIGHTS, PARAMETERS
from ontosim.matching.structure import GraphFeatures
from ontosim.text.vectors import compute_paired_dots, normalize_rows

# The values of `without`, and the features that each removes. The others are disabled where they are read.
FEATURES_BY_EVIDENCE: Mapping[str, tuple[str, ...]] = {
    "synonyms": (),
    "abbreviations": (),
    "substitutions": (),
    "opposites": (),
    "ids": (),
    "individuals": (),
    "definitions": (),
    "structure": (
        "surroundings",
        "ancestors",
        "descendants",
        "learned",
        "unique_words",
        "isolation",
        "hierarchies_agree",
    ),
    "learned": ("learned", "unique_words"),
    "unique_words": ("unique_words",),
    "domains": ("property", "direction", "domain", "range"),
}


class Candidates(NamedTuple):
    """Sorted entity pairs, by each ontology's own indices."""

    sources: Array
    targets: Array
    direct: DirectEvidence
    features: dict[str, Array]
    name_texts: list[str]
    links: dict[Pair, IdentifierLink]
    external_reasons: dict[Pair, str]
    is_exact: Array
    review_causes: Array
    """The `ReviewCause` of each pair."""

    def compute_scores(self) -> Array:
        total: Array = np.sum([FEATURE_WEIGHTS[name] * values for name, values in self.features.items()], axis=0)
        return total.round(SCORE_DECIMALS)


def score_candidates(
    source: Entities,
    target: Entities,
    known: KnownMappings,
    without: Collection[str],
    providers: Sequence[SimilarityProvider],
    background_links: Sequence[tuple[Pair, IdentifierLink]],
) -> Candidates:
    lexicon, graph = call_on_threads(lambda: Lexicon(source, target, without), lambda: GraphFeatures(source, target))
    implied_terms, links = call_on_threads(
        lambda: compose_rows_parallel(graph.neighborhoods, lexicon.label_terms),
        lambda: {} if "ids" in without else dict(background_links) | find_identifier_links(source, target),
    )
    accepted, rejected, linked = (source.encode_pairs(pairs) for pairs in (known.accepted, known.rejected, links))
    comparison = compare_names(lexicon, implied_terms, accepted, rejected, linked, providers, without)
    names, is_unmatched = comparison.pairs, comparison.is_unmatched
    if "individuals" not in without:
        anchors = select_anchors(names, accepted, rejected, PARAMETERS.min_anchor_score) - [[0], [source.size]]
        links = find_instance_links(source, target, anchors[:, source.kinds[anchors[0]] == INDIVIDUAL]) | links
        linked = source.encode_pairs(links)
    definitions = DefinitionIndex(source, target)
    keys = sort_unique(np.concatenate([names.keys, accepted, linked, definitions.find_candidates(is_unmatched)]))
    keys = keys[~is_in(keys, rejected)]
    link_strength = align_to_keys(keys, linked, np.array([link.strength for link in links.values()]))
    direct = combine_direct_evidence(keys, lexicon, comparison, definitions, link_strength, is_in(keys, accepted))

    name_pairs = np.column_stack([direct.first_names, direct.second_names])
    graph_features, term_cosines, narrowing = call_on_threads(
        lambda: graph.compute_features(direct.first, direct.second, direct.total),
        lambda: _compute_term_cosines(lexicon, implied_terms, direct),
        lambda: find_narrowing_pairs(lexicon, graph, name_pairs, direct.unmatched_masks, comparison.is_optional),
    )
    first, second = direct.first, direct.second - source.size
    features = {
        "name": direct.name_score,
        "spelling": source.folded_labels[first] == target.folded_labels[second],
        "ids": direct.id_score,
        "definition": direct.definition_score,
        "property": np.isin(source.kinds[first], (OBJECT_PROPERTY, DATA_PROPERTY)),
        "direction": (source.is_passive[first] != target.is_passive[second]) & (direct.similarity == 1),
        "known": direct.is_accepted,
        **graph_features,
        **term_cosines,
    }
    features |= _compute_unmatched_term_features(lexicon, direct, features["learned"])
    features["isolation"] &= (direct.name_score > 0) & (direct.name_score < 1) & (direct.link_strength == 0)
    # Ontologies often type one individual differently, so differing classes count less than differing domains.
    features["domain"][(source.kinds[first] == INDIVIDUAL) & (features["domain"] < 0)] /= 2
    for evidence in without:
        features |= dict.fromkeys(FEATURES_BY_EVIDENCE[evidence], np.zeros(len(first), dtype=bool))
    scores = np.sum([FEATURE_WEIGHTS.get(name, 0) * values for name, values in features.items()], axis=0)
    inexact_flags, review_causes = assess_exactness(lexicon, comparison, direct, features, scores, narrowing)
    # The value of each of these features is the score so far, so that its weight removes a fraction of the score.
    features |= {name: flags * scores.clip(min=0.01) for name, flags in inexact_flags.items()}
    is_exact = ~np.any(list(inexact_flags.values()), axis=0)
    features = {name: features[name].astype(float) for name in FEATURE_WEIGHTS}
    return Candidates(
        first, second, direct, features, lexicon.texts, links, comparison.external_reasons, is_exact, review_causes
    )


def _compute_term_cosines(lexicon: Lexicon, implied_terms: CsrMatrix, direct: DirectEvidence) -> dict[str, Array]:
    def compute_cosines(terms: CsrMatrix) -> Array:
        vectors = normalize_rows(terms.with_data(lexicon.term_weights[terms.indices]))
        return compute_paired_dots(vectors, direct.first, direct.second)

    return {
        "other_names": (compute_cosines(lexicon.entity_terms) - 1) * lexicon.have_names(direct.first, direct.second),
        "surroundings": compute_cosines(implied_terms),
    }


def _compute_unmatched_term_features(lexicon: Lexicon, direct: DirectEvidence, learned: Array) -> dict[str, Array]:
    is_partial = (direct.name_score > 0) & (direct.name_score < 1)
    adds_words = np.logical_xor(*direct.unmatched_masks.T)
    # Shared terms that are unique to one entity per side offset the rest, if the graph embeddings agree.
    is_unique = is_partial & ~adds_words & (learned > 0)
    is_unique[is_unique] = lexicon.has_unique_shared_terms(
        direct.first_names[is_unique], direct.second_names[is_unique]
    )
    shortfall = PARAMETERS.added_word_threshold - np.maximum(direct.similarity, direct.total)
    return {
        "unique_words": is_unique * learned * (1 - direct.similarity),
        "added_words": adds_words * np.maximum(shortfall, 0),
    }
