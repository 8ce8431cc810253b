"""The lightweight ontology as a Turtle document."""

from collections.abc import Callable, Iterator

from ontosim.ontology.axioms import OWL, RDF, RDFS
from ontosim.ontology.model import Ontology

NAMESPACE = "urn:ontosim:"


def serialize_turtle(ontology: Ontology, get_components: Callable[[int], list[str]]) -> bytes:
    from urllib.parse import quote

    from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

    def make_node(index: int) -> NamedNode:
        try:
            return NamedNode(ontology.iri(index))
        except ValueError:  # An OBO id can contain characters that are invalid in an IRI.
            return NamedNode(f"{NAMESPACE}id:{quote(ontology.names[index], safe='')}")

    rdf_type, label, subclass_of = (NamedNode(RDF + "type"), NamedNode(RDFS + "label"), NamedNode(RDFS + "subClassOf"))
    component, owl_class = NamedNode(NAMESPACE + "component"), NamedNode(OWL + "Class")
    nodes = [make_node(index) for index in range(len(ontology))]

    def iter_triples() -> Iterator[Triple]:
        yield Triple(NamedNode(NAMESPACE + "lightweight"), rdf_type, NamedNode(OWL + "Ontology"))
        yield Triple(component, rdf_type, NamedNode(OWL + "AnnotationProperty"))
        for index, concept in enumerate(nodes):
            yield Triple(concept, rdf_type, owl_class)
            yield Triple(concept, label, Literal(ontology.labels[index]))
            for parent in ontology.subclass_taxonomy.parents.get_row(index):
                yield Triple(concept, subclass_of, nodes[parent])
            for text in sorted(set(get_components(index))):
                yield Triple(concept, component, Literal(text))

    prefixes = {"owl": OWL, "rdfs": RDFS, "ontosim": NAMESPACE}
    return serialize(iter_triples(), format=RdfFormat.TURTLE, prefixes=prefixes) or b""
