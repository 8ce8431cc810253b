"""Algorithm 1 of Gao, Liang and Gao (2015): a sparse function f = K alpha from a few labelled vertices.

    J(alpha) = |K_l alpha - y|^2 + smoothing f'Lf + ridge alpha'K alpha + mu |alpha|_1

The kernel is K = X X' for sparse rows X. Its Nystrom factor G, with K ~ G G', is then X P for a small P, so
neither K nor G is ever held, and f is X times one weight for each column.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array
from threadpoolctl import threadpool_limits

from ontosim._core.arrays import Array, sort_unique
from ontosim.engine.parallel import split_row_blocks
from ontosim.learning.lasso import solve_lasso


@contextmanager
def _limit_blas_threads() -> Iterator[None]:
    """Use one BLAS thread, because LAPACK's rounding depends on the thread count."""
    with threadpool_limits(1, "blas"):
        yield


class Penalties(NamedTuple):
    smoothing: float  # The paper's lambda.
    sparsity: float  # The paper's mu, divided by the smallest mu for which f is 0.
    ridge: float = 0


def generate_permutation(n: int, seed: int) -> Array:
    """Return a random permutation that is stable across NumPy releases."""
    return np.argsort(np.random.PCG64(seed).random_raw(n), kind="stable")


def choose_landmarks(n: int, labeled: Array, count: int, seed: int) -> Array:
    """Return `count` vertices: the labeled ones, sampled if there are too many, and then random others."""
    order = generate_permutation(n, seed)
    return np.sort(order[np.argsort(~np.isin(order, labeled), kind="stable")[:count]])


class NystromKernel:
    """The label-independent precomputation: equations 2 to 6."""

    @_limit_blas_threads()
    def __init__(self, vectors: csr_array, landmarks: Array, is_normalized: bool = True) -> None:
        self.features = sort_unique(vectors[landmarks].indices)
        """The columns that are nonzero in some landmark. Only these can have a weight."""
        self.vectors = vectors[:, self.features]
        landmark_vectors = self.vectors[landmarks]
        eigenvalues, eigenvectors = _compute_eigenpairs((landmark_vectors @ landmark_vectors.T).toarray(), 1e-8)
        self._basis = landmark_vectors.T @ (eigenvectors / np.sqrt(eigenvalues))
        self.degrees = self._compute_degrees()

        gram = self._compute_gram(self.vectors)
        if is_normalized:
            adjacency = self._compute_gram(diags_array(self.degrees**-0.25) @ self.vectors)
            laplacian = gram - adjacency @ adjacency
        else:
            laplacian = self._compute_gram(diags_array(self.degrees**0.5) @ self.vectors) - gram @ gram
        # G'LG. Approximate degrees can give negative eigenvalues, which would make the penalty a reward.
        eigenvalues, eigenvectors = _compute_eigenpairs(laplacian, 0)
        self._laplacian = (eigenvectors * eigenvalues) @ eigenvectors.T

    @_limit_blas_threads()
    def fit_weights(
        self, labeled: Array, labels: Array, penalty_grid: list[Penalties], tolerance: float = 1e-6
    ) -> list[Array]:
        """Return W with f = `self.vectors` W for each element of `penalty_grid`. `labels` has one column per
        output.
        """
        rows = self.vectors[labeled]
        labeled_gram, right_hand_side = self._compute_gram(rows), self._basis.T @ (rows.T @ labels)
        spectra = {
            smoothing: _compute_eigenpairs(labeled_gram + smoothing * self._laplacian, -np.inf)
            for smoothing in {penalties.smoothing for penalties in penalty_grid}
        }

        def solve(penalties: Penalties) -> Array:
            if penalties.sparsity >= 1:
                return np.zeros((len(self.features), labels.shape[1]))
            eigenvalues, eigenvectors = spectra[penalties.smoothing]
            eigenvalues = eigenvalues + penalties.ridge
            mask = eigenvalues > 1e-10 * eigenvalues.max(initial=0)
            roots, eigenvectors = np.sqrt(eigenvalues[mask]), eigenvectors[:, mask]
            targets = eigenvectors.T @ right_hand_side / roots[:, None]
            if not penalties.sparsity:
                return np.asarray(self._basis @ (eigenvectors / roots @ targets))
            # Equations 8 and 9. The paper first rotates the rows to Q's eigenvectors, which changes nothing.
            transform = self._basis @ (eigenvectors * roots)
            alpha = [solve_lasso(self.vectors, transform, b, penalties.sparsity, tolerance) for b in targets.T]
            return self._project(self.vectors.T @ np.column_stack(alpha))

        return list(map(solve, penalty_grid))

    def _project(self, weights: Array) -> Array:
        return np.asarray(self._basis @ (self._basis.T @ weights))

    def _compute_gram(self, rows: csr_array) -> Array:
        """Return G'G restricted to `rows` of X."""
        if rows.shape[0] < rows.shape[1]:
            factor = rows @ self._basis
            return np.asarray(factor.T @ factor)
        return np.asarray(self._basis.T @ ((rows.T @ rows) @ self._basis))

    def _compute_degrees(self) -> Array:
        """Return G G'1, clamped to the diagonal of G G' because the approximation can be negative."""
        degrees: Array = self.vectors @ self._project(self.vectors.sum(axis=0))
        low_degree_rows = np.flatnonzero(degrees <= self.vectors.power(2).sum(axis=1))
        for block in split_row_blocks(len(low_degree_rows), self._basis.shape[1]):
            diagonal = np.square(self.vectors[low_degree_rows[block]] @ self._basis).sum(axis=1)
            degrees[low_degree_rows[block]] = np.maximum(degrees[low_degree_rows[block]], diagonal + 1e-12)
        return degrees


def _compute_eigenpairs(symmetric: Array, min_relative_eigenvalue: float) -> tuple[Array, Array]:
    eigenvalues, eigenvectors = np.linalg.eigh(symmetric)
    mask = eigenvalues > min_relative_eigenvalue * eigenvalues.max(initial=1e-300)
    return eigenvalues[mask], eigenvectors[:, mask]
