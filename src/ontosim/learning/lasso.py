"""The lasso, |A alpha - b|^2 + mu |alpha|_1, for a wide A that is stored as a product: A' = X T."""

import numpy as np
from scipy.sparse import csr_array

from ontosim._core.arrays import Array
from ontosim._core.jit import kernel
from ontosim.errors import emit_warning

_MIN_WORKING_SET_SIZE = 100
_SWEEP_COUNT = 100
_MAX_ROUNDS = 500


def solve_lasso(vectors: csr_array, transform: Array, target: Array, sparsity: float, tolerance: float) -> Array:
    """Run coordinate descent on a working set until the duality gap is below `tolerance` * b'b.

    `sparsity` is mu divided by the smallest mu for which every coefficient is 0.
    """
    alpha, residual = np.zeros(vectors.shape[0]), target
    correlations = vectors @ (transform @ residual)
    threshold = sparsity * float(np.abs(correlations).max())  # Half of mu.
    if not threshold:
        return alpha
    for _ in range(_MAX_ROUNDS):
        priorities = np.abs(correlations)
        dual_scale = threshold / max(threshold, priorities.max())
        primal = residual @ residual + 2 * threshold * np.abs(alpha).sum()
        dual = 2 * dual_scale * (residual @ target) - dual_scale**2 * (residual @ residual)
        if primal - dual <= tolerance * (target @ target):
            return alpha
        priorities[alpha != 0] = np.inf
        size = min(len(alpha), max(_MIN_WORKING_SET_SIZE, 2 * int(np.count_nonzero(alpha))))
        working_set = _select_top_k(priorities, size)
        columns, coefficients = vectors[working_set] @ transform, alpha[working_set]
        _run_coordinate_descent(
            columns @ columns.T,
            correlations[working_set],
            coefficients,
            threshold,
            steps=size * size * _SWEEP_COUNT / 2,
        )
        alpha[working_set] = coefficients
        residual = target - coefficients @ columns
        correlations = vectors @ (transform @ residual)
    emit_warning("The lasso solver did not converge, so the values are approximate. Increase `sparsity`.")
    return alpha


def _select_top_k(values: Array, k: int) -> Array:
    """Return the sorted indices of the `k` largest values. Ties go to the lower index."""
    kth_value = np.partition(values, -k)[-k]
    above = np.flatnonzero(values > kth_value)
    return np.sort(np.concatenate([above, np.flatnonzero(values == kth_value)[: k - len(above)]]))


@kernel
def _run_coordinate_descent(gram: Array, correlations: Array, alpha: Array, threshold: float) -> None:
    for _ in range(_SWEEP_COUNT):
        for j in range(len(alpha)):
            if gram[j, j] > 0:
                partial_correlation = correlations[j] + gram[j, j] * alpha[j]
                updated = (
                    max(partial_correlation - threshold, 0.0) + min(partial_correlation + threshold, 0.0)
                ) / gram[j, j]
                change = updated - alpha[j]
                if change != 0:
                    alpha[j] = updated
                    for i in range(len(alpha)):
                        correlations[i] -= change * gram[j, i]
