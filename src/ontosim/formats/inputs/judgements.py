"""Read judgments: relevant concept pairs, or pairs with similarity ratings."""

import re
from collections import defaultdict
from itertools import chain
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, compute_indptr
from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.formats.cells import parse_present_number
from ontosim.formats.columns import ColumnSpec, SelectedColumns, select_columns, warn_unused_rows
from ontosim.formats.lists import build_concept_pair_specs, read_concept_table, resolve_rows
from ontosim.formats.source import TableInput, read_source
from ontosim.formats.status import is_status_name, parse_flag
from ontosim.ontology.identifiers import normalize_identifier, normalize_text
from ontosim.ontology.model import Ontology

_EXTRA_PAIR_COLUMN_NAMES = {"subject": ("query_id", "query", "a"), "object": ("target_id", "target", "b")}
_GRADE_COLUMN_NAMES = ("relevance", "relevant", "grade")
_RATING_COLUMN_NAMES = ("rating", "similarity", "score", "mean", "value")
_MIN_RATING_COUNT = 3
_MAX_UNNAMED_RATING = 100  # Larger integers are identifiers, years or counts.
_search_non_rating_name = re.compile(
    r"ids?$|pubmed|year|date|count|number|index|line|row|page|rank|order|fold|split|batch|^(n|no|age)$|^sd|std"
    r"|(rater|annotator)s?$"
).search


class Relevance(NamedTuple):
    """Row i of `relevant` holds the relevant concepts of `queries[i]`, with their grades."""

    queries: Array
    relevant: CsrMatrix

    @property
    def description(self) -> str:
        return f"{len(self.relevant.indices):,} relevant pairs of {len(self.queries):,} queries"


class Ratings(NamedTuple):
    """Rated pair i has the sense pairs `subjects[j], objects[j]` for j in `indptr[i]:indptr[i + 1]`."""

    subjects: Array
    objects: Array
    indptr: Array
    values: Array

    @property
    def description(self) -> str:
        return f"{len(self.values):,} rated pairs"


def read_judgements(path: TableInput, ontology: Ontology, symmetric: bool = False) -> Relevance | Ratings:
    """Read judgments. Numbers are ratings, unless their column is named as a grade or all are 0 or 1."""
    specs = {
        name: spec._replace(column_names=(*_EXTRA_PAIR_COLUMN_NAMES[name], *spec.column_names))
        for name, spec in build_concept_pair_specs(ontology).items()
    }
    table = read_concept_table(read_source(path), ontology)
    rating_names = (*_GRADE_COLUMN_NAMES, *_RATING_COLUMN_NAMES)
    named = (table.find_header({"rating": rating_names}) or {}).get("rating")
    specs["rating"] = ColumnSpec(
        rating_names,
        parse_present_number,
        is_optional=True,
        accepts_column=lambda column: named is None and _can_be_ratings(column),
    )
    selected = select_columns(table, specs, status="mask")
    is_affirmed = selected.is_affirmed
    if "rating" not in selected.positions:
        if named is not None and not any(parse_flag(cell) is not None for cell in selected.body.columns[named]):
            raise InputError(f"The column {table.get_row(0)[named]!r} of {table.name} has no numbers. Write numbers.")
        return _build_relevance(selected, is_affirmed.astype(float), ontology, symmetric)
    if selected.header and named is None:
        name = selected.header[selected.positions["rating"]]
        emit_warning(
            f"In {table.name}, {name!r} is read as the rating. Pass --column ignore={name!r} if it is not one."
        )
    values = selected.body.parse_numbers(selected.positions["rating"])
    warn_unused_rows(selected.body, ~np.isfinite(values), "have no number")
    is_grade = (
        bool(selected.header)
        and normalize_identifier(table.get_row(0)[selected.positions["rating"]]) in _GRADE_COLUMN_NAMES
    )
    if is_grade or np.isin(values[np.isfinite(values)], (0, 1)).all():
        return _build_relevance(selected, values * is_affirmed, ontology, symmetric)
    warn_unused_rows(selected.body, ~is_affirmed, "are negated by a status column")
    return _build_ratings(selected, np.where(is_affirmed, values, np.nan), ontology)


def _can_be_ratings(column: list[str]) -> bool:
    """Return whether a column that is not named as a rating may be one, unlike a column of PubMed ids."""
    numbers = [number for number in map(parse_present_number, column) if number is not None]
    is_identifier = all(number.is_integer() for number in numbers) and max(numbers, default=0) > _MAX_UNNAMED_RATING
    name = normalize_identifier(column[0])
    return not (is_identifier or _search_non_rating_name(name) or (is_status_name(name) and set(numbers) <= {0, 1}))


def _build_relevance(selected: SelectedColumns, grades: Array, ontology: Ontology, symmetric: bool) -> Relevance:
    table = selected.body
    indices, _ = resolve_rows(selected.get_cells("subject") + selected.get_cells("object"), ontology, table)
    queries, targets = np.asarray(indices).reshape(2, -1)
    is_usable = (queries >= 0) & (targets >= 0) & (grades > 0) & np.isfinite(grades)
    warn_unused_rows(table, is_usable & (queries == targets), "pair a concept with itself")
    is_usable &= queries != targets
    if not is_usable.any():
        raise InputError(f"{table.name} has no relevant pair of two concepts. Check that it is the right file.")
    queries, targets, grades = queries[is_usable], targets[is_usable], grades[is_usable]
    if symmetric:
        queries, targets, grades = np.r_[queries, targets], np.r_[targets, queries], np.r_[grades, grades]
    relevant = CsrMatrix.from_pairs(queries, targets, len(ontology), grades, np.maximum)
    if not symmetric and (duplicate_count := len(queries) - len(relevant.indices)):
        emit_warning(
            f"{duplicate_count:,} rows of {table.name} repeat a pair, which counts once, at its highest grade."
        )
    judged_queries = np.flatnonzero(relevant.row_lengths)
    return Relevance(judged_queries, relevant.take(judged_queries))


def _build_ratings(selected: SelectedColumns, values: Array, ontology: Ontology) -> Ratings:
    table, names = selected.body, selected.get_cells("subject") + selected.get_cells("object")
    senses = _find_senses(names, ontology)
    pairs = [
        [(a, b) for a in senses[subject] for b in senses[object_]]
        for subject, object_ in zip(selected.get_cells("subject"), selected.get_cells("object"), strict=True)
    ]
    lengths = np.array(list(map(len, pairs)))
    unknown = format_truncated_list([repr(name) for name, concepts in senses.items() if not concepts])
    warn_unused_rows(table, lengths == 0, f"have an unknown concept name ({unknown})")
    rows = np.flatnonzero((lengths > 0) & np.isfinite(values))
    if len(rows) < _MIN_RATING_COUNT or not np.ptp(values[rows]):
        raise InputError(
            f"A correlation needs {_MIN_RATING_COUNT} or more usable pairs, not all with the same rating. "
            f"Add pairs to {table.name}, or name the column 'relevance' if the numbers are grades."
        )
    subjects, objects = np.array([pair for row in rows for pair in pairs[row]]).T
    return Ratings(subjects, objects, compute_indptr(lengths[rows]), values[rows])


def _find_senses(names: list[str], ontology: Ontology) -> dict[str, list[int]]:
    """Return the concepts of each name: one for an id, otherwise all with that label or synonym."""
    concepts_by_name = defaultdict(set)
    synonyms, count = ontology.facts("synonym"), len(ontology)
    for index, text in chain(
        enumerate(ontology.labels), zip(synonyms.entity_indices.tolist(), synonyms.texts, strict=True)
    ):
        if index < count:
            concepts_by_name[normalize_text(text)].add(index)

    def get_senses(name: str) -> list[int]:
        if name not in ontology.numbers and normalize_text(name) in concepts_by_name:
            return sorted(concepts_by_name[normalize_text(name)])
        return [ontology.index(name)] if name in ontology else []

    return {name: get_senses(name) for name in dict.fromkeys(names)}
