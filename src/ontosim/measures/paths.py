"""Measures of path length and depth. Equation numbers refer to Dong, Hussain and Chang (2011).

c ranges over common ancestors, l(c) is the length of the path through c, L is the minimum l(c), and D is the
maximum depth in the aspect.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim.engine.overlap import Overlap, Reduction
from ontosim.engine.scorer import Formula
from ontosim.errors import OptionError
from ontosim.measures.registry import ExplanationText, MeasureImplementation, MeasureInputs, registered


@registered("1 / (1 + L)", "Rada et al. 1989")
def path(inputs: MeasureInputs) -> MeasureImplementation:
    return build_path_measure(inputs, inputs.taxonomy.ancestor_distances, lambda a, b, length: 1 / (1 + length))


@registered("1 - L / 2D", "Rada et al. 1989")
def rada(inputs: MeasureInputs) -> MeasureImplementation:
    distances, max_length = inputs.taxonomy.ancestor_distances, np.maximum(_compute_max_path_length(inputs), 1)
    return build_path_measure(inputs, distances, lambda a, b, length: 1 - length / a[max_length])  # eq. 3


@registered("max(0, -ln((L + 1) / 2D))", "Leacock and Chodorow 1998", range=(0, np.inf))
def leacock_chodorow(inputs: MeasureInputs) -> MeasureImplementation:
    distances, max_length = inputs.taxonomy.ancestor_distances, _compute_max_path_length(inputs)
    return build_path_measure(  # eq. 5
        inputs,
        distances,
        lambda a, b, length: np.log(np.maximum(a[max_length] / (length + 1), 1)),
        has_unit_diagonal=False,
    )


@registered("greatest 2 depth(c) / (l(c) + 2 depth(c))", "Wu and Palmer 1994")
def wu_palmer(inputs: MeasureInputs) -> MeasureImplementation:
    distances, depth = _get_non_root_distances(inputs, inputs.taxonomy.depth)
    # Eq. 6 equals 1 / (1 + l / 2 depth), so the best ancestor minimizes l / 2 depth.
    costs = distances.with_data(distances.data / (2 * depth))
    return build_path_measure(inputs, costs, lambda a, b, cost: 1 / (1 + cost))


@registered("greatest exp(-alpha l(c)) tanh(beta depth(c))", "Li, Bandar and McLean 2003")
def li(inputs: MeasureInputs, *, alpha: float = 0.2, beta: float = 0.6) -> MeasureImplementation:
    if beta == 0:
        raise OptionError("beta must be positive, got 0: every pair would score 0.")
    return build_li(inputs, inputs.taxonomy.depth, alpha, beta)


def build_li(inputs: MeasureInputs, depth: Array, alpha: float = 0.2, beta: float = 0.6) -> MeasureImplementation:
    distances, depth = _get_non_root_distances(inputs, depth)
    # -log of eq. 15 is additive: each concept contributes its own distance and half of the depth term.
    costs = distances.with_data(alpha * distances.data - np.log(np.tanh(beta * depth)) / 2)
    return build_path_measure(inputs, costs, lambda a, b, cost: np.exp(-cost))


def build_path_measure(
    inputs: MeasureInputs, costs: CsrMatrix, formula: Callable[..., Array], has_unit_diagonal: bool = True
) -> MeasureImplementation:
    """Build a measure that applies `formula` to the minimum total cost of a path through a common ancestor."""
    min_cost = Overlap(Reduction.MIN, costs, initial=np.inf)
    identity = inputs.taxonomy.component_index if has_unit_diagonal else None
    scorer = Formula(formula, min_cost, identity=identity, groups=inputs.aspects)
    return MeasureImplementation(scorer, partial(_explain_path, inputs, costs))


def _explain_path(inputs: MeasureInputs, costs: CsrMatrix, a: int, b: int) -> ExplanationText:
    distances = inputs.taxonomy.ancestor_distances
    length_a, length_b, cost_a, cost_b = (rows.get_row_entries(i) for rows in (distances, costs) for i in (a, b))
    best = min(length_a.keys() & length_b.keys(), key=lambda c: (cost_a.get(c, np.inf) + cost_b.get(c, np.inf), c))
    steps = f"{length_a[best]:g} + {length_b[best]:g} steps"
    return ExplanationText(f"{steps} through {inputs.format_concept(best)}, at depth {inputs.taxonomy.depth[best]}")


def _compute_max_path_length(inputs: MeasureInputs) -> Array:
    return 2 * inputs.taxonomy.compute_aspect_maxima(inputs.taxonomy.depth)


def _get_non_root_distances(inputs: MeasureInputs, depth: Array) -> tuple[CsrMatrix, Array]:
    """Return the distances to ancestors other than the root (which scores 0), and those ancestors' depths."""
    distances = inputs.taxonomy.ancestor_distances
    distances = distances.filter_entries(depth[distances.indices] > 0)
    return distances, depth[distances.indices]
