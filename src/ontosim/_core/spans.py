"""Strings as spans of a byte buffer: packing, comparing and interning them without Python objects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, compute_indptr, find_string_offsets, pack_strings, unpack_strings
from ontosim._core.jit import kernel, kernel_helper, prefetch

# A string's hash is the dot product of its bytes and these, which unlike a rolling hash has no serial dependency.
_HASH_WEIGHTS = np.array([pow(48271, index + 5, 2**31 - 1) for index in range(64)])
_GROWTH_FACTOR = 3


class Texts(NamedTuple):
    """UTF-8 strings, as spans of one buffer."""

    buffer: Array
    starts: Array
    lengths: Array

    @staticmethod
    def from_strings(strings: list[str]) -> Texts:
        return Texts.from_packed(pack_strings(strings))

    @staticmethod
    def from_packed(buffer: Array) -> Texts:
        indptr = find_string_offsets(buffer)
        return Texts(buffer, indptr[:-1], np.diff(indptr) - 1)

    def take(self, rows: Array) -> Texts:
        return Texts(self.buffer, self.starts[rows], self.lengths[rows])

    def strip(self) -> Texts:
        """Remove whitespace at both ends, as `str.strip` does."""
        first, last = (
            self.buffer.take(ends, mode="clip").view(np.int8) for ends in (self.starts, self.starts + self.lengths - 1)
        )
        rows = np.flatnonzero(np.minimum(first, last) <= ord(" "))  # Bytes that are not ASCII are negative.
        starts, lengths, texts = self.starts.copy(), self.lengths.copy(), self.take(rows).to_list()
        starts[rows] += lengths[rows] - np.array([len(text.lstrip().encode()) for text in texts], dtype=np.int64)
        lengths[rows] = [len(text.strip().encode()) for text in texts]
        return Texts(self.buffer, starts, lengths)

    def pack(self) -> Array:
        return pack_texts([(np.arange(len(self.starts)), self)], len(self.starts))

    def to_list(self) -> list[str]:
        return unpack_strings(self.pack())


def pack_texts(parts: Sequence[tuple[Array, Texts]], row_count: int) -> Array:
    """Return the layout of `pack_strings`. Each part gives some rows and their texts; other rows are empty."""
    sizes = np.ones(row_count, dtype=np.int64)
    for rows, texts in parts:
        sizes[rows] += texts.lengths
    indptr = compute_indptr(sizes)
    packed = np.zeros(indptr[-1], dtype=np.uint8)
    for rows, texts in parts:
        _copy_spans(texts, indptr[rows], packed, steps=len(rows) + texts.lengths.sum() // 100)
    return packed


@kernel
def _copy_spans(texts: Texts, offsets: Array, output: Array) -> None:
    for row in range(len(offsets)):
        source = texts.buffer[texts.starts[row] : texts.starts[row] + texts.lengths[row]]
        target = output[offsets[row] : offsets[row] + len(source)]
        for position in range(len(source)):
            target[position] = source[position]


class Interner:
    """Numbers distinct strings in order of first occurrence, over any number of calls."""

    def __init__(self) -> None:
        self._size, self._table = 0, _Table.create_empty(0, 0)

    def intern(self, texts: Texts) -> Array:
        """Return the number of each of `texts`."""
        codes, byte_count = np.empty(len(texts.starts), dtype=np.int64), int(texts.lengths.sum())
        used_bytes = int(self._table.offsets[self._size])
        max_count, max_bytes = self._size + len(codes), used_bytes + byte_count + len(codes)
        if max_count >= len(self._table.offsets) or max_bytes > len(self._table.pool):
            known, factor = Texts.from_packed(self._table.pool[:used_bytes]), _GROWTH_FACTOR if self._size else 1
            self._size, self._table = 0, _Table.create_empty(factor * max_count, factor * max_bytes)
            self.intern(known)
        self._size = _intern_spans(texts, _HASH_WEIGHTS, self._table, self._size, codes, steps=byte_count)
        return codes

    def list_strings(self) -> list[str]:
        return unpack_strings(self._table.pool[: self._table.offsets[self._size]])


class _Table(NamedTuple):
    slots: Array  # An open-addressing hash table of codes plus one.
    offsets: Array
    pool: Array  # The string with code i starts at `offsets[i]`, and is followed by a NUL.

    @staticmethod
    def create_empty(max_count: int, max_bytes: int) -> _Table:
        slots = np.zeros(2 << max_count.bit_length(), np.int32)
        return _Table(slots, np.zeros(max_count + 1, np.int64), np.empty(max_bytes, np.uint8))


@kernel
def _intern_spans(texts: Texts, weights: Array, table: _Table, size: int, codes: Array) -> int:
    """Fill `codes`, and return the table's new size. Hashing all rows first lets the lookups be prefetched."""
    slots, offsets, pool = table
    mask = len(slots) - 1
    for row in range(len(codes)):
        text, slot = texts.buffer[texts.starts[row] : texts.starts[row] + texts.lengths[row]], 0
        for position in range(len(text)):
            slot += weights[position & 63] * text[position]
        codes[row] = (slot ^ slot >> 17) & mask
    for row in range(len(codes)):
        if row + 24 < len(codes):
            prefetch(slots, codes[row + 24])
            prefetch(offsets, slots[codes[row + 16]])
            prefetch(pool, offsets[slots[codes[row + 8]]] - 1)
        text, slot = texts.buffer[texts.starts[row] : texts.starts[row] + texts.lengths[row]], codes[row]
        while slots[slot] and not _is_equal(text, pool[offsets[slots[slot] - 1] : offsets[slots[slot]] - 1]):
            slot = (slot + 1) & mask
        if not slots[slot]:
            target = pool[offsets[size] :]
            for position in range(len(text)):
                target[position] = text[position]
            target[len(text)], offsets[size + 1] = 0, offsets[size] + len(text) + 1
            size += 1
            slots[slot] = size
        codes[row] = slots[slot] - 1
    return size


@kernel_helper
def is_equal_span(text: Array, texts: Texts, row: int) -> bool:
    return _is_equal(text, texts.buffer[texts.starts[row] : texts.starts[row] + texts.lengths[row]])


@kernel_helper
def _is_equal(text: Array, other: Array) -> bool:
    if len(text) != len(other):
        return False
    difference = 0
    for position in range(len(text)):
        difference |= text[position] ^ other[position]
    return difference == 0
