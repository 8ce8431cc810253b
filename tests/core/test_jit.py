"""Compiled kernels: equal to the interpreted ones, cached safely, and loaded without Numba."""

import math
import os
import subprocess
import sys
from pkgutil import resolve_name

import numpy as np
import pytest
from kernels import find_kernel_names

from ontosim._core import jit
from ontosim._core.arrays import CsrMatrix
from ontosim._core.jit import compiler, kernel, kernel_helper, loader, store, warm_up
from ontosim._core.progress import log_once
from ontosim.cli.app import run
from ontosim.engine import max_score

FACTOR = 3


@kernel_helper
def scale_value(value):
    return FACTOR * value


def scale_rows(matrix, bounds, use_log, out):
    total = 0.0
    for row in range(bounds[0], bounds[1]):
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        for i in range(len(values)):
            out[row, i] = math.log(values[i]) if use_log else scale_value(values[i])
            total += out[row, i]
    return bounds[1] - bounds[0], total, total > 10


def double(value):
    return 2 * value


def run_in_subprocess(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True, timeout=300)


@pytest.fixture
def kernel_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("ONTOSIM_CACHE_DIR", os.devnull)
    return tmp_path / "ontosim"


@pytest.mark.parametrize("route", ["interpreted", "compiled", "llvm"])
def test_every_route_gives_the_same_results(monkeypatch, route):
    if route == "llvm":
        monkeypatch.setattr(loader, "_load_elf", lambda _: None)
    function, steps = kernel(scale_rows), 0 if route == "interpreted" else 1e9
    matrix = CsrMatrix(np.array([0, 2, 3]), np.array([0, 1, 0]), np.array([1.0, 2.0, 4.0]))
    out = np.zeros((2, 2))
    assert function(matrix, (0, np.int32(2)), False, out, steps=steps) == (2, 21.0, True)
    assert out.tolist() == [[3, 6], [12, 0]]
    assert function(matrix, (0, 1), True, out.T, steps=steps) == (1, math.log(2), False)
    assert out.tolist() == [[0, 6], [math.log(2), 0]]


@pytest.mark.parametrize("corrupt", [lambda data: b"", lambda data: data[:-100], lambda data: data[:-600] + bytes(600)])
def test_a_corrupt_entry_is_rebuilt(kernel_directory, corrupt):
    kernel(double)(2, steps=1e9)
    (entry,) = kernel_directory.iterdir()
    entry.write_bytes(corrupt(entry.read_bytes()))
    assert store.read_machine_code(double, ("int64",)) is None
    assert kernel(double)(21, steps=1e9) == 42
    assert store.read_machine_code(double, ("int64",))


def test_the_key_covers_argument_types_the_cpu_and_the_constants_of_helpers(kernel_directory, monkeypatch):
    assert [kernel(double)(value, steps=1e9) for value in (2, 0.25)] == [4, 0.5]
    monkeypatch.setattr(store, "identify_cpu", lambda: "another CPU")
    assert store.read_machine_code(double, ("int64",)) is None
    original = store._hash_function.__wrapped__(scale_rows)
    monkeypatch.setitem(globals(), "FACTOR", 4)
    assert store._hash_function.__wrapped__(scale_rows) != original


@pytest.mark.parametrize("is_writable", [True, False])
def test_kernels_fall_back_to_the_ontosim_cache(tmp_path, monkeypatch, capsys, is_writable):
    monkeypatch.setenv("NUMBA_CACHE_DIR", os.devnull)
    monkeypatch.setenv("ONTOSIM_CACHE_DIR", str(tmp_path) if is_writable else os.devnull)
    log_once.cache_clear()
    assert kernel(double)(2, steps=1e9) == 4
    assert ("later runs reuse" if is_writable else "every run repeats") in capsys.readouterr().err
    assert any(tmp_path.glob("compiled/*.kernel")) == is_writable


def test_a_medium_job_is_interpreted_if_its_code_cannot_be_stored(kernel_directory, monkeypatch):
    kernel_directory.write_text("not a directory")
    monkeypatch.delattr(compiler, "compile_kernel")
    assert kernel(double)(2, steps=2 * jit.JIT_THRESHOLD) == 4


def test_cached_kernels_run_without_numba_and_equal_the_interpreter_after_a_fork():
    code = """
import multiprocessing, sys, ontosim
from ontosim._core import jit
jit.JIT_THRESHOLD = min(jit.JIT_THRESHOLD, THRESHOLD)
def score(name):
    return ontosim.measure(name, ontosim.load("example:health")).similar(k=3)["score"].tolist()
expected = score("lin")
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(score, ["lin"]) == expected
    print(expected, pool.apply(score, ["wang"]))
print("numba" in sys.modules)
"""
    run_in_subprocess(code.replace("THRESHOLD)", "-1)"))
    compiled = run_in_subprocess(code.replace("THRESHOLD)", "-1)"))
    assert compiled == run_in_subprocess(code.replace("THRESHOLD)", "2**62)"), NUMBA_DISABLE_JIT="1")
    assert compiled.endswith("False\n")


def test_warm_up_serves_another_cpu_from_a_read_only_cache(tmp_path, monkeypatch):
    entry = next(entry for entry in warm_up.read_signatures() if entry[0] == "ontosim.engine.max_score:_scan_block")
    monkeypatch.setattr(warm_up, "read_signatures", lambda: [entry])
    monkeypatch.setenv("NUMBA_CACHE_DIR", os.devnull)
    monkeypatch.setenv("ONTOSIM_CACHE_DIR", str(tmp_path))
    assert run(["warm-up"]) == 0
    monkeypatch.setattr(store, "identify_cpu", lambda: "another CPU")
    monkeypatch.setattr(store, "find_writable_directory", lambda _: None)
    monkeypatch.delattr(compiler, "compile_kernel")
    heap = max_score.TopKHeap.create_empty(1, 1)
    kernel(max_score._scan_block.function)(np.array([0.1, 0.7, 0.3]), 3, heap, steps=1e9)
    assert heap.columns.tolist() == [1]


def test_warm_up_lists_every_kernel():
    signatures = warm_up.read_signatures()
    remedy = "Run pytest --record-kernels."
    assert {name for name, _ in signatures} == find_kernel_names(), remedy
    for name, signature in signatures:
        assert len(signature) == resolve_name(name).function.__code__.co_argcount, f"{name}: {remedy}"


@pytest.mark.parametrize("mode", [0o664, 0o646])
def test_code_that_other_users_can_modify_is_not_loaded(kernel_directory, mode):
    kernel(double)(2, steps=1e9)
    (entry,) = kernel_directory.iterdir()
    entry.chmod(mode)
    assert store.read_machine_code(double, ("int64",)) is None
    assert kernel(double)(21, steps=1e9) == 42
    assert store.read_machine_code(double, ("int64",))


def test_code_of_another_user_is_not_loaded(kernel_directory, monkeypatch):
    kernel(double)(2, steps=1e9)
    monkeypatch.setattr(os, "fstat", lambda _: os.stat_result((0o644, 0, 0, 0, os.geteuid() + 54321, *[0] * 5)))
    assert store.read_machine_code(double, ("int64",)) is None
