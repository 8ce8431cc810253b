"""Parse RDF documents into triples with pyoxigraph, guarding against input that it rejects or crashes on."""

import html
import io
import json
import re
from collections import defaultdict
from itertools import accumulate

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, parse

from ontosim.errors import InputError
from ontosim.formats import xml
from ontosim.formats.ontologies.rdf_axioms import to_axioms
from ontosim.formats.ontologies.rdf_vocabulary import Term, Triples
from ontosim.ontology.axioms import MAX_NESTING, STANDARD_PREFIXES, STRING_TYPES, Axiom
from ontosim.ontology.columns import Pairs
from ontosim.table import format_cell

_FORMATS = {
    "rdfxml": RdfFormat.RDF_XML,
    "turtle": RdfFormat.TURTLE,
    "ntriples": RdfFormat.N_TRIPLES,
    "nquads": RdfFormat.N_QUADS,
    "trig": RdfFormat.TRIG,
    "jsonld": RdfFormat.JSON_LD,
}
# Contains no newline, so errors keep their line numbers.
_PRELUDE = "".join(f"@prefix {name}: <{iri}> . " for name, iri in STANDARD_PREFIXES.items()).encode()

# Each pattern skips strings, IRIs and comments, and captures the brackets that pyoxigraph recurses on.
_JSON_BRACKETS = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|([\[\]{}])', re.DOTALL)
_QUOTED_TRIPLE_BRACKETS = re.compile(
    rb"""(<<|>>)|<[^>]*+>?|\#[^\r\n]*+|\\.|"{3}(?:[^"\\]++|\\.|"(?!""))*+(?:"{3})?"""
    rb"""|'{3}(?:[^'\\]++|\\.|'(?!''))*+(?:'{3})?|"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""",
    re.DOTALL,
)
_MAX_BRACKET_DEPTH = 5 * MAX_NESTING  # JSON-LD uses up to four brackets per expression level.
_MIN_FAST_PATH_BYTES = 1 << 17  # Smaller RDF/XML files do not amortize the fixed cost of array operations.

_Graph = tuple[Triples, dict[str, str]]


def read_rdf(data: bytes | memoryview, base: str, syntax: str) -> list[Axiom]:
    """Read a document in one of `_FORMATS`. Named graphs are merged."""
    triples, prefixes = read_triples(data, syntax, base)
    kind = "XmlNamespace" if syntax == "rdfxml" else "Prefix"
    return [(kind, name, iri) for name, iri in sorted(prefixes.items())] + to_axioms(triples)


def read_triples(data: bytes | memoryview, syntax: str, base: str) -> _Graph:
    """Return the triples and the prefixes of a document."""
    data = xml.to_utf8(data)
    try:
        if syntax != "rdfxml":
            return _read_text(bytes(data), syntax, base)
        attributes = xml.read_root(data).attributes
        return _read_xml(data, base), {name[6:]: iri for name, iri in attributes.items() if name.startswith("xmlns:")}
    except SyntaxError as error:
        raise InputError(_format_syntax_error(error, syntax)) from None
    except (ValueError, OSError, MemoryError, RecursionError) as error:  # For example, an oversized token.
        raise InputError(f"cannot read the {_FORMATS[syntax].name}: {error}; correct the file") from None


def _read_text(data: bytes, syntax: str, base: str) -> _Graph:
    if syntax == "jsonld":
        _check_depth(data, _JSON_BRACKETS)
        _check_json(data)
    elif data.count(b"<<") > _MAX_BRACKET_DEPTH:
        _check_depth(data, _QUOTED_TRIPLE_BRACKETS)
    return _parse_triples(_PRELUDE + data if syntax in ("turtle", "trig") else data, syntax, base)


def _check_depth(data: bytes, brackets: re.Pattern[bytes]) -> None:
    depth_changes = (1 if bracket in b"[{<<" else -1 for bracket in brackets.findall(data) if bracket)
    if max(accumulate(depth_changes), default=0) > _MAX_BRACKET_DEPTH:
        raise InputError(f"brackets nest more than {_MAX_BRACKET_DEPTH} deep; flatten them")


def _check_json(data: bytes) -> None:
    try:
        json.loads(data.decode(), object_pairs_hook=_check_term_chains, parse_int=float)
    except json.JSONDecodeError as error:
        raise SyntaxError(error.msg, (None, error.lineno, None, None)) from None


def _check_term_chains(members: list[tuple[str, object]]) -> tuple[str, ...]:
    """pyoxigraph recurses along context terms that define one another. Return the object's strings."""
    if len(members) > _MAX_BRACKET_DEPTH:
        terms = {term for term, _ in members}
        dependencies: dict[str, set[str]] = defaultdict(set)
        for term, definition in members:
            for text in (term, *(definition if isinstance(definition, tuple) else [definition])):
                if isinstance(text, str):
                    dependencies[term] |= ({text, text.partition(":")[0]} - {term}) & terms
        chained_terms = {term for group in dependencies.values() for term in group if dependencies[term]}
        if len(chained_terms) > _MAX_BRACKET_DEPTH:
            raise InputError("too many JSON-LD terms are defined through one another; use full IRIs")
    return tuple(value for _, value in members if isinstance(value, str))


def _read_xml(data: bytes | memoryview, base: str) -> Triples:
    if len(data) >= _MIN_FAST_PATH_BYTES:
        from ontosim.formats.ontologies.rdf_xml import read_rdf_xml

        if (triples := read_rdf_xml(data, base)) is not None:
            return triples
    repaired = _repair_xml(data)
    stream = _LineStream(repaired)
    try:
        return _parse_triples(stream, "rdfxml", base)[0]
    except SyntaxError as error:
        error.lineno = repaired.count(b"\n", 0, stream.tell() - 1) + 1
        raise


class _LineStream(io.BytesIO):
    """Returns one line per read, so that `tell` locates pyoxigraph's RDF/XML errors, which have no position."""

    def read(self, size: int | None = -1) -> bytes:
        return self.readline(size)


def _repair_xml(data: bytes | memoryview) -> bytes:
    """Rewrite a document as elements and text on their original lines.

    pyoxigraph accepts truncated XML and expands entities without limit, so expat checks and expands them first.
    """
    parser = xml.create_safe_parser()
    parts: list[str] = []
    line, depth = 1, 0

    def start_element(name: str, attributes: dict[str, str]) -> None:
        nonlocal line, depth
        if (depth := depth + 1) > xml.MAX_DEPTH:
            raise InputError(f"line {parser.CurrentLineNumber}: {xml.DEPTH_MESSAGE}")
        # Line breaks go inside the tag, where they cannot become part of a literal.
        newlines, line = "\n" * (parser.CurrentLineNumber - line), parser.CurrentLineNumber
        serialized = "".join(f' {key}="{escape(text)}"' for key, text in _repair_attributes(attributes).items())
        parts.append(f"<{name}{newlines}{serialized}>")

    def end_element(name: str) -> None:
        nonlocal depth
        depth -= 1
        parts.append(f"</{name}>")

    def escape(text: str) -> str:
        return html.escape(text).replace("\n", "&#10;").replace("\r", "&#13;")

    parser.StartElementHandler, parser.EndElementHandler = start_element, end_element
    parser.CharacterDataHandler = lambda text: parts.append(escape(text))
    with xml.translate_errors():
        parser.Parse(data, True)
    return "".join(parts).encode()


def _repair_attributes(attributes: dict[str, str]) -> dict[str, str]:
    for name in [name for name in attributes if ":" not in name and name != "xmlns"]:
        # The 1999 RDF/XML syntax omits the prefix. Other unqualified attributes have no meaning in RDF.
        value = attributes.pop(name)
        if name in ("about", "resource", "ID", "parseType", "datatype"):
            attributes["rdf:" + name] = value
    if "rdf:ID" in attributes:  # It must be a unique XML name; the equivalent rdf:about need not be.
        attributes.setdefault("rdf:about", "#" + attributes.pop("rdf:ID"))
    return attributes


def _parse_triples(data: bytes | io.BytesIO, syntax: str, base: str) -> _Graph:
    quads = parse(data, _FORMATS[syntax], base_iri=base or None, lenient=True)
    triples: Triples = defaultdict(Pairs)
    value: Term
    for quad in quads:
        subject, term = quad.subject, quad.object
        if type(term) is Literal:
            datatype = term.datatype.value
            value = ("Literal", term.value, term.language or "", "" if datatype in STRING_TYPES else datatype)
        elif type(term) is NamedNode:
            value = term.value
        elif type(term) is Triple:
            continue  # A statement about a statement is an axiom annotation.
        else:
            value = str(term)
        name = subject.value if type(subject) is NamedNode else str(subject)
        triples[quad.predicate.value].add(name, value)
    return triples, quads.prefixes


def _format_syntax_error(error: SyntaxError, syntax: str) -> str:
    if "LoadDocumentCallback" in error.msg:
        return "the JSON-LD @context is remote, and nothing is fetched; inline the context in the file"
    cause = re.sub(r"^Parser error (at|between) line [^:]*: ", "", error.msg)
    cause = format_cell(" ".join(cause.split())[:200])
    location = f"line {error.lineno}: " if error.lineno else ""
    return f"{location}invalid {_FORMATS[syntax].name}: {cause}; correct the file or download it again"
