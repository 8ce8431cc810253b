"""The entities of a ranking, and the profiles by which they are scored."""

import os
from typing import Any

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, lookup_indices, unzip_pairs
from ontosim.engine.results import Axis
from ontosim.errors import InputError, emit_warning
from ontosim.formats.inputs.entities import read_entities
from ontosim.formats.source import read_source
from ontosim.ontology.annotations import Annotations
from ontosim.ranking.clinical import Attributes, ClinicalTerms
from ontosim.ranking.queries import format_names


class Candidates:
    """The profiles of all entities: one each, or one for each disease of a gene. None is empty.

    `entity_profiles` has a row for each entity that has a profile, and `entities` is their index in `annotations`.
    """

    def __init__(self, annotations: Annotations, terms: ClinicalTerms) -> None:
        self._annotations, self._terms = annotations, terms
        diseases = annotations.gene_diseases
        profiles = annotations.profiles if diseases is None else diseases.profiles
        is_clinical = terms.is_clinical[profiles.concepts.indices]
        self.separates_clinical_terms = not is_clinical.all()
        """False if the annotations have only inheritance and onset concepts, which are then ordinary findings."""
        self._all_concepts = profiles.concepts
        if is_clinical.any() and self.separates_clinical_terms:
            profiles = profiles.filter_entries(~is_clinical)
        self._rows = np.flatnonzero(profiles.concepts.row_lengths)
        self.profiles = profiles.take(self._rows)
        self._profile_entities = self._rows if diseases is None else diseases.genes[self._rows]
        self.entities, starts = np.unique(self._profile_entities, return_index=True)
        self.entity_profiles = CsrMatrix(np.append(starts, len(self._rows)), np.arange(len(self._rows)))
        self.disease_ids = None if diseases is None else [diseases.disease_ids[row] for row in self._rows.tolist()]

    def read_attributes(self) -> Attributes:
        """Return the onsets and modes of inheritance of each profile."""
        annotations, rows = self._annotations, self._profile_entities.tolist()
        details: dict[str, list[str]] = {
            key: [annotations.details[key][row] for row in rows]
            for key in ("onset", "inheritance")
            if key in annotations.details
        }
        concepts = self._all_concepts.take(self._rows)
        if cells := annotations.details.get("clinical"):
            numbers = annotations.ontology.numbers
            pairs = (
                (i, numbers[name]) for i, row in enumerate(rows) for name in cells[row].split("|") if name in numbers
            )
            profiles, indices = unzip_pairs(pairs)
            concepts = CsrMatrix.from_pairs(profiles, indices, len(rows))
        return self._terms.read_attributes(concepts, details)[0]


def select_panel(annotations: Annotations, entities: Any) -> tuple[Annotations, Array]:
    """Return the annotations that `annotations` were selected from, and the mask of their entities to list."""
    population = annotations if annotations.origin is None else annotations.origin
    is_file_name = isinstance(entities, str) and not annotations.candidates(entities)
    if is_file_name or isinstance(entities, os.PathLike) or hasattr(entities, "columns"):
        annotations = read_entities(read_source(entities), annotations)
    elif entities is not None:
        annotations = annotations.select(entities)
    is_listed = np.full(len(population), annotations is population)
    if annotations is not population:
        # An unknown name has no concept, even if the population has an entity with that id.
        names = [
            name for name, size in zip(annotations.entities, annotations.concepts.row_lengths, strict=True) if size
        ]
        is_listed[lookup_indices(population.numbers, names)] = True
    return population, is_listed


def build_entity_axis(annotations: Annotations, scored: Array, is_listed: Array, requirement: str) -> Axis:
    """Return the axis of the listed entities among the `scored` ones, sorted by id. Warn about the others."""
    is_unscored = is_listed.copy()
    is_unscored[scored] = False
    if not is_listed[scored].any():
        raise InputError(f"No candidate entity of {annotations.source} has any {requirement}. Check their names.")
    if is_unscored.any():
        emit_warning(
            f"Entities with no {requirement} are not ranked: {format_names(annotations.entities, is_unscored)}."
        )
    ids, labels = ([names[index] for index in scored.tolist()] for names in (annotations.entities, annotations.labels))
    return Axis(np.array(sorted(np.flatnonzero(is_listed[scored]).tolist(), key=ids.__getitem__)), ids, labels)
