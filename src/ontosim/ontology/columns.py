"""The columns of a Document. Large readers fill them with arrays, so that no Python string is made per value."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np

from ontosim._core.arrays import Array, invert_permutation, lookup_indices
from ontosim._core.spans import Interner, Texts
from ontosim.ontology.axioms import Axiom


class Codes(NamedTuple):
    """Dictionary-encoded names."""

    names: list[str]
    codes: Array

    def take(self, rows: Array) -> Codes:
        return Codes(self.names, self.codes[rows])

    def to_list(self) -> list[str]:
        return list(map(self.names.__getitem__, self.codes.tolist()))


class Literals(NamedTuple):
    texts: Texts
    languages: Codes
    datatypes: Codes

    def take(self, rows: Array) -> Literals:
        return Literals(self.texts.take(rows), self.languages.take(rows), self.datatypes.take(rows))

    def to_list(self) -> list[Axiom]:
        return list(zip(repeat("Literal"), *(column.to_list() for column in self)))


type Column = list[Any] | Codes | Texts | Literals


def encode_texts(texts: Texts) -> Codes:
    """Number the distinct strings in order of first occurrence."""
    interner = Interner()
    codes = interner.intern(texts)
    return Codes(interner.list_strings(), codes)


class Pairs[Value = str]:
    """Subjects and their values, stored as two parallel lists and iterated as pairs."""

    def __init__(self, subjects: Iterable[str] = (), values: Iterable[Value] = ()) -> None:
        self.subjects = list(subjects)
        self.values = list(values)

    def __iter__(self) -> Iterator[tuple[str, Value]]:
        return zip(self.subjects, self.values, strict=True)

    def add(self, subject: str, value: Value) -> None:
        self.subjects.append(subject)
        self.values.append(value)

    def extend(self, subjects: Iterable[str], values: Iterable[Value]) -> None:
        self.subjects += subjects
        self.values += values

    def get_columns(self) -> tuple[Column, Column]:
        """Return the subjects and the values in the form that they are stored in."""
        return self.subjects, self.values

    def get_texts(self: Pairs[str]) -> Texts:
        values = self.get_columns()[1]
        return values if isinstance(values, Texts) else Texts.from_strings(_to_list(values))

    def take(self, rows: Array) -> Pairs[Value]:
        columns = self.get_columns()
        return EncodedPairs(
            *([*map(c.__getitem__, rows.tolist())] if isinstance(c, list) else c.take(rows) for c in columns)
        )


class EncodedPairs(Pairs[Any]):
    """Pairs in any form. A column becomes a list when `subjects` or `values` is first used."""

    def __init__(self, subjects: Column, values: Column) -> None:
        self._subjects, self._values = subjects, values

    @cached_property
    def subjects(self) -> list[str]:  # type: ignore[override]
        return _to_list(self._subjects)

    @cached_property
    def values(self) -> list[Any]:  # type: ignore[override]
        return _to_list(self._values)

    def get_columns(self) -> tuple[Column, Column]:
        return vars(self).get("subjects", self._subjects), vars(self).get("values", self._values)


def _to_list(column: Column) -> list[Any]:
    return column if isinstance(column, list) else column.to_list()


def add_pairs[Key](columns: dict[Key, Pairs[Any]], key: Key, pairs: Pairs[Any]) -> None:
    """Append `pairs` to `columns[key]`. If they are its first, they stay in the form that they have."""
    if key not in columns:
        columns[key] = pairs
    elif pairs.subjects:
        columns[key].extend(pairs.subjects, pairs.values)


class NameIndex:
    """Assigns the next index to each new name."""

    def __init__(self) -> None:
        self._positions: defaultdict[str, int] = defaultdict(count().__next__)  # In order of first use.
        # By the `id` of a list of encoded names. The list is referenced, so that its `id` is not reused.
        self._positions_by_code: dict[int, tuple[list[str], Array]] = {}
        self._order = self._indices = np.empty(0, dtype=np.int64)

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def list_names(self) -> list[str]:
        names = list(self._positions)
        return [*map(names.__getitem__, self._order.tolist()), *names[len(self._order) :]]

    def move_to_front(self, indices: Array) -> None:
        """Renumber the names, once, so that `indices` come first in the order given."""
        is_other = np.ones(len(self._positions), dtype=bool)
        is_other[indices] = False
        self._order = np.concatenate([indices, np.flatnonzero(is_other)])
        self._indices = invert_permutation(self._order)

    def freeze(self) -> list[str]:
        """Return the names. From now on, all new names share the index after theirs."""
        self._positions.default_factory = repeat(len(self._positions)).__next__
        return self.list_names()

    def lookup(self, names: Column) -> Array:
        if isinstance(names, Codes):
            positions = self._lookup_codes(*names)
        else:
            positions = lookup_indices(self._positions, _to_list(names))
        return self.renumber(positions)

    def renumber(self, positions: Array) -> Array:
        """Convert indices from before `move_to_front`."""
        if not len(self._indices):
            return positions
        return np.where(positions < len(self._indices), self._indices.take(positions, mode="clip"), positions)

    def lookup_subjects(self, pairs: Pairs) -> Array:
        return self.lookup(pairs.get_columns()[0])

    def lookup_pairs(self, pairs: Pairs) -> Array:
        """Return a 2 x n array."""
        return np.array([self.lookup(column) for column in pairs.get_columns()])

    def _lookup_codes(self, names: list[str], codes: Array) -> Array:
        if id(names) not in self._positions_by_code:
            self._positions_by_code[id(names)] = names, np.full(len(names), -1)
        positions = self._positions_by_code[id(names)][1]
        if len(new_codes := codes[positions[codes] < 0]):
            positions[new_codes] = lookup_indices(self._positions, Codes(names, new_codes).to_list())
        result: Array = positions[codes]
        return result
