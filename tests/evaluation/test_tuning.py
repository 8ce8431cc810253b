from pathlib import Path

import numpy as np
import pytest

import ontosim

pytestmark = pytest.mark.filterwarnings("ignore:The cutoff")

VERSION_1 = Path(__file__).with_name("measure-version-1.json")


@pytest.fixture(scope="module")
def health():
    return ontosim.load("example:health")


def write_nearest_pairs(measure, path):
    rows = measure.similar(k=1)
    path.write_text("".join(f"{row['subject_id']}\t{row['object_id']}\n" for row in rows))
    return path


def test_tuning_recovers_generating_part(health, tmp_path):
    context = ontosim.measure("context", health)
    others = {name: 0 for name in context.spec.tunable_weights if name != "properties"}
    judgements = write_nearest_pairs(context.with_parameters(**others), tmp_path / "pairs.tsv")
    tuning = ontosim.tune(context, judgements)
    assert tuning.measure.parameters["properties"] > 0.8
    assert tuning.quality[0]["gain_low"] > 0
    assert tuning.quality[0]["default"] == pytest.approx(ontosim.evaluate(context, judgements).summary[0]["value"])
    tuning.save(tmp_path / "mine.json")
    loaded = ontosim.measure(tmp_path / "mine.json", health)
    assert loaded.threshold == tuning.threshold
    assert np.array_equal(loaded.matrix().values, tuning.measure.matrix().values)


def test_tuning_recovers_generating_beta(health, tmp_path):
    judgements = write_nearest_pairs(ontosim.measure("dong", health, beta=0), tmp_path / "pairs.tsv")
    assert ontosim.tune(ontosim.measure("dong", health), judgements).measure.parameters["beta"] == 0


def test_a_file_of_version_1_loads(health):
    with pytest.warns(ontosim.OntosimWarning, match="other inputs"):
        loaded = ontosim.measure(VERSION_1, health)
    assert "best threshold 0.35" in loaded.method
    assert np.allclose(loaded.matrix().values, ontosim.measure("resnik_normalized", health).matrix().values)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('n": 1', 'n": 3', "Upgrade"),
        ("0.35", '"x"', "not a tuned"),
        ("{", "[", "not a tuned"),
        ("format", "f", "has no"),
    ],
)
def test_malformed_or_newer_file_raises(health, tmp_path, old, new, message):
    (tmp_path / "m.json").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(ontosim.InputError, match=message):
        ontosim.measure(tmp_path / "m.json", health)


def test_evaluate_excludes_relations_and_refuses_taxonomy_relations(health):
    judgements = "example:health-judgements"
    excluded = ontosim.evaluate(ontosim.measure("dong", health), judgements, exclude="treats,uses")
    expected = ontosim.evaluate(ontosim.measure("dong", health, exclude=["treats", "uses"]), judgements)
    assert list(excluded.summary) == list(expected.summary)
    with pytest.raises(ontosim.OptionError, match="part of the taxonomy"):
        ontosim.evaluate(ontosim.measure("lin", health), judgements, exclude="is_a")
