"""Read a table that assigns each item to a cluster or class."""

from ontosim.errors import InputError, emit_warning
from ontosim.formats.cells import match_id, match_number
from ontosim.formats.columns import ColumnSpec, select_columns
from ontosim.formats.lists import CONCEPT_COLUMN_NAMES
from ontosim.formats.source import TableInput, read_source
from ontosim.formats.tables import RawTable, read_table

_CLASS_COLUMN_NAMES = ("cluster", "class", "gold", "category", "group", "value")


def read_partition(path: TableInput) -> dict[str, str]:
    """Return the cluster name of each item name, both unresolved."""
    item_column_names = [name for name in (*CONCEPT_COLUMN_NAMES, "item") if name not in _CLASS_COLUMN_NAMES]
    specs = {"concept": ColumnSpec(item_column_names), "cluster": ColumnSpec(_CLASS_COLUMN_NAMES)}
    table = read_table(read_source(path))
    if len(table.columns) == 2 and not table.find_header({role: spec.column_names for role, spec in specs.items()}):
        body = table.without_header() if table.has_header or _has_unknown_header(table) else table
        items, clusters = body.columns
    else:
        selected = select_columns(table, specs, status="none")
        body, items, clusters = selected.body, selected.get_cells("concept"), selected.get_cells("cluster")
    partition: dict[str, str] = {}
    for row, (item, cluster) in enumerate(zip(items, clusters, strict=True)):
        if item and cluster and partition.setdefault(item, cluster) != cluster:
            raise InputError(
                f"{item!r} is in {cluster!r} on {body.format_location(row)}, and in {partition[item]!r} before. "
                "Give each concept one cluster."
            )
    if blank_count := sum(not (item and cluster) for item, cluster in zip(items, clusters, strict=True)):
        emit_warning(f"{blank_count:,} of {len(items):,} rows in {body.name} have an empty cell, and are not used.")
    return partition


def _has_unknown_header(table: RawTable) -> bool:
    """Return whether the first row has text above a column of ids or numbers, and warn if so."""
    for first_cell, *cells in table.columns:
        is_different = any(all(map(match, cells)) and not match(first_cell) for match in (match_id, match_number))
        if cells and is_different and table.columns[1].count(table.columns[1][0]) == 1:
            emit_warning(f"The row on {table.format_location(0)} is treated as a header and skipped.")
            return True
    return False
