import os
import pickle
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given, strategies as st
from ontology_pairs import A, B, get_local_pairs

import ontosim
from ontosim import plots
from ontosim.evaluation.alignments import evaluate_alignment
from ontosim.matching.features import FEATURES_BY_EVIDENCE
from ontosim.matching.published import find_nearest_values
from ontosim.matching.repair import explain_conflicts, find_conflicts
from ontosim.matching.selection import compute_confidences
from ontosim.ontology.mappings import BROAD, NARROW, Mapping

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Type 1 diabetes", "diabetes, type I"),
        ("tumour of the oesophagus", "Esophagus_Tumor"),
        ("PartsList", "partslist"),
        ("gall bladder", "gallbladder"),
        ("PC member", "program committee member"),
        ("CD4+ cell", "CD4-positive cell"),
        ("May", "may"),
        ("Église", "eglise"),
        ("心脏", "心脏"),
        ("Сердце", "сердце"),
        ("हृदय", "हृदय"),
    ],
)
def test_name_variants_match(build_ontologies, first, second):
    assert get_local_pairs(ontosim.match(*build_ontologies([first, "zebra"], ["quartz", second]))) == {("C0", "C1")}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Type 1", "type II"),
        ("left", "right"),
        ("hypertension", "hypotension"),
        ("hepatitis A", "hepatitis B"),
        ("CD4+", "CD4-"),
        ("coding", "non-coding"),
    ],
)
def test_antonyms_never_match(build_ontologies, first, second):
    body = """:C1 rdfs:subClassOf :Top; rdfs:label "chronic {} disorder of the kidney cortex";
        skos:altLabel "kidney trouble"; skos:definition "A lasting fault in the outer kidney."."""
    result = ontosim.match(*build_ontologies(body.format(first), body.format(second)), threshold=0.3)
    assert get_local_pairs(result) == {("Top", "Top")}


def test_only_same_kind_and_direction_match(build_ontologies):
    body = """:Person a owl:Class. :Paper a owl:Class. :Rome a owl:NamedIndividual, :Paper.
        :writes a owl:ObjectProperty; rdfs:domain :Person; rdfs:range :Paper.
        :age a owl:DatatypeProperty; rdfs:domain :Person."""
    relation = "a owl:ObjectProperty; rdfs:domain :Paper; rdfs:range :Paper."
    sides = build_ontologies(
        f"{body} :Title a owl:Class. :hasPart {relation}", f"{body} :title a owl:DatatypeProperty. :partOf {relation}"
    )
    assert get_local_pairs(ontosim.match(*sides)) == {
        (name, name) for name in ("Person", "Paper", "Rome", "writes", "age")
    }


def test_skos_concepts_match_in_any_language(build_ontologies):
    sides = build_ontologies(
        ':c1 a skos:Concept; skos:prefLabel "Höhle"@de, "grotte"@fr.',
        ':c2 a skos:Concept; skos:prefLabel "cave"@en, "grotte"@fr.',
    )
    (row,) = ontosim.match(*sides).mappings
    assert '"grotte"' in row.reason


def test_structure_disambiguates_homonyms(build_ontologies):
    body = """:C{} rdfs:label "mercury"; rdfs:subClassOf :Planet.
        :C{} rdfs:label "mercury"; rdfs:subClassOf :Metal."""
    result = ontosim.match(*build_ontologies(body.format(1, 2), body.format(2, 1)))
    assert get_local_pairs(result) == {("Planet", "Planet"), ("Metal", "Metal"), ("C1", "C2"), ("C2", "C1")}
    assert get_local_pairs(result.runners_up) == {("C1", "C1"), ("C2", "C2")}
    contributions = result.evidence[A + "C1", B + "C2"]
    assert contributions["name"] > contributions["ancestors"] > 0
    assert sum(contributions.values()) == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize(
    ("first", "second", "kind", "reason"),
    [
        (f"skos:exactMatch <{B}C2>", "a owl:Class", "ids", f"the source refers to {B}C2"),
        ('oio:hasDbXref "UMLS:7"', 'oio:hasDbXref "UMLS:7"', "ids", "both have the xref UMLS:7"),
        (*['skos:definition "The organ that pumps blood round."'] * 2, "definitions", "the same definition"),
    ],
)
def test_concepts_without_labels(build_ontologies, first, second, kind, reason):
    sides = build_ontologies(f":C1 a owl:Class; {first}.", f":C2 a owl:Class; {second}.")
    assert [m.reason for m in ontosim.match(*sides).mappings] == [reason]
    with pytest.warns(ontosim.OntosimWarning, match="has no labels"):
        assert not ontosim.match(*sides, without=kind).mappings


def test_an_id_outweighs_a_label(build_ontologies):
    body = f'<{A}C1> a owl:Class; rdfs:label "cardium". :C2 a owl:Class; rdfs:label "heart".'
    sides = build_ontologies(':C1 a owl:Class; rdfs:label "heart".', body)
    with pytest.warns(ontosim.OntosimWarning, match="1 entities have the same IRI"):
        result = ontosim.match(*sides)
    assert (result.mappings, result.unmatched["concept_label"]) == ([], ["heart"])
    assert [m.object for m in ontosim.match(*sides, without="ids").mappings] == [B + "C2"]


@pytest.mark.parametrize("method", ["default", "published"])
def test_empty_result_warns_with_cause(build_ontologies, method):
    with pytest.warns(ontosim.OntosimWarning, match="in common"):
        assert len(ontosim.match(*build_ontologies(["heart", "lung"], ["pizza", "wine"]), method=method)) == 0


def test_empty_result_warning_names_threshold(build_ontologies):
    with pytest.warns(ontosim.OntosimWarning, match="Lower the threshold"):
        ontosim.match(*build_ontologies(["heart"], ["heart"]), threshold=1)


def test_second_mapping_requires_equal_name(build_ontologies):
    sides = build_ontologies(["heart"], ["heart", "Hearts", "heart valve"])
    assert get_local_pairs(ontosim.match(*sides)) == {("C0", "C0"), ("C0", "C1")}
    assert get_local_pairs(ontosim.match(*sides, known=[(A + "C0", B + "C1")])) == {("C0", "C0"), ("C0", "C1")}
    assert get_local_pairs(ontosim.match(*sides, one_to_one=True)) == {("C0", "C0")}


def test_known_mappings_are_respected(build_ontologies):
    sides = build_ontologies(["heart", "lung", "liver"], ["heart", "lung", "cor", "liver"])
    known = [Mapping(B + "C2", A + "C0"), Mapping(A + "C1", B + "C1", is_negated=True)]
    result = ontosim.match(*sides, known=known)
    assert get_local_pairs(result) == {("C0", "C2"), ("C2", "C3")}
    assert get_local_pairs(result.removed) == {("C0", "C0"), ("C1", "C1")}


def test_known_mappings_from_a_file(build_ontologies, tmp_path):
    sides = build_ontologies(["heart", "lung"], ["cor", "pulmo"])
    ontosim.match(*sides, known=[("heart", "cor")]).save(tmp_path / "known.sssom.tsv")
    assert get_local_pairs(ontosim.match(*sides, known=tmp_path / "known.sssom.tsv")) == {("C0", "C0")}


def test_substitutions_are_learned_from_accepted_mappings(build_ontologies):
    parts = ["artery", "vein", "nerve", "cyst", "capsule"]
    sides = build_ontologies([f"kidney {part}" for part in parts], [f"renal {part}" for part in parts])
    pairs = [(f"C{n}", f"C{n}") for n in range(5)]
    assert not get_local_pairs(ontosim.match(*sides))
    assert get_local_pairs(ontosim.match(*sides, known=[(A + a, B + b) for a, b in pairs[:3]])) == set(pairs)


@pytest.mark.parametrize("words", [("perineal", "peroneal"), ("ileal", "ilial"), ("trehalase", "trehalose")])
def test_words_that_differ_in_one_letter_do_not_match(build_ontologies, words):
    assert len(ontosim.match(*build_ontologies(*([f"{word} artery", f"{word} nerve"] for word in words)))) == 0


def test_rejected_mappings_disable_spelling_variants(build_ontologies):
    sides = build_ontologies(["ureteric artery", "ureteric nerve"], ["ureteral artery", "ureteral nerve"])
    assert len(ontosim.match(*sides)) == 2
    assert len(ontosim.match(*sides, known=[Mapping(A + "C0", B + "C0", is_negated=True)])) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "default, published"),
        ({"threshold": 80}, "threshold must be in"),
        ({"threshold": float("nan")}, "threshold must be in"),
        ({"without": "labels"}, "synonyms"),
        ({"known": ["heart"]}, "known must be"),
        ({"known": [("spleen", "lien")]}, "spleen = lien"),
    ],
)
def test_invalid_options_raise(build_ontologies, options, message):
    with pytest.raises(ontosim.OntosimError, match=message):
        ontosim.match(*build_ontologies(["heart"], ["heart"]), **options)


def test_repair_reports_reasons_and_keeps_known_mappings(build_ontologies):
    sides = build_ontologies(
        ":Animal owl:disjointWith :Plant. :Coral rdfs:subClassOf :Animal.",
        ":Animal a owl:Class. :Corals rdfs:subClassOf :Plant.",
    )
    assert len(ontosim.match(*sides, repair=False)) == 3
    result = ontosim.match(*sides, known=[("Plant", "Plant")])
    assert get_local_pairs(result) == {("Animal", "Animal"), ("Plant", "Plant")}
    assert [m.reason for m in result.removed] == [
        'with "Plant" = "Plant", it would put "Coral" under both "Animal" and "Plant", which are disjoint in the source'
    ]
    with pytest.warns(ontosim.OntosimWarning, match="are kept"):
        assert ("Coral", "Corals") in get_local_pairs(
            ontosim.match(*sides, known=[("Plant", "Plant"), ("Coral", "Corals")])
        )


def test_repair_drops_one_homonym_rather_than_the_two_mappings_above_it(build_ontologies):
    sides = build_ontologies(
        ":Condition owl:disjointWith :Procedure. :Scaling rdfs:subClassOf :Condition.",
        ":Conditions owl:disjointWith :Procedures. :Scaling rdfs:subClassOf :Procedures.",
    )
    source, target = ({side.labels[n]: n for n in range(len(side))} for side in sides)
    names = [("Scaling", "Scaling"), ("Condition", "Conditions"), ("Procedure", "Procedures")]
    ranked = [(source[a], target[b]) for a, b in names]
    assert find_conflicts(*sides, [], ranked).keys() == set(ranked[1:])
    assert explain_conflicts(*sides, [], ranked).keys() == {ranked[0]}


@pytest.mark.parametrize("seed", range(25))
def test_repair_agrees_with_naive_closure(build_ontologies, seed):
    random, n = np.random.default_rng(seed), 8
    parent = [None if child % n == 0 else child - 1 - random.integers(child % n) for child in range(2 * n)]

    def is_incoherent(mappings, disjoint):
        reachable = np.eye(2 * n, dtype=bool)
        for child in (child for child in range(2 * n) if child % n):
            reachable[child, parent[child]] = True
        for a, b in mappings:
            reachable[a, b + n] = reachable[b + n, a] = True
        reachable = np.linalg.matrix_power(reachable, 2 * n)
        return any((reachable[:, a] & reachable[:, b]).any() for a, b in disjoint)

    sampled = [tuple(random.choice(n, 2, replace=False) + offset) for offset in (0, n) for _ in range(3)]
    disjoint = [pair for pair in sampled if not is_incoherent([], [pair])]
    bodies = [
        "".join(f":C{c % n} rdfs:subClassOf :C{parent[c] % n} . " for c in range(offset + 1, offset + n))
        + "".join(f":C{a % n} owl:disjointWith :C{b % n} . " for a, b in disjoint if a // n == offset // n)
        for offset in (0, n)
    ]
    ranked, retained = [divmod(int(key), n) for key in random.choice(n * n, 7, replace=False)], []
    for pair in ranked:
        if not is_incoherent([*retained, pair], disjoint):
            retained.append(pair)
    assert find_conflicts(*build_ontologies(*bodies), [], ranked).keys() == set(ranked) - set(retained)


def test_broader_and_narrower_matches(build_ontologies):
    sides = build_ontologies(
        ":Dog rdfs:subClassOf :Animal. :Poodle rdfs:subClassOf :Dog. :RiverFish rdfs:subClassOf :Animal.",
        ":Dog rdfs:subClassOf :Animal. :Fish rdfs:subClassOf :Animal. :SeaFish rdfs:subClassOf :Fish.",
    )
    result = ontosim.match(*sides, hierarchical=True)
    assert get_local_pairs(result) == {("Animal", "Animal"), ("Dog", "Dog")}
    assert get_local_pairs(result, BROAD) == {("Poodle", "Dog"), ("RiverFish", "Fish")}
    assert get_local_pairs(result, NARROW) == {("Animal", "Fish"), ("Animal", "SeaFish")}


def test_the_published_method_ranks_five_candidates():
    health = ontosim.load("example:health")
    result = ontosim.match(health, health, method="published")
    assert len(result) == len(health)
    assert len(result.runners_up) == 4 * len(health)
    assert np.mean([m.subject == m.object for m in result.mappings]) > 0.9


@given(st.lists(st.integers(0, 99), min_size=1), st.lists(st.integers(0, 99), min_size=1), st.integers(1, 5))
def test_nearest_values_equal_full_sort(source, target, k):
    distances = np.abs(np.subtract.outer(source, target))
    result = find_nearest_values(np.array(source), np.array(target), k)
    assert np.array_equal(np.take_along_axis(distances, result, 1), np.sort(distances)[:, :k])


@given(st.lists(st.floats(0.4, 3), min_size=9, max_size=9))
def test_one_to_one_selection_is_stable(scores):
    sources, targets = np.array(list(product(range(3), repeat=2))).T
    scores = np.round(scores, 3)
    is_selected, confidence = compute_confidences(sources, targets, scores, np.ones(9), True, np.zeros(9))
    assert sorted(sources[is_selected]) == sorted(targets[is_selected]) == [0, 1, 2]
    assert ((confidence >= 0) & (confidence <= 1)).all()
    for a, b, score in zip(sources, targets, scores, strict=True):
        assert scores[is_selected & ((sources == a) | (targets == b))].max() >= score


@pytest.mark.parametrize("kind", FEATURES_BY_EVIDENCE)
def test_self_match_with_any_evidence_disabled(kind):
    health = ontosim.load("example:health")
    result = ontosim.match(health, health, without=["ids", kind], one_to_one=True)
    assert {(c.iri, c.iri) for c in health} <= {m.pair for m in result.mappings}


def test_reruns_are_identical():
    script = """import ontosim
found = ontosim.match("example:clinic", "example:health", hierarchical=True)
print(found.mappings, found.runners_up, found.evidence)"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second
    assert b"exactMatch" in first


def test_anatomy(shared_data):
    directory = shared_data / "oaei" / "anatomy"
    result = ontosim.match(directory / "mouse.owl", directory / "human.owl")
    assert evaluate_alignment(result, directory / "reference.rdf").f1 >= 0.925


def test_short_comment_replaces_a_code(build_ontologies):
    source = """:X101 a owl:Class; rdfs:comment "Heart valve".
        :X102 a owl:Class; rdfs:label "K-17"; rdfs:comment "Lung".
        :X103 a owl:Class; rdfs:label "Spleen"; rdfs:comment "Liver"."""
    sides = build_ontologies(source, ["heart valve", "lung", "liver"])
    assert get_local_pairs(ontosim.match(*sides)) == {("X101", "C0"), ("X102", "C1")}


def test_matched_individuals_vote_for_their_classes(build_ontologies):
    sides = build_ontologies(
        *(
            f":{first} a owl:Class. :{second} a owl:Class. "
            + "".join(f":{name} a owl:NamedIndividual, :{first}. " for name in ("Rome", "Oslo", "Lima", "Bern"))
            + f":Nile a owl:NamedIndividual, :{second}."
            for first, second in (("City", "River"), ("Settlement", "Place"))
        )
    )
    individuals = {(name, name) for name in ("Rome", "Oslo", "Lima", "Bern", "Nile")}
    assert get_local_pairs(ontosim.match(*sides)) == {("City", "Settlement"), *individuals}
    assert get_local_pairs(ontosim.match(*sides, without="individuals")) == individuals


def test_obsolete_classes_are_excluded(build_ontologies):
    source = """:C0 a owl:Class; rdfs:label "OBSOLETE: heart"; skos:altLabel "heart".
        :C1 rdfs:label "lung"; rdfs:subClassOf :Retired_Concept.
        :C2 a owl:Class; rdfs:label "Obsolete inventory"."""
    result = ontosim.match(*build_ontologies(source, ["heart", "lung", "Obsolete Inventory"]))
    assert get_local_pairs(result) == {("C2", "C2")}
    assert "source" not in result.unmatched["side"]


def test_displaced_mapping_is_reported(build_ontologies):
    sides = build_ontologies(["urothelium"], ["urothelium", "transitional epithelium"])
    with pytest.warns(ontosim.OntosimWarning, match='displaced 1 .* "urothelium" = "urothelium"'):
        result = ontosim.match(*sides, known=[("urothelium", "transitional epithelium")])
    assert get_local_pairs(result) == {("C0", "C1")}
    assert get_local_pairs(result.removed) == {("C0", "C0")}
    assert '"transitional epithelium"' in result.removed[0].reason


def test_mappings_below_the_review_threshold_are_marked():
    result = ontosim.match("example:clinic", "example:health")
    assert result["needs_review"] == ["true" if confidence < 0.9 else "false" for confidence in result["confidence"]]
    assert {"true", "false"} == set(result["needs_review"])


def test_published_method_takes_no_anchor_from_reversed_names(build_ontologies):
    assert len(ontosim.match(*build_ontologies(["protein C3"], ["protein 3C"]), method="published")) == 0


def test_very_long_labels_take_little_memory(build_ontologies):
    words = ["".join(letters) for letters in product("bcdfghklmnprtvzaeiou", repeat=3)]
    labels = [" ".join(f"qu{word}{suffix}" for word in words) for suffix in ("a", "o", "um")]
    sides = build_ontologies(labels, [f"{labels[0]} extra", *labels[1:]])
    assert get_local_pairs(ontosim.match(*sides)) == {("C1", "C1"), ("C2", "C2")}


def test_frequent_label_meets_its_equal_under_the_same_parent(build_ontologies):
    parents = ["".join(letters) for letters in product("bcdfg", "aeiou", ("lk", "mp"))]
    body = "".join(f':{name}_x rdfs:label "Other"; rdfs:subClassOf :{name}. ' for name in parents)
    assert get_local_pairs(ontosim.match(*build_ontologies(body, body))) == {
        (name + end,) * 2 for name in parents for end in ("", "_x")
    }


def test_shared_domain_does_not_make_a_narrower_property_exact(build_ontologies):
    body = ":Person a owl:Class. :{} a owl:DatatypeProperty; rdfs:domain :Person."
    result = ontosim.match(*build_ontologies(body.format("hasFirstName"), body.format("name")), threshold=0.1)
    assert get_local_pairs(result) == {("Person", "Person")}


def test_review_page_with_an_unknown_iri_leaves_the_ontologies_unchanged(build_ontologies):
    sides = build_ontologies(["heart"], ["heart"])
    plots.review_page(ontosim.match(*sides).with_mappings([Mapping(A + "Unknown", B + "C0")]))
    assert ontosim.match(*sides)["subject_label"] == ["heart"]


def test_alignment_pickles_with_its_runners_up_and_evidence():
    result = ontosim.match("example:clinic", "example:health")
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.mappings, copy.runners_up, dict(copy.evidence)) == (
        result.mappings,
        result.runners_up,
        dict(result.evidence),
    )


def test_python_and_the_command_write_the_same_bytes(tmp_path):
    ontosim.match("example:clinic", "example:health", threshold=0.9, repair=False).save(tmp_path / "x.tsv")
    command = ["-m", "ontosim", "match", "example:clinic", "example:health", "--threshold", "0.9", "--no-repair"]
    output = subprocess.check_output([sys.executable, *command])
    assert output == (tmp_path / "x.tsv").read_bytes()
    assert b"no repair, threshold=0.9" in output
