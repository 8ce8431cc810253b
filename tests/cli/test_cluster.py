from pathlib import Path

import pytest
from scipy.stats import entropy

COLUMNS = ["concept_id", "concept_label", "cluster", "representative_id", "representative_label"]
CONDITIONS = """Cluster,ID,p.adjust,note,note
up,Z:3,0.04,a,b
up,Z:4,0.02,c,d
down,Z:30,0.01,e,f
down,Z:99,0.001,g,h
down,Z:5,0.03,i,j
"""


def test_summary_and_levels_match_rows(ontosim):
    rows = ontosim("cluster example:health -k 6").rows
    summary = ontosim("cluster example:health -k 6 --summary")
    assert list(rows[0]) == COLUMNS
    assert summary.get_column("size") == [str(sum(r["cluster"] == c for r in rows)) for c in "123456"]
    levels = ontosim("cluster example:health -k 6 --levels")
    assert levels.get_column("level_2") == levels.get_column("cluster")
    assert levels.get_column("level_2_label") == levels.get_column("representative_label")


def test_preserves_enrichment_rows_and_columns(ontosim):
    Path("in.csv").write_text(CONDITIONS)
    result = ontosim("cluster zoo.obo --concepts in.csv -k 2")
    input_columns = ["input_Cluster", "ID", "p.adjust", "input_note", "input_input_note"]
    assert list(result.rows[0]) == [*COLUMNS, "cluster_name", "is_significant", *input_columns, "note"]
    assert [",".join(row[name] for name in input_columns) for row in result.rows] == CONDITIONS.split()[1:]
    assert result.get_column("cluster") == ["1", "1", "1", "0", "2"]
    assert result.get_column("representative_label") == ["cat", "cat", "cat", "", "bird"]
    assert "is not a concept" in result.get_column("note")[3]
    assert "'p.adjust'" in result.err
    assert ontosim("cluster zoo.obo --concepts in.csv --levels").get_column("level_1")[3] == "0"


def test_empty_and_single_term_lists(ontosim):
    Path("in.csv").write_text("ID,p.adjust\n")
    result = ontosim("cluster zoo.obo --concepts in.csv")
    assert (result.status, "a header and no rows" in result.err) == (1, True)
    Path("in.csv").write_text("ID,p.adjust\nZ:3,0.01\n")
    assert ontosim("cluster zoo.obo --concepts in.csv").get_column("representative_id") == ["Z:3"]


def test_terminal_output_starts_with_summary(on_terminal):
    Path("in.csv").write_text(CONDITIONS)
    text = on_terminal("cluster zoo.obo --concepts in.csv")
    assert text.index("influential") < text.index("concept id")


def test_against_reports_changes(ontosim):
    Path("new.obo").write_text(Path("zoo.obo").read_text().replace("Z:4\nname: dog", "Z:8\nname: fox"))
    result = ontosim("cluster zoo.obo --against new.obo")
    assert [(r["change"], r["concept_label"]) for r in result.rows] == [("added", "fox"), ("removed", "dog")]
    assert "ARI 1.0000 over 5 shared" in result.err
    assert ontosim("cluster zoo.obo --against example:health").status == 1


@pytest.mark.parametrize(
    "options", ["--p-value p", "--summary --levels", "--concepts a --against b", "--concepts a --sigma 1"]
)
def test_rejects_conflicting_options(ontosim, options):
    assert ontosim(f"cluster zoo.obo {options}").status == 2


def test_evaluate_clusters(ontosim):
    Path("found.tsv").write_text("concept_id\tconcept_label\tcluster\na\tA\t1\nb\tB\t1\nc\tC\t1\nd\tD\t2\ne\tE\t2\n")
    Path("gold.csv").write_text("a,x\nb,x\nc,y\nd,y\n")
    result = ontosim("evaluate clusters found.tsv gold.csv")
    assert [float(result.rows[0][name]) for name in ("concepts", "ari", "error_rate")] == [4, 0, 0.25]
    # The cluster sizes are 3 and 1, the class sizes 2 and 2, and the contingency counts 2, 1 and 1.
    clusters, classes, overlaps = entropy([3, 1]), entropy([2, 2]), entropy([2, 1, 1])
    nmi = 2 * (clusters + classes - overlaps) / (clusters + classes)
    assert float(result.rows[0]["nmi"]) == pytest.approx(nmi, abs=1e-6)
    assert "only in found.tsv" in result.err
    Path("gold.csv").write_text("a,x\na,y\n")
    assert "Give each concept one cluster" in ontosim("evaluate clusters found.tsv gold.csv").err
