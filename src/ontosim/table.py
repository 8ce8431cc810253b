"""The result table."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ontosim._core.arrays import Array, lookup_indices, sort_unique
from ontosim._core.files import PathLike
from ontosim.errors import UnknownNameError, emit_warning, sanitize_text

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

_PREVIEW_ROWS = 30
_P_VALUE_COLUMNS = ("p_value", "p_adjusted")
_MISSING_NUMBERS = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
# Leading zeros and over 15 integer digits mark an identifier, which a float would corrupt.
_NUMBER = re.compile(r"[+-]?(((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf)", re.IGNORECASE | re.ASCII)


class FormattedNumber(float):
    """A float that is written as `text`, not rounded to a fixed number of decimals."""

    text: str

    def __new__(cls, value: float, text: str = "") -> FormattedNumber:
        number = super().__new__(cls, value)
        number.text = text
        return number


class CategoricalColumn(NamedTuple):
    """A dictionary-encoded string column: `codes` index into `categories`."""

    categories: Sequence[str]
    codes: Array

    @staticmethod
    def from_cells(cells: Sequence[str]) -> CategoricalColumn:
        codes = {text: code for code, text in enumerate(dict.fromkeys(cells))}
        return CategoricalColumn(list(codes), lookup_indices(codes, cells))

    def take(self, rows: Array | slice) -> CategoricalColumn:
        return CategoricalColumn(self.categories, self.codes[rows])

    def get_cell(self, row: int) -> str:
        return self.categories[int(self.codes[row])]

    def map_to_array(self, function: Callable[[str], Any], dtype: type = bool) -> Array:
        """Apply `function` once per category and return its value for each row."""
        values: Array = np.array(list(map(function, self.categories)), dtype=dtype)[self.codes]
        return values

    def map_categories(self, function: Callable[[str], str]) -> CategoricalColumn:
        return CategoricalColumn.from_cells(list(map(function, self.categories))).take(self.codes)

    def get_used_categories(self, rows: Array) -> list[str]:
        """Return the sorted distinct values of `rows`."""
        return sorted(self.categories[code] for code in sort_unique(self.codes[rows]).tolist())


type Column = CategoricalColumn | Array | Sequence[Any]


class Table:
    """Named columns. `table["score"]` is a column, `table[0]` is a row, and iterating gives rows as dicts."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._columns = dict(columns)

    @staticmethod
    def joined(parts: Iterable[Table]) -> Table:
        """Concatenate tables whose categorical columns have the same categories."""
        tables = list(parts)
        return Table({name: _concatenate_columns([t._columns[name] for t in tables]) for name in tables[0].columns})

    @property
    def columns(self) -> list[str]:
        """The names of the columns, in order."""
        return list(self._columns)

    def __len__(self) -> int:
        first = next(iter(self._columns.values()))
        return len(first.codes if isinstance(first, CategoricalColumn) else first)

    def __getitem__(self, key: str | int | slice) -> Any:
        if isinstance(key, slice):
            return self.take(key)
        if isinstance(key, int | np.integer):
            index = range(len(self))[key]
            return next(iter(self[index : index + 1]))
        if not isinstance(key, str) or key not in self._columns:
            raise UnknownNameError(f"Unknown column {key!r}. The columns are {', '.join(self.columns)}.")
        column = self._columns[key]
        return (
            [column.categories[code] for code in column.codes.tolist()]
            if isinstance(column, CategoricalColumn)
            else column
        )

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self._columns, row, strict=True)) for row in self.rows())

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Iterate over the rows as tuples of Python values."""
        columns = (self[name] for name in self._columns)
        return zip(*(c.tolist() if isinstance(c, np.ndarray) else c for c in columns), strict=True)

    def take(self, rows: Array | slice) -> Table:
        """A new table with the rows at these indices."""
        return Table({name: _take_cells(column, rows) for name, column in self._columns.items()})

    def with_columns(self, columns: Mapping[str, Column]) -> Table:
        """A new table with these columns added or replaced."""
        return Table({**self._columns, **columns})

    def without_columns(self, names: Collection[str]) -> Table:
        """A new table without the columns in `names`."""
        return Table({name: column for name, column in self._columns.items() if name not in names})

    def stored(self, name: str) -> Column:
        """Return a column in its storage form, without decoding a categorical column."""
        return self._columns[name]

    def save(self, path: PathLike | None = None) -> None:
        """Write the table as the command's `-o` does.

        Args:
            path: A .tsv, .csv, .json, .parquet or .npz file, optionally with .gz. None writes TSV to standard output.

        Raises:
            OutputError: The extension is unknown, or the file cannot be written.
        """
        from ontosim.formats.writers import write_table

        write_table(self, path)

    def get_codes(self, name: str) -> Array:
        """Return the index of each cell among the categories of a categorical column."""
        column = self._columns[name]
        assert isinstance(column, CategoricalColumn)
        return column.codes

    def to_polars(self) -> polars.DataFrame:
        """A Polars data frame, with null for NaN."""
        import polars

        def to_series(name: str, column: Column) -> polars.Series:
            if isinstance(column, list) and column and isinstance(column[0], FormattedNumber):
                column = np.array(column)
            if not isinstance(column, CategoricalColumn):
                return polars.Series(name, column, nan_to_null=True)
            if len(column.codes) < len(column.categories):
                return polars.Series(name, self[name], dtype=polars.String)
            return polars.Series(name, column.categories, dtype=polars.String).gather(column.codes)

        return polars.DataFrame([to_series(name, column) for name, column in self._columns.items()])

    def to_pandas(self) -> pandas.DataFrame:
        """A pandas data frame. It needs pandas."""
        import pandas

        return pandas.DataFrame({name: self[name] for name in self._columns})

    def to_arrow(self) -> pyarrow.Table:
        """An Arrow table. It needs pyarrow."""
        return self.to_polars().to_arrow()

    def __repr__(self) -> str:
        lines = [self.columns, *self._format_preview()]
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        aligned = ("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines)
        return "\n".join([*aligned, self._format_row_count()])

    def _repr_html_(self) -> str:
        from html import escape

        def render_row(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        body = "".join(render_row("td", cells) for cells in self._format_preview())
        head = render_row("th", self.columns)
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{self._format_row_count()}"

    def _format_preview(self) -> list[list[str]]:
        return [list(map(format_cell, row)) for row in format_p_values(self[:_PREVIEW_ROWS]).rows()]

    def _format_row_count(self) -> str:
        return f"({_PREVIEW_ROWS} of {len(self):,} rows)" if len(self) > _PREVIEW_ROWS else f"({len(self)} rows)"


def format_p_values(table: Table, digits: int = 3) -> Table:
    """Return `table` with its p-value columns formatted to `digits` significant digits."""
    columns = {}
    for name in _P_VALUE_COLUMNS:
        if name in table.columns and isinstance(values := table.stored(name), np.ndarray):
            texts = [f"{value:.{digits}g}" for value in values.tolist()]
            columns[name] = [FormattedNumber(float(text), text.replace("nan", "")) for text in texts]
    return table.with_columns(columns)


def rename_input_column(name: str, is_reserved: Callable[[str], bool]) -> str:
    """Return the output name of a user's column. `is_reserved` gets case-folded names, as SQL compares them."""
    output_name = name
    while is_reserved(output_name.casefold()):
        output_name = f"input_{output_name}"
    if output_name != name:
        emit_warning(f"Renamed the input column {name!r} to {output_name!r} to avoid a duplicate name.")
    return output_name


def parse_numeric_cells(cells: list[str]) -> Sequence[Any]:
    """Convert a user's column to numbers that are written back verbatim. Return any other column unchanged."""
    present = {cell for cell in cells if cell.casefold() not in _MISSING_NUMBERS}
    if not present or not all(map(_NUMBER.fullmatch, present)):
        return cells
    if all(re.fullmatch(r"0|-?[1-9]\d*", cell) for cell in cells):
        return list(map(int, cells))
    return [FormattedNumber(float(cell) if cell in present else math.nan, cell) for cell in cells]


def format_cell(value: object) -> str:
    """Format a cell for display: floats to four decimals, and text without control characters."""
    if isinstance(value, FormattedNumber):
        return value.text
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.4f}"
    return sanitize_text(str(value))


def _take_cells(column: Column, rows: Array | slice) -> Column:
    if isinstance(column, CategoricalColumn):
        return column.take(rows)
    if isinstance(rows, slice):
        return column[rows]
    return column[rows] if isinstance(column, np.ndarray) else [column[row] for row in rows.tolist()]


def _concatenate_columns(chunks: list[Any]) -> Column:
    if isinstance(chunks[0], CategoricalColumn):
        return CategoricalColumn(chunks[0].categories, np.concatenate([chunk.codes for chunk in chunks]))
    if isinstance(chunks[0], np.ndarray):
        return np.concatenate(chunks)
    return [value for chunk in chunks for value in chunk]
