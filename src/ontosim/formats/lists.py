"""Read lists of concepts and of concept pairs. Every row is used, redirected, or reported with a reason."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, lookup_indices
from ontosim.errors import InputError, emit_warning
from ontosim.formats.cells import match_id
from ontosim.formats.columns import ColumnSpec, build_pair_specs, select_columns
from ontosim.formats.source import Source, TableInput, read_source
from ontosim.formats.tables import RawTable, read_table
from ontosim.ontology.model import Ontology
from ontosim.ontology.selection import ConceptIndices

CONCEPT_COLUMN_NAMES = (
    *("concept_id", "concept", "concepts", "term_id", "go_id", "hpo_id", "class_id", "id", "ids", "curie"),
    *("iri", "uri", "term", "terms", "class", "concept_label", "term_name", "label", "name"),
)

_MAX_EXAMPLES = 3
_MAX_PARTS_PER_NAME = 8
_search_separator = re.compile(r"[,;|\s]").search
_split_tokens = re.compile(r"[^,;|\s]+").findall
_search_bracketed_id = re.compile(r"^[^(\[]*[(\[][A-Za-z]+[:_]\d+[)\]]$|^([A-Z]:)?[A-Za-z]+:\d+(\(\w+\))?$").search
_match_numeric_id = re.compile(r"[A-Za-z]+[:_]\d+").fullmatch


class ConceptPairs(NamedTuple):
    subjects: list[str]
    objects: list[str]
    subject_indices: Array  # -1 for an unresolved name.
    object_indices: Array
    notes: list[str]


def make_concept_parser(ontology: Ontology) -> Callable[[str], int | None]:
    """Return the `parse_cell` of a concept column. It returns -1 for an obsolete or ambiguous name."""

    @cache
    def parse_concept(cell: str) -> int | None:
        resolution = ontology.resolver.resolve(cell)
        if resolution.concept_index is None:
            return None if resolution.status == "unknown" else -1
        return resolution.concept_index

    return parse_concept


def split_concept_list(text: str, ontology: Ontology, *, keep_unknown: bool = False) -> list[str]:
    """Split `text` into concept names at semicolons, bars or commas. A label that contains one stays whole.

    If a part is neither a known name nor an id, `text` is returned as one name, because half of a misspelled label
    may be another concept. With `keep_unknown` it is split anyway, for a caller that rejects unknown names.
    """
    if not _search_separator(text):
        return [text]
    if (ids := _split_tokens(text)) and all(map(_match_numeric_id, ids)):
        return ids
    is_known_name, separators = ontology.resolver.is_known_name, [separator for separator in ";|," if separator in text]
    if not separators or is_known_name(text):
        return [text.strip()]
    splits = [_split_longest_first(text, separator, is_known_name) for separator in separators]
    valid = (
        names
        for names in splits
        if names and all(_match_numeric_id(n) or _search_bracketed_id(n) or is_known_name(n) for n in names)
    )
    return next(valid, splits[0] if keep_unknown else [text])


def _split_longest_first(text: str, separator: str, is_known_name: Callable[[str], bool]) -> list[str]:
    parts, names, start = text.split(separator), [], 0
    while start < len(parts):
        ends = range(min(len(parts), start + _MAX_PARTS_PER_NAME), start + 1, -1)
        end = next((end for end in ends if is_known_name(separator.join(parts[start:end]))), start + 1)
        names.append(separator.join(parts[start:end]).strip())
        start = end
    return list(filter(None, names))


def read_concept_table(file: Source, ontology: Ontology, *, is_list: bool = False) -> RawTable:
    """Read a table without splitting a concept name at its commas or skipping it as a title."""
    return read_table(file, ontology.resolver.is_plain_name, is_list=is_list)


def build_concept_pair_specs(ontology: Ontology) -> dict[str, ColumnSpec]:
    return build_pair_specs(("id", "concept", "term", "word"), make_concept_parser(ontology), suffixes=["_label"])


def read_names(path: TableInput, ontology: Ontology) -> RawTable:
    """Return the concept column of a list, unresolved and without its header."""
    table = read_concept_table(read_source(path), ontology, is_list=True)
    if names := split_single_line(table, ontology):
        return names
    spec = ColumnSpec(("input", *CONCEPT_COLUMN_NAMES), make_concept_parser(ontology))
    selected = select_columns(table, {"concept": spec})
    return selected.body._replace(columns=[selected.get_cells("concept")])


def split_single_line(table: RawTable, ontology: Ontology) -> RawTable | None:
    """Return a list of several concepts on one line as a column, or None for any other table."""
    if len(table.line_numbers) > 1:
        return None
    names = [name for cell in table.get_row(0) for name in split_concept_list(cell, ontology)]
    if len(set(map(make_concept_parser(ontology), names)) - {None}) > 1 or sum(map(bool, map(match_id, names))) > 1:
        return RawTable(table.name, [names], table.line_numbers.repeat(len(names)))
    return None


def read_concepts(path: TableInput, ontology: Ontology) -> Array:
    """Return the unique concept indices of a list, in input order."""
    table = read_names(path, ontology)
    indices, _ = resolve_rows(table.columns[0], ontology, table)
    resolved = np.asarray(indices)[indices >= 0].tolist()
    concepts = list(dict.fromkeys(resolved))
    if len(concepts) < len(resolved):
        emit_warning(f"{len(resolved) - len(concepts):,} of {len(indices):,} rows in {table.name} repeat a concept.")
    return ConceptIndices(concepts, ontology.names)


def parse_concept_pairs(table: RawTable, ontology: Ontology) -> ConceptPairs:
    selected = select_columns(table, build_concept_pair_specs(ontology), status="none")
    subjects, objects = selected.get_cells("subject"), selected.get_cells("object")
    indices, messages = resolve_rows(subjects + objects, ontology, selected.body)
    notes = [""] * len(subjects)
    if messages:
        notes = ["; ".join(messages[n] for n in pair if n in messages) for pair in zip(subjects, objects, strict=True)]
    return ConceptPairs(subjects, objects, indices[: len(subjects)], indices[len(subjects) :], notes)


def resolve_rows(names: Sequence[str], ontology: Ontology, table: RawTable) -> tuple[Array, dict[str, str]]:
    """Resolve `names`, the concatenation of one or more columns of `table`, as `resolve_names` does."""
    lines = table.line_numbers
    index_by_name, messages = resolve_names(
        names, ontology, table.name, lambda name: f"line {lines[names.index(name) % len(lines)]}"
    )
    return ConceptIndices(lookup_indices(index_by_name, names), ontology.names), messages


def resolve_names(
    names: Iterable[str], ontology: Ontology, source: str, locate_name: Callable[[str], str]
) -> tuple[dict[str, int], dict[str, str]]:
    """Return each name's concept index (-1 if unresolved) and the messages about redirected or unresolved names.

    Warn about those names, and raise `InputError` if none resolves. `locate_name` gives a name's line in `source`.
    """
    index_by_name = {name: -1 if (i := ontology.find_index(name)) is None else i for name in dict.fromkeys(names)}
    resolutions = {name: ontology.resolver.resolve(name) for name, index in index_by_name.items() if index < 0}
    redirected = {name: f"{name} {r.reason}" for name, r in resolutions.items() if r.is_redirected}
    unresolved = {name: f"{name!r} {r.reason}" for name, r in resolutions.items() if r.concept_index is None}
    if len(unresolved) == len(index_by_name) > 0:
        message = ontology.resolver.format_error_message(next(iter(resolutions.values())))
        raise InputError(f"No row of {source} names a concept. {message}")
    warn_about_names(redirected, len(index_by_name), f"{source} redirected", locate_name)
    warn_about_names(unresolved, len(index_by_name), f"{source} not used", locate_name)
    index_by_name |= {name: r.concept_index for name, r in resolutions.items() if r.concept_index is not None}
    return index_by_name, redirected | unresolved


def warn_about_names(
    messages: Mapping[str, str], total: int, outcome: str, locate_name: Callable[[str], str] | None = None
) -> None:
    """Warn "N of `total` names in `outcome`", with the first few of `messages`, which has one entry per name."""
    if messages:
        names = list(messages)[:_MAX_EXAMPLES]
        examples = "; ".join(
            f"{locate_name(name)}: {messages[name]}" if locate_name else messages[name] for name in names
        )
        suffix = "; and more, which `ontosim resolve` lists" if len(messages) > _MAX_EXAMPLES else ""
        emit_warning(f"{len(messages):,} of {total:,} names in {outcome}: {examples}{suffix}.")
