"""What OBO, OWL and SKOS statements mean for the hierarchy and for names."""

import json

import pytest
from strategies import load_text

import ontosim
from ontosim.errors import OntosimWarning
from ontosim.formats.ontologies.loading import load_all
from ontosim.ontology.axioms import OBO, OBO_IN_OWL, OWL, RDF
from ontosim.ontology.summary import summarise

pytestmark = pytest.mark.filterwarnings("error::ontosim.OntosimWarning")

PREFIXES = """@prefix : <http://e.org/> . @prefix iso: <http://purl.org/iso25964/skos-thes#> .
@prefix ncit: <http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#> . @prefix efo: <http://www.ebi.ac.uk/efo/> .
"""
BRAIN_CELL = "intersection_of: X:cell\nintersection_of: part_of X:brain"


def load_turtle(text, **options):
    return load_text(f"{PREFIXES}{text} .", **options)


def load_terms(header="", footer="", relations=None, **terms):
    stanzas = "".join(f"[Term]\nid: X:{name}\n{lines}\n\n" for name, lines in terms.items())
    return load_text(f"format-version: 1.4\n{header}\n{stanzas}{footer}\n", relations=relations)


def list_edges(ontology):
    def shorten(concept):
        return concept.id.replace("/", ":").rpartition(":")[2]

    return sorted(f"{shorten(concept)}<{shorten(parent)}" for concept in ontology for parent in concept.parents)


def count_diagnostics(ontology):
    return {diagnostic.code: diagnostic.count for diagnostic in summarise(ontology).diagnostics}


def test_unreasoned_obo_file_is_classified():
    neuron = "is_a: X:cell\nrelationship: part_of X:brain"
    ontology = load_terms(cell="", brain="", brain_cell=BRAIN_CELL, neuron=neuron)
    assert list_edges(ontology) == ["brain_cell<cell", "neuron<brain_cell", "neuron<cell"]
    assert ontosim.measure("lin", ontology).score("X:brain_cell", "X:cell") > 0


def test_genus_that_is_already_an_ancestor_adds_no_edge():
    ontology = load_terms(cell="", brain="", inner="is_a: X:cell", brain_cell=f"is_a: X:inner\n{BRAIN_CELL}")
    assert list_edges(ontology) == ["brain_cell<inner", "inner<cell"]


def test_definition_with_a_cardinality_is_not_weakened():
    neuron = "is_a: X:cell\nrelationship: part_of X:brain"
    definition = f'{BRAIN_CELL}\nintersection_of: has_part X:brain {{cardinality="2"}}'
    ontology = load_terms(cell="", brain="", brain_cell=definition, neuron=neuron)
    assert list_edges(ontology) == ["brain_cell<cell", "neuron<cell"]


def test_genus_in_obo_graphs_and_in_owl_made_from_obo():
    nodes = [{"id": f"{OBO}X_{name}", "type": "CLASS"} for name in "abc"]
    restriction = {"propertyId": OBO + "BFO_0000050", "fillerId": OBO + "X_b"}
    definition = {"definedClassId": OBO + "X_c", "genusIds": [OBO + "X_a"], "restrictions": [restriction]}
    assert list_edges(
        load_text(json.dumps({"graphs": [{"nodes": nodes, "logicalDefinitionAxioms": [definition]}]}))
    ) == ["c<a"]
    text = f":o a owl:Ontology; <{OBO_IN_OWL}hasOBOFormatVersion> '1.2'. :c owl:equivalentClass "
    assert list_edges(load_turtle(text + "[owl:intersectionOf (:a [owl:onProperty :r; owl:someValuesFrom :b])]")) == [
        "c<a"
    ]


@pytest.mark.parametrize(
    ("qualifier", "is_edge"),
    [('cardinality="1"', True), ("minCardinality=2", True), ('minCardinality="0"', False), ("maxCardinality=1", False)],
)
def test_obo_cardinalities(qualifier, is_edge):
    ontology = load_terms(relations="is_a,part_of", hand="", thumb=f"relationship: part_of X:hand {{{qualifier}}}")
    assert list_edges(ontology) == ["thumb<hand"] * is_edge


@pytest.mark.parametrize(
    ("restriction", "edges"),
    [
        ("owl:qualifiedCardinality 1; owl:onClass :Hand", ["Thumb<Hand"]),
        ("owl:minQualifiedCardinality 3; owl:onClass :Hand", ["Thumb<Hand"]),
        ("owl:someValuesFrom [owl:intersectionOf (:Hand [owl:complementOf :Foot])]", ["Thumb<Hand"]),
        ("owl:qualifiedCardinality 0; owl:onClass :Hand", []),
        ("owl:maxQualifiedCardinality 1; owl:onClass :Hand", []),
        ("owl:allValuesFrom :Hand", []),
    ],
)
@pytest.mark.parametrize("predicate", ["rdfs:subClassOf", "owl:equivalentClass"])
def test_owl_restrictions_that_entail_an_edge(predicate, restriction, edges):
    text = f":Thumb {predicate} [owl:onProperty :partOf; {restriction}]"
    assert list_edges(load_turtle(text, relations="is_a,part_of")) == edges


@pytest.mark.parametrize("declaration", ["[Typedef]\nid: part_of\n", ""])
def test_sub_properties_give_edges(declaration):
    footer = f"{declaration}[Typedef]\nid: regional\nis_a: part_of\n[Typedef]\nid: distal\nis_a: regional\n"
    terms = {"hand": "", "thumb": "relationship: distal X:hand", "nail": "relationship: part_of X:hand"}
    assert list_edges(load_terms("", footer, "part_of", **terms)) == ["nail<hand", "thumb<hand"]
    assert list_edges(load_terms("", footer, "regional", **terms)) == ["thumb<hand"]


def test_weighted_sub_property_keeps_its_own_weight():
    footer = "[Typedef]\nid: r\n[Typedef]\nid: s\nis_a: r\n[Typedef]\nid: t\nis_a: r\n"
    ontology = load_terms("", footer, a="relationship: s X:b\nrelationship: t X:c", b="", c="")
    edges = ontology.weighted_edges({"r": 1.0, "s": 5.0}, ontology.taxonomy.component_index)
    assert edges.get_row_entries(0) == {1: 5.0, 2: 1.0}


def test_obo_ids():
    header = f"ontology: http://e.org/o.owl\nidspace: X http://e.org/x#\nidspace: owl {OWL}\ntreat-xrefs-as-is_a: Y"
    ontology = load_terms(header, "[Term]\nid: foo", a="is_a: owl:Thing", b="is_a: http://e.org/x#a")
    assert ([concept.id for concept in ontology], list_edges(ontology)) == (["X:a", "X:b", "foo"], ["b<a"])
    assert ontology["foo"].iri == "http://e.org/o.owl#foo"
    assert count_diagnostics(ontology) == {"skipped_axioms": 1}


@pytest.mark.parametrize(
    "text",
    [
        ":b iso:broaderGeneric :a. :c iso:broaderPartitive :b",
        ":a iso:narrowerInstantial :b. :b skos:narrowerTransitive :c",
        ":b skos:broaderTransitive :a. :c skos:broaderTransitive :a, :b",
        ":b skos:broader :a. :c skos:broader :b; skos:broaderTransitive :a, :b, :c",
        ":p rdfs:subPropertyOf :q. :q rdfs:subPropertyOf skos:broader. :b :p :a. :c :q :b",
        ":p owl:inverseOf skos:broader. :a :p :b. :b :p :c",
        ":p owl:equivalentProperty skos:broader. :b :p :a. :c :p :b",
        "skos:broadMatch rdfs:subPropertyOf skos:broader. :b skos:broader :a. :c skos:broader :b; skos:broadMatch :z",
    ],
)
def test_skos_hierarchy_properties(text):
    assert list_edges(load_turtle(f":a a skos:Concept. :b a skos:Concept. :c a skos:Concept. {text}")) == ["b<a", "c<b"]


def test_transitive_statements_on_a_cycle_keep_their_ancestor():
    ontology = load_turtle(":a skos:broaderTransitive :b, :c. :b skos:broaderTransitive :a, :c")
    assert len(ontology["a"].ancestors) == len(ontology["b"].ancestors) == 3


def test_instances_of_concept_subclasses_are_concepts():
    ontology = load_turtle(":Topic rdfs:subClassOf skos:Concept. :fish a :Topic. :cod a :Topic; skos:broader :fish")
    assert [concept.label for concept in ontology] == ["cod", "fish"]


def test_class_hierarchy_under_skos_concept_stays():
    ontology = load_turtle(":Animal rdfs:subClassOf skos:Concept. :Dog rdfs:subClassOf :Animal. :rex a :Dog")
    assert [concept.label for concept in ontology] == ["Animal", "Dog"]


def test_unknown_hierarchy_property_is_reported_and_can_be_requested():
    text = ":a a skos:Concept. :b a skos:Concept; :kindOf :a"
    with pytest.warns(OntosimWarning, match="no hierarchy.*kindOf"):
        assert count_diagnostics(load_turtle(text)) == {"unused_statements": 1}
    assert list_edges(load_turtle(text, relations="kindOf")) == ["b<a"]


@pytest.mark.parametrize(
    ("predicate", "declaration"),
    [
        ("ncit:P90", ""),
        ("efo:alternative_term", ""),
        (":hasSynonym", ""),
        (":p", ":p rdfs:label 'FULL_SYN'."),
        (":p", ":p rdfs:subPropertyOf :q. :q rdfs:subPropertyOf skos:altLabel."),
        (":p", ":p a owl:DatatypeProperty; rdfs:subPropertyOf rdfs:label."),
    ],
)
def test_synonyms_under_other_properties(predicate, declaration):
    ontology = load_turtle(f"{declaration} :C1 a owl:Class; rdfs:label 'Urticaria'; {predicate} 'Hives'; :note 'x'")
    assert (ontology["Hives"].label, ontology["Hives"].synonyms) == ("Urticaria", ("Hives",))


def test_labels_and_definitions_under_other_properties():
    concept = load_turtle(":C1 a owl:Class; ncit:P108 'Urticaria'; ncit:P97 'Itchy.'; rdfs:comment 'A note.'")["C1"]
    assert (concept.label, concept.definition) == ("Urticaria", "Itchy.")


def test_obo_property_values():
    lines = 'property_value: NCIT:P90 "Hives" xsd:string\nproperty_value: IAO:0000233 "issue" xsd:string\n'
    assert load_terms(a=lines + 'property_value: p "Rash" xsd:string', footer="[Typedef]\nid: p\nname: synonym")[
        "X:a"
    ].synonyms == ("Hives", "Rash")


def test_another_file_can_declare_a_property(tmp_path):
    (tmp_path / "a.ttl").write_text(f"{PREFIXES} :a a :Topic; :p 'first'. :b a :Topic; :q :a.")
    declarations = ":p rdfs:subPropertyOf skos:altLabel. :q rdfs:subPropertyOf skos:broader."
    (tmp_path / "b.ttl").write_text(f"{PREFIXES}{declarations} :Topic rdfs:subClassOf skos:Concept.")
    ontology = ontosim.load([tmp_path / "a.ttl", tmp_path / "b.ttl"])
    assert (len(ontology), list_edges(ontology), ontology["first"].label) == (2, ["b<a"], "a")


@pytest.mark.parametrize(
    ("iri", "names"),
    [
        ("http://www.orpha.net/ORDO/Orphanet_558", ["Orphanet:558", "ORPHA:558", "ORDO:558"]),
        ("http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#C3262", ["NCIT:C3262", "NCI:C3262"]),
        ("http://www.ebi.ac.uk/efo/EFO_0000311", ["EFO:0000311", "efo:EFO_0000311"]),
        ("http://id.nlm.nih.gov/mesh/D003920", ["MESH:D003920", "MSH:D003920"]),
        ("http://purl.org/sig/ont/fma/fma7088", ["FMA:7088"]),
        ("http://purl.bioontology.org/ontology/ICD10CM/E11.9", ["ICD10CM:E11.9"]),
    ],
)
def test_customary_curies(iri, names):
    ontology = load_turtle(f"<{iri}> a owl:Class; skos:notation 'N-7'")
    assert {ontology[name].id for name in (*names, "N-7")} == {iri}
    assert "OMIM:" + names[0].partition(":")[2] not in ontology


def test_xml_namespaces_are_prefixes():
    root = f'<rdf:RDF xmlns:rdf="{RDF}" xmlns:owl="{OWL}" xmlns:zoo="http://e.org/">'
    assert load_text(root + '<owl:Class rdf:about="http://e.org/Cat"/></rdf:RDF>')["zoo:Cat"].label == "Cat"


def test_file_with_only_properties_loads():
    ontology = load_turtle(":r a owl:ObjectProperty; rdfs:subPropertyOf :s")
    assert (len(ontology), summarise(ontology).object_properties) == (0, 2)
    with pytest.raises(ontosim.OntosimError, match="no concepts"):
        ontosim.measure("lin", ontology)


def test_truncated_release_warns_on_every_load(tmp_path):
    (tmp_path / "a.obo").write_text("[Term]\nid: X:1\nis_a: X:9\nis_a: Y:1\n")
    for _ in range(2):
        with pytest.warns(OntosimWarning, match=r"truncated.* 1 of its parents \(X:9\)"):
            ontosim.load(tmp_path / "a.obo")
    assert list_edges(load_terms(a="is_a: Y:foreign")) == ["a<foreign"]


def test_load_all_keeps_the_order_of_results_and_warnings(tmp_path):
    for name in "AB":
        (tmp_path / name).write_text(f"[Term]\nid: {name}:1\nis_a: {name}:2\n")
    with pytest.warns(OntosimWarning) as warnings:
        ontologies = load_all([tmp_path / "A", tmp_path / "B"], cache=False)
    assert [ontology.source for ontology in ontologies] == ["A", "B"]
    assert [("(A:2)" in str(warning.message)) for warning in warnings] == [True, False]
