"""Conversion of the XML Schema in WSDL to parameters, with concepts from SAWSDL's `modelReference`."""

from collections.abc import Iterator
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder

from ontosim.formats.services.common import clean_description
from ontosim.formats.services.type_expansion import Member, TypeExpander
from ontosim.ontology.services import Parameter

_MODEL_REFERENCES = [
    f"{{{namespace}}}modelReference"
    for namespace in (
        "http://www.w3.org/ns/sawsdl",
        "http://www.w3.org/ns/sawsdl#",
        "http://www.w3.org/2002/ws/sawsdl/spec/sawsdl#",
    )
]
_ARRAY_TYPE = "{http://schemas.xmlsoap.org/wsdl/}arrayType"
_REFERENCE_ATTRIBUTES = {"type", "element", "ref", "base", "message", _ARRAY_TYPE}
_KINDS = {"complexType": "type", "simpleType": "type", "portType": "interface"}


@cache
def get_local_tag(tag: str) -> str:
    return tag.rpartition("}")[2]


def find_children(element: Element, *tags: str) -> list[Element]:
    return [child for child in element if get_local_tag(child.tag) in tags]


def get_xml_concepts(*elements: Element) -> tuple[str, ...]:
    references = [text for element in elements for key in _MODEL_REFERENCES if (text := element.get(key))]
    return tuple(dict.fromkeys(" ".join(references).split())) if references else ()


def get_documentation(element: Element) -> str:
    annotations = find_children(element, "documentation", "annotation") if len(element) else ()
    return clean_description(*(" ".join(annotation.itertext()) for annotation in annotations)) if annotations else ""


class QualifyingTreeBuilder(TreeBuilder):
    """Replaces the prefix of each reference with the namespace that is bound to it at that element."""

    def __init__(self) -> None:
        super().__init__()
        self._bindings: dict[str, list[str]] = {}

    def start_ns(self, prefix: str, namespace: str) -> None:
        self._bindings.setdefault(prefix, []).append(namespace)

    def end_ns(self, prefix: str) -> None:
        self._bindings[prefix].pop()

    def start(self, tag: Any, attributes: dict[Any, Any], /) -> Element:
        for key in attributes.keys() & _REFERENCE_ATTRIBUTES:
            prefix, _, name = attributes[key].strip().rpartition(":")
            if (namespaces := self._bindings.get(prefix)) and not name.startswith("#"):
                attributes[key] = f"{namespaces[-1]}:{name}"
        return super().start(tag, attributes)


class Definitions:
    """The named elements of a WSDL file and its schemas.

    Real files often have wrong namespaces, so lookup falls back to the same name in any namespace.
    """

    def __init__(self) -> None:
        self._elements: dict[tuple[str, str], dict[str, Element]] = {}

    def add_children(self, parent: Element) -> None:
        namespace = parent.get("targetNamespace", "")
        for child in parent:
            if name := child.get("name"):
                kind = get_local_tag(child.tag)
                self._elements.setdefault((_KINDS.get(kind, kind), name), {}).setdefault(namespace, child)

    def find_element(self, kind: str, qualified_name: str | None) -> Element | None:
        """`qualified_name` is `namespace:name`, as `QualifyingTreeBuilder` writes it."""
        namespace, _, name = (qualified_name or "").rpartition(":")
        candidates = self._elements.get((kind, name), {})
        if namespace in candidates or namespace.endswith("/XMLSchema"):
            return candidates.get(namespace)
        return next(iter(candidates.values()), None)


class XmlSchemaReader:
    def __init__(self, definitions: Definitions, operation_count: int) -> None:
        self._find_element = cache(definitions.find_element)
        self._describe_cached = cache(self._describe_type)
        self._expander: TypeExpander[Element] = TypeExpander(self._read_members, operation_count)
        self.consume_budget = self._expander.consume_budget

    def read_parameter(self, declaration: Element) -> Parameter:
        """Read a message part, or any other declaration that references an element or a type."""
        return self._expander.expand_member(self._read_member(declaration, True))

    def is_structure(self, declaration: Element) -> bool:
        return self._read_member(declaration, True)[1] is not None

    def _read_member(self, declaration: Element, required: bool) -> Member[Element]:
        get = declaration.get
        name, concepts, description = (get("name", ""), get_xml_concepts(declaration), get_documentation(declaration))
        if reference := get("element") or get("ref"):
            name = reference.rpartition(":")[2]
            kind = "attribute" if get_local_tag(declaration.tag) == "attribute" else "element"
            if (target := self._find_element(kind, reference)) is not None:
                declaration = target
                concepts += get_xml_concepts(target)
                description = description or get_documentation(target)
        type_name = declaration.get("type") or get(_ARRAY_TYPE, "").partition("[")[0]
        inline = find_children(declaration, "complexType", "simpleType") if len(declaration) else ()
        definition = inline[0] if inline else self._find_element("type", type_name)
        type_key = None
        if definition is not None:
            type_concepts, type_description, type_key = self._describe_cached(definition)
            concepts = tuple(dict.fromkeys(concepts + type_concepts)) if concepts else type_concepts
            description = description or type_description
        required = required and get("minOccurs") != "0"
        return Parameter(name, description, concepts, type_name.rpartition(":")[2], required), type_key

    def _describe_type(self, definition: Element) -> tuple[tuple[str, ...], str, Element | None]:
        """Return a type's concepts and description, and the type itself if it is complex."""
        is_complex = get_local_tag(definition.tag) == "complexType"
        return get_xml_concepts(definition), get_documentation(definition), definition if is_complex else None

    def _read_members(self, definition: Element) -> list[Member[Element]]:
        members: dict[str, Member[Element]] = {}
        for declaration, required in self._iter_declarations(definition):
            member = self._read_member(declaration, required)
            if _ARRAY_TYPE in declaration.attrib:
                member = member[0]._replace(name=member[0].type_name), member[1]
            members.setdefault(member[0].name, member)
        return list(members.values())

    def _iter_declarations(self, definition: Element) -> Iterator[tuple[Element, bool]]:
        """Yield a type's elements and attributes, including those of its groups and its base type."""
        stack, visited = [(definition, True)], {definition}
        while stack:
            element, required = stack.pop()
            kind = get_local_tag(element.tag)
            if kind == "element":
                yield element, required
            elif kind == "attribute":
                yield element, element.get("use") == "required"
            elif kind != "annotation":
                self.consume_budget(1 + len(element))
                is_choice = kind == "choice" and len(element) > 1
                required = required and not is_choice and element.get("minOccurs") != "0"
                stack += [(child, required) for child in reversed(element)]
                if kind == "extension":
                    referenced = self._find_element("type", element.get("base"))
                else:
                    referenced = self._find_element(kind, element.get("ref"))
                if referenced is not None and referenced not in visited:
                    visited.add(referenced)
                    stack.append((referenced, required))
