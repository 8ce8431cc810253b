"""Polynomial hashes of term sequences."""

import numpy as np

from ontosim._core.arrays import Array, compute_indptr
from ontosim.text.normalization import Tokens

HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


def hash_concatenations(tokens: Tokens) -> Array:
    """Return a polynomial hash of each row's concatenated terms, so that "heart beat" equals "heartbeat"."""
    rows, vocabulary = tokens
    lengths = np.array(list(map(len, vocabulary)), dtype=np.int64)
    code_points = np.frombuffer("".join(vocabulary).encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    term_hashes = _combine_hashes(compute_indptr(lengths), code_points, np.ones(len(code_points), dtype=np.int64))
    return _combine_hashes(rows.indptr, term_hashes[rows.indices], lengths[rows.indices])


def _combine_hashes(indptr: Array, hashes: Array, lengths: Array) -> Array:
    """Return the hash of each row's concatenated strings, given the hash and the length of each string."""
    starts = compute_indptr(lengths)
    offsets = starts[:-1] - np.repeat(starts[indptr[:-1]], np.diff(indptr))
    powers = np.cumprod(np.full(offsets.max(initial=0) + 1, HASH_BASE))
    powers = np.append(np.uint64(1), powers)
    return np.diff(np.append(np.uint64(0), np.cumsum(hashes * powers[offsets]))[indptr])
