"""`ontosim tune`: fit a measure to judgements, and save it."""

from pathlib import Path

import click

import ontosim
from ontosim.cli.messages import print_message
from ontosim.cli.options.common import (
    MeasureOptions,
    OntologyOptions,
    check_destination,
    measure_options,
    ontology_options,
)
from ontosim.cli.options.judgements import JudgementOptions, judgement_options
from ontosim.cli.output import emit_table


@click.command("tune")
@judgement_options
@click.option(
    "--folds", type=click.IntRange(min=2), default=5, metavar="N", help="Number of cross-validation folds. Default: 5."
)
@measure_options
@ontology_options
@click.option("-o", "--output", metavar="FILE.json", help="Save the tuned measure, for use as -m FILE.json.")
def command(
    source: OntologyOptions, method: MeasureOptions, ground_truth: JudgementOptions, folds: int, output: str | None
) -> None:
    """Fit a measure to relevant pairs, and show its quality on held-out queries.

    It fits the weights of context or the beta of dong, and any measure's threshold.

    \b
      ontosim tune example:health --judgements example:health-judgements -o mine.json
      ontosim similar example:health Dentist -m mine.json
    """
    from ontosim.measures.registry import DEFAULT_MEASURE

    path = None if output is None else Path(output).expanduser()
    if path is not None:
        if path.suffix.lower() != ".json":
            raise click.UsageError("A tuned measure is saved as JSON. End the name after -o with .json.")
        check_destination(path, click.get_current_context())
    [measure] = ground_truth.build_measures([method.name or DEFAULT_MEASURE], method, source.load())
    tuning = ontosim.tune(
        measure, ground_truth.judgements, symmetric=ground_truth.symmetric, folds=folds, k=ground_truth.k
    )
    print_message(f"Tuned: threshold {tuning.threshold:g}; {tuning.measure.method}")
    if path is not None:
        tuning.save(path)
    emit_table(tuning.quality, None)
