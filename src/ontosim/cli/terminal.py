"""Terminal rendering with rich. Cells are always literal text, never markup."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from ontosim.cli.messages import print_message
from ontosim.engine.results import Matrix
from ontosim.ontology.identifiers import get_local_name, normalize_relation_name
from ontosim.table import Table, format_cell, format_p_values

MAX_ROWS = 1000

_MATRIX_LABEL_WIDTH, _MATRIX_CELL_WIDTH = 30, 8
_TRUNCATION_HINT = "For the full result, add -o FILE or pipe the output."


def show_table(tables: Table | Iterable[Table]) -> None:
    rows: list[dict[str, Any]] = []
    for chunk in [tables] if isinstance(tables, Table) else tables:
        names = chunk.columns
        rows.extend(format_p_values(chunk[: MAX_ROWS + 1 - len(rows)]))
        if len(rows) > MAX_ROWS:
            break
    if not rows:
        print_message("There are no results.")
        return
    columns = _shorten_ids({name: [row[name] for row in rows[:MAX_ROWS]] for name in names})
    columns = {name: column for name, column in columns.items() if any(map(format_cell, column))}
    if len(rows) > 1 and len({row.get("subject_id") for row in rows}) == 1:
        subject = [columns.pop(name)[0] for name in ("subject_label", "subject_id") if name in columns]
        if subject:
            show_heading("  ".join(subject))
    _draw_table([name.removesuffix("_label").replace("_", " ") for name in columns], list(columns.values()))
    if len(rows) > MAX_ROWS:
        print_message(f"These are the first {MAX_ROWS:,} rows. {_TRUNCATION_HINT}")


def show_matrix(matrix: Matrix) -> None:
    """Show the top-left corner of a square matrix that fits the terminal. Column headers are row numbers."""
    size = max((Console().width - _MATRIX_LABEL_WIDTH) // _MATRIX_CELL_WIDTH, 1)
    labels = [f"{number}. {label}" for number, label in enumerate(islice(matrix.row_labels, size), start=1)]
    _draw_table(["", *map(str, range(1, len(labels) + 1))], [labels, *matrix.values[:size, :size].T.tolist()])
    if len(matrix.rows) > size:
        print_message(f"These are the first {size} of {len(matrix.rows):,} rows and columns. {_TRUNCATION_HINT}")


def show_heading(text: str) -> None:
    Console().print(Text(format_cell(text), style="bold"))


def show_fields(fields: Iterable[tuple[str, str]]) -> None:
    """Show (name, text) pairs in two columns."""
    grid = rich.table.Table.grid(padding=(0, 2))
    grid.add_column(style="bold", overflow="fold", max_width=28)
    grid.add_column(overflow="fold")
    for name, text in fields:
        grid.add_row(Text(format_cell(name)), Text(format_cell(text)))
    Console().print(grid)


def _shorten_ids(columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Shorten IRIs to local names, and drop an id column that duplicates its label column."""
    for name in [name for name in columns if name.endswith("_id")]:
        ids, labels = columns[name], columns.get(name.removesuffix("_id") + "_label")
        short_ids = [get_local_name(text) for text in ids]
        if len(set(short_ids)) < len(set(ids)):
            continue
        columns[name] = short_ids
        if labels and list(map(normalize_relation_name, short_ids)) == list(map(normalize_relation_name, labels)):
            del columns[name]
    return columns


def _draw_table(column_names: Sequence[str], columns: Sequence[Sequence[Any]]) -> None:
    table = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column_name, column in zip(column_names, columns, strict=True):
        is_numeric = isinstance(column[0], int | float)
        is_one_word = not any(" " in format_cell(value) for value in column)
        table.add_column(
            Text(format_cell(column_name)),
            justify="right" if is_numeric else "left",
            overflow="fold",
            no_wrap=is_one_word and max(len(format_cell(value)) for value in column) <= 20,
        )
    for row in zip(*columns, strict=True):
        table.add_row(*(Text(format_cell(value)) for value in row))
    Console().print(table)
