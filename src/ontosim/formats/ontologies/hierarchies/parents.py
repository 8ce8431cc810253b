"""Hierarchies in which each row names its parents, or its children."""

import re

import numpy as np

from ontosim._core.arrays import Array
from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.formats.columns import check_no_overflow, warn_unused_rows
from ontosim.formats.ontologies.hierarchies.attributes import add_labels, find_inactive_rows
from ontosim.formats.ontologies.hierarchies.references import ReferenceResolver
from ontosim.formats.ontologies.hierarchies.table import HierarchyTable
from ontosim.formats.status import NEGATED_ROLE, is_status_name, parse_status_column
from ontosim.ontology.identifiers import IS_A, PART_OF, normalize_identifier

_search_key_name = re.compile("(?:id|code|key|uri|iri|slug|notation)$").search


def assign_child_column(table: HierarchyTable) -> bool:
    """Without a column of ids, concepts are identified by the column that parents refer to, or else by their label."""
    roles = table.roles
    if "child" not in roles:
        others = [index for index in table.list_unassigned_columns() if table.header[index]]
        parents = {cell.removesuffix(".0") for index in roles.get("parent", ()) for cell in table.body.columns[index]}
        referenced = [index for index in others if (parents - {""}).intersection(table.body.columns[index])]
        if len(referenced) == 1 or ("label" not in roles and len(others) == 1):
            roles["child"] = referenced or others
        elif source := next(
            (role for role in ("label", "parent" if "children" in roles else "") if role in roles), None
        ):
            roles["child"] = roles.pop(source)  # In `parent, children`, each row describes the parent.
    return "child" in roles


def read_parents(table: HierarchyTable) -> None:
    check_no_overflow(table.body, table.header, range(len(table.header)))
    table.read_ids()
    labels, parent_labels = table.use_cells("label"), table.use_cells("parent_label")
    parent_columns, relations = _translate_keys(table, table.use_columns("parent")), table.use_cells("relation")
    columns = [(IS_A, column) for column in parent_columns] + [(PART_OF, cells) for cells in table.use_columns(PART_OF)]
    resolver = ReferenceResolver(table, labels, accepts_root_numbers=bool(labels) and not parent_labels)
    is_withdrawn = _find_withdrawn_rows(table)
    rows, has_parent = np.flatnonzero(~is_withdrawn).tolist(), is_withdrawn.tolist()
    for default_relation, cells in columns:
        edges_by_cell: dict[str, list[tuple[str, str]]] = {}
        for row in rows:
            if (edges := edges_by_cell.get(cell := cells[row])) is None:
                edges = edges_by_cell[cell] = resolver.resolve_cell(cell, row, default_relation)
            for relation, parent in edges:
                has_parent[row] = True
                table.edges.append(
                    (table.ids[row], parent, relations[row] if relations and relation == IS_A else relation)
                )
            if parent_labels and parent_labels[row] and len(edges) == 1 and edges[0][1] in resolver.unmatched:
                table.texts.append(("label", "", edges[0][1], parent_labels[row]))
    _report_unmatched(
        table,
        resolver,
        is_expected=bool(parent_labels) or (len(resolver.unmatched) == 1 and all(has_parent) and not labels),
    )
    table.other_concepts += resolver.unmatched if relations else ()  # Only is_a implies that its target is a concept.
    for cells in table.use_columns("children"):
        for row in rows:
            children = [
                child for name in cells[row].split(";") for _, child in resolver.resolve_cell(name.strip(), row, IS_A)
            ]
            table.edges += [(child, table.ids[row], IS_A) for child in children]
    add_labels(table, parent_columns[0] if parent_columns else None)


def _translate_keys(table: HierarchyTable, columns: list[list[str]]) -> list[list[str]]:
    """Replace parents by ids if they refer to another column, as in `id, code, parent_code`."""
    if not columns:
        return columns
    values, parent_name = set(columns[0]) - {""}, normalize_identifier(table.header[table.roles["parent"][0]])
    for index, name in enumerate(map(normalize_identifier, table.header)):
        keys = table.body.columns[index]
        if index in table.used_columns or not _search_key_name(name) or len(set(keys)) != len(set(table.ids)):
            continue
        # Keys and ids may both be small integers, in which case the column name decides.
        if (count := len(values.intersection(keys))) and count + parent_name.endswith(name) > len(
            values.intersection(table.ids)
        ):
            table.used_columns.add(index)
            id_by_key = {key: id_ for key, id_ in zip(keys, table.ids, strict=True) if key}
            table.texts += [("alt_id", "", id_, key) for key, id_ in id_by_key.items()]
            return [[id_by_key.get(cell, cell) for cell in column] for column in columns]
    return columns


def _find_withdrawn_rows(table: HierarchyTable) -> Array:
    is_withdrawn = np.array(find_inactive_rows(table))
    for index in (*table.roles.get(NEGATED_ROLE, ()), *table.list_unassigned_columns()):
        name, role = table.header[index], NEGATED_ROLE if index in table.roles.get(NEGATED_ROLE, ()) else None
        if (role or is_status_name(name)) and (mask := parse_status_column(table.body, index, name, role)) is not None:
            table.used_columns.add(index)
            is_withdrawn |= ~mask
    warn_unused_rows(table.body, is_withdrawn, "are inactive or negated")
    return is_withdrawn


def _report_unmatched(table: HierarchyTable, resolver: ReferenceResolver, is_expected: bool) -> None:
    """Parents without a row are expected if they come with labels, or are the one root of a plain list of edges."""
    body, unmatched = table.body, resolver.unmatched
    if expressions := resolver.skipped_expressions:
        table.skipped_expression_count = len(expressions)
        examples = format_truncated_list(list(map(repr, expressions)), max_count=2)
        emit_warning(f"Class expressions among the parents in {body.name} are skipped: {examples}.")
    for name, row in unmatched.items():
        if body.line_numbers[row] in table.raw.overlong_lines:
            raise InputError(
                f"The parent {name!r} on {body.format_location(row)} matches no row, and that line has more cells than "
                "the header. Quote the cells that contain the delimiter."
            )
    if is_expected:
        table.other_concepts += unmatched
    elif unmatched:
        examples = format_truncated_list(
            [f"{name!r} (line {body.line_numbers[row]})" for name, row in unmatched.items()]
        )
        emit_warning(
            f"{len(unmatched):,} parents in {body.name} match no row, and become top concepts: {examples}. "
            "Correct them, or add a row for each."
        )
