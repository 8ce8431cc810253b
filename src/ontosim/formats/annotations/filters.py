"""Row filters for annotation files: evidence, aspect, source and taxon."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.validation import split_comma_list
from ontosim.errors import OptionError, emit_warning, format_truncated_list
from ontosim.formats.annotations.evidence import CODE_BY_ECO_ID, EVIDENCE_GROUPS, GO_CODES
from ontosim.formats.annotations.releases import parse_taxon_id
from ontosim.formats.annotations.rows import AnnotationRows
from ontosim.table import CategoricalColumn

type FilterValue = str | int | Iterable[str | int] | None

_HPOA_CODES = ("PCS", "ICE")
_SOURCE_ALIASES = {"ORPHANET": "ORPHA", "MIM": "OMIM"}


class Filters(NamedTuple):
    evidence: tuple[str, ...] = ()
    exclude_evidence: tuple[str, ...] = ()
    aspect: tuple[str, ...] = ()
    source: tuple[str, ...] = ()
    taxon: tuple[str, ...] = ()

    @staticmethod
    def from_options(*options: FilterValue) -> Filters:
        filters = Filters(*(tuple(sorted(split_comma_list(option, ",;+"))) for option in options))
        for name, option, values in zip(Filters._fields, options, filters, strict=True):
            if option is not None and not values:
                raise OptionError(f"The {name} filter is empty. Provide a value, or omit the filter.")
        return filters

    def describe(self) -> list[str]:
        return [
            f"{name.replace('exclude_', 'without ')} {'+'.join(values)}"
            for name, values in self._asdict().items()
            if values
        ]


def compute_filter_mask(rows: AnnotationRows, filters: Filters, name: str) -> Array:
    """Return the mask of rows that pass `filters`. Without an aspect column, the caller filters by aspect."""
    mask = np.ones(len(rows.terms.codes), dtype=bool)
    for option, values in filters._asdict().items():
        facet = option.removeprefix("exclude_")
        if not values or (facet == "aspect" and (facet not in rows.facets or values == ("all",))):
            continue
        if facet not in rows.facets:
            raise OptionError(f"{name} ({rows.format}) has no {facet} column. Remove the {option} filter.")
        column = rows.facets[facet]
        matches = (
            _match_evidence(column, values, name) if facet == "evidence" else _match_facet(column, values, facet, name)
        )
        mask &= matches if option == facet else ~matches
    if not filters.taxon and rows.format == "gene2go" and len(taxa := rows.facets["taxon"].categories) > 1:
        emit_warning(f"{name} mixes {len(taxa):,} species, and all are used. Set taxon, such as 9606 for human.")
    return mask


def has_no_data(rows: AnnotationRows) -> Array:
    """Return the mask of rows with the evidence code ND (no data)."""
    if "evidence" not in rows.facets:
        return np.zeros(len(rows.terms.codes), dtype=bool)
    return rows.facets["evidence"].map_to_array(lambda text: CODE_BY_ECO_ID.get(text, text) == "ND")


def _match_facet(column: CategoricalColumn, values: tuple[str, ...], facet: str, name: str) -> Array:
    keys = {item: parse_taxon_id(item) if facet == "taxon" else item.upper() for item in values}
    available = {text.upper() for text in column.categories}
    keys = {item: key if key in available else _SOURCE_ALIASES.get(key, key) for item, key in keys.items()}
    if missing := [item for item, key in keys.items() if key not in available]:
        choices = format_truncated_list(sorted(column.categories))
        raise OptionError(f"No row of {name} has the {facet} {missing[0]!r}. Choose among {choices}.")
    return column.map_to_array(lambda text: text.upper() in keys.values())


def _match_evidence(column: CategoricalColumn, values: tuple[str, ...], name: str) -> Array:
    requested = set()
    for item in values:
        codes = EVIDENCE_GROUPS.get(re.sub("[- ]", "_", item.lower()), item.upper()).split()
        if codes == ["ND"]:
            continue
        if codes[0] not in (*GO_CODES, *_HPOA_CODES, *column.categories) and not codes[0].startswith("ECO:"):
            raise OptionError(
                f"Unknown evidence {item!r}. Use a code such as IDA, an ECO id, or {', '.join(EVIDENCE_GROUPS)}."
            )
        requested.update(codes)
    matches = column.map_to_array(lambda text: text in requested or CODE_BY_ECO_ID.get(text) in requested)
    if requested and not matches.any():
        choices = ", ".join(sorted(column.categories)[:30])
        raise OptionError(f"No row of {name} has the evidence {' or '.join(values)}. Choose among {choices}.")
    unmapped = sorted(text for text in {*column.categories} - requested - {*CODE_BY_ECO_ID} if text.startswith("ECO:"))
    if unmapped and not requested.isdisjoint(GO_CODES):
        emit_warning(f"ECO ids in {name} with no GO evidence code match only by id: {format_truncated_list(unmapped)}.")
    return matches
