"""Splitting a job into blocks of bounded memory, and running them on a thread pool."""

from collections.abc import Callable, Iterator, Sequence

from ontosim._core.arrays import Array, CsrMatrix
from ontosim._core.progress import track_progress
from ontosim._core.threads import map_on_threads

# A block and a formula's temporary arrays fit in one core's cache.
BLOCK_CELLS = 1 << 17

_SPARSE_BLOCK_ROWS = 8192


def split_row_blocks(row_count: int, cells_per_row: int, multiple_of: int = 1) -> list[slice]:
    return split_range(row_count, max(1, BLOCK_CELLS // max(1, cells_per_row) // multiple_of) * multiple_of)


def split_range(row_count: int, block_size: int) -> list[slice]:
    block_size = max(1, block_size)
    return [slice(start, min(start + block_size, row_count)) for start in range(0, row_count, block_size)]


def split_by_cost(cumulative_costs: Array, rows: slice, max_cost: int) -> Iterator[slice]:
    """Yield non-empty slices of `rows` within `max_cost`. `cumulative_costs[i]` is the cost of rows before i."""
    row = rows.start
    while row < rows.stop:
        end = int(cumulative_costs.searchsorted(cumulative_costs[row] + max_cost, "right")) - 1
        yield slice(row, row := min(max(end, row + 1), rows.stop))


def map_blocks_parallel[Result](
    function: Callable[[slice], Result], blocks: Sequence[slice], description: str
) -> Iterator[Result]:
    """Yield `function(block)` for each block in order, and report progress under `description`."""
    return track_progress(map_on_threads(function, blocks), len(blocks), description)


def run_blocks_parallel(function: Callable[[slice], None], blocks: Sequence[slice], description: str) -> None:
    for _ in map_blocks_parallel(function, blocks, description):
        pass


def build_csr_parallel(function: Callable[[slice], CsrMatrix], row_count: int, description: str) -> CsrMatrix:
    """Build a CSR matrix in row blocks, which bounds the size of temporary arrays."""
    blocks = split_range(row_count, _SPARSE_BLOCK_ROWS) or [slice(0, 0)]
    return CsrMatrix.stack_rows(list(map_blocks_parallel(function, blocks, description)))
