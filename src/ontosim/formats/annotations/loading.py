"""`load_annotations`: format detection and caching for annotation files."""

import os
import re
from pathlib import Path
from typing import Any

from ontosim._core.arrays import Arrays, unpack_strings
from ontosim._core.cache import compute_hash, replay_warnings, store_warnings
from ontosim.errors import InputError, check_argument_type
from ontosim.formats.annotations.aggregation import aggregate_annotations
from ontosim.formats.annotations.filters import Filters, FilterValue
from ontosim.formats.annotations.gmt import is_gmt, read_gmt
from ontosim.formats.annotations.phenopackets import (
    read_phenopacket_directory,
    read_phenopackets,
    search_phenopacket_key,
)
from ontosim.formats.annotations.releases import HEAD_LENGTH, read_release
from ontosim.formats.annotations.rows import AnnotationRows
from ontosim.formats.annotations.tables import TABLE_ROLES, read_annotation_table
from ontosim.formats.overrides import ColumnOverrides, has_overrides, override_columns
from ontosim.formats.source import Source, TableInput, decode_text, is_table_path, read_source
from ontosim.formats.table_rows import is_binary_table
from ontosim.ontology.annotations import Annotations, GeneDiseases, Profiles
from ontosim.ontology.model import Ontology

_match_xml = re.compile(r"\s*<(\?xml|JDBOR)").match
_match_web_page = re.compile(r"\s*<(!doctype|html)", re.IGNORECASE).match


def load_annotations(
    path: TableInput,
    ontology: Ontology,
    *,
    evidence: FilterValue = None,
    exclude_evidence: FilterValue = None,
    aspect: FilterValue = None,
    source: FilterValue = None,
    taxon: FilterValue = None,
    columns: ColumnOverrides = None,
) -> Annotations:
    """Read GAF, GPAD, HPOA, HPO's gene tables, gene2go, GMT, a table, or a file or directory of phenopackets.

    Args:
        path: The file, which may be compressed, or a data frame. The format is detected from its content.
        ontology: The ontology of the annotated concepts.
        evidence: Evidence codes, ECO ids or groups, such as "experimental". Like every filter, it takes one value,
            a list, or a comma-separated string.
        exclude_evidence: Evidence to drop.
        aspect: Aspects of the ontology, or of HPOA's aspect column.
        source: Prefixes of entity ids, such as "OMIM".
        taxon: NCBI taxon ids.
        columns: The column of each role of a table, such as {"entity": "patient", "concept": "hpo"}.

    Raises:
        InputError: The file is unreadable, malformed, or has no usable row.
        OptionError: A filter matches no row, or the format has no column for it.

    Examples:
        >>> import ontosim
        >>> "harbour-dental" in ontosim.load_annotations("example:health-providers", ontosim.load("example:health"))
        True
    """
    check_argument_type("load", Ontology, ontology)
    filters = Filters.from_options(evidence, exclude_evidence, aspect, source, taxon)
    directory = find_directory(path)
    files = read_phenopacket_directory(directory) if directory else [read_source(path)]
    name = directory.resolve().name if directory else files[0].name
    with override_columns(columns):
        return _read_files(files, name, ontology, filters, is_directory=directory is not None)


def find_directory(path: TableInput) -> Path | None:
    """Return the directory that `path` names, or None for a file, standard input or a data frame."""
    if not isinstance(path, str | os.PathLike) or path in ("", "-"):
        return None
    return directory if (directory := Path(path).expanduser()).is_dir() else None


def read_annotations(file: Source, ontology: Ontology) -> Annotations:
    """Parse an already loaded `file` without filters. Standard input cannot be read twice."""
    return _read_files([file], file.name, ontology, Filters(), is_directory=False)


def _read_files(
    files: list[Source], name: str, ontology: Ontology, filters: Filters, *, is_directory: bool
) -> Annotations:
    def parse() -> Arrays:
        rows = read_phenopackets(files) if is_directory else _read_rows(files[0], ontology)
        return aggregate_annotations(rows, ontology, filters, name)

    key = compute_hash(name, ontology.title, filters, *(part for file in files for part in (file.name, file.raw_bytes)))
    if has_overrides(*TABLE_ROLES):
        arrays = parse()
    else:
        arrays = replay_warnings(
            ontology.prepared(f"annotations {key}", lambda: store_warnings(parse, "notes")), "notes"
        )
    profiles = Profiles.unpack(arrays, "entity")
    annotations = Annotations(
        ontology,
        unpack_strings(arrays["entities"]),
        profiles.concepts,
        unpack_strings(arrays["source"])[0],
        labels=unpack_strings(arrays["labels"]),
        frequencies=profiles.frequencies,
        sample_sizes=profiles.sample_sizes,
        absent=profiles.absent,
        details={
            key.removeprefix("detail."): unpack_strings(cells)
            for key, cells in arrays.items()
            if key.startswith("detail.")
        },
    )
    if "disease.ids" in arrays:
        disease_ids = unpack_strings(arrays["disease.ids"])
        annotations.gene_diseases = GeneDiseases(
            arrays["disease.genes"], disease_ids, Profiles.unpack(arrays, "disease")
        )
    return annotations


def _read_rows(file: Source, ontology: Ontology) -> AnnotationRows:
    content = file.read_content()
    if is_binary_table(content):
        return read_annotation_table(Source(file.name, content), ontology)
    text = decode_text(content, file.name)
    if "\n" not in text[:HEAD_LENGTH]:
        text = text.replace("\r", "\n")
    head = text[:HEAD_LENGTH]
    if _match_web_page(head):
        raise InputError(f"{file.name} is a web page, not an annotation file. Download the raw file.")
    if _match_xml(head):
        from ontosim.formats.annotations.orphanet import read_orphanet

        return read_orphanet(file.name, text)
    if search_phenopacket_key(head) or head.lstrip().startswith("{"):
        return read_phenopackets([Source(file.name, content)])
    if rows := read_release(file.name, text):
        return rows
    if is_gmt(file.name, head if head == text else head.rpartition("\n")[0]):
        return read_gmt(file.name, text, ontology)
    return read_annotation_table(Source(file.name, content), ontology)


def load_set_table(sets: Any, ontology: Ontology) -> Any:
    """Return the annotations of a path or a data frame. Any other value is returned unchanged."""
    return load_annotations(sets, ontology) if is_table_path(sets) or hasattr(sets, "columns") else sets
