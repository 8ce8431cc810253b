"""Themes of the tables that enrichment tools write."""

from pathlib import Path

import pandas
import polars
import pytest

import ontosim

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")

EXPORTS = Path(__file__).parent / "exports"
MITOTIC, MEIOTIC, INNATE = "mitotic cell cycle", "meiotic cell cycle", "innate immune response"


@pytest.fixture(scope="module")
def go():
    return ontosim.load(EXPORTS / "go.obo", cache=False)


@pytest.fixture
def cluster_text(go, tmp_path):
    def cluster(text, **options):
        (tmp_path / "result.txt").write_text(text)
        return ontosim.cluster(go, tmp_path / "result.txt", **options)

    return cluster


@pytest.mark.parametrize(
    ("name", "row_count", "representatives", "p_value_column"),
    [
        ("panther.txt", 6, {MEIOTIC, INNATE}, "my_list (P-value)"),
        ("bingo.bgo", 4, {MITOTIC, INNATE}, "corr p-value"),
        ("great.tsv", 3, {MITOTIC, INNATE}, "BinomFdrQ"),
        ("concatenated.txt", 4, {MITOTIC, "nucleus"}, "P_value"),
        ("topgo.tsv", 4, {MITOTIC, INNATE}, "p.value_elim"),
        ("cluego.tsv", 4, {MITOTIC, INNATE}, "Term PValue Corrected with Bonferroni step down"),
        ("metascape.csv", 6, {MEIOTIC, "adaptive immune response"}, "Log(q-value)"),
        ("fgsea.csv", 4, {MITOTIC, INNATE}, "padj"),
        ("shinygo.csv", 4, {MITOTIC, INNATE}, "Enrichment FDR"),
    ],
)
def test_export_gives_expected_themes(go, name, row_count, representatives, p_value_column):
    themes = ontosim.cluster(go, EXPORTS / name, 2)
    assert len(themes) == row_count
    assert set(themes["representative_label"]) == representatives
    assert themes.input.p_value_columns == [p_value_column]


def test_david_clustering_report_keeps_its_subheadings_as_unresolved_rows(cluster_text):
    header = "Category\tTerm\tCount\tPValue\tGenes\tBenjamini\n"
    themes = cluster_text(
        f"Annotation Cluster 1\tEnrichment Score: 5.1\n{header}"
        "GOTERM_BP\tGO:0000278~mitotic cell cycle\t2\t1E-8\tA1, B2\t1E-6\n"
        "GOTERM_BP\tGO:0007049~cell cycle\t2\t1E-4\tA1, B2\t1E-3\n\n"
        f"Annotation Cluster 2\tEnrichment Score: 2.0\n{header}"
        "GOTERM_BP\tGO:0045087~innate immune response\t1\t1E-3\tC3\t0.01\n",
        k=2,
    )
    assert themes["representative_label"] == [MITOTIC, MITOTIC, "", INNATE]


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("geneID", ["A1/B2", "C3"]),
        ("Genes", ["A1;B2", "C3"]),
        ("study_items", ["A1, B2", "C3"]),
        ("leadingEdge", ['c("A1", "B2")', "C3"]),
        ("Genes", ["[A1 - kinase 1, alpha, B2 - cyclin]", "[C3 - complement]"]),
        ("intersections", [" A1  B2", "C3"]),
    ],
)
def test_gene_columns_are_split(cluster_text, column, cells):
    themes = cluster_text(
        f"ID\tFDR\tHits\t{column}\nGO:0000278\t0.01\t2\t{cells[0]}\nGO:0005634\t0.02\t1\t{cells[1]}\n"
    )
    assert themes.summary()["entities"] == ["A1|B2", "C3"]


@pytest.mark.parametrize("p_value", [0.001, 0.002])
def test_descendant_with_the_same_genes_represents_the_theme(cluster_text, p_value):
    text = f"term\tFDR\tgenes\ncell cycle\t0.001\tA/B\n{MITOTIC}\t{p_value}\tA/B\n"
    assert cluster_text(text, k=1)["representative_label"] == [MITOTIC] * 2


def test_shared_genes_override_the_hierarchy(cluster_text):
    rows = {MITOTIC: "A/B/C", MEIOTIC: "X/Y/Z", INNATE: "A/B/C", "adaptive immune response": "X/Y/Z"}
    text = "term\tgenes\n" + "".join(f"{term}\t{genes}\n" for term, genes in rows.items())
    assert cluster_text(text, k=2).assignment.tolist() == [1, 2, 1, 2]
    assert cluster_text(text, k=2, columns={"ignore": "genes"}).assignment.tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize(
    "text",
    [
        "ID,padj_up,padj_down\nGO:0000278,0.001,0.2\nGO:0005634,0.01,0.03\n",
        "Cluster,ID,p.adjust\nup,GO:0000278,0.001\ndown,GO:0000278,0.2\nup,GO:0005634,0.01\ndown,GO:0005634,0.03\n",
    ],
)
def test_summary_lists_the_conditions_in_which_a_theme_is_significant(cluster_text, text):
    summary = cluster_text(text).summary()
    assert summary["conditions"] == ["up", "up|down"]
    assert summary["p_value"].tolist() == [0.001, 0.01]


def test_rows_that_are_not_significant_are_marked(cluster_text):
    themes = cluster_text("ID,FDR\nGO:0000278,0.049\nGO:0051321,0.05\nGO:0007049,NA\n")
    assert themes["is_significant"] == ["yes", "no", ""]


def test_numeric_columns_stay_numbers(cluster_text, tmp_path):
    themes = cluster_text("ID,FDR,logFC\nGO:0000278,1.50E-30,-1.5\nGO:0051321,0.05,2\n")
    themes.save(tmp_path / "t.csv")
    themes.save(tmp_path / "t.parquet")
    assert ",1.50E-30,-1.5," in (tmp_path / "t.csv").read_text()
    assert polars.read_parquet(tmp_path / "t.parquet")["logFC"].to_list() == [-1.5, 2]


@pytest.mark.parametrize("read_frame", [pandas.read_csv, polars.read_csv])
def test_data_frame_gives_the_same_themes_as_its_file(go, read_frame):
    themes = ontosim.cluster(go, read_frame(EXPORTS / "fgsea.csv"), 2)
    assert themes["representative_label"] == [MITOTIC, MITOTIC, INNATE, INNATE]


@pytest.mark.parametrize("text", ["TP53\nBRCA1\nMYC\nnucleus\n", "gene,logFC\nCdk1,2\nPlk1,3\n", "7157\n672\n"])
def test_gene_list_is_referred_to_enrich(cluster_text, text):
    with pytest.raises(ontosim.InputError, match="ontosim enrich"):
        cluster_text(text)
