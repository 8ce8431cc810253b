"""The on-disk cache of compiled kernels."""

import json
import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ontosim._core.cache import compute_hash, get_cache_directory
from ontosim._core.files import open_atomic
from ontosim._core.jit.arguments import Signature
from ontosim._core.jit.loader import MachineCode
from ontosim._core.progress import log_once
from ontosim.errors import OutputError

# Replaces the CPU's identity in the key of code that runs on any CPU of this architecture.
PORTABLE = "portable"

_PACKAGE_CACHE = Path(__file__).parent / "__pycache__"
_SHARED_WRITE_BITS = stat.S_IWGRP | stat.S_IWOTH


def list_directories() -> list[Path]:
    """Return the directories of compiled kernels, in order of preference, as Numba orders its own."""
    configured = [Path(name, "ontosim")] if (name := os.environ.get("NUMBA_CACHE_DIR")) else []
    return [*(configured or [_PACKAGE_CACHE]), get_cache_directory() / "compiled"]


def find_writable_directory(directories: list[Path]) -> Path | None:
    for directory in directories:
        with suppress(OSError):
            directory.mkdir(parents=True, exist_ok=True)
            if os.access(directory, os.W_OK):
                return directory
    return None


def read_machine_code(
    function: Callable[..., Any], signature: Signature, cpus: Sequence[str] = ()
) -> MachineCode | None:
    """Return the cached code for the first of `cpus`, by default this one and then any, if intact and trusted."""
    for target in cpus or [identify_cpu(), PORTABLE]:
        name = _build_file_name(function, signature, target)
        for directory in list_directories():
            with suppress(OSError), (directory / name).open("rb") as stream:
                checksum, _, payload = stream.read().partition(b"\n")
                is_trusted = directory == _PACKAGE_CACHE or _is_trusted_file(os.fstat(stream.fileno()))
                if is_trusted and checksum == compute_hash(name, payload).encode():
                    header, _, object_file = payload.partition(b"\n")
                    return MachineCode(object_file, *json.loads(header))
    return None


def write_machine_code(
    function: Callable[..., Any], signature: Signature, cpu: str, code: MachineCode, directory: Path
) -> None:
    name = _build_file_name(function, signature, cpu)
    payload = json.dumps(code[1:]).encode() + b"\n" + code.object_file
    with open_atomic(directory / name) as stream:
        stream.write(compute_hash(name, payload).encode() + b"\n" + payload)
        with suppress(OSError):  # Some file systems have no permissions.
            os.fchmod(stream.fileno(), stat.S_IMODE(os.fstat(stream.fileno()).st_mode) & ~_SHARED_WRITE_BITS)


def compile_and_store(function: Callable[..., Any], signature: Signature, directory: Path | None) -> MachineCode:
    outcome = (
        "later runs reuse the result"
        if directory
        else "every run repeats it until ONTOSIM_CACHE_DIR is a writable directory"
    )
    log_once(f"Compiling for this machine. It takes a few seconds, and {outcome}.")
    from ontosim._core.jit.compiler import compile_kernel

    (code,) = compile_kernel(function, signature)
    if directory:
        with suppress(OutputError):
            write_machine_code(function, signature, identify_cpu(), code, directory)
    return code


@cache
def identify_cpu() -> str:
    """Return the CPU's instruction set extensions. Reading /proc avoids importing llvmlite."""
    with suppress(OSError, StopIteration), Path("/proc/cpuinfo").open(encoding="ascii", errors="ignore") as lines:
        return next(line for line in lines if line.startswith(("flags", "Features")))
    import llvmlite.binding as llvm

    return f"{llvm.get_host_cpu_name()} {llvm.get_host_cpu_features().flatten()}"


def _is_trusted_file(status: os.stat_result) -> bool:
    """Return whether only this user, root or the package's owner can write a file. The checksum does not show that."""
    if sys.platform == "win32":
        return True
    trusted_user_ids = 0, os.geteuid(), Path(__file__).stat().st_uid
    return status.st_uid in trusted_user_ids and not status.st_mode & _SHARED_WRITE_BITS


def _build_file_name(function: Callable[..., Any], signature: Signature, cpu: str) -> str:
    key = compute_hash(_hash_toolchain(), _hash_function(function), signature, list(_iter_field_names(signature)), cpu)
    return f"{function.__name__.strip('_')}-{key[:32]}.kernel"


def _iter_field_names(signature: Signature) -> Iterator[tuple[str, ...]]:
    for description in signature:
        if isinstance(description, tuple):
            module, _, name = description[0].partition(":")
            yield getattr(getattr(sys.modules[module], name), "_fields", ())
            yield from _iter_field_names(description[1:])


@cache
def _hash_toolchain() -> str:
    """Hash the platform, our compiler, and the versions of Numba and llvmlite, without importing them."""
    specs = filter(None, map(find_spec, ("numba", "llvmlite")))
    paths = [
        Path(__file__).with_name("compiler.py"),
        *(Path(str(spec.origin)).with_name("_version.py") for spec in specs),
    ]
    sources = [path.read_bytes() for path in paths if path.is_file()]
    return compute_hash(EXTENSION_SUFFIXES[0], np.__version__, *sources)


@cache
def _hash_function(function: Callable[..., Any]) -> str:
    """Hash a kernel's bytecode, with the helpers and the global constants that it references."""
    functions, parts = [function], list[object]()
    for current in functions:  # The list grows as helpers are found.
        codes = [current.__code__]
        parts.append(current.__defaults__)
        for code in codes:
            codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
            constants = [constant for constant in code.co_consts if not isinstance(constant, CodeType)]
            parts += (code.co_code, code.co_names, constants)
            for value in (current.__globals__.get(name) for name in code.co_names):
                if isinstance(value, FunctionType):
                    functions += [] if value in functions else [value]
                else:
                    parts.append(value.__name__ if isinstance(value, ModuleType) else value)
    return compute_hash(*parts)
