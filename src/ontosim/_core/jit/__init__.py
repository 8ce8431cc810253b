"""Kernels: Python loops that run as cached machine code.

A kernel is interpreted until it has done enough work to justify loading or compiling it. It then runs without
the GIL. Numba is imported only to compile; loading cached machine code takes about a millisecond.

A kernel takes arrays, numbers, and tuples or named tuples of these. It returns nothing, a number or a tuple of
numbers. It reads and writes single elements and slices of arrays that its caller allocated, and allocates none
itself. Compiled code has no bounds checks. The interpreter sees the arrays as memoryviews.
"""

import os
import sys
import threading
from collections.abc import Callable
from functools import update_wrapper
from typing import Any

import numpy as np

from ontosim._core.jit.arguments import Signature, flatten_arguments, to_memoryview

_DISABLED = 2**62
# A kernel is compiled once the sum of its `steps` exceeds this. It is loaded from the cache much earlier.
JIT_THRESHOLD = _DISABLED if os.environ.get("NUMBA_DISABLE_JIT", "0") != "0" else 200_000
_LOAD_DIVISOR = 32
# Without a writable cache every process compiles, which takes as long as interpreting this many more steps.
_UNCACHED_FACTOR = 30

pending_helpers: list[Callable[..., Any]] = []
_lock = threading.Lock()


class kernel:
    """Decorator for a kernel. Call the result with `steps`, an estimate of its loop iterations."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
        self.function = function
        self._total_steps = 0
        self._native_functions: dict[Signature, Callable[..., Any] | None] = {}

    def __call__(self, *arguments: Any, steps: float) -> Any:
        self._total_steps += int(steps)
        if self._total_steps > JIT_THRESHOLD // _LOAD_DIVISOR:
            values: list[Any] = []
            copies: list[tuple[Any, Any]] = []
            signature = flatten_arguments(arguments, values, copies)
            if native_function := self._native_functions.get(signature) or self._load_or_compile(signature):
                result = native_function(*values)
                for original, copy in copies:
                    if original.flags.writeable and not np.array_equal(original, copy, equal_nan=True):
                        original[...] = copy
                return result
        return self.function(*map(to_memoryview, arguments))

    def __reduce__(self) -> str:
        return self.function.__qualname__

    def _load_or_compile(self, signature: Signature) -> Callable[..., Any] | None:
        """Return None while the kernel is not cached and has done too little work to compile."""
        from ontosim._core.jit import loader, store

        with _lock:
            if signature not in self._native_functions:
                code = store.read_machine_code(self.function, signature)
                self._native_functions[signature] = code and loader.load_function(code, signature)
            # Once Numba is imported, compiling costs less, so the threshold is lower.
            threshold = JIT_THRESHOLD // 4 if "numba" in sys.modules else JIT_THRESHOLD
            if self._native_functions[signature] is None and self._total_steps > threshold:
                directory = store.find_writable_directory(store.list_directories())
                if directory or self._total_steps > JIT_THRESHOLD * _UNCACHED_FACTOR:
                    code = store.compile_and_store(self.function, signature, directory)
                    self._native_functions[signature] = loader.load_function(code, signature)
            return self._native_functions[signature]


def kernel_helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Register a function that kernels call."""
    pending_helpers.append(function)
    return function


def prefetch(array: Any, index: int) -> None:
    """In compiled code, start loading `array[index]` into the CPU cache. An index out of range is harmless."""


def compile_on_first_call() -> None:
    """For a long-lived process, which would otherwise pause and grow whenever a kernel reaches the threshold."""
    global JIT_THRESHOLD
    JIT_THRESHOLD = JIT_THRESHOLD if JIT_THRESHOLD == _DISABLED else -1


def _reset_lock() -> None:
    """A forked child would otherwise inherit a lock that another thread holds."""
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_lock)
