"""Assign the columns of a user's table to roles, and account for every other column.

A column is used, passed through, or named in one warning. A column or cell that could change the meaning of a row is
understood, or the table is rejected with the remedy.
"""

import re
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.formats.cells import MISSING_VALUES, SAMPLE_ROW_COUNT, match_id, match_number, parse_number
from ontosim.formats.overrides import IGNORE_ROLE, check_overrides_applied, has_overrides, is_overridden_by_number
from ontosim.formats.status import NEGATED_ROLE, STATUS_ROLE, find_ambiguous_row, parse_status_column
from ontosim.formats.tables import RawTable
from ontosim.ontology.identifiers import normalize_identifier

_search_header_word = re.compile(
    r"(?i:\b|_)(?i:ids?|names?|labels?|terms?|concepts?|class(es)?|words?|items?|col(umn)?|v|x)\d*(\b|_)|[a-z](I[Dd]|Name)\b"
).search
# Columns that describe a row, even if their cells are concepts.
_search_descriptive_name = re.compile(
    r"onset|diagnosis|frequency|modifier|severity|inheritance|sex|gender|parent|aspect|domain|namespace|ontology$|evidence"
    r"|description|definition|comment|notes?$|remark|source|reference|date$|author|curator|^db$|database$|species|organism"
).search


class ColumnSpec(NamedTuple):
    """The specification of the column for one role."""

    column_names: Sequence[str]
    """Its accepted names, in order of preference."""
    parse_cell: Callable[[str], Hashable | None] | None = None
    """Returns the value of a cell, or None if it does not belong here. Without it, any unassigned column fits."""
    is_optional: bool = False
    is_repeatable: bool = False
    """Whether it takes several columns, such as hpo1 and hpo2, and the cells past the header."""
    accepts_column: Callable[[list[str]], bool] = lambda _: True
    """Whether a column, including its first row, may be assigned by its content alone."""


class SelectedColumns(NamedTuple):
    body: RawTable  # Every column, without the header.
    header: list[str] | None
    positions: dict[str, int]  # An optional role without a column is absent.
    repeated_positions: dict[str, list[int]]  # All columns of each role.
    is_affirmed: Array  # False for the rows that a status column negates.

    def get_cells(self, role: str) -> list[str]:
        return self.body.columns[self.positions[role]]

    def get_columns(self, role: str) -> list[list[str]]:
        return [self.body.columns[index] for index in self.repeated_positions[role]]


def build_pair_specs(
    stems: Sequence[str], parse_cell: Callable[[str], int | None], suffixes: Sequence[str] = ()
) -> dict[str, ColumnSpec]:
    """Return the specs of both sides of a pair, named like subject_id, subject, STEM1, STEMa or subjectSUFFIX."""

    def build_spec(side: str, *side_suffixes: str) -> ColumnSpec:
        numbered_names = (stem + side_suffix for stem in stems for side_suffix in side_suffixes)
        return ColumnSpec((f"{side}_id", side, *numbered_names, *(side + suffix for suffix in suffixes)), parse_cell)

    return {"subject": build_spec("subject", "1", "a"), "object": build_spec("object", "2", "b")}


def select_columns(
    table: RawTable,
    specs: Mapping[str, ColumnSpec],
    *,
    status: Literal["drop", "mask", "none"] = "drop",
    passes_through: bool = False,
) -> SelectedColumns:
    """Assign columns to roles: by the user's overrides, a known export, the column's name, and then its content.

    Args:
        specs: The roles. Those that share a `parse_cell` are assigned from left to right.
        status: What to do with rows that a yes/no or status column negates: drop them with a warning, or mark them
            in `is_affirmed`. With "none", no column is read as a status.
        passes_through: Whether the caller keeps the other columns, which then are neither statuses nor unused.
    """
    selector = _ColumnSelector(table, specs, "none" if passes_through else status)
    try:
        selected = selector.select(passes_through)
    except InputError:
        if has_overrides(*specs) and not selector.explicit:
            check_overrides_applied()  # A misspelled override is the likelier cause.
        raise
    if status == "mask" or selected.is_affirmed.all():
        return selected
    if not selected.is_affirmed.any():
        raise InputError(f"A status column negates every row of {table.name}. Check that it is the right file.")
    warn_unused_rows(selected.body, ~selected.is_affirmed, "are negated by a status column")
    is_affirmed = selected.is_affirmed
    return selected._replace(body=selected.body.filter_rows(is_affirmed), is_affirmed=is_affirmed[is_affirmed])


def warn_unused_rows(table: RawTable, is_unused: Array, reason: str) -> None:
    if lines := list(map(str, table.line_numbers[is_unused])):
        emit_warning(
            f"{len(lines):,} rows of {table.name} {reason}, and are not used: line {format_truncated_list(lines)}."
        )


def warn_unused_columns(table_name: str, header: Sequence[str] | None, indices: Collection[int]) -> None:
    if indices:
        names = format_truncated_list([_describe_column(header, i) for i in sorted(indices)], max_count=40)
        emit_warning(f"Unused columns of {table_name}: {names}.", "unused_columns")


def check_no_overflow(body: RawTable, header: Sequence[str], indices: Collection[int]) -> None:
    """Raise `InputError` if one of the columns `indices` lies past the header: a delimiter may have shifted its row."""
    width = max(i for i, name in enumerate(header) if name) + 1 if any(header) else len(header)
    for index in (index for index in sorted(indices) if index >= width):
        row = next(row for row, cell in enumerate(body.columns[index]) if cell)
        raise InputError(
            f"{body.columns[index][row]!r} on {body.format_location(row)} is past the last column of the header. "
            "Quote the cells that contain the delimiter, or name every column."
        )


def check_no_flags(
    body: RawTable, header: Sequence[str] | None, indices: Collection[int], is_strict: bool = False
) -> None:
    """Raise `InputError` if one of the columns `indices` may negate rows, but its meaning is unknown."""
    for index in indices:
        if (row := find_ambiguous_row(body.columns[index], header[index] if header else "", is_strict)) is None:
            continue
        name = repr(header[index]) if header and header[index] else index + 1
        raise InputError(
            f"{body.columns[index][row]!r} in {_describe_column(header, index)} on {body.format_location(row)} may "
            f"negate its row. Pass --column {STATUS_ROLE}={name} if it does, {NEGATED_ROLE}={name} if the opposite "
            f"value does, or {IGNORE_ROLE}={name}."
        )


def _describe_column(header: Sequence[str] | None, index: int) -> str:
    return f"{header[index]!r:.60}" if header and header[index] else f"column {index + 1}"


class _ColumnSelector:
    def __init__(self, table: RawTable, specs: Mapping[str, ColumnSpec], status: str) -> None:
        self.table, self.specs, self.status = table, specs, status
        status_roles = [] if status == "none" else [role for role in (STATUS_ROLE, NEGATED_ROLE) if role not in specs]
        self.explicit = table.find_explicit_columns([*specs, *status_roles])
        self.named = table.find_header({role: spec.column_names for role, spec in specs.items()}) or {}
        # Evenly spaced cells, excluding the first, which may be a column name.
        self.samples = [column[1 :: 1 + len(column) // SAMPLE_ROW_COUNT] or column for column in table.columns]
        self.assigned = dict(self.explicit)
        self.header: list[str] | None = None
        self.body = table

    def select(self, passes_through: bool) -> SelectedColumns:
        for role, indices in self.explicit.items():
            if len(indices) > 1 and role in self.specs and not self.specs[role].is_repeatable:
                self._reject_candidates([role], indices)
        for role, index in self.named.items():
            if role not in self.assigned and self._compute_parsed_fraction(self._sample_present(index), role) > 0:
                self.assigned[role] = [index]
        self._assign_by_content()
        missing = [role for role, spec in self.specs.items() if role not in self.assigned and not spec.is_optional]
        for role in (role for role in missing if self.specs[role].parse_cell):
            self._assign_unrecognized(role)
        if self._detect_header():
            if len(self.table.line_numbers) == 1:
                raise InputError(f"{self.table.name} has a header and no rows. Check that it is the right file.")
            self.header, self.body = self.table.get_row(0), self.table.without_header()
        missing = [role for role in missing if role not in self.assigned]
        self._assign_repeats(reserved_count=len(missing))
        is_affirmed = self._parse_statuses(reserved_count=len(missing))
        for role in missing:
            self._assign_remaining(role)
        self._check_unassigned(passes_through)
        repeated = {role: self.assigned[role] for role in self.specs if role in self.assigned}
        positions = {role: indices[0] for role, indices in repeated.items()}
        return SelectedColumns(self.body, self.header, positions, repeated, is_affirmed)

    def _list_unassigned(self) -> list[int]:
        assigned = {index for indices in self.assigned.values() for index in indices}
        return [index for index in range(len(self.samples)) if index not in assigned]

    def _list_typed(self) -> list[tuple[str, int]]:
        """Return each role that has a `parse_cell` and a column, with its first column."""
        return [(r, self.assigned[r][0]) for r, spec in self.specs.items() if spec.parse_cell and r in self.assigned]

    def _get_name(self, index: int) -> str:
        return self.header[index] if self.header else ""

    def _sample_present(self, index: int) -> list[str]:
        """Return non-empty cells, even of a column that is too sparse for `samples`."""
        cells = (
            cell
            for cell in islice(self.table.columns[index], 1, None)
            if cell and cell.casefold() not in MISSING_VALUES
        )
        present = [cell for cell in self.samples[index] if cell.casefold() not in MISSING_VALUES]
        return present or list(islice(cells, SAMPLE_ROW_COUNT))

    def _compute_parsed_fraction(self, cells: list[str], role: str) -> float:
        if (parse_cell := self.specs[role].parse_cell) is None:
            return 1
        return sum(parse_cell(cell) is not None for cell in cells if cell) / max(1, len(cells))

    def _has_mostly_ids(self, index: int) -> bool:
        return 2 * sum(map(bool, map(match_id, self.samples[index]))) > sum(map(bool, self.samples[index]))

    def _are_equivalent(self, first: int, second: int, role: str) -> bool:
        """Return whether most cells of two columns parse to the same values, as ids and their labels do."""
        parse_cell, cells, other_cells = self.specs[role].parse_cell, self.samples[first], self.samples[second]
        if parse_cell is None or cells == other_cells:
            return False
        pairs = zip(map(parse_cell, cells), map(parse_cell, other_cells), strict=True)
        agreements = [a == b for a, b in pairs if a is not None and b is not None]
        return 2 * sum(agreements) > len(agreements)

    def _is_redundant(self, index: int) -> bool:
        return any(
            self._are_equivalent(index, other, role) for role, _ in self._list_typed() for other in self.assigned[role]
        )

    def _assign_by_content(self) -> None:
        for parse_cell in dict.fromkeys(spec.parse_cell for spec in self.specs.values() if spec.parse_cell):
            roles = [r for r, spec in self.specs.items() if spec.parse_cell == parse_cell and r not in self.assigned]
            if roles:
                matches, unassigned = self._find_candidates(roles), self._list_unassigned()
                if len(matches) > len(roles) and not self.specs[roles[0]].is_repeatable:
                    self._reject_candidates(roles, matches)
                if 0 < len(matches) < len(roles) == len(unassigned):
                    matches = unassigned  # One side has only unknown names. Preserve the order of the sides.
                self.assigned.update(zip(roles, ([index] for index in matches), strict=False))

    def _find_candidates(self, roles: list[str]) -> list[int]:
        """Return the columns whose cells fit `roles`, narrowed to the best while there are too many."""
        role, count, unassigned = roles[0], len(roles), self._list_unassigned()
        unassigned = [i for i in unassigned if self.specs[role].accepts_column(self.table.columns[i])]
        has_choice = len(unassigned) > count or self.specs[role].is_optional
        if 0 in unassigned and has_choice and self.table.is_row_number_column(0):
            unassigned.remove(0)
        first_row = self.table.get_row(0)
        fractions = {i: self._compute_parsed_fraction([first_row[i], *self.samples[i]], role) for i in unassigned}
        candidates = [i for i, fraction in fractions.items() if fraction > 0 and not self._is_redundant(i)]
        if len(candidates) > count:
            min_fraction = sorted(fractions[i] for i in candidates)[-count] / 2
            candidates = [i for i in candidates if fractions[i] >= min_fraction]
        for is_preferred in (
            lambda i: not _search_descriptive_name(normalize_identifier(first_row[i])),
            self._has_mostly_ids,
        ):
            if len(preferred := list(filter(is_preferred, candidates))) >= count:
                candidates = preferred
        if len(candidates) <= count:
            return candidates
        return [
            i for n, i in enumerate(candidates) if not any(self._are_equivalent(i, j, role) for j in candidates[:n])
        ]

    def _assign_unrecognized(self, role: str) -> None:
        """No cell parses, so the ids probably belong to another ontology. The caller will report them."""
        unassigned = sorted(
            self._require_columns(role), key=lambda i: (not self._has_mostly_ids(i), self.table.is_row_number_column(i))
        )
        self.assigned[role] = [self.named[role] if self.named.get(role) in unassigned else unassigned[0]]

    def _detect_header(self) -> bool:
        """Return whether the first row is a header. Warn when the decision is a guess."""
        table, first_row, typed = self.table, self.table.get_row(0), self._list_typed()
        if table.has_header:
            return True
        if any(match_id(first_row[i]) for _, i in typed):
            return False
        is_above_ids = any(self._has_mostly_ids(i) for _, i in typed)
        is_parsed = [self._compute_parsed_fraction([first_row[i]], role) > 0 for role, i in typed]
        named = {index for role, index in self.named.items() if not is_overridden_by_number(role)}
        if named and (is_above_ids or not (is_parsed and all(is_parsed))):
            return True
        if any(is_parsed):
            if named & {index for _, index in typed}:
                emit_warning(
                    f"The cells on {table.format_location(0)} are read as data. If they are column names, remove them."
                )
            return False
        numeric_cells = [
            cell
            for cell, sample in zip(first_row, self.samples, strict=True)
            if all(other and parse_number(other) is not None for other in sample)
        ]
        if any(map(match_number, numeric_cells)) or any(
            first_row[i].casefold() in MISSING_VALUES - {""} for _, i in typed
        ):
            return False
        is_above_numbers = any(parse_number(cell) is None for cell in numeric_cells)
        if len(table.line_numbers) == 1 or not (
            is_above_ids or is_above_numbers or any(map(_search_header_word, first_row))
        ):
            return False
        names = ", ".join(filter(None, first_row))[:80]
        emit_warning(f"{names!r} on {table.format_location(0)} is treated as a header and skipped.")
        return True

    def _assign_repeats(self, reserved_count: int) -> None:
        """Give further columns of the same kind to a repeatable role, and reject them for another role."""
        for role, first in (item for item in self._list_typed() if item[0] not in self.explicit):
            spec, stem = self.specs[role], _strip_number(self._get_name(first))
            for index in self._list_unassigned():
                name, cells = self._get_name(index), self._sample_present(index) or self.body.columns[index][:1]
                is_same_kind = not name or _strip_number(name) == stem
                is_id_column = any(match_id(cell) and spec.parse_cell(cell) is not None for cell in cells)  # type: ignore[misc]
                fits = is_id_column or (self._compute_parsed_fraction(cells, role) > 0.5 and not match_number(cells[0]))
                if not fits or self._is_redundant(index) or _search_descriptive_name(normalize_identifier(name)):
                    continue
                if spec.is_repeatable and is_same_kind and len(self._list_unassigned()) > reserved_count:
                    self._check_overflow_cells(role, index)
                    self.assigned[role].append(index)
                elif spec.is_repeatable or (is_same_kind and (name or is_id_column) and index > first):
                    self._reject_candidates([role], sorted([first, index]))

    def _check_overflow_cells(self, role: str, index: int) -> None:
        """A cell past the header continues a list only if it and the cell before it are both of that role."""
        if self.header and not self.header[index]:
            pairs = zip(self.body.columns[index - 1], self.body.columns[index], strict=True)
            cells = {cell for pair in pairs if pair[1] for cell in pair if cell and not match_id(cell)}
            if cells and self._compute_parsed_fraction(list(cells), role) < 1:
                check_no_overflow(self.body, self.header, [index])

    def _parse_statuses(self, reserved_count: int) -> Array:
        """Combine the status columns, leaving `reserved_count` columns for the roles that have none yet."""
        masks = [np.ones(len(self.body.line_numbers), dtype=bool)]
        declared = {
            i: role
            for role in (STATUS_ROLE, NEGATED_ROLE)
            if role not in self.specs
            for i in self.explicit.get(role, ())
        }
        for index in [*declared, *self._list_unassigned()] if self.status != "none" else ():
            if index in declared or len(self._list_unassigned()) > reserved_count:
                mask = parse_status_column(self.body, index, self._get_name(index), declared.get(index))
                if mask is not None:
                    masks.append(mask)
                    self.assigned[f"{STATUS_ROLE} {index}"] = [index]
        return np.logical_and.reduce(masks)  # type: ignore[no-any-return]

    def _assign_remaining(self, role: str) -> None:
        """Assign a role that accepts any cell, if the preferences leave exactly one column."""
        candidates = self._require_columns(role, lambda index: not self._is_redundant(index))
        stems = {normalize_identifier(name).removesuffix("id") for name in self.specs[role].column_names} - {""}
        keys = [normalize_identifier(self._get_name(index)) for index in range(len(self.samples))]
        all_count = len(candidates)
        for is_preferred in (
            lambda i: self.specs[role].accepts_column(self.table.columns[i]),
            lambda i: bool(keys[i]) or not self.header,
            lambda i: not self.table.is_row_number_column(i),
            lambda i: not _search_descriptive_name(keys[i]),
            lambda i: len(set(self.body.columns[i])) > 1,
            lambda i: any(stem in keys[i] for stem in stems),
            lambda i: keys[i].endswith(("id", "accession")) and any(stem in keys[i] for stem in stems),
            lambda i: i == 0,
        ):
            candidates = list(filter(is_preferred, candidates)) or candidates
        if len(candidates) > 1:
            self._reject_candidates([role], candidates)
        if all_count > 1:
            column = _describe_column(self.header, candidates[0])
            emit_warning(
                f"In {self.table.name}, {column} is used as the {role}. Pass --column {role}=NAME to use another."
            )
        self.assigned[role] = candidates

    def _check_unassigned(self, passes_through: bool) -> None:
        unassigned = [
            index
            for index in self._list_unassigned()
            if any(self.body.columns[index]) and (self._get_name(index) or not self.table.is_row_number_column(index))
        ]
        if self.header:
            check_no_overflow(self.body, self.header, [i for i in unassigned if not all(self.body.columns[i])])
        for role, indices in self.assigned.items():
            name, cells = self._get_name(indices[0]), self.body.columns[indices[0]]
            duplicates = [i for i in unassigned if name and self._get_name(i) == name and self.body.columns[i] != cells]
            if duplicates and role not in self.explicit and not passes_through:
                self._reject_candidates([role], sorted([indices[0], *duplicates]))
        unused = [index for index in unassigned if not self._is_redundant(index)]
        if self.status != "none":
            check_no_flags(self.body, self.header, unused, is_strict=self.status == "mask")
        if not passes_through:
            warn_unused_columns(self.table.name, self.header, unused)

    def _require_columns(self, role: str, is_eligible: Callable[[int], bool] = lambda _: True) -> list[int]:
        if unassigned := list(filter(is_eligible, self._list_unassigned())):
            return unassigned
        required_roles = " and ".join(other for other, spec in self.specs.items() if not spec.is_optional)
        raise InputError(
            f"{self.table.name} has no column for the {role}. Each row needs {required_roles}, "
            "separated by tabs, commas or semicolons."
        )

    def _reject_candidates(self, roles: list[str], indices: list[int]) -> None:
        columns = [self.table.columns[index] for index in indices]
        rows = (row for row, cells in enumerate(zip(*columns, strict=True)) if all(cells))
        row = next(filter(None, rows), 0)  # The first row may be a header.
        examples = ", ".join(f"{column[row]!r:.40}" for column in columns)
        is_repeatable = any(role in self.specs and self.specs[role].is_repeatable for role in roles)
        raise InputError(
            f"Columns {', '.join(str(index + 1) for index in indices)} of {self.table.name} could each be the "
            f"{' or '.join(roles)} ({examples} on line {self.table.line_numbers[row]}). "
            f"Pass {' '.join(f'--column {role}=NAME' for role in roles)}, with a column's name or number."
            + (" Repeat it to read several columns." if is_repeatable else "")
        )


def _strip_number(name: str) -> str:
    """Return a key that is equal for hpo1, HPO_2 and pandas' hpo.3. Its key for "Unnamed: 3" is that of no name."""
    return re.sub(r"\d+|^unnamed", "", normalize_identifier(name))
