"""The service measures against the paper's example, computed values and exhaustive walks."""

import random
from itertools import combinations, product

import naive_service
import numpy as np
import pytest
from strategies import load_text

import ontosim
from ontosim.errors import OptionError
from ontosim.measures.service_concept.routes import MODES, Edge, Route, find_strongest_routes

REVERSE = {"g": "s", "s": "g", "p": "p", "n": "n"}
PREDICATES = {"g": "rdfs:subClassOf", "p": "skos:related", "n": "owl:disjointWith"}
PREFIXES = """@prefix : <http://example.org/zip#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""


def make_network(edges, extra=""):
    """Build an ontology from an edge list such as "A g B, B p C, D"."""
    parts = [edge.split() for edge in edges.split(",")]
    classes = "".join(f":{part[end]} a owl:Class .\n" for part in parts for end in (0, -1))
    links = "".join(f":{part[0]} {PREDICATES[part[1]]} :{part[2]} .\n" for part in parts if part[1:])
    return load_text(PREFIXES + classes + links + extra, "zip.ttl")


def format_domains(**properties):
    return "".join(
        f":{name} a owl:DatatypeProperty ; rdfs:domain [ a owl:Class ; owl:unionOf ({classes}) ] .\n"
        for name, classes in properties.items()
    )


ZIP = "State g Place, Place p Code, Zip g Code"


@pytest.mark.parametrize("mode", MODES)
def test_paper_example(mode):
    measure = ontosim.measure("fuzzy_network", make_network(ZIP), mode=mode)
    assert measure.score("State", "Zip") == measure.score("Zip", "State") == 0.729
    explanation = measure.explain("State", "Zip")
    assert explanation.reason == "positive association: State -g 0.9-> Place -p 0.9-> Code -s 0.9-> Zip"
    assert explanation.details == {"Strength along the route": "g 0.9, p 0.81, p 0.729"}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("g.9 p.9 s.9", ("p", 0.729)),
        ("g.9 g.8", ("g", 0.8)),
        ("g.9 g.9 g.9 g.9", ("g", 0.9)),
        ("g.9 s.9", ("p", 0.8)),
        ("g.9 g.9 s.9", ("p", 0.8)),
        ("g.9 s.9 s.9", ("p", 0.72)),
        ("g.4 s.5", ("p", 0)),
        ("g.9 n.8", ("n", 0.72)),
        ("n.9 n.9", None),
        ("g.9 s.8 p.5", ("p", 0.35)),
        ("p.5 g.8 s.9", ("p", 0.36)),
    ],
)
def test_route_composition_is_left_fold(path, expected):
    route = Route()
    for step in path.split():
        route = route.append_edge(Edge(step[0], float(step[1:]), 0), MODES["tables"])
    assert (route and (route.kind, round(route.strength, 12))) == expected


@pytest.mark.parametrize(
    ("a", "b", "tables", "products"),
    [("A", "B", 0.9, 0.9), ("A", "R", 0.9, 0.81), ("B", "C", 0.8, 0.81), ("C", "A", 0.8, 0.729), ("A", "X", 0, 0)],
)
def test_score_is_max_over_directions_and_excludes_owl_thing(a, b, tables, products):
    ontology = make_network("A g B, B g R, C g R, X", ":X rdfs:subClassOf owl:Thing . :R rdfs:subClassOf owl:Thing .")
    scores = [ontosim.measure("fuzzy_network", ontology, mode=mode).score(a, b) for mode in MODES]
    assert scores == [tables, products]


def test_class_definitions_add_edges():
    extra = """:A owl:equivalentClass [ owl:intersectionOf (:B :C) ] . :D owl:equivalentClass :A .
    :U owl:equivalentClass [ owl:unionOf (:V :W) ] ."""
    measure = ontosim.measure("fuzzy_network", make_network("A, B, C, D, U, V, W", extra))
    assert measure.pairs(list("AAVV"), list("BDUW")).tolist() == [0.9, 1, 0.9, 0.8]


def test_negative_route_is_reported_without_changing_score():
    edges = "Cat g Pet, Dog g Pet, Pup g Dog, Cat n Dog, Stone n Pet"
    measure = ontosim.measure("fuzzy_network", make_network(edges))
    siblings, disjoint = measure.explain("Cat", "Dog"), measure.explain("Pup", "Stone")
    assert (siblings.score, siblings.details["Negative route"]) == (0.8, "Cat -n 1-> Dog")
    assert disjoint.score == 0
    assert disjoint.reason.endswith("but a negative association of 0.9")
    assert "negative" not in measure.explain("Pup", "Pet").reason


def test_blocks_accept_unaligned_row_slices(monkeypatch):
    monkeypatch.setattr("ontosim.measures.service_concept.strengths._SOURCE_BATCH_SIZE", 3)
    scorer = ontosim.measure("fuzzy_network", make_network(f"{ZIP}, City g Place, Town g City")).scorer
    concepts = np.arange(6)
    score = scorer.make_block_scorer(concepts, concepts)
    expected = scorer.score_pairs(concepts.repeat(6), np.tile(concepts, 6)).reshape(6, 6)
    for rows in (slice(0, 2), slice(2, 5), slice(5, 6), slice(0, 6)):
        assert np.array_equal(score(rows), expected[rows])


def test_associations_can_be_excluded():
    assert ontosim.measure("fuzzy_network", make_network(ZIP), exclude="skos:related").score("State", "Zip") == 0


@pytest.mark.parametrize(("seed", "mode"), list(product(range(15), MODES)))
def test_route_search_equals_exhaustive_walks(seed, mode):
    rng = random.Random(seed)
    edges = []
    for a, b in rng.sample(list(combinations(range(6), 2)), 7):
        kind, strength = rng.choice("ggsspn"), rng.choice([0.5, 0.7, 0.9, 1])
        edges += [(a, kind, strength, b), (b, REVERSE[kind], strength, a)]

    def get_edges(node):
        return [Edge(*edge[1:]) for edge in edges if edge[0] == node]

    for a, b in product(range(6), repeat=2):
        strengths = {route.kind: route.strength for route in find_strongest_routes(get_edges, a, b, MODES[mode])}
        for kind in "gspn":
            assert strengths.get(kind, 0) == pytest.approx(naive_service.find_max_strength(edges, a, b, mode, [kind]))


@pytest.mark.parametrize(("seed", "mode"), list(product(range(12), MODES)))
def test_scores_and_explanations_equal_exhaustive_walks(seed, mode, monkeypatch):
    monkeypatch.setattr("ontosim.measures.service_concept.strengths._SOURCE_BATCH_SIZE", 9)
    rng, names = random.Random(seed), [f"{letter}x" for letter in "BCDEFGHJKLMN"]
    strengths = {"g": rng.choice([0.4, 0.7, 0.9, 1]), "p": rng.choice([0.5, 0.9, 1]), "n": 1}
    asserted = [(a, rng.choice("ggggpn"), b) for a, b in rng.sample(list(combinations(names, 2)), 15)]
    edges = [(a, kind, strengths[kind], b) for a, kind, b in asserted]
    edges += [(b, REVERSE[kind], strength, a) for a, kind, strength, b in edges]
    ontology = make_network(",".join([*names, *map(" ".join, asserted)]))
    measure = ontosim.measure("fuzzy_network", ontology, mode=mode, strength=strengths["g"], related=strengths["p"])

    def compute_expected(**options):
        one_way = np.array(
            [[naive_service.find_max_strength(edges, a, b, mode, **options) for b in names] for a in names]
        )
        return np.maximum(one_way, one_way.T)

    positive, negative = compute_expected(), compute_expected(kinds=["n"])
    assert measure.matrix(names).values == pytest.approx(positive)
    assert measure.matrix(names, names[:2]).values == pytest.approx(positive[:, :2])
    assert measure.matrix(names[2:], names[:6]).values == pytest.approx(positive[2:, :6])
    assert measure.pairs(names, names[::-1]) == pytest.approx(positive[:, ::-1].diagonal())
    for b in range(1, len(names)):
        details = measure.explain(names[0], names[b]).details
        reported = details.get("Strength along the route", "0").split()[-1]
        assert float(reported) == pytest.approx(positive[0, b], abs=1e-4)
        assert ("Negative route" in details) == (negative[0, b] > positive[0, b] + 1e-9)


@pytest.mark.parametrize(
    ("gamma", "delta", "expected"),
    [(0.5, 0.5, 0.5714), (1, 1, 0.4), (1, 0, 0.5), (0, 1, 0.6667), (0.8, 0.2, 0.5263), (0.2, 0.8, 0.625)],
)
def test_shared_information_is_tversky_ratio(gamma, delta, expected):
    ontology = make_network("Postal, Zip", format_domains(city=":Postal :Zip", state=":Postal :Zip", country=":Postal"))
    measure = ontosim.measure("shared_information", ontology, gamma=gamma, delta=delta)
    assert measure.score("Postal", "Zip") == pytest.approx(expected, abs=5e-5)


def test_each_kind_of_feature():
    extra = """:Place rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :area ; owl:minCardinality 1 ] .
    :mayor a owl:ObjectProperty ; rdfs:domain :City . :Paris a :City . :Rome a :Capital ."""
    ontology = make_network("City g Place, Capital g City, Seat g Capital, Place p Code", extra)
    explanation = ontosim.measure("shared_information", ontology).explain("City", "Place")
    assert explanation.details == {
        "Shared features": "City; Place; property area",
        "Features of City alone": "Capital; instance Paris; property mayor",
        "Features of Place alone": "none",
    }
    assert explanation.score == pytest.approx(2 / 3)


@pytest.mark.parametrize(("a", "b", "expected"), [("ZipCode", "Code_Zip", 0.7668), ("Get", "Zip", 0.6502)])
def test_weighted_mean_omits_undefined_component(a, b, expected):
    # S is 0.729. There are 4 features in common, of 7 and 7, so I is 4/7.
    shared = dict.fromkeys(["city", "state", "street", "country"], f":{a} :{b}")
    ontology = make_network(f"{a} g Place, Place p Sign, {b} g Sign", format_domains(**shared, x=f":{a}", y=f":{b}"))
    explanation = ontosim.measure("service_concept", ontology).explain(a, b)
    assert explanation.score == pytest.approx(expected, abs=5e-5)
    assert explanation.details["Names"].startswith("does not apply") == (a == "Get")


def test_score_is_zero_without_defined_components():
    measure = ontosim.measure("service_concept", make_network("Get g Zip"), network=0, information=0)
    assert measure.explain("Get", "Zip")[1:3] == (0, "no part applies")
    assert measure.score("Get", "Get") == 1


def test_bags_default_to_concept_names():
    ontology = make_network("ZipCode, ZipCodeArea, Zip, Code, ZipcodeList", ':Zip rdfs:label "a postal number" .')
    measure = ontosim.measure("compound_names", ontology)
    assert measure.explain("Zip", "Code")[1:3] == (0.75, "in one cluster: zip ~ code 0.75")
    assert measure.score("ZipCode", "ZipcodeList") == 0.8
    assert measure.with_parameters(confidence=0.8).score("Zip", "Code") == 0


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("fuzzy_network", {"mode": "min"}, "tables, product"),
        ("fuzzy_network", {"strength": 2}, "strength must be in"),
        ("shared_information", {"exclude": "nothing"}, "no relation"),
        ("compound_names", {"pool": "min"}, "mean, max"),
        ("compound_names", {"keep": "all"}, "kernel, ring"),
        ("service_concept", {"network": 0, "information": 0, "names": 0}, "Raise at least one"),
    ],
)
def test_invalid_parameters_raise(name, parameters, message):
    with pytest.raises(OptionError, match=message):
        ontosim.measure(name, make_network(ZIP), **parameters)


@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
def test_merged_service_ontologies(shared_data):
    ontology = ontosim.load(sorted((shared_data / "services/ontology").glob("*.owl")))
    measure = ontosim.measure("service_concept", ontology)
    values = measure.matrix(ontology.names[: len(ontology) : 50]).values
    assert np.array_equal(values, values.T)
    assert 0 <= values.min() < values.max() == 1
    novel, book, car = (
        next(concept for concept in ontology if concept.id.endswith(name))
        for name in ("books.owl#Novel", "books.owl#Book", "my_ontology.owl#Car")
    )
    assert measure.score(novel, book) > 0.5 > measure.score(novel, car)
