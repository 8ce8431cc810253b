"""Top-1 and top-10 accuracy and MRR of the published diagnosis or gene of a case, and the calibration of p-values.

    python benchmarks/diagnoses.py DATA_DIRECTORY [PART...]

The directory contains hp.obo.gz, phenotype.hpoa.gz, genes_to_phenotype.txt.gz, cases.tsv, cases-diagnoses.tsv,
cases-excluded.tsv and cases-details.tsv. The parts are diseases, grid, details, genes and p-values.
"""

import argparse
import csv
import warnings
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import ontosim
from ontosim._core.arrays import Array
from ontosim._core.top_k import quantize_scores
from ontosim.engine.results import score_matrix
from ontosim.ranking.likelihood import RankingParameters
from ontosim.ranking.methods import LikelihoodMethod
from ontosim.ranking.queries import Queries

GRID = {
    "usual_frequency": (0.2, 0.35, 0.5),
    "inherited": (0.12, 0.25),
    "size_power": (0.5, 0.75),
    "association": (1, 2, 4),
}
# Each penalty is linear in the score, so one run gives every multiple: of the default for exclusions, else of 1.
PENALTY_FACTORS = (0, 0.5, 1, 2, 4)
FOLD_COUNT = 10
SET_MEASURES = (("best_match_average", "resnik"), ("best_match_average", "lin"), ("best_match_query", "resnik"))
RANDOM_QUERIES_PER_SIZE = 250


class Cases:
    """The cases, and the annotations that they are ranked against. `answer` is the column of the right entity."""

    def __init__(self, directory: Path, file_name: str, answer: str, **filters: str) -> None:
        self.ontology = ontosim.load(directory / "hp.obo.gz")
        self.annotations = ontosim.load_annotations(directory / file_name, self.ontology, **filters)
        self.patients = ontosim.load_annotations(directory / "cases.tsv", self.ontology)
        self.excluded = ontosim.load_annotations(directory / "cases-excluded.tsv", self.ontology)
        self.columns = read_columns(directory / "cases-diagnoses.tsv") | read_columns(directory / "cases-details.tsv")
        self.truth = np.array([self.annotations.index(self.columns[answer][case]) for case in self.patients])
        _, self.groups, self.sizes = np.unique(self.truth, return_inverse=True, return_counts=True)

    def score(self, excluded: Any = None, details: Mapping[str, Any] = {}, **parameters: float) -> Array:
        """Return the score of every case against every entity, which is -inf for one that is not ranked."""
        queries = Queries.from_input(self.ontology, self.patients, excluded, details)
        is_listed = np.ones(len(self.annotations), dtype=bool)
        method = LikelihoodMethod(queries, self.annotations, is_listed, parameters=RankingParameters(**parameters))
        ranked = [self.annotations.numbers[name] for name in method.entity_axis.ids]
        scores = np.full((len(self.truth), len(self.annotations)), -np.inf)
        scores[:, ranked] = score_matrix(method.scorer, np.arange(len(self.truth)), np.arange(len(ranked)))
        return scores

    def compute_metrics(self, scores: Array) -> Array:
        """Return the top-1 accuracy, top-10 accuracy and MRR of each diagnosis or gene. Ties get their middle rank."""
        scores = quantize_scores(scores)
        true_scores = scores[np.arange(len(scores)), self.truth][:, None]
        ranks = ((scores > true_scores).sum(axis=1) + 1 + (scores >= true_scores).sum(axis=1)) / 2
        return np.array(
            [np.bincount(self.groups, hits) / self.sizes for hits in (ranks <= 1, ranks <= 10, 1 / ranks)]
        ).T


def read_columns(path: Path) -> dict[str, dict[str, str]]:
    with path.open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    return {name: {row["case_id"]: row[name] for row in rows} for name in rows[0]}


def load_disease_cases(directory: Path) -> Cases:
    return Cases(directory, "phenotype.hpoa.gz", "diagnosis_id", source="OMIM")


def print_metrics(name: str, metrics: Array) -> None:
    errors = metrics.std(axis=0, ddof=1) / np.sqrt(len(metrics))
    cells = (f"{mean:.4f} ± {error:.3f}" for mean, error in zip(metrics.mean(axis=0), errors, strict=True))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_cross_validation(name: str, metrics: Array) -> None:
    """Evaluate each fold of diagnoses with the setting, along axis 0, that maximizes MRR on the other folds."""
    folds = np.random.default_rng(0).permutation(metrics.shape[1]) % FOLD_COUNT
    best = np.array([metrics[:, folds != fold, 2].mean(axis=1).argmax() for fold in range(FOLD_COUNT)])
    print_metrics(f"{name}, cross-validated (settings {best.tolist()})", metrics[best[folds], np.arange(len(folds))])


def evaluate_diseases(directory: Path) -> None:
    cases = load_disease_cases(directory)
    print_metrics("Default", cases.compute_metrics(cases.score()))
    print_metrics("Without association", cases.compute_metrics(cases.score(association=0)))
    print_metrics("Without the discount for size", cases.compute_metrics(cases.score(size_power=0)))
    for set_measure, measure in SET_MEASURES:
        sets = ontosim.set_measure(set_measure, ontosim.measure(measure, cases.ontology, cases.annotations))
        scores = sets.matrix(cases.patients, cases.annotations).values
        print_metrics(f"`-m {measure} -s {set_measure}`", cases.compute_metrics(scores))
    cases.annotations.frequencies = np.full(len(cases.annotations.frequencies), np.nan)
    print_metrics("Without frequencies", cases.compute_metrics(cases.score()))


def evaluate_grid(directory: Path) -> None:
    cases = load_disease_cases(directory)
    grid = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
    print_cross_validation("Default", np.array([cases.compute_metrics(cases.score(**point)) for point in grid]))


def evaluate_details(directory: Path) -> None:
    cases = load_disease_cases(directory)
    base, details = cases.score(), {key: cases.columns[key] for key in ("sex", "onset")}
    terms = {
        key: cases.score(details={key: values}, sex_penalty=1, onset_penalty=1) - base
        for key, values in details.items()
    }
    for name, term in {"exclusions": cases.score(cases.excluded) - base, **terms}.items():
        metrics = np.array([cases.compute_metrics(base + factor * term) for factor in PENALTY_FACTORS])
        for factor, row in zip(PENALTY_FACTORS, metrics, strict=True):
            print_metrics(f"With {name}, penalty factor {factor}", row)
        print_cross_validation(f"With {name}", metrics)
    print_metrics("With all three", cases.compute_metrics(cases.score(cases.excluded, details)))


def evaluate_genes(directory: Path) -> None:
    cases = Cases(directory, "genes_to_phenotype.txt.gz", "gene_symbol")
    print_metrics("Genes, by their best disease", cases.compute_metrics(cases.score()))
    print_metrics("Genes, with exclusions", cases.compute_metrics(cases.score(cases.excluded)))
    cases.annotations.gene_diseases = None
    print_metrics("Genes, by one pooled profile", cases.compute_metrics(cases.score()))


def evaluate_p_values(directory: Path) -> None:
    ontology, random = ontosim.load(directory / "hp.obo.gz"), np.random.default_rng(1)
    for file_name, filters in (("phenotype.hpoa.gz", {"source": "OMIM"}), ("genes_to_phenotype.txt.gz", {})):
        annotations = ontosim.load_annotations(directory / file_name, ontology, **filters)
        concepts, counts = np.unique(annotations.concepts.items, return_counts=True)
        sizes = np.repeat(np.arange(4, 16), RANDOM_QUERIES_PER_SIZE)
        samples = (random.choice(concepts, size, replace=False, p=counts / counts.sum()) for size in sizes)
        queries = {str(i): [ontology.names[concept] for concept in sample] for i, sample in enumerate(samples)}
        is_significant = ontosim.rank(queries, annotations, k=1)["p_value"] < 0.05
        by_size = is_significant.reshape(-1, 4 * RANDOM_QUERIES_PER_SIZE).mean(axis=1).round(3)
        print(f"{file_name}: p < 0.05 for {is_significant.mean():.3f}; for 4-7, 8-11 and 12-15 terms {by_size}")


def main() -> None:
    parts = {"diseases": evaluate_diseases, "grid": evaluate_grid, "details": evaluate_details}
    parts |= {"genes": evaluate_genes, "p-values": evaluate_p_values}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("parts", nargs="*", choices=parts, metavar="PART")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ontosim.OntosimWarning)
    print("| Method | First | In the first ten | MRR |\n|---|---|---|---|")
    for part in arguments.parts or parts:
        parts[part](arguments.data_directory)


if __name__ == "__main__":
    main()
