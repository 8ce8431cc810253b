"""`learn` and `load_model`: semi-supervised prediction of concept labels."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.cache import compute_hash
from ontosim._core.files import PathLike
from ontosim._core.validation import check_finite, check_fraction, check_positive_int, check_scalar_arguments
from ontosim.engine.dense import QUANTIZED_NORM
from ontosim.engine.parallel import split_range, split_row_blocks
from ontosim.engine.results import Axis
from ontosim.errors import InputError, OptionError, check_argument_type, emit_warning, format_truncated_list
from ontosim.formats.inputs.labels import Labels, convert_label_mapping, read_labels
from ontosim.formats.overrides import ColumnOverrides, override_columns
from ontosim.formats.source import TableInput
from ontosim.learning.features import VertexVectors, build_vertex_vectors
from ontosim.learning.low_rank import NystromKernel, choose_landmarks
from ontosim.measures.learned import check_laplacian, train_concept_vectors
from ontosim.measures.parameters import format_parameter
from ontosim.measures.registry import MEASURES
from ontosim.ontology.model import Ontology
from ontosim.prediction.model import VERSION, Model, read_model, write_model
from ontosim.prediction.training import FOLD_COUNT, compute_probabilities, train_model
from ontosim.table import Column, Table

_MAX_CLASSES = 200
_MAX_LANDMARKS = 1500
_ROW_BATCH_SIZE = 10_000


class Learned:
    """A function on an ontology's concepts. `table` holds its values, and `quality` rates them."""

    def __init__(self, model: Model, ontology: Ontology, vectors: VertexVectors) -> None:
        self._model = model
        self.ontology = ontology
        self.table = _predict_table(model, ontology, vectors)
        metrics = dict.fromkeys(name for scores in model.quality.values() for name in scores)
        columns = {name: [scores.get(name) for scores in model.quality.values()] for name in metrics}
        self.quality = Table({"method": list(model.quality), **columns})

    @property
    def method(self) -> str:
        """One line with the settings, the number of labels and the ontology."""
        model = self._model
        settings = ", ".join(f"{name}={format_parameter(value)}" for name, value in model.settings.items())
        kind = f"{len(model.classes)} classes" if model.classes else "scores"
        return f"learned function ({settings}); {kind} from {len(model.given):,} labels; {model.ontology}"

    def __repr__(self) -> str:
        return f"<Learned {self.method}>\n{self.quality!r}"

    @check_scalar_arguments
    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `load_model`."""
        write_model(self._model, path)


def learn(
    ontology: Ontology,
    labels: Mapping[Any, Any] | TableInput,
    *,
    kind: str | None = None,
    smoothing: float | None = None,
    sparsity: float | None = None,
    ridge: float | None = None,
    laplacian: str = "normalized",
    seed: int = 0,
    columns: ColumnOverrides = None,
) -> Learned:
    """Predict a score or class for every concept from a few labeled ones.

    Args:
        ontology: The concepts to predict.
        labels: A file, a data frame, or a mapping or Series from concepts to values.
        kind: "scores" or "classes". By default it is inferred from the values.
        smoothing: The weight of the Laplacian penalty.
        sparsity: The weight of the L1 penalty, in [0, 1]. By default it is cross-validated.
        ridge: The weight of the L2 penalty. By default it is cross-validated.
        laplacian: "normalized" or "plain".
        seed: The seed of the folds and landmarks.
        columns: The column of each role, as in `override_columns`.

    Raises:
        InputError: There are fewer than 5 labels, or they are constant.

    Examples:
        >>> import ontosim
        >>> tree = ontosim.load([(f"{branch}{i}", branch) for branch in "ab" for i in range(5)])
        >>> labels = {f"{branch}{i}": branch for branch in "ab" for i in range(4)}
        >>> [row["value"] for row in ontosim.learn(tree, labels).table if row["concept_id"] == "b4"]
        ['b']
    """
    check_argument_type("load", Ontology, ontology)
    penalties = {"smoothing": smoothing, "sparsity": sparsity, "ridge": ridge}
    fixed = {name: check_finite(name, value) for name, value in penalties.items() if value is not None}
    for name, value in fixed.items():
        if value < 0:
            raise OptionError(f"{name} must be a finite number >= 0, got {value:g}.")
    check_fraction("sparsity", sparsity or 0)
    check_positive_int("seed", seed, minimum=0)
    check_laplacian(laplacian)
    if hasattr(labels, "items") and not hasattr(labels, "columns"):
        training_labels = convert_label_mapping(labels, ontology, kind)  # type: ignore[arg-type]
    else:
        with override_columns(columns):
            training_labels = read_labels(labels, ontology, kind)
    _check_learnable(training_labels)

    n, vectors = len(ontology), build_vertex_vectors(ontology)
    landmark_count = min(max(500, len(training_labels.concepts) + 250), _MAX_LANDMARKS, n)
    landmarks = choose_landmarks(n, training_labels.concepts, landmark_count, seed)
    kernel = NystromKernel(vectors.rows, landmarks, laplacian == "normalized")
    trained = train_model(kernel, training_labels, fixed, seed)
    _warn_if_no_better_than_baseline(trained.quality)
    weights = dict(zip(kernel.features.tolist(), trained.weights.tolist(), strict=True))
    model = Model(
        format="ontosim-model",
        version=VERSION,
        ontology=f"relations {', '.join(ontology.relations)}; {ontology.title}",
        fingerprint=_compute_fingerprint(ontology, vectors),
        settings=trained.penalties._asdict() | {"laplacian": laplacian, "landmarks": landmark_count, "seed": int(seed)},
        quality=trained.quality,
        classes=training_labels.classes,
        given=dict(
            zip((ontology.names[i] for i in training_labels.concepts), training_labels.values.tolist(), strict=True)
        ),
        sharpness=trained.inverse_temperature,
        intercept=trained.intercept.tolist(),
        ancestors={ontology.names[i]: row for i, row in weights.items() if i < n},
        words={vectors.vocabulary[i - n]: row for i, row in weights.items() if i >= n},
    )
    return Learned(model, ontology, vectors)


def load_model(path: PathLike, ontology: Ontology) -> Learned:
    """Apply a saved model to the ontology that it was learned on, or to another release of it."""
    check_argument_type("load", Ontology, ontology)
    model, vectors = read_model(path), build_vertex_vectors(ontology)
    if model.fingerprint != _compute_fingerprint(ontology, vectors):
        model = _follow_redirects(model, ontology)
        model_concepts = model.ancestors.keys() | model.given.keys()
        missing = sorted(model_concepts - ontology.numbers.keys())
        if 2 * len(missing) > len(model_concepts):
            raise InputError(
                f"The model was trained on another ontology ({model.ontology}): {ontology.title} lacks "
                f"{len(missing):,} of its {len(model_concepts):,} concepts. Use that ontology, or retrain the model."
            )
        detail = f" Missing concepts are ignored: {format_truncated_list(missing)}." if missing else ""
        emit_warning(
            f"The model was trained on another release or with other options ({model.ontology}). Its weights "
            f"are applied to the ancestors and words of {ontology.title}.{detail}"
        )
    return Learned(model, ontology, vectors)


def _follow_redirects(model: Model, ontology: Ontology) -> Model:
    """Move the labels and weights of merged or replaced ids to their successors. A successor keeps its own label."""
    resolutions = map(ontology.resolver.resolve, sorted({*model.ancestors, *model.given} - ontology.numbers.keys()))
    successors = {
        r.name: ontology.names[r.concept_index] for r in resolutions if r.is_redirected and r.concept_index is not None
    }
    training_labels, ancestors = dict(model.given), dict(model.ancestors)
    for name, successor in successors.items():
        if name in training_labels:
            training_labels.setdefault(successor, training_labels.pop(name))
        if name in ancestors:
            ancestors[successor] = np.add(ancestors.pop(name), ancestors.get(successor, 0)).tolist()
    if successors:
        pairs = format_truncated_list([f"{name} to {successor}" for name, successor in successors.items()])
        emit_warning(f"{len(successors):,} concepts of the model are redirected: {pairs}.")
    return msgspec.structs.replace(model, given=training_labels, ancestors=ancestors)


def _check_learnable(labels: Labels) -> None:
    n, class_count = len(labels.concepts), len(labels.classes)
    if n < FOLD_COUNT:
        raise InputError(f"Too few concepts have a value in {labels.source}: got {n}, need at least {FOLD_COUNT}.")
    if not np.ptp(labels.values):
        value = labels.classes[0] if class_count else float(labels.values[0])
        raise InputError(
            f"Every value in {labels.source} is {value!r}, so there is nothing to learn. "
            "Add concepts that have another value."
        )
    if class_count > _MAX_CLASSES or class_count == n:
        raise InputError(
            f"The {n:,} values in {labels.source} make {class_count:,} classes, such as {labels.classes[0]!r}. "
            f"Use at most {_MAX_CLASSES}, with several concepts in each, in a column named 'value'."
        )
    if class_count and len(singletons := np.flatnonzero(np.bincount(labels.values) == 1)):
        names = format_truncated_list([repr(labels.classes[index]) for index in singletons])
        emit_warning(f"These classes have one concept each, too few for cross-validation: {names}.")


def _warn_if_no_better_than_baseline(quality: dict[str, dict[str, float]]) -> None:
    model, baseline = quality["learned function"], quality["constant guess"]
    if model["rmse"] > 0.99 * baseline["rmse"] if "rmse" in model else model["accuracy"] <= baseline["accuracy"]:
        emit_warning("In cross-validation the function does no better than a constant guess. Label more concepts.")


def _compute_fingerprint(ontology: Ontology, vectors: VertexVectors) -> str:
    shape = (part.astype("<i8") for part in (vectors.rows.indptr, vectors.rows.indices))
    return compute_hash(ontology.names[: len(ontology)], vectors.vocabulary, *shape)


def _align_weights(model: Model, ontology: Ontology, vocabulary: list[str]) -> tuple[Array, Array]:
    """Return the feature columns that have weights in `model`, and those weights."""
    words = {word: column for column, word in enumerate(vocabulary, start=len(ontology))}
    weights = {
        columns[name]: row
        for columns, rows in ((ontology.numbers, model.ancestors), (words, model.words))
        for name, row in rows.items()
        if name in columns
    }
    return np.array(list(weights), dtype=int), np.array(list(weights.values())).reshape(-1, len(model.intercept))


def _predict_table(model: Model, ontology: Ontology, vectors: VertexVectors) -> Table:
    n, all_indices = len(ontology), np.arange(len(ontology))
    columns, weights = _align_weights(model, ontology, vectors.vocabulary)
    rows, values, confidence = vectors.rows[:, columns], np.empty(n), np.empty(n)
    for block in split_row_blocks(n, weights.shape[1]):
        outputs = rows[block] @ weights + model.intercept
        if model.classes:
            probabilities = compute_probabilities(outputs, model.sharpness)
            values[block], confidence[block] = probabilities.argmax(axis=1), probabilities.max(axis=1)
        else:
            values[block] = outputs[:, 0]
    labeled = {ontology.numbers[name]: value for name, value in model.given.items() if name in ontology.numbers}
    values[list(labeled)], confidence[list(labeled)] = list(labeled.values()), 1
    table: dict[str, Column] = {
        **Axis(all_indices, ontology.names, ontology.labels).build_columns("concept", all_indices),
        "value": [model.classes[index] for index in values.astype(int).tolist()] if model.classes else values,
        "given": np.isin(all_indices, list(labeled)),
    }
    return Table(table | {"confidence": confidence} if model.classes else table)


def concept_vectors(ontology: Ontology, **parameters: Any) -> Array:
    """A float32 row of about unit length for each concept, in order. The parameters are `learned`'s."""
    check_argument_type("load", Ontology, ontology)
    vectors = train_concept_vectors(ontology, **MEASURES["learned"].parse_parameters(parameters))
    scaled: Array = np.divide(vectors, QUANTIZED_NORM, dtype=np.float32)
    return scaled


def iter_vector_tables(ontology: Ontology, indices: Array, vectors: Array) -> Iterator[Table]:
    axis = Axis(indices, ontology.names, ontology.labels)
    for block in split_range(len(indices), _ROW_BATCH_SIZE):
        rows = np.arange(block.start, block.stop)
        values = {f"v{dimension}": column for dimension, column in enumerate(vectors[indices[rows]].T.copy(), start=1)}
        yield Table({**axis.build_columns("concept", rows), **values})
