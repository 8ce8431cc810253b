import pytest

from ontosim.errors import InputError
from ontosim.formats.ontologies.owl_xml import read_owl_xml
from ontosim.ontology.axioms import OWL, XSD


def parse_axioms(body, base="http://e.org/o"):
    head = f'<!DOCTYPE Ontology [<!ENTITY e "e:">]>\n<Ontology xmlns="{OWL}" xml:base="{base}">'
    return read_owl_xml(f"{head}\n{body}\n</Ontology>".encode(), "file:///o")[1:]


@pytest.mark.parametrize(
    ("attribute", "iri"),
    [
        ('IRI="#A"', "http://e.org/o#A"),
        ('IRI="/A"', "http://e.org/o/A"),
        ('IRI="../A"', "http://e.org/A"),
        ('IRI="&e;A"', "e:A"),
        ('abbreviatedIRI="owl:Thing"', OWL + "Thing"),
    ],
)
def test_names(attribute, iri):
    assert parse_axioms(f"<Declaration><Class {attribute}/></Declaration>") == [("Declaration", ("Class", iri))]


def test_cardinalities_and_facets():
    body = f"""<SubClassOf><Annotation><AnnotationProperty IRI="e:n"/><Literal>x</Literal></Annotation>
    <Class IRI="e:A"/><DataMaxCardinality cardinality="1"><DataProperty IRI="e:p"/><DatatypeRestriction>
    <Datatype abbreviatedIRI="xsd:int"/><FacetRestriction facet="{XSD}minInclusive">
    <Literal datatypeIRI="{XSD}int">3</Literal></FacetRestriction></DatatypeRestriction></DataMaxCardinality>
    </SubClassOf><HasKey><Class IRI="e:A"/></HasKey>"""
    values = ("DatatypeRestriction", XSD + "int", XSD + "minInclusive", ("Literal", "3", "", XSD + "int"))
    assert parse_axioms(body) == [
        ("SubClassOf", "e:A", ("DataMaxCardinality", 1, "e:p", values)),
        ("Skipped", "HasKey"),
    ]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<SubClassOf><Class IRI="e:A"/></SubClassOf>', "wrong number"),
        ("<Declaration><Class/></Declaration>", "no IRI"),
        ('<SubClassOf><ObjectMinCardinality cardinality="x">', "cardinality must be"),
        pytest.param("<ObjectComplementOf>" * 100_000, "nests", id="deep"),
    ],
)
def test_errors_report_line_number(body, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        parse_axioms(body)
