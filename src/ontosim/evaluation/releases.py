"""Differences between the clusterings of two releases of an ontology."""

from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim.errors import InputError
from ontosim.evaluation.clusters import ari, compute_contingency_table, match_clusters
from ontosim.table import Table

CHANGE_TYPES = ("moved", "added", "removed")


class Changes(NamedTuple):
    table: Table
    """One row for each concept that moved, was added or was removed. Cluster 0 is none."""
    n_shared: int
    ari: float
    """Over the concepts that both releases have."""


def changes(old: Table, new: Table) -> Changes:
    """Compare two clustering tables by concept id. A new cluster is renumbered as the old one it matches."""
    old_rows, new_rows = (dict(zip(table["concept_id"], range(len(table)), strict=True)) for table in (old, new))
    shared = sorted(old_rows.keys() & new_rows.keys())
    if not shared:
        raise InputError("The two ontologies have no id in common. Give two releases of one ontology.")
    before = old["cluster"][[old_rows[name] for name in shared]]
    after = new["cluster"][[new_rows[name] for name in shared]]
    aligned_ids = _align_cluster_ids(before, after, old["cluster"].max(), new["cluster"].max())
    moved = [shared[i] for i in np.flatnonzero(before != aligned_ids[after])]
    groups = (moved, sorted(new_rows.keys() - shared), sorted(old_rows.keys() - shared))
    names = [name for group in groups for name in group]

    def get_cells(table: Table, rows: dict[str, int], column: str) -> list[str]:
        texts = table[column]
        return [texts[rows[name]] if name in rows else "" for name in names]

    def get_cluster_ids(assignment: Array, rows: dict[str, int]) -> Array:
        return np.append(assignment, 0)[[rows.get(name, -1) for name in names]]

    labels = zip(get_cells(new, new_rows, "concept_label"), get_cells(old, old_rows, "concept_label"), strict=True)
    table = Table(
        {
            "change": [change for change, group in zip(CHANGE_TYPES, groups, strict=True) for _ in group],
            "concept_id": names,
            "concept_label": [new_label or old_label for new_label, old_label in labels],
            "old_cluster": get_cluster_ids(old["cluster"], old_rows),
            "old_representative_id": get_cells(old, old_rows, "representative_id"),
            "old_representative_label": get_cells(old, old_rows, "representative_label"),
            "cluster": get_cluster_ids(aligned_ids[new["cluster"]], new_rows),
            "representative_id": get_cells(new, new_rows, "representative_id"),
            "representative_label": get_cells(new, new_rows, "representative_label"),
        }
    )
    return Changes(table, len(shared), ari(before, after))


def _align_cluster_ids(before: Array, after: Array, old_count: int, new_count: int) -> Array:
    """Map new cluster ids to old ones. Unmatched clusters get ids after the old ones, and noise stays 0."""
    aligned_ids = np.zeros(new_count + 1, dtype=np.int64)
    if (is_clustered := (before > 0) & (after > 0)).any():
        before, after = before[is_clustered], after[is_clustered]
        old_indices, new_indices, _ = match_clusters(compute_contingency_table(before, after))
        aligned_ids[np.unique(after)[new_indices]] = np.unique(before)[old_indices]
    unmatched = np.flatnonzero(aligned_ids == 0)[1:]
    aligned_ids[unmatched] = old_count + 1 + np.arange(len(unmatched))
    return aligned_ids
