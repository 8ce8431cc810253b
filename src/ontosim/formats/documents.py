"""Parsing of JSON, JSON Lines and YAML into dictionaries and lists."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ontosim.errors import InputError

MAX_DEPTH = 500
MAX_MERGED_KEYS = 2_000_000

# A Markdown fence or comments before the value, and the fence after it.
_PREAMBLE = r"(?:\s+|```\w*|//[^\n]*)*+"
_MARKDOWN_WRAPPER = re.compile(rf"\A(?=\s*(?:```|//)){_PREAMBLE}|\n```\s*\Z")
match_json_start = re.compile(_PREAMBLE + r'(\{\s*["}]|\[\s*[\[\]{"])').match
_SPACE = re.compile(r"\s*")
# YAML forbids these or, in version 1.1, reads them as line breaks. They come from text in a wrong encoding.
_CONTROL_CHARACTER = re.compile("[\0-\b\v\f\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_DEPTH_MESSAGE = "The nesting depth exceeds {}. Flatten the document."
# Other scalars stay strings, so that a field called `on` or `no` keeps its name.
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}


def parse_document(text: str) -> Any:
    """Parse JSON or YAML. Consecutive values, as in JSON Lines, are returned as a list."""
    if "```" in text or text.lstrip().startswith("//"):
        text = _MARKDOWN_WRAPPER.sub(lambda match: "\n" * match[0].count("\n"), text)
    values = parse_json(text) if match_json_start(text) else parse_yaml(text)
    return values[0] if len(values) == 1 else values


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def parse_json(text: str) -> list[Any]:
    """Return the consecutive values of `text`."""
    import msgspec

    with suppress(ValueError, RecursionError):  # `json` is slower, but accepts more and reports the line.
        return [msgspec.json.decode(text)]
    decoder = json.JSONDecoder(strict=False)
    values, end = [], 0
    try:
        while (space := _SPACE.match(text, end)) and space.end() < len(text):
            value, end = decoder.raw_decode(text, space.end())
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {error.lineno}: broken JSON: {error.msg}; correct the file or download it again"
        ) from None
    except ValueError:
        raise InputError("broken JSON: an integer has too many digits; write it as a string") from None
    except RecursionError:
        raise InputError(_DEPTH_MESSAGE.format(MAX_DEPTH)) from None
    return values


def parse_yaml(text: str, *, max_depth: int = MAX_DEPTH, is_literal: bool = False) -> list[Any]:
    """Return the non-empty documents. With `is_literal`, `true` and `null` stay strings and aliases are refused."""
    import yaml

    text = _CONTROL_CHARACTER.sub(" ", text)
    try:
        try:
            return _build_values(yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)), max_depth, is_literal)
        except yaml.MarkedYAMLError as error:
            if "tab character" not in (error.problem or ""):
                raise
            # libyaml refuses a valid tab at the start of a block scalar. The slower Python parser does not.
            return _build_values(yaml.parse(text, yaml.BaseLoader), max_depth, is_literal)
    except yaml.MarkedYAMLError as error:
        location = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{location}broken YAML: {error.problem}; correct the file or download it again") from None


def _build_values(events: Iterable[Any], max_depth: int, is_literal: bool) -> list[Any]:
    """PyYAML's composer is not used, because it recurses in C and does not limit merge keys."""
    import yaml

    anchors: dict[str, Any] = {}
    stack: list[list[Any]] = [[]]
    merged_count = 0
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > max_depth:
                raise InputError(_DEPTH_MESSAGE.format(max_depth))
            value: Any = {} if isinstance(event, yaml.MappingStartEvent) else []
            anchors[event.anchor] = value
            stack[-1].append(value)
            stack.append([] if isinstance(value, dict) else value)
        elif isinstance(event, yaml.CollectionEndEvent):
            items = stack.pop()
            if isinstance(event, yaml.MappingEndEvent):
                merged_count += _fill_mapping(stack[-1][-1], items, MAX_MERGED_KEYS - merged_count)
        elif isinstance(event, yaml.ScalarEvent):
            is_constant = not (is_literal or event.style) and event.value.lower() in _CONSTANTS
            anchors[event.anchor] = value = _Constant(event.value) if is_constant else event.value
            stack[-1].append(value)
        elif isinstance(event, yaml.AliasEvent):
            if is_literal:
                raise InputError(f"line {event.start_mark.line + 1}: YAML aliases are not allowed; expand them")
            if event.anchor not in anchors:
                raise yaml.MarkedYAMLError(None, None, "an alias has no anchor", event.start_mark)
            stack[-1].append(anchors[event.anchor])
    return [value for value in stack[0] if value]


class _Constant(str):
    """A scalar such as `true`, which stays a string only as a mapping key."""


def _fill_mapping(target: dict[str, Any], items: list[Any], max_merged: int) -> int:
    """Insert alternating keys and values into `target`. Return the number of keys merged by `<<`."""
    merged_count = 0
    for key, value in zip(items[::2], items[1::2], strict=True):
        if key == "<<":
            for other in map(as_dict, value if isinstance(value, list) else [value]):
                if (merged_count := merged_count + 1 + len(other)) > max_merged:
                    raise InputError(f"Its YAML merges more than {MAX_MERGED_KEYS:,} keys. Use $ref instead.")
                target.update({name: item for name, item in other.items() if name not in target})
        elif isinstance(key, str):
            target[str(key)] = _CONSTANTS[value.lower()] if type(value) is _Constant else value
    return merged_count
