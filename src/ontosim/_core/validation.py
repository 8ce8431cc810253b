"""Validation of user-supplied parameters. Each check returns the value or raises `OptionError`."""

import math
import os
from annotationlib import Format
from collections.abc import Callable, Collection, Iterable
from functools import cache, wraps
from inspect import signature
from numbers import Integral, Real

import numpy as np

from ontosim.errors import OptionError

_PATH_TYPE = (str | os.PathLike, "a path")
_SCALAR_TYPES = {
    "bool": (bool, "a boolean"),
    "str": (str, "a string"),
    "PathLike": _PATH_TYPE,
    "os.PathLike[str]": _PATH_TYPE,
    "None": (type(None), "None"),
}


def check_scalar_arguments[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Decorate `function` to check each argument that is annotated as a union of bool, str, `PathLike` and None."""

    @cache
    def list_scalar_parameters() -> list[tuple[int, str, list[str]]]:
        parameters = signature(function, annotation_format=Format.STRING).parameters.values()
        unions = [(i, parameter.name, str(parameter.annotation).split(" | ")) for i, parameter in enumerate(parameters)]
        return [union for union in unions if _SCALAR_TYPES.keys() >= set(union[2])]

    @wraps(function)
    def call_checked(*args: P.args, **kwargs: P.kwargs) -> R:
        values = list(args)
        for index, name, type_names in list_scalar_parameters():
            if name in kwargs:
                kwargs[name] = _check_scalar(name, kwargs[name], type_names)
            elif index < len(values):
                values[index] = _check_scalar(name, values[index], type_names)
        return function(*values, **kwargs)  # type: ignore[arg-type]

    return call_checked


def _check_scalar(name: str, value: object, type_names: list[str]) -> object:
    """None, 0, 1 and NumPy's booleans are converted for a parameter that takes a bool."""
    if "bool" in type_names and (value is None or (isinstance(value, Integral | np.bool) and value in (0, 1))):
        return bool(value)
    types, descriptions = zip(*map(_SCALAR_TYPES.__getitem__, type_names), strict=True)
    if not isinstance(value, types):
        raise OptionError(f"{name} must be {' or '.join(descriptions)}, got {type(value).__name__}.")
    return value


def check_collection(name: str, value: object) -> None:
    if isinstance(value, str) or hasattr(value, "columns") or not isinstance(value, Iterable):
        raise OptionError(f"{name} must be a list or another collection, got {type(value).__name__}.")


def check_positive_int(name: str, value: object, minimum: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise OptionError(f"{name} must be an integer of at least {minimum}, got {value!r}.")
    return int(value)


def check_finite(name: str, value: object) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise OptionError(f"{name} must be a finite number, got {value!r}.")
    return float(value)


def check_fraction(name: str, value: object, *, allow_zero: bool = True) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1 or not (value or allow_zero):
        raise OptionError(f"{name} must be in {'[' if allow_zero else '('}0, 1], got {value!r}.")
    return float(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(choices)}, got {value!r}.")
    return value


def split_comma_list(value: object, separators: str = ",") -> list[str]:
    """Return the unique non-empty items of "a,b", ["a", "b,c"] or 9606, in order. None has no items."""
    values = [] if value is None else value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    text = ",".join(map(str, values)).translate(dict.fromkeys(map(ord, separators), ","))
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))
