"""The context-aware model of Dong, Hussain and Chang (2011)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.validation import check_fraction
from ontosim.engine.overlap import Overlap, Reduction
from ontosim.engine.scorer import Formula, Operand
from ontosim.errors import format_truncated_list
from ontosim.measures.information_content import build_sparse_form, compute_max_ic, resnik_normalized
from ontosim.measures.registry import ExplanationText, MeasureImplementation, MeasureInputs, registered

if TYPE_CHECKING:
    from ontosim.engine.scorer import SparseForm

_CITATION = "Dong, Hussain and Chang 2011"
_GRID = {"beta": tuple(step / 10 for step in range(11))}
_MAX_SUMMARY_COMPONENTS, _MAX_DETAIL_COMPONENTS = 3, 15


@registered("the cosine of the two pseudo-concepts", _CITATION)
def pseudo_concept(inputs: MeasureInputs, *, exclude: tuple[str, ...] = ()) -> MeasureImplementation:
    from ontosim.measures.pseudo_concepts import PseudoConcepts

    pseudo = PseudoConcepts(inputs.ontology, exclude)

    def explain(a: int, b: int) -> ExplanationText:
        shared, only_a, only_b = pseudo.compare(a, b)
        only = {f"Only in {inputs.format_concept(a)}": only_a, f"Only in {inputs.format_concept(b)}": only_b}
        lists = {"Shared components": shared, **only}
        details = {title: _format_components(items, _MAX_DETAIL_COMPONENTS) for title, items in lists.items()}
        return ExplanationText(f"shared components: {_format_components(shared, _MAX_SUMMARY_COMPONENTS)}", details)

    def compute_cosine(a: Operand, b: Operand, agreeing: Array, contradicting: Array | float = 0) -> Array:
        agreeing -= contradicting
        return np.clip(agreeing, 0, 1, out=agreeing)

    def build_form() -> SparseForm:
        form = build_sparse_form(inputs, vectors, vectors)
        return form._replace(irregular=form.irregular | (contradictions.row_lengths > 0))

    vectors, contradictions = pseudo.vectors, pseudo.compute_contradictions()
    overlaps = [Overlap(Reduction.DOT, vectors)]
    if len(contradictions.indices):
        overlaps.append(Overlap(Reduction.DOT, contradictions, vectors))
    scorer = Formula(compute_cosine, *overlaps, identity=inputs.taxonomy.component_index)
    scorer.sparse_form = build_form
    return MeasureImplementation(scorer, explain)


@registered("(1 - beta) pseudo_concept + beta resnik_normalized", _CITATION, uses_ic=True, tunable_grid=_GRID)
def dong(inputs: MeasureInputs, *, beta: float = 0.4, exclude: tuple[str, ...] = ()) -> MeasureImplementation:
    check_fraction("beta", beta)
    cosine_measure, resnik_measure = pseudo_concept(inputs, exclude=exclude), resnik_normalized(inputs)
    parts = cosine_measure.scorer, resnik_measure.scorer

    def explain(a: int, b: int) -> ExplanationText:
        cosine, resnik_score = (part.score_pairs(np.array([a]), np.array([b]))[0] for part in parts)
        summary = f"{1 - beta:g} x pseudo-concept cosine {cosine:.4f} + {beta:g} x normalised Resnik {resnik_score:.4f}"
        return ExplanationText(summary, resnik_measure.explain(a, b).details | cosine_measure.explain(a, b).details)

    def build_form() -> SparseForm:
        assert cosine_measure.scorer.sparse_form
        cosine = cosine_measure.scorer.sparse_form()
        weighted = cosine.subjects.with_data((1 - beta) * cosine.subjects.data)
        scale = compute_max_ic(inputs) / (2 * beta) if beta else None
        return build_sparse_form(inputs, weighted, cosine.objects, scale)._replace(irregular=cosine.irregular)

    scorer = Formula(lambda a, b, x, y: (1 - beta) * x + beta * y, *parts)  # eq. 19
    scorer.sparse_form = build_form
    return MeasureImplementation(scorer, explain)


def _format_components(items: list[str], max_count: int) -> str:
    return format_truncated_list(items, "; ", max_count) or "none"
