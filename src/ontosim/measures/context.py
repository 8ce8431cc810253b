"""The default measure, `context`: a weighted mean of structural and lexical parts, after Dong et al. (2011)."""

from functools import partial

import numpy as np

from ontosim._core.arrays import Array, Arrays, CsrMatrix
from ontosim._core.cache import compute_hash
from ontosim.engine.overlap import Overlap, Reduction
from ontosim.engine.scorer import Formula, Operand, Scorer
from ontosim.errors import OptionError
from ontosim.measures.dong import pseudo_concept
from ontosim.measures.information_content import build_sparse_form, explain_mica
from ontosim.measures.registry import ExplanationText, MeasureImplementation, MeasureInputs, registered

_DESCRIPTIONS = {
    "distance": "nearness in the taxonomy, by information content",
    "ancestors": "cosine of the ancestors, by information content and nearness",
    "lineage": "one lies above the other",
    "related": "cosine of the ancestors together with those of related concepts",
    "properties": "cosine of the pseudo-concepts",
    "links": "a relation joins the two",
    "near_links": "a relation joins the two, discounted if they are far apart in the taxonomy",
    "labels": "cosine of the labels' words",
    "text": "cosine of the words in names and definitions, with the parents' and children's",
    "embeddings": "cosine of the labels' embeddings",
}
_SPARSE_PARTS = tuple(name for name in _DESCRIPTIONS if name != "embeddings")

# The share of the weighted mean that the embeddings take.
EMBEDDING_WEIGHT = 0.15


@registered(
    "the weighted mean of structural and lexical parts, rescaled so that the midpoint scores 0.5",
    "ontosim",
    uses_ic=True,
    tunable_weights=_SPARSE_PARTS,
    linear_parameters={"midpoint": 0.5, "embeddings": ""},
)
def context(
    inputs: MeasureInputs,
    *,
    distance: float = 0.25,
    ancestors: float = 0.0,
    lineage: float = 0.0,
    related: float = 0.0,
    properties: float = 0.02,
    links: float = 0.0,
    near_links: float = 0.32,
    labels: float = 0.19,
    text: float = 0.22,
    midpoint: float = 0.11,
    embeddings: str = "",
    exclude: tuple[str, ...] = (),
) -> MeasureImplementation:
    if not 0 < midpoint < 1:
        raise OptionError(f"midpoint must be in (0, 1), got {midpoint:g}.")
    values = distance, ancestors, lineage, related, properties, links, near_links, labels, text
    parts = _SparseParts(inputs, dict(zip(_SPARSE_PARTS, values, strict=True)), exclude)
    scorers: list[Scorer] = [Overlap(Reduction.DOT, parts.subjects, parts.objects)]
    if has_embeddings := bool(embeddings):
        from ontosim.text.concept_embeddings import build_label_scorer
        from ontosim.text.embeddings import Encoder

        encoder = Encoder(embeddings.lower() == "true" or embeddings, inputs.ontology.uses_cache)
        scorers.append(build_label_scorer(inputs.ontology, encoder))

    def combine(a: Operand, b: Operand, mean: Array, cosine: Array | None = None) -> Array:
        if cosine is not None:
            mean *= 1 - EMBEDDING_WEIGHT
            mean += EMBEDDING_WEIGHT * cosine
        return _rescale(mean, midpoint)

    def explain(a: int, b: int) -> ExplanationText:
        details = explain_mica(inputs, a, b).details
        if inputs.taxonomy.component_index[a] == inputs.taxonomy.component_index[b]:
            return ExplanationText("the same concept", details)
        weights, scores = parts.weights, parts.score_parts(a, b)
        if has_embeddings:
            weights = {name: (1 - EMBEDDING_WEIGHT) * w for name, w in weights.items()} | {
                "embeddings": EMBEDDING_WEIGHT
            }
            scores["embeddings"] = scorers[1].score_pairs(np.array([a]), np.array([b]))[0]
        summary, shares = _explain_shares(weights, scores, midpoint)
        details = details | shares
        if weights.keys() & {"text", "labels"}:
            from ontosim.text.concepts import find_shared_words

            details["Shared words"] = ", ".join(find_shared_words(inputs.ontology, a, b)) or "none"
        if "properties" in weights:
            details |= pseudo_concept(inputs, exclude=exclude).explain(a, b).details
        return ExplanationText(summary, details)

    scorer = Formula(combine, *scorers, identity=inputs.taxonomy.component_index)
    if has_embeddings:  # The dense product is fast only on tall blocks.
        scorer.split_rows = scorers[1].split_rows  # type: ignore[method-assign]
    else:  # Rescaling is monotonic, so the unscaled dot product finds the same neighbors.
        scorer.sparse_form = partial(build_sparse_form, inputs, parts.subjects, parts.objects)
    return MeasureImplementation(scorer, explain)


class _SparseParts:
    """The concatenated vectors of the parts with a positive weight. `subjects[a] . objects[b]` is their mean."""

    def __init__(self, inputs: MeasureInputs, weights: dict[str, float], exclude: tuple[str, ...]) -> None:
        weights = {name: weight for name, weight in weights.items() if weight}
        if not weights:
            raise OptionError("Every weight of context is 0. At least one must be positive.")

        def prepare() -> Arrays:
            from ontosim.measures.context_parts import build_part_arrays

            return build_part_arrays(inputs, weights, exclude)

        arrays = inputs.ontology.prepared(
            f"context {compute_hash(inputs.information.values, weights, exclude)}", prepare
        )
        self._names, self._offsets = list(weights), arrays["offsets"]
        self.weights = {
            name: weight for name, weight in zip(weights, arrays["weights"].tolist(), strict=True) if weight
        }
        self.objects = CsrMatrix.unpack(arrays, "vectors")
        self.subjects = self.objects._replace(indices=arrays["subject_indices"])

    def score_parts(self, a: int, b: int) -> dict[str, float]:
        """Return the unweighted score of each part."""
        vector_a, vector_b = self.subjects.get_row_entries(a), self.objects.get_row_entries(b)
        shared = [dimension for dimension in vector_a if dimension in vector_b]
        products = [vector_a[dimension] * vector_b[dimension] for dimension in shared]
        terms = np.bincount(np.searchsorted(self._offsets, shared, "right") - 1, products, len(self._names))
        return {name: terms[self._names.index(name)] / weight for name, weight in self.weights.items()}


def _rescale(mean: Array, midpoint: float) -> Array:
    """Multiply the odds of `mean` in place, so that 0 and 1 are fixed and `midpoint` maps to 0.5."""
    odds_ratio = (1 - midpoint) / midpoint
    denominator = (odds_ratio - 1) * mean
    denominator += 1
    mean *= odds_ratio
    mean /= denominator
    return np.minimum(mean, 1, out=mean)


def _explain_shares(weights: dict[str, float], scores: dict[str, float], midpoint: float) -> tuple[str, dict[str, str]]:
    """Divide the rescaled score among the parts, in proportion to their terms in the weighted mean."""
    terms = {name: weight * scores[name] for name, weight in weights.items()}
    mean = sum(terms.values())
    gain = _rescale(np.array([mean]), midpoint)[0] / mean if mean else 0
    shares = {name: gain * terms[name] for name in sorted(terms, key=lambda name: -terms[name])}
    summary = " + ".join(f"{name} {share:.4f}" for name, share in shares.items() if share > 0)
    return summary or "nothing in common", {
        f"Share of {name}": f"{share:.4f}, from {scores[name]:.4f} x weight {weights[name]:.2f} ({_DESCRIPTIONS[name]})"
        for name, share in shares.items()
    }
