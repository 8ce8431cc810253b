"""The memory that this process may use."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ontosim.errors import TooLargeError

_UNCHECKED_BYTES = 1 << 28
_PROC_DIRECTORY = Path("/proc")
_CGROUP_DIRECTORY = Path("/sys/fs/cgroup")


def check_memory_limit(byte_count: float, description: str, remedy: str) -> None:
    """Raise `TooLargeError` if `byte_count` exceeds half of `get_memory_limit()`, to avoid an OOM kill."""
    if byte_count > _UNCHECKED_BYTES and byte_count > (limit := get_memory_limit()) / 2:
        raise TooLargeError(
            f"{description} needs {byte_count / 1e9:,.1f} GB, over half of the {limit / 1e9:,.1f} GB of memory "
            f"available. {remedy}"
        )


def get_memory_limit() -> float:
    """Return the minimum of physical memory, the limits of every enclosing cgroup, and the address space limit."""
    limits = [math.inf]
    for iter_limits in (_iter_sysconf_limit, _iter_meminfo_limit, _iter_cgroup_limits, _iter_process_limit):
        with suppress(AttributeError, OSError, ValueError):  # Each source exists only on some systems.
            limits.extend(limit for limit in iter_limits() if limit > 0)
    return min(limits)


def _iter_sysconf_limit() -> Iterator[int]:
    yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _iter_meminfo_limit() -> Iterator[int]:
    yield int((_PROC_DIRECTORY / "meminfo").read_text().split()[1]) * 1024


def _iter_process_limit() -> Iterator[int]:
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kibibytes := ctypes.c_ulonglong()))
        yield kibibytes.value * 1024
    else:
        import resource

        yield resource.getrlimit(resource.RLIMIT_AS)[0]


def _iter_cgroup_limits() -> Iterator[int]:
    """A limit on any ancestor applies. In a container, only the root of the hierarchy may exist."""
    for line in (_PROC_DIRECTORY / "self" / "cgroup").read_text().splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, file_name = (controllers, "memory.limit_in_bytes") if controllers else ("", "memory.max")
        group = Path(name.lstrip("/"))
        for ancestor in (group, *group.parents):
            with suppress(OSError, ValueError):  # "max" means no limit.
                yield int((_CGROUP_DIRECTORY / mount / ancestor / file_name).read_text())


def release_free_memory() -> None:
    """Return freed heap pages to the system. glibc would keep those of worker threads until the process exits."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError, OSError):  # musl has no `malloc_trim`.
            ctypes.CDLL(None).malloc_trim(ctypes.c_size_t(0))
