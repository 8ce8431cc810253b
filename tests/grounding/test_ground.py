import csv

import pandas
import polars
import pytest
from hypothesis import given, strategies as st

import ontosim
from ontosim.cli.app import run
from ontosim.text.hashing import hash_concatenations
from ontosim.text.normalization import tokenize_texts

# id: (parent, label, synonyms)
CONCEPTS = {
    1: (None, "cell", []),
    2: (1, "T cell", ['"T lymphocyte" EXACT']),
    3: (2, "CD4-positive T cell", []),
    4: (2, "CD4-negative T cell", []),
    5: (2, "CD4-positive, CD8-negative thymocyte", []),
    6: (2, "CD4-negative, CD8-positive thymocyte", []),
    7: (1, "natural killer cell", ['"large granular lymphocyte" BROAD']),
    8: (1, "haematopoietic stem cell", ['"HSC" EXACT']),
    9: (1, "hepatic stellate cell", ['"HSC" EXACT']),
    10: (1, "type I pneumocyte", []),
    11: (1, "type II pneumocyte", []),
    12: (1, "gamma-delta T cell", []),
    20: (None, "disease", []),
    21: (20, "kidney cyst", ['"renal cyst" EXACT']),
    22: (20, "kidney stone", ['"renal stone" EXACT']),
    23: (20, "kidney failure", []),
    24: (20, "liver failure", []),
    25: (20, "sickle cell", []),
    26: (20, "atrium to ventricle shunt", []),
    27: (20, "hemolytic anemia", []),
    28: (20, "regulation of synaptic vesicle budding from presynaptic endocytic zone membrane", []),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    stanzas = [
        f"[Term]\nid: X:{number:02}\nname: {label}\n"
        + (f"is_a: X:{parent:02}\n" if parent else "")
        + "".join(f"synonym: {synonym} []\n" for synonym in synonyms)
        for number, (parent, label, synonyms) in CONCEPTS.items()
    ]
    path = tmp_path_factory.mktemp("grounding") / "cells.obo"
    path.write_text("format-version: 1.2\n\n" + "\n".join(stanzas))
    return path


@pytest.fixture(scope="module")
def ontology(path):
    return ontosim.load(path)


@pytest.fixture
def run_ground(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        assert run(["ground", str(path), *arguments]) == 0
        return list(csv.DictReader(capsys.readouterr().out.splitlines(), delimiter="\t"))

    return run_command


@pytest.mark.parametrize(
    ("text", "concept_id", "needs_review"),
    [
        ("T cells", "X:02", False),
        ("T_LYMPHOCYTES", "X:02", False),
        ("cell, stem, hematopoietic", "X:08", False),
        ("CD4+ T cells", "X:03", False),
        ("CD4- T cells", "X:04", False),
        ("CD4+ CD8- thymocytes", "X:05", False),
        ("CD4- CD8+ thymocytes", "X:06", False),
        ("type 1 pneumocytes", "X:10", False),
        ("pneumocyte type 2", "X:11", False),
        ("\u03b3\u03b4 T cells", "X:12", False),
        ("naturalkiller cell", "X:07", False),
        ("x_07", "X:07", False),
        ("NK cells", "X:07", True),
        ("NKCs", "X:07", True),
        ("large granular lymphocytes", "X:07", True),
        ("acute liver failure", "X:24", True),
        ("no kidney cyst", "X:21", True),
        ("CD4-CD8+ thymocytes", "X:06", False),
        ("ventricle to atrium shunt", "X:26", True),
        ("anemia hemolytic", "X:27", False),
        ("cell sickle", "X:25", False),
        ("cyst kidney cyst", "X:21", True),
        ("synaptic vesicle budding from presynaptic endocytic zone membrane", "X:28", True),
        ("HSC", "X:08", True),
        ("qqqq", "", True),
        ("", "", True),
    ],
)
def test_best_concept_and_review_flag(ontology, text, concept_id, needs_review):
    (row,) = ontosim.ground([text], ontology)
    assert (row["concept_id"], row["needs_review"]) == (concept_id, needs_review)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("T lymphocytes", "equals the exact synonym 'T lymphocyte'"),
        ("NK cell", "abbreviates the label 'natural killer cell'"),
        ("acute renal failure", "like the label 'kidney failure'; renal ~ kidney; only in the text: acute"),
        ("hepatic stelate", "like the label 'hepatic stellate cell'; stelate ~ stellate; only in the name: cell"),
        ("HSC", "equals the exact synonym 'HSC'; 'hepatic stellate cell' fits as well"),
    ],
)
def test_reason_names_the_differences(ontology, text, reason):
    assert ontosim.ground(text, ontology)["reason"] == [reason]


def test_other_head_noun_needs_review(tmp_path):
    (tmp_path / "shop.tsv").write_text("child\tparent\nFilm Cameras\tShop\nInstant Film\tShop\n")
    (row,) = ontosim.ground("camera film", ontosim.load(tmp_path / "shop.tsv"))
    assert (row["concept_label"], row["needs_review"]) == ("Film Cameras", True)
    assert "combined differently" in row["reason"]


def test_input_column_that_differs_from_an_output_column_only_in_case_is_renamed(ontology):
    with pytest.warns(ontosim.OntosimWarning, match="'Score' to 'input_Score'"):
        (row,) = ontosim.ground(pandas.DataFrame({"text": ["T cell"], "Score": [7]}), ontology)
    assert (row["score"], row["input_Score"]) == (1, 7)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("file_name", ["mapped.tsv", "mapped.sssom.tsv"])
def test_own_output_is_read_as_known_without_a_warning(ontology, tmp_path, file_name):
    ontosim.ground("T cells", ontology).save(tmp_path / file_name)
    assert ontosim.ground("T cells", ontology, known=tmp_path / file_name)["reason"] == ["a known text"]


def test_combining_accents_equal_precomposed_letters(ontology):
    composed, decomposed = ontosim.ground(["r\u00e9nal cyst\u00e9 s", "re\u0301nal cyste\u0301 s"], ontology).rows()
    assert composed[2:] == decomposed[2:]


def test_under_restricts_names_ids_and_known_texts(ontology):
    table = ontosim.ground(["cell", "X:02", "T cell"], ontology, under="disease", known={"T cell": "X:02"})
    assert table["concept_id"] == ["X:25", "", "X:25"]


@given(
    st.lists(
        st.lists(st.sampled_from(["T", "cell", "CD4+", "renal", "kidney", "stem", "II", "NK", "stelate", "no"])).map(
            " ".join
        )
    )
)
def test_rows_are_sorted_and_independent_of_other_texts(ontology, texts):
    rows = [row[1:] for row in ontosim.ground(texts, ontology, k=3).rows()]
    tables = [ontosim.ground([text], ontology, k=3) for text in texts]
    assert rows == [row[1:] for table in tables for row in table.rows()]
    for table in tables:
        assert table["score"].round(9).tolist() == sorted(table["score"].round(9), reverse=True)
        assert len(set(table["concept_id"])) == len(table)


@given(st.lists(st.lists(st.text("ab1", min_size=1, max_size=3), max_size=4), min_size=2, max_size=8))
def test_hashes_are_equal_exactly_for_equal_concatenations(rows):
    hashes = hash_concatenations(tokenize_texts(list(map(" ".join, rows)), list))
    assert [a == b for a in hashes for b in hashes] == ["".join(a) == "".join(b) for a in rows for b in rows]


@pytest.mark.parametrize(
    "texts",
    [
        {"a": "T cells", "b": None},
        pandas.DataFrame({"id": ["a", "b"], "text": ["T cells", None]}),
        polars.DataFrame({"text": ["T cells", None], "id": ["a", "b"]}),
    ],
)
def test_ids_and_missing_texts_are_kept(ontology, texts):
    table = ontosim.ground(texts, ontology)
    assert (table["query_id"], table["concept_id"]) == (["a", "b"], ["X:02", ""])


@pytest.mark.parametrize(
    "arguments",
    [{"texts": 3}, {"texts": "a" * 2001}, {"texts": "cell", "k": 0}, {"texts": "cell", "known": ["cell"]}],
)
def test_invalid_arguments_raise(ontology, arguments):
    with pytest.raises(ontosim.OptionError):
        ontosim.ground(ontology=ontology, **arguments)


def test_other_columns_are_kept(run_ground, tmp_path):
    (tmp_path / "in.csv").write_text('id,text,score,status\nq1,T cells,-1.5,no\nq2,"cyst, renal",2,yes\n')
    rows = run_ground("--texts", "in.csv")
    assert [[row[name] for name in ("query_id", "concept_id", "input_score", "status")] for row in rows] == [
        ["q1", "X:02", "-1.5", "no"],
        ["q2", "X:21", "2", "yes"],
    ]


def test_each_line_of_a_list_is_one_text(run_ground, tmp_path):
    lines = ["cyst, renal", "stone, renal", "#4 T cells"]
    (tmp_path / "in.txt").write_text("\n".join(lines))
    assert [row["text"] for row in run_ground("--texts", "in.txt")] == lines


def test_column_option_selects_the_text(run_ground, tmp_path):
    (tmp_path / "in.csv").write_text("sample,annotation\ns1,T cells\ns2,renal cyst\n")
    rows = run_ground("--texts", "in.csv", "--column", "text=annotation")
    assert [(row["sample"], row["concept_id"]) for row in rows] == [("s1", "X:02"), ("s2", "X:21")]


def test_known_decisions_accept_reject_and_generalize(run_ground, tmp_path):
    (tmp_path / "known.csv").write_text(
        "text,concept_id,status\nIto cell,X:09,accepted\nHSC,X:08,rejected\nAKI,X:23,accepted\nAKI,X:23,accepted\n"
        "AKI,X:22,accepted\n"
    )
    rows = run_ground("ito cell", "Ito cells", "HSC", "AKI", "--known", "known.csv")
    assert [(row["concept_id"], row["needs_review"]) for row in rows] == [
        *[("X:09", "False")] * 3,
        ("X:23", "False"),
    ]
    assert rows[3]["reason"] == "a known text, in 2 of its 3 decisions"


@pytest.mark.parametrize("content", ["concept_id,status\nX:09,accepted\nX:08,rejected", "text,concept_id\n,X:09"])
def test_known_table_without_texts_is_refused(ontology, tmp_path, content):
    (tmp_path / "known.csv").write_text(content)
    with pytest.raises(ontosim.InputError):
        ontosim.ground("HSC", ontology, known=tmp_path / "known.csv")


@pytest.mark.parametrize("name", ["out.tsv", "out.sssom.tsv"])
def test_unreviewed_guesses_in_our_output_are_not_decisions(run_ground, name):
    texts = "T cells", "acute liver failure", "qqqq"
    run_ground(*texts, "-o", name)
    rows = run_ground(*texts, "--known", name)
    assert [(row["reason"] == "a known text", row["needs_review"]) for row in rows] == [
        (True, "False"),
        (False, "True"),
        (False, "True"),
    ]


def test_sssom_has_literal_subjects_and_equals_python(run_ground, ontology, tmp_path):
    texts = ["T cells", "acute liver failure", "qqqq"]
    run_ground(*texts, "-o", "command.sssom.tsv")
    ontosim.ground(texts, ontology).save("python.sssom.tsv")
    text = (tmp_path / "command.sssom.tsv").read_text()
    assert text == (tmp_path / "python.sssom.tsv").read_text()
    rows = csv.DictReader((line for line in text.splitlines() if line[0] != "#"), delimiter="\t")
    assert [[row[name] for name in ("subject_label", "subject_type", "predicate_id", "object_id")] for row in rows] == [
        ["T cells", "rdfs literal", "skos:exactMatch", "X:02"],
        ["acute liver failure", "rdfs literal", "skos:closeMatch", "X:24"],
        ["qqqq", "rdfs literal", "skos:closeMatch", "sssom:NoTermFound"],
    ]


def test_errors_suggest_what_ground_finds(ontology):
    with pytest.raises(ontosim.UnknownNameError, match=r"Did you mean T cell \(X:02\)"):
        ontology["T cells"]
    assert ontology.resolve(["renal cysts"])["suggestion_labels"][0].split("|")[0] == "kidney cyst"


def test_embeddings_find_a_concept_with_no_shared_word():
    pytest.importorskip("onnxruntime")
    health = ontosim.load("example:health")
    assert ontosim.ground("drugstores and apothecaries", health, embeddings=True)["concept_label"] == ["Pharmacy"]


@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
@pytest.mark.parametrize(
    ("ontology_path", "mentions", "known", "min_accuracy"),
    [
        ("grounding/medic.obo.gz", "ncbi-disease.tsv", None, 0.70),
        ("grounding/medic.obo.gz", "ncbi-disease.tsv", "ncbi-disease-known.tsv", 0.85),
        ("hpo/hp.obo.gz", "gsc-plus.tsv", None, 0.61),
    ],
)
def test_accuracy_on_public_mentions(shared_data, ontology_path, mentions, known, min_accuracy):
    ontology, directory = ontosim.load(shared_data / ontology_path), shared_data / "grounding"
    table = ontosim.ground(directory / mentions, ontology, known=known and directory / known)
    correct_count = sum(
        row["concept_id"] in ontology.resolve(row["concept_ids"].split("|"))["concept_id"] for row in table
    )
    assert correct_count >= min_accuracy * len(table)


def test_a_nul_or_a_missing_value_does_not_affect_the_other_texts():
    grounding = ontosim.ground(["paediatric\0dentist", pandas.NA, "physiotherapist"], ontosim.load("example:health"))
    assert grounding["concept_label"] == ["Paediatric dentist", "", "Physiotherapist"]
