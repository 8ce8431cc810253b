"""Spellings that vary between spreadsheets: of roots, levels, decisions, classes, requests and gene symbols."""

import pytest

import ontosim

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.errors.OntosimWarning")

HEALTH = ontosim.load("example:health")


@pytest.fixture
def write_table(tmp_path):
    def write(text):
        (path := tmp_path / "table.csv").write_text(text.replace(" / ", "\n"), encoding="utf-8")
        return path

    return write


@pytest.mark.parametrize("marker", ["--", "\u2014", "(none)", "(blank)", "n.a.", "nil"])
def test_placeholder_parent_is_a_root(write_table, marker):
    ontology = ontosim.load(write_table(f"id,label,parent / A,Tools,{marker} / B,Saws,A"))
    assert [concept.id for concept in ontology] == ["A", "B"]


def test_product_levels(write_table):
    ontology = ontosim.load(write_table("Product Group,Product Type,Product / Tools,Saws,Jigsaw / Tools,Saws,Hacksaw"))
    assert [ontology[name].parents[0].label for name in ("Jigsaw", "Saws")] == ["Saws", "Tools"]


@pytest.mark.parametrize(("name", "accepted", "rejected"), [("comment", "ok", "incorrect"), ("QC", "pass", "fail")])
def test_rejection_in_another_column_requires_a_role(write_table, name, accepted, rejected):
    path = write_table(f"source,target,{name} / A:1,B:1,{accepted} / A:2,B:2,{rejected}")
    with pytest.raises(ontosim.InputError, match="may reject"):
        ontosim.load_alignment(path)
    mappings = ontosim.load_alignment(path, columns={"decision": name}).mappings
    assert [mapping.is_negated for mapping in mappings] == [False, True]


def test_abbreviated_answers_are_one_class(write_table):
    path = write_table("concept,value / Dentist,Y / Orthodontist,yes / Braces,Y / Bone,No / Joint,N / Tooth,N")
    assert set(ontosim.learn(HEALTH, path).table["value"]) == {"Y", "N"}


def test_requests_in_a_prompt_column(write_table):
    path = write_table("prompt,tool / book an eye test,eye / find a pharmacy,pharmacy")
    hits = ontosim.discover("example:services", path, k=1)
    assert [(hit["query_id"], hit["operation_id"]) for hit in hits] == [("1", "EyeTestBooking"), ("2", "find_pharmacy")]


def test_gene_symbol_converted_to_a_date_is_reported():
    genes = ontosim.load_annotations("example:process-genes", ontosim.load("example:processes"))
    with pytest.warns(ontosim.OntosimWarning, match="2-Sep. Some are dates"):
        ontosim.enrich(["HMGCR", "SQLE", "LSS", "MVD", "2-Sep"], genes)


def test_cycle_of_parents_is_reported_on_every_load(write_table):
    path = write_table("id,label,parent / A,Tools,B / B,Saws,A / C,Jigsaws,B")
    for _ in range(2):
        with pytest.warns(ontosim.OntosimWarning, match="form a cycle.*: A = B"):
            ontosim.load(path)


def test_equivalence_column_holds_predicates(write_table):
    text = "source,target,equivalence / A:1,B:1,equivalent / A:2,B:2,wider"
    mappings = ontosim.load_alignment(write_table(text)).mappings
    assert [mapping.predicate for mapping in mappings] == ["skos:exactMatch", "skos:broadMatch"]
    with pytest.raises(ontosim.InputError, match="'unmatched' on line 4"):
        ontosim.load_alignment(write_table(f"{text} / A:3,B:3,unmatched"))
