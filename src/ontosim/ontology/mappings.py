"""The mapping and mapping set records."""

from collections import abc
from types import MappingProxyType
from typing import Any, NamedTuple

from ontosim.errors import OptionError, emit_warning, format_truncated_list

EXACT = "skos:exactMatch"
CLOSE = "skos:closeMatch"
BROAD = "skos:broadMatch"  # The object is the broader one.
NARROW = "skos:narrowMatch"
RELATED = "skos:relatedMatch"
UNSURE = "skos:mappingRelation"  # An unspecified relation: `?` in the Alignment format.
EQUIVALENCES = (EXACT, "owl:equivalentClass", "owl:equivalentProperty", "owl:sameAs")

# Values of the column mapping_justification.
COMPUTED = "semapv:CompositeMatching"
CURATED = "semapv:ManualMappingCuration"
UNSPECIFIED = "semapv:UnspecifiedMatching"

NO_TERM = "https://w3id.org/sssom/NoTermFound"

NEEDS_REVIEW = "needs_review"  # An extension column: "true" or "false".
LITERAL = "rdfs literal"  # The subject_type or object_type of a side that is a text, held in its label.

_SYMMETRIC_PREDICATES = (
    *(*EQUIVALENCES, CLOSE, RELATED, UNSURE, "skos:related", "owl:disjointWith", "owl:differentFrom", "owl:inverseOf"),
    *("oboInOwl:hasDbXref", "rdfs:seeAlso", "semapv:crossSpeciesExactMatch", "semapv:crossSpeciesCloseMatch"),
    "semapv:isomorphicMatch",
)
_INVERSE_PREDICATES = {
    BROAD: NARROW,
    "skos:broader": "skos:narrower",
    "rdfs:subClassOf": "sssom:superClassOf",
    "semapv:crossSpeciesBroadMatch": "semapv:crossSpeciesNarrowMatch",
    **dict(zip(_SYMMETRIC_PREDICATES, _SYMMETRIC_PREDICATES, strict=True)),
}
_INVERSE_PREDICATES |= {second: first for first, second in _INVERSE_PREDICATES.items()}
_OTHER_SIDE = {"subject": "object", "object": "subject"}
_EMPTY: abc.Mapping[str, Any] = MappingProxyType({})


class Mapping(NamedTuple):
    """The subject and the object are IRIs, and the predicate is a CURIE."""

    subject: str
    object: str
    predicate: str = EXACT
    confidence: float | None = None
    reason: str = ""
    is_negated: bool = False
    extra: abc.Mapping[str, str] = _EMPTY
    """The other SSSOM columns, by name."""
    justification: str = COMPUTED

    @property
    def pair(self) -> tuple[str, str]:
        return self.subject, self.object

    @property
    def is_equivalence(self) -> bool:
        """Whether the mapping asserts equivalence."""
        return self.predicate in EQUIVALENCES and not self.is_negated

    @property
    def is_invertible(self) -> bool:
        """Whether the predicate is symmetric or has a known inverse."""
        return self.predicate in _INVERSE_PREDICATES and "alignment_relation" not in self.extra

    def inverse(self) -> Mapping:
        """Return the equivalent mapping with subject and object swapped, or raise `OptionError` if there is none."""
        if not self.is_invertible:
            raise OptionError(f"The predicate {self.predicate} has no known inverse.")
        predicate = _INVERSE_PREDICATES[self.predicate]
        return self._replace(
            subject=self.object, object=self.subject, predicate=predicate, extra=swap_sides(self.extra)
        )


class MappingSet(NamedTuple):
    mappings: abc.Sequence[Mapping]
    metadata: abc.Mapping[str, Any] = _EMPTY
    """The fields of an SSSOM header, such as `license` and `curie_map`."""


def invert_mappings(mappings: abc.Sequence[Mapping], mask: abc.Sequence[bool]) -> list[Mapping]:
    """Invert the mappings selected by `mask`, and skip with a warning those whose predicate has no known inverse."""
    rows = list(zip(mappings, mask, strict=True))
    if skipped := [m.extra.get("alignment_relation", m.predicate) for m, flag in rows if flag and not m.is_invertible]:
        predicates = format_truncated_list(sorted(set(skipped)))
        emit_warning(f"Skipped {len(skipped):,} reversed mappings whose predicate has no known inverse: {predicates}.")
    return [m.inverse() if flag else m for m, flag in rows if not flag or m.is_invertible]


def apply_review(mapping: Mapping) -> Mapping:
    """Return what a mapping asserts after SSSOM's `reviewer_agreement`: below 0 is a rejection, and 0 is unsure."""
    agreement = mapping.extra.get("reviewer_agreement", "")
    if not agreement or float(agreement) > 0:
        return mapping
    if float(agreement) == 0 or mapping.is_negated:
        return mapping._replace(predicate=UNSURE, is_negated=False)
    return mapping._replace(is_negated=True, extra={**mapping.extra, "reviewer_agreement": agreement.lstrip("-")})


def swap_sides(fields: abc.Mapping[str, Any]) -> dict[str, Any]:
    """Exchange the SSSOM fields of the subject and the object."""
    parts = ((*name.partition("_"), value) for name, value in fields.items())
    swapped = {_OTHER_SIDE.get(side, side) + separator + rest: value for side, separator, rest, value in parts}
    if cardinality := swapped.get("mapping_cardinality"):
        swapped["mapping_cardinality"] = ":".join(reversed(str(cardinality).split(":")))
    return swapped
