"""Readers of the rankings that `discover` writes and of relevance judgements."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim.errors import InputError
from ontosim.formats.columns import ColumnSpec, select_columns
from ontosim.formats.source import TableInput, read_source
from ontosim.formats.status import parse_flag
from ontosim.formats.tables import RawTable, read_table
from ontosim.table import Table

_ID_COLUMN_NAMES = {
    "query": ("query_id", "request_id", "qid", "query", "request"),
    "service": ("service_id", "service"),
    "operation": ("operation_id", "operation", "tool", "tool_name", "endpoint"),
}
_GRADE_COLUMN_NAMES = {"binary": ("binary", "relevant"), "grade": ("grade", "relevance", "gain", "score")}
_ANSWERS = ("service", "operation")


class QueryRows(NamedTuple):
    """Columns of equal length. `answers` has the column `service`, or `operation`, or both."""

    queries: Sequence[str]
    answers: Mapping[str, Sequence[str]]
    values: Mapping[str, Sequence[float]]


def read_run(source: TableInput) -> QueryRows:
    """Read the columns of a run that evaluation needs. `discover` writes others too."""
    rows = _read_rows(source, {"score": ("score",)}, passes_through=True)
    if not rows.values:
        raise InputError("The run has no score column. Pass a table that `discover` wrote or returned.")
    return rows


def read_relevance(source: TableInput) -> QueryRows:
    """Read judgements, with the optional numeric columns `binary` and `grade`. A status column overrides both."""
    return _read_rows(source, _GRADE_COLUMN_NAMES, passes_through=False)


def _read_rows(source: TableInput, numeric_columns: Mapping[str, Sequence[str]], passes_through: bool) -> QueryRows:
    if passes_through and isinstance(source, Table) and {"query_id", "score"} <= set(source.columns):  # May be large.
        answers = {role: source[f"{role}_id"] for role in _ANSWERS if f"{role}_id" in source.columns}
        return QueryRows(source["query_id"], answers, {"score": list(map(float, source["score"]))})
    table, column_names = read_table(read_source(source)), {**_ID_COLUMN_NAMES, **numeric_columns}
    roles = table.find_header(column_names) or {}
    if "query" not in roles or not roles.keys() & _ANSWERS:
        raise InputError(
            f"Cannot identify the columns of {table.name}. Expected query_id, and service_id or operation_id."
        )
    specs = {role: ColumnSpec(column_names[role]) for role in roles}
    selected = select_columns(table, specs, status="mask", passes_through=passes_through)
    for role in roles:
        if "" in (cells := selected.get_cells(role)):
            raise InputError(f"The {role} on {selected.body.format_location(cells.index(''))} is empty. Fill it in.")
    values = {
        role: _parse_numbers(selected.body, selected.positions[role]) for role in numeric_columns if role in roles
    }
    if not selected.is_affirmed.all():
        values = {role: column * selected.is_affirmed for role, column in (values or {"binary": np.ones(1)}).items()}
    answers = {role: selected.get_cells(role) for role in _ANSWERS if role in roles}
    return QueryRows(selected.get_cells("query"), answers, {role: column.tolist() for role, column in values.items()})


def _parse_numbers(body: RawTable, column: int) -> Array:
    """Parse numbers, with 1 for yes and 0 for no."""
    cells = [cell if (flag := parse_flag(cell)) is None else str(int(flag)) for cell in body.columns[column]]
    values = body._replace(columns=[cells]).parse_numbers(0)
    if len(invalid := np.flatnonzero(~np.isfinite(values))):
        raise InputError(f"{cells[invalid[0]]!r} on {body.format_location(invalid[0])} is not a number. Correct it.")
    return values
