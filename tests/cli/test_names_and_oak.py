from math import log2, sqrt
from pathlib import Path

import pytest


def test_find_resolves_an_alt_id(ontosim):
    assert ontosim("find zoo.obo Z:30 -k 1").out.splitlines()[1] == "Z:3\tcat\texact\talt_id\tZ:30\t1.000000"
    assert "No name" in ontosim("find zoo.obo qqq").err


def test_resolve_keeps_every_row_of_a_list(ontosim):
    Path("old.csv").write_text("id,p\nZ:30,1\nZ:7,2\nZ:99,3\nZ:30,4\n")
    result = ontosim("resolve zoo.obo --concepts old.csv")
    assert result.get_column("status") == ["alt_id", "obsolete", "unknown", "alt_id"]
    assert result.get_column("concept_id") == ["Z:3", "", "", "Z:3"]
    assert ontosim("resolve zoo.obo").status == 2


def test_oak_columns_equal_formulas(ontosim):
    Path("pairs.tsv").write_text("cat\tdog\ncat\ttail\ncat\tunicorn\n")
    related, unrelated, unknown = ontosim("compare zoo.obo --pairs pairs.tsv -m path --oak").rows
    assert (related["ancestor_id"], related["ancestor_label"]) == ("Z:2", "mammal")
    expected = {
        "subject_information_content": log2(6 / 1),
        "ancestor_information_content": log2(6 / 3),
        "jaccard_similarity": 2 / 4,
        "phenodigm_score": sqrt(2 / 4 * log2(6 / 3)),
    }
    assert {name: float(related[name]) for name in expected} == pytest.approx(expected, abs=1e-6)
    assert (unrelated["ancestor_id"], unrelated["phenodigm_score"]) == ("", "0.000000")
    assert (unknown["object_information_content"], unknown["jaccard_similarity"]) == ("", "")


def test_oak_columns_require_pair_output(ontosim):
    assert ontosim("similar zoo.obo cat -m path -k 2 --oak").get_column("ancestor_label") == ["mammal", "animal"]
    top_k_result = ontosim("matrix zoo.obo --subset pets -m path -k 1 --oak")
    assert top_k_result.get_column("jaccard_similarity") == ["0.500000", "0.500000", "0.250000"]
    assert ontosim("matrix zoo.obo --oak").status == ontosim("compare zoo.obo cat dog --oak").status == 2


def test_column_option(ontosim):
    Path("two.csv").write_text("a,b\ncat,dog\ndog,tail\n")
    assert "--column concept=NAME" in ontosim("resolve zoo.obo --concepts two.csv").err
    assert ontosim("resolve zoo.obo --concepts two.csv --column concept=b").get_column("input") == ["dog", "tail"]
    misspelled = ontosim("resolve zoo.obo cat --column concept=c")
    assert (misspelled.status, misspelled.out) == (1, "")
    assert ontosim("resolve zoo.obo cat --column concept").status == 2


def test_json_output_is_read_back_as_pairs(ontosim):
    ontosim("similar zoo.obo cat -m path -k 2 -o pairs.json")
    assert ontosim("compare zoo.obo --pairs pairs.json -m path").get_column("object_label") == ["mammal", "animal"]
