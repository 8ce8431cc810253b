"""A growing set of integers, for semi-naive closure computation."""

import numpy as np

from ontosim._core.arrays import Array, is_in_sorted, sort_unique


class KeySet:
    """A set of integers as sorted runs, each at most a quarter of the previous, so small inserts are cheap."""

    def __init__(self) -> None:
        self._runs = [np.empty(0, dtype=np.int64)]

    def __len__(self) -> int:
        return sum(map(len, self._runs))

    def add(self, keys: Array) -> Array:
        """Insert `keys` and return the new ones, sorted."""
        runs, keys = self._runs, sort_unique(keys)
        for run in runs:
            keys = keys[~is_in_sorted(keys, run)]
        runs.append(keys)
        while len(runs) > 1 and 4 * len(runs[-1]) >= len(runs[-2]):
            runs[-2:] = [_merge_runs(runs[-2:])]
        return keys

    def to_sorted_array(self) -> Array:
        if len(self._runs) > 1:
            self._runs = [_merge_runs(self._runs)]
        return self._runs[0]


def _merge_runs(runs: list[Array]) -> Array:
    merged = np.concatenate(runs)
    merged.sort(kind="stable")  # The stable sort exploits presorted runs.
    return merged
