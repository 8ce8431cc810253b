"""Fast path for large RDF/XML files: array operations turn the table of elements into triples.

It handles the forms that ontology editors write, in pyoxigraph's triple order. It never reports an error:
any other input, valid or not, is left to pyoxigraph.
"""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import urljoin

import numpy as np

from ontosim._core.arrays import Array, argsort_stable, find_run_starts
from ontosim._core.spans import Texts
from ontosim.errors import InputError
from ontosim.formats import xml
from ontosim.formats.ontologies.rdf_vocabulary import FIRST, NIL, REST, TYPE, Term, Triples
from ontosim.formats.ontologies.xml_elements import XML, ElementTable, UnsupportedSyntaxError, require
from ontosim.formats.ontologies.xml_scanner import SkipRule, scan_xml
from ontosim.ontology.axioms import OWL, RDF, STRING_TYPES
from ontosim.ontology.columns import EncodedPairs, Literals, Pairs

_ATTRIBUTES = [RDF + name for name in ("about", "ID", "nodeID", "resource", "datatype", "parseType")]
_RESERVED = {*_ATTRIBUTES, *(RDF + name for name in ("RDF", "li", "bagID", "aboutEach", "aboutEachPrefix"))}
_EXPRESSION_PROPERTIES = ["owl:onProperty", "owl:someValuesFrom", "owl:hasValue", "owl:intersectionOf", "owl:unionOf"]
_EXPRESSION_TYPES = ["owl:Restriction", "owl:Class"]
_match_scheme = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:").match


def read_rdf_xml(data: bytes | memoryview, base: str) -> Triples | None:
    """Return the triples without the annotations on axioms, or None if the file needs the full parser."""
    root = xml.read_root(data)
    # Axiom annotations make up most of an OBO Foundry file and are unused, as are their anonymous class expressions.
    axiom_names = ["owl:Axiom"] if root.attributes.get("xmlns:owl") == OWL else []
    rule = SkipRule(*map(Texts.from_strings, (axiom_names, _EXPRESSION_PROPERTIES, _EXPRESSION_TYPES)))
    prolog = bytes(data[: root.offset])
    if b"<!ATTLIST" in prolog or not (tables := scan_xml(data, root.offset, rule)):
        return None
    try:
        return _TripleBuilder(ElementTable(*tables, prolog), base).build()
    except UnsupportedSyntaxError, InputError, ValueError:
        return None


def _to_objects(values: Iterable[Any]) -> Array:
    return np.fromiter(values, dtype=object)


class _TripleBuilder:
    def __init__(self, table: ElementTable, base: str) -> None:
        self._table, self._elements, self._size = table, table.elements, len(table.tags)
        *attributes, languages, bases = table.get_attributes([*_ATTRIBUTES, XML + "lang", XML + "base"])
        self._about, self._id, self._node_id, self._resource, self._datatype, self._parse_type = attributes
        self._attribute_counts: Array = np.sum([attribute >= 0 for attribute in attributes], axis=0, dtype=np.int8)
        self._languages = table.inherit(languages)
        self._base = base.partition("#")[0]
        require(bases[1:] < 0)
        if bases[0] >= 0:
            self._base = table.convert_values(bases[:1], self._resolve).to_list()[0].partition("#")[0]
        self._classify_elements()

    def _classify_elements(self) -> None:
        """Find each element's role in the grammar, and check that it has one."""
        table, elements, size, counts = self._table, self._elements, self._size, self._attribute_counts
        self._is_resource = is_resource = table.has_value(self._parse_type, "Resource")
        self._is_collection = table.has_value(self._parse_type, "Collection")
        # Nodes and properties alternate, except that a property of type Resource also stands for a node.
        changes = np.bincount(np.flatnonzero(is_resource) + 1, minlength=size + 1)
        changes -= np.bincount(elements.subtree_ends[is_resource], minlength=size + 1)
        self._is_node = (elements.depths + np.cumsum(changes[:size])) & 1 == 1
        self._is_property = is_property = ~self._is_node & (elements.depths > 0)
        child_counts = np.bincount(elements.parents[1:], minlength=size)
        self._is_literal = is_property & (child_counts == 0) & ((counts == 0) | (self._datatype >= 0))
        self._is_nested = is_property & (child_counts == 1) & (counts == 0)
        is_reference = is_property & (child_counts == 0) & ((self._resource >= 0) | (self._node_id >= 0))
        require(is_property == self._is_literal | self._is_nested | is_reference | is_resource | self._is_collection)
        require(counts <= (elements.depths > 0))
        require(~self._is_node | ((self._resource < 0) & (self._datatype < 0) & (self._parse_type < 0)))
        require(self._is_literal | ~elements.has_text)

    def build(self) -> Triples:
        elements, size, tags, tag_index = self._elements, self._size, self._table.tags, self._table.tag_index
        type_, first, rest, description = tag_index.lookup([TYPE, FIRST, REST, RDF + "Description"])
        iris = _to_objects(tag_index.list_names())
        require(iris[tags[0]] == RDF + "RDF" and _RESERVED.isdisjoint(iris[np.flatnonzero(np.bincount(tags[1:]))]))
        require(tags[self._is_property] != description)

        terms = self._read_terms()
        members = np.flatnonzero(self._is_collection[elements.parents])
        members = members[argsort_stable(elements.parents[members])]
        collections, cells = elements.parents[members], _to_objects([f"_:c{n}" for n in members.tolist()])
        heads, next_cells = find_run_starts(collections), np.roll(cells, -1)
        terms[collections[heads]], next_cells[heads - 1] = cells[heads], NIL

        # A type is stated at its element's start, and so is a property of type Resource. Others are at its end.
        starts = np.arange(size) * xml.MAX_DEPTH
        times = np.where(self._is_resource, starts, elements.subtree_ends * xml.MAX_DEPTH - elements.depths)
        typed, properties = np.flatnonzero(self._is_node & (tags != description)), np.flatnonzero(self._is_property)
        cell_terms = size + len(iris) + np.arange(len(cells))
        groups = self._group_triples(
            np.concatenate([terms, iris, cells, next_cells]),
            (starts[typed], typed, type_, size + tags[typed]),
            (times[properties], elements.parents[properties], tags[properties], properties),
            (times[collections], cell_terms, rest, cell_terms + len(cells)),
            (times[collections], cell_terms, first, members),
        )
        return {iris[predicate]: pairs for predicate, pairs in groups}

    def _read_terms(self) -> Array:
        """Return the term of each node, and the object of each property that is neither a literal nor a list."""
        terms = np.empty(self._size, dtype=object)
        for attribute, convert in (
            (np.maximum(self._about, self._resource), self._resolve),
            (self._id, lambda name: self._resolve("#" + name)),
            (self._node_id, "_:n{}".format),
        ):
            names, codes = self._table.convert_values(attribute[attribute >= 0], convert)
            terms[attribute >= 0] = _to_objects(names)[codes]
        blanks = np.flatnonzero(self._is_node & (self._attribute_counts == 0) | self._is_resource)
        terms[blanks] = _to_objects([f"_:{n}" for n in blanks.tolist()])
        terms[self._is_nested] = terms[np.flatnonzero(self._is_nested) + 1]
        terms[self._is_collection] = NIL
        return terms

    def _group_triples(self, terms: Array, *parts: tuple[Array, Array, Array, Array]) -> list[tuple[int, Pairs[Term]]]:
        """Group (time, subject, predicate, object) columns by predicate, and order both by time.

        Subjects and objects index `terms`, except that a literal object is the index of its element.
        """
        columns = zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
        times, subjects, predicates, objects = map(np.concatenate, columns)
        is_literal = np.pad(self._is_literal, (0, len(terms) - self._size))

        def read_group(rows: Array) -> tuple[int, Pairs[Term]]:
            values = objects[rows]
            subject_terms, leaves = terms[subjects[rows]].tolist(), values[is_literal[values]]
            if len(leaves) == len(values):
                return predicates[rows[0]], EncodedPairs(subject_terms, self._read_literals(leaves))
            if len(leaves):
                terms[leaves] = _to_objects(self._read_literals(leaves).to_list())
            return predicates[rows[0]], EncodedPairs(subject_terms, terms[values].tolist())

        order = argsort_stable(predicates)
        groups = np.split(order, find_run_starts(predicates[order]))[1:]
        groups = [rows[np.argsort(times[rows], kind="stable")] for rows in groups]
        return list(map(read_group, sorted(groups, key=lambda rows: (times[rows[0]], rows[0]))))

    def _read_literals(self, leaves: Array) -> Literals:
        table, datatypes = self._table, self._datatype[leaves]
        languages = table.convert_values(np.where(datatypes < 0, self._languages[leaves], -1), str.lower)
        return Literals(table.read_texts(leaves), languages, table.convert_values(datatypes, self._resolve_datatype))

    def _resolve(self, reference: str) -> str:
        if _match_scheme(reference) and "/." not in reference:
            return reference
        if reference[:1] in ("", "#") and self._base:
            return self._base + reference
        require(
            self._base.startswith(("http", "file:")) and re.fullmatch(r"(/?[\w.-]++)+/?(#.+)?", reference) is not None
        )
        return urljoin(self._base, reference)

    def _resolve_datatype(self, reference: str) -> str:
        return "" if (iri := self._resolve(reference)) in STRING_TYPES else iri
