"""The columns and predicates that the mapping formats share."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from ontosim.ontology.identifiers import BUILT_IN_PREFIXES, PrefixMap, is_iri, normalize_identifier
from ontosim.ontology.mappings import BROAD, CLOSE, EXACT, NARROW, RELATED, UNSURE, Mapping

PREDICATE_BY_SYMBOL = {"=": EXACT, "<": BROAD, ">": NARROW, "?": UNSURE, "%": "owl:disjointWith"}

_LOGIC_SYMBOLS = str.maketrans("≡⊑⊒⊏⊐", "=<><>")
_LEADING_COLUMNS = (
    *("subject_id", "subject_label", "predicate_id", "predicate_modifier", "object_id", "object_label"),
    *("mapping_justification", "confidence", "comment"),
)
# Besides words, the class names of the Alignment API, which MELT accepts in place of symbols.
_PREDICATE_WORDS = {
    **dict.fromkeys(
        ("equivalent", "equivalence", "equal", "same", "sameas", "equivalentclass", "equivrelation"), EXACT
    ),
    **dict.fromkeys(("broader", "wider", "subclassof", "subsumedrelation"), BROAD),
    **dict.fromkeys(("narrower", "superclassof", "subsumerelation"), NARROW),
    **dict.fromkeys(("disjoint", "disjointwith", "incompatrelation"), PREDICATE_BY_SYMBOL["%"]),
    **{
        normalize_identifier(word): predicate
        for predicate in (EXACT, CLOSE, BROAD, NARROW, RELATED)
        for word in (predicate, predicate[5:], predicate[5:-5])
    },
}


def build_mapping_columns(mappings: Sequence[Mapping], format_id: Callable[[str], str]) -> dict[str, list[Any]]:
    """Return the standard SSSOM columns in order, then the extra columns in order of appearance."""
    extra = dict.fromkeys(name for mapping in mappings for name in mapping.extra)
    columns: dict[str, list[Any]] = {
        name: [m.extra.get(name, "") for m in mappings] if name in extra else [""] * len(mappings)
        for name in (*_LEADING_COLUMNS, *extra)
    }
    columns |= {
        "subject_id": [m.subject and format_id(m.subject) for m in mappings],
        "predicate_id": [format_id(m.predicate) if is_iri(m.predicate) else m.predicate for m in mappings],
        "predicate_modifier": ["Not" if m.is_negated else "" for m in mappings],
        "object_id": [m.object and format_id(m.object) for m in mappings],
        "mapping_justification": [m.justification for m in mappings],
        "confidence": [m.confidence for m in mappings],
        "comment": [m.reason for m in mappings],
    }
    if not any(columns["predicate_modifier"]):
        del columns["predicate_modifier"]
    return columns


@cache
def parse_predicate(text: str) -> str | None:
    """Return the predicate for a symbol, word, CURIE or IRI, or None if it is not recognized."""
    if is_iri(text):
        return PrefixMap(BUILT_IN_PREFIXES).compress_if_declared(text) or text
    text = text.removeprefix("fr.inrialpes.exmo.align.impl.rel.").translate(_LOGIC_SYMBOLS)
    return (
        PREDICATE_BY_SYMBOL.get(text)
        or _PREDICATE_WORDS.get(normalize_identifier(text))
        or (text if ":" in text else None)
    )
