"""Sentence embeddings of names and texts, as further candidates and evidence."""

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim._core.top_k import select_top_k
from ontosim.engine.dense import QUANTIZED_NORM
from ontosim.engine.parallel import split_row_blocks
from ontosim.text.embeddings import Encoder


class NameEmbeddings:
    def __init__(self, encoder: Encoder, names: list[str]) -> None:
        self.encoder = encoder
        self._vectors = encoder.encode_quantized(names)

    def find_nearest_names(self, vectors: Array, names: Array, count: int) -> tuple[Array, Array]:
        """Return (row of `vectors`, name) pairs: the `count` nearest of `names` for each nonzero row."""
        name_vectors = self._vectors if len(names) == len(self._vectors) else self._vectors[names]
        nearest = [
            select_top_k(products.astype(np.float64), count)
            for block in split_row_blocks(len(vectors), len(names))
            for products in vectors[block] @ name_vectors.T
        ]
        rows = np.repeat(np.arange(len(vectors)), list(map(len, nearest)))
        is_nonzero = vectors.any(axis=1)[rows]
        return rows[is_nonzero], names[np.concatenate(nearest)][is_nonzero]

    def compute_cosines(self, vectors: Array, candidates: CsrMatrix) -> Array:
        """Return the cosine of each row of `vectors` with each of its `candidates`."""
        products = [self._vectors[candidates.get_row(row)] @ vector for row, vector in enumerate(vectors)]
        return np.concatenate(products).astype(np.float64) / QUANTIZED_NORM**2
