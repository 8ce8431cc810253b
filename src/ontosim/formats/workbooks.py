"""Read the rows of the first visible, non-empty sheet of a workbook."""

import io
import re
import threading
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from ontosim.errors import InputError, emit_warning
from ontosim.formats.cells import format_value

type NumberedRows = Iterator[tuple[int, list[str]]]

MAX_UNCOMPRESSED_BYTES = 1 << 30
MAX_CELL_COUNT = 50_000_000

_warning_filters_lock = threading.Lock()  # Overlapping `catch_warnings` blocks would leave all warnings ignored.
_match_digit_format = re.compile(r"(0+)(?:\.(0+))?").fullmatch


def read_workbook_rows(content: bytes, name: str) -> list[tuple[int, list[str]]]:
    """Return the non-empty rows, each with its row number."""
    try:
        with (
            _warning_filters_lock,
            warnings.catch_warnings(action="ignore"),
        ):  # openpyxl warns about styles and extensions.
            sheets = _open_xlsx(content, name) if _is_xlsx(content, name) else _open_other_workbook(content)
            nonempty = [(title, first, rows) for title, rows in sheets if (first := next(rows, None))]
            result = [nonempty[0][1], *nonempty[0][2]] if nonempty else []
    except InputError:
        raise
    except Exception as error:  # Neither library has one exception type for a damaged file.
        raise InputError(f"Cannot read {name} as a workbook ({error}). Save it again, or as CSV.") from error
    if len(nonempty) > 1:
        emit_warning(f"{name} has {len(nonempty)} sheets. Only the first, {nonempty[0][0]!r}, is read.")
    return result


def _is_xlsx(content: bytes, name: str) -> bool:
    members = zipfile.ZipFile(io.BytesIO(content)).infolist() if content.startswith(b"PK") else []
    if sum(member.file_size for member in members) > MAX_UNCOMPRESSED_BYTES:
        raise InputError(f"{name} decompresses to more than {MAX_UNCOMPRESSED_BYTES >> 30} GiB. Save it as CSV.")
    return any(member.filename == "xl/workbook.xml" for member in members)


def _open_xlsx(content: bytes, name: str) -> list[tuple[str, NumberedRows]]:
    """Unlike calamine, openpyxl exposes number formats and never allocates the empty area of a sheet."""
    from openpyxl import load_workbook

    def iter_rows(sheet: Any) -> NumberedRows:
        sheet.reset_dimensions()  # The declared size can be wrong, and would pad every row.
        cell_count = 0
        for number, row in enumerate(sheet.iter_rows(), start=1):
            if row and any(cells := list(map(_format_cell, row))):
                yield number, cells
            if (cell_count := cell_count + len(row)) > MAX_CELL_COUNT:
                raise InputError(f"{name} has more than {MAX_CELL_COUNT:,} cells. Save it as CSV.")

    workbook = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    return [(sheet.title, iter_rows(sheet)) for sheet in workbook.worksheets if sheet.sheet_state == "visible"]


def _format_cell(cell: Any) -> str:
    """Codes such as 007 and 250.00 are stored as numbers, and differ from 7 and 250 only in their format."""
    if type(cell.value) in (int, float) and (digits := _match_digit_format(cell.number_format or "")):
        text = f"{cell.value:0{len(digits[0])}.{len(digits[2] or '')}f}"
        if float(text) == cell.value:  # A format that rounds would lose precision.
            return text
    return format_value(cell.value)


def _open_other_workbook(content: bytes) -> list[tuple[str, NumberedRows]]:
    """Open .xls, .xlsb or .ods."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    def iter_rows(title: str) -> NumberedRows:
        rows = workbook.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
        return ((number, cells) for number, row in enumerate(rows, 1) if any(cells := list(map(format_value, row))))

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return [(s.name, iter_rows(s.name)) for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
