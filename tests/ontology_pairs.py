"""The namespaces of the two ontologies in matching tests."""

from ontosim.ontology.mappings import EXACT

A, B = "http://a.example/", "http://b.example/"


def get_local_pairs(mappings, predicate=EXACT):
    rows = getattr(mappings, "mappings", mappings)
    return {(m.subject.removeprefix(A), m.object.removeprefix(B)) for m in rows if m.predicate == predicate}
