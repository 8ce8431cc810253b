"""The default method's last step: from scored candidates to explained mappings."""

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.threads import call_on_threads
from ontosim.matching.entities import Entities, Pair
from ontosim.matching.explanation import Evidence, ExplainedMappings, MatchExplainer
from ontosim.matching.features import Candidates
from ontosim.matching.links import SAME_ID_STRENGTH
from ontosim.matching.parameters import FEATURE_WEIGHTS, PARAMETERS
from ontosim.matching.selection import MatchResult, compute_confidences, scale_into_review_band, select_best_per_entity
from ontosim.ontology.mappings import Mapping

_RUNNERS_UP_PER_SOURCE = 3


def select_mappings(
    candidates: Candidates, source: Entities, target: Entities, threshold: float, is_one_to_one: bool
) -> MatchResult:
    scores, explainer = candidates.compute_scores(), MatchExplainer(candidates, source, target)
    sources, targets, similarity = candidates.sources, candidates.targets, candidates.direct.similarity
    is_accepted, is_identity = candidates.direct.is_accepted, candidates.direct.link_strength == SAME_ID_STRENGTH
    known_scores = FEATURE_WEIGHTS["known"] * is_accepted

    def assess_pairs(scores: Array, known_scores: Array) -> tuple[Array, Array]:
        is_eligible, confidences = compute_confidences(
            sources, targets, scores, similarity, is_one_to_one, known_scores
        )
        return is_eligible, np.where(candidates.review_causes, scale_into_review_band(confidences), confidences)

    is_eligible, confidences = assess_pairs(scores, known_scores)
    is_selected = is_eligible & (confidences >= threshold) & ~is_accepted

    def sort_descending(mask: Array, sort_keys: Array) -> Array:
        return np.flatnonzero(mask)[np.argsort(-sort_keys[mask], kind="stable")]

    def explain(indices: Array, confidences: Array) -> dict[Pair, Mapping]:
        # Explain in index order, which has fewer cache misses than the order of `indices`.
        sorted_indices, ranks = np.unique(indices, return_inverse=True)
        mappings = list(ExplainedMappings(explainer, sorted_indices, confidences))
        pairs = zip(sources[indices].tolist(), targets[indices].tolist(), strict=True)
        return dict(zip(pairs, map(mappings.__getitem__, ranks.tolist()), strict=True))

    displaced, is_displaced = {}, np.zeros(len(scores), dtype=bool)
    if is_accepted.any():
        was_eligible, previous = assess_pairs(scores - known_scores, 0 * scores)
        is_displaced = was_eligible & (previous >= threshold) & ~(is_selected | is_accepted | is_identity)
        is_displaced &= np.isin(sources, sources[is_accepted]) | np.isin(targets, targets[is_accepted])
        displaced = explain(np.flatnonzero(is_displaced), previous)

    # Repair keeps the earlier of two conflicting rows. Names count twice, as a conflict makes the ancestor feature
    # unreliable. Matched descendants count again, as each is independent evidence.
    priorities = (
        scores + candidates.features["name"] + PARAMETERS.descendant_priority * candidates.features["descendants"]
    )
    selected = sort_descending(is_selected & ~is_identity, priorities)

    def select_runners_up() -> Array:
        others = np.flatnonzero(~(is_selected | is_accepted | is_displaced | is_identity))
        is_runner_up = np.zeros(len(scores), dtype=bool)
        for entities, count in ((sources, _RUNNERS_UP_PER_SOURCE), (targets, 1)):
            is_runner_up[others[select_best_per_entity(entities[others], scores[others], count)]] = True
        return sort_descending(is_runner_up, scores)

    runners_up, selected_rows = call_on_threads(select_runners_up, lambda: explain(selected, confidences))
    evidence = Evidence(explainer, np.concatenate([selected, runners_up, np.flatnonzero(is_displaced)]))
    identities = list(zip(sources[is_identity].tolist(), targets[is_identity].tolist(), strict=True))
    runner_up_rows = ExplainedMappings(explainer, runners_up, confidences)
    return MatchResult(selected_rows, runner_up_rows, evidence, displaced, identities)
