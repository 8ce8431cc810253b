"""Monte Carlo p-values: how often a random query of the same size has a best hit with at least a given score."""

from functools import cached_property

import numpy as np

from ontosim._core.arrays import Array, Arrays, CsrMatrix, compute_indptr
from ontosim.engine.parallel import map_blocks_parallel, run_blocks_parallel, split_range
from ontosim.ranking.likelihood import LikelihoodModel

SAMPLE_COUNT = 1999

# The simulated query sizes. Those between are interpolated. The usual ones are simulated and cached together.
_USUAL_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32)
_SIZES = np.array([*_USUAL_SIZES, 48, 64, 96, 128, 192, 256])
# Queries are drawn from a systematic sample of the annotations, whose log ratios are computed once.
_MAX_POOL_SIZE, _MIN_POOL_SIZE, _MAX_POOL_CELLS = 4096, 512, 1 << 26
_BLOCK_CELLS = 1 << 21
# The simulation uses float32, and a score that ties with a simulated one must count as reached.
_TOLERANCE = 1e-4


class NullDistribution:
    """The best scores of random queries, whose concepts are drawn as often as the profiles use them."""

    def __init__(self, model: LikelihoodModel) -> None:
        self._model = model

    def compute_p_values(self, sizes: Array, scores: Array) -> Array:
        """Return (1 + samples that reach the score) / (1 + samples), or NaN for a size that is not simulated."""
        p_values = np.full(len(scores), np.nan)
        for size in set(sizes[sizes <= _SIZES[-1]].tolist()):
            upper = int(np.searchsorted(_SIZES, size))
            best_scores = self._get_best_scores(upper)
            if upper > 0 and size < _SIZES[upper]:
                fraction = (_SIZES[upper] - size) / (_SIZES[upper] - _SIZES[upper - 1])
                best_scores = best_scores + fraction * (self._get_best_scores(upper - 1) - best_scores)
            lower_counts = np.searchsorted(best_scores, scores[sizes == size] - _TOLERANCE)
            p_values[sizes == size] = (1 + SAMPLE_COUNT - lower_counts) / (1 + SAMPLE_COUNT)
        return p_values

    def _get_best_scores(self, size_index: int) -> Array:
        size = int(_SIZES[size_index])
        sizes = _USUAL_SIZES if size in _USUAL_SIZES else (size,)
        key = f"null distribution {self._model.cache_key} {sizes}"
        return self._model.ontology.prepared(key, lambda: self._simulate(sizes))[str(size)]

    @cached_property
    def _pool(self) -> tuple[Array, Array, Array]:
        """The sampled concepts, their counts in the sample, and their log ratios."""
        model, annotations = self._model, np.sort(self._model.profiles.concepts.indices)
        size = min(
            len(annotations), int(np.clip(_MAX_POOL_CELLS // model.profile_count, _MIN_POOL_SIZE, _MAX_POOL_SIZE))
        )
        concepts, counts = np.unique(
            annotations[(2 * np.arange(size) + 1) * len(annotations) // (2 * size)], return_counts=True
        )
        ratios = np.empty((len(concepts), model.profile_count), dtype=np.float32)

        def fill_ratios(block: slice) -> None:
            ratios[block] = model.compute_log_ratios(concepts[block])[0]

        run_blocks_parallel(fill_ratios, model.split_concepts(len(concepts)), "Preparing p-values")
        return concepts, counts, ratios

    def _simulate(self, sizes: tuple[int, ...]) -> Arrays:
        """Return the sorted best scores for each size. The queries of one sample are prefixes of one random order."""
        concepts, counts, ratios = self._pool
        lengths = np.minimum(sizes, len(concepts))
        prefix_positions = np.concatenate([np.arange(length) for length in lengths])

        def simulate_block(block: slice) -> Array:
            sample_count = block.stop - block.start
            # Raw bits are stable across NumPy releases. Exponential keys give a weighted order without replacement.
            bits = np.random.PCG64(0).advance(block.start * len(concepts)).random_raw((sample_count, len(concepts)))
            order = np.argsort(-np.log((bits + 1.0) / 2.0**64) / counts, axis=1)
            queries = CsrMatrix(compute_indptr(np.tile(lengths, sample_count)), order[:, prefix_positions].ravel())
            weights = self._model.compute_weights(queries._replace(indices=concepts[queries.indices]))
            scores: Array = queries.with_data(weights).to_scipy(len(concepts), np.float32) @ ratios
            return scores.max(axis=1).reshape(sample_count, len(sizes))

        blocks = split_range(SAMPLE_COUNT, _BLOCK_CELLS // (len(sizes) * max(ratios.shape)))
        best_scores = np.concatenate(list(map_blocks_parallel(simulate_block, blocks, "Simulating random queries")))
        return {
            str(size): np.sort(column).astype(np.float64) for size, column in zip(sizes, best_scores.T, strict=True)
        }
