"""Read the lists of an enrichment analysis: the entities of each condition, or of the background."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ontosim.errors import InputError, OptionError
from ontosim.formats.annotations.gmt import is_gmt
from ontosim.formats.cells import MISSING_VALUES, format_value, parse_number
from ontosim.formats.columns import ColumnSpec, select_columns, warn_unused_rows
from ontosim.formats.frames import is_frame
from ontosim.formats.inputs.enrichment import CONDITION_COLUMNS, unify_condition_names
from ontosim.formats.inputs.entities import LIST_COLUMN_NAMES, make_entity_parser
from ontosim.formats.inputs.p_values import find_p_value_columns, parse_p_values
from ontosim.formats.overrides import IGNORE_ROLE
from ontosim.formats.source import Source, decode_text, read_source
from ontosim.formats.table_rows import is_binary_table
from ontosim.formats.tables import RawTable, read_table
from ontosim.ontology.annotations import Annotations

_CONDITION_COLUMNS = (*CONDITION_COLUMNS, "group", "list", "set", "module", "direction", "regulation", "change")
# No filter for significance leaves a p-value above this.
_MAX_FILTERED_P_VALUE = 0.25


def read_entity_lists(lists: Any, annotations: Annotations, *, is_background: bool = False) -> dict[str, list[str]]:
    """Return the unresolved names of each condition. A single unnamed list has the condition "".

    `lists` is a file or data frame, a list of names, a list of paths, or a mapping from conditions to any of those.
    """
    if (
        isinstance(lists, Source | os.PathLike)
        or is_frame(lists)
        or (isinstance(lists, str) and lists not in annotations)
    ):
        return _read_file(lists if isinstance(lists, Source) else read_source(lists), annotations, is_background)
    if not isinstance(lists, Iterable):
        raise OptionError(f"Expected a list of entities, a mapping of such lists, or a file, got {lists!r:.60}.")
    if isinstance(lists, Mapping) and not isinstance(lists, Annotations):
        named_items = [(str(name), item) for name, item in lists.items()]
    else:
        items = [lists] if isinstance(lists, str) else list(lists)
        if not items or not all(isinstance(item, Source | os.PathLike) for item in items):
            return {"": _drop_missing(map(format_value, items))}
        files = [item if isinstance(item, Source) else read_source(item) for item in items]
        named_items = [(file.name.removesuffix(".gz").rsplit(".", 1)[0], file) for file in files]
    pairs = [
        (f"{name}: {inner}" if inner else name, names)
        for name, item in named_items
        for inner, names in read_entity_lists(item, annotations, is_background=is_background).items()
    ]
    # Files in different directories may have the same name.
    counts = Counter(name for name, _ in pairs)
    return {f"{name} {i + 1}" if counts[name] > 1 else name: names for i, (name, names) in enumerate(pairs)}


def _read_file(file: Source, annotations: Annotations, is_background: bool) -> dict[str, list[str]]:
    content, lists = bytes(file.read_content()), dict[str, list[str]]()
    if not is_binary_table(content) and is_gmt(file.name, text := decode_text(content, file.name)):
        for name, *cells in (line.split("\t") for line in text.splitlines() if line.strip()):
            lists.setdefault(name.strip(), []).extend(_drop_missing(cells[1:]))
        return lists
    parse_entity = make_entity_parser(annotations)
    table = read_table(Source(file.name, content), lambda cell: parse_entity(cell) is not None)
    first_row = table.get_row(0)
    if len(table.line_numbers) == 1 and any(parse_entity(cell) is not None for cell in first_row):
        return {"": _drop_missing(first_row)}
    spec = ColumnSpec(LIST_COLUMN_NAMES, parse_entity)
    if _has_list_per_column(table, annotations):
        if any(parse_entity(cell) is not None for cell in first_row):  # A list that is wrapped over several lines.
            return {"": _drop_missing(cell for column in table.columns for cell in column)}
        for index, (name, *cells) in enumerate(table.columns):
            lists.setdefault(name or f"column {index + 1}", []).extend(_drop_missing(cells))
        return lists
    specs = {"entity": spec, "condition": ColumnSpec(_CONDITION_COLUMNS, is_optional=not _has_label_column(table))}
    selected = select_columns(table, specs)
    if selected.header and not is_background:
        _check_filtered(selected.body, selected.header, table.find_explicit_columns(()).get(IGNORE_ROLE, ()))
    names = selected.get_cells("entity")
    conditions = selected.get_cells("condition") if "condition" in selected.positions else [""] * len(names)
    conditions = unify_condition_names(conditions)
    is_empty = np.array([name.casefold() in MISSING_VALUES for name in names])
    warn_unused_rows(selected.body, is_empty, "name no entity")
    for row in np.flatnonzero(~is_empty).tolist():
        lists.setdefault(conditions[row] or ("(blank)" if any(conditions) else ""), []).append(names[row])
    return lists


def _drop_missing(cells: Iterable[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if cell.casefold() not in MISSING_VALUES]


def _has_list_per_column(table: RawTable, annotations: Annotations) -> bool:
    """Return whether every column lists entities, and no two are the ids and the symbols of the same ones."""
    if len(table.columns) < 2 or table.find_explicit_columns(["entity", "condition"]):
        return False
    parse_entity, columns = make_entity_parser(annotations), [cells[1:] for cells in table.columns]
    parsed = [list(map(parse_entity, cells)) for cells in columns]
    for cells, indices in zip(columns, parsed, strict=True):
        if 2 * (len(indices) - indices.count(None)) <= len(_drop_missing(cells)):
            return False
    aliased_count = sum(
        a is not None and a == b and x != y for a, b, x, y in zip(*parsed[:2], *columns[:2], strict=True)
    )
    return 2 * aliased_count < len(parsed[0]) - parsed[0].count(None)


def _has_label_column(table: RawTable) -> bool:
    """Return whether one of exactly two columns repeats a few texts, which then name the conditions."""
    labels = (set(cells[1:]) for cells in table.columns)
    return len(table.columns) == 2 and any(
        1 < len(values) <= len(table.line_numbers) / 3 and all(parse_number(value) is None for value in values)
        for values in labels
    )


def _check_filtered(body: RawTable, header: list[str], ignored: Iterable[int]) -> None:
    """Reject a whole table of differential expression: testing all its rows would find nothing of interest."""
    for index in set(find_p_value_columns(body, header)).difference(ignored):
        p_values = parse_p_values(body, body.columns[index], header[index])
        for row in np.flatnonzero(p_values > _MAX_FILTERED_P_VALUE).tolist():
            raise InputError(
                f"{header[index]!r} is {body.columns[index][row]} on {body.format_location(row)}, so the table is not "
                "filtered. List only the significant rows, and pass the whole table as --background. To use every "
                f"row, pass --column {IGNORE_ROLE}={header[index]}."
            )
