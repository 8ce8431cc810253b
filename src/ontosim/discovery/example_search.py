"""Ranking for example services, and the search for duplicates, which uses each operation as an example."""

from collections.abc import Sequence

import numpy as np

from ontosim._core.progress import track_progress
from ontosim._core.top_k import SCORE_DECIMALS
from ontosim.discovery.assignment import search_top_k
from ontosim.discovery.entries import list_entries
from ontosim.discovery.explanation import explain_example_hit
from ontosim.discovery.hits import Hits
from ontosim.discovery.index import CatalogIndex
from ontosim.discovery.operations import OperationRanker, RequestScorer, ServiceRanker
from ontosim.ontology.services import Service


def search_examples(
    index: CatalogIndex, requests: Sequence[Service], k: int, min_score: float, by: str | None, explain: bool
) -> Hits:
    index.resolver.warn_unknown_concepts(requests)
    text_scores = index.texts.iter_scores([entry for request in requests for entry in list_entries(request)])
    rows, tied, explanations = [], [], []
    for position, request in enumerate(requests):
        scorers = [RequestScorer(index, entry, next(text_scores)) for entry in list_entries(request)]
        ranks_services = by == "service" if by else min(len(scorers), len(index.service_indptr) - 1) > 1
        ranker = ServiceRanker(index, scorers) if ranks_services else OperationRanker(scorers)
        if not (upper_bounds := ranker.compute_upper_bounds()).any():
            continue
        targets, scores = search_top_k(upper_bounds, ranker.compute_scores, k + 1)
        if len(scores) > k and scores[-1] == scores[-2] >= min_score:
            tied.append(position)
        for target, score in zip(targets[:k].tolist(), scores[scores >= min_score].tolist(), strict=False):
            pairs = ranker.match_operations(target)
            rows.append((position, pairs[0][1], score))
            if explain:
                explanations.append([row for pair in pairs for row in explain_example_hit(index, *pair)])
    return Hits.from_rows(rows, tied, explanations)


def find_duplicates(index: CatalogIndex, min_score: float, explain: bool) -> Hits:
    """Return each pair once, with its first entry as the request, by descending score."""
    entries = index.entries
    codes = np.unique(["", *(entry.http_method for entry in entries)], return_inverse=True)[1][1:]
    matches = []
    for source, text_scores in enumerate(track_progress(index.texts.iter_scores(entries), len(entries), "Comparing")):
        scorer, later = RequestScorer(index, entries[source], text_scores), codes[source + 1 :]
        is_comparable = (later == 0) | (later == codes[source]) | (codes[source] == 0)
        targets = scorer.prune_candidates(source + 1 + np.flatnonzero(is_comparable), min_score)
        scores = scorer.compute_scores(targets).round(SCORE_DECIMALS).tolist() if len(targets) else []
        matches += [
            ((source, target, score), list(explain_example_hit(index, scorer, target)) if explain else [])
            for target, score in zip(targets.tolist(), scores, strict=True)
            if score >= min_score
        ]
    matches.sort(key=lambda match: -match[0][2])
    return Hits.from_rows([row for row, _ in matches], [], [rows for _, rows in matches])
