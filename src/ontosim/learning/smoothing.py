"""Laplacian smoothing of a vector-valued function on a sparse graph.

Uses the loss and regularizer of Gao, Liang and Gao (2015) with the adjacency matrix as the kernel, and
solves for f directly:  (I_l + smoothing (L + leak I)) f = I_l Y.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim._core.jit import kernel, prefetch
from ontosim.engine.parallel import run_blocks_parallel, split_range
from ontosim.errors import emit_warning

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Fixed, so that results do not depend on the number of threads.
_COLUMN_BATCH_SIZE = 32
_PREFETCH_DISTANCE, _FLOATS_PER_CACHE_LINE = 8, 16
_TOLERANCE = 1e-3
_MAX_ITERATIONS = 1000


class Smoother:
    """The linear system of one graph. `edges` is a pair of vertex arrays; direction and duplicates are
    ignored.

    `leak` must be positive if a connected component can have no labeled vertex.
    """

    def __init__(self, edges: tuple[Array, Array], is_labeled: Array, smoothing: float = 1, leak: float = 0) -> None:
        self.vertex_count = len(is_labeled)
        sources, targets = np.concatenate(edges), np.concatenate(edges[::-1])
        graph = CsrMatrix.from_pairs(sources[sources != targets], targets[sources != targets], self.vertex_count)
        # Jacobi preconditioning: scale the system to a unit diagonal.
        scale = (is_labeled + smoothing * (1.0 + leak)) ** -0.5
        weight = scale / np.sqrt(np.maximum(graph.row_lengths, 1))
        self._off_diagonal = graph.with_data(-smoothing * weight[graph.row_indices] * weight[graph.indices])
        self._scale = scale.astype(np.float32)[:, None]
        self._label_scale = self._scale * is_labeled[:, None]

    def solve_columns(self, get_labels: Callable[[slice], Array], output_count: int) -> Array:
        """Return f as float32. `get_labels` gives a block of columns for every vertex; unlabeled rows are ignored."""
        f = np.empty((self.vertex_count, output_count), dtype=np.float32)

        def solve_block(columns: slice) -> None:
            target = np.multiply(get_labels(columns), self._label_scale, dtype=np.float32, order="C")
            np.multiply(_solve_conjugate_gradient(self._off_diagonal, target), self._scale, out=f[:, columns])

        run_blocks_parallel(solve_block, split_range(output_count, _COLUMN_BATCH_SIZE), "Learning")
        return f


def make_random_projection(vectors: csr_array, seed: int) -> Callable[[slice], Array]:
    """Return a function that computes column blocks of X P, a random sign projection that approximates
    cosines.
    """

    def project_columns(columns: slice) -> Array:
        shape = vectors.shape[1], columns.stop - columns.start
        # NumPy guarantees stable raw bit streams across releases, but not stable distributions.
        words = np.random.PCG64([seed, columns.start]).random_raw(shape[0] * shape[1] // 64 + 1)
        bits = np.unpackbits(words.astype("<u8").view(np.uint8), count=shape[0] * shape[1])
        projected: Array = vectors @ (2 * bits.view(np.int8) - 1).astype(np.float32).reshape(shape)
        return projected

    return project_columns


def _solve_conjugate_gradient(off_diagonal: CsrMatrix, residual: Array) -> Array:
    """Solve (I + `off_diagonal`) x = b for each column b of `residual`, which is overwritten."""
    solution, direction, product = np.zeros_like(residual), residual.copy(), np.empty_like(residual)
    squared_norm = _compute_column_dots(residual, residual)
    threshold = _TOLERANCE**2 * squared_norm
    for _ in range(_MAX_ITERATIONS):
        if (squared_norm <= threshold).all():
            return solution
        steps = (len(off_diagonal.indices) + len(residual)) * residual.shape[1]
        _multiply_system(off_diagonal, direction, np.empty(residual.shape[1]), product, steps=steps)
        step = _divide_or_zero(squared_norm, _compute_column_dots(direction, product))
        _add_scaled_columns(residual, product, -step, np.empty_like(step), steps=residual.size)
        _add_scaled_columns(solution, direction, step, np.empty_like(step), steps=residual.size)
        squared_norm, previous = _compute_column_dots(residual, residual), squared_norm
        direction *= _divide_or_zero(squared_norm, previous)
        direction += residual
    emit_warning(f"Smoothing did not converge in {_MAX_ITERATIONS:,} iterations. Decrease `smoothing`.")
    return solution


@kernel
def _multiply_system(off_diagonal: CsrMatrix, x: Array, sums: Array, product: Array) -> None:
    """Write (I + `off_diagonal`) @ `x` to `product`. Importing SciPy for this takes longer than a small job."""
    last_entry = len(off_diagonal.indices) - 1
    for row in range(x.shape[0]):
        for column in range(x.shape[1]):
            sums[column] = x[row, column]
        for entry in range(off_diagonal.indptr[row], off_diagonal.indptr[row + 1]):
            weight, other = off_diagonal.data[entry], off_diagonal.indices[entry]
            next_offset = off_diagonal.indices[min(entry + _PREFETCH_DISTANCE, last_entry)] * x.shape[1]
            for column in range(0, x.shape[1] + _FLOATS_PER_CACHE_LINE, _FLOATS_PER_CACHE_LINE):
                prefetch(x, next_offset + column)
            for column in range(x.shape[1]):
                sums[column] += weight * x[other, column]
        for column in range(x.shape[1]):
            product[row, column] = sums[column]


@kernel
def _add_scaled_columns(y: Array, x: Array, scales: Array, scaled_row: Array) -> None:
    """Compute `y += x * scales` in one pass. Storing `scaled_row` makes the interpreter round to float32 too."""
    for row in range(x.shape[0]):
        for column in range(x.shape[1]):
            scaled_row[column] = x[row, column] * scales[column]
        for column in range(x.shape[1]):
            y[row, column] += scaled_row[column]


def _compute_column_dots(a: Array, b: Array) -> Array:
    # Avoids BLAS, whose summation order depends on its thread count.
    dots: Array = np.einsum("ij,ij->j", a, b)
    return dots


def _divide_or_zero(a: Array, b: Array) -> Array:
    ratios: Array = np.divide(a, b, out=np.zeros_like(a), where=b > 0)
    return ratios
