"""Hierarchy tables in each layout. An expected hierarchy maps each label to the labels of its parents."""

from pathlib import Path

import openpyxl
import pandas
import polars
import pytest

from ontosim import InputError, OntosimWarning, OptionError, load, measure
from ontosim.ontology.summary import summarise

pytestmark = pytest.mark.filterwarnings("error")

CRAFTS = {"Crafts": [], "Woodwork": ["Crafts"], "Pottery": ["Crafts"], "Carving": ["Woodwork"]}


def get_parent_labels(ontology):
    hierarchy = {concept.label: sorted(parent.label for parent in concept.parents) for concept in ontology}
    assert len(hierarchy) == len(ontology)
    return hierarchy


def get_parent_ids(ontology):
    return {concept.id: " ".join(parent.id for parent in concept.parents) for concept in ontology}


@pytest.fixture
def load_table(tmp_path):
    def load_table(text, **options):
        (tmp_path / "t.txt").write_text(text.replace(" / ", "\n"))
        return load(tmp_path / "t.txt", **options)

    return load_table


@pytest.mark.parametrize(
    "text",
    [
        "id,name,parent / C1,Crafts, / C2,Woodwork,Crafts / C3,Pottery,crafts / C4,Carving,Woodwork",
        "id,name,parent_name / C1,Crafts, / C2,Woodwork,Crafts / C3,Pottery,Crafts / C4,Carving,Woodwork (C2)",
        "id,parent_id,name / 1,,Crafts / 2,1.0,Woodwork / 3,1.0,Pottery / 4,2.0,Carving",
        "id,parent_id,name / 001,0,Crafts / 002,1,Woodwork / 003,1,Pottery / 004,2,Carving",
        "Unique ID\tParent ID\tName / 1\t\tCrafts / 2\t1\tWoodwork / 3\t1\tPottery / 4\t2\tCarving",
        "code,parent_code,title / A,,Crafts / A1,A,Woodwork / A2,A,Pottery / B,A1,Carving",
        "id,code,parent_code,title / 1,4,,Crafts / 2,3,4,Woodwork / 3,2,4,Pottery / 4,1,3,Carving",
        "dept_id,dept_name,parent_dept_id / 1,Crafts,1 / 2,Woodwork,1 / 3,Pottery,1 / 4,Carving,2",
        "conceptUri,broaderUri,preferredLabel / a,,Crafts / b,a,Woodwork / c,a,Pottery / d,b,Carving",
        "id,name,parent_id,parent / a,Crafts,, / b,Woodwork,a,Crafts / c,Pottery,a,Crafts / d,Carving,b,Woodwork",
        "a,Crafts, / b,Woodwork,a / c,Pottery,a / d,Carving,b",
        "Category,Subcategory / Crafts,Woodwork / Crafts,Pottery / Woodwork,Carving",
        "source,relation,target / Crafts,skos:narrower,Woodwork / Pottery,is a,Crafts / Carving,child of,Woodwork",
        "Crafts / Crafts > Woodwork / Crafts > Woodwork > Carving / Crafts > Pottery",
        "Crafts > Woodwork > Carving / Crafts > Pottery",
        "Crafts / Crafts/Woodwork / Crafts/Woodwork/Carving / Crafts/Pottery",
        "path / Crafts|Woodwork|Carving / Crafts|Pottery",
        "1\tCrafts / 2\tCrafts > Woodwork / 3\tCrafts > Woodwork > Carving / 4\tCrafts > Pottery",
        "1,Crafts / 2,Crafts > Woodwork / 3,Crafts > Woodwork > Carving / 4,Crafts > Pottery",
        "id,category / 3,Crafts > Woodwork > Carving / 4,Crafts > Pottery",
        "id,name,path / 1,Crafts,1 / 2,Woodwork,1/2 / 3,Carving,1/2/3 / 4,Pottery,1/4",
        "name,path / Carving,Crafts > Woodwork / Pottery,Crafts",
        "Level 1,Level 2,Level 3 / Crafts,Woodwork,Carving / Crafts,Pottery,",
        "Tier 3,Tier 1,Tier 2 / Carving,Crafts,Woodwork / ,Crafts,Pottery",
        "Category,Subcategory,Sub-subcategory / Crafts,, / ,Woodwork, / ,,Carving / ,Pottery,",
        "L1 code,L1,L2 code,L2,L3 code,L3 / 1,Crafts,1,Woodwork,1,Carving / 1,Crafts,2,Pottery,,",
        "parent,children / Crafts,Woodwork; Pottery / Woodwork,Carving",
        "term,narrower / Crafts,Woodwork / Crafts,Pottery / Woodwork,Carving",
        "Term,Broader term,Narrower term / Crafts,,Woodwork|Pottery / Woodwork,Crafts,Carving",
        "id,name,parent / 1,Crafts, / 2,Woodwork,Crafts / 3,Pottery,Crafts / 4,Carving,Crafts > Woodwork",
        "Category,Subcategory,Item / Crafts,Woodwork,Carving / Crafts,Pottery,",
        "Crafts/Woodwork/Carving / Crafts/Pottery",
        "1 Crafts / 1.1 Woodwork / 1.1.1 Carving / 1.2 Pottery",
        "ICD,Title / A00,Crafts / A00.0,Woodwork / A00.01,Carving / A00.1,Pottery",
        "level,name / 1,Crafts / 2,Woodwork / 3,Carving / 2,Pottery",
        "Code,Title / 71,Crafts / 711,Woodwork / 7111,Carving / 712,Pottery",
        "71\tCrafts / 711\tWoodwork / 7111\tCarving / 712\tPottery",
        "id,name,tree_number / D1,Crafts,A01 / D2,Woodwork,A01.236 / D3,Carving,A01.236.500 / D4,Pottery,A01.378",
        *(f"id,name,parent / a,Crafts,{marker} / b,Woodwork,a / c,Pottery,a / d,Carving,b" for marker in
          ("N/A", "none", "NaN", "#N/A", "\\N", "<NA>", "NULL", "-", "owl:Thing")),
    ],
)  # fmt: skip
def test_every_layout_gives_the_same_hierarchy(load_table, text):
    assert get_parent_labels(load_table(text)) == CRAFTS


@pytest.mark.parametrize(
    "expected",
    [
        {"1": "", "1.1": "1", "1.10": "1", "1.10.2": "1.10", "10": "", "10.1": "10"},
        {"A01": "", "A01.0": "A01", "A01.01": "A01.0", "A00-A09": "", "A02": "A00-A09"} | {"A01": "A00-A09"},
        {"31-33": "", "311": "31-33", "3111": "311", "321": "31-33"},
        {"10000000": "", "10100000": "10000000", "10110000": "10000000", "10111500": "10110000", "11000000": ""},
        {"11-0000": "", "11-1000": "11-0000", "11-1010": "11-1000", "11-1011": "11-1010"},
    ],
    ids=["outline", "ranges of letters", "ranges", "pairs of digits", "padded"],
)
def test_codes_imply_parents(load_table, expected):
    rows = " / ".join(f"{code}\tTitle {code}" for code in expected)
    assert get_parent_ids(load_table(f"code\ttitle / {rows}")) == expected


@pytest.mark.parametrize("prefix", ["", "C"])
def test_serial_numbers_are_not_codes(load_table, prefix):
    with pytest.raises(InputError, match=r"no column for the parent.*--column"):
        load_table("code,name / " + " / ".join(f"{prefix}{n},item {n}" for n in range(1, 120)))


@pytest.mark.parametrize(
    "text",
    [
        *(f'id,name,parents / X:1,Crafts, / X:2,Art, / X:3,Pottery,"{cell}" / X:4,Woodwork,X:1' for cell in
          ("X:1,X:2", "X:1; X:2", "X:1 X:2", "Crafts, Art", "['X:1', 'X:2']")),
        "id,label,parent,parent2 / X:1,Crafts,, / X:2,Art,, / X:3,Pottery,X:1,X:2 / X:4,Woodwork,X:1,",
    ],
)  # fmt: skip
def test_several_parents(load_table, text):
    ontology = load_table(text)
    assert get_parent_ids(ontology) == {"X:1": "", "X:2": "", "X:3": "X:1 X:2", "X:4": "X:1"}
    assert measure("lin", ontology).score("X:3", "X:4") == pytest.approx(0.207519, abs=1e-6)


def test_class_expressions_are_not_concepts(load_table):
    rows = "X:1\tvessel\t / X:2\tjug\tX:1|RO:0000086 some X:9 / X:3\tstone\t / X:4\tpebble\tX:3|RO:0000086 only X:9"
    with pytest.warns(OntosimWarning, match=r"Class expressions .* only X:9"):
        ontology = load_table("ID\tlabel\tsubClassOf [ID] / " + rows)
    assert get_parent_ids(ontology) == {"X:1": "", "X:2": "X:1", "X:3": "", "X:4": "X:3"}


def test_edge_id_is_not_the_child(load_table):
    text = "id\tsubject\tpredicate\tobject / e1\tX:2\tbiolink:subclass_of\tX:1 / e2\tX:3\tbiolink:subclass_of\tX:1"
    with pytest.warns(OntosimWarning, match=r"Unused columns of t.txt: 'id'"):
        assert get_parent_ids(load_table(text)) == {"X:1": "", "X:2": "X:1", "X:3": "X:1"}


def test_descriptive_columns(load_table):
    ontology = load_table(
        "Class ID,Preferred Label,Synonyms,Definitions,Obsolete,CUI,xrefs,replaced_by,Parents"
        " / X:1,Craft,,,false,,,,http://www.w3.org/2002/07/owl#Thing"
        " / X:2,Pottery,ceramics|claywork,Fired clay.,false,,Y:1;Y:2,,X:1 / X:3,weaving,,,true,,,X:1,"
    )
    pottery = ontology["ceramics"]
    assert (pottery.synonyms, pottery.definition, pottery.xrefs) == (
        ("ceramics", "claywork"),
        "Fired clay.",
        ("Y:1", "Y:2"),
    )
    assert (len(ontology), ontology.resolve("X:3")["status"]) == (2, ["replaced"])


@pytest.mark.parametrize(("name", "yes", "no"), [("active", "1", "0"), ("status", "released", "deprecated")])
def test_inactive_rows_are_obsolete(load_table, name, yes, no):
    with pytest.warns(OntosimWarning, match=r"inactive.*line 4"):
        ontology = load_table(f"id,name,parent,{name} / a,A,,{yes} / b,B,a,{yes} / c,C,a,{no}")
    assert get_parent_ids(ontology) == {"a": "", "b": "a"}


def test_equal_labels_on_different_paths_are_distinct(load_table):
    lines = (
        "1 - Garden / 2 - Garden > Tools / 4 - Garden > Tools > Rakes, Hoes & Forks / 5 - Kitchen / 6 - Kitchen > Tools"
    )
    ontology = load_table("# Example taxonomy, version 1 / " + lines)
    assert get_parent_ids(ontology) == {"1": "", "2": "1", "4": "2", "5": "", "6": "5"}
    assert ontology["Rakes, Hoes & Forks"].id == "4"
    assert get_parent_ids(load_table("Category,Subcategory / Garden,Tools / Kitchen,Tools / Kitchen,Pans")) == {
        **{"Garden": "", "Garden > Tools": "Garden"},
        **{"Kitchen": "", "Kitchen > Tools": "Kitchen", "Pans": "Kitchen"},
    }


def test_level_columns_with_codes(load_table):
    ontology = load_table(
        "Segment,Segment Name,Family,Family Name,Class,Class Name / 91,Stationery,9101,Writing tools,910115,Pens"
        " / 91,Stationery,9101,Writing tools,910116,Pencils / 91,Stationery,9102,Paper,910215,Notebooks"
    )
    assert (len(ontology), ontology["Pens"].id, ontology["Pens"].parents[0].label) == (6, "910115", "Writing tools")


def test_unmatched_parent_is_reported(load_table):
    with pytest.warns(OntosimWarning, match=r"match no row.*'Carfts' \(line 3\)"):
        ontology = load_table("name,parent / Crafts, / Pottery,Carfts")
    assert [(d.code, d.examples) for d in summarise(ontology).diagnostics] == [("undeclared_parents", ["Carfts"])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,label,parent / A1,Food, / A2,Fruit, dried,A1", "'A1' on line 3 .* past the last column"),
        ("id,label,parent / A1,Food, / A2,Fruit, dried,", "'dried' on line 3 .* more cells"),
        ("id,label,parent / A2,Fruit, dried,A1", "'A1' on line 2 .* past the last column"),
        ("id,name,parent / 1,Tools, / 2,Tools, / 3,Saw,Tools", "'Tools' could be '1' or '2'.* line 4"),
        ("id,name,parent / 1,Top, / 2,Saw,1 / 2,Fork,3 / 3,Cutlery,1", "'2' is 'Saw' on line 3 and 'Fork' on line 4"),
        ("child,parent,checked / a,b,yes / c,b,no", "'no' in 'checked' on line 3"),
        ("low,high / cat,animal / dog,animal", "'low', 'high'.*--column child=NAME"),
    ],
)
def test_ambiguous_tables_are_rejected_with_the_line(load_table, text, message):
    with pytest.raises(InputError, match=message):
        load_table(text)


def test_overrides_name_the_columns(load_table):
    text = "high,low / animal,cat / animal,dog"
    expected = {"animal": "", "cat": "animal", "dog": "animal"}
    assert get_parent_ids(load_table(text, columns={"child": "low", "parent": "HIGH"})) == expected
    assert get_parent_ids(load_table(text, columns={"level": ["high", "low"]})) == expected
    assert get_parent_ids(load_table("animal,cat / animal,dog", columns={"child": 2, "parent": 1})) == expected
    with pytest.raises(OptionError, match=r"parent=hihg applies to no table: t.txt has high, low"):
        load_table(text, columns={"child": "low", "parent": "hihg"})


def test_data_frames_and_parquet(tmp_path):
    columns = {"id": [1, 2, 3, 4], "name": list(CRAFTS), "parent_id": [None, 1, 1, 2]}
    polars.DataFrame(columns).write_parquet(tmp_path / "t.parquet")
    frame = pandas.DataFrame(columns)
    for source in (
        frame,
        frame.convert_dtypes(),
        frame.set_index("id"),
        polars.DataFrame(columns),
        tmp_path / "t.parquet",
    ):
        assert get_parent_labels(load(source)) == CRAFTS
    assert get_parent_ids(load([("a", pandas.NA), ("b", "a")])) == {"a": "", "b": "a"}


def test_workbook_codes_keep_their_number_format(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["child", "parent"], [250, "root"], [250, 250], [250, 250], [7, "root"], [10**16, "root"]):
        workbook.active.append(row)
    for cell, number_format in {"A3": "0.0", "A4": "0.00", "B4": "0.0", "A5": "000", "A6": "0"}.items():
        workbook.active[cell].number_format = number_format
    workbook.save(tmp_path / "t.xlsx")
    assert get_parent_ids(load(tmp_path / "t.xlsx")) == {
        **{"root": "", "250": "root", "250.0": "250", "250.00": "250.0"},
        **{"007": "root", "10000000000000000": "root"},
    }


def test_excel_97_workbook():
    summary = summarise(load(Path(__file__).parent / "data" / "edges.xls"))
    assert (summary.concepts, summary.edges) == (3, 2)


def test_published_paths_equal_the_parent_table(shared_data):
    def list_edges(name):
        ontology = load(shared_data / "taxonomies" / name)
        return {(c.id.replace(":", "/").rpartition("/")[2], c.label, *(p.label for p in c.parents)) for c in ontology}

    assert list_edges("shopify-paths.txt.gz") == list_edges("shopify.tsv.gz")
