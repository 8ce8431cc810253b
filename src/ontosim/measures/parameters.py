"""Conversion of measure parameters from and to command-line strings. The default value determines the type."""

import math
from collections.abc import Mapping
from typing import Any

from ontosim._core.validation import split_comma_list
from ontosim.errors import OptionError


def format_parameter(value: Any) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{name}:{number:g}" for name, number in value.items())
    if isinstance(value, tuple):
        return ",".join(value)
    return f"{value:g}" if isinstance(value, float) else str(value)


def parse_parameter(name: str, value: Any, default: Any) -> Any:
    if isinstance(default, tuple):
        return tuple(sorted(split_comma_list(value)))
    if isinstance(default, Mapping):
        entries = (
            value.items()
            if isinstance(value, Mapping)
            else (e.rpartition(":")[::2] for e in sorted(split_comma_list(value)))
        )
        weights = {key.strip(): _parse_number(name, number) for key, number in entries}
        if "" in weights:
            raise OptionError(f"{name} must be NAME:NUMBER pairs, such as is_a:0.8,part_of:0.6.")
        return {**default, **weights}
    if isinstance(default, str):
        return "" if default == "" and str(value).lower() in ("false", "none") else str(value)
    number = _parse_number(name, value)
    if isinstance(default, int) and not number.is_integer():
        raise OptionError(f"{name} must be an integer, got {value!r}.")
    return type(default)(number)


def _parse_number(name: str, value: Any) -> float:
    try:
        number = float(value)
    except TypeError, ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise OptionError(f"{name} must be a non-negative number, got {value!r}.")
    return number
