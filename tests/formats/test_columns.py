"""Every column is used or named in a warning, and one that could change a row's meaning is understood or rejected."""

import pandas
import polars
import pytest

from ontosim import InputError, OntosimWarning, OptionError, load
from ontosim.formats.columns import ColumnSpec, select_columns
from ontosim.formats.inputs.judgements import Relevance, read_judgements
from ontosim.formats.inputs.labels import read_labels
from ontosim.formats.lists import make_concept_parser, read_concept_table, read_concepts, read_names
from ontosim.formats.overrides import override_columns
from ontosim.formats.source import Source

pytestmark = pytest.mark.filterwarnings("error", "ignore:Unused columns", "ignore:.*is used as the")

LABELS = ["cat", "dog", "bird", "leukemia", "cat, dog"]
ONTOLOGY = load(pandas.DataFrame({"id": [f"Z:{n}" for n in range(5)], "label": LABELS, "parent": ""}), cache=False)


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "f").write_text(text.replace(" / ", "\n"))
        return tmp_path / "f"

    return write


def read_findings(text):
    """Return (patient, concept, whether it is present) for each concept cell."""
    specs = {
        "entity": ColumnSpec(["patient"]),
        "concept": ColumnSpec(["concept"], make_concept_parser(ONTOLOGY), is_repeatable=True),
    }
    table = read_concept_table(Source("f", text.replace(" / ", "\n").encode()), ONTOLOGY)
    selected = select_columns(table, specs, status="mask")
    rows = zip(
        selected.get_cells("entity"), selected.is_affirmed.tolist(), *selected.get_columns("concept"), strict=True
    )
    return [(entity, cell, is_present) for entity, is_present, *cells in rows for cell in cells if cell]


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        *(("status", "yes", word) for word in ("no", "FALSE", "not present", "Ruled out", "ruled_out")),
        *(("has_phenotype", "TRUE", "FALSE"), ("present", "x", ""), ("observed", "1", "0"), ("is_present", "Y", "N")),
        *(("excluded", "", "x"), ("negated", "false", "true"), ("excluded", "NA", "1"), ("qualifier", "", "NOT")),
        *(("status", "ja", "nein"), ("present", "+", "-")),
        *(("finding", "present", "absent"), ("review", "approved", "declined"), ("status", "", "excluded")),
    ],
)
def test_status_column_negates_rows(name, present, absent):
    findings = read_findings(f"patient,concept,{name} / P1,cat,{present} / P1,dog,{absent}")
    assert findings == [("P1", "cat", True), ("P1", "dog", False)]


@pytest.mark.parametrize(
    "text",
    [
        "patient,hpo1,hpo2,hpo3 / P1,Z:0,, / P2,Z:0,, / P3,Z:0,Z:1,Z:2",
        "patient,concept / P1,Z:0 / P2,Z:0 / P3,Z:0,Z:1,Z:2",
        "P1,Z:0 / P2,Z:0 / P3,Z:0,Z:1,Z:2",
    ],
)
def test_repeatable_role_takes_every_column(text):
    assert [finding[:2] for finding in read_findings(text)][2:] == [("P3", "Z:0"), ("P3", "Z:1"), ("P3", "Z:2")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("patient,concept,status / P1,cat,present / P1,dog,suspected", "'suspected' on line 3"),
        ("patient,concept,present / P1,cat,yes / P1,dog,no / P1,bird,", "'' on line 4"),
        ("patient,concept,checked / P1,cat,yes / P1,dog,no", "'no' in 'checked' on line 3.*status='checked'"),
        ("patient,concept,status / P1,cat,unknown / P1,dog,not assessed", "'unknown' in 'status' on line 2"),
        ("patient,concept,result / P1,cat,+ / P1,dog,-", "'-' in 'result' on line 3"),
        ("patient,concept,value / P1,cat,1 / P1,dog,-1", "'-1' in 'value' on line 3"),
        ("patient,concept,exam / P1,cat,abnormal / P1,dog,normal", "'normal' in 'exam' on line 3"),
        ("patient,concept,note / P1,cat,mild / P1,dog,left / P1,bird,late / P2,cat,ruled out", "'ruled out' in 'note'"),
        ("patient,concept,flag / P1,cat,1 / P1,dog,0", "'0' in 'flag' on line 3"),
        ("patient,concept,ruled out terms / P1,cat,dog / P2,dog,bird", "could each be the concept .* line 2"),
        ("patient,concept / P1,cat / Smith, Anna,dog", "line 3"),
        ("patient,concept,patient / P1,cat,P2 / P1,dog,P3", "could each be the entity"),
        ("concept,ward,bed / cat,a,x1 / dog,b,x2", "could each be the entity.*--column entity=NAME"),
    ],
)
def test_ambiguous_table_is_rejected_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        read_findings(text)


def test_unused_columns_are_named_in_one_warning():
    with pytest.warns(OntosimWarning) as warnings:
        findings = read_findings(",patient,sex,concept,label,onset / 0,P1,F,Z:0,cat,Z:2 / 1,P2,F,Z:1,dog,Z:3")
    assert findings == [("P1", "Z:0", True), ("P2", "Z:1", True)]
    assert [str(warning.message) for warning in warnings] == ["Unused columns of f: 'sex', 'onset'."]


@pytest.mark.parametrize(("role", "expected"), [("status", [1, 0]), ("excluded", [0, 1]), ("ignore", [1, 1])])
def test_overrides_settle_every_choice(role, expected):
    with override_columns({"entity": "bed", "f:concept": 1, role: "Checked"}):
        findings = read_findings("concept,bed,checked / cat,x1,yes / dog,x2,no")
    assert findings == [("x1", "cat", expected[0]), ("x2", "dog", expected[1])]


@pytest.mark.parametrize(("columns", "message"), [({"entity": "bde"}, "f has patient"), ({"gene": 1}, "roles are")])
def test_override_that_applies_to_no_table_is_an_error(columns, message):
    with pytest.raises(OptionError, match=message), override_columns(columns):
        read_findings("patient,concept / P1,cat")


def test_negated_rows_of_a_list_are_dropped_with_a_warning(write):
    with pytest.warns(OntosimWarning, match="negated.*line 3"):
        assert read_concepts(write("concept,include / cat,yes / dog,no / bird,yes"), ONTOLOGY).tolist() == [0, 2]


@pytest.mark.parametrize(
    "names", [["Leukemia, acute myeloid"], ["Leukemia, acute myeloid", "cat"], ["cat, wild", "dog, wild", "bird; tame"]]
)
def test_line_of_a_list_is_not_cut_at_its_comma(write, names):
    assert read_names(write("\n".join(names)), ONTOLOGY).columns == [names]


@pytest.mark.parametrize("make", [pandas.Series, polars.Series, lambda names: pandas.DataFrame({"x": names})])
def test_series_is_a_list(make):
    assert read_concepts(make(["dog", "Z:0"]), ONTOLOGY).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("related", ["yes", "no", "yes"], [1, 3]),
        ("relevant", ["TRUE", "FALSE", "TRUE"], [1, 3]),
        ("excluded", ["0", "1", "0"], [1, 3]),
        ("pmid", ["31234567", "9876543", "22222222"], [1, 2, 3]),
        ("paper", ["31234567", "9876543", "22222222"], [1, 2, 3]),
        ("rank", ["1", "3", "2"], [1, 2, 3]),
    ],
)
def test_judgements_with_a_column_that_is_not_a_rating(write, name, cells, expected):
    rows = (f"cat,{label},{cell}" for label, cell in zip(LABELS[1:4], cells, strict=True))
    judgements = read_judgements(write(f"query,target,{name} / " + " / ".join(rows)), ONTOLOGY)
    assert isinstance(judgements, Relevance)
    assert judgements.relevant.indices.tolist() == expected


def test_yes_no_column_of_labels_is_the_value(write):
    with pytest.warns(OntosimWarning):
        labels = read_labels(write("notes,concept,is_pet / a,cat,yes / b,bird,no"), ONTOLOGY)
    assert [labels.classes[value] for value in labels.values] == ["yes", "no"]


def test_unquoted_comma_of_a_known_label_does_not_split_it():
    assert read_findings("patient,concept / P1,cat, dog / P2,bird") == [("P1", "cat, dog", True), ("P2", "bird", True)]


def test_hash_starts_a_name_unless_the_row_is_commented_out():
    with pytest.warns(OntosimWarning, match="skipped as comments: line 3"):
        findings = read_findings("patient,concept / #A1,cat / #P2,dog / P3,bird / P4,cat / P5,cat")
    assert [entity for entity, *_ in findings] == ["#A1", "P3", "P4", "P5"]


@pytest.mark.parametrize("text", ["term, note / dog, a / cat, b", '["dog", "Z:0"]'])
def test_typed_and_json_lists(write, text):
    assert read_concepts(write(text), ONTOLOGY).tolist() == [1, 0]


def test_excluded_labels_are_skipped(write):
    with pytest.warns(OntosimWarning, match=r"negated.*line 3"):
        labels = read_labels(write("concept,class,exclude / cat,a,no / dog,b,yes / bird,b,no"), ONTOLOGY)
    assert labels.concepts.tolist() == [0, 2]
