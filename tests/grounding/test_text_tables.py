"""The header and the text column of a table to ground."""

import pandas
import pytest

import ontosim

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.errors.OntosimWarning")

HEALTH = ontosim.load("example:health")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Service type / dentists / x ray", ["dentists", "x ray"]),
        ("Diagnosis / dentists / x ray", ["dentists", "x ray"]),
        ("x ray / dentists", ["x ray", "dentists"]),
        ("long term care / dentists", ["long term care", "dentists"]),
        ("Condition / dentists", ["Condition", "dentists"]),
        ("sample,diagnosis / S1,dentists / S2,x ray", ["dentists", "x ray"]),
        ("visit,date,referral / V1,2026-01-02,dentists / V2,2026-01-03,x ray", ["dentists", "x ray"]),
        ("Client,Symptom / Ann,Dentist / Bo,x ray", ["Dentist", "x ray"]),
        ("1,dentists / 2,x ray", ["dentists", "x ray"]),
    ],
)
def test_texts_of_a_file(tmp_path, content, expected):
    (path := tmp_path / "texts.csv").write_text(content.replace(" / ", "\n"))
    assert ontosim.ground(path, HEALTH)["text"] == expected


def test_missing_values_of_a_series_keep_their_rows():
    result = ontosim.ground(pandas.Series([None, "Dentist", float("nan"), "Bone"]), HEALTH)
    assert result["query_id"] == ["1", "2", "3", "4"]
    assert result["concept_label"] == ["", "Dentist", "", "Bone"]
