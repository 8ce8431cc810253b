"""The weighted mean of the three components (formula 1 of the paper)."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim.engine.scorer import Formula, Operand
from ontosim.errors import OptionError
from ontosim.measures.registry import ExplanationText, MeasureImplementation, MeasureInputs


class Component(NamedTuple):
    """`mask` marks the concepts for which the component is defined. None means all."""

    weight: float
    implementation: MeasureImplementation
    mask: Array | None = None


class _WeightedMean(Formula):
    def split_rows(self, row_count: int, column_count: int) -> list[slice]:
        """Use the first component's blocks, since the network searches many rows in one batch."""
        return self._scorers[0].split_rows(row_count, column_count)


def blend_components(context: MeasureInputs, components: Mapping[str, Component]) -> MeasureImplementation:
    """For each pair, renormalize the weights over the components that are defined for both concepts."""
    if not (max_weight := max((component.weight for component in components.values()), default=0)):
        raise OptionError("The weights network, information and names are all 0. Raise at least one.")

    def compute_weights(a: Operand, b: Operand) -> list[Array | float]:
        return [
            weight / max_weight * (1 if mask is None else a[mask] & b[mask]) for weight, _, mask in components.values()
        ]

    def compute_mean(a: Operand, b: Operand, *scores: Array) -> Array:
        pair_weights = compute_weights(a, b)
        total = np.asarray(sum(pair_weights))
        weighted_sum = sum(weight * score for weight, score in zip(pair_weights, scores, strict=True))
        return np.divide(weighted_sum, np.where(total > 0, total, 1))

    def explain(a: int, b: int) -> ExplanationText:
        if context.taxonomy.component_index[a] == context.taxonomy.component_index[b]:
            return ExplanationText("the same concept", {})
        pair = np.array([a]), np.array([b])
        pair_weights = np.hstack(compute_weights(*map(Operand, pair)))
        summands, details = [], {}
        for (name, component), weight in zip(components.items(), pair_weights, strict=True):
            scorer, explanation = component.implementation.scorer, ExplanationText("different aspects", {})
            if scorer.groups is None or scorer.groups[a] == scorer.groups[b]:
                explanation = component.implementation.explain(a, b)
            if weight:
                summands.append(f"{weight / pair_weights.sum():.2f} x {name} {scorer.score_pairs(*pair)[0]:.4f}")
            details[name.capitalize()] = explanation.summary if weight else f"does not apply: {explanation.summary}"
            details |= explanation.details
        return ExplanationText(" + ".join(summands) or "no part applies", details)

    scorers = [component.implementation.scorer for component in components.values()]
    return MeasureImplementation(
        _WeightedMean(compute_mean, *scorers, identity=context.taxonomy.component_index), explain
    )
