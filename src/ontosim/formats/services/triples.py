"""RDF triples indexed by the predicate's local name, which is the same in every OWL-S version."""

from collections import defaultdict

from ontosim.formats.ontologies.rdf import read_triples
from ontosim.formats.ontologies.rdf_vocabulary import Term
from ontosim.formats.services.common import clean_text
from ontosim.ontology.identifiers import get_local_name


class TripleIndex:
    def __init__(self, data: bytes, syntax: str, base: str) -> None:
        self._pairs: defaultdict[str, list[tuple[str, Term]]] = defaultdict(list)
        self._by_subject: dict[str, dict[str, list[Term]]] = {}
        for predicate, column in read_triples(data, syntax, base)[0].items():
            self._pairs[get_local_name(predicate)] += column

    def get_edges(self, *predicates: str) -> list[tuple[str, str]]:
        """Return the (subject, object) pairs whose object is not a literal."""
        return [(s, value) for name in predicates for s, value in self._pairs[name] if isinstance(value, str)]

    def get_subjects(self, *predicates: str) -> list[str]:
        return [subject for name in predicates for subject, _ in self._pairs[name]]

    def get_objects(self, subject: str, *predicates: str) -> list[Term]:
        objects: list[Term] = []
        for name in predicates:
            if name not in self._by_subject:
                index = self._by_subject[name] = {}
                for triple_subject, value in self._pairs[name]:
                    index.setdefault(triple_subject, []).append(value)
            objects += self._by_subject[name].get(subject, ())
        return objects

    def get_nodes(self, subject: str, *predicates: str) -> list[str]:
        return list(dict.fromkeys(term for term in self.get_objects(subject, *predicates) if isinstance(term, str)))

    def get_text(self, subject: str, *predicates: str) -> str:
        """Return the first non-blank literal, preferring English or untagged ones."""
        literals = [t for t in self.get_objects(subject, *predicates) if isinstance(t, tuple) and t[1].strip()]
        return clean_text(min(literals, key=lambda term: term[2][:2] not in ("", "en"))[1]) if literals else ""


def get_node_name(node: str) -> str:
    """Return the local name, or "" for a blank node or a document IRI, whose local name is a file name."""
    name = "" if node.startswith("_:") else get_local_name(node)
    return "" if "#" not in node and ("." in name or node.startswith("file:")) else name
