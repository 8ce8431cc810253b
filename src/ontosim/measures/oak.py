"""The columns of TermPairwiseSimilarity in the Ontology Access Kit (OAK), for any table of pairs."""

from typing import cast

import numpy as np

from ontosim._core.arrays import Array, decode_pairs, encode_pairs, invert_permutation
from ontosim.measures.registry import MeasureInputs
from ontosim.table import CategoricalColumn, Column, Table

_PAIR_BATCH_SIZE = 20_000


class OakColumns:
    """Appends OAK's columns to tables of pairs. Information content is in bits, as in OAK."""

    def __init__(self, inputs: MeasureInputs) -> None:
        ontology, taxonomy = inputs.ontology, inputs.taxonomy
        self._concept_count = n = len(ontology)
        self._ancestors = taxonomy.ancestors
        self._sizes = inputs.component_sizes  # OAK counts equivalent concepts separately.
        self._totals = self._ancestors.with_data(self._sizes[self._ancestors.indices]).sum_rows()
        # Index n is the sentinel for a missing concept.
        self._bits = np.append(inputs.information.values / inputs.information.units_per_bit, np.nan)
        self._ids, self._labels = [*ontology.names[:n], ""], [*ontology.labels[:n], ""]
        self._by_descending_ic = np.append(np.lexsort((-taxonomy.depth[:n].astype(int), -self._bits[:n])), n)
        self._rank = invert_permutation(self._by_descending_ic)

    def append_to(self, table: Table) -> Table:
        """The id columns' codes must be concept indices. Rows with any other code get empty cells."""
        subjects, objects = (
            np.minimum(cast(CategoricalColumn, table.stored(name)).codes, self._concept_count)
            for name in ("subject_id", "object_id")
        )
        ancestors, jaccard = np.full(len(table), self._concept_count), np.full(len(table), np.nan)
        valid_rows = np.flatnonzero((subjects < self._concept_count) & (objects < self._concept_count))
        for start in range(0, len(valid_rows), _PAIR_BATCH_SIZE):
            rows = valid_rows[start : start + _PAIR_BATCH_SIZE]
            ancestors[rows], jaccard[rows] = self._compute_mica_and_jaccard(subjects[rows], objects[rows])
        mica_bits = np.where(jaccard == 0, 0, self._bits[ancestors])
        columns: dict[str, Column] = {
            "ancestor_id": CategoricalColumn(self._ids, ancestors),
            "ancestor_label": CategoricalColumn(self._labels, ancestors),
            "object_information_content": self._bits[objects],
            "subject_information_content": self._bits[subjects],
            "ancestor_information_content": mica_bits,
            "jaccard_similarity": jaccard,
            "phenodigm_score": np.sqrt(jaccard * mica_bits),
        }
        return table.with_columns(columns)

    def _compute_mica_and_jaccard(self, subjects: Array, objects: Array) -> tuple[Array, Array]:
        sides = map(self._ancestors.take, (subjects, objects))
        keys = np.concatenate([encode_pairs(rows.row_indices, rows.indices) for rows in sides])
        keys.sort(kind="stable")  # Merges the two sorted runs.
        pairs, common = decode_pairs(keys[1:][keys[1:] == keys[:-1]])
        min_ranks = np.full(len(subjects), self._concept_count)
        np.minimum.at(min_ranks, pairs, self._rank[common])
        common_counts = np.bincount(pairs, self._sizes[common], len(subjects))
        union_counts = self._totals[subjects] + self._totals[objects] - common_counts
        return self._by_descending_ic[min_ranks], common_counts / union_counts
