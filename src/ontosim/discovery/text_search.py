"""Ranking for text queries. Each clause is also scored, so that the first hits cover every task of a query."""

import math
import re
from collections.abc import Sequence
from itertools import batched, chain

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.jit import kernel, kernel_helper
from ontosim._core.top_k import SCORE_DECIMALS, SCORE_SCALE
from ontosim.discovery.hits import Hits
from ontosim.discovery.index import CatalogIndex
from ontosim.discovery.text_scores import RequestBatch, score_request
from ontosim.engine.max_score import quantize_score, scan_row, sort_heap
from ontosim.engine.parallel import map_blocks_parallel, split_range

# The end of a sentence, "then", or the bullet of a list item. Each alternative starts with a literal, which lets
# `re` skip all other characters.
_SENTENCE_ENDS = [rf"""\{mark}["')]?\s+""" for mark in ".?!;"] + list("\u3002\uff01\uff1f\uff1b")
_CLAUSE_BOUNDARY = re.compile("|".join([*_SENTENCE_ENDS, " then ", " [-*\u2022] ", "\n[-*\u2022] "]))
_MAX_CLAUSES = 32  # Further clauses are joined with their neighbors, which bounds the memory of one query.
_MAX_BLOCK_TEXTS = 2048
# Texts times operations. Up to the second number, scoring takes less time than starting a thread pool.
_BLOCK_CELLS, _MAX_SERIAL_CELLS = 1 << 20, 1 << 22
_NO_GROUPS = np.zeros(0, np.int64)


def split_clauses(text: str) -> list[str]:
    """Return the clauses of `text`, or [] if it has only one."""
    clauses = list(filter(str.strip, _CLAUSE_BOUNDARY.split(text)))
    if len(clauses) > _MAX_CLAUSES:
        return list(map(" ".join, batched(clauses, -(-len(clauses) // _MAX_CLAUSES), strict=False)))
    return clauses if len(clauses) > 1 else []


def search_texts(index: CatalogIndex, texts: Sequence[str], k: int, min_score: float, by_service: bool) -> Hits:
    """Return the top `k` operations of each text, or with `by_service` the best operation of its top `k` services."""
    width, groups = len(index.operation_ids), index.service_indptr if by_service else _NO_GROUPS
    k = min(k, width)

    def search_block(block: slice) -> Hits:
        """Vectorizing holds the GIL and scoring does not, so the two overlap across blocks."""
        batch = index.texts.build_batch([[text, *split_clauses(text)] for text in texts[block]])
        count = block.stop - block.start
        out = np.empty(count * k + 1, np.int64), np.empty(count * k + 1, np.int64), np.empty(count * k + 1)
        tied = np.empty(count, np.int64)
        arguments = batch, block.start, groups, k, float(min_score), np.zeros(2 * width), *out, tied
        size, tie_count = _select_hits(*arguments, steps=batch.steps)
        requests, entries, scores = out
        return Hits(requests[:size], entries[:size], scores[:size].round(SCORE_DECIMALS), tied[:tie_count].tolist())

    is_serial = index.texts.embeddings is None and len(texts) * width <= _MAX_SERIAL_CELLS
    blocks = split_range(len(texts), min(_MAX_BLOCK_TEXTS, len(texts) if is_serial else _BLOCK_CELLS // width))
    if len(blocks) == 1:
        return search_block(blocks[0])
    requests, entries, scores, tied, _ = zip(*map_blocks_parallel(search_block, blocks, "Searching"), strict=True)
    return Hits(np.concatenate(requests), np.concatenate(entries), np.concatenate(scores), list(chain(*tied)))


@kernel
def _select_hits(
    batch: RequestBatch,
    first_request: int,
    groups: Array,
    k: int,
    min_score: float,
    zeros: Array,
    requests: Array,
    entries: Array,
    scores: Array,
    tied_requests: Array,
) -> tuple[int, int]:
    """Fill the last four arrays, as in `Hits`. Return the number of hits and of tied requests.

    Each row of scores is ranked while it is in the CPU's cache. A request that scores 0 everywhere has no hits.
    """
    row_scores, threshold = zeros[batch.width :], float(quantize_score(min_score))
    size = tie_count = 0
    for request in range(len(batch.indptr) - 1):
        score_request(batch, request, zeros[: batch.width], row_scores)
        _keep_group_maxima(row_scores, groups)
        count = 0
        for column in range(batch.width):
            count += row_scores[column] * SCORE_SCALE + 0.5 >= threshold
        if count == 0:
            continue
        count = min(count, k + 1)  # The extra one detects a tie at the cutoff.
        top_scores, top_entries = scores[size : size + count], entries[size : size + count]
        for i in range(count):
            requests[size + i], top_entries[i], top_scores[i] = first_request + request, 0, -math.inf
        scan_row(row_scores, top_scores, top_entries)
        sort_heap(top_scores, top_entries)
        if top_scores[0] > 0:
            size += min(count, k)
            if count > k and quantize_score(top_scores[k - 1]) == quantize_score(top_scores[k]):
                tied_requests[tie_count] = first_request + request
                tie_count += 1
    return size, tie_count


@kernel_helper
def _keep_group_maxima(scores: Array, indptr: Array) -> None:
    """Set all but the first best score of each group to -inf."""
    for group in range(len(indptr) - 1):
        best = indptr[group]
        for column in range(indptr[group] + 1, indptr[group + 1]):
            if scores[column] > scores[best]:
                scores[best], best = -math.inf, column
            else:
                scores[column] = -math.inf
