"""Reader from OWL 2 functional syntax to axiom tuples."""

import re
from typing import Any

from ontosim.formats.ontologies import owl_syntax as syntax
from ontosim.formats.ontologies.owl_syntax import NameTable, ParseError, make_token_error
from ontosim.ontology.axioms import MAX_NESTING, NESTING_MESSAGE, Axiom

_OPEN, _NAME, _CLOSE, _STRING, _PREFIX, _OTHER = range(1, 7)
_TOKEN = re.compile(
    rf"{syntax.SPACE_AND_COMMENTS}(?:(?!Prefix\b)([A-Za-z]*+)\s*+\("
    r'|(<[^<>\n]*+>|[^\s()<>":]*+:[^\s()<>"]*+|[0-9]++)'
    rf"|(\))|({syntax.STRING})"
    r"|Prefix\s*+\(\s*+([^\s:()]*+:\s*+=\s*+<[^<>\n]*+>)\s*+\)"
    r"|([^\s()]++|\Z))"
)


def read_functional(data: bytes | memoryview, base: str) -> list[Axiom]:
    text = syntax.decode_document(data)
    names = NameTable(base)
    axioms: list[Axiom] = []
    stack: list[list[Any]] = []
    parts: list[Any] = []  # The name and arguments of the innermost open construct.
    is_skipping = False
    has_ontology = False
    try:
        for match in _TOKEN.finditer(text):
            kind = match.lastindex or _OTHER
            token = match[kind]
            if kind == _NAME and stack:
                if len(stack) == 1:
                    _append_ontology_iri(parts, token, names)
                else:
                    parts.append(syntax.parse_cardinality(token) if token.isdecimal() else names[token])
            elif kind == _OPEN and (stack or token == "Ontology"):
                if len(stack) == 1:
                    if not has_ontology:
                        names.set_default_namespace(parts[1] if parts[1:] else "")
                        has_ontology = True
                    if token in syntax.SKIPPED_AXIOMS:
                        is_skipping = True
                elif len(stack) > MAX_NESTING + 1:
                    raise ParseError(NESTING_MESSAGE)
                stack.append(parts)
                parts = [token]
            elif kind == _CLOSE and stack:
                closed, parts = parts, stack.pop()
                depth = len(stack)
                if depth == 0:
                    axioms.append((*closed, "", "")[:3])
                    has_ontology = True
                elif is_skipping:
                    if depth == 1:
                        axioms.append(("Skipped", closed[0]))
                        is_skipping = False
                elif depth == 1:
                    axioms.append(syntax.build_construct(closed, True))
                elif closed[0] != "Annotation":
                    parts.append(syntax.build_construct(closed, False))
            elif kind == _STRING and len(stack) > 1:
                parts.append(names.parse_literal(token))
            elif kind == _PREFIX and not stack:
                prefix, _, iri = token.partition(":")
                axioms.append(names.declare_prefix(prefix, names[iri[iri.index("<") :]]))
            elif token or kind == _OPEN:
                expected = "a name, a literal or a bracket" if stack else "Prefix(...) or Ontology(...)"
                is_last = match.end() == len(text) and stack
                raise ParseError(syntax.TRUNCATED_MESSAGE) if is_last else make_token_error(token or "(", expected)
            elif stack or not has_ontology:
                raise ParseError(syntax.TRUNCATED_MESSAGE)
    except ParseError as error:
        raise error.to_input_error(text.count("\n", 0, match.start(kind)) + 1) from None
    return axioms


def _append_ontology_iri(header: list[Any], token: str, names: NameTable) -> None:
    """Append the ontology IRI or the version IRI to `header`. A third IRI is an error."""
    if len(header) > 2:
        raise make_token_error(token, "an axiom")
    header.append(names[token])
