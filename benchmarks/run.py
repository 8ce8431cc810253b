"""Time ontosim against its peers, side by side, and print a Markdown table."""

import argparse
import math
import os
import platform
import subprocess
import sys
import venv
from collections.abc import Sequence
from pathlib import Path

from harness import BENCHMARKS, PYTHON, VENV, Result, UnavailableError, Workload, WorkloadError, run_workload
from inputs import unpack_input
from workloads import WORKLOADS

CHECKOUT = BENCHMARKS.parent
COLUMNS = (
    "Workload",
    "Peer",
    "Peer's time",
    "Our time",
    "Ratio",
    "Target",
    "Our second call",
    "Our peak memory",
    "Answers checked",
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="which to run (default: all)")
    parser.add_argument(
        "--data",
        type=Path,
        default=CHECKOUT.parent / "shared" / "data",
        metavar="DIR",
        help="the data directory (default: %(default)s)",
    )
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="timed runs a side (default: 3)")
    parser.add_argument("--list", action="store_true", help="list the workloads and exit")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.workloads if name not in WORKLOADS]:
        parser.error(f"no workload named {', '.join(unknown)}; see --list")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not arguments.list and not arguments.data.is_dir():
        parser.error(f"--data must be a directory, got {arguments.data}")
    return arguments


def install_packages() -> None:
    """Install missing peers and reinstall this checkout, which also compiles its bytecode."""
    if not (VENV / "bin" / "pip").exists():
        venv.create(VENV, with_pip=True, symlinks=True)
    pip = [PYTHON, "-m", "pip", "install", "--requirement", BENCHMARKS / "requirements.txt", CHECKOUT]
    installation = subprocess.run(pip, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if installation.returncode:
        sys.exit(f"{installation.stdout}\nCould not install the peers and this checkout.")


def format_seconds(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:#.3g} s"


def format_result_cells(workload: Workload, result: Result) -> list[str]:
    ratio = result.peer.seconds / result.ours.seconds
    second_call = result.ours.second_call_seconds
    target = f"{workload.target:g}x"
    if math.isfinite(workload.memory_limit_mb):
        target += f", {workload.memory_limit_mb:,.0f} MB"
    is_target_met = ratio >= workload.target and result.ours.peak_mb < workload.memory_limit_mb
    return [
        format_seconds(result.peer.seconds),
        format_seconds(result.ours.seconds),
        f"{ratio:.2f}x",
        target if is_target_met else f"{target} **missed**",
        f"{format_seconds(second_call)} ({result.peer.seconds / second_call:.1f}x)" if second_call else "",
        f"{result.ours.peak_mb:,.0f} MB",
        f"{result.answers_checked:,} equal" if workload.peer_is_oracle else "no oracle",
    ]


def print_row(cells: Sequence[str]) -> None:
    print("|", " | ".join([*cells, *[""] * (len(COLUMNS) - len(cells))]), "|", flush=True)


def main() -> None:
    arguments = parse_arguments()
    workloads = [WORKLOADS[name] for name in arguments.workloads or WORKLOADS]
    if arguments.list:
        for workload in workloads:
            print(f"{workload.name:<24} {workload.title}")
        return

    print("Installing the peers and this checkout", file=sys.stderr)
    install_packages()
    print(
        f"Median wall times of {arguments.repeats} interleaved runs after a warm-up, on {os.cpu_count()} "
        f"{platform.machine()} cores with Python {platform.python_version()}. Each time is of a new process, or of "
        "its first call after loading the inputs, which includes building the measure. The second call is in the same "
        "process, on other inputs of the same size.\n"
    )
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    failures = []
    for workload in workloads:
        try:
            for file in workload.files:
                unpack_input(arguments.data, file)
            if workload.prepare:
                workload.prepare()
            cells = format_result_cells(workload, run_workload(workload, arguments.repeats))
        except UnavailableError as reason:
            cells = [f"skipped: {reason}"]
        except WorkloadError as error:
            cells = ["**FAILED**"]
            failures.append(f"\n{workload.name} FAILED: {error}")
        print_row([workload.title, workload.peer_name, *cells])
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
