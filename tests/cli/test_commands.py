import math
from pathlib import Path

import numpy as np
import pyoxigraph
import pytest

from ontosim.measures.registry import DEFAULT_MEASURE, MEASURES

PAIR_COLUMNS = ["subject_id", "subject_label", "object_id", "object_label"]


def test_compare_shows_every_quick_measure(ontosim):
    result = ontosim("compare zoo.obo cat dog")
    assert list(result.rows[0]) == [*PAIR_COLUMNS, "measure", "score", "reason", "object_rank", "subject_rank"]
    assert result.get_column("measure") == [name for name, spec in MEASURES.items() if spec.is_quick]
    assert all(result.get_column("reason"))
    assert result.err.count("\n") == 1
    assert "2020-01-01" in result.err


def test_compare_with_one_measure(ontosim):
    result = ontosim("compare zoo.obo cat Z:4 -m path")
    assert result.get_column("score") == ["0.333333"]  # 1 / (1 + two edges)
    assert result.err.startswith("Method: path")


def test_annotations_give_the_information_content(ontosim):
    Path("owners.tsv").write_text("a\tZ:3\nb\tZ:4\nc\tZ:5\nd\tZ:5\n")
    result = ontosim("compare zoo.obo cat dog -m lin --annotations owners.tsv")
    assert float(result.rows[0]["score"]) == pytest.approx(2 * math.log(2) / (2 * math.log(4)))
    assert "owners.tsv" in result.err


def test_existing_file_overrides_individuals_keyword(ontosim):
    command = "compare zoo.obo cat dog -m lin --annotations individuals"
    assert "has no individuals" in ontosim(command).err
    Path("individuals").write_text("a\tZ:3\nb\tZ:4\nc\tZ:5\nd\tZ:5\n")
    assert ontosim(command).get_column("score") == ["0.500000"]


def test_pairs_keep_their_order_and_their_unusable_rows(ontosim):
    Path("pairs.tsv").write_text("Z:4\tZ:3\nunicorn\tcat\nZ:30\tbird\nZ:4\tZ:3\n")
    result = ontosim("compare zoo.obo --pairs pairs.tsv -m path")
    assert result.status == 0
    assert result.get_column("subject_id") == ["Z:4", "unicorn", "Z:3", "Z:4"]
    assert result.get_column("score") == ["0.333333", "", "0.250000", "0.333333"]
    assert [bool(note) for note in result.get_column("note")] == [False, True, True, False]
    assert "1 of 4" in result.err


def test_similar_sorts_by_score_and_omits_query(ontosim):
    result = ontosim("similar zoo.obo cat -m path -k 3")
    assert list(result.rows[0])[:5] == [*PAIR_COLUMNS, "score"]
    assert result.get_column("object_label") == ["mammal", "animal", "dog"]
    assert result.get_column("score") == ["0.500000", "0.333333", "0.333333"]


def test_top_k_that_splits_a_tie_warns(ontosim):
    result = ontosim("similar zoo.obo cat -m path -k 2")
    assert result.get_column("object_id") == ["Z:2", "Z:1"]
    assert "tie" in result.err


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--under mammal", ["mammal", "dog"]),
        ("--subset pets", ["dog", "bird"]),
        ("--under dog --under bird", ["dog", "bird"]),
        ("--min-score 0.4", ["mammal"]),
        ("--min-score 0.9", []),
        ("--relations is_a,part_of -k 2", ["mammal", "tail"]),
    ],
)
def test_similar_filters_candidates(ontosim, options, expected):
    result = ontosim(f"similar zoo.obo cat -m path {options}")
    assert (result.status, result.get_column("object_label")) == (0, expected)


def test_redirected_id_warns_once(ontosim):
    assert ontosim("compare zoo.obo Z:30 Z:30").err.count("Note: Z:30") == 1


def test_matrix_preserves_input_order(ontosim):
    Path("list.txt").write_text("bird\ncat\n")
    assert ontosim("matrix zoo.obo --concepts list.txt -m path").out == (
        "id\tZ:5\tZ:3\nZ:5\t1.000000\t0.250000\nZ:3\t0.250000\t1.000000\n"
    )
    filtered = ontosim("matrix zoo.obo --concepts list.txt -m path --under mammal")
    assert filtered.get_column("id") == ["Z:3"]
    assert "exclude 1 of the 2" in filtered.err


def test_matrix_top_k_is_restricted_to_selection(ontosim):
    result = ontosim("matrix zoo.obo --subset pets -m path --top-k 1")
    assert [(row["subject_label"], row["object_label"]) for row in result.rows] == [
        ("cat", "dog"),
        ("dog", "cat"),
        ("bird", "cat"),
    ]


def test_matrix_to_a_file(ontosim):
    assert ontosim("matrix zoo.obo --under mammal -m path -o m.npz").out == ""
    with np.load("m.npz") as arrays:
        np.testing.assert_allclose(1 / arrays["values"], [[1, 2, 2], [2, 1, 3], [2, 3, 1]], rtol=1e-6)


def test_convert(ontosim):
    rows = ontosim("convert zoo.obo").rows
    assert {row["kind"] for row in rows if row["concept_id"] == "Z:6"} == {"concept", "restricted_property"}
    assert ontosim("convert zoo.obo -o zoo.ttl").status == 0
    assert any("tail" in str(triple.object) for triple in pyoxigraph.parse(path="zoo.ttl"))


def test_measures_lists_the_registry(ontosim):
    result = ontosim("measures")
    assert result.get_column("measure") == list(MEASURES)
    assert [row["measure"] for row in result.rows if row["is_default"] == "True"] == [DEFAULT_MEASURE]


def test_the_example_needs_no_file(ontosim):
    result = ontosim("similar example:health Dentist")
    assert len(result.rows) == 10
    assert result.err.splitlines()[-1].startswith(f"Method: {DEFAULT_MEASURE}")  # A note on compiling may precede it.


def test_listed_default_parameters_round_trip(ontosim):
    defaults = {row["measure"]: row["parameters"] for row in ontosim("measures").rows}
    assert defaults["wang"] == "weights=is_a:0.8,part_of:0.6"
    for name in ("wang", "dong", "jiang_conrath"):
        command = f"compare zoo.obo cat dog -m {name}"
        assert ontosim(" -p ".join([command, *defaults[name].split()])) == ontosim(command)


def test_compare_ranks_each_concept_among_the_neighbors_of_the_other(ontosim):
    # One step from mammal: cat, dog and animal. Two steps: bird. From bird, only animal is nearer than mammal.
    [row] = ontosim("compare zoo.obo mammal bird -m path").rows
    assert (row["object_rank"], row["subject_rank"]) == ("4", "2")


def test_method_line_states_the_logarithm(ontosim):
    assert "natural logarithm, unscaled" in ontosim("compare zoo.obo cat dog -m resnik").err
    assert "natural" not in ontosim("compare zoo.obo cat dog -m resnik --ic seco").err


def test_embeddings_require_the_context_measure(ontosim):
    assert "part of the measure context" in ontosim("similar zoo.obo cat -m lin --embeddings").err
