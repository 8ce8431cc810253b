import pytest

from ontosim.errors import InputError
from ontosim.formats.ontologies.functional import read_functional
from ontosim.formats.ontologies.manchester import read_manchester


def parse_manchester(body):
    parsed = read_manchester(f"Prefix: : <e:>\nOntology:\n{body}".encode(), "file:///o")
    return [axiom for axiom in parsed[2:] if axiom[0] != "Declaration"]


def parse_functional(body):
    return read_functional(f"Prefix(:=<e:>) Ontology({body})".encode(), "file:///o")[1:-1]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("B or C and not D", "ObjectUnionOf(:B ObjectIntersectionOf(:C ObjectComplementOf(:D)))"),
        ("r some B and C", "ObjectIntersectionOf(ObjectSomeValuesFrom(:r :B) :C)"),
        (
            "B that inverse (r) only {a}",
            "ObjectIntersectionOf(:B ObjectAllValuesFrom(ObjectInverseOf(:r) ObjectOneOf(:a)))",
        ),
        ("r min 2 or r Self", "ObjectUnionOf(ObjectMinCardinality(2 :r) ObjectHasSelf(:r))"),
        ("r exactly 1 B", "ObjectExactCardinality(1 :r :B)"),
        ("r value a", "ObjectHasValue(:r :a)"),
        ("p value 1.5f", 'DataHasValue(:p "1.5"^^xsd:float)'),
        ("p only (not xsd:int)", "DataAllValuesFrom(:p DataComplementOf(xsd:int))"),
        ("p max 1 DataProperty: p", "DataMaxCardinality(1 :p)"),
        (
            "p some integer[<5,>=3]",
            "DataSomeValuesFrom(:p DatatypeRestriction(xsd:integer "
            'xsd:maxExclusive "5"^^xsd:integer xsd:minInclusive "3"^^xsd:integer))',
        ),
    ],
)
def test_expressions_need_no_declarations(source, expected):
    assert parse_manchester(f"Class: A SubClassOf: {source}") == parse_functional(f"SubClassOf(:A {expected})")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Import: <e:i> Annotations: p <e:v>", "Import(:i) Annotation(:p :v)"),
        (
            'Class: A Annotations: Annotations: q "n" p "x", p B',
            'AnnotationAssertion(:p :A "x") AnnotationAssertion(:p :A :B)',
        ),
        ("Class: r some B SubClassOf: A # note", "SubClassOf(ObjectSomeValuesFrom(:r :B) :A)"),
        ("Class: A HasKey: p q DisjointUnionOf: B, C", "HasKey(:A () ()) DisjointUnion(:A :B :C)"),
        (
            "ObjectProperty: r Characteristics: Transitive SubPropertyChain: r o s Domain: A",
            "TransitiveObjectProperty(:r) SubObjectPropertyOf(ObjectPropertyChain(:r :s) :r) "
            "ObjectPropertyDomain(:r :A)",
        ),
        (
            "Individual: a Types: A Facts: r b, not p 1",
            "ClassAssertion(:A :a) ObjectPropertyAssertion(:r :a :b) "
            'NegativeDataPropertyAssertion(:p :a "1"^^xsd:integer)',
        ),
        ("Rule: A(?x) -> B(?x) DisjointClasses: A, B", "DLSafeRule() DisjointClasses(:A :B)"),
    ],
)
def test_frames(source, expected):
    assert parse_manchester(source) == parse_functional(expected)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("Class: A SubClassOf: B,", "truncated"),
        ("Class: A SubClassOf: (r some B", "truncated"),
        ("Class: A SubClassOf: B C", "found 'C'"),
        ("Class: A SubclassOf: B", "found 'SubclassOf:'"),
        ("Class: A SubClassOf: Class: B", "expected a name"),
        ('Class: A Annotations: p "open', "unterminated string"),
        pytest.param("Class: A " * 200 + "SubClassOf: Anim", "truncated", id="long and truncated"),
        pytest.param("Class: A SubClassOf: " + "(" * 10_000, "nests", id="brackets"),
        pytest.param("Class: A SubClassOf: " + "r some (" * 10_000, "nests", id="restrictions"),
        pytest.param("Class: A SubClassOf: " + "not " * 10_000, "nests", id="negations"),
        pytest.param("Class: A " + "Annotations: " * 10_000, "nests", id="annotations"),
    ],
)
def test_errors_report_line_number(body, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        parse_manchester(body)
