"""Bulk lookup of ids. A dict follows four pointers per key, and most of them miss the CPU cache."""

from typing import Any

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.jit import kernel
from ontosim._core.threads import map_on_threads

_FNV_BASIS, _FNV_PRIME = 2166136261, 16777619
_BATCH_SIZE = 1 << 14  # The names' bytes stay in the CPU cache between encoding and probing.


class IdIndex:
    """A hash table over the bytes of distinct ids."""

    def __init__(self, ids: list[str]) -> None:
        text, indptr = _encode_strings(ids)
        # The extra byte keeps reads in bounds for an empty table.
        self._ids = np.append(text, np.uint8(0)), indptr
        self._slots = np.full(2 << len(ids).bit_length(), -1, dtype=np.int32)
        _probe_slots(text, indptr, *self._ids, self._slots, True, np.empty(len(ids), np.int64), steps=len(text))

    def lookup_indices(self, names: list[Any]) -> Array | None:
        """Return the index of each name, or None if any name is not an id."""
        indices = np.empty(len(names), dtype=np.int64)

        def lookup_batch(start: int) -> bool:
            batch = indices[start : start + _BATCH_SIZE]
            try:
                text, indptr = _encode_strings(names[start : start + _BATCH_SIZE])
            except TypeError:
                return False
            if len(indptr) != len(batch) + 1:
                return False
            _probe_slots(text, indptr, *self._ids, self._slots, False, batch, steps=len(text))
            return bool(batch.min() >= 0)

        return indices if all(map_on_threads(lookup_batch, range(0, len(names), _BATCH_SIZE))) else None


def _encode_strings(strings: list[str]) -> tuple[Array, Array]:
    """Return the NUL-terminated UTF-8 bytes of the strings, and their offsets.

    `pack_strings` replaces invalid characters, which could turn an unknown name into an id.
    """
    text = np.frombuffer(("\0".join(strings) + "\0" * bool(strings)).encode(errors="surrogatepass"), dtype=np.uint8)
    return text, np.append(0, np.flatnonzero(text == 0) + 1).view(np.uint64)


@kernel
def _probe_slots(
    text: Array, indptr: Array, ids: Array, id_indptr: Array, slots: Array, is_inserting: bool, indices: Array
) -> int:
    mask, prefetch_sum = len(slots) - 1, 0
    for row in range(len(indices)):
        hash_value = _FNV_BASIS
        for offset in range(indptr[row], indptr[row + 1]):
            hash_value = (hash_value ^ text[offset]) * _FNV_PRIME & 0xFFFFFFFF
        indices[row] = (hash_value ^ hash_value >> 15) & mask
    # Prefetch: these branch-free reads overlap their cache misses, so the next loop finds the ids cached.
    for row in range(len(indices)):
        prefetch_sum += ids[id_indptr[max(slots[indices[row]], 0)]]
    for row in range(len(indices)):
        slot = indices[row]
        while slots[slot] >= 0:
            name, candidate = text[indptr[row] : indptr[row + 1]], ids[id_indptr[slots[slot]] :]
            difference = 0
            for offset in range(min(len(name), len(candidate))):  # The terminators make a prefix differ.
                difference |= name[offset] ^ candidate[offset]
            if not difference:
                break
            slot = (slot + 1) & mask
        if is_inserting:
            slots[slot] = row
        indices[row] = slots[slot]
    return prefetch_sum
