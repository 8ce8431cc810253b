"""Columnar statements: a concept, a head (a property with an optional restriction) and a filler."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, decode_pairs, encode_pairs, sort_unique


class Statements(NamedTuple):
    concepts: Array
    heads: Array
    fillers: Array

    def select(self, selector: Array) -> Statements:
        return Statements(*(column[selector] for column in self))

    def concatenate(self, *others: Statements) -> Statements:
        return Statements(*map(np.concatenate, zip(self, *others, strict=True)))

    def map_heads(self, function: Callable[[int], int], dtype: type = np.int64) -> Array:
        """Apply `function` to each statement's head, with one call per distinct head."""
        heads = np.flatnonzero(np.bincount(self.heads))
        values: Array = np.zeros(self.heads.max(initial=0) + 1, dtype=dtype)
        values[heads] = [function(head) for head in heads.tolist()]
        result: Array = values[self.heads]
        return result

    def propagate(self, concept_count: int, sources: CsrMatrix | None = None) -> Statements:
        """Sort and deduplicate. With `sources`, concept i gets the statements of the concepts in row i
        instead.
        """
        keys = encode_pairs(self.heads, self.fillers)
        unique_keys = sort_unique(keys)
        rows = CsrMatrix.from_pairs(self.concepts, np.searchsorted(unique_keys, keys), concept_count)
        if sources is not None and len(unique_keys):
            rows = sources.filter_entries((rows.row_lengths > 0)[sources.indices]).compose_rows(rows)
        heads, fillers = decode_pairs(unique_keys)
        return Statements(rows.row_indices, heads[rows.indices], fillers[rows.indices])
