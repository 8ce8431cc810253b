"""Measures that learn a function on the concepts and compare its values (Gao, Liang and Gao 2015)."""

import numpy as np

from ontosim._core.arrays import Array, Arrays
from ontosim._core.validation import check_choice, check_fraction, check_positive_int
from ontosim.engine.dense import MAX_DIMENSIONS, Cosine, quantize_vectors
from ontosim.engine.scorer import Formula
from ontosim.errors import OptionError
from ontosim.measures.registry import ExplanationText, MeasureImplementation, MeasureInputs, registered
from ontosim.ontology.model import Ontology

_MAX_LANDMARKS = 5000


@registered("1 / (1 + |f(a) - f(b)|), for a learned number f", "Gao, Liang and Gao 2015", is_quick=False)
def learned_scalar(
    inputs: MeasureInputs,
    *,
    labelled: int = 250,
    landmarks: int = 500,
    smoothing: float = 0.01,
    sparsity: float = 0.01,
    laplacian: str = "normalized",
    seed: int = 0,
) -> MeasureImplementation:
    ontology = inputs.ontology
    check_positive_int("labelled", labelled)
    _check_count("landmarks", landmarks, _MAX_LANDMARKS)
    check_fraction("sparsity", sparsity)
    check_laplacian(laplacian)

    def train() -> Arrays:
        from ontosim.learning.features import build_vertex_vectors, compute_preorder_positions
        from ontosim.learning.low_rank import NystromKernel, Penalties, choose_landmarks, generate_permutation

        train_indices = generate_permutation(len(ontology), seed)[:labelled]
        landmark_indices = choose_landmarks(len(ontology), train_indices, landmarks, seed)
        kernel = NystromKernel(build_vertex_vectors(ontology).rows, landmark_indices, laplacian == "normalized")
        labels = compute_preorder_positions(inputs.taxonomy)[train_indices, None]
        (weights,) = kernel.fit_weights(train_indices, labels, [Penalties(smoothing, sparsity)])
        return {"f": (kernel.vectors @ weights[:, 0])[inputs.taxonomy.component_index]}

    key = f"learned_scalar {labelled} {landmarks} {smoothing} {sparsity} {laplacian} {seed}"
    f = ontology.prepared(key, train)["f"]

    def explain(a: int, b: int) -> ExplanationText:
        return ExplanationText(f"the learned values are {f[a]:.4f} and {f[b]:.4f}")

    return MeasureImplementation(Formula(lambda a, b: 1 / (1 + np.abs(a[f] - b[f]))), explain)


@registered("the cosine of learned vectors", "ontosim, after Gao, Liang and Gao 2015", is_quick=False)
def learned(
    inputs: MeasureInputs, *, dimensions: int = 512, smoothing: float = 0.75, seed: int = 0
) -> MeasureImplementation:
    vectors = train_concept_vectors(inputs.ontology, dimensions, smoothing, seed)

    def explain(a: int, b: int) -> ExplanationText:
        return ExplanationText(f"the cosine of {dimensions} values, learned from ancestors, names and neighbours")

    return MeasureImplementation(Cosine(vectors, inputs.taxonomy.component_index), explain)


def train_concept_vectors(ontology: Ontology, dimensions: int, smoothing: float, seed: int) -> Array:
    """Return quantized random projections of the vertex vectors, smoothed along the taxonomy's edges."""
    _check_count("dimensions", dimensions, MAX_DIMENSIONS)

    def train() -> Arrays:
        from ontosim.learning.features import build_vertex_vectors
        from ontosim.learning.smoothing import Smoother, make_random_projection

        parents = ontology.taxonomy.parents
        smoother = Smoother((parents.row_indices, parents.indices), np.ones(len(ontology), dtype=bool), smoothing)
        labels = make_random_projection(build_vertex_vectors(ontology, np.float32).rows, seed)
        return {"vectors": quantize_vectors(smoother.solve_columns(labels, dimensions))}

    return ontology.prepared(f"learned {dimensions} {smoothing} {seed}", train)["vectors"]


def check_laplacian(name: str) -> None:
    check_choice("laplacian", name, ("normalized", "plain"))


def _check_count(name: str, value: int, max_value: int) -> None:
    if check_positive_int(name, value) > max_value:
        raise OptionError(f"{name} must be from 1 to {max_value:,}, got {value}.")
