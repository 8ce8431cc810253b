from math import hypot, log
from pathlib import Path

import numpy as np
import pytest
from strategies import load_text, parse_hierarchy

import ontosim
from ontosim.learning.features import build_vertex_vectors

VERSION_1 = Path(__file__).with_name("model-version-1.json")
BRANCHES = "B<R C<R D<R " + " ".join(f"{branch}{i}<{branch}" for branch in "BCD" for i in range(8))


@pytest.fixture(scope="module")
def tree():
    return parse_hierarchy(BRANCHES).load()


def make_branch_labels(*values):
    return {f"{branch}{i}": value for branch, value in zip("BCD", values, strict=False) for i in range(5)}


def get_values(learned):
    return {row["concept_id"]: row["value"] for row in learned.table}


@pytest.mark.parametrize("classes", [("yes", "no"), (True, False), (1, 0), (1, -1), ("x", "none", "z")])
def test_classes_propagate_within_branches(tree, classes):
    labels = make_branch_labels(*classes)
    learned = ontosim.learn(tree, labels)
    assert [get_values(learned)[f"{branch}7"] for branch in "BCD"[: len(classes)]] == list(classes)
    assert {row["concept_id"] for row in learned.table if row["given"]} == set(labels)
    assert learned.quality["accuracy"] == pytest.approx([1, 1, 1 / len(classes)])
    confidence = dict(zip(learned.table["concept_id"], learned.table["confidence"], strict=True))
    assert confidence["R"] < confidence["B7"] < confidence["B0"] == 1


def test_ridge_regression_matches_closed_form(tree):
    labels = {"B0": 1.0, "B1": 2.5, "C0": 4.0, "C1": 6.0, "D0": -3.0}  # Five folds leave one out each.
    x = build_vertex_vectors(tree).rows.toarray()
    train_indices, y = np.asarray(tree.indices(labels)), np.array(list(labels.values()))

    def fit_ridge(mask):
        rows, mean = x[train_indices[mask]], y[mask].mean()
        return mean + x @ rows.T @ np.linalg.solve(rows @ rows.T + 2 * np.eye(len(rows)), y[mask] - mean)

    expected = fit_ridge(np.arange(5))
    expected[train_indices] = y
    errors = [fit_ridge(np.arange(5) != i)[train_indices[i]] - y[i] for i in range(5)]
    learned = ontosim.learn(tree, labels, smoothing=0, sparsity=0, ridge=2)
    assert learned.table["value"] == pytest.approx(expected)
    assert learned.quality[0]["rmse"] == pytest.approx(np.mean(np.square(errors)) ** 0.5)


def test_kind_overrides_inferred_kind(tree):
    assert get_values(ontosim.learn(tree, make_branch_labels(1, 2, 3), kind="classes"))["D7"] == 3
    assert 0.5 < get_values(ontosim.learn(tree, make_branch_labels(1, 0), kind="scores"))["B7"] < 1


def test_warns_if_no_better_than_constant_baseline(tree):
    with pytest.warns(ontosim.OntosimWarning, match="no better than a constant"):
        ontosim.learn(tree, {f"B{i}": i for i in range(8)})


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("B0,1 B1,2", "Too few concepts"),
        ("B0,y B1,y B2,y B3,y B4,y", "Every value in labels.csv is 'y'"),
        ("B0,1 B1,2 B0,3", "B0 is '1' on line 2 and '3' on line 4"),
        ("B0,1 B1,2 B2,3o", "'3o' on line 4 .* is not a number"),
        ("B0,1 B1,1e999", "too large"),
        ("B0,v B1,w B2,x B3,y B4,z", "make 5 classes"),
    ],
)
def test_invalid_labels_raise_input_error(tree, tmp_path, rows, message):
    (path := tmp_path / "labels.csv").write_text("\n".join(["concept,value", *rows.split()]))
    with pytest.raises(ontosim.InputError, match=message):
        ontosim.learn(tree, path)


def test_file_with_duplicates_and_missing_values_matches_mapping(tree, tmp_path):
    labels = make_branch_labels("Yes", "No")
    rows = [f"{name};term {name};{value}" for name, value in reversed(labels.items())]
    (path := tmp_path / "labels.csv").write_text("\r\n".join(["id;label;rare", *rows, "B0;;yes", "D0;;NA"]))
    with pytest.warns(ontosim.OntosimWarning) as caught:
        assert list(ontosim.learn(tree, path).table) == list(ontosim.learn(tree, labels).table)
    for part in ("one class", "no value", "repeat a concept"):
        assert any(part in str(warning.message) for warning in caught)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [(0.5, 2, 3), (True, False), ("x", "y", "z")])
def test_saved_model_round_trips(tree, tmp_path, values):
    learned = ontosim.learn(tree, make_branch_labels(*values))
    learned.save(tmp_path / "model.json.gz")
    loaded = ontosim.load_model(tmp_path / "model.json.gz", tree)
    assert (list(loaded.table), repr(loaded)) == (list(learned.table), repr(learned))


def test_model_predicts_new_concepts_of_later_release(tree, tmp_path):
    ontosim.learn(tree, make_branch_labels("x", "y", "z")).save(tmp_path / "model.json")
    with pytest.warns(ontosim.OntosimWarning, match="another release"):
        reloaded = ontosim.load_model(tmp_path / "model.json", parse_hierarchy(f"{BRANCHES} NEW<C").load())
    assert get_values(reloaded)["NEW"] == "y"
    with pytest.raises(ontosim.InputError, match="another ontology"):
        ontosim.load_model(tmp_path / "model.json", parse_hierarchy("X<R").load())


@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
def test_label_follows_a_merged_concept(tmp_path):
    def load_release(*terms):
        return load_text("".join(f"[Term]\nid: T:{term}\n\n" for term in terms))

    ontosim.learn(load_release(*range(6)), {f"T:{i}": 10.0 * i for i in range(6)}).save(tmp_path / "model.json")
    rows = list(ontosim.load_model(tmp_path / "model.json", load_release(*range(5), "9\nalt_id: T:5")).table)
    assert (rows[-1]["concept_id"], rows[-1]["value"], rows[-1]["given"]) == ("T:9", 50, True)


def test_version_1_model_loads():
    with pytest.warns(ontosim.OntosimWarning, match="ignored: GONE"):
        values = get_values(ontosim.load_model(VERSION_1, parse_hierarchy("B<R C<R").load()))
    idf = log(4 / 2) + 1  # Of "b". That of "term" is 1.
    b = 10 + ((0.001 * 1 + 1 * 2) / hypot(0.001, 1) + 4 * idf / hypot(idf, 1)) / 2**0.5
    assert values == pytest.approx({"B": b, "C": 7, "R": 10 + 1 / 2**0.5})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"version": 1', '"version": 2', "version 2"), ("[4.0]", "[4, 5]", "corrupt"), ("{", "", "not a model")],
)
def test_invalid_model_file_raises_input_error(tree, tmp_path, old, new, message):
    (path := tmp_path / "model.json").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(ontosim.InputError, match=message):
        ontosim.load_model(path, tree)


def test_vector_dot_products_match_measure(tree):
    vectors = ontosim.concept_vectors(tree, dimensions=64)
    expected = ontosim.measure("learned", tree, dimensions=64).matrix().values
    assert np.maximum(vectors @ vectors.T, 0) == pytest.approx(expected, abs=1e-3)


def test_class_name_is_most_frequent_spelling():
    ontology = ontosim.load([(name, "root") for name in "abcde"])
    values = dict(zip("abcde", ["severe", "Severe", "severe", "mild", "mild"], strict=True))
    with pytest.warns(ontosim.OntosimWarning):
        learned = ontosim.learn(ontology, values)
    assert set(learned.table["value"]) == {"mild", "severe"}
