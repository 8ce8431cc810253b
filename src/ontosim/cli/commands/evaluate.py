"""`ontosim evaluate`: results against judgements. The default subcommand is `measures`."""

from pathlib import Path
from typing import cast

import click

import ontosim
from ontosim.cli.messages import print_message, print_provenance
from ontosim.cli.options.common import (
    INPUT_FILE,
    MeasureOptions,
    OntologyOptions,
    create_output_option,
    measure_options,
    no_cache_option,
    ontology_options,
)
from ontosim.cli.options.judgements import JudgementOptions, judgement_options
from ontosim.cli.options.plot import make_plot_option, reject_plot_conflicts
from ontosim.cli.output import emit_table

_DEFAULT_MEASURES = ("context", "dong", "lin", "wang")
_PLOTTED_BETAS = (0, 0.2, 0.4, 0.6, 0.8, 1)


@click.command("alignment")
@click.argument("result", type=INPUT_FILE)
@click.argument("reference", type=INPUT_FILE)
@click.option(
    "--table",
    type=click.Choice(["summary", "errors", "ranking"]),
    default="summary",
    help="Precision, recall and F1 (the default), the wrong and missed pairs, or P@N of ranked candidates.",
)
@click.option(
    "-n",
    "cutoffs",
    type=click.IntRange(min=1),
    multiple=True,
    metavar="N",
    help="An N for --table ranking. Repeatable. Default: 1, 3, 5 and 10.",
)
@click.option("--predicate", default="exact", metavar="NAME", help="Score exact (the default), broad or other matches.")
@click.option("--source", type=INPUT_FILE, metavar="ONTOLOGY", help="Resolve subject names in this ontology.")
@click.option("--target", type=INPUT_FILE, metavar="ONTOLOGY", help="Resolve object names in this ontology.")
@no_cache_option
@create_output_option()
def alignment_command(
    result: str,
    reference: str,
    table: str,
    cutoffs: tuple[int, ...],
    predicate: str,
    source: str | None,
    target: str | None,
    no_cache: bool,
    output: Path | None,
) -> None:
    """Score mappings against a reference, and list the wrong and missed pairs.

    Each file is SSSOM, Alignment RDF or a table of pairs.

    \b
      ontosim evaluate alignment found.sssom.tsv example:clinic-health --table errors
    """
    if cutoffs and table != "ranking":
        raise click.UsageError("-n requires --table ranking.")
    source_ontology, target_ontology = (
        None if name is None else ontosim.load(name, imports=False, cache=not no_cache) for name in (source, target)
    )
    evaluation = ontosim.evaluate_alignment(result, reference, source_ontology, target_ontology, predicate=predicate)
    names = "; ".join(
        f"names looked up in {side.title}" for side in (source_ontology, target_ontology) if side is not None
    )
    print_provenance(f"{predicate} matches of {result} against {reference}; {names or 'ids as written'}")
    if table == "ranking":
        emit_table(evaluation.ranking(cutoffs) if cutoffs else evaluation.ranking(), output)
    elif table == "errors":
        print_message(f"Precision {evaluation.precision:.3f}, recall {evaluation.recall:.3f}, F1 {evaluation.f1:.3f}.")
        emit_table(evaluation.errors, output)
    else:
        emit_table(evaluation.summary, output)


@click.command("clusters")
@click.argument("result", type=INPUT_FILE)
@click.argument("gold", type=INPUT_FILE)
@create_output_option()
def clusters_command(result: str, gold: str, output: Path | None) -> None:
    """Score a clustering against gold classes: NMI, ARI and the error rate.

    Each file gives concepts and their clusters. The concepts that both have are scored.

    \b
      ontosim evaluate clusters clusters.tsv classes.tsv
    """
    scores = ontosim.evaluate_clusters(result, gold)
    print_provenance(f"clusters of {result} against {gold}; NMI over the arithmetic mean of the entropies")
    emit_table(scores, output)


@click.command("discovery")
@click.argument("run", type=INPUT_FILE)
@click.argument("judgements", type=INPUT_FILE)
@click.option("-k", type=click.IntRange(min=1), default=5, metavar="K", help="The cut-off. Default: 5.")
@click.option("--per-query", is_flag=True, help="A row for each request instead of the means.")
@create_output_option()
def discovery_command(run: str, judgements: str, k: int, per_query: bool, output: Path | None) -> None:
    """Score what `ontosim discover` wrote: MAP, nDCG, recall and precision.

    JUDGEMENTS has the columns query_id, service_id or operation_id, and optionally binary and grade.

    \b
      ontosim evaluate discovery run.tsv judgements.tsv
    """
    scores = ontosim.evaluate_discovery(run, judgements, k, per_query=per_query)
    print_provenance(f"rankings of {run} against {judgements}; k={k}")
    emit_table(scores, output)


class _DefaultCommandGroup(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, *ctx.help_option_names):
            args = ["measures", *args]
        return super().parse_args(ctx, args)


@click.group("evaluate", cls=_DefaultCommandGroup)
def command() -> None:
    """Score measures and results against your judgements.

    The command `measures` need not be named. `ontosim evaluate measures --help` lists its options.

    \b
      ontosim evaluate example:health --judgements example:health-judgements
    """


command.add_command(alignment_command)
command.add_command(clusters_command)
command.add_command(discovery_command)


@command.command("measures")
@judgement_options
@click.option(
    "--table",
    type=click.Choice(["summary", "best-f1", "best-f2", "sweep"]),
    default="summary",
    help="Metrics with 95% intervals (the default), each measure at its best threshold, or all thresholds.",
)
@measure_options
@ontology_options
@create_output_option()
@make_plot_option("F1 and F2 against the threshold")
def measures_command(
    source: OntologyOptions,
    method: MeasureOptions,
    ground_truth: JudgementOptions,
    table: str,
    output: Path | None,
    plot: Path | None,
) -> None:
    """Compare measures on relevant pairs or on ratings.

    \b
      ontosim evaluate example:health --judgements example:health-judgements --table best-f1
      ontosim evaluate wordnet.obo --judgements ratings.tsv -m lin -m context
    """
    from ontosim.formats.inputs.judgements import Ratings, read_judgements

    ontology = source.load()
    judgements = read_judgements(ground_truth.judgements, ontology, ground_truth.symmetric)
    reject_plot_conflicts(plot, {"--judgements with ratings": isinstance(judgements, Ratings)})
    measures = ground_truth.build_measures(cast(tuple[str, ...], method.name), method, ontology)
    result = ontosim.evaluate(measures, judgements, k=ground_truth.k)
    print_message(f"Judgements: {result.judgements}")
    if plot is not None:
        from ontosim import plots

        dong = next((measure for measure in measures if measure.name == "dong"), None)
        betas = [dong.with_parameters(beta=beta) for beta in _PLOTTED_BETAS] if dong else []
        results = [result, ontosim.evaluate(betas, judgements)] if betas else [result]
        plots.save(plots.threshold_curves(results, measures), plot)
    if table.startswith("best-"):
        emit_table(result.best(table.removeprefix("best-")), output)
    else:
        emit_table(result.summary if table == "summary" else result.thresholds(), output)


# Only this command accepts -m repeatedly.
measures_command.params = [
    click.Option(
        ["-m", "--measure", "name"],
        multiple=True,
        default=_DEFAULT_MEASURES,
        metavar="NAME|FILE",
        help=f"A measure, or a tuned file. Repeatable. Default: {', '.join(_DEFAULT_MEASURES)}.",
    )
    if parameter.name == "name"
    else parameter
    for parameter in measures_command.params
]
