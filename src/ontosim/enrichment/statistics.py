"""The hypergeometric test and the Benjamini-Hochberg adjustment. Importing scipy.stats takes longer than a run."""

import math
from typing import Any

import numpy as np

from ontosim._core.arrays import Array, compute_indptr, concatenate_ranges


def compute_hypergeometric_p_values(hit_counts: Array, set_sizes: Array, sample_size: int, population: int) -> Array:
    """Return P(X >= hit_counts), where X counts the members of each set in a sample drawn without replacement."""
    log_factorials: Any = np.fromiter(map(math.lgamma, range(1, population + 2)), dtype=np.float64)

    def compute_log_binomial(n: Array | int, k: Array | int) -> Array:
        result: Array = log_factorials[n] - log_factorials[k] - log_factorials[n - k]
        return result

    p_values = np.ones(len(hit_counts))
    rows = np.flatnonzero(hit_counts > np.maximum(0, sample_size + set_sizes - population))
    lengths = np.minimum(set_sizes[rows], sample_size) - hit_counts[rows] + 1
    counts, sizes = concatenate_ranges(hit_counts[rows], lengths), np.repeat(set_sizes[rows], lengths)
    log_probabilities = (
        compute_log_binomial(sizes, counts)
        + compute_log_binomial(population - sizes, sample_size - counts)
        - compute_log_binomial(population, sample_size)
    )
    p_values[rows] = np.add.reduceat(np.exp(log_probabilities), compute_indptr(lengths)[:-1])
    return np.minimum(p_values, 1, out=p_values)


def adjust_benjamini_hochberg(p_values: Array) -> Array:
    """Return the adjusted p-values of Benjamini and Hochberg (1995), which control the false discovery rate."""
    order = np.argsort(p_values, kind="stable")[::-1]
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return adjusted
