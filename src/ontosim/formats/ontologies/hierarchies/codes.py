"""Hierarchies that codes imply: dotted (1.2.3), by prefix (71, 711), zero-padded (7100, 7110) or ranges (31-33)."""

import re
from collections.abc import Callable, Collection, Iterator

from ontosim.formats.ontologies.hierarchies.attributes import add_labels
from ontosim.formats.ontologies.hierarchies.table import HierarchyTable
from ontosim.ontology.identifiers import IS_A, normalize_identifier

_search_code_name = re.compile("(?:code|notation|number)s?$").search
_match_range = re.compile(r"([A-Z]?\d+)-([A-Z]?\d+)").fullmatch
_match_code = re.compile(r"\w+([.:/-]\w+)*\.?").fullmatch


def read_codes(table: HierarchyTable) -> bool:
    """Read the first column of codes that form a hierarchy, if there is one. A cell may list several."""
    roles = table.roles
    named = [index for index, name in enumerate(table.header) if _search_code_name(normalize_identifier(name))]
    for index in dict.fromkeys([*roles.get("code", ()), *named, *roles.get("child", [0] if "label" in roles else ())]):
        rows = [list(filter(None, re.split(r"\s*[|;]\s*", cell))) for cell in table.body.columns[index]]
        codes = dict.fromkeys(code for row in rows for code in row)
        if codes and (parents := _find_code_parents(codes, is_declared=index in roles.get("code", ()))):
            roles.setdefault("child", [index] if all(len(row) == 1 for row in rows) else roles.get("label", [index]))
            table.used_columns.add(index)
            table.read_ids()
            id_by_code = {code: id_ for id_, row in zip(table.ids, rows, strict=True) for code in row}
            table.edges += [(id_by_code[code], id_by_code[parent], IS_A) for code, parent in parents.items()]
            table.texts += [("alt_id", "", id_, code) for code, id_ in id_by_code.items() if code != id_]
            add_labels(table)
            return True
    return False


def read_unnamed_codes(table: HierarchyTable) -> bool:
    """Read lines of a code and a label, without a header."""
    columns = table.raw.columns
    if len(columns) == 1:
        columns = [list(column) for column in zip(*(cell.partition(" ")[::2] for cell in columns[0]), strict=True)]
    if len(columns) != 2 or table.raw.has_header or not all(any(map(str.isdigit, code)) for code in columns[0]):
        return False
    if not _find_code_parents(dict.fromkeys(columns[0]), is_declared=False):
        return False
    table.raw, table.header = table.raw._replace(columns=columns), ["", ""]
    table.roles = {"child": [0], "label": [1]}
    table.read_first_row_as_data()
    return read_codes(table)


def _find_code_parents(codes: Collection[str], is_declared: bool) -> dict[str, str] | None:
    """Return the parent of each code that has one, or None if the codes do not form a hierarchy.

    Serial numbers are prefixes of each other too, so the evidence must be strong unless the column `is_declared`.
    """
    code_by_key = {code.rstrip("."): code for code in codes}
    if not all(map(_match_code, codes)) or (not is_declared and _are_serial_numbers(codes)):
        return None
    ranges = {key: ends.groups() for key in code_by_key if (ends := _match_range(key)) and len(ends[1]) == len(ends[2])}
    if 2 * len(ranges) > len(codes):
        ranges = {}  # The hyphen is a separator.
    iter_ancestors = _detect_scheme([key for key in code_by_key if key not in ranges])
    parents = {}
    for key, code in code_by_key.items():
        parent = (
            None if key in ranges else next((a for a in iter_ancestors(key) if a in code_by_key and a != key), None)
        )
        if parent := parent or _find_enclosing_range(key, ranges):
            parents[code] = code_by_key[parent]
    min_length = min(map(len, code_by_key))
    orphan_count = sum(
        len(key) > min_length and code not in parents and key not in ranges for key, code in code_by_key.items()
    )
    has_enough_evidence = 2 * len(parents) >= len(codes) and 4 * orphan_count <= len(parents)
    return parents if parents and (is_declared or has_enough_evidence) else None


def _are_serial_numbers(codes: Collection[str]) -> bool:
    """Return whether the codes are a common prefix and integers that fill most of their range, as in C1 to C12."""
    matches = [re.fullmatch(r"(\D*)(\d+)", code) for code in codes]
    if len({match and match[1] for match in matches}) > 1 or None in matches:
        return False
    numbers = {int(match[2]) for match in matches if match}
    return (
        3 * len(numbers) > 2 * (max(numbers) - min(numbers) + 1)
        or sum(n % 10 == 9 and n + 1 in numbers and len(str(n)) < len(str(n + 1)) for n in numbers) > 1
    )


def _detect_scheme(keys: list[str]) -> Callable[[str], Iterator[str]]:
    """Return a function that yields the possible ancestors of a code, nearest first."""
    segments = [re.split(r"[./-]", key) for key in keys]
    if len(set(map(len, keys))) == 1 and len(set(map(len, segments))) == 1:
        # Long numeric codes have two digits per level.
        step = 2 if keys[0].isdecimal() and len(keys[0]) in (6, 8, 10) else 1
        return lambda key: (key[:n] + re.sub(r"\d", "0", key[n:]) for n in range(len(key) - step, 0, -step))
    # In an outline, 1.10 is a sibling of 1.1. After a fixed-width stem, as in A01.11, each digit is a level.
    stem_lengths = {len(parts[0]) for parts in segments if len(parts) > 1}
    if max(map(len, segments)) > 2 or len(stem_lengths) > 1 or stem_lengths == {1}:
        return _iter_segment_prefixes
    return lambda key: (key[:n] for n in range(len(key) - 1, 0, -1))


def _iter_segment_prefixes(key: str) -> Iterator[str]:
    yield from reversed([key[: match.start()] for match in re.finditer(r"[./-]", key)])
    if letter := re.match(r"[A-Z](?=\d)", key):  # A01 is below A.
        yield letter[0]


def _find_enclosing_range(key: str, ranges: dict[str, tuple[str, ...]]) -> str | None:
    """Return the narrowest range that contains a code or another range."""
    first, last = ranges.get(key, (key, key))
    enclosing = [
        r for r, (low, high) in ranges.items() if r != key and low <= first[: len(low)] and last[: len(high)] <= high
    ]
    return max(sorted(enclosing, key=lambda r: ranges[r][1]), key=lambda r: ranges[r][0], default=None)
