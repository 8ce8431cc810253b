"""All syntaxes give the same concepts, edges and scores, and corrupt input raises InputError."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import ontosim
from ontosim.errors import InputError
from ontosim.formats.ontologies.functional import read_functional
from ontosim.formats.ontologies.manchester import read_manchester
from ontosim.formats.ontologies.obo import read_obo
from ontosim.formats.ontologies.obographs import read_obographs
from ontosim.formats.ontologies.owl_xml import read_owl_xml
from ontosim.formats.ontologies.rdf import read_rdf
from ontosim.ontology.builder.build import build_arrays
from ontosim.ontology.builder.consumer import consume_axioms
from ontosim.ontology.model import Ontology

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.errors.OntosimWarning")

BASE = "file:///ontology"
READERS = {
    "ofn": lambda data: consume_axioms(read_functional(data, BASE)),
    "owx": lambda data: consume_axioms(read_owl_xml(data, BASE)),
    "omn": lambda data: consume_axioms(read_manchester(data, BASE)),
    "owl": lambda data: consume_axioms(read_rdf(data, BASE, "rdfxml")),
    "rdf": lambda data: consume_axioms(read_rdf(data, BASE, "rdfxml")),
    "ttl": lambda data: consume_axioms(read_rdf(data, BASE, "turtle")),
    "obo": read_obo,
    "json": read_obographs,
}
PETS = {
    "ttl": """@prefix : <http://e.org/> .
:eats a owl:ObjectProperty . :Animal a owl:Class . :Mouse a owl:Class ; rdfs:subClassOf :Animal .
:Cat a owl:Class ; rdfs:label "house cat"@en ; rdfs:subClassOf :Animal,
  [ a owl:Restriction ; owl:onProperty :eats ; owl:someValuesFrom :Mouse ] .""",
    "ofn": """Prefix(:=<http://e.org/>) Ontology(<http://e.org/>
Declaration(ObjectProperty(:eats)) Declaration(Class(:Animal)) SubClassOf(:Mouse :Animal)
AnnotationAssertion(rdfs:label :Cat "house cat"@en)
SubClassOf(:Cat :Animal) SubClassOf(Annotation(:n "1"^^xsd:int) :Cat ObjectSomeValuesFrom(:eats :Mouse))
)""",
    "omn": """Prefix: : <http://e.org/> Ontology: <http://e.org/>
ObjectProperty: eats Class: Animal Class: Mouse SubClassOf: Animal
Class: Cat Annotations: rdfs:label "house cat"@en
  SubClassOf: Annotations: n 1 Animal and ( eats some Mouse )""",
    "owx": """<Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="http://e.org/">
<Declaration> <ObjectProperty IRI="eats"/> </Declaration>
<SubClassOf> <Class IRI="Mouse"/> <Class IRI="Animal"/> </SubClassOf>
<SubClassOf> <Class IRI="Cat"/> <Class IRI="Animal"/> </SubClassOf>
<SubClassOf> <Class IRI="Cat"/>
<ObjectSomeValuesFrom> <ObjectProperty IRI="eats"/> <Class IRI="Mouse"/> </ObjectSomeValuesFrom> </SubClassOf>
<AnnotationAssertion> <AnnotationProperty abbreviatedIRI="rdfs:label"/> <IRI>Cat</IRI>
<Literal xml:lang="en">house cat</Literal> </AnnotationAssertion> </Ontology>""",
    "json": """{"graphs": [ {"nodes": [ {"id": "http://e.org/Cat", "lbl": "house cat", "type": "CLASS"},
{"id": "http://e.org/eats", "type": "PROPERTY", "meta": {"xrefs": [ {"val": "a:1"} ]} } ], "edges": [
{"sub": "http://e.org/Cat", "pred": "is_a", "obj": "http://e.org/Animal"},
{"sub": "http://e.org/Mouse", "pred": "is_a", "obj": "http://e.org/Animal"},
{"sub": "http://e.org/Cat", "pred": "http://e.org/eats", "obj": "http://e.org/Mouse"} ]} ]}""",
}
NON_RDF_SYNTAXES = ["ofn", "owx", "omn", "json"]


def parse_ontology(syntax, data):
    return Ontology(build_arrays(READERS[syntax](data), None, "en"))


def get_contents(ontology):
    names = ontology.names
    return {
        "concepts": {(c.id, c.label, c.synonyms, c.definition, c.aspect, c.xrefs) for c in ontology},
        "edges": {(c.id, parent.id) for c in ontology for parent in c.parents},
        "links": {(names[s], names[r], names[t], kind) for s, r, t, kind in ontology.links.T.tolist()},
    }


def compute_scores(ontology, measure):
    return np.asarray(ontosim.measure(measure, ontology).matrix([c.id for c in ontology]).values)


def assert_equivalent(first, second):
    assert get_contents(first) == get_contents(second)
    for measure in ("lin", "dong") if len(first) else ():
        np.testing.assert_allclose(compute_scores(first, measure), compute_scores(second, measure), atol=1e-6)


def read_ontology(path):
    return parse_ontology(path.suffix[1:], path.read_bytes())


@pytest.mark.parametrize("syntax", NON_RDF_SYNTAXES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_small_ontology_is_the_same_as_in_turtle(syntax, encoding):
    ontology = parse_ontology(syntax, PETS[syntax].replace("\n", "\r\n").encode(encoding))
    assert [parent.label for parent in ontology["house cat"].parents] == ["Animal"]
    assert_equivalent(ontology, parse_ontology("ttl", PETS["ttl"].encode()))


@pytest.mark.parametrize("syntax", ["ofn", "owx", "omn"])
def test_the_horned_owl_examples_are_the_same_as_in_rdf(shared_data, syntax):
    paths = sorted((shared_data / "formats/horned").glob(f"*.{syntax}"))
    assert len(paths) > 10
    for path in paths:
        try:
            expected = read_ontology(path.with_suffix(".owl"))
        except InputError:  # Some examples have no classes.
            with pytest.raises(InputError, match="no live classes"):
                read_ontology(path)
        else:
            assert_equivalent(read_ontology(path), expected)


def test_the_primer_is_the_same_in_each_syntax(shared_data):
    primer = {s: read_ontology(shared_data / f"formats/primer/primer.{s}") for s in ("ofn", "owx", "omn", "rdf")}
    assert_equivalent(primer["ofn"], primer["owx"])
    # The RDF version declares fewer classes, and the Manchester version adds a class X.
    expected = get_contents(primer["ofn"])
    assert get_contents(primer["rdf"])["edges"] == expected["edges"]
    assert get_contents(primer["rdf"])["links"] == expected["links"]
    assert {edge for edge in get_contents(primer["omn"])["edges"] if edge[0][-2:] != "/X"} == expected["edges"]


@pytest.mark.parametrize(
    "name", ["basic", "equivNodeSetTest", "logicalDefinitionTest", "nucleus", "obsoletion_example"]
)
def test_obo_graphs_are_the_same_as_obo(shared_data, name):
    directory = shared_data / "formats/obographs"
    assert_equivalent(read_ontology(directory / f"{name}.json"), read_ontology(directory / f"{name}.obo"))


@pytest.mark.parametrize("syntax", ["ofn", "owx", "json"])
def test_every_truncation_reports_line_number(syntax):
    data = PETS[syntax].encode()
    for end in range(len(data)):
        with pytest.raises(InputError, match=r"line \d"):
            READERS[syntax](data[:end])


@pytest.mark.parametrize("syntax", NON_RDF_SYNTAXES)
@settings(max_examples=200)
@given(data=st.data())
def test_mutated_file_loads_or_raises_input_error(syntax, data):
    assert len(parse_ontology(syntax, PETS[syntax].encode())) == 3
    tokens = PETS[syntax].encode().split(b" ")
    for _ in range(data.draw(st.integers(1, 3))):
        index = data.draw(st.integers(0, len(tokens) - 1))
        tokens[index] = data.draw(st.sampled_from([b"", *tokens]) | st.binary(max_size=3))
    mutated = b" ".join(tokens)[: data.draw(st.none() | st.integers(0, len(PETS[syntax])))]
    try:
        ontology = parse_ontology(syntax, mutated)
    except InputError as error:
        assert 0 < len(str(error)) < 400
    else:
        assert all(parent in ontology for concept in ontology for parent in concept.parents)


@pytest.mark.parametrize("syntax", NON_RDF_SYNTAXES)
def test_mutations_inside_a_label_change_only_that_label(syntax):
    for replacement in ("", "x", "é", "( ) , : #"):
        ontology = parse_ontology(syntax, PETS[syntax].replace("house", f"h{replacement}").encode())
        assert [parent.label for parent in ontology[f"h{replacement} cat"].parents] == ["Animal"]
