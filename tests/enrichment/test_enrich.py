import math
import pickle
from itertools import combinations

import numpy as np
import pandas
import pytest
from hypothesis import given, strategies as st
from scipy.stats import false_discovery_control, hypergeom

import ontosim
from ontosim.cli.app import run
from ontosim.enrichment.statistics import adjust_benjamini_hochberg, compute_hypergeometric_p_values

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")

STEROL = ["HMGCR", "HMGCS1", "SQLE", "FDFT1", "LSS", "MVD", "DHCR7"]
GLYCOLYSIS = ["HK1", "GPI", "ALDOA", "TPI1", "GAPDH", "ENO1"]


@pytest.fixture(scope="module")
def genes():
    return ontosim.load_annotations("example:process-genes", ontosim.load("example:processes", cache=False))


@given(st.data())
def test_p_values_match_scipy(data):
    population = data.draw(st.integers(1, 30_000))
    sample_size, set_size = data.draw(st.integers(0, population)), data.draw(st.integers(0, min(population, 600)))
    counts = np.arange(min(sample_size, set_size) + 1)[::7]
    p_values = compute_hypergeometric_p_values(counts, np.full(len(counts), set_size), sample_size, population)
    expected = hypergeom.sf(counts - 1, population, set_size, sample_size)
    assert p_values == pytest.approx(expected, rel=1e-6, abs=1e-290)


@given(st.lists(st.floats(0, 1), min_size=1))
def test_adjustment_matches_scipy(p_values):
    assert adjust_benjamini_hochberg(np.array(p_values)) == pytest.approx(false_discovery_control(p_values))


@pytest.mark.parametrize("background_step", [1, 2])
def test_rows_match_a_naive_analysis(genes, background_step):
    study = set(STEROL + GLYCOLYSIS)
    background = study | set(list(genes)[::background_step])
    sets = {}
    for gene in background:
        for ancestor in {ancestor.id for term in genes[gene] for ancestor in genes.ontology[term].ancestors}:
            sets.setdefault(ancestor, set()).add(gene)
    sets = {term: members for term, members in sets.items() if 10 <= len(members) <= 100}
    p_values = [
        hypergeom.sf(len(members & study) - 1, len(background), len(members), len(study)) for members in sets.values()
    ]
    expected = dict(zip(sets, zip(p_values, false_discovery_control(p_values), strict=True), strict=True))
    result = ontosim.enrich(study, genes, background, max_size=100, all_rows=True)
    assert set(result["concept_id"]) == {term for term, members in sets.items() if members & study}
    for row in result:
        members = sets[row["concept_id"]]
        assert (row["p_value"], row["p_adjusted"]) == pytest.approx(expected[row["concept_id"]], rel=1e-9)
        assert (row["entities"].split("|"), row["set_size"]) == (sorted(members & study), len(members))
        fold = len(members & study) / len(study) / (len(members) / len(background))
        assert row["fold_enrichment"] == pytest.approx(fold)
        assert (row["is_significant"] == "yes") == (row["cluster"] > 0) == (row["p_adjusted"] < 0.05)


def test_conditions_share_themes(genes):
    result = ontosim.enrich({"a": STEROL, "b": STEROL + GLYCOLYSIS}, genes, k=2)
    summary = result.summary()
    assert dict(zip(summary["cluster_name"], summary["conditions"], strict=True)) == {
        "cholesterol biosynthetic process": "a|b",
        "glycolysis": "b",
    }
    assert summary["p_value"][0] == pytest.approx(math.comb(15, 7) / math.comb(len(genes), 7))
    assert len(set(zip(result["concept_id"], result["cluster"], strict=True))) == len(set(result["concept_id"]))
    assert list(pickle.loads(pickle.dumps(result)).rows()) == list(result.rows())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "long.csv",
            "gene,group\n"
            + "".join(f"{g},{c}\n" for c, members in (("a", STEROL), ("b", GLYCOLYSIS)) for g in members),
        ),
        ("bare.tsv", "".join(f"{c}\t{g}\n" for c, members in (("a", STEROL), ("b", GLYCOLYSIS)) for g in members)),
        ("wide.csv", "a,b\n" + "".join(f"{a},{b}\n" for a, b in zip(STEROL, [*GLYCOLYSIS, ""], strict=True))),
        ("sets.gmt", "\t".join(["a", "-", *STEROL]) + "\n" + "\t".join(["b", "-", *GLYCOLYSIS])),
    ],
)
def test_each_layout_of_conditions_gives_the_same_rows(genes, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    expected = ontosim.enrich({"a": STEROL, "b": GLYCOLYSIS}, genes)
    assert list(ontosim.enrich(tmp_path / name, genes).rows()) == list(expected.rows())


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(STEROL),
        ", ".join(STEROL),
        " ".join(STEROL),
        "\n".join(["symbol", *STEROL[::-1], "LSS"]),
        "gene,log2FoldChange,padj\n" + "".join(f"{gene},-2,0.001\n" for gene in STEROL),
    ],
)
def test_each_layout_of_one_list_gives_the_same_rows(genes, tmp_path, text):
    (tmp_path / "list.txt").write_text(text)
    expected = list(ontosim.enrich(STEROL, genes).rows())
    assert list(ontosim.enrich(tmp_path / "list.txt", genes).rows()) == expected
    assert list(ontosim.enrich(pandas.Series(STEROL), genes).rows()) == expected


def test_unfiltered_expression_table_is_rejected_as_a_list_but_not_as_background(genes):
    table = pandas.DataFrame({"gene": list(genes), "padj": np.linspace(0, 1, len(genes))})
    with pytest.raises(ontosim.InputError, match="not filtered"):
        ontosim.enrich(table, genes)
    assert list(ontosim.enrich(STEROL, genes, table).rows()) == list(ontosim.enrich(STEROL, genes).rows())


def test_rare_spelling_of_a_condition_is_merged(genes):
    table = pandas.DataFrame({"gene": STEROL + GLYCOLYSIS, "condition": ["Up.", *["up"] * 6, *["down"] * 6]})
    with pytest.warns(ontosim.OntosimWarning, match="'Up.' is read as 'up'"):
        assert "test of 7, 6 against" in ontosim.enrich(table, genes).method


def test_unused_names_are_reported(genes):
    with pytest.warns(ontosim.OntosimWarning, match="1 of 8 names .* NOSUCH"):
        assert "test of 7 against" in ontosim.enrich([*STEROL, "NOSUCH"], genes).method
    with pytest.warns(ontosim.OntosimWarning, match="not in the background .* LSS"):
        assert "test of 6 against" in ontosim.enrich(STEROL, genes, set(genes) - {"LSS"}).method
    with pytest.raises(ontosim.InputError, match="check the species"):
        ontosim.enrich(["NOSUCH"], genes)


def test_symbol_with_several_accessions_counts_once(tmp_path):
    rows = [("P1", "A", "X:1"), ("P2", "A", "X:2"), ("P3", "B", "X:1"), ("P4", "C", "X:2"), ("P5", "D", "X:2")]
    (tmp_path / "a.tsv").write_text("entity_id\tentity_label\tconcept_id\n" + "\n".join(map("\t".join, rows)))
    annotations = ontosim.load_annotations(tmp_path / "a.tsv", ontosim.load([("X:1", "X:0"), ("X:2", "X:0")]))
    best = ontosim.enrich(["A", "B"], annotations, min_size=1, all_rows=True)[0]
    assert (best["concept_id"], best["entities"], best["p_value"]) == ("X:1", "A|B", pytest.approx(1 / math.comb(4, 2)))


def test_no_significant_concept_gives_an_empty_table(genes):
    with pytest.warns(ontosim.OntosimWarning, match="No concept is significant"):
        result = ontosim.enrich(["HK1", "CD4"], genes)
    assert (len(result), len(result.summary()), len(result.with_levels())) == (0, 0, 0)
    assert set(ontosim.enrich(["HK1", "CD4"], genes, all_rows=True)["cluster"]) == {0}


@pytest.mark.parametrize("options", [{"cutoff": 0}, {"min_size": 0}, {"max_size": 5}, {"k": 1.5}, {"min_size": 400}])
def test_rejects_invalid_options(genes, options):
    with pytest.raises(ontosim.OptionError):
        ontosim.enrich(STEROL, genes, **options)


def test_command_gives_the_bytes_of_the_library(genes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("\n".join(STEROL))
    (tmp_path / "b.txt").write_text("\n".join(GLYCOLYSIS))
    arguments = "enrich example:processes --annotations example:process-genes --entities a.txt --entities b.txt"
    assert run([*arguments.split(), "-o", "cli.tsv"]) == 0
    ontosim.enrich({"a": STEROL, "b": GLYCOLYSIS}, genes).save("python.tsv")
    assert (tmp_path / "cli.tsv").read_bytes() == (tmp_path / "python.tsv").read_bytes()


@pytest.fixture(scope="module")
def human(shared_data):
    go = ontosim.load(shared_data / "go/go-2019-01.obo.gz", cache=False)
    return ontosim.load_annotations(shared_data / "go/goa_human-2019-01.gaf.gz", go)


def test_three_programs_are_three_themes(human, shared_data):
    names = ontosim.enrich(shared_data / "go/three-programs.txt", human, k=3, aspect="process").summary()[
        "cluster_name"
    ]
    assert [sum(word in name for name in names) for word in ("interferon", "cell cycle", "cholesterol")] == [1, 1, 1]


def test_hallmark_themes_are_coherent(human, shared_data):
    go, observations = human.ontology, {"regulation": [], "overlap": [], "coverage": [], "largest": []}
    edges = np.transpose(go.edges(["regulates", "positively_regulates", "negatively_regulates"])).tolist()
    for line in (shared_data / "go/hallmark-half.gmt").read_text().splitlines():
        result = ontosim.enrich(line.split("\t")[2:], human, aspect="process")
        rows = {go.index(row["concept_id"]): row | {"genes": set(row["entities"].split("|"))} for row in result}
        pairs = combinations(list(rows.values())[:300], 2)
        observations["regulation"] += [
            rows[a]["cluster"] == rows[b]["cluster"] for a, b in edges if a in rows and b in rows
        ]
        observations["overlap"] += [
            a["cluster"] == b["cluster"]
            for a, b in pairs
            if len(a["genes"] & b["genes"]) >= 0.8 * len(a["genes"] | b["genes"])
        ]
        observations["largest"].append(np.mean(result.assignment == 1))
        for row in rows.values():
            observations["coverage"].append(bool(row["genes"] & rows[go.index(row["representative_id"])]["genes"]))
            signs = {sign for sign in ("positive", "negative") if f"{sign} regulation" in row["cluster_name"]}
            assert not signs or not any(
                f"{sign} regulation" in row["concept_label"] for sign in {"positive", "negative"} - signs
            )
            if row["concept_label"] == "glycolytic process":
                assert row["cluster_name"] != "ADP metabolic process"
    means = {name: np.mean(values) for name, values in observations.items()}
    assert means["regulation"] >= 0.65
    assert means["overlap"] >= 0.95
    assert means["coverage"] >= 0.93
    assert means["largest"] < 0.3


def test_a_named_measure_takes_its_information_content_from_the_annotations(genes):
    expected = ontosim.enrich(STEROL, genes, measure=ontosim.measure("lin", genes.ontology, genes))
    assert ontosim.enrich(STEROL, genes, measure="lin").distances.tolist() == expected.distances.tolist()
