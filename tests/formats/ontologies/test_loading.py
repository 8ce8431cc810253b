"""Format detection, decompression, limits, and behavior common to all syntaxes."""

import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import tarfile
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, strategies as st

from ontosim import load
from ontosim.errors import InputError
from ontosim.formats import decompression
from ontosim.formats.source import Source
from ontosim.ontology.axioms import OBO, OWL, RDF, RDFS
from ontosim.ontology.document import Kind

A, B, C = (f"{OBO}X_{index}" for index in "123")
SUBCLASS_OF = RDFS + "subClassOf"
TURTLE = f"@prefix x: <{OBO}X_> .\nx:2 rdfs:subClassOf x:1 .\nx:3 rdfs:subClassOf x:2 .\n"
GRAPH = {
    "nodes": [{"id": iri, "type": "CLASS"} for iri in (A, B, C)],
    "edges": [{"sub": B, "pred": "is_a", "obj": A}, {"sub": C, "pred": "is_a", "obj": B}],
}
SAMPLES = {
    "obo": "[Term]\nid: X:1\n\n[Term]\nid: X:2\nis_a: X:1\n\n[Term]\nid: X:3\nis_a: X:2\n",
    "rdfxml": f"""<!-- <html> -->\n<rdf:RDF xmlns:rdf="{RDF}" xmlns:s="{RDFS}">
        <s:Class rdf:about="{B}"><s:subClassOf rdf:resource="{A}"/></s:Class>
        <s:Class rdf:about="{C}"><s:subClassOf rdf:resource="{B}"/></s:Class></rdf:RDF>""",
    "owlxml": f"""<!DOCTYPE Ontology [<!ENTITY x "{OBO}X_">]>\n<Ontology xmlns="{OWL}">
        <SubClassOf><Class IRI="&x;2"/><Class IRI="&x;1"/></SubClassOf>
        <SubClassOf><Class IRI="&x;3"/><Class IRI="&x;2"/></SubClassOf></Ontology>""",
    "functional": f"# [Term]\nOntology(\nSubClassOf(<{B}> <{A}>)\nSubClassOf(<{C}> <{B}>))\n",
    "manchester": f"Ontology:\nClass: <{B}>\n  SubClassOf: <{A}>\nClass: <{C}>\n  SubClassOf: <{B}>\n",
    "turtle": TURTLE,
    "ntriples": f"<{B}> <{SUBCLASS_OF}> <{A}> .\n<{C}> <{SUBCLASS_OF}> <{B}> .\n",
    "nquads": f"<{B}> <{SUBCLASS_OF}> <{A}> .\n<{C}> <{SUBCLASS_OF}> <{B}> <urn:graph> .\n",
    "trig": f"PREFIX x: <{OBO}X_>\nx:g {{ x:2 rdfs:subClassOf x:1 . x:3 rdfs:subClassOf x:2 }}\n",
    "jsonld": json.dumps([{"@id": B, SUBCLASS_OF: {"@id": A}}, {"@id": C, SUBCLASS_OF: {"@id": B}}]),
    "obographs": json.dumps({"graphs": [GRAPH]}),
    "table": "child,parent\nX:2,X:1\nX:3,X:2\n",
}
CHAIN = {"X:1": [], "X:2": ["X:1"], "X:3": ["X:2"]}


def make_zip(*members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, data in members:
            writer.writestr(name, data)
    return archive.getvalue()


COMPRESSORS = [
    gzip.compress,
    bz2.compress,
    lambda data: lzma.compress(data, preset=0),
    lambda data: make_zip(("a/", ""), ("a/b", data), ("__MACOSX/a/._b", "x"), ("README.md", "x")),
]


@pytest.fixture(scope="module")
def load_content(tmp_path_factory):
    path = tmp_path_factory.mktemp("loading") / "a.owl"

    def load_content(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path, cache=False, **options)

    return load_content


def get_parent_ids(ontology):
    return {concept.id: [parent.id for parent in concept.parents] for concept in ontology}


@pytest.mark.parametrize("syntax", SAMPLES)
@pytest.mark.parametrize("prefix", ["", "\ufeff", "\r\n\r\n"])
def test_format_is_detected_from_content(load_content, syntax, prefix):
    ontology = load_content(prefix + SAMPLES[syntax])
    assert (ontology.header["format"], get_parent_ids(ontology)) == (syntax, CHAIN)


@pytest.mark.parametrize("syntax", ["rdfxml", "owlxml", "turtle", "table"])
def test_utf_16(load_content, syntax):
    assert get_parent_ids(load_content(SAMPLES[syntax].encode("utf-16"))) == CHAIN


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compressed_files_complete_and_truncated(load_content, compress):
    compressed = compress(TURTLE.encode())
    assert get_parent_ids(load_content(compressed)) == CHAIN
    with pytest.raises(InputError, match="truncated"):
        load_content(compressed[:-9])


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_decompression_bomb_is_rejected(load_content, compress, monkeypatch):
    monkeypatch.setattr(decompression, "RATIO_CHECK_THRESHOLD_BYTES", 1 << 20)
    with pytest.raises(InputError, match="500 times its size"):
        load_content(compress(b" " * (8 << 20)))


def test_decompressed_size_limit(load_content, monkeypatch):
    monkeypatch.setattr(decompression, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="more than the limit"):
        load_content(gzip.compress(TURTLE.encode()))


def test_workbook_is_not_decompressed():
    workbook = make_zip(("[Content_Types].xml", "x"), ("xl/workbook.xml", "x"))
    assert Source("a.xlsx", workbook).read_content() == workbook


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(TURTLE.encode()))))
    assert get_parent_ids(load("-")) == CHAIN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\ufeff \n", "empty"),
        (gzip.compress(b""), "empty"),
        ("<!DOCTYPE html><title>404</title>", "web page"),
        ('<?xml version="1.0"?>\n<!-- x --><html lang="en">', "web page"),
        ("<html>\n<body>Gone", "web page"),
        ("<Error><Code>AccessDenied</Code></Error>", "root <Error>"),
        ('{"message": "Not Found"}', "neither JSON-LD nor OBO Graphs"),
        ("404: Not Found", "format is unknown"),
        ("Sorry, not found\nPlease, try again\n", "format is unknown"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (tarfile.TarInfo("a.obo").tobuf(), "tar archive"),
        (make_zip(("a.obo", "x"), ("b.obo", "x")), "contains 2 files"),
        ('{"@context": "http://127.0.0.1:1/context", "@id": "urn:a"}', "nothing is fetched"),
        (SAMPLES["trig"] + "\n\nx:h { oops }", "line 5"),
        (SAMPLES["rdfxml"].removesuffix("</rdf:RDF>"), "truncated"),
    ],
)
def test_non_ontology_input_reports_cause(load_content, content, message):
    with pytest.raises(InputError, match=message):
        load_content(content)


@pytest.mark.parametrize("syntax", [name for name in SAMPLES if name not in ("obo", "table", "manchester")])
def test_truncated_file_raises(load_content, syntax):
    with pytest.raises(InputError):
        load_content(SAMPLES[syntax][:-4])


@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
@pytest.mark.parametrize(
    "sample", [*map(str.encode, SAMPLES.values()), *(compress(TURTLE.encode()) for compress in COMPRESSORS)]
)
@given(start=st.integers(0, 400), length=st.integers(0, 400), inserted=st.binary(max_size=3))
def test_mutated_file_loads_or_raises_input_error(load_content, sample, start, length, inserted):
    start %= len(sample)
    assert get_parent_ids(load_content(sample)) == CHAIN
    with suppress(InputError):
        assert len(load_content(sample[:start] + inserted + sample[start + length :])) > 0


@pytest.mark.parametrize("syntax", ["rdfxml", "owlxml"])
def test_nested_entities_are_rejected(load_content, syntax):
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    root = {"rdfxml": "RDF", "owlxml": "Ontology"}[syntax]
    with pytest.raises(InputError, match="entities"):
        load_content(f'<!DOCTYPE {root} [<!ENTITY e0 "ha">{entities}]><{root}>&e12;</{root}>')


@pytest.mark.parametrize("line", ["[Term]\nid: X:{1}\nis_a: X:{0}\n", "<urn:{1}> rdfs:subClassOf <urn:{0}> .\n"])
def test_excessive_depth_is_rejected(tmp_path, line):
    path = tmp_path / "chain"
    path.write_text("".join(line.format(i, i + 1) for i in range(100_000)))
    command = [sys.executable, "-m", "ontosim", "info", path, "--format", "json", "--no-cache"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 1
    assert "more than 5,000 levels deep" in result.stderr


def test_skos_with_narrower_a_cycle_and_several_languages(load_content):
    text = """@prefix : <http://e.org/> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
        :c1 a skos:Concept; skos:narrower :c2; skos:prefLabel "Tier"@de, "animal"@en .
        :c2 a skos:Concept; skos:narrower :c3; xl:prefLabel [ xl:literalForm "dog"@en ] .
        :c3 a skos:Concept; skos:narrower :c2 ."""
    assert [concept.label for concept in load_content(text)["dog"].ancestors] == ["animal", "dog", "c3"]
    assert load_content(text, language="de")["c1"].label == "Tier"


@pytest.mark.parametrize("name", ["part_of", "BFO:0000050", OBO + "BFO_0000050"])
def test_part_of_aliases_and_union_filler_adds_no_edge(load_content, name):
    some = f"rdfs:subClassOf [ a owl:Restriction; owl:onProperty <{OBO}BFO_0000050>; owl:someValuesFrom"
    text = TURTLE + f"x:4 {some} x:3 ] . x:5 {some} [ owl:unionOf (x:2 x:3) ] ] ."
    assert get_parent_ids(load_content(text, relations=["is_a", name])) == CHAIN | {"X:4": ["X:3"], "X:5": []}


def test_punning_undeclared_parents_and_labels(load_content):
    ontology = load_content(
        """@prefix : <http://e.org/> .
        :MeatyPizza a owl:Class, owl:ObjectProperty; rdfs:subClassOf :Pizza; rdfs:label "PizzaDeCarne"@pt .
        :C123 a owl:Class; rdfs:label "Queijo"@pt ."""
    )
    assert [concept.label for concept in ontology] == ["Queijo", "Meaty Pizza", "Pizza"]
    assert ontology.of_kind(Kind.OBJECT_PROPERTY).tolist() == [ontology["Meaty Pizza"].index]


def test_individuals_disjointness_and_xrefs_are_kept(load_content):
    xref = "<http://www.geneontology.org/formats/oboInOwl#hasDbXref>"
    ontology = load_content(TURTLE + f'x:3 owl:disjointWith x:4; {xref} "Y:1" . x:9 a x:3 .')
    assert [ontology.names[index] for index in ontology.of_kind(Kind.INDIVIDUAL)] == ["X:9"]
    assert ("DisjointClasses", "X:3", "X:4") in ontology.axioms
    assert ontology["X:3"].xrefs == ("Y:1",)


@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
@pytest.mark.parametrize(
    "pattern", ["owl/*", "formats/primer/*", "formats/obo*/*", "oaei/conference/*.owl", "services/ontology/*"]
)
def test_public_ontologies_load(shared_data, pattern):
    paths = [path for path in shared_data.glob(pattern) if path.stat().st_size < 400_000]
    assert paths
    for path in paths:
        if path.name == "primer.ttl":
            with pytest.raises(InputError, match=r"line \d+"):
                load(path, cache=False)
        else:
            assert len(load(path, cache=False)) > 0


def test_concurrent_processes_share_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ONTOSIM_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "a.obo").write_text(SAMPLES["obo"])
    script = """if True:
        import sys
        from ontosim import load
        for turn in range(30):
            assert load(sys.argv[1], language=str(turn))["X:3"].parents[0].id == "X:2"
    """
    processes = [subprocess.Popen([sys.executable, "-c", script, tmp_path / "a.obo"]) for _ in range(2)]
    assert [process.wait(120) for process in processes] == [0, 0]
    assert {path.suffix for path in (tmp_path / "cache").iterdir()} == {".ontosim"}
    assert get_parent_ids(load(tmp_path / "a.obo", language="0")) == CHAIN


def test_corrupt_or_read_only_cache_gives_correct_results(tmp_path, monkeypatch):
    monkeypatch.setenv("ONTOSIM_CACHE_DIR", str(tmp_path / "cache"))
    path = tmp_path / "a.obo"
    path.write_text(SAMPLES["obo"])
    load(path)
    for entry in (tmp_path / "cache").iterdir():
        entry.write_bytes(entry.read_bytes().replace(b"X:2", b"X:7"))
    assert get_parent_ids(load(path)) == CHAIN

    original_open = type(path).open

    def open_read_only(self, mode="r", *arguments, **options):  # File modes do not apply to root.
        if self.parent.name == "cache" and "r" not in mode:
            raise PermissionError(13, "Permission denied")
        return original_open(self, mode, *arguments, **options)

    monkeypatch.setattr(type(path), "open", open_read_only)
    path.write_text(SAMPLES["obo"].replace("is_a: X:2", "is_a: X:1"))
    assert get_parent_ids(load(path)) == CHAIN | {"X:3": ["X:1"]}
