"""Compiling every kernel ahead of time, for container images and read-only caches."""

import json
import os
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ontosim._core.jit import store
from ontosim._core.jit.arguments import Signature
from ontosim._core.progress import track_progress
from ontosim.errors import OutputError

# One line per kernel and signature. `pytest --record-kernels` updates it.
SIGNATURES_PATH = Path(__file__).with_name("signatures.jsonl")


def read_signatures() -> list[tuple[str, Signature]]:
    """Return ("module:kernel", signature) for every specialization that the package uses."""
    return [_to_tuples(json.loads(line)) for line in SIGNATURES_PATH.read_text(encoding="ascii").splitlines()]


def compile_all_kernels() -> tuple[int, Path]:
    """Store every kernel for this CPU and for any other of its architecture. Return their count and directory."""
    preferred = store.list_directories()
    directory = store.find_writable_directory(preferred[::-1] if os.environ.get("ONTOSIM_CACHE_DIR") else preferred)
    if directory is None:
        raise OutputError(f"Cannot write to {preferred[-1]}. Set ONTOSIM_CACHE_DIR to a writable directory.")
    signatures, cpus = read_signatures(), (store.identify_cpu(), store.PORTABLE)
    for name, signature in track_progress(signatures, len(signatures), "Compiling"):
        function = resolve_name(name).function
        codes = [store.read_machine_code(function, signature, [cpu]) for cpu in cpus]
        if None in codes:
            from ontosim._core.jit.compiler import compile_kernel

            codes = [*compile_kernel(function, signature, include_portable=True)]
        for cpu, code in zip(cpus, filter(None, codes), strict=True):
            store.write_machine_code(function, signature, cpu, code, directory)
    return len(signatures), directory


def _to_tuples(value: Any) -> Any:
    return tuple(map(_to_tuples, value)) if isinstance(value, list) else value
