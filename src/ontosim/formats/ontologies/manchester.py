"""Reader from OWL 2 Manchester syntax to axiom tuples."""

import re
from collections.abc import Callable
from functools import partial
from itertools import islice, pairwise
from sys import intern
from typing import Any

from ontosim.formats.ontologies import owl_syntax as syntax
from ontosim.formats.ontologies.owl_syntax import NameTable, ParseError, make_token_error
from ontosim.ontology.axioms import MAX_NESTING, NESTING_MESSAGE, OWL, RDF, RDFS, XSD, Axiom, Expression

_TOKEN = re.compile(
    rf'{syntax.SPACE_AND_COMMENTS}([^\s()\[\]{{}},<>"]++|<(?![=\s\d"+-])[^<>\n]*+>|{syntax.STRING}|[<>]=?|\S|\Z)'
)
_NUMBER = re.compile(r"[+-]?(?:\d++(\.\d*+)?|(\.\d++))([eE][+-]?\d++)?([fF])?")
_QUANTIFIERS = {"some": "SomeValuesFrom", "only": "AllValuesFrom"}
_CARDINALITY_KEYWORDS = {"min": "MinCardinality", "max": "MaxCardinality", "exactly": "ExactCardinality"}
_RESTRICTIONS = {*_QUANTIFIERS, *_CARDINALITY_KEYWORDS, "value", "Self"}
_RESERVED = {*_RESTRICTIONS, "and", "or", "not", "that", "inverse"}
_AFTER_EXPRESSION = {"", ",", ")", "]", "and", "or", "that"}
_FACETS = {
    **{"<": XSD + "maxExclusive", "<=": XSD + "maxInclusive"},
    **{">": XSD + "minExclusive", ">=": XSD + "minInclusive", "langRange": RDF + "langRange"},
    **{name: XSD + name for name in ("length", "minLength", "maxLength", "pattern")},
    **{name: XSD + name for name in ("totalDigits", "fractionDigits")},
}
_SHORT_DATATYPES = {name: XSD + name for name in ("integer", "decimal", "float", "string")}
_DATATYPES = {RDFS + "Literal", OWL + "real", OWL + "rational"}
_DATATYPES |= {RDF + name for name in ("PlainLiteral", "XMLLiteral", "langString", "HTML")}
_DATA_RANGES = {"DataIntersectionOf", "DataUnionOf", "DataComplementOf", "DataOneOf", "DatatypeRestriction"}


def read_manchester(data: bytes | memoryview, base: str) -> list[Axiom]:
    text = syntax.decode_document(data)
    parser = _FrameParser(text, base)
    try:
        axioms = parser.parse_document()
        # The syntax has no end marker. Long files are generated, and generators terminate the last line.
        if not text[-1:].isspace() and sum(map(parser.tokens.count, _FRAMES)) > _MAX_HANDWRITTEN_FRAMES:
            raise ParseError(f"{syntax.TRUNCATED_MESSAGE}, or add a final newline if it is complete")
    except ParseError as error:
        raise error.to_input_error(parser.get_line_number()) from None
    return axioms


def _is_keyword(token: str) -> bool:
    return token[-1:] == ":" and token[:-1].isalpha() and token[0].isupper()


class _Parser:
    """Recursive-descent parser. Declarations, or else fillers, distinguish data from object properties."""

    def __init__(self, text: str, base: str) -> None:
        self._text = text
        # Interning keeps one copy of each name. The empty token marks the end.
        self.tokens = [intern(match[1]) for match in _TOKEN.finditer(text)] + [""]
        self.position = 0
        self.names = NameTable(base)
        self._depth = 0
        self._datatypes = set(_DATATYPES)
        self._data_properties: set[str] = set()

    def get_line_number(self) -> int:
        """Return the line number of the last consumed token."""
        match = next(islice(_TOKEN.finditer(self._text), max(self.position - 1, 0), None), None)
        return self._text.count("\n", 0, match.start(1) if match else None) + 1

    def find_declarations(self) -> None:
        """Collect datatypes and data properties in advance, since a frame may follow the first use."""
        names_by_keyword = {"Datatype:": self._datatypes, "DataProperty:": self._data_properties}
        start = self.position
        for position, (keyword, name) in enumerate(pairwise(self.tokens)):
            if keyword in names_by_keyword and not _is_keyword(name):
                self.position = position + 2
                names_by_keyword[keyword].add(self.names[name])
        self.position = start

    def peek(self) -> str:
        return self.tokens[self.position]

    def take(self) -> str:
        token = self.tokens[self.position]
        self.position += 1
        if not token:
            raise make_token_error(token, "more")
        return token

    def accept(self, token: str) -> bool:
        if self.tokens[self.position] != token:
            return False
        self.position += 1
        return True

    def expect(self, expected: str) -> None:
        if (token := self.take()) != expected:
            raise make_token_error(token, f"'{expected}'")

    def parse_list(self, parse: Callable[[], Any], separator: str = ",") -> list[Any]:
        items = [parse()]
        while self.accept(separator):
            items.append(parse())
        return items

    def parse_name(self) -> str:
        token = self.take()
        if iri := self.names.get(token):
            return iri
        if token in _RESERVED or _is_keyword(token) or token[0] == "'":
            raise make_token_error(token, "a name")
        return self.names[token]

    def parse_value(self) -> Expression:
        """Parse an individual or a literal."""
        token = self.peek()
        if token[:1] == '"':
            return self.names.parse_literal(self.take())
        if token in ("true", "false"):
            return syntax.make_literal(self.take(), "", XSD + "boolean")
        if number := _NUMBER.fullmatch(token):
            datatype = "float" if number[4] else "double" if number[3] else "decimal"
            return syntax.make_literal(
                self.take().rstrip("fF"), "", XSD + (datatype if any(number.groups()) else "integer")
            )
        return self.parse_name()

    def parse_property(self) -> Expression:
        if not self.accept("inverse"):
            return self.parse_name()
        is_parenthesized = self.accept("(")
        name = self.parse_name()
        if is_parenthesized:
            self.expect(")")
        return ("ObjectInverseOf", name)

    def parse_annotation(self) -> Axiom:
        self.skip_annotations()
        return (self.parse_name(), self.parse_value())

    def skip_annotations(self) -> None:
        while self.accept("Annotations:"):
            self._increase_depth()
            self.parse_list(self.parse_annotation)
            self._depth -= 1

    def is_data_property(self, name: Expression) -> bool:
        return name in self._data_properties

    def parse_expression(self) -> Expression:
        """Parse a class expression or a data range."""
        alternatives = []
        while True:
            conditions = [self._parse_primary()]
            while self.accept("and") or self.accept("that"):
                conditions.append(self._parse_primary())
            alternatives.append(self._join_operands("IntersectionOf", conditions))
            if not self.accept("or"):
                return self._join_operands("UnionOf", alternatives)

    def _increase_depth(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise ParseError(NESTING_MESSAGE)

    def _get_kind(self, operand: Expression) -> str:
        if isinstance(operand, str):
            return "Data" if operand in self._datatypes or operand.startswith(XSD) else "Object"
        return "Data" if operand[0] in _DATA_RANGES or operand[0] == "Literal" else "Object"

    def _join_operands(self, operator: str, operands: list[Expression]) -> Expression:
        return (self._get_kind(operands[0]) + operator, *operands) if operands[1:] else operands[0]

    def _parse_primary(self) -> Expression:
        if self.accept("("):
            self._increase_depth()
            inner = self.parse_expression()
            self.expect(")")
            self._depth -= 1
            return inner
        if self.accept("not"):
            operand = self._parse_operand()
            return (self._get_kind(operand) + "ComplementOf", operand)
        if self.accept("{"):
            members = self.parse_list(self.parse_value)
            self.expect("}")
            return ("DataOneOf" if isinstance(members[0], tuple) else "ObjectOneOf", *members)
        subject = self.parse_property()
        if self.peek() in _RESTRICTIONS or isinstance(subject, tuple):
            return self._parse_restriction(subject)
        if self.accept("["):
            datatype = _SHORT_DATATYPES.get(self.tokens[self.position - 2], subject)
            facets = self.parse_list(self._parse_facet)
            self.expect("]")
            return ("DatatypeRestriction", datatype, *(part for facet in facets for part in facet))
        return _SHORT_DATATYPES.get(self.tokens[self.position - 1], subject)

    def _parse_operand(self) -> Expression:
        if self.peek() == "(":  # The parentheses already count as a nesting level.
            return self._parse_primary()
        self._increase_depth()
        operand = self._parse_primary()
        self._depth -= 1
        return operand

    def _parse_facet(self) -> Axiom:
        facet = _FACETS[self.take()] if self.peek() in _FACETS else self.parse_name()
        return (facet, self.parse_value())

    def _parse_restriction(self, subject: Expression) -> Expression:
        keyword = self.take()
        if keyword == "Self" or (keyword == "some" and self.accept("Self")):
            return ("ObjectHasSelf", subject)
        if keyword == "value":
            value = self.parse_value()
            return ("DataHasValue" if isinstance(value, tuple) else "ObjectHasValue", subject, value)
        if keyword in _QUANTIFIERS:
            fillers = [self._parse_operand()]
            return (self._get_restriction_kind(subject, fillers) + _QUANTIFIERS[keyword], subject, *fillers)
        if keyword not in _CARDINALITY_KEYWORDS:
            raise make_token_error(keyword, "some, only, value, min, max, exactly or Self")
        count = syntax.parse_cardinality(self.take())
        fillers = [] if self.peek() in _AFTER_EXPRESSION or _is_keyword(self.peek()) else [self._parse_operand()]
        kind = self._get_restriction_kind(subject, fillers)
        if fillers in ([OWL + "Thing"], [RDFS + "Literal"]):  # Protégé writes the default filler explicitly.
            fillers = []
        return (kind + _CARDINALITY_KEYWORDS[keyword], count, subject, *fillers)

    def _get_restriction_kind(self, subject: Expression, fillers: list[Expression]) -> str:
        return "Data" if self.is_data_property(subject) or "Data" in map(self._get_kind, fillers) else "Object"


_ParseFunction = Callable[[_Parser], Any]

_FRAMES = {
    **{f"{kind}:": kind for kind in ("Class", "Datatype", "ObjectProperty", "DataProperty")},
    **{"AnnotationProperty:": "AnnotationProperty", "Individual:": "NamedIndividual"},
}
_SUBJECT_PARSERS = {"Class": _Parser.parse_expression, "ObjectProperty": _Parser.parse_property}
# Sections in which each item makes one axiom with the frame's subject.
_SECTIONS: dict[tuple[str, str], tuple[str, _ParseFunction]] = {
    ("Class", "SubClassOf:"): ("SubClassOf", _Parser.parse_expression),
    ("Class", "EquivalentTo:"): ("EquivalentClasses", _Parser.parse_expression),
    ("Class", "DisjointWith:"): ("DisjointClasses", _Parser.parse_expression),
    ("Datatype", "EquivalentTo:"): ("DatatypeDefinition", _Parser.parse_expression),
    ("ObjectProperty", "InverseOf:"): ("InverseObjectProperties", _Parser.parse_property),
    ("NamedIndividual", "SameAs:"): ("SameIndividual", _Parser.parse_name),
    ("NamedIndividual", "DifferentFrom:"): ("DifferentIndividuals", _Parser.parse_name),
    **{
        (f"{kind}Property", keyword): (axiom_type.format(kind), parse)
        for keyword, axiom_type, parse in (
            ("Domain:", "{}PropertyDomain", _Parser.parse_expression),
            ("Range:", "{}PropertyRange", _Parser.parse_expression),
            ("SubPropertyOf:", "Sub{}PropertyOf", _Parser.parse_property),
            ("EquivalentTo:", "Equivalent{}Properties", _Parser.parse_property),
            ("DisjointWith:", "Disjoint{}Properties", _Parser.parse_property),
        )
        for kind in ("Object", "Data", "Annotation")
        if kind != "Annotation" or not axiom_type.endswith("Properties")
    },
}
# Sections in which the frame's subject is the axiom's last argument.
_REVERSED_SECTIONS: dict[tuple[str, str], tuple[str, _ParseFunction]] = {
    ("Class", "SuperClassOf:"): ("SubClassOf", _Parser.parse_expression),
    ("NamedIndividual", "Types:"): ("ClassAssertion", _Parser.parse_expression),
    ("ObjectProperty", "SuperPropertyOf:"): ("SubObjectPropertyOf", _Parser.parse_property),
}
_NARY_AXIOMS: dict[str, tuple[str, _ParseFunction]] = {
    "EquivalentClasses:": ("EquivalentClasses", _Parser.parse_expression),
    "DisjointClasses:": ("DisjointClasses", _Parser.parse_expression),
    "EquivalentProperties:": ("Equivalent{}Properties", _Parser.parse_property),
    "DisjointProperties:": ("Disjoint{}Properties", _Parser.parse_property),
    "SameIndividual:": ("SameIndividual", _Parser.parse_name),
    "DifferentIndividuals:": ("DifferentIndividuals", _Parser.parse_name),
}
_TOP_LEVEL_KEYWORDS = {*_FRAMES, *_NARY_AXIOMS, "Rule:", "Prefix:", "Import:", ""}
_MAX_HANDWRITTEN_FRAMES = 100


class _FrameParser(_Parser):
    """Parses the header and the frames."""

    def parse_document(self) -> list[Axiom]:
        self.axioms: list[Axiom] = []
        self._read_header()
        self.find_declarations()
        while self.peek():
            self._read_top_level(self.take())
        return self.axioms

    def _read_header(self) -> None:
        while self.accept("Prefix:"):
            self._read_prefix()
        iris: list[str] = []
        if self.accept("Ontology:"):
            while len(iris) < 2 and self.peek() and not _is_keyword(self.peek()):
                iris.append(self.parse_name())
        elif not self.peek():
            raise ParseError(syntax.TRUNCATED_MESSAGE)
        iri, version = (*iris, "", "")[:2]
        self.names.set_default_namespace(iri)
        self.axioms.append(("Ontology", iri, version))

    def _read_prefix(self) -> None:
        if not (prefix := self.take()).endswith(":"):
            raise make_token_error(prefix, "a prefix and its colon")
        self.axioms.append(self.names.declare_prefix(prefix[:-1], self.parse_name()))

    def _read_top_level(self, keyword: str) -> None:
        if keyword in _FRAMES:
            self._read_frame(_FRAMES[keyword])
        elif keyword in _NARY_AXIOMS:
            axiom_type, parse = _NARY_AXIOMS[keyword]
            members = self._read_items(partial(parse, self))
            kind = "Data" if any(map(self.is_data_property, members)) else "Object"
            self.axioms.append((axiom_type.format(kind), *members))
        elif keyword == "Import:":
            self.axioms.append(("Import", self.parse_name()))
        elif keyword == "Prefix:":
            self._read_prefix()
        elif keyword == "Annotations:":
            self.axioms += [("Annotation", *pair) for pair in self.parse_list(self.parse_annotation)]
        elif keyword == "Rule:":
            while self.peek() not in _TOP_LEVEL_KEYWORDS:
                if self.take()[0] == '"':
                    self.names.parse_literal(self.tokens[self.position - 1])  # Raises if unterminated.
            self.axioms.append(("Skipped", "DLSafeRule"))
        else:
            raise make_token_error(keyword, "a comma or a keyword such as Class:")

    def _read_items(self, parse: Callable[[], Any]) -> list[Any]:
        """Parse a comma-separated list whose items may have annotations."""

        def parse_item() -> Any:
            self.skip_annotations()
            return parse()

        return self.parse_list(parse_item)

    def _read_frame(self, kind: str) -> None:
        self.skip_annotations()
        subject = _SUBJECT_PARSERS.get(kind, _Parser.parse_name)(self)
        if isinstance(subject, str) and not subject.startswith("_:"):
            self.axioms.append(("Declaration", (kind, subject)))
        while self.peek() not in _TOP_LEVEL_KEYWORDS:
            self.axioms += self._read_section(kind, subject, self.take())

    def _read_section(self, kind: str, subject: Expression, keyword: str) -> list[Axiom]:
        if (kind, keyword) in _SECTIONS:
            axiom_type, parse = _SECTIONS[kind, keyword]
            return [(axiom_type, subject, item) for item in self._read_items(partial(parse, self))]
        if (kind, keyword) in _REVERSED_SECTIONS:
            axiom_type, parse = _REVERSED_SECTIONS[kind, keyword]
            return [(axiom_type, item, subject) for item in self._read_items(partial(parse, self))]
        match kind, keyword:
            case _, "Annotations:" if isinstance(subject, str):
                pairs = self.parse_list(self.parse_annotation)
                return [("AnnotationAssertion", predicate, subject, value) for predicate, value in pairs]
            case "Class", "DisjointUnionOf:":
                return [("DisjointUnion", subject, *self._read_items(self.parse_expression))]
            case "Class", "HasKey:":
                self.skip_annotations()
                self.parse_property()
                while self.accept(",") or (self.peek() and not _is_keyword(self.peek())):
                    self.parse_property()
                return [("Skipped", "HasKey")]
            case "ObjectProperty" | "DataProperty", "Characteristics:":
                return [(name + kind, subject) for name in self._read_items(self._parse_characteristic)]
            case "ObjectProperty", "SubPropertyChain:":
                return [("SubObjectPropertyOf", chain, subject) for chain in self._read_items(self._parse_chain)]
            case "NamedIndividual", "Facts:":
                return self._read_items(lambda: self._parse_fact(subject))
        raise make_token_error(keyword, f"a comma, a new frame or a section of this {kind}")

    def _parse_characteristic(self) -> str:
        if (characteristic := self.take()) not in syntax.CHARACTERISTICS:
            raise make_token_error(characteristic, "a characteristic such as Transitive")
        return characteristic

    def _parse_chain(self) -> Axiom:
        return ("ObjectPropertyChain", *self.parse_list(self.parse_property, "o"))

    def _parse_fact(self, subject: Expression) -> Axiom:
        sign = "Negative" if self.accept("not") else ""
        predicate, value = self.parse_property(), self.parse_value()
        return (f"{sign}{'Data' if isinstance(value, tuple) else 'Object'}PropertyAssertion", predicate, subject, value)
