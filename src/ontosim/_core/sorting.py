"""In-place sorting for kernels."""

from ontosim._core.arrays import Array
from ontosim._core.jit import kernel_helper


@kernel_helper
def sort_range(values: Array, start: int, stop: int) -> None:
    """Shell sort: kernels cannot allocate, and a typical row is short enough for a single insertion pass."""
    gap = 1
    while 32 * gap < stop - start:
        gap = 3 * gap + 1
    while gap:
        for i in range(start + gap, stop):
            value, j = values[i], i
            while j >= start + gap and values[j - gap] > value:
                values[j] = values[j - gap]
                j -= gap
            values[j] = value
        gap //= 3
