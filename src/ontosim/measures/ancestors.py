"""Measures over all common ancestors. A and B are the two concepts' reflexive ancestor sets."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.validation import check_fraction
from ontosim.engine.overlap import Overlap, Reduction
from ontosim.engine.scorer import Formula, Operand
from ontosim.measures.information_content import EPSILON, compute_half_ic, explain_mica, find_common_ancestors, resnik
from ontosim.measures.registry import ExplanationText, MeasureImplementation, MeasureInputs, registered


@registered("|A and B| / |A or B|", "Jaccard 1901")
def jaccard(inputs: MeasureInputs) -> MeasureImplementation:
    return tversky(inputs, alpha=1, beta=1)


@registered("2 |A and B| / (|A| + |B|)", "Dice 1945")
def dice(inputs: MeasureInputs) -> MeasureImplementation:
    return tversky(inputs, alpha=0.5, beta=0.5)


@registered("|A and B| / (|A and B| + alpha |A - B| + beta |B - A|)", "Tversky 1977", symmetric=False)
def tversky(inputs: MeasureInputs, *, alpha: float = 0.8, beta: float = 0.2) -> MeasureImplementation:
    check_fraction("alpha", alpha)
    check_fraction("beta", beta)
    ancestors, sizes = inputs.taxonomy.ancestors, inputs.component_sizes
    totals = ancestors.with_data(sizes[ancestors.indices]).sum_rows()

    def explain(a: int, b: int) -> ExplanationText:
        common_count = sizes[find_common_ancestors(inputs, a, b)].sum()
        return ExplanationText(f"{common_count} in common, of {totals[a]:.0f} and {totals[b]:.0f} ancestors")

    formula = build_tversky_formula(totals, alpha, beta)
    return MeasureImplementation(Formula(formula, _build_common_sum(inputs, sizes), groups=inputs.aspects), explain)


def build_tversky_formula(totals: Array, alpha: float, beta: float) -> Callable[..., Array]:
    """Return Tversky's ratio as a function of the common weight, given each concept's total feature weight."""

    def compute_ratio(a: Operand, b: Operand, common: Array) -> Array:
        denominator = common + (alpha * (a[totals] - common) + beta * (b[totals] - common))
        return np.asarray(np.divide(common, np.maximum(denominator, EPSILON, out=denominator), out=common))

    return compute_ratio


@registered("sqrt(jaccard M), with M in bits", "Smedley et al. 2013", uses_ic=True, range=(0, np.inf))
def phenodigm(inputs: MeasureInputs) -> MeasureImplementation:
    jaccard_measure, resnik_measure, bit = jaccard(inputs), resnik(inputs), inputs.information.units_per_bit

    def explain(a: int, b: int) -> ExplanationText:
        text = resnik_measure.explain(a, b)
        return text._replace(summary=f"{jaccard_measure.explain(a, b).summary}; {text.summary}")

    parts = jaccard_measure.scorer, resnik_measure.scorer
    scorer = Formula(lambda a, b, overlap, mica: np.sqrt(overlap * mica / bit), *parts, groups=inputs.aspects)
    return MeasureImplementation(scorer, explain)


@registered("2 (mean IC(c) where above 0) / (IC(a) + IC(b))", "Mazandu and Mulder 2013", uses_ic=True)
def xgrasm(inputs: MeasureInputs) -> MeasureImplementation:
    ic, half_ic = inputs.information.values, compute_half_ic(inputs)
    informative_sizes = inputs.component_sizes * (ic > 0)
    scorer = Formula(
        # Clip to 1: rounding can make a mean of equal values exceed them.
        lambda a, b, ic_sum, count: np.minimum(ic_sum / np.maximum(count, 1) / (a[half_ic] + b[half_ic]), 1),
        _build_common_sum(inputs, informative_sizes * ic),
        _build_common_sum(inputs, informative_sizes),
        identity=inputs.taxonomy.component_index,
        groups=inputs.aspects,
    )
    return MeasureImplementation(scorer, partial(_explain_mean, inputs, informative_sizes))


def _explain_mean(inputs: MeasureInputs, informative_sizes: Array, a: int, b: int) -> ExplanationText:
    ic, common = inputs.information.values, find_common_ancestors(inputs, a, b)
    summary = "no common ancestor with IC above 0"
    if count := informative_sizes[common].sum():
        mean = np.average(ic[common], weights=informative_sizes[common])
        summary = f"mean IC {mean:.2f} over {count} in common, against {ic[a]:.2f} and {ic[b]:.2f}"
    return explain_mica(inputs, a, b)._replace(summary=summary)


def _build_common_sum(inputs: MeasureInputs, weights: Array) -> Overlap:
    ancestors = inputs.taxonomy.ancestors
    return Overlap(Reduction.SUM, ancestors.with_data((weights / 2)[ancestors.indices]))
