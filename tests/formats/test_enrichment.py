import math

import numpy as np
import pytest

import ontosim
from ontosim.formats.inputs.enrichment import read_enrichment

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")

OBO = "[Term]\nid: GO:01\nname: growth\n\n[Term]\nid: GO:02\nname: cell growth, fast\nis_a: GO:01\n"

# Each table has GO:02 with p = 0.01, then GO:01 with p = 0.5.
RESULTS = {
    "p.adjust": '"","ID","pvalue","p.adjust","qvalue"\n"GO:02","GO:02",1e-9,0.01,0.3\n"GO:01","GO:01",0.1,0.5,0.3',
    "adjusted_p_value": "source,term_id,negative_log10_of_adjusted_p_value,adjusted_p_value\n"
    "GO:BP,GO:02,2,0.01\nGO:BP,GO:01,0.3,0.5",
    "adjusted_p_value__a": "term_id,adjusted_p_value__a,adjusted_p_value__b\nGO:02,1,0.01\nGO:01,0.5,0.9",
    "weight01": "GO.ID\tTerm\tclassicFisher\tweight01\nGO:02\tcell gr...\t0.9\t0.01\nGO:01\tgrowth\t0.1\t0.5",
    "p_fdr_bh": "# GO\tNS\tp_uncorrected\tp_fdr_bh\n..GO:02\tBP\t1e-5\t0.01\n.GO:01\tBP\t0.1\t0.5",
    "Benjamini": "Category\tTerm\tPValue\tBonferroni\tBenjamini\n"
    "GOTERM_BP\tGO:02~cell growth, fast\t1E-5\t1\t0.01\nGOTERM_BP\tGO:01~growth\t0.1\t1\t0.5",
    "Adjusted P-value": "Term\tP-value\tAdjusted P-value\nfast (GO:02)\t1e-5\t0.01\nGrowth (GO:01)\t0.1\t0.5",
    "false discovery rate": "#term ID\tstrength\tfalse discovery rate\nGO:02\t0.9\t0.01\nGO:01\t0.1\t0.5",
    "upload_1 (FDR)": "GO biological process complete\tupload_1 (raw P-value)\tupload_1 (FDR)\n"
    "fast (GO:02)\t1E-05\t1.00E-02\ngrowth (GO:01)\t0.1\t0.5",
    "over_represented_pvalue": "category,over_represented_pvalue,under_represented_pvalue\nGO:02,0.01,1\nGO:01,0.5,0.2",
    "padj_up": "ID,p_up,padj_up,padj_down\nGO:02,0,NA,0.01\nGO:01,0,0.5,0.9",
    "treated.FDR": "ID,-log10(FDR),treated.FDR,control.FDR\nGO:02,0.2,1,0.01\nGO:01,0.3,0.5,0.9",
    "FDR": "ID,FDR of shuffled genes,FDR\nGO:02,0,0.01\nGO:01,0,0.5",
    "P-value": "ID,P-value,Old Adjusted P-value\nGO:02,0.01,0\nGO:01,0.5,0",
    "-log10(p.adj)": "ID,pvalue,-log10(p.adj)\nGO:02,0,2\nGO:01,0,0.30103",
    "neglog10padj": "ID,logFC,neglog10padj\nGO:02,0,2\nGO:01,0,0.30103",
    "ln(FDR)": "ID,ln(FDR)\nGO:02,-4.60517\nGO:01,-0.693147",
    "-ln(p)": "ID,-ln(p)\nGO:02,4.60517\nGO:01,0.693147",
    "padj_LN": "ID,padj_LN,padj_tumor\nGO:02,0.01,0.2\nGO:01,0.5,0.9",
    "Enrichment": "TermID\tTerm\tEnrichment\tlogP\nGO:02\tx\t0.01\t-4.6\nGO:01\tgrowth\t0.5\t-0.69",
    "FDR q-val": "NAME\tNES\tNOM p-val\tFDR q-val\nFAST%GOBP%GO:02\t2\t0\t0.01\nGOBP_GROWTH\t-1\t0\t0.5",
    "p_weight01": "ID,p_classic,p_weight01\nGO:02,0,0.01\nGO:01,0,0.5",
    "column_2": "GO:02 0.01\nGO:01 0.5",
    "pvalue": "ID;pvalue\nGO:02;0,01\nGO:01;0,5",
}


@pytest.fixture
def read_table(tmp_path):
    (tmp_path / "go.obo").write_text(OBO)

    def read_text(text, column=None):
        (tmp_path / "result.txt").write_text(text)
        return read_enrichment(tmp_path / "result.txt", ontosim.load(tmp_path / "go.obo"), column)

    return read_text


@pytest.mark.parametrize("column_name", RESULTS)
def test_detects_columns_of_each_enrichment_tool(read_table, column_name):
    result = read_table(RESULTS[column_name])
    assert result.concepts.tolist() == [1, 0]
    assert np.fmin.reduce(result.p_values, axis=1) == pytest.approx([0.01, 0.5], rel=1e-4)
    assert result.p_value_columns[0] == column_name


@pytest.mark.parametrize("text", ["cell growth, fast\ngrowth", "GO:02, GO:01", "concept\nGO:02\nGO:01"])
def test_reads_plain_concept_list(read_table, text):
    result = read_table(text)
    assert (result.concepts.tolist(), result.p_value_columns) == ([1, 0], [])


def test_upper_bound_sorts_below_its_value_and_na_is_nan(read_table):
    bound, exact, missing = read_table("ID\tp\nGO:01\t< 1e-30\nGO:02\t1e-30\nGO:02\tNA").p_values[:, 0]
    assert 0 < bound < exact
    assert math.isnan(missing)


def test_explicit_p_value_column(read_table):
    assert read_table(RESULTS["p.adjust"], "pvalue").p_values[:, 0].tolist() == [1e-9, 0.1]
    with pytest.raises(ontosim.OptionError, match="has no column 'q'"):
        read_table(RESULTS["p.adjust"], "q")
    with pytest.raises(ontosim.InputError, match=r"'2' on line 2 .* is not a p-value"):
        read_table("ID,score\nGO:02,2", "score")
