"""Reader for enrichment results and plain concept lists. All rows and columns are retained."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim.errors import InputError, OptionError, emit_warning, format_truncated_list
from ontosim.formats.cells import MISSING_VALUES
from ontosim.formats.columns import ColumnSpec, select_columns
from ontosim.formats.inputs.p_values import (
    find_p_value_columns,
    format_condition_names,
    is_probability_column,
    parse_p_values,
)
from ontosim.formats.lists import CONCEPT_COLUMN_NAMES, make_concept_parser, resolve_rows, split_single_line
from ontosim.formats.msigdb import make_set_name_parser
from ontosim.formats.overrides import IGNORE_ROLE
from ontosim.formats.source import TableInput, read_source
from ontosim.formats.tables import RawTable, read_table
from ontosim.ontology.identifiers import normalize_identifier
from ontosim.ontology.model import Ontology

CONDITION_COLUMNS = ("condition", "contrast", "comparison", "cluster", "query", "sample", "cell_type", "gene_list")

_CONCEPT_COLUMNS = ("concept_id", "term_id", "go_id", "go", "native", *CONCEPT_COLUMN_NAMES, "pathway", "gene_set")
_ENTITY_COLUMNS = (
    *("entities", "core_enrichment", "leading_edge", "lead_genes", "intersections", "intersection", "study_items"),
    *("symbols", "gene_symbols", "gene_names", "genes", "gene_id", "gene_ids", "hits", "overlap_genes"),
    "overlapping_genes",
)
# goatools may indent an id with dots, and the Bader lab's gene sets are named LABEL%SOURCE%ID.
_match_decorated_id = re.compile(r"(?:\.+|.*%.*%)(\w+:\d+)").fullmatch
_match_gene_name = re.compile(
    r"[A-Z][A-Z0-9.-]+|[A-Za-z]*\d[A-Za-z0-9.-]*|(?i:uniprotkb|hgnc|ncbigene|mgi):\w+"
).fullmatch


class TermTable(NamedTuple):
    """The rows of a term list or an enrichment result."""

    concepts: Array  # -1 for an unresolved row.
    p_values: Array  # One column per condition; NaN if missing.
    conditions: Sequence[str] = ("",)
    entities: Sequence[Collection[str]] = ()  # The genes of each row, or no rows.
    cutoff: float = 0.05  # P-values below it are significant.
    columns: Sequence[tuple[str, list[str]]] = ()  # A file's (name, cells); names may repeat.
    notes: Sequence[str] = ()
    p_value_columns: Sequence[str] = ()
    entity_column: str = ""

    def aggregate_by_concept(self, concepts: Array) -> tuple[Array, list[set[str]]]:
        """Return the minimum p-value and the union of the entities over the rows of each of `concepts`."""
        p_values = np.full(self.concepts.max(initial=0) + 2, np.nan)  # The last element is for concept index -1.
        np.fmin.at(p_values, self.concepts, np.fmin.reduce(self.p_values, axis=1))
        entity_sets: dict[int, set[str]] = {concept: set() for concept in concepts.tolist()}
        for concept, names in zip(self.concepts.tolist(), self.entities, strict=False):
            if concept in entity_sets:
                entity_sets[concept].update(names)
        return p_values[concepts], list(entity_sets.values())


def read_enrichment(path: TableInput, ontology: Ontology, p_value_column: str | None = None) -> TermTable:
    """Read a table with a column of concepts, and optionally p-values, entities and conditions."""
    parse_concept, parse_set_name = make_concept_parser(ontology), make_set_name_parser(ontology)

    def extract_name(cell: str) -> str:
        decorated = _match_decorated_id(cell)
        return cell if parse_concept(cell) is not None else decorated[1] if decorated else parse_set_name(cell) or cell

    def parse_name(cell: str) -> int | None:
        return parse_concept(extract_name(cell))

    table = read_table(
        read_source(path), lambda cell: ontology.resolver.is_plain_name(extract_name(cell)), is_list=True
    )
    table = split_single_line(table, ontology) or table
    # BiNGO, and spreadsheets, write a GO id as its number.
    padded = [
        [f"GO:{cell:0>7}" if cell.isdecimal() else cell for cell in cells]
        if normalize_identifier(cells[0]) == "goid"
        else cells
        for cells in table.columns
    ]
    specs = {"concept": ColumnSpec(_CONCEPT_COLUMNS, parse_name)}
    selected = select_columns(table._replace(columns=padded), specs, passes_through=True)
    names = list(map(extract_name, selected.get_cells("concept")))
    _check_not_genes(names, ontology, table.name)
    concepts, notes_by_name = resolve_rows(names, ontology, selected.body)

    body, position = table.without_header() if selected.header else table, selected.positions["concept"]
    header = [
        name or ("input" if index == position else f"column_{index + 1}")
        for index, name in enumerate(selected.header or [""] * len(body.columns))
    ]
    explicit = table.find_explicit_columns(["p_value", "entities", "condition"])
    if p_value_column is not None:
        explicit["p_value"] = [_find_named_column(header, p_value_column, body.name)]
    excluded = [position, *(index for indices in explicit.values() for index in indices)]
    keys = {normalize_identifier(name): index for index, name in enumerate(header) if index not in excluded}

    p_value_indices = explicit.get("p_value") or find_p_value_columns(body, header, excluded)
    if not p_value_indices and not selected.header:
        candidates = [index for index in keys.values() if is_probability_column(body.columns[index])]
        p_value_indices = candidates if len(candidates) == 1 else []
    if not p_value_indices and len(header) > 1 and IGNORE_ROLE not in explicit:
        emit_warning(f"No p-value column was detected in {body.name}. If it has one, name it with --p-value.")
    p_value_columns = [header[index] for index in p_value_indices]
    p_values = np.full((len(names), max(1, len(p_value_indices))), np.nan)
    for column, index in enumerate(p_value_indices):
        # A row without a concept may be a subheading or a footer.
        cells = [cell if concept >= 0 else "" for cell, concept in zip(body.columns[index], concepts, strict=True)]
        p_values[:, column] = parse_p_values(body, cells, header[index])

    conditions = format_condition_names(p_value_columns) if len(p_value_columns) > 1 else [""]
    condition_indices = explicit.get("condition") or _find_condition_column(body, keys, concepts)
    if len(conditions) == 1 and condition_indices:
        cells = unify_condition_names(body.columns[condition_indices[0]])
        conditions = list(dict.fromkeys(cell for cell, concept in zip(cells, concepts, strict=True) if concept >= 0))
        p_values = np.where(np.array(cells)[:, None] == conditions, p_values, np.nan)
    entity_indices = explicit.get("entities") or _find_entity_column(body, keys)
    return TermTable(
        np.asarray(concepts),
        p_values,
        conditions,
        _split_entities(body.columns[entity_indices[0]]) if entity_indices else (),
        columns=list(zip(header, body.columns, strict=True)),
        notes=[notes_by_name.get(name, "") for name in names],
        p_value_columns=p_value_columns,
        entity_column=header[entity_indices[0]] if entity_indices else "",
    )


def unify_condition_names(cells: list[str]) -> list[str]:
    """Replace a rare variant of a condition's name, such as "Up." among many "up". Genotypes AA and Aa stay apart."""
    counts, common_by_key, replacements = Counter(cells), dict[str, str](), {}
    for name, count in counts.most_common():
        common = common_by_key.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if 3 * count <= counts[common]:
            emit_warning(f"The condition {name!r} is read as {common!r}.")
            replacements[name] = common
    return [replacements.get(cell, cell) for cell in cells]


def _check_not_genes(names: list[str], ontology: Ontology, source: str) -> None:
    """Reject a gene list. It would otherwise pass in part, because GO has many gene symbols as synonyms."""
    symbols = [name for name in names if _match_gene_name(name) and name not in ontology]
    if 2 * len(symbols) > len(names):
        raise InputError(
            f"{source} has names such as {format_truncated_list(symbols, max_count=3)}, which are not concepts of "
            f"{ontology.source}. If they are genes, run `ontosim enrich ONTOLOGY --annotations FILE --entities FILE`."
        )


def _find_named_column(header: list[str], name: str, source: str) -> int:
    keys = list(map(normalize_identifier, header))
    if normalize_identifier(name) not in keys:
        available = format_truncated_list(header, max_count=30)
        raise OptionError(f"{source} has no column {name!r}. Its columns are {available}.")
    return header.index(name) if name in header else keys.index(normalize_identifier(name))


def _find_condition_column(body: RawTable, keys: dict[str, int], concepts: Array) -> list[int]:
    """A numeric column counts only if a concept repeats: it may number the clusters of an earlier run."""
    has_repeats = len(set(resolved := concepts[concepts >= 0].tolist())) < len(resolved)
    for index in (keys[key] for key in map(normalize_identifier, CONDITION_COLUMNS) if key in keys):
        values = set(body.columns[index])
        if len(values) < len(concepts) and (has_repeats or not all(map(str.isdecimal, values))):
            return [index]
    return []


def _find_entity_column(body: RawTable, keys: dict[str, int]) -> list[int]:
    """Return the first known column that lists entities, and does not just count them."""
    indices = (keys[key] for key in map(normalize_identifier, _ENTITY_COLUMNS) if key in keys)
    return [index for index in indices if not all(map(str.isdecimal, filter(None, body.columns[index])))][:1]


def _split_entities(cells: list[str]) -> list[list[str]]:
    """Split at the column's one separator. Brackets, quotes and R's c(...) are removed."""
    text = "\n".join(cells)
    if text.startswith("[") and " - " in text:  # GOrilla follows each symbol with its description.
        return [re.findall(r"(?:^\[|, )([^\s,]+) +- ", cell) for cell in cells]
    separator = next((separator for separator in "|;,/" if separator in text), None)
    lists = ([name.strip(" []'\"") for name in re.sub(r"^c\((.*)\)$", r"\1", cell).split(separator)] for cell in cells)
    return [[name for name in names if name.casefold() not in MISSING_VALUES] for names in lists]
