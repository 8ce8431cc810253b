"""Candidate generation from an inverted index of terms and character trigrams.

A pair is encoded as one integer, with the source index (the lower of the two) in the high bits.
"""

import numpy as np

from ontosim._core.arrays import (
    Array,
    CsrMatrix,
    decode_pairs,
    encode_pairs,
    join_keys,
    sort_unique,
)
from ontosim.engine.parallel import build_csr_parallel
from ontosim.matching.names import Lexicon, compose_rows_parallel
from ontosim.text.neighbors import find_nearest_rows, index_trigrams
from ontosim.text.vectors import compute_idf, normalize_rows

_CANDIDATES_PER_NAME = 10
_MAX_EQUAL_KEYS = 20
# Features that occur in more names than this are not selective, and are dropped.
_MAX_FEATURE_FREQUENCY = 2000


def find_equal_names(lexicon: Lexicon) -> tuple[Array, Array]:
    """Return the source and target name pairs with equal terms and entity kind, and the `WordOrder` of each."""
    kinds = lexicon.kinds[lexicon.name_entities].astype(np.uint64)
    # A name such as "Other" may have more than `_MAX_EQUAL_KEYS` equals, so it is also joined by its parents.
    keys = (
        lexicon.name_hashes,
        lexicon.name_hashes + lexicon.parent_hashes[lexicon.name_entities],
        *lexicon.unspaced_keys,
    )
    joins = (join_equal_keys(key + kinds, lexicon.is_target, lexicon.name_weights) for key in keys)
    pairs = sort_unique(np.concatenate([encode_pairs(*join) for join in joins]))
    return pairs, lexicon.compare_word_order(*decode_pairs(pairs))


def join_equal_keys(keys: Array, is_target: Array, weights: Array) -> tuple[Array, Array]:
    """Join each source key to the equal target keys of highest weight. Return both index arrays."""
    sources, targets = np.flatnonzero(~is_target), np.flatnonzero(is_target)
    targets = targets[np.argsort(-weights[targets], kind="stable")]
    first, second = join_keys(keys[sources], keys[targets], _MAX_EQUAL_KEYS)
    return sources[first], targets[second]


def find_similar_names(lexicon: Lexicon, is_unmatched: Array) -> Array:
    """Return the nearest names in the other ontology for each name of an unmatched entity."""
    kinds, is_query = lexicon.kinds[lexicon.name_entities], is_unmatched[lexicon.name_entities]
    return find_cross_neighbors(_build_name_vectors(lexicon), kinds, lexicon.is_target, is_query, _CANDIDATES_PER_NAME)


def find_cross_neighbors(vectors: CsrMatrix, kinds: Array, is_target: Array, is_query: Array, k: int) -> Array:
    """Return each query row's k nearest rows of the same kind on the other side. Kind -1 is excluded."""
    if not (is_selective := _find_selective_features(vectors)[vectors.indices]).all():
        vectors = vectors.filter_entries(is_selective)
    pair_batches = [np.empty(0, dtype=np.int64)]
    for kind in sort_unique(kinds[kinds >= 0]):
        for side in (is_target, ~is_target):
            rows = np.flatnonzero(side & (kinds == kind) & is_query)
            columns = np.flatnonzero(~side & (kinds == kind))
            if len(rows) and len(columns):
                nearest = find_nearest_rows(vectors.take(rows), vectors.take(columns), k)
                pair_batches.append(
                    encode_pairs(*np.sort([rows[nearest.row_indices], columns[nearest.indices]], axis=0))
                )
    return sort_unique(np.concatenate(pair_batches))


def _find_selective_features(vectors: CsrMatrix) -> Array:
    return np.bincount(vectors.indices) <= _MAX_FEATURE_FREQUENCY


def _build_name_vectors(lexicon: Lexicon) -> CsrMatrix:
    """Concatenate the unit-length IDF vectors of each name's terms and of their trigrams."""
    trigrams = index_trigrams(lexicon.vocabulary)
    trigrams = trigrams._replace(indices=trigrams.indices + len(lexicon.vocabulary))
    parts = lexicon.terms, compose_rows_parallel(lexicon.terms, trigrams)
    statistics = [(compute_idf(part), _find_selective_features(part)) for part in parts]

    def build_block(block: slice) -> CsrMatrix:
        vectors = []
        for part, (idf, is_selective) in zip(parts, statistics, strict=True):
            rows = part.slice_rows(block)
            vectors.append(normalize_rows(rows.with_data(idf[rows.indices])).filter_entries(is_selective[rows.indices]))
        return CsrMatrix.add_rows(*vectors)

    return build_csr_parallel(build_block, lexicon.terms.row_count, "Indexing names")
