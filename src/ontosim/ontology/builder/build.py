"""Convert a Document into the arrays of the model, replacing names with integer indices."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ontosim._core.arrays import Array, Arrays, pack_strings
from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.ontology.axioms import BUILT_IN, NOTHING, RDFS, SKOS, SKOS_XL, THING
from ontosim.ontology.builder.definitions import declassify, select_nonredundant_edges
from ontosim.ontology.builder.labels import build_label_arrays
from ontosim.ontology.columns import NameIndex
from ontosim.ontology.document import VERBATIM_FIELDS, Document, Kind, Link
from ontosim.ontology.identifiers import IS_A, PART_OF, compress_iri, get_local_name, normalize_relation_name
from ontosim.ontology.model import Ontology
from ontosim.ontology.taxonomy import build_taxonomy_arrays

_EXCLUDED_CLASSES = {THING, NOTHING, RDFS + "Resource", SKOS + "Concept", SKOS + "ConceptScheme", SKOS_XL + "Label"}
# Formats with no end marker, and how many classes must be declared for an undeclared parent to suggest truncation.
_MIN_CLASSES_FOR_TRUNCATION = {"obo": 1, "turtle": 100, "ntriples": 100, "nquads": 100, "manchester": 100}


def build_arrays(document: Document, relations: Sequence[str] | None, language: str) -> Arrays:
    _add_requested_statements(document, relations or ())
    builder = _Builder(document)
    if builder.has_missing_genus():
        declassify(document)
        builder = _Builder(document)
    arrays = builder.build(relations, language)
    ontology = Ontology(arrays)
    ontology.check_relations(relations or ())
    edges = ontology.edges(ontology.relations)
    if not len(edges[0]) and (unused := ontology.header["findings"]["unused_statements"]):
        emit_warning(
            f"The ontology has no hierarchy, but its concepts are connected by {format_truncated_list(list(unused))}. "
            "If one of these leads from child to parent, name it in --relations."
        )
    return arrays | build_taxonomy_arrays(*edges, arrays["aspect"])


def _add_requested_statements(document: Document, relations: Sequence[str]) -> None:
    """Turn the statements of a property with no known role into links, if `relations` names it."""
    keys = {normalize_relation_name(compress_iri(name)) for name in relations}
    for predicate in [name for name in document.statements if normalize_relation_name(name) in keys]:
        pairs = document.statements.pop(predicate)
        document.links[predicate, Link.RELATED].extend(pairs.subjects, pairs.values)
        document.declared[Kind.CLASS] += pairs.values


class _Builder:
    """Indexes the names of a Document: the live concepts first, in the order of their ids."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._index = index = NameIndex()
        metaclasses: set[str] = set()
        if document.texts["type", ""].subjects:
            from ontosim.ontology.builder.vocabularies import promote_concept_instances

            metaclasses = promote_concept_instances(document)
        declared = {kind: index.lookup(document.declared[kind]) for kind in Kind}
        children, parents = np.hstack([index.lookup_pairs(document.parents), index.lookup_pairs(document.ancestors)])
        defined = (axiom[1] for axiom in document.axioms if axiom[0] in ("SubClassOf", "EquivalentClasses"))
        subjects = [children, self._index_links()[0], index.lookup([name for name in defined if type(name) is str])]
        names = index.list_names()

        is_described, is_excluded = np.zeros((2, len(names)), dtype=bool)
        is_described[np.concatenate([declared[Kind.CLASS], *subjects])] = True
        is_excluded[declared[Kind.OBSOLETE]] = True
        is_excluded[index.lookup([name for name in _EXCLUDED_CLASSES | metaclasses if name in index])] = True
        is_implied = is_described.copy()
        is_implied[parents[~is_excluded[children]]] = True  # A parent of only obsolete terms is not a concept.
        is_implied[declared[Kind.CLASS]] = False
        implied = [i for i in np.flatnonzero(is_implied & ~is_excluded).tolist() if not names[i].startswith(BUILT_IN)]
        self._undeclared = sorted(names[i] for i in implied if not is_described[i])
        is_concept = np.zeros(len(names), dtype=bool)
        is_concept[declared[Kind.CLASS]] = is_concept[implied] = True
        concepts = sorted(np.flatnonzero(is_concept & ~is_excluded).tolist(), key=names.__getitem__)
        index.move_to_front(np.array(concepts, dtype=np.int64))
        self._declared = {kind: index.renumber(members) for kind, members in declared.items()}
        self._size = len(concepts)
        self._edges = index.lookup_pairs(document.parents)
        edges, ancestors = map(self._select_live, (self._edges, index.lookup_pairs(document.ancestors)))
        self._asserted = np.hstack([edges, select_nonredundant_edges(edges, ancestors, self._size)])

    def has_missing_genus(self) -> bool:
        """Whether a defined class is not under its genus, which shows that no reasoner was run on the file."""
        genera = self._index.lookup_pairs(self._document.genera)
        is_root = np.bincount(self._edges[0], minlength=genera.max(initial=0) + 1) == 0
        if (is_root[genera[0]] & (genera[0] < self._size)).any():
            return True
        return bool(select_nonredundant_edges(self._asserted, self._select_live(genera), self._size).size)

    def build(self, relations: Sequence[str] | None, language: str) -> Arrays:
        document, index, size = self._document, self._index, self._size
        if not (size or document.declared[Kind.OBJECT_PROPERTY] or document.declared[Kind.DATA_PROPERTY]):
            raise InputError("It has no live classes, concepts or properties. Check that it is the ontology, not data.")
        links = self._index_links().astype(np.int32)
        arrays = {"links": links[:, links[0] < size]}
        for field in VERBATIM_FIELDS:
            arrays[f"{field}.owners"] = index.lookup_subjects(document.texts[field, ""]).astype(np.int32)
            arrays[f"{field}.texts"] = document.texts[field, ""].get_texts().pack()
        inferred, unclassified = self._infer_edges()
        arrays["is_a"] = np.concatenate([self._asserted, inferred], axis=1)
        aspect_names, arrays["aspect"] = self._assign_aspects(arrays["is_a"])
        arrays["property_parents"] = index.lookup_pairs(document.property_parents)
        # Texts about otherwise unreferenced names, such as the ontology itself, go to a final unused row.
        names = [*index.freeze(), ""]
        kinds = np.zeros(len(names), dtype=np.uint8)
        for kind, members in self._declared.items():
            kinds[members] |= kind.value
        kinds[:size] |= Kind.CLASS.value
        parents = self._edges[1, self._edges[0] < size]
        header = {
            **{key: getattr(document, key) for key in ("format", "name", "version", "prefixes", "idspaces")},
            "xml_namespaces": document.xml_namespaces,
            "aspects": aspect_names,
            "relations": list(relations or ([IS_A, PART_OF] if aspect_names else [IS_A])),
            "findings": {
                "undeclared_parents": self._undeclared,
                "obsolete_parents": sorted({names[i] for i in parents[kinds[parents] & Kind.OBSOLETE.value > 0]}),
                "skipped_axioms": dict(sorted(document.skipped.items())),
                "unused_statements": self._count_unused_statements(),
                "inferred_edges": inferred.shape[1],
                "unclassified_definitions": len(unclassified),
                "unclassified_names": list(dict.fromkeys(unclassified)),
                "unresolved_imports": document.imports,
            },
        }
        self._warn_if_truncated()
        arrays |= build_label_arrays(document, index, names, language)
        arrays |= {"names": pack_strings(names), "kinds": kinds, "header": _encode_json(header)}
        return arrays | {"axioms": _encode_json(document.axioms), "iris": _encode_json(document.iris)}

    def _select_live(self, pairs: Array) -> Array:
        return pairs[:, (pairs < self._size).all(axis=0)].astype(np.int32)

    def _index_links(self) -> Array:
        """Return four rows: subject, relation, target and link kind."""
        parts = [np.empty((4, 0), dtype=np.int64)]
        for (relation, kind), pairs in sorted(self._document.links.items()):
            subjects, targets = self._index.lookup_pairs(pairs)
            parts.append(np.array(np.broadcast_arrays(subjects, self._index.lookup([relation]), targets, kind.value)))
        return np.concatenate(parts, axis=1)

    def _infer_edges(self) -> tuple[Array, list[str]]:
        """Return the edges inferred from definitions, and the names of incompletely classified definitions."""
        definitions = [
            axiom
            for axiom in (() if self._document.is_classified else self._document.axioms)
            if axiom[0] == "EquivalentClasses" or (axiom[0] == "SubClassOf" and not isinstance(axiom[1], str))
        ]
        if not (definitions and self._size):
            return self._asserted[:, :0], []
        from ontosim.ontology.reasoner.classification import classify_concepts

        return classify_concepts(self._document, definitions, self._index.list_names()[: self._size], self._asserted)

    def _assign_aspects(self, is_a: Array) -> tuple[list[str], Array]:
        """Use OBO namespaces as aspects if every concept has one and no is_a edge crosses them."""
        subjects, values = self._document.texts["namespace", ""].get_columns()
        namespaces, aspect = NameIndex(), np.full(self._size, -1)
        codes = namespaces.lookup(values)
        if len(names := namespaces.list_names()) > 1:
            concepts = self._index.lookup(subjects)
            aspect[concepts[concepts < self._size]] = codes[concepts < self._size]
            used = sorted(np.flatnonzero(np.bincount(aspect + 1)[1:]).tolist(), key=names.__getitem__)
            if len(used) > 1 and aspect.min() >= 0 and np.array_equal(aspect[is_a[0]], aspect[is_a[1]]):
                namespaces.move_to_front(np.array(used))
                return [names[code] for code in used], namespaces.renumber(aspect)
        return [], np.zeros(self._size, dtype=np.int64)

    def _count_unused_statements(self) -> dict[str, int]:
        """Count the statements between concepts whose property has no known role."""
        counts: Counter[str] = Counter()
        for predicate, pairs in self._document.statements.items():
            if not predicate.startswith(BUILT_IN):
                counts[get_local_name(predicate)] += self._select_live(self._index.lookup_pairs(pairs)).shape[1]
        return dict(sorted((+counts).items()))

    def _warn_if_truncated(self) -> None:
        """Parents from the file's own namespaces that it never declares suggest that its end is missing."""
        document, classes = self._document, self._document.declared[Kind.CLASS]
        min_count = _MIN_CLASSES_FOR_TRUNCATION.get(document.format)
        if not self._undeclared or document.imports or min_count is None or len(classes) < min_count:
            return
        namespaces = set(map(_get_namespace, classes))
        if missing := [name for name in self._undeclared if _get_namespace(name) in namespaces]:
            emit_warning(
                f"The ontology may be truncated or an extract: it never declares {len(missing):,} of its parents "
                f"({format_truncated_list(list(map(get_local_name, missing)), max_count=3)}). They count as roots, "
                "which lowers scores. Download the file again, or add the rest with --with.",
                "undeclared_parents",
            )


def _get_namespace(name: str) -> str:
    return name.removesuffix(get_local_name(name)) or name.rpartition(":")[0]


def _encode_json(value: Any) -> Array:
    return np.frombuffer(json.dumps(value, check_circular=False).encode(), dtype=np.uint8)
