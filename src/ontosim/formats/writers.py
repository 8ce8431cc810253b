"""Write tables and matrices to a file, in the format of its extension, or to standard output as TSV."""

from __future__ import annotations

import csv
import io
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast

import numpy as np

from ontosim._core.arrays import Array, Arrays
from ontosim._core.files import PathLike, is_stream, open_atomic
from ontosim.errors import OutputError
from ontosim.table import CategoricalColumn, Column, FormattedNumber, Table, format_p_values

if TYPE_CHECKING:
    import polars

    from ontosim.engine.results import Matrix

TABLE_FORMATS = ("tsv", "csv", "json", "parquet", "npz")

# Pure Python writes about this many cells in the time that importing Polars takes.
POLARS_THRESHOLD_CELLS = 500_000

_DECIMALS = 6
_P_VALUE_DIGITS = 8
_BATCH_CELL_COUNT = 2_000_000
_MIN_BATCH_ROW_COUNT = 500  # Amortizes the fixed cost per column and batch for a wide matrix.
_DELIMITERS = {"tsv": "\t", "csv": ","}
_ROW_ID_COLUMN = "id"
_CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
FORMULA_PREFIXES = ("=", "+", "-", "@")


def get_output_format(path: PathLike | None, formats: Collection[str] = TABLE_FORMATS) -> str:
    """Return the format for the extension of `path`. Standard output (None), a device or a pipe gets TSV."""
    if path is None:
        return "tsv"
    if not isinstance(path, str | os.PathLike):
        raise OutputError(f"path must be a file name, or None for standard output, got {type(path).__name__}.")
    extension = Path(Path(path).name.lower().removesuffix(".gz")).suffix.removeprefix(".")
    if not extension and is_stream(path):
        return "tsv"
    if extension not in formats:
        extensions = ", ".join(f".{name}" for name in formats)
        raise OutputError(
            f"Cannot infer the output format from the name {path}. "
            f"Use one of the extensions {extensions}, and add .gz to compress."
        )
    return extension


@contextmanager
def open_output(path: PathLike | None) -> Iterator[BinaryIO]:
    """Open standard output, or a file that is written atomically and compressed if it ends in .gz."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with open_atomic(path) as stream:
        if Path(path).suffix.lower() != ".gz":
            yield stream
            return
        import gzip

        class UnseekableGzipFile(gzip.GzipFile):
            def seek(self, *_: int) -> int:
                raise OSError("cannot seek")  # Otherwise zipfile, which writes npz, seeks backward.

        # Omit the file name and timestamp, so that the output is reproducible.
        with UnseekableGzipFile("", "wb", compresslevel=4, fileobj=stream, mtime=0) as compressed:
            yield cast(BinaryIO, compressed)


def write_bytes(content: bytes, path: PathLike | None = None) -> None:
    with open_output(path) as stream:
        stream.write(content)


def write_table(tables: Table | Iterable[Table], path: PathLike | None = None) -> None:
    """Write a table, or the consecutive parts of one. Only npz holds all the parts in memory at once.

    Args:
        tables: A `Table`, or its parts.
        path: A file ending in .tsv, .csv, .json, .parquet or .npz, optionally .gz. None is TSV on standard output.

    Raises:
        OutputError: If the extension is unknown or the file cannot be written.
    """
    extension = get_output_format(path)
    remaining = iter([tables] if isinstance(tables, Table) else tables)
    with open_output(path) as stream:
        first = next(remaining, None)
        if first is None:
            raise OutputError("There is no table to write. Pass at least one, which may have no rows.")
        parts = chain([first], remaining)
        batches = (
            list(map(format_p_values(part[rows], _P_VALUE_DIGITS).stored, first.columns))
            for part in parts
            for rows in _split_row_batches(len(part), len(first.columns))
        )
        if extension == "npz":
            merged = Table.joined(parts)
            _write_npz({name: _to_typed_array(merged[name]) for name in merged.columns}, stream)
        elif extension == "parquet":
            _write_parquet((part.to_polars() for part in parts), stream)
        elif extension == "json":
            rows = (
                row for batch in batches for row in zip(*(_map_cells(c, _to_json_value) for c in batch), strict=True)
            )
            _write_json_list((dict(zip(first.columns, row, strict=True)) for row in rows), stream)
        else:
            _DelimitedWriter(_DELIMITERS[extension]).write(first.columns, batches, stream)


def write_matrix(matrix: Matrix, path: PathLike | None = None) -> None:
    """Write a matrix with ids as row and column names. `path` is as in `write_table`; JSON and npz add labels."""
    extension = get_output_format(path)
    header = [_ROW_ID_COLUMN, *matrix.columns]
    axes = {name: list(getattr(matrix, name)) for name in ("rows", "columns", "row_labels", "column_labels")}
    batches: Iterator[list[Column]] = (
        [matrix.rows[rows], *np.ascontiguousarray(matrix.values[rows].T)]
        for rows in _split_row_batches(len(matrix.rows), len(header))
    )
    with open_output(path) as stream:
        if extension == "npz":
            texts = {name: np.array(axis, dtype=str) for name, axis in axes.items()}
            _write_npz({"values": matrix.values, **texts}, stream)
        elif extension == "parquet":
            if len(set(header)) < len(header):
                raise OutputError("Parquet does not allow duplicate column names. Write the matrix as .npz.")
            merged = Table(dict(zip(header, [axes["rows"], *matrix.values.T], strict=True)))
            merged.to_polars().write_parquet(stream)
        elif extension == "json":
            rows = (row.astype(np.float64).round(_DECIMALS).tolist() for row in matrix.values)
            _write_json_list(rows, stream, axes)
        else:
            _DelimitedWriter(_DELIMITERS[extension]).write(header, batches, stream)


class _DelimitedWriter:
    """Writes TSV or CSV with `csv`, and with Polars once the table is large enough to amortize its import."""

    def __init__(self, delimiter: str) -> None:
        self._delimiter = delimiter
        self._format_cached = lru_cache(maxsize=1 << 18)(_format_cell)
        self._categories: dict[int, tuple[Sequence[str], polars.Series]] = {}

    def write(self, header: Sequence[str], batches: Iterable[list[Column]], stream: BinaryIO) -> None:
        self._write_rows([map(_format_cell, header)], stream)
        cell_count = 0
        for columns in batches:
            cell_count += len(columns) * len(getattr(columns[0], "codes", columns[0]))
            if cell_count > POLARS_THRESHOLD_CELLS:
                self._write_with_polars(columns, stream)
            else:
                self._write_rows(zip(*map(self._format_column, columns), strict=True), stream)

    def _write_rows(self, rows: Iterable[Iterable[str | None]], stream: BinaryIO) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=self._delimiter, lineterminator="\n").writerows(rows)
        stream.write(text.getvalue().encode(errors="replace"))

    def _write_with_polars(self, columns: list[Column], stream: BinaryIO) -> None:
        import polars

        frame = polars.DataFrame({str(i): self._build_series(i, column) for i, column in enumerate(columns)})
        text = io.BytesIO()
        frame.write_csv(
            text, include_header=False, separator=self._delimiter, float_precision=_DECIMALS, float_scientific=False
        )
        stream.write(text.getbuffer())

    def _build_series(self, position: int, column: Column) -> polars.Series:
        import polars

        if isinstance(column, CategoricalColumn):
            # The parts of a result share their categories, so format them once.
            if position not in self._categories or self._categories[position][0] is not column.categories:
                self._categories[position] = column.categories, self._build_series(position, column.categories)
            return self._categories[position][1].gather(column.codes)
        if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
            return polars.Series(column, nan_to_null=True)
        return polars.Series(self._format_column(column), dtype=polars.String)

    def _format_column(self, column: Column) -> list[str | None]:
        if isinstance(column, np.ndarray) and column.dtype.kind in "iuf" and not np.isnan(column).any():
            return _map_cells(column, f"{{:.{_DECIMALS}f}}".format if column.dtype.kind == "f" else str)
        return _map_cells(column, lambda v: self._format_cached(v) if isinstance(v, str) else _format_cell(v))


def _format_cell(value: object) -> str | None:
    """Return None for an empty cell. Remove control characters, and prevent spreadsheet formula injection."""
    if isinstance(value, FormattedNumber):
        return value.text or None
    if value is None or value != value:
        return None
    if isinstance(value, float):
        return f"{value:.{_DECIMALS}f}"
    if isinstance(value, int | np.number):
        return str(value)
    text = _CONTROL_CHARACTERS.sub(" ", str(value))
    return "'" + text if text.lstrip().startswith(FORMULA_PREFIXES) else text or None


def _split_row_batches(row_count: int, column_count: int) -> Iterator[slice]:
    step = max(_BATCH_CELL_COUNT // column_count, _MIN_BATCH_ROW_COUNT)
    return (slice(start, start + step) for start in range(0, row_count, step))


def _map_cells[T](column: Column, function: Callable[[Any], T]) -> list[T]:
    if isinstance(column, CategoricalColumn):
        return list(map(function, map(column.categories.__getitem__, column.codes.tolist())))
    return list(map(function, column.tolist() if isinstance(column, np.ndarray) else column))


def _to_json_value(value: object) -> object:
    if isinstance(value, FormattedNumber):
        return float(value)
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="replace").decode()  # An argument that is not UTF-8 has lone surrogates.
    return round(value, _DECIMALS) if isinstance(value, float) else value


def _write_json_list(items: Iterable[object], stream: BinaryIO, fields: dict[str, Any] | None = None) -> None:
    """Write one item per line. With `fields`, write that object, with the list as its field `values`."""
    from msgspec.json import encode

    start, _, end = encode([] if fields is None else {**fields, "values": []}).rpartition(b"[]")
    stream.write(start + b"[")
    for position, item in enumerate(items):
        stream.write((b",\n" if position else b"\n") + encode(item))
    stream.write(b"\n]" + end + b"\n")


def _write_parquet(frames: Iterable[polars.DataFrame], stream: BinaryIO) -> None:
    """Write each frame to a temporary file and concatenate them, because Polars cannot append."""
    import shutil
    import tempfile

    import polars

    with tempfile.TemporaryDirectory(prefix="ontosim-") as directory:
        parts = []
        for index, frame in enumerate(frames):
            frame.write_parquet(part := Path(directory, f"{index}.parquet"), compression="lz4")
            parts.append(polars.scan_parquet(part, glob=False))
        merged_path = Path(directory, "whole.parquet")
        polars.concat(parts, how="vertical_relaxed").sink_parquet(merged_path, row_group_size=1 << 18)
        with merged_path.open("rb") as merged_file:
            shutil.copyfileobj(merged_file, stream)


def _write_npz(arrays: Arrays, stream: BinaryIO) -> None:
    """Equivalent to np.savez, whose own parameters conflict with arrays named `file` or `allow_pickle`."""
    import zipfile

    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array)


def _to_typed_array(column: Array | Sequence[Any]) -> Array:
    """Return an array that loads without pickle. None becomes NaN among numbers and "" among strings."""
    if isinstance(column, np.ndarray) and column.dtype != object:
        return column
    if not len(column) or any(isinstance(value, str) for value in column):
        return np.array(["" if value is None else value for value in column], dtype=str)
    return np.array([np.nan if value is None else value for value in column])
