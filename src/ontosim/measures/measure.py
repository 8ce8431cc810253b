"""The public interface to concept measures."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ontosim._core.arrays import Array, sort_unique
from ontosim._core.cache import compute_hash
from ontosim._core.files import PathLike
from ontosim._core.validation import check_scalar_arguments
from ontosim.engine.results import (
    Axis,
    Matrix,
    collect_tables,
    iter_neighbor_tables,
    score_matrix,
    score_pairs,
)
from ontosim.errors import check_argument_type, emit_warning, format_truncated_list
from ontosim.measures.oak import OakColumns
from ontosim.measures.parameters import format_parameter
from ontosim.measures.registry import ExplanationText, IcSource, MeasureInputs, MeasureSpec, find_measure
from ontosim.measures.tuned import TunedRecord, read_tuned
from ontosim.ontology.annotations import Annotations
from ontosim.ontology.model import Name, Ontology
from ontosim.table import Table

if TYPE_CHECKING:
    from ontosim.engine.partitioned.job import Section
    from ontosim.engine.partitioned.manifest import Manifest
    from ontosim.formats.source import Source


type Concepts = Name | Iterable[Name]


class Explanation(NamedTuple):
    """A pair's `score` under a `measure`, with a one-line `reason` and `details` keyed by title."""

    measure: str
    score: float
    reason: str
    details: dict[str, str]

    def __repr__(self) -> str:
        details = (f"  {title}: {text}" for title, text in self.details.items())
        return "\n".join([f"{self.measure} {self.score:.4f}: {self.reason}", *details])


class Measure:
    """A concept similarity measure on one ontology. Concepts may be given by id, label or any other name."""

    file: str | None = None
    threshold: float | None = None
    """For a tuned measure: its source file, and the score threshold that maximized F1."""

    def __init__(self, spec: MeasureSpec, inputs: MeasureInputs, parameters: Mapping[str, Any]) -> None:
        self.spec = spec
        self.name = spec.name
        self.inputs = inputs
        self.ontology = inputs.ontology
        self.parameters = spec.parse_parameters(parameters)
        self.scorer, self._explain = spec.build(inputs, **self.parameters)
        self.scorer.omits_zeros = spec.range[0] == 0

    def __reduce__(self) -> tuple[Any, ...]:
        # The scorer holds closures, so it is rebuilt on unpickling.
        return Measure, (self.spec, self.inputs, self.parameters), {"file": self.file, "threshold": self.threshold}

    def __repr__(self) -> str:
        return f"<Measure {self.method}>"

    @property
    def method(self) -> str:
        """The provenance line: measure, parameters, relations, IC source and ontology version."""
        unused = {
            name for name in self.spec.tunable_weights if self.parameters[name] == self.spec.parameters[name] == 0
        }
        texts = {name: format_parameter(value) for name, value in self.parameters.items() if name not in unused}
        formatted_parameters = ", ".join(f"{name}={text}" for name, text in texts.items() if text)
        name = f"{self.name} ({formatted_parameters})" if formatted_parameters else self.name
        if self.file is not None:
            name += f" from {self.file}, best threshold {self.threshold:g}"
        return f"{name}; {self.inputs.describe(self.spec.uses_ic)}"

    def with_parameters(self, **parameters: Any) -> Measure:
        """Return the same measure on the same inputs, with `parameters` overridden."""
        return Measure(self.spec, self.inputs, self.parameters | parameters)

    def score(self, a: Name, b: Name) -> float:
        """Return the similarity of two concepts."""
        return float(self.pairs([a], [b])[0])

    def pairs(self, subjects: Concepts, objects: Concepts) -> Array:
        """Score `subjects[i]` against `objects[i]` for each i."""
        return score_pairs(self.scorer, *(np.asarray(self.ontology.indices(side)) for side in (subjects, objects)))

    @check_scalar_arguments
    def score_file(self, path: PathLike | Source, *, oak: bool = False) -> Table:
        """Score a file of concept pairs in input order. A row that cannot be scored stays, with a `note`."""
        from ontosim.measures.pair_files import score_pair_file

        table = score_pair_file(path, self.ontology, self._score_listed_pairs)
        return OakColumns(self.inputs).append_to(table) if oak else table

    def matrix(self, rows: Concepts | None = None, columns: Concepts | None = None) -> Matrix:
        """Score every row against every column. `rows` defaults to all concepts, and `columns` to `rows`."""
        row_axis, column_axis = self._build_axes(rows, columns)
        self._warn_across_aspects(np.concatenate([row_axis.indices, column_axis.indices]))
        return Matrix(score_matrix(self.scorer, row_axis.indices, column_axis.indices), row_axis, column_axis)

    @check_scalar_arguments
    def similar(
        self,
        concepts: Concepts | None = None,
        k: int | None = 10,
        *,
        among: Concepts | None = None,
        min_score: float | None = None,
        oak: bool = False,
    ) -> Table:
        """Find the nearest neighbors of each concept, by descending score and then by id.

        Args:
            concepts: The queries. Default: all concepts.
            k: The maximum number of neighbors per query, or None for no limit.
            among: The candidates. Default: all concepts.
            min_score: The inclusive score threshold. Without it, a top-k list omits scores of 0.
            oak: Add the columns of OAK's `TermPairwiseSimilarity`.
        """
        return collect_tables(self.similar_parts(concepts, k, among=among, min_score=min_score, oak=oak))

    @check_scalar_arguments
    def similar_parts(
        self,
        concepts: Concepts | None = None,
        k: int | None = 10,
        *,
        among: Concepts | None = None,
        min_score: float | None = None,
        oak: bool = False,
    ) -> Iterator[Table]:
        """Yield the rows of `similar` in consecutive tables, for a result that does not fit in memory."""
        axes = self._sort_columns_by_id(self._build_axis(concepts), self._build_axis(among))
        tables = iter_neighbor_tables(self.scorer, *axes, k, min_score)
        return map(OakColumns(self.inputs).append_to, tables) if oak else tables

    @check_scalar_arguments
    def write_parts(
        self,
        folder: PathLike,
        rows: Concepts | None = None,
        columns: Concepts | None = None,
        *,
        k: int | None = None,
        min_score: float | None = None,
        scheduler: str | None = None,
        oak: bool = False,
    ) -> Manifest:
        """Write the pairs of `matrix`, or with `k` or `min_score` those of `similar`, as a Parquet directory.

        The same call resumes an interrupted run. `scheduler` is a Dask scheduler's address, or "local".
        """
        from ontosim.engine.partitioned.runner import write_parts

        return write_parts(folder, [self.section(rows, columns, oak=oak)], k, min_score, scheduler)

    def section(self, rows: Concepts | None = None, columns: Concepts | None = None, *, oak: bool = False) -> Section:
        """Return the engine's job description for `write_parts`."""
        from ontosim.engine.partitioned.job import Section

        axes = self._sort_columns_by_id(*self._build_axes(rows, columns))
        provenance = self.facts() | ({"added columns": "oak"} if oak else {})
        return Section(self.scorer, *axes, self.method, provenance, OakColumns(self.inputs).append_to if oak else None)

    def facts(self) -> dict[str, str]:
        """Return the fingerprint of everything that the scores depend on. File names are not included."""
        information = self.inputs.information
        scale = information.is_in_nats, np.asarray(information.nats_per_unit)
        annotation_arrays = () if self.inputs.annotations is None else self.inputs.annotations.concepts
        return {
            "ontology": self.ontology.content_digest()[:16],
            "annotations or IC": compute_hash(information.values, *scale, *annotation_arrays)[:16],
            "measure": f"{self.name} {json.dumps(self.parameters, sort_keys=True, default=dict)}",
        }

    def explain(self, a: Name, b: Name) -> Explanation:
        """Return the score of two concepts, with the reasons for it."""
        first, second = self.ontology[a], self.ontology[b]
        if self.scorer.groups is not None and first.aspect != second.aspect:
            text = ExplanationText(f"different aspects: {first.aspect} and {second.aspect}", {})
        else:
            text = self._explain(first.index, second.index)
        component_index = self.inputs.taxonomy.component_index
        if first != second and component_index[first.index] == component_index[second.index]:
            text = text._replace(summary=f"equivalent, or on one cycle; {text.summary}")
        return Explanation(self.name, self.score(first, second), *text)

    def _score_listed_pairs(self, subjects: Array, objects: Array) -> Array:
        if (groups := self.scorer.groups) is not None and (count := np.sum(groups[subjects] != groups[objects])):
            emit_warning(f"{count:,} of {len(subjects):,} pairs span two aspects, so they score 0 under {self.name}.")
        return self.pairs(subjects, objects)

    def _warn_across_aspects(self, concepts: Array) -> None:
        if self.scorer.groups is None or not len(concepts):
            return
        aspects, names = self.scorer.groups[concepts], self.ontology.aspects
        majority = np.bincount(aspects).argmax()
        if len(others := sort_unique(concepts[aspects != majority])):
            examples = format_truncated_list([self.ontology.names[index] for index in others.tolist()], max_count=3)
            emit_warning(
                f"Pairs across aspects score 0 under {self.name}. Most of these concepts are in {names[majority]}, "
                f"but another aspect holds {examples}."
            )

    def _sort_columns_by_id(self, rows: Axis, columns: Axis) -> tuple[Axis, Axis, Array]:
        """Return the rows, the distinct columns sorted by id, and each row's column index (-1 if absent)."""
        columns = columns._replace(indices=sort_unique(columns.indices))
        column_positions = np.full(len(self.ontology), -1)
        column_positions[columns.indices] = np.arange(len(columns.indices))
        return rows, columns, column_positions[rows.indices]

    def _build_axes(self, rows: Concepts | None, columns: Concepts | None) -> tuple[Axis, Axis]:
        row_axis = self._build_axis(rows)
        return row_axis, row_axis if columns is None else self._build_axis(columns)

    def _build_axis(self, concepts: Concepts | None) -> Axis:
        ontology = self.ontology
        indices = np.arange(len(ontology)) if concepts is None else ontology.indices(concepts)
        return Axis(np.asarray(indices), ontology.names, ontology.labels)


def measure(
    name: PathLike,
    ontology: Ontology,
    annotations: Mapping[str, Iterable[Name]] | None = None,
    *,
    ic: IcSource = None,
    **parameters: Any,
) -> Measure:
    """Build a concept similarity measure.

    Args:
        name: A name that `ontosim measures` lists, or a .json file that `tune` saved.
        ontology: The result of `load`.
        annotations: Entities with their concepts, as the corpus for information content (IC).
        ic: Overrides the IC source: "intrinsic", "seco", "sanchez", "zhou", a mapping from concepts to
            values, or the path of a table.
        **parameters: The measure's own parameters.

    Raises:
        OptionError: The measure or a parameter is unknown, or a value is out of range.

    Examples:
        >>> import ontosim
        >>> ontosim.measure("path", ontosim.load("example:health")).score("Dentist", "Orthodontist")
        0.25
    """
    check_argument_type("load", Ontology, ontology)
    corpus = None if annotations is None else Annotations.of(ontology, annotations)
    spec, tuned = resolve_measure(name)
    inputs = MeasureInputs(ontology, corpus, ic)
    if tuned is None:
        return Measure(spec, inputs, parameters)
    instance = Measure(spec, inputs, tuned.parameters | parameters)
    instance.file, instance.threshold = str(name), tuned.threshold
    if tuned.tuned_on != inputs.describe(spec.uses_ic, with_unit=False):
        emit_warning(f"{name} was tuned on other inputs ({tuned.tuned_on}), so its parameters may not transfer.")
    return instance


def resolve_measure(name: PathLike) -> tuple[MeasureSpec, TunedRecord | None]:
    if isinstance(name, str) and not name.lower().endswith(".json"):
        return find_measure(name), None
    tuned = read_tuned(name)
    return find_measure(tuned.measure), tuned
