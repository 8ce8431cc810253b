"""An all-pairs job, partitioned into row blocks and then into Parquet parts of bounded size.

Part boundaries depend only on the job, so a part has the same bytes on any worker.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from threading import Lock
from typing import NamedTuple

from ontosim._core.arrays import Array, compute_indptr
from ontosim.engine.parallel import split_by_cost, split_range
from ontosim.engine.partitioned.part_file import Part, Span, encode_part
from ontosim.engine.results import Axis, build_pair_table
from ontosim.engine.scorer import Scorer
from ontosim.engine.top_k import PairFinder, create_cell_finder, create_neighbor_finder
from ontosim.table import Table

_TARGET_BLOCK_COUNT = 32


class PartitionSizes(NamedTuple):
    min_block_cells: int = 1 << 22
    max_block_cells: int = 1 << 28
    step_pairs: int = 1 << 21  # A step covers as many rows as can yield this many pairs.
    part_pairs: int = 1 << 19  # A part ends with its block, or after the step that reaches this many pairs.


SIZES = PartitionSizes()


class Section(NamedTuple):
    """Rows scored against columns by one scorer. `self_columns` is each row's own column index, or -1."""

    scorer: Scorer
    rows: Axis
    columns: Axis
    self_columns: Array
    method: str
    provenance: Mapping[str, str]  # Every input of the scores, keyed by its name in error messages.
    add_columns: Callable[[Table], Table] | None = None


class Job(NamedTuple):
    sections: Sequence[Section]
    k: int | None
    min_score: float | None
    sizes: PartitionSizes
    fingerprint: str

    def iter_blocks(self) -> Iterator[Span]:
        for section_index, section in enumerate(self.sections):
            row_count, column_count = len(section.rows.indices), len(section.columns.indices)
            cells = max(row_count * column_count // _TARGET_BLOCK_COUNT, self.sizes.min_block_cells)
            if column_count:
                for rows in split_range(row_count, -(-min(cells, self.sizes.max_block_cells) // column_count)):
                    yield Span(section_index, rows.start, rows.stop)


class Workers(NamedTuple):
    submit: Callable[[Span], Future[tuple[Part, bytes]]]
    count_threads: Callable[[], int]


class PartBuilder:
    """Builds parts on any thread. Each section's finder is created once."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._lock = Lock()
        self._finders: dict[int, tuple[PairFinder, Array]] = {}

    def __call__(self, span: Span) -> tuple[Part, bytes]:
        """Build the first part of `span`. It may cover only a prefix of the rows."""
        section, sizes = self._job.sections[span.section], self._job.sizes
        finder, cumulative_costs = self._get_finder(span.section)
        chunks, pair_count, row = [], 0, span.start
        for step in split_by_cost(cumulative_costs, slice(span.start, span.stop), sizes.step_pairs):
            for chunk in map(finder.find_pairs, finder.split_rows(step)):
                chunks.append(chunk)
                pair_count += len(chunk.rows)
            row = step.stop
            if pair_count >= sizes.part_pairs:
                break
        table = build_pair_table(chunks, section.rows, section.columns)
        tie_count = sum(len(chunk.tied_rows) for chunk in chunks)
        chunks.clear()
        part = Part(self._job.fingerprint, span._replace(stop=row), pair_count, tie_count)
        return part, encode_part(table if section.add_columns is None else section.add_columns(table), part)

    def _get_finder(self, section_index: int) -> tuple[PairFinder, Array]:
        with self._lock:
            if section_index not in self._finders:
                scorer, rows, columns, self_columns, *_ = self._job.sections[section_index]
                cutoff = self._job.k, self._job.min_score
                if cutoff == (None, None):
                    finder = create_cell_finder(scorer, rows.indices, columns.indices)
                else:
                    finder = create_neighbor_finder(scorer, rows.indices, columns.indices, self_columns, *cutoff)
                self._finders[section_index] = finder, compute_indptr(finder.max_pair_counts)
            return self._finders[section_index]
