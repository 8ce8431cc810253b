"""RDF syntaxes: encodings, repairs, limits and messages."""

import json
from pathlib import Path

import pytest
from rdf_columns import expand_columns

from ontosim.errors import InputError
from ontosim.formats import xml
from ontosim.formats.ontologies.rdf import read_rdf
from ontosim.ontology.axioms import OWL, RDF, RDFS, Axiom

E = "http://e/#"
ROOT = f'<rdf:RDF xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}" xmlns:owl="{OWL}">'
DECLARATION = ("Declaration", ("Class", E + "A"))
SYNTAX_BY_SUFFIX = {".owl": "rdfxml", ".rdf": "rdfxml", ".rdfs": "rdfxml", ".ttl": "turtle", ".jsonld": "jsonld"}


def parse_axioms(document: str | bytes, syntax: str = "rdfxml") -> list[Axiom]:
    data = document.encode() if isinstance(document, str) else document
    return [
        axiom
        for axiom in expand_columns(read_rdf(data, "http://e/", syntax))
        if axiom[0] not in ("Prefix", "XmlNamespace")
    ]


def make_labeled_document(text: str, prologue: str = "") -> str:
    return f'{prologue}{ROOT}<owl:Class rdf:about="#A"><rdfs:label>{text}</rdfs:label></owl:Class></rdf:RDF>'


def make_label_axiom(text: str) -> Axiom:
    return ("AnnotationAssertion", RDFS + "label", E + "A", ("Literal", text, "", ""))


@pytest.mark.parametrize(
    ("syntax", "document"),
    [
        ("rdfxml", make_labeled_document("é")),
        ("turtle", '\ufeff<#A> a owl:Class; rdfs:label "é"^^xsd:string .'),
        ("trig", '<g> { <#A> a owl:Class; rdfs:label "é" }'),
        ("ntriples", f'<{E}A> <{RDF}type> <{OWL}Class> .\n<{E}A> <{RDFS}label> "\\u00e9" .'),
        ("nquads", f'<{E}A> <{RDF}type> <{OWL}Class> <{E}g> .\n<{E}A> <{RDFS}label> "é" .'),
        ("jsonld", json.dumps({"@id": "#A", "@type": OWL + "Class", RDFS + "label": "é"})),
    ],
)
def test_every_syntax_gives_the_same_axioms(syntax: str, document: str) -> None:
    assert parse_axioms(document, syntax) == [DECLARATION, make_label_axiom("é")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "utf-32", "ISO-8859-1", "windows-1252"])
def test_encodings(encoding: str) -> None:
    document = make_labeled_document("é", f'<?xml version="1.0" encoding="{encoding}"?>')
    assert parse_axioms(document.encode(encoding)) == [DECLARATION, make_label_axiom("é")]


@pytest.mark.parametrize("prologue", ["", "<!DOCTYPE r>"])
@pytest.mark.parametrize(
    ("source", "text"),
    [("a\r\nb", "a\nb"), ("a<!-- c -->b", "ab"), ("<![CDATA[<&>]]>", "<&>"), ("&lt;&#233; &quot;", '<é "')],
)
def test_text_is_the_same_with_and_without_a_dtd(prologue: str, source: str, text: str) -> None:
    assert parse_axioms(make_labeled_document(source, prologue)) == [DECLARATION, make_label_axiom(text)]


def test_internal_entities() -> None:
    dtd = """<!DOCTYPE r [<!ENTITY e 'http://e/'> <!-- <!ENTITY e "no"> --> <!ENTITY ns "&e;#">]>"""
    assert parse_axioms(make_labeled_document("&ns;", dtd).replace('"#A"', '"&ns;A"')) == [
        DECLARATION,
        make_label_axiom(E),
    ]


def test_numeric_and_repeated_ids() -> None:
    document = ROOT + '<owl:Class rdf:ID="1.0"/>' * 2 + "</rdf:RDF>"
    assert parse_axioms(document) == [("Declaration", ("Class", E + "1.0"))]


def test_declared_prefixes_are_reported() -> None:
    assert ("Prefix", "e", E) in read_rdf(f"@prefix e: <{E}> .".encode(), "", "turtle")


def make_entity_document(count: int, copies: int, order: int = 1) -> str:
    lines = ['<!ENTITY e0 "ha">', *(f'<!ENTITY e{i + 1} "{f"&e{i};" * copies}">' for i in range(count))]
    return make_labeled_document(f"&e{count};", f"<!DOCTYPE r [{''.join(lines[::order])}]>")


EXCESSIVE_DEPTH = 70_000
TERM_CHAIN = {f"t{i}": f"t{i + 1}:x" for i in range(EXCESSIVE_DEPTH)}
INVALID_DOCUMENTS = {
    "truncated": ("rdfxml", ROOT + '\n<owl:Class rdf:about="#A"/>', "line 2: .* truncated"),
    "tags": ("rdfxml", ROOT + "\n\n<owl:Class></rdf:RDF>", "line 3: invalid XML"),
    "not RDF": ("rdfxml", ROOT + "<!--\n\n-->\n<rdf:li/>\n\n</rdf:RDF>", "line 4: invalid RDF/XML"),
    "encoding": ("rdfxml", '<?xml version="1.0" encoding="martian"?><a/>', "unknown encoding"),
    "bomb": ("rdfxml", make_entity_document(10, 10), "expand too far"),
    "reversed bomb": ("rdfxml", make_entity_document(10, 10, order=-1), "expand too far"),
    "entity chain": ("rdfxml", make_entity_document(EXCESSIVE_DEPTH, 1), "expand too far"),
    "deep XML": ("rdfxml", make_labeled_document("<owl:a>" * 6000 + "</owl:a>" * 6000, "<!DOCTYPE r>"), "nest"),
    "deep JSON": ("jsonld", "[" * EXCESSIVE_DEPTH + "]" * EXCESSIVE_DEPTH, "nest"),
    "deep triples": (
        "turtle",
        "<a> <p> " + "<<( <a> <p> " * EXCESSIVE_DEPTH + "1" + " )>>" * EXCESSIVE_DEPTH + ".",
        "nest",
    ),
    "term chain": ("jsonld", json.dumps({"@context": TERM_CHAIN}), "through one another"),
    "remote context": ("jsonld", '{"@context": "context.jsonld"}', "@context is remote"),
    "truncated JSON": ("jsonld", '{\n"@id":', "line 2: invalid JSON-LD"),
    "prefix": ("turtle", "<a> a owl:Class .\n<b> a nope:Class .", "line 2: .*nope:"),
}


@pytest.mark.parametrize("case", INVALID_DOCUMENTS)
def test_invalid_input_reports_cause(case: str) -> None:
    syntax, document, message = INVALID_DOCUMENTS[case]
    with pytest.raises(InputError, match=message):
        parse_axioms(document, syntax)


def test_external_entities_are_not_opened(tmp_path: Path) -> None:
    (tmp_path / "text").write_text("outside")
    with pytest.raises(InputError, match="never opened"):
        parse_axioms(
            make_labeled_document("&x;", f'<!DOCTYPE r [<!ENTITY x SYSTEM "{(tmp_path / "text").as_uri()}">]>')
        )


def test_parse_tree() -> None:
    root = xml.parse_tree(b'<!DOCTYPE a [<!ENTITY e "x">]><a xmlns="n" k="&e;" xml:lang="en"><b>&e;</b></a>')
    assert (root.tag, root.findtext("{n}b")) == ("{n}a", "x")
    assert root.attrib == {"k": "x", "{http://www.w3.org/XML/1998/namespace}lang": "en"}


def read_file(path: Path) -> list[Axiom]:
    return parse_axioms(path.read_bytes(), SYNTAX_BY_SUFFIX[path.suffix])


@pytest.mark.parametrize("directory", ["owl", "oaei", "skos", "imports", "formats", "services/ontology"])
def test_real_files_read(shared_data: Path, directory: str) -> None:
    for path in (shared_data / directory).rglob("*.*"):
        if path.suffix in SYNTAX_BY_SUFFIX and path.name != "primer.ttl":
            assert read_file(path), path


def test_turtle_and_rdf_xml_versions_agree(shared_data: Path) -> None:
    for path in (shared_data / "formats/horned").glob("*.ttl"):
        assert set(read_file(path)) == set(read_file(path.with_suffix(".owl"))), path


def test_primer_error_reports_line_number(shared_data: Path) -> None:
    with pytest.raises(InputError, match="line 84: invalid Turtle"):
        read_file(shared_data / "formats/primer/primer.ttl")
