"""Prefetching for kernels that visit the rows of a sparse matrix in random order."""

from ontosim._core.arrays import Array, CsrMatrix
from ontosim._core.jit import kernel_helper, prefetch

_DISTANCE = 4


@kernel_helper
def prefetch_next_rows(matrix: CsrMatrix, rows: Array, position: int) -> None:
    """Prefetch the entries of the rows that follow `rows[position]`."""
    if position + 2 * _DISTANCE < len(rows):
        prefetch(matrix.indptr, rows[position + 2 * _DISTANCE])
        prefetch(matrix.indices, matrix.indptr[rows[position + _DISTANCE]])
