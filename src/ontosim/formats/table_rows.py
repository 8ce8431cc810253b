"""Split the bytes of a table into rows of cells: delimited text, workbooks, Parquet and JSON records."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from statistics import multimode
from typing import Any, NamedTuple

from ontosim.errors import InputError
from ontosim.formats.cells import SAMPLE_ROW_COUNT, NamePredicate, format_value, match_id, match_number
from ontosim.formats.source import decode_text

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_MAGIC = b"PAR1"
_DELIMITER_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*$', re.IGNORECASE)
_IRREGULAR_SPACES = re.compile("[\xa0\u2007\u2009\u202f]")
_INVISIBLE_CHARACTERS = re.compile("[\u200b\u2060\ufeff]")
_QUOTED_CELL = re.compile(r'\s*"((?:[^"]|"")*)"\s*')
_MULTILINE_CELL = re.compile(r'(?<![^\n\t,;])"(?:[^"\n]|"")*+\n(?:[^"]|"")*+"(?![^\n\t,;])')
_field_size_lock = threading.Lock()
_match_list_header = re.compile(r"(?i)(concept|term|id|label|name|gene|text|query)s?").fullmatch
_match_json_strings = re.compile(r'\s*\[\s*"[^"]*"\s*[,\]]').match
_match_json_records = re.compile(r'\s*\[\s*\{\s*"').match


class Rows(NamedTuple):
    cells: list[tuple[str, ...]]
    line_numbers: Sequence[int]
    delimiter: str = ""  # Empty unless the file is delimited text.
    has_header: bool = False  # Whether the format itself names the columns.


def is_binary_table(content: bytes | memoryview) -> bool:
    """Return whether decompressed `content` is a workbook or Parquet, which includes a serialized data frame."""
    return bytes(content[:4]) in _WORKBOOK_MAGIC or content[:4] == content[-4:] == _PARQUET_MAGIC


def split_rows(content: bytes, name: str, is_known_name: NamePredicate, is_list: bool) -> Rows:
    if content.startswith(_WORKBOOK_MAGIC):
        from ontosim.formats.workbooks import read_workbook_rows

        rows = read_workbook_rows(content, name)
        return Rows([tuple(map(_normalize_spaces, cells)) for _, cells in rows], [number for number, _ in rows])
    if is_binary_table(content):
        return _read_parquet(content, name)
    text = decode_text(content, name)
    if "\0" in text:
        raise InputError(f"{name} is neither text nor a workbook. Save it as CSV in UTF-8, or as .xlsx.")
    if _match_json_records(text) or _match_json_strings(text):
        return _read_json_records(text, name)
    return _read_delimited(_normalize_spaces(text), name, is_known_name, is_list)


def _normalize_spaces(text: str) -> str:
    return text if text.isascii() else _INVISIBLE_CHARACTERS.sub("", _IRREGULAR_SPACES.sub(" ", text))


def _build_named_rows(header: Sequence[str], records: Sequence[Sequence[object]]) -> Rows:
    cells = [tuple(_normalize_spaces(format_value(value)) for value in record) for record in (header, *records)]
    return Rows(cells, range(1, len(cells) + 1), has_header=True)


def _read_parquet(content: bytes, name: str) -> Rows:
    import polars

    try:
        frame = polars.read_parquet(content)
    except polars.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"Cannot read {name} as a flat Parquet table ({reason}). Save it as CSV.") from error
    return _build_named_rows(frame.columns, frame.rows())


def _read_json_records(text: str, name: str) -> Rows:
    import msgspec

    try:
        if _match_json_strings(text):
            names = msgspec.json.decode(text, type=list[str])
            return Rows([(name,) for name in names], range(1, len(names) + 1))
        records = msgspec.json.decode(text, type=list[dict[str, str | int | float | bool | list[str] | None]])
    except msgspec.DecodeError as error:
        raise InputError(f"Cannot read {name} as a JSON list of flat records ({error}). Save it as CSV.") from error
    header = list(dict.fromkeys(key for record in records for key in record))
    return _build_named_rows(header, [list(map(record.get, header)) for record in records])


def _read_delimited(text: str, name: str, is_known_name: NamePredicate, is_list: bool) -> Rows:
    lines = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n").split("\n")
    if declaration := _DELIMITER_DECLARATION.match(lines[0]):
        lines[0], delimiter = "", declaration[1]
    else:
        head = _MULTILINE_CELL.sub('""', "\n".join(lines[: 10 * SAMPLE_ROW_COUNT])).split("\n")
        uncommented = (
            line
            for line in chain(head, lines[10 * SAMPLE_ROW_COUNT :])
            if line.strip() and not line.startswith(("#", "```"))
        )
        sample = list(islice(uncommented, SAMPLE_ROW_COUNT)) or list(filter(str.strip, lines[:SAMPLE_ROW_COUNT]))
        delimiter = _detect_delimiter(sample, is_known_name, is_list)
    if delimiter == " ":
        lines = [" ".join(line.split()) for line in lines]
    if '"' not in text:
        return _parse_lines(lines, delimiter, name, csv.QUOTE_NONE)
    if delimiter != "\t":
        return _parse_lines(lines, delimiter, name, csv.QUOTE_MINIMAL)
    # Most programs write TSV without quoting, so a quote that is unmatched or that spans whole cells is literal.
    try:
        if not _has_merged_cells(rows := _parse_lines(lines, delimiter, name, csv.QUOTE_MINIMAL), lines):
            return rows
    except InputError:
        pass
    rows = _parse_lines(lines, delimiter, name, csv.QUOTE_NONE)
    return rows._replace(cells=[tuple(map(_unquote_cell, row)) for row in rows.cells])


def _unquote_cell(cell: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED_CELL.fullmatch(cell)) else cell


def _has_merged_cells(rows: Rows, lines: list[str]) -> bool:
    """Return whether a quoted cell spans tabs or lines, although each of its lines has the usual number of tabs."""
    widths = [len(row) for row in rows.cells[:SAMPLE_ROW_COUNT] if row and not row[0].startswith("#")]
    tab_count = max(multimode(widths), default=1) - 1
    expected_counts = range(max(tab_count - 1, min(tab_count, 1)), tab_count + 1)  # A last empty cell may be omitted.
    for row, start in zip(rows.cells, rows.line_numbers, strict=True):
        if "\t" in (text := "".join(row)) or (not tab_count and "\n" in text):
            spanned_lines = filter(None, lines[start - 1 : start + text.count("\n")])
            if all(line.count("\t") in expected_counts for line in spanned_lines):
                return True
    return False


@contextmanager
def _disable_field_size_limit() -> Iterator[None]:
    """The default limit, which is global to the process, rejects the gene lists of enrichment results."""
    with _field_size_lock:
        previous_limit = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(previous_limit)


@_disable_field_size_limit()
def _parse_lines(lines: list[str], delimiter: str, name: str, quoting: Any) -> Rows:
    cells: list[tuple[str, ...]] = []
    starts = [1]

    def iter_lines() -> Iterator[str]:
        for number, line in enumerate(lines, start=1):
            is_comment = line.startswith(("# ", "##")) and number == starts[-1]  # It is not within a quoted cell.
            yield (line.replace('"', "") if is_comment else line) + "\n"

    options = {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": delimiter != " ", "strict": True}
    try:
        if quoting == csv.QUOTE_NONE:  # Each line is one row.
            return Rows(list(map(tuple, csv.reader(lines, **options))), range(1, len(lines) + 1), delimiter)
        for row in (reader := csv.reader(iter_lines(), **options)):
            cells.append(tuple(row))
            starts.append(reader.line_num + 1)
    except csv.Error as error:
        raise InputError(
            f"A quote on line {starts[-1]} of {name} is not closed at the end of its cell. "
            "Close it, and write a quote inside a cell twice."
        ) from error
    return Rows(cells, starts[:-1], delimiter)


def _detect_delimiter(sample: list[str], is_known_name: NamePredicate, is_list: bool) -> str:
    """Return the delimiter that splits the most lines consistently. A list with one item per line is a TSV."""
    tabbed_line_count = sum("\t" in line.strip() for line in sample)
    if 2 * tabbed_line_count >= len(sample):
        return "\t"
    consistent_line_counts = {"\t": tabbed_line_count}
    for delimiter in ";,|":
        counts = [(line, n) for line in sample if (n := re.sub('"[^"]*"', "", line).count(delimiter))]
        lines = [line for line, _ in counts]
        if not lines or any(map(is_known_name, lines)) or (is_list and _is_prose(lines, delimiter, is_known_name)):
            continue
        if delimiter == "|" and (len(lines) < len(sample) or any(consistent_line_counts.values())):
            continue  # Bars more often separate the values within a cell.
        if 2 * len(lines) >= len(sample) or all(any(map(is_known_name, line.split(delimiter))) for line in lines):
            consistent_line_counts[delimiter] = max(Counter(count for _, count in counts).values())
    if any(consistent_line_counts.values()):
        return max(consistent_line_counts, key=consistent_line_counts.__getitem__)
    spaced_line_count = sum(_is_space_delimited(line, is_known_name, is_list) for line in sample)
    return " " if 2 * spaced_line_count >= len(sample) else "\t"


def _is_prose(lines: list[str], delimiter: str, is_known_name: NamePredicate) -> bool:
    """Return whether `delimiter` is punctuation: it is followed by a space, and does not separate data."""
    if any(line.count(delimiter) > line.count(delimiter + " ") for line in lines):
        return False
    rows = [[cell.strip() for cell in line.split(delimiter)] for line in lines]
    if len(rows) == 1 and sum(map(is_known_name, rows[0])) > 1:  # A list on one line.
        return False
    if len(rows) > 1 and len(set(map(len, rows))) == 1 and any(map(_match_list_header, rows[0])):
        return False
    has_numbers = len(rows) > 1 and all(any(map(match_number, row)) for row in rows[1:])
    return not has_numbers and not any(match_id(cell) for row in rows for cell in row)


def _is_space_delimited(line: str, is_known_name: NamePredicate, is_list: bool) -> bool:
    words = [word.strip('"') for word in line.split()]
    if len(words) < 2 or is_known_name(line.strip(' "')):
        return False
    if is_list and '"' not in line and match_id(words[0]) and not any(map(match_id, words[1:])):
        return all(map(match_number, words[1:]))  # Otherwise it is an id followed by its label.
    return any(map(match_id, words)) or all(is_known_name(word) or match_number(word) for word in words)
