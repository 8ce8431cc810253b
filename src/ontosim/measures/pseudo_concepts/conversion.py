"""Conversion of an ontology to pseudo-concept arrays, with the weights of the paper's figure 15."""

from collections.abc import Collection

import numpy as np

from ontosim._core.arrays import Array, Arrays, CsrMatrix, compute_indptr
from ontosim.engine.overlap import count_features
from ontosim.engine.parallel import build_csr_parallel
from ontosim.measures.pseudo_concepts.derived import derive_statements
from ontosim.measures.pseudo_concepts.properties import Properties
from ontosim.measures.pseudo_concepts.stated import collect_asserted_statements
from ontosim.measures.pseudo_concepts.symbols import Symbols
from ontosim.ontology.model import Ontology
from ontosim.text.vectors import count_terms, normalize_rows

_PROGRESS_LABEL = "Converting to pseudo-concepts"


def convert_ontology(ontology: Ontology, excluded: Collection[int]) -> Arrays:
    n = len(ontology)
    symbols = Symbols(ontology)
    properties = Properties(ontology, symbols, excluded)
    statements = derive_statements(
        collect_asserted_statements(ontology, symbols, properties), ontology, symbols, properties
    )
    arrays = symbols.to_arrays()
    expansions = symbols.expand_components()

    taxonomy = ontology.subclass_taxonomy
    names = taxonomy.members.take(taxonomy.component_index)
    # Each row alternates the head and the filler of the concept's statements.
    statement_rows = CsrMatrix(
        2 * compute_indptr(np.bincount(statements.concepts, minlength=n)),
        np.stack([statements.heads, statements.fillers], axis=1, dtype=np.int32, casting="unsafe").ravel(),
    )
    del statements

    def count_components(rows: slice) -> CsrMatrix:
        own_names, batch = names.slice_rows(rows), statement_rows.slice_rows(rows)
        components = expansions.take(batch.indices)
        concepts = np.concatenate([own_names.row_indices, np.repeat(batch.row_indices, components.row_lengths)])
        return count_terms(concepts, np.concatenate([own_names.indices, components.indices]), batch.row_count)

    counts = build_csr_parallel(count_components, n, _PROGRESS_LABEL)
    return {
        **arrays,
        **_compute_weighted_vectors(counts, arrays["first"], arrays["second"], arrays["opposites"]),
        **counts.pack("counts"),
        **expansions.pack("spelling"),
        **statement_rows.pack("statements"),
    }


def _compute_weighted_vectors(counts: CsrMatrix, first: Array, second: Array, opposites: Array) -> Arrays:
    """A single item has one dimension. A tuple's weight is split between its property's dimension and its own."""
    n, is_tuple = counts.row_count, first != second

    def split_tuples(rows: slice) -> CsrMatrix:
        batch = counts.slice_rows(rows)
        batch = batch.with_data(np.where(is_tuple[batch.indices], 0.5, 1.0) * batch.data)
        tuples = batch.filter_entries(is_tuple[batch.indices])
        return batch.add_rows(tuples._replace(indices=first[tuples.indices]))

    frequencies = build_csr_parallel(split_tuples, n, _PROGRESS_LABEL)
    tuples = CsrMatrix(counts.indptr, counts.indices).filter_entries(is_tuple[counts.indices])
    restrictions = CsrMatrix.from_pairs(tuples.row_indices, second[tuples.indices], n)
    document_frequencies = sum(count_features(rows, len(first)) for rows in (frequencies, restrictions))
    idf = np.log(n / np.maximum(document_frequencies, 1))

    frequencies.data[:] *= idf[second][frequencies.indices]
    vectors = normalize_rows(frequencies)
    dimensions = compute_indptr(count_features(vectors, len(first)) > 0)
    vectors = vectors._replace(indices=dimensions.astype(np.int32)[vectors.indices])
    weights = (idf[first] + idf[second]) / 2
    opposites = dimensions[opposites[(np.diff(dimensions) > 0)[opposites].all(axis=1)]]
    arrays = {"n_dimensions": dimensions[-1:], "weights": weights, "opposites": opposites}
    return arrays | vectors.pack("vectors")
