"""Agreement between two partitions, each an array with one cluster label per item."""

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim.errors import InputError, OptionError, emit_warning, format_truncated_list
from ontosim.formats.frames import is_frame
from ontosim.formats.inputs.partitions import read_partition
from ontosim.formats.overrides import ColumnOverrides, override_columns
from ontosim.formats.source import TableInput
from ontosim.table import Table


def evaluate_clusters(result: TableInput, gold: TableInput, *, columns: ColumnOverrides = None) -> Table:
    """Score a clustering against gold classes, over the concepts that both have: NMI, ARI and the error rate.

    Args:
        result: A table of concepts and their clusters.
        gold: A table of concepts and their classes.
        columns: The column of each role, as in `override_columns`.

    Raises:
        InputError: The tables have no concept in common.
    """
    with override_columns(columns):
        partitions = read_partition(result), read_partition(gold)
    names = ["result" if is_frame(result) else result, "gold" if is_frame(gold) else gold]
    shared = sorted(partitions[0].keys() & partitions[1].keys())
    if not shared:
        raise InputError(f"{names[0]} and {names[1]} have no concept in common. Use the same ids in both.")
    for name, partition in zip(names, partitions, strict=True):
        if unshared := sorted(partition.keys() - shared):
            examples = format_truncated_list(unshared, max_count=3)
            emit_warning(f"{len(unshared):,} concepts are only in {name} and are not scored: {examples}.")
    predicted, expected = (np.unique([side[item] for item in shared], return_inverse=True)[1] for side in partitions)
    row = {"concepts": len(shared), "clusters": predicted.max() + 1, "classes": expected.max() + 1}
    row |= {metric.__name__: metric(predicted, expected) for metric in (nmi, ari, error_rate)}
    return Table({name: np.array([value]) for name, value in row.items()})


def compute_contingency_table(first: Array, second: Array) -> CsrMatrix:
    """Count the items shared by each pair of clusters. Rows and columns are in label order."""
    if len(first) != len(second) or not len(first):
        raise OptionError(f"The partitions must have the same nonzero length, got {len(first):,} and {len(second):,}.")
    rows, columns = (np.unique(labels, return_inverse=True)[1] for labels in (first, second))
    return CsrMatrix.from_pairs(rows, columns, int(rows.max()) + 1, np.ones(len(rows)))


def match_clusters(contingency: CsrMatrix) -> tuple[Array, Array, Array]:
    """Return the rows, columns and counts of the maximum-weight one-to-one matching of clusters."""
    from scipy.sparse import csr_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # A dummy column per row allows it to stay unmatched. Weights are offset by 1, as 0 means no edge.
    weights = csr_array((contingency.data + 1, contingency.indices, contingency.indptr))
    padded = hstack([weights, eye_array(contingency.row_count)], format="csr")
    rows, columns = min_weight_full_bipartite_matching(padded, maximize=True)
    is_real = columns < weights.shape[1]
    return rows[is_real], columns[is_real], padded[rows, columns][is_real] - 1


def error_rate(predicted: Array, gold: Array) -> float:
    """Return the fraction of misassigned items under the best one-to-one matching of clusters to classes."""
    return float(1 - match_clusters(compute_contingency_table(predicted, gold))[2].sum() / len(predicted))


def nmi(predicted: Array, gold: Array) -> float:
    """Return the mutual information normalized by the arithmetic mean of the two entropies."""
    contingency = compute_contingency_table(predicted, gold)
    entropy_sum = sum(map(_compute_entropy, _compute_marginals(contingency)))
    return float(np.clip(2 - 2 * _compute_entropy(contingency.data) / entropy_sum, 0, 1)) if entropy_sum else 1.0


def ari(predicted: Array, gold: Array) -> float:
    """Return the adjusted Rand index of Hubert and Arabie (1985)."""
    contingency = compute_contingency_table(predicted, gold)
    joint_pairs, row_pairs, column_pairs = (
        int((sizes * (sizes - 1) // 2).sum()) for sizes in (contingency.data, *_compute_marginals(contingency))
    )
    if joint_pairs == row_pairs == column_pairs:
        return 1.0
    expected_pairs = row_pairs * column_pairs / (len(predicted) * (len(predicted) - 1) // 2)
    return (joint_pairs - expected_pairs) / ((row_pairs + column_pairs) / 2 - expected_pairs)


def _compute_marginals(contingency: CsrMatrix) -> tuple[Array, Array]:
    return contingency.sum_rows(), np.bincount(contingency.indices, contingency.data)


def _compute_entropy(sizes: Array) -> float:
    probabilities = sizes / sizes.sum()
    return float(-(probabilities * np.log(probabilities)).sum())
