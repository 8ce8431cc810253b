"""The evidence that a query text means the concept of a candidate name."""

from typing import NamedTuple

import numpy as np
from rapidfuzz import distance, process

from ontosim._core.arrays import Array, CsrMatrix, sort_unique
from ontosim._core.jit import kernel, kernel_helper
from ontosim.grounding.index import KNOWN_TEXT, READABLE_ID
from ontosim.grounding.parameters import MIN_VARIANT_SIMILARITY
from ontosim.grounding.queries import Queries
from ontosim.text.antonyms import AntonymIndex
from ontosim.text.word_order import WordOrder, compare_word_order

_STEPS_PER_TERM = 100


class Features(NamedTuple):
    """One value per (query, name) pair. Coverage is the IDF-weighted mean of each term's best similarity."""

    text_coverage: Array
    name_coverage: Array
    """Terms that the ontology's synonyms often omit count less."""
    joint_coverage: Array
    context_coverage: Array
    """The further coverage of the text by the concept's other names, its ancestors' names and its definition."""
    spelling: Array
    is_equal: Array
    """The same terms in any order, or the same letters with other spacing."""
    is_acronym: Array
    is_label: Array
    is_inexact_synonym: Array
    is_conflict: Array
    is_reordered: Array
    """The same terms, combined in a way that may change the meaning."""
    has_unmatched_term: Array
    has_extra_number: Array
    generality: Array
    """The logarithm of the concept's descendant count."""
    embedding: Array
    """The cosine of the sentence embeddings, or 0."""


def compute_features(queries: Queries, candidates: CsrMatrix, cosines: Array) -> Features:
    """`candidates` holds the name indices of each query. The result follows the order of its entries."""
    index, rows, names = queries.index, candidates.row_indices, candidates.indices
    concepts, fields = index.names.concepts[names], index.names.fields[names]
    text_terms, name_terms = queries.terms.take(rows), index.vectors.take(names)
    text_similarity, context_similarity, name_similarity = _match_terms(queries, candidates, text_terms, name_terms)

    def sum_weights(terms: CsrMatrix, factors: Array | float) -> Array:
        return terms.with_data(queries.weights[terms.indices] * factors).sum_rows()

    def count_entries(terms: CsrMatrix, mask: Array) -> Array:
        return terms.filter_entries(mask).row_lengths

    text_weight, matched_weight = sum_weights(text_terms, 1), sum_weights(name_terms, name_similarity)
    missed_weight = sum_weights(name_terms, (1 - name_similarity) * (1 - index.deletions[name_terms.indices]))
    text_coverage = sum_weights(text_terms, text_similarity) / text_weight

    is_number = np.array([term.isdigit() for term in index.vocabulary], dtype=bool)
    has_equal_terms = (
        count_entries(text_terms, text_similarity < 1) + count_entries(name_terms, name_similarity < 1) == 0
    )
    antonyms, sequences = AntonymIndex(queries.vocabulary), (queries.sequences.take(rows), index.sequences.take(names))
    is_conflict = antonyms.find_conflicts(text_terms, name_terms)[0] | antonyms.find_reversals(*sequences)
    has_equal_letters = queries.unspaced_hashes[rows] == index.unspaced_hashes[names]
    is_acronym_term = queries.terms.with_data(queries.is_acronym).take(rows).data > 0

    texts = [queries.texts[row] for row in rows.tolist()]
    name_texts = [index.names.texts[name] for name in names.tolist()]
    pairs = np.flatnonzero(has_equal_terms & ~is_conflict)
    orders = np.zeros(len(rows), dtype=np.int8)
    orders[pairs] = _compare_word_order(queries, rows[pairs], names[pairs])
    is_reversed = orders == WordOrder.REVERSED
    is_reordered = (orders != WordOrder.EQUIVALENT) & ~is_reversed
    unmatched_counts = count_entries(text_terms, text_similarity < MIN_VARIANT_SIMILARITY)
    unmatched_counts += count_entries(name_terms, name_similarity < MIN_VARIANT_SIMILARITY)
    return Features(
        text_coverage=text_coverage,
        name_coverage=matched_weight / (matched_weight + missed_weight),
        joint_coverage=text_coverage * matched_weight / sum_weights(name_terms, 1),
        context_coverage=sum_weights(text_terms, context_similarity - text_similarity) / text_weight,
        spelling=process.cpdist(
            texts, name_texts, scorer=distance.Indel.normalized_similarity, processor=str.casefold, dtype=np.float64
        ),
        is_equal=(has_equal_letters | (has_equal_terms & ~is_conflict)) & (orders == WordOrder.EQUIVALENT),
        is_acronym=(queries.initials_hashes[rows] == index.initials_hashes[names])
        & (count_entries(text_terms, is_acronym_term & (text_similarity < 1)) > 0)
        & (count_entries(text_terms, ~is_acronym_term & (text_similarity == 0)) == 0),
        is_label=fields <= KNOWN_TEXT,
        is_inexact_synonym=fields > READABLE_ID,
        is_conflict=(is_conflict & ~has_equal_letters) | is_reversed,
        is_reordered=is_reordered,
        has_unmatched_term=unmatched_counts > 0,
        has_extra_number=count_entries(name_terms, is_number[name_terms.indices] & (name_similarity < 1)) > 0,
        generality=np.log(index.descendant_counts[concepts]),
        embedding=cosines,
    )


def _compare_word_order(queries: Queries, rows: Array, names: Array) -> Array:
    """Return the `WordOrder` of pairs of a query and a name that have the same terms."""
    index = queries.index
    texts = [queries.texts[row] for row in rows.tolist()]
    orders = compare_word_order(texts, [index.names.texts[name] for name in names.tolist()])
    # Free text often puts a modifier last, as in "anemia hemolytic". Such a word is the head of no label.
    pairs = np.flatnonzero(orders == WordOrder.OTHER_HEAD)
    last_terms = queries.sequences.indices[queries.sequences.indptr[rows[pairs] + 1] - 1]
    orders[pairs] *= np.array([term in index.head_terms for term in last_terms.tolist()], dtype=bool)
    return orders


def _match_terms(
    queries: Queries, candidates: CsrMatrix, text_terms: CsrMatrix, name_terms: CsrMatrix
) -> tuple[Array, Array, Array]:
    """Return the best similarity of each text term in the name and in its context, and of each name term."""
    index = queries.index
    concepts = sort_unique(index.names.concepts[candidates.indices])
    definitions = index.tokenize([index.store.definitions[concept] for concept in concepts.tolist()]).rows
    definitions = definitions.filter_entries(definitions.indices < len(index.vocabulary))
    results = tuple(np.zeros(len(terms.indices)) for terms in (text_terms, text_terms, name_terms))
    _fill_best_similarities(
        queries.terms,
        queries.expansions,
        candidates.indptr,
        text_terms.indptr,
        name_terms,
        np.searchsorted(concepts, index.names.concepts[candidates.indices]),
        definitions,
        index.store.taxonomy.ancestors.take(concepts),
        index.concept_terms,
        np.zeros(len(index.vocabulary)),
        *results,
        steps=_STEPS_PER_TERM * len(text_terms.indices),
    )
    return results[0], results[1], results[2]


@kernel
def _fill_best_similarities(
    queries: CsrMatrix,
    expansions: CsrMatrix,
    pair_indptr: Array,
    text_indptr: Array,
    name_terms: CsrMatrix,
    pair_concepts: Array,
    definitions: CsrMatrix,
    ancestors: CsrMatrix,
    concept_terms: CsrMatrix,
    similarities: Array,
    text_out: Array,
    context_out: Array,
    name_out: Array,
) -> None:
    """`similarities` is zeroed scratch space that holds the expansion of one query term at a time."""
    for query in range(len(pair_indptr) - 1):
        for offset in range(queries.indptr[query + 1] - queries.indptr[query]):
            term = queries.indices[queries.indptr[query] + offset]
            upper_bound = 0.0
            for i in range(expansions.indptr[term], expansions.indptr[term + 1]):
                similarities[expansions.indices[i]] = expansions.data[i]
                upper_bound = max(upper_bound, expansions.data[i])
            for pair in range(pair_indptr[query], pair_indptr[query + 1]):
                for i in range(name_terms.indptr[pair], name_terms.indptr[pair + 1]):
                    name_out[i] = max(name_out[i], similarities[name_terms.indices[i]])
                best = _find_max_similarity(similarities, name_terms, pair)
                text_out[text_indptr[pair] + offset] = best
                if best < upper_bound:
                    concept = pair_concepts[pair]
                    best = max(best, _find_max_similarity(similarities, definitions, concept))
                    for i in range(ancestors.indptr[concept], ancestors.indptr[concept + 1]):
                        best = max(best, _find_max_similarity(similarities, concept_terms, ancestors.indices[i]))
                context_out[text_indptr[pair] + offset] = best
            for i in range(expansions.indptr[term], expansions.indptr[term + 1]):
                similarities[expansions.indices[i]] = 0.0


@kernel_helper
def _find_max_similarity(similarities: Array, terms: CsrMatrix, row: int) -> float:
    best = 0.0
    for i in range(terms.indptr[row], terms.indptr[row + 1]):
        best = max(best, similarities[terms.indices[i]])
    return best
