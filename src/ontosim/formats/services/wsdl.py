"""WSDL 1.1 and 2.0, with or without SAWSDL annotations."""

from pathlib import Path
from xml.etree.ElementTree import Element

from ontosim.errors import InputError
from ontosim.formats import xml
from ontosim.formats.services.common import ReadContext, clean_description, clean_text, read_content
from ontosim.formats.services.xml_schema import (
    Definitions,
    QualifyingTreeBuilder,
    XmlSchemaReader,
    find_children,
    get_documentation,
    get_local_tag,
    get_xml_concepts,
)
from ontosim.ontology.services import Operation, Parameter, Service, walk_parameters

_HTTP_BINDING = "{http://schemas.xmlsoap.org/wsdl/http/}binding"


def read_wsdl(data: bytes, path: Path | None, context: ReadContext) -> Service:
    definitions = Definitions()
    roots = _parse_with_imports(data, path, context, definitions)
    services = find_children(roots[0], "service")
    declared = [
        (interface, operation)
        for root in roots
        for interface in find_children(root, "portType", "interface")
        for operation in find_children(interface, "operation")
    ]
    messages = _MessageReader(definitions, XmlSchemaReader(definitions, len(declared)), context)
    bindings = (binding for root in roots for binding in find_children(root, "binding"))
    http_types = {item.get("type", "").rpartition(":")[2] for item in bindings if item.find(_HTTP_BINDING) is not None}
    operations: dict[object, Operation] = {}
    signatures = set()
    for interface, element in declared:
        name = clean_text(element.get("name"))
        inputs = messages.read_parameters(element, "input")
        operation = Operation(
            name,
            name,
            get_documentation(element),
            inputs=inputs,
            outputs=messages.read_parameters(element, "output"),
            concepts=get_xml_concepts(element, *find_children(element, "attrExtensions"), interface, *services),
        )
        # Toolkits repeat a SOAP operation for HTTP GET and POST, with another wrapper around its outputs.
        signature = name, operation.description, _list_leaves(inputs)
        if signature not in signatures or interface.get("name") not in http_types:
            operations.setdefault((signature, _list_leaves(operation.outputs)), operation)
        signatures.add(signature)
    documented_elements = [*services, roots[0], *dict.fromkeys(interface for interface, _ in declared)]
    name = next(filter(None, (clean_text(element.get("name")) for element in documented_elements)), "")
    return Service(
        "", name, clean_description(*map(get_documentation, documented_elements)), tuple(operations.values()), "wsdl"
    )


def _list_leaves(parameters: tuple[Parameter, ...]) -> frozenset[str]:
    return frozenset(field.name for field in walk_parameters(parameters) if not field.fields)


class _MessageReader:
    def __init__(self, definitions: Definitions, types: XmlSchemaReader, context: ReadContext) -> None:
        self._definitions, self._types, self._context = definitions, types, context

    def read_parameters(self, operation: Element, direction: str) -> tuple[Parameter, ...]:
        parts = [part for reference in find_children(operation, direction) for part in self._get_parts(reference)]
        parameters = tuple(map(self._types.read_parameter, parts))
        self._types.consume_budget(sum(1 + len(parameter.fields) for parameter in parameters))
        # The document style wraps the parameters in one element.
        is_wrapper = len(parts) == 1 and parts[0].get("element") and self._types.is_structure(parts[0])
        return parameters[0].fields if is_wrapper and not parameters[0].concepts else parameters

    def _get_parts(self, reference: Element) -> list[Element]:
        if (name := reference.get("message")) is None:  # WSDL 2.0 names an element, or #none or #any.
            return [] if reference.get("element", "#").startswith("#") else [reference]
        message = self._definitions.find_element("message", name)
        if message is None:
            self._context.unresolved_references[clean_text(name.rpartition(":")[2])] = None
            return []
        return find_children(message, "part")


def _parse_with_imports(
    data: bytes, path: Path | None, context: ReadContext, definitions: Definitions
) -> list[Element]:
    """Return the WSDL roots of a file and its transitive imports, and add their contents to `definitions`."""
    files, visited = [(xml.parse_tree(data, QualifyingTreeBuilder()), path)], {path}
    for root, root_path in files:
        schemas = [schema for types in find_children(root, "types") for schema in find_children(types, "schema")]
        for parent in (root, *schemas):
            definitions.add_children(parent)
        for parent in (root, *find_children(root, "types"), *schemas):
            for link in find_children(parent, "import", "include", "redefine"):
                if not (location := link.get("location") or link.get("schemaLocation")):
                    continue
                if (imported_path := context.resolve_path(location, root_path)) is None:
                    if parent is root and get_local_tag(root.tag) != "schema":
                        context.warnings.append(
                            f"the operations or messages of {clean_text(location)} are missing, because it is not in "
                            "the catalogue's directory"
                        )
                    else:
                        context.unresolved_references[clean_text(location)] = None
                elif imported_path not in visited and not (path and imported_path.samefile(path)):
                    visited.add(imported_path)
                    try:
                        content = xml.to_utf8(read_content(imported_path))
                        files.append((xml.parse_tree(content, QualifyingTreeBuilder()), imported_path))
                    except InputError as error:
                        raise InputError(f"It imports {imported_path.name}, which cannot be read. {error}") from error
    return [root for root, _ in files if get_local_tag(root.tag) != "schema"]
