"""Reader for OBO Graphs JSON. Its fields are translated to OWL axiom tuples."""

import re
from collections.abc import Iterator

import msgspec

from ontosim.errors import InputError
from ontosim.formats.xml import to_utf8
from ontosim.ontology.axioms import OBO, OBO_IN_OWL, OWL, RDFS, Axiom
from ontosim.ontology.builder.consumer import consume_axioms
from ontosim.ontology.document import Document, Link
from ontosim.ontology.identifiers import PART_OF, PART_OF_ID, compress_iri, is_iri
from ontosim.table import format_cell

_ALT_ID = OBO_IN_OWL + "hasAlternativeId"
_UNPREFIXED_ID = re.compile(re.escape(OBO) + r"[^#]*#(.+)")
_KINDS = {"CLASS": "Class", "INDIVIDUAL": "NamedIndividual"}
_PROPERTY_KINDS = {"ANNOTATION": "AnnotationProperty", "DATA": "DataProperty"}
_AXIOM_BY_PREDICATE = {"is_a": "SubClassOf", "subClassOf": "SubClassOf", RDFS + "subClassOf": "SubClassOf"}
_AXIOM_BY_PREDICATE |= {"subPropertyOf": "SubObjectPropertyOf", "inverseOf": "InverseObjectProperties"}


class _Record(msgspec.Struct, rename="camel", gc=False):
    """Undeclared fields are never decoded, so they cannot cause an error."""


class _Value(_Record):
    pred: str | None = None
    val: str | bool | float | None = None


class _Meta(_Record):
    definition: _Value | None = None
    comments: list[str] | None = None
    subsets: list[str] | None = None
    xrefs: list[_Value] | None = None
    synonyms: list[_Value] | None = None
    basic_property_values: list[_Value] | None = None
    version: str | None = None
    deprecated: bool | None = None


class _Node(_Record):
    id: str
    lbl: str | None = None
    type: str | None = None
    property_type: str | None = None
    meta: _Meta | None = None


class _Edge(_Record):
    sub: str
    pred: str
    obj: str


class _Restriction(_Record):
    property_id: str | None = None
    filler_id: str | None = None


class _Definition(_Record):
    defined_class_id: str
    genus_ids: tuple[str, ...] = ()
    restrictions: list[_Restriction | None] | None = None


class _EquivalentNodes(_Record):
    node_ids: tuple[str, ...] = ()


class _DomainAndRange(_Record):
    predicate_id: str
    domain_class_ids: tuple[str, ...] = ()
    range_class_ids: tuple[str, ...] = ()
    all_values_from_edges: tuple[_Edge, ...] = ()


class _Chain(_Record):
    predicate_id: str
    chain_predicate_ids: tuple[str, ...] = ()


class _Graph(_Record):
    id: str | None = None
    meta: _Meta | None = None
    nodes: list[_Node] | None = None
    edges: list[_Edge] | None = None
    logical_definition_axioms: list[_Definition] | None = None
    equivalent_nodes_sets: list[_EquivalentNodes] | None = None
    domain_range_axioms: list[_DomainAndRange] | None = None
    property_chain_axioms: list[_Chain] | None = None


class _File(_Graph):
    """A list of graphs, or one bare graph."""

    graphs: list[_Graph] | None = None


def read_obographs(data: bytes | memoryview, base: str = "") -> Document:
    file = _decode_json(bytes(to_utf8(data)))
    graphs = file.graphs or [file]
    if not any(graph.nodes or graph.edges for graph in graphs):
        raise InputError("the JSON has no graph with nodes or edges; export the ontology again")
    axioms = [_make_annotation(OBO_IN_OWL + "id", iri, name) for iri, name in _find_unprefixed_ids(graphs).items()]
    for graph in graphs:
        axioms += [
            *_iter_header_axioms(graph),
            *_iter_node_axioms(graph.nodes or []),
            *_iter_edge_axioms(graph),
            *_iter_logical_axioms(graph),
        ]
    document = consume_axioms(axioms)
    document.is_classified = True
    ids = {iri: name for name, iri in document.iris.items()}

    def get_id(iri: str) -> str:
        return ids.get(iri) or compress_iri(iri)

    for definition in (definition for graph in graphs for definition in graph.logical_definition_axioms or ()):
        subject = get_id(definition.defined_class_id)
        document.genera.extend([subject] * len(definition.genus_ids), map(get_id, definition.genus_ids))
        for restriction in definition.restrictions or ():
            if restriction and restriction.property_id and restriction.filler_id:
                document.links[get_id(restriction.property_id), Link.DEFINING].add(
                    subject, get_id(restriction.filler_id)
                )
            else:
                document.partial_definitions.add(subject)
    return document


def _decode_json(data: bytes) -> _File:
    try:
        return msgspec.json.decode(data, type=_File)
    except msgspec.ValidationError as error:
        raise InputError(f"the JSON is not OBO Graphs: {format_cell(str(error))}; correct that field") from None
    except msgspec.DecodeError as error:
        offset = re.search(r" \(byte (\d+)\)", str(error))
        line = data.count(b"\n", 0, int(offset[1]) if offset else None) + 1
        if "truncated" in str(error):
            problem = "the JSON is truncated; download it again"
        else:
            problem = f"{format_cell(str(error).partition(' (byte')[0])}; correct that line"
        raise InputError(f"line {line}: {problem}") from None
    except UnicodeDecodeError:
        raise InputError("the text is not valid UTF-8; save the file as UTF-8") from None
    except RecursionError:
        raise InputError("the JSON nests too deep; flatten it") from None


def _find_unprefixed_ids(graphs: list[_Graph]) -> dict[str, str]:
    """Map IRIs to OBO ids that have no prefix, such as relation names, which are stored as fragments."""
    iris = {node.id for graph in graphs for node in graph.nodes or ()}
    iris |= {edge.pred for graph in graphs for edge in graph.edges or ()}
    matches = filter(None, map(_UNPREFIXED_ID.fullmatch, iris))
    return dict(sorted((match[0], PART_OF_ID if match[1] == PART_OF else match[1]) for match in matches))


def _make_annotation(predicate: str, subject: str, value: object) -> Axiom:
    return ("AnnotationAssertion", predicate, subject, ("Literal", str(value), "", ""))


def _get_property_values(values: list[_Value] | None) -> list[tuple[str, str]]:
    return [(value.pred or "", str(value.val)) for value in values or () if value.val is not None]


def _iter_header_axioms(graph: _Graph) -> Iterator[Axiom]:
    meta = graph.meta or _Meta()
    yield ("Ontology", graph.id or "", meta.version or "")
    for predicate, text in _get_property_values(meta.basic_property_values):
        yield ("Annotation", predicate, ("Literal", text, "", ""))


def _iter_node_axioms(nodes: list[_Node]) -> Iterator[Axiom]:
    values = (value for node in nodes if node.meta for value in node.meta.basic_property_values or ())
    alt_ids = {value.val for value in values if value.pred == _ALT_ID}
    default_type = "" if any(node.type for node in nodes) else "CLASS"
    for node in nodes:
        # The OBO converter emits an unlabeled obsolete node for each alt_id.
        if not node.lbl and node.meta and node.meta.deprecated and compress_iri(node.id) in alt_ids:
            continue
        if node.type == "PROPERTY":
            yield ("Declaration", (_PROPERTY_KINDS.get(node.property_type or "", "ObjectProperty"), node.id))
        elif kind := _KINDS.get(node.type or default_type):
            yield ("Declaration", (kind, node.id))
        if node.lbl:
            yield _make_annotation(RDFS + "label", node.id, node.lbl)
        if node.meta:
            yield from _iter_annotation_axioms(node.id, node.meta)


def _iter_annotation_axioms(subject: str, meta: _Meta) -> Iterator[Axiom]:
    if meta.definition and meta.definition.val:
        yield _make_annotation(OBO + "IAO_0000115", subject, meta.definition.val)
    if meta.deprecated:
        yield _make_annotation(OWL + "deprecated", subject, "true")
    for comment in meta.comments or ():
        yield _make_annotation(RDFS + "comment", subject, comment)
    for subset in meta.subsets or ():
        yield _make_annotation(OBO_IN_OWL + "inSubset", subject, subset)
    for _, xref in _get_property_values(meta.xrefs):
        yield _make_annotation(OBO_IN_OWL + "hasDbXref", subject, xref)
    for scope, synonym in _get_property_values(meta.synonyms):
        yield _make_annotation(
            scope if is_iri(scope) else OBO_IN_OWL + (scope or "hasRelatedSynonym"), subject, synonym
        )
    for predicate, text in _get_property_values(meta.basic_property_values):
        if predicate != OBO_IN_OWL + "id" or not _UNPREFIXED_ID.fullmatch(subject):
            yield _make_annotation(predicate, subject, text)


def _iter_edge_axioms(graph: _Graph) -> Iterator[Axiom]:
    individuals = {node.id for node in graph.nodes or () if node.type == "INDIVIDUAL"}
    annotations = {node.id for node in graph.nodes or () if node.property_type == "ANNOTATION"}
    for edge in graph.edges or ():
        if edge.pred == "subPropertyOf" and edge.sub in annotations:
            yield ("SubAnnotationPropertyOf", edge.sub, edge.obj)
        elif edge.pred in _AXIOM_BY_PREDICATE:
            yield (_AXIOM_BY_PREDICATE[edge.pred], edge.sub, edge.obj)
        elif edge.pred == "type":
            yield ("ClassAssertion", edge.obj, edge.sub)
        elif edge.sub in individuals or edge.pred in annotations:
            yield ("ObjectPropertyAssertion", edge.pred, edge.sub, edge.obj)
        else:
            yield ("SubClassOf", edge.sub, ("ObjectSomeValuesFrom", edge.pred, edge.obj))


def _iter_logical_axioms(graph: _Graph) -> Iterator[Axiom]:
    for group in graph.equivalent_nodes_sets or ():
        yield ("EquivalentClasses", *group.node_ids)
    for entry in graph.domain_range_axioms or ():
        yield from (("ObjectPropertyDomain", entry.predicate_id, name) for name in entry.domain_class_ids)
        yield from (("ObjectPropertyRange", entry.predicate_id, name) for name in entry.range_class_ids)
        for edge in entry.all_values_from_edges:
            yield ("SubClassOf", edge.sub, ("ObjectAllValuesFrom", edge.pred, edge.obj))
    for chain in graph.property_chain_axioms or ():
        yield ("SubObjectPropertyOf", ("ObjectPropertyChain", *chain.chain_predicate_ids), chain.predicate_id)
