"""Concept features for the learned functions, which Gao, Liang and Gao (2015) leave unspecified."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from ontosim._core.arrays import Array, CsrMatrix
from ontosim.ontology.model import Ontology
from ontosim.ontology.taxonomy import Taxonomy
from ontosim.text.concepts import count_name_terms
from ontosim.text.vectors import compute_tf_idf, normalize_rows

_MIN_IC = 0.001  # Keeps a root's vector nonzero.


class VertexVectors(NamedTuple):
    """Unit-length rows, with one column per ancestor followed by one column per term."""

    rows: csr_array
    vocabulary: list[str]


def build_vertex_vectors(ontology: Ontology, dtype: type = np.float64) -> VertexVectors:
    """Concatenate IC-weighted ancestors and the TF-IDF of label and synonyms, with equal weight."""
    n, taxonomy = len(ontology), ontology.taxonomy
    information = np.maximum(1 - np.log(taxonomy.descendant_counts) / np.log(max(n, 2)), _MIN_IC)
    structure = normalize_rows(taxonomy.ancestors.with_data(information[taxonomy.ancestors.indices]))
    counts, vocabulary = count_name_terms(ontology)
    words = compute_tf_idf(counts)
    scale = np.where(words.row_lengths > 0, 0.5**0.5, 1)
    blocks = [
        block.with_data(block.data * np.repeat(scale, block.row_lengths)).to_scipy(width, dtype)
        for block, width in ((structure, n), (words, len(vocabulary)))
    ]
    return VertexVectors(hstack(blocks, format="csr"), vocabulary)


def compute_preorder_positions(taxonomy: Taxonomy) -> Array:
    """Return each concept's preorder position, scaled to [-1, 1], in the tree of most specific parents."""
    n, parents = len(taxonomy), taxonomy.component_parents
    order = np.lexsort((parents.indices, taxonomy.descendant_counts[parents.indices], parents.row_indices))
    parent = np.full(n, n)
    parent[parents.row_lengths > 0] = parents.indices[order[parents.indptr[:-1][parents.row_lengths > 0]]]
    representatives = np.flatnonzero(taxonomy.component_index == np.arange(n))
    children = CsrMatrix.from_pairs(parent[representatives], representatives, n + 1)
    preorder, stack = [], children.get_row(n).tolist()[::-1]
    while stack:
        preorder.append(stack.pop())
        stack += children.get_row(preorder[-1]).tolist()[::-1]
    positions = np.empty(n)
    positions[preorder] = np.linspace(-1, 1, len(preorder))
    concept_positions: Array = positions[taxonomy.component_index]
    return concept_positions
