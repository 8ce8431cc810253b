"""IC models and user-supplied IC tables, against closed-form values."""

from math import inf, log, sqrt

import pytest
from strategies import parse_hierarchy

import ontosim
from ontosim.cli.app import run
from ontosim.errors import InputError, OntosimWarning, OptionError

# Six concepts, three leaves (D, E and B), and a greatest depth of 3.
TREE = parse_hierarchy("A<R B<R C<A D<C E<C")
TABLE = {"R": 0, "A": 1, "B": 2, "C": 3, "D": 4, "E": 6}


def compute_ic(concept, ic):
    return ontosim.measure("resnik", TREE.load(), ic=ic).score(concept, concept)


@pytest.mark.parametrize(
    ("ic", "expected"),
    [
        ("seco", [0, 1 - log(3) / log(6), 1]),
        ("sanchez", [0, -log((2 / 3 + 1) / 4), -log((1 / 4 + 1) / 4)]),
        ("zhou", [0, (1 - log(3) / log(6) + log(3) / log(4)) / 2, 1]),
        (TABLE, [0, 3, 4]),
    ],
)
def test_ic_model_values(ic, expected):
    assert [compute_ic(concept, ic) for concept in "RCD"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("jaccard", {}, 3 / 5),
        ("dice", {}, 6 / 8),
        ("phenodigm", {}, sqrt(3 / 5 * 1)),  # C has half of the concepts, which is one bit.
        ("phenodigm", {"ic": TABLE}, sqrt(3 / 5 * 3)),
        ("schlicker", {}, log(2) / log(6) / 2),
        ("schlicker", {"ic": "seco"}, log(2) / log(6) / 2),
        ("information_coefficient", {"ic": TABLE}, 6 / 10 * 3 / 4),
        ("xgrasm", {"ic": TABLE}, (1 + 3) / 10),
        ("jiang_conrath", {"ic": TABLE, "form": "inverse"}, 1 / 5),
        ("jiang_conrath", {"ic": TABLE, "form": "capped"}, 1 - 4 / 6),
    ],
)
def test_sibling_scores(name, options, expected):
    assert ontosim.measure(name, TREE.load(), **options).score("D", "E") == pytest.approx(expected)


def test_tversky_alpha_weights_subject_in_set_measures():
    tversky = ontosim.measure("tversky", TREE.load(), alpha=1, beta=0)
    assert (tversky.score("D", "A"), tversky.score("A", "D")) == (0.5, 1)
    average = ontosim.set_measure("best_match_average", tversky)
    assert (average.score(["D"], ["A"]), average.score(["A"], ["D"])) == (0.5, 1)


def test_simgic_uses_selected_ic():
    simgic = ontosim.set_measure("simgic", ontosim.measure("lin", TREE.load(), ic=TABLE))
    assert simgic.score(["D"], ["E", "B"]) == pytest.approx(4 / 16)
    assert "IC from the given table" in simgic.method


@pytest.mark.parametrize(
    ("value", "message"), [(None, "no value for 1 of 6"), (inf, "no value"), (2, "below an ancestor's for 1")]
)
def test_missing_or_non_monotonic_ic_uses_parent_value(value, message):
    with pytest.warns(OntosimWarning, match=message):
        assert compute_ic("D", TABLE | {"D": value}) == 3


@pytest.mark.parametrize(
    ("ic", "error", "message"),
    [
        ("secco", OptionError, "seco, sanchez, zhou"),
        ({"A": "high"}, OptionError, "one number"),
        ({"A": -1}, InputError, "0 or more"),
        ({}, InputError, "no IC value"),
    ],
)
def test_invalid_ic_source_raises(ic, error, message):
    with pytest.raises(error, match=message):
        compute_ic("A", ic)


def test_ic_option_reads_table(tmp_path, capsys):
    obo, table = tmp_path / "tree.obo", tmp_path / "values.csv"
    obo.write_text(TREE.to_obo())
    table.write_text("IC;term\n0;R\n1,5;A\nInf;B\n2,5;C\n4;D\n6;E\n9;Gone\n")
    assert run(["compare", str(obo), "D", "E", "-m", "lin", "--ic", str(table)]) == 0
    out, err = capsys.readouterr()
    assert float(out.splitlines()[1].split("\t")[5]) == 0.5
    assert all(text in err for text in ("IC from values.csv", "'Gone'", "no value for 1 of 6"))


def test_ic_keyword_and_score_file_read_paths(tmp_path):
    (tmp_path / "ic.tsv").write_text("".join(f"{concept}\t{value}\n" for concept, value in TABLE.items()))
    (tmp_path / "pairs.tsv").write_text("subject\tobject\nD\tE\n")
    [row] = ontosim.measure("lin", TREE.load(), ic=tmp_path / "ic.tsv").score_file(tmp_path / "pairs.tsv", oak=True)
    assert (row["score"], row["ancestor_id"], row["jaccard_similarity"]) == (6 / 10, "C", 3 / 5)
