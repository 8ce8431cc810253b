"""`Ontology` and `Concept`: look up concepts, relations and aspects by name."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from ontosim._core import cache
from ontosim._core.arrays import Array, CsrMatrix, is_in, lookup_indices, sort_unique
from ontosim.errors import OptionError, UnknownNameError, emit_warning
from ontosim.ontology.document import Kind, Link
from ontosim.ontology.graph import contract_edges
from ontosim.ontology.id_index import IdIndex
from ontosim.ontology.identifiers import (
    IS_A,
    PART_OF,
    PART_OF_ID,
    compress_iri,
    get_local_name,
    normalize_relation_name,
)
from ontosim.ontology.resolution_table import build_resolution_table
from ontosim.ontology.resolver import Resolver
from ontosim.ontology.selection import ConceptIndex, ConceptIndices
from ontosim.ontology.store import EntityStore
from ontosim.ontology.taxonomy import Taxonomy, build_taxonomy_arrays
from ontosim.table import Table

type Name = str | int | Concept

IS_A_KEYS = {IS_A, "isa", "sub_class_of", "subclassof", "rdfs:sub_class_of", "broader", "skos:broader"}
_BULK_LOOKUP_THRESHOLD = 5000


class Ontology(EntityStore):
    """An immutable ontology, as `load` returns it. Index it by any name of a concept, or iterate over its concepts.

    Examples:
        >>> import ontosim
        >>> health = ontosim.load("example:health")
        >>> health["dentist"].label, "unicorn" in health
        ('Dentist', False)
    """

    def __iter__(self) -> Iterator[Concept]:
        return (Concept(self, index) for index in range(len(self)))

    def __getitem__(self, name: Name) -> Concept:
        return Concept(self, self.index(name))

    def __contains__(self, name: Name) -> bool:
        return self.resolver.resolve(_to_text(name)).concept_index is not None

    def __repr__(self) -> str:
        return f"<Ontology {self.title}: {len(self):,} concepts>"

    @cached_property
    def _id_index(self) -> IdIndex:
        return IdIndex(self.names[: len(self)])

    @cached_property
    def subclass_taxonomy(self) -> Taxonomy:
        """The hierarchy of is_a alone, along which properties are inherited."""
        if self.relations == (IS_A,):
            return self.taxonomy
        return Taxonomy(
            self.prepared("is_a", lambda: build_taxonomy_arrays(*self.edges([IS_A]), self._arrays["aspect"]))
        )

    @cached_property
    def resolver(self) -> Resolver:
        """The resolver from names to indices."""
        return Resolver(self)

    def index(self, name: Name) -> int:
        """Return the index of a concept. Raise `UnknownNameError` if `name` is unknown or ambiguous."""
        resolution = self.resolver.resolve(_to_text(name))
        if resolution.concept_index is None:
            raise UnknownNameError(self.resolver.format_error_message(resolution))
        if resolution.is_redirected:
            emit_warning(f"{resolution.name} {resolution.reason}.")
        return resolution.concept_index

    def indices(self, names: Name | Iterable[Name]) -> Array:
        """Return the index of each name, in order. A selection from another ontology is converted by id."""
        if isinstance(names, ConceptIndices) and names.has_ids(self.names):
            return ConceptIndices(np.ascontiguousarray(names), self.names)
        name_list = _list_names(names)
        indices = self._id_index.lookup_indices(name_list) if len(name_list) >= _BULK_LOOKUP_THRESHOLD else None
        if indices is None and len(name_list) > 1:  # One name does not justify building `numbers`.
            with suppress(KeyError, TypeError):
                indices = lookup_indices(self.numbers, name_list)
        if indices is None:
            texts = list(map(_to_text, name_list))
            indices = lookup_indices({text: self.index(text) for text in dict.fromkeys(texts)}, texts)
        return ConceptIndices(indices, self.names)

    def find(self, text: str, k: int = 10) -> Table:
        """Search labels, synonyms and ids, best first. The words of `text` may be incomplete or misspelled.

        Raises:
            OptionError: If `text` is empty or `k` is less than 1.
        """
        from ontosim.grounding.lookup import find_concepts

        return find_concepts(self.resolver, text, k)

    def resolve(self, names: Name | Iterable[Name]) -> Table:
        """Return one row per name, in order, with its status, current id and label, and suggestions."""
        return build_resolution_table(self.resolver, list(map(_to_text, _list_names(names))))

    def select(self, under: Name | Iterable[Name] | None = None, subset: str | None = None) -> Array:
        """Return the indices of the concepts at or below `under` and in the OBO `subset`.

        The result knows its ontology, also after slicing, iteration and NumPy's set operations.
        """
        selected = np.arange(len(self))
        if under is not None:
            if not len(roots := self.indices(under)):
                raise OptionError("under is empty. Pass at least one concept, or None for all.")
            selected = sort_unique(np.concatenate([self.taxonomy.get_descendants(root) for root in roots]))
        if subset is not None:
            subsets = self.facts("subset")
            members = subsets.entity_indices[[text.casefold() == str(subset).casefold() for text in subsets.texts]]
            if not len(members):
                choices = ", ".join(sorted(set(subsets.texts))) or "none"
                raise OptionError(f"{self.source} has no subset {subset!r}. Its subsets: {choices}.")
            selected = np.intersect1d(selected, members)
        return ConceptIndices(selected, self.names)

    def aspect_named(self, name: str) -> str:
        """Return the aspect with this name, word or initials, such as `process`, `P` or `BP`."""
        for aspect in self.aspects:
            words = normalize_relation_name(aspect).split("_")
            abbreviations = [words[-1][:1], "".join(word[:1] for word in words), "_".join(words)]
            if normalize_relation_name(name) in (*abbreviations, *words):
                return aspect
        hint = f"Choose among {', '.join(self.aspects)}" if self.aspects else "It has no aspects"
        raise OptionError(f"{self.source} has no aspect {name!r}. {hint}.")

    def relation_name(self, number: int) -> str:
        """Return the readable name of a relation: `part_of` rather than BFO:0000050."""
        if self.names[number] == PART_OF_ID:
            return PART_OF
        name = get_local_name(self.names[number])
        return next(iter(self.facts("shorthand").get_texts(number)), self.labels[number] if ":" in name else name)

    def relations_named(self, name: str) -> list[int]:
        """Return the indices of the properties with this id, IRI, local name or label."""
        keys = {normalize_relation_name(name), normalize_relation_name(compress_iri(name))}
        if keys & {PART_OF, normalize_relation_name(PART_OF_ID)}:
            keys |= {PART_OF, normalize_relation_name(PART_OF_ID)}
        properties = np.concatenate([self.of_kind(Kind.OBJECT_PROPERTY | Kind.DATA_PROPERTY), self.links[1]])
        children, parents = self._arrays["property_parents"]
        properties = np.concatenate([properties, parents[is_in(children, properties)]])
        return [
            index
            for index in sort_unique(properties).tolist()
            if keys
            & set(map(normalize_relation_name, (self.names[index], self.labels[index], self.relation_name(index))))
            or normalize_relation_name(self.names[index]) == normalize_relation_name(name.partition(":")[2])
        ]

    def relation_key(self, name: str) -> str:
        """Return the canonical name of a relation."""
        if normalize_relation_name(name) in IS_A_KEYS:
            return IS_A
        return next(map(self.relation_name, self.relations_named(name)), normalize_relation_name(name))

    def check_relations(self, relations: Iterable[str]) -> None:
        """Raise `OptionError` if a name is not a relation of this ontology."""
        for name in relations:
            if normalize_relation_name(name) not in {*IS_A_KEYS, PART_OF} and not self.relations_named(name):
                choices = sorted({self.relation_name(index) for index in sort_unique(self.links[1])})
                raise OptionError(f"There is no relation {name!r}. Choose among {', '.join([IS_A, *choices[:30]])}.")

    def edges(self, relations: Sequence[str]) -> tuple[Array, Array]:
        """Return the child and parent indices of the edges of `relations` and of their sub-properties."""
        return self._select_edges(relations, ())

    def _select_edges(self, relations: Sequence[str], overrides: Iterable[str]) -> tuple[Array, Array]:
        """Sub-properties are not followed into `overrides`."""
        other_relations = [name for name in relations if normalize_relation_name(name) not in IS_A_KEYS]
        subject, relation, target, kind = self.links
        is_selected, is_overridden = np.zeros((2, len(self.kinds)), dtype=bool)
        for mask, names in ((is_selected, other_relations), (is_overridden, overrides if other_relations else ())):
            mask[[index for name in names for index in self.relations_named(name)]] = True
        children, parents = self._arrays["property_parents"]
        while (is_new := is_selected[parents] & ~(is_selected | is_overridden)[children]).any():
            is_selected[children[is_new]] = True
        is_retained = is_selected[relation] & (kind != Link.DEFINING) & (target < len(self))
        is_a = self._arrays["is_a"][:, : None if len(other_relations) < len(relations) else 0]
        return np.concatenate([is_a[0], subject[is_retained]]), np.concatenate([is_a[1], target[is_retained]])

    def weighted_edges(self, weights: Mapping[str, float], node: Array) -> CsrMatrix:
        """Return the intra-aspect edges between the components `node`, each with its minimum relation weight."""
        edge_arrays = [np.array([*self._select_edges([name], weights)]) for name in weights]
        children, parents = np.concatenate([np.empty((2, 0), dtype=np.int64), *edge_arrays], axis=1)
        values = np.repeat(np.array(list(weights.values())), [pairs.shape[1] for pairs in edge_arrays])
        is_retained = self.taxonomy.aspect[children] == self.taxonomy.aspect[parents]
        edges = children[is_retained], parents[is_retained]
        return contract_edges(node, CsrMatrix.from_pairs(*edges, len(self), values[is_retained], np.minimum))

    def content_digest(self) -> str:
        """Return a hash of the ontology's content, independent of its file name."""
        return cache.compute_hash(*(item for name in sorted(self._arrays) for item in (name, self._arrays[name])))


class Concept:
    """One live concept of an ontology."""

    __slots__ = ("_ontology", "index")

    def __init__(self, ontology: Ontology, index: int) -> None:
        self._ontology = ontology
        self.index = int(index)

    @property
    def id(self) -> str:
        """The id, such as `HP:0001250`, or the IRI if it has no shorter one."""
        return self._ontology.names[self.index]

    @property
    def iri(self) -> str:
        """The full IRI."""
        return self._ontology.iri(self.index)

    @property
    def label(self) -> str:
        """The preferred label, in the requested language if available."""
        return self._ontology.get_label(self.index)

    @property
    def synonyms(self) -> tuple[str, ...]:
        """The synonyms of every scope."""
        return self._ontology.facts("synonym").get_texts(self.index)

    @property
    def definition(self) -> str | None:
        """The textual definition, or None."""
        return self._ontology.definitions[self.index] or None

    @property
    def xrefs(self) -> tuple[str, ...]:
        """The cross-references."""
        return self._ontology.facts("xref").get_texts(self.index)

    @property
    def aspect(self) -> str | None:
        """The aspect, such as `biological_process`, or None if the ontology has no aspects."""
        aspects = self._ontology.aspects
        return aspects[self._ontology.taxonomy.aspect[self.index]] if aspects else None

    @property
    def depth(self) -> int:
        """The length of the longest path from the root."""
        return int(self._ontology.taxonomy.depth[self.index])

    @property
    def parents(self) -> tuple[Concept, ...]:
        """The direct parents in the taxonomy."""
        return self._make_concepts(self._ontology.taxonomy.parents.get_row(self.index))

    @property
    def children(self) -> tuple[Concept, ...]:
        """The direct children in the taxonomy."""
        return self._make_concepts(self._ontology.taxonomy.children.get_row(self.index))

    @property
    def ancestors(self) -> tuple[Concept, ...]:
        """The concept, its equivalents and all their ancestors."""
        taxonomy = self._ontology.taxonomy
        return self._make_concepts(np.sort(taxonomy.members.take(taxonomy.ancestors.get_row(self.index)).indices))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Concept) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Concept({self.id!r}, {self.label!r})"

    def __str__(self) -> str:
        name = get_local_name(self.id)
        is_redundant = normalize_relation_name(name) == normalize_relation_name(self.label)
        return self.label if is_redundant else f"{self.label} ({name})"

    def _make_concepts(self, indices: Array) -> tuple[Concept, ...]:
        return tuple(Concept(self._ontology, index) for index in indices)


def _list_names(names: Any) -> list[Any]:
    """Return one name, a collection, a Series or a one-column data frame as a list."""
    if isinstance(names, list):
        return names
    if names is None or isinstance(names, bytes | os.PathLike):
        raise OptionError(f"Expected a concept or a list of concepts, got {names!r:.80}.")
    if hasattr(names, "columns"):
        if len(columns := list(names.columns)) != 1:
            raise OptionError(
                f"Expected a list of concepts, got a table with the columns {columns!r:.200}. Pass one column."
            )
        names = names[columns[0]]
    if isinstance(names, str) or not isinstance(names, Iterable) or getattr(names, "ndim", 1) == 0:
        return [names]
    return names.tolist() if hasattr(names, "tolist") else list(names)


def _to_text(name: Name) -> str:
    return name.id if isinstance(name, Concept | ConceptIndex) else str(name)
