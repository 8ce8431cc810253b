"""Convert tables of yes/no answers, with a column for each concept or for each entity, to one row per answer."""

import numpy as np

from ontosim.errors import InputError
from ontosim.formats.cells import MISSING_VALUES, NamePredicate, match_number
from ontosim.formats.overrides import IGNORE_ROLE
from ontosim.formats.status import is_status_name, parse_flag
from ontosim.formats.tables import RawTable

_UNANSWERED = MISSING_VALUES | {
    *("?", "unknown", "unk", "u", "nd", "n.d.", "n.a.", "nr", "nk"),
    *("not assessed", "not examined", "not tested", "not reported", "not known"),
}
_DASHES = ("-", "\u2013", "\u2212")


def unpivot_concept_columns(table: RawTable, is_known_name: NamePredicate) -> RawTable:
    """Unpivot the answer columns that are named by concepts. Other tables are returned unchanged."""
    indices = [
        index
        for index, column in enumerate(table.columns)
        if index and not is_status_name(column[0]) and is_known_name(column[0]) and _has_answers(column[1:])
    ]
    # Empty columns alone are the padding of a table without a header, whose first row has the most concepts.
    if not any(any(table.columns[index][1:]) for index in indices):
        return table
    ignored = table.find_explicit_columns(()).get(IGNORE_ROLE, ())
    indices = [index for index in indices if index not in ignored]
    names = [table.columns[index][0] for index in indices for _ in table.line_numbers[1:]]
    other_columns = [column for index, column in enumerate(table.columns) if index not in indices]
    columns = [[column[0], *column[1:] * len(indices)] for column in other_columns]
    return _build_long_table(table, indices, columns, names) if indices else table


def unpivot_entity_columns(table: RawTable, is_known_name: NamePredicate) -> RawTable:
    """Unpivot a table with a concept on each row and two or more answer columns. Others are returned unchanged."""
    first_index = next((i for i in (1, 2) if i + 1 < len(table.columns) and _has_answers(table.columns[i][1:])), 0)
    indices = list(range(first_index, len(table.columns)))
    if not first_index or is_known_name(table.columns[0][0]):
        return table
    for name, *cells in (table.columns[index] for index in indices):
        if not name or is_status_name(name) or is_known_name(name) or not (any(cells) and _has_answers(cells)):
            return table
    names = max((column[1:] for column in table.columns[:first_index]), key=lambda c: sum(map(is_known_name, c)))
    if 2 * sum(map(is_known_name, names)) <= len(names):
        return table
    # A row such as "Sex" has no answers. It is reported as an unknown concept.
    columns = [
        [column[0], *(cell if is_known_name(name) else "yes" for name, cell in zip(names, column[1:], strict=True))]
        for column in table.columns
    ]
    entities = ["entity", *(table.columns[index][0] for index in indices for _ in names)]
    return _build_long_table(table._replace(columns=columns), indices, [entities], names * len(indices))


def _is_answer(cell: str) -> bool:
    return parse_flag(cell) is not None or cell in _DASHES or cell.casefold() in _UNANSWERED


def _has_answers(cells: list[str]) -> bool:
    """Return whether most non-empty cells are answers. Other numbers than 0 and 1 make it a column of measurements."""
    other_values = {cell for cell in set(cells) if not _is_answer(cell)}
    if any(map(match_number, other_values)) and not {"+", *_DASHES, "yes", "no"}.intersection(map(str.lower, cells)):
        return False
    return not other_values or 2 * sum(cell in other_values for cell in cells) < sum(map(bool, cells))


def _build_long_table(table: RawTable, indices: list[int], columns: list[list[str]], names: list[str]) -> RawTable:
    """Append the concept and status of each cell of the answer columns `indices` to `columns`."""
    flag_by_cell = {cell: parse_flag(cell) for index in indices for cell in set(table.columns[index][1:])}
    if "+" in flag_by_cell:
        flag_by_cell |= dict.fromkeys(_DASHES, False)
    for cell in sorted(cell for cell in flag_by_cell if not _is_answer(cell)):
        column = next(table.columns[index] for index in indices if cell in table.columns[index][1:])
        raise InputError(
            f"{cell!r} in {column[0]!r} on {table.format_location(column.index(cell, 1))} does not state whether the "
            "concept is present. Write yes, no, or ? if it is unknown."
        )
    # An unanswered cell becomes a row without a concept, which keeps its entity.
    flags = [flag_by_cell[cell] for index in indices for cell in table.columns[index][1:]]
    concepts = ["concept_id", *("" if flag is None else name for name, flag in zip(names, flags, strict=True))]
    statuses = ["finding_status", *("excluded" if flag is False else "present" for flag in flags)]
    lines = np.append(table.line_numbers[0], np.tile(table.line_numbers[1:], len(indices)))
    return RawTable(table.name, [*columns, concepts, statuses], lines, has_header=True)
