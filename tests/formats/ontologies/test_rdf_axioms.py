"""The mapping from triples to axioms. Expected tuples use short names for IRIs."""

from typing import Any

import pytest
from rdf_columns import expand_columns

from ontosim.errors import InputError
from ontosim.formats.ontologies.rdf import read_rdf
from ontosim.ontology.axioms import MAX_NESTING, OBO_IN_OWL, SKOS_XL, STANDARD_PREFIXES, Axiom

PREFIXES = {"": "http://e/", "xl": SKOS_XL, "oio": OBO_IN_OWL, "swrl": "http://www.w3.org/2003/11/swrl#"}


def compress_term(term: Any) -> Any:
    if isinstance(term, tuple):
        return tuple(map(compress_term, term))
    for name, iri in (PREFIXES | STANDARD_PREFIXES).items():
        if isinstance(term, str) and term.startswith(iri):
            return f"{name}:{term.removeprefix(iri)}".lstrip(":")
    return term


def parse_axioms(turtle: str, declarations: bool = False) -> list[Axiom]:
    header = "".join(f"@prefix {name}: <{iri}> ." for name, iri in PREFIXES.items())
    axioms = read_rdf(f"{header} {turtle} .".encode(), "http://e/", "turtle")
    axioms = expand_columns(axioms)
    return [
        compress_term(axiom) for axiom in axioms if axiom[0] != "Prefix" and (axiom[0] == "Declaration") == declarations
    ]


def make_literal(value: str, language: str = "") -> Axiom:
    return ("Literal", value, language, "")


ONE = ("Literal", "1", "", "xsd:integer")
EXPRESSIONS = {
    "owl:unionOf (:B [owl:complementOf :C])": ("ObjectUnionOf", "B", ("ObjectComplementOf", "C")),
    "owl:oneOf (:i [])": ("ObjectOneOf", "i", "_:b0"),
    "owl:onProperty :p; owl:someValuesFrom :B": ("ObjectSomeValuesFrom", "p", "B"),
    "owl:onProperty [owl:inverseOf :p]; owl:allValuesFrom :B": ("ObjectAllValuesFrom", ("ObjectInverseOf", "p"), "B"),
    "owl:onProperty :p; owl:hasValue :i": ("ObjectHasValue", "p", "i"),
    "owl:onProperty :p; owl:hasValue 1": ("DataHasValue", "p", ONE),
    "owl:onProperty :p; owl:hasSelf true": ("ObjectHasSelf", "p"),
    "owl:onProperty :p; owl:cardinality '0'": ("ObjectExactCardinality", 0, "p"),
    "owl:onProperty :p; owl:minQualifiedCardinality 2; owl:onClass :B": ("ObjectMinCardinality", 2, "p", "B"),
    "owl:onProperty :p; owl:maxQualifiedCardinality 2; owl:onDataRange xsd:int": (
        "DataMaxCardinality",
        2,
        "p",
        "xsd:int",
    ),
    "owl:onProperty :p; owl:allValuesFrom [owl:oneOf (1)]": ("DataAllValuesFrom", "p", ("DataOneOf", ONE)),
    "owl:onProperty :p; owl:someValuesFrom [owl:onDatatype xsd:int; owl:withRestrictions ([xsd:length 1])]": (
        "DataSomeValuesFrom",
        "p",
        ("DatatypeRestriction", "xsd:int", "xsd:length", ONE),
    ),
}
AXIOMS = {
    "[owl:unionOf (:A :B)] rdfs:subClassOf :C": [("SubClassOf", ("ObjectUnionOf", "A", "B"), "C")],
    ":A rdfs:subClassOf :B, :B": [("SubClassOf", "A", "B")],
    ":A owl:equivalentClass :B": [("EquivalentClasses", "A", "B")],
    "[] a owl:AllDisjointClasses; owl:members (:A :B :C)": [("DisjointClasses", "A", "B", "C")],
    "[] a owl:AllDifferent; owl:distinctMembers (:i :j)": [("DifferentIndividuals", "i", "j")],
    ":A owl:disjointUnionOf (:B :C)": [("DisjointUnion", "A", "B", "C")],
    ":p owl:propertyChainAxiom (:q :r)": [("SubObjectPropertyOf", ("ObjectPropertyChain", "q", "r"), "p")],
    ":p owl:inverseOf :q, :r": [("InverseObjectProperties", "p", "q"), ("InverseObjectProperties", "p", "r")],
    ":p rdfs:subPropertyOf rdfs:label": [("SubAnnotationPropertyOf", "p", "rdfs:label")],
    ":p owl:equivalentProperty :q. :q rdfs:range xsd:int": [
        ("EquivalentDataProperties", "p", "q"),
        ("DataPropertyRange", "q", "xsd:int"),
    ],
    ":p rdfs:domain :A": [("ObjectPropertyDomain", "p", "A")],
    ":p a owl:DatatypeProperty, owl:FunctionalProperty": [("FunctionalDataProperty", "p")],
    ":p a owl:TransitiveProperty": [("TransitiveObjectProperty", "p")],
    ":i a skos:Concept; skos:broader :j": [
        ("ClassAssertion", "skos:Concept", "i"),
        ("AnnotationAssertion", "skos:broader", "i", "j"),
    ],
    ":p a owl:ObjectProperty. :i :p [a :A]": [
        ("ClassAssertion", "A", "_:b0"),
        ("ObjectPropertyAssertion", "p", "i", "_:b0"),
    ],
    ":p a owl:DatatypeProperty. :i :p 1": [("DataPropertyAssertion", "p", "i", ONE)],
    ":A a owl:DeprecatedClass": [
        ("AnnotationAssertion", "owl:deprecated", "A", ("Literal", "true", "", "xsd:boolean"))
    ],
    ":i xl:prefLabel [xl:literalForm 'a'@en]; xl:altLabel :n. :n a xl:Label; xl:literalForm 'b'": [
        ("AnnotationAssertion", "skos:prefLabel", "i", make_literal("a", "en")),
        ("AnnotationAssertion", "skos:altLabel", "i", make_literal("b")),
    ],
    ":A oio:hasRelatedSynonym :n. :n a oio:Synonym; rdfs:label 'a'": [
        ("AnnotationAssertion", "oio:hasRelatedSynonym", "A", make_literal("a"))
    ],
    ":A oio:hasDbXref :B. :B a owl:Class; rdfs:label 'b'": [
        ("AnnotationAssertion", "oio:hasDbXref", "A", "B"),
        ("AnnotationAssertion", "rdfs:label", "B", make_literal("b")),
    ],
    ":other a owl:Ontology. :o a owl:Ontology; owl:versionIRI :v; owl:imports :other; rdfs:label 'a'": [
        ("Ontology", "o", "v"),
        ("Import", "other"),
        ("Annotation", "rdfs:label", make_literal("a")),
    ],
    "[] a owl:Axiom; owl:annotatedSource :A; rdfs:comment 'a'": [],
    "[] a swrl:Imp; swrl:body ([a swrl:ClassAtom; swrl:argument1 :x])": [("Skipped", "DLSafeRule")],
}


@pytest.mark.parametrize("turtle", EXPRESSIONS)
def test_expressions_on_blank_and_named_classes(turtle: str) -> None:
    assert parse_axioms(f":A rdfs:subClassOf [{turtle}]") == [("SubClassOf", "A", EXPRESSIONS[turtle])]
    assert parse_axioms(f":A {turtle}") == [("EquivalentClasses", "A", EXPRESSIONS[turtle])]


@pytest.mark.parametrize("turtle", AXIOMS)
def test_axioms(turtle: str) -> None:
    assert parse_axioms(turtle) == AXIOMS[turtle]


@pytest.mark.parametrize(
    ("turtle", "kinds"),
    [
        (":x a rdfs:Class, owl:Class", ["Class"]),
        (":x a rdfs:Class, rdfs:Datatype", ["Datatype"]),
        (":x a owl:Class, owl:ObjectProperty", ["Class", "ObjectProperty"]),
        (":x a owl:SymmetricProperty", ["ObjectProperty"]),
        (":x a owl:DatatypeProperty, owl:InverseFunctionalProperty", ["DataProperty"]),
        (":x a rdf:Property; rdfs:range rdfs:Literal", ["DataProperty"]),
        (":x a rdf:Property. :i :x 1", ["DataProperty"]),
        (":x rdfs:range :A", ["ObjectProperty"]),
    ],
)
def test_declarations(turtle: str, kinds: list[str]) -> None:
    assert parse_axioms(turtle, declarations=True) == [("Declaration", (kind, "x")) for kind in kinds]


@pytest.mark.parametrize(
    "parent",
    [
        "'text'",
        "[]",
        "[owl:onProperty :p]",
        "[owl:onProperty :p; owl:cardinality 'many']",
        "_:x. _:x owl:complementOf _:x",
        "[owl:unionOf _:x]. _:x rdf:first :B; rdf:rest _:x",
    ],
)
def test_malformed_constructs_are_skipped(parent: str) -> None:
    assert parse_axioms(f":A rdfs:subClassOf {parent}") == [("Skipped", "SubClassOf")]


def test_nesting_limit() -> None:
    def make_nested_axiom(depth: int) -> str:
        return ":A rdfs:subClassOf " + "[owl:complementOf " * depth + ":B" + "]" * depth

    assert parse_axioms(make_nested_axiom(MAX_NESTING))[0][0] == "SubClassOf"
    for depth in (MAX_NESTING + 1, 20_000):
        with pytest.raises(InputError, match="nests"):
            parse_axioms(make_nested_axiom(depth))


def test_exponential_blank_node_expansion_is_rejected() -> None:
    doubling = "".join(f"_:n{i} owl:unionOf (_:n{i + 1} _:n{i + 1}). " for i in range(60))
    with pytest.raises(InputError, match="expand too far"):
        parse_axioms(doubling + "_:n60 owl:complementOf :B. :A rdfs:subClassOf _:n0")
