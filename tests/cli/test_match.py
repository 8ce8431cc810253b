import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ontosim import load_alignment

MATCH = "match example:clinic example:health"


def read_label_pairs(path):
    alignment = load_alignment(path)
    rows = zip(alignment["subject_label"], alignment["object_label"], alignment.mappings, strict=True)
    return {(subject, object_) for subject, object_, mapping in rows if not mapping.is_negated}


def test_a_pipe_gets_sssom_and_each_row_has_a_reason(ontosim):
    result = ontosim(MATCH)
    assert result.status == 0
    assert result.out.startswith("#curie_map:\n")
    assert "\nclinic:Womb\tWomb\tskos:exactMatch\thealth:Uterus\tUterus\t" in result.out
    assert "Method: " in result.err
    ontosim(f"{MATCH} -o found.sssom.tsv")
    ontosim(f"{MATCH} -o found.rdf")
    assert Path("found.sssom.tsv").read_text() == result.out
    assert load_alignment("found.rdf").mappings == load_alignment("found.sssom.tsv").mappings
    assert all(load_alignment("found.rdf")["comment"])


def test_a_terminal_gets_a_table(on_terminal):
    printed = on_terminal(MATCH)
    assert re.search("Womb +exact +Uterus", printed)
    assert "curie_map" not in printed


def test_reruns_give_the_same_bytes():
    runs = []
    for seed in "12":
        line = f"{MATCH} --threads {seed} --plot r.html --candidates c.rdf".split()
        environment = os.environ | {"PYTHONHASHSEED": seed}
        out = subprocess.check_output([sys.executable, "-m", "ontosim", *line], env=environment)
        runs.append((out, Path("r.html").read_bytes(), Path("c.rdf").read_bytes()))
    assert runs[0] == runs[1]


def test_extra_output_files(ontosim):
    ontosim(f"{MATCH} -o f.tsv --removed r.tsv --unmatched u.csv --candidates c.tsv")
    assert read_label_pairs("c.tsv") > read_label_pairs("f.tsv")
    assert not read_label_pairs("r.tsv") & read_label_pairs("f.tsv")
    assert "disjoint" in load_alignment("r.tsv")["comment"][0]
    assert "source,https://example.org/clinic#Invoice,Invoice\n" in Path("u.csv").read_text()


def test_known_decisions_are_respected(ontosim):
    Path("known.csv").write_text("source,target,decision\nWomb,Uterus,reject\nInvoice,Care plan,accept\n")
    result = ontosim(f"{MATCH} --known known.csv --no-repair -o f.tsv")
    assert "known=known.csv, no repair; from clinic.ttl (1.0) by is_a to health.ttl" in result.err
    assert ("Invoice", "Care plan") in read_label_pairs("f.tsv")
    assert ("Womb", "Uterus") not in read_label_pairs("f.tsv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o x.txt", "output format"),
        ("--plot x.png", ".html"),
        ("-o x.tsv --removed x.tsv", "two outputs"),
        ("--known k.tsv -o k.tsv", "one of the inputs"),
        ("--known k.tsv --unmatched k.tsv", "one of the inputs"),
        ("--known absent.tsv", "Cannot read"),
    ],
)
def test_invalid_options_fail(ontosim, options, message):
    Path("k.tsv").write_text("Womb\tUterus\n")
    result = ontosim(f"{MATCH} {options}")
    assert result.status != 0
    assert message in result.err
    assert Path("k.tsv").read_text() == "Womb\tUterus\n"


def test_evaluate_an_alignment(ontosim):
    Path("f.csv").write_text("source,target\nWomb,Uterus\nSkin,Gum\n")
    line = "evaluate alignment f.csv example:clinic-health --source example:clinic --target example:health"
    (summary,) = ontosim(line).rows
    assert [float(summary[name]) for name in ("precision", "recall")] == pytest.approx([1 / 2, 1 / 44], abs=1e-6)
    errors = ontosim(f"{line} --table errors")
    assert errors.get_column("error") == ["wrong"] + ["missed"] * 43
    assert errors.get_column("subject_label")[0] == "Skin"
    assert ontosim(f"{line} --table ranking -n 2").get_column("precision_at_n") == [f"{1 / 2 / 44:.6f}"]


def test_table_ids_round_trip_as_valid_iris(ontosim):
    Path("a.tsv").write_text("child\tparent\nGuide dog\tCat/dog\n")
    Path("b.tsv").write_text("child\tparent\nguide dogs\tcats/dogs\n")
    Path("reference.csv").write_text("source,target\nGuide dog,guide dogs\nCat/dog,cats/dogs\n")
    for name in ("found.tsv", "found.rdf", "found.csv"):
        ontosim(f"match a.tsv b.tsv -o {name}")
        for options in ("", "--source a.tsv", "--source a.tsv --target b.tsv"):
            assert ontosim(f"evaluate alignment {name} reference.csv {options}").get_column("f1") == ["1.000000"]
    assert "\nlocal:Cat%2Fdog\t" in Path("found.tsv").read_text()
    assert '#Guide%20dog"' in Path("found.rdf").read_text()
    assert "\nGuide dog,Guide dog," in Path("found.csv").read_text()


@pytest.mark.parametrize("column_name", ["", "Relation", "Decision"])
def test_a_question_mark_neither_accepts_nor_rejects(ontosim, column_name):
    header = f"source,target,{column_name}\n" if column_name else ""
    accept_value = "accept" if column_name == "Decision" else "="
    Path("known.csv").write_text(f"{header}Womb,Uterus,?\nSkin,Gum,?\nInvoice,Care plan,{accept_value}\n")
    result = ontosim(f"{MATCH} --known known.csv --no-repair -o f.tsv")
    assert "neither accepted nor rejected (2 of them)" in result.err
    assert {("Womb", "Uterus"), ("Invoice", "Care plan")} <= read_label_pairs("f.tsv")
    assert ("Skin", "Gum") not in read_label_pairs("f.tsv")


def test_the_ids_of_a_table_get_the_prefix_local(ontosim):
    Path("a.csv").write_text("child,parent\nDog,Animal\n")
    Path("b.csv").write_text("child,parent\nDogs,Animals\n")
    assert "local:Dog\tDog\tskos:exactMatch\tlocal:Dogs\t" in ontosim("match a.csv b.csv").out
