"""Explanations of discovery scores: the parameter assignment and the shared words."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from ontosim.discovery.entries import OperationEntry, make_text_entry
from ontosim.discovery.hits import ExplanationRow, Hits
from ontosim.discovery.index import CatalogIndex
from ontosim.discovery.operations import RequestScorer
from ontosim.discovery.parameters import SIDES, ParameterIndex
from ontosim.discovery.text_scores import compute_scores
from ontosim.discovery.text_search import split_clauses
from ontosim.engine.sets import solve_assignment
from ontosim.errors import format_truncated_list
from ontosim.ontology.identifiers import get_local_name
from ontosim.ontology.services import Atom, Operation, Parameter

_MAX_SHARED_WORDS = 8


def explain_text_hits(index: CatalogIndex, texts: Sequence[str], hits: Hits) -> Iterator[list[ExplanationRow]]:
    """Give each hit a row for the whole text, and one for the clause that it matches best."""
    for request, group in groupby(zip(hits.requests.tolist(), hits.entries.tolist(), strict=True), itemgetter(0)):
        parts = [texts[request], *split_clauses(texts[request])]
        scores = compute_scores(index.texts.build_batch([[part] for part in parts]))
        scales = scores[1:].max(axis=1) + index.weights.clause_damping
        for _, entry_index in group:
            rows = [_explain_text(index, make_text_entry(parts[0]), entry_index, scores[0, entry_index])]
            if scores[1:, entry_index].any():
                best = 1 + np.argmax(scores[1:, entry_index] / scales)
                row = _explain_text(index, make_text_entry(parts[best]), entry_index, scores[best, entry_index])
                rows.append(row._replace(part="clause", requested=parts[best].strip()))
            yield rows


def _explain_text(index: CatalogIndex, requested: OperationEntry, entry_index: int, score: float) -> ExplanationRow:
    offered = index.entries[entry_index]
    shared = format_truncated_list(index.texts.find_shared_words(requested, offered), max_count=_MAX_SHARED_WORDS)
    reason = f"shared words: {shared}" if shared else "alike in meaning" if score else "no shared word"
    return ExplanationRow("text", requested.operation.id, offered.operation.id, float(score), reason)


def explain_example_hit(index: CatalogIndex, scorer: RequestScorer, entry_index: int) -> Iterator[ExplanationRow]:
    yield _explain_text(index, scorer.entry, entry_index, scorer.text_scores[entry_index])
    for side, mask in enumerate(scorer.side_masks):
        if mask[entry_index]:
            yield from _explain_side(index.parameters, scorer, index.entries[entry_index].operation, side)


def _explain_side(
    parameters: ParameterIndex, scorer: RequestScorer, operation: Operation, side: int
) -> Iterator[ExplanationRow]:
    requested, offered = (list(map(_format_item, item.sides[side])) for item in (scorer.entry.operation, operation))
    part, offered_features = SIDES[side], parameters.extract_features(operation)[side]
    columns = np.array([parameters.columns[features] for features in offered_features], dtype=np.intp)
    scores = scorer.get_side_scorer(side).similarities[:, columns]
    assignment = {int(a): int(b) for a, b in zip(*solve_assignment(scores), strict=True) if scores[a, b] > 0}
    for a, name in enumerate(requested):
        if (b := assignment.get(a)) is None:
            yield ExplanationRow(part, name, "", 0.0, "only in the request")
        else:
            reason = parameters.explain_pair(scorer.side_features[side][a], offered_features[b], scores[a, b])
            yield ExplanationRow(part, name, offered[b], float(scores[a, b]), reason)
    for b in sorted(set(range(len(offered))) - set(assignment.values())):
        yield ExplanationRow(part, "", offered[b], 0.0, "only in the service")


def _format_item(item: Parameter | Atom) -> str:
    if isinstance(item, Parameter):
        return item.name
    return f"{'not ' * item.negated}{get_local_name(item.predicate)}({', '.join(item.arguments)})"
