"""Information content: IC(c) = ln(N / count(c)), from the taxonomy alone or from annotations."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, sort_unique
from ontosim._core.jit import kernel
from ontosim.errors import InputError, OptionError, emit_warning
from ontosim.ontology.annotations import Annotations
from ontosim.ontology.model import Concept, Name, Ontology


class InformationContent(NamedTuple):
    """IC values, which are nonnegative and never decrease from parent to child."""

    values: Array
    source: str
    is_in_nats: bool = True  # False for a scale of 0 to 1, and for a user's table, whose unit is unknown.
    nats_per_unit: Array | float = 1.0  # The probability of a concept is exp(-value * nats_per_unit).

    @property
    def units_per_bit(self) -> float:
        """The divisor that converts values to bits, or 1 if they are not in nats."""
        return math.log(2) if self.is_in_nats else 1.0


def compute_information_content(ontology: Ontology, annotations: Annotations | None) -> InformationContent:
    taxonomy = ontology.taxonomy
    descendant_counts = taxonomy.descendant_counts
    intrinsic = np.log(np.bincount(taxonomy.aspect)[taxonomy.aspect] / descendant_counts)
    if annotations is None:
        return InformationContent(intrinsic, "intrinsic")

    direct = annotations.concepts
    counts = count_rows_per_feature(direct, taxonomy.ancestors, len(taxonomy))[taxonomy.component_index]
    aspects = CsrMatrix(np.arange(len(taxonomy) + 1), taxonomy.aspect.astype(np.int32))
    totals = count_rows_per_feature(direct, aspects, taxonomy.aspect.max() + 1)
    # An unannotated concept gets a pseudocount below 1 that grows with its descendants, so IC stays monotonic.
    counts = np.where(counts > 0, counts, descendant_counts / (descendant_counts + 1))
    values = np.log(np.maximum(totals, 1)[taxonomy.aspect] / counts)
    source = f"from {annotations.source}"
    if not totals.all():
        values = np.where(totals[taxonomy.aspect] > 0, values, intrinsic)
        unannotated = [name for name, total in zip(ontology.aspects or ["all"], totals, strict=True) if not total]
        source += f" (intrinsic in {' and '.join(unannotated)}, for lack of annotations)"
    return InformationContent(values, source)


def count_rows_per_feature(sets: CsrMatrix, features: CsrMatrix, feature_count: int) -> Array:
    """Return the column counts of the boolean product `sets @ features`, without building it."""
    counts, last_rows = np.zeros(feature_count, dtype=np.int64), np.full(feature_count, -1)
    steps = len(sets.indices) * len(features.indices) / max(1, features.row_count)
    _count_distinct_rows(sets[:2], features[:2], last_rows, counts, steps=steps)
    return counts


@kernel
def _count_distinct_rows(
    sets: tuple[Array, Array], features: tuple[Array, Array], last_rows: Array, counts: Array
) -> None:
    (set_indptr, members), (feature_indptr, feature_indices) = sets, features
    for row in range(len(set_indptr) - 1):
        for member in members[set_indptr[row] : set_indptr[row + 1]]:
            for feature in feature_indices[feature_indptr[member] : feature_indptr[member + 1]]:
                counts[feature] += last_rows[feature] != row
                last_rows[feature] = row


def _compute_seco_ic(ontology: Ontology) -> InformationContent:
    """1 - ln(descendant count) / ln N: Seco, Veale and Hayes (2004)."""
    aspect = ontology.taxonomy.aspect
    log_size = np.log(np.maximum(np.bincount(aspect), 2))[aspect]
    values = compute_information_content(ontology, None).values / log_size
    return InformationContent(values, "Seco", is_in_nats=False, nats_per_unit=log_size)


def _compute_zhou_ic(ontology: Ontology) -> InformationContent:
    """The mean of Seco's IC and ln(depth + 1) / ln(max depth + 1): Zhou, Wang and Gu (2008)."""
    seco, taxonomy = _compute_seco_ic(ontology), ontology.taxonomy
    log_depth = np.log(taxonomy.depth[: len(ontology)] + 1.0)
    max_log_depth = np.maximum(taxonomy.compute_aspect_maxima(log_depth), math.log(2))
    return seco._replace(values=(seco.values + log_depth / max_log_depth) / 2, source="Zhou")


def _compute_sanchez_ic(ontology: Ontology) -> InformationContent:
    """-ln((leaves / subsumers + 1) / (all leaves + 1)): Sanchez, Batet and Isern (2011)."""
    taxonomy, concept_count = ontology.taxonomy, len(ontology)
    is_leaf = taxonomy.component_index == np.arange(concept_count)
    is_leaf[taxonomy.component_parents.indices] = False
    leaves = np.flatnonzero(is_leaf)
    leaf_counts = taxonomy.count_components(taxonomy.ancestors.take(leaves))
    totals = np.bincount(taxonomy.aspect[leaves])[taxonomy.aspect]
    return InformationContent(np.log((totals + 1) / (leaf_counts / taxonomy.ancestors.row_lengths + 1)), "Sanchez")


IC_MODELS: dict[str, Callable[[Ontology], InformationContent]] = {
    "intrinsic": lambda ontology: compute_information_content(ontology, None),
    "seco": _compute_seco_ic,
    "sanchez": _compute_sanchez_ic,
    "zhou": _compute_zhou_ic,
}


def resolve_ic_option(ontology: Ontology, ic: str | Mapping[Name, float]) -> InformationContent:
    """Return the information content for the `ic` argument: a model name or a mapping."""
    if isinstance(ic, str) and ic.strip().lower() in IC_MODELS:
        return IC_MODELS[ic.strip().lower()](ontology)
    # Also accept a pandas Series, which is not a Mapping.
    if isinstance(ic, str) or not hasattr(ic, "items"):
        raise OptionError(f"ic must be one of {', '.join(IC_MODELS)}, or map concepts to numbers, not {ic!r:.60}.")
    entries = dict(ic.items())
    try:
        values = np.array(list(entries.values()), dtype=np.float64).reshape(len(entries))
    except (TypeError, ValueError) as error:
        raise OptionError(f"Each value of ic must be one number ({error}).") from error
    return complete_ic_values(ontology, ontology.indices(list(entries)), values, "the given table")


def complete_ic_values(ontology: Ontology, concepts: Array, values: Array, name: str) -> InformationContent:
    """Fill in missing user-supplied IC values and make them monotonic from parent to child.

    NaN is missing, and so is infinity, which other tools assign to unannotated concepts.
    """
    if (negative := np.flatnonzero(values < 0)).size:
        raise InputError(
            f"{Concept(ontology, concepts[negative[0]])} has an IC of {values[negative[0]]:g} in {name}. "
            "Give values of 0 or more, such as -ln p."
        )
    is_finite = np.isfinite(values)
    concepts, values = concepts[is_finite], np.abs(values[is_finite])  # -ln 1 is often written -0.
    if not len(values):
        raise InputError(f"There is no IC value in {name}. Give each concept a number.")
    taxonomy, concept_count = ontology.taxonomy, len(ontology)
    components = taxonomy.component_index[concepts]
    supplied = np.full(concept_count, np.inf)
    # A merged concept is at least as frequent as each of its members.
    np.minimum.at(supplied, components, values)
    is_missing = np.isinf(supplied)
    supplied[is_missing] = 0
    completed = np.maximum.reduceat(supplied[taxonomy.ancestors.indices], taxonomy.ancestors.indptr[:-1])
    is_raised = completed[components] > supplied[components]
    for affected, problem, rule in (
        (sort_unique(concepts[values > supplied[components]]), "several values", "the minimum"),
        (np.flatnonzero(is_missing[taxonomy.component_index]), "no value", "the maximum of its ancestors, or 0"),
        (sort_unique(concepts[is_raised]), "a value below an ancestor's", "the maximum"),
    ):
        if len(affected):
            emit_warning(
                f"IC in {name} has {problem} for {len(affected):,} of {concept_count:,} concepts, such as "
                f"{Concept(ontology, affected[0])}. Each takes {rule}."
            )
    return InformationContent(completed, f"from {name}", is_in_nats=False)
