"""The silhouette of themes under Wang's measure, against average linkage, on enrichment results.

    python benchmarks/themes.py DATA_DIRECTORY [--lists DIRECTORY]

DATA_DIRECTORY contains go/go-2019-01.obo.gz, go/goa_human-2019-01.gaf.gz, hpo/hp.obo.gz and
hpo/genes_to_phenotype.txt.gz. goatools tests the genes of HPO branches for enrichment in GO.
--lists caches its results in DIRECTORY.
"""

import argparse
import contextlib
import gzip
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import silhouette_score

import ontosim
from ontosim.formats.inputs.enrichment import read_enrichment

GO = "go/go-2019-01.obo.gz"
MIN_TERMS, MAX_TERMS = 50, 1000
BRANCH_COUNT = 40
TUNING_BRANCH_COUNT = 10  # The first branches were used for tuning.


def read_rows(path: Path) -> list[list[str]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [line.rstrip("\n").split("\t") for line in lines if not line.startswith("!")]


def sample_gene_sets(data_directory: Path) -> dict[str, set[str]]:
    """Return the genes of a seeded sample of the HPO branches that have 40 to 800 genes."""
    hp = ontosim.load(data_directory / "hpo/hp.obo.gz")
    direct: dict[str, set[str]] = {}
    for _, symbol, term, *_ in read_rows(data_directory / "hpo/genes_to_phenotype.txt.gz")[1:]:
        direct.setdefault(term, set()).add(symbol)
    genes: dict[str, set[str]] = {}
    for term, symbols in direct.items():
        for ancestor in hp[term].ancestors:
            genes.setdefault(ancestor.id, set()).update(symbols)
    eligible = sorted(term for term, symbols in genes.items() if 40 <= len(symbols) <= 800)
    return {term: genes[term] for term in np.random.default_rng(0).permutation(eligible)[:BRANCH_COUNT].tolist()}


def write_lists(data_directory: Path, directory: Path) -> None:
    """Write each gene set's enriched terms of all three aspects, at a false discovery rate of 0.05."""
    from goatools.go_enrichment import GOEnrichmentStudy
    from goatools.obo_parser import GODag

    (directory / "go.obo").write_bytes(gzip.decompress((data_directory / GO).read_bytes()))
    dag = GODag(str(directory / "go.obo"))
    terms: dict[str, set[str]] = {}
    for _, _, symbol, qualifier, term, _, evidence, *_ in read_rows(data_directory / "go/goa_human-2019-01.gaf.gz"):
        if "NOT" not in qualifier and evidence != "ND" and term in dag:
            terms.setdefault(symbol, set()).add(term)
    study = GOEnrichmentStudy(set(terms), terms, dag, methods=["fdr_bh"])
    for index, (branch, genes) in enumerate(sample_gene_sets(data_directory).items()):
        records = study.run_study(genes & terms.keys(), keep_if=lambda r: r.enrichment == "e" and r.p_fdr_bh < 0.05)
        if len(records) >= MIN_TERMS:
            best = sorted(records, key=lambda record: (record.p_uncorrected, record.GO))[:MAX_TERMS]
            study.wr_tsv(str(directory / f"{index:02}-{branch.replace(':', '')}.tsv"), best)


def compare_with_linkage(wang: ontosim.Measure, terms: list[str], k: int | None) -> tuple[int, float, float, float]:
    """Return the theme count, the silhouettes of the themes and of average linkage, and the CPU seconds."""
    start = time.process_time()
    themes = ontosim.cluster(wang.ontology, terms, k, measure=wang)
    seconds = time.process_time() - start
    k = len(themes.representatives)
    distances = 1 - wang.matrix(terms).values
    np.fill_diagonal(distances, 0)
    linkage_labels = cut_tree(linkage(squareform(distances, checks=False), "average"), k).ravel()
    theme_score, linkage_score = (
        silhouette_score(distances, labels, metric="precomputed") for labels in (themes.assignment, linkage_labels)
    )
    return k, theme_score, linkage_score, seconds


def print_report(data_directory: Path, directory: Path) -> None:
    go = ontosim.load(data_directory / GO)
    wang = ontosim.measure("wang", go)
    files = [path for path in sorted(directory.glob("*.tsv")) if int(path.name[:2]) >= TUNING_BRANCH_COUNT]
    mixed = [sorted(go.names[i] for i in read_enrichment(path, go).concepts if i >= 0) for path in files]
    processes = [[term for term in terms if go[term].aspect == "biological_process"] for terms in mixed]
    print("| Terms | -k | Lists | Sizes | Themes | Silhouette | Linkage | Above / level / below | Most CPU s |")
    print("|---" * 9 + "|")
    for name, lists in (("All aspects", mixed), ("Processes", processes)):
        lists = [terms for terms in lists if len(terms) >= MIN_TERMS]
        sizes = list(map(len, lists))
        for k in (None, 10, 30):
            counts, theme_score, linkage_score, seconds = np.array(
                [compare_with_linkage(wang, terms, k) for terms in lists]
            ).T
            signs = np.sign(np.round(theme_score - linkage_score, 9))
            print(
                f"| {name} | {k or 'none'} | {len(lists)} | {min(sizes)} to {max(sizes)} "
                f"| {counts.min():.0f} to {counts.max():.0f} | {theme_score.mean():.3f} | {linkage_score.mean():.3f} "
                f"| {' / '.join(str(np.sum(signs == sign)) for sign in (1, 0, -1))} | {seconds.max():.2f} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--lists", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = arguments.lists or Path(temporary_directory)
        directory.mkdir(parents=True, exist_ok=True)
        if not any(directory.glob("*.tsv")):
            with contextlib.redirect_stdout(sys.stderr):
                write_lists(arguments.data, directory)
        print_report(arguments.data, directory)


if __name__ == "__main__":
    main()
