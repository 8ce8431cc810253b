"""Annotation files as other programs export them and as clinicians write them."""

import json
from pathlib import Path

import pytest

import ontosim
from ontosim.errors import InputError, OntosimWarning

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.errors.OntosimWarning")

FILES = Path(__file__).with_name("annotation_files")
SEIZURE, ATAXIA, CATARACT = "HP:0001250", "HP:0001251", "HP:0000518"


def load_file(name, ontology_name, **options):
    return ontosim.load_annotations(FILES / name, ontosim.load(FILES / ontology_name), **options)


def list_numbers(annotations):
    return {entity: {int(name[3:]) for name in concepts} for entity, concepts in annotations.items()}


def list_findings(annotations):
    """Return the initials of each entity's concepts, in lower case for the excluded ones."""
    labels = annotations.ontology.labels
    return {
        entity: "".join(sorted(labels[index][0] for index in annotations.concepts.get_row(row)))
        + "".join(sorted(labels[index][0].lower() for index in annotations.absent.get_row(row)))
        for row, entity in enumerate(annotations)
    }


@pytest.fixture
def load_text(tmp_path):
    def load(text, **options):
        (tmp_path / "input").write_bytes(text if isinstance(text, bytes) else text.replace(" / ", "\n").encode())
        return ontosim.load_annotations(tmp_path / "input", ontosim.load(FILES / "hp.obo"), **options)

    return load


@pytest.mark.parametrize(
    ("name", "ontology_name", "expected"),
    [
        ("quickgo.tsv", "go.obo", {"X00001": {278}, "X00002": {51321}, "X00003": {45087}}),
        ("mart_export.txt", "go.obo", {"G1": {278, 5634}, "G3": {51321}}),
        ("out.emapper.annotations", "go.obo", {"q1": set(), "q2": {278, 5634}, "q3": {51321}}),
        ("interproscan.tsv", "go.obo", {"prot1": {5524, 278}, "prot2": {5524}, "prot3": {51321}}),
        ("uniprot.tsv", "go.obo", {"X00001": {278, 45087, 5634}, "X00002": {51321, 5737, 5634}}),
        ("blast2go_table.txt", "go.obo", {"contig1": {5524, 278}, "contig2": {51321, 5634}}),
        ("c5.gmt", "go-functions.obo", {"A": {16788}, "B": {16788}, "C": {4930}}),
        ("patients.tsv", "hp.obo", {"P1": {1250, 1251}, "P2": {518}}),
        ("en_product4.xml", "hp.obo", {"ORPHA:900001": {1250}, "ORPHA:900002": {518}}),
        ("genes_to_phenotype.txt", "hp-genes.obo", {"NCBIGene:1": {1250}, "NCBIGene:2": {505}}),
        ("phenotype_to_genes.txt", "hp-genes.obo", {"NCBIGene:1": {1250}, "NCBIGene:2": {505}}),
    ],
)
def test_export(name, ontology_name, expected):
    assert list_numbers(load_file(name, ontology_name)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "#gene_id\ttranscript_id\tgene_ontology_BLASTX\tgene_ontology_Pfam\n"
        "g\tt\tGO:0005524^molecular_function^ATP binding`GO:0000278^biological_process^mitotic cell cycle\t.\n"
        "g\tu\t.\tGO:0005634^cellular_component^nucleus\n",
        "t\tATP binding#GO:0005524\tmitotic cell cycle#GO:0000278\nu\t\tnucleus#GO:0005634\n",
        "t\tGO:0005524, GO:0000278\nu\tGO:0005634\n",
    ],
    ids=["Trinotate", "PANTHER", "topGO"],
)
def test_decorated_go_cells(tmp_path, text):
    (tmp_path / "export").write_text(text)
    annotations = ontosim.load_annotations(tmp_path / "export", ontosim.load(FILES / "go.obo"))
    assert list_numbers(annotations) == {"t": {5524, 278}, "u": {5634}}


def test_hpoa_rows_without_header_keep_their_frequencies():
    table = ontosim.rank("Seizure", load_file("subset.hpoa", "hp.obo"))
    assert table["entity_id"] == ["OMIM:900002", "OMIM:900001"]
    assert table["score"] == pytest.approx([0.337952, -0.514288], abs=1e-6)
    assert "listed as absent" in table["reason"][1]


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), ("\t", ",")])
def test_resaved_hpoa_rows_keep_their_frequencies(load_text, old, new):
    diseases = load_text((FILES / "subset.hpoa").read_text().replace(old, new))
    assert list_findings(diseases) == {"OMIM:900001": "Cs", "OMIM:900002": "AMS"}


def test_orphanet_frequency_is_the_middle_of_its_range():
    assert load_file("en_product4.xml", "hp.obo").frequencies[0] == 0.895


@pytest.mark.parametrize("filters", [{"evidence": "experimental"}, {"exclude_evidence": "IEA"}])
def test_eco_descendants_match_their_go_code(filters):
    assert list(load_file("eco-descendants.gpad", "go-functions.obo", **filters)) == ["UniProtKB:P1", "UniProtKB:P2"]


def test_second_symbol_is_an_alias_and_names_the_matrix_row():
    genes = load_file("two-symbols.gaf", "go.obo")
    assert genes.index("AAA1") == genes.index("aaa2") == 0
    with pytest.warns(OntosimWarning, match="AAA2 is AAA1"):
        selected = genes.select(["AAA2", "X00002"])
    assert selected.entities == ["UniProtKB:X00001", "UniProtKB:X00002"]
    matrix = ontosim.set_measure("simui", ontosim.measure("lin", genes.ontology)).matrix(selected)
    assert matrix.rows == matrix.columns == ["AAA2", "UniProtKB:X00002"]


def test_symbol_takes_precedence_over_another_genes_synonym(load_text):
    row = "DB\t{}\t{}\t\tHP:0001250\tR\tIDA\t\tP\t{}\t{}\tprotein\ttaxon:9606\t20200101\tDB\n"
    genes = load_text(row.format(1, "ONE", "first kinase", "TWO|UNO") + row.format(2, "TWO", "kinase", ""))
    assert (genes.index("TWO"), genes.index("uno")) == (1, 0)
    assert genes.find("kinase")["entity_label"] == ["TWO", "ONE"]
    assert genes.find("uno")["entity_id"] == ["DB:1"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"patient,disease_id,hpo_id / P1,OMIM:1,{SEIZURE} / P2,OMIM:1,{ATAXIA}", {"P1": "S", "P2": "A"}),
        (f"patient,ncbi_gene_id,gene_symbol,hpo_id / P1,1,G,{SEIZURE} / P2,1,G,{ATAXIA}", {"P1": "S", "P2": "A"}),
        (f"patient,diagnosis,phenotypes / P1,Cataract,{SEIZURE}", {"P1": "S"}),
        (f"patient,hpo_id,status / P1,{SEIZURE},yes / P1,{ATAXIA},no / P1,{CATARACT},ruled out", {"P1": "Sac"}),
        (f"patient,hpo_id,status / P1,{SEIZURE},present / P1,{ATAXIA},not present", {"P1": "Sa"}),
        (f"patient,hpo_id,status / P1,{SEIZURE},Present / P1,{ATAXIA},Excluded", {"P1": "Sa"}),
        (f"patient,hpo_id,has_phenotype / P1,{SEIZURE},TRUE / P1,{ATAXIA},FALSE", {"P1": "Sa"}),
        (f"patient,hpo1,hpo2,hpo3 / P1,{SEIZURE},, / P2,{SEIZURE},{ATAXIA},{CATARACT}", {"P1": "S", "P2": "ACS"}),
        (f"patient,concept / P1,{SEIZURE},{ATAXIA} / P2,{CATARACT}", {"P1": "AS", "P2": "C"}),
        (f"P1,{SEIZURE},{ATAXIA} / P2,{CATARACT}", {"P1": "AS", "P2": "C"}),
        (
            f"patient,concept / #101,{SEIZURE} / #102,{ATAXIA} / P103,{CATARACT}",
            {"#101": "S", "#102": "A", "P103": "C"},
        ),
        (f"patient,concept / Anna Smith,{SEIZURE} / Anna\u00a0Smith,{ATAXIA}", {"Anna Smith": "AS"}),
        (f"Proband ID,HPO terms,Excluded HPO terms / 1,{SEIZURE},{ATAXIA}; {CATARACT}", {"1": "Sac"}),
        (f"patient,{SEIZURE},Ataxia / P1,1,0 / P2,,yes / P3,,", {"P1": "Sa", "P2": "A", "P3": ""}),
        (f"patient,phenotypes / P1,Seizure; Ataxya; no Cataract ({CATARACT})", {"P1": "Sc"}),
        (f"patient,phenotypes / P1,{SEIZURE} Seizure | {ATAXIA} Ataxia", {"P1": "AS"}),
        (f"disease,hpo_id,frequency / D,{SEIZURE},0/12 / D,{ATAXIA},Very frequent", {"D": "As"}),
    ],
)
def test_patient_table(load_text, text, expected):
    assert list_findings(load_text(text)) == expected


def test_second_id_column_is_rejected_until_one_is_chosen(load_text):
    text = f"ID,gene,hpo_id / 1,FBN1,{SEIZURE} / 2,FBN1,{ATAXIA}"
    with pytest.raises(InputError, match="--column entity=ID"):
        load_text(text)
    assert list_findings(load_text(text, columns={"entity": "ID"})) == {"1": "S", "2": "A"}
    assert list_findings(load_text(text, columns={"entity": "gene"})) == {"FBN1": "AS"}


def test_counts_in_a_frequency_column_are_not_fractions(load_text):
    with pytest.warns(OntosimWarning, match="count as unknown"):
        diseases = load_text(f"disease,hpo_id,frequency / D,{SEIZURE},80 / D,{ATAXIA},1")
    assert not any(diseases.frequencies >= 0)


@pytest.mark.parametrize(
    "text",
    [
        f"Sjögren\tabout\t{SEIZURE}\t{ATAXIA}\nother\tabout\t{SEIZURE}\n",
        f"OMIM:1\tSjögren\t\t{SEIZURE}\tPMID:1\tPCS\t\t\t\t\tP\tx\n",
    ],
    ids=["GMT", "HPOA"],
)
def test_windows_1252(load_text, text):
    assert load_text(text.encode("cp1252")).labels[0] == "Sjögren"


def test_yaml_phenopacket():
    assert list_findings(load_file("case.yaml", "hp.obo")) == {"case-1": "Sc"}


def test_directory_with_another_json_file(tmp_path):
    packet = {
        "id": "a",
        "subject": {"sex": "FEMALE"},
        "phenotypicFeatures": [{"type": {"id": ATAXIA}}],
        "diseases": [{"onset": {"age": {"iso8601duration": "P2Y"}}}],
    }
    (tmp_path / "a.json").write_text(json.dumps(packet))
    (tmp_path / "b.yml").write_text((FILES / "case.yaml").read_text())
    (tmp_path / "manifest.json").write_text('{"files": ["a.json"]}')
    with pytest.warns(OntosimWarning, match="manifest.json"):
        cases = ontosim.load_annotations(tmp_path, ontosim.load(FILES / "hp.obo"))
    assert list_findings(cases) == {"a": "A", "case-1": "Sc"}
    assert cases.details == {"sex": ["FEMALE", ""], "onset": ["P2Y", ""]}


def test_yaml_aliases_cannot_multiply_members(load_text):
    levels = "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(40))
    with pytest.raises(InputError, match="aliases"):
        load_text(f"a0: &a0 []\n{levels}members: *a40\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("patient,hpo / P1,Seizure / ,Ataxia / P2,Cataract / ,Seizure", {"P1": "AS", "P2": "CS"}),
        ("patient,sex,hpo / P1,F,Seizure / ,M,Ataxia", {"P1": "S"}),
        ("patient,hpo / P1,Seizure / P1,Cataract / ,Ataxia", {"P1": "CS"}),
        ("patient,hpo / P1,Seizure; Cataract / ,Ataxia", {"P1": "CS"}),
        ("gene,hpo / G1,Seizure / ,Ataxia", {"G1": "S"}),
        ("family,individual,hpo / F1,II-1,Seizure / F2,II-1,Ataxia", {"F1/II-1": "S", "F2/II-1": "A"}),
        ("family,individual,hpo / F1,1,Seizure / ,,Cataract / F2,1,Ataxia", {"F1/1": "CS", "F2/1": "A"}),
        ("family,patient,hpo / F1,P1,Seizure / F2,P2,Ataxia", {"P1": "S", "P2": "A"}),
        ("family,hpo / F1,Seizure / F2,Ataxia", {"F1": "S", "F2": "A"}),
        ("First name,Last name,gene,hpo / Ann,Lee,G1,Seizure / Bo,Lee,G1,Ataxia", {"Ann/Lee": "S", "Bo/Lee": "A"}),
        ("patient,hpo / Ann Lee,Seizure / ann  lee,Ataxia", {"Ann Lee": "AS"}),
        ("term\tgenes / Seizure\tG1, G2 / Ataxia\tG2;G3", {"G1": "S", "G2": "AS", "G3": "A"}),
        ("Seizure\tG1,G2 / Ataxia\tG2", {"G1": "S", "G2": "AS"}),
        ("hpo\tpatient / Seizure\tLee, Ann", {"Lee, Ann": "S"}),
        ("hpo\tdisease / Seizure\tEpilepsy, familial temporal", {"Epilepsy, familial temporal": "S"}),
        (
            "Organism,Locus,hpo / mouse,L1,Seizure / human,L2,Ataxia / human,L3,Ataxia",
            {"L1": "S", "L2": "A", "L3": "A"},
        ),
        ("gene,hpo / dl,Seizure / Dl,Ataxia", {"Dl": "A", "dl": "S"}),
    ],
)
def test_entity_of_each_row(load_text, text, expected):
    assert list_findings(load_text(text)) == expected


def test_one_id_in_two_studies_requires_a_column_choice(load_text):
    text = "cohort,patient,hpo / A,P1,Seizure / B,P1,Ataxia"
    with pytest.raises(InputError, match="second value of 'cohort' on line 3"):
        load_text(text)
    assert list_findings(load_text(text, columns={"entity": ["cohort", "patient"]})) == {"A/P1": "S", "B/P1": "A"}
    assert list_findings(load_text(text, columns={"ignore": "cohort"})) == {"P1": "AS"}


def test_named_patients_are_not_pooled_by_gene(load_text):
    with pytest.raises(InputError, match="'Name' and 'Gene' could each be the entity"):
        load_text("Name,Gene,HPO / Ann,G1,Seizure / Bo,G1,Ataxia")


@pytest.mark.parametrize(
    "text",
    [
        "patient,Seizure,Ataxia,Cataract / P1,+,-,? / P2,-,+,+",
        "patient,Seizure,Ataxia,Cataract / P1,yes,no,not assessed / P2,no,yes,yes",
        "Feature,P1,P2 / Seizure,+,\u2013 / Ataxia,\u2013,+ / Cataract,ND,+",
        "Feature,P1,P2 / Sex,F,M / Seizure,yes,no / Ataxia,no,yes / Cataract,,yes",
        f"id,label,P1,P2 / {SEIZURE},Seizure,1,0 / {ATAXIA},Ataxia,0,1 / {CATARACT},Cataract,NA,1",
    ],
)
def test_table_of_answers_in_either_orientation(load_text, text):
    assert list_findings(load_text(text)) == {"P1": "Sa", "P2": "ACs"}


def test_cell_that_is_not_an_answer_is_rejected(load_text):
    text = "patient,Seizure,Ataxia / P1,+,- / P2,-,mild / P3,+,+"
    with pytest.raises(InputError, match="'mild' in 'Ataxia' on line 3"):
        load_text(text)
    assert list_findings(load_text(text, columns={"ignore": "Ataxia"})) == {"P1": "S", "P2": "s", "P3": "S"}


@pytest.mark.parametrize("cell", ["['{}', '{}']", "['{}' '{}']", "{{'{}', '{}'}}", 'c("{}", "{}")'])
def test_list_as_a_data_frame_exports_it(load_text, cell):
    text = f"patient\thpo / P1\t{cell.format(SEIZURE, 'Ataxia')} / P2\t[]"
    assert list_findings(load_text(text)) == {"P1": "AS", "P2": ""}
