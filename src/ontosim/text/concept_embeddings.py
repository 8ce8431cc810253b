"""Similarity of concepts by the sentence embeddings of their labels."""

import numpy as np

from ontosim._core.arrays import Arrays
from ontosim.engine.dense import Cosine, quantize_vectors
from ontosim.ontology.model import Ontology
from ontosim.text.concepts import list_text_labels
from ontosim.text.embeddings import Encoder

# Shrinks the mean embedding toward 0, so that centering does not distort a small ontology.
_PRIOR_COUNT = 20


def build_label_scorer(ontology: Ontology, encoder: Encoder) -> Cosine:
    """Return the cosine of the labels' embeddings, centered so that unrelated labels of one field score about 0.

    A label that the model does not cover scores 0.
    """

    def embed_labels() -> Arrays:
        labels = list_text_labels(ontology)
        covered = np.flatnonzero(encoder.is_in_vocabulary(labels))
        embeddings = encoder.encode([labels[index] for index in covered.tolist()])
        vectors = np.zeros((len(labels), embeddings.shape[1]), dtype=np.int16)
        embeddings -= embeddings.sum(axis=0, dtype=np.float64) / (len(covered) + _PRIOR_COUNT)
        vectors[covered] = quantize_vectors(embeddings)
        return {"vectors": vectors}

    vectors = ontology.prepared(f"label embeddings {encoder.model_hash}", embed_labels)["vectors"]
    return Cosine(vectors, ontology.taxonomy.component_index)
