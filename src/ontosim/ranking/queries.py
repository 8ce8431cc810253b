"""The queries of a ranking, converted from lists, mappings, files and data frames."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, encode_pairs, is_in
from ontosim._core.validation import split_comma_list
from ontosim.engine.results import Axis
from ontosim.errors import InputError, OptionError, emit_warning, format_truncated_list
from ontosim.formats.annotations.loading import load_set_table
from ontosim.ontology.annotations import Annotations
from ontosim.ontology.model import Ontology

_DEFAULT_QUERY_ID = "query"


class Queries(NamedTuple):
    names: Sequence[str]
    observed: CsrMatrix
    excluded: CsrMatrix
    details: dict[str, list[str]]  # The sex, onset and inheritance of each query, where any is given.

    @staticmethod
    def from_input(ontology: Ontology, queries: Any, excluded: Any, details: Mapping[str, Any]) -> Queries:
        """Resolve the arguments of `rank`. Each value of `details` is one text, a mapping by query id, or None."""
        resolved = _resolve_sets(ontology, queries)
        names, absent = resolved.entities, resolved.absent
        if excluded is not None:
            sets = _broadcast_to_queries("excluded", _to_mapping(ontology, excluded), names, ())
            additional = Annotations.of(ontology, dict(zip(names, sets, strict=True))).concepts
            rows, concepts = ([getattr(m, key) for m in (absent, additional)] for key in ("row_indices", "indices"))
            absent = CsrMatrix.from_pairs(np.concatenate(rows), np.concatenate(concepts), len(names))
        texts = {key: cells for key, cells in resolved.details.items() if key in details}
        for key, value in details.items():
            if value is not None:
                cells = zip(
                    _broadcast_to_queries(key, value, names, None), texts.get(key, [""] * len(names)), strict=True
                )
                texts[key] = [
                    original if cell is None else ",".join(split_comma_list(cell)) for cell, original in cells
                ]
        observed = resolved.profiles.concepts
        return Queries(names, observed, _drop_contradictions(ontology, names, observed, absent), texts)

    def build_axis(self, requirement: str) -> Axis:
        """Return the axis of the queries that have an observed concept, and warn about the others."""
        is_usable = self.observed.row_lengths > 0
        if not is_usable.any():
            subject = "The query has no" if len(self.names) == 1 else "No query has any"
            raise InputError(f"{subject} observed {requirement}. Ranking requires at least one.")
        if not is_usable.all():
            emit_warning(
                f"Queries with no observed {requirement} get no ranking: {format_names(self.names, ~is_usable)}."
            )
        return Axis(np.flatnonzero(is_usable), self.names, self.names)


def format_names(names: Sequence[str], mask: Array) -> str:
    return format_truncated_list([names[index] for index in np.flatnonzero(mask).tolist()])


def _resolve_sets(ontology: Ontology, queries: Any) -> Annotations:
    sets = _to_mapping(ontology, queries)
    return Annotations.of(ontology, sets if isinstance(sets, Mapping) else {_DEFAULT_QUERY_ID: sets})


def _to_mapping(ontology: Ontology, sets: Any) -> Any:
    """Return a path, a data frame or a Series of lists as a mapping by query id. A list of concepts is unchanged."""
    sets = load_set_table(sets, ontology)
    # A pandas Series lists the concepts of one query, unless its values are lists or its index names patients.
    is_series = not isinstance(sets, Mapping) and hasattr(sets, "items")
    if is_series and (sets.index.name is not None or not all(isinstance(value, str) for value in sets)):
        return Annotations.of(ontology, sets)
    return sets


def _broadcast_to_queries(option: str, value: Any, names: Sequence[str], default: Any) -> list[Any]:
    """Return one value per query, from a mapping by query id or a value for all queries."""
    if not isinstance(value, Mapping):
        return [list(value) if isinstance(value, Iterator) else value] * len(names)
    values = {str(name): item for name, item in value.items()}
    for name in sorted(values.keys() - set(names)):
        raise OptionError(f"{option} has the key {name!r}, which is not a query id.")
    return [values.get(name, default) for name in names]


def _drop_contradictions(ontology: Ontology, names: Sequence[str], observed: CsrMatrix, absent: CsrMatrix) -> CsrMatrix:
    if not len(absent.indices):
        return absent
    implied = observed.compose_rows(ontology.taxonomy.ancestors)
    keys = encode_pairs(absent.row_indices, ontology.taxonomy.component_index[absent.indices])
    if (is_implied := is_in(keys, encode_pairs(implied.row_indices, implied.indices))).any():
        example = ontology.labels[absent.indices[is_implied][0]]
        query_names = format_names(names, absent.filter_entries(is_implied).row_lengths > 0)
        emit_warning(f"An exclusion at or above an observed concept, such as {example}, is ignored for: {query_names}.")
    return absent.filter_entries(~is_implied)
