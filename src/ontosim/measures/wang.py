"""The measure of Wang, Du, Payattakool, Yu and Chen (2007), which weights ancestors by their distance."""

import math
from collections.abc import Mapping

import numpy as np

from ontosim._core.arrays import Arrays, CsrMatrix
from ontosim.engine.overlap import Overlap, Reduction
from ontosim.engine.scorer import Formula
from ontosim.errors import OptionError
from ontosim.measures.registry import ExplanationText, MeasureImplementation, MeasureInputs, registered
from ontosim.ontology.graph import collapse_cycles, compute_shortest_paths
from ontosim.ontology.identifiers import IS_A, PART_OF
from ontosim.ontology.model import Ontology

_DEFAULT_WEIGHTS = {IS_A: 0.8, PART_OF: 0.6}


@registered("sum of S(a, c) + S(b, c) over common c / sum of all S(a, .) and S(b, .)", "Wang et al. 2007")
def wang(inputs: MeasureInputs, *, weights: Mapping[str, float] = _DEFAULT_WEIGHTS) -> MeasureImplementation:
    """S(a, c) is the maximum product of edge weights on a path from a to c. Weight 0 removes a relation."""
    ontology = inputs.ontology
    ontology.check_relations(weights)
    if max(weights.values()) > 1:
        raise OptionError(f"weights must be in [0, 1], got {max(weights.values()):g}.")
    weights = {ontology.relation_key(name): weight for name, weight in weights.items()}
    s_values = CsrMatrix.unpack(ontology.prepared(f"wang {weights}", lambda: _compute_s_values(ontology, weights)), "s")
    totals = s_values.sum_rows()

    def explain(a: int, b: int) -> ExplanationText:
        values_a, values_b = s_values.get_row_entries(a), s_values.get_row_entries(b)
        common = {c: values_a[c] + values_b[c] for c in values_a if c in values_b}
        if not common:
            return ExplanationText("no common ancestor")
        top_ancestor = inputs.format_concept(max(common, key=common.__getitem__))
        weight = f"{sum(common.values()):.2f} of {totals[a] + totals[b]:.2f}"
        return ExplanationText(f"common ancestors hold {weight} in weight, most of all {top_ancestor}")

    common_sum = Overlap(Reduction.SUM, s_values)
    return MeasureImplementation(
        Formula(lambda a, b, s: np.minimum(s / (a[totals] + b[totals]), 1), common_sum, groups=inputs.aspects), explain
    )


def _compute_s_values(ontology: Ontology, weights: Mapping[str, float]) -> Arrays:
    component_index = ontology.subclass_taxonomy.component_index
    edges = ontology.weighted_edges(
        {name: -math.log(weight) for name, weight in weights.items() if weight}, component_index
    )
    costs = compute_shortest_paths(edges, collapse_cycles(edges)[1]).take(component_index)
    return costs.with_data(np.exp(-costs.data)).pack("s")
