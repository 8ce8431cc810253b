"""Concept indices that reference their ontology. A plain integer is read as a name, because ids can be numeric."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from ontosim._core.arrays import Array
from ontosim.errors import OptionError

# The NumPy functions whose result consists of elements of their arguments.
_SET_FUNCTIONS = {
    *("append", "concatenate", "copy", "delete", "flip", "hstack", "intersect1d", "ravel", "repeat", "roll"),
    *("setdiff1d", "setxor1d", "sort", "take", "tile", "union1d", "unique", "array_split", "split"),
}


class ConceptIndex(int):
    """An element of `ConceptIndices`."""

    id: str


class ConceptIndices(np.ndarray):
    """Indices into `ids`. Indexing, iteration and NumPy's set operations preserve this; arithmetic does not."""

    ids: Sequence[str]

    def __new__(cls, indices: Any, ids: Sequence[str]) -> Self:
        selection = np.asarray(indices, dtype=np.int64).view(cls)
        selection.ids = ids
        return selection

    def __array_finalize__(self, source: Any) -> None:
        self.ids = getattr(source, "ids", ())

    def __reduce_ex__(self, protocol: Any) -> Any:
        return ConceptIndices, (np.asarray(self), self.ids)

    def __getitem__(self, key: Any) -> Any:
        item = super().__getitem__(key)
        return self._wrap_index(item) if isinstance(item, np.integer) else item

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist()) if self.ndim == 1 else super().__iter__()

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        selections: list[ConceptIndices] = []

        def unwrap(value: Any) -> Any:
            if isinstance(value, ConceptIndices):
                selections.append(value)
                return np.asarray(value)
            return type(value)(map(unwrap, value)) if type(value) in (list, tuple) else value

        result = function(*unwrap(args), **{name: unwrap(value) for name, value in kwargs.items()})
        if function.__name__ not in _SET_FUNCTIONS:
            return result
        if not all(selection.has_ids(self.ids) for selection in selections):
            raise OptionError("The selections belong to different ontologies. Convert one with `ontology.indices`.")
        if isinstance(result, tuple):  # The values, followed by counts or positions.
            return (ConceptIndices(result[0], self.ids), *result[1:])
        if isinstance(result, list):
            return [ConceptIndices(part, self.ids) for part in result]
        return ConceptIndices(result, self.ids)

    def tolist(self) -> Any:
        indices: Array = np.asarray(self)
        return list(map(self._wrap_index, indices.tolist())) if self.ndim == 1 else indices.tolist()

    def has_ids(self, ids: Sequence[str]) -> bool:
        return self.ids is ids or self.ids == ids

    def _wrap_index(self, value: Any) -> Any:
        if not 0 <= value < len(self.ids):
            return int(value)
        index = ConceptIndex(value)
        index.id = self.ids[index]
        return index
