"""Read mappings from the rows of SSSOM, or of a plain table of pairs."""

import math
import re
from collections.abc import Callable, Collection, Mapping as AbstractMapping
from typing import Any, NamedTuple

import numpy as np

from ontosim.errors import InputError
from ontosim.formats.cells import MISSING_VALUES, NamePredicate, match_id, parse_number, parse_present_number
from ontosim.formats.columns import ColumnSpec, check_no_overflow, select_columns, warn_unused_rows
from ontosim.formats.mappings.rows import PREDICATE_BY_SYMBOL, parse_predicate
from ontosim.formats.overrides import IGNORE_ROLE
from ontosim.formats.status import (
    NEGATED_ROLE,
    STATUS_ROLE,
    is_flag_column,
    is_negative_name,
    is_status_name,
    parse_flag,
)
from ontosim.formats.tables import RawTable
from ontosim.ontology.identifiers import is_iri, normalize_identifier
from ontosim.ontology.mappings import CLOSE, EXACT, LITERAL, NEEDS_REVIEW, RELATED, UNSPECIFIED, UNSURE, Mapping

_SIDE_COLUMN_STEMS = {
    "subject": ("subject", "source", "src", "from", "left", "entity1", "src_entity", "id1", "concept1", "old"),
    "object": ("object", "target", "tgt", "to", "right", "entity2", "tgt_entity", "id2", "concept2", "new"),
}
_COLUMN_NAMES = {
    **{
        side: [stem + suffix for suffix in ("_id", "_iri", "_uri", "_code", "", "_label", "_name") for stem in stems]
        for side, stems in _SIDE_COLUMN_STEMS.items()
    },
    "predicate": [
        "predicate_id",
        "predicate",
        "relation",
        "relationship",
        "mapping_type",
        "relation_type",
        "equivalence",
    ],
    "modifier": ["predicate_modifier"],
    "justification": ["mapping_justification"],
    "confidence": ["confidence", "measure", "score"],
    "reason": ["comment", "reason"],
}
_ROLE_ALIASES = {"source": "subject", "target": "object", "relation": "predicate"}
_DECISION_ROLES = ("decision", STATUS_ROLE, NEGATED_ROLE)
_UNSURE_DECISIONS = frozenset({"?", "unsure", "maybe", "unknown", "undecided", "pending", "todo", "needs review"})
_COMMON_PREDICATES = (*PREDICATE_BY_SYMBOL.values(), CLOSE, RELATED)
_match_agreement = re.compile(r"[-+]?(1(\.0*)?|0(\.\d*)?|\.\d+)").fullmatch
_match_name_column = re.compile(r".*(label|name|title|term)\d*").fullmatch
_match_id_column = re.compile(r".*(id|code|iri|uri|curie)\d*").fullmatch


class _Layout(NamedTuple):
    body: RawTable
    header: list[str]
    positions: dict[str, int]


def parse_mapping_rows(table: RawTable, is_entity: NamePredicate, metadata: AbstractMapping[str, Any]) -> list[Mapping]:
    """Parse the rows of `table`, with the SSSOM header `metadata`. Subjects and objects are left unresolved."""
    body, header, positions = layout = _detect_layout(table, is_entity, metadata)
    decisions = _parse_decisions(layout)
    cells = {
        role: body.columns[positions[role]] if role in positions else [""] * len(decisions) for role in _COLUMN_NAMES
    }
    extra = {name: body.columns[i] for i, name in enumerate(_name_columns(header)) if i not in positions.values()}
    _validate_cells(
        body, cells["predicate"], parse_predicate, "a relation. Write =, <, > or a CURIE like skos:exactMatch"
    )
    _validate_cells(body, cells["modifier"], lambda text: text.lower() == "not", "a modifier. Write Not, or nothing")
    _validate_cells(body, cells["confidence"], _is_confidence, "a confidence. Write a number from 0 to 1")
    _validate_cells(body, extra.get("reviewer_agreement", []), _match_agreement, "a reviewer_agreement from -1 to 1")
    mappings, is_unused = [], np.zeros(len(decisions), dtype=bool)
    for row, (subject, object_, predicate, modifier, justification, confidence, reason) in enumerate(
        zip(*cells.values(), strict=True)
    ):
        fields = {name: column[row] for name, column in extra.items() if column[row]}
        has_sides = all(
            name or (fields.get(f"{side}_type", metadata.get(f"{side}_type")) == LITERAL and f"{side}_label" in fields)
            for side, name in (("subject", subject), ("object", object_))
        )
        is_unused[row] = not (has_sides and decisions[row])
        if not is_unused[row]:
            predicate = UNSURE if decisions[row] == "unsure" else parse_predicate(predicate) or EXACT
            is_negated = bool(modifier) or decisions[row] == "reject"
            details = parse_present_number(confidence), reason, is_negated, fields, justification or UNSPECIFIED
            mappings.append(Mapping(subject, object_, predicate, *details))
    warn_unused_rows(body, is_unused, "lack a concept" if all(decisions) else "lack a concept or a decision")
    return mappings


def _detect_layout(table: RawTable, is_entity: NamePredicate, metadata: AbstractMapping[str, Any]) -> _Layout:
    """Assign the roles by the user's overrides, then by column name, and then by content."""
    header, positions = table.get_row(0), table.find_header(_COLUMN_NAMES) or {}
    keys = list(map(normalize_identifier, header))
    explicit = table.find_explicit_columns([*_ROLE_ALIASES, *_DECISION_ROLES])
    id_columns = [
        i
        for i, key in enumerate(keys)
        if _match_id_column(key)
        and i not in positions.values()
        and not is_entity(header[i])
        and not match_id(header[i])
    ]
    if len(id_columns) == 2 and not positions.keys() & _SIDE_COLUMN_STEMS.keys():
        positions |= dict(zip(_SIDE_COLUMN_STEMS, id_columns, strict=True))
    positions |= {
        _ROLE_ALIASES.get(role, role): indices[0] for role, indices in explicit.items() if role != IGNORE_ROLE
    }
    if positions.keys() >= _SIDE_COLUMN_STEMS.keys():
        layout = _Layout(table.without_header(), header, positions)
        check_no_overflow(
            layout.body,
            header,
            [i for i in range(len(header)) if i not in positions.values() and not all(layout.body.columns[i])],
        )
        for side in _SIDE_COLUMN_STEMS:
            if header[positions[side]] == f"{side}_label" and f"{side}_type" in (*header, *metadata):
                del positions[side]  # The label is the text of a literal, and not the name of an entity.
    else:
        layout = _select_by_content(table, is_entity, positions)
    for index, column in enumerate(layout.body.columns):
        if index not in layout.positions.values() and index not in explicit.get(IGNORE_ROLE, ()):
            cells = [cell for cell in column if cell.casefold() not in MISSING_VALUES]
            if role := _infer_role(layout, index, cells):
                layout.positions[f"decision {index}" if role == "decision" else role] = index
    if "justification" not in layout.positions:  # SSSOM has its own columns for a rejection.
        _check_no_rejections(layout, explicit.get(IGNORE_ROLE, ()))
    return layout


def _check_no_rejections(layout: _Layout, ignored: Collection[int]) -> None:
    """Raise `InputError` for a cell such as "wrong" in a column, such as a comment, that is not read as a decision."""
    handled = {*ignored, *(index for role, index in layout.positions.items() if role != "reason")}
    for index, (name, cells) in enumerate(zip(layout.header, layout.body.columns, strict=True)):
        if index in handled or name in ("", NEEDS_REVIEW) or _match_name_column(normalize_identifier(name)):
            continue
        for cell in (cell for cell in dict.fromkeys(cells) if len(cell) > 3 and parse_flag(cell) is False):
            raise InputError(
                f"{cell!r} in {name!r} on {layout.body.format_location(cells.index(cell))} may reject its row. "
                f"Pass --column decision={name!r} if it does, or {IGNORE_ROLE}={name!r}."
            )


def _select_by_content(table: RawTable, is_entity: NamePredicate, named: dict[str, int]) -> _Layout:
    def parse_cell(cell: str) -> str | None:
        is_name = is_entity(cell) or match_id(cell) or is_iri(cell)
        return cell if is_name and not cell.startswith(("skos:", "semapv:")) else None

    selected = select_columns(
        table, {side: ColumnSpec(_COLUMN_NAMES[side], parse_cell) for side in _SIDE_COLUMN_STEMS}, passes_through=True
    )
    name_columns = [
        column
        for column in selected.body.columns
        if any(map(is_entity, column))
        or not all(
            parse_number(cell) is not None or _is_decision(cell) or parse_predicate(cell) in _COMMON_PREDICATES
            for cell in column
        )
    ]
    remedy = "Name two columns 'source' and 'target', or pass --column source=NAME --column target=NAME."
    for cells in map(selected.get_cells, _SIDE_COLUMN_STEMS):
        if all((_is_confidence(cell) or _is_decision(cell)) and not is_entity(cell) for cell in cells):
            raise InputError(f"{table.name} lacks a column of concepts. {remedy}")
        if len(name_columns) > 2 and not any(map(parse_cell, cells)):
            raise InputError(f"{len(name_columns)} columns of {table.name} could hold the pair. {remedy}")
    positions = (named if selected.header else {}) | selected.positions
    return _Layout(selected.body, selected.header or [""] * len(table.columns), positions)


def _infer_role(layout: _Layout, index: int, cells: list[str]) -> str | None:
    """Infer by majority, so that one invalid cell is reported instead of hiding the column."""
    name, is_sssom = layout.header[index], "justification" in layout.positions

    def is_majority(condition: Callable[[str], object]) -> bool:
        return 2 * sum(map(bool, map(condition, cells))) >= len(cells) > 0

    if is_status_name(name) and (not is_sssom or any(map(_is_decision, cells))):
        is_relation = is_majority(lambda cell: cell != "?" and parse_predicate(cell) in _COMMON_PREDICATES)
        return "predicate" if is_relation and "predicate" not in layout.positions else "decision" if cells else None
    if name == NEEDS_REVIEW or (index == 0 and not name and all(map(str.isdigit, cells))):  # The latter: row numbers.
        return None
    if is_majority(_is_decision) and not set(cells) <= PREDICATE_BY_SYMBOL.keys():
        if normalize_identifier(name) in ("", "label", "review") or all(len(cell) > 5 for cell in cells):
            return "decision"
        if not is_sssom and is_flag_column(cells, accepts_digits=True):
            raise InputError(
                f"In {layout.body.name}, {name!r} has yes/no values, which may reject rows. Pass --column "
                f"decision={name} if no rejects a row, {NEGATED_ROLE}={name} if yes does, or {IGNORE_ROLE}={name}."
            )
    if is_sssom:
        return None
    if not name and is_majority(parse_number):
        return None if "confidence" in layout.positions else "confidence"
    is_predicate = is_majority(lambda cell: parse_predicate(cell) in _COMMON_PREDICATES)
    return "predicate" if is_predicate and "predicate" not in layout.positions else None


def _parse_decisions(layout: _Layout) -> list[str]:
    """Return "accept", "reject", "unsure" or "" for each row. With several decision columns, any rejection stands."""
    body, column_decisions = layout.body, [["accept"] * len(layout.body.line_numbers)]
    for role, index in layout.positions.items():
        if role.startswith(_DECISION_ROLES):
            cells, name = body.columns[index], layout.header[index]
            remedy = f"Write accept, reject or ?, or pass --column {IGNORE_ROLE}={name or index + 1}"
            _validate_cells(
                body,
                cells,
                lambda cell: cell.casefold() in MISSING_VALUES or _is_decision(cell),
                f"a decision. {remedy}",
            )
            is_negative = role == NEGATED_ROLE or (role != STATUS_ROLE and is_negative_name(name))
            column_decisions.append([_parse_decision(cell, is_negative) for cell in cells])
    return [min(row, key=("reject", "unsure", "", "accept").index) for row in zip(*column_decisions, strict=True)]


def _parse_decision(cell: str, is_negative: bool) -> str:
    if cell.casefold() in _UNSURE_DECISIONS:
        return "unsure"
    if (flag := parse_flag(cell, is_negative)) is None:
        return "accept" if is_negative else ""
    return "accept" if flag else "reject"


def _name_columns(header: list[str]) -> list[str]:
    """Return a unique name for each column."""
    names = [name.lower().replace(" ", "_") if name.lower().endswith("label") else name for name in header]
    return [name if name and name not in names[:i] else f"{name or 'column'}_{i + 1}" for i, name in enumerate(names)]


def _is_decision(text: str) -> bool:
    return text.casefold() in _UNSURE_DECISIONS or parse_flag(text) is not None


def _is_confidence(text: str) -> bool:
    number = parse_number(text)
    return number is not None and (math.isnan(number) or 0 <= number <= 1)


def _validate_cells(body: RawTable, cells: list[str], is_valid: Callable[[str], object], expected: str) -> None:
    for cell in dict.fromkeys(cells):
        if cell and not is_valid(cell):
            raise InputError(f"{cell!r} on {body.format_location(cells.index(cell))} is not {expected}.")
