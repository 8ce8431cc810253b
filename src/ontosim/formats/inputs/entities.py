"""Read the entities, such as genes or diseases, that arguments, lists and pair files name."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from ontosim.errors import InputError, OptionError, UnknownNameError, emit_warning
from ontosim.formats.annotations.tables import ENTITY_COLUMN_NAMES
from ontosim.formats.cells import SAMPLE_ROW_COUNT
from ontosim.formats.columns import ColumnSpec, build_pair_specs, select_columns
from ontosim.formats.lists import read_concept_table, split_concept_list
from ontosim.formats.source import Source, TableInput, read_source
from ontosim.formats.tables import RawTable, read_table
from ontosim.ontology.annotations import Annotations, is_unambiguous_concept
from ontosim.ontology.model import Ontology

LIST_COLUMN_NAMES = (*ENTITY_COLUMN_NAMES, "id", "ids", "accession", "symbol", "gene_symbol", "genes", "name")


def resolve_sets(names: Iterable[str], ontology: Ontology, annotations: Annotations | None) -> tuple[Annotations, bool]:
    """Return a set for each entity name or concept list, and whether any name is more than a single concept."""
    sets: dict[str, tuple[str, ...]] = {}
    labels, is_any_set = {}, False
    for name in names:
        if annotations is not None and name in annotations:
            if name in ontology:
                emit_warning(f"{name!r} is interpreted as an entity. For the concept, write {ontology[name].id}.")
            entity = annotations.select(name)
            sets |= entity
            labels[entity.entities[0]], is_any_set = entity.labels[0], True
            continue
        sets[name] = members = tuple(split_concept_list(name, ontology, keep_unknown=True))
        if annotations is not None and members == (name.strip(),) and name not in ontology:
            try:
                annotations.index(name)
            except UnknownNameError as error:
                message = ontology.resolver.format_error_message(ontology.resolver.resolve(name))
                raise UnknownNameError(f"{error} {message}") from error
        is_any_set |= len(members) != 1
    resolved = Annotations.of(ontology, sets)
    resolved.labels = [labels.get(name, name) for name in sets]
    return resolved, is_any_set


def load_entity_sets(path: TableInput, ontology: Ontology, annotations: Annotations | None) -> Annotations:
    """Load a list of entities of `annotations`, or a table of sets. "all" selects every entity."""
    from ontosim.formats.annotations.loading import load_annotations, read_annotations

    if isinstance(path, str) and path == "all" and not Path(path).is_file():
        if annotations is None:
            raise OptionError("--entities all requires --annotations FILE.")
        return annotations
    if annotations is None or (isinstance(path, str | os.PathLike) and Path(path).expanduser().is_dir()):
        return load_annotations(path, ontology)
    table = read_concept_table(file := read_source(path), ontology)
    if len(table.columns) > 1 and has_concept_rows(table, ontology):
        return read_annotations(file, ontology)
    return read_entities(file, annotations)


def has_concept_rows(table: RawTable, ontology: Ontology) -> bool:
    """Return whether at least half of the sampled rows contain a concept."""
    row_count = len(table.line_numbers)
    rows = [table.get_row(row) for row in range(row_count - 1, -1, -1 - row_count // SAMPLE_ROW_COUNT)]
    names = ([name for cell in row for name in split_concept_list(cell, ontology)] for row in rows)
    return 2 * sum(any(is_unambiguous_concept(name, ontology) for name in row) for row in names) >= len(rows)


def read_entities(file: Source, annotations: Annotations) -> Annotations:
    """Return the annotations of the entities listed by id or symbol, in input order."""
    parse_entity = make_entity_parser(annotations)
    table = read_table(file, lambda cell: parse_entity(cell) is not None)
    # A single-line list.
    if len(table.line_numbers) == 1 and len(set(map(parse_entity, table.get_row(0)))) > 1:
        names = table.get_row(0)
    else:
        names = select_columns(table, {"entity": ColumnSpec(LIST_COLUMN_NAMES, parse_entity)}).get_cells("entity")
    if not any(map(annotations.candidates, names)):
        raise InputError(
            f"No row of {table.name} names an entity of {annotations.source}, such as "
            f"{annotations.entities[0]}. Use that file's ids or symbols."
        )
    if "" in names:
        emit_warning(f"{names.count(''):,} of {len(names):,} rows in {table.name} name no entity.")
    return annotations.select(filter(None, names))


def read_entity_pairs(file: Source, annotations: Annotations) -> tuple[list[str], list[str]]:
    """Return the subject and object names, unresolved."""
    specs = build_pair_specs(("id", "entity", "gene", "protein", "disease"), make_entity_parser(annotations))
    selected = select_columns(read_table(file, annotations.__contains__), specs)
    return selected.get_cells("subject"), selected.get_cells("object")


def make_entity_parser(annotations: Annotations) -> Callable[[str], int | None]:
    return lambda cell: next(iter(annotations.candidates(cell)), None)
