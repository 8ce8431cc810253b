"""Model training, with penalties selected by cross-validation."""

from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.progress import track_progress
from ontosim.evaluation.metrics import spearman
from ontosim.formats.inputs.labels import Labels
from ontosim.learning.low_rank import NystromKernel, Penalties, generate_permutation

FOLD_COUNT = 5

_RIDGE_GRID = (10, 3, 1, 0.3, 0.1)
_SMOOTH_PENALTIES = [Penalties(0.01, 0, ridge) for ridge in _RIDGE_GRID]
_SPARSE_PENALTIES = Penalties(0.01, 0.1, 0)
_RIDGE_BASELINES = [Penalties(0, 0, ridge) for ridge in _RIDGE_GRID]
_CONSTANT_BASELINE = Penalties(0, 1)
_INVERSE_TEMPERATURE_GRID = np.geomspace(0.1, 100, 61)


class TrainingResult(NamedTuple):
    penalties: Penalties
    weights: Array
    intercept: Array
    inverse_temperature: float  # Calibrates the softmax of the outputs.
    quality: dict[str, dict[str, float]]


def train_model(kernel: NystromKernel, labels: Labels, fixed: dict[str, float], seed: int) -> TrainingResult:
    """Fit `labels`. The penalties in `fixed` are excluded from the grid search."""
    targets = _encode_targets(labels)
    # The lasso solves for one output at a time, which is slow for many classes.
    candidates = [*_SMOOTH_PENALTIES, _SPARSE_PENALTIES] if targets.shape[1] == 1 else _SMOOTH_PENALTIES
    candidates = list(dict.fromkeys(penalties._replace(**fixed) for penalties in candidates))
    penalty_grid = [*candidates, *_RIDGE_BASELINES, _CONSTANT_BASELINE]
    *held_out, means = _predict_out_of_fold(kernel, labels, targets, penalty_grid, seed)
    errors = [np.square(outputs - targets).sum() for outputs in held_out]
    best, best_ridge = np.argmin(errors[: len(candidates)]), np.argmin(errors[len(candidates) :])
    intercept = targets.mean(axis=0)
    quality = {
        "learned function": _compute_metrics(labels, held_out[best]),
        "ridge regression": _compute_metrics(labels, held_out[len(candidates) + best_ridge]),
        "constant guess": _compute_metrics(labels, np.broadcast_to(intercept, targets.shape)),
    }
    if not labels.classes:  # Use out-of-fold means: the overall mean leaks the test scores.
        quality["constant guess"]["rmse"] = _compute_metrics(labels, means)["rmse"]
    (weights,) = kernel.fit_weights(labels.concepts, targets - intercept, [candidates[best]])
    inverse_temperature = _fit_inverse_temperature(labels, held_out[best]) if labels.classes else 1
    return TrainingResult(candidates[best], weights, intercept, inverse_temperature, quality)


def compute_probabilities(outputs: Array, inverse_temperature: float) -> Array:
    """Return the class probabilities. Two classes share one output, which is positive for the second."""
    if outputs.shape[1] == 1:
        outputs = np.hstack([-outputs, outputs]) / 2
    softmax: Array = np.exp(inverse_temperature * (outputs - outputs.max(axis=1, keepdims=True)))
    softmax /= softmax.sum(axis=1, keepdims=True)
    return softmax


def _encode_targets(labels: Labels) -> Array:
    if len(labels.classes) > 2:
        return np.asarray(np.eye(len(labels.classes))[labels.values])
    return (2.0 * labels.values - 1 if labels.classes else labels.values)[:, None]


def _predict_out_of_fold(
    kernel: NystromKernel, labels: Labels, targets: Array, penalty_grid: list[Penalties], seed: int
) -> list[Array]:
    """Return the out-of-fold outputs for each element of `penalty_grid`."""
    order = generate_permutation(len(targets), seed)
    if labels.classes:  # Stratify the folds.
        order = order[np.argsort(labels.values[order], kind="stable")]
    outputs = [np.empty_like(targets) for _ in penalty_grid]
    for fold in track_progress(range(FOLD_COUNT), FOLD_COUNT, "Cross-validating"):
        test_indices, train_indices = order[fold::FOLD_COUNT], np.delete(order, slice(fold, None, FOLD_COUNT))
        mean, rows = targets[train_indices].mean(axis=0), kernel.vectors[labels.concepts[test_indices]]
        fitted = kernel.fit_weights(labels.concepts[train_indices], targets[train_indices] - mean, penalty_grid)
        for output, weights in zip(outputs, fitted, strict=True):
            output[test_indices] = rows @ weights + mean
    return outputs


def _compute_metrics(labels: Labels, outputs: Array) -> dict[str, float]:
    if not labels.classes:
        correlation = spearman(outputs[:, 0], labels.values) if np.ptp(outputs) else 0.0
        return {"spearman": correlation, "rmse": float(np.square(outputs[:, 0] - labels.values).mean() ** 0.5)}
    is_correct = compute_probabilities(outputs, 1).argmax(axis=1) == labels.values
    recalls = np.bincount(labels.values, is_correct) / np.bincount(labels.values)
    return {"accuracy": float(is_correct.mean()), "balanced_accuracy": float(recalls.mean())}


def _fit_inverse_temperature(labels: Labels, held_out: Array) -> float:
    """Minimize the log loss. Targets are smoothed as in Platt scaling, so small samples do not give
    probability 1.
    """
    n, class_count = len(held_out), len(labels.classes)
    smoothed_targets = (n * np.eye(class_count)[labels.values] + 1) / (n + class_count)
    losses = [
        -(smoothed_targets * np.log(compute_probabilities(held_out, s) + 1e-300)).sum()
        for s in _INVERSE_TEMPERATURE_GRID
    ]
    return float(_INVERSE_TEMPERATURE_GRID[np.argmin(losses)])
