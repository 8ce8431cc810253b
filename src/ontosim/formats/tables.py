"""Read a user's table: separate its header and data from titles, comments and empty cells."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import compress
from operator import itemgetter
from statistics import median_high
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.formats.cells import SAMPLE_ROW_COUNT, NamePredicate, contains_data, match_id, parse_number
from ontosim.formats.exports import identify_export, identify_headerless_export
from ontosim.formats.overrides import IGNORE_ROLE, find_overrides
from ontosim.formats.source import Source
from ontosim.formats.table_rows import Rows, split_rows
from ontosim.formats.writers import FORMULA_PREFIXES
from ontosim.ontology.identifiers import normalize_identifier

_MAX_COMMAS = 3
_MAX_TITLE_ROWS = 10
_MAX_PREAMBLE_ROWS = 50
_MAX_PADDING_CELLS = 10_000_000
_GROUPED_DIGITS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}$")
_match_comment = re.compile(r"\s*(```\w*\s*$|#(?!N/A|[A-Z/0]+[!?]))").match  # Excel's errors start with # too.
_match_markdown_rule = re.compile(r"(\s*:?-{3,}:?\s*)+").fullmatch


class RawTable(NamedTuple):
    """Equal-length columns of stripped cells. The header, if any, is the first row."""

    name: str
    columns: list[list[str]]
    line_numbers: Array  # The 1-based line on which each row starts.
    has_header: bool = False  # Whether the file marks its first row as a header. If not, it may still be one.
    overlong_lines: frozenset[int] = frozenset()  # The lines with more cells than the first row, even if empty.

    def get_row(self, position: int) -> list[str]:
        return [column[position] for column in self.columns]

    def format_location(self, position: int) -> str:
        return f"line {self.line_numbers[position]} of {self.name}"

    def without_header(self) -> RawTable:
        return RawTable(self.name, [column[1:] for column in self.columns], self.line_numbers[1:])

    def filter_rows(self, mask: Array) -> RawTable:
        columns = [list(compress(column, mask.tolist())) for column in self.columns]
        return self._replace(columns=columns, line_numbers=self.line_numbers[mask])

    def is_row_number_column(self, index: int) -> bool:
        first_cell, *cells = self.columns[index][:SAMPLE_ROW_COUNT]
        is_sequence = any(cells == [str(n + start) for n in range(len(cells))] for start in (0, 1, 2))
        return is_sequence and (len(cells) > 2 or not first_cell)

    def find_header(self, names: Mapping[str, Iterable[str]] | Iterable[str]) -> dict[str, int] | None:
        """Return the column index of each role that the first row names, or None if it names none.

        A mapping gives each role's column names in order of preference. Case, spaces and punctuation are ignored.
        The user's overrides take precedence, followed by the registry of known exports.
        """
        aliases = names if isinstance(names, Mapping) else {name: [name] for name in names}
        explicit = self.find_explicit_columns(aliases if isinstance(names, Mapping) else ())
        assigned = {index for indices in explicit.values() for index in indices}
        positions = {role: indices[0] for role, indices in explicit.items() if role != IGNORE_ROLE}
        keys = list(map(normalize_identifier, self.get_row(0)))
        for role in (role for role in aliases if role not in positions):
            matches = (
                i for name in map(normalize_identifier, aliases[role]) for i, key in enumerate(keys) if key == name
            )
            if (index := next((i for i in matches if i not in assigned), None)) is not None:
                positions[role] = index
                assigned.add(index)
        return positions or None

    def find_explicit_columns(self, roles: Collection[str]) -> dict[str, list[int]]:
        """Return the columns that the user, or else a known export, assigns to `roles` and to `IGNORE_ROLE`."""
        header = self.get_row(0)
        explicit = find_overrides([*roles, IGNORE_ROLE], header, self.name)
        if export := identify_export(header):
            assigned = {index for indices in explicit.values() for index in indices}
            for role in (*roles, IGNORE_ROLE):
                if indices := [i for i in export.find_columns(role, header) if i not in assigned]:
                    explicit.setdefault(role, indices)
        return explicit

    def parse_numbers(self, column: int) -> Array:
        """Parse a column of a table without a header as floats. An empty cell or NA gives NaN."""
        cells = self.columns[column]
        values = {cell: parse_number(cell) for cell in dict.fromkeys(cells)}
        for cell, value in values.items():
            if value is None:
                raise InputError(f"{cell!r} on {self.format_location(cells.index(cell))} is not a number. Correct it.")
        with_comma = [cell for cell in values if "," in cell]
        if with_comma and all(map(_GROUPED_DIGITS.match, with_comma)):
            raise InputError(
                f"The comma of {with_comma[0]!r} on {self.format_location(cells.index(with_comma[0]))} may separate "
                "decimals or thousands. Use a decimal point and no thousands separator."
            )
        return np.array([values[cell] for cell in cells], dtype=np.float64)


def read_table(
    file: Source,
    is_known_name: NamePredicate = lambda _: False,
    *,
    is_list: bool = False,
    keeps_empty_records: bool = False,
) -> RawTable:
    """Read a table. Comments and empty rows are skipped, and titles and repeated headers with a warning.

    Args:
        is_known_name: Recognizes data such as concept labels, which are never split or skipped as titles.
        is_list: Whether one column is enough, so that a comma followed by a space is probably punctuation.
        keeps_empty_records: Whether to keep the empty rows of a data frame, Parquet file or list of JSON records.
    """
    rows = split_rows(bytes(file.read_content()), file.name, is_known_name, is_list)
    if not (keeps_empty_records and rows.has_header):
        rows = _select_rows(rows, list(map(bool, map(str.strip, map("".join, rows.cells)))))
    if not rows.has_header:
        rows = _drop_comments(rows, file.name, is_known_name)
    if not rows.cells:
        raise InputError(f"{file.name} has no rows. Check that it is the right file.")
    if not rows.has_header:
        rows = _complete_header(_drop_preamble(rows, file.name, is_known_name), is_known_name)
    if rows.delimiter == ",":
        rows = _join_split_names(rows, is_known_name)
    return _build_table(_drop_repeated_headers(rows, file.name, is_known_name), file.name)


def _select_rows(rows: Rows, mask: list[bool]) -> Rows:
    if all(mask):
        return rows
    return rows._replace(cells=list(compress(rows.cells, mask)), line_numbers=list(compress(rows.line_numbers, mask)))


def _strip_cells(row: Iterable[str]) -> list[str]:
    """Return the non-empty cells."""
    return list(filter(None, map(str.strip, row)))


def _drop_comments(rows: Rows, name: str, is_known_name: NamePredicate) -> Rows:
    """Drop the rows that start with #, except data such as `#101` and a header that is written as a comment."""
    if rows.delimiter == "|":
        rows = _select_rows(rows, [not _match_markdown_rule("".join(row)) for row in rows.cells])
    if not re.search("[#`]", "".join(map(itemgetter(0), rows.cells))):
        return rows
    is_retained = [not _match_comment(row[0]) for row in rows.cells]
    marked = [i for i, flag in enumerate(is_retained) if not flag]
    tagged = {i for i in marked if re.match(r"\s*#\w", rows.cells[i][0])}
    body = [row for i, row in enumerate(rows.cells[: len(marked) + SAMPLE_ROW_COUNT]) if is_retained[i]]
    body = body or [rows.cells[i] for i in tagged]
    widths = {len(row) for row in body} | {len(_strip_cells(row)) for row in body}
    # A hierarchy of hashtags has few other rows.
    is_mostly_tagged = 2 * len(tagged) > len(rows.cells) and min(widths, default=0) > 1
    stems = {_get_stem(row[0]) for row in body if not row[0].startswith("#")}
    first_body_row, skipped = is_retained.index(True) if any(is_retained) else 0, []
    for i in marked:
        row, cells = rows.cells[i], _strip_cells(rows.cells[i])
        text = cells[0].lstrip("# ")
        is_tabular = len(row) in widths and (len(cells) > 1 or widths == {1}) and rows.delimiter != " "
        has_data = is_tabular and contains_data([text, *cells[1:]], is_known_name)
        # A row that is commented out resembles the others once its # is removed, as #P1 resembles P2.
        is_new_name = has_data and not (match_id(text) or is_known_name(text) or _get_stem(text) in stems)
        is_data = i in tagged and (text[0].isdigit() or is_new_name or (is_mostly_tagged and len(cells) > 1))
        if (is_data and len(row) in widths) or is_known_name(cells[0]):
            is_retained[i] = True
        elif has_data or (is_tabular and i in tagged and i > first_body_row):
            skipped.append(str(rows.line_numbers[i]))
    if skipped:
        emit_warning(
            f"Rows of {name} that start with # are skipped as comments: line {format_truncated_list(skipped)}."
        )
    first = is_retained.index(True) if any(is_retained) else 0
    if (
        first
        and rows.delimiter != " "
        and _is_commented_header(rows.cells[first - 1], rows.cells[first], is_known_name)
    ):
        rows.cells[first - 1] = (rows.cells[first - 1][0].lstrip("# "), *rows.cells[first - 1][1:])
        is_retained[first - 1], rows = True, rows._replace(has_header=True)
    return _select_rows(rows, is_retained)


def _get_stem(name: str) -> str:
    """Return the text of a serial name such as P12 without its number, or "" for any other name."""
    return match[1] if (match := re.fullmatch(r"\s*(\D*)\d+\s*", name)) else ""


def _is_commented_header(comment: tuple[str, ...], first_row: tuple[str, ...], is_known_name: NamePredicate) -> bool:
    cells = _strip_cells((comment[0].lstrip("# "), *comment[1:]))
    is_prose = len(cells) == 2 and max(len(cell.split()) for cell in cells) > 2
    if len(cells) < 2 or not len(_strip_cells(first_row)) <= len(comment) <= len(first_row) + len(cells) // 4:
        return False
    return identify_export(cells) is not None or (
        not is_prose
        and not contains_data(cells, lambda _: False)
        and contains_data(_strip_cells(first_row), is_known_name)
    )


def _drop_preamble(rows: Rows, name: str, is_known_name: NamePredicate) -> Rows:
    """Drop the titles or settings above the table."""
    sample = list(map(_strip_cells, rows.cells[:SAMPLE_ROW_COUNT]))
    count = _count_preamble_rows(sample, is_known_name) or _count_title_rows(rows, sample, is_known_name)
    if count:
        lines = rows.line_numbers
        location = (
            f"line {lines[0]} of {name} is" if count == 1 else f"lines {lines[0]} to {lines[count - 1]} of {name} are"
        )
        emit_warning(f"{sample[0][0]!r:.80} on {location} treated as a title and skipped.")
    return rows._replace(cells=rows.cells[count:], line_numbers=rows.line_numbers[count:])


def _count_preamble_rows(sample: list[list[str]], is_known_name: NamePredicate) -> int:
    """Return the position of a header that lies directly above the data, and below rows of other widths."""
    width, head = median_high(map(len, sample[len(sample) // 2 :])), sample[:_MAX_PREAMBLE_ROWS]
    if (position := next((i for i, row in enumerate(head) if len(row) > 1 and identify_export(row)), None)) is not None:
        return position
    data_rows = (i for i, row in enumerate(head) if 2 * len(row) > width and contains_data(row, is_known_name))
    position = next(data_rows, 0) - 1
    if position < 1 or len(header := head[position]) < max(2, width) or len(head[0]) >= len(header):
        return 0
    is_preamble = all(
        len(row) != len(header) and not any(match_id(cell) or is_known_name(cell) for cell in row)
        for row in head[:position]
    )
    return position if is_preamble and not _is_repeated_below(sample, 0) else 0


def _count_title_rows(rows: Rows, sample: list[list[str]], is_known_name: NamePredicate) -> int:
    """Count the leading text rows that are much narrower than the table, or separated from it by a blank line."""
    width = median_high(map(len, sample))
    gaps = np.flatnonzero(np.diff(rows.line_numbers[:SAMPLE_ROW_COUNT]) > 1)
    is_double_spaced = 2 * len(gaps) > len(sample)
    for position, row in enumerate(sample[:-1][:_MAX_TITLE_ROWS]):
        is_narrow = len(row) == 1 < width or 2 * len(row) < width
        is_before_gap = len(row) == 1 and len(gaps) > 0 and position <= gaps[0] < 3 and not is_double_spaced
        if not rows.cells[position][0].strip() or not (is_narrow or is_before_gap):
            return position
        if contains_data(row, is_known_name) or _is_repeated_below(sample, position):
            return position
    return min(len(sample) - 1, _MAX_TITLE_ROWS)


def _is_repeated_below(sample: list[list[str]], position: int) -> bool:
    """Return whether a row's first cell recurs in a wider row, as the root of a hierarchy does."""
    return any(sample[position][0] in row and row != sample[position] for row in sample[position + 2 :])


def _complete_header(rows: Rows, is_known_name: NamePredicate) -> Rows:
    """Add the header of a known export that has none, or the cell above the row names that R's write.table omits."""
    first_row, body = rows.cells[0], rows.cells[1:SAMPLE_ROW_COUNT]
    if export := identify_headerless_export(first_row):
        width = max(map(len, rows.cells))
        header = (*export.signature, *(f"column_{i + 1}" for i in range(len(export.signature), width)))[:width]
        return rows._replace(cells=[header, *rows.cells], line_numbers=[0, *rows.line_numbers], has_header=True)
    names = [row[0] for row in body]
    if {len(row) for row in body} != {len(first_row) + 1} or len(set(names)) < len(names) or not all(first_row):
        return rows
    # Otherwise the rows have one cell too many, as when each lists a second concept.
    has_row_names = all(name.isdecimal() for name in names) or all(row[0] in row[1:] for row in body)
    has_row_names |= rows.delimiter in ("\t", " ") and not any(match_id(r[-1]) or is_known_name(r[-1]) for r in body)
    if has_row_names and not contains_data(first_row, is_known_name):
        rows.cells[0] = ("", *first_row)
    return rows


def _join_split_names(rows: Rows, is_known_name: NamePredicate) -> Rows:
    """Repair the rows that are too wide because a known name contains an unquoted comma."""
    widths = list(map(len, rows.cells))
    width = min(widths[0], max(widths[1:], default=widths[0]))
    for position in compress(range(len(widths)), map(width.__lt__, widths)):
        row = rows.cells[position]
        spans = (
            (start, start + n)
            for n in range(min(len(row) - width, _MAX_COMMAS) + 1, 1, -1)
            for start in range(len(row) - n + 1)
        )
        for start, end in spans:
            if not match_id(row[start]) and is_known_name(name := ", ".join(row[start:end])):
                rows.cells[position] = (*row[:start], name, *row[end:])
                break
    return rows


def _drop_repeated_headers(rows: Rows, name: str, is_known_name: NamePredicate) -> Rows:
    """Concatenated files repeat their header."""
    header = rows.cells[0]
    if len(_strip_cells(header)) < 2 or rows.cells.count(header) == 1 or contains_data(header, is_known_name):
        return rows
    mask = [row != header or not i for i, row in enumerate(rows.cells)]
    lines = [str(line) for line, is_retained in zip(rows.line_numbers, mask, strict=True) if not is_retained]
    emit_warning(f"The header of {name} is repeated, and skipped: line {format_truncated_list(lines)}.")
    return _select_rows(rows, mask)


def _build_table(rows: Rows, name: str) -> RawTable:
    """Pad and strip the cells, and drop empty columns."""
    width_counts = Counter(map(len, rows.cells))
    width, cell_count = max(width_counts), sum(width * count for width, count in width_counts.items())
    if width * len(rows.cells) > _MAX_PADDING_CELLS + 2 * cell_count:
        line = next(line for line, row in zip(rows.line_numbers, rows.cells, strict=True) if len(row) == width)
        raise InputError(
            f"Line {line} of {name} has {width:,} cells, far more than the others. Give every row the same columns."
        )
    padded = rows.cells if len(width_counts) == 1 else [row + ("",) * (width - len(row)) for row in rows.cells]
    columns = (list(map(str.strip, map(itemgetter(i), padded))) for i in range(width))
    line_numbers, first_width = np.array(rows.line_numbers), len(rows.cells[0])
    is_overlong = [len(row) > first_width for row in rows.cells] if width > first_width else []
    overlong_lines = frozenset(compress(rows.line_numbers, is_overlong))
    nonempty_columns = list(map(_unescape_formulas, filter(any, columns)))
    return RawTable(name, nonempty_columns, line_numbers, rows.has_header, overlong_lines)


def _unescape_formulas(cells: list[str]) -> list[str]:
    """Remove the apostrophe that `write_table` puts before text that a spreadsheet would evaluate."""
    if "'" not in "".join(cells):
        return cells
    return [c[1:].lstrip() if c[:1] == "'" and c[1:].lstrip().startswith(FORMULA_PREFIXES) else c for c in cells]
