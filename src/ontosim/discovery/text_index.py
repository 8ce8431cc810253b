"""Text similarity between requests and operations: TF-IDF and optional embeddings."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, chain

import numpy as np

from ontosim._core.arrays import Array, Arrays, CsrMatrix, pack_strings, unpack_strings
from ontosim.discovery.embeddings import EmbeddingIndex
from ontosim.discovery.entries import OperationEntry, make_text_entry
from ontosim.discovery.resolver import ConceptResolver
from ontosim.discovery.terms import Tokenizer, learn_expansions
from ontosim.discovery.text_scores import Mixture, RequestBatch, compute_scores
from ontosim.discovery.tfidf import TfidfIndex, build_tfidf_arrays
from ontosim.discovery.weights import DiscoveryWeights
from ontosim.engine.parallel import split_row_blocks
from ontosim.text.compounds import split_compound

_NO_COSINES = np.zeros(0, np.float32)


def build_text_arrays(entries: list[OperationEntry], resolver: ConceptResolver, weights: DiscoveryWeights) -> Arrays:
    names = {item.name for entry in entries for item in entry}
    names |= {parameter.name for entry in entries for parameter in entry.operation.parameters}
    split = cache(split_compound)  # Each name is split three times.
    expansions = learn_expansions(list(names), list({item.description for entry in entries for item in entry}), split)
    documents = Tokenizer(expansions, split).tokenize_documents(
        [_list_fields(entry, resolver, weights) for entry in entries]
    )
    packed = {"words": pack_strings(list(expansions)), "expansions": pack_strings(list(expansions.values()))}
    return build_tfidf_arrays(documents) | packed


class TextIndex:
    """Scores requests against the `entry_count` operations that `build_text_arrays` indexed."""

    def __init__(
        self,
        arrays: Arrays,
        entry_count: int,
        resolver: ConceptResolver,
        embeddings: EmbeddingIndex | None,
        weights: DiscoveryWeights,
    ) -> None:
        self._resolver, self.embeddings, self.weights = resolver, embeddings, weights
        self.tokenizer = Tokenizer(
            dict(zip(*map(unpack_strings, (arrays["words"], arrays["expansions"])), strict=True))
        )
        self._tfidf = TfidfIndex(arrays, entry_count)
        self._postings = self._tfidf.postings._replace(indices=self._tfidf.postings.indices.view(np.uint32))

    def build_batch(self, groups: Sequence[Sequence[str]]) -> RequestBatch:
        """Each group is the text of a request, followed by its clauses."""
        texts, tokenize = list(chain.from_iterable(groups)), self.tokenizer.tokenize
        return RequestBatch(
            np.array([0, *accumulate(map(len, groups))]),
            self._tfidf.build_vectors([((1, tokenize(text)),) for text in texts]),
            self._compute_cosines(map(make_text_entry, texts)),
            self._postings,
            self._tfidf.document_count,
            self._build_mixture(are_examples=False),
        )

    def iter_scores(self, requests: Sequence[OperationEntry]) -> Iterator[Array]:
        """Yield the scores of each example operation."""
        width, mixture = self._tfidf.document_count, self._build_mixture(are_examples=True)
        for block in split_row_blocks(len(requests), width):
            terms, cosines = self._build_term_vectors(requests[block]), self._compute_cosines(requests[block])
            indptr = np.arange(terms.row_count + 1)
            yield from compute_scores(RequestBatch(indptr, terms, cosines, self._postings, width, mixture))

    def find_shared_words(self, requested: OperationEntry, offered: OperationEntry) -> list[str]:
        """Return the shared terms as spelled in the request, by descending weight."""
        a, b = map(self._build_term_vectors([requested, offered]).get_row_entries, (0, 1))
        shared = sorted(a.keys() & b.keys(), key=lambda column: (-a[column] * b[column], column))
        request_text = " ".join(text for _, text in _list_fields(requested, self._resolver, self.weights))
        return self.tokenizer.find_surface_forms([self._tfidf.vocabulary[column] for column in shared], request_text)

    def _build_term_vectors(self, entries: Sequence[OperationEntry]) -> CsrMatrix:
        documents, tokenize = (_list_fields(e, self._resolver, self.weights) for e in entries), self.tokenizer.tokenize
        return self._tfidf.build_vectors([[(w, tokenize(text)) for w, text in fields if text] for fields in documents])

    def _compute_cosines(self, entries: Iterable[OperationEntry]) -> Array:
        if self.embeddings is None:
            return _NO_COSINES
        vectors = self.embeddings.encoder.encode_requests(list(entries), self.weights)
        return self.embeddings.compute_cosines(vectors).reshape(-1)

    def _build_mixture(self, are_examples: bool) -> Mixture:
        weights, diversity = self.weights, 1 - self.embeddings.homogeneity if self.embeddings else 0.0
        share, decay = (weights.example_embedding, 0.0) if are_examples else (diversity, weights.embedding_decay)
        return Mixture(float(weights.clauses), weights.clause_damping, share, decay)


def _list_fields(
    entry: OperationEntry, resolver: ConceptResolver, weights: DiscoveryWeights
) -> list[tuple[float, str]]:
    """Return (weight, text) pairs. The service id is a file name, so it is excluded."""
    service, operation = entry
    if not service.operations:
        return [(1, operation.description)]
    # Service-level text does not discriminate between several operations of one service.
    is_only = len(service.operations) == 1
    inputs, outputs = operation.inputs, operation.outputs
    return [
        (weights.title, entry.title),
        (1, operation.description),
        (1 if is_only else weights.shared_service_name, service.name if service.name != operation.name else ""),
        (1, service.description if is_only and not operation.description else ""),
        (1, " ".join(map(resolver.get_name, operation.list_concepts()))),
        (weights.input_names, " ".join([parameter.name for parameter in inputs])),
        (weights.input_descriptions, " ".join([parameter.description for parameter in inputs])),
        (weights.output_names, " ".join([parameter.name for parameter in outputs])),
        (weights.field_names, " ".join({field.name: 0 for item in inputs + outputs for field in item.fields})),
    ]
