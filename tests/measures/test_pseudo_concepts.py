import math
import subprocess
import sys

import numpy as np
import pyoxigraph
import pytest

import ontosim
from ontosim.errors import OptionError, TooLargeError
from ontosim.formats.ontologies.loading import load
from ontosim.measures.pseudo_concepts import PseudoConcepts, derived

PREFIXES = """
@prefix : <http://example.org/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix schema: <https://schema.org/> .
"""
DECLARATIONS = """
:A a owl:Class . :B a owl:Class . :C a owl:Class . :D a owl:Class .
:d a owl:DatatypeProperty . :o a owl:ObjectProperty . :p a owl:ObjectProperty .
"""
A_TO_B = ":o rdfs:domain :A ; rdfs:range :B ."
SOME, NOT_SOME, ONE = "[o, someValuesFrom]", "[o, not someValuesFrom]", "[o, cardinality 1]"
ONLY = "[o, allValuesFrom]"


def format_restriction(relation, restriction):
    return f"[ a owl:Restriction ; owl:onProperty :{relation} ; owl:{restriction} ]"


def format_some(relation, filler):
    return format_restriction(relation, f"someValuesFrom {filler}")


def format_boolean(operator, *members):
    operands = members[0] if operator == "complementOf" else f"( {' '.join(members)} )"
    return f"[ a owl:Class ; owl:{operator} {operands} ]"


def format_subclass(concept, *conditions):
    return f":{concept} rdfs:subClassOf {', '.join(conditions)} ."


SERVICES = f"""
:Service a owl:Class . :Patient a owl:Class . :Drill a owl:Class . :Lens a owl:Class .
:name a owl:DatatypeProperty ; rdfs:domain :Service .
:treats a owl:ObjectProperty . :uses a owl:ObjectProperty .
{format_subclass("Clinic", ":Service", format_some("treats", ":Patient"))}
{format_subclass("Dentist", ":Clinic", format_some("uses", ":Drill"))}
{format_subclass("Optician", ":Service", format_restriction("uses", "allValuesFrom :Lens"))}
"""

# Each case lists the expected components after the concept's own name.
THEOREMS = {
    "1": ("", {"A": []}),
    "2.1": (":d rdfs:domain :A .", {"A": ["d"], "B": []}),
    "2.2": (":d rdfs:domain :A ." + format_subclass("B", ":A"), {"B": ["d"]}),
    "3.1": (A_TO_B, {"A": ["o", "B"], "B": []}),
    "3.2": (A_TO_B + format_subclass("C", ":A"), {"C": ["o", "B"]}),
    "4.1": (
        ":d rdfs:domain :A ."
        + format_subclass("A", format_restriction("d", "minCardinality 5"), format_restriction("d", 'hasValue "x"')),
        {"A": ["[d, hasValue minCardinality 5]"]},
    ),
    "4.2": (
        A_TO_B + format_subclass("A", format_some("o", ":B"), format_restriction("o", "cardinality 1")),
        {"A": [ONE, "B", SOME, "B"]},
    ),
    "5.1": (":d a owl:FunctionalProperty ; rdfs:domain :A .", {"A": ["[d, cardinality 1]"]}),
    "5.2": (A_TO_B + ":o a owl:FunctionalProperty .", {"A": [ONE, "B"]}),
    "5.3": (
        ":o a owl:TransitiveProperty ."
        + format_subclass("A", format_some("o", ":B"))
        + format_subclass("B", format_some("o", ":C")),
        {"A": [SOME, "B", SOME, "C"], "B": [SOME, "C"]},
    ),
    "5.4": (A_TO_B + ":o a owl:SymmetricProperty .", {"A": ["o", "B"], "B": ["o", "A"]}),
    "5.5": (
        A_TO_B + ":o a owl:InverseFunctionalProperty ; owl:inverseOf :p .",
        {"A": ["o", "B"], "B": ["[p, cardinality 1]", "A"]},
    ),
    "6.1": (
        f":o rdfs:domain :A ; rdfs:range {format_boolean('intersectionOf', ':B', ':C')} .",
        {"A": ["o", "B", "intersectionOf", "C"]},
    ),
    "6.2": (f":o rdfs:domain :A ; rdfs:range {format_boolean('complementOf', ':B')} .", {"A": ["o", "complementOf B"]}),
}
EXTENSIONS = {
    "union domain": (f":d rdfs:domain {format_boolean('unionOf', ':A', ':B')} .", {"A": ["d"], "B": ["d"], "C": []}),
    "schema.org": (
        ":o schema:domainIncludes :A, :D ; schema:rangeIncludes :B, :C .",
        {"A": ["o", "B", "unionOf", "C"], "D": ["o", "B", "unionOf", "C"]},
    ),
    "domain from the inverse": (A_TO_B + ":p owl:inverseOf :o .", {"B": ["p", "A"]}),
    "obsolete property": (A_TO_B + ":o owl:deprecated true .", {"A": []}),
    "two routes": (A_TO_B + format_subclass("C", ":A") + format_subclass("D", ":A", ":C"), {"D": ["o", "B"]}),
    "equivalents": (A_TO_B + ":C owl:equivalentClass :A .", {"A": ["C", "o", "B"], "C": ["A", "o", "B"]}),
    "definition": (
        f":A owl:equivalentClass {format_boolean('intersectionOf', ':C', format_some('o', ':B'))} .",
        {"A": [SOME, "B"]},
    ),
    "union of classes": (f":A owl:equivalentClass {format_boolean('unionOf', ':B', ':C')} .", {"A": [], "B": []}),
    "union of restrictions": (
        format_subclass("A", format_boolean("unionOf", format_some("o", ":B"), format_some("o", ":C"))),
        {"A": [SOME, "B", "unionOf", SOME, "C"]},
    ),
    "nested": (
        format_subclass("A", format_some("o", format_boolean("intersectionOf", ":B", format_some("p", ":C")))),
        {"A": [SOME, "B", "intersectionOf", "[p, someValuesFrom]", "C"]},
    ),
    "individual": (format_subclass("A", format_restriction("o", "hasValue :italy")), {"A": ["[o, hasValue]", "italy"]}),
    "enumeration": (
        format_subclass("A", format_some("o", format_boolean("oneOf", ":x", ":y"))),
        {"A": [SOME, "x", "unionOf", "y"]},
    ),
    "anything": (
        ":o rdfs:range :B ."
        + format_subclass("A", format_some("o", "owl:Thing"))
        + format_subclass("C", format_some("p", "owl:Thing")),
        {"A": [SOME, "B"], "C": ["[p, someValuesFrom]"]},
    ),
    "range with its own property": (
        f":o rdfs:domain :A ; rdfs:range {format_restriction('o', 'minCardinality 1')} .",
        {"A": ["o", "[o, minCardinality 1]"]},
    ),
    "unnamed inverse": (
        format_subclass("A", "[ a owl:Restriction ; owl:onProperty [ owl:inverseOf :o ] ; owl:someValuesFrom :B ]"),
        {"A": ["[inverseOf o, someValuesFrom]", "B"]},
    ),
    "inherited datatype restriction": (
        format_subclass("A", format_restriction("d", "minCardinality 5"))
        + format_subclass("B", ":A", format_restriction("d", "hasValue 3")),
        {"A": ["[d, minCardinality 5]"], "B": ["[d, hasValue minCardinality 5]"]},
    ),
    "functional and restricted": (
        A_TO_B + ":o a owl:FunctionalProperty ." + format_subclass("A", format_some("o", ":C")),
        {"A": [ONE, "C", SOME, "C"]},
    ),
    "bare chain": (
        A_TO_B + ":o a owl:TransitiveProperty ." + format_subclass("B", format_some("o", ":C")),
        {"A": ["o", "B", "o", "C"]},
    ),
    "no chain through only": (
        ":o a owl:TransitiveProperty ."
        + format_subclass("A", format_some("o", ":B"))
        + format_subclass("B", format_restriction("o", "allValuesFrom :C")),
        {"A": [SOME, "B"]},
    ),
    "own statements are mirrored": (
        A_TO_B + ":o a owl:SymmetricProperty ." + format_subclass("C", ":A") + format_subclass("D", ":B"),
        {"B": ["o", "A"], "D": ["o", "A"]},
    ),
    "skos": (":A skos:related :B .", {"A": ["related", "B"], "B": ["related", "A"]}),
    "negation": (
        ":o a owl:SymmetricProperty ." + format_subclass("A", format_boolean("complementOf", format_some("o", ":B"))),
        {"A": [ONLY, "complementOf B"], "B": []},
    ),
    "cardinality 0": (
        A_TO_B + format_subclass("A", format_restriction("o", "maxCardinality 0")),
        {"A": [ONLY, "complementOf B"]},
    ),
    "only nothing": (format_subclass("A", format_restriction("o", "allValuesFrom owl:Nothing")), {"A": [NOT_SOME]}),
    "double negation": (
        A_TO_B + format_subclass("A", format_boolean("complementOf", format_restriction("o", "cardinality 0"))),
        {"A": [SOME, "B"]},
    ),
    "De Morgan": (
        format_subclass("A", format_some("o", format_boolean("complementOf", format_boolean("unionOf", ":B", ":C")))),
        {"A": [SOME, "complementOf B", "intersectionOf", "complementOf C"]},
    ),
    "complement of a class": (format_subclass("A", format_boolean("complementOf", ":B")), {"A": ["complementOf B"]}),
}


@pytest.fixture
def load_turtle(tmp_path):
    def load_turtle(text, prefixes=PREFIXES):
        path = tmp_path / "ontology"
        path.write_text(prefixes + text, encoding="utf-8")
        return load(path, cache=False)

    return load_turtle


def compute_cosine(pseudo, a, b):
    one, other = pseudo.vectors.get_row_entries(a), pseudo.vectors.get_row_entries(b)
    return sum(value * other.get(dimension, 0) for dimension, value in one.items())


@pytest.mark.parametrize("case", THEOREMS | EXTENSIONS)
def test_components(load_turtle, case):
    text, expected = (THEOREMS | EXTENSIONS)[case]
    ontology = load_turtle(DECLARATIONS + text)
    pseudo = PseudoConcepts(ontology)
    for name, components in expected.items():
        assert pseudo.components(ontology.index(name)) == [name, *components]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Clinic", "Dentist", 0.2720),
        ("Dentist", "Optician", 0.0945),
        ("Clinic", "Optician", 0.0500),
        ("Clinic", "Patient", 0.3580),
    ],
)
def test_worked_cosines(load_turtle, a, b, expected):
    ontology = load_turtle(SERVICES)
    assert compute_cosine(PseudoConcepts(ontology), *ontology.indices([a, b])) == pytest.approx(expected, abs=5e-5)


def test_a_restriction_counts_only_under_the_same_property(load_turtle):
    ontology = load_turtle(
        DECLARATIONS + format_subclass("A", format_some("o", ":B")) + format_subclass("C", format_some("p", ":D"))
    )
    assert compute_cosine(PseudoConcepts(ontology), *ontology.indices(["A", "C"])) == 0


def test_single_concept_has_empty_vector(load_turtle):
    pseudo = PseudoConcepts(load_turtle(":A a owl:Class ."))
    assert (pseudo.vectors.row_lengths.tolist(), pseudo.n_dimensions, pseudo.components(0)) == ([0], 0, ["A"])


def test_compare_sorts_by_descending_weight(load_turtle):
    ontology = load_turtle(SERVICES)
    pseudo = PseudoConcepts(ontology)
    assert pseudo.compare(*ontology.indices(["Clinic", "Dentist"])) == (
        ["[treats, someValuesFrom]", "Patient", "name"],
        ["Clinic"],
        ["Dentist", "Drill", "[uses, someValuesFrom]"],
    )
    assert pseudo.compare(*ontology.indices(["Dentist", "Optician"]))[0] == ["uses", "name"]


def test_related_is_inherited_and_omits_negations(load_turtle):
    ontology = load_turtle(
        DECLARATIONS
        + format_subclass(
            "A",
            format_some("o", ":B"),
            format_boolean("complementOf", format_some("p", ":C")),
            format_restriction("p", "hasValue :x"),
        )
        + format_subclass("D", ":A")
    )
    related = PseudoConcepts(ontology).related
    assert [related.get_row(index).tolist() for index in range(4)] == [[1], [], [], [1]]


def test_negated_filler_is_not_shared(shared_data):
    ontology = load(shared_data / "owl" / "pizza.owl")
    pseudo = PseudoConcepts(ontology)
    vegetarian, meaty, meat = ontology.indices(["VegetarianPizza", "MeatyPizza", "MeatTopping"])
    shared, only_vegetarian, only_meaty = pseudo.compare(vegetarian, meaty)
    assert not [component for component in shared if "Meat" in component]
    assert "complementOf Meat Topping" in only_vegetarian
    assert "Meat Topping" in only_meaty
    assert meat in pseudo.related.get_row(meaty)
    assert meat not in pseudo.related.get_row(vegetarian)


def test_result_is_independent_of_serialization(shared_data):
    one, other = (PseudoConcepts(load(shared_data / "owl" / name)) for name in ("pizza.owl", "pizza.ttl"))
    assert all(map(np.array_equal, one.vectors, other.vectors, strict=True))
    assert one.table()["component"] == other.table()["component"]


def test_exclusion(load_turtle):
    ontology = load_turtle(SERVICES)
    dentist = ontology.index("Dentist")
    assert "Drill" in PseudoConcepts(ontology).components(dentist)
    pseudo = PseudoConcepts(ontology, ["uses", "http://example.org/name"])
    assert pseudo.components(dentist) == ["Dentist", "[treats, someValuesFrom]", "Patient"]
    assert pseudo.components(ontology.index("Optician")) == ["Optician"]


def test_cache_key_includes_exclusions(tmp_path):
    path = tmp_path / "cached.ttl"
    path.write_text(PREFIXES + DECLARATIONS + A_TO_B)
    for _ in range(2):
        assert PseudoConcepts(load(path)).components(0) == ["A", "o", "B"]
        assert PseudoConcepts(load(path), ["o"]).components(0) == ["A"]


def test_an_excluded_relation_is_not_derived_either(load_turtle):
    ontology = load_turtle(DECLARATIONS + THEOREMS["5.5"][0])
    assert PseudoConcepts(ontology, ["p"]).components(ontology.index("B")) == ["B"]


@pytest.mark.parametrize("name", ["cures", "is_a"])
def test_an_unknown_exclusion_lists_the_relations(load_turtle, name):
    with pytest.raises(OptionError, match=f"no relation '{name}'.*name, treats, uses"):
        PseudoConcepts(load_turtle(SERVICES), [name])


def test_oversized_transitive_closure_raises(load_turtle, monkeypatch):
    monkeypatch.setattr(derived, "MAX_TRANSITIVE_STATEMENTS", 2)
    with pytest.raises(TooLargeError, match=r"relation 'o'.*Exclude"):
        PseudoConcepts(load_turtle(DECLARATIONS + THEOREMS["5.3"][0]))


def test_table(load_turtle):
    rows = [row[1:] for row in PseudoConcepts(load_turtle(SERVICES)).table().rows() if row[1] == "Optician"]
    uses_only = (math.log(7 / 2) + math.log(7)) / 2
    assert sorted(rows) == [
        ("Optician", "Lens", "concept", 1, pytest.approx(math.log(7 / 2))),
        ("Optician", "Optician", "concept", 1, pytest.approx(math.log(7))),
        ("Optician", "[uses, allValuesFrom]", "restricted_property", 1, pytest.approx(uses_only)),
        ("Optician", "name", "property", 1, pytest.approx(math.log(7 / 4))),
    ]


def parse_components(turtle):
    triples = pyoxigraph.parse(turtle, pyoxigraph.RdfFormat.TURTLE)
    return {(t.subject.value, t.object.value) for t in triples if t.predicate.value.endswith(":component")}


def test_turtle_has_the_hierarchy_and_the_components(load_turtle):
    ontology = load_turtle(SERVICES)
    turtle = PseudoConcepts(ontology).turtle()
    clinic = {text for iri, text in parse_components(turtle) if iri == "http://example.org/Clinic"}
    assert clinic == {"Clinic", "name", "[treats, someValuesFrom]", "Patient"}
    exported = load_turtle(turtle.decode(), prefixes="")
    assert [(c.id, c.label, c.parents) for c in exported] == [(c.id, c.label, c.parents) for c in ontology]


def test_turtle_escapes_ids_and_labels(load_turtle):
    label = 'é """ . <a> <b> <c>'
    turtle = PseudoConcepts(load_turtle(f"[Term]\nid: X:<1>\nname: {label}\n", prefixes="")).turtle()
    assert parse_components(turtle) == {("urn:ontosim:id:X%3A%3C1%3E", label)}


def test_converting_does_not_import_scipy(tmp_path):
    path = tmp_path / "chain.ttl"
    path.write_text(PREFIXES + DECLARATIONS + THEOREMS["5.3"][0] + format_subclass("C", format_some("o", ":A")))
    script = (
        "import sys; from ontosim.formats.ontologies.loading import load;"
        "from ontosim.measures.pseudo_concepts import PseudoConcepts;"
        "PseudoConcepts(load(sys.argv[1], cache=False)); sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == 0


def test_contradiction_is_subtracted_from_cosine(tmp_path):
    axioms = format_subclass("A", format_some("o", ":B")) + format_subclass(
        "C", format_boolean("complementOf", format_some("o", ":B"))
    )
    axioms += format_subclass("D", format_restriction("o", "allValuesFrom :B"))
    path = tmp_path / "opposed.ttl"
    path.write_text(PREFIXES + DECLARATIONS + axioms)
    cosine = ontosim.measure("pseudo_concept", load(path))
    # Of four concepts, three have o, three have B, and two have allValuesFrom.
    rare, o, b, only = math.log(4), math.log(4 / 3) / 2, math.log(4 / 3), math.log(2) / 2
    norm_d = math.hypot(rare, o, only, b)
    assert cosine.score("A", "D") == pytest.approx((o * o + b * b) / math.hypot(rare, o, rare / 2, b) / norm_d)
    assert o * o + only * only < rare * b
    assert cosine.score("C", "D") == cosine.score("D", "C") == 0
