"""Workload definitions, and the code that runs and compares their two sides.

A side is any command, so a peer may be written in any language. It runs in the input directory and is timed
from
start to exit. It may write two files to the directory BENCHMARK_REPORT_DIR:

- `figures.json`, with any fields of `Measurement`, to report a timed region instead of the whole process;
- `answers.f64`, its results as raw 64-bit floats, if the workload compares them.

`worker.py` writes both for a side that is a Python function.
"""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

BENCHMARKS = Path(__file__).resolve().parent
WORK_DIRECTORY = BENCHMARKS / ".work"
INPUT_DIRECTORY = WORK_DIRECTORY / "inputs"
CACHE_DIRECTORY = WORK_DIRECTORY / "cache"
NUMBA_CACHE_DIRECTORY = WORK_DIRECTORY / "numba"
VENV = WORK_DIRECTORY / "venv"
PYTHON = VENV / "bin" / "python"

REPORT_VARIABLE = "BENCHMARK_REPORT_DIR"
PEER_REPORT_NAME = "peer"
FIGURES_FILE = "figures.json"
ANSWERS_FILE = "answers.f64"

# hpo3 computes in 32-bit floats.
TOLERANCE = 1e-5

Command = Sequence[str | Path]


class WorkloadError(Exception):
    """A side failed, or the two sides disagree."""


class UnavailableError(Exception):
    """A dependency of the workload is unavailable on this machine."""


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    peer_name: str
    ours: Command
    peer: Command
    target: float  # the minimum acceptable ratio of the peer's time to ours
    files: Sequence[str]  # paths in the data directory, decompressed to their base names without ".gz"
    prepare: Callable[[], None] | None = None  # sets up anything else; may raise UnavailableError
    peer_is_oracle: bool = False
    empty_cache: bool = False
    memory_limit_mb: float = math.inf


@dataclass(frozen=True)
class Job:
    """A call to time inside a process. `draw(seed)` generates its arguments, untimed."""

    call: Callable[..., Any]
    draw: Callable[[int], tuple[Any, ...]] = lambda seed: ()
    answers: Callable[[Any], Any] | None = None  # turns the call's result into a flat sequence of numbers
    # One call per seed. The first is the headline, and its answers are compared. Peers make only that call.
    # The second has different inputs, so that it cannot reuse results.
    seeds: Sequence[int] = (1, 0)


TIMED_SEED, SECOND_SEED = Job.seeds


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mb: float
    second_call_seconds: float | None = None
    cpu_seconds: float | None = None


@dataclass(frozen=True)
class Result:
    ours: Measurement
    peer: Measurement
    answers_checked: int


def make_script_command(source: str) -> Command:
    """Return a command that runs `source` in a new Python process, without importing the harness."""
    return [PYTHON, "-c", source]


def make_job_command(make_job: Callable[..., Job], *arguments: str, python: str | Path = PYTHON) -> Command:
    """Return a command that times the `Job` returned by the module-level function `make_job`."""
    return [python, BENCHMARKS / "worker.py", make_job.__module__, make_job.__name__, *arguments]


def to_megabytes(max_rss: int) -> float:
    """Convert `ru_maxrss`, which is in bytes on macOS and in kibibytes elsewhere."""
    return max_rss * (1 if sys.platform == "darwin" else 1024) / 1e6


def reset_directory(directory: Path) -> None:
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)


def run_side(command: Command, report: Path, directory: Path = INPUT_DIRECTORY) -> Measurement:
    reset_directory(report)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
        REPORT_VARIABLE: str(report),
        "ONTOSIM_CACHE_DIR": str(CACHE_DIRECTORY),
        # Separate from the ontology cache, so that clearing that cache does not force recompilation.
        "NUMBA_CACHE_DIR": str(NUMBA_CACHE_DIRECTORY),
    }
    log_path = report / "output.log"
    with log_path.open("wb") as log:
        start = time.perf_counter()
        try:
            process = subprocess.Popen(command, cwd=directory, env=environment, stdout=log, stderr=log)
        except OSError as error:
            raise WorkloadError(f"{report.name} could not start: {error}") from error
        # Unlike Popen.wait, wait4 gives the peak memory of this one child.
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        measurement = Measurement(seconds, to_megabytes(usage.ru_maxrss), cpu_seconds=usage.ru_utime + usage.ru_stime)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        output = log_path.read_text(errors="replace")[-3000:]
        raise WorkloadError(f"{report.name} exited with status {process.returncode}\n{output}")
    measurement_path = report / FIGURES_FILE
    return (
        replace(measurement, **json.loads(measurement_path.read_text())) if measurement_path.exists() else measurement
    )


def read_answers(path: Path) -> Iterator[float]:
    # Read in chunks, because a child's peak RSS starts from that of its parent.
    with path.open("rb") as file:
        while chunk := file.read(1 << 16):
            yield from array("d", chunk)


def check_answers(ours: Path, peer: Path) -> int:
    """Return the number of answers. Raise `WorkloadError` if any differs."""
    our_count, peer_count = (path.stat().st_size // 8 if path.exists() else 0 for path in (ours, peer))
    if our_count != peer_count or not our_count:
        raise WorkloadError(f"we gave {our_count:,} answers and the peer {peer_count:,}")
    for index, (actual, expected) in enumerate(zip(read_answers(ours), read_answers(peer), strict=True)):
        if not math.isclose(actual, expected, rel_tol=0, abs_tol=TOLERANCE):
            raise WorkloadError(f"answers differ at index {index:,}: ours is {actual}, the peer's {expected}")
    return our_count


def summarize_runs(runs: Sequence[Measurement]) -> Measurement:
    second_calls = [run.second_call_seconds for run in runs if run.second_call_seconds is not None]
    return Measurement(
        seconds=statistics.median(run.seconds for run in runs),
        peak_mb=max(run.peak_mb for run in runs),
        second_call_seconds=statistics.median(second_calls) if second_calls else None,
    )


def run_workload(workload: Workload, repeats: int) -> Result:
    our_report, peer_report = (
        WORK_DIRECTORY / "reports" / workload.name / side for side in ("ontosim", PEER_REPORT_NAME)
    )
    reset_directory(CACHE_DIRECTORY)
    our_runs, peer_runs = [], []
    answers_checked = 0
    # Interleave the sides, so that background load affects both.
    for _ in range(1 + repeats):
        if workload.empty_cache:
            reset_directory(CACHE_DIRECTORY)
        our_runs.append(run_side(workload.ours, our_report))
        peer_runs.append(run_side(workload.peer, peer_report))
        if workload.peer_is_oracle:
            answers_checked = check_answers(our_report / ANSWERS_FILE, peer_report / ANSWERS_FILE)
    # The first round is a warm-up: it compiles the kernels and fills the caches.
    return Result(summarize_runs(our_runs[1:]), summarize_runs(peer_runs[1:]), answers_checked)
