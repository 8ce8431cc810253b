"""The table of docs/accuracy.md: every measure on public judgements.

    python benchmarks/accuracy.py DATA_DIRECTORY [MEASURE...] [--embeddings]

The directory holds go/go-2019-01.obo.gz, skos/uat.rdf, wordnet/wordnet-nouns.obo.gz, the ratings in wordnet/
and the relevant pairs in judgements/.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ontosim
from ontosim.evaluation.measures import evaluate_rankings, score_rated_pairs
from ontosim.evaluation.metrics import spearman
from ontosim.formats.inputs.judgements import Ratings, Relevance, read_judgements
from ontosim.measures.registry import MEASURES

RATINGS = {
    "MC": "miller-charles",
    "RG": "rubenstein-goodenough",
    "WordSim": "wordsim-similarity",
    "SimLex": "simlex-nouns",
}
DEVELOPMENT_QUERY_COUNT = 2400  # GO queries used to choose the parts and weights of `context`.


class Dataset(NamedTuple):
    ontology: ontosim.Ontology
    judgements: Relevance | Ratings
    exclude: tuple[str, ...] = ()

    def build_measure(self, name: str, **parameters: object) -> ontosim.Measure:
        exclusion = {"exclude": self.exclude} if "exclude" in MEASURES[name].parameters else {}
        return ontosim.measure(name, self.ontology, **exclusion, **parameters)


def load_datasets(data: Path, *, is_test: bool) -> dict[str, Dataset]:
    """`is_test` selects GO's held-out queries instead of its development queries."""
    go = ontosim.load(data / "go/go-2019-01.obo.gz", relations=["is_a"])
    uat = ontosim.load(data / "skos/uat.rdf")
    wordnet = ontosim.load(data / "wordnet/wordnet-nouns.obo.gz", relations=["is_a"])
    successors = read_judgements(data / "judgements/go-2019-successors.tsv", go)
    development, test = np.split(
        np.random.default_rng(0).permutation(len(successors.queries)), [DEVELOPMENT_QUERY_COUNT]
    )
    return {
        "GO": Dataset(go, select_queries(successors, np.sort(test if is_test else development))),
        "UAT": Dataset(
            uat, read_judgements(data / "judgements/uat-related.tsv", uat, symmetric=True), ("skos:related",)
        ),
        **{
            name: Dataset(wordnet, read_judgements(data / f"wordnet/{file}.tsv", wordnet))
            for name, file in RATINGS.items()
        },
    }


def select_queries(judgements: Relevance, rows: np.ndarray) -> Relevance:
    return Relevance(judgements.queries[rows], judgements.relevant.take(rows))


def compute_metrics(measure: ontosim.Measure, judgements: Relevance | Ratings) -> list[float]:
    if isinstance(judgements, Ratings):
        return [spearman(score_rated_pairs(measure, judgements), judgements.values)]
    metrics = evaluate_rankings(measure, judgements).metrics
    return [metrics["map"].mean(), metrics["recall_at_10"].mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("measures", nargs="*", default=list(MEASURES))
    parser.add_argument("--embeddings", action="store_true", help="Add a row for context with embeddings.")
    arguments = parser.parse_args()
    datasets = load_datasets(arguments.data, is_test=True)
    for name, dataset in datasets.items():
        print(f"{name}: {dataset.judgements.description}")
    column_names = ["Measure", "GO MAP", "GO R@10", "UAT MAP", "UAT R@10", *RATINGS]
    print(f"\n| {' | '.join(column_names)} |\n|{'---|' * len(column_names)}")
    rows = [(name, {}) for name in arguments.measures] + [("context", {"embeddings": True})] * arguments.embeddings
    for name, parameters in rows:
        values = [
            v for d in datasets.values() for v in compute_metrics(d.build_measure(name, **parameters), d.judgements)
        ]
        title = f"`{name}`" + " with embeddings" * bool(parameters)
        print(f"| {title} | {' | '.join(f'{value:.3f}' for value in values)} |", flush=True)


if __name__ == "__main__":
    main()
