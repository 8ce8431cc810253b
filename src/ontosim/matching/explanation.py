"""Explanations of a candidate's score, as text and as feature contributions."""

from collections import abc
from functools import cache, cached_property

import numpy as np

from ontosim._core.arrays import Array
from ontosim.matching.entities import INDIVIDUAL, Entities
from ontosim.matching.exactness import ReviewCause
from ontosim.matching.features import Candidates
from ontosim.matching.parameters import FEATURE_WEIGHTS, PARAMETERS
from ontosim.ontology.mappings import CLOSE, EXACT, NEEDS_REVIEW, Mapping

FEATURE_DESCRIPTIONS = {
    "name": "Similar names",
    "spelling": "Labels with the same spelling",
    "other_names": "Synonyms that only one of them has",
    "ids": "Ids, cross-references or shared individuals",
    "definition": "Similar definitions",
    "surroundings": "Similar names among their ancestors",
    "ancestors": "Ancestors that match",
    "descendants": "Descendants that match",
    "learned": "Near the same matched concepts in the graph",
    "unique_words": "Shared words that no other name has",
    "added_words": "One name is much shorter than the other",
    "isolation": "Nothing near them matches",
    "property": "Properties need more than a similar name",
    "direction": "One may be the inverse of the other",
    "domain": "Domains, or the classes of individuals",
    "range": "Ranges",
    "narrowing": "One name adds words to the other",
    "contrast": "They differ in a word that distinguishes other concepts",
    "word_order": "The same words, combined differently",
    "homonym": "The word may be a homonym",
    "known": "Accepted earlier",
}
# (feature, threshold, phrase). A negative threshold is an upper bound.
_PHRASES = (
    ("ancestors", 0.5, "their ancestors match"),
    ("descendants", 0.5, "their descendants match"),
    ("learned", 0.7, "they lie among the same matched concepts"),
    ("unique_words", 0.05, "no other name has the words that they share"),
    ("domain", 0.5, "their domains match"),
    ("range", 0.5, "their ranges match"),
    ("narrowing", 0.01, "but one name adds words to the other, and nothing else shows that they are the same"),
    ("contrast", 0.01, "but they differ in a word that also distinguishes concepts within one ontology"),
    ("word_order", 0.01, "but the words are combined differently, which may change the meaning"),
    ("homonym", 0.01, "but the word may be a homonym, as the ontologies have little else in common"),
    ("isolation", 1, "but nothing near them matches"),
    ("domain", -0.5, "but their domains differ"),
    ("range", -1, "but their ranges differ"),
    ("direction", 1, "but one may be the other's inverse"),
)
_REVIEW_PHRASES = {
    ReviewCause.NAMES: "but nothing confirms that their names mean the same",
    ReviewCause.ANCESTORS: "but their ancestors differ, although the two hierarchies mostly agree",
}


class MatchExplainer:
    """Explains candidates by their index in `candidates`."""

    def __init__(self, candidates: Candidates, source: Entities, target: Entities) -> None:
        self._candidates, self._source, self._target = candidates, source, target
        self.is_exact = candidates.is_exact
        self._features = {name: values for name, values in candidates.features.items() if values.any()}
        # One bit per phrase that applies.
        self._phrase_masks = np.zeros(len(candidates.sources), dtype=np.int64)
        for bit, (name, threshold, _) in enumerate(_PHRASES):
            self._phrase_masks[candidates.features[name] / threshold >= 1] |= 1 << bit

    def get_iris(self, index: int) -> tuple[str, str]:
        a, b = self._candidates.sources.item(index), self._candidates.targets.item(index)
        return self._source.ontology.iris[a], self._target.ontology.iris[b]

    def format_reason(self, index: int) -> str:
        candidates, direct = self._candidates, self._candidates.direct
        a, b = pair = candidates.sources.item(index), candidates.targets.item(index)
        parts = [candidates.links[pair].reason] if pair in candidates.links else []
        if (similarity := direct.similarity.item(index)) > 0:
            first, second = direct.first_names.item(index), direct.second_names.item(index)
            parts.append(
                self._describe_names(a, b, candidates.name_texts[first], candidates.name_texts[second], similarity)
            )
            parts += filter(None, [candidates.external_reasons.get((first, second))])
        if (cosine := direct.definition_cosine.item(index)) >= PARAMETERS.min_supporting_cosine:
            is_same = self._source.definitions[a] == self._target.definitions[b]
            parts.append("the same definition" if is_same else f"similar definitions ({cosine:.2f})")
        parts += _list_phrases(self._phrase_masks.item(index))
        if (cause := candidates.review_causes.item(index)) and self.is_exact.item(index):
            parts.append(_REVIEW_PHRASES[cause])
        reason = "; ".join(parts)
        return reason.replace("their domains", "their classes") if self._source.kinds.item(a) == INDIVIDUAL else reason

    def get_contributions(self, index: int) -> dict[str, float]:
        """Return each feature's contribution as a signed fraction of the total positive evidence."""
        parts = {name: FEATURE_WEIGHTS[name] * float(values[index]) for name, values in self._features.items()}
        total = sum(part for part in parts.values() if part > 0)
        return {name: fraction for name, part in parts.items() if (fraction := round(part / total, 3))}

    def _describe_names(self, a: int, b: int, first: str, second: str, score: float) -> str:
        roles = self._source.get_name_role(a, first), self._target.get_name_role(b, second)
        if first.casefold() == second.casefold():
            if roles[0] == roles[1]:
                return f'the same {roles[0]}, "{first}"'
            return f"\"{first}\" is the source's {roles[0]} and the target's {roles[1]}"
        relation = "has the same words as" if score == 1 else f"is like ({score:.2f})"
        return f'the {roles[0]} "{first}" {relation} the {roles[1]} "{second}"'


@cache
def _list_phrases(mask: int) -> list[str]:
    return [phrase for bit, (_, _, phrase) in enumerate(_PHRASES) if mask >> bit & 1]


class ExplainedMappings(abc.Iterable[Mapping]):
    """Candidates as mappings. Their reasons are formatted only on iteration, since most runs need no runners-up."""

    def __init__(self, explainer: MatchExplainer, indices: Array, confidences: Array) -> None:
        self._explainer, self._indices, self._confidences = explainer, indices, confidences

    def __iter__(self) -> abc.Iterator[Mapping]:
        explainer = self._explainer
        for index, confidence in zip(self._indices.tolist(), self._confidences[self._indices].tolist(), strict=True):
            predicate = EXACT if explainer.is_exact[index] else CLOSE
            extra = {NEEDS_REVIEW: str(confidence < PARAMETERS.review_threshold or predicate != EXACT).lower()}
            yield Mapping(
                *explainer.get_iris(index), predicate, confidence, explainer.format_reason(index), extra=extra
            )


class Evidence(abc.Mapping[tuple[str, str], dict[str, float]]):
    """The feature contributions of candidates by their IRIs, computed on access."""

    def __init__(self, explainer: MatchExplainer, indices: Array) -> None:
        self._explainer, self._indices = explainer, indices

    @cached_property
    def _index_by_pair(self) -> dict[tuple[str, str], int]:
        return {self._explainer.get_iris(index): index for index in self._indices.tolist()}

    def __getitem__(self, pair: tuple[str, str]) -> dict[str, float]:
        return self._explainer.get_contributions(self._index_by_pair[pair])

    def __iter__(self) -> abc.Iterator[tuple[str, str]]:
        return iter(self._index_by_pair)

    def __len__(self) -> int:
        return len(self._indices)

    def __repr__(self) -> str:
        return repr(dict(self))
