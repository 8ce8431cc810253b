"""Classify and parse the cells of users' tables."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping

type NamePredicate = Callable[[str], bool]

SAMPLE_ROW_COUNT = 200
MISSING_VALUES = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "(null)", "none", "\\n", "-", "."})

match_id = re.compile(r"[A-Za-z][\w.-]*(:\w*\d|_\d{3})\S*$|<?https?://\S+$").match
match_number = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)([eE][-+\u2212]?\d+)?$").match
# With one group and no decimals, as in 1,250, the comma is ambiguous: see `RawTable.parse_numbers`.
_match_grouped_number = re.compile(r"[-+]?\d{1,3}([,. '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?").fullmatch


def parse_number(cell: str) -> float | None:
    """Return the value of a cell, NaN for a missing-value marker, or None if it is not a number."""
    if match_number(cell):
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    if grouped := _match_grouped_number(cell):
        return float(cell.replace(grouped[1], "").replace(",", "."))
    return math.nan if cell.casefold() in MISSING_VALUES else None


def parse_present_number(cell: str) -> float | None:
    """Return the value of a cell, or None if it is missing or not a number."""
    number = parse_number(cell)
    return number if number == number else None


def contains_data(row: Iterable[str], is_known_name: NamePredicate) -> bool:
    """Return whether a row has an id, a number or a known name, which a title or header would not."""
    return any(match_id(cell) or match_number(cell) or is_known_name(cell) for cell in row if cell)


def format_value(value: object) -> str:
    """Return a Python value as the cell of a text file.

    Data frames store a missing value as None, NaN or NA, and the integers of such a column as floats.
    """
    if isinstance(value, str):
        return value.strip()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, float):
        return "" if value != value else f"{value:.0f}" if value.is_integer() and abs(value) < 1e21 else str(value)
    if isinstance(value, Collection) and getattr(value, "shape", None) != () and not isinstance(value, bytes | Mapping):
        return "|".join(map(format_value, sorted(value, key=str) if isinstance(value, set | frozenset) else value))
    return str(getattr(value, "id", value)).strip()  # A Concept is written as its id.
