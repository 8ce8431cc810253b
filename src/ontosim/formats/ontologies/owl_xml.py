"""Streaming reader from OWL/XML to axiom tuples."""

from typing import Any

from ontosim.formats.ontologies import owl_syntax as syntax
from ontosim.formats.ontologies.owl_syntax import NameTable, ParseError, make_token_error
from ontosim.formats.xml import create_safe_parser, to_utf8, translate_errors
from ontosim.ontology.axioms import MAX_NESTING, NESTING_MESSAGE, Axiom

_XML = "http://www.w3.org/XML/1998/namespace}"
_ENTITIES = frozenset(syntax.ENTITIES)
_LEAF_ELEMENTS = _ENTITIES | {"AnonymousIndividual", "Literal", "IRI", "AbbreviatedIRI", "Import", "Prefix"}


def read_owl_xml(data: bytes | memoryview, base: str) -> list[Axiom]:
    reader = _OwlXmlReader(base)
    parser = create_safe_parser("}")
    parser.StartElementHandler = reader.start_element
    parser.EndElementHandler = reader.end_element
    parser.CharacterDataHandler = reader.texts.append
    try:
        with translate_errors():
            parser.Parse(to_utf8(data), True)
    except ParseError as error:
        raise error.to_input_error(parser.CurrentLineNumber) from None
    return reader.axioms


class _OwlXmlReader:
    def __init__(self, base: str) -> None:
        self.axioms: list[Axiom] = []
        self.texts: list[str] = []
        self._base = base
        self._declared_base = ""
        self._names = NameTable(base)
        self._iris: dict[str, str] = {}
        self._stack: list[list[Any]] = []  # The name and arguments of each open element.
        self._attributes: dict[str, str] = {}  # Of the most recently opened element; read only for leaves.
        self._is_skipping = False

    def start_element(self, name: str, attributes: dict[str, str]) -> None:
        stack = self._stack
        name = name.rpartition("}")[2]
        parts: list[Any] = [name]
        if not stack:
            self._open_ontology(name, attributes)
        elif len(stack) > MAX_NESTING + 2:
            raise ParseError(NESTING_MESSAGE)
        elif stack[-1][0] in _LEAF_ELEMENTS:
            raise make_token_error(name, f"the end of {stack[-1][0]}")
        elif name in _LEAF_ELEMENTS:
            self._attributes = attributes
        elif "cardinality" in attributes:
            parts.append(syntax.parse_cardinality(attributes["cardinality"].strip()))
        elif "facet" in attributes:
            parts.append(self._resolve_iri(attributes["facet"]))
        elif name in syntax.SKIPPED_AXIOMS and len(stack) == 1:
            self._is_skipping = True
        stack.append(parts)
        self.texts.clear()

    def end_element(self, _: str) -> None:
        stack = self._stack
        parts = stack.pop()
        name = parts[0]
        if len(stack) <= 1:
            if stack:
                self.axioms.append(self._build_axiom(parts))
        elif self._is_skipping or name == "Annotation":
            pass
        elif name in _ENTITIES:
            iri = self._resolve_entity(name)
            stack[-1].append((name, iri) if stack[-1][0] == "Declaration" else iri)
        elif name in _LEAF_ELEMENTS:
            stack[-1].append(self._build_value(name))
        elif name == "FacetRestriction":
            stack[-1] += parts[1:]
        else:
            stack[-1].append(syntax.build_construct(parts, False))

    def _open_ontology(self, name: str, attributes: dict[str, str]) -> None:
        if name != "Ontology":
            raise make_token_error(name, "the Ontology element of OWL/XML")
        if declared_base := attributes.get(_XML + "base"):
            self._declared_base = self._base = syntax.resolve_iri(declared_base, self._base)
        iri, version = (attributes.get(key, "") for key in ("ontologyIRI", "versionIRI"))
        self._names.set_default_namespace(iri or self._base)
        self.axioms.append(("Ontology", iri, version))

    def _build_axiom(self, parts: list[Any]) -> Axiom:
        if self._is_skipping:
            self._is_skipping = False
            return ("Skipped", parts[0])
        if parts[0] == "Prefix":
            iri = syntax.resolve_iri(self._get_attribute("IRI", "Prefix"), self._base)
            return self._names.declare_prefix(self._attributes.get("name", "").removesuffix(":"), iri)
        if parts[0] == "Import":
            return ("Import", syntax.resolve_iri("".join(self.texts).strip(), self._base))
        return syntax.build_construct(parts, True)

    def _resolve_entity(self, name: str) -> str:
        if "abbreviatedIRI" in self._attributes:
            return self._names[self._attributes["abbreviatedIRI"]]
        return self._resolve_iri(self._get_attribute("IRI", name))

    def _build_value(self, name: str) -> str | Axiom:
        text, attributes = "".join(self.texts), self._attributes
        if name == "Literal":
            datatype = attributes.get("datatypeIRI", "")
            return syntax.make_literal(
                text, attributes.get(_XML + "lang", ""), datatype and self._resolve_iri(datatype)
            )
        if name == "IRI":
            return self._resolve_iri(text.strip())
        if name == "AbbreviatedIRI":
            return self._names[text.strip()]
        if name == "AnonymousIndividual":
            return "_:" + self._get_attribute("nodeID", name).removeprefix("_:")
        raise make_token_error(name, "part of an axiom")

    def _get_attribute(self, key: str, element: str) -> str:
        if key not in self._attributes:
            raise ParseError(f"{element} has no {key} attribute; add one")
        return self._attributes[key]

    def _resolve_iri(self, reference: str) -> str:
        if (iri := self._iris.get(reference)) is None:
            base = self._declared_base
            if not base or syntax.is_absolute(reference) or reference.startswith(("./", "../")):
                iri = syntax.resolve_iri(reference, self._base)
            else:
                # Protégé strips xml:base as a string prefix, even in the middle of a path segment.
                iri = (base.removesuffix("#") if reference.startswith("#") else base) + reference
            self._iris[reference] = iri
        return iri
