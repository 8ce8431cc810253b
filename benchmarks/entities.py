"""Set measures on proteins and diseases: correlation with biological proxies, and sparse entities among neighbors.

    python benchmarks/entities.py DATA_DIRECTORY

The directory contains go/, hpo/, and the kgsim yeast pairs in judgements/.
"""

import argparse
import csv
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import pearsonr, spearmanr

import ontosim

SET_MEASURES = ("best_match_weighted", "best_match_average", "best_match_pooled", "simgic")
PROXIES = {"kgsim-MF_SC3.csv": "Sim(Pfam)", "kgsim-PPI_SC3.csv": "Interaction"}
NEIGHBOR_INPUTS = (
    ("hpo/hp.obo.gz", "hpo/phenotype.hpoa.gz", "OMIM"),
    ("go/go-2019-01.obo.gz", "go/goa_human-2019-01.gaf.gz", None),
)
QUERY_COUNT, MIN_QUERY_SIZE, MAX_SPARSE_SIZE = 500, 20, 3


def iter_correlations(directory: Path, name: str) -> Iterator[str]:
    """Yield Pearson's and Spearman's correlation with each proxy."""
    go = ontosim.load(directory / "go/go-basic-2019-10.obo.gz")
    proteins = ontosim.load_annotations(directory / "go/goa_yeast-2019-10.gaf.gz", go)
    measure = ontosim.set_measure(name, ontosim.measure("lin", go, proteins))
    for file_name, proxy in PROXIES.items():
        rows = list(csv.DictReader((directory / "judgements" / file_name).read_text().splitlines(), delimiter=";"))
        subjects, objects = ([row[column] for row in rows] for column in ("Uniprot ID1", "Uniprot ID2"))
        scores = measure.entity_pairs(proteins.select(subjects + objects), subjects, objects)
        pairs = np.array([scores, [float(row[proxy]) for row in rows]])[:, ~np.isnan(scores)]
        yield f"{pearsonr(*pairs)[0]:.4f}, {spearmanr(*pairs)[0]:.4f}"


def iter_sparse_fractions(directory: Path, name: str) -> Iterator[str]:
    """Yield the fraction of well-annotated queries that have a sparse entity among their ten nearest neighbors."""
    for ontology_name, file_name, source in NEIGHBOR_INPUTS:
        ontology = ontosim.load(directory / ontology_name)
        entities = ontosim.load_annotations(directory / file_name, ontology, source=source)
        eligible = np.array(entities.entities)[entities.concepts.row_lengths >= MIN_QUERY_SIZE]
        queries = entities.select(np.random.default_rng(1).choice(eligible, QUERY_COUNT, replace=False))
        table = ontosim.set_measure(name, ontosim.measure("lin", ontology, entities)).similar(queries, among=entities)
        affected = {row["subject_id"] for row in table if row["object_annotation_count"] <= MAX_SPARSE_SIZE}
        yield f"{len(affected) / QUERY_COUNT:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    directory = parser.parse_args().data_directory
    warnings.simplefilter("ignore", ontosim.OntosimWarning)
    print("| Set measure | Pfam | Interaction | Sparse, OMIM | Sparse, human GAF |\n|---|---|---|---|---|")
    for name in SET_MEASURES:
        cells = [*iter_correlations(directory, name), *iter_sparse_fractions(directory, name)]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
