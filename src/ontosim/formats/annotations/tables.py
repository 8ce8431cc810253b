"""The reader for annotation tables that users write or export: long, wide, or with a column for each concept."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from ontosim.errors import InputError
from ontosim.formats.annotations.answer_tables import unpivot_concept_columns, unpivot_entity_columns
from ontosim.formats.annotations.cells import split_annotation_cell
from ontosim.formats.annotations.entity_ids import GROUP_COLUMN_NAMES, read_entity_ids, split_entity_lists
from ontosim.formats.annotations.frequencies import is_frequency_column, parse_frequency
from ontosim.formats.annotations.releases import build_release_rows, detect_header_layout, reject_resaved_go_file
from ontosim.formats.annotations.rows import ENTITY_SUFFIXES, PERSON_COLUMN_NAMES, AnnotationRows, make_line_locator
from ontosim.formats.cells import MISSING_VALUES
from ontosim.formats.columns import ColumnSpec, SelectedColumns, select_columns
from ontosim.formats.lists import CONCEPT_COLUMN_NAMES, make_concept_parser, read_concept_table
from ontosim.formats.overrides import has_overrides
from ontosim.formats.source import Source
from ontosim.formats.status import NEGATED_ROLE, STATUS_ROLE, parse_flag
from ontosim.formats.tables import RawTable
from ontosim.ontology.identifiers import normalize_identifier
from ontosim.ontology.model import Ontology
from ontosim.table import CategoricalColumn

# In order of preference: a patient's gene or disease describes the patient.
_GENE_STEMS = ("gene", "protein")
_GENE_COLUMN_NAMES = ["ncbi_gene_id", *(stem + suffix for stem in _GENE_STEMS for suffix in ENTITY_SUFFIXES)]
ENTITY_COLUMN_NAMES = [*PERSON_COLUMN_NAMES, *_GENE_COLUMN_NAMES, *("disease" + suffix for suffix in ENTITY_SUFFIXES)]

_CONCEPT_STEMS = ("hpo", "hpo_id", "hpo_term", "phenotype", "feature", "finding", "term", "concept")
_CONCEPT_NAMES = [
    *(name for name in CONCEPT_COLUMN_NAMES if name not in ("id", "name", "label")),
    *(prefix + stem + plural for prefix in ("", "observed_") for stem in _CONCEPT_STEMS for plural in ("", "s")),
]
_EXCLUDED_NAMES = [
    name
    for word in ("excluded", "absent", "negated", "negative", "not")
    for stem in ("", *_CONCEPT_STEMS)
    for name in (word + stem, f"{word}{stem}s", stem + word, f"{stem}s{word}")
]
# The optional roles, which only a column's name can assign.
_NAMED_ROLES = {
    "evidence": ("evidence_code", "go_evidence_code", "evidence"),
    "sex": ("sex", "gender"),
    "onset": ("onset", "age_of_onset", "age_at_onset", "onset_age"),
    "inheritance": ("inheritance", "mode_of_inheritance", "moi"),
}
TABLE_ROLES = ("entity", "entity_label", "concept", "excluded_concept", "disease", "frequency", *_NAMED_ROLES)
TABLE_ROLES += (*GROUP_COLUMN_NAMES, STATUS_ROLE, NEGATED_ROLE)


def read_annotation_table(file: Source, ontology: Ontology) -> AnnotationRows:
    table = read_concept_table(file, ontology)
    header = table.get_row(0)
    if not has_overrides(*TABLE_ROLES) and (
        layout := detect_header_layout(header)
    ):  # A release that a spreadsheet has exported.
        format_name, column_indices = layout
        columns = {key: CategoricalColumn.from_cells(table.columns[index][1:]) for key, index in column_indices.items()}
        return build_release_rows(format_name, column_indices, columns, table.line_numbers[1:])
    first_data_row = next((row for row, cell in enumerate(table.columns[0]) if not cell.startswith("!")), 0)
    reject_resaved_go_file(table.name, table.get_row(first_data_row))

    split_cell = cache(lambda cell: split_annotation_cell(cell, ontology))
    if not table.find_header({"entity": ENTITY_COLUMN_NAMES}):
        table = unpivot_entity_columns(table, ontology.resolver.is_known_name)
    if not table.find_header({"concept": _CONCEPT_NAMES}):
        table = unpivot_concept_columns(table, ontology.resolver.is_known_name)
    selected = select_columns(table, _build_specs(table, ontology, split_cell), status="mask")
    return _build_rows(split_entity_lists(selected), split_cell)


def _build_specs(
    table: RawTable, ontology: Ontology, split_cell: Callable[[str], list[tuple[str, bool]]]
) -> dict[str, ColumnSpec]:
    parse_concept = make_concept_parser(ontology)

    def parse_cell(cell: str) -> int | None:
        """Return the first known concept. HPO has a concept "Excluded", but that word is a status here."""
        indices = (parse_concept(name) for name, _ in split_cell(cell)) if parse_flag(cell) is None else ()
        return next((index for index in indices if index is not None), None)

    specs = {
        "entity": ColumnSpec(ENTITY_COLUMN_NAMES, is_repeatable=has_overrides("entity")),
        "frequency": ColumnSpec(
            ("frequency", "freq", "hpo_frequency"),
            lambda cell: parse_frequency(cell) if cell.casefold() not in MISSING_VALUES else None,
            is_optional=True,
            accepts_column=is_frequency_column,
        ),
        # Its own function keeps this role out of the assignment by content.
        "excluded_concept": ColumnSpec(_EXCLUDED_NAMES, cache(parse_cell), True, True, lambda _: False),
        "concept": ColumnSpec(_CONCEPT_NAMES, parse_cell, is_repeatable=True),
    }
    names: dict[str, Sequence[str]] = {"entity_label": (), "disease": (), **_NAMED_ROLES}
    has_persons = table.find_header(PERSON_COLUMN_NAMES)
    names |= GROUP_COLUMN_NAMES if has_persons else dict.fromkeys(GROUP_COLUMN_NAMES, ())
    if positions := table.find_header({"entity": ENTITY_COLUMN_NAMES}):
        key = normalize_identifier(table.get_row(0)[positions["entity"]])
        stem = re.sub("^ncbi|(id|no|number|code|accession|symbol|name)$", "", key)
        names["entity_label"] = (f"{stem}_symbol", f"{stem}_name", f"{stem}_label")
        names["disease"] = ("disease_id", "disease") if stem in _GENE_STEMS else ()
        if stem in (*_GENE_STEMS, "disease") and not table.find_explicit_columns(["entity"]).get("entity"):
            _reject_second_id_column(table, positions["entity"], parse_cell)
    return specs | {role: ColumnSpec(aliases, is_optional=True) for role, aliases in names.items()}


def _reject_second_id_column(table: RawTable, entity_index: int, parse_cell: Callable[[str], int | None]) -> None:
    """Raise `InputError` for a column `id` or `name` that would group the rows otherwise: it may list patients."""
    for index in (table.find_header(["id", "name"]) or {}).values():
        ids, entities = table.columns[index][1:], table.columns[entity_index][1:]
        if len(set(zip(ids, entities, strict=True))) > len(set(entities)) and not any(map(parse_cell, ids[:20])):
            names = table.columns[index][0], table.columns[entity_index][0]
            raise InputError(
                f"In {table.format_location(0)}, {names[0]!r} and {names[1]!r} could each be the entity. "
                f"Pass --column entity={names[0]} or --column entity={names[1]}."
            )


def _build_rows(selected: SelectedColumns, split_cell: Callable[[str], list[tuple[str, bool]]]) -> AnnotationRows:
    """Return one row for each concept of each cell."""
    items = [
        (row, name, is_negated or role == "excluded_concept")
        for role in ("concept", "excluded_concept")
        for column in (selected.get_columns(role) if role in selected.positions else ())
        for row, cell in enumerate(column)
        for name, is_negated in split_cell(cell)
    ]
    if all(parse_flag(name) is not None for _, name, _ in items):
        raise InputError(f"No row of {selected.body.name} names a concept. Check that it is the right file.")
    row_indices, names, negations = zip(*items, strict=True)
    rows = np.array(row_indices)
    columns = {
        role: CategoricalColumn.from_cells(selected.get_cells(role)).take(rows)
        for role in selected.positions
        if role != "entity"
    }
    columns["entity"] = CategoricalColumn.from_cells(read_entity_ids(selected, split_cell)).take(rows)
    return AnnotationRows(
        "table",
        columns["entity"],
        CategoricalColumn.from_cells(names),
        make_line_locator(selected.body.line_numbers[rows]),
        labels=columns.get("entity_label"),
        is_negated=np.array(negations) | ~selected.is_affirmed[rows],
        frequencies=columns.get("frequency"),
        facets={"evidence": columns["evidence"].map_categories(str.upper)} if "evidence" in columns else {},
        declared_entities=columns["entity"].categories,
        details={key: columns[key] for key in ("sex", "onset", "inheritance") if key in columns},
        diseases=columns.get("disease"),
    )
