"""Name similarity: the fraction of two names' IDF weight that is covered by similar terms of the other name."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ontosim._core.arrays import (
    Array,
    CsrMatrix,
    compute_indptr,
    decode_pairs,
    is_in_sorted,
    sort_unique,
)
from ontosim._core.jit import kernel, kernel_helper
from ontosim._core.prefetching import prefetch_next_rows
from ontosim._core.top_k import TIE_TOLERANCE
from ontosim.engine.parallel import map_blocks_parallel, run_blocks_parallel, split_range
from ontosim.matching.names import Lexicon
from ontosim.matching.parameters import PARAMETERS
from ontosim.text.names import compute_spelling_similarity
from ontosim.text.substitutions import Substitutions

_ACRONYM = re.compile(r"[A-Z](?<![A-Z].)[A-Z]{1,5}(?![A-Za-z])")
_BATCH_SIZE = 20_000
# Longer names are compared by equal terms only, which takes linear time.
MAX_FUZZY_TERMS = 32
_MIN_MATCHED_TERM_SCORE = 0.5


class NameScores(NamedTuple):
    similarity: Array
    unmatched_masks: Array
    """An n x 2 array of bit masks: which terms of each name have no counterpart in the other, by sorted position."""


class _Names(NamedTuple):
    terms: CsrMatrix
    sequences: CsrMatrix
    entities: Array
    implied_terms: CsrMatrix
    topic_term: int
    has_acronym: Array


class _Terms(NamedTuple):
    weights: Array
    initials: Array
    is_letter: Array
    acronym_letters: CsrMatrix


class _TermScores(NamedTuple):
    matrix: CsrMatrix
    bloom_filter: Array
    """True at the hash of each entry of `matrix`, which avoids most searches for absent entries."""


class NameScorer:
    """Scores a fixed set of encoded name pairs, under changing substitutions.

    `implied_terms` holds the terms of each entity and its neighborhood. `rejected` term pairs get no spelling score.
    """

    def __init__(
        self, lexicon: Lexicon, pairs: Array, implied_terms: CsrMatrix, rejected: Array, without: Collection[str]
    ) -> None:
        vocabulary, uses_abbreviations = lexicon.vocabulary, "abbreviations" not in without
        self._lexicon, self._uses_substitutions = lexicon, "substitutions" not in without
        self._first, self._second = decode_pairs(pairs)
        acronyms = {word.lower() for word in _ACRONYM.findall(" ".join(lexicon.texts)) if uses_abbreviations}
        letters = [term.encode() if term in acronyms else b"" for term in vocabulary]
        self._terms = _Terms(
            lexicon.term_weights,
            np.array([ord(term[0]) for term in vocabulary], np.int64),
            np.array([len(term) == 1 and term.isalpha() for term in vocabulary], bool) & uses_abbreviations,
            CsrMatrix(compute_indptr(np.array(list(map(len, letters)))), np.array(list(b"".join(letters)), np.int32)),
        )
        is_acronym = self._terms.acronym_letters.row_lengths > 0
        has_acronym = lexicon.terms.filter_entries(is_acronym[lexicon.terms.indices]).row_lengths > 0
        self._names = _Names(
            lexicon.terms, lexicon.term_sequences, lexicon.name_entities, implied_terms, lexicon.topic_term, has_acronym
        )
        self._is_number = np.array([term.isdigit() for term in vocabulary], bool)
        self._spelling_scores = self._score_spellings(rejected)
        self._is_allowed = ~lexicon.has_antonym_terms(self._first, self._second)

    def score(self, substitutions: Substitutions, min_similarity: float = 0) -> NameScores:
        """A pair whose similarity is below `min_similarity` may get 0."""
        replacements, deletions = substitutions.replacements, substitutions.deletions * self._uses_substitutions
        a, b = replacements.row_indices, replacements.indices
        scores = PARAMETERS.substitution_score * replacements.data * self._uses_substitutions
        columns = zip(self._spelling_scores, (a, b, scores * ~(self._is_number[a] & self._is_number[b])), strict=True)
        a, b, scores = map(np.concatenate, columns)
        matrix = CsrMatrix.from_pairs(a, b, len(deletions), scores, np.maximum)
        term_scores = _TermScores(matrix, np.zeros(8 << len(a).bit_length(), dtype=bool))
        term_scores.bloom_filter[_hash_term_pair(a, b, len(term_scores.bloom_filter))] = True
        pair_count, max_length = len(self._first), int(self._names.terms.row_lengths.max(initial=0))
        result = NameScores(np.zeros(pair_count), np.zeros((pair_count, 2), np.int64))
        discounts = PARAMETERS.optional_term_discount, PARAMETERS.implied_term_discount
        constants = PARAMETERS.acronym_score, *discounts, min_similarity - TIE_TOLERANCE

        def score_batch(batch: slice) -> None:
            model = self._names, self._terms, term_scores, deletions, constants
            outputs = np.zeros((2, max_length)), NameScores(*(column[batch] for column in result))
            first, second = self._first[batch], self._second[batch]
            _score_name_pairs(*model, first, second, self._names.entities[second], *outputs, steps=100 * pair_count)

        run_blocks_parallel(score_batch, split_range(pair_count, _BATCH_SIZE), "Comparing names")
        similarity = result.similarity * self._is_allowed
        likely = np.flatnonzero(similarity > PARAMETERS.min_candidate_score)
        similarity[likely] *= ~self._lexicon.has_reversed_symbols(self._first[likely], self._second[likely])
        is_respaced = self._lexicon.are_respaced(self._first, self._second)
        result.unmatched_masks[is_respaced] = 0
        return result._replace(similarity=np.maximum(similarity, PARAMETERS.respaced_score * is_respaced))

    def _score_spellings(self, rejected: Array) -> tuple[Array, Array, Array]:
        """Return the term pairs with a similar spelling, or of a word and its initial, and their scores."""
        vocabulary, terms = self._lexicon.vocabulary, self._terms
        prefixes = np.unique(np.array([term[:2] for term in vocabulary], dtype=str), return_inverse=True)[1]
        lengths = np.minimum(self._names.terms.row_lengths, MAX_FUZZY_TERMS)

        def list_batch(batch: slice) -> Array:
            first, second = self._first[batch], self._second[batch]
            keys = np.empty(lengths[first] @ lengths[second], dtype=np.int64)
            count = _list_term_pairs(self._names.terms, terms, prefixes, first, second, keys, steps=len(keys))
            return sort_unique(keys[:count])

        batches = map_blocks_parallel(list_batch, split_range(len(self._first), _BATCH_SIZE), "Comparing words")
        pairs = sort_unique(np.concatenate([np.empty(0, np.int64), *batches]))
        a, b = decode_pairs(pairs[~is_in_sorted(pairs, rejected)])
        scores = compute_spelling_similarity(*([vocabulary[term] for term in side.tolist()] for side in (a, b)))
        scores = np.maximum(scores, PARAMETERS.initial_score * (terms.is_letter[a] | terms.is_letter[b]))
        return a[scores > 0], b[scores > 0], scores[scores > 0]


def select_unmatched_terms(lexicon: Lexicon, names: Array, unmatched_masks: Array) -> CsrMatrix:
    """Return the terms of each name whose bits are set in its mask from `NameScores`."""
    terms = lexicon.terms.take(names)
    positions = np.minimum(np.arange(len(terms.indices)) - terms.indptr[terms.row_indices], MAX_FUZZY_TERMS)
    return terms.filter_entries(unmatched_masks[terms.row_indices] >> positions & 1)


@kernel
def _list_term_pairs(rows: CsrMatrix, terms: _Terms, prefixes: Array, first: Array, second: Array, keys: Array) -> int:
    """Write the encoded pairs of different terms that start alike to `keys`, and return their number."""
    count = 0
    for pair in range(len(first)):
        prefetch_next_rows(rows, second, pair)
        if _is_fuzzy_pair(rows, first[pair], second[pair]):
            for i in range(rows.indptr[first[pair]], rows.indptr[first[pair] + 1]):
                for j in range(rows.indptr[second[pair]], rows.indptr[second[pair] + 1]):
                    a, b = rows.indices[i], rows.indices[j]
                    has_same_initial = a != b and terms.initials[a] == terms.initials[b]
                    if has_same_initial and (prefixes[a] == prefixes[b] or terms.is_letter[a] or terms.is_letter[b]):
                        keys[count] = a * (1 << 32) + b
                        count += 1
    return count


@kernel
def _score_name_pairs(
    names: _Names,
    terms: _Terms,
    term_scores: _TermScores,
    deletions: Array,
    constants: tuple[float, float, float, float],
    first: Array,
    second: Array,
    second_entities: Array,
    best: Array,
    result: NameScores,
) -> None:
    """`best` is scratch space for the best score of each term of the two names."""
    acronym_score, optional_discount, implied_discount, min_similarity = constants
    rows = names.terms
    for pair in range(len(first)):
        a, b = first[pair], second[pair]
        prefetch_next_rows(rows, second, pair)
        prefetch_next_rows(names.implied_terms, second_entities, pair)
        is_nested = _match_terms(rows, term_scores, a, b, best)
        if (names.has_acronym[a] or names.has_acronym[b]) and _is_fuzzy_pair(rows, a, b):
            _match_acronyms(names, terms, a, b, best, 0, acronym_score)
            _match_acronyms(names, terms, b, a, best, 1, acronym_score)
        matched = missed = min_missed = 0.0
        for side in range(2):
            name = b if side else a
            for i in range(rows.indptr[name + 1] - rows.indptr[name]):
                term, score = rows.indices[rows.indptr[name] + i], best[side, i]
                matched += terms.weights[term] * score
                max_discount = max(optional_discount * deletions[term], implied_discount)
                min_missed += terms.weights[term] * (1 - score) * (1 - max_discount)
        if matched < min_similarity * (matched + min_missed):
            continue
        for side in range(2):
            name, other_entity = (b, names.entities[a]) if side else (a, second_entities[pair])
            for i in range(rows.indptr[name + 1] - rows.indptr[name]):
                term, score = rows.indices[rows.indptr[name] + i], best[side, i]
                if score < 1:
                    is_implied = term == names.topic_term or _find_entry(names.implied_terms, other_entity, term) >= 0
                    discount = max(optional_discount * deletions[term], implied_discount * is_implied)
                    missed += terms.weights[term] * (1 - score) * (1 - discount)
                    # A similar term that is itself matched exactly is no counterpart: "complexin complex" adds a word.
                    if score < _MIN_MATCHED_TERM_SCORE or is_nested:
                        result.unmatched_masks[pair, side] |= 1 << min(i, MAX_FUZZY_TERMS)
        result.similarity[pair] = matched / (matched + missed)


@kernel_helper
def _match_terms(rows: CsrMatrix, term_scores: _TermScores, a: int, b: int, best: Array) -> bool:
    """Write the best score of each term of names `a` and `b` to `best`. Return whether one name contains the other."""
    start_a, start_b = rows.indptr[a], rows.indptr[b]
    length_a, length_b = rows.indptr[a + 1] - start_a, rows.indptr[b + 1] - start_b
    for j in range(length_b):
        best[1, j] = 0.0
    j = shared_count = 0
    for i in range(length_a):
        while j < length_b and rows.indices[start_b + j] < rows.indices[start_a + i]:
            j += 1
        best[0, i] = 0.0
        if j < length_b and rows.indices[start_b + j] == rows.indices[start_a + i]:
            best[0, i] = best[1, j] = 1.0
            shared_count += 1
    matrix, bloom_filter = term_scores
    for i in range(length_a if _is_fuzzy_pair(rows, a, b) else 0):
        term = rows.indices[start_a + i]
        for j in range(length_b):
            other = rows.indices[start_b + j]
            if bloom_filter[_hash_term_pair(term, other, len(bloom_filter))] and min(best[0, i], best[1, j]) < 1:
                entry = _find_entry(matrix, term, other)
                if entry >= 0:
                    best[0, i] = max(best[0, i], matrix.data[entry])
                    best[1, j] = max(best[1, j], matrix.data[entry])
    return bool(shared_count == min(length_a, length_b))


@kernel_helper
def _hash_term_pair(a: Any, b: Any, size: int) -> Any:
    """Return a hash below `size`, a power of 2."""
    return (a * 2654435761 + b) & (size - 1)


@kernel_helper
def _match_acronyms(names: _Names, terms: _Terms, short: int, long: int, best: Array, side: int, score: float) -> None:
    """Score each unmatched acronym of `short`, and the consecutive unmatched terms of `long` with its initials."""
    rows, sequences, letters = names.terms, names.sequences, terms.acronym_letters
    for i in range(rows.indptr[short + 1] - rows.indptr[short]):
        acronym = rows.indices[rows.indptr[short] + i]
        length = letters.indptr[acronym + 1] - letters.indptr[acronym]
        for start in range(sequences.indptr[long], sequences.indptr[long + 1] - length + 1 if length else 0):
            if best[side, i] >= score:
                break
            count = 0
            while count < length:
                term = sequences.indices[start + count]
                has_initial = terms.initials[term] == letters.indices[letters.indptr[acronym] + count]
                if not has_initial or best[1 - side, _find_entry(rows, long, term) - rows.indptr[long]] >= 1:
                    break
                count += 1
            if count == length:
                best[side, i] = score
                for j in range(start, start + length):
                    best[1 - side, _find_entry(rows, long, sequences.indices[j]) - rows.indptr[long]] = score


@kernel_helper
def _is_fuzzy_pair(rows: CsrMatrix, a: int, b: int) -> bool:
    return bool(max(rows.indptr[a + 1] - rows.indptr[a], rows.indptr[b + 1] - rows.indptr[b]) <= MAX_FUZZY_TERMS)


@kernel_helper
def _find_entry(matrix: CsrMatrix, row: int, column: int) -> int:
    """Return the position of an entry in a sorted row, or -1."""
    position, length = matrix.indptr[row], matrix.indptr[row + 1] - matrix.indptr[row]
    if length == 0:
        return -1
    while length > 1:  # Branch-free, since the comparison is unpredictable.
        half = length >> 1
        position += half * (matrix.indices[position + half] <= column)
        length -= half
    return int(position) if matrix.indices[position] == column else -1
