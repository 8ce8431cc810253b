"""Cluster names."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, argsort_stable, compute_indptr, find_run_starts
from ontosim.clustering.parameters import PARAMETERS
from ontosim.ontology.taxonomy import Taxonomy

_MAX_BRANCHES = 3
_MAX_BRANCHES_AFTER_COLON = 2


class ClusterName(NamedTuple):
    """A name of the form "common", "common: A, B and others" or "A, B, C and others"."""

    common: int | None
    """The common ancestor of most members."""
    parts: tuple[int, ...] = ()
    """The cluster's main branches, if `common` is None or too general."""
    has_others: bool = False
    title: str = ""
    """A theme's name, which may reword the label of `common`."""

    @property
    def concepts(self) -> tuple[int, ...]:
        """The concepts that the name asserts to subsume the members."""
        return self.parts if self.common is None else (self.common,)

    def format_label(self, get_label: Callable[[int], str]) -> str:
        items = [*map(get_label, self.parts), *["others"] * self.has_others]
        enumeration = " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
        if self.common is None:
            return enumeration
        return f"{get_label(self.common)}: {enumeration}" if enumeration else get_label(self.common)

    def format_short_label(self, get_label: Callable[[int], str]) -> str:
        """Format the name with a single concept."""
        if self.common is not None:
            return get_label(self.common) + " (part)" * bool(self.parts)
        return ClusterName(None, self.parts[:1], self.has_others or len(self.parts) > 1).format_label(get_label)


class BranchNamer:
    """Names the clusters of nested assignments of `concepts`."""

    def __init__(self, taxonomy: Taxonomy, concepts: Array, branch_sizes: Array) -> None:
        self._taxonomy, self._concepts, self._branch_sizes = taxonomy, concepts, branch_sizes
        # Among nested clusters, the first member and the size identify a cluster.
        self._cache: dict[tuple[int, int], ClusterName] = {}

    def __call__(self, assignment: Array) -> list[ClusterName]:
        """Return the name of each cluster, starting at cluster 1."""
        boundaries = compute_indptr(np.bincount(assignment))[2:-1]
        return [self._get_name(members) for members in np.split(self._concepts[argsort_stable(assignment)], boundaries)]

    def compute_mixed_fraction(self, assignment: Array) -> float:
        """Return the fraction of concepts whose cluster name has no common ancestor."""
        return float(np.array([name.common is None for name in self(assignment)])[assignment - 1].mean())

    def _get_name(self, members: Array) -> ClusterName:
        if (key := (int(members[0]), len(members))) not in self._cache:
            ancestors = self._taxonomy.ancestors.take(members)
            self._cache[key] = _build_name(ancestors, self._branch_sizes, self._taxonomy, len(self._concepts))
        return self._cache[key]


def _build_name(ancestors: CsrMatrix, branch_sizes: Array, taxonomy: Taxonomy, concept_count: int) -> ClusterName:
    """Name a cluster from `ancestors`, which has one row per member."""
    member_counts = np.bincount(ancestors.indices)
    nodes = np.flatnonzero(member_counts)
    nodes = nodes[np.argsort(-taxonomy.depth[nodes], kind="stable")]  # Ties go to the deepest node.
    member_counts, node_sizes = member_counts[nodes], branch_sizes[nodes]
    is_common = member_counts >= PARAMETERS.min_ancestor_coverage * ancestors.row_count
    dice = np.where(is_common, member_counts / (ancestors.row_count + node_sizes), 0)
    best = int(dice.argmax())
    common = int(nodes[best]) if dice[best] else None
    # Only one cluster can contain the majority of a branch, so these names are unique.
    if common is not None and 2 * member_counts[best] > node_sizes[best]:
        return ClusterName(common)
    is_superset = (dice > 0) & (node_sizes >= node_sizes[best]) & (node_sizes > 1)
    if node_sizes[best] >= PARAMETERS.dominant_branch_fraction * concept_count or taxonomy.depth[nodes[best]] == 0:
        common = None

    overlap_fractions = np.where(is_superset, 0, member_counts / node_sizes)
    parts, uncovered_count = _select_main_branches(ancestors, nodes, overlap_fractions)
    if not parts:
        return ClusterName(int(nodes[best]))
    # "common: A, B" implies that A and B are descendants of common.
    listed = parts[:_MAX_BRANCHES_AFTER_COLON]
    if common is not None and all(common in taxonomy.ancestors.get_row(part) for part in listed):
        return ClusterName(common, listed, uncovered_count > 0 or listed != parts)
    return ClusterName(None, parts, uncovered_count > 0)


def _select_main_branches(ancestors: CsrMatrix, nodes: Array, overlap_fractions: Array) -> tuple[tuple[int, ...], int]:
    """Greedy set cover. Return the selected branches and the number of uncovered members."""
    parts: list[int] = []
    while len(parts) < _MAX_BRANCHES:
        gains = np.bincount(ancestors.indices, minlength=nodes.max() + 1)[nodes] * overlap_fractions**2
        if not gains.any():
            break
        parts.append(int(nodes[gains.argmax()]))
        overlap_fractions = np.where(overlap_fractions < PARAMETERS.min_branch_overlap, 0, overlap_fractions)
        is_uncovered = np.ones(ancestors.row_count, dtype=bool)
        is_uncovered[ancestors.row_indices[ancestors.indices == parts[-1]]] = False
        ancestors = ancestors.take(np.flatnonzero(is_uncovered))
    return tuple(parts), ancestors.row_count


def name_by_members(concepts: Array, keys: tuple[Array, ...], assignment: Array) -> list[ClusterName]:
    """Name each cluster from 1 after its first member in the lexicographic order of `keys`."""
    order = np.lexsort((*reversed(keys), assignment))
    first_rows = order[find_run_starts(assignment[order])]
    return list(map(ClusterName, concepts[first_rows[assignment[first_rows] > 0]].tolist()))
