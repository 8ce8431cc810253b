from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _labels(_zoo_directory):
    Path("fur.tsv").write_text("concept\tvalue\nanimal\tno\nmammal\tyes\ncat\tyes\nbird\tno\ntail\tno\n")


def test_saved_model_reproduces_predictions(ontosim):
    result = ontosim("learn zoo.obo --labels fur.tsv --ridge 0.1 --save-model fur.json")
    assert list(result.rows[0]) == ["concept_id", "concept_label", "value", "given", "confidence"]
    assert result.get_column("value") == ["no", "yes", "yes", "yes", "no", "no"]
    assert "Cross-validated, ridge regression: accuracy" in result.err
    assert ontosim("learn zoo.obo --model fur.json").out == result.out
    assert ontosim("learn zoo.obo --model fur.json --under mammal").rows == result.rows[1:4]


def test_vectors(ontosim):
    result = ontosim("learn zoo.obo --vectors --dimensions 3 --subset pets")
    assert result.get_column("concept_label") == ["cat", "dog", "bird"]
    assert sum(float(result.rows[0][f"v{i}"]) ** 2 for i in (1, 2, 3)) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Give one of"),
        ("--labels fur.tsv --vectors", "Give one of"),
        ("--vectors --ridge 1", "--ridge cannot be used with --vectors"),
        ("--labels fur.tsv --ridge -1", "ridge must be"),
        ("--labels fur.tsv --save-model a.json -o a.json", "named for two outputs"),
        ("--labels fur.tsv -o fur.tsv", "one of the inputs"),
        ("--model fur.tsv", "not a model"),
    ],
)
def test_invalid_arguments_fail(ontosim, options, message):
    result = ontosim(f"learn zoo.obo {options}")
    assert result.status and message in result.err and not result.out
