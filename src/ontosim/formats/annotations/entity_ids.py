"""The entity of each row of a user's table, where one cell alone does not identify it."""

import re
from collections.abc import Callable, Sized
from itertools import accumulate, pairwise

from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.formats.annotations.rows import ENTITY_SUFFIXES, PERSON_COLUMN_NAMES
from ontosim.formats.columns import SelectedColumns
from ontosim.formats.overrides import IGNORE_ROLE
from ontosim.ontology.identifiers import normalize_identifier

_SEPARATOR = "/"
_GROUP_STEMS = {
    # A person's id is unique only within a family, as a last name is unique only with the first name.
    "family": ("family", "pedigree", "kindred", "fid", "first", "given"),
    # An id that occurs in two studies may be one person or two.
    "study": ("study", "cohort", "center", "centre", "hospital", "publication", "paper"),
}
GROUP_COLUMN_NAMES = {
    role: [stem + suffix for stem in stems for suffix in ENTITY_SUFFIXES] for role, stems in _GROUP_STEMS.items()
}
_PERSON_KEYS = set(map(normalize_identifier, PERSON_COLUMN_NAMES))
_PLURAL_KEYS = ("entities", "genes", "proteins", "members", "symbols", "geneids", "genesymbols")
_match_id_list = re.compile(r"[^\s,;]*( ?[,;] ?[^\s,;]*)*").fullmatch


def split_entity_lists(selected: SelectedColumns) -> SelectedColumns:
    """Return a table such as `term, genes`, whose entity cells are lists, with one row for each entity."""
    index, cells = selected.positions["entity"], selected.get_cells("entity")
    key = normalize_identifier(selected.header[index]) if selected.header else ""
    may_have_lists = key in _PLURAL_KEYS or (selected.positions["concept"] < index and key not in _PERSON_KEYS)
    if not (may_have_lists and re.search("[,;]", "".join(cells)) and all(map(_match_id_list, cells))):
        return selected
    items = [(row, name) for row, cell in enumerate(cells) for name in re.findall(r"[^\s,;]+", cell) or [""]]
    rows = [row for row, _ in items]
    columns = [[column[row] for row in rows] for column in selected.body.columns]
    columns[index] = [name for _, name in items]
    body = selected.body._replace(columns=columns, line_numbers=selected.body.line_numbers[rows])
    return selected._replace(body=body, is_affirmed=selected.is_affirmed[rows])


def read_entity_ids(selected: SelectedColumns, split_cell: Callable[[str], Sized]) -> list[str]:
    """Return the entity of each row. Several entity columns are joined."""
    columns = selected.get_columns("entity")
    key = normalize_identifier(selected.header[selected.positions["entity"]]) if selected.header else ""
    if len(columns) == 1 and key not in (*_PERSON_KEYS, "id", "name"):  # A gene's symbol can be empty, and has case.
        return columns[0]
    if is_grouped := _is_grouped(selected, split_cell):
        emit_warning(f"In {selected.body.name}, a row without an entity belongs to the entity above it.")
    fill_cells = _fill_down if is_grouped else list[str]
    ids = _join_columns(list(map(fill_cells, columns)))
    if key in _PERSON_KEYS and not key.startswith(("entity", "query")):
        ids = _unify_spellings(ids, selected.body.name)
    for role in (role for role in GROUP_COLUMN_NAMES if role in selected.positions):
        ids = _qualify_ids(ids, fill_cells(selected.get_cells(role)), role, selected)
    return ids


def _is_grouped(selected: SelectedColumns, split_cell: Callable[[str], Sized]) -> bool:
    """Return whether each entity is written only on the first of its rows, as merged cells are exported."""
    ids = selected.get_columns("entity")[-1]
    if not ids[0] or "" not in ids:
        return False
    # Otherwise a row without an entity is more likely another person, whose id is missing.
    has_repeats = any(a == b != "" for a, b in pairwise(ids))
    has_lists = any(len(split_cell(cell)) > 1 for cells in selected.get_columns("concept") for cell in set(cells))
    details = (selected.get_cells(role) for role in ("entity_label", "sex") if role in selected.positions)
    has_details = any(cell and not id_ for cells in details for id_, cell in zip(ids, cells, strict=True))
    return not (has_repeats or has_lists or has_details or len(selected.get_columns("concept")) > 1)


def _fill_down(cells: list[str]) -> list[str]:
    return list(accumulate(cells, lambda previous, cell: cell or previous, initial=""))[1:]


def _join_columns(columns: list[list[str]]) -> list[str]:
    return [_SEPARATOR.join(filter(None, cells)) if cells[-1] else "" for cells in zip(*columns, strict=True)]


def _unify_spellings(ids: list[str], table_name: str) -> list[str]:
    """Give the ids that differ only in case or spacing the spelling of the first."""
    first_by_key: dict[str, str] = {}
    unified = {id_: first_by_key.setdefault(" ".join(id_.casefold().split()), id_) for id_ in dict.fromkeys(ids)}
    if variants := [f"{id_!r} is {first!r}" for id_, first in unified.items() if id_ != first]:
        emit_warning(
            f"Entities of {table_name} that differ in case or spacing are one: {format_truncated_list(variants)}."
        )
    return [unified[id_] for id_ in ids]


def _qualify_ids(ids: list[str], groups: list[str], role: str, selected: SelectedColumns) -> list[str]:
    """Prefix `ids` with their families if one id occurs in two. For the role `study`, raise `InputError` instead."""
    group_by_id: dict[str, str] = {}
    rows = enumerate(zip(ids, groups, strict=True))
    conflicts = [row for row, (id_, group) in rows if id_ and group and group_by_id.setdefault(id_, group) != group]
    if not conflicts:
        return ids
    group_name, entity_name = (
        repr(selected.header[index]) if selected.header else index + 1
        for index in (selected.positions[role], selected.positions["entity"])
    )
    cause = f"{ids[conflicts[0]]!r} has a second value of {group_name} on {selected.body.format_location(conflicts[0])}"
    if role == "study":
        raise InputError(
            f"{cause}. Pass --column entity={group_name} --column entity={entity_name} if they are two entities, "
            f"or --column {IGNORE_ROLE}={group_name} if they are one."
        )
    emit_warning(f"{cause}, so both columns identify an entity. Pass --column {IGNORE_ROLE}={group_name} if not.")
    return _join_columns([[group or group_by_id.get(id_, "") for id_, group in zip(ids, groups, strict=True)], ids])
