import json
from pathlib import Path

IRREGULAR_OBO = """format-version: 1.2
import: other.obo

[Term]
id: X:1
is_a: X:2

[Term]
id: X:2
is_a: X:1
is_a: X:9

[Term]
id: X:3
is_a: X:4

[Term]
id: X:4
is_obsolete: true
"""


def test_counts(ontosim):
    summary = json.loads(ontosim("info zoo.obo --format json").out)
    assert (summary["concepts"], summary["edges"], summary["roots"]) == (6, 4, ["Z:1", "Z:6"])
    assert "2020-01-01" in summary["version"]
    assert summary["relations_used"] == ["is_a"]
    assert summary["relations_present"] == {"is_a": 4, "part_of": 1}
    assert summary["subsets"] == {"pets": 3}
    assert [diagnostic["code"] for diagnostic in summary["diagnostics"]] == ["obsolete_terms"]


def test_relations_change_the_taxonomy(ontosim):
    ontosim("info zoo.obo --relations is_a,part_of -o zoo.json")
    summary = json.loads(Path("zoo.json").read_text())
    assert (summary["edges"], summary["roots"], summary["depth"]) == (5, ["Z:1"], 3)


def test_diagnostics(ontosim):
    Path("odd.obo").write_text(IRREGULAR_OBO)
    diagnostics = json.loads(ontosim("info odd.obo --format json").out)["diagnostics"]
    assert {diagnostic["code"]: (diagnostic["count"], diagnostic["examples"]) for diagnostic in diagnostics} == {
        "cycles": (1, ["X:1 = X:2"]),
        "obsolete_terms": (1, ["X:4"]),
        "obsolete_parents": (1, ["X:4"]),
        "undeclared_parents": (1, ["X:9"]),
        "unresolved_imports": (1, ["other.obo"]),
    }


def test_edges_across_aspects_are_reported(ontosim):
    Path("two.obo").write_text(
        "[Term]\nid: X:1\nnamespace: a\n\n[Term]\nid: X:2\nnamespace: b\nrelationship: part_of X:1\n"
    )
    summary = json.loads(ontosim("info two.obo --format json").out)
    assert (summary["edges"], summary["aspects"]) == (0, {"a": 1, "b": 1})
    assert [(d["code"], d["examples"]) for d in summary["diagnostics"]] == [("edges_across_aspects", ["X:2 to X:1"])]


def test_piped_output_is_tsv(ontosim):
    summary = {row["item"]: row["value"] for row in ontosim("info zoo.obo").rows}
    assert (summary["concepts"], summary["roots"]) == ("6", "animal (Z:1), tail (Z:6)")
