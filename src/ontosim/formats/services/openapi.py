"""OpenAPI 2 (Swagger) and 3."""

import re
from typing import Any

from ontosim.errors import InputError
from ontosim.formats.documents import as_dict, as_list
from ontosim.formats.services.common import ReadContext, clean_description, clean_text
from ontosim.formats.services.json_schema import INPUT, OUTPUT, JsonNode, JsonSchemaReader, get_json_concepts
from ontosim.ontology.services import Operation, Parameter, Service

_HTTP_METHODS = {name: name for name in ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")}
_HTTP_METHODS["x-amazon-apigateway-any-method"] = "any"
_match_paths_key = re.compile(r"(x-([\w-]+-)?)?paths").fullmatch  # Such as Azure's x-ms-paths.
_match_success_code = re.compile(r"2(\d\d|XX)", re.IGNORECASE).fullmatch


def is_openapi(document: Any) -> bool:
    """Require a version number, since a project's settings file may have the same key."""
    versions = (as_dict(document).get(key) for key in ("openapi", "swagger"))
    return any(type(version) in (int, float) or clean_text(version)[:1].isdigit() for version in versions)


def read_openapi(document: JsonNode, context: ReadContext) -> Service:
    schemas = JsonSchemaReader(context, len(as_dict(document.value.get("paths"))))
    operations = []
    for key in filter(_match_paths_key, document.value):
        paths = _resolve_operations(document.get_child(key), f"`{key}`", schemas, context)
        for path in (path for path in paths.value if not path.startswith("x-")):
            path_item = _resolve_operations(paths.get_child(path), clean_text(path), schemas, context)
            others = as_dict(path_item.value.get("additionalOperations"))
            schemas.consume_budget(len(path_item.value) + len(others))
            definitions = [(_HTTP_METHODS.get(name.lower()), value) for name, value in path_item.value.items()]
            for method, definition in (*definitions, *others.items()):
                if method and isinstance(definition, dict):
                    node = schemas.resolve_references(path_item.with_value(definition))
                    operations.append(_read_operation(clean_text(f"{method.upper()} {path}"), node, path_item, schemas))
    if webhooks := as_dict(document.value.get("webhooks") or document.value.get("x-webhooks")):
        context.warnings.append(f"its {len(webhooks):,} webhooks are not read, because a client cannot call them")
    if "paths" not in document.value and not document.value.keys() & {"components", "webhooks", "definitions"}:
        raise InputError("It is OpenAPI with no `paths`, so it may be truncated. Download it again.")
    info = as_dict(document.value.get("info"))
    description = clean_description(info.get("summary"), info.get("description"))
    return Service("", clean_text(info.get("title")), description, tuple(operations), "openapi")


def _resolve_operations(node: JsonNode, name: str, schemas: JsonSchemaReader, context: ReadContext) -> JsonNode:
    """Resolve an object that contains operations, and warn if its reference has no target."""
    resolved = schemas.resolve_references(node)
    if (reference := clean_text(node.value.get("$ref"))) and resolved.value.keys() <= node.value.keys():
        context.unresolved_references.pop(reference, None)
        context.warnings.append(
            f"the operations of {name} are missing, because {reference} is not in the catalogue's directory"
        )
    return resolved


def _read_operation(identifier: str, node: JsonNode, path_item: JsonNode, schemas: JsonSchemaReader) -> Operation:
    texts = [node.value.get(key) or path_item.value.get(key) for key in ("summary", "description")]
    tags = as_list(node.value.get("tags"))
    schemas.consume_budget(len(tags))
    return Operation(
        identifier,
        clean_text(node.value.get("operationId")) or identifier,
        schemas.get_description(*texts),
        tuple(filter(None, map(clean_text, tags))),
        _read_inputs(node, path_item, schemas),
        _read_outputs(node.get_child("responses"), schemas),
        concepts=get_json_concepts(node.value),
    )


def _read_inputs(operation: JsonNode, path_item: JsonNode, schemas: JsonSchemaReader) -> tuple[Parameter, ...]:
    declared: dict[tuple[str, str], JsonNode] = {}
    for parent in (path_item, operation):  # An operation's parameter overrides the path's.
        for value in as_list(parent.value.get("parameters")):
            schemas.consume_budget(1)
            node = schemas.resolve_references(parent.with_value(value))
            if name := clean_text(node.value.get("name")):
                declared[name, clean_text(node.value.get("in"))] = node
    inputs: list[Parameter] = []
    for (name, location), node in declared.items():
        required = location == "path" or node.value.get("required") in (True, "true")
        if location in ("body", "querystring"):
            inputs += schemas.read_body(name, _get_schema(node, schemas), INPUT, required)
            continue
        schema = _get_schema(node, schemas)
        parameter = schemas.read_parameter(name, schema if schema.value else node, INPUT, required)
        description = schemas.get_description(node.value.get("description")) or parameter.description
        concepts = get_json_concepts(node.value) or parameter.concepts
        inputs.append(parameter._replace(description=description, concepts=concepts))
    body = schemas.resolve_references(operation.get_child("requestBody"))
    return (*inputs, *schemas.read_body("body", _get_schema(body, schemas), INPUT, body.value.get("required") is True))


def _read_outputs(responses: JsonNode, schemas: JsonSchemaReader) -> tuple[Parameter, ...]:
    """Use the 2xx responses, or `default` if there are none."""
    schemas.consume_budget(len(responses.value))
    outputs: dict[str, Parameter] = {}
    for code in sorted(filter(_match_success_code, responses.value)) or ["default"]:
        response = schemas.resolve_references(responses.get_child(code))
        for output in schemas.read_body("response", _get_schema(response, schemas), OUTPUT):
            outputs.setdefault(output.name, output)
    return tuple(outputs.values())


def _get_schema(parent: JsonNode, schemas: JsonSchemaReader) -> JsonNode:
    """Return the schema of a parameter, body or response, preferring a JSON media type."""
    content = parent.get_child("content")
    schemas.consume_budget(len(content.value))
    for media_type in sorted(content.value, key=lambda media_type: "json" not in media_type):
        media = schemas.resolve_references(content.get_child(media_type))
        if key := next((key for key in ("schema", "itemSchema") if key in media.value), None):
            return media.get_child(key)
    return parent.get_child("schema")
