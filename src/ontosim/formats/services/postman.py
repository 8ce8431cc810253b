"""Postman collections 2.0 and 2.1. Only names and descriptions are read: example values may be secrets."""

import re
from contextlib import suppress
from typing import Any

from ontosim.errors import InputError
from ontosim.formats.documents import as_dict, as_list, parse_json
from ontosim.formats.services.common import clean_description, clean_text
from ontosim.ontology.services import Operation, Parameter, Service

_VARIABLE = re.compile(r"\{\{([^{}]*)\}\}")
_URL = re.compile(r"(?:[^/?#]*://)?[^/?#]*(?P<path>[^?#]*)\??(?P<query>[^#]*)")
_PATH_PARAMETER = re.compile(r"/:([^/]+)|\{\{([^{}]+)\}\}")


def find_collection(document: Any) -> dict[str, Any] | None:
    """Return the collection, which Postman's API wraps in the key `collection`, or None for another document."""
    collection = as_dict(as_dict(document).get("collection") or document)
    return collection if collection.keys() >= {"info", "item"} else None


def read_postman(collection: dict[str, Any]) -> Service:
    """Read each request as an operation, with the names of its folders as tags."""
    operations, visited = [], set()
    stack: list[tuple[Any, tuple[str, ...]]] = [(item, ()) for item in reversed(as_list(collection["item"]))]
    while stack:
        item, tags = stack.pop()
        if not isinstance(item, dict) or id(item) in visited:
            continue
        visited.add(id(item))
        if "request" in item:
            operations.append(_read_operation(item, tags))
        if name := clean_text(item.get("name")):
            tags = (*tags, name)
        stack += [(child, tags) for child in reversed(as_list(item.get("item")))]
    info = as_dict(collection["info"])
    return Service("", clean_text(info.get("name")), _read_description(info), tuple(operations), "postman")


def _read_operation(item: dict[str, Any], tags: tuple[str, ...]) -> Operation:
    request = item["request"] if isinstance(item["request"], dict) else {"url": item["request"]}
    url = request["url"] if isinstance(request.get("url"), dict) else {"raw": request.get("url")}
    raw_url = _URL.match(clean_text(url.get("raw")))
    assert raw_url
    segments = as_list(url.get("path")) or [url.get("path") or raw_url["path"]]
    path = "/" + "/".join(clean_text(as_dict(segment).get("value") or segment) for segment in segments).lstrip("/")
    identifier = f"{clean_text(request.get('method')).upper() or 'GET'} {path}"

    descriptions = {parameter.name: parameter.description for parameter in _read_pairs(url.get("variable"))}
    inputs = [Parameter(name, descriptions.get(name, "")) for name in map("".join, _PATH_PARAMETER.findall(path))]
    inputs += _read_pairs(url.get("query") or [{"key": pair.partition("=")[0]} for pair in raw_url["query"].split("&")])
    body = as_dict(request.get("body"))
    mode = clean_text(body.get("mode"))
    inputs += _read_pairs(body.get(mode)) + _read_example(as_dict(body.get(mode)).get("variables") or body.get(mode))
    responses = (response for response in map(as_dict, as_list(item.get("response"))))
    successes = (response for response in responses if str(response.get("code") or 200).startswith("2"))
    outputs = [parameter for response in successes for parameter in _read_example(response.get("body"))]
    unique_inputs, unique_outputs = (tuple({item.name: item for item in side}.values()) for side in (inputs, outputs))
    name = clean_text(item.get("name")) or identifier
    return Operation(identifier, name, _read_description(item, request), tags, unique_inputs, unique_outputs)


def _read_description(*parents: dict[str, Any]) -> str:
    values = [parent.get("description") for parent in parents]
    return clean_description(*(as_dict(value).get("content") or value for value in values))


def _read_pairs(pairs: Any) -> list[Parameter]:
    """Read a list of key-value objects, such as a query or a form."""
    named = [(clean_text(pair.get("key")), pair) for pair in map(as_dict, as_list(pairs))]
    return [Parameter(name, _read_description(pair), required=False) for name, pair in named if name]


def _read_example(text: Any) -> list[Parameter]:
    """Return the keys of an example body, each with its own keys as fields. A body that is not JSON has none."""
    with suppress(InputError):
        if isinstance(text, str):
            return [
                Parameter(clean_text(name), required=False, fields=tuple(Parameter(clean_text(key)) for key in keys))
                for name, value in _get_first_object(parse_json(_VARIABLE.sub("0", text))).items()
                for keys in [_get_first_object(value)]
            ]
    return []


def _get_first_object(value: Any) -> dict[str, Any]:
    while isinstance(value, list) and value:
        value = value[0]
    return as_dict(value)
