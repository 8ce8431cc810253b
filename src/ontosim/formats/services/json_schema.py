"""Conversion of JSON Schema, as used by OpenAPI and tool lists, to parameters."""

from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from ontosim.errors import InputError
from ontosim.formats.documents import as_dict, as_list, parse_document
from ontosim.formats.services.common import ReadContext, clean_description, clean_text, is_clean, read_content
from ontosim.formats.services.type_expansion import Member, TypeExpander
from ontosim.formats.source import decode_text
from ontosim.ontology.services import Parameter

# Each direction is identified by the keyword that excludes a field from it.
INPUT, OUTPUT = "readOnly", "writeOnly"


class JsonNode(NamedTuple):
    """A JSON object, with the document root and path against which its references resolve."""

    value: dict[str, Any]
    root: Any
    path: Path | None

    def with_value(self, value: Any) -> JsonNode:
        return JsonNode(as_dict(value), self.root, self.path)

    def get_child(self, key: str) -> JsonNode:
        return self.with_value(self.value.get(key))


# For each schema with properties: its `id()` and whether it applies unconditionally.
_ObjectSchemas = tuple[tuple[int, bool], ...]
_TypeKey = tuple[str, _ObjectSchemas]  # The first element is the direction.
_SUBSCHEMA_KEYS = ("allOf", "oneOf", "anyOf", "then", "else", "items", "prefixItems")
_EXPANDED_KEYS = frozenset([*_SUBSCHEMA_KEYS, "$ref", "additionalProperties", "x-refersTo", INPUT, OUTPUT])
_SCALARS = ("string", "integer", "number", "boolean")
_NON_SCALAR_KEYS = _EXPANDED_KEYS | {"properties", "required"}
_SUBSCHEMA_STEP_COST = 5  # The time for one subschema, relative to one field.


class _Summary(NamedTuple):
    """A schema merged with its subschemas."""

    parameter: Parameter  # Without a name or fields.
    object_schemas: _ObjectSchemas
    excluded_directions: list[str]

    def to_member(self, name: str, direction: str, required: bool) -> Member[_TypeKey]:
        type_key = (direction, self.object_schemas) if self.object_schemas else None
        return self.parameter._replace(name=clean_text(name), required=required), type_key


class JsonSchemaReader:
    def __init__(self, context: ReadContext, operation_count: int) -> None:
        self._context = context
        self._documents: dict[Path, Any] = {}
        self._nodes: dict[int, JsonNode] = {}
        self._reference_cache: dict[tuple[str, int] | None, _Summary] = {}
        self._texts: dict[tuple[int, ...], str] = {}
        self._expander: TypeExpander[_TypeKey] = TypeExpander(self._read_members, operation_count)
        self.consume_budget = self._expander.consume_budget

    def resolve_references(self, node: JsonNode) -> JsonNode:
        """Follow a `$ref` chain and merge the sibling keys of each reference."""
        sibling_keys: dict[str, Any] = {}
        visited = set()
        while isinstance(node.value.get("$ref"), str) and id(node.value) not in visited:
            self.consume_budget(len(node.value) + len(sibling_keys))
            visited.add(id(node.value))
            sibling_keys = node.value | sibling_keys
            node = self._resolve_reference(node)
        sibling_keys.pop("$ref", None)
        return node.with_value(node.value | sibling_keys) if sibling_keys else node

    def read_parameter(self, name: str, schema: JsonNode, direction: str, required: bool) -> Parameter:
        return self._expander.expand_member(self._summarize([(schema, True)]).to_member(name, direction, required))

    def read_body(self, name: str, schema: JsonNode, direction: str, required: bool = True) -> tuple[Parameter, ...]:
        """Return the fields of a body, or the body itself if it has no fields or has a concept."""
        if required and (fields := self._read_flat_object(schema.value)):
            return fields
        body = self.read_parameter(name, schema, direction, required)
        self.consume_budget(len(body.fields))
        if body.concepts or not (body.fields or body.type_name in ("", "object")):
            return (body,)
        return body.fields if required else tuple(field._replace(required=False) for field in body.fields)

    def get_description(self, text: Any, other_text: Any = None) -> str:
        """Memoize `clean_description` by object identity, since many references share one text."""
        if other_text is None and is_clean(text):
            return text
        key = id(text), id(other_text)
        if key not in self._texts:
            self._texts[key] = clean_description(text, other_text)
        return self._texts[key]

    def _read_flat_object(self, schema: dict[str, Any]) -> tuple[Parameter, ...]:
        """The fast path for most tools: return the properties if all are scalars with one type, and otherwise ()."""
        if not _EXPANDED_KEYS.isdisjoint(schema):
            return ()
        properties, names = as_dict(schema.get("properties")), as_list(schema.get("required"))
        self.consume_budget(len(properties) + len(names))
        required, fields = set(map(clean_text, names)), []
        for name, value in properties.items():
            if (
                type(value) is not dict
                or (kind := value.get("type")) not in _SCALARS
                or not _NON_SCALAR_KEYS.isdisjoint(value)
            ):
                return ()
            description = text if is_clean(text := value.get("description")) else self.get_description(text)
            values = clean_text(name), description, (), kind, name in required, ()
            fields.append(tuple.__new__(Parameter, values))  # Half the time of `Parameter(*values)`.
        return tuple(fields)

    def _resolve_reference(self, node: JsonNode) -> JsonNode:
        reference = node.value["$ref"]
        address, _, pointer = reference.partition("#")
        root, path = node.root, node.path
        if address:
            path = self._context.resolve_path(address, node.path)
            root = self._load_document(path) if path else None
        value = root if pointer[:1] in ("", "/") else None
        for token in pointer.split("/")[1:]:
            key = unquote(token).replace("~1", "/").replace("~0", "~")
            is_index = key.isdecimal() and len(key) < 10 and int(key) < len(as_list(value))
            value = as_list(value)[int(key)] if is_index else as_dict(value).get(key)
        if value is None:
            self._context.unresolved_references[clean_text(reference)] = None
        return JsonNode(as_dict(value), root, path)

    def _load_document(self, path: Path) -> Any:
        if path not in self._documents:
            try:
                self._documents[path] = parse_document(decode_text(read_content(path), path.name))
            except InputError as error:
                raise InputError(f"It refers to {path.name}, which cannot be read. {error}") from error
        return self._documents[path]

    def _collect_subschemas(self, roots: list[tuple[JsonNode, bool]]) -> list[tuple[JsonNode, bool]]:
        """Return `roots` and their subschemas, each with whether it applies unconditionally."""
        subschemas, visited = list(roots), {id(node.value) for node, _ in roots}
        for node, is_unconditional in subschemas:
            value = node.value
            children = [(self._resolve_reference(node), is_unconditional)] if isinstance(value.get("$ref"), str) else []
            for key in _SUBSCHEMA_KEYS:
                if key in value:
                    options = as_list(value[key]) or [value[key]]
                    options = [option for option in options if as_dict(option).get("type") != "null"]
                    applies = is_unconditional and key not in ("then", "else") and (key == "allOf" or len(options) == 1)
                    children += [(node.with_value(option), applies) for option in options]
            if "properties" not in value and "additionalProperties" in value:
                children.append((node.get_child("additionalProperties"), is_unconditional))
            self.consume_budget(_SUBSCHEMA_STEP_COST * (1 + len(children)))
            for subschema in children:
                if subschema[0].value and id(subschema[0].value) not in visited:
                    visited.add(id(subschema[0].value))
                    subschemas.append(subschema)
        return subschemas

    def _summarize(self, roots: list[tuple[JsonNode, bool]]) -> _Summary:
        """Merge the definitions of one value, each with whether it applies unconditionally."""
        node = roots[0][0]
        is_reference = len(roots) == len(node.value) == 1 and isinstance(node.value.get("$ref"), str)
        key = (node.value["$ref"], id(node.root)) if is_reference else None
        if key is None or key not in self._reference_cache:
            self._reference_cache[key] = self._merge_subschemas(self._collect_subschemas(roots))
        return self._reference_cache[key]

    def _merge_subschemas(self, subschemas: list[tuple[JsonNode, bool]]) -> _Summary:
        values = [node.value for node, _ in subschemas]
        description = next((value["description"] for value in values if value.get("description")), None)
        concepts = tuple(dict.fromkeys(iri for value in values for iri in get_json_concepts(value)))
        object_schemas, flags = [], dict[str, Any]()
        for node, is_unconditional in subschemas:
            if "properties" in node.value or "required" in node.value:
                self._nodes[id(node.value)] = node
                object_schemas.append((id(node.value), is_unconditional))
            if is_unconditional:  # The flag next to a `$ref` overrides that of its target.
                flags = {key: node.value[key] for key in (INPUT, OUTPUT) if key in node.value} | flags
        parameter = Parameter("", self.get_description(description), concepts, _infer_type_name(values))
        return _Summary(parameter, tuple(object_schemas), [key for key, flag in flags.items() if flag is True])

    def _read_members(self, type_key: _TypeKey) -> list[Member[_TypeKey]]:
        direction, object_schemas = type_key
        required: set[str] = set()
        definitions: dict[str, list[tuple[JsonNode, bool]]] = {}
        for object_id, is_unconditional in object_schemas:
            node = self._nodes[object_id]
            names, properties = as_list(node.value.get("required")), as_dict(node.value.get("properties"))
            self.consume_budget(len(names) + len(properties))
            required.update(map(clean_text, names if is_unconditional else ()))
            for name, value in properties.items():
                definitions.setdefault(name, []).append((node.with_value(value), is_unconditional))
        return [
            summary.to_member(name, direction, name in required)
            for name, roots in definitions.items()
            for summary in [self._summarize(roots if len(roots) > 1 else [(roots[0][0], True)])]
            if direction not in summary.excluded_directions
        ]


def get_json_concepts(value: dict[str, Any]) -> tuple[str, ...]:
    declared = value.get("x-refersTo")
    return tuple(filter(None, map(clean_text, as_list(declared) or [declared]))) if declared else ()


def _infer_type_name(values: list[dict[str, Any]]) -> str:
    """Return the name of the nearest referenced schema, or else the item type."""
    for value in values:
        if "#/" in (reference := clean_text(value.get("$ref"))):
            return unquote(reference.rpartition("/")[2])
    # Gemini writes types in upper case.
    types = (clean_text(name).lower() for value in values for name in as_list(value.get("type")) or [value.get("type")])
    return next((name for name in types if name not in ("", "array", "null")), "")
