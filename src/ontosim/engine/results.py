"""Labeled results: pair scores, similarity matrices and tables of nearest neighbors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.memory import check_memory_limit
from ontosim.engine.parallel import map_blocks_parallel, run_blocks_parallel, split_row_blocks
from ontosim.engine.scorer import Scorer
from ontosim.errors import OptionError, emit_warning
from ontosim.table import CategoricalColumn, Table

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

    from ontosim.engine.top_k import ScoredPairs

_CELLS_PER_PAIR = 8
_ROWS_PER_CHUNK = 200_000
_BYTES_PER_PAIR = 64
_SIZE_REMEDY = "Keep only the best pairs (--top-k or --min-score; `similar` in Python), or select fewer rows."


class Axis(NamedTuple):
    """The `indices` to score, with the `ids` and `labels` that they index into."""

    indices: Array
    ids: Sequence[str]
    labels: Sequence[str]

    def build_columns(self, prefix: str, positions: Array) -> dict[str, CategoricalColumn]:
        codes = self.indices[positions]
        return {
            f"{prefix}_id": CategoricalColumn(self.ids, codes),
            f"{prefix}_label": CategoricalColumn(self.labels, codes),
        }


class Matrix:
    """Scores in `values`, with ids in `rows` and `columns`, and `row_labels` and `column_labels`."""

    def __init__(self, values: Array, rows: Axis, columns: Axis) -> None:
        self.values = values
        self.rows, self.row_labels = _take_names(rows.ids, rows.indices), _take_names(rows.labels, rows.indices)
        self.columns = _take_names(columns.ids, columns.indices)
        self.column_labels = _take_names(columns.labels, columns.indices)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return len(self.rows), len(self.columns)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    def to_pandas(self) -> pandas.DataFrame:
        """A data frame with the ids as its index and columns. It needs pandas."""
        import pandas

        return pandas.DataFrame(self.values, index=self.rows, columns=self.columns)

    def to_polars(self) -> polars.DataFrame:
        """A data frame whose column `id` holds the row ids. A repeated column name gets the suffix _2, _3, ..."""
        return self._to_table(None).to_polars()

    def to_arrow(self) -> pyarrow.Table:
        """The same as an Arrow table. It needs pyarrow."""
        return self._to_table(None).to_arrow()

    def __repr__(self) -> str:
        return f"Matrix of {len(self.rows):,} x {len(self.columns):,}\n{self._to_table(8)!r}"

    def _repr_html_(self) -> str:
        return f"Matrix of {len(self.rows):,} x {len(self.columns):,}{self._to_table(8)._repr_html_()}"

    def _to_table(self, max_columns: int | None) -> Table:
        columns: dict[str, Any] = {"id": self.rows}
        repeat_counts = Counter[str]()
        for name, values in zip(self.columns[:max_columns], self.values.T, strict=False):
            unique_name = name
            while unique_name in columns:
                repeat_counts[name] += 1
                unique_name = f"{name}_{repeat_counts[name] + 1}"
            columns[unique_name] = values
        return Table(columns)


def check_same_length(subjects: Array, objects: Array) -> None:
    if len(subjects) != len(objects):
        raise OptionError(
            f"subjects and objects must have equal lengths, got {len(subjects):,} and {len(objects):,}. "
            "Use `matrix` to score all combinations."
        )


def score_pairs(scorer: Scorer, subjects: Array, objects: Array) -> Array:
    check_same_length(subjects, objects)
    scores = np.empty(len(subjects))

    def fill_block(block: slice) -> None:
        scores[block] = scorer.score_pairs(subjects[block], objects[block])

    run_blocks_parallel(fill_block, split_row_blocks(len(subjects), _CELLS_PER_PAIR), "Scoring")
    return scores


def score_matrix(scorer: Scorer, rows: Array, columns: Array) -> Array:
    check_memory_limit(8 * len(rows) * len(columns), f"A {len(rows):,} x {len(columns):,} matrix", _SIZE_REMEDY)
    values = np.empty((len(rows), len(columns)))
    score_block = scorer.make_block_scorer(rows, columns)

    def fill_block(block: slice) -> None:
        values[block] = score_block(block)

    run_blocks_parallel(fill_block, scorer.split_rows(len(rows), len(columns)), "Scoring")
    return values


def iter_neighbor_tables(
    scorer: Scorer, rows: Axis, columns: Axis, self_columns: Array, k: int | None, min_score: float | None
) -> Iterator[Table]:
    """Yield the neighbor table in chunks of bounded size. `columns` must be sorted by id, which breaks ties."""
    from ontosim.engine.top_k import ScoredPairs, check_cutoff, create_neighbor_finder

    finder = create_neighbor_finder(scorer, rows.indices, columns.indices, self_columns, *check_cutoff(k, min_score))
    blocks = finder.split_rows(slice(0, len(rows.indices)))
    empty = ScoredPairs(self_columns[:0], self_columns[:0], np.empty(0), self_columns[:0])
    pending, row_count, tied_rows = [empty], 0, list[int]()
    for pairs in map_blocks_parallel(finder.find_pairs, blocks, "Finding neighbors"):
        if row_count >= _ROWS_PER_CHUNK:
            yield build_pair_table(pending, rows, columns)
            pending, row_count = [], 0
        pending.append(pairs)
        row_count += len(pairs.rows)
        tied_rows += pairs.tied_rows.tolist()
    yield build_pair_table(pending, rows, columns)
    if tied_rows:
        first_label = rows.labels[rows.indices[tied_rows[0]]]
        tied_labels = first_label if len(tied_rows) == 1 else f"{first_label} and {len(tied_rows) - 1:,} more"
        emit_warning(f"The cutoff k={k} falls inside a tie for {tied_labels}. Ties are broken by id.")


def collect_tables(chunks: Iterator[Table]) -> Table:
    tables, row_count = [], 0
    for chunk in chunks:
        tables.append(chunk)
        row_count += len(chunk)
        check_memory_limit(_BYTES_PER_PAIR * row_count, f"A list of more than {row_count:,} pairs", _SIZE_REMEDY)
    return Table.joined(tables)


def build_pair_table(chunks: list[ScoredPairs], rows: Axis, columns: Axis) -> Table:
    subjects, objects, scores, _ = map(np.concatenate, zip(*chunks, strict=True))
    return Table(rows.build_columns("subject", subjects) | columns.build_columns("object", objects) | {"score": scores})


def _take_names(names: Sequence[str], indices: Array) -> list[str]:
    return [names[index] for index in indices.tolist()]
