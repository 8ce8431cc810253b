"""The annotation files that GO, HPO and NCBI release: GAF, GPAD, HPOA, HPO's gene tables and gene2go."""

import re
from collections.abc import Callable

import numpy as np

from ontosim._core.arrays import Array, encode_pairs, find_run_starts
from ontosim.errors import InputError
from ontosim.formats.annotations.rows import (
    PERSON_COLUMN_NAMES,
    AnnotationRows,
    has_not_qualifier,
    make_line_locator,
    unquote_cell,
)
from ontosim.formats.annotations.scanner import scan_columns
from ontosim.formats.status import is_status_name
from ontosim.ontology.identifiers import normalize_identifier
from ontosim.table import CategoricalColumn

HEAD_LENGTH = 1 << 18

_FORMAT_DECLARATION = re.compile(r"^\W*(gaf|gpad?)-version:\s*([\d.]+)", re.MULTILINE | re.IGNORECASE)
_DATE = re.compile(r"^[!#]\s*(?:date[- ]generated|generated|version|date):\s*([\d/-]{8,10})", re.M | re.I)
_RELEASE = re.compile(r"^[!#]\s*(?:go|hpo)-version:.*?(\d{4}-\d\d-\d\d)", re.MULTILINE | re.IGNORECASE)

# The normalized column names of each format with a header. Older releases use the alternative names.
_HPO_GENES = {
    "entity": ("ncbigeneid", "entrezgeneid"),
    "label": ("genesymbol", "entrezgenesymbol"),
    "term": ("hpoid", "hpotermid"),
    "frequency": ("frequency", "frequencyhpo"),
    "disease": ("diseaseid", "diseaseidforlink"),
}
_HPOA = {
    "entity": ("databaseid",),
    "label": ("diseasename",),
    "term": ("hpoid",),
    **{key: (key,) for key in ("qualifier", "evidence", "frequency", "aspect")},
}
_GENE2GO = {
    "taxon": ("taxid",),
    "entity": ("geneid",),
    "term": ("goid",),
    **{key: (key,) for key in ("qualifier", "evidence")},
}
_HEADER_LAYOUTS = (
    ("HPOA", _HPOA, {"entity", "term", "qualifier"}),
    ("gene2go", _GENE2GO, {"entity", "term", "taxon"}),
    ("HPO gene table", _HPO_GENES, {"entity", "term", "label"}),
)
# The column indices of the formats without a header. "last" is the last required column.
_GAF = {"database": 0, "entity": 1, "label": 2, "qualifier": 3, "term": 4, "evidence": 6}
_GAF |= {"name": 9, "synonyms": 10, "taxon": 12, "last": 14}
_HPOA_ROWS = {"entity": 0, "label": 1, "qualifier": 2, "term": 3, "evidence": 5, "frequency": 7, "aspect": 10}
_GPAD_1 = {"database": 0, "entity": 1, "qualifier": 2, "term": 3, "evidence": 5, "last": 9}
_GPAD_2 = {"entity": 0, "qualifier": 1, "term": 3, "evidence": 5, "last": 9}


def read_release(name: str, text: str) -> AnnotationRows | None:
    """Parse `text`, or return None if it is in none of these formats."""
    lines = text[:HEAD_LENGTH].split("\n")
    if "\r" in lines[0].rstrip() or "\0" in text:  # The table reader handles or reports these.
        return None
    first_data_line = next((i for i, line in enumerate(lines) if unquote_cell(line)[:1] not in "!#"), len(lines))
    comments = "\n".join(lines[:first_data_line])
    if not (layout := _detect_layout(lines[: first_data_line + 1], comments)):
        return None
    format_name, column_indices, skip_count = layout
    columns, line_numbers = scan_columns(name, text, column_indices, skip_count)
    if "database" in columns:
        columns["entity"] = _join_ids(columns["database"], columns["entity"])
    return build_release_rows(format_name, column_indices, columns, line_numbers)._replace(
        version=_parse_version(comments)
    )


def _detect_layout(lines: list[str], comments: str) -> tuple[str, dict[str, int], int] | None:
    """Return the format, its column indices and the number of lines to skip. `lines` end at the first non-comment."""
    for position, line in enumerate(lines):
        if layout := detect_header_layout(line.removeprefix("#Format:").replace("<tab>", "\t").split("\t")):
            return *layout, position + 1
    cells = list(map(unquote_cell, lines[-1].split("\t")))
    declaration = _FORMAT_DECLARATION.search(comments)
    kind = declaration[1].lower() if declaration else ""
    if kind == "gaf" or (len(cells) >= 15 and cells[8] in ("P", "F", "C") and ":" in cells[4]):
        return "GAF", _GAF, len(lines) - 1
    if kind or (len(cells) >= 10 and cells[5].startswith("ECO:") and ":" in cells[3]):
        is_version_2 = declaration[2] >= "2" if declaration else ":" in cells[0]
        return "GPAD", _GPAD_2 if is_version_2 else _GPAD_1, len(lines) - 1
    if len(cells) >= 11 and cells[3].startswith("HP:") and cells[10] in ("P", "I", "C", "M", "H"):
        return "HPOA", _HPOA_ROWS, len(lines) - 1
    return None


def _join_ids(databases: CategoricalColumn, accessions: CategoricalColumn) -> CategoricalColumn:
    starts = find_run_starts(encode_pairs(databases.codes, accessions.codes))
    pairs = zip(databases.codes[starts].tolist(), accessions.codes[starts].tolist(), strict=True)
    ids = [f"{databases.categories[database]}:{accessions.categories[accession]}" for database, accession in pairs]
    column = CategoricalColumn.from_cells(ids)
    return column._replace(codes=column.codes.repeat(np.diff(starts, append=len(databases.codes))))


def detect_header_layout(column_names: list[str]) -> tuple[str, dict[str, int]] | None:
    """Return the format that has these column names and the index of each column, or None."""
    keys = list(map(normalize_identifier, column_names))
    # A patient or a status makes it a user's table, which these layouts would misread.
    if any(map(is_status_name, column_names)) or not set(keys).isdisjoint(
        map(normalize_identifier, PERSON_COLUMN_NAMES)
    ):
        return None
    for format_name, aliases, required in _HEADER_LAYOUTS:
        column_indices = {key: keys.index(s) for key, choices in aliases.items() for s in choices if s in keys}
        if required <= set(column_indices):
            return format_name, column_indices
    return None


def build_release_rows(
    format_name: str, column_indices: dict[str, int], columns: dict[str, CategoricalColumn], lines: Array
) -> AnnotationRows:
    if format_name in ("gene2go", "HPO gene table"):
        columns["entity"] = columns["entity"].map_categories(lambda id_: f"NCBIGene:{id_}" if id_.isdigit() else id_)
    if source := columns.get("disease" if format_name in ("gene2go", "HPO gene table") else "entity"):
        columns["source"] = source
    normalizers: dict[str, Callable[[str], str]] = {
        "evidence": str.upper,
        "aspect": str.upper,
        "source": lambda name: name.partition(":")[0],
        "taxon": parse_taxon_id,
    }
    return AnnotationRows(
        format_name,
        columns["entity"],
        columns["term"],
        make_line_locator(lines),
        labels=columns.get("label"),
        is_negated=columns["qualifier"].map_to_array(has_not_qualifier) if "qualifier" in columns else None,
        frequencies=columns.get("frequency"),
        facets={key: columns[key].map_categories(normalizers[key]) for key in normalizers if key in columns},
        details={key: columns[key] for key in ("name", "synonyms") if key in columns},
        diseases=columns.get("disease"),
        # Of HPO's two gene tables, phenotype_to_genes lists the term first, and repeats each row for its ancestors.
        includes_ancestors="disease" in columns and column_indices["term"] == 0 and "frequency" not in columns,
    )


def parse_taxon_id(text: str) -> str:
    """Return "9606" for `taxon:9606` or `NCBITaxon:9606`. An interacting taxon after `|` is ignored."""
    return text.partition("|")[0].rpartition(":")[2]


def reject_resaved_go_file(name: str, row: list[str]) -> None:
    """Raise `InputError` for a GAF or GPAD row that reached the table reader, where its columns are unknown."""
    if len(row) >= 7 and any(re.fullmatch(r"taxon:\d+|ECO:\d{7}", cell) for cell in row):
        raise InputError(
            f"{name} looks like GAF or GPAD, but is not tab-separated text with all required columns. "
            "Use the file as it was published."
        )


def _parse_version(comments: str) -> str:
    date, release = (match[1] if (match := p.search(comments)) else "" for p in (_DATE, _RELEASE))
    return ", ".join(filter(None, [date, f"for release {release}" if release not in ("", date) else ""]))
