import pytest

from ontosim.errors import InputError
from ontosim.formats.ontologies.functional import read_functional
from ontosim.ontology.axioms import RDFS, XSD


def parse_axioms(body):
    return read_functional(f"Prefix( : = <e:> )\nOntology(\n{body}\n)".encode(), "file:///o")[1:-1]


def test_header():
    text = b"# note\nOntology(<e:o> <e:1> Import(<other.ofn>) Annotation(Annotation(:a :b) <e:p> <e:v>))"
    assert set(read_functional(text, "file:///d/o")) == {
        ("Ontology", "e:o", "e:1"),
        ("Import", "file:///d/other.ofn"),
        ("Annotation", "e:p", "e:v"),
    }


def test_axiom_annotations_and_comments_are_dropped():
    assert parse_axioms('SubClassOf(Annotation(:p "x") :A # (\n ObjectMinCardinality(2 ObjectInverseOf(:r)))') == [
        ("SubClassOf", "e:A", ("ObjectMinCardinality", 2, ("ObjectInverseOf", "e:r")))
    ]


@pytest.mark.parametrize(
    ("source", "parts"),
    [
        (r'"a \"b\" \\ # ("@EN', ('a "b" \\ # (', "en", "")),
        ('"a\nb"^^xsd:string', ("a\nb", "", "")),
        ('"chat@fr"^^rdf:PlainLiteral', ("chat", "fr", "")),
        (f'"1"^^<{XSD}int>', ("1", "", XSD + "int")),
    ],
)
def test_literals(source, parts):
    assert parse_axioms(f"AnnotationAssertion(rdfs:label _:x {source})") == [
        ("AnnotationAssertion", RDFS + "label", "_:x", ("Literal", *parts))
    ]


def test_keys_and_rules_are_counted():
    body = "HasKey(:A () (:p)) DLSafeRule(Body(ClassAtom(:A Variable(:x))) Head()) SubClassOf(:A :B)"
    assert parse_axioms(body) == [("Skipped", "HasKey"), ("Skipped", "DLSafeRule"), ("SubClassOf", "e:A", "e:B")]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("SubClassOf(:A)", "wrong number"),
        ('SubClassOf(:A "B")', "wrong number or kind"),
        ("SubclassOf(:A :B)", "not part of OWL 2"),
        ("SubClassOf(:A x:B)", "prefix of 'x:B'"),
        ("Class(:A)", "outside an axiom"),
        ('Annotation(:p "open', "unterminated string"),
        pytest.param("SubClassOf(:A " + "ObjectComplementOf(" * 100_000, "nests", id="deep"),
    ],
)
def test_errors_report_line_number(body, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        parse_axioms(body)
