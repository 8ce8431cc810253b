"""A TF-IDF index of documents with weighted fields."""

import math
from collections.abc import Sequence
from itertools import accumulate, chain, count, repeat
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, Arrays, CsrMatrix, compute_indptr, lookup_indices, pack_strings, unpack_strings
from ontosim._core.jit import kernel, kernel_helper
from ontosim.text.vectors import compute_idf

type Fields = Sequence[tuple[float, Sequence[str]]]  # The weight and the terms of each field of a document.


class Documents(NamedTuple):
    """Each document has consecutive fields. A field is a sequence of chunks, and a chunk a sequence of terms."""

    field_counts: Sequence[int]
    field_weights: Sequence[float]
    field_chunks: CsrMatrix
    chunk_terms: Sequence[Sequence[str]]

    @staticmethod
    def from_terms(documents: Sequence[Fields]) -> Documents:
        fields = list(chain.from_iterable(documents))
        identity = CsrMatrix(np.arange(len(fields) + 1), np.arange(len(fields), dtype=np.int32))
        return Documents(
            list(map(len, documents)), [weight for weight, _ in fields], identity, [terms for _, terms in fields]
        )


def build_tfidf_arrays(documents: Documents) -> Arrays:
    terms = list(chain.from_iterable(documents.chunk_terms))
    vocabulary = sorted(set(terms))
    columns = lookup_indices(dict(zip(vocabulary, count())), terms).astype(np.int32)
    chunks = CsrMatrix(_accumulate_lengths(documents.chunk_terms), columns).take(documents.field_chunks.indices)
    indptr, weights = compute_indptr(np.array(documents.field_counts, np.int64)), documents.field_weights
    fields = indptr, np.array(weights, np.float64), chunks.indptr[documents.field_chunks.indptr], chunks.indices
    idf = compute_idf(_vectorize_fields(*fields, np.ones(len(vocabulary))), len(vocabulary))
    postings = _vectorize_fields(*fields, idf).transpose(len(vocabulary))
    return postings.pack("postings") | {"idf": idf, "vocabulary": pack_strings(vocabulary)}


class TfidfIndex:
    """The result of `build_tfidf_arrays`. The product of query vectors and `postings` gives their cosines."""

    def __init__(self, arrays: Arrays, document_count: int) -> None:
        self.vocabulary, self.document_count = unpack_strings(arrays["vocabulary"]), document_count
        self.postings = CsrMatrix.unpack(arrays, "postings")
        self._columns, self._idf = dict(zip(self.vocabulary, count())), arrays["idf"]

    def build_vectors(self, queries: Sequence[Fields], counts_unknown: bool = False) -> CsrMatrix:
        """Return unit-length rows. With `counts_unknown`, terms of no document add to the norm at the maximum IDF."""
        weights, fields = zip(*chain.from_iterable(queries), strict=True) if any(queries) else ((), ())
        terms, idf = list(chain.from_iterable(fields)), self._idf
        unknown = dict(zip(set(terms).difference(self._columns), count(len(idf)))) if counts_unknown else {}
        if unknown:
            idf = np.append(idf, [math.log(1 + self.document_count) + 1] * len(unknown))
        defaults = map(unknown.get, terms) if unknown else repeat(-1)
        columns = np.fromiter(map(self._columns.get, terms, defaults, strict=False), np.int32, len(terms))
        vectors = _vectorize_fields(
            _accumulate_lengths(queries), np.array(weights, np.float64), _accumulate_lengths(fields), columns, idf
        )
        return vectors.filter_entries(vectors.indices < len(self._idf)) if unknown else vectors


def _accumulate_lengths(rows: Sequence[Sequence[object]]) -> Array:
    return np.array([0, *accumulate(map(len, rows))])


def _vectorize_fields(indptr: Array, weights: Array, field_indptr: Array, terms: Array, idf: Array) -> CsrMatrix:
    """Return a unit-length row for each document, with its terms in order of appearance. Term -1 is skipped.

    `indptr` delimits the fields of each document, and `field_indptr` the `terms` of each field.
    """
    out = CsrMatrix(np.zeros(len(indptr), np.int64), np.empty(len(terms), np.int32), np.empty(len(terms)))
    size = _fill_vectors(indptr, weights, field_indptr, terms, idf, np.zeros(2 * len(idf)), out, steps=8 * len(terms))
    return CsrMatrix(out.indptr, out.indices[:size], out.data[:size])


@kernel
def _fill_vectors(
    indptr: Array, weights: Array, field_indptr: Array, terms: Array, idf: Array, zeros: Array, out: CsrMatrix
) -> int:
    """Scale term counts sublinearly within each field, and again over their weighted sum. Return the size of `out`."""
    counts, totals, size = zeros[: len(idf)], zeros[len(idf) :], 0
    for document in range(len(indptr) - 1):
        for field in range(indptr[document], indptr[document + 1]):
            if weights[field] == 0:
                continue
            field_terms = terms[field_indptr[field] : field_indptr[field + 1]]
            for term in field_terms:
                if term >= 0:
                    counts[term] += 1
            for term in field_terms:
                if term >= 0 and counts[term]:
                    if totals[term] == 0:
                        out.indices[size] = term
                        size += 1
                    totals[term] += weights[field] * _scale_sublinear(counts[term])
                    counts[term] = 0.0
        squared_norm = 0.0
        for i in range(out.indptr[document], size):
            out.data[i] = _scale_sublinear(totals[out.indices[i]]) * idf[out.indices[i]]
            squared_norm += out.data[i] * out.data[i]
            totals[out.indices[i]] = 0.0
        for i in range(out.indptr[document], size):
            out.data[i] /= math.sqrt(squared_norm)
        out.indptr[document + 1] = size
    return size


@kernel_helper
def _scale_sublinear(value: float) -> float:
    return 1 + math.log(value) if value > 1 else value
