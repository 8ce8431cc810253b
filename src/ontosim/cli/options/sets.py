"""The set measure options."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import click

import ontosim
from ontosim.cli.messages import print_provenance
from ontosim.cli.options.common import INPUT_FILE, MeasureOptions, create_option_group
from ontosim.ontology.annotations import Annotations, is_unambiguous_concept
from ontosim.ontology.model import Ontology

if TYPE_CHECKING:
    from ontosim.measures.set_measure import SetMeasure

_DEFAULT_CONCEPT_MEASURE = "lin"


class SetOptions(NamedTuple):
    set_name: str | None
    aspect: str | None

    @property
    def is_specified(self) -> bool:
        return self.set_name is not None or self.aspect is not None

    @property
    def is_by_aspect(self) -> bool:
        return self.aspect is not None and self.aspect.lower() == "each"

    def build(self, ontology: Ontology, method: MeasureOptions, annotations: Annotations | None) -> SetMeasure:
        """Build the set measure, and print its provenance to standard error."""
        from ontosim.measures.set_registry import DEFAULT_SET_MEASURE

        concept_measure = ontosim.measure(
            method.name or _DEFAULT_CONCEPT_MEASURE,
            ontology,
            annotations,
            ic=method.load_ic(ontology),
            **method.parameters,
        )
        measure = ontosim.set_measure(self.set_name or DEFAULT_SET_MEASURE, concept_measure, self.aspect)
        for aspect_measure in measure.split_aspects():
            print_provenance(aspect_measure.method)
        return measure

    def resolve_arguments(
        self, names: Sequence[str], ontology: Ontology, method: MeasureOptions
    ) -> tuple[Annotations, Annotations | None] | None:
        """Return the sets that `names` denote and the annotations, or None if every name is a single concept."""
        if not self.is_specified and all(is_unambiguous_concept(name, ontology) for name in names):
            return None
        from ontosim.formats.inputs.entities import resolve_sets

        annotations = method.load_annotations(ontology)
        resolved, is_any_set = resolve_sets(names, ontology, annotations)
        return (resolved, annotations) if is_any_set or self.is_specified else None


set_options = create_option_group(
    "sets",
    SetOptions,
    click.option(
        "-s",
        "--set-measure",
        "set_name",
        metavar="NAME",
        help="The set measure; `ontosim measures --sets` lists them. Default: best_match_weighted "
        f"(for rank, best_match_average), over -m {_DEFAULT_CONCEPT_MEASURE}.",
    ),
    click.option(
        "--aspect",
        metavar="NAME|each",
        help="Score sets within one aspect, such as process, or give a score for each. Default: pooled.",
    ),
)

entities_option = click.option(
    "--entities",
    "entities_file",
    type=INPUT_FILE,
    metavar="FILE",
    help="A list of ids or symbols from --annotations, `all` of them, or a table of your own sets.",
)


def reject_concept_options(**options: object) -> None:
    for option, value in options.items():
        if value:
            raise click.UsageError(f"--{option} applies to single concepts, not to entities or sets. Omit it.")
