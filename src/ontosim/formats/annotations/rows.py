"""The common output of the annotation readers: one row per entity and term."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim.table import CategoricalColumn

ENTITY_SUFFIXES = ("_id", "", "_no", "_number", "_code", "_accession", "_symbol", "_name")
_PERSON_STEMS = ("entity", "query", "patient", "case", "proband", "individual", "participant", "subject", "sample")
PERSON_COLUMN_NAMES = [stem + suffix for stem in _PERSON_STEMS for suffix in ENTITY_SUFFIXES]
PERSON_COLUMN_NAMES += ["mrn", "last_name", "surname"]


class AnnotationRows(NamedTuple):
    format: str
    entities: CategoricalColumn
    terms: CategoricalColumn
    locate_row: Callable[[int], str]
    version: str = ""
    labels: CategoricalColumn | None = None
    is_negated: Array | None = None
    frequencies: CategoricalColumn | None = None
    facets: Mapping[str, CategoricalColumn] = {}
    """The columns for the `evidence`, `aspect`, `source` and `taxon` filters."""
    declared_entities: Sequence[str] = ()
    """Entities that are retained even if they have no concept, such as a user's patients."""
    details: Mapping[str, CategoricalColumn] = {}
    """Columns that describe the entity. See `Annotations.details`."""
    diseases: CategoricalColumn | None = None
    """The disease through which a gene has the term."""
    includes_ancestors: bool = False

    def get_negations(self) -> Array:
        return np.zeros(len(self.terms.codes), dtype=bool) if self.is_negated is None else self.is_negated


def make_line_locator(lines: Array) -> Callable[[int], str]:
    return lambda row: f"line {lines[row]}"


def has_not_qualifier(qualifier: str) -> bool:
    """Return whether `qualifier` includes NOT. GO separates qualifiers with `|`, and NCBI with spaces."""
    return "NOT" in qualifier or "NOT" in qualifier.upper().replace("|", " ").replace("_", " ").split()


def unquote_cell(cell: str) -> str:
    """Strip whitespace, and the quotes that R and spreadsheets add."""
    cell = cell.strip()
    return cell[1:-1].replace('""', '"').strip() if cell[:1] == cell[-1:] == '"' else cell
