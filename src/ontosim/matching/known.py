"""Mappings that the user has already accepted or rejected."""

from collections import abc
from collections.abc import Iterable
from typing import NamedTuple

from ontosim._core.validation import check_collection
from ontosim.errors import InputError, OptionError, emit_warning, format_truncated_list
from ontosim.formats.source import TableInput
from ontosim.matching.alignment import Alignment
from ontosim.matching.entities import Pair
from ontosim.ontology.document import Kind
from ontosim.ontology.mappings import (
    CURATED,
    EQUIVALENCES,
    NEEDS_REVIEW,
    UNSPECIFIED,
    UNSURE,
    Mapping,
    apply_review,
    invert_mappings,
)
from ontosim.ontology.model import Ontology

type KnownRows = Alignment | Iterable[Mapping | tuple[str, str]] | None
type KnownInput = TableInput | KnownRows


class KnownMappings(NamedTuple):
    rows: dict[tuple[Pair, str], Mapping]
    """By (pair, predicate). The last decision for a key wins."""
    accepted: list[Pair]
    """The equivalences."""
    rejected: list[Pair]
    """Pairs that are not equivalent: rejected as equivalences, or accepted with another predicate."""


def resolve_known_mappings(known: KnownRows, source: Ontology, target: Ontology) -> KnownMappings:
    """Resolve names to entity indices. A mapping from the target to the source is inverted."""
    items = known.mappings if isinstance(known, Alignment) else () if known is None else known
    check_collection("known", items)
    mappings = [apply_review(_to_mapping(item)) for item in items]
    if unsure_count := sum(mapping.predicate == UNSURE for mapping in mappings):
        emit_warning(f"Known mappings marked ? count as neither accepted nor rejected ({unsure_count:,} of them).")
        mappings = [mapping for mapping in mappings if mapping.predicate != UNSURE]
    if not mappings:
        return KnownMappings({}, [], [])

    def find_pair(*names: str) -> list[int | None]:
        return [
            side.resolver.resolve(name, ~Kind(0)).concept_index
            for side, name in zip((source, target), names, strict=True)
        ]

    is_reversed = [None in find_pair(*m.pair) and None not in find_pair(m.object, m.subject) for m in mappings]
    rows, unknown_mappings = {}, []
    for mapping in invert_mappings(mappings, is_reversed):
        (a, b), predicate = find_pair(*mapping.pair), mapping.predicate
        if a is None or b is None:
            unknown_mappings.append(" = ".join(mapping.pair))
            continue
        rows[(a, b), EQUIVALENCES[0] if predicate in EQUIVALENCES else predicate] = mapping._replace(
            subject=source.iri(a),
            object=target.iri(b),
            confidence=1.0 if mapping.confidence is None else mapping.confidence,
            reason=mapping.reason or f"given as {'rejected' if mapping.is_negated else 'accepted'}",
            extra={name: cell for name, cell in mapping.extra.items() if name != NEEDS_REVIEW},
            justification=CURATED if mapping.justification == UNSPECIFIED else mapping.justification,
        )
    if unknown_mappings:
        examples = format_truncated_list(unknown_mappings, max_count=3)
        problem = f"refer to entities not found in {source.source} or {target.source}: {examples}."
        if not rows:
            raise InputError(f"All known mappings {problem} Pass mappings between these two ontologies.")
        emit_warning(f"Skipped {len(unknown_mappings):,} known mappings that {problem}")
    accepted = {pair for (pair, _), row in rows.items() if row.is_equivalence}
    rejected = {pair for (pair, _), row in rows.items() if row.is_negated == (row.predicate in EQUIVALENCES)}
    return KnownMappings(rows, sorted(accepted), sorted(rejected - accepted))


def explain_displacements(
    displaced: abc.Mapping[Pair, Mapping], accepted: list[Pair], source: Ontology, target: Ontology
) -> list[Mapping]:
    """Return the mappings that lost to accepted ones, each with the winner in its reason, and warn about them."""
    by_source, by_target = ({pair[side]: pair for pair in accepted} for side in (0, 1))

    def format_pair(a: int, b: int) -> str:
        return f'"{source.labels[a]}" = "{target.labels[b]}"'

    if examples := format_truncated_list([format_pair(*pair) for pair in displaced], max_count=3):
        emit_warning(f"Accepted mappings displaced {len(displaced):,} others, which are listed as removed: {examples}.")
    winners = (by_source.get(a) or by_target[b] for a, b in displaced)
    return [
        row._replace(reason=f"displaced by the accepted mapping {format_pair(*winner)}; {row.reason}")
        for row, winner in zip(displaced.values(), winners, strict=True)
    ]


def _to_mapping(item: Mapping | tuple[str, str]) -> Mapping:
    if isinstance(item, Mapping):
        return item
    if not isinstance(item, tuple | list) or len(item) != 2:
        raise OptionError(f"known must be a path, an Alignment or (source, target) pairs, got {item!r}.")
    return Mapping(str(item[0]), str(item[1]), justification=CURATED)
