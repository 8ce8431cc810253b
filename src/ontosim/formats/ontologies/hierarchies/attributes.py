"""The columns of a hierarchy table that describe a concept: labels, synonyms, definitions, xrefs and obsolescence."""

from collections.abc import Iterable

from ontosim.errors import InputError
from ontosim.formats.cells import MISSING_VALUES
from ontosim.formats.ontologies.hierarchies.table import HierarchyTable
from ontosim.formats.status import parse_flag
from ontosim.ontology.identifiers import normalize_text

_FIELDS_BY_ROLE = {"synonym": "EXACT", "xref": "xref", "alt_id": "alt_id", "replaced_by": "replaced_by"}
_OBSOLETE_WORDS = ("obsolete", "deprecated", "retired", "deleted", "archived", "withdrawn", "superseded", "disabled")


def add_labels(table: HierarchyTable, parents: list[str] | None = None) -> None:
    """Add each row's label. Further labels of an id are synonyms, unless other `parents` suggest that ids collide."""
    labels, languages = table.use_cells("label") or [], table.use_cells("language") or [""] * len(table.ids)
    first_rows: dict[tuple[str, str], int] = {}
    for row in (row for row, label in enumerate(labels) if label):
        id_, label = table.ids[row], labels[row]
        first = first_rows.setdefault((id_, languages[row]), row)
        if parents and parents[first] != parents[row] and normalize_text(labels[first]) != normalize_text(label):
            raise InputError(
                f"{id_!r} is {labels[first]!r} on line {table.body.line_numbers[first]} and {label!r} on "
                f"{table.body.format_location(row)}, with another parent. Give each concept its own id."
            )
        if first == row or label != labels[first]:
            table.texts.append(("label" if first == row else "EXACT", languages[row].lower(), id_, label))


def add_descriptions(table: HierarchyTable) -> None:
    _add_texts(table, "definition", ([cell] for cell in table.use_cells("definition") or ()))
    for role, field in _FIELDS_BY_ROLE.items():
        for index, cells in zip(table.roles.get(role, ()), table.use_columns(role), strict=True):
            # A synonym may contain a comma, so commas separate only if nothing else does and the name is plural.
            has_commas = role != "synonym" or table.header[index].lower().endswith("s")
            separator = next((s for s in "|\n;" if any(s in cell for cell in cells)), "," if has_commas else "|")
            _add_texts(table, field, (cell.split(separator) for cell in cells))


def find_inactive_rows(table: HierarchyTable) -> list[bool]:
    """Return whether the status column withdraws each row. A column of other statuses, such as "draft", is unused."""
    cells = table.body.columns[table.roles["status"][0]] if "status" in table.roles else [""] * len(table.ids)
    flags = {cell: False if cell.casefold() in _OBSOLETE_WORDS else parse_flag(cell) for cell in set(cells)}
    if any(flag is not None for flag in flags.values()):
        table.use_cells("status")
    return [flags[cell] is False for cell in cells]


def find_obsolete_concepts(table: HierarchyTable, is_edge_list: bool) -> list[str]:
    """A concept is obsolete if it is marked so, or if all its rows are inactive and they are more than edges."""
    obsolete = []
    for row, cell in enumerate(table.use_cells("obsolete") or ()):
        key = cell.casefold()
        if (flag := key in _OBSOLETE_WORDS or (key not in MISSING_VALUES and parse_flag(cell))) is None:
            location = table.body.format_location(row)
            raise InputError(f"{cell!r} on {location} does not state whether it is obsolete. Write true or false.")
        if flag:
            obsolete.append(table.ids[row])
    if not is_edge_list:
        active = {id_ for id_, is_inactive in zip(table.ids, find_inactive_rows(table), strict=True) if not is_inactive}
        obsolete += [id_ for id_ in table.ids if id_ not in active]
    return list(dict.fromkeys(obsolete))


def _add_texts(table: HierarchyTable, field: str, rows: Iterable[list[str]]) -> None:
    for id_, texts in zip(table.ids, rows, strict=False):
        present = (text for text in map(str.strip, texts) if text.casefold() not in MISSING_VALUES)
        table.texts += [(field, "", id_, text) for text in present]
