"""Sentence embeddings of operations and requests."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.files import PathLike
from ontosim.discovery.entries import OperationEntry
from ontosim.discovery.weights import DiscoveryWeights
from ontosim.text.compounds import split_compound


class EntryEncoder:
    """Keeps the vectors of the current catalog by text, so that `add` encodes only new operations."""

    def __init__(self, model: Literal[True] | PathLike, cache: bool) -> None:
        from ontosim.text.embeddings import Encoder

        self._encoder = Encoder(model, uses_cache=cache)
        self.model = self._encoder.model
        self._vectors: dict[str, Array] = {}

    def index_entries(self, entries: Sequence[OperationEntry], weights: DiscoveryWeights) -> EmbeddingIndex | None:
        if not entries:
            return None
        texts = _list_texts(entries)
        new_texts = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        known = self._vectors | dict(zip(new_texts, self._encoder.encode(new_texts) if new_texts else (), strict=True))
        self._vectors = {text: known[text] for text in texts}
        vectors = _combine_vectors(np.array([known[text] for text in texts]), texts, weights)
        return EmbeddingIndex(self, vectors, float((vectors.mean(axis=0, dtype=np.float64) ** 2).sum()))

    def encode_requests(self, entries: Sequence[OperationEntry], weights: DiscoveryWeights) -> Array:
        """Return a zero vector for a request in a script outside the model's vocabulary. Nothing is cached."""
        texts = _list_texts(entries)
        new_texts = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        new_vectors = dict(
            zip(new_texts, self._encoder.encode(new_texts, cache=False) if new_texts else (), strict=True)
        )
        vectors = np.array([new_vectors[text] if text in new_vectors else self._vectors[text] for text in texts])
        return (
            _combine_vectors(vectors, texts, weights) * self._encoder.is_in_vocabulary(texts[: len(entries)])[:, None]
        )


class EmbeddingIndex(NamedTuple):
    encoder: EntryEncoder
    vectors: Array
    homogeneity: float  # The mean cosine of all pairs of operations.

    def compute_cosines(self, requests: Array) -> Array:
        cosines: Array = np.einsum("ij,kj->ki", self.vectors, requests)  # BLAS sums depend on the thread count.
        return cosines.clip(0, 1)


def _list_texts(entries: Sequence[OperationEntry]) -> list[str]:
    """Return each entry's sentence, and then each entry's name."""
    names = [" ".join(split_compound(entry.operation.name or entry.title)) for entry in entries]
    sentences = []
    for name, (service, operation) in zip(names, entries, strict=True):
        other_names = " ".join([service.name, *(parameter.name for parameter in operation.parameters)])
        sentences.append(
            ": ".join(filter(None, [name, operation.description or " ".join(split_compound(other_names))]))
        )
    return sentences + names


def _combine_vectors(vectors: Array, texts: list[str], weights: DiscoveryWeights) -> Array:
    """Add the name vector to the sentence vector, in which a long description dominates."""
    sentences, names = np.split(vectors, 2)
    combined: Array = sentences + weights.name_embedding * names * np.array(
        [[bool(name)] for name in texts[len(names) :]]
    )
    combined /= np.linalg.norm(combined, axis=1, keepdims=True)
    return combined
