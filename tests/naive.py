"""Naive reference implementations of every measure, with one module per family.

They share no code with ontosim. A new measure needs an entry in MEASURES.
"""

import naive_service  # noqa: F401  Importing a family registers its members.
from naive_context import context
from naive_model import ACROSS_ASPECTS, MEASURES, Model, build_unit_vectors, divide_or_zero, dot

__all__ = [
    "MEASURES",
    "Model",
    "build_unit_vectors",
    "context",
    "divide_or_zero",
    "dot",
    "find_neighbors",
    "score_all_pairs",
]


def score_all_pairs(model, name, **parameters):
    """The score of every ordered pair."""
    return {(a, b): MEASURES[name](model, a, b, **parameters) for a in model.concepts for b in model.concepts}


def find_neighbors(model, name, all_scores, concepts, k=None, among=None, min_score=None):
    """Return (subject, object, score) rows of each concept's neighbors, by descending score and then by id."""
    rows = []
    for a in concepts:
        others = set(model.concepts if name in ACROSS_ASPECTS else model.aspect_concepts(a)) - {a}
        if among is not None:
            others &= set(among)
        if min_score is not None:
            others = {b for b in others if round(all_scores[a, b], 10) >= round(min_score, 10)}
        elif k is not None and name != "pirro_seco":  # Its scores can be negative.
            others = {b for b in others if round(all_scores[a, b], 10) > 0}
        ranked = sorted((-round(all_scores[a, b], 10), b) for b in others)
        rows += [(a, b, all_scores[a, b]) for _, b in ranked[:k]]
    return rows
