"""Parsing and pooling of HPO's phenotype frequencies."""

import math
import re

import numpy as np

from ontosim._core.arrays import Array
from ontosim.errors import emit_warning, format_truncated_list
from ontosim.formats.annotations.rows import AnnotationRows
from ontosim.formats.cells import MISSING_VALUES, SAMPLE_ROW_COUNT, parse_number

# The midpoint of the range of each HPO frequency term, from obligate to excluded.
_FREQUENCY_TERMS = {
    name: frequency
    for *names, frequency in (
        ("hp:0040280", "obligate", 1.0),
        ("hp:0040281", "very frequent", 0.895),
        ("hp:0040282", "frequent", 0.545),
        ("hp:0040283", "occasional", 0.17),
        ("hp:0040284", "very rare", 0.025),
        ("hp:0040285", "excluded", 0.0),
    )
    for name in names
}
# Orphanet gives the range after the name of the term, which it translates.
_FREQUENCY_RANGES = {"100%": 1.0, "99-80%": 0.895, "79-30%": 0.545, "29-5%": 0.17, "<4-1%": 0.025, "0%": 0.0}
_COUNT_PATTERN = re.compile(r"(\d{1,9})\s*(?:/|of)\s*(\d{1,9})")


def parse_row_frequencies(rows: AnnotationRows, name: str) -> tuple[Array, Array]:
    """Return each row's frequency (NaN if unknown) and sample size (0 if unknown)."""
    if (column := rows.frequencies) is None:
        return np.full(len(rows.terms.codes), np.nan), np.zeros(len(rows.terms.codes))
    parsed = list(map(parse_frequency, column.categories))
    numbers = [parse_number(text) or 0 for text in column.categories]
    if any(number > 1 for number in numbers):  # These are counts or percentages, so 1 does not mean all.
        parsed = [None if number > 0 else value for number, value in zip(numbers, parsed, strict=True)]
    if invalid := [repr(text) for text, value in zip(column.categories, parsed, strict=True) if value is None]:
        emit_warning(
            f"Invalid frequencies in {name} count as unknown: {format_truncated_list(invalid)}. Write 25% or 3/12."
        )
    frequencies, sample_sizes = np.array([value or (math.nan, 0) for value in parsed])[column.codes].T
    return frequencies, sample_sizes


def pool_frequencies(groups: Array, frequencies: Array, sample_sizes: Array, group_count: int) -> tuple[Array, Array]:
    """Return each group's pooled counts if it has any, or else the mean of its positive frequencies."""
    patients = np.bincount(groups, sample_sizes, group_count)
    affected = np.bincount(groups, np.rint(np.nan_to_num(frequencies) * sample_sizes), group_count)
    is_uncounted = (frequencies > 0) & (sample_sizes == 0)
    with np.errstate(invalid="ignore"):
        means = np.bincount(groups[is_uncounted], frequencies[is_uncounted], group_count) / np.bincount(
            groups[is_uncounted], minlength=group_count
        )
        # A count of 0/n does not set the frequency of a phenotype that another row asserts.
        is_counted = affected > 0
        return np.where(is_counted, affected / patients, means), (patients * is_counted).astype(np.int64)


def is_frequency_column(cells: list[str]) -> bool:
    """Return whether a column without a name holds frequencies. Bare numbers could be anything."""
    values = {cell for cell in cells[:SAMPLE_ROW_COUNT] if cell.casefold() not in MISSING_VALUES}
    return bool(values) and all(
        parse_frequency(cell) and parse_number(cell) is None and not cell.isalpha() for cell in values
    )


def parse_frequency(text: str) -> tuple[float, int] | None:
    name, _, percentages = text.lower().removesuffix(")").partition("(")
    if (frequency := _FREQUENCY_TERMS.get(name.strip(), _FREQUENCY_RANGES.get(percentages))) is not None:
        return frequency, 0
    if count := _COUNT_PATTERN.fullmatch(text):
        affected, patients = map(int, count.groups())
        return (affected / max(patients, 1), patients) if affected <= patients else None
    if (frequency := parse_number(text.removesuffix("%").strip())) is None:
        return None
    frequency /= 100 if text.endswith("%") else 1
    return None if frequency < 0 or frequency > 1 else (frequency, 0)
