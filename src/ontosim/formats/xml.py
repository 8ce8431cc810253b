"""Parsing of untrusted XML: any encoding, internal entities only, and limits on expansion and depth.

The parsing functions take the output of `to_utf8`.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pyexpat import ExpatError, ParserCreate, XMLParserType, errors
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser, fromstring

from ontosim.errors import InputError
from ontosim.ontology.axioms import MAX_NESTING

# RDF/XML uses two elements per class expression level, and per item of an explicit rdf:List.
MAX_DEPTH = 50 * MAX_NESTING
DEPTH_MESSAGE = f"XML elements nest more than {MAX_DEPTH} deep; flatten them"
_MAX_ENTITY_LENGTH = 100_000
_MAX_NESTED_ENTITIES = 500  # expat before 2.7 recurses along a chain of entities until the stack overflows.

_DECLARATION = re.compile(rb"""(\s*)<\?xml\s(?:[^>]*?encoding\s*=\s*["']([\w.-]+))?[^>]*\?>""")
_ENTITY_REFERENCE = re.compile(r"&([^#&;\s]+);")
_TRUNCATION_MESSAGE = "the XML is truncated; download it again"
_EXPANSION_MESSAGE = "XML entities expand too far; replace the nested entities with their text"
_ENTITY_MESSAGE = "an XML entity is undefined or external, and external ones are never opened; inline its text"
_MESSAGES = {
    errors.XML_ERROR_NO_ELEMENTS: _TRUNCATION_MESSAGE,
    errors.XML_ERROR_UNCLOSED_TOKEN: _TRUNCATION_MESSAGE,
    errors.XML_ERROR_PARTIAL_CHAR: _TRUNCATION_MESSAGE,
    errors.XML_ERROR_UNCLOSED_CDATA_SECTION: _TRUNCATION_MESSAGE,
    errors.XML_ERROR_AMPLIFICATION_LIMIT_BREACH: _EXPANSION_MESSAGE,
    errors.XML_ERROR_UNDEFINED_ENTITY: _ENTITY_MESSAGE,
    errors.XML_ERROR_EXTERNAL_ENTITY_HANDLING: _ENTITY_MESSAGE,
}


class Root(NamedTuple):
    name: str  # As written, with its prefix.
    attributes: dict[str, str]
    offset: int


def to_utf8[Data: bytes | memoryview](content: Data) -> Data | bytes:
    """Recode an XML or JSON document as UTF-8 without a byte-order mark. Line numbers stay the same."""
    data: Data | bytes = content
    encoding: str = json.detect_encoding(bytes(data[:4]))  # XML marks UTF-16 and UTF-32 as JSON does.
    declaration = _DECLARATION.match(data)
    # A declaration that matches as ASCII is not in UTF-16, whatever it says.
    if declaration and declaration[2] and not declaration[2].lower().startswith((b"utf-16", b"utf-32")):
        encoding = declaration[2].decode().lower()
    try:
        data = data if encoding == "utf-8" else str(data, encoding).encode()
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; save the file as UTF-8") from None
    except UnicodeError:
        raise InputError(f"the text is not valid {encoding}; save the file as UTF-8") from None
    if (declaration := _DECLARATION.match(data)) and declaration[1]:  # XML allows no whitespace before it.
        return b"\n" * declaration[0].count(b"\n") + bytes(data[declaration.end() :])
    return data


def parse_tree(data: bytes, builder: TreeBuilder | None = None) -> Element:
    """Return the root element, with names written as in ElementTree: {namespace}local."""
    read_root(data)
    with translate_errors():
        level = [root := fromstring(data, XMLParser(target=builder or TreeBuilder(), encoding="utf-8"))]
    for _ in range(MAX_DEPTH):
        if not (level := [child for element in level for child in element]):
            return root
    raise InputError(DEPTH_MESSAGE)


def read_root(data: bytes | memoryview) -> Root:
    """Read up to the root's start tag. This also enforces the entity limits, since the DTD precedes it."""
    roots: list[Root] = []

    def stop_at_root(name: str, attributes: dict[str, str]) -> None:
        roots.append(Root(name, attributes, parser.CurrentByteIndex))
        raise StopIteration

    parser = create_safe_parser()
    parser.StartElementHandler = stop_at_root
    with translate_errors(), suppress(StopIteration):
        parser.Parse(data, True)
    return roots[0]


def create_safe_parser(namespace_separator: str | None = None) -> XMLParserType:
    """Return an expat parser that limits entity expansion and rejects external entities."""
    parser = ParserCreate("utf-8", namespace_separator)
    lengths: dict[str, int] = {}
    nested: list[str] = []

    def reject(message: str) -> int:
        raise InputError(f"line {parser.CurrentLineNumber}: {message}")

    def declare_entity(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if is_parameter or value is None:
            return
        references = _ENTITY_REFERENCE.findall(value)
        lengths[name] = len(value) + sum(lengths.get(reference, 0) for reference in references)
        if references:
            nested.append(name)
        if lengths[name] > _MAX_ENTITY_LENGTH or len(nested) > _MAX_NESTED_ENTITIES:
            reject(_EXPANSION_MESSAGE)

    parser.buffer_text = True
    parser.EntityDeclHandler = declare_entity
    parser.ExternalEntityRefHandler = lambda *_: reject(_ENTITY_MESSAGE)
    parser.SkippedEntityHandler = lambda *_: reject(_ENTITY_MESSAGE)
    return parser


@contextmanager
def translate_errors() -> Iterator[None]:
    """Convert expat's and ElementTree's errors into `InputError`."""
    try:
        yield
    except (ExpatError, ParseError) as error:
        cause = errors.messages[error.code]
        problem = _MESSAGES.get(cause, f"invalid XML: {cause}; correct that line, or check the encoding")
        line = error.position[0] if isinstance(error, ParseError) else error.lineno
        raise InputError(f"line {line}: {problem}") from None
