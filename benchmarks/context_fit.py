"""Fit the weights of `context` on all judgements at once, cross-validate that fit, and measure the scale.

    python benchmarks/context_fit.py DATA_DIRECTORY

The directory holds the files of accuracy.py, and those in SCALE_ONTOLOGIES. GO's held-out queries are not used.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from accuracy import Dataset, load_datasets, select_queries

import ontosim
from ontosim.evaluation.measures import evaluate_rankings, score_rated_pairs
from ontosim.evaluation.metrics import spearman
from ontosim.formats.inputs.judgements import Ratings, read_judgements

PARTS = ("distance", "properties", "near_links", "labels", "text")
# Each data set's goal, and the shortfall that counts as one unit. The fit maximizes a soft minimum of the margins.
GOALS = {
    **{"GO": (0.432, 0.006), "UAT": (0.15, 0.03), "MC": (0.84, 0.012), "RG": (0.84, 0.008)},
    **{"WordSim": (0.70, 0.008), "SimLex": (0.605, 0.006), "health": (0.5, 0.04)},
}
FOLD_COUNT = 5
SCALE_ONTOLOGIES = ("go/go-2019-01.obo.gz", "hpo/hp.obo.gz", "owl/cl-edit.ofn", "owl/doid-2018.obographs.json.gz")

# Maps weights, and a mask of the queries or rated pairs to use, to MAP or Spearman's correlation.
type Metric = Callable[[np.ndarray, np.ndarray], float]


def build_metric(dataset: Dataset) -> Metric:
    """Score each part once. MAP is approximated among the nearest candidates under each part."""
    ontology, judgements = dataset.ontology, dataset.judgements
    parts = [dataset.build_measure("context", midpoint=0.5, **{name: name == part for name in PARTS}) for part in PARTS]
    if isinstance(judgements, Ratings):
        scores = np.array([part.scorer.score_pairs(judgements.subjects, judgements.objects) for part in parts])
        starts = judgements.indptr[:-1]
        return lambda weights, mask: spearman(
            np.maximum.reduceat(weights @ scores, starts)[mask], judgements.values[mask]
        )
    queries, relevant = judgements
    positives = queries[relevant.row_indices] * len(ontology) + relevant.indices
    tables = (part.similar([ontology.names[query] for query in queries], k=30) for part in parts)
    sides = (np.array([ontology.indices(table[f"{side}_id"]) for side in ("subject", "object")]) for table in tables)
    keys = np.unique(np.concatenate([positives, *(a * len(ontology) + b for a, b in sides)]))
    subjects, objects = np.divmod(keys, len(ontology))
    scores = np.array([part.scorer.score_pairs(subjects, objects) for part in parts])
    # Each relevant pair against each candidate of its query, except those that it outranks under all weights.
    starts, ends = (np.searchsorted(subjects, queries[relevant.row_indices], side) for side in ("left", "right"))
    pairs, negatives = (
        np.repeat(np.arange(len(positives)), ends - starts),
        np.concatenate([*map(np.arange, starts, ends, strict=True)]),
    )
    differences = scores[:, negatives] - scores[:, np.searchsorted(keys, positives)[pairs]]
    can_win = (differences >= 0).all(axis=0) | (differences > 0).any(axis=0)
    can_win &= keys[negatives] != positives[pairs]
    pairs, differences, is_relevant = (
        pairs[can_win],
        differences[:, can_win],
        np.isin(keys, positives)[negatives[can_win]],
    )

    def compute_map(weights: np.ndarray, mask: np.ndarray) -> float:
        wins = np.sign(weights @ differences) / 2 + 0.5
        hits, ranks = (1 + np.bincount(pairs, counts, len(positives)) for counts in (wins * is_relevant, wins))
        return (np.bincount(relevant.row_indices, hits / ranks) / relevant.row_lengths)[mask].mean()

    return compute_map


def fit_weights(metrics: dict[str, Metric], masks: dict[str, np.ndarray]) -> dict[str, float]:
    """The cross-entropy method, since the metrics have no gradient."""

    def compute_loss(weights: np.ndarray) -> float:
        return sum(np.exp((goal - metrics[name](weights, masks[name])) / unit) for name, (goal, unit) in GOALS.items())

    rng = np.random.default_rng(0)
    mean, covariance = np.full(len(PARTS), 1 / len(PARTS)), np.eye(len(PARTS)) * 0.08**2
    for _ in range(20):
        samples = np.maximum(rng.multivariate_normal(mean, covariance, 40), 1e-9)
        elite = np.array(sorted(samples / samples.sum(axis=1, keepdims=True), key=compute_loss)[:8])
        mean, covariance = elite.mean(axis=0), 0.7 * covariance + 0.3 * (elite - mean).T @ (elite - mean) / len(elite)
    return dict(zip(PARTS, mean.round(2).tolist(), strict=True))


def cross_validate(datasets: dict[str, Dataset]) -> None:
    metrics = {name: build_metric(dataset) for name, dataset in datasets.items()}
    sizes = {
        n: len(d.judgements.values if isinstance(d.judgements, Ratings) else d.judgements.queries)
        for n, d in datasets.items()
    }
    folds = {name: np.random.default_rng(0).permutation(size) % FOLD_COUNT for name, size in sizes.items()}
    print("Fitted on all folds:", fit_weights(metrics, {name: fold >= 0 for name, fold in folds.items()}))
    held_out = {name: np.empty(size) for name, size in sizes.items()}  # Scores of rated pairs, or average precisions.
    for index in range(FOLD_COUNT):
        weights = fit_weights(metrics, {name: fold != index for name, fold in folds.items()})
        for name, dataset in datasets.items():
            measure, rows = dataset.build_measure("context", **weights), np.flatnonzero(folds[name] == index)
            if isinstance(dataset.judgements, Ratings):
                held_out[name][rows] = score_rated_pairs(measure, dataset.judgements)[rows]
            else:
                held_out[name][rows] = evaluate_rankings(measure, select_queries(dataset.judgements, rows)).metrics[
                    "map"
                ]
    for name, (_, judgements, _) in datasets.items():
        value = (
            spearman(held_out[name], judgements.values) if isinstance(judgements, Ratings) else held_out[name].mean()
        )
        print(f"{name}, cross-validated: {value:.3f}")


def print_scale(path: Path, sample_size: int = 5000) -> None:
    ontology, rng = ontosim.load(path), np.random.default_rng(0)
    scorer, children = ontosim.measure("context", ontology).scorer, ontology.taxonomy.children
    pair_counts = children.row_lengths * (children.row_lengths - 1)
    parents = rng.choice(len(ontology), sample_size, p=pair_counts / pair_counts.sum())
    samples = {
        "parent and child": np.array([children.row_indices, children.indices]),
        "siblings": np.array([rng.choice(children.get_row(parent), 2, replace=False) for parent in parents]).T,
        "random": rng.integers(len(ontology), size=(2, sample_size)),
    }
    medians = {
        name: np.median(scorer.score_pairs(*np.array(pairs, np.int64, order="C"))) for name, pairs in samples.items()
    }
    print(f"{path.name}, medians:", ", ".join(f"{name} {value:.2f}" for name, value in medians.items()))


def main() -> None:
    data, health = Path(sys.argv[1]), ontosim.load("example:health")
    for name in SCALE_ONTOLOGIES:
        print_scale(data / name)
    example = Dataset(health, read_judgements("example:health-judgements", health))
    cross_validate(load_datasets(data, is_test=False) | {"health": example})


if __name__ == "__main__":
    main()
