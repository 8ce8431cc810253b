"""Broader and narrower matches for the classes that have no equivalent."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from ontosim.matching.entities import Pair
from ontosim.matching.parameters import PARAMETERS
from ontosim.ontology import mappings
from ontosim.ontology.model import Ontology
from ontosim.text.concepts import get_text_label
from ontosim.text.names import normalize_terms
from ontosim.text.normalization import tokenize_words


def find_hierarchical_matches(
    source: Ontology, target: Ontology, matches: Mapping[Pair, float]
) -> Iterator[tuple[Pair, mappings.Mapping]]:
    """Yield broad and narrow matches. `matches` maps each equivalence to its confidence."""
    inverse_matches = {(b, a): confidence for (a, b), confidence in matches.items()}
    for predicate, broader_matches, step in (
        (mappings.BROAD, _find_broader_matches(source, target, matches), 1),
        (mappings.NARROW, _find_broader_matches(target, source, inverse_matches), -1),
    ):
        for pair, confidence, reason in broader_matches:
            a, b = pair[::step]
            yield ((a, b), mappings.Mapping(source.iri(a), target.iri(b), predicate, round(confidence, 3), reason))


def _find_broader_matches(
    ontology: Ontology, other: Ontology, matches: Mapping[Pair, float]
) -> Iterator[tuple[Pair, float, str]]:
    """Yield the match of the nearest matched superclass, or a subclass of it whose label is a suffix."""
    concepts_by_terms = defaultdict(list)
    for index in range(len(other)):
        concepts_by_terms[_get_label_terms(other, index)].append(index)
    taxonomy = other.subclass_taxonomy
    for concept, ancestor_matches in _find_matched_superclasses(ontology, sorted(matches)).items():
        label, name = _get_label_terms(ontology, concept), ontology.labels[concept]
        # A stop word is "". A suffix after one is not the head noun: "bone of hand" is not a hand.
        suffixes = [label[start:] for start in range(1, len(label))] if "" not in label else []
        for head in next((concepts_by_terms[suffix] for suffix in suffixes if suffix in concepts_by_terms), []):
            head_ancestors = set(taxonomy.ancestors.get_row(head).tolist())
            superseded = [
                pair
                for pair in ancestor_matches
                if taxonomy.component_index[pair[1]] in head_ancestors and pair[1] != head
            ]
            if superseded and not {"non", "not"} & set(label):
                ancestor_matches = [pair for pair in ancestor_matches if pair not in superseded and pair[1] != head]
                ancestor_label = other.labels[superseded[0][1]]
                reason = f'"{name}" ends in "{other.labels[head]}", and both lie under "{ancestor_label}"'
                yield (concept, head), PARAMETERS.head_noun_weight * matches[superseded[0]], reason
        for a, b in ancestor_matches:
            reason = f'"{name}" lies under "{ontology.labels[a]}", which matches "{other.labels[b]}"'
            yield (concept, b), PARAMETERS.ancestor_weight * matches[a, b], reason


def _get_label_terms(ontology: Ontology, index: int) -> tuple[str, ...]:
    return tuple(normalize_terms(tokenize_words(get_text_label(ontology, index))))


def _find_matched_superclasses(ontology: Ontology, matches: list[Pair]) -> dict[int, list[Pair]]:
    """Return, for each unmatched class, the matches of its most specific matched superclasses."""
    taxonomy, matches_by_component = ontology.subclass_taxonomy, defaultdict(list)
    for pair in matches:
        if pair[0] < len(ontology):
            matches_by_component[int(taxonomy.component_index[pair[0]])].append(pair)
    is_matched = np.isin(taxonomy.component_index, list(matches_by_component))
    matched = taxonomy.ancestors.filter_entries(is_matched[taxonomy.ancestors.indices])
    strict_ancestors = matched.filter_entries(matched.indices != taxonomy.component_index[matched.row_indices])
    most_specific = matched.subtract_rows(matched.compose_rows(strict_ancestors))
    most_specific = most_specific.filter_entries(~is_matched[most_specific.row_indices])
    matches_by_concept: dict[int, list[Pair]] = defaultdict(list)
    for concept, component in zip(most_specific.row_indices.tolist(), most_specific.indices.tolist(), strict=True):
        matches_by_concept[concept] += matches_by_component[component]
    return matches_by_concept
