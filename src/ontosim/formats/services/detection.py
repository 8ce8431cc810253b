"""Dispatch of a service file to the reader of its format."""

import re
from collections import Counter
from collections.abc import Iterable

from ontosim.errors import InputError, format_truncated_list
from ontosim.formats import xml
from ontosim.formats.documents import match_json_start, parse_document
from ontosim.formats.services.common import NotAServiceError, ReadContext, are_sentences, read_content
from ontosim.formats.services.json_schema import JsonNode
from ontosim.formats.services.openapi import is_openapi, read_openapi
from ontosim.formats.services.postman import find_collection, read_postman
from ontosim.formats.services.syntax import HEAD_BYTES, decode_document, detect_markup, get_suffix
from ontosim.formats.services.tools import make_tool_service, read_tools
from ontosim.formats.source import Source
from ontosim.ontology.services import Operation, Service

SUPPORTED_FORMATS = "OWL-S, WSDL, OpenAPI, Postman or a list of tools"

_TOOL_COLUMN_NAMES = {
    "name": ("name", "tool_name", "tool", "function_name", "function", "api_name", "api", "operation", "service", "id"),
    "text": ("description", "tool_description", "api_description", "desc", "summary"),
}
# These formats describe services, so they are reported instead of skipped silently.
_UNSUPPORTED_FORMAT_KEYS = {
    "a Postman collection of version 1": {"requests", "order"},
    "an Insomnia export": {"__export_format", "resources"},
    "AsyncAPI": {"asyncapi", "info"},
    "OpenRPC": {"openrpc", "methods"},
    "a Google discovery document": {"discoveryVersion", "resources"},
}
_match_xml_declaration = re.compile(rb"\s*<(\?xml|!DOCTYPE\s+(?!\s|(?i:html))|([\w.-]+:)?(definitions|RDF)\b)").match
_search_owls_keywords = re.compile(
    rb"serviceName|textDescription|(Atomic|Composite|Simple)Process|presents|/owl-s/"
).search


def read_services(file: Source, context: ReadContext, is_explicit: bool) -> list[Service]:
    """Read the services of a file, or raise `NotAServiceError`. If `is_explicit`, a table needs no header."""
    services = [service for service in _dispatch_reader(file, context, is_explicit) if service.operations]
    if not services and context.warnings:
        raise InputError(f"It has no operation to read: {format_truncated_list(context.warnings, '; ', 3)}.")
    if not services:
        raise NotAServiceError("It describes no operation. Pass the file that defines the operations.")
    return [service._replace(operations=deduplicate_ids(service.operations)) for service in services]


def _dispatch_reader(file: Source, context: ReadContext, is_explicit: bool) -> list[Service]:
    content = read_content(file)
    if not content.strip():
        raise NotAServiceError("It is empty. Download or export it again.")
    if (markup := detect_markup(content)) == "turtle":
        return [_read_rdf(xml.to_utf8(content), "turtle", file, context)]
    if markup == "xml":
        return [_read_xml(xml.to_utf8(content), file, context)]
    if (text := decode_document(file, content)) is not None:
        return _read_document(text, file, context)
    return [_read_table(file, is_explicit)]


def _read_xml(data: bytes, file: Source, context: ReadContext) -> Service:
    try:
        root = xml.read_root(data).name.rpartition(":")[2]
    except InputError:
        if _match_xml_declaration(data):
            raise
        raise NotAServiceError("It is a web page or broken XML. Download the raw file.") from None
    if root in ("definitions", "description"):
        from ontosim.formats.services.wsdl import read_wsdl

        return read_wsdl(data, file.path, context)
    if root == "RDF" or (root != "html" and b"22-rdf-syntax-ns" in data[:HEAD_BYTES]):
        return _read_rdf(data, "rdfxml", file, context)
    kind = "a web page" if root.lower() == "html" else f"XML with the root <{root}>"
    raise NotAServiceError(f"It is {kind}, not {SUPPORTED_FORMATS}. Download the raw file.")


def _read_rdf(data: bytes, syntax: str, file: Source, context: ReadContext) -> Service:
    from ontosim.formats.services.owls import read_owls

    if not _search_owls_keywords(data) and get_suffix(file.name) != ".owls":
        raise NotAServiceError("It is RDF with no OWL-S profile or process. Give ontologies with --ontologies.")
    return read_owls(data, syntax, file.path, context)


def _read_document(text: str, file: Source, context: ReadContext) -> list[Service]:
    content = parse_document(text)
    document = JsonNode({}, content, file.path)
    if is_openapi(content):
        return [read_openapi(document.with_value(content), context)]
    if collection := find_collection(content):
        return [read_postman(collection)]
    if isinstance(content, list) and any(map(is_openapi, content)):
        raise InputError("It contains OpenAPI among several documents. Save each in a separate file.")
    if isinstance(content, dict):
        for kind, keys in _UNSUPPORTED_FORMAT_KEYS.items():
            if content.keys() >= keys:
                raise InputError(f"It is {kind}, which ontosim does not read. Convert it to OpenAPI.")
    return read_tools(document, context, is_json=bool(match_json_start(text)))


def _read_table(file: Source, is_explicit: bool) -> Service:
    from ontosim.formats.services.text_tables import read_headerless_table, read_table_with_header

    try:
        table = read_table_with_header(file, _TOOL_COLUMN_NAMES, requires_names=True)
        if table is None and is_explicit and (table := read_headerless_table(file, _TOOL_COLUMN_NAMES)):
            has_unique_names = table.names and len(set(table.names)) == len(table.names)
            table = table if has_unique_names and are_sentences(table.texts) else None
    except InputError as error:
        if get_suffix(file.name) in (".csv", ".tsv", ".xlsx", ".parquet"):
            raise
        raise NotAServiceError(f"It is not {SUPPORTED_FORMATS}. {error}") from error
    if table is None or table.names is None or not any(table.texts):
        raise NotAServiceError(f"It is not {SUPPORTED_FORMATS}. A tool table needs the columns name and description.")
    if "" in table.names:
        raise InputError(f"The tool on {table.body.format_location(table.names.index(''))} has no name. Give it one.")
    return make_tool_service(zip(table.names, table.texts, strict=True))


def deduplicate_ids[Record: (Operation, Service)](records: Iterable[Record]) -> tuple[Record, ...]:
    """Number repeated ids: `search`, `search (2)`."""
    by_id: dict[str, Record] = {}
    counts: Counter[str] = Counter()
    for record in records:
        identifier = stem = record.id or "operation"
        while identifier in by_id:
            counts[stem] += 1
            identifier = f"{stem} ({counts[stem] + 1})"
        by_id[identifier] = record if identifier == record.id else record._replace(id=identifier)
    return tuple(by_id.values())
