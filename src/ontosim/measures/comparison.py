"""One pair of concepts under several measures."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ontosim._core.top_k import quantize_scores
from ontosim.errors import check_argument_type
from ontosim.measures.measure import Measure
from ontosim.measures.registry import DEFAULT_MEASURE, MEASURES, IcSource, MeasureInputs
from ontosim.ontology.annotations import Annotations
from ontosim.ontology.model import Concept, Name, Ontology
from ontosim.table import Column, Table

_RANK_BLOCK_SIZE = 1 << 15


class Comparison(Table):
    """A table with one row per measure. `details` holds the explanations' distinct (title, text) pairs.

    `object_rank` is the object's rank among the subject's neighbors, and `subject_rank` the reverse. They need a
    pass over the whole ontology, so only the row of `main_measure` has them: the default measure, or else the first.
    """

    def __init__(self, measures: Iterable[Measure], a: Concept, b: Concept) -> None:
        explanations = []
        for measure in measures:  # Only the main measure is retained, since each holds arrays over all concepts.
            explanations.append(measure.explain(a, b))
            if len(explanations) == 1 or measure.name == DEFAULT_MEASURE:
                self.main_measure = main = measure
        names, scores, reasons, details = zip(*explanations, strict=True)
        self.details = list(dict.fromkeys(item for fields in details for item in fields.items()))
        pair = {"subject_id": a.id, "subject_label": a.label, "object_id": b.id, "object_label": b.label}
        columns: dict[str, Column] = {name: [text] * len(names) for name, text in pair.items()}
        columns |= {"measure": list(names), "score": np.array(scores), "reason": list(reasons)}
        ranks = _rank_pair(main, a, b)
        for column, rank, (query, other) in zip(("object_rank", "subject_rank"), ranks, ((a, b), (b, a)), strict=True):
            columns[column] = [rank.position if rank and name == main.name else None for name in names]
            if rank:
                ties = f", tied with {rank.tie_count:,} more" if rank.tie_count else ""
                text = f"{other.label} ranks {rank.position:,} of {rank.total:,} by {main.name}{ties}"
                self.details.append((f"Neighbors of {query.label}", text))
        super().__init__(columns)


class _Rank(NamedTuple):
    position: int  # Tied concepts share the best position.
    tie_count: int
    total: int


def _rank_pair(measure: Measure, a: Concept, b: Concept) -> list[_Rank | None]:
    """Rank `b` among the neighbors of `a`, and `a` among those of `b`. None if they cannot be neighbors."""
    groups, size = measure.scorer.groups, len(measure.ontology)
    is_candidate = np.ones(size, dtype=bool) if groups is None else groups == groups[a.index]
    if a == b or not is_candidate[b.index]:
        return [None, None]
    queries = np.array([a.index, b.index])
    # For two rows, an inverted index and a thread pool would cost more than they save.
    blocks = np.array_split(np.arange(size), 1 + size // _RANK_BLOCK_SIZE)
    rows = quantize_scores(
        np.array(
            [
                np.concatenate([measure.scorer.score_pairs(np.full_like(block, query), block) for block in blocks])
                for query in queries
            ]
        )
    )
    ranks: list[_Rank | None] = []
    for row, query, other in zip(rows, queries, queries[::-1], strict=True):
        scores = row[is_candidate & (np.arange(size) != query)]
        ranks.append(_Rank(1 + int(np.sum(scores > row[other])), int(np.sum(scores == row[other])) - 1, len(scores)))
    return ranks


def compare(
    ontology: Ontology,
    a: Name,
    b: Name,
    annotations: Mapping[str, Iterable[Name]] | None = None,
    *,
    ic: IcSource = None,
) -> Comparison:
    """Score two concepts with every measure that needs no training, and give each measure's reason.

    `annotations` and `ic` select the information content, as in `measure`.

    Raises:
        UnknownNameError: `a` or `b` is not a concept.

    Examples:
        >>> import ontosim
        >>> row = ontosim.compare(ontosim.load("example:health"), "Dentist", "Orthodontist")[0]
        >>> row["measure"], row["score"]
        ('path', 0.25)
    """
    check_argument_type("load", Ontology, ontology)
    pair = ontology[a], ontology[b]
    inputs = MeasureInputs(ontology, None if annotations is None else Annotations.of(ontology, annotations), ic)
    return Comparison((Measure(spec, inputs, {}) for spec in MEASURES.values() if spec.is_quick), *pair)
