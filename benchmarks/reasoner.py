"""Compare the subsumptions in ontosim's taxonomies with HermiT's, and print a Markdown table."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import BENCHMARKS, VENV, UnavailableError
from run import CHECKOUT, install_packages

import ontosim
from ontosim.ontology.axioms import NOTHING

HERMIT = "lib/*/site-packages/owlready2/hermit/HermiT.jar"
COLUMNS = ("File", "Edges added", "Unsatisfiable", "HermiT's subsumptions", "Found", "Wrong")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    directory = CHECKOUT.parent / "shared" / "data" / "owl"
    parser.add_argument(
        "files", nargs="*", type=Path, default=sorted(directory.glob("*")), help=f"default: all in {directory}"
    )
    parser.add_argument("--timeout", type=float, default=120, help="HermiT's seconds a file (default: 120)")
    arguments = parser.parse_args()
    if not arguments.files:
        parser.error(f"{directory} has no files; name the ontologies to check")
    if not shutil.which("java"):
        parser.error("HermiT needs a Java development kit, version 11 or later")
    return arguments


def run_hermit(file: Path, timeout: float) -> dict[str, set[str]]:
    if file.suffix == ".ofn":  # HermiT's parser is older than comments in this syntax.
        file.write_bytes(re.sub(rb"(?m)^#.*", b"", file.read_bytes()))
    command = ["java", "-cp", next(VENV.glob(HERMIT)), BENCHMARKS / "Subsumptions.java", file, file.parent]
    try:
        process = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=timeout)
    except subprocess.TimeoutExpired:
        raise UnavailableError(f"HermiT takes over {timeout:g} s") from None
    if process.returncode:
        raise UnavailableError("HermiT fails: " + process.stderr.partition("\n")[0].split('"main" ')[-1][:120])
    superclasses = defaultdict(set)
    # Without a declared base, HermiT uses the file's path and ontosim a fixed IRI.
    for line in process.stdout.replace(f"file:{file}#", "file:///ontology#").splitlines():
        child, parent = line.split("\t")
        superclasses[child].add(parent)
    return superclasses


def compare_subsumptions(file: Path, timeout: float) -> tuple[list[str], list[tuple[str, str]]]:
    """Return a table row and the false positives, over the satisfiable classes known to both reasoners."""
    ontology = ontosim.load(file, relations=["is_a"])
    superclasses = run_hermit(file, timeout)
    iris = [ontology.iri(index) for index in range(len(ontology))]
    unsatisfiable = {iri for iri in iris if NOTHING in superclasses.get(iri, ())}
    shared = set(iris).intersection(superclasses) - unsatisfiable
    if not shared:
        raise UnavailableError("the two sides have no class in common")
    expected = {(child, parent) for child in shared for parent in superclasses[child] & shared - {child}}
    actual = {
        (iris[child], iri)
        for parent, iri in enumerate(iris)
        for child in ontology.taxonomy.get_descendants(parent)
        if child != parent and iris[child] in shared and iri in superclasses
    }
    added = ontology.header["findings"]["inferred_edges"]
    recall = f"{len(actual & expected) / len(expected):.1%}" if expected else ""
    false_positives = sorted(actual - expected)
    return [
        f"{added:,}",
        f"{len(unsatisfiable):,}",
        f"{len(expected):,}",
        recall,
        f"{len(false_positives):,}",
    ], false_positives


def print_row(*cells: str) -> None:
    print("|", " | ".join([*cells, *[""] * (len(COLUMNS) - len(cells))]), "|", flush=True)


def main() -> None:
    arguments = parse_arguments()
    if not any(VENV.glob(HERMIT)):
        install_packages()
    print_row(*COLUMNS)
    print_row(*["---"] * len(COLUMNS))
    failures = []
    for file in arguments.files:
        # Copy the file to an empty directory, so that neither reasoner resolves its imports.
        with tempfile.TemporaryDirectory() as directory:
            try:
                cells, false_positives = compare_subsumptions(
                    shutil.copyfile(file, Path(directory, file.name)), arguments.timeout
                )
            except (UnavailableError, ontosim.OntosimError) as error:
                cells, false_positives = [f"skipped: {error}"], []
        print_row(file.name, *cells)
        failures += [f"{file.name}: {child} is not under {parent}" for child, parent in false_positives]
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
