"""The most similar name pair of each candidate entity pair."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, decode_pairs, encode_pairs, find_run_starts, sort_unique
from ontosim._core.threads import call_on_threads
from ontosim.matching.candidates import find_equal_names, find_similar_names
from ontosim.matching.entities import Pair
from ontosim.matching.external import SimilarityProvider, apply_external_scores
from ontosim.matching.name_similarity import NameScorer, NameScores
from ontosim.matching.names import Lexicon, union_rows
from ontosim.matching.parameters import PARAMETERS
from ontosim.matching.selection import select_one_to_one
from ontosim.text.substitutions import SubstitutionLearner, Substitutions
from ontosim.text.word_order import WordOrder


class NamePairs(NamedTuple):
    """Encoded entity pairs, with the indices and the similarity of their best names."""

    keys: Array
    first: Array
    second: Array
    similarity: Array
    weighted_similarity: Array
    unmatched_masks: Array


class NameComparison(NamedTuple):
    pairs: NamePairs
    is_unmatched: Array
    """Whether each entity has no exact label match."""
    external_reasons: dict[Pair, str]
    """By name pair, for those whose similarity a provider increased."""
    learner: SubstitutionLearner
    is_optional: Array
    """Whether synonyms and equal names often omit each term."""
    substitutes: Array
    """The sorted, encoded term pairs that synonyms or several anchors show to be interchangeable."""
    reordered: Array
    """The sorted, encoded name pairs that have the same terms in an order that may change the meaning."""
    word_orders: Array
    """The `WordOrder` of each of those."""

    def get_reordered_pairs(self, order: WordOrder) -> Array:
        return self.reordered[self.word_orders == order]  # type: ignore[no-any-return]


def compare_names(
    lexicon: Lexicon,
    implied_terms: CsrMatrix,
    accepted: Array,
    rejected: Array,
    linked: Array,
    providers: Iterable[SimilarityProvider],
    without: Collection[str],
) -> NameComparison:
    """Learn substitutions from equal names, score the candidates, and repeat both steps once."""
    learner: SubstitutionLearner
    learner, (equal, orders) = call_on_threads(
        lambda: SubstitutionLearner(lexicon.terms, len(lexicon.vocabulary), lexicon.is_target),
        lambda: find_equal_names(lexicon),
    )
    rejected_terms = learner.find_differences(*lexicon.get_label_pairs(rejected))
    is_reordered = orders != WordOrder.EQUIVALENT
    reordered, orders = equal[is_reordered], orders[is_reordered]
    names = compare_equal_names(lexicon, equal[~is_reordered])
    is_unmatched = np.ones(len(lexicon.kinds), dtype=bool)
    is_unmatched[select_anchors(names, accepted[:0], rejected, 1)] = False

    def learn_substitutions(names: NamePairs) -> Substitutions:
        sources, targets = select_anchors(names, accepted, rejected, PARAMETERS.min_anchor_score)
        groups = np.arange(len(lexicon.kinds))
        groups[targets] = sources
        return learner.learn(groups[lexicon.name_entities], rejected_terms)  # type: ignore[no-any-return]

    external_scores = [provider(lexicon, is_unmatched) for provider in providers]
    similar, initial, implied_terms = call_on_threads(
        lambda: find_similar_names(lexicon, is_unmatched),
        lambda: learn_substitutions(names),
        lambda: union_rows(implied_terms, lexicon.entity_terms),
    )
    parts = [equal, similar, encode_pairs(*lexicon.get_label_pairs(linked))]
    pairs = sort_unique(np.concatenate([*parts, *(external.pairs for external in external_scores)]))
    scorer = NameScorer(lexicon, pairs, implied_terms, rejected_terms, without)
    min_score = PARAMETERS.min_anchor_score

    def limit_reordered(scores: NameScores) -> NameScores:
        limits = PARAMETERS.reordered_score * (orders != WordOrder.REVERSED)
        np.minimum.at(scores.similarity, np.searchsorted(pairs, reordered), limits)
        return scores

    anchors = _select_best_names(lexicon, pairs, limit_reordered(scorer.score(initial, min_score)), min_score)
    final = learn_substitutions(anchors)
    scores, reasons = apply_external_scores(lexicon, scorer.score(final), pairs, external_scores)
    names = _select_best_names(lexicon, pairs, limit_reordered(scores))
    # In the second round a pair with a differing word can be an anchor, and would itself explain that word.
    is_enabled = "substitutions" not in without
    is_optional = (initial.deletions >= PARAMETERS.min_optionality) & is_enabled
    learned = (initial, PARAMETERS.min_synonym_substitution), (final, PARAMETERS.min_anchor_substitution)
    substitutes = np.concatenate([_select_substitutes(*arguments) for arguments in learned])
    substitutes = sort_unique(substitutes) if is_enabled else substitutes[:0]
    return NameComparison(names, is_unmatched, reasons, learner, is_optional, substitutes, reordered, orders)


def _select_substitutes(substitutions: Substitutions, min_confidence: float) -> Array:
    replacements = substitutions.replacements
    return encode_pairs(replacements.row_indices, replacements.indices)[replacements.data >= min_confidence]


def compare_equal_names(lexicon: Lexicon, pairs: Array) -> NamePairs:
    return _select_best_names(lexicon, pairs, NameScores(np.ones(len(pairs)), np.zeros((len(pairs), 2), np.int64)))


def select_anchors(names: NamePairs, accepted: Array, rejected: Array, min_score: float) -> Array:
    """Return a 2 x n array of one-to-one entity pairs: the accepted pairs, and then those with the best names."""
    scores = np.concatenate([np.full(len(accepted), 2), names.weighted_similarity * ~np.isin(names.keys, rejected)])
    pairs = np.array(decode_pairs(np.concatenate([accepted, names.keys])))[:, scores >= min_score]
    return pairs[:, select_one_to_one(pairs[0], pairs[1], scores[scores >= min_score])]


def _select_best_names(lexicon: Lexicon, pairs: Array, scores: NameScores, min_score: float = 0) -> NamePairs:
    first, second = decode_pairs(pairs)
    weighted_similarity = scores.similarity * lexicon.name_weights[first] * lexicon.name_weights[second]
    keys = encode_pairs(lexicon.name_entities[first], lexicon.name_entities[second])
    order = np.flatnonzero(weighted_similarity >= min_score)
    order = order[np.argsort(keys[order], kind="stable")]
    starts = find_run_starts(keys[order])
    maxima = np.repeat(np.maximum.reduceat(weighted_similarity[order], starts), np.diff(starts, append=len(order)))
    order = order[weighted_similarity[order] == maxima]
    best = order[find_run_starts(keys[order])]
    columns = keys, first, second, scores.similarity, weighted_similarity, scores.unmatched_masks
    return NamePairs(*(column[best] for column in columns))
