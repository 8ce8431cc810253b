"""Select each name's label and definition, and keep the remaining labels as synonyms."""

from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, Arrays, compute_indptr, pack_strings
from ontosim._core.spans import Texts, pack_texts
from ontosim._core.threads import map_on_threads
from ontosim.ontology.columns import NameIndex
from ontosim.ontology.document import LABEL_FIELDS, SYNONYM_SCOPES, Document
from ontosim.ontology.identifiers import get_local_name, is_iri, is_readable, split_words

_DEFINITION_FIELDS = ("definition", "comment")
_FOREIGN_LANGUAGE_RANK = 3
_MIN_PARALLEL_NAMES = 20_000


class _Column(NamedTuple):
    field: str
    language: str
    subjects: Array
    texts: Texts

    def take(self, rows: Array) -> _Column:
        return self._replace(subjects=self.subjects[rows], texts=self.texts.take(rows))


def build_label_arrays(document: Document, index: NameIndex, names: list[str], language: str) -> Arrays:
    columns = [
        _Column(field, tag, index.lookup_subjects(pairs), pairs.get_texts())
        for (field, tag), pairs in sorted(document.texts.items())
        if field in (*LABEL_FIELDS, *SYNONYM_SCOPES, *_DEFINITION_FIELDS)
    ]
    labels = _select_labels(columns, names, language.lower())
    definitions = _select_texts(columns, _DEFINITION_FIELDS, len(names), language.lower())
    synonyms = _list_synonyms(columns, Texts.from_packed(labels), language.lower())
    indptr = compute_indptr(run_lengths := np.array([len(run.subjects) for run in synonyms], dtype=np.int64))
    synonym_parts = [(np.arange(*indptr[i : i + 2]), run.texts) for i, run in enumerate(synonyms)]
    scopes = [SYNONYM_SCOPES.index(run.field) if run.field in SYNONYM_SCOPES else 0 for run in synonyms]
    jobs = [(definitions, len(names)), (synonym_parts, indptr[-1])]
    packed = list((map_on_threads if len(names) >= _MIN_PARALLEL_NAMES else map)(lambda job: pack_texts(*job), jobs))
    return {
        "labels": labels,
        "definitions": packed[0],
        "synonym.owners": np.concatenate([indptr[:0], *(run.subjects for run in synonyms)]).astype(np.int32),
        "synonym.texts": packed[1],
        # Scope and language are run-length encoded.
        "synonym.run_lengths": run_lengths,
        "synonym.run_scopes": np.array(scopes, dtype=np.int8),
        "synonym.run_languages": pack_strings([run.language for run in synonyms]),
    }


def _select_labels(columns: list[_Column], names: list[str], language: str) -> Array:
    """A name without a label in an acceptable language gets its readable local name, or else a foreign label."""
    parts = _select_texts(columns, LABEL_FIELDS, len(names), language)
    is_unlabeled = np.ones(len(names), dtype=bool)
    for subjects, _ in parts:
        is_unlabeled[subjects] = False
    foreign_labels: dict[int, str] = {}
    for subjects, texts in _select_texts(columns, LABEL_FIELDS, len(names), language, is_foreign=True):
        rows = np.flatnonzero(is_unlabeled[subjects])
        foreign_labels.update(zip(subjects[rows].tolist(), texts.take(rows).to_list(), strict=True))
    unlabeled = np.flatnonzero(is_unlabeled)
    derived = [_derive_label(names[index], foreign_labels.get(index, "")) for index in unlabeled.tolist()]
    return pack_texts([*parts, (unlabeled, Texts.from_strings(derived))], len(names))


def _derive_label(name: str, foreign_label: str) -> str:
    local = get_local_name(name)
    if is_readable(local) and (is_iri(name) or ":" not in name):
        return split_words(local) or name
    return foreign_label or local


def _list_synonyms(columns: list[_Column], labels: Texts, language: str) -> list[_Column]:
    """Return the columns of labels and synonyms, without each name's selected label."""
    subjects = [column.subjects for column in columns if column.field in LABEL_FIELDS]
    label_counts = np.bincount(np.concatenate([labels.starts[:0], *subjects]))

    def drop_labels(column: _Column) -> _Column:
        if _rank_language(column.language, language) < _FOREIGN_LANGUAGE_RANK:  # An only label was selected.
            column = column.take(np.flatnonzero(label_counts[column.subjects] > 1))
        is_synonym = map(str.__ne__, labels.take(column.subjects).to_list(), column.texts.to_list(), strict=True)
        return column.take(np.flatnonzero(np.fromiter(is_synonym, bool)))

    names = (column for column in columns if column.field not in _DEFINITION_FIELDS)
    return [drop_labels(column) if column.field in LABEL_FIELDS else column for column in names]


def _select_texts(
    columns: list[_Column], fields: tuple[str, ...], size: int, language: str, is_foreign: bool = False
) -> list[tuple[Array, Texts]]:
    """Select at most one text per name: in the best-ranked language, and from the first of `fields` that has one."""

    def rank_column(column: _Column) -> tuple[int, int, int]:
        rank = _rank_language(column.language, language)
        # Untagged text ties with English, but ranks below any other requested language.
        return max(rank, 2 if language == "en" else 1), fields.index(column.field), rank

    parts, is_missing = [], np.ones(size, dtype=bool)
    for column in sorted((column for column in columns if column.field in fields), key=rank_column):
        if (rank_column(column)[2] >= _FOREIGN_LANGUAGE_RANK) == is_foreign:
            column = _drop_repeated_subjects(column.take(np.flatnonzero(is_missing[column.subjects])))
            is_missing[column.subjects] = False
            parts.append((column.subjects, column.texts))
    return parts


def _drop_repeated_subjects(column: _Column) -> _Column:
    """Keep each subject's alphabetically first text: statement order differs between syntaxes."""
    is_repeated = np.bincount(column.subjects)[column.subjects] > 1
    rows = np.flatnonzero(is_repeated)
    entries = zip(column.texts.take(rows).to_list(), column.subjects[rows].tolist(), rows.tolist(), strict=True)
    first_rows = {subject: row for _, subject, row in sorted(entries, reverse=True)}
    is_repeated[list(first_rows.values())] = False
    return column.take(np.flatnonzero(~is_repeated))


def _rank_language(tag: str, language: str) -> int:
    if tag == language:
        return 0
    if tag.partition("-")[0] == language.partition("-")[0]:
        return 1
    if not tag:
        return 2
    return _FOREIGN_LANGUAGE_RANK if tag.partition("-")[0] == "en" else _FOREIGN_LANGUAGE_RANK + 1
