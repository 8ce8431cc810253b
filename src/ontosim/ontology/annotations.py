"""Entities, such as genes or diseases, with the concepts that annotate them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, Arrays, CsrMatrix, lookup_indices
from ontosim._core.validation import check_positive_int
from ontosim.errors import InputError, UnknownNameError, check_argument_type, emit_warning, format_truncated_list
from ontosim.ontology.identifiers import get_local_name, normalize_text
from ontosim.ontology.model import Concept, Name, Ontology
from ontosim.table import CategoricalColumn, Table

# In order of precedence.
_NAME_KINDS = ("ids", "accessions", "labels", "other_labels", "synonyms")


class AnnotationMatrix(CsrMatrix):
    """The concept indices of each entity, one row per entity."""

    @property
    def items(self) -> Array:
        """The concept index of each annotation, parallel to `Annotations.frequencies`."""
        return self.indices


class Profiles(NamedTuple):
    """Sets of concepts. `frequencies` and `sample_sizes` have one value per entry of `concepts`."""

    concepts: CsrMatrix
    frequencies: Array
    sample_sizes: Array
    absent: CsrMatrix

    @staticmethod
    def unpack(arrays: Arrays, name: str) -> Profiles:
        concepts, absent = (CsrMatrix.unpack(arrays, f"{name}.{field}") for field in ("concepts", "absent"))
        return Profiles(concepts, arrays[f"{name}.frequencies"], arrays[f"{name}.sample_sizes"], absent)

    def pack(self, name: str) -> Arrays:
        values = {f"{name}.frequencies": self.frequencies, f"{name}.sample_sizes": self.sample_sizes}
        return values | self.concepts.pack(f"{name}.concepts") | self.absent.pack(f"{name}.absent")

    def take(self, rows: Array) -> Profiles:
        return self._take_entries(self._index_entries().take(rows), self.absent.take(rows))

    def filter_entries(self, mask: Array) -> Profiles:
        return self._take_entries(self._index_entries().filter_entries(mask), self.absent)

    def _index_entries(self) -> CsrMatrix:
        return CsrMatrix(self.concepts.indptr, np.arange(len(self.concepts.indices)))

    def _take_entries(self, positions: CsrMatrix, absent: CsrMatrix) -> Profiles:
        concepts = CsrMatrix(positions.indptr, self.concepts.indices[positions.indices])
        return Profiles(concepts, self.frequencies[positions.indices], self.sample_sizes[positions.indices], absent)


class GeneDiseases(NamedTuple):
    """The profile of each disease of each gene, sorted by gene."""

    genes: Array  # Indices into `Annotations.entities`.
    disease_ids: list[str]
    profiles: Profiles


class Annotations(Mapping[str, tuple[str, ...]]):
    """A mapping from entity ids to concept ids. Lookup also accepts a bare accession, a label or an alias.

    `labels` and the rows of `concepts` and `absent` are parallel to `entities`. `frequencies` (NaN if unknown) and
    `sample_sizes` (0 if unknown) have one value per entry of `concepts`.

    `details` maps a key to one text per entity, with several values joined by `|`. The keys are those that the file
    supplies: "other_labels", "synonyms", "name", "sex", "onset", "inheritance", and "clinical" for HPOA's terms of
    inheritance and clinical course.
    """

    gene_diseases: GeneDiseases | None = None
    """The separate diseases of each gene, if the file has them."""
    origin: Annotations | None = None
    """The annotations that `select` took these from. `rank` scores against all of them."""

    def __init__(
        self,
        ontology: Ontology,
        entities: list[str],
        concepts: CsrMatrix,
        source: str,
        *,
        labels: list[str] | None = None,
        frequencies: Array | None = None,
        sample_sizes: Array | None = None,
        absent: CsrMatrix | None = None,
        details: Mapping[str, list[str]] | None = None,
    ) -> None:
        self.ontology = ontology
        self.entities = entities
        self.concepts = AnnotationMatrix(*concepts)
        self.source = source
        self.labels = entities if labels is None else labels
        self.display_names = entities
        """The ids, except that after `select` an entity that was requested by a label or alias has that name."""
        self.details = dict(details or {})
        self._name_indexes: dict[str, dict[str, list[int]]] = {}
        entry_count = len(concepts.indices)
        self.frequencies = np.full(entry_count, np.nan) if frequencies is None else frequencies
        self.sample_sizes = np.zeros(entry_count, dtype=np.int64) if sample_sizes is None else sample_sizes
        self.absent = CsrMatrix(np.zeros_like(concepts.indptr), concepts.indices[:0]) if absent is None else absent

    @staticmethod
    def from_rows(ontology: Ontology, entities: Sequence[str], concepts: Array, source: str) -> Annotations:
        """Build from parallel columns of entity ids and concept indices."""
        names = sorted(set(entities))
        rows = lookup_indices({name: index for index, name in enumerate(names)}, entities)
        return Annotations(ontology, names, CsrMatrix.from_pairs(rows, concepts, len(names)), source)

    @staticmethod
    def of(ontology: Ontology, mapping: Mapping[str, Name | Iterable[Name]]) -> Annotations:
        """Build from a mapping of entity ids to concepts, preserving its order."""
        check_argument_type("load", Ontology, ontology)
        if isinstance(mapping, Annotations) and mapping.ontology is ontology:
            return mapping
        if not hasattr(mapping, "items"):
            check_argument_type("load_annotations", Mapping, mapping)
        by_id: dict[str, list[Name]] = {}
        for entity, names in mapping.items():  # The index of a pandas Series can repeat.
            by_id.setdefault(str(entity), []).extend(_to_name_list(names))
        sets = list(by_id.values())
        rows = np.repeat(np.arange(len(sets)), [len(names) for names in sets])
        concepts = CsrMatrix.from_pairs(rows, ontology.indices(list(chain.from_iterable(sets))), len(sets))
        if isinstance(mapping, Annotations):
            return Annotations(ontology, list(by_id), concepts, mapping.source, labels=mapping.labels)
        return Annotations(ontology, list(by_id), concepts, "the given annotations")

    @staticmethod
    def of_individuals(ontology: Ontology) -> Annotations:
        """Build from the class assertions of the ontology's individuals."""
        types = ontology.facts("type")
        rows = [
            (ontology.names[individual], ontology.numbers[name])
            for individual, name in zip(types.entity_indices.tolist(), types.texts, strict=True)
            if name in ontology.numbers
        ]
        if not rows:
            raise InputError(
                f"{ontology.source} has no individuals with a class assertion. Use an annotation file instead."
            )
        entities, concepts = zip(*rows, strict=True)
        return Annotations.from_rows(ontology, entities, np.array(concepts), "the ontology's individuals")

    @property
    def profiles(self) -> Profiles:
        """The concepts, frequencies, sample sizes and negated concepts as one record."""
        return Profiles(CsrMatrix(*self.concepts), self.frequencies, self.sample_sizes, self.absent)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The index in `entities` of each entity id."""
        return {name: index for index, name in enumerate(self.entities)}

    def candidates(self, name: str) -> list[int]:
        """Return the indices of the entities that match `name` by id, or else accession, label or alias."""
        text = str(name).strip()
        if (index := self.numbers.get(str(name), self.numbers.get(text))) is not None:
            return [index]
        key = normalize_text(text)
        matches = next((names[key] for names in map(self._index_names, _NAME_KINDS) if key in names), [])
        # Some gene symbols differ only in case, such as Drosophila dl and Dl.
        return [index for index in matches if self.labels[index] == text] or matches

    def index(self, name: str) -> int:
        """Return the index of `name` in `entities`. Raise `UnknownNameError` if it is unknown or ambiguous."""
        matches = self.candidates(name)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise UnknownNameError(
                f"{name!r} matches {len(matches)} entities: {self._format_entities(matches)}. Use an entity id."
            )
        suggestions = self._suggest_entities(str(name))
        hint = f" Did you mean {self._format_entities(suggestions)}?" if suggestions else ""
        raise UnknownNameError(f"{name!r} has no annotation in {self.source}.{hint}")

    def select(self, names: str | Iterable[str]) -> Annotations:
        """Return the named entities in input order, deduplicated. An unknown name gets an empty set."""
        requested = list(map(str, _to_name_list(names)))
        selected: dict[str, tuple[int, str]] = {}
        unknown, ambiguous, aliases = [], [], []
        for name in requested:
            if len(matches := self.candidates(name)) == 1:
                (index,), key = matches, normalize_text(name)
                is_id = (
                    name in self.numbers or key in self._index_names("ids") or key in self._index_names("accessions")
                )
                selected.setdefault(self.entities[index], (index, self.entities[index] if is_id else name))
                if not is_id and key != normalize_text(self.labels[index]):
                    aliases.append(f"{name} is {self._format_entities(matches)}")
            elif name not in selected:
                selected[name] = len(self), name
                if matches:
                    ambiguous.append(f"{name} is {self._format_entities(matches)}")
                else:
                    unknown.append(name)
        messages = [
            f"{len(items):,} of {len(requested):,} names {problem}: {format_truncated_list(items, separator)}."
            for items, problem, separator in (
                (unknown, f"have no annotation in {self.source}", ", "),
                (ambiguous, "match several entities and get an empty set (use ids instead)", "; "),
                (aliases, "are aliases", "; "),
            )
            if items
        ]
        if len(selected) < len(requested):
            messages.append(f"{len(requested) - len(selected):,} of {len(requested):,} names are duplicates.")
        if messages:
            emit_warning(" ".join(messages))
        rows = [row for row, _ in selected.values()]
        padded = self.profiles._replace(
            concepts=_append_empty_row(self.concepts), absent=_append_empty_row(self.absent)
        )
        profiles = padded.take(np.array(rows, dtype=np.int64))
        subset = Annotations(
            self.ontology,
            list(selected),
            source=self.source,
            labels=[self.labels[row] if row < len(self) else name for row, name in selected.values()],
            details={
                key: [cells[row] if row < len(self) else "" for row in rows] for key, cells in self.details.items()
            },
            **profiles._asdict(),
        )
        subset.origin = self if self.origin is None else self.origin
        subset.display_names = [name for _, name in selected.values()]
        return subset

    def find(self, text: str, k: int = 10) -> Table:
        """Search ids, labels and aliases: exact matches, then names with all the words, then near spellings."""
        words, matches = normalize_text(text := str(text)).split(), dict.fromkeys(self.candidates(text), text)
        for kind in ("labels", "other_labels", "synonyms", "name"):
            names = self._index_names(kind)
            for name in sorted((name for name in names if words and all(map(name.__contains__, words))), key=len):
                matches |= {index: name for index in names[name] if index not in matches}
        indices = (list(matches) or self._suggest_entities(text))[: check_positive_int("k", k)]
        rows = np.array(indices, dtype=np.int64)
        return Table(
            {
                "entity_id": CategoricalColumn(self.entities, rows),
                "entity_label": CategoricalColumn(self.labels, rows),
                "matched_name": [matches.get(index, self.labels[index]) for index in indices],
                "annotation_count": self.concepts.row_lengths[rows],
            }
        )

    def __getitem__(self, entity: str) -> tuple[str, ...]:
        names = self.ontology.names
        return tuple(names[index] for index in self.concepts.get_row(self.index(entity)).tolist())

    def __contains__(self, entity: object) -> bool:
        return isinstance(entity, str) and len(self.candidates(entity)) == 1

    def __iter__(self) -> Iterator[str]:
        return iter(self.entities)

    def __len__(self) -> int:
        return len(self.entities)

    def __repr__(self) -> str:
        return f"<Annotations {self.source}: {len(self):,} entities, {len(self.concepts.indices):,} annotations>"

    def _index_names(self, kind: str) -> dict[str, list[int]]:
        """Return the entities by normalized name, for "ids", "accessions", "labels" or a key of `details`."""
        if kind not in self._name_indexes:
            names: dict[str, list[int]] = {}
            cells = {"ids": self.entities, "accessions": self.entities, "labels": self.labels, **self.details}
            for index, text in enumerate(map(normalize_text, cells.get(kind, ()))):
                if kind == "accessions":
                    keys = {get_local_name(text).partition(":")[2], get_local_name(text).rpartition(":")[2]}
                else:
                    keys = set(text.split("|")) if kind in self.details else {text}
                for key in keys - {""}:
                    names.setdefault(key, []).append(index)
            self._name_indexes[kind] = names
        return self._name_indexes[kind]

    def _suggest_entities(self, name: str) -> list[int]:
        from rapidfuzz import fuzz, process

        labels = self._index_names("labels")
        hits = process.extract(normalize_text(name), list(labels), scorer=fuzz.ratio, score_cutoff=70, limit=3)
        return [index for label, _, _ in hits for index in labels[label]]

    def _format_entities(self, indices: list[int]) -> str:
        pairs = ((self.entities[index], self.labels[index]) for index in indices)
        return format_truncated_list([name if name == label else f"{label} ({name})" for name, label in pairs], " or ")


def _append_empty_row(sets: CsrMatrix) -> CsrMatrix:
    return sets._replace(indptr=np.append(sets.indptr, sets.indptr[-1]))


def _to_name_list(names: Name | Iterable[Name]) -> Iterable[Name]:
    return [names] if isinstance(names, str | Concept) or not isinstance(names, Iterable) else names


def is_unambiguous_concept(name: str, ontology: Ontology) -> bool:
    """Return whether `name` is a concept's id or label. Synonyms do not count: many in GO are gene symbols."""
    return ontology.resolver.resolve(name).status not in ("unknown", "synonym", "ambiguous")
