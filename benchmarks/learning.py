"""The accuracy and training time of the learned measures, and of `learn` against ridge regression.

    python benchmarks/learning.py DATA_DIRECTORY [PART...]

The directory contains go/go-basic-2021-12.obo.gz, go/go-2019-01.obo.gz, hpo/hp.obo.gz and
hpo/phenotype.hpoa.gz. The parts are similarity, labels and time.
"""

import argparse
import gzip
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import spearmanr

import ontosim
from ontosim._core.arrays import Array
from ontosim.ontology.selection import ConceptIndices

MEASURES = [("learned", {}), ("learned_scalar", {}), ("lin", {})]
SAMPLE_COUNT = 5
LABEL_SPLITS = 20
RECESSIVE, DOMINANT = "HP:0000007", "HP:0000006"


def score_candidates(measure: ontosim.Measure, queries: Array, candidates: Array) -> Array:
    values = measure.matrix(*(ConceptIndices(c, measure.ontology.names) for c in (queries, candidates))).values.astype(
        float
    )
    values[queries[:, None] == candidates] = -np.inf
    return values


def compute_precision_at_10(predicted: Array, gold: Array, random: np.random.Generator) -> float:
    """A hit has a positive gold score of at least the tenth highest. Predicted ties are broken at random."""
    order = random.permutation(predicted.shape[1])
    best = order[np.argpartition(-predicted[:, order], 10)[:, :10]]
    gold_of_best = np.take_along_axis(gold, best, 1)
    return float(np.mean((gold_of_best > 0) & (gold_of_best >= np.partition(gold, -10)[:, [-10]] - 1e-9)))


def compute_mrr(predicted: Array, targets: Array) -> float:
    """Tied candidates get their middle rank."""
    target_scores = predicted[np.arange(len(predicted)), targets][:, None]
    return float(
        np.mean(1 / ((predicted > target_scores).sum(axis=1) + ((predicted == target_scores).sum(axis=1) + 1) / 2))
    )


def load_diseases_by_term(data_directory: Path, hp: ontosim.Ontology) -> tuple[csr_array, Array]:
    """Return the term-by-disease matrix of direct annotations, and the terms used with aspect P."""
    with gzip.open(data_directory / "hpo/phenotype.hpoa.gz", "rt", encoding="utf-8") as lines:
        rows = [line.split("\t") for line in lines if not line.startswith(("#", "database_id"))]
    rows = [row for row in rows if row[2] != "NOT"]
    terms, diseases = (hp.indices([row[3] for row in rows]), np.unique([r[0] for r in rows], return_inverse=True))
    table = csr_array((np.ones(len(rows)), (terms, diseases[1])), shape=(len(hp), len(diseases[0])))
    return (table > 0).astype(float), np.unique(np.asarray(terms)[[row[10] == "P" for row in rows]])


def evaluate_similarity(data_directory: Path) -> None:
    go = ontosim.load(data_directory / "go/go-basic-2021-12.obo.gz", relations=["is_a"])
    hp = ontosim.load(data_directory / "hpo/hp.obo.gz")
    all_indices, lin, (parts, wholes) = np.arange(len(go)), ontosim.measure("lin", go), go.edges(["part_of"])
    diseases, phenotypes = load_diseases_by_term(data_directory, hp)
    common = phenotypes[diseases.sum(axis=1)[phenotypes] >= 10]
    print(f"Mean (standard deviation) of {SAMPLE_COUNT} draws of queries; C has {len(common):,} terms")
    print("| Measure | A: P@10 | B: MRR | C: P@10 |\n|---|---|---|---|")
    for name, parameters in MEASURES:
        go_measure, hp_measure = (ontosim.measure(name, ontology, **parameters) for ontology in (go, hp))
        results = []
        for random in map(np.random.default_rng, range(SAMPLE_COUNT)):
            queries = random.choice(len(go), 400, replace=False)
            a = compute_precision_at_10(
                score_candidates(go_measure, queries, all_indices), score_candidates(lin, queries, all_indices), random
            )
            links = random.choice(len(parts), 400, replace=False)
            b = compute_mrr(score_candidates(go_measure, parts[links], all_indices), wholes[links])
            candidates = random.permutation(common)[1000:]
            sets = diseases[candidates]
            sizes = np.sqrt(sets.sum(axis=1))
            gold = (sets[:500] @ sets.T).toarray() / np.outer(sizes[:500], sizes)
            np.fill_diagonal(gold, 0)
            results.append(
                (
                    a,
                    b,
                    compute_precision_at_10(score_candidates(hp_measure, candidates[:500], candidates), gold, random),
                )
            )
        print(f"| {name} {parameters or ''}| {format_summary(results)} |")


def compute_recessive_fractions(data_directory: Path, hp: ontosim.Ontology) -> tuple[Array, Array]:
    """Return the terms of at least ten recessive or dominant diseases, and the recessive fraction of each."""
    diseases, phenotypes = load_diseases_by_term(data_directory, hp)
    recessive, dominant = diseases[hp.indices([RECESSIVE, DOMINANT])].toarray()
    either = diseases @ (recessive != dominant)
    terms = phenotypes[either[phenotypes] >= 10]
    return terms, (diseases @ (recessive > dominant))[terms] / either[terms]


def evaluate_labels(data_directory: Path) -> None:
    hp = ontosim.load(data_directory / "hpo/hp.obo.gz")
    terms, fractions = compute_recessive_fractions(data_directory, hp)
    methods = {
        "default": {},
        "as published": {"smoothing": 0.01, "sparsity": 0.1, "ridge": 0},
        "ridge regression": {"smoothing": 0, "sparsity": 0},
    }
    print(f"Spearman on {len(terms) - 250:,} terms from 250; mean (standard deviation) of {LABEL_SPLITS} splits")
    results = []
    for random in map(np.random.default_rng, range(LABEL_SPLITS)):
        train_indices, test_indices = np.split(random.permutation(len(terms)), [250])
        training_labels = {hp.names[terms[i]]: fractions[i] for i in train_indices}
        predicted = (ontosim.learn(hp, training_labels, **options).table["value"] for options in methods.values())
        results.append([spearmanr(values[terms[test_indices]], fractions[test_indices])[0] for values in predicted])
    print(f"| {' | '.join(methods)} |\n|---|---|---|\n| {format_summary(results)} |")


def time_training(data_directory: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, "go.obo")
        path.write_bytes(gzip.decompress((data_directory / "go/go-2019-01.obo.gz").read_bytes()))
        runs = []
        for _ in range(3):
            timestamps = [time.perf_counter()]
            go = ontosim.load(path, cache=False)
            timestamps.append(time.perf_counter())
            for name in ("learned", "learned_scalar"):
                ontosim.measure(name, go)
                timestamps.append(time.perf_counter())
            runs.append(np.diff(timestamps))
    print("Median seconds on GO: load {:.2f}, learned {:.2f}, learned_scalar {:.2f}".format(*np.median(runs, 0)))


def format_summary(results: list) -> str:
    columns = np.transpose(results)
    return " | ".join(f"{column.mean():.3f} ({column.std(ddof=1):.3f})" for column in columns)


if __name__ == "__main__":
    parts = {"similarity": evaluate_similarity, "labels": evaluate_labels, "time": time_training}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART")
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        parts[part](arguments.data_directory)
