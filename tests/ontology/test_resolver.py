import pickle

import numpy as np
import pandas
import polars
import pytest
from strategies import load_text

from ontosim import load, measure
from ontosim.errors import OntosimWarning, OptionError, UnknownNameError
from ontosim.ontology.annotations import Annotations

pytestmark = pytest.mark.filterwarnings("error")

TERMS = {
    "X:1": "name: Cell death\nalt_id: X:101\nsubset: slim\n"
    'synonym: "necrobiosis" EXACT []\nsynonym: "demise" RELATED []\nsynonym: "end" EXACT []',
    "X:2": 'name: Growth\nis_a: X:1\nsynonym: "cell death" EXACT []\nsynonym: "necrobiosis" BROAD []\n'
    'synonym: "end" EXACT []',
    "X:3": "name: Cold\nis_a: X:2\nsubset: slim",
    "X:4": "name: COLD",
    "X:5": "name: obsolete dying\nis_obsolete: true\nreplaced_by: X:1",
    "X:6": "is_obsolete: true\nreplaced_by: X:5",
    "X:7": "is_obsolete: true\nconsider: X:2",
    "X:8": "is_obsolete: true\nreplaced_by: X:1\nreplaced_by: X:2",
    "X:9": "is_obsolete: true\nreplaced_by: X:10",
    "X:10": "is_obsolete: true\nreplaced_by: X:9",
    "X:11": "is_obsolete: true\nreplaced_by: X:101",
    "X:12": "name: Twin\nequivalent_to: X:13",
    "X:13": "name: Twin",
    "http://example.org/onto#HeartAttack": "name: Infarction",
}


@pytest.fixture(scope="module")
def ontology():
    return load_text("".join(f"[Term]\nid: {name}\n{lines}\n\n" for name, lines in TERMS.items()))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, "X:1") for name in ["X:1", " x:1\t", "X_1", "obo:X_1", "\xa0X:1"]),
        ("http://purl.obolibrary.org/obo/X_1", "X:1"),
        ("<https://purl.obolibrary.org/obo/X_1>", "X:1"),
        *((name, "X:1") for name in ["Cell death", "cell death", "CELL  DEATH", "necrobiosis", "Demise"]),
        ("Cold", "X:3"),
        ("COLD", "X:4"),
        ("twin", "X:12"),
        *((name, "http://example.org/onto#HeartAttack") for name in ["HeartAttack", "heart attack"]),
    ],
)
def test_concept_resolves_by_any_name(ontology, name, expected):
    assert name in ontology
    assert ontology[name].id == expected


@pytest.mark.parametrize("name", ["X:101", "x_101", "X:5", "X:6", "X:11", "dying"])
def test_a_redirection_is_followed_and_reported(ontology, name):
    with pytest.warns(OntosimWarning, match=rf"{name} is .*Cell death \(X:1\)"):
        assert ontology[name].id == "X:1"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("X:7", r"obsolete.*Consider Growth \(X:2\)"),
        ("X:8", r"obsolete.*X:1.*X:2"),
        ("X:9", "obsolete.*no successor"),
        ("cold", "2 concepts.*X:3.*X:4"),
        ("end", "2 concepts.*X:1.*X:2"),
        ("Grwoth", r"not a concept of test.obo\. Did you mean Growth \(X:2\)"),
        ("zzzzzz", "not a concept"),
        ("", "is empty"),
    ],
)
def test_unresolved_name_error_gives_the_reason(ontology, name, message):
    assert name not in ontology
    with pytest.raises(UnknownNameError, match=message):
        ontology[name]


def test_indices_preserve_order_and_duplicates(ontology):
    indices = ontology.indices(iter(["growth", ontology["X:1"], "X:2"]))
    assert [ontology.names[index] for index in indices] == ["X:2", "X:1", "X:2"]


def test_selecting_by_branch_and_subset(ontology):
    assert [ontology.names[index] for index in ontology.select(subset="SLIM")] == ["X:1", "X:3"]
    assert [ontology.names[index] for index in ontology.select("Growth", "slim")] == ["X:3"]
    with pytest.raises(OptionError, match="Its subsets: slim"):
        ontology.select(subset="wide")


def test_annotations_resolve_names_and_drop_duplicates(ontology):
    annotations = Annotations.of(ontology, {"b": ["growth", "X:1", "X:2"], "a": "Cold", "none": []})
    assert list(annotations.items()) == [("b", ("X:1", "X:2")), ("a", ("X:3",)), ("none", ())]
    assert "c" not in annotations


def test_resolve_returns_one_row_per_name_in_order(ontology):
    table = ontology.resolve(["X:5", "x_2", "Growth", "demise", "X:101", "X:7", "cold", "Grwoth", "X:5"])
    assert [(row["status"], row["concept_id"], row["suggestions"]) for row in table] == [
        ("replaced", "X:1", ""),
        ("current", "X:2", ""),
        ("label", "X:2", ""),
        ("synonym", "X:1", ""),
        ("alt_id", "X:1", ""),
        ("obsolete", "", "X:2"),
        ("ambiguous", "", "X:3|X:4"),
        ("unknown", "", "X:2"),
        ("replaced", "X:1", ""),
    ]


def test_a_replacement_in_another_ontology_is_named():
    ontology = load_text("[Term]\nid: X:1\n\n[Term]\nid: X:2\nis_obsolete: true\nreplaced_by: Y:7\n")
    with pytest.raises(UnknownNameError, match="replaced by Y:7, which is not in it"):
        ontology["X:2"]


def test_combining_accents_are_normalized():
    assert load_text("[Term]\nid: X:1\nname: Caf\xe9\n")["cafe\u0301"].id == "X:1"


def test_find_ranks_exact_then_word_then_fuzzy_matches():
    labels = ["hart rate", "rate of the heart", "heart rates", "pulse", "Heart rate", "sweetheart karate"]
    stanzas = [f"[Term]\nid: X:{n}\nname: {label}\n" for n, label in enumerate(labels)]
    stanzas[3] += 'synonym: "heart rate" RELATED []\n'
    ontology = load_text("\n".join(stanzas))
    assert [row[:1] + row[2:5] for row in ontology.find("heart rate", 5).rows()] == [
        ("X:4", "exact", "label", "Heart rate"),
        ("X:2", "exact", "label", "heart rates"),
        ("X:1", "exact", "label", "rate of the heart"),
        ("X:3", "exact", "synonym", "heart rate"),
        ("X:0", "near", "label", "hart rate"),
    ]
    assert ontology.find("sweet kar")[0]["match"] == "words"
    assert ontology.find("x_3")["concept_id"][0] == "X:3"
    assert len(ontology.find("zzzz")) == 0


def test_similar_opaque_id_is_not_suggested():
    assert load_text("[Term]\nid: X:0001\nname: cat\n").resolve("X:0002")["suggestions"] == [""]


@pytest.mark.parametrize(
    "name",
    [
        *("Growth (X:2)", "growth [X:2]", "X:2 Growth", "X:2~Growth", "X:2: Growth", "X:2 - Growth", "Grow... (X:2)"),
        *(
            "X:2(InterPro,PANTHER)",
            "P:X:2",
            "X:2^biological_process^Growth",
            "...X:2",
            "cell death (X:2)",
            "Growth - X:2",
        ),
    ],
)
def test_id_with_other_text_resolves(ontology, name):
    assert ontology[name].id == "X:2"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Cold (X:2)", "different concepts"),
        ("Cold, Growth (X:2)", "different concepts"),
        ("no Growth (X:2)", "negation 'no'"),
        ("X:2 (absent)", "negation 'absent'"),
        ("patient X:2", "not a concept"),
        ("Growth (X:99)", "not a concept"),
    ],
)
def test_id_with_contradicting_text_does_not_resolve(ontology, name, message):
    with pytest.raises(UnknownNameError, match=message):
        ontology[name]


def test_imported_term_does_not_win_on_letter_case():
    terms = {"DOID:1": "disease", "DOID:2": "diabetes mellitus", "HP:3": "Diabetes mellitus"}
    ontology = load_text("".join(f"[Term]\nid: {id_}\nname: {label}\n\n" for id_, label in terms.items()))
    table = ontology.resolve(["Diabetes mellitus", "diabetes mellitus"])
    assert [(row["status"], row["concept_id"], row["suggestions"]) for row in table] == [
        ("ambiguous", "", "DOID:2|HP:3"),
        ("label", "DOID:2", ""),
    ]


def test_curie_resolves_to_a_non_obo_iri():
    iri = "http://www.orpha.net/ORDO/Orphanet_900002"
    assert load([(iri, "root")])["Orphanet:900002"].id == iri


NUMERIC_EDGES = [(1, 0), (2, 0), (10, 2), (3, 2), (4, 1)]


@pytest.mark.parametrize(
    "convert",
    [
        *(list, tuple, iter, sorted, np.unique, np.sort, lambda s: s.tolist(), lambda s: [s[0], s[1], s[2]]),
        *(lambda s: np.union1d(s[:1], s[1:]), lambda s: np.concatenate([s[:1], s[1:]]), lambda s: s[s >= 0]),
        lambda s: pickle.loads(pickle.dumps(s)),
    ],
)
@pytest.mark.parametrize("added_edges", [[], [(11, 0), (12, 0)]], ids=["same release", "next release"])
def test_selection_keeps_its_concepts(convert, added_edges):
    selection = load(NUMERIC_EDGES).select(under=2)
    assert measure("lin", load(NUMERIC_EDGES + added_edges)).matrix(convert(selection)).rows == ["10", "2", "3"]


def test_selections_of_different_ontologies_do_not_combine():
    with pytest.raises(OptionError, match="different ontologies"):
        np.union1d(load(NUMERIC_EDGES).select(), load(NUMERIC_EDGES[:2]).select())


@pytest.mark.parametrize("make", [list, np.array, pandas.Series, polars.Series, pandas.DataFrame, polars.DataFrame])
@pytest.mark.parametrize("ids", [[10, 3], [10.0, 3.0]])
def test_numbers_are_ids(make, ids):
    ontology = load(NUMERIC_EDGES)
    assert [ontology.names[index] for index in ontology.indices(make(ids))] == ["10", "3"]
