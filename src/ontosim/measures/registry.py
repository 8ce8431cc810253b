"""The registry of measures. Importing a family's module registers its measures."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.files import PathLike
from ontosim._core.validation import check_fraction as check_fraction
from ontosim.engine.scorer import Scorer
from ontosim.errors import InputError, OptionError
from ontosim.formats.frames import is_frame
from ontosim.measures.parameters import parse_parameter
from ontosim.ontology.annotations import Annotations
from ontosim.ontology.information_content import (
    IC_MODELS,
    InformationContent,
    compute_information_content,
    resolve_ic_option,
)
from ontosim.ontology.model import Concept, Ontology

type IcSource = PathLike | Mapping[Any, float] | InformationContent | None

DEFAULT_MEASURE = "context"

_FAMILY_MODULES = (
    *("paths", "information_content", "ancestors", "wang", "dong", "context", "learned"),
    "service_concept.measures",
)


class MeasureInputs:
    """The ontology, annotations and information content (IC) that a measure is built from."""

    def __init__(self, ontology: Ontology, annotations: Annotations | None, ic: IcSource = None) -> None:
        if not len(ontology):
            raise InputError(
                f"{ontology.source} has no concepts, only properties or individuals, so none can be scored."
            )
        self.ontology = ontology
        self.annotations = annotations
        self.taxonomy = ontology.taxonomy
        self.aspects: Array | None = self.taxonomy.aspect.astype(np.int16) if ontology.aspects else None
        if (information := resolve_ic(ontology, ic)) is not None:
            self.information = information

    @cached_property
    def information(self) -> InformationContent:
        return compute_information_content(self.ontology, self.annotations)

    @cached_property
    def component_sizes(self) -> Array:
        """The number of concepts in each strongly connected component, indexed by its representative."""
        return np.bincount(self.taxonomy.component_index, minlength=len(self.ontology))

    def describe(self, uses_ic: bool, *, with_unit: bool = True) -> str:
        """Return the relations, the IC source and unit if `uses_ic`, and the ontology version."""
        ic = [f"IC {self.information.source}"] if uses_ic else []
        if uses_ic and with_unit and self.information.is_in_nats:
            ic.append("natural logarithm, unscaled")
        return "; ".join([f"relations {', '.join(self.ontology.relations)}", *ic, self.ontology.title])

    def format_concept(self, index: int) -> str:
        return str(Concept(self.ontology, index)) if index < len(self.ontology) else "the virtual root"


def resolve_ic(ontology: Ontology, ic: IcSource) -> InformationContent | None:
    """Resolve an `ic` argument: a model name, a mapping from concepts to values, or the path of a table."""
    if ic is None or isinstance(ic, InformationContent):
        return ic
    is_table = is_frame(ic) and hasattr(ic, "columns")  # A Series is a mapping.
    if not (is_table or isinstance(ic, str | Path)) or str(ic).strip().lower() in IC_MODELS:
        return resolve_ic_option(ontology, ic)  # type: ignore[arg-type]
    if isinstance(ic, str | Path) and ic != "-" and not Path(ic).expanduser().exists():
        raise OptionError(f"ic must be a file or one of {', '.join(IC_MODELS)}, got {str(ic)!r}.")
    from ontosim.formats.inputs.information import read_information_content

    return read_information_content(ic, ontology)


class ExplanationText(NamedTuple):
    summary: str
    details: dict[str, str] = {}  # noqa: RUF012  Never mutated.


class MeasureImplementation(NamedTuple):
    scorer: Scorer
    explain: Callable[[int, int], ExplanationText]


class MeasureSpec(NamedTuple):
    name: str
    formula: str
    citation: str
    build: Callable[..., MeasureImplementation]
    range: tuple[float, float] = (0, 1)
    symmetric: bool = True
    uses_ic: bool = False
    parameters: Mapping[str, Any] = {}
    is_quick: bool = True  # False if it needs training or other slow preprocessing.
    tunable_weights: tuple[str, ...] = ()  # Weights of a linear blend, which `tune` fits by gradient descent.
    linear_parameters: Mapping[str, Any] = {}  # Values under which the score is linear in those weights.
    tunable_grid: Mapping[str, tuple[float, ...]] = {}  # Values that `tune` searches.

    def parse_parameters(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """Return the default parameters updated with `overrides`, whose values may be command-line strings."""
        for name in overrides.keys() - self.parameters.keys():
            hint = f"Choose among {', '.join(self.parameters)}" if self.parameters else "It takes none"
            hint = "Embeddings are a part of the measure context" if name == "embeddings" else hint
            raise OptionError(f"{self.name} has no parameter {name!r}. {hint}.")
        return {
            name: parse_parameter(name, overrides[name], default) if name in overrides else default
            for name, default in self.parameters.items()
        }


REGISTERED_SPECS: dict[str, MeasureSpec] = {}


def registered[Build: Callable[..., MeasureImplementation]](
    formula: str, citation: str, **attributes: Any
) -> Callable[[Build], Build]:
    """Register a builder as a measure with the function's name. Its keyword-only arguments are the parameters."""

    def register(build: Build) -> Build:
        parameters = build.__kwdefaults__ or {}
        REGISTERED_SPECS[build.__name__] = MeasureSpec(
            build.__name__, formula, citation, build, parameters=parameters, **attributes
        )
        return build

    return register


def get_spec_by_name[Spec](name: str, specs: Mapping[str, Spec], kind: str) -> Spec:
    """Look up `name`, ignoring case and treating hyphens and spaces as underscores."""
    key = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    if key not in specs:
        raise OptionError(f"There is no {kind} {name!r}. Choose among {', '.join(specs)}.")
    return specs[key]


class _LazyRegistry(Mapping[str, MeasureSpec]):
    """Imports family modules only until the requested measure is registered, to keep start-up fast."""

    def __getitem__(self, name: str) -> MeasureSpec:
        for family in _FAMILY_MODULES:
            if name not in REGISTERED_SPECS:
                import_module(f"ontosim.measures.{family}")
        return REGISTERED_SPECS[name]

    def __iter__(self) -> Iterator[str]:
        for family in _FAMILY_MODULES:
            module = import_module(f"ontosim.measures.{family}").__name__
            yield from [name for name, spec in REGISTERED_SPECS.items() if spec.build.__module__ == module]

    def __len__(self) -> int:
        return sum(1 for _ in self)


MEASURES: Mapping[str, MeasureSpec] = _LazyRegistry()


def find_measure(name: str) -> MeasureSpec:
    return get_spec_by_name(name, MEASURES, "measure")
