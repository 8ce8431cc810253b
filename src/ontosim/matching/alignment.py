"""The result of matching: a table of mappings, with evidence and rejected candidates."""

from collections import abc
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from ontosim._core.files import PathLike
from ontosim.errors import OptionError, check_argument_type
from ontosim.formats.mappings.loading import build_mapping_table, read_mappings, write_mappings
from ontosim.formats.overrides import ColumnOverrides, override_columns
from ontosim.formats.source import TableInput
from ontosim.matching.entities import classify_entities
from ontosim.ontology.identifiers import is_iri
from ontosim.ontology.mappings import Mapping, MappingSet
from ontosim.ontology.model import Ontology
from ontosim.table import Column, Table


class Alignment(Table):
    """One row for each of `mappings`, in their order, with the columns of SSSOM."""

    def __init__(
        self,
        mappings: abc.Iterable[Mapping],
        source: Ontology | None = None,
        target: Ontology | None = None,
        *,
        method: str = "",
        removed: abc.Iterable[Mapping] = (),
        runners_up: abc.Iterable[Mapping] = (),
        evidence: abc.Mapping[tuple[str, str], abc.Mapping[str, float]] | None = None,
        metadata: abc.Mapping[str, Any] | None = None,
    ) -> None:
        self.source, self.target = source, target
        self.method = method
        self.mappings = list(mappings)
        self.removed = list(removed)
        """Mappings removed by coherence repair or rejected by the user. `reason` gives the cause."""
        self._runners_up = list(runners_up) if isinstance(runners_up, abc.Iterator) else runners_up
        self.evidence = {} if evidence is None else evidence
        """The relative contribution of each feature, by (subject IRI, object IRI)."""
        self.metadata = dict(metadata or {})
        """The fields of the SSSOM header."""
        self.identities: list[tuple[int, int]] = []
        """The (source index, target index) of each entity with the same IRI on both sides. It has no row."""
        self.known: Alignment | None = None
        """The known mappings, if `match` was given a file or an alignment."""

    @cached_property
    def _columns(self) -> dict[str, Column]:  # type: ignore[override]
        """Built on first use, since `save` does not need the table."""
        return build_mapping_table(self.labelled(self.mappings))._columns

    @cached_property
    def runners_up(self) -> list[Mapping]:
        """Candidates that were not selected."""
        return list(self._runners_up)

    @cached_property
    def numbers(self) -> tuple[dict[str, int], dict[str, int]]:
        """IRI-to-index maps of the source and the target."""
        source, target = (
            {} if side is None else dict(zip(reversed(side.iris), reversed(range(len(side.kinds))), strict=True))
            for side in (self.source, self.target)
        )
        return source, target

    @cached_property
    def unmatched_numbers(self) -> tuple[list[int], list[int]]:
        """Indices of the classes, properties and individuals of each ontology that are in no mapping."""
        if self.source is None or self.target is None:
            raise OptionError("This alignment has no ontologies. Pass source and target to load_alignment.")
        unmatched_indices = []
        for side, ontology in enumerate((self.source, self.target)):
            is_unmatched = classify_entities(ontology) >= 0
            mapped_indices = self._find_indices([m for m in self.mappings if not m.is_negated], side)
            is_unmatched[[index for index in mapped_indices if index is not None]] = False
            is_unmatched[[pair[side] for pair in self.identities]] = False
            unmatched_indices.append(np.flatnonzero(is_unmatched).tolist())
        return unmatched_indices[0], unmatched_indices[1]

    @cached_property
    def unmatched(self) -> Table:
        """The columns are `side` (source or target), `concept_id` and `concept_label`."""
        sides = zip(("source", "target"), (self.source, self.target), self.unmatched_numbers, strict=True)
        rows = [
            (side, ontology.names[n], ontology.labels[n])
            for side, ontology, indices in sides
            if ontology is not None
            for n in indices
        ]
        names = ("side", "concept_id", "concept_label")
        return Table({name: [row[column_index] for row in rows] for column_index, name in enumerate(names)})

    @property
    def candidates(self) -> Alignment:
        """The mappings and the runners-up, sorted by subject and then by descending confidence."""
        ranked = sorted([*self.mappings, *self.runners_up], key=lambda m: (m.subject, -(m.confidence or 0), m.object))
        return self.with_mappings(ranked)

    def with_mappings(self, mappings: abc.Iterable[Mapping]) -> Alignment:
        """Return an alignment of `mappings`, such as `removed`, between the same ontologies."""
        metadata = {field: value for field, value in self.metadata.items() if field != "mapping_set_id"}
        return Alignment(mappings, self.source, self.target, method=self.method, metadata=metadata)

    def save(self, path: PathLike | None = None) -> None:
        """Write SSSOM to `.tsv` or standard output, the Alignment format to `.rdf`, and otherwise a table."""
        write_mappings(MappingSet(self.labelled(self.mappings), self.header), path)

    @property
    def header(self) -> dict[str, Any]:
        """`metadata`, plus the SSSOM fields derived from the method and the ontologies."""
        header = {}
        if self.method and "mapping_set_description" not in self.metadata:
            header = {"mapping_set_description": self.method, "mapping_tool": "ontosim"}
        for field, ontology in (("subject_source", self.source), ("object_source", self.target)):
            if ontology is not None and is_iri(ontology.header["name"]):
                header[field] = ontology.header["name"]
            if ontology is not None and ontology.version:
                header[f"{field}_version"] = ontology.version
        return header | self.metadata

    def labelled(self, mappings: abc.Iterable[Mapping]) -> list[Mapping]:
        """Return `mappings` with `subject_label` and `object_label` set from the ontologies."""
        mappings = list(mappings)
        extras = [dict(mapping.extra) for mapping in mappings]
        for side, (field, ontology) in enumerate((("subject_label", self.source), ("object_label", self.target))):
            if ontology is not None:
                labels = ontology.labels
                for index, extra in zip(self._find_indices(mappings, side), extras, strict=True):
                    if index is not None:
                        extra[field] = labels[index]
        return [
            Mapping(m.subject, m.object, m.predicate, m.confidence, m.reason, m.is_negated, extra, m.justification)
            for m, extra in zip(mappings, extras, strict=True)
        ]

    def _find_indices(self, mappings: list[Mapping], side: int) -> list[int | None]:
        """Return the ontology index of each subject if `side` is 0, and of each object if it is 1."""
        return list(map(self.numbers[side].get, map(itemgetter(side), mappings)))


def load_alignment(
    path: TableInput, source: Ontology | None = None, target: Ontology | None = None, *, columns: ColumnOverrides = None
) -> Alignment:
    """Read SSSOM, Alignment RDF or a table of pairs.

    Args:
        path: A file or a data frame. Its format is detected from the content.
        source: The ontology of the subjects. With it, the file may use labels and synonyms as well as ids.
        target: The ontology of the objects.
        columns: The column of each role, such as `{"source": "Old ID"}`, where the header does not settle it.

    Raises:
        InputError: The file cannot be read, or a row is invalid.

    Examples:
        >>> len(load_alignment("example:clinic-health"))
        44
    """
    for ontology in (ontology for ontology in (source, target) if ontology is not None):
        check_argument_type("load", Ontology, ontology)
    with override_columns(columns):
        mappings, metadata = read_mappings(path, source, target)
    method = str(metadata.get("mapping_set_description", ""))
    return Alignment(mappings, source, target, method=method, metadata=metadata)
