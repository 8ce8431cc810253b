"""Tables of a name and a text: tools with their descriptions, or requests with their ids."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ontosim.errors import collect_warnings, emit_warnings
from ontosim.formats.columns import ColumnSpec, check_no_overflow, select_columns, warn_unused_columns
from ontosim.formats.source import Source
from ontosim.formats.tables import RawTable, read_table

type ColumnNames = Mapping[str, Sequence[str]]


class TextTable(NamedTuple):
    body: RawTable
    names: list[str] | None
    texts: list[str]


def read_table_with_header(file: Source, column_names: ColumnNames, requires_names: bool = False) -> TextTable | None:
    """Select the `name` and `text` columns by header, or return None if they are not there.

    With `requires_names`, the rows are tools, which a status column may exclude.
    """
    with collect_warnings() as diagnostics:  # Emitted only if the header matches.
        table = read_table(file)
    positions = table.find_header(column_names) or {}
    if "text" not in positions or (requires_names and "name" not in positions):
        return None
    emit_warnings(diagnostics)
    if requires_names:
        selected = select_columns(table, {role: ColumnSpec(names) for role, names in column_names.items()})
        return TextTable(selected.body, selected.get_cells("name"), selected.get_cells("text"))
    if "name" not in positions and sum(map(bool, table.get_row(0))) == 1:  # Commas below a lone header are text.
        return read_headerless_table(file, column_names)
    body, header = table.without_header(), table.get_row(0)
    unused = set(range(len(header))).difference(positions.values(), *table.find_explicit_columns(()).values())
    check_no_overflow(body, header, unused)
    warn_unused_columns(table.name, header, unused)
    return TextTable(
        body, body.columns[positions["name"]] if "name" in positions else None, body.columns[positions["text"]]
    )


def read_headerless_table(file: Source, column_names: ColumnNames) -> TextTable | None:
    """Read one text per line, or two columns of which the one with more words is the text."""
    table = read_table(file, _is_sentence if _starts_with_sentences(file) else lambda _: False, is_list=True)
    positions = table.find_header(column_names) or {}
    if len(table.columns) > 2 or (len(table.columns) == len(positions) and "text" not in positions):
        return None
    body = table.without_header() if positions or table.has_header else table
    *names, texts = sorted(body.columns, key=lambda column: sum(len(cell.split()) for cell in column))
    return TextTable(body, names[0] if names else None, texts)


def _is_sentence(line: str) -> bool:
    return len(re.split(r"[,;\t]", line)[0].split()) > 2


def _starts_with_sentences(file: Source) -> bool:
    """If so, commas are punctuation and not delimiters."""
    lines = [line for line in bytes(file.read_content()[:8192]).decode("latin-1").splitlines() if line.strip("\0 ")]
    return 2 * sum(map(_is_sentence, lines)) >= len(lines)
