"""Columns of the large tab-separated files that databases publish, read without a Python string per cell."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.jit import kernel, kernel_helper
from ontosim._core.spans import Texts, is_equal_span
from ontosim._core.threads import map_on_threads
from ontosim.errors import InputError
from ontosim.formats.annotations.rows import unquote_cell
from ontosim.ontology.columns import encode_texts
from ontosim.table import CategoricalColumn

_TAB, _NEWLINE, _SPACE, _EXCLAMATION_MARK, _NUMBER_SIGN = b"\t\n !#"


class _Runs(NamedTuple):
    """Runs of equal consecutive cells. The arrays other than `counts` have one row of equal capacity per column."""

    counts: Array
    first_rows: Array
    cells: Texts


def scan_columns(
    name: str, text: str, column_indices: Mapping[str, int], skip_count: int
) -> tuple[dict[str, CategoricalColumn], Array]:
    """Return the requested columns and the line number of each row, without comments and blank lines."""
    data, indices = np.frombuffer(text.encode(), np.uint8), np.array(list(column_indices.values()))
    width = int(indices.max()) + 1
    capacity = min(text.count("\n") + 1, len(data) // width + 2)  # A row has at least one byte per cell.
    first_rows, starts, lengths = np.empty((3, len(indices) * capacity), np.int64)
    runs = _Runs(np.zeros(len(indices), np.int64), first_rows, Texts(data, starts, lengths))
    line_numbers, offsets = np.empty(capacity, np.int64), np.empty(width + 1, np.int64)
    row_count, short_width = _scan_lines(skip_count, indices, offsets, runs, line_numbers, steps=len(data))
    if short_width:
        raise InputError(
            f"Line {line_numbers[row_count]} of {name} has {short_width} of the {width} required tab-separated "
            "columns. If the file is truncated, download it again."
        )
    if not row_count:
        raise InputError(f"{name} has a header and no rows. Check that it is the right file.")

    def encode_column(column: int) -> CategoricalColumn:
        span = slice(column * capacity, column * capacity + runs.counts[column])
        names, codes = encode_texts(Texts(data, starts[span], lengths[span]))
        cells = CategoricalColumn(names, codes)
        if (unquoted := list(map(unquote_cell, names))) != names:
            cells = CategoricalColumn.from_cells(unquoted).take(codes)
        return cells._replace(codes=cells.codes.astype(np.int32).repeat(np.diff(first_rows[span], append=row_count)))

    columns = map_on_threads(encode_column, range(len(indices)))
    return dict(zip(column_indices, columns, strict=True)), line_numbers[:row_count]


@kernel
def _scan_lines(skip_count: int, indices: Array, offsets: Array, runs: _Runs, line_numbers: Array) -> tuple[int, int]:
    """Return the number of rows, and the cell count of a row that is too short and stops the scan, or 0."""
    data, width = runs.cells.buffer, len(offsets) - 1
    position, row_count, line_number = 0, 0, 0
    while position < len(data):
        line_number += 1
        line = data[position:]
        is_comment = line[0] == _EXCLAMATION_MARK or line[0] == _NUMBER_SIGN
        offsets[0], cell_count, length, indent = position, 1, len(line), 0
        for i in range(len(line)):
            if line[i] <= _NEWLINE:
                if line[i] == _NEWLINE:
                    length = i
                    break
                if line[i] == _TAB and cell_count <= width:
                    offsets[cell_count] = position + i + 1
                    cell_count += 1
        position += length + 1
        if cell_count <= width:
            offsets[cell_count] = position
        while indent < length and line[indent] <= _SPACE:
            indent += 1
        if line_number > skip_count and not is_comment and indent < length:
            line_numbers[row_count] = line_number
            if cell_count < width:
                return row_count, cell_count
            for column in range(len(indices)):
                start = offsets[indices[column]]
                _extend_runs(
                    runs, column * len(line_numbers), column, row_count, start, offsets[indices[column] + 1] - 1
                )
            row_count += 1
    return row_count, 0


@kernel_helper
def _extend_runs(runs: _Runs, first_run: int, column: int, row: int, start: int, end: int) -> None:
    run = first_run + runs.counts[column]
    if row == 0 or not is_equal_span(runs.cells.buffer[start:end], runs.cells, run - 1):
        runs.first_rows[run], runs.cells.starts[run], runs.cells.lengths[run] = row, start, end - start
        runs.counts[column] += 1
