"""Names, literals, construct signatures and errors shared by the OWL/XML, functional and Manchester readers."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import urljoin

from ontosim.errors import InputError
from ontosim.formats.ontologies.rdf_vocabulary import OBJECT_CHARACTERISTICS
from ontosim.formats.source import decode_text
from ontosim.ontology.axioms import RDF, STANDARD_PREFIXES, STRING_TYPES, Axiom
from ontosim.table import format_cell

TRUNCATED_MESSAGE = "the file is truncated; download it again"

# An unterminated string consumes the rest of the file, so that no text is scanned twice.
STRING = r'"(?:[^"\\]++|\\[\s\S])*+(?:"(?:\s*+@[\w-]++|\s*+\^\^\s*+(?:<[^<>\n]*+>|[^\s()\[\]{},"]++))?)?'
SPACE_AND_COMMENTS = r"\s*+(?:#.*+\s*+)*+"

_STRING_PARTS = re.compile(r'"((?:[^"\\]++|\\.)*+)"\s*(?:@(.+)|\^\^\s*(.+))?', re.DOTALL)
_ESCAPE = re.compile(r'\\(["\\])')
_LANGUAGE_SUFFIX = re.compile(r"@([\w-]*+)\Z")
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*+:")

ENTITIES = ("Class", "Datatype", "ObjectProperty", "DataProperty", "AnnotationProperty", "NamedIndividual")
CHARACTERISTICS = ("Functional", *OBJECT_CHARACTERISTICS)
# Axioms that are counted but not parsed.
SKIPPED_AXIOMS = {"HasKey", "DLSafeRule", "DescriptionGraphRule"}

# Each construct has a sort, and a pattern for the sorts of its arguments: n name, i integer, l literal,
# c class expression, d data range, p inverse property, h chain, e entity, a annotation, x axiom.
_SIGNATURES = {
    name: (sort, re.compile(pattern.replace("C", "[nc]").replace("D", "[nd]").replace("P", "[np]")))
    for sort, pattern, names in (
        ("e", "n", " ".join(ENTITIES)),
        ("p", "n", "ObjectInverseOf"),
        ("h", "P+", "ObjectPropertyChain"),
        ("a", "n[nl]", "Annotation"),
        ("c", "C+", "ObjectIntersectionOf ObjectUnionOf"),
        ("c", "C", "ObjectComplementOf"),
        ("c", "n*", "ObjectOneOf"),
        ("c", "PC", "ObjectSomeValuesFrom ObjectAllValuesFrom"),
        ("c", "Pn", "ObjectHasValue"),
        ("c", "P", "ObjectHasSelf"),
        ("c", "iPC?", "ObjectMinCardinality ObjectMaxCardinality ObjectExactCardinality"),
        ("c", "n+D", "DataSomeValuesFrom DataAllValuesFrom"),
        ("c", "nl", "DataHasValue"),
        ("c", "inD?", "DataMinCardinality DataMaxCardinality DataExactCardinality"),
        ("d", "D+", "DataIntersectionOf DataUnionOf"),
        ("d", "D", "DataComplementOf"),
        ("d", "l*", "DataOneOf"),
        ("d", "n(nl)+", "DatatypeRestriction"),
        ("x", "e", "Declaration"),
        ("x", "n", "Import FunctionalDataProperty"),
        ("x", "CC", "SubClassOf"),
        ("x", "C+", "EquivalentClasses DisjointClasses"),
        ("x", "nC+", "DisjointUnion"),
        ("x", "[nph]P", "SubObjectPropertyOf"),
        ("x", "P+", "EquivalentObjectProperties DisjointObjectProperties"),
        ("x", "PP", "InverseObjectProperties"),
        ("x", "PC", "ObjectPropertyDomain ObjectPropertyRange"),
        ("x", "P", " ".join(f"{characteristic}ObjectProperty" for characteristic in CHARACTERISTICS)),
        ("x", "nn", "SubDataPropertyOf SubAnnotationPropertyOf"),
        ("x", "nn", "AnnotationPropertyDomain AnnotationPropertyRange"),
        ("x", "n+", "EquivalentDataProperties DisjointDataProperties SameIndividual DifferentIndividuals"),
        ("x", "nC", "DataPropertyDomain"),
        ("x", "nD", "DataPropertyRange DatatypeDefinition"),
        ("x", "Cn", "ClassAssertion"),
        ("x", "Pnn", "ObjectPropertyAssertion NegativeObjectPropertyAssertion"),
        ("x", "nnl", "DataPropertyAssertion NegativeDataPropertyAssertion"),
        ("x", "nn[nl]", "AnnotationAssertion"),
    )
    for name in names.split()
}
_SORTS = {name: sort for name, (sort, _) in _SIGNATURES.items()} | {"Literal": "l"}


class ParseError(Exception):
    """A syntax error at the reader's current position. The reader adds the line number."""

    def to_input_error(self, line: int) -> InputError:
        return InputError(f"line {line}: {self}")


def quote_token(text: str) -> str:
    return f"'{format_cell(text[:80])}'"


def make_token_error(token: str, expected: str) -> ParseError:
    return ParseError(
        f"expected {expected} but found {quote_token(token)}; correct that line" if token else TRUNCATED_MESSAGE
    )


def decode_document(data: bytes | memoryview) -> str:
    return decode_text(data, "It").replace("\r\n", "\n").replace("\r", "\n")


def is_absolute(iri: str) -> bool:
    return bool(_SCHEME.match(iri))


def resolve_iri(iri: str, base: str) -> str:
    if is_absolute(iri):
        return iri
    try:
        # urljoin drops an empty fragment, which a namespace needs.
        return urljoin(base, iri.removesuffix("#")) + "#" * iri.endswith("#")
    except ValueError:
        raise make_token_error(iri, "an IRI") from None


def make_literal(text: str, language: str, datatype: str) -> Axiom:
    return ("Literal", text, language.lower(), "" if datatype in STRING_TYPES else datatype)


class NameTable(dict[str, str]):
    """Maps each name as written (<iri>, prefix:local, local or _:anonymous) to its IRI."""

    def __init__(self, base: str) -> None:
        self._base = base
        self._prefixes = dict(STANDARD_PREFIXES)

    def declare_prefix(self, prefix: str, iri: str) -> Axiom:
        self._prefixes[prefix] = iri
        self.clear()
        return ("Prefix", prefix, iri)

    def set_default_namespace(self, ontology: str) -> None:
        """Resolve unprefixed names against the ontology IRI, unless the empty prefix is declared."""
        iri = ontology or self._base
        self._prefixes.setdefault("", iri if iri.endswith(("#", "/")) else iri + "#")

    def __missing__(self, name: str) -> str:
        if name[:1] == "<" and name[-1] == ">":
            iri = resolve_iri(name[1:-1], self._base)
        elif not name or name[0] in '<>"()[]{},=^@':
            raise make_token_error(name, "a name")
        elif name.startswith("_:"):
            iri = name
        else:
            prefix, local = name.split(":", 1) if ":" in name else ("", name)
            if prefix not in self._prefixes:
                raise ParseError(f"the prefix of {quote_token(name)} is not declared; declare it or write the full IRI")
            iri = self._prefixes[prefix] + local.replace("\\", "")
        self[name] = iri
        return iri

    def parse_literal(self, token: str) -> Axiom:
        """Parse a token that matches STRING."""
        parts = _STRING_PARTS.fullmatch(token)
        if not parts:
            raise ParseError("unterminated string; close its quotes, or download the file again if it is truncated")
        text, language, datatype = parts.groups("")
        if "\\" in text:
            text = _ESCAPE.sub(r"\1", text)
        datatype = datatype and self[datatype]
        if datatype == RDF + "PlainLiteral" and (suffix := _LANGUAGE_SUFFIX.search(text)):
            text, language = text[: suffix.start()], suffix[1]
        return make_literal(text, language, datatype)


def build_construct(parts: list[Any], is_top_level: bool) -> Axiom:
    """Validate a construct's name and arguments and return its tuple. Only axioms may be top-level."""
    sorts = ""
    for part in parts:
        sorts += "n" if type(part) is str else "i" if type(part) is int else _SORTS[part[0]]
    _check_signature(parts[0], sorts[1:], is_top_level)
    return tuple(parts)


def parse_cardinality(text: str) -> int:
    if not (text.isdecimal() and len(text) < 19):
        raise ParseError(f"cardinality must be a non-negative integer, got {quote_token(text)}")
    return int(text)


@lru_cache(maxsize=1024)
def _check_signature(name: str, sorts: str, is_top_level: bool) -> None:
    if name not in _SIGNATURES:
        raise ParseError(f"{quote_token(name)} is not part of OWL 2; correct its spelling")
    sort, pattern = _SIGNATURES[name]
    if not pattern.fullmatch(sorts):
        raise ParseError(f"{name} has the wrong number or kind of arguments; correct it")
    if sort != "a" and is_top_level != (sort == "x"):
        location = "outside an axiom" if is_top_level else "inside another construct"
        raise ParseError(f"{name} occurs {location}; check the nesting before it")
