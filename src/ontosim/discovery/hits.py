"""The hits of a search, and their conversion to tables."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim.discovery.entries import OperationEntry
from ontosim.formats.services.outlines import derive_input_schema
from ontosim.table import Table


class ExplanationRow(NamedTuple):
    part: str
    requested: str
    offered: str
    similarity: float
    reason: str


class Hits(NamedTuple):
    """Parallel arrays. The hits of one request are consecutive and in rank order."""

    requests: Array
    entries: Array
    scores: Array
    tied_requests: list[int]  # Those whose last hit ties with an excluded one.
    explanations: Sequence[list[ExplanationRow]] = ()

    @staticmethod
    def from_rows(
        rows: list[tuple[int, int, float]], tied: list[int], explanations: list[list[ExplanationRow]]
    ) -> Hits:
        requests, entries, scores = np.array(rows).reshape(-1, 3).T
        return Hits(requests.astype(np.int64), entries.astype(np.int64), scores, tied, explanations)


def merge_hits(parts: list[tuple[list[int], Hits]]) -> Hits:
    """Merge searches for subsets of the requests. Each part lists the positions of its requests."""
    empty = np.zeros(0, np.int64)
    requests = np.concatenate([empty, *(np.array(positions)[hits.requests] for positions, hits in parts)])
    order = np.argsort(requests, kind="stable")
    explanations = [rows for _, hits in parts for rows in hits.explanations]
    return Hits(
        requests[order],
        np.concatenate([empty, *(hits.entries for _, hits in parts)])[order],
        np.concatenate([np.zeros(0), *(hits.scores for _, hits in parts)])[order],
        sorted(positions[request] for positions, hits in parts for request in hits.tied_requests),
        [explanations[position] for position in order] if explanations else [],
    )


def list_details(entries: Sequence[OperationEntry]) -> dict[str, list[str]]:
    return {
        "description": [operation.description or service.description for service, operation in entries],
        "input_schema": [operation.input_schema or derive_input_schema(operation.inputs) for _, operation in entries],
    }


def build_table(columns: dict[str, Any], explanations: Sequence[list[ExplanationRow]] | None) -> Table:
    """With `explanations`, repeat each hit for each of its explanation rows."""
    if explanations is not None:
        counts, rows = list(map(len, explanations)), [row for hit_rows in explanations for row in hit_rows]
        columns = {
            name: np.asarray(column, getattr(column, "dtype", object)).repeat(counts)
            for name, column in columns.items()
        }
        columns |= {name: [getattr(row, name) for row in rows] for name in ExplanationRow._fields}
        columns["similarity"] = np.array(columns["similarity"], np.float64)
    return Table(
        {
            name: column.tolist() if getattr(column, "dtype", None) == np.dtype(object) else column
            for name, column in columns.items()
        }
    )
