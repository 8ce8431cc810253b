from pathlib import Path

import pytest

RANK = "rank zoo.obo --annotations homes.tsv"


@pytest.fixture(autouse=True)
def _annotation_file(_zoo_directory):
    Path("homes.tsv").write_text("entity\tconcept\nflat\tZ:3\nfarm\tZ:3\nfarm\tZ:4\nnest\tZ:5\n")


def test_single_query(ontosim):
    result = ontosim(f"{RANK} cat dog -k 2")
    assert list(result.rows[0])[:7] == ["query_id", "rank", "entity_id", "entity_label", "score", "reason", "p_value"]
    assert (result.get_column("rank"), result.get_column("entity_id")) == (["1", "2"], ["farm", "flat"])
    assert result.err.count("Method: likelihood ratio") == 1


def test_query_file_with_output_file(ontosim):
    Path("queries.tsv").write_text("query\tconcept\none\tbird\ntwo\tdog\n")
    assert ontosim(f"{RANK} --queries queries.tsv -k 1 -o out.csv").status == 0
    rows = [line.split(",")[:3] for line in Path("out.csv").read_text().splitlines()[1:]]
    assert rows == [["one", "1", "nest"], ["two", "1", "farm"]]


def test_explain_gives_a_row_for_each_finding(ontosim):
    result = ontosim(f"{RANK} cat --excluded dog -k 1 --explain")
    assert result.get_column("entity_id") == ["flat", "flat"]
    findings = {(row["concept_label"], row["finding"], row["relation"]) for row in result.rows}
    assert findings == {("cat", "observed", "same"), ("dog", "excluded", "none")}


def test_panel_keeps_the_scores_and_exclusions_can_be_switched_off(ontosim):
    Path("panel.txt").write_text("nest\nflat\n")
    scores = {row["entity_id"]: row["score"] for row in ontosim(f"{RANK} cat dog").rows}
    result = ontosim(f"{RANK} cat dog --entities panel.txt")
    assert [(row["entity_id"], row["score"]) for row in result.rows] == [(n, scores[n]) for n in ("flat", "nest")]
    without = ontosim(f"{RANK} cat --excluded dog --no-exclusions").get_column("score")
    assert (
        without
        == ontosim(f"{RANK} cat").get_column("score")
        != ontosim(f"{RANK} cat --excluded dog").get_column("score")
    )


def test_plot_writes_the_report_beside_the_table(ontosim):
    assert ontosim(f"{RANK} cat --plot report.html").out == ontosim(f"{RANK} cat").out
    assert "homes.tsv" in Path("report.html").read_text()
    assert "ends in .html" in ontosim(f"{RANK} cat --plot report.png").err


def test_find_searches_entities(ontosim):
    rows = ontosim("find zoo.obo far --annotations homes.tsv").rows
    assert [(row["entity_id"], row["annotation_count"]) for row in rows] == [("farm", "2")]


def test_set_measure_option(ontosim):
    result = ontosim(f"{RANK} cat -s simui")
    assert list(map(float, result.get_column("score"))) == pytest.approx([3 / 3, 3 / 4, 1 / 4])
    assert "best_match_average of lin" in ontosim(f"{RANK} cat -m lin").err


def test_terminal_output_shows_labels_and_reasons(on_terminal):
    text = on_terminal(f"{RANK} cat")
    assert "flat" in text and "cat +0." in text and "query" not in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (RANK, "Give either"),
        (f"{RANK} cat --queries homes.tsv", "Give either"),
        ("rank zoo.obo cat", "Give --annotations"),
        (f"{RANK} cat -p a=1", "apply to a measure"),
        (f"{RANK} unicorn", "not a concept"),
        (f"{RANK} cat -s nearest", "no set measure"),
        (f"{RANK} cat -o homes.tsv", "one of the inputs"),
    ],
)
def test_invalid_arguments_fail(ontosim, line, message):
    result = ontosim(line)
    assert result.status != 0 and message in result.err and not result.out


def test_comma_separated_concepts(ontosim):
    assert ontosim(f"{RANK} cat,dog").rows == ontosim(f"{RANK} cat dog").rows != []


@pytest.mark.parametrize("cell", ["Z:3,Z:4", "Z:3 Z:4", "Z:3|Z:4|Z:99", "cat; dog;", "cat, dog"])
@pytest.mark.parametrize("header", ["", "Patient\tPhenotypes\n"])
def test_wide_and_long_query_tables_are_equivalent(ontosim, header, cell):
    Path("wide.tsv").write_text(f"{header}one\t{cell}\ntwo\tZ:5\n")
    Path("long.tsv").write_text("query\tconcept\none\tZ:3\none\tZ:4\ntwo\tZ:5\n")
    for command in (f"{RANK} --queries", "matrix zoo.obo --annotations homes.tsv --entities"):
        assert ontosim(f"{command} wide.tsv").rows == ontosim(f"{command} long.tsv").rows != []


def test_unknown_label_is_not_split_at_comma(ontosim):
    Path("queries.tsv").write_text("query\tconcept\none\tcat, wild\ntwo\tdog\n")
    result = ontosim(f"{RANK} --queries queries.tsv")
    assert set(result.get_column("query_id")) == {"two"}
    assert "'cat, wild'" in result.err
