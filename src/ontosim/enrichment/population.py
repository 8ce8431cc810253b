"""Resolving the study lists and the background to rows of an annotation matrix."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import CsrMatrix
from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.ontology.annotations import Annotations

_DATE_HINT = " Some are dates: a spreadsheet may have converted symbols such as SEPT2. Import that column as text."
_match_date = re.compile(r"\d{1,2}-[A-Z][a-z]{2}(-\d+)?|[A-Z][a-z]{2}-\d\d|\d{4}-\d\d-\d\d( 00:00:00)?").fullmatch


class Population(NamedTuple):
    concepts: CsrMatrix  # The direct annotations, one row per entity of the background.
    studies: dict[str, dict[int, str]]  # For each condition: the row of each entity, and its name in the list.


def build_population(
    annotations: Annotations, concepts: CsrMatrix, lists: Mapping[str, Sequence[str]], background: Sequence[str] | None
) -> Population:
    """Resolve `lists` within `background`, and report every name that is not used.

    `concepts` are the annotations in use, parallel to `annotations.entities`. An entity without any is in no list.
    """
    if not any(lists.values()):
        raise InputError("The list has no entities. Pass at least one.")
    names = dict.fromkeys(name for entities in (*lists.values(), background or ()) for name in entities)
    matches = {name: annotations.candidates(name) for name in names}
    # A gene symbol may have several protein accessions, which are one gene.
    merged = np.arange(len(annotations))
    ambiguous = [name for name, indices in matches.items() if len(indices) > 1]
    for name in ambiguous:
        merged[np.isin(merged, merged[matches[name]])] = merged[matches[name]].min()
    if ambiguous:
        concepts = CsrMatrix.from_pairs(merged[concepts.row_indices], concepts.indices, len(merged))
        emit_warning(
            f"{len(ambiguous):,} names match several entities of {annotations.source}, and count once each, "
            f"with the annotations of all: {format_truncated_list(ambiguous)}."
        )
    is_annotated = concepts.row_lengths > 0
    index_by_name = {
        name: int(merged[hits[0]]) for name, hits in matches.items() if hits and is_annotated[merged[hits[0]]]
    }

    def resolve(entities: Sequence[str], description: str) -> dict[int, str]:
        if unknown := [name for name in dict.fromkeys(entities) if name not in index_by_name]:
            emit_warning(
                f"{len(unknown):,} of {len(set(entities)):,} names in {description} have no annotation in "
                f"{annotations.source} and are not used: {format_truncated_list(unknown, max_count=20)}."
                + (_DATE_HINT if any(map(_match_date, unknown)) else "")
            )
        return {index_by_name[name]: name for name in sorted(entities, reverse=True) if name in index_by_name}

    if not any(name in index_by_name for entities in lists.values() for name in entities):
        raise InputError(
            f"No name of the list, such as {next(iter(names))!r}, is annotated in {annotations.source}. Use that "
            f"file's ids or symbols, such as {annotations.labels[0]}, and check the species."
        )
    is_included = is_annotated
    if background is not None:
        is_included = np.isin(np.arange(len(merged)), list(resolve(background, "the background")))
    row_by_index = np.cumsum(is_included) - 1
    studies = {}
    for condition, entities in lists.items():
        description = f"the list {condition!r}" if len(lists) > 1 else "the list"
        study = resolve(entities, description)
        if outside := sorted(name for index, name in study.items() if not is_included[index]):
            emit_warning(
                f"{len(outside):,} of {len(study):,} entities in {description} are not in the background and are "
                f"not used: {format_truncated_list(outside)}."
            )
        studies[condition] = {int(row_by_index[index]): name for index, name in study.items() if is_included[index]}
        if 2 * len(studies[condition]) > is_included.sum():
            emit_warning(f"Over half of the background is in {description}. List only the entities of interest.")
    if not any(studies.values()):
        raise InputError("No entity of the list is in the background. The background must include the list.")
    # One name per entity in all conditions, so that themes can compare entity sets by name.
    name_by_row = {row: name for study in reversed(studies.values()) for row, name in study.items()}
    studies = {condition: {row: name_by_row[row] for row in study} for condition, study in studies.items()}
    return Population(concepts.take(np.flatnonzero(is_included)), studies)
