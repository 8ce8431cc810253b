"""The text score: the TF-IDF cosine, blended with the embedding cosine and mixed over the clauses of a request."""

import math
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim._core.jit import kernel, kernel_helper


class Mixture(NamedTuple):
    clause_share: float
    clause_damping: float
    embedding_share: float  # For a text with no lexical match.
    embedding_decay: float


class RequestBatch(NamedTuple):
    """Request i has the rows from `indptr[i]`: one for its whole text, and one for each clause if it has several."""

    indptr: Array
    terms: CsrMatrix
    cosines: Array  # The flattened embedding cosines of the rows. Empty without an encoder.
    postings: CsrMatrix
    width: int  # The number of operations.
    mixture: Mixture

    @property
    def steps(self) -> int:
        return 4 * self.terms.row_count * self.width


def compute_scores(batch: RequestBatch) -> Array:
    """Return a row for each request, with a column for each operation."""
    scores = np.empty((len(batch.indptr) - 1, batch.width))
    _score_requests(batch, np.zeros(batch.width), scores.reshape(-1), steps=batch.steps)
    return scores


@kernel
def _score_requests(batch: RequestBatch, zeros: Array, out: Array) -> None:
    for request in range(len(batch.indptr) - 1):
        score_request(batch, request, zeros, out[request * batch.width : (request + 1) * batch.width])


@kernel_helper
def score_request(batch: RequestBatch, request: int, zeros: Array, out: Array) -> None:
    """Mix the score for the whole text with the maximum over its clauses. `zeros` is scratch space.

    Each clause is divided by its best score, so that every task has a hit near the top. The maximum is then rescaled
    to the best score for the whole text.
    """
    for column in range(len(out)):
        out[column] = 0.0
    best_ratio = 0.0
    for row in range(batch.indptr[request] + 1, batch.indptr[request + 1]):
        best = _score_row(batch, row, zeros)
        scale = 1 / (best + batch.mixture.clause_damping)
        best_ratio = max(best_ratio, best * scale)
        for column in range(len(out)):
            out[column] = max(out[column], scale * zeros[column]) + 0.0  # Adding 0 prevents a slow masked store.
            zeros[column] = 0.0
    best = _score_row(batch, batch.indptr[request], zeros)
    share = batch.mixture.clause_share if best_ratio > 0 else 0.0
    scale = share * best / best_ratio if best_ratio > 0 else 0.0
    for column in range(len(out)):
        out[column] = scale * out[column] + (1 - share) * zeros[column]
        zeros[column] = 0.0


@kernel_helper
def _score_row(batch: RequestBatch, row: int, out: Array) -> float:
    """Add one text's scores to the zeros of `out`, and return their maximum."""
    terms, postings, mixture, best = batch.terms, batch.postings, batch.mixture, 0.0
    cosines = batch.cosines[row * batch.width : (row + 1) * batch.width]
    for i in range(terms.indptr[row], terms.indptr[row + 1]):
        start, stop = postings.indptr[terms.indices[i]], postings.indptr[terms.indices[i] + 1]
        weight, columns, values = terms.data[i], postings.indices[start:stop], postings.data[start:stop]
        for j in range(len(columns)):
            score = out[columns[j]] + weight * values[j]
            out[columns[j]] = score
            best = score if score > best else best
    if len(cosines) and _has_positive(cosines):
        # The encoder has less weight the closer the best lexical match is.
        share, best = mixture.embedding_share * math.pow(max(0.0, 1 - best), mixture.embedding_decay), 0.0
        for column in range(len(out)):
            out[column] += share * (cosines[column] - out[column])
            best = max(best, out[column])
    return best


@kernel_helper
def _has_positive(values: Array) -> bool:
    for i in range(len(values)):  # noqa: SIM110 (kernels have no generators)
        if values[i] > 0:
            return True
    return False
