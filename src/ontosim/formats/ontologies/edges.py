"""Read a hierarchy from edges: a child-parent table, a list of pairs, or a networkx graph."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any, Protocol

from ontosim.errors import InputError, emit_warning
from ontosim.formats.cells import format_value
from ontosim.formats.ontologies.obo import unescape_value
from ontosim.ontology.document import Document, Kind, Link
from ontosim.ontology.identifiers import IS_A, PART_OF, PART_OF_ID, compress_iri, normalize_relation_name
from ontosim.ontology.model import IS_A_KEYS

type Edge = tuple[str, str, str]  # Child, parent and relation. An empty parent marks a root.

_IS_A_NAMES = {*IS_A_KEYS, "subclass_of", "subclass", "child_of", "type_of", "kind_of", "has_parent", "subtype_of"}
_INVERSE_IS_A_NAMES = {"narrower", "superclass_of", "super_class_of", "parent_of", "has_subclass", "has_child"}
_NODE_FIELDS = {"name": "label", "label": "label", "comment": "comment", "namespace": "namespace"}
_NODE_FIELDS |= {field: field for field in ("alt_id", "xref", "subset", "replaced_by", "consider")}
_QUOTED_TEXT = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(EXACT|NARROW|BROAD)?')


class Graph(Protocol):
    """The subset of the networkx graph interface that is used."""

    nodes: Any
    edges: Any

    def is_directed(self) -> bool: ...

    def is_multigraph(self) -> bool: ...


def read_edges(edges: Iterable[Any]) -> Document:
    """Read (child, parent) or (child, parent, relation) tuples. A parent of None marks a root."""
    rows = []
    for edge_number, edge in enumerate(edges, start=1):
        fields = [] if isinstance(edge, str | Mapping) or not isinstance(edge, Iterable) else list(edge)
        if len(fields) not in (2, 3) or not format_value(fields[0]) or not all(isinstance(r, str) for r in fields[2:]):
            raise InputError(f"Edge {edge_number} is {edge!r:.80}. Give (child, parent) or (child, parent, relation).")
        rows.append((format_value(fields[0]), format_value(fields[1]), fields[2] if fields[2:] else IS_A))
    return build_document(rows, "edges")


def read_graph(graph: Graph) -> Document:
    """Read edges from child to parent. As in obonet, a string key or `relation` attribute is the relation."""
    if not graph.is_directed():
        raise InputError("The graph is undirected. Give a DiGraph whose edges point from child to parent.")
    edges = graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)
    rows = []
    for child, parent, *key, data in edges:
        relation = key[0] if key and isinstance(key[0], str) else data.get("relation", IS_A)
        rows.append((format_value(child), format_value(parent), relation))
    document = build_document(rows, "graph")
    document.version = str(getattr(graph, "graph", {}).get("data-version", ""))
    for node, attributes in graph.nodes(data=True):
        _add_node_attributes(document, compress_iri(format_value(node)), attributes)
    return document


def build_document(
    edges: Sequence[Edge], format_name: str, concepts: Iterable[str] | None = None, checks_direction: bool = True
) -> Document:
    """Return a document that declares `concepts`, by default both ends of every edge."""
    document = Document()
    document.format, document.is_classified = format_name, True
    concepts = (name for edge in edges for name in edge[:2] if name) if concepts is None else concepts
    document.declared[Kind.CLASS] += map(compress_iri, dict.fromkeys(concepts))
    edges_by_name: defaultdict[str, list[Edge]] = defaultdict(list)
    for edge in edges:
        if edge[1]:
            edges_by_name[edge[2]].append(edge)
    for name, group in edges_by_name.items():
        relation, is_inverse = _normalize_relation(name)
        pairs = document.parents if relation == IS_A else document.links[relation, Link.SOME]
        pairs.extend(*(map(compress_iri, map(itemgetter(i), group)) for i in ((1, 0) if is_inverse else (0, 1))))
    document.declared[Kind.OBJECT_PROPERTY] = sorted({relation for relation, _ in document.links})
    children, parents = set(document.parents.subjects), set(document.parents.values)
    if checks_direction and len(parents - children) > 2 * len(children - parents) > 0:
        emit_warning(
            f"The edges of the {format_name} may be reversed: there are more roots than leaves. Put the child first."
        )
    return document


def _normalize_relation(name: str) -> tuple[str, bool]:
    """Return the id of a relation, and whether the edge points from parent to child."""
    key = normalize_relation_name(name)
    local_key = key.rpartition(":")[2]  # As in biolink:subclass_of.
    if not key or local_key in _IS_A_NAMES or local_key in _INVERSE_IS_A_NAMES:
        return IS_A, local_key in _INVERSE_IS_A_NAMES
    return PART_OF_ID if local_key == PART_OF else compress_iri(name), False


def _add_node_attributes(document: Document, name: str, attributes: Mapping[str, Any]) -> None:
    document.declared[Kind.CLASS].append(name)
    if str(attributes.get("is_obsolete")).lower() == "true":
        document.declared[Kind.OBSOLETE].append(name)
    for key, value in attributes.items():
        for text in filter(None, map(format_value, value if isinstance(value, list | tuple) else [value])):
            if key in _NODE_FIELDS:
                document.texts[_NODE_FIELDS[key], ""].add(name, text)
            elif key in ("def", "definition", "synonym"):
                quoted = _QUOTED_TEXT.match(text)  # obonet keeps the OBO syntax of these values.
                field = ((quoted and quoted[2]) or "RELATED") if key == "synonym" else "definition"
                document.texts[field, ""].add(name, unescape_value(quoted[1]) if quoted else text)
