"""Sex, age of onset and mode of inheritance, which HPO describes apart from the phenotypes."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim.errors import emit_warning
from ontosim.ontology.identifiers import normalize_identifier
from ontosim.ontology.model import Ontology
from ontosim.ranking.likelihood import RankingParameters

DETAIL_KEYS = ("sex", "onset", "inheritance")

_INHERITANCE_ROOT, _ONSET_ROOT = "HP:0000005", "HP:0003674"
_AD, _AR, _XLD, _XLR, _Y_LINKED, _MITOCHONDRIAL, _NON_MENDELIAN = (1 << bit for bit in range(7))
# A concept id, its bit mask and its names. Each applies to its descendants, so the general ones come first.
_MODES = (
    ("HP:0000006", _AD, "autosomaldominant ad"),
    ("HP:0000007", _AR, "autosomalrecessive ar"),
    ("HP:0032113", _AD | _AR, "semidominant"),
    ("HP:0001417", _XLD | _XLR, "xlinked xl"),
    ("HP:0001423", _XLD, "xlinkeddominant xld xd"),
    ("HP:0001419", _XLR, "xlinkedrecessive xlr xr"),
    ("HP:0001450", _Y_LINKED, "ylinked yl"),
    ("HP:0001427", _MITOCHONDRIAL, "mitochondrial mt"),
    ("HP:0001426", _NON_MENDELIAN, "nonmendelian multifactorial"),
    ("", _AD | _XLD, "dominant"),
    ("", _AR | _XLR, "recessive"),
)
# One bit per age class, from antenatal to late adult.
_ONSETS = (
    ("HP:0030674", 0b000000001, "antenatal prenatal fetal"),
    ("HP:0003577", 0b000000010, "congenital birth"),
    ("HP:0003623", 0b000000100, "neonatal"),
    ("HP:0410280", 0b000111000, "pediatric paediatric"),
    ("HP:0003593", 0b000001000, "infantile infancy"),
    ("HP:0011463", 0b000010000, "childhood"),
    ("HP:0003621", 0b000100000, "juvenile"),
    ("HP:0003581", 0b111000000, "adult adulthood"),
    ("HP:0011462", 0b001000000, "youngadult"),
    ("HP:0003596", 0b010000000, "middleage"),
    ("HP:0003584", 0b100000000, "late"),
)
# The age in years at which each class from neonatal to late adult starts, as HPO defines them.
_CLASS_START_AGES = (1e-6, 28.5 / 365, 1, 5, 16, 40, 60)
_YEARS_PER_UNIT = {"": 1, "y": 1, "m": 1 / 12, "w": 7 / 365, "d": 1 / 365}
_AGE_COMMA = re.compile(r"(?i)(\d\s*y[a-z]*),\s*(?=\d+\s*m)")  # "2 years, 6 months" is one age.
_AGE_PART = re.compile(r"(\d+(?:\.\d+)?)\s*(?:(y)(?:ears?|rs?)?|(m)(?:onths?|os?)?|(w)(?:eeks?|ks?)?|(d)(?:ays?)?)?\s*")
# Onsets up to this many age classes apart are compatible.
_ONSET_TOLERANCE = 2
_FEMALE, _MALE = 1, 2
_SEXES = {"female": _FEMALE, "f": _FEMALE, "woman": _FEMALE, "male": _MALE, "m": _MALE, "man": _MALE}
_UNKNOWN_VALUES = {"", "na", "nan", "none", "u", "unknown", "unknownsex", "other", "othersex"}


class Attributes(NamedTuple):
    """Bit masks of queries or profiles, which are 0 where the value is unknown."""

    sex: Array
    onset: Array
    inheritance: Array


class ClinicalTerms:
    """The inheritance and onset concepts of an ontology. An ontology other than HPO has none."""

    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self.is_clinical = self._mark_subtrees([(_INHERITANCE_ROOT, 1, ""), (_ONSET_ROOT, 1, "")]) > 0
        self._masks = {"onset": self._mark_subtrees(_ONSETS), "inheritance": self._mark_subtrees(_MODES)}
        self.is_usable = (self._masks["onset"] | self._masks["inheritance"]) > 0

    def read_attributes(
        self, concepts: CsrMatrix, details: Mapping[str, Sequence[str]]
    ) -> tuple[Attributes, list[str]]:
        """Combine each row's clinical `concepts` with its texts in `details`. Also return the invalid texts."""
        masks, invalid = {}, []
        for key in DETAIL_KEYS:
            masks[key] = np.zeros(concepts.row_count, dtype=np.int16)
            if key in self._masks:
                np.bitwise_or.at(masks[key], concepts.row_indices, self._masks[key][concepts.indices])
            if cells := details.get(key):
                values = {cell: self._parse_cell(key, cell) for cell in dict.fromkeys(cells)}
                invalid += [f"{key} {cell!r}" for cell, value in values.items() if value is None]
                masks[key] |= np.array([values[cell] or 0 for cell in cells], dtype=np.int16)
        return Attributes(**masks), invalid

    def _parse_cell(self, key: str, cell: str) -> int | None:
        values = [self._parse_value(key, text.strip()) for text in re.split("[|;,]", _AGE_COMMA.sub(r"\1 ", cell))]
        if None in values:
            return None
        if key == "onset":  # The disease starts with the earliest onset.
            return min(filter(None, values), key=lambda mask: mask & -mask, default=0)
        return int(np.bitwise_or.reduce(np.array(values)))

    def _parse_value(self, key: str, text: str) -> int | None:
        if (word := normalize_identifier(text).removesuffix(key)) in _UNKNOWN_VALUES or word == "unknown":
            return 0
        if key == "sex":
            return _SEXES.get(word)
        if mask := next((m for _, m, names in (_ONSETS if key == "onset" else _MODES) if word in names.split()), 0):
            return mask
        if key == "onset" and (years := _parse_age(text)) is not None:
            return 2 << int(np.searchsorted(_CLASS_START_AGES, years, side="right"))
        index = self._ontology.resolver.resolve(text).concept_index
        return None if index is None else int(self._masks[key][index]) or None

    def _mark_subtrees(self, entries: Sequence[tuple[str, int, str]]) -> Array:
        masks = np.zeros(len(self._ontology), dtype=np.int16)
        for name, mask, _ in entries:
            if name in self._ontology.numbers:
                masks[self._ontology.taxonomy.get_descendants(self._ontology.numbers[name])] = mask
        return masks


def _parse_age(text: str) -> float | None:
    """Return the years of an ISO 8601 duration, of a number of years, or of a text such as "3 months"."""
    text = text.lower().removeprefix("p")
    parts = list(_AGE_PART.finditer(text))
    if not parts or sum(len(part[0]) for part in parts) < len(text):
        return None
    return sum(float(part[1]) * _YEARS_PER_UNIT["".join(filter(None, part.groups()[1:]))] for part in parts)


class ClinicalEvidence:
    """Score terms for queries and profiles, given as index arrays that broadcast against each other."""

    def __init__(self, queries: Attributes, profiles: Attributes, parameters: RankingParameters) -> None:
        self._queries, self._profiles, self._parameters = queries, profiles, parameters
        # An inheritance that mostly affects males is what makes the patient's sex informative.
        self._affects_males = (profiles.inheritance > 0) & (profiles.inheritance & ~(_XLR | _Y_LINKED) == 0)
        self._nearby_onsets = queries.onset.copy()
        for _ in range(_ONSET_TOLERANCE):
            self._nearby_onsets |= self._nearby_onsets << 1 | self._nearby_onsets >> 1
        for key, known in (("sex", "inheritance"), ("onset", "onset"), ("inheritance", "inheritance")):
            if getattr(queries, key).any() and not getattr(profiles, known).any():
                emit_warning(f"The query's {key} is not used, because the annotations give no entity's {known}.")
        if queries.onset.any() and profiles.onset.any() and not parameters.onset_penalty:
            emit_warning("The age of onset is not used in the score. The reason flags hits whose onset is far from it.")

    def find_sex_conflicts(self, queries: Array, profiles: Array) -> Array:
        is_conflict: Array = (self._queries.sex[queries] == _FEMALE) & self._affects_males[profiles]
        return is_conflict

    def find_onset_conflicts(self, queries: Array, profiles: Array) -> Array:
        return _are_disjoint(self._nearby_onsets[queries], self._profiles.onset[profiles])

    def score(self, queries: Array, profiles: Array) -> Array:
        """Return the sum of the terms, which is -inf for a profile with only other modes of inheritance."""
        is_filtered = _are_disjoint(self._queries.inheritance[queries], self._profiles.inheritance[profiles])
        penalties = self._parameters.sex_penalty * self.find_sex_conflicts(queries, profiles)
        penalties = penalties + self._parameters.onset_penalty * self.find_onset_conflicts(queries, profiles)
        return np.where(is_filtered, -np.inf, -penalties)


def _are_disjoint(first: Array, second: Array) -> Array:
    is_disjoint: Array = (first > 0) & (second > 0) & (first & second == 0)
    return is_disjoint
