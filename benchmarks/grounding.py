"""Top-1 accuracy of `ground`, and the fit of its weights.

python benchmarks/grounding.py DATA_DIRECTORY [--embeddings] [--fit]
"""

import argparse
import csv
import random
import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import ontosim
from ontosim.grounding import parameters
from ontosim.grounding.embeddings import NameEmbeddings
from ontosim.grounding.index import EXACT_SYNONYM, NameIndex, Names, build_index_arrays, collect_names
from ontosim.grounding.queries import Queries
from ontosim.grounding.search import collect_evidence
from ontosim.text.embeddings import Encoder

MEDIC, HPO = "grounding/medic.obo.gz", "hpo/hp.obo.gz"
DOID, CELL_ONTOLOGY = "owl/doid-2018.obographs.json.gz", "owl/cl-edit.ofn"
KNOWN_MENTIONS = "grounding/ncbi-disease-known.tsv"
HELD_OUT_COUNT, HELD_OUT_WEIGHT = 500, 0.3


class TrainingSet(NamedTuple):
    """One row of `features` per candidate name. `starts` is the first row of each text."""

    features: np.ndarray
    is_correct: np.ndarray
    starts: np.ndarray
    text_weights: np.ndarray


def read_mentions(path, ontology):
    """Return each mention's text with the indices of its correct concepts."""
    with path.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    resolve = ontology.resolver.resolve
    return [(row["text"], frozenset(resolve(i).concept_index for i in row["concept_ids"].split("|"))) for row in rows]


def print_accuracy(data, uses_embeddings):
    print("| Mentions | Top 1 | Top 5 | Not marked for review | Precision of those | Precision of the marked |")
    print("|---|---|---|---|---|---|")
    for title, ontology_path, path, known in [
        ("NCBI disease", MEDIC, "grounding/ncbi-disease.tsv", None),
        ("NCBI disease, with the known mentions", MEDIC, "grounding/ncbi-disease.tsv", data / KNOWN_MENTIONS),
        ("GSC+", HPO, "grounding/gsc-plus.tsv", None),
    ]:
        ontology = ontosim.load(data / ontology_path)
        texts, expected = zip(*read_mentions(data / path, ontology), strict=True)
        table = ontosim.ground(dict(enumerate(texts)), ontology, k=5, known=known, embeddings=uses_embeddings)
        is_correct, is_confident = np.zeros((len(texts), 5), dtype=bool), np.zeros(len(texts), dtype=bool)
        for row in table:
            query = int(row["query_id"])
            is_correct[query, row["rank"] - 1] = ontology.numbers.get(row["concept_id"], -1) in expected[query]
            is_confident[query] |= not row["needs_review"]
        is_first = is_correct[:, 0]
        masks = is_first, is_correct.any(axis=1), is_confident, is_first[is_confident], is_first[~is_confident]
        print(f"| {title} | " + " | ".join(f"{mask.mean():.3f}" for mask in masks) + " |")


def hold_out_synonyms(ontology, names):
    """Hide one exact synonym of some concepts. Each is a text that means its concept."""
    positions = {names.concepts[i]: i for i in np.flatnonzero(names.fields == EXACT_SYNONYM)}
    hidden = random.Random(0).sample(list(positions.values()), min(HELD_OUT_COUNT, len(positions) // 3))
    return hidden, [(names.texts[i], frozenset([names.concepts[i]])) for i in hidden]


def hold_out_leaves(ontology, names):
    """Hide some leaves. Each label is a text that is more specific than any concept, and means a parent."""
    parents = ontology.taxonomy.parents
    leaves = np.setdiff1d(np.flatnonzero(parents.row_lengths), parents.indices).tolist()
    leaves = random.Random(0).sample(leaves, HELD_OUT_COUNT)
    mentions = [(ontology.labels[leaf], frozenset(parents.get_row(leaf).tolist())) for leaf in leaves]
    return np.flatnonzero(np.isin(names.concepts, leaves)), mentions


def build_training_set(ontology, names, hidden, mentions, weight, encoder):
    """Return the features of the texts that equal no name, as the weights rank only those."""
    retained = np.setdiff1d(np.arange(len(names.texts)), hidden)
    names = Names([names.texts[i] for i in retained], names.concepts[retained], names.fields[retained])
    counts = Counter(mentions)
    texts, expected = zip(*counts, strict=True)
    queries = Queries(NameIndex(ontology, names, build_index_arrays(names, len(ontology))), list(texts))
    embeddings = encoder and NameEmbeddings(encoder, names.texts)
    candidates, features = collect_evidence(queries, np.arange(len(retained)), 1, embeddings)
    rows = candidates.row_indices
    is_correct = np.array([c in expected[row] for row, c in zip(rows, names.concepts[candidates.indices], strict=True)])
    mask = ~np.isin(rows, rows[features.is_equal])
    text_indices, starts = np.unique(rows[mask], return_index=True)
    text_weights = np.sqrt(list(counts.values()))[text_indices]
    matrix = np.array([getattr(features, name) for name in parameters.WEIGHTS], dtype=float).T
    return TrainingSet(matrix[mask], is_correct[mask], starts, weight * text_weights / text_weights.sum())


def fit_weights(sets):
    """Fit a softmax over each text's candidates, then scale it to the probability that the best one is correct."""

    def compute_loss(weights):
        loss, gradient = 2e-4 * weights @ weights, 4e-4 * weights
        for features, is_correct, starts, text_weights in sets:
            rows = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(features)))
            logits = features @ weights
            shares = np.exp(logits - np.maximum.reduceat(logits, starts)[rows])
            shares /= np.add.reduceat(shares, starts)[rows]
            correct_shares = np.add.reduceat(shares * is_correct, starts)
            # The floor keeps texts that no weights can get right from dominating.
            loss -= text_weights @ np.log(correct_shares + 0.02)
            factors = (text_weights / (correct_shares + 0.02))[rows]
            gradient = gradient - (factors * shares * (is_correct - correct_shares[rows])) @ features
        return loss, gradient

    weights = minimize(compute_loss, np.zeros(len(parameters.WEIGHTS)), jac=True, method="L-BFGS-B").x
    logits, outcomes = [], []
    for features, is_correct, starts, _ in sets:
        best = [
            start + part.argmax() for start, part in zip(starts, np.split(features @ weights, starts[1:]), strict=True)
        ]
        logits.append(features[best] @ weights)
        outcomes.append(is_correct[best])
        print(f"top-1 accuracy on {len(best)} training texts: {outcomes[-1].mean():.3f}")
    logits, outcomes = np.concatenate(logits), np.concatenate(outcomes)
    text_weights = np.concatenate([training_set.text_weights for training_set in sets])
    signs = np.where(outcomes, 1, -1)
    scale, intercept = minimize(lambda p: -text_weights @ np.log(expit(signs * (p[0] * logits + p[1]))), [0.3, -4]).x
    print(f"intercept {intercept:.2f}")
    for name, weight in zip(parameters.WEIGHTS, scale * weights, strict=True):
        print(f"{name} {weight:.2f}")


def collect_training_sets(data, encoder):
    medic = ontosim.load(data / MEDIC)
    yield build_training_set(medic, collect_names(medic), [], read_mentions(data / KNOWN_MENTIONS, medic), 1, encoder)
    for path, hold_out in [
        *((path, hold_out_synonyms) for path in (HPO, DOID, CELL_ONTOLOGY)),
        *((path, hold_out_leaves) for path in (HPO, DOID)),
    ]:
        ontology = ontosim.load(data / path)
        names = collect_names(ontology)
        yield build_training_set(ontology, names, *hold_out(ontology, names), HELD_OUT_WEIGHT, encoder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embeddings", action="store_true")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ontosim.OntosimWarning)
    if arguments.fit:
        fit_weights(list(collect_training_sets(arguments.data, Encoder() if arguments.embeddings else None)))
    else:
        print_accuracy(arguments.data, arguments.embeddings)


if __name__ == "__main__":
    main()
