"""The result of grounding: a table that can also be written as SSSOM literal mappings."""

import os
from collections.abc import Mapping as AbstractMapping

from ontosim._core.files import PathLike
from ontosim._core.validation import check_scalar_arguments
from ontosim.formats.mappings.loading import write_mappings
from ontosim.ontology.identifiers import is_iri
from ontosim.ontology.mappings import CLOSE, EXACT, LITERAL, NO_TERM, Mapping, MappingSet
from ontosim.ontology.model import Ontology
from ontosim.table import Column, Table


class Grounding(Table):
    """The best concepts of each text, in input order.

    The columns are `query_id`, `text`, `rank`, `concept_id`, `concept_label`, `score`, `reason` and `needs_review`,
    followed by the other columns of the input. A text with no candidate has one row with no concept.
    """

    def __init__(self, columns: AbstractMapping[str, Column], ontology: Ontology, method: str) -> None:
        super().__init__(columns)
        self.ontology = ontology
        self.method = method
        """One line that states the method, its options and the ontology's version."""

    @property
    def mappings(self) -> list[Mapping]:
        """One literal mapping per distinct text and concept: a close match if it needs review, and else exact."""
        mappings = {}
        for row in self:
            index = self.ontology.numbers.get(row["concept_id"])
            mappings[row["text"], index] = Mapping(
                "",
                NO_TERM if index is None else self.ontology.iri(index),
                CLOSE if row["needs_review"] else EXACT,
                None if index is None else round(row["score"], 3),
                row["reason"],
                extra={"subject_label": row["text"], "subject_type": LITERAL, "object_label": row["concept_label"]},
            )
        return [mapping for (text, _), mapping in mappings.items() if text]

    @check_scalar_arguments
    def save(self, path: PathLike | None = None) -> None:
        """Write SSSOM if `path` ends in `.sssom.tsv`, and otherwise the table, in the format of the extension."""
        if not is_sssom_path(path):
            return super().save(path)
        metadata = {"mapping_set_description": self.method, "mapping_tool": "ontosim"}
        if is_iri(self.ontology.header["name"]):
            metadata["object_source"] = self.ontology.header["name"]
        if self.ontology.version:
            metadata["object_source_version"] = self.ontology.version
        return write_mappings(MappingSet(self.mappings, metadata), path)


def is_sssom_path(path: PathLike | None) -> bool:
    return path is not None and os.fspath(path).lower().removesuffix(".gz").endswith(".sssom.tsv")
