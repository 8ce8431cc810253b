"""Detect an ontology's format from its content.

Patterns are compiled on first use, so only those tested before the match cost time.
"""

import re

from ontosim.errors import InputError
from ontosim.formats.ontologies.unsupported import check_supported

_HEAD_SIZE = 1 << 16
_BOM_AND_WHITESPACE = b"\xef\xbb\xbf\xff\xfe \t\r\n"
_WIDE_ENCODING_PREFIXES = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff", b"<\0", b"\0<", b"\0\0\0<")
_COMMENTS = rb"(?:\s+|[#!][^\r\n]*)*+"
_OBO_START = rb"(?i)format-version:|\[(Term|Typedef|Instance)\]"
_OBO_LINE = rb"(?i)[\r\n][ \t]*+(format-version:|\[(Term|Typedef)\]\s)"
_XML_START = rb"<[?!]|<[\w:.-]+(\s|/>|>\s*<[\w:.-]+\s|>[^\n]*</)|<(?i:html|head|body)>"
_MANCHESTER_START = rb"(Prefix|Ontology|Class|Individual|Datatype|(Object|Data|Annotation)Property):[\s<]"
_TRIPLE_START = rb"(<[^>\s]*>|_:\S+)\s*<[^>\s]*>[^\r\n]*\.[ \t]*(#|\r|\n|$)"
_TURTLE_START = (
    rb"@(prefix|base|version)\b|(?i:prefix\s+\S*:\s*<|base\s*<|graph\s+\S+\s*\{)|[<\[{]|_:"
    rb"|[\w.-]*:[\w.-]*\s+(a\s+\S*:|(rdfs?|owl|skos):\w+\s)"
)


def detect_formats(data: bytes | memoryview) -> tuple[str, ...]:
    """Return the candidate formats in order. Only the Turtle family is ambiguous from its first bytes."""
    head = bytes(data[:_HEAD_SIZE])
    if re.match(_OBO_START, head):  # The most common case, which needs no other pattern or import.
        return ("obo",)
    from ontosim.formats.table_rows import is_binary_table

    if is_binary_table(data):
        return ("table",)
    if head[257:262] == b"ustar":
        raise InputError("It is a tar archive. Extract it and pass the ontology file.")
    if head.startswith(_WIDE_ENCODING_PREFIXES):
        head = head.replace(b"\0", b"")
    elif b"\0" in head[:1024] or head.startswith((b"%PDF", b"\x1f\x8b", b"\x28\xb5\x2f\xfd")):
        check_supported(head)
        raise InputError("It is a binary file, not an ontology. Decompress it, or export it as OBO or OWL.")
    head = head.lstrip(_BOM_AND_WHITESPACE)
    if not head and len(data) <= _HEAD_SIZE:
        raise InputError("It is empty. Download or export it again.")
    if head.startswith(b"version https://git-lfs"):
        raise InputError("It is a Git LFS pointer, not the ontology. Run `git lfs pull`.")
    start = re.sub(_COMMENTS, b"", head, count=1)
    if re.match(_OBO_START, start):
        return ("obo",)
    if re.match(_XML_START, start):
        return (_detect_xml_format(start),)
    if re.match(rb'(//.*\s*)*+(\[\s*)?\{\s*["}]', start):
        return (_detect_json_format(start, data),)
    if re.match(rb"(Prefix|Ontology)\s*\(", start):
        return ("functional",)
    if re.match(_MANCHESTER_START, start):
        return ("manchester",)
    if re.match(_TRIPLE_START, start):
        return ("ntriples", "nquads", "turtle", "trig")
    if re.match(_TURTLE_START, start) or (not start and len(data) > _HEAD_SIZE):
        return ("turtle", "trig")
    check_supported(head)
    return ("obo",) if re.search(_OBO_LINE, head) else ("table",)


def _detect_xml_format(head: bytes) -> str:
    markup = re.sub(rb"(?s)<!--.*?(-->|\Z)", b"", head)
    root = re.search(rb"<(?:[\w.-]+:)?([\w.-]+)([^>]*)(>?)", markup)
    if re.search(rb"(?i)<!doctype\s+html", markup[:1024]) or (
        root and root[1].lower() in (b"html", b"head", b"body", b"meta", b"title", b"h1")
    ):
        raise InputError("It is a web page, not an ontology. Download the raw file.")
    if not root or not root[3] or root[1] == b"RDF":
        return "rdfxml"
    if root[1] == b"Ontology" and b":about" not in root[2]:
        return "owlxml"
    if b"22-rdf-syntax-ns" in markup:
        return "rdfxml"
    if root[1] == b"ClaML":
        return "claml"
    check_supported(b"", root[1].decode())
    raise InputError(f"It is XML with the root <{root[1].decode()}>, not an ontology. Export it as OBO or OWL.")


def _detect_json_format(head: bytes, data: bytes | memoryview) -> str:
    for text in (head, data):
        if re.search(rb'"graphs"\s*:\s*\[', text):
            return "obographs"
        if re.search(rb'"@(context|graph|id)"\s*:', text):
            return "jsonld"
    check_supported(head)
    if head.startswith(b"["):  # Records, as `write_table` and pandas write them.
        return "table"
    raise InputError(
        "It is JSON, but neither JSON-LD nor OBO Graphs, or it is truncated. Download it again, "
        "or write a nested tree as a list of records with id, name and parent."
    )
