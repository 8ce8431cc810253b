"""The files that both sides read, and readers for them that do not depend on the library under test."""

import gzip
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import INPUT_DIRECTORY, WORK_DIRECTORY, UnavailableError

HPO = "hpo/hp.obo.gz"
GO = "go/go-2019-01.obo.gz"
WORDNET = "wordnet/wordnet-nouns.obo.gz"
OMIM_ANNOTATIONS = "hpo/omim-annotations.tsv.gz"
HPO_RELEASE = (HPO, "hpo/phenotype.hpoa.gz", "hpo/genes_to_phenotype.txt.gz")  # hpo3 loads all three

WORDNET_DATABASE = INPUT_DIRECTORY / "wordnet"
WORDNET_LEXICOGRAPHER_FILES = 45

R_ENVIRONMENT = WORK_DIRECTORY / "r"
RSCRIPT = R_ENVIRONMENT / "bin" / "Rscript"


def get_input_name(file: str) -> str:
    """Return the name of a decompressed data file, relative to the input directory."""
    return Path(file).name.removesuffix(".gz")


def unpack_input(data: Path, file: str) -> None:
    source = data / file
    if source.is_dir():
        # copytree would preserve read-only directory modes
        for path in filter(Path.is_file, source.rglob("*")):
            copy = INPUT_DIRECTORY / path.relative_to(source.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        return
    if not source.is_file():
        raise UnavailableError(f"the data directory has no {file}")
    INPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    opener = gzip.open if source.suffix == ".gz" else open
    with opener(source, "rb") as compressed, (INPUT_DIRECTORY / get_input_name(file)).open("wb") as decompressed:
        shutil.copyfileobj(compressed, decompressed)


def iter_live_terms(file: str) -> Iterator[dict[str, str]]:
    return parse_obo_terms(INPUT_DIRECTORY / get_input_name(file))


def parse_obo_terms(path: Path) -> Iterator[dict[str, str]]:
    """Yield the tags of each live term of an OBO file. A repeated tag keeps its last value."""
    for stanza in path.read_text(encoding="utf-8").split("\n[")[1:]:
        kind, *lines = stanza.splitlines()
        tags = dict(line.split(": ", 1) for line in lines if ": " in line)
        if kind == "Term]" and tags.get("is_obsolete") != "true":
            yield tags


def read_annotation_sets(file: str) -> dict[str, list[str]]:
    """The concept ids of each entity of a two-column annotation file."""
    _header, *rows = (INPUT_DIRECTORY / get_input_name(file)).read_text(encoding="utf-8").splitlines()
    sets: dict[str, list[str]] = {}
    for entity, concept in (row.split("\t") for row in rows):
        sets.setdefault(entity, []).append(concept)
    return sets


def read_annotated_terms(file: str) -> list[str]:
    """The distinct concept ids of a two-column annotation file."""
    return sorted({concept for concepts in read_annotation_sets(file).values() for concept in concepts})


def read_process_gene_symbols(file: str) -> list[str]:
    """Return the GAF symbols that map to one protein and have a known biological process."""
    proteins: dict[str, set[str]] = {}
    with_process = set()
    with (INPUT_DIRECTORY / get_input_name(file)).open(encoding="utf-8") as lines:
        for line in lines:
            if not line.startswith("!"):
                _, protein, symbol, qualifier, _, _, evidence, _, aspect, _ = line.split("\t", 9)
                proteins.setdefault(symbol, set()).add(protein)
                if aspect == "P" and evidence != "ND" and "NOT" not in qualifier:
                    with_process.add(symbol)
    return sorted(symbol for symbol in with_process if len(proteins[symbol]) == 1)


def install_ontology_similarity() -> None:
    """Install R and the package from conda-forge, in the work directory."""
    if (R_ENVIRONMENT / "lib/R/library/ontologySimilarity").exists():
        return
    create = ["micromamba", "create", "--yes", "--prefix", R_ENVIRONMENT, "--channel", "conda-forge"]
    try:
        subprocess.run([*create, "r-ontologysimilarity=2.9"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise UnavailableError("micromamba is missing, or could not install r-ontologysimilarity") from error


def fetch_wordnet_database() -> None:
    """Unpack Debian's WordNet 3.0, without installing it.

    The OBO file was converted from this build. Its ids are byte offsets, which differ between builds.
    """
    if WORDNET_DATABASE.exists():
        return
    with tempfile.TemporaryDirectory(dir=INPUT_DIRECTORY) as directory:
        try:
            run_options = {"cwd": directory, "check": True, "capture_output": True}
            subprocess.run(["apt-get", "download", "wordnet-base"], **run_options)
            subprocess.run(["dpkg", "--extract", *Path(directory).glob("*.deb"), "."], **run_options)
        except (OSError, subprocess.CalledProcessError) as error:
            raise UnavailableError("NLTK needs WordNet, and `apt-get download wordnet-base` failed") from error
        database = Path(directory, "usr/share/wordnet")
        # NLTK requires this file, which Debian omits. Its names do not affect similarity.
        names = (f"{number:02}\tfile{number}\t0\n" for number in range(WORDNET_LEXICOGRAPHER_FILES))
        (database / "lexnames").write_text("".join(names))
        database.rename(WORDNET_DATABASE)
