"""Read training labels for concepts: scores, booleans or classes."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ontosim._core.arrays import Array, lookup_indices
from ontosim._core.validation import check_choice
from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.formats.cells import format_value, parse_number
from ontosim.formats.columns import ColumnSpec, select_columns
from ontosim.formats.lists import CONCEPT_COLUMN_NAMES, make_concept_parser, read_concept_table, resolve_rows
from ontosim.formats.source import TableInput, read_source
from ontosim.formats.tables import RawTable
from ontosim.ontology.identifiers import normalize_text
from ontosim.ontology.model import Ontology

LABEL_KINDS = ("scores", "classes")

_VALUE_COLUMN_NAMES = ("value", "score", "class", "category", "group", "target")
# Fewer markers than for numbers, because "none" and "-" can be class names.
_MISSING_CLASS_VALUES = {"", "na", "n/a", "#n/a", "nan", "null", "<na>"}
_BINARY_VALUE_SETS = ({0, 1}, {-1, 1})


class Labels(NamedTuple):
    """Sorted unique concepts. Each value is a score, or an index into `classes` if that is not empty."""

    concepts: Array
    values: Array
    classes: list[Any]
    source: str


def read_labels(path: TableInput, ontology: Ontology, kind: str | None = None) -> Labels:
    specs = {
        "concept": ColumnSpec(CONCEPT_COLUMN_NAMES, make_concept_parser(ontology)),
        "value": ColumnSpec(_VALUE_COLUMN_NAMES),
    }
    raw_table = read_concept_table(read_source(path), ontology)
    # Unless the values are named, a yes/no column may hold them.
    has_named_values = raw_table.find_header({"value": _VALUE_COLUMN_NAMES})
    selected = select_columns(raw_table, specs, status="drop" if has_named_values else "none")
    concepts, _ = resolve_rows(selected.get_cells("concept"), ontology, selected.body)
    resolved_rows = np.flatnonzero(concepts >= 0)
    cells = [selected.get_cells("value")[row] for row in resolved_rows.tolist()]
    table = RawTable(selected.body.name, [cells], selected.body.line_numbers[resolved_rows])
    return _build_labels(np.asarray(concepts[resolved_rows]), table, ontology, kind)


def convert_label_mapping(mapping: Mapping[Any, Any], ontology: Ontology, kind: str | None = None) -> Labels:
    """Convert a mapping from concepts to labels. Boolean and numeric classes keep their type."""
    items = list(mapping.items())
    values = [value.item() if isinstance(value, np.generic) else value for _, value in items]
    cells = [str(value) if isinstance(value, float) else format_value(value) for value in values]
    concepts = np.asarray(ontology.indices([name for name, _ in items]))
    labels = _build_labels(concepts, RawTable("the labels", [cells], np.arange(len(cells)) + 1), ontology, kind)
    numbers = {cell: value for cell, value in zip(cells, values, strict=True) if isinstance(value, int | float)}
    return labels._replace(classes=[numbers.get(name, name) for name in labels.classes])


def _build_labels(concepts: Array, table: RawTable, ontology: Ontology, kind: str | None) -> Labels:
    if kind is not None:
        check_choice("kind", kind, LABEL_KINDS)
    cells = table.columns[0]
    values, classes = (
        (_parse_scores(table), []) if (kind or _infer_label_kind(table)) == "scores" else _parse_classes(table)
    )
    if missing := [str(line) for line in table.line_numbers[np.isnan(values)]]:
        emit_warning(f"Rows of {table.name} with no value are not used: line {format_truncated_list(missing)}.")
    first_rows: dict[int, int] = {}
    for row in np.flatnonzero(~np.isnan(values)).tolist():
        first = first_rows.setdefault(int(concepts[row]), row)
        if values[first] != values[row]:
            raise InputError(
                f"{ontology.names[concepts[row]]} is {cells[first]!r} on line {table.line_numbers[first]} and "
                f"{cells[row]!r} on {table.format_location(row)}. Keep one value for each concept."
            )
    if duplicate_count := len(cells) - len(missing) - len(first_rows):
        emit_warning(f"{duplicate_count:,} of {len(cells):,} rows in {table.name} repeat a concept and its value.")
    rows = [first_rows[concept] for concept in sorted(first_rows)]
    return Labels(concepts[rows], values[rows].astype(int if classes else float), classes, table.name)


def _infer_label_kind(table: RawTable) -> str:
    cells = table.columns[0]
    numbers = list(map(parse_number, cells))
    present_numbers = [number for number in numbers if number is not None and number == number]
    if None not in numbers:
        return "classes" if set(present_numbers) in _BINARY_VALUE_SETS else "scores"
    if len(present_numbers) >= numbers.count(None):
        row = numbers.index(None)
        raise InputError(
            f"{cells[row]!r} on {table.format_location(row)} is not a number, as most values are. "
            "Correct it, or set --kind to classes."
        )
    return "classes"


def _parse_scores(table: RawTable) -> Array:
    scores = table.parse_numbers(0)
    for row in np.flatnonzero(np.abs(scores) > 1e100).tolist():
        raise InputError(f"{table.columns[0][row]!r} on {table.format_location(row)} is too large. Rescale the scores.")
    return scores


def _parse_classes(table: RawTable) -> tuple[Array, list[str]]:
    """Return the class index of each cell (NaN if missing) and the class names.

    Values that differ only in case or in number format, or as "y" and "yes" do, are one class, named by the most
    frequent spelling.
    """
    cells = table.columns[0]
    counts = Counter(cells)
    numbers = {cell: parse_number(cell) for cell in sorted(set(cells))}
    are_numbers = None not in numbers.values()
    are_answers = set(map(str.casefold, counts)) - _MISSING_CLASS_VALUES <= {"yes", "y", "no", "n"}
    class_indices: dict[object, int] = {}
    codes, classes = {}, list[str]()
    for cell, number in numbers.items():
        if cell.casefold() in _MISSING_CLASS_VALUES or (are_numbers and number != number):
            codes[cell] = -1
            continue
        key = number if are_numbers else normalize_text(cell)[: 1 if are_answers else None]
        codes[cell] = class_indices.setdefault(key, len(class_indices))
        if codes[cell] == len(classes):
            classes.append(cell)
        else:
            emit_warning(f"{cell!r} and {classes[codes[cell]]!r} in {table.name} are treated as one class.")
            classes[codes[cell]] = max(classes[codes[cell]], cell, key=counts.__getitem__)
    cell_codes = lookup_indices(codes, cells)
    return np.where(cell_codes < 0, np.nan, cell_codes), classes
