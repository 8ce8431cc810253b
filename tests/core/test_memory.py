import os

import pytest

from ontosim import TooLargeError
from ontosim._core import memory

LIMIT = 2 << 30


@pytest.fixture
def write_system_file(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_PROC_DIRECTORY", tmp_path / "proc")
    monkeypatch.setattr(memory, "_CGROUP_DIRECTORY", tmp_path / "cgroup")

    def write_file(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")

    return write_file


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/", {"memory.max": LIMIT}),
        ("0::/slurm/job/step", {"slurm/job/step/memory.max": "max", "slurm/job/memory.max": LIMIT}),
        ("5:cpu:/\n4:memory:/slurm/job\n0::/", {"memory/slurm/job/memory.limit_in_bytes": LIMIT}),
        ("4:memory:/docker/not-mounted", {"memory/memory.limit_in_bytes": LIMIT}),
    ],
)
def test_cgroup_limits_apply(write_system_file, membership, limits):
    write_system_file("proc/self/cgroup", membership)
    for name, limit in limits.items():
        write_system_file(f"cgroup/{name}", limit)
    memory.check_memory_limit(1e9, "A matrix", "")
    with pytest.raises(TooLargeError, match=r"7\.2 GB, over half of the 2\.1 GB"):
        memory.check_memory_limit(7.2e9, "A matrix", "")


def test_physical_memory_is_found_without_sysconf(write_system_file, monkeypatch):
    monkeypatch.delattr(os, "sysconf")
    write_system_file("proc/meminfo", "MemTotal:  2097152 kB\nMemFree: 5 kB")
    assert memory.get_memory_limit() == LIMIT
