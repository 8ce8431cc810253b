import gzip

import pytest
from hypothesis import given, settings, strategies as st
from strategies import load_text

from ontosim.errors import InputError
from ontosim.formats.ontologies.loading import load

pytestmark = pytest.mark.filterwarnings("ignore:The ontology may be truncated")

SAMPLE = r"""format-version: 1.4
data-version: releases/2020-01-01
date: not a date
ontology: sample
idspace: EX http://example.org/ex# "An example"

[Term]
id: EX:1
name: Café ! a comment
def: "A \"quoted\" word! {kept}\nNext." [PMID:1, http://a b] {source="x"}
synonym: "bistro" EXACT []
synonym: "diner" []
exact_synonym: "coffee house" []
xref: Wiki:Coffee house "with a space"

[Term]
id: S:2 ! a comment
name: X!Tandem
is_a: EX:1 {source="y"} ! Café
relationship: part_of S:3 ! undeclared

[Term]
id: S:4
is_a: S:5

[Term]
id: S:6
is_obsolete: true
is_a: S:7

[Typedef]
id: part_of
name: part of
is_transitive: true

[Annotation]
subject: S:2
"""


FRAGMENTS = [b"\\\n", b'"', b"{", b"!", b"\n", b"\r", b"\n[", b"\nis_a:", b"\nrelationship: r"]


def describe_ontology(ontology):
    concepts = [(c.id, c.label, c.definition, c.synonyms, c.xrefs, c.parents) for c in ontology]
    return ontology.version, concepts, ontology.axioms, ontology.links.tolist()


def load_term(lines, **options):
    return load_text(f"[Term]\nid: A:1\n{lines}\n\n[Term]\nid: A:2\n\n[Term]\nid: A:3\n", **options)


def get_parent_ids(concept):
    return [parent.id for parent in concept.parents]


def test_term_fields():
    ontology = load_text(SAMPLE)
    cafe = ontology["EX:1"]
    assert ontology.version == "releases/2020-01-01"
    assert (cafe.label, cafe.iri) == ("Café", "http://example.org/ex#1")
    assert cafe.definition == 'A "quoted" word! {kept}\nNext.'
    scopes = dict(zip(ontology.facts("synonym").texts, ontology.synonym_details()[0], strict=True))
    assert scopes == {"bistro": "EXACT", "diner": "RELATED", "coffee house": "EXACT"}
    assert ontology["S:2"].iri == "http://purl.obolibrary.org/obo/S_2"
    assert get_parent_ids(ontology["S:2"]) == ["EX:1"]
    assert ontology.axioms == (("TransitiveObjectProperty", "BFO:0000050"),)


def test_undeclared_parents_are_concepts_and_obsolete_terms_are_not():
    ontology = load_text(SAMPLE)
    assert [concept.id for concept in ontology] == ["EX:1", "S:2", "S:4", "S:5"]
    assert ontology.header["findings"]["undeclared_parents"] == ["S:5"]
    assert ontology["S:4"].label == "S:4"


@pytest.mark.parametrize(
    "transform",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\n  "),
        lambda text: text.replace("\n", " \t\n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n", "\n! a comment\n"),
        lambda text: text.replace("id: ", "id:").replace("is_a: ", "is_a:\t"),
        lambda text: text.rstrip(),
        lambda text: gzip.compress(text.encode()),
    ],
    ids=["crlf", "cr", "bom", "indented", "padded", "dense", "comments", "spacing", "unended", "gzip"],
)
def test_formatting_does_not_affect_result(transform):
    assert describe_ontology(load_text(transform(SAMPLE))) == describe_ontology(load_text(SAMPLE))


@pytest.mark.parametrize(
    ("source", "label"),
    [
        ("X!Tandem", "X!Tandem"),
        ("!Kung", "!Kung"),
        ("alpha !curator note", "alpha"),
        ("alpha\\W", "alpha "),
        ("a {b} c", "a {b} c"),
        (r"a \! b\Wc", "a ! b c"),
        ("2-{[amino]methyl}phenol", "2-{[amino]methyl}phenol"),
        ('cell {source="x"} ! comment', "cell"),
        ("ratio: 1", "ratio: 1"),
    ],
)
def test_name_preserves_punctuation(source, label):
    assert load_term(f"name: {source}")["A:1"].label == label


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("is_a: http://purl.obolibrary.org/obo/A_2", ["A:2"]),
        ("is_a: A:2\nis_a: A:2\nis_a: A:1", ["A:2"]),
        ("is_a: A:2 ! gci_relation is only a word here", ["A:2"]),
        ('is_a: A:2 {source="x"} ! see gci_relation', ["A:2"]),
        ('is_a: A:2 {gci_relation="part_of", gci_filler="A:3"}\nis_a: A:3', ["A:3"]),
        ('is_a: A:2 {source="a}b", gci_relation="part_of", gci_filler="A:3"}', []),
        ('def: "Wrapped."\n[PMID:1]\nis_a: A:2', ["A:2"]),
        ("[Unknown]\nis_a: A:2", []),
        ("[ term ]\nid: A:1\nis_a: A:2", ["A:2"]),
        ("relationship: part_of A:2", ["A:2"]),
        ("relationship: BFO:0000050 A:2", ["A:2"]),
        ('relationship: part_of A:2 {source="x"}', ["A:2"]),
        ('relationship: part_of A:2 {source="x"} ! as in cardinality=0', ["A:2"]),
        ('relationship: part_of A:2 {gci_relation="part_of", gci_filler="A:3"}', []),
        ('relationship: part_of A:2 {cardinality="0"}', []),
        ('relationship: part_of A:2 {all_only="true"}', []),
        ("relationship: regulates A:2", []),
        ("intersection_of: A:2\nintersection_of: part_of A:3", ["A:2", "A:3"]),
        ("is_a: A:2\nintersection_of: A:2\nintersection_of: part_of A:3", ["A:2"]),
    ],
)
def test_lines_that_create_edges(lines, expected):
    assert get_parent_ids(load_term(lines, relations="is_a,part_of")["A:1"]) == expected


@pytest.mark.parametrize(
    ("suffix", "scope"),
    [
        ("NARROW []", "NARROW"),
        ("broad", "BROAD"),
        ("EXACT BRAND []", "EXACT"),
        ("BRAND []", "RELATED"),
        ("", "RELATED"),
    ],
)
def test_synonym_scopes(suffix, scope):
    assert load_term(f'synonym: "a" {suffix}').synonym_details()[0].tolist() == [scope]


def test_class_axioms_are_kept():
    ontology = load_term('union_of: A:2\nunion_of: A:3\ndisjoint_from: A:4\nrelationship: r A:2 {minCardinality="2"}')
    assert set(ontology.axioms) == {
        ("EquivalentClasses", "A:1", ("ObjectUnionOf", "A:2", "A:3")),
        ("DisjointClasses", "A:1", "A:4"),
        ("SubClassOf", "A:1", ("ObjectMinCardinality", 2, "r", "A:2")),
    }


def test_stanzas_with_same_id_are_merged():
    ontology = load_term("is_a: A:2\n\n[Term]\nid: A:1\nis_a: A:3")
    assert (len(ontology), get_parent_ids(ontology["A:1"])) == (3, ["A:2", "A:3"])


def test_default_namespace_applies_to_terms_without_one():
    ontology = load_text("default-namespace: x\n[Term]\nid: A:1\n[Term]\nid: A:2\nnamespace: y\n")
    assert [concept.aspect for concept in ontology] == ["x", "y"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_encodings(encoding):
    assert load_text("[Term]\nid: A:1\nname: Sjögren\n".encode(encoding))["A:1"].label == "Sjögren"


def test_mixed_encodings():
    ontology = load_text("[Term]\nid: A:1\nname: β cell\n".encode() + b"[Term]\nid: A:2\nname: Caf\xe9\n")
    assert [concept.label for concept in ontology] == ["β cell", "Café"]


def test_compiled_and_interpreted_lexers_agree(monkeypatch):
    descriptions = []
    for threshold in (10**18, -1):
        monkeypatch.setattr("ontosim._core.jit.JIT_THRESHOLD", threshold)
        monkeypatch.setattr("ontosim.formats.ontologies.obo_lines._CHUNK_BYTES", 10**6 if threshold > 0 else 7)
        descriptions.append(describe_ontology(load_text(SAMPLE)))
    assert descriptions[0] == descriptions[1]


def test_invalid_unused_tags_are_ignored():
    assert len(load_text(b"[Term]\nid: A:1\ncreated_by: Ren\xe9\ncreation_date: soon\nnonsense\n")) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[Term]\nname: a\n", "line 1 has no id"),
        (b"id: header\n[Term]\nid: A:1\n\n[Term]\nid:\n", "line 5 has no id"),
        (b"[Term]\nid: A:1\n\nid: A:2\n", "line 1 has two ids"),
        (b"format-version: 1.2\n\nid: A:1\nname: a\n\n[Term]\nid: A:2\n", r"'A:1' .*\[Term\]"),
        (b"format-version: 1.2\n", "no live classes"),
        (b"[Term]\nid: A:1\n\n[Ter", "truncated"),
        (b"[Term]\nid: A:1\n\n[Term]\nid", "truncated"),
        (b'[Term]\nid: A:1\ndef: "Half a sent', "truncated"),
        (b"[Term]\nid: A:1\nname: Caf\xc3", "truncated|UTF-8"),
    ],
)
def test_invalid_file_is_rejected(content, message):
    with pytest.raises(InputError, match=rf"Cannot load test\.obo.*({message})"):
        load_text(content)


def test_hpo_release_matches_naive_parser(shared_data):
    path = shared_data / "hpo" / "hp.obo.gz"
    expected = {}
    for stanza in gzip.decompress(path.read_bytes()).decode().split("\n\n"):
        if stanza.startswith("[Term]") and "is_obsolete: true" not in stanza:
            lines = [line.split(": ", 1) for line in stanza.splitlines()[1:]]
            fields = dict(lines)
            expected[fields["id"]] = fields["name"], sorted(v.split()[0] for tag, v in lines if tag == "is_a")
    assert len(expected) == 19_034
    assert {concept.id: (concept.label, get_parent_ids(concept)) for concept in load(path)} == expected


@settings(max_examples=200)
@given(st.integers(0, len(SAMPLE)), st.integers(0, 60), st.binary(max_size=2) | st.sampled_from(FRAGMENTS))
def test_mutated_file_loads_or_raises_input_error(start, length, inserted):
    data = SAMPLE.encode()
    assert len(load_text(data)) == 4
    try:
        ontology = load_text(data[:start] + inserted + data[start + length :])
    except InputError as error:
        assert str(error).startswith("Cannot load test.obo. ")
    else:
        assert all(ontology[concept.id] == concept for concept in ontology)


def test_deleting_an_optional_line_keeps_the_other_terms():
    lines = SAMPLE.splitlines(keepends=True)
    for index, line in enumerate(lines):
        if not line.startswith(("[", "id:")):
            ontology = load_text("".join(lines[:index] + lines[index + 1 :]))
            assert {"EX:1", "S:2", "S:4"} <= {concept.id for concept in ontology}, line
