"""Options shared by `evaluate` and `tune`: the judgements, and the relations excluded to prevent leakage."""

from collections.abc import Sequence
from typing import NamedTuple

import click

from ontosim.cli.messages import print_provenance
from ontosim.cli.options.common import INPUT_FILE, MeasureOptions, create_option_group
from ontosim.errors import OptionError
from ontosim.evaluation.measures import parse_exclusions
from ontosim.measures.measure import Measure, measure, resolve_measure
from ontosim.ontology.model import Ontology


class JudgementOptions(NamedTuple):
    judgements: str
    symmetric: bool
    exclude: tuple[str, ...]
    k: int

    def build_measures(self, names: Sequence[str], method: MeasureOptions, ontology: Ontology) -> list[Measure]:
        """Pass each measure the parameters that it accepts, and print its provenance to standard error."""
        excluded = parse_exclusions(ontology, self.exclude)
        specs = [resolve_measure(name)[0] for name in names]
        if unknown := [key for key in method.parameters if not any(key in s.parameters for s in specs)]:
            raise OptionError(f"No selected measure has a parameter {unknown[0]!r}. See `ontosim measures`.")
        parameters = dict(method.parameters)
        if excluded:
            parameters["exclude"] = ",".join([*excluded, parameters.get("exclude", "")])
        annotations, ic = method.load_annotations(ontology), method.load_ic(ontology)
        measures = []
        for name, spec in zip(names, specs, strict=True):
            accepted = {key: value for key, value in parameters.items() if key in spec.parameters}
            measures.append(measure(name, ontology, annotations, ic=ic, **accepted))
            print_provenance(measures[-1].method)
        return measures


judgement_options = create_option_group(
    "ground_truth",
    JudgementOptions,
    click.option(
        "--judgements",
        "--judgments",
        required=True,
        type=INPUT_FILE,
        metavar="FILE",
        help="Pairs of concepts: relevant ones, or with a column of ratings.",
    ),
    click.option("--symmetric", is_flag=True, help="Count each relevant pair in both directions."),
    click.option("--exclude", multiple=True, metavar="RELATION", help="Hide a relation from the measures. Repeatable."),
    click.option(
        "-k", type=click.IntRange(min=1), default=10, metavar="K", help="For precision and recall at K. Default: 10."
    ),
)
