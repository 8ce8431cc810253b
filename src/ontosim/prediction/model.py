"""The JSON model file: weights on named ancestors and words."""

from typing import Annotated, Literal

import msgspec

from ontosim._core.files import PathLike
from ontosim.errors import InputError
from ontosim.formats.source import read_source
from ontosim.formats.writers import write_bytes

VERSION = 1


class _Header(msgspec.Struct):
    format: Literal["ontosim-model"]
    version: int


class Model(_Header):
    """Each output is the intercept, plus the weights times a concept's vertex vector."""

    ontology: str
    fingerprint: str  # A hash of the ids and vertex vectors, which identifies the release.
    settings: dict[str, float | int | str]
    quality: Annotated[dict[str, dict[str, float]], msgspec.Meta(min_length=1)]
    classes: list[str | bool | int | float]
    given: dict[str, float]  # The training labels: a score or a class index.
    sharpness: float
    intercept: list[float]
    ancestors: dict[str, list[float]]
    words: dict[str, list[float]]

    def __post_init__(self) -> None:
        class_count = len(self.classes)
        rows = (self.intercept, *self.ancestors.values(), *self.words.values())
        if class_count == 1 or set(map(len, rows)) != {class_count if class_count > 2 else 1}:
            raise ValueError("The weight dimensions do not match the number of classes")
        if class_count and not set(self.given.values()) <= set(range(class_count)):
            raise ValueError("A label is not a valid class index")


def write_model(model: Model, path: PathLike) -> None:
    write_bytes(msgspec.json.encode(model) + b"\n", path)


def read_model(path: PathLike) -> Model:
    file = read_source(path)
    content = file.read_content()
    try:
        version = msgspec.json.decode(content, type=_Header).version
        if version != VERSION:
            raise InputError(
                f"{file.name} is a model of version {version}, and this ontosim reads version {VERSION}. "
                "Upgrade ontosim, or retrain the model."
            )
        return msgspec.json.decode(content, type=Model)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{file.name} is not a model file, or is corrupt ({error}). Create one with --save-model."
        ) from error
