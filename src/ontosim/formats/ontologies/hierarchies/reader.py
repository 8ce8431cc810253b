"""Read a hierarchy table into a Document: detect its layout, and account for every column."""

import re

import numpy as np

from ontosim.errors import InputError, collect_warnings, emit_warning, emit_warnings, format_truncated_list
from ontosim.formats.columns import check_no_flags, check_no_overflow, warn_unused_columns
from ontosim.formats.exports import identify_export
from ontosim.formats.ontologies.edges import build_document
from ontosim.formats.ontologies.hierarchies.attributes import add_descriptions, find_obsolete_concepts
from ontosim.formats.ontologies.hierarchies.codes import read_codes, read_unnamed_codes
from ontosim.formats.ontologies.hierarchies.parents import assign_child_column, read_parents
from ontosim.formats.ontologies.hierarchies.paths import (
    has_arrow,
    read_depths,
    read_levels,
    read_path_column,
    read_unnamed_paths,
)
from ontosim.formats.ontologies.hierarchies.roles import Level, assign_named_roles, find_levels, infer_parent_roles
from ontosim.formats.ontologies.hierarchies.table import HierarchyTable
from ontosim.formats.overrides import check_overrides_applied, has_overrides
from ontosim.formats.source import Source
from ontosim.formats.tables import RawTable, read_table
from ontosim.ontology.document import Document, Kind
from ontosim.ontology.identifiers import compress_iri

# Yes/no columns that describe a node's position or use, and cannot withdraw it.
_search_structural_name = re.compile("(?i)leaf|child|root|top|terminal|selectable|abstract|visible|billable").search


def read_hierarchy_table(file: Source) -> Document:
    table = HierarchyTable(_read_raw_table(file))
    if not len(table.body.line_numbers) and table.roles:
        raise InputError("It has a header and no rows. Check that it is the right file.")
    has_parents = _assign_parent_roles(table)
    if not has_parents and not _read_implied_parents(table):
        has_parents = _infer_parent_roles(table) or _assign_category_column(table)
        if not has_parents and not read_unnamed_codes(table):
            if has_overrides("id", "child", "parent", "path", "level", "code"):
                check_overrides_applied()
            raise InputError(_describe_unknown_layout(table))
    if has_parents:
        read_parents(table)
    obsolete = find_obsolete_concepts(table, is_edge_list=has_parents and "label" not in table.roles)
    add_descriptions(table)
    _check_unused_columns(table)
    document = build_document(table.edges, "table", table.ids + table.other_concepts, checks_direction=has_parents)
    document.declared[Kind.OBSOLETE] += map(compress_iri, obsolete)
    for field, language, id_, text in dict.fromkeys(table.texts):
        document.texts[field, language].add(compress_iri(id_), text)
    if table.skipped_expression_count:
        document.skipped["SubClassOf"] = table.skipped_expression_count
    return document


def _read_raw_table(file: Source) -> RawTable:
    """The commas of a path belong to its labels, unless a header shows that they are delimiters."""
    with collect_warnings() as warnings:
        table = read_table(file, has_arrow)
    header = RawTable(table.name, [[name] for name in re.split("[,;]", table.columns[0][0])], np.ones(1))
    if len(table.columns) == 1 < len(header.columns) and assign_named_roles(header):
        return read_table(file)
    emit_warnings(warnings)
    return table


def _assign_parent_roles(table: HierarchyTable) -> bool:
    """Return whether the rows name their parents or children."""
    roles = table.roles
    if "level" in roles or (has_overrides("path", "code") and not has_overrides("parent")):
        return False
    if roles.keys() & {"parent", "children", "part_of"}:
        return assign_child_column(table)
    levels = find_levels(table.raw, roles)
    if "path" not in roles and len(levels) == 2 and _are_edges(table, *levels):
        roles |= {"parent": [levels[0].label], "child": [levels[1].label]}
    return "parent" in roles


def _are_edges(table: HierarchyTable, upper: Level, lower: Level) -> bool:
    """Two levels are a list of edges if a subcategory is also a category."""
    parents, children = table.body.columns[upper.label], table.body.columns[lower.label]
    if (
        upper.id is not None
        or lower.id is not None
        or "" in parents + children
        or table.roles.keys() & {"child", "label"}
    ):
        return False
    return not set(parents).isdisjoint(
        child for parent, child in zip(parents, children, strict=True) if child != parent
    )


def _read_implied_parents(table: HierarchyTable) -> bool:
    if "path" in table.roles:
        return read_path_column(table)
    if not has_overrides("code") and (levels := find_levels(table.raw, table.roles)):
        return read_levels(table, levels)
    return (bool(table.roles) and read_codes(table)) or read_depths(table) or read_unnamed_paths(table)


def _infer_parent_roles(table: HierarchyTable) -> bool:
    if not (inferred := infer_parent_roles(table.raw)):
        return False
    roles, has_header = inferred
    if has_header:
        assigned = {*roles["child"], *roles["parent"]}
        named = {role: columns for role, columns in table.roles.items() if assigned.isdisjoint(columns)}
        table.roles = named | {role: columns for role, columns in roles.items() if role != "label" or not named}
        _warn_inferred_roles(table)
    else:
        table.roles = roles
        table.read_first_row_as_data()
    return True


def _assign_category_column(table: HierarchyTable) -> bool:
    """Read a table such as `skill, category` as two levels."""
    indices = [i for i in table.list_unassigned_columns() if table.header[i].casefold() in ("category", "group")]
    if len(indices) != 1 or "parent" in table.roles:
        return False
    table.roles["parent"] = indices
    if not assign_child_column(table):
        del table.roles["parent"]
        return False
    _warn_inferred_roles(table)
    return True


def _warn_inferred_roles(table: HierarchyTable) -> None:
    child, parent = (table.header[table.roles[role][0]] for role in ("child", "parent"))
    emit_warning(f"In {table.raw.name}, {child!r} is read as the child and {parent!r} as the parent.")


def _check_unused_columns(table: HierarchyTable) -> None:
    body, header = table.body, table.header
    unused = [index for index, cells in enumerate(body.columns) if index not in table.used_columns and any(cells)]
    if not header[0] and table.raw.is_row_number_column(0):
        unused = list(filter(None, unused))
    check_no_overflow(body, header, unused)
    if not identify_export(header):
        check_no_flags(body, header, [index for index in unused if not _search_structural_name(header[index])])
    warn_unused_columns(body.name, header, unused)


def _describe_unknown_layout(table: HierarchyTable) -> str:
    if len(table.header) == 1 or not table.roles:
        cause = "Its format is unknown: it is not OBO, OWL, RDF or OBO Graphs, or a table with child and parent columns"
    else:
        cause = f"It has no column for the {'child' if 'parent' in table.roles else 'parent'}"
    columns = format_truncated_list([f"{name!r:.30}" for name in table.header], max_count=12)
    return (
        f"{cause}. Its first row has {columns}. Name the columns with --column child=NAME --column parent=NAME, "
        "or with path=NAME, code=NAME, or level=NAME for each level."
    )
