import gzip
import json
import math
import warnings

import pytest
from strategies import load_text

from ontosim import load_annotations
from ontosim.errors import InputError, OntosimWarning, OptionError, UnknownNameError
from ontosim.formats.inputs.entities import read_entities
from ontosim.formats.source import read_source

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.errors.OntosimWarning")

OBO = "data-version: v2\n\n" + "".join(f"[Term]\nid: Z:{n}\nname: term {n}\nalt_id: Z:1{n}\n\n" for n in range(4))


def make_gaf(*rows):
    template = "DB|{}|{}|{}|{}|PMID:1|{}||P|||protein|taxon:9606|20200101|DB||\n".replace("|", "\t")
    return "!gaf-version: 2.2\n!date-generated: 2020-01-02\n" + "".join(template.format(*r) for r in rows)


def to_tsv(text):
    return text.replace(",", "\t")


GAF = make_gaf(
    ("P1", "Abc", "enables", "Z:0", "IDA"),
    ("P1", "Abc", "NOT|enables", "Z:1", "IDA"),
    ("P2", "Twin", "enables", "Z:12", "IEA"),
    ("P3", "Twin", "enables", "Z:3", "HDA"),
    ("P3", "Twin", "enables", "Z:99", "IDA"),
    ("P4", "Nd", "enables", "Z:0", "ND"),
    ("P5", "No", "NOT|enables", "Z:0", "IDA"),
)
HPOA = "#version: 2025-01-16\ndatabase_id,disease_name,qualifier,hpo_id,evidence,frequency,aspect\n" + (
    "OMIM:1,One,,Z:0,PCS,1/2,P\nOMIM:1,One,,Z:0,PCS,0/6,P\nOMIM:1,One,,Z:1,PCS,0/3,P\nOMIM:1,One,,Z:2,IEA,,P\n"
    "OMIM:1,One,,Z:3,IEA,,I\nORPHA:1,Two,NOT,Z:0,TAS,,P\nORPHA:1,Two,,Z:1,TAS,HP:0040285,P\n"
    "ORPHA:1,Two,,Z:2,TAS,HP:0040283,P\nORPHA:1,Two,,Z:3,TAS,25%,P\n"
)
GENE2GO = to_tsv("#tax_id,GeneID,GO_ID,Evidence,Qualifier\n") + to_tsv(
    "9606,1,Z:0,IDA,-\n9606,1,Z:1,IDA,NOT enables\n10090,2,Z:2,IEA,enables\n"
)
GPAD = "!gpad-version: 2.0\n" + to_tsv(
    "DB:1,,RO:1,Z:0,R,ECO:0000314,,,d,DB,,\nDB:1,NOT,RO:1,Z:1,R,ECO:0000314,,,d,DB,,\n"
    "DB:1,,RO:1,Z:2,R,ECO:0000307,,,d,DB,,\nDB:2,,RO:1,Z:2,R,ECO:0000501,,,d,DB,,\n"
)


def make_packet(name, *features):
    return {"id": name, "phenotypicFeatures": [{"type": {"id": term}, **fields} for term, fields in features]}


@pytest.fixture
def load(tmp_path):
    ontology = load_text(OBO)

    def load_with_filters(text, **filters):
        (tmp_path / "f").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_annotations(tmp_path / "f", ontology, **filters)

    return load_with_filters


@pytest.mark.parametrize("jit_threshold", [-1, 10**18])
@pytest.mark.parametrize(
    "text",
    [
        GAF,
        gzip.compress(GAF.encode()),
        GAF.encode("utf-16"),
        "\ufeff" + GAF.replace("\n", "\r\n\r\n"),
        GAF.split("\n", 2)[2],
    ],
)
def test_gaf(load, text, monkeypatch, jit_threshold):
    monkeypatch.setattr("ontosim._core.jit.JIT_THRESHOLD", jit_threshold)
    genes = load(text)
    assert dict(genes) == {"DB:P1": ("Z:0",), "DB:P2": ("Z:2",), "DB:P3": ("Z:3",)}
    assert genes.labels == ["Abc", "Twin", "Twin"]
    assert genes.absent.row_lengths.tolist() == [1, 0, 0]


def test_dropped_rows_are_reported_with_and_without_cache(load):
    for _ in range(2):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            load(GAF)
        (message,) = (str(warning.message) for warning in caught)
        assert "1 of 5 names" in message and "redirected: line 5: Z:12" in message
        assert all(part in message for part in ("2020-01-02", "v2", "line 7: 'Z:99'"))
        assert all(part in message for part in ("1 with no data", "2 negated", "DB:P5"))


@pytest.mark.parametrize(
    ("text", "filters", "expected"),
    [
        (GAF, {"evidence": "experimental"}, {"DB:P1": ("Z:0",), "DB:P3": ("Z:3",)}),
        (GAF, {"exclude_evidence": "iea, HDA", "taxon": 9606}, {"DB:P1": ("Z:0",)}),
        (GPAD, {}, {"DB:1": ("Z:0",), "DB:2": ("Z:2",)}),
        (GPAD, {"evidence": "IDA"}, {"DB:1": ("Z:0",)}),
        (GPAD, {"evidence": ["ECO:0000501"]}, {"DB:2": ("Z:2",)}),
        (to_tsv("DB,1,a,Z:0,R,ECO:1,,,d,DB,,\nDB,1,NOT|a,Z:1,R,ECO:1,,,d,DB,,"), {}, {"DB:1": ("Z:0",)}),
        (to_tsv(HPOA), {"source": "omim", "aspect": "I"}, {"OMIM:1": ("Z:3",)}),
        (GENE2GO.replace("\t", ",").encode("utf-16"), {"taxon": 9606}, {"NCBIGene:1": ("Z:0",)}),
        (GENE2GO, {"taxon": "NCBITaxon:9606"}, {"NCBIGene:1": ("Z:0",)}),
        (to_tsv("hpo_id,hpo_name,ncbi_gene_id,gene_symbol\nZ:0,x,7,G\n"), {}, {"NCBIGene:7": ("Z:0",)}),
        (to_tsv("x (Z:0),about,a,b\nZ:1,about,b\n"), {}, {"a": ("Z:0",), "b": ("Z:0", "Z:1")}),
        (to_tsv("a,Z:3,Z:0,Z:1\nb,about,Z:2\n"), {}, {"a": ("Z:0", "Z:1"), "b": ("Z:2",)}),
        ("case_id,term,excluded\na,Z:0,no\na,Z:1,TRUE\nb,Z:1,1\n", {}, {"a": ("Z:0",), "b": ()}),
        ("case_id,term,observed\na,Z:0,yes\na,Z:1,no\n", {}, {"a": ("Z:0",)}),
        ("a\tZ:1\tNOT\na\tZ:0\n", {}, {"a": ("Z:0",)}),
    ],
)
def test_formats_and_filters(load, text, filters, expected):
    assert dict(load(text, **filters)) == expected


@pytest.mark.parametrize("text", [to_tsv(HPOA), HPOA, to_tsv(HPOA).encode("utf-16")])
def test_hpoa_pools_counts_and_parses_three_negation_forms(load, text):
    diseases = load(text)
    assert dict(diseases) == {"OMIM:1": ("Z:0", "Z:2"), "ORPHA:1": ("Z:2", "Z:3")}
    assert diseases.frequencies == pytest.approx([1 / 8, math.nan, 0.17, 0.25], nan_ok=True)
    assert diseases.sample_sizes.tolist() == [8, 0, 0, 0]
    assert diseases.concepts.items.tolist() == [0, 2, 2, 3]
    assert [diseases.absent.get_row(i).tolist() for i in (0, 1)] == [[1], [0, 1]]


def test_phenopacket_directory(tmp_path):
    family = {
        "proband": make_packet("a", ("Z:0", {"onset": {"ontologyClass": {"id": "Z:3"}}}), ("Z:1", {"negated": True})),
        "relatives": [make_packet("b", ("Z:1", {"excluded": True}))],
    }
    (tmp_path / "family.json").write_text(json.dumps(family))
    (tmp_path / "cohort.json").write_text(json.dumps({"members": [make_packet("c", ("Z:2", {}))]}))
    with pytest.warns(OntosimWarning, match="No concept is present for 1 of 3.*: b"):
        cases = load_annotations(tmp_path, load_text(OBO))
    assert dict(cases) == {"a": ("Z:0",), "b": (), "c": ("Z:2",)}
    assert cases.absent.row_lengths.tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    ("text", "filters", "error", "message"),
    [
        (GAF, {"evidence": "IDAA"}, OptionError, "Unknown evidence"),
        (GAF, {"exclude_evidence": "TAS"}, OptionError, "No row of f has the evidence TAS"),
        (to_tsv(HPOA), {"source": "OMIN"}, OptionError, "Choose among OMIM, ORPHA"),
        ("a\tZ:0\n", {"evidence": "IDA"}, OptionError, "has no evidence column"),
        (GAF + "DB\tP6\tCut", {}, InputError, "Line 10 of f has 3 of the 15"),
        (GAF.replace("\t", ",").split("\n", 2)[2], {}, InputError, "looks like GAF"),
        ("gene,term,excluded\na,Z:0,maybe\n", {}, InputError, "'maybe' on line 2"),
        (json.dumps([make_packet("a"), make_packet("a")]), {}, InputError, "the same id 'a'"),
        ('{"id": ', {}, InputError, "not valid JSON"),
    ],
)
def test_errors(load, text, filters, error, message):
    with pytest.raises(error, match=message):
        load(text, **filters)


def test_entity_lookup_by_id_accession_or_label(load):
    genes = load(GAF)
    assert genes["db:p1"] == genes["P1"] == genes[" ABC "] == ("Z:0",)
    assert "Twin" not in genes
    with pytest.raises(UnknownNameError, match=r"DB:P2.*DB:P3"):
        genes["twin"]
    with pytest.raises(UnknownNameError, match="Did you mean Abc"):
        genes["Abcd"]


def test_entity_list_preserves_order_and_unknown_names(load, tmp_path):
    diseases = load(to_tsv(HPOA))
    (tmp_path / "list").write_text("disease\ntwo\nnothing\nOMIM:1\n")
    with pytest.warns(OntosimWarning, match="1 of 3 names have no annotation.*nothing"):
        selected = read_entities(read_source(tmp_path / "list"), diseases)
    assert list(selected.items()) == [("ORPHA:1", ("Z:2", "Z:3")), ("nothing", ()), ("OMIM:1", ("Z:0", "Z:2"))]
    assert selected.sample_sizes.tolist() == [0, 0, 8, 0]
    assert selected.absent.row_lengths.tolist() == [2, 0, 1]


def test_human_gaf_matches_process_table(shared_data):
    from ontosim import load

    go = load(shared_data / "go/go-2019-01.obo.gz")
    genes = load_annotations(shared_data / "go/goa_human-2019-01.gaf.gz", go, aspect="BP")
    table = load_annotations(shared_data / "go/human-process-annotations.tsv.gz", go)
    assert len(genes) == len(table)
    assert genes["HER2"] == genes["ERBB2"] == genes["P04626"]
    assert all(genes[name] == concepts for name, concepts in table.items())
