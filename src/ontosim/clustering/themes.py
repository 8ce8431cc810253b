"""Themes: clusters of a term list, such as an enrichment result."""

import math
import re
from functools import cached_property

import numpy as np

from ontosim._core.arrays import Array, sort_unique
from ontosim._core.memory import check_memory_limit
from ontosim.clustering import density, embedding, partition
from ontosim.clustering.field import Field
from ontosim.clustering.hierarchy import cut_linkage, reindex_by_size
from ontosim.clustering.naming import ClusterName
from ontosim.clustering.result import Clustering, Level
from ontosim.clustering.term_distances import compute_term_distances, count_shared_entities
from ontosim.clustering.theme_names import ThemeNamer
from ontosim.errors import TooLargeError, emit_warning
from ontosim.formats.inputs.enrichment import TermTable
from ontosim.measures.measure import Measure
from ontosim.table import CategoricalColumn, Column, Table, parse_numeric_cells, rename_input_column

MAX_TERMS = 10_000  # The full distance matrix is held in memory.
_BYTES_PER_PAIR = 24
_LEVEL_COLUMN = re.compile(r"level_\d+(_id|_label)?")


class Themes(Clustering):
    """One row per unique concept in input order, or one per row of a file, with the file's columns last."""

    _KEEPS_ROWS = False  # Whether a table without columns of its own also gives one row per input row.

    def __init__(self, table: TermTable, k: int | None, measure: Measure) -> None:
        """Cluster the concepts of `table`, each with its minimum p-value. A theme never spans two aspects."""
        ontology, self.input = measure.ontology, table
        # The terms are sorted, so that the result is independent of the input order.
        terms, first_rows = np.unique(table.concepts[table.concepts >= 0], return_index=True)
        if len(terms) > MAX_TERMS:
            raise TooLargeError(
                f"The list has {len(terms):,} concepts; the limit for themes is {MAX_TERMS:,}. "
                "Filter it by significance, or cluster a branch of the ontology with --under."
            )
        check_memory_limit(_BYTES_PER_PAIR * len(terms) ** 2, f"Clustering {len(terms):,} terms", "Filter the list.")
        self._order = np.argsort(first_rows)
        p_values, entity_sets = table.aggregate_by_concept(terms)
        overlaps = count_shared_entities(entity_sets) if any(entity_sets) else None
        self.distances = compute_term_distances(terms, measure, overlaps)
        """The distances between the unique concepts, in the order of their indices."""
        labels, merges = _partition(self.distances, ontology.taxonomy.aspect[terms], k, overlaps is not None)
        self.silhouette = partition.compute_mean_silhouette(self.distances, labels) if len(terms) else math.nan
        self._namer = ThemeNamer(ontology, terms, self.distances, p_values, table.cutoff, overlaps)

        names = self._namer(labels + 1) if len(terms) else []
        axes = np.array([name.common for name in names[: partition.MAX_AXES]], dtype=np.int64)
        positions = embedding.normalize_positions(1 - self.distances[:, np.searchsorted(terms, axes)])
        if np.isnan(p_values).all():
            masses = embedding.compute_concept_masses(ontology.taxonomy)[terms]
        else:
            masses = 1 - np.log10(np.nan_to_num(p_values, nan=1).clip(np.finfo(float).tiny))
        row_by_concept = np.full(len(ontology) + 1, -1)  # The last element is for concept index -1.
        row_by_concept[terms[self._order]] = np.arange(len(terms))
        algorithm = "the semantic field and average linkage, refined" if overlaps is None else "average linkage"
        evidence = "" if overlaps is None else "shared entities and "
        super().__init__(
            ontology,
            f"themes (k={len(names)}) by {algorithm}; {evidence}{measure.method}",
            terms[self._order],
            masses[self._order],
            axes,
            embedding.UniquePositions(positions, self._order, masses, np.ones(len(terms), dtype=np.int64)),
            Field(_estimate_map_sigma(positions), labels, merges, max(len(names), 1)),
            self._name_themes,
            rows=row_by_concept[table.concepts] if table.columns or self._KEEPS_ROWS else None,
        )
        self.p_values = self._expand(p_values[self._order], np.nan)
        """The minimum p-value of each row's concept, over all its rows and conditions, or NaN."""
        self._columns["cluster_name"] = self._build_title_column(self.assignment)
        self.input_columns: list[str] = []
        if table.columns:
            self._add_input_columns(table)

    @cached_property
    def levels(self) -> list[Level]:
        """The themes, preceded by the coarser cuts that do not merge aspects."""
        if not len(self.representatives):
            return []
        aspect_count = len(sort_unique(self.ontology.taxonomy.aspect[self.representatives]))
        return [level for level in super().levels if len(level.representatives) >= aspect_count]

    def summary(self) -> Table:
        """Return one row per theme: its name, best p-value, entities, conditions and most significant terms."""
        summary = super().summary()
        clusters, table = summary["cluster"], self.input
        columns: dict[str, Column] = {"cluster_name": self._build_title_column(clusters)}
        # The rows of `table` for each theme. They differ from this table's if a list repeats a concept.
        theme_by_concept = np.zeros(len(self.ontology) + 1, dtype=np.int64)
        theme_by_concept[self.indices] = self.assignment
        members = [np.flatnonzero(theme_by_concept[table.concepts] == cluster) for cluster in clusters]
        best = np.array([np.fmin.reduce(table.p_values[rows]) for rows in members]).reshape(-1, len(table.conditions))
        if not np.isnan(best).all():
            columns["p_value"] = np.fmin.reduce(best, axis=1)
        if len(table.conditions) > 1:
            columns["conditions"] = ["|".join(np.array(table.conditions)[row < table.cutoff]) for row in best]
        if any(table.entities):
            entity_sets = [sorted({name for row in rows.tolist() for name in table.entities[row]}) for rows in members]
            columns["entity_count"] = np.array(list(map(len, entity_sets)))
            columns["entities"] = list(map("|".join, entity_sets))
        return summary.with_columns(columns)

    def describe_representatives(self) -> str:
        """Return the rule that selected the representatives, with the input columns that it used."""
        table, rule = self.input, "the most typical concept"
        if table.p_value_columns:
            rule = f"the minimum p-value in {', '.join(map(repr, table.p_value_columns))}"
        return f"{rule}, weighted by the entities shared in {table.entity_column!r}" if table.entity_column else rule

    def _name_themes(self, assignment: Array) -> list[ClusterName]:
        return self._namer(assignment[np.argsort(self._order)]) if len(assignment) else []

    def _build_title_column(self, clusters: Array) -> Column:
        return CategoricalColumn(["", *(name.title for name in self.names())], clusters)

    def _add_input_columns(self, table: TermTable) -> None:
        if not np.isnan(table.p_values).all():
            self._columns["is_significant"] = format_significance(np.fmin.reduce(table.p_values, axis=1), table.cutoff)
        used_names = {*self.columns, "note"}
        for input_name, cells in table.columns:
            output_name = "concept_id" if input_name == "input" else input_name
            if output_name in self.columns and list(self[output_name]) == cells:
                continue
            name = rename_input_column(input_name, lambda key: key in used_names or bool(_LEVEL_COLUMN.fullmatch(key)))
            used_names.add(name.casefold())
            self.input_columns.append(name)
            self._columns[name] = parse_numeric_cells(cells)
        self._columns["note"] = table.notes


def format_significance(p_values: Array, cutoff: float) -> Column:
    return CategoricalColumn(["", "yes", "no"], (p_values < cutoff) + 2 * (p_values >= cutoff))


def _partition(distances: Array, aspects: Array, k: int | None, has_entities: bool) -> tuple[Array, Array]:
    """Return the theme of each term, from 0 by descending size, and the linkage matrix over the themes."""
    if not len(aspects):
        return np.empty(0, dtype=np.int64), np.empty((0, 4))
    aspect_count = len(sort_unique(aspects))
    if k is not None and k < aspect_count:
        emit_warning(f"Using {aspect_count} themes, not k={k}: the list has {aspect_count} aspects, which never merge.")
    if k is not None and k > len(aspects):
        emit_warning(f"k={k:,} exceeds the {len(aspects):,} unique concepts of the list.")
    linkage = partition.compute_average_linkage(distances, aspects)
    partition.quantize_distances(distances)
    if k is None:
        labels = cut_linkage(linkage, partition.estimate_theme_count(distances, linkage, aspect_count))
    elif has_entities:
        labels = partition.cut_without_outliers(distances, linkage, aspects, min(max(k, aspect_count), len(aspects)))
    else:
        labels = cut_linkage(linkage, min(max(k, aspect_count), len(aspects)))
    # Refinement moves single terms, which would separate those with the same entities.
    if not has_entities:
        labels = partition.refine_by_aspect(distances, aspects, labels)
    labels = reindex_by_size(labels) - 1
    if k is None and labels.max() + 1 == len(labels) > max(2, aspect_count):
        emit_warning(f"Each of the {len(labels):,} concepts is a singleton theme. To merge some, pass a smaller -k.")
    theme_aspects = aspects[np.unique(labels, return_index=True)[1]]
    return labels, partition.compute_average_linkage(
        partition.compute_cluster_distances(distances, labels), theme_aspects
    )


def _estimate_map_sigma(positions: Array) -> float:
    """Return the bandwidth for the map of the themes."""
    sample = np.unique(positions[:: max(1, math.ceil(len(positions) / partition.MAX_AXES))], axis=0)
    if len(sample) < 2:
        return 1.0
    squared_distances = embedding.compute_squared_distances(sample, sample)
    return density.estimate_sigma(squared_distances, density.find_nearest_neighbors(squared_distances))
