"""Time every feature of the installed ontosim on ontologies of growing size, and print Markdown tables."""

import argparse
import json
import os
import platform
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from harness import (
    BENCHMARKS,
    CACHE_DIRECTORY,
    NUMBA_CACHE_DIRECTORY,
    WORK_DIRECTORY,
    Command,
    Measurement,
    WorkloadError,
    make_job_command,
    reset_directory,
    run_side,
)
from scale_features import FACTS_FILE, FEATURES, LARGE, TIMED_WHEN_LARGER, Feature, make_python_job

SIZES = ("2000", "20000", "200000", "1000000")
GROWTH_FROM, GROWTH_TO = SIZES[1:3]
MAX_GROWTH = 1.5
MAX_MEMORY_MB = 8_000
INTERFACES = ("command", "Python")
REPORT = WORK_DIRECTORY / "reports" / "scale"
GENERATORS = [BENCHMARKS / name for name in ("synthetic.py", "scale_inputs.py")]


class Dataset(NamedTuple):
    source: str
    title: str
    directory: Path
    facts: dict[str, object]
    size: int


# By feature, interface and source. None stands for a run that failed.
Results = dict[tuple[str, str, str], Measurement | None]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=f"among {', '.join(FEATURES)}")
    parser.add_argument(
        "--sizes",
        nargs="+",
        default=SIZES,
        metavar="N|FILE",
        help=f"numbers of synthetic concepts, or OBO files (default: {' '.join(SIZES)})",
    )
    parser.add_argument("--only", choices=INTERFACES, help="time one interface (default: both)")
    parser.add_argument("--output", type=Path, metavar="FILE", help="also write the tables to this file")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.features if name not in FEATURES]:
        parser.error(f"no feature named {', '.join(unknown)}; see --help")
    for source in arguments.sizes:
        if not (int(source) >= 100 if source.isdigit() else Path(source).is_file()):
            parser.error(f"{source} is neither a number of 100 or more nor a file")
    if arguments.output and not arguments.output.parent.is_dir():
        parser.error(f"{arguments.output.parent} is not a directory")
    return arguments


def prepare_dataset(source: str) -> Dataset:
    directory = WORK_DIRECTORY / "scale" / Path(source).name
    facts_file = directory / FACTS_FILE
    newest_generator = max(path.stat().st_mtime for path in GENERATORS)
    if not (source.isdigit() and facts_file.exists() and facts_file.stat().st_mtime > newest_generator):
        print(f"Writing the inputs for {source}", file=sys.stderr)
        # In another process, because a child's peak memory starts from that of its parent.
        subprocess.run([sys.executable, GENERATORS[-1], directory, source], check=True)
    facts = json.loads(facts_file.read_text())
    title = f"{facts['size']:,}"
    return Dataset(
        source, title if source.isdigit() else f"{directory.name} ({title})", directory, facts, facts["size"]
    )


def build_command(feature: Feature, interface: str, data: Dataset) -> Command:
    if interface == "Python":
        return make_job_command(make_python_job, feature.name, python=sys.executable)
    words = (word.format(out=REPORT, **data.facts) for word in shlex.split(feature.command or ""))
    return [sys.executable, "-m", "ontosim", *words]


def run_feature(feature: Feature, interface: str, data: Dataset, retained: set[Path]) -> Measurement | None:
    """Start with only the `retained` entries in the cache. A run that had to compile is repeated."""
    for _ in range(2):
        for entry in set(CACHE_DIRECTORY.iterdir()) - retained:
            entry.unlink()
        compiled = list_compiled_kernels()
        try:
            measurement = run_side(build_command(feature, interface, data), REPORT, data.directory)
        except WorkloadError as error:
            print(f"{feature.name} FAILED: {error}", file=sys.stderr)
            return None
        if list_compiled_kernels() == compiled:
            break
    return measurement


def list_compiled_kernels() -> dict[Path, float]:
    return {path: path.stat().st_mtime for path in NUMBA_CACHE_DIRECTORY.rglob("*.kernel")}


def run_features(features: Sequence[Feature], interfaces: Sequence[str], data: Dataset) -> Results:
    """Each run finds the ontology in the cache, and nothing that an earlier run prepared from it."""
    results: Results = {}
    loaded: set[Path] = set()
    reset_directory(CACHE_DIRECTORY)
    for feature, interface in product(features, interfaces):
        if interface == "command" and feature.command is None:
            continue
        if not (loaded or feature.empty_cache):
            run_feature(FEATURES["load"], "command", data, set())
            loaded = set(CACHE_DIRECTORY.iterdir())
        measurement = run_feature(feature, interface, data, set() if feature.empty_cache else loaded)
        if feature.empty_cache:
            loaded = set(CACHE_DIRECTORY.iterdir())
        print(f"{data.title:>10} {feature.name:<24} {interface:<8} {format_measurement(measurement)}", file=sys.stderr)
        results[feature.name, interface, data.source] = measurement
    return results


def format_measurement(measurement: Measurement | None) -> str:
    if measurement is None:
        return "**FAILED**"
    text = f"{measurement.seconds:.2f} / {measurement.cpu_seconds:.2f} / {measurement.peak_mb:,.0f}"
    return text if measurement.peak_mb < MAX_MEMORY_MB else f"{text} **missed**"


def format_growth(feature: Feature, small: Measurement | None, large: Measurement | None) -> list[str]:
    if small is None or large is None:
        return ["", "", ""]
    job_growth = feature.size(int(GROWTH_TO)) / feature.size(int(GROWTH_FROM))
    return [
        f"{job_growth:.0f}x",
        *(
            f"{growth:.1f}x" + (" **missed**" if growth > MAX_GROWTH * job_growth else "")
            for growth in (large.seconds / small.seconds, large.peak_mb / small.peak_mb)
        ),
    ]


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def format_report(results: Results, datasets: dict[str, Dataset]) -> str:
    has_growth = GROWTH_FROM in datasets and GROWTH_TO in datasets
    header = ["Job", *(data.title for data in datasets.values())]
    text = (
        f"Wall seconds / CPU seconds / peak MB of one run on n concepts, on {os.cpu_count()} "
        f"{platform.machine()} cores with Python {platform.python_version()}. The ontology is in the cache, "
        "except for `load`; preparing the measure and writing the output are timed. A command is "
        "timed from start to exit, and Python calls from after the ontology is loaded.\n"
    )
    if has_growth:
        header += ["Job grows", "Time grows", "Memory grows"]
        text += (
            f"Growth is from {int(GROWTH_FROM):,} to {int(GROWTH_TO):,} concepts, and is marked where it "
            f"passes {MAX_GROWTH} times that of the job.\n"
        )
    for interface in INTERFACES:
        rows = []
        for name, feature in FEATURES.items():
            runs = {key[2]: measurement for key, measurement in results.items() if key[:2] == (name, interface)}
            read_cells = [format_measurement(runs[source]) if source in runs else "" for source in datasets]
            if has_growth:
                read_cells += format_growth(feature, runs.get(GROWTH_FROM), runs.get(GROWTH_TO))
            if runs:
                rows.append([name, feature.job, *read_cells])
        if rows:
            text += f"\n{format_table([f'Feature ({interface})', *header], rows)}"
    return text


def main() -> None:
    arguments = parse_arguments()
    interfaces = [arguments.only] if arguments.only else INTERFACES
    features = [FEATURES[name] for name in arguments.features or FEATURES]
    results: Results = {}
    datasets = {source: prepare_dataset(source) for source in arguments.sizes}
    for data in datasets.values():
        includes_all = arguments.features or data.size <= LARGE
        selected = [feature for feature in features if includes_all or feature.name in TIMED_WHEN_LARGER]
        results |= run_features(selected, interfaces, data)
    text = format_report(results, datasets)
    print(text, end="")
    if arguments.output:
        arguments.output.write_text(text, encoding="utf-8")
    if None in results.values():
        sys.exit("Some features failed; see above.")


if __name__ == "__main__":
    main()
