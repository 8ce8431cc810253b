"""`ontosim cluster`: the topics of an ontology, the themes of a list, or the changes between releases."""

from pathlib import Path
from typing import Any

import click

import ontosim
from ontosim.cli.cluster_output import emit_summary
from ontosim.cli.messages import print_message, print_provenance
from ontosim.cli.options.clusters import FigureOptions, create_figure_options
from ontosim.cli.options.common import (
    INPUT_FILE,
    MeasureOptions,
    OntologyOptions,
    SelectionOptions,
    create_output_option,
    measure_options,
    ontology_options,
    selection_options,
)
from ontosim.cli.options.sets import SetOptions, entities_option, set_options
from ontosim.cli.output import emit_table, is_terminal_output
from ontosim.clustering.entities import DEFAULT_CLUSTERING_SET_MEASURE
from ontosim.formats.inputs.entities import load_entity_sets
from ontosim.ontology.model import Ontology
from ontosim.table import Table

_MAX_ROWS_AFTER_SUMMARY = 100


@click.command("cluster")
@click.option("-k", type=click.IntRange(min=1), metavar="N", help="The cluster count. Default: estimated.")
@click.option(
    "--concepts",
    "concepts_file",
    type=INPUT_FILE,
    metavar="FILE",
    help="Reduce an enrichment result or a list of concepts to themes; - is standard input.",
)
@click.option("--p-value", metavar="COLUMN", help="The column of p-values. Default: the adjusted ones.")
@entities_option
@click.option("--against", type=INPUT_FILE, metavar="NEW", help="Show what moved in a newer release.")
@click.option("--summary", is_flag=True, help="One row for each cluster, with its most influential concepts.")
@click.option("--levels", is_flag=True, help="Add columns for nested clusters, from coarse to fine.")
@click.option(
    "--method",
    "form",
    type=click.Choice(["field", "published"]),
    default="field",
    help="The working form of the semantic field, which is the default, or the published one.",
)
@click.option("--representatives", type=click.IntRange(min=1), metavar="N", help="The number of axes.")
@click.option("--sigma", type=float, metavar="X", help="The kernel bandwidth. Default: estimated.")
@click.option("--min-size", type=float, metavar="N", help="Smaller clusters merge first. Default: estimated.")
@click.option("--noise", type=float, metavar="X", help="The minimum potential of a mode (published method).")
@selection_options
@measure_options
@set_options
@ontology_options
@create_output_option()
@create_figure_options("the clusters", "the map")
def command(
    source: OntologyOptions,
    method: MeasureOptions,
    selection: SelectionOptions,
    k: int | None,
    concepts_file: str | None,
    p_value: str | None,
    against: str | None,
    summary: bool,
    levels: bool,
    form: str,
    output: Path | None,
    entities_file: str | None,
    sets: SetOptions,
    figures: FigureOptions,
    **settings: Any,
) -> None:
    """Map an ontology's topics, reduce a list of terms to themes, or group entities.

    The default measure is a form of li for an ontology, wang with regulation edges for a list, and simgic for entities.

    \b
      ontosim cluster hp.obo --under "Phenotypic abnormality" -k 23
      ontosim cluster go.obo --concepts enriched.tsv -o themes.tsv
      ontosim cluster hp.obo --entities patients.tsv --summary
      ontosim cluster hp-old.obo --against hp-new.obo
    """
    settings = {name: value for name, value in settings.items() if value is not None}
    if p_value is not None and concepts_file is None:
        raise click.UsageError("--p-value requires --concepts FILE.")
    if sets.is_specified and entities_file is None:
        raise click.UsageError("--set-measure and --aspect require --entities FILE.")
    _reject_conflicts("--summary", summary, {"--levels": levels})
    _reject_conflicts("--against", against, {"--summary": summary, "--levels": levels, "--concepts": concepts_file})
    _reject_conflicts("--against", against, {"--plot": figures.plot})
    ontology_only_options: dict[str, Any] = {f"--{name.replace('_', '-')}": True for name in settings}
    ontology_only_options |= {"--under": selection.under, "--subset": selection.subset, "--method": form != "field"}
    _reject_conflicts("--concepts", concepts_file, ontology_only_options)
    if entities_file is not None:
        others = {"--concepts": concepts_file, "--against": against, "--levels": levels, "--axes": figures.axes}
        others |= {
            "--aspect each": sets.is_by_aspect,
            f"--figure {figures.figure}": figures.figure not in (None, "heatmap"),
        }
        _reject_conflicts("--entities", True, ontology_only_options | others)
        return _cluster_entities(source.load(), entities_file, k, method, sets, summary, output, figures)

    def cluster(ontology: Ontology, **options: Any) -> Any:
        if any(method):  # Otherwise the clustering method uses its own default.
            annotations, ic = method.load_annotations(ontology), method.load_ic(ontology)
            name = method.name or ("wang" if concepts_file else "li")
            options["measure"] = ontosim.measure(name, ontology, annotations, ic=ic, **method.parameters)
        if concepts_file is None:
            options["within"] = selection.select_indices(ontology)
        result = ontosim.cluster(ontology, concepts_file, k, method=form, p_value_column=p_value, **options)
        print_provenance(result.method)
        return result

    result = cluster(source.load(), **settings)
    if concepts_file is not None:
        print_message(
            f"Representatives: {result.describe_representatives()}. Mean silhouette: {result.silhouette:.3f}."
        )
    figures.draw(result, "map")
    if against is not None:
        retained = {name: value for name, value in settings.items() if name in ("min_size", "noise")}
        _emit_changes(
            result, cluster(source._replace(ontology=against).load(), frozen=result.frozen, **retained), output
        )
    elif summary:
        emit_summary(result.summary(), output)
    elif is_terminal_output(output):
        _print_to_terminal(result, levels)
    else:
        emit_table(result.with_levels() if levels else result, output)


def _cluster_entities(
    ontology: Ontology,
    path: str,
    k: int | None,
    method: MeasureOptions,
    sets: SetOptions,
    summary: bool,
    output: Path | None,
    figures: FigureOptions,
) -> None:
    if sets.set_name is None and method.name is None:
        sets = sets._replace(set_name=DEFAULT_CLUSTERING_SET_MEASURE)
    annotations = method.load_annotations(ontology)
    entities = load_entity_sets(path, ontology, annotations)
    result = ontosim.cluster(ontology, k=k, entities=entities, measure=sets.build(ontology, method, annotations))
    print_message(f"Clusters: {len(result.members):,}, by average linkage. Mean silhouette: {result.silhouette:.3f}.")
    figures._replace(figure="heatmap").draw(result, "heatmap")
    if summary or is_terminal_output(output):
        emit_summary(result.summary(), output)
    else:
        emit_table(result, output)
    if is_terminal_output(output) and not summary:
        print_message(f"For the cluster of each of the {len(result):,} entities, add -o FILE or pipe the output.")


def _reject_conflicts(option: str, value: object, others: dict[str, Any]) -> None:
    for other, is_set in others.items():
        if value and is_set:
            raise click.UsageError(f"{other} cannot be combined with {option}. Remove one of them.")


def _print_to_terminal(result: ontosim.Clustering, levels: bool) -> None:
    """Print the summary, and the rows only if they would not scroll it off the screen."""
    emit_summary(result.summary(), None)
    if len(result) > _MAX_ROWS_AFTER_SUMMARY and not levels:
        print_message(f"For the cluster of each of the {len(result):,} rows, add -o FILE or pipe the output.")
        return
    click.echo()
    input_columns = getattr(result, "input_columns", [])
    emit_table((result.with_levels() if levels else result).without_columns(input_columns), None)
    if input_columns:
        print_message("To include the input columns, add -o FILE or pipe the output.")


def _emit_changes(old: Table, new: Table, output: Path | None) -> None:
    from ontosim.evaluation.releases import CHANGE_TYPES, changes

    changes_result = changes(old, new)
    counts = ", ".join(f"{changes_result.table['change'].count(change):,} {change}" for change in CHANGE_TYPES)
    print_message(f"ARI {changes_result.ari:.4f} over {changes_result.n_shared:,} shared concepts; {counts}.")
    emit_table(changes_result.table, output)
