"""Converting a kernel's arguments for machine code and for the interpreter."""

import ctypes
from functools import cache
from typing import Any

import numpy as np

# One entry per argument: "float64" for a scalar, "float64[2]" for a 2-D array, or (tuple type name, *fields).
type Signature = tuple[Any, ...]

_view_buffer = (ctypes.c_char * 0).from_buffer


def flatten_arguments(arguments: tuple[Any, ...], values: list[Any], copies: list[tuple[Any, Any]]) -> Signature:
    """Return the signature of `arguments`, and append their addresses, dimensions and scalars to `values`.

    A non-contiguous or unaligned array is passed as a copy, and (array, copy) is appended to `copies`.
    """
    signature: list[Any] = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            array, flags = argument, argument.flags
            if not (flags.c_contiguous and flags.aligned):
                copies.append((argument, array := argument.copy()))
            # `from_buffer` takes a third of the time of `array.ctypes`, but needs a writable array.
            values.append(ctypes.addressof(_view_buffer(array)) if flags.writeable else array.ctypes.data)
            values += array.shape
            signature.append(_describe_array(array.dtype, array.ndim))
        elif isinstance(argument, tuple):
            name = f"{type(argument).__module__}:{type(argument).__qualname__}"
            signature.append((name, *flatten_arguments(argument, values, copies)))
        else:
            value = argument.item() if isinstance(argument, np.generic) else argument
            values.append(value)
            signature.append("bool" if isinstance(value, bool) else "int64" if isinstance(value, int) else "float64")
    return tuple(signature)


@cache
def _describe_array(dtype: np.dtype[Any], dimension_count: int) -> str:
    if not dtype.isnative:
        raise TypeError(f"Kernel arrays must have native byte order, got {dtype.str}.")
    return f"{dtype.name}[{dimension_count}]"


def to_memoryview(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument.data
    if isinstance(argument, tuple):
        return getattr(argument, "_make", tuple)(map(to_memoryview, argument))
    return argument
