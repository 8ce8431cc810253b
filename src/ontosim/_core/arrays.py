"""Array primitives: a CSR matrix, integer set operations and packed strings."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

type Array = np.ndarray[Any, np.dtype[Any]]
type Arrays = dict[str, Array]

_EMPTY_DATA = np.empty(0)


class CsrMatrix(NamedTuple):
    """A sparse matrix in CSR format. `data` is empty if the entries have no values.

    It is a named tuple so that Numba kernels accept it, and it avoids the import time of scipy.sparse.
    """

    indptr: Array
    indices: Array
    data: Array = _EMPTY_DATA

    @staticmethod
    def from_pairs(
        rows: Array, indices: Array, row_count: int, values: Array | None = None, merge: np.ufunc = np.add
    ) -> CsrMatrix:
        """Build from COO entries, with sorted rows. `merge` reduces the values of duplicate entries."""
        shift = int(indices.max(initial=0)).bit_length()
        keys = np.left_shift(rows, shift, dtype=np.int64, casting="unsafe")
        np.bitwise_or(keys, indices, out=keys, dtype=np.int64, casting="unsafe")
        if values is None:
            keys, values = sort_unique(keys), _EMPTY_DATA
        elif len(keys):
            order = argsort_stable(keys)
            keys, values = keys[order], values[order]
            if len(run_starts := find_run_starts(keys)) < len(keys):
                keys, values = keys[run_starts], merge.reduceat(values, run_starts)
        indptr = compute_indptr(np.bincount(keys >> shift, minlength=row_count))
        return CsrMatrix(indptr, (keys & (1 << shift) - 1).astype(np.int32), values)

    @staticmethod
    def stack_rows(matrices: Sequence[CsrMatrix]) -> CsrMatrix:
        """Concatenate `matrices` vertically."""
        fields = zip(*((matrix.row_lengths, matrix.indices, matrix.data) for matrix in matrices), strict=True)
        lengths, indices, values = map(np.concatenate, fields)
        return CsrMatrix(compute_indptr(lengths), indices, values)

    @staticmethod
    def unpack(arrays: Mapping[str, Array], name: str) -> CsrMatrix:
        return CsrMatrix(*(arrays[f"{name}.{field}"] for field in CsrMatrix._fields))

    def pack(self, name: str) -> Arrays:
        return {f"{name}.{field}": array for field, array in zip(self._fields, self, strict=True)}

    @property
    def row_count(self) -> int:
        return len(self.indptr) - 1

    @property
    def row_lengths(self) -> Array:
        return np.diff(self.indptr)

    @property
    def row_indices(self) -> Array:
        """The row index of each entry."""
        return np.repeat(np.arange(self.row_count), self.row_lengths)

    def get_row(self, index: int) -> Array:
        return self.indices[self.indptr[index] : self.indptr[index + 1]]

    def get_row_entries(self, index: int) -> dict[int, float]:
        values = self.data[self.indptr[index] : self.indptr[index + 1]]
        return dict(zip(self.get_row(index).tolist(), values.tolist(), strict=True))

    def sum_rows(self) -> Array:
        return np.bincount(self.row_indices, self.data, self.row_count)

    def with_data(self, values: Array) -> CsrMatrix:
        return CsrMatrix(self.indptr, self.indices, np.asarray(values, dtype=np.float64))

    def take(self, rows: Array) -> CsrMatrix:
        if len(rows) == self.row_count and np.array_equal(rows, np.arange(len(rows))):
            return self
        range_starts = self.indptr[rows]
        lengths = self.indptr[rows + 1] - range_starts
        return self._gather_entries(compute_indptr(lengths), concatenate_ranges(range_starts, lengths))

    def slice_rows(self, rows: slice) -> CsrMatrix:
        """Return a view of consecutive rows."""
        indptr = self.indptr[rows.start : rows.stop + 1]
        entries = slice(indptr[0], indptr[-1])
        return CsrMatrix(indptr - indptr[0], self.indices[entries], self.data[entries])

    def filter_entries(self, mask: Array) -> CsrMatrix:
        """Keep the entries where `mask` is true."""
        positions = np.flatnonzero(mask)
        return self._gather_entries(np.searchsorted(positions, self.indptr), positions)

    def subtract_rows(self, other: CsrMatrix) -> CsrMatrix:
        """Remove the entries that `other` also has."""
        return self.filter_entries(
            ~is_in(encode_pairs(self.row_indices, self.indices), encode_pairs(other.row_indices, other.indices))
        )

    def transpose(self, column_count: int) -> CsrMatrix:
        order = argsort_stable(self.indices)
        indptr = compute_indptr(np.bincount(self.indices, minlength=column_count))
        return CsrMatrix(indptr, self.row_indices.astype(np.int32), self.data)._gather_entries(indptr, order)

    def reindex_columns(self, new_indices: Array) -> CsrMatrix:
        """Move column i to `new_indices[i]`, and sort each row again."""
        return CsrMatrix.from_pairs(self.row_indices, new_indices[self.indices], self.row_count, self.data)

    def add_rows(self, *others: CsrMatrix) -> CsrMatrix:
        """Return the elementwise sum."""
        fields = zip(*((matrix.row_indices, matrix.indices, matrix.data) for matrix in (self, *others)), strict=True)
        row_indices, indices, values = map(np.concatenate, fields)
        return CsrMatrix.from_pairs(row_indices, indices, self.row_count, values)

    def append_rows(self, other: CsrMatrix, column_offset: int = 0) -> CsrMatrix:
        """Append the rows of `other`, adding `column_offset` to its column indices."""
        return CsrMatrix.stack_rows([self, other._replace(indices=other.indices + column_offset)])

    def expand_entries(self, other: CsrMatrix) -> CsrMatrix:
        """Replace each entry by the row of `other` that it indexes, keeping order and duplicates."""
        expanded = other.take(self.indices)
        return expanded._replace(indptr=expanded.indptr[self.indptr])

    def compose_rows(self, other: CsrMatrix) -> CsrMatrix:
        """Return the boolean matrix product `self @ other`."""
        selected = CsrMatrix(other.indptr, other.indices).take(self.indices)
        return CsrMatrix.from_pairs(np.repeat(self.row_indices, selected.row_lengths), selected.indices, self.row_count)

    def to_scipy(self, column_count: int, dtype: type = np.float64) -> Any:
        """Return a `scipy.sparse.csr_array`, which may share memory with this matrix."""
        from scipy.sparse import csr_array

        indptr = self.indptr.astype(np.int32 if len(self.indices) < 2**31 else np.int64)
        return csr_array((self.data.astype(dtype, copy=False), self.indices, indptr), (self.row_count, column_count))

    def _gather_entries(self, indptr: Array, positions: Array) -> CsrMatrix:
        return CsrMatrix(indptr, self.indices[positions], self.data[positions] if len(self.data) else _EMPTY_DATA)


def unzip_pairs(pairs: Iterable[tuple[int, int]]) -> Array:
    """Return the pairs as an array of shape (2, n), also for n = 0."""
    return np.array(list(pairs), dtype=np.int64).reshape(-1, 2).T


def encode_pairs(first: Array, second: Array | int) -> Array:
    """Encode each index pair as one int64 key. Keys sort in the lexicographic order of the pairs."""
    keys: Array = np.left_shift(first, 32, dtype=np.int64)
    keys |= second
    return keys


def decode_pairs(keys: Array) -> tuple[Array, Array]:
    """Invert `encode_pairs`."""
    return keys >> 32, keys & 0xFFFFFFFF


def compute_indptr(lengths: Array) -> Array:
    indptr = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=indptr[1:])
    return indptr


def concatenate_ranges(range_starts: Array, lengths: Array) -> Array:
    """Concatenate `arange(start, start + length)` for each start and length."""
    indptr = compute_indptr(lengths)
    positions: Array = np.repeat(range_starts - indptr[:-1], lengths)
    positions += np.arange(indptr[-1])
    return positions


def find_run_starts(sorted_values: Array) -> Array:
    """Return the index at which each run of equal values starts."""
    is_first = np.ones(len(sorted_values), dtype=bool)
    np.not_equal(sorted_values[1:], sorted_values[:-1], out=is_first[1:])
    return np.flatnonzero(is_first)


def sort_unique(values: Array) -> Array:
    """Equivalent to np.unique, which hashes integers and is many times slower."""
    sorted_values = np.sort(values)
    return sorted_values[find_run_starts(sorted_values)]


def is_in(values: Array, test_values: Array) -> Array:
    """Equivalent to np.isin, which hashes wide-ranging integers and is many times slower."""
    return is_in_sorted(values, np.sort(test_values))


def is_in_sorted(values: Array, sorted_values: Array) -> Array:
    if not len(sorted_values):
        return np.zeros(len(values), dtype=bool)
    mask: Array = sorted_values.take(np.searchsorted(sorted_values, values), mode="clip") == values
    return mask


def join_keys(left: Array, right: Array, limit: int) -> tuple[Array, Array]:
    """Return the index pairs of equal keys: for each key of `left`, its first `limit` occurrences in `right`."""
    order = np.argsort(right, kind="stable")
    starts, stops = (np.searchsorted(right[order], left, side) for side in ("left", "right"))
    counts = np.minimum(stops - starts, limit)
    return np.repeat(np.arange(len(left)), counts), order[concatenate_ranges(starts, counts)]


def argsort_stable(values: Array) -> Array:
    """Stable argsort of non-negative integers. If value and index fit in 63 bits, the faster np.sort is used."""
    shift = len(values).bit_length()
    if int(values.max(initial=0)).bit_length() + shift > 63:
        return np.argsort(values, kind="stable")
    keys: Array = values.astype(np.int64, copy=False) << shift
    keys |= np.arange(len(values))
    keys.sort()
    keys &= (1 << shift) - 1
    return keys


def invert_permutation(permutation: Array) -> Array:
    inverse = np.empty(len(permutation), dtype=np.int64)
    inverse[permutation] = np.arange(len(permutation))
    return inverse


def lookup_indices(index_by_key: Mapping[Any, int], keys: Sequence[Any]) -> Array:
    """Map `keys` through `index_by_key`, in half the time of np.fromiter."""
    indices = itemgetter(*keys)(index_by_key) if len(keys) > 1 else [index_by_key[key] for key in keys]
    return np.frombuffer(bytearray(struct.pack(f"{len(keys)}q", *indices)), dtype=np.int64)


def pack_strings(strings: list[str]) -> Array:
    # Join in batches: one non-ASCII character would widen the storage of a single joined string.
    batches = ("\0".join([*strings[i : i + 512], ""]) for i in range(0, len(strings), 512))
    packed = np.frombuffer(b"".join([text.encode(errors="replace") for text in batches]), dtype=np.uint8)
    if len(packed) - np.count_nonzero(packed) != len(strings):
        return pack_strings([string.replace("\0", "\ufffd") for string in strings])
    return packed


def find_string_offsets(packed: Array) -> Array:
    """Return the offset at which each string starts, and then the length of `packed`."""
    return np.append(0, np.flatnonzero(packed == 0) + 1)


def unpack_strings(packed: Array) -> list[str]:
    return str(packed.data, "utf-8").split("\0")[:-1]
