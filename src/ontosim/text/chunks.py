"""Splitting of texts at ASCII punctuation and whitespace, with each distinct chunk numbered once."""

import string
from collections.abc import Sequence

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, find_string_offsets, pack_strings
from ontosim._core.jit import kernel
from ontosim._core.spans import Interner, Texts
from ontosim.engine.parallel import split_by_cost

_SEPARATORS = f"\0{string.punctuation}{string.whitespace}".encode()
_SEPARATORS_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_IS_SEPARATOR = np.zeros(256, dtype=np.uint8)
_IS_SEPARATOR[list(_SEPARATORS)] = 1

_BATCH_BYTES = 1 << 18  # A batch's temporary arrays stay in the CPU cache.


def list_chunks(text: str) -> list[str]:
    """Return the chunks of one text, without the fixed cost of `split_chunks`. Any Unicode whitespace separates."""
    return text.encode(errors="replace").translate(_SEPARATORS_TO_SPACES).decode().split()


def split_chunks(texts: Sequence[str] | Array) -> tuple[CsrMatrix, list[str]]:
    """Return each text's chunks in order, as indices into the list of distinct chunks. `texts` may be packed."""
    is_packed = isinstance(texts, np.ndarray) and texts.dtype == np.uint8
    content = np.asarray(texts) if is_packed else pack_strings([*texts])
    offsets, interner = find_string_offsets(content), Interner()
    indptr, indices = np.zeros_like(offsets), np.empty(len(content) // 2, dtype=np.int32)
    for rows in split_by_cost(offsets, slice(0, len(offsets) - 1), _BATCH_BYTES):
        batch = content[offsets[rows.start] : offsets[rows.stop]]
        bounds = np.empty(len(batch) + 1, dtype=np.int64)
        bounds = bounds[: _find_chunk_bounds(batch, _IS_SEPARATOR, bounds, steps=len(batch))]
        starts, first = bounds[::2].copy(), indptr[rows.start]
        indices[first : first + len(starts)] = interner.intern(Texts(batch, starts, bounds[1::2] - starts))
        text_stops = offsets[rows.start + 1 : rows.stop + 1] - offsets[rows.start]
        indptr[rows.start + 1 : rows.stop + 1] = first + starts.searchsorted(text_stops)
    return CsrMatrix(indptr, indices[: indptr[-1]]), interner.list_strings()


@kernel
def _find_chunk_bounds(content: Array, is_separator: Array, bounds: Array) -> int:
    """Fill `bounds` with each chunk's start and stop, and return their count. Branches would be unpredictable."""
    count, previous = 0, 1
    for position in range(len(content)):
        current = is_separator[content[position]]
        bounds[count] = position
        count += current != previous
        previous = current
    return count
