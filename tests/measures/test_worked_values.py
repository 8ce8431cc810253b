"""Worked examples, which check both the library and the naive implementation."""

from math import log, sqrt

import naive
import pytest
from strategies import load_text, parse_hierarchy

import ontosim

EDGES = "A<R B<R C<A D<A D<B E<C U<C"
GENES = {"g1": ["E"], "g2": ["C"], "g3": ["D"], "g4": ["B"]}
PAIRS = [("E", "D"), ("E", "U"), ("E", "B")]

SERVICES = """
@prefix : <http://example.org/services#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:name a owl:DatatypeProperty ; rdfs:domain :Service .
:treats a owl:ObjectProperty .
:uses a owl:ObjectProperty .
:Service a owl:Class . :Patient a owl:Class . :Drill a owl:Class . :Lens a owl:Class .
:Clinic a owl:Class ;
    rdfs:subClassOf :Service, [ a owl:Restriction ; owl:onProperty :treats ; owl:someValuesFrom :Patient ] .
:Dentist a owl:Class ;
    rdfs:subClassOf :Clinic, [ a owl:Restriction ; owl:onProperty :uses ; owl:someValuesFrom :Drill ] .
:Optician a owl:Class ;
    rdfs:subClassOf :Service, [ a owl:Restriction ; owl:onProperty :uses ; owl:allValuesFrom :Lens ] .
"""
SERVICE_PAIRS = [("Clinic", "Dentist"), ("Dentist", "Optician"), ("Clinic", "Optician"), ("Clinic", "Patient")]
SERVICE_SCORES = {
    "pseudo_concept": [0.2720, 0.0945, 0.0500, 0.3580],
    "resnik_normalized": [0.6438, 0.2876, 0.2876, 0],
    "dong": [0.4207, 0.1717, 0.1450, 0.2148],
}


def round_expected(values):
    return pytest.approx(values, abs=5e-5)


@pytest.fixture(params=["ontosim", "naive"])
def score(request):
    def score_with_library(sketch, name, a, b, **parameters):
        return ontosim.measure(name, sketch.load(), annotations=sketch.annotations, **parameters).score(a, b)

    def score_naively(sketch, name, a, b, **parameters):
        return naive.MEASURES[name](sketch.to_naive(), a, b, **parameters)

    return score_with_library if request.param == "ontosim" else score_naively


@pytest.mark.parametrize(
    ("name", "annotations", "expected"),
    [
        ("path", None, [0.25, 0.3333, 0.2]),
        ("rada", None, [0.5, 0.6667, 0.3333]),
        ("leacock_chodorow", None, [0.4055, 0.6931, 0.1823]),
        ("wu_palmer", None, [0.4, 0.6667, 0]),
        ("li", None, [0.2947, 0.5588, 0]),
        ("wang", None, [0.4186, 0.6612, 0.2761]),
        ("resnik", None, [0.3365, 0.8473, 0]),
        ("lin", None, [0.1729, 0.4354, 0]),
        ("jiang_conrath", None, [0.1729, 0.4354, 0.1781]),
        ("pirro_seco", None, [-1.4813, -0.6937, -1.6438]),
        ("resnik", GENES, [0.2877, 0.6931, 0]),
        ("lin", GENES, [0.2075, 0.4, 0]),
    ],
)
def test_taxonomic_measures(score, name, annotations, expected):
    sketch = parse_hierarchy(EDGES, annotations=annotations)
    assert [score(sketch, name, a, b) for a, b in PAIRS] == round_expected(expected)


@pytest.mark.parametrize("relations", [["is_a"], ["is_a", "part_of"]])
@pytest.mark.parametrize(("edges", "expected"), [("A<R B<R", 0.4444), ("A<part_of<R B<part_of<R", 0.375)])
def test_wang_is_independent_of_taxonomy_relations(score, edges, expected, relations):
    assert score(parse_hierarchy(edges, relations=relations), "wang", "A", "B") == round_expected(expected)


def test_jiang_conrath_with_weighted_edges(score):
    sketch = parse_hierarchy("A<R B<R C<part_of<R D<A", relations=["is_a", "part_of"])
    # R has three children and A has one, so the mean is 2. IC is ln(5/2) for A and ln 5 for the leaves.
    under_root, under_a = (0.5 + 0.5 * 2 / 3) * sqrt(2 / 1), (0.5 + 0.5 * 2 / 1) * sqrt(3 / 2)
    distance = under_a * log(2) + under_root * log(5 / 2) + under_root * log(5) * 0.1
    actual = score(sketch, "jiang_conrath", "D", "C", alpha=0.5, beta=0.5, weights={"part_of": 0.1})
    assert actual == pytest.approx(1 - distance / (2 * log(5)))
    assert score(sketch, "jiang_conrath", "D", "C", alpha=5) == 0


def test_path_passes_through_virtual_root(score):
    sketch = parse_hierarchy("A<R B<S")
    assert score(sketch, "path", "A", "B") == pytest.approx(1 / 5)
    assert score(sketch, "rada", "A", "S") == pytest.approx(1 - 3 / 4)
    assert score(sketch, "wang", "A", "B") == 0


@pytest.mark.parametrize("name", naive.MEASURES)
@pytest.mark.parametrize(("edges", "other"), [("A", "A"), ("A<B B<A", "B")])
def test_self_similarity_in_single_component_ontology(score, name, edges, other):
    depth_dependent = ("resnik", "leacock_chodorow", "schlicker", "information_coefficient", "phenodigm")
    expected = 0 if name in depth_dependent else 1
    assert score(parse_hierarchy(edges), name, "A", other) == pytest.approx(expected)


@pytest.mark.parametrize("name", SERVICE_SCORES)
def test_dong_model_scores(name):
    measure = ontosim.measure(name, load_text(SERVICES, "services.ttl"))
    assert [measure.score(a, b) for a, b in SERVICE_PAIRS] == round_expected(SERVICE_SCORES[name])


def test_naive_pseudo_concept_cosines():
    clinic = ["name", ("treats", "some"), "Patient"]
    statements = {
        "Service": ["name"],
        "Clinic": clinic,
        "Dentist": [*clinic, ("uses", "some"), "Drill"],
        "Optician": ["name", ("uses", "only"), "Lens"],
        **{top: [] for top in ("Patient", "Drill", "Lens")},
    }
    vectors = naive.build_unit_vectors({name: [name, *items] for name, items in statements.items()})
    cosines = [naive.dot(vectors[a], vectors[b]) for a, b in SERVICE_PAIRS]
    assert cosines == round_expected(SERVICE_SCORES["pseudo_concept"])
