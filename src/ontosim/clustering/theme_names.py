"""The representative and the name of each theme."""

import re
from collections.abc import Sequence

import numpy as np

from ontosim._core.arrays import Array
from ontosim.clustering.naming import ClusterName, name_by_members
from ontosim.clustering.parameters import PARAMETERS
from ontosim.clustering.partition import sum_cluster_distances
from ontosim.ontology.model import Ontology

# Each entry: the wording of one direction, that of the opposite direction, and a neutral replacement for both.
_DIRECTIONS = (
    (r"positive regulation|up-?regulation", r"negative regulation|down-?regulation", "regulation"),
    (r"^activation(?= of )", r"^(?:inhibition|inactivation|suppression)(?= of )", "regulation"),
    (r"activator(?= activity)", r"(?:inhibitor|repressor)(?= activity)", "regulator"),
    (r"^(?:increased|elevated|enhanced)", r"^(?:decreased|reduced|diminished)", "altered"),
)
_INCREASE, _DECREASE = (re.compile(rf"(?i)\b(?:{'|'.join(row[side] for row in _DIRECTIONS)})\b") for side in (0, 1))


class ThemeNamer:
    """Names the themes of any assignment of the sorted `terms`. `overlaps` counts their shared entities."""

    def __init__(
        self, ontology: Ontology, terms: Array, distances: Array, p_values: Array, cutoff: float, overlaps: Array | None
    ) -> None:
        self._ontology, self._terms, self._distances = ontology, terms, distances
        self._p_values, self._cutoff, self._overlaps = p_values, cutoff, overlaps

    def __call__(self, assignment: Array) -> list[ClusterName]:
        """Return the name of each theme from 1. Roots and non-significant terms rank last as representatives."""
        labels = assignment - 1
        keys = (
            self._ontology.taxonomy.depth[self._terms] == 0,
            ~(self._p_values < self._cutoff),
            -self._compute_entity_scores(labels),
            self._p_values,
            -self._compute_typicality(labels),
        )
        names, texts = name_by_members(self._terms, keys, assignment), self._ontology.labels
        titles: list[str] = []
        for label, name in enumerate(names):
            representative = name.concepts[0]
            members = [texts[term] for term in self._terms[labels == label].tolist()]
            title = neutralize_direction(texts[representative] or self._ontology.names[representative], members)
            titles.append(f"{title} (theme {label + 1})" if title in titles else title)
        return [name._replace(title=title) for name, title in zip(names, titles, strict=True)]

    def _compute_entity_scores(self, labels: Array) -> Array:
        """Score each term as a representative: by how well it covers its theme's entities, and by its significance.

        -ln p per entity approximates the log fold enrichment. Without that factor, the most general terms rank first.
        """
        scores = np.zeros(len(labels))
        if self._overlaps is None:
            return scores
        sizes, weights = self._overlaps.diagonal().astype(np.float64), np.ones(len(labels))
        if not np.isnan(self._p_values).all():
            surprisal = -np.log(np.nan_to_num(self._p_values, nan=1).clip(np.finfo(float).tiny))
            weights = surprisal**2 / np.maximum(sizes, 1)
        for label in range(labels.max() + 1):
            rows = np.flatnonzero(labels == label)
            shared = self._overlaps[np.ix_(rows, rows)]
            jaccard = shared / np.maximum(sizes[rows, None] + sizes[rows] - shared, 1)
            coverage = (shared > 0).mean(axis=1) ** PARAMETERS.coverage_exponent
            scores[rows] = (weights[rows] * jaccard.mean(axis=1) * coverage).round(9)
            # Prefer a descendant with nearly the same genes: "glycolytic process" to "ADP metabolic process".
            best = scores[rows].argmax()
            is_close = weights[rows] >= PARAMETERS.synonym_jaccard**2 * weights[rows[best]]
            synonyms = rows[is_close & (jaccard[best] >= PARAMETERS.synonym_jaccard)]
            if scores[rows[best]] > 0:
                scores[self._find_deepest_descendant(rows[best], synonyms, scores)] = np.inf
        return scores

    def _find_deepest_descendant(self, row: int, candidates: Array, scores: Array) -> int:
        taxonomy, terms = self._ontology.taxonomy, self._terms
        node = taxonomy.component_index[terms[row]]
        descendants = (
            candidate for candidate in candidates.tolist() if node in taxonomy.ancestors.get_row(terms[candidate])
        )
        return max(
            descendants, key=lambda candidate: (taxonomy.depth[terms[candidate]], scores[candidate]), default=row
        )

    def _compute_typicality(self, labels: Array) -> Array:
        """Multiply the mean similarity to the theme by sqrt(Dice) of the theme and the term's listed descendants."""
        taxonomy, term_count, sizes = self._ontology.taxonomy, len(labels), np.bincount(labels)[labels]
        similarities = 1 - sum_cluster_distances(self._distances, labels)[labels, np.arange(term_count)] / sizes
        row_by_node = np.full(len(taxonomy), -1)
        row_by_node[taxonomy.component_index[self._terms]] = np.arange(term_count)
        ancestors = taxonomy.ancestors.take(self._terms)
        ancestors = ancestors.filter_entries(row_by_node[ancestors.indices] >= 0)
        ancestor_rows = row_by_node[ancestors.indices]
        is_same_theme = labels[ancestor_rows] == labels[ancestors.row_indices]
        descendant_counts = np.bincount(ancestor_rows, minlength=term_count)
        dice = 2 * np.bincount(ancestor_rows, is_same_theme, term_count) / (sizes + descendant_counts)
        typicality: Array = similarities * np.sqrt(dice)
        return typicality


def neutralize_direction(label: str, member_labels: Sequence[str]) -> str:
    """Return `label` without its direction, such as "negative regulation", if a member has the opposite one."""
    for direction, opposite in ((_INCREASE, _DECREASE), (_DECREASE, _INCREASE)):
        if direction.search(label) and any(map(opposite.search, member_labels)):
            neutral = label
            for increase, decrease, replacement in _DIRECTIONS:
                neutral = re.sub(rf"(?i)\b(?:{increase}|{decrease})\b", replacement, neutral)
            return neutral[0].upper() + neutral[1:] if label[0].isupper() else neutral
    # A prefix has no neutral form, so both terms are named.
    antonym = re.sub(r"\bhyp(er|o)", lambda match: "hypo" if match[1] == "er" else "hyper", label.casefold())
    members = (member for member in member_labels if member.casefold() == antonym != label.casefold())
    return next((f"{label} or {member}" for member in members), label)
