"""The GMT reader. Each line has a set name, a description and the members."""

import re
from collections.abc import Callable

import numpy as np

from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.formats.annotations.rows import AnnotationRows, make_line_locator, unquote_cell
from ontosim.formats.cells import SAMPLE_ROW_COUNT, match_id
from ontosim.formats.msigdb import make_set_name_parser, match_set_name
from ontosim.ontology.model import Ontology
from ontosim.table import CategoricalColumn

_EMBEDDED_ID = re.compile(r"[A-Za-z]+:\d+")


def is_gmt(name: str, head: str) -> bool:
    """Detect GMT: unlike a table, it has no header, unique first cells and rows of different lengths."""
    if ".gmt" in name.lower():
        return True
    rows = list(_split_lines(head).values())[:SAMPLE_ROW_COUNT]
    widths = set(map(len, rows))
    return (
        len(widths) > 1
        and min(widths) > 2
        and len({row[0] for row in rows}) == len(rows)
        and all(
            _EMBEDDED_ID.search(row[0]) or match_set_name(row[0]) or all(map(match_id, row[2:-1] or row[2:]))
            for row in rows
        )
    )


def read_gmt(name: str, text: str, ontology: Ontology) -> AnnotationRows:
    """Read sets that are either concepts with their genes or entities with their concepts."""
    rows = _split_lines(text)
    if empty := [row[0] for row in rows.values() if len(row) < 3]:
        if len(empty) == len(rows):
            raise InputError(f"No line of {name} has a tab-separated name, description and members.")
        emit_warning(f"{len(empty):,} of {len(rows):,} sets in {name} have no members: {format_truncated_list(empty)}.")
    members_by_line = {line: [cell for cell in row[2:] if cell] for line, row in rows.items()}
    members = CategoricalColumn.from_cells([cell for cells in members_by_line.values() for cell in cells])
    sizes = list(map(len, members_by_line.values()))
    set_indices = np.repeat(np.arange(len(rows)), sizes)
    locate_row = make_line_locator(np.repeat(list(rows), sizes))
    sample = members.categories[:SAMPLE_ROW_COUNT]
    if 2 * sum(bool(match_id(cell)) and cell in ontology for cell in sample) >= len(sample):
        names = CategoricalColumn.from_cells([row[0] for row in rows.values()])
        entities = names.take(set_indices)
        return AnnotationRows("GMT", entities, members, locate_row, declared_entities=names.categories)
    parse_set_name = make_set_name_parser(ontology)
    terms = CategoricalColumn.from_cells([_find_set_term(row, ontology, parse_set_name) for row in rows.values()])
    return AnnotationRows("GMT", members, terms.take(set_indices), locate_row)


def _split_lines(text: str) -> dict[int, list[str]]:
    return {
        line_number: list(map(unquote_cell, line.rstrip().split("\t")))
        for line_number, line in enumerate(text.splitlines(), 1)
        if line.strip() and not line.startswith("#")
    }


def _find_set_term(row: list[str], ontology: Ontology, parse_set_name: Callable[[str], str | None]) -> str:
    """Return an id from the name or description, or else the concept that the name denotes."""
    ids = _EMBEDDED_ID.findall(" ".join(row[:2]))
    if known := next((name for name in ids if name in ontology), None) or parse_set_name(row[0]):
        return known
    return label if (label := row[0].replace("_", " ")) in ontology else next(iter(ids), row[0])
