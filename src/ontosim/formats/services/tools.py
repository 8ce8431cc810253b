"""Lists of tools: the answer to MCP's `tools/list`, function-calling lists, and names with descriptions."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from ontosim.errors import InputError, format_truncated_list
from ontosim.formats.documents import as_dict, as_list
from ontosim.formats.services.common import NotAServiceError, ReadContext, are_sentences, clean_description, clean_text
from ontosim.formats.services.json_schema import INPUT, OUTPUT, JsonNode, JsonSchemaReader, get_json_concepts
from ontosim.ontology.services import Operation, Parameter, Service

_SERVER_LIST_KEYS = ("servers", "mcpServers", "mcp_servers")
_TOOL_LIST_KEYS = ("tools", "functions", "functionDeclarations", "function_declarations")
_WRAPPER_KEYS = ("result", "toolConfig", "tool_config", "function", "custom", "toolSpec", "tool_spec")
_CONTAINER_KEYS = frozenset([*_SERVER_LIST_KEYS, *_TOOL_LIST_KEYS, *_WRAPPER_KEYS])
_INPUT_KEYS = (
    *("inputSchema", "input_schema", "parameters", "parametersJsonSchema", "parameters_json_schema"),
    *("args_schema", "params_json_schema"),
)
_OUTPUT_KEYS = ("outputSchema", "output_schema", "response", "responseJsonSchema", "response_json_schema", "returns")
_SCHEMA_KEYS = frozenset(["properties", "$ref", "$defs", "$schema", "allOf", "oneOf", "anyOf", "additionalProperties"])
_MINIMAL_TOOL_KEYS = {"name", "title", "description", "type", "tags"}


class _Server(NamedTuple):
    name: str = ""
    description: str = ""


def read_tools(document: JsonNode, context: ReadContext, is_json: bool) -> list[Service]:
    """Return a service for each server in `document.root`. Only JSON keeps its schemas: YAML numbers are text."""
    content = document.root
    entries = _collect_entries(content, context)
    if not any(_is_tool(entry, is_root=entry is content) for _, entry in entries):
        if isinstance(content, dict) and "name" not in content and are_sentences(list(content.values())):
            return [make_tool_service(content.items())]
        raise NotAServiceError("It is JSON or YAML, but not OpenAPI, Postman or a list of tools with descriptions.")
    schemas = JsonSchemaReader(context, len(entries))
    operations: dict[_Server, list[Operation]] = {}
    for position, (server, entry) in enumerate(entries, 1):
        if name := clean_text(entry.get("name")):
            operation = _read_operation(name, document.with_value(entry), schemas, is_json)
            operations.setdefault(server, []).append(operation)
        elif entry.keys() & {"description", *_INPUT_KEYS}:  # A provider's built-in tool has only a type.
            raise InputError(f"Tool {position} has no name. Give it one.")
    return [Service("", *server, tuple(tools), "tools") for server, tools in operations.items()]


def make_tool_service(rows: Iterable[tuple[str, str]]) -> Service:
    operations = tuple(Operation(clean_text(name), clean_text(name), clean_description(text)) for name, text in rows)
    return Service("", operations=operations, format="tools")


def _collect_entries(content: Any, context: ReadContext) -> list[tuple[_Server, dict[str, Any]]]:
    """Return the objects nested in lists, envelopes and servers, in document order, each with its server."""
    entries: list[tuple[_Server, dict[str, Any]]] = []
    stack: list[tuple[Any, _Server, bool]] = [(content, _Server(), False)]  # The flag marks a list of servers.
    visited, cursors, servers_without_tools, scalars = set(), {}, [], list[str]()
    while stack:
        value, server, lists_servers = stack.pop()
        if not isinstance(value, list | dict) or id(value) in visited:
            continue
        visited.add(id(value))
        if isinstance(value, list):
            stack += [(item, server, lists_servers) for item in reversed(value)]
            scalars += [repr(item)[:40] for item in value if isinstance(item, str | int | float)]
        elif keys := _find_container_keys(value):
            server = _identify_server(value, server, lists_servers)
            if "tools" in keys:  # A later page replaces the cursor of an earlier one.
                cursors[server] = value.get("nextCursor") or value.get("next_cursor")
            stack += [(value[key], server, key in _SERVER_LIST_KEYS) for key in reversed(keys)]
        elif "name" not in value and value and all(map(_has_input_schema, value.values())):
            entries += [(server, {"name": name, **tool}) for name, tool in value.items()]
        elif "name" not in value and _maps_servers(value):
            is_named = lists_servers or not server.name
            for name, item in reversed(value.items()):
                named = _identify_server(as_dict(item), _Server(clean_text(name)), True) if is_named else server
                stack.append((item, named, isinstance(item, dict) and not _find_container_keys(item)))
        elif lists_servers:
            servers_without_tools.append(_identify_server(value, server, True).name)
        else:
            entries.append((server, value))
    if any(cursors.values()):
        context.warnings.append("it has a nextCursor, so it is one page of a longer list. Save the other pages too")
    if names := format_truncated_list(list(filter(None, servers_without_tools))):
        context.warnings.append(f"these servers list no tools: {names}")
    if scalars:
        context.warnings.append(f"these items are not tool definitions: {format_truncated_list(scalars)}")
    return entries


def _find_container_keys(value: dict[str, Any]) -> list[str]:
    if _CONTAINER_KEYS.isdisjoint(value) or value.keys() & _INPUT_KEYS:
        return []
    return [key for key, child in value.items() if key in _CONTAINER_KEYS and isinstance(child, list | dict)]


def _identify_server(value: dict[str, Any], outer: _Server, overrides_outer: bool) -> _Server:
    info = as_dict(value.get("serverInfo") or value.get("server_info")) or value
    name = next(filter(None, (clean_text(info.get(key)) for key in ("name", "server_name", "server"))), "")
    if outer.name and not overrides_outer:
        return outer
    return _Server(name or outer.name, clean_description(info.get("description")) or outer.description)


def _maps_servers(value: dict[str, Any]) -> bool:
    """Return whether `value` maps server names to servers, or to lists of tools."""
    items = value.values()
    return any(_find_container_keys(as_dict(item)) for item in items) or (
        all(isinstance(item, list) for item in items)
        and any(_is_tool(as_dict(item[0]), False) or _find_container_keys(as_dict(item[0])) for item in items if item)
    )


def _has_input_schema(value: Any) -> bool:
    """Distinguish tools from the shared schemas or responses of an OpenAPI document, which have no inputs."""
    return isinstance(value, dict) and any(isinstance(value.get(key), dict) for key in _INPUT_KEYS)


def _is_tool(entry: dict[str, Any], is_root: bool) -> bool:
    """Exclude package manifests and OpenAPI parameters, which also have a name and a description."""
    if not clean_text(entry.get("name")) or "in" in entry:
        return False
    has_inputs = any(isinstance(entry.get(key), dict | list) for key in _INPUT_KEYS)
    return has_inputs or ("description" in entry and (not is_root or entry.keys() <= _MINIMAL_TOOL_KEYS))


def _read_operation(name: str, tool: JsonNode, schemas: JsonSchemaReader, keeps_schema: bool) -> Operation:
    get = tool.value.get
    inputs, outputs = _get_schema(tool.value, _INPUT_KEYS), _get_schema(tool.value, _OUTPUT_KEYS)
    title, input_schema = get("title") or as_dict(get("annotations")).get("title"), ""
    if keeps_schema and isinstance(inputs, dict) and inputs:
        with suppress(UnicodeEncodeError, RecursionError):  # Hits then carry a schema derived from the parameters.
            input_schema = msgspec.json.encode(inputs).decode()
    return Operation(
        name,
        name,
        schemas.get_description(title, get("description")) if title else schemas.get_description(get("description")),
        tuple(filter(None, map(clean_text, as_list(tags)))) if (tags := get("tags")) else (),
        _read_parameters(inputs, tool, INPUT, schemas),
        _read_parameters(outputs, tool, OUTPUT, schemas),
        concepts=get_json_concepts(tool.value),
        input_schema=input_schema,
    )


def _get_schema(tool: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any] | list[Any]:
    """Return a JSON Schema, or a list of parameters. A bare map of parameters becomes a schema."""
    declared = next(filter(None, map(tool.get, keys)), None)
    if not isinstance(declared, dict):
        return as_list(declared)
    schema = as_dict(declared.get("json")) if len(declared) == 1 and "json" in declared else declared  # Bedrock.
    is_schema = isinstance(schema.get("type"), str | list) or not _SCHEMA_KEYS.isdisjoint(schema)
    return schema if is_schema else {"type": "object", "properties": schema}


def _read_parameters(
    declared: dict[str, Any] | list[Any], tool: JsonNode, direction: str, schemas: JsonSchemaReader
) -> tuple[Parameter, ...]:
    if isinstance(declared, dict):
        # Each schema is its own document root, against which `#/$defs/Address` resolves.
        root = JsonNode(declared, declared, tool.path)
        return schemas.read_body("input" if direction == INPUT else "result", root, direction)
    items = [item if isinstance(item, dict) else {"name": item} for item in declared]
    return tuple(
        schemas.read_parameter(item["name"], tool.with_value(item), direction, item.get("required") is True)
        for item in items
        if clean_text(item.get("name"))
    )
