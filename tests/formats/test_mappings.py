import csv
import gzip
import warnings
from xml.etree import ElementTree

import polars
import pyoxigraph
import pytest
import yaml
from hypothesis import given, strategies as st

import ontosim
from ontosim import Alignment, InputError, OntosimWarning, OutputError, load_alignment
from ontosim.ontology.mappings import BROAD, CURATED, EXACT, NARROW, UNSURE, Mapping

CLINIC, HEALTH = "https://example.org/clinic#", "https://example.org/health#"
OBO = "http://purl.obolibrary.org/obo/"

SSSOM = """# curie_map:
#   a: http://a.org/terms/
#   GO: http://purl.obolibrary.org/obo/GO_
#   orcid: https://orcid.org/
# mapping_set_id: https://a.org/set
# license: https://a.org/licence
# mapping_set_version: 1.10
# mapping_set_confidence: 0.8
# creator_id:
#   - orcid:1
# comment: |
#   Two lines,
#   café
subject_id\tpredicate_id\tpredicate_modifier\tobject_id\tmapping_justification\tconfidence\tauthor_id\tmy note
a:1\tskos:exactMatch\t\tGO:0000001\tsemapv:LexicalMatching\t0.123456789\torcid:1|orcid:2\t"a\tb ""c""\nd"
a:2\towl:equivalentClass\tNot\tGO:0000002\tsemapv:ManualMappingCuration\t\t\t=1+1
a:3\tskos:closeMatch\t\tGO:0000003\tsemapv:LexicalMatching\t1\t\t<b>&
"""


def make_rdf(*cells):
    maps = "".join(f"<map><Cell>{cell}</Cell></map>" for cell in cells)
    return (
        '<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment" xmlns:x="http://x.org/"'
        ' xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Alignment><type>??</type>'
        f"<onto1>http://a.org/terms</onto1>{maps}</Alignment></rdf:RDF>"
    )


def make_cell(number, relation="=", measure="1.0", extra_xml=""):
    return (
        f'<entity1 rdf:resource="http://a#{number}"/><entity2 rdf:resource="http://b#{number}"/>'
        f'<measure rdf:datatype="xsd:float">{measure}</measure><relation>{relation}</relation>{extra_xml}'
    )


@pytest.fixture
def load_text(tmp_path):
    def load_text(text, *ontologies):
        (tmp_path / "given.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_alignment(tmp_path / "given.txt", *ontologies)

    return load_text


@pytest.fixture(scope="module")
def examples():
    return ontosim.load("example:clinic"), ontosim.load("example:health")


def round_trip(alignment, directory, *names):
    for name in names:
        alignment.save(directory / name)
        alignment = load_alignment(directory / name)
    return alignment


def test_sssom_is_read(load_text):
    alignment = load_text(SSSOM)
    first, second, _ = alignment.mappings
    assert first[:4] == ("http://a.org/terms/1", OBO + "GO_0000001", EXACT, 0.123456789)
    assert first.extra == {"author_id": "orcid:1|orcid:2", "my note": 'a\tb "c"\nd'}
    assert (second.is_negated, second.confidence, second.justification) == (True, None, CURATED)
    assert alignment.metadata["mapping_set_version"] == "1.10"
    assert alignment.metadata["comment"] == "Two lines,\ncafé"
    assert alignment["object_id"][0] == "GO:0000001"


@pytest.mark.parametrize("names", [["x.sssom.tsv"], ["x.rdf"], ["x.rdf.gz", "x.tsv.gz", "x.rdf"]])
def test_sssom_round_trip_is_lossless(load_text, tmp_path, names):
    before = load_text(SSSOM)
    after = round_trip(before, tmp_path, *names)
    assert after.mappings == before.mappings
    assert after.metadata.pop("curie_map").items() >= before.metadata.pop("curie_map").items()
    assert after.metadata.items() >= before.metadata.items()


def test_written_sssom_declares_its_prefixes_and_holds_no_formula(load_text, tmp_path):
    load_text(SSSOM).save(tmp_path / "x.tsv")
    lines = (tmp_path / "x.tsv").read_text().splitlines(keepends=True)
    header = yaml.safe_load("".join(line[1:] for line in lines if line[0] == "#"))
    rows = list(csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t"))
    assert header["curie_map"]["GO"] == OBO + "GO_"
    assert (header["mapping_set_version"], header["mapping_set_confidence"]) == ("1.10", 0.8)
    assert [rows[1][name] for name in ("subject_id", "predicate_modifier", "my note")] == ["a:2", "Not", "'=1+1"]


def test_written_rdf_is_valid_and_asserts_no_rejected_pair(load_text, tmp_path):
    load_text(SSSOM).save(tmp_path / "x.rdf")
    triples = list(pyoxigraph.parse(path=tmp_path / "x.rdf", format=pyoxigraph.RdfFormat.RDF_XML))
    relations = [t.object.value for t in triples if t.predicate.value.endswith("alignment#relation")]
    assert relations == ["=", "!=", "skos:closeMatch"]


def test_alignment_rdf_round_trip_is_lossless(load_text, tmp_path):
    cells = [
        make_cell(1),
        make_cell(2, "&lt;", "0.5"),
        make_cell(3, ">"),
        make_cell(4, "?"),
        make_cell(5, "HasInstance", "1.7"),
    ]
    before = load_text(make_rdf(*cells, make_cell(6, extra_xml="<x:by>me</x:by>")))
    assert before["predicate_id"] == [EXACT, BROAD, NARROW, UNSURE, UNSURE, EXACT]
    assert before["confidence"] == [1, 0.5, 1, 1, 1, 1]
    after = round_trip(before, tmp_path, "x.tsv", "x.rdf")
    assert after.mappings == before.mappings
    texts = [element.text for element in ElementTree.parse(tmp_path / "x.rdf").iter()]
    assert {"?", "HasInstance", "1.7", "me", "??"} <= set(texts)
    assert after.metadata["subject_source"] == "http://a.org/terms"


_TEXTS = st.text("ab <>&\"'=#,;\té", max_size=8).map(lambda text: text.strip().lstrip("'").strip())
_IRIS = st.builds(
    str.__add__,
    st.sampled_from(["http://a.org/", "http://a.org/x#", "https://b.org/a/", OBO + "GO_", OBO, "urn:x:"]),
    st.text("ab1_/(,&%é", min_size=1, max_size=5),
)
_MAPPINGS = st.builds(
    Mapping,
    _IRIS,
    _IRIS,
    st.sampled_from([EXACT, BROAD, UNSURE, "rdfs:subClassOf", "owl:sameAs", "skos:relatedMatch"]),
    st.none() | st.floats(0, 1),
    _TEXTS,
    st.booleans(),
    st.dictionaries(st.sampled_from(["other", "2 x_x", "subject_label"]), _TEXTS.filter(bool)),
    st.just(CURATED),
)


@given(st.lists(_MAPPINGS, max_size=4), st.sampled_from(["x.tsv", "x.rdf"]))
def test_arbitrary_mappings_round_trip(tmp_path, mappings, name):
    assert round_trip(Alignment(mappings), tmp_path, name).mappings == mappings


@pytest.mark.parametrize(
    "text",
    [
        "Womb\tUterus\ncarries out\tperforms\n",
        "Source;Target\nwomb;uterus\ncarriesOut;Performs\n",
        f"SrcEntity,TgtEntity,Score\n{CLINIC}Womb,{HEALTH}Uterus,1\n{CLINIC}carriesOut,{HEALTH}performs,1\n",
        f"<{CLINIC}Womb> <{HEALTH}Uterus>\n<{CLINIC}carriesOut> <{HEALTH}performs>\n",
        "# checked in May\nWomb\t=\tUterus\t0.9\ncarries out\t=\tperforms\t0.8\n",
        "target,source\nUterus,Womb\nperforms,carries out\n",
    ],
)
def test_plain_tables(load_text, examples, text):
    triples = [mapping[:3] for mapping in load_text(text, *examples).mappings]
    assert triples == [(CLINIC + "Womb", HEALTH + "Uterus", EXACT), (CLINIC + "carriesOut", HEALTH + "performs", EXACT)]


@pytest.mark.parametrize(
    "text",
    [
        "source,target,decision\nA:1,B:1,Accept\nA:2,B:2,reject\n",
        "source,target,status\nA:1,B:1,yes\nA:2,B:2,no\n",
        "A:1,B:1,1\nA:2,B:2,0\n",
    ],
)
def test_decisions(load_text, text):
    assert [mapping.is_negated for mapping in load_text(text).mappings] == [False, True]


def test_reversed_file_is_inverted(load_text, examples):
    with pytest.warns(OntosimWarning, match="were inverted"):
        inverted = load_text("source,relation,target\nCardiologist,<,Care provider\n", *examples)
    assert inverted.mappings[0][:3] == (CLINIC + "Provider", HEALTH + "Cardiologist", NARROW)


def test_unknown_names_are_reported_and_kept(load_text, examples, tmp_path):
    with pytest.warns(OntosimWarning, match="1 of 2 names in given.txt not found: 'Wombat'"):
        alignment = load_text("source,target\nWomb,Uterus\nWombat,Gum\n", *examples)
    assert len(alignment) == 2
    with pytest.raises(OutputError, match="'Wombat' is not an IRI"):
        alignment.save(tmp_path / "x.tsv")


def test_sssom_exported_by_spreadsheet(load_text):
    text = '#curie_map:,,\r\n#  a: http://a/,,\r\n"#comment: x, y",,\r\nsubject_id,object_id,z\r\na:1,a:2,\r\n'
    for content in (text.encode("utf-8-sig"), text.encode("utf-16"), gzip.compress(text.encode())):
        alignment = load_text(content)
        assert (alignment.mappings[0].pair, alignment.metadata["comment"]) == (("http://a/1", "http://a/2"), "x, y")


def test_header_after_title_with_undeclared_prefix(load_text):
    with pytest.warns(OntosimWarning, match="lacks GO"):
        alignment = load_text("```\n#curie_map:\n#  a: http://a/\nsubject_id\tobject_id\na:1\tGO:2\n```\n")
    assert alignment.mappings[0].pair == ("http://a/1", OBO + "GO_2")


def test_sidecar_header_file(tmp_path):
    (tmp_path / "x.sssom.yml").write_text("curie_map:\n  a: http://a/\n")
    (tmp_path / "x.sssom.tsv").write_text("subject_id\tobject_id\na:1\ta:2\n")
    assert load_alignment(tmp_path / "x.sssom.tsv").mappings[0].subject == "http://a/1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("#license: [\nsubject_id\tobject_id\n", "not YAML"),
        ("#license: &a x\n#comment: *a\nsubject_id\tobject_id\n", "alias"),
        ("#license: " + "[" * 5000, "nesting depth"),
        ("#curie_map: x\nsubject_id\tobject_id\n", "curie_map"),
        ("source,target,confidence\nA:1,B:1,87\n", "'87' on line 2"),
        ("source,target,relation\nA:1,B:1,sort of\n", "not a relation"),
        ("source,target,decision\nA:1,B:1,perhaps\n", "not a decision"),
        ("A:1,B:1,accept\nA:2,B:2,rejct\n", "not a decision"),
        ("A:1,0.5\nA:2,0.7\n", "lacks a column"),
        ("target,decision\nA:1,accept\nA:2,reject\n", "lacks a column"),
        ("A:1\nA:2\n", "no column for the object"),
        ('{"mappings": []}', "Convert it"),
        ("<rdf><Class/></rdf>", "0 Alignment elements"),
        (make_rdf(make_cell(1))[:-20], "truncated"),
        (make_rdf(make_cell(1, measure="high")), "Cell 1 .* 'high'"),
        (make_rdf("<relation>=</relation>"), "lacks entity1"),
    ],
    ids=range(17),
)
def test_invalid_files_raise(load_text, text, message):
    with pytest.raises(InputError, match=message):
        load_text(text)


def test_every_oaei_reference(shared_data, tmp_path):
    with (shared_data / "oaei" / "tasks.tsv").open() as tasks:
        paths = [shared_data / "oaei" / task["reference"] for task in csv.DictReader(tasks, delimiter="\t")]
    assert paths
    for path in paths:
        with warnings.catch_warnings(action="error"):
            reference = load_alignment(path)
        assert len(reference) == path.read_text().count("</Cell>")
        assert reference["predicate_id"].count(UNSURE) == path.read_text().count("<relation>?<")
        assert round_trip(reference, tmp_path, "x.tsv", "x.rdf").mappings == reference.mappings


@pytest.mark.parametrize(
    "text",
    [
        "source,target,status\nA:1,B:1,approved\nA:2,B:2,declined\n",
        "source,target,Jo's opinion\nA:1,B:1,Approved\nA:2,B:2,Declined\n",
        "source,target,rejected\nA:1,B:1,\nA:2,B:2,x\n",
        "source,target,is_valid\nA:1,B:1,TRUE\nA:2,B:2,FALSE\n",
        "source,target,decision,status\nA:1,B:1,accept,ok\nA:2,B:2,accept,rejected\n",
        "subject_id,object_id,mapping_justification,status\nA:1,B:1,semapv:X,yes\nA:2,B:2,semapv:X,no\n",
        ",source,target,status\n1,A:1,B:1,yes\n2,A:2,B:2,no\n",
    ],
)
def test_status_columns_reject_rows(load_text, text):
    assert [(m.is_negated, m.confidence) for m in load_text(text).mappings] == [(False, None), (True, None)]


def test_ambiguous_columns_are_settled_by_overrides(tmp_path):
    path = tmp_path / "x.csv"
    path.write_text("a,b,c,checked\nPottery,Clay,Ceramics,yes\nWoodwork,Oak,Carpentry,no\n")
    with pytest.raises(InputError, match="--column source="), warnings.catch_warnings(action="ignore"):
        load_alignment(path)
    with pytest.raises(InputError, match="--column decision=checked"):
        load_alignment(path, columns={"source": "a", "target": "c"})
    alignment = load_alignment(path, columns={"source": "a", "target": "c", "decision": "checked"})
    assert [(*m.pair, m.is_negated) for m in alignment.mappings] == [
        ("Pottery", "Ceramics", False),
        ("Woodwork", "Carpentry", True),
    ]


@pytest.mark.parametrize(
    "header", ["Old ID,Old Name,New ID,New Name", "code,title,code,title", "SIC code,SIC,NAICS code,NAICS"]
)
def test_crosswalk_maps_its_two_id_columns(load_text, header):
    alignment = load_text(f"{header}\nA1,Pottery,B1,Ceramics\nA2,Woodwork,B2,Carpentry\n")
    assert [m.pair for m in alignment.mappings] == [("A1", "B1"), ("A2", "B2")]


def test_data_frame_and_own_json(tmp_path):
    alignment = load_alignment(polars.DataFrame({"source": ["A:1"], "target": ["B:1"], "confidence": [0.5]}))
    assert alignment.mappings[0][:4] == (OBO + "A_1", OBO + "B_1", EXACT, 0.5)
    assert round_trip(alignment, tmp_path, "x.json").mappings == alignment.mappings


@pytest.mark.parametrize(
    "text",
    [
        "subject_label\tpredicate_id\tobject_id\tsubject_type\nalice\tskos:closeMatch\tB:1\trdfs literal\n",
        "#license: x\n#subject_type: rdfs literal\nsubject_id\tsubject_label\tobject_id\n\talice\tB:1\n",
    ],
)
def test_literal_mappings_round_trip(load_text, tmp_path, text):
    (mapping,) = round_trip(load_text(text), tmp_path, "x.tsv", "x.rdf").mappings
    assert (*mapping.pair, mapping.extra["subject_label"]) == ("", OBO + "B_1", "alice")


def test_quoted_cell_may_continue_with_a_hash_sign(load_text):
    alignment = load_text(
        '#license: x\nsubject_id\tobject_id\tcomment\nA:1\tB:1\t"see issue\n#12"\nA:2\tB:2\t"second"\n'
    )
    assert alignment["comment"] == ["see issue\n#12", "second"]


def test_relation_may_be_a_class_name_of_the_alignment_api(load_text):
    cells = (
        make_cell(1, f"fr.inrialpes.exmo.align.impl.rel.{name}Relation") for name in ("Equiv", "Subsumed", "Subsume")
    )
    assert load_text(make_rdf(*cells))["predicate_id"] == [EXACT, BROAD, NARROW]


def test_id_resolves_although_the_curie_map_has_another_namespace(load_text, tmp_path):
    (tmp_path / "m.obo").write_text("[Term]\nid: MESH:D1\nname: lung\n")
    mesh = ontosim.load(tmp_path / "m.obo")
    alignment = load_text(
        "#curie_map:\n#  MESH: http://identifiers.org/mesh/\nsubject_id\tobject_id\nMESH:D1\tMESH:D1\n", mesh, mesh
    )
    assert alignment.mappings[0].pair == (OBO + "MESH_D1",) * 2


def test_reversed_rows_get_the_inverse_predicate_and_cardinality(load_text, examples):
    text = """source,relation,target,mapping_cardinality
Cardiologist,semapv:crossSpeciesBroadMatch,Invoice,n:1
Cardiologist,rdfs:subClassOf,Invoice,
Cardiologist,RO:0002200,Invoice,
Womb,<,Uterus,n:1
"""
    with (
        pytest.warns(OntosimWarning, match="3 of its"),
        pytest.warns(OntosimWarning, match="no known inverse: RO:0002200"),
    ):
        alignment = load_text(text, *examples)
    assert alignment["subject_label"] == ["Invoice", "Invoice", "Womb"]
    assert alignment["predicate_id"] == ["semapv:crossSpeciesNarrowMatch", "sssom:superClassOf", BROAD]
    assert alignment["mapping_cardinality"] == ["1:n", "", "n:1"]


def test_reviewer_disagreement_rejects_a_mapping(load_text, examples):
    reviewed = load_text("source,target,reviewer_agreement\nWomb,Uterus,-1.0\nInvoice,Care plan,1.0\n", *examples)
    result = ontosim.match(*examples, known=reviewed, repair=False)
    assert "Uterus" not in result["object_label"]
    assert ontosim.evaluate_alignment(result, reviewed).recall == 1
