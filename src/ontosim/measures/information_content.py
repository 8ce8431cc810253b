"""Measures of information content (IC). Equation numbers refer to Dong, Hussain and Chang (2011).

M is the IC of the most informative common ancestor (MICA), and maxIC is the maximum IC in the aspect.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim._core.validation import check_choice, check_fraction
from ontosim.engine.overlap import Overlap, Reduction
from ontosim.engine.scorer import Formula
from ontosim.errors import OptionError
from ontosim.measures.paths import build_path_measure
from ontosim.measures.registry import ExplanationText, MeasureImplementation, MeasureInputs, registered
from ontosim.ontology.graph import compute_shortest_paths

if TYPE_CHECKING:
    from ontosim.engine.scorer import SparseForm

# Replaces a zero denominator. The numerator is then 0 too.
EPSILON = 1e-300

_MAX_ALPHA = 100


@registered("M", "Resnik 1995", uses_ic=True, range=(0, np.inf))
def resnik(inputs: MeasureInputs) -> MeasureImplementation:
    scale = np.full(len(inputs.ontology), 0.5)
    return build_mica_measure(inputs, lambda a, b, mica: mica, scale, has_unit_diagonal=False)  # eq. 7


@registered("M / maxIC", "Dong, Hussain and Chang 2011", uses_ic=True)
def resnik_normalized(inputs: MeasureInputs) -> MeasureImplementation:
    max_ic = compute_max_ic(inputs)
    return build_mica_measure(inputs, lambda a, b, mica: mica / a[max_ic], max_ic / 2)  # eq. 18


@registered("2M / (IC(a) + IC(b))", "Lin 1998", uses_ic=True)
def lin(inputs: MeasureInputs) -> MeasureImplementation:
    half_ic = compute_half_ic(inputs)  # eq. 8
    return build_mica_measure(inputs, lambda a, b, mica: np.divide(mica, a[half_ic] + b[half_ic], out=mica), half_ic)


@registered("1 - (IC(a) + IC(b) - 2M) / (2 maxIC)", "Jiang and Conrath 1997", uses_ic=True)
def jiang_conrath(
    inputs: MeasureInputs,
    *,
    alpha: float = 0.0,
    beta: float = 1.0,
    weights: Mapping[str, float] = {},
    form: str = "linear",
) -> MeasureImplementation:
    check_fraction("beta", beta)
    ic, max_ic = inputs.information.values, compute_max_ic(inputs)
    max_distance = 2 * max_ic
    forms: dict[str, Callable[..., Array]] = {
        "linear": lambda a, b, distance: 1 - np.minimum(distance, a[max_distance]) / a[max_distance],  # eq. 14
        "capped": lambda a, b, distance: 1 - np.minimum(distance, a[max_ic]) / a[max_ic],
        "inverse": lambda a, b, distance: 1 / (1 + distance),
    }
    similarity = forms[check_choice("form", form, forms)]
    if (alpha, beta) == (0, 1) and not weights:
        return build_mica_measure(inputs, lambda a, b, mica: similarity(a, b, a[ic] + b[ic] - 2 * mica))
    return build_path_measure(inputs, _compute_jiang_conrath_costs(inputs, alpha, beta, weights), similarity)


@registered("(3M - IC(a) - IC(b)) / maxIC", "Pirro and Seco 2008", uses_ic=True, range=(-2, 1))
def pirro_seco(inputs: MeasureInputs) -> MeasureImplementation:
    ic, max_ic = inputs.information.values, compute_max_ic(inputs)
    return build_mica_measure(inputs, lambda a, b, mica: (3 * mica - (a[ic] + b[ic])) / a[max_ic])  # eq. 9


@registered("lin (1 - p), where p is the probability that M stands for", "Schlicker et al. 2006", uses_ic=True)
def schlicker(inputs: MeasureInputs) -> MeasureImplementation:
    nats = np.broadcast_to(inputs.information.nats_per_unit, len(inputs.ontology))
    return _build_weighted_lin(inputs, lambda a, mica: 1 - np.exp(-mica * a[nats]))


@registered("lin (1 - 1 / (1 + M))", "Li et al. 2010", uses_ic=True)
def information_coefficient(inputs: MeasureInputs) -> MeasureImplementation:
    return _build_weighted_lin(inputs, lambda a, mica: mica / (1 + mica))


def _build_weighted_lin(inputs: MeasureInputs, weight: Callable[..., Array]) -> MeasureImplementation:
    half_ic = compute_half_ic(inputs)
    return build_mica_measure(
        inputs, lambda a, b, mica: mica / (a[half_ic] + b[half_ic]) * weight(a, mica), has_unit_diagonal=False
    )


def compute_half_ic(inputs: MeasureInputs) -> Array:
    """Return IC / 2, floored at `EPSILON`, so that Lin's denominator is a sum of two entries."""
    return np.maximum(inputs.information.values / 2, EPSILON)


def compute_max_ic(inputs: MeasureInputs) -> Array:
    return np.maximum(inputs.taxonomy.compute_aspect_maxima(inputs.information.values), EPSILON)


def get_informative_ancestors(inputs: MeasureInputs) -> CsrMatrix:
    """Return each concept's ancestors that have a positive IC, with that IC as the value."""
    ancestors = inputs.taxonomy.ancestors
    values = inputs.information.values[ancestors.indices]
    return ancestors.with_data(values).filter_entries(values > 0)


def build_mica_measure(
    inputs: MeasureInputs, formula: Callable[..., Array], scale: Array | None = None, has_unit_diagonal: bool = True
) -> MeasureImplementation:
    """Build a measure from a formula of M. Pass `scale` if it is M / (scale[a] + scale[b]), to prune top-k."""
    ancestors = inputs.taxonomy.ancestors
    # max(IC) = -min(-IC / 2 + -IC / 2), which the min-sum kernel computes.
    min_sum = Overlap(Reduction.MIN, ancestors.with_data((inputs.information.values / -2)[ancestors.indices]))
    identity = inputs.taxonomy.component_index if has_unit_diagonal else None
    scorer = Formula(lambda a, b, s: formula(a, b, np.abs(s, out=s)), min_sum, identity=identity, groups=inputs.aspects)
    if scale is not None:
        scorer.sparse_form = partial(build_sparse_form, inputs, scale=scale)
    return MeasureImplementation(scorer, partial(explain_mica, inputs))


def build_sparse_form(
    inputs: MeasureInputs,
    subjects: CsrMatrix | None = None,
    objects: CsrMatrix | None = None,
    scale: Array | None = None,
) -> SparseForm:
    """Build the form subjects[a] . objects[b] + M / (scale[a] + scale[b]), omitting terms that are None."""
    from ontosim.engine.scorer import SparseForm

    n, component_index = len(inputs.ontology), inputs.taxonomy.component_index
    empty = CsrMatrix(np.zeros(n + 1, dtype=np.int64), np.empty(0, dtype=np.int32))
    return SparseForm(
        empty if subjects is None else subjects,
        empty if objects is None else objects,
        empty if scale is None else get_informative_ancestors(inputs),
        np.ones(n) if scale is None else scale,
        # Equivalent concepts score 1 by definition.
        irregular=np.bincount(component_index)[component_index] > 1,
    )


def find_common_ancestors(inputs: MeasureInputs, a: int, b: int) -> Array:
    ancestors = inputs.taxonomy.ancestors
    return np.intersect1d(ancestors.get_row(a), ancestors.get_row(b), assume_unique=True)


def explain_mica(inputs: MeasureInputs, a: int, b: int) -> ExplanationText:
    ic, depth = inputs.information.values, inputs.taxonomy.depth
    common = find_common_ancestors(inputs, a, b).tolist()
    details = {"Information content": f"{inputs.format_concept(a)} {ic[a]:.4f}; {inputs.format_concept(b)} {ic[b]:.4f}"}
    if not common:
        return ExplanationText("no common ancestor", {"Common ancestor": "none", **details})
    mica = min(common, key=lambda c: (-ic[c], -depth[c], c))
    name = inputs.format_concept(mica)
    summary = f"common ancestor {name} has IC {ic[mica]:.2f}, against {ic[a]:.2f} and {ic[b]:.2f}"
    return ExplanationText(summary, {"Common ancestor": f"{name}, IC {ic[mica]:.4f}", **details})


def _compute_jiang_conrath_costs(
    inputs: MeasureInputs, alpha: float, beta: float, weights: Mapping[str, float]
) -> CsrMatrix:
    """Return the minimum sum of edge weights from each concept to each of its ancestors (eqs. 10 and 11)."""
    if alpha > _MAX_ALPHA:
        raise OptionError(f"alpha must be at most {_MAX_ALPHA}, got {alpha:g}.")
    taxonomy, n = inputs.taxonomy, len(inputs.ontology)
    edges = _build_typed_edges(inputs, weights)
    child, parent = edges.row_indices, edges.indices
    ic = np.concatenate([inputs.information.values, np.zeros(edges.row_count - n)])
    fan_out = np.bincount(parent, minlength=edges.row_count)
    mean_fan_out = len(parent) / max(1, int(np.count_nonzero(fan_out)))
    level = taxonomy.depth[parent] + 1
    density = beta + (1 - beta) * mean_fan_out / fan_out[parent]
    costs = density * ((level + 1) / level) ** alpha * (ic[child] - ic[parent]) * edges.data
    return compute_shortest_paths(edges.with_data(costs), taxonomy.depth).take(taxonomy.component_index)


def _build_typed_edges(inputs: MeasureInputs, weights: Mapping[str, float]) -> CsrMatrix:
    """Return the edges between components, including virtual roots, with each relation's weight T."""
    ontology, taxonomy = inputs.ontology, inputs.taxonomy
    ontology.check_relations(weights)
    weights_by_key = {ontology.relation_key(name): weight for name, weight in weights.items()}
    relation_weights = {name: weights_by_key.get(ontology.relation_key(name), 1.0) for name in ontology.relations}
    edges = ontology.weighted_edges(relation_weights, taxonomy.component_index)
    distances = taxonomy.ancestor_distances
    is_root_edge = (
        (distances.indices >= len(ontology))
        & (distances.data == 1)
        & (taxonomy.component_index == np.arange(len(ontology)))[distances.row_indices]
    )
    return CsrMatrix.from_pairs(
        np.concatenate([edges.row_indices, distances.row_indices[is_root_edge]]),
        np.concatenate([edges.indices, distances.indices[is_root_edge]]),
        len(taxonomy.depth),
        np.concatenate([edges.data, np.ones(np.count_nonzero(is_root_edge))]),
    )
