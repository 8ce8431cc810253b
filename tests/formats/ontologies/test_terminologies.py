"""SNOMED CT RF2, ClaML, and the formats that are only recognized."""

import shutil

import pytest

from ontosim import load
from ontosim.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::ontosim.OntosimWarning")

IS_A, FSN, SYNONYM = "116680003", "900000000000003001", "900000000000013009"
US, GB, PREFERRED = "900000000000509007", "900000000000508004", "900000000000548007"
RELATIONSHIPS = "Terminology/sct2_Relationship_Snapshot_INT_20260101.txt"
TABLES = {
    "Terminology/sct2_Concept_Snapshot_INT_20260101.txt": [
        "definitionStatusId",
        *(f"{code} 20260101 {int(code != 5001)} 9 9" for code in (1001, 2001, 3001, 4001, 5001)),
    ],
    RELATIONSHIPS: [
        "sourceId destinationId relationshipGroup typeId characteristicTypeId modifierId",
        f"1021 20260101 1 9 2001 1001 0 {IS_A} 9 9",
        f"2021 20260101 1 9 3001 1001 0 {IS_A} 9 9",
        f"3021 20260101 0 9 3001 2001 0 {IS_A} 9 9",
        f"3021 20200101 1 9 3001 2001 0 {IS_A} 9 9",
        "4021 20260101 1 9 2001 4001 0 363698007 9 9",
    ],
    "Terminology/sct2_Description_Snapshot-en_INT_20260101.txt": [
        "conceptId languageCode typeId term caseSignificanceId",
        f"11 20260101 1 9 1001 en {FSN} Disease~(disorder) 9",
        f"21 20260101 1 9 2001 en {SYNONYM} Anaemia 9",
        f"22 20260101 1 9 2001 en {SYNONYM} Anemia 9",
        f'23 20260101 1 9 2001 en {SYNONYM} "Thin~blood 9',
        f"24 20260101 0 9 2001 en {SYNONYM} Chlorosis 9",
    ],
    "Refset/Language/der2_cRefset_LanguageSnapshot-en_INT_20260101.txt": [
        "refsetId referencedComponentId acceptabilityId",
        f"a 20260101 1 9 {GB} 21 {PREFERRED}",
        f"b 20260101 1 9 {US} 22 {PREFERRED}",
    ],
    "Refset/Content/der2_cRefset_AssociationSnapshot_INT_20260101.txt": [
        "refsetId referencedComponentId targetComponentId",
        "c 20260101 1 9 900000000000526001 5001 3001",
    ],
}
CLAML = """<?xml version="1.0"?><!DOCTYPE ClaML SYSTEM "ClaML.dtd"><ClaML version="2.0.0">
<Title name="X" version="2026">Example</Title>
<ModifierClass modifier="M" code=".0">
  <Rubric kind="preferred"><Label xml:lang="en">Acute</Label></Rubric></ModifierClass>
<ModifierClass modifier="M" code=".1"><Rubric kind="preferred"><Label xml:lang="en">Old</Label></Rubric></ModifierClass>
<Class code="Z"><SubClass code="Z01"/><SubClass code="Z02"/><ModifiedBy code="M"/>
  <Rubric kind="preferred"><Label xml:lang="en">Skin conditions</Label></Rubric></Class>
<Class code="Z01"><SuperClass code="Z"/><Rubric kind="preferred"><Label xml:lang="en">Hives</Label></Rubric>
  <Rubric kind="inclusion"><Label><Fragment>Nettle</Fragment><Fragment>rash</Fragment><Reference>Y1</Reference></Label>
  </Rubric><Rubric kind="exclusion"><Label>Eczema</Label></Rubric></Class>
<Class code="Z02"><ExcludeModifier code="M"/></Class></ClaML>"""


@pytest.fixture
def release(tmp_path):
    for name, (header, *rows) in TABLES.items():
        path = tmp_path / "SnomedCT/Snapshot" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = "".join(f"{line}\r\n" for line in (f"id effectiveTime active moduleId {header}", *rows))
        path.write_text(text.replace(" ", "\t").replace("~", " "), newline="")
    return tmp_path / "SnomedCT"


def get_parent_ids(ontology):
    return {concept.id: [parent.id for parent in concept.parents] for concept in ontology}


@pytest.mark.parametrize("form", ["directory", "zip", "file", "files"])
def test_rf2_release(release, form):
    sources = {
        "directory": release,
        "file": release / "Snapshot" / RELATIONSHIPS,
        "files": list(release.rglob("*.txt")),
    }
    ontology = load(sources.get(form) or shutil.make_archive(release, "zip", release.parent, release.name))
    assert get_parent_ids(ontology) == {"1001": [], "2001": ["1001"], "3001": ["1001"], "4001": []}
    assert (ontology.header["format"], ontology.version) == ("rf2", "20260101")
    assert (ontology["Disease (disorder)"].label, ontology["2001"].label) == ("Disease", "Anemia")
    assert ontology["2001"].synonyms == ('"Thin blood', "Anaemia")
    assert {ontology[name].id for name in ("SNOMEDCT:2001", "SCTID:2001", "http://snomed.info/id/2001")} == {"2001"}
    assert ontology.resolve("5001")["concept_id"] == ["3001"]


def test_rf2_relationships_alone(release, tmp_path):
    path = shutil.copy(release / "Snapshot" / RELATIONSHIPS, tmp_path / "renamed.tsv")
    path.write_bytes(path.read_bytes() + b"\r\n  \r\n")
    assert get_parent_ids(load(path)) == {"1001": [], "2001": ["1001"], "3001": ["1001"]}


def test_rf2_cache_depends_on_every_file(release):
    path = release / "Snapshot" / RELATIONSHIPS
    assert load(path)["2001"].label == "Anemia"
    descriptions = next(release.rglob("sct2_Description*"))
    descriptions.write_bytes(descriptions.read_bytes().replace(b"Anemia", b"Pallor"))
    assert load(path)["2001"].label == "Pallor"


def test_rf2_errors(release, tmp_path):
    path = release / "Snapshot" / RELATIONSHIPS
    with pytest.raises(InputError, match="delta"):
        load(shutil.copy(path, tmp_path / path.name.replace("Snapshot", "Delta")))
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(InputError, match=r"Row 5 .* truncated"):
        load(release)
    path.write_bytes(b"")
    with pytest.raises(InputError, match="not a valid RF2 table"):
        load(path)
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="is a directory"):
        load(tmp_path / "empty")


def test_claml(tmp_path):
    (tmp_path / "a.xml").write_text(CLAML)
    ontology = load(tmp_path / "a.xml")
    assert get_parent_ids(ontology) == {"Z": [], "Z01": ["Z"], "Z01.0": ["Z01"], "Z01.1": ["Z01"], "Z02": ["Z"]}
    assert (ontology.version, ontology["Z01.0"].label) == ("2026", "Hives: Acute")
    assert ontology["Hives"].synonyms == ("Nettle rash",)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b'<?xml version="1.0"?><DescriptorRecordSet LanguageCode="eng"/>', "MeSH XML"),
        (b"*NEWRECORD\nRECTYPE = D\nMH = Calcimycin\n", "MeSH in ASCII"),
        (b"Body Regions;A01\nBreast;A01.236\n", "mtrees"),
        (b"C0000005|A13433185|SCUI|RB|C0036775|A7466261|SCUI||R86000559||MSHFRE|MSHFRE|||N||\n", "UMLS"),
        (b"1\t|\t1\t|\tno rank\t|\n2\t|\t131567\t|\tdomain\t|\n", "NCBI Taxonomy"),
        (b'{"resourceType": "CodeSystem", "concept": []}', "FHIR"),
        (b"!gaf-version: 2.2\nUniProtKB\tP1\tA\n", "GAF.*--annotations"),
        (b"id: https://e.org/s\nprefixes:\n  a: b\nclasses:\n  Person:\n", "LinkML"),
        (b"SQLite format 3\0", "SQLite"),
        (b'<graphml xmlns="urn:x"/>', "GraphML"),
    ],
)
def test_unsupported_format_is_named(tmp_path, content, name):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=name):
        load(tmp_path / "a")
