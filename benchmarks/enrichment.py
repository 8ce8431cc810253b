"""The coherence of the themes of `enrich`, and the agreement of its p-values with goatools'.

    python benchmarks/enrichment.py DATA_DIRECTORY

DATA_DIRECTORY contains the files of themes.py, and go/hallmark-half.gmt and go/three-programs.txt.
"""

import argparse
import contextlib
import gzip
import sys
import tempfile
import warnings
from itertools import combinations
from pathlib import Path

import numpy as np
from themes import GO, sample_gene_sets

import ontosim

GAF = "go/goa_human-2019-01.gaf.gz"
REGULATION = ("regulates", "positively_regulates", "negatively_regulates")
OPPOSITES = (("positive regulation", "negative regulation"), ("negative regulation", "positive regulation"))


def score_themes(result: ontosim.Enrichment) -> dict[str, list[float]]:
    """Return the observations of each statistic. Pairs are within an aspect, since themes are."""
    go, rows = result.ontology, {row["concept_id"]: row for row in result}
    genes = {term: set(row["entities"].split("|")) for term, row in rows.items()}
    aspects = {term: go[term].aspect for term in rows}
    edges = [(go.names[a], go.names[b]) for a, b in zip(*go.edges(REGULATION), strict=True)]
    pairs = {
        "Regulation with its target": [(a, b) for a, b in edges if a in rows and b in rows],
        "Jaccard 0.8 together": [
            (a, b) for a, b in combinations(rows, 2) if len(genes[a] & genes[b]) >= 0.8 * len(genes[a] | genes[b])
        ],
    }
    return {
        **{
            name: [rows[a]["cluster"] == rows[b]["cluster"] for a, b in entry if aspects[a] == aspects[b]]
            for name, entry in pairs.items()
        },
        "Gene shared with representative": [
            bool(genes[t] & genes[row["representative_id"]]) for t, row in rows.items()
        ],
        "Contradicted by the name": [
            any(a in row["cluster_name"] and b in row["concept_label"] for a, b in OPPOSITES) for row in rows.values()
        ],
        "Largest theme": [float(np.mean(result.assignment == 1))],
    }


def print_coherence(collections: dict[str, list[list[str]]], annotations: ontosim.Annotations) -> None:
    for index, (title, lists) in enumerate(collections.items()):
        results = (ontosim.enrich(genes, annotations) for genes in lists)
        scores = [score_themes(result) for result in results if len(result)]
        if not index:
            print(f"| Lists | Count | {' | '.join(scores[0])} |\n" + "|---" * (len(scores[0]) + 2) + "|")
        means = (np.mean([value for entry in scores for value in entry[name]]) for name in scores[0])
        print(f"| {title} | {len(scores)} | {' | '.join(f'{mean:.3f}' for mean in means)} |")


def compare_with_goatools(data_directory: Path, annotations: ontosim.Annotations, symbols: list[str]) -> None:
    from goatools.go_enrichment import GOEnrichmentStudy
    from goatools.obo_parser import GODag
    from scipy.stats import fisher_exact

    genes = {annotations.entities[annotations.index(symbol)] for symbol in symbols if symbol in annotations}
    with tempfile.TemporaryDirectory() as directory, contextlib.redirect_stdout(sys.stderr):
        (path := Path(directory, "go.obo")).write_bytes(gzip.decompress((data_directory / GO).read_bytes()))
        dag = GODag(str(path), optional_attrs={"relationship"})
        for term in dag.values():  # As in go-basic.obo, no edge may cross aspects.
            parents = term.relationship.get("part_of", set())
            parents -= {parent for parent in parents if parent.namespace != term.namespace}
        terms = {gene: set(concepts) for gene, concepts in annotations.items()}
        study = GOEnrichmentStudy(set(terms), terms, dag, relationships={"part_of"}, methods=["fdr_bh"])
        # goatools' test is two-sided by default.
        study.pval_obj.calc_pvalue = lambda k, n, size, total: fisher_exact(
            [[k, n - k], [size - k, total - n - size + k]], alternative="greater"
        )[1]
        expected = {record.GO: record.p_uncorrected for record in study.run_study(genes)}
    errors = [
        abs(row["p_value"] / expected[row["concept_id"]] - 1)
        for row in ontosim.enrich(genes, annotations, all_rows=True)
    ]
    print(f"\nMaximum relative difference from goatools over {len(errors):,} p-values: {max(errors):.1e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data_directory = parser.parse_args().data
    warnings.simplefilter("ignore", ontosim.OntosimWarning)
    annotations = ontosim.load_annotations(data_directory / GAF, ontosim.load(data_directory / GO))
    lines = (data_directory / "go/hallmark-half.gmt").read_text().splitlines()
    collections = {
        "Hallmark sets": [line.split("\t")[2:] for line in lines],
        "Genes of HPO branches": list(map(sorted, sample_gene_sets(data_directory).values())),
    }
    print_coherence(collections, annotations)
    compare_with_goatools(data_directory, annotations, (data_directory / "go/three-programs.txt").read_text().split())


if __name__ == "__main__":
    main()
