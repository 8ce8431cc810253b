"""An on-disk array cache, keyed by a hash of the inputs and of ontosim's source files."""

import json
import mmap
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from blake3 import blake3

from ontosim._core.arrays import Arrays
from ontosim._core.files import open_atomic
from ontosim._core.threads import get_thread_count
from ontosim.errors import OutputError, collect_warnings, emit_warnings

MAX_BYTES = 8 << 30

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_SUFFIX = ".ontosim"
_WARNINGS_KEY = "cache.warnings"
_CHECKSUM_BYTES, _LENGTH_BYTES, _ALIGNMENT = 32, 8, 64
_MIN_THREADED_BYTES, _MAX_HASH_THREADS = 1 << 23, 4
_MIN_MAPPED_BYTES = 1 << 20  # Each memory map keeps a file descriptor open.


def get_cache_directory() -> Path:
    if configured := os.environ.get("ONTOSIM_CACHE_DIR"):
        return Path(configured).expanduser()
    import platformdirs  # It takes 9 ms, a fifteenth of a short run.

    try:
        return platformdirs.user_cache_path("ontosim")
    except RuntimeError:  # No home directory, as in some containers: return an unwritable path.
        return Path(os.devnull, "ontosim")


def compute_hash(*parts: object) -> str:
    """Hash bytes, arrays, and values whose repr identifies them."""
    hasher = _create_hasher(max((len(part) for part in parts if isinstance(part, bytes)), default=0))
    data: bytes | memoryview
    for part in parts:
        if isinstance(part, np.ndarray):
            type_tag, data = f"{part.dtype.str}{part.shape}", part.tobytes()
        else:
            type_tag, data = ("bytes", part) if isinstance(part, bytes | memoryview) else ("repr", ascii(part).encode())
        hasher.update(f"{type_tag} {len(data)} ".encode())
        hasher.update(data)
    return hasher.hexdigest()


def get_or_compute(key: str, compute: Callable[[], Arrays]) -> Arrays:
    """Return the arrays cached under `key`, or call `compute` and cache them. Cache I/O errors are ignored.

    The warnings of `compute` are emitted on every call.
    """
    path = get_cache_directory() / (compute_hash(_hash_source_code(), key)[:40] + _SUFFIX)
    try:
        arrays = _read_entry(path)
    except OSError, ValueError:
        arrays = {}
    with suppress(OSError):
        os.utime(path)
    if not arrays:
        arrays = store_warnings(compute, _WARNINGS_KEY)
        with suppress(OSError, OutputError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _write_entry(path, arrays)
            _evict_lru_entries(path.parent)
    return replay_warnings(arrays, _WARNINGS_KEY)


def store_warnings(compute: Callable[[], Arrays], key: str = "warnings") -> Arrays:
    """Call `compute`, and add its warnings to the arrays instead of emitting them."""
    with collect_warnings() as diagnostics:
        arrays = compute()
    return arrays | {key: np.frombuffer(json.dumps(diagnostics).encode(), np.uint8)}


def replay_warnings(arrays: Arrays, key: str = "warnings") -> Arrays:
    """Emit the warnings that `store_warnings` added, and return the other arrays."""
    emit_warnings(json.loads(arrays[key].tobytes()))
    return {name: array for name, array in arrays.items() if name != key}


def _create_hasher(byte_count: int) -> blake3:
    return blake3(max_threads=min(get_thread_count(), _MAX_HASH_THREADS) if byte_count > _MIN_THREADED_BYTES else 1)


def _write_entry(path: Path, arrays: Arrays) -> None:
    """Write aligned array data, a JSON layout, its length and a checksum. Unlike .npz, this can be memory-mapped."""
    chunks: list[bytes | memoryview] = []
    layout, offset = {}, 0
    for name, array in arrays.items():
        layout[name] = array.shape, array.dtype.str, offset
        chunks += [np.ascontiguousarray(array).reshape(-1).view(np.uint8).data, bytes(-array.nbytes % _ALIGNMENT)]
        offset += array.nbytes + len(chunks[-1])
    chunks += [text := json.dumps(layout).encode(), len(text).to_bytes(_LENGTH_BYTES)]
    hasher = _create_hasher(offset)
    with open_atomic(path) as stream:
        for chunk in chunks:
            stream.write(chunk)
            hasher.update(chunk)
        stream.write(hasher.digest())


def _read_entry(path: Path) -> Arrays:
    with path.open("rb") as stream:
        is_large = path.stat().st_size >= _MIN_MAPPED_BYTES
        buffer = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY) if is_large else bytearray(stream.read())
    content = memoryview(buffer)[:-_CHECKSUM_BYTES]
    if _create_hasher(len(content)).update(content).digest() != buffer[-_CHECKSUM_BYTES:]:
        raise ValueError(f"Checksum mismatch in cache entry {path}.")
    layout_size = int.from_bytes(content[-_LENGTH_BYTES:])
    layout = json.loads(bytes(content[-_LENGTH_BYTES - layout_size : -_LENGTH_BYTES]))
    return {name: np.ndarray(shape, dtype, content, offset) for name, (shape, dtype, offset) in layout.items()}


@cache
def hash_source_content() -> str:
    """Identify this code by its content, which is equal in every installation of it."""
    paths = sorted(_PACKAGE_DIRECTORY.rglob("*.py"), key=Path.as_posix)
    return compute_hash(*(path.read_bytes().replace(b"\r\n", b"\n") for path in paths))[:16]


@cache
def _hash_source_code() -> str:
    """Hash the size and mtime of every module, as bytecode does. This is quicker than `hash_source_content`."""
    directories, modules = [str(_PACKAGE_DIRECTORY)], []
    for directory in directories:  # The list grows as subdirectories are found.
        for entry in os.scandir(directory):
            if entry.name.endswith(".py"):
                modules.append((entry.path, entry.stat().st_size, entry.stat().st_mtime_ns))
            elif entry.name != "__pycache__" and entry.is_dir():
                directories.append(entry.path)
    return compute_hash(sorted(modules))


def _evict_lru_entries(directory: Path) -> None:
    entries = [(path.stat(), path) for path in directory.glob("*" + _SUFFIX)]
    total_bytes = 0
    for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total_bytes += stat.st_size
        if total_bytes > MAX_BYTES:
            path.unlink()
