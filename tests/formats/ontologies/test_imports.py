"""Imports, catalogs and merging of several files."""

import json
import os

import pytest

from ontosim import OntosimWarning, load
from ontosim.cli.app import run
from ontosim.errors import InputError
from ontosim.ontology.axioms import OBO

pytestmark = pytest.mark.filterwarnings("error::ontosim.OntosimWarning")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def write_file(working_directory):
    def write_file(name, text):
        (working_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (working_directory / name).write_text(text)

    return write_file


def make_module(name, edge, *imports):
    lines = [f"@prefix : <{OBO}X_> . <http://e.org/{name}> a owl:Ontology ."]
    lines += [f"<http://e.org/{name}> owl:imports <http://e.org/{other}> ." for other in imports]
    return "\n".join([*lines, f":{edge[0]} rdfs:subClassOf :{edge[1]} ."])


def make_catalog(entries):
    return f'<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{entries}</catalog>'


def load_ancestors(source="a.ttl", name="X:A", **options):
    return "".join(concept.id[-1] for concept in load(source, **options)[name].ancestors)


@pytest.mark.parametrize("cache", [True, False])
def test_sibling_files_and_import_cycles(write_file, cache):
    write_file("a.ttl", make_module("a", "AB", "b"))
    write_file("b.owl", make_module("b", "BC", "a", "imports/c.owl"))
    write_file("imports/c.owl", make_module("imports/c.owl", "CD", "b"))
    assert load_ancestors(cache=cache) == "ABCD"
    assert load_ancestors(cache=cache, imports=False) == "AB"


@pytest.mark.parametrize(
    "entries",
    [
        '<uri name="http://e.org/b" uri="../lib/my%20files/b"/>',
        '<group xml:base="../lib/"><group xml:base="my files/"><uri name="http://e.org/b" uri="b"/></group></group>',
        '<rewriteURI uriStartString="http://e.org/" rewritePrefix="../lib/my files/"/>',
        '<uriSuffix uriSuffix="/b" uri="../lib/my files/b"/><uriSuffix uriSuffix="b" uri="deep/b.ttl"/>',
        '<system systemId="http://e.org/b" uri="../lib/my files/b"/>',
        '<rewriteSystem systemIdStartString="http://e.org/" rewritePrefix="../lib/my files/"/>',
        '<delegateURI uriStartString="http://e.org/" catalog="../lib/next.xml"/>',
        '<nextCatalog catalog="catalog-v001.xml"/><nextCatalog catalog="../lib/next.xml"/>',
    ],
)
def test_catalog_takes_precedence_over_sibling_file(write_file, entries):
    write_file("src/deep/a.ttl", make_module("a", "AB", "b"))
    write_file("src/deep/b.ttl", make_module("b", "BZ"))
    write_file("src/catalog-v001.xml", make_catalog(entries))
    write_file("lib/next.xml", make_catalog('<uri name="http://e.org/b" uri="my files/b"/>'))
    write_file("lib/my files/b", make_module("b", "BC"))
    assert load_ancestors("src/deep/a.ttl") == "ABC"


def test_cache_is_invalidated_by_import_changes(write_file, working_directory):
    def check_ancestors(expected):
        ontology = load("a.ttl")
        cached_kinds = ontology.prepared("size", lambda: {"kinds": ontology.kinds})["kinds"]
        assert (load_ancestors(), cached_kinds.tolist()) == (expected, ontology.kinds.tolist())

    write_file("a.ttl", make_module("a", "AB", "b"))
    with pytest.warns(OntosimWarning, match="without its imports http://e.org/b"):
        check_ancestors("AB")
    write_file("b.ttl", make_module("b", "BC"))
    check_ancestors("ABC")
    write_file("c.ttl", make_module("c", "DE"))
    write_file("b.ttl", make_module("b", "BD", "c"))
    check_ancestors("ABDE")
    write_file("c.ttl", make_module("c", "DF"))
    check_ancestors("ABDF")
    for name, edge in (("one", "BG"), ("two", "BH")):
        write_file(name, make_module("b", edge))
        write_file("catalog-v001.xml", make_catalog(f'<uri name="http://e.org/b" uri="{name}"/>'))
        check_ancestors("A" + edge)
    (working_directory / "catalog-v001.xml").unlink()
    check_ancestors("ABDF")
    (working_directory / "c.ttl").unlink()
    with pytest.warns(OntosimWarning, match="http://e.org/c"):
        check_ancestors("ABD")


def test_cached_load_does_not_parse(write_file, monkeypatch):
    write_file("a.ttl", make_module("a", "AB", "b"))
    write_file("b.ttl", make_module("b", "BC"))
    load_ancestors()
    monkeypatch.delattr("ontosim.formats.ontologies.readers.read_document")
    assert load_ancestors() == "ABC"


@pytest.mark.parametrize("target", ["pipe", ".", "empty", "http://127.0.0.1:1/b", "http://[", "%00"])
def test_only_regular_files_are_opened(write_file, working_directory, target):
    write_file("a.ttl", make_module("a", "AB", "b"))
    write_file("empty", "")
    write_file("sub/catalog-v001.xml", make_catalog(f'<uri xml:base=".." name="http://e.org/b" uri="{target}"/>'))
    write_file("sub/a.ttl", make_module("a", "AB", "b"))
    for name in ("pipe", "sub/b.owl", "catalog-v001.xml"):
        os.mkfifo(working_directory / name)
    with pytest.warns(OntosimWarning, match="without its imports"):
        assert load_ancestors("sub/a.ttl") == "AB"


def test_invalid_catalog_and_mismatched_iri_warn(write_file):
    write_file("a.ttl", make_module("a", "AB", "b", "other/a"))
    write_file("b.ttl", make_module("something", "BC"))
    write_file("catalog-v001.xml", "<catalog>")
    with pytest.warns(OntosimWarning) as warnings:
        assert load_ancestors() == "ABC"
    for warning, expected in zip(
        warnings, ["is not used", "whose ontology IRI is", "imports http://e.org/other/a"], strict=True
    ):
        assert expected in str(warning.message)


def test_invalid_import_error_names_both_files(write_file):
    write_file("a.ttl", make_module("a", "AB", "b"))
    write_file("b.ttl", "<html>")
    with pytest.raises(InputError, match=r"b\.ttl.*web page.*a\.ttl imports it"):
        load("a.ttl")


def test_obo_imports_by_path(write_file):
    write_file("src/a.obo", "format-version: 1.2\nimport: ../b.obo\n\n[Term]\nid: X:A\nis_a: X:B\n")
    write_file("b.obo", "[Term]\nid: X:B\nis_a: X:C\n\n[Term]\nid: X:C\n")
    assert load_ancestors("src/a.obo") == "ABC"


def test_relative_iris_resolve_against_their_own_file(write_file):
    write_file("a.ttl", "<> a owl:Ontology; owl:imports <b.ttl> . <#A> rdfs:subClassOf <b.ttl#B> .")
    write_file("b.ttl", "<#B> rdfs:subClassOf <#C> . <#A> a owl:Class . <#D> rdfs:subClassOf <a.ttl#A> .")
    assert load_ancestors(name="D") == "BCDA"
    assert len(load("a.ttl")) == 5


def test_with_option_supplies_import_and_info_lists_unresolved(write_file, capsys):
    write_file("a.ttl", make_module("a", "AB", "b", "c", "d"))
    write_file("elsewhere/x", make_module("b", "BC"))
    write_file("c.ttl", make_module("c", "CD"))
    run(["info", "a.ttl", "--with", "elsewhere/x", "--format", "json"])
    out, err = capsys.readouterr()
    summary = json.loads(out)
    assert (summary["concepts"], summary["imported"]) == (4, ["c.ttl"])
    assert summary["diagnostics"][-1]["examples"] == ["http://e.org/d"]
    assert err.count("http://e.org/d") == 1


@pytest.mark.parametrize("files", [["a.obo", "b.ttl", "c.obo"], ["c.obo", "b.ttl", "a.obo"]])
def test_merge_unifies_ids_and_iris(write_file, files):
    write_file(
        "a.obo",
        "format-version: 1.4\nidspace: E http://e.org/\n\n[Term]\nid: E:A\nis_a: X:B\n\n"
        "[Typedef]\nid: regulates\nxref: RO:0002211\n",
    )
    write_file("b.ttl", f"<{OBO}X_B> rdfs:subClassOf <{OBO}X_C> . <http://e.org/A> rdfs:label 'first' .")
    write_file("c.obo", "[Term]\nid: X:C\nrelationship: regulates X:D\n\n[Term]\nid: X:D\n")
    assert load_ancestors(files, "first", relations="is_a,RO:0002211") == "ABCD"
    assert load(files)["E:A"].iri == "http://e.org/A"


def test_merged_obo_file_does_not_disable_classification(write_file):
    write_file("a.obo", "[Term]\nid: X:A\nis_a: X:B\nrelationship: part_of X:P\n\n[Term]\nid: X:P\n")
    write_file(
        "b.ofn",
        f"Prefix(:=<{OBO}>) Ontology(EquivalentClasses(:X_C "
        "ObjectIntersectionOf(:X_B ObjectSomeValuesFrom(:BFO_0000050 :X_P))))",
    )
    assert load_ancestors(["a.obo", "b.ofn"]) == "ABC"
