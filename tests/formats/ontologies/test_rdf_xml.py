"""The fast RDF/XML reader, with pyoxigraph as the reference."""

import pytest

import ontosim
from ontosim.formats.ontologies import rdf
from ontosim.formats.ontologies.rdf_xml import read_rdf_xml
from ontosim.ontology.axioms import OWL, RDF, RDFS, XSD
from ontosim.ontology.builder.consumer import consume_axioms

BASE = "http://e/file"
NAMESPACES = f'xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}" xmlns:owl="{OWL}"'
SUPPORTED = [
    "",
    "<rdfs:label>a &amp; b&#10;c</rdfs:label><rdfs:label/><rdfs:label> x </rdfs:label>",
    "<rdfs:label>a<!-- c -->b<![CDATA[<c>]]></rdfs:label>",
    '<rdfs:label xml:lang="en-GB">é</rdfs:label>',
    f'<rdfs:label rdf:datatype="{XSD}string">a</rdfs:label><owl:p rdf:datatype="{XSD}int">1</owl:p>',
    '<rdfs:seeAlso rdf:resource=""/><rdfs:seeAlso rdf:resource="#B"/><rdfs:seeAlso rdf:resource="urn:x"/>',
    '<owl:p rdf:nodeID="n"/><owl:p><rdf:Description rdf:nodeID="n"><owl:p/></rdf:Description></owl:p>',
    '<owl:p><owl:Class rdf:ID="B" xml:lang="fr"><rdfs:label>b</rdfs:label></owl:Class></owl:p>',
    '<owl:p rdf:parseType="Resource"><owl:p>x</owl:p></owl:p><owl:p rdf:parseType="Resource"/>',
    '<owl:unionOf rdf:parseType="Collection"> <owl:Class rdf:about="#B"/> <owl:Class/> </owl:unionOf>',
    '<owl:unionOf rdf:parseType="Collection"/>',
    "<owl:p rdf:resource=\"../other#x\"/><owl:p rdf:resource = 'b/c' ></owl:p >",
    '<p xmlns="urn:a#">1</p><p xmlns="urn:b#"><N><p>2</p></N></p><?note a > b ?>',
    '<owl:p rdf:parseType="Resource" xml:lang="it"><owl:q><owl:Class><owl:r>x</owl:r></owl:Class></owl:q></owl:p>',
    '<owl:p rdf:parseType="Collection"><owl:Class><owl:p rdf:parseType="Collection"><owl:Thing/></owl:p></owl:Class>'
    "<owl:Class/></owl:p>",
]
UNSUPPORTED = [
    '<rdfs:label rdf:parseType="Literal"><b>x</b></rdfs:label>',
    "<rdf:li>x</rdf:li>",
    '<owl:p rdf:resource="//other/x?"/>',
    '<owl:p rdf:resource="a//b"/>',
    "<owl:p>x</owl:q>",
    "<owl:p a=b/>",
    "<no:p/>",
    "<owl:p>a\0b</owl:p>",
    "<owl:p><!-- open</owl:p>",
    '<owl:p rdf:resource="#B">text</owl:p>',
    '<owl:p rdf:ID="statement">x</owl:p>',
    '<owl:p><owl:Class rdfs:label="x"/></owl:p>',
    '<owl:p><owl:Class xml:base="http://f/" rdf:about="#B"/></owl:p>',
    "<owl:p><owl:Class/><owl:Class/></owl:p>",
    "<owl:p>x</owl:p>stray",
    "<owl:p>&undeclared;</owl:p>",
    "<owl:p>",
]


@pytest.fixture(autouse=True, params=[-1, 10**18], ids=["compiled", "interpreted"])
def jit_threshold(request, monkeypatch):
    monkeypatch.setattr("ontosim._core.jit.JIT_THRESHOLD", request.param)


def make_document(properties, attributes="", rest=""):
    node = f'<owl:Class rdf:about="#A">{properties}</owl:Class>'
    return f"<rdf:RDF {NAMESPACES} {attributes}>{node}{rest}</rdf:RDF>".encode()


def normalize_triples(triples):
    blank_ids = {}

    def normalize_term(term):
        return blank_ids.setdefault(term, len(blank_ids)) if term[:2] == "_:" else term

    return [
        (normalize_term(s), predicate, normalize_term(o)) for predicate, column in triples.items() for s, o in column
    ]


@pytest.mark.parametrize("attributes", ["", 'xml:lang="DE" xml:base="http://f/g#"'])
@pytest.mark.parametrize("properties", SUPPORTED)
def test_same_triples_in_the_same_order(properties, attributes):
    data = make_document(properties, attributes)
    assert normalize_triples(read_rdf_xml(data, BASE)) == normalize_triples(rdf._parse_triples(data, "rdfxml", BASE)[0])


@pytest.mark.parametrize("properties", UNSUPPORTED)
def test_unsupported_syntax_returns_none(properties):
    assert read_rdf_xml(make_document(properties), BASE) is None


def test_large_file():
    nodes = [f'<owl:Class rdf:ID="C{n}"><rdfs:label>é{n}</rdfs:label></owl:Class>' for n in range(500)]
    data = make_document(f"<rdfs:label>{'x' * 3000}</rdfs:label>", rest="\n".join(nodes))
    assert normalize_triples(read_rdf_xml(data, BASE)) == normalize_triples(rdf._parse_triples(data, "rdfxml", BASE)[0])
    assert read_rdf_xml(data.removesuffix(b"</rdf:RDF>"), BASE) is None


def test_entities_and_axiom_annotations():
    axiom = '<owl:Axiom><owl:annotatedSource rdf:resource="#A"/><rdfs:label>x</rdfs:label></owl:Axiom>'
    data = b'<!DOCTYPE rdf:RDF [<!ENTITY e "urn:e">]>' + make_document('<owl:p rdf:resource="&e;B"/>', rest=axiom)
    assert normalize_triples(read_rdf_xml(data, BASE)) == [
        (BASE + "#A", RDF + "type", OWL + "Class"),
        (BASE + "#A", OWL + "p", "urn:eB"),
    ]


def test_labels_of_the_ontology_and_of_blank_nodes_are_dropped():
    others = '<owl:Ontology rdf:about=""><rdfs:label>o</rdfs:label></owl:Ontology>'
    others += "<owl:Class><rdfs:label>blank</rdfs:label></owl:Class>"
    data = make_document('<rdfs:label> a </rdfs:label><rdfs:label xml:lang="fr">b</rdfs:label>', rest=others)
    texts = consume_axioms(rdf.read_rdf(data, BASE, "rdfxml")).texts
    assert {key: list(pairs) for key, pairs in texts.items()} == {
        ("label", ""): [(BASE + "#A", "a")],
        ("label", "fr"): [(BASE + "#A", "b")],
    }


def test_every_truncation_is_left_to_the_full_parser():
    data = make_document(SUPPORTED[2] + SUPPORTED[7])
    for end in range(data.index(b">") + 1, len(data)):
        assert read_rdf_xml(data[:end], BASE) is None
    assert read_rdf_xml(data + b"<a/>", BASE) is None
    assert read_rdf_xml(data + b"\n<!-- end -->\n", BASE)


@pytest.mark.parametrize("name", ["owl/pizza.owl", "owl/wine.rdf", "oaei/dh/defc-pactols/target.rdf"])
def test_real_files_give_the_same_ontology_by_both_routes(shared_data, monkeypatch, name):
    assert read_rdf_xml((shared_data / name).read_bytes(), BASE)
    digests = set()
    for min_bytes in (0, 10**9):
        monkeypatch.setattr(rdf, "_MIN_FAST_PATH_BYTES", min_bytes)
        digests.add(ontosim.load(shared_data / name, cache=False, imports=False).content_digest())
    assert len(digests) == 1


@pytest.mark.parametrize(
    ("attributes", "extra_property", "triple_count"),
    [("", "", 1), (' rdf:nodeID="r"', "", 6), ("", '<rdfs:subClassOf rdf:resource="#C"/>', 7)],
)
def test_annotated_expression_is_skipped_unless_identified_or_in_an_axiom(attributes, extra_property, triple_count):
    properties = f'<owl:onProperty rdf:resource="#p"/><owl:someValuesFrom rdf:resource="#B"/>{extra_property}'
    restriction = f"<owl:Restriction{attributes}>{properties}</owl:Restriction>"
    data = make_document("", rest=f"<owl:Axiom><owl:annotatedSource>{restriction}</owl:annotatedSource></owl:Axiom>")
    assert len(normalize_triples(read_rdf_xml(data, BASE))) == triple_count
