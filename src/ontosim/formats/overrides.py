"""The user's choice of columns: `--column ROLE=NAME` in the command, and `columns=` in Python.

The choices apply to every table that is read while `override_columns` is active, so readers need no parameter for them.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from ontosim.errors import OptionError, format_truncated_list
from ontosim.ontology.identifiers import normalize_identifier

type ColumnOverrides = Mapping[str, str | int | Sequence[str | int]] | None
"""For each role, the name or 1-based number of its column, or a list of them. The role `ignore` excludes columns."""

IGNORE_ROLE = "ignore"


class _Scope(NamedTuple):
    names_by_role: dict[str, list[str]]
    applied: set[tuple[str, str]]
    seen_roles: set[str]
    seen_headers: dict[str, list[str]]


_scope: ContextVar[_Scope | None] = ContextVar("column_overrides", default=None)


@contextmanager
def override_columns(columns: ColumnOverrides) -> Iterator[None]:
    """Choose columns for every table that is read within the block, as `--column ROLE=NAME` does.

    Args:
        columns: For each role, such as `concept`, `entity`, `parent` or `status`, the name or 1-based number of its
            column, or a list of them. The role `ignore` excludes columns.

    Raises:
        OptionError: A choice has applied to no table by the end of the block.
    """
    if columns is not None and not isinstance(columns, Mapping):
        raise OptionError(f"columns must map roles to column names, as in {{'concept': 'term'}}, got {columns!r:.60}.")
    if not columns:
        yield
        return
    names_by_role = {
        str(role).lower(): list(map(str, names if isinstance(names, list | tuple) else [names]))
        for role, names in columns.items()
    }
    with _scope.set(_Scope(names_by_role, set(), set(), {})):
        yield
        check_overrides_applied()


def has_overrides(*roles: str) -> bool:
    """Return whether a column was chosen for one of `roles` (by default, any), which invalidates a cached parse."""
    scope = _scope.get()
    if scope is None or not roles:
        return scope is not None
    return any(role.rpartition(":")[2] in (*roles, IGNORE_ROLE) for role in scope.names_by_role)


def is_overridden_by_number(role: str) -> bool:
    """Return whether the user gave a column number for `role`, which says nothing about a header."""
    choices = scope.names_by_role.items() if (scope := _scope.get()) else ()
    return any(key.rpartition(":")[2] == role and names[0].isdecimal() for key, names in choices if names)


def find_overrides(roles: Sequence[str], first_row: list[str], table_name: str) -> dict[str, list[int]]:
    """Return the column indices that the user chose for `roles`. A name that this table lacks may be another's.

    A role may be qualified by a file name, as in `patients.csv:concept`, to apply to that table alone.
    """
    if (scope := _scope.get()) is None:
        return {}
    scope.seen_roles.update(roles)
    scope.seen_headers[table_name] = first_row
    keys, positions = list(map(normalize_identifier, first_row)), dict[str, list[int]]()
    for qualified_role, names in scope.names_by_role.items():
        file_name, _, role = qualified_role.rpartition(":")
        for name in names if role in roles and file_name in ("", table_name.lower()) else ():
            if name.isdecimal() and 0 < int(name) <= len(keys):
                index = int(name) - 1
            elif (key := normalize_identifier(name)) and key in keys:
                index = first_row.index(name) if name in first_row else keys.index(key)
            else:
                continue
            positions.setdefault(role, []).append(index)
            scope.applied.add((qualified_role, name))
    return positions


def check_overrides_applied() -> None:
    """Raise `OptionError` for a choice whose role or column no table has had."""
    if (scope := _scope.get()) is None:
        return
    for role, names in scope.names_by_role.items():
        for name in (name for name in names if (role, name) not in scope.applied):
            if role.rpartition(":")[2] in scope.seen_roles:
                headers = (
                    f"{table} has {format_truncated_list(row, max_count=20)}"
                    for table, row in scope.seen_headers.items()
                )
                hint = "; ".join(headers)
            else:
                hint = (
                    f"the roles are {', '.join(sorted(scope.seen_roles))}" if scope.seen_roles else "no table was read"
                )
            raise OptionError(f"The column choice {role}={name} applies to no table: {hint}.")
