"""Convert axiom tuples into the columns of a Document."""

from collections import Counter
from collections.abc import Iterable, Iterator
from operator import itemgetter

from ontosim.ontology.axioms import BUILT_IN, OBO_IN_OWL, OWL, Axiom, Expression
from ontosim.ontology.builder.definitions import OBSOLETE_CLASS, add_definition_edges, add_subclass_axiom
from ontosim.ontology.builder.vocabularies import interpret_vocabularies
from ontosim.ontology.columns import EncodedPairs, add_pairs
from ontosim.ontology.document import Document, Kind, Link
from ontosim.ontology.identifiers import compress_iri

_KINDS = {
    "Class": Kind.CLASS,
    "ObjectProperty": Kind.OBJECT_PROPERTY,
    "DataProperty": Kind.DATA_PROPERTY,
    "NamedIndividual": Kind.INDIVIDUAL,
}
_ASSERTIONS = {"AnnotationAssertion", "ObjectPropertyAssertion", "DataPropertyAssertion"}
_SUB_PROPERTY_AXIOMS = {"SubObjectPropertyOf", "SubDataPropertyOf", "SubAnnotationPropertyOf"}
_VERSION_PROPERTIES = (OWL + "versionInfo", "http://purl.org/dc/terms/hasVersion")
_IGNORED_AXIOMS = {"SubAnnotationPropertyOf", "AnnotationPropertyDomain", "AnnotationPropertyRange"}
_IGNORED_AXIOMS |= {"SameIndividual", "DifferentIndividuals"}
_FIRST_CLASS_ARGUMENT = {
    **dict.fromkeys(("SubClassOf", "EquivalentClasses", "DisjointClasses"), 1),
    **dict.fromkeys(("ObjectIntersectionOf", "ObjectUnionOf", "ObjectComplementOf"), 1),
    **dict.fromkeys(("ObjectSomeValuesFrom", "ObjectAllValuesFrom"), 2),
    **dict.fromkeys(("ObjectPropertyDomain", "ObjectPropertyRange", "DataPropertyDomain"), 2),
    **dict.fromkeys(("ObjectMinCardinality", "ObjectMaxCardinality", "ObjectExactCardinality"), 3),
}


def consume_axioms(axioms: list[Axiom]) -> Document:
    """Build a Document. Also accepts these tuples, each of which stands for many axioms about named entities:

    ("DeclarationColumn", kind, iris)
    ("SubClassColumn", subclasses, superclasses)
    ("AnnotationColumn", property, subjects, literals)
    """
    return _Consumer(axioms).document


def _shorten_version(text: str) -> str:
    """Truncate a version string. Some files put their entire changelog in it."""
    words = text.split()
    return " ".join(words) if len(text) <= 60 else " ".join(words[:3])[:60] + " ..."


def _iter_class_names(axioms: list[Axiom]) -> Iterator[str]:
    queue: list[Expression] = list(axioms)
    for expression in queue:  # Subexpressions are appended during iteration.
        if isinstance(expression, str):
            yield expression
        elif first := _FIRST_CLASS_ARGUMENT.get(expression[0]):
            queue += expression[first:]


class _IdCache(dict[str, str]):
    def __missing__(self, iri: str) -> str:
        self[iri] = name = compress_iri(iri)
        return name


class _Consumer:
    def __init__(self, axioms: list[Axiom]) -> None:
        self.document = document = Document()
        self._ids = ids = _IdCache()
        self._register_declared_ids(axioms)
        self._definitions: list[Axiom] = []
        for axiom in axioms:  # Most frequent kinds first; a match statement is slower.
            kind = axiom[0]
            if kind == "SubClassOf":
                add_subclass_axiom(document, self._compress_expression(axiom[1]), self._compress_expression(axiom[2]))
            elif kind == "Declaration":
                if entity := _KINDS.get(axiom[1][0]):
                    document.declared[entity].append(ids[axiom[1][1]])
            elif kind in _ASSERTIONS:
                self._add_assertion(axiom[1], axiom[2], axiom[3])
            elif kind == "EquivalentClasses":
                self._definitions.append(self._compress_axiom(axiom))
            elif kind == "AnnotationColumn":
                subjects = self._compress_names(axiom[2])
                add_pairs(document.literals, compress_iri(axiom[1]), EncodedPairs(subjects, axiom[3]))
            else:
                self._add_other_axiom(axiom)
        for definition in self._definitions:
            self._add_definition(definition)
        interpret_vocabularies(document)
        self._declare_referenced_classes()

    def _declare_referenced_classes(self) -> None:
        """Declare the classes that are only referenced, as OWL editors do on saving."""
        document = self.document
        referenced = set(_iter_class_names(document.axioms))
        for (_, kind), pairs in document.links.items():
            referenced.update(pairs.values if kind == Link.SOME else ())
        referenced.difference_update(document.declared[Kind.CLASS], document.parents.values)
        document.declared[Kind.CLASS] += sorted(name for name in referenced if not name.startswith(BUILT_IN))

    def _register_declared_ids(self, axioms: list[Axiom]) -> None:
        """Use oboInOwl:id annotations as ids where the id cannot be derived from the IRI."""
        key = OBO_IN_OWL + "id"
        declared_ids: dict[str, str] = {}
        for axiom in axioms:
            if axiom[0] == "AnnotationColumn" and axiom[1] == key:
                declared_ids.update(zip(axiom[2], map(itemgetter(1), EncodedPairs(*axiom[2:]).values), strict=True))
            elif axiom[0] == "AnnotationAssertion" and axiom[1] == key and isinstance(axiom[3], tuple):
                declared_ids[axiom[2]] = axiom[3][1]
        id_counts = Counter(declared_ids.values())
        for iri, name in declared_ids.items():
            if id_counts[name] == 1 and name and compress_iri(iri) == iri:
                self._ids[iri] = name
                self.document.iris[name] = iri

    def _add_assertion(self, predicate: Expression, subject: str, value: Expression) -> None:
        if not isinstance(predicate, str) or subject.startswith("_:"):
            return
        if isinstance(value, tuple):
            self.document.literals[compress_iri(predicate)].add(self._ids[subject], value)
        elif not value.startswith("_:"):
            self.document.statements[compress_iri(predicate)].add(self._ids[subject], self._ids[value])

    def _add_other_axiom(self, axiom: Axiom) -> None:
        document = self.document
        match axiom:
            case (kind, str(child), str(parent)) if kind in _SUB_PROPERTY_AXIOMS:
                document.property_parents.add(self._ids[child], self._ids[parent])
            case ("EquivalentObjectProperties" | "EquivalentDataProperties", *members):
                names = [self._ids[member] for member in members if isinstance(member, str)]
                document.property_parents.extend(names, names[1:] + names[:1])
        match axiom:
            case ("DeclarationColumn", kind, iris):
                if kind in _KINDS:
                    document.declared[_KINDS[kind]] += self._compress_names(iris)
            case ("SubClassColumn", subclasses, superclasses) if OBSOLETE_CLASS not in superclasses:
                document.parents.extend(self._compress_names(subclasses), self._compress_names(superclasses))
            case ("SubClassColumn", *columns):
                for pair in zip(*map(self._compress_names, columns), strict=True):
                    add_subclass_axiom(document, *pair)
            case ("DisjointUnion", union_class, *members):
                definition = ("EquivalentClasses", union_class, ("ObjectUnionOf", *members))
                self._definitions.append(self._compress_axiom(definition))
                self._add_other_axiom(("DisjointClasses", *members))
            case ("ClassAssertion", kind, individual):
                if isinstance(kind, str) and not individual.startswith("_:"):
                    document.texts["type", ""].add(self._ids[individual], self._ids[kind])
            case ("Ontology", iri, version):
                document.name = document.name or iri
                document.version = document.version or version
            case ("Annotation", predicate, value):
                document.is_classified |= predicate == OBO_IN_OWL + "hasOBOFormatVersion"
                if predicate in _VERSION_PROPERTIES and isinstance(value, tuple):
                    document.version = document.version or _shorten_version(value[1])
            case ("Prefix", prefix, iri):
                document.prefixes[prefix] = iri
            case ("XmlNamespace", prefix, iri):
                document.xml_namespaces[prefix] = iri
            case ("Import", iri):
                document.imports.append(iri)
            case ("Skipped", kind):
                document.skipped[kind] += 1
            case (kind, *_) if kind in _IGNORED_AXIOMS or kind.startswith("Negative"):
                document.skipped[kind] += 1
            case _:
                document.axioms.append(self._compress_axiom(axiom))

    def _add_definition(self, axiom: Axiom) -> None:
        names = [member for member in axiom[1:] if isinstance(member, str)]
        if len(names) > 1:
            self.document.parents.extend(names, [*names[1:], names[0]])
        if len(names) < len(axiom) - 1:
            self.document.axioms.append(axiom)
            add_definition_edges(self.document, axiom)

    def _compress_names(self, iris: Iterable[str]) -> list[str]:
        return list(map(self._ids.__getitem__, iris))

    def _compress_expression(self, expression: Expression) -> Expression:
        ids = self._ids
        if isinstance(expression, str):
            return ids[expression]
        if not isinstance(expression, tuple) or not expression or expression[0] == "Literal":
            return expression
        if len(expression) == 3 and type(expression[1]) is type(expression[2]) is str:  # A simple restriction.
            return (expression[0], ids[expression[1]], ids[expression[2]])
        return self._compress_axiom(expression)

    def _compress_axiom(self, axiom: Axiom) -> Axiom:
        return (*axiom[:1], *map(self._compress_expression, axiom[1:]))
