"""`SetMeasure`: groupwise semantic similarity of genes, diseases or other sets of concepts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, lookup_indices
from ontosim._core.cache import compute_hash
from ontosim._core.files import PathLike
from ontosim._core.validation import check_collection, check_scalar_arguments
from ontosim.engine.results import (
    Axis,
    Matrix,
    check_same_length,
    collect_tables,
    iter_neighbor_tables,
    score_matrix,
    score_pairs,
)
from ontosim.engine.scorer import Scorer
from ontosim.engine.sets import AggregatingScorer, find_best_matches
from ontosim.errors import (
    InputError,
    OptionError,
    UnknownNameError,
    check_argument_type,
    emit_warning,
    format_truncated_list,
)
from ontosim.formats.annotations.loading import load_set_table
from ontosim.measures.measure import Concepts, Measure
from ontosim.measures.pair_files import warn_unscored
from ontosim.measures.registry import get_spec_by_name
from ontosim.measures.set_registry import SET_MEASURES, SetMeasureSpec
from ontosim.ontology.annotations import Annotations
from ontosim.table import CategoricalColumn, Table

if TYPE_CHECKING:
    from ontosim.engine.partitioned.job import Section
    from ontosim.engine.partitioned.manifest import Manifest

type ConceptSets = Mapping[str, Concepts]

EACH_ASPECT = "each"

_COUNT_COLUMNS = ("subject_annotation_count", "object_annotation_count")


class SetMeasure:
    """Scores sets of concepts, such as genes, diseases or patients. An empty set is reported, not scored."""

    def __init__(self, spec: SetMeasureSpec, measure: Measure, aspect: str | None = None) -> None:
        self.spec = spec
        self.name = spec.name
        self.measure = measure
        self.ontology = measure.ontology
        self._is_per_aspect = aspect is not None and str(aspect).lower() == EACH_ASPECT
        if self._is_per_aspect and not self.ontology.aspects:
            raise OptionError(f"{self.ontology.source} has no aspects. Omit the aspect option.")
        self.aspect = EACH_ASPECT if self._is_per_aspect else aspect and self.ontology.aspect_named(aspect)

    def __reduce__(self) -> tuple[Any, ...]:
        return set_measure, (self.name, self.measure, self.aspect)

    def __repr__(self) -> str:
        return f"<SetMeasure {self.method}>"

    @property
    def method(self) -> str:
        """The provenance line: set measure, aspect, concept measure, IC source and ontology version."""
        aspect = self.aspect or ("aspects pooled" if self.ontology.aspects else "")
        name = f"{self.name} ({aspect})" if aspect else self.name
        if self.spec.uses_measure:
            return f"{name} of {self.measure.method}"
        return f"{name}; {self.measure.inputs.describe(uses_ic=self.name != 'simui')}"

    def split_aspects(self) -> list[SetMeasure]:
        """Return one measure per aspect for `aspect="each"`, and otherwise only this measure."""
        if not self._is_per_aspect:
            return [self]
        return [SetMeasure(self.spec, self.measure, aspect) for aspect in self.ontology.aspects]

    def map_aspects(self, make_tables: Callable[[SetMeasure], Iterable[Table]]) -> Iterator[Table]:
        """Yield the tables of each of `split_aspects()`, with an `aspect` column for `aspect="each"`."""
        for measure in self.split_aspects():
            tables = make_tables(measure)
            yield from map(measure._add_aspect_column, tables) if self._is_per_aspect else tables

    def score(self, a: Concepts, b: Concepts) -> float:
        """Return the similarity of two lists of concepts. Raise `InputError` if one is empty."""
        first, second = self._resolve_single_set(a, "first"), self._resolve_single_set(b, "second")
        return float(self._score_pairs(first, second, np.arange(1), np.arange(1))[0])

    def pairs(self, subjects: Sequence[Concepts], objects: Sequence[Concepts]) -> Array:
        """Score `subjects[i]` against `objects[i]`. The result is NaN where either set is empty."""
        check_collection("subjects", subjects)
        check_collection("objects", objects)
        sides = [
            {f"{role} {i}": concepts for i, concepts in enumerate(sets)}
            for role, sets in (("subject", subjects), ("object", objects))
        ]
        (left, _), (right, _) = (self._resolve_sets(sets) for sets in sides)
        return self._score_pairs(left, right, np.arange(left.row_count), np.arange(right.row_count))

    def entity_pairs(self, entities: ConceptSets, subjects: Sequence[str], objects: Sequence[str]) -> Array:
        """Score pairs of keys of `entities`, element by element."""
        check_collection("subjects", subjects)
        check_collection("objects", objects)
        entities = self._load_sets(entities)
        try:
            selected = {name: entities[name] for name in dict.fromkeys([*subjects, *objects])}
        except UnknownNameError:
            raise
        except KeyError as error:
            raise UnknownNameError(f"{error} is not a key of entities.") from error
        sets, _ = self._resolve_sets(selected)
        indices = dict(zip(selected, range(len(selected)), strict=True))
        return self._score_pairs(sets, sets, lookup_indices(indices, subjects), lookup_indices(indices, objects))

    def score_entities(self, annotations: Annotations, subjects: Sequence[str], objects: Sequence[str]) -> Table:
        """Score pairs of entity names in input order. An unresolved row is retained, with a `note` and no score."""

        @cache
        def resolve(name: str) -> tuple[str, str, str]:
            try:
                index = annotations.index(name)
            except UnknownNameError as error:
                return name, "", str(error)
            return annotations.entities[index], annotations.labels[index], ""

        def score_aspect(measure: SetMeasure) -> list[Table]:
            scores = np.full(len(errors), np.nan)
            scores[usable] = measure.entity_pairs(annotations, *([side[row][0] for row in usable] for side in sides))
            is_missing, empty = np.isnan(scores), f"A set {measure._empty_reason}."
            warn_unscored(is_missing)
            notes = [error or (empty if flag else "") for error, flag in zip(errors, is_missing, strict=True)]
            return [Table({**names, "score": scores, "note": notes})]

        sides = list(map(resolve, subjects)), list(map(resolve, objects))
        errors = [f"{a[2]} {b[2]}".strip() for a, b in zip(*sides, strict=True)]
        if not (usable := [row for row, error in enumerate(errors) if not error]):
            raise InputError(f"No row names two entities. {' '.join(errors[:1])}")
        names = {
            f"{role}_{field}": [entity[index] for entity in side]
            for role, side in zip(("subject", "object"), sides, strict=True)
            for index, field in enumerate(("id", "label"))
        }
        return Table.joined(self.map_aspects(score_aspect))

    def matrix(self, rows: ConceptSets, columns: ConceptSets | None = None) -> Matrix:
        """Every row against every column, with NaN for an empty set. The columns default to the rows.

        An entity that `Annotations.select` found by its symbol has that symbol as its name.
        """
        (left, row_axis), (right, column_axis) = self._resolve_axes(rows, columns)
        scorer, values = self.build_scorer(left, right), None
        if left is right and self.measure.spec.symmetric and isinstance(scorer, AggregatingScorer):
            values = scorer.score_square_matrix(row_axis.indices)
        if values is None:
            values = score_matrix(scorer, row_axis.indices, column_axis.indices)
        if values.shape != (left.row_count, right.row_count):
            scored, values = values, np.full((left.row_count, right.row_count), np.nan)
            values[np.ix_(row_axis.indices, column_axis.indices)] = scored
        axes = []
        for sets, axis in ((rows, row_axis), (rows if columns is None else columns, column_axis)):
            names = sets.display_names if isinstance(sets, Annotations) else axis.ids
            axes.append(Axis(np.arange(len(names)), names, axis.labels))
        return Matrix(values, *axes)

    def similar(
        self, sets: ConceptSets, k: int | None = 10, *, among: ConceptSets | None = None, min_score: float | None = None
    ) -> Table:
        """The k nearest to each set, other than the one of its own name. `among` defaults to `sets`."""
        return collect_tables(self.similar_parts(sets, k, among=among, min_score=min_score))

    def similar_parts(
        self, sets: ConceptSets, k: int | None = 10, *, among: ConceptSets | None = None, min_score: float | None = None
    ) -> Iterator[Table]:
        """Yield the rows of `similar` as consecutive tables, for results that do not fit in memory."""
        return self.map_aspects(lambda measure: measure._iter_neighbors(sets, among, k, min_score))

    @check_scalar_arguments
    def write_parts(
        self,
        folder: PathLike,
        rows: ConceptSets,
        columns: ConceptSets | None = None,
        *,
        k: int | None = None,
        min_score: float | None = None,
        scheduler: str | None = None,
    ) -> Manifest:
        """As `Measure.write_parts`, for sets. Empty ones are left out."""
        from ontosim.engine.partitioned.runner import write_parts

        return write_parts(folder, self.build_sections(rows, columns), k, min_score, scheduler)

    def build_sections(self, rows: ConceptSets, columns: ConceptSets | None = None) -> list[Section]:
        """Return the job descriptions that `write_parts` passes to the engine, one per aspect."""
        return [measure.section(rows, columns, with_aspect=self._is_per_aspect) for measure in self.split_aspects()]

    def section(self, rows: ConceptSets, columns: ConceptSets | None = None, *, with_aspect: bool = False) -> Section:
        """Return the job description of one aspect, or of the pooled aspects."""
        from ontosim.engine.partitioned.job import Section

        (left, row_axis), (right, column_axis) = self._resolve_axes(rows, columns)
        names = [list(texts) for axis in (row_axis, column_axis) for texts in (axis.ids, axis.labels)]
        metadata = self.measure.facts() | {
            "set measure": self.name,
            "aspect": self.aspect or "pooled",
            "entities": compute_hash(*left, *right, names)[:16],
        }
        metadata["added columns"] = "annotation counts, aspect" if with_aspect else "annotation counts"

        def add_columns(table: Table) -> Table:
            table = _add_annotation_counts(left.row_lengths, right.row_lengths, table)
            return self._add_aspect_column(table) if with_aspect else table

        axes = _sort_columns_by_id(row_axis, column_axis)
        return Section(self.build_scorer(left, right), *axes, self.method, metadata, add_columns)

    def explain(self, a: Concepts, b: Concepts) -> Table:
        """Each concept of either set with its best match in the other, and the reason for their score."""
        first = self._resolve_single_set(a, "first").indices.astype(np.int64)
        second = self._resolve_single_set(b, "second").indices.astype(np.int64)
        forward, backward = find_best_matches(self.measure.scorer, first, second)
        subjects, objects = np.concatenate([first, first[backward]]), np.concatenate([second[forward], second])
        scores = score_pairs(self.measure.scorer, subjects, objects)
        is_second = np.arange(len(scores)) >= len(first)
        order = np.lexsort((-scores, is_second))
        subjects, objects, scores = subjects[order], objects[order], scores[order]
        names = Axis(np.arange(len(self.ontology)), self.ontology.names, self.ontology.labels)
        return Table(
            {
                "set": ["second" if flag else "first" for flag in is_second],
                **names.build_columns("concept", np.where(is_second, objects, subjects)),
                **names.build_columns("match", np.where(is_second, subjects, objects)),
                "score": scores,
                "reason": [
                    self.measure.explain(names.ids[subject], names.ids[other]).reason
                    for subject, other in zip(subjects, objects, strict=True)
                ],
            }
        )

    def compare(self, annotations: Annotations, subject: str, other: str) -> Table:
        """Return the score of two entities, repeated on a row for each best match."""
        first, second = annotations.select(subject), annotations.select(other)
        (a,), (b,) = first.values(), second.values()
        pair = {"subject_id": first.entities, "subject_label": first.labels}
        pair |= {"object_id": second.entities, "object_label": second.labels, "measure": [self.name]}

        def compare_aspect(measure: SetMeasure) -> list[Table]:
            # Genes often lack one aspect. That gives NaN for the aspect instead of an error.
            score = measure.matrix(first, second).values[0, 0] if self._is_per_aspect else measure.score(a, b)
            matches: Table | dict[str, Any] = defaultdict(lambda: [""], score=[score])
            matches = matches if np.isnan(score) else measure.explain(a, b)
            row_count = len(matches["score"])
            columns = {name: cell * row_count for name, cell in pair.items()} | {"score": np.full(row_count, score)}
            columns |= {
                name: matches[name] for name in ("set", "concept_id", "concept_label", "match_id", "match_label")
            }
            columns |= {"match_score": np.array(matches["score"]), "reason": matches["reason"]}
            sizes = (measure.in_aspect(sets.concepts).row_lengths.repeat(row_count) for sets in (first, second))
            return [Table(columns | dict(zip(_COUNT_COLUMNS, sizes, strict=True)))]

        return Table.joined(self.map_aspects(compare_aspect))

    def _add_aspect_column(self, table: Table) -> Table:
        codes = np.full(len(table), self.ontology.aspects.index(str(self.aspect)))
        return table.with_columns({"aspect": CategoricalColumn(self.ontology.aspects, codes)})

    def _iter_neighbors(
        self, rows: ConceptSets, columns: ConceptSets | None, k: int | None, min_score: float | None
    ) -> Iterator[Table]:
        (left, row_axis), (right, column_axis) = self._resolve_axes(rows, columns)
        axes = _sort_columns_by_id(row_axis, column_axis)
        tables = iter_neighbor_tables(self.build_scorer(left, right), *axes, k, min_score)
        return map(partial(_add_annotation_counts, left.row_lengths, right.row_lengths), tables)

    def build_scorer(self, subjects: CsrMatrix, objects: CsrMatrix) -> Scorer:
        """Return the engine's scorer for two collections of sets of concept indices."""
        scorer = self.spec.build(self.measure, subjects, objects)
        scorer.omits_zeros = self.measure.scorer.omits_zeros or not self.spec.uses_measure
        return scorer

    def _score_pairs(self, left: CsrMatrix, right: CsrMatrix, subjects: Array, objects: Array) -> Array:
        check_same_length(subjects, objects)
        is_scored = (left.row_lengths[subjects] > 0) & (right.row_lengths[objects] > 0)
        scores = np.full(len(subjects), np.nan)
        scores[is_scored] = score_pairs(self.build_scorer(left, right), subjects[is_scored], objects[is_scored])
        return scores

    def _resolve_single_set(self, concepts: Concepts, ordinal: str) -> CsrMatrix:
        sets = self.in_aspect(Annotations.of(self.ontology, {ordinal: concepts}).concepts)
        if not len(sets.indices):
            raise InputError(f"The {ordinal} set {self._empty_reason}. Scoring requires at least one concept.")
        return sets

    def _resolve_axes(
        self, rows: ConceptSets, columns: ConceptSets | None
    ) -> tuple[tuple[CsrMatrix, Axis], tuple[CsrMatrix, Axis]]:
        row_axis = self._resolve_sets(rows)
        return row_axis, row_axis if columns is None or columns is rows else self._resolve_sets(columns)

    def _load_sets(self, sets: ConceptSets) -> ConceptSets:
        mapping: ConceptSets = load_set_table(sets, self.ontology)
        if not hasattr(mapping, "items"):
            raise OptionError(f"Expected a mapping from names to concepts, or a table, got {type(sets).__name__}.")
        return mapping

    def _resolve_sets(self, mapping: ConceptSets) -> tuple[CsrMatrix, Axis]:
        """Return the sets as concept indices, and the axis of the non-empty ones."""
        entities = Annotations.of(self.ontology, self._load_sets(mapping))
        sets = self.in_aspect(entities.concepts)
        if len(empty := np.flatnonzero(sets.row_lengths == 0)):
            names = format_truncated_list([str(entities.labels[index]) for index in empty.tolist()])
            emit_warning(f"Not scored, because the set {self._empty_reason}: {names}.")
        return sets, Axis(np.flatnonzero(sets.row_lengths), entities.entities, entities.labels)

    def in_aspect(self, sets: CsrMatrix) -> CsrMatrix:
        """Sets of indices, without the concepts outside this measure's aspect."""
        sets = CsrMatrix(sets.indptr, sets.indices)
        if self.aspect is None:
            return sets
        if self._is_per_aspect:
            raise OptionError('With aspect="each" there is one result per aspect. Call this on `split_aspects()`.')
        aspect_index = self.ontology.aspects.index(self.aspect)
        return sets.filter_entries(self.ontology.taxonomy.aspect[sets.indices] == aspect_index)

    @property
    def _empty_reason(self) -> str:
        return "is empty" if self.aspect is None else f"has no concept in {self.aspect}"


def _add_annotation_counts(subject_counts: Array, object_counts: Array, table: Table) -> Table:
    counts = subject_counts[table.get_codes("subject_id")], object_counts[table.get_codes("object_id")]
    return table.with_columns(dict(zip(_COUNT_COLUMNS, counts, strict=True)))


def _sort_columns_by_id(row_axis: Axis, column_axis: Axis) -> tuple[Axis, Axis, Array]:
    """Return the row axis, the column axis sorted by id, and the column position of each row's id, or -1."""
    sorted_indices = sorted(column_axis.indices.tolist(), key=lambda index: str(column_axis.ids[index]))
    positions = {column_axis.ids[index]: position for position, index in enumerate(sorted_indices)}
    self_positions = np.array(
        [positions.get(row_axis.ids[index], -1) for index in row_axis.indices.tolist()], dtype=np.int64
    )
    return row_axis, column_axis._replace(indices=np.array(sorted_indices, dtype=np.int64)), self_positions


@check_scalar_arguments
def set_measure(name: str, measure: Measure, aspect: str | None = None) -> SetMeasure:
    """Build a groupwise measure over a measure of concepts.

    Args:
        name: A name that `ontosim measures --sets` lists, such as "best_match_average" or "simgic".
        measure: The measure of concepts, which also supplies the information content.
        aspect: One aspect of the ontology, or "each" for tables with an `aspect` column. By default all are pooled.

    Raises:
        OptionError: `name` or `aspect` is unknown.

    Examples:
        >>> import ontosim
        >>> path = ontosim.measure("path", ontosim.load("example:health"))
        >>> ontosim.set_measure("best_match_average", path).score(["Dentist"], ["Dentist", "Orthodontist"])
        0.8125
    """
    check_argument_type("measure", Measure, measure)
    return SetMeasure(get_spec_by_name(name, SET_MEASURES, "set measure"), measure, aspect)
