"""The result of clustering."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, argsort_stable
from ontosim.clustering.embedding import UniquePositions
from ontosim.clustering.field import Field
from ontosim.clustering.naming import ClusterName
from ontosim.ontology.model import Ontology
from ontosim.table import CategoricalColumn, Column, Table

_LEVEL_RATIO = 3
_INFLUENTIAL_COUNT = 5


class Level(NamedTuple):
    assignment: Array
    """The cluster of each row."""
    representatives: Array
    """The index of each cluster's representative concept, starting at cluster 1."""


class Frozen(NamedTuple):
    """The settings that cluster another release in the same space."""

    representatives: tuple[str, ...]
    """The ids of the axis concepts."""
    sigma: float
    k: int | None = None
    min_size: float | None = None


class Clustering(Table):
    """One row per concept or input row. Clusters are numbered from 1, largest first, and noise is cluster 0."""

    def __init__(
        self,
        ontology: Ontology,
        method: str,
        concepts: Array,
        masses: Array,
        axes: Array,
        points: UniquePositions,
        field: Field,
        name_clusters: Callable[[Array], list[ClusterName]],
        min_size: float | None = None,
        rows: Array | None = None,
    ) -> None:
        """`rows` selects the element of `concepts` for each table row, or -1 for none. Default: each once."""
        self._rows = np.arange(len(concepts)) if rows is None else rows
        self.ontology, self.method, self.sigma = ontology, method, field.sigma
        self.indices = self._expand(concepts, -1)
        """The concept index of each row, or -1 if it names no concept."""
        self.mass = self._expand(masses, 0)
        self.axes = axes
        """The concept index of each column of `positions`."""
        self.positions: Array = points.positions.astype(np.float64)
        self.position_of = self._expand(points.position_indices, -1)
        self.merges = field.merges
        """The hierarchy over the modes of the potential, as a SciPy linkage matrix."""
        self.heart_of = self._expand(field.mode_indices[points.position_indices], -1)
        """The mode index of each row, or -1 for noise."""
        self.frozen = Frozen(tuple(ontology.names[axis] for axis in axes), field.sigma, field.k, min_size)
        self._assign_clusters = partial(field.assign_clusters, points.position_indices)
        self._name_clusters = name_clusters
        self._names_by_count: dict[int, list[ClusterName]] = {}
        self.assignment, self.representatives = self._build_level(field.k)
        codes = self._rows + 1
        columns: dict[str, Column] = {
            name: CategoricalColumn(["", *map(texts.__getitem__, concepts.tolist())], codes)
            for name, texts in (("concept_id", ontology.names), ("concept_label", ontology.labels))
        }
        super().__init__(columns | {"cluster": self.assignment} | self._build_name_columns(self.assignment))

    @cached_property
    def levels(self) -> list[Level]:
        """Nested cuts of the hierarchy from coarse to fine, including the cut of this table."""
        k, mode_count = len(self.representatives), len(self.merges) + 1
        counts = {min(mode_count, round(k * _LEVEL_RATIO**power)) for power in range(-3, 3)}
        return [self._build_level(count) for count in sorted(counts) if count > 1 or count == k]

    def names(self, level: Level | None = None) -> list[ClusterName]:
        """Return the structured name of each cluster from 1, for this table or one of its `levels`."""
        return self._names_by_count[len((level or self).representatives)]

    def labels(self, level: Level | None = None) -> list[str]:
        """Return `names` as text."""
        labels, ids = self.ontology.labels, self.ontology.names
        return [name.format_label(lambda index: labels[index] or ids[index]) for name in self.names(level)]

    def with_levels(self) -> Table:
        """Return this table with the columns `level_N`, `level_N_id` and `level_N_label` for each of its `levels`."""
        columns: dict[str, Column] = {}
        for depth, level in enumerate(self.levels, start=1):
            columns[f"level_{depth}"] = level.assignment
            columns |= self._build_name_columns(level.assignment, f"level_{depth}", level)
        names = self.columns
        end = names.index("representative_label") + 1
        return Table({name: self.stored(name) for name in names[:end]} | columns | self._columns)

    def summary(self) -> Table:
        """Return one row per cluster, with its concepts of highest mass."""
        rows = self.rows_by_mass
        clusters, sizes = np.unique(self.assignment[rows], return_counts=True)
        members = np.split(self.indices[rows[argsort_stable(self.assignment[rows])]], sizes.cumsum())[:-1]
        influential = [
            "; ".join(self.ontology.labels[i] for i in member_indices[:_INFLUENTIAL_COUNT])
            for member_indices in members
        ]
        columns = self._build_name_columns(clusters)
        return Table({"cluster": clusters, "size": sizes, **columns, "influential": influential})

    @cached_property
    def rows_by_mass(self) -> Array:
        """The first row of each concept, by descending mass."""
        indices, rows = np.unique(self.indices, return_index=True)
        rows = np.sort(rows[indices >= 0])
        return rows[np.argsort(-self.mass[rows], kind="stable")]

    def _expand(self, values: Array, missing: float) -> Array:
        """Map one value per concept to one per row."""
        expanded: Array = np.append(values, missing)[self._rows]
        return expanded

    def _build_level(self, k: int) -> Level:
        assignment = self._assign_clusters(k)
        names = self._name_clusters(assignment)
        self._names_by_count[len(names)] = names
        return Level(self._expand(assignment, 0), np.array([name.concepts[0] for name in names], dtype=np.int64))

    def _build_name_columns(
        self, clusters: Array, prefix: str = "representative", level: Level | None = None
    ) -> dict[str, Column]:
        ids = [self.ontology.names[index] for index in (level or self).representatives]
        return {
            f"{prefix}_id": CategoricalColumn(["", *ids], clusters),
            f"{prefix}_label": CategoricalColumn(["", *self.labels(level)], clusters),
        }
