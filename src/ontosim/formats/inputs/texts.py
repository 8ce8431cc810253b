"""Free texts to ground, and earlier decisions about such texts."""

import re
from functools import cache
from typing import NamedTuple

from ontosim.errors import InputError, emit_warning
from ontosim.formats.cells import MISSING_VALUES, SAMPLE_ROW_COUNT, NamePredicate
from ontosim.formats.columns import ColumnSpec, SelectedColumns, select_columns
from ontosim.formats.lists import resolve_names, split_concept_list
from ontosim.formats.overrides import has_overrides
from ontosim.formats.source import TableInput, read_source
from ontosim.formats.status import is_flag_column, parse_flag
from ontosim.formats.tables import RawTable, read_table
from ontosim.ontology.mappings import CLOSE, CURATED
from ontosim.ontology.model import Ontology

_TEXT_COLUMNS = (
    *("text", "subject_label", "mention", "free_text", "source_term", "verbatim", "raw_text", "original_text", "query"),
    *("input", "term", "label", "name", "phrase", "string", "value", "description"),
)
_ID_COLUMNS = ("query_id", "id", "text_id", "source_term_id", "identifier")
_CONCEPT_COLUMNS = (
    "concept_id",
    "concept_ids",
    "object_id",
    "mapped_term_curie",
    "term_id",
    "curie",
    "concept",
    "code",
)
# The columns of our own output that say whether a row is a decision or only a guess.
_REVIEW_COLUMNS = ("needs_review", "predicate_id", "predicate_modifier", "mapping_justification")
_RESULT_COLUMNS = ("query_id", "rank", "score", "reason", "confidence", "comment", "subject_type")
_match_column_name = re.compile(
    r"(?i)([^\W_]+[ _.]?)?(name|label|term|text|concept|type|category|title|description|annotation)s?[ _.]?\d*"
    r"|((clinical|primary|main|raw|original|reported)[ _.]?)?"
    r"(phenotype|symptom|diagnos[ie]s|disease|condition|finding|feature|trait|tissue|product|item|word)s?"
    r"|(col|column|v|x)[ _.]?\d+"
).fullmatch
# Numbers, dates, and serial ids such as P001.
_match_serial = re.compile(r"[^\W\d]*[ _#-]?\d[\d./:_-]*").fullmatch


class Texts(NamedTuple):
    ids: list[str]
    texts: list[str]
    other_columns: list[tuple[str, list[str]]]


class Decision(NamedTuple):
    text: str
    concept_index: int
    is_accepted: bool


def read_texts(source: TableInput, is_known_name: NamePredicate = lambda _: False) -> Texts:
    """Read a list of texts, or a table with a text column. Without an id column, the ids are row numbers.

    `is_known_name` recognizes the ontology's names, by which a text column of another name is found.
    """
    table = read_table(read_source(source), is_list=True, keeps_empty_records=True)
    if not table.has_header and not table.find_header([*_TEXT_COLUMNS, *_ID_COLUMNS]):
        if _starts_with_header(table, is_known_name):
            table = table._replace(has_header=True)
            if len(table.columns) == 1:
                emit_warning(
                    f"{table.columns[0][0]!r} on {table.format_location(0)} is treated as a header and skipped."
                )
        elif len(table.columns) == 1 and not has_overrides("text"):
            return Texts([str(row + 1) for row in range(len(table.line_numbers))], table.columns[0], [])
    find_text_columns = cache(lambda: _find_text_columns(table, is_known_name))
    specs = {
        "text": ColumnSpec(
            _TEXT_COLUMNS, accepts_column=lambda cells: len(table.columns) == 1 or cells in find_text_columns()
        ),
        "id": ColumnSpec(_ID_COLUMNS, is_optional=True),
    }
    selected = select_columns(table, specs, passes_through=True)
    texts = selected.get_cells("text")
    ids = selected.get_cells("id") if "id" in selected.positions else [str(row + 1) for row in range(len(texts))]
    other_columns = [
        (selected.header[index] if selected.header and selected.header[index] else f"column_{index + 1}", cells)
        for index, cells in enumerate(selected.body.columns)
        if index not in selected.positions.values()
    ]
    return Texts(ids, texts, other_columns)


def _starts_with_header(table: RawTable, is_known_name: NamePredicate) -> bool:
    """Return whether the first row has a usual column name, or a word above a column of serial ids."""
    if len(table.line_numbers) == 1:
        return False
    if len(table.columns) == 1:
        return bool(_match_column_name(name := table.columns[0][0])) and not is_known_name(name)
    return any(
        (_match_column_name(cells[0]) and not is_known_name(cells[0]))
        or (cells[0][:1].isalpha() and not any(map(str.isdigit, cells[0])) and _is_serial_column(cells))
        for cells in table.columns
    )


def _is_serial_column(cells: list[str]) -> bool:
    present = [cell for cell in cells[1:SAMPLE_ROW_COUNT] if cell.casefold() not in MISSING_VALUES]
    return bool(present) and all(map(_match_serial, present))


def _find_text_columns(table: RawTable, is_known_name: NamePredicate) -> list[list[str]]:
    """Return the columns with the most distinct known names, other than those of numbers and serial ids."""
    columns = [cells for cells in table.columns if not _is_serial_column(cells)]
    counts = [sum(map(is_known_name, set(cells[1:SAMPLE_ROW_COUNT]) - {""})) for cells in columns]
    return [cells for cells, count in zip(columns, counts, strict=True) if count == max(counts)]


def read_decisions(source: TableInput, ontology: Ontology) -> list[Decision]:
    """Read a table of texts and their concepts. A status column or SSSOM's `Not` rejects a pair."""
    table = read_table(read_source(source), ontology.resolver.is_known_name)

    def parse_concept(cell: str) -> int | None:
        return ontology.resolver.resolve(split_concept_list(cell, ontology)[0]).concept_index

    specs = {"text": ColumnSpec(_TEXT_COLUMNS), "concept": ColumnSpec(_CONCEPT_COLUMNS, parse_concept)}
    # In our own output, the other columns are expected, and are not reported as unused.
    optional_columns = _REVIEW_COLUMNS + (_RESULT_COLUMNS if table.find_header(_REVIEW_COLUMNS) else ())
    specs |= {name: ColumnSpec([name], is_optional=True) for name in optional_columns}
    selected = select_columns(table, specs, status="mask")
    if not any(texts := selected.get_cells("text")) or is_flag_column(texts):
        raise InputError(f"{table.name} has no column of texts. Add one headed 'text', or pass --column text=NAME.")
    is_guess = _find_guesses(selected)
    if guess_count := sum(is_guess):
        emit_warning(f"{guess_count:,} rows of {table.name} still need review, and are not used as decisions.")
    modifiers = _get_optional_cells(selected, "predicate_modifier")
    rows = zip(texts, selected.get_cells("concept"), strict=True)
    pairs = [
        (row, text, name)
        for row, (text, cell) in enumerate(rows)
        if text and cell and not is_guess[row] and not cell.endswith("NoTermFound")
        for name in split_concept_list(cell, ontology)
    ]
    if not pairs:
        return []
    first_rows = {name: row for row, _, name in reversed(pairs)}
    indices, _ = resolve_names(
        [name for _, _, name in pairs],
        ontology,
        table.name,
        lambda name: selected.body.format_location(first_rows[name]),
    )
    return [
        Decision(text, indices[name], bool(selected.is_affirmed[row]) and modifiers[row].casefold() != "not")
        for row, text, name in pairs
        if indices[name] >= 0
    ]


def _find_guesses(selected: SelectedColumns) -> list[bool]:
    """Return whether `ground` marked each row for review, in its table or in SSSOM, and nobody has decided it since."""
    rows = zip(*(_get_optional_cells(selected, name) for name in _REVIEW_COLUMNS), selected.is_affirmed, strict=True)
    return [
        is_affirmed and (bool(parse_flag(flag)) or (predicate == CLOSE and not modifier and justification != CURATED))
        for flag, predicate, modifier, justification, is_affirmed in rows
    ]


def _get_optional_cells(selected: SelectedColumns, role: str) -> list[str]:
    return selected.get_cells(role) if role in selected.positions else [""] * len(selected.is_affirmed)
