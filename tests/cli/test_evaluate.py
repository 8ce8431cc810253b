from pathlib import Path

import pytest
from scipy.stats import pearsonr

EXAMPLE = "example:health --judgements example:health-judgements"


@pytest.fixture
def run_evaluate(ontosim):
    def run(text, options="-m path"):
        Path("j.tsv").write_text(text)
        return ontosim(f"evaluate zoo.obo --judgements j.tsv {options}")

    return run


def parse_metrics(result):
    assert result.status == 0, result.err
    return {row["metric"]: float(row["value"]) for row in result.rows}


def test_pairs_are_directed_unless_symmetric(run_evaluate):
    # From cat: mammal, then dog and animal in a tie. From mammal: a tie of cat, dog and animal.
    assert parse_metrics(run_evaluate("cat\tdog\n"))["map"] == pytest.approx((1 / 2 + 1 / 3) / 2, abs=1e-6)
    assert parse_metrics(run_evaluate("cat\tmammal\n"))["map"] == 1
    symmetric = parse_metrics(run_evaluate("cat\tmammal\n", "-m path --symmetric"))
    assert symmetric["map"] == pytest.approx((1 + (1 + 1 / 2 + 1 / 3) / 3) / 2, abs=1e-6)


def test_grades_of_zero_are_not_relevant(run_evaluate):
    assert parse_metrics(run_evaluate("query\ttarget\trelevance\ncat\tmammal\t2\ncat\tbird\t0\n"))["map"] == 1


def test_the_best_threshold(run_evaluate):
    [row] = run_evaluate("cat\tdog\ncat\tmammal\n", "-m path --table best-f1").rows
    actual = [float(row[name]) for name in ("precision", "recall", "f1", "fallout")]
    assert actual == pytest.approx([2 / 3, 1, 0.8, 1 / 3], abs=1e-6)


def test_rated_word_uses_max_over_senses(run_evaluate):
    with Path("zoo.obo").open("a") as zoo:
        zoo.write('\n[Term]\nid: Z:8\nname: catbird\nsynonym: "cat" RELATED []\nis_a: Z:5\n')
    result = run_evaluate("word1\tword2\trating\ncat\tbird\t4\ncat\tdog\t3\ndog\tbird\t1\ncat\tyeti\t2\n")
    assert parse_metrics(result)["pearson"] == pytest.approx(pearsonr([1 / 2, 1 / 3, 1 / 4], [4, 3, 1])[0], abs=1e-6)
    assert "yeti" in result.err


def test_exclude_hides_a_relation(run_evaluate):
    assert parse_metrics(run_evaluate("tail\tcat\n", "-m dong"))["map"] == 1
    excluded = parse_metrics(run_evaluate("tail\tcat\n", "-m dong --exclude part_of"))
    assert excluded["map"] == pytest.approx(sum(1 / rank for rank in range(1, 6)) / 5, abs=1e-6)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("cat\tcat\n", "", "no relevant pair"),
        ("cat\tdog\t3\n", "", "A correlation needs"),
        ("cat\tdog\n", "--exclude is_a", "part of the taxonomy"),
        ("cat\tdog\n", "-m lin -p beta=1", "No selected measure"),
        ("query\ttarget\trelevant\ncat\tdog\tno\n", "", "no relevant pair"),
    ],
)
def test_invalid_input_is_reported(run_evaluate, text, options, message):
    result = run_evaluate(text, options)
    assert result.status == 1
    assert message in result.err


def test_tuned_file_is_accepted_as_measure_and_plotted(ontosim):
    assert ontosim(f"tune {EXAMPLE} -m dong -o mine.json").status == 0
    assert "from mine.json, best threshold" in ontosim("similar example:health Dentist -m mine.json").err
    result = ontosim(f"evaluate {EXAMPLE} -m lin -m mine.json --table best-f2 --plot f.svg")
    assert result.get_column("measure") == ["lin", "mine.json"]
    assert "dong (beta=0.8)" in Path("f.svg").read_text()
